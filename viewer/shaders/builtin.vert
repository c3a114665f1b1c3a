// The built-in vertex stage. It keeps the same contract as a translated one.

in vec3 mesh_positions;

out vec2 varying_uv;
out vec4 varying_colour;
out vec3 varying_direction;
out vec2 varying_lightmapUv;
out float varying_distance;

void shaderMain() {
    vec3 position = mesh_positions;
#ifdef MORPHED
    position += morphOffset();
#endif
#ifdef VAT
    position += vatOffset();
#endif
#ifdef SKINNED
    position = skin(position);
#endif
    mat4 worldFromModel = tableMatrix(RECORD + WORLD);
#ifdef SKY
    gl_Position = eyeMatrix(SKY_CLIP_FROM_WORLD) * vec4(mat3(worldFromModel) * position, 0);
    gl_Position.z = 0.0;
    varying_distance = 0.0;
#else
    vec4 world = worldFromModel * vec4(position, 1);
    gl_Position = eyeMatrix(CLIP_FROM_WORLD) * world;
    varying_distance = distance(world.xyz, globalFloats(CAMERA_POSITION).xyz);
#endif

    vec3 uv = vec3(mesh_uv, 1);
    varying_uv = vec2(dot(recordFloats(UV_ROWS).xyz, uv), dot(recordFloats(UV_ROWS + 1).xyz, uv));
    varying_colour = mesh_colours * recordFloats(COLOUR);
    varying_direction = position;
#ifdef LIGHTMAPPED
    varying_lightmapUv = lightmapUv();
    varying_colour.rgb *= recordFloats(GAIN_AND_CUTOFF).rgb;
#else
    varying_lightmapUv = vec2(0);
#endif
}
