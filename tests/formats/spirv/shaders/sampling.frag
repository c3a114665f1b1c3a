#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(set = 2, binding = 2) uniform sampler2D flat_;
layout(set = 2, binding = 4) uniform samplerCube cube;
layout(set = 2, binding = 5) uniform sampler2DArray layers;
layout(set = 2, binding = 6) uniform sampler3D volume;
layout(set = 2, binding = 7) uniform usampler2D cells;

void main() {
    vec2 at = uv * 1.37 - 0.113;
    ivec2 texel = ivec2(uv * 3.0);
    colour = textureGather(flat_, at, 2) + 0.5 * textureGatherOffset(flat_, at, ivec2(1, -2));
    colour += textureProj(flat_, vec3(at, 1.5)) + textureProjLod(flat_, vec4(at, 9, 0.7), 1.0);
    colour += texelFetchOffset(flat_, texel, 1, ivec2(1, 0));
    colour += texture(layers, vec3(at, uv.x * 3.0)) + texelFetch(layers, ivec3(texel / 2, 3), 1);
    colour += textureLod(volume, vec3(at, uv.y), 0.5) + texelFetch(volume, ivec3(texel, 2), 0);
    colour += vec4(texelFetch(cells, texel, 0)) + vec4(textureSize(layers, 1), 0);
    colour += textureLod(cube, vec3(0.3, at), uv.x * float(textureQueryLevels(cube) - 1));
}
