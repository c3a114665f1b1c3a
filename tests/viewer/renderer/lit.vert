#version 450
#extension GL_EXT_multiview : require

layout(set = 0, binding = 0) uniform Globals { mat4 clipFromWorld[2]; } globalUniforms;
layout(push_constant) uniform Push { mat4 worldFromModel; vec4 color; } push;
layout(set = 2, binding = 2) uniform Baker { vec2 uvScale; vec2 uvOffset; } lightBakerParams;

layout(location = 0) in vec3 inPos;
layout(location = 1) in vec3 inNorm;
layout(location = 2) in vec4 inTangent;
layout(location = 3) in vec2 inUv;
layout(location = 4) in vec2 inLightmapUv;

struct Surface { vec3 position; vec3 normal; vec4 tangent; vec2 uv; vec2 lightmapUv; };
layout(location = 0) out Surface surface;

void main() {
    mat3 turn = mat3(push.worldFromModel);
    surface.position = (push.worldFromModel * vec4(inPos, 1)).xyz;
    surface.normal = transpose(inverse(turn)) * inNorm;
    surface.tangent = vec4(turn * inTangent.xyz, inTangent.w);
    surface.uv = inUv;
    surface.lightmapUv = inLightmapUv * lightBakerParams.uvScale + lightBakerParams.uvOffset;
    gl_Position = globalUniforms.clipFromWorld[gl_ViewIndex] * vec4(surface.position, 1);
}
