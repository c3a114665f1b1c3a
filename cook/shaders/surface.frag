#version 450
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

// CUTOUT     alpha below the cutoff is discarded
// LIGHTMAP   the colour is multiplied by a lightmap
// WRAP       clamps, mirrors or magnifies without filtering, none of which the one sampler does

#include "interface.glsl"

layout(set = 0, binding = 1) uniform sampler linearWrapSampler;
layout(set = 2, binding = 4) uniform texture2D baseColorTex;

layout(location = 0) in vec4 tint;
layout(location = 1) in vec2 uv;
layout(location = 2) in vec2 fogAndAlphaFloor;
#ifdef LIGHTMAP
layout(location = 3) in vec2 lightmapUv;
layout(set = 2, binding = 6) uniform texture2D lightmapTex;
#endif

layout(location = 0) out vec4 outColor;

#ifdef WRAP
vec4 baseColor() {
    vec2 size = vec2(textureSize(baseColorTex, 0));
    vec2 across = dFdx(uv);
    vec2 down = dFdy(uv);
    float texelsPerPixel = max(max(length(across * size), length(down * size)), 1.0);

    // Half a texel of the coarser mip keeps the filter from reaching round to the other edge.
    vec2 inset = min(0.5 * exp2(ceil(log2(texelsPerPixel))) / size, 0.5);
    vec2 mirrored = 1.0 - abs(1.0 - mod(uv, 2.0));
    vec2 at = mix(uv, mirrored, step(1.5, matParams.wrapModes.xy));
    at = mix(at, clamp(at, inset, 1.0 - inset), step(0.5, matParams.wrapModes.xy));

    float snaps = matParams.wrapModes.z * step(texelsPerPixel, 1.0);
    at = mix(at, (floor(at * size) + 0.5) / size, snaps);
    return textureGrad(sampler2D(baseColorTex, linearWrapSampler), at, across, down);
}
#else
vec4 baseColor() {
    return texture(sampler2D(baseColorTex, linearWrapSampler), uv);
}
#endif

void main() {
    vec4 color = baseColor() * tint;
#ifdef LIGHTMAP
    color.rgb *= texture(sampler2D(lightmapTex, linearWrapSampler), lightmapUv).rgb;
#endif
#ifdef CUTOUT
    if (color.a < matParams.alphaCutoff) {
        discard;
    }
#endif
    outColor = vec4(
        mix(color.rgb, globalUniforms.fogColor.rgb, fogAndAlphaFloor.x),
        max(color.a, fogAndAlphaFloor.y)
    );
}
