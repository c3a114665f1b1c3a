#version 450
#extension GL_EXT_multiview : require
#extension GL_EXT_samplerless_texture_functions : require
#extension GL_GOOGLE_include_directive : require

// BONES      the layout has bone slots and weights, and so no room for UV1
// SKINNED    the bones are applied; without it this is the bind pose that `forward` draws
// VAT        offsets from a vertex animation texture, added before skinning
// MORPH      morph targets are blended, before skinning; the colour bytes number the vertex
// LIGHTMAP   UV1 addresses a lightmap
// TRACKS     UV and tint are animated

#include "interface.glsl"

layout(push_constant) uniform PushConstants {
    mat4 worldFromModel;
    vec4 color;
} pushConstants;

layout(location = 0) in vec3 inPos;
layout(location = 1) in vec2 inUv;
layout(location = 2) in vec4 inColor;

layout(location = 0) out vec4 tint;
layout(location = 1) out vec2 uv;
layout(location = 2) out vec2 fogAndAlphaFloor;
#ifdef LIGHTMAP
layout(location = 3) out vec2 lightmapUv;
#endif

#if !defined(VAT) && !defined(LIGHTMAP)
#define VERTEX_COLOR inColor
#elif defined(BONES)
#define VERTEX_COLOR vec4(1.0)
vec2 secondUv() {
    vec4 bytes = floor(inColor * 255.0 + 0.5);
    return (bytes.xz + 256.0 * bytes.yw) / matParams.uv1InColor;
}
#else
#define VERTEX_COLOR inColor
layout(location = 3) in vec2 inLightmapUv;
vec2 secondUv() {
    return inLightmapUv;
}
#endif

#ifdef SKINNED
layout(location = 3) in vec4 inBoneIndices;
layout(location = 4) in vec4 inBoneWeights;
layout(set = 2, binding = 2, std430) readonly buffer sbSkinningMatricesTag {
    mat4 elements[];
} sbSkinningMatrices;

vec3 skinned(vec3 position) {
    ivec4 slots = ivec4(inBoneIndices * 255.0 + 0.5);
    vec4 point = vec4(position, 1.0);
    vec4 first = sbSkinningMatrices.elements[slots.x] * point;
    // The first weight is whatever the others leave of 1, as in version 4 of the stock shaders.
    vec4 pull = inBoneWeights.y * (sbSkinningMatrices.elements[slots.y] * point - first)
              + inBoneWeights.z * (sbSkinningMatrices.elements[slots.z] * point - first)
              + inBoneWeights.w * (sbSkinningMatrices.elements[slots.w] * point - first);
    return (first + pull).xyz;
}
#endif

#ifdef VAT
layout(set = 2, binding = 1, std140) uniform instanceTag {
    float atlasCellIndex;
    float animTrackIndex;
    float animRateFactor;
    float animTimeOffset;
} instance;
layout(set = 2, binding = 3) uniform texture2D vatAnimTex;

vec3 vatOffset() {
    int frames = textureSize(vatAnimTex, 0).y / max(matParams.vat_AnimTracksCount, 1);
    // The stock shader falls back on 1. Ours keeps its speed in hosts that leave `instance` empty.
    float rate = instance.animRateFactor > 0.0 ? instance.animRateFactor : matParams.vat_DefaultRate;
    float framesPerSecond = 30.0 / float(max(matParams.vat_AnimSkipFrames, 1));
    float cursor = ((globalUniforms.time + instance.animTimeOffset) * rate) * framesPerSecond;
    int frame = int(cursor) % frames;
    ivec2 first = ivec2(int(secondUv().x + 0.5), int(instance.animTrackIndex) * frames);
    vec3 from = texelFetch(vatAnimTex, first + ivec2(0, frame), 0).xyz;
    vec3 to = texelFetch(vatAnimTex, first + ivec2(0, (frame + 1) % frames), 0).xyz;
    return mix(from, to, fract(cursor));
}

vec2 atlasUv() {
    vec2 cells = vec2(matParams.atlasSubDivX, matParams.atlasSubDivY);
    vec2 cell = vec2(mod(instance.atlasCellIndex, cells.x), floor(instance.atlasCellIndex / cells.x));
    return (cell + inUv) / cells;
}
#endif

#if defined(TRACKS) || defined(MORPH)
// The span of a loop that is playing, and the share of it that has passed.
vec2 locate(vec2 timing) {
    // Rounding must not leave a time that falls on a step in the span before it.
    float nudge = min(1e-5 * timing.y, 0.01 / timing.x);
    float cursor = fract(globalUniforms.time * timing.y + nudge) * timing.x;
    float row = min(floor(cursor), timing.x - 1.0);
    return vec2(row, cursor - row - nudge * timing.x);
}
#endif

#ifdef MORPH
// Both hold records of equal length in reading order, a whole number of them to a row.
// A record for each distinct vertex: its colour, then its offset in each target.
layout(set = 2, binding = 7) uniform texture2D morphVatTex;
// A record for each span, with a texel for each target: its weight at the start, what f16 rounded
// away from that, and the same two at the end.
layout(set = 2, binding = 8) uniform texture2D weightVatTex;

ivec2 recordStart(int record, int texels, int width) {
    int across = max(width / texels, 1);
    return ivec2(record % across * texels, record / across);
}

ivec2 vertexRecord() {
    ivec2 bytes = ivec2(inColor.xy * 255.0 + 0.5);
    int texels = 1 + int(matParams.morphTiming.z);
    return recordStart(bytes.x + 256 * bytes.y, texels, textureSize(morphVatTex, 0).x);
}

vec3 morphOffset() {
    int targets = int(matParams.morphTiming.z);
    vec2 at = locate(matParams.morphTiming.xy);
    ivec2 span = recordStart(int(at.x), targets, textureSize(weightVatTex, 0).x);
    ivec2 offsets = vertexRecord() + ivec2(1, 0);
    vec3 sum = vec3(0.0);
    for (int target = 0; target < targets; target++) {
        vec4 ends = texelFetch(weightVatTex, span + ivec2(target, 0), 0);
        float weight = mix(ends.x + ends.y, ends.z + ends.w, at.y);
        if (weight != 0.0) {
            sum += weight * texelFetch(morphVatTex, offsets + ivec2(target, 0), 0).xyz;
        }
    }
    return sum;
}
#endif

#ifdef TRACKS
// A row for each span of a loop, holding the values at both of its ends, so that steps stay sharp.
// Texels 0 to 3: the two rows of the UV matrix at the start, then at the end. 4 to 7: what f16
// rounded away from them. 8 and 9: the tint at the start and at the end.
// Quest Home Editor binds a float texture only to a slot with `VatTex` or `vatAnim` in its name.
layout(set = 2, binding = 5) uniform texture2D trackVatTex;

vec4 key(int column, float row) {
    return texelFetch(trackVatTex, ivec2(column, int(row)), 0);
}

vec3 uvMatrixRow(int axis, vec2 at) {
    vec4 from = key(axis, at.x) + key(axis + 4, at.x);
    vec4 to = key(axis + 2, at.x) + key(axis + 6, at.x);
    return mix(from.xyz, to.xyz, at.y);
}

vec2 trackedUv(vec2 fixedUv) {
    vec2 at = locate(matParams.trackTiming.xy);
    vec3 point = vec3(fixedUv, 1.0);
    return vec2(dot(uvMatrixRow(0, at), point), dot(uvMatrixRow(1, at), point));
}

vec4 trackedTint() {
    vec2 at = locate(matParams.trackTiming.zw);
    return mix(key(8, at.x), key(9, at.x), at.y);
}
#endif

float fogCover(vec3 world) {
    float range = distance(world, globalUniforms.worldCameraPos[gl_ViewIndex].xyz);
    float depth = max(globalUniforms.fogDensity * (range - globalUniforms.fogStart), 0.0);
    return globalUniforms.fogColor.a * (1.0 - exp(-depth));
}

void main() {
    vec3 position = inPos;
    vec2 surfaceUv = inUv;
    vec4 color = matParams.baseColorFactor * pushConstants.color;
#ifdef MORPH
    position += morphOffset();
    color *= texelFetch(morphVatTex, vertexRecord(), 0);
#else
    color *= VERTEX_COLOR;
#endif
#ifdef VAT
    position += vatOffset();
    surfaceUv = atlasUv();
#endif
#ifdef SKINNED
    position = skinned(position);
#endif
#ifdef TRACKS
    surfaceUv = trackedUv(surfaceUv);
    color *= trackedTint();
#endif
#ifdef LIGHTMAP
    lightmapUv = secondUv();
    color.rgb *= matParams.lightmapGain.rgb;
#endif
    vec4 world = pushConstants.worldFromModel * vec4(position, 1.0);
    gl_Position = globalUniforms.clipFromWorld[gl_ViewIndex] * world;
    tint = color;
    uv = surfaceUv;
    fogAndAlphaFloor = vec2(fogCover(world.xyz), matParams.alphaFloor);
}
