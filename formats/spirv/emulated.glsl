// What SPIR-V has and GLSL 330 lacks. A translation gets the paragraphs that it calls.

uint lowBits(int count) { return count >= 32 ? ~0u : (1u << max(count, 0)) - 1u; }

uint insertBits(uint base, uint bits, int first, int count) {
    uint mask = lowBits(count) << (first & 31);
    return (base & ~mask) | ((bits << (first & 31)) & mask);
}

uint unsignedBits(uint base, int first, int count) {
    return (base >> (first & 31)) & lowBits(count);
}

int signedBits(int base, int first, int count) {
    return count <= 0 ? 0 : (base << ((32 - first - count) & 31)) >> ((32 - count) & 31);
}

uint reverseBits(uint x) {
    x = ((x >> 1) & 0x55555555u) | ((x & 0x55555555u) << 1);
    x = ((x >> 2) & 0x33333333u) | ((x & 0x33333333u) << 2);
    x = ((x >> 4) & 0x0F0F0F0Fu) | ((x & 0x0F0F0F0Fu) << 4);
    x = ((x >> 8) & 0x00FF00FFu) | ((x & 0x00FF00FFu) << 8);
    return (x >> 16) | (x << 16);
}

uint countBits(uint x) {
    x -= (x >> 1) & 0x55555555u;
    x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
    return (((x + (x >> 4)) & 0x0F0F0F0Fu) * 0x01010101u) >> 24;
}

// All ones, which is -1, if no bit is set.
uint highestBit(uint x) {
    x |= x >> 1; x |= x >> 2; x |= x >> 4; x |= x >> 8; x |= x >> 16;
    return countBits(x) - 1u;
}

// Rounds to the nearest 16-bit float, and to the even one from halfway.
uint toHalf(float x) {
    uint bits = floatBitsToUint(x), size = bits & 0x7FFFFFFFu;
    uint rounded = size > 0x7F800000u ? 0x7E00u
        : size < 0x38800000u ? uint(roundEven(abs(x) * 16777216.0))
        : min((size - 0x38000000u + 0xFFFu + ((size >> 13) & 1u)) >> 13, 0x7C00u);
    return ((bits >> 16) & 0x8000u) | rounded;
}

float fromHalf(uint bits) {
    uint size = bits & 0x7FFFu;
    uint wide = size < 0x400u ? floatBitsToUint(float(size) / 16777216.0)
        : (size << 13) + (size >= 0x7C00u ? 0x70000000u : 0x38000000u);
    return uintBitsToFloat(((bits & 0x8000u) << 16) | wide);
}

uint joinBytes(vec4 values) {
    uvec4 bytes = uvec4(ivec4(round(values)) & 255) << uvec4(0, 8, 16, 24);
    return bytes.x | bytes.y | bytes.z | bytes.w;
}

uint joinShorts(vec2 values) {
    uvec2 shorts = uvec2(ivec2(round(values)) & 65535);
    return shorts.x | (shorts.y << 16);
}

int exponentOf(float x) { return x == 0.0 ? 0 : int((floatBitsToUint(x) >> 23) & 255u) - 126; }

float significandOf(float x) {
    return x == 0.0 ? x : uintBitsToFloat((floatBitsToUint(x) & 0x807FFFFFu) | 0x3F000000u);
}

// One channel of the four texels around a point. Each is sampled at its centre, so that it wraps.
vec4 gatherTexels(sampler2D image, vec2 uv, ivec2 offset, int channel) {
    vec2 size = vec2(textureSize(image, 0));
    vec4 at = (floor(uv * size - 0.5).xyxy + vec4(offset.xyxy) + vec4(0.5, 0.5, 1.5, 1.5)) / size.xyxy;
    return vec4(textureLod(image, at.xw, 0.0)[channel & 3], textureLod(image, at.zw, 0.0)[channel & 3],
                textureLod(image, at.zy, 0.0)[channel & 3], textureLod(image, at.xy, 0.0)[channel & 3]);
}
