#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(constant_id = 0) const int BANDS = 2;
layout(set = 2, binding = 0) readonly buffer Words { vec4 first; uint words[]; };

// Every bit of a result changes the picture.
vec4 spread(uint x) { return vec4(uvec4(x) >> uvec4(0, 8, 16, 24) & 255u) / 255.0; }

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    uint word = words[pixel.x * 7 + pixel.y] * 2654435761u >> (pixel.x % 8 * 4);
    int offset = pixel.x / 2, count = pixel.y % 17;
    vec4 real = (spread(word) - 0.4) * 2.7;
    colour = spread(bitfieldExtract(word, offset, count)) + spread(bitfieldReverse(word));
    colour += spread(bitfieldExtract(ivec2(word, ~word), offset, count).y);
    colour += spread(bitfieldInsert(word, ~word, offset, count) ^ bitfieldExtract(word, 0, 32));
    colour += vec4(bitCount(word), findLSB(word & 0xF0F0u), findMSB(word >> 24), findMSB(int(word)));

    colour += spread(packUnorm4x8(real)) + spread(packSnorm4x8(real));
    colour += spread(packUnorm2x16(real.xy)) + spread(packSnorm2x16(real.zw));
    colour += unpackSnorm4x8(word) + vec4(unpackUnorm2x16(word), unpackSnorm2x16(word));
    uint halves = word & 0xBFFFBFFFu;  // below 2, subnormals included
    colour += vec4(unpackHalf2x16(halves), unpackHalf2x16(halves & 0x83FF83FFu) * 1e4);
    colour += spread(packHalf2x16(unpackHalf2x16(halves) * 4.0) ^ packHalf2x16(vec2(1e6, -0.0)));

    vec4 whole;
    ivec2 exponent;
    colour += modf(real * 3.0, whole) + 0.1 * whole + frexp(real.xy, exponent).xyxy + exponent.yxyx;
    float bands[BANDS * BANDS + 1];
    for (int i = 0; i < bands.length(); i++) bands[i] = float(i);
    colour.w += bands[pixel.x % 5] + float(words.length() % 7);
}
