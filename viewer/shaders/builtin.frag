// The built-in fragment stage: unlit, in linear light.

in vec2 varying_uv;
in vec4 varying_colour;
in vec3 varying_direction;
in vec2 varying_lightmapUv;
in float varying_distance;

// The curve of the headset's skybox shader.
vec3 toneMap(vec3 x) {
    return clamp(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14), 0.0, 1.0);
}

void shaderMain() {
    vec4 colour = varying_colour;
#if defined(CUBE)
    colour *= texture(texture_base, varying_direction);
#elif defined(TEXTURED)
    colour *= sampled_base(varying_uv, texture(texture_base, varying_uv));
#endif
#if defined(CUBE) && defined(SKY)
    colour.rgb = toneMap(colour.rgb);
#endif
#ifdef LIGHTMAPPED
    vec4 light = texture(texture_lightmap, varying_lightmapUv);
    colour.rgb *= sampled_lightmap(varying_lightmapUv, light).rgb;
#endif
#ifdef CUT_OUT
    if (colour.a < recordFloats(GAIN_AND_CUTOFF).a) discard;
#endif
#ifdef FOGGED
    vec4 fog = globalFloats(FOG_COLOUR);
    vec2 range = globalFloats(FOG_RANGE).xy;  // start, density
    float clear = min(exp(-range.y * (varying_distance - range.x)), 1.0);
    colour.rgb = mix(colour.rgb, fog.rgb, fog.a * (1.0 - clear));
#endif
#ifndef BLENDED
    colour.a = 1.0;
#endif
    shaderColour = colour;
}
