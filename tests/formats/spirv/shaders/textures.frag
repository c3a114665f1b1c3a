#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(set = 0, binding = 1) uniform sampler linear;
layout(set = 2, binding = 2) uniform texture2D separate;
layout(set = 2, binding = 3) uniform sampler2D combined;
layout(set = 2, binding = 4) uniform samplerCube cube;

vec4 twice(sampler2D image, vec2 at) {
    return texture(image, at) + texture(image, at * 3.0, 1.5);
}

void main() {
    colour = twice(combined, uv) + texture(sampler2D(separate, linear), uv.yx);
    colour += textureLod(combined, uv, 1.5) + textureGrad(combined, uv, vec2(0.3, 0), vec2(0, 0.1));
    colour += textureOffset(combined, uv, ivec2(1, -2)) + textureOffset(combined, uv, ivec2(2), 1.0);
    colour += textureLodOffset(combined, uv, 1.0, ivec2(-1, 1));
    colour += texelFetch(combined, ivec2(uv * vec2(textureSize(combined, 1))), 1);
    colour += texture(cube, vec3(uv - 0.5, 0.2)) + textureLod(cube, vec3(0.3, uv - 0.5), 1.0);
}
