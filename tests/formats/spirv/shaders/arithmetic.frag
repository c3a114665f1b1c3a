#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

// Each row of the picture tries a few operations.
vec4 row(int n, float x) {
    vec4 f = vec4(x, 1.0 - x, 4.0 * x - 2.0, 7.3 - 20.0 * x);
    ivec4 i = ivec4(f * 9.0);
    uvec4 u = uvec4(abs(f) * 50.0);
    mat3 m = mat3(2.0) + outerProduct(f.xyx, f.yxy);
    bvec4 low = lessThan(f, f.yzwx);
    switch (n) {
        case 0: return round(f) + 10.0 * roundEven(f) + 100.0 * trunc(f);
        case 1: return floor(f) + 10.0 * ceil(f) + fract(f) + 100.0 * sign(f);
        case 2: return vec4(radians(x), degrees(x), sin(x), cos(x));
        case 3: return vec4(tan(x), asin(x), acos(x), atan(x));
        case 4: return vec4(sinh(x), cosh(x), tanh(x), asinh(x));
        case 5: return vec4(acosh(x + 1.0), atanh(x), atan(f.z, f.w), pow(x, f.y));
        case 6: return vec4(exp(x), log(x), exp2(x), log2(x));
        case 7: return vec4(sqrt(x), inversesqrt(x), determinant(m), ldexp(x, i.x));
        case 8: return vec4(inverse(m) * f.xyz + f.yzw * (transpose(m * x) * m), dot(f, f));
        case 9: return min(f, 0.3) + 3.0 * max(f, f.wzyx) + clamp(f, -1.0, x);
        case 10: return mix(f, f.wzyx, x) + step(0.4, f) + smoothstep(-1.0, 2.0, f);
        case 11: return vec4(cross(f.xyz, f.wxy), length(f) + distance(f.xy, f.zw));
        case 12: return faceforward(f, f.yzwx, f.wxyz) + reflect(f, normalize(f.yzwx));
        case 13: return refract(normalize(f), vec4(0, 1, 0, 0), 0.7) + fma(f, f, -f);
        case 14: return mod(f, -0.7) + f / (x + 1.0);
        case 15: return vec4(abs(i) + 100 * sign(i) - i / 4 * -i);
        case 16: return vec4(min(i, 2) + 10 * max(i, -3) + 100 * clamp(i, -5, 5));
        case 17: return vec4(min(u, 9u) + 10u * max(u, 20u) + 1000u * clamp(u, 5u, 30u));
        case 18: return vec4(u / 7u + 100u * (u % 7u) + uvec4(abs(i) % 5));
        case 19: return vec4(i >> 2) + vec4(uvec4(i) >> 28) + vec4(i << 3u);
        case 20: return vec4((i & 12) + 16 * (i | 3) + 256 * (i ^ 5) + ~i);
        case 21: return vec4(low) + 2.0 * vec4(not(low)) + 4.0 * vec4(equal(low, low.yzwx));
        case 22: return vec4(any(low.xy), all(low.yz), low.x != low.w, low.x && low.z);
        case 23: return vec4(greaterThan(f, f.wzyx)) + 2.0 * vec4(lessThanEqual(floor(f), vec4(0)));
        case 24: return vec4(floor(f.z) >= 0.0, floor(f.z) == 1.0, floor(f.z) != -1.0, isinf(x));
        case 25: return vec4(i.z > 2, i.z >= 2, i.z < -2, i.z <= -2);
        case 26: return vec4(uint(i.z) > 2u, uint(i.z) >= 2u, u.z < 9u, u.z <= 9u);
        case 27: return mix(f, -f, low) + vec4(mix(i, -i, notEqual(i, ivec4(0))));
        case 28: return vec4(floatBitsToInt(f) >> 20) + uintBitsToFloat(floatBitsToUint(f) + 999u);
        case 29: return unpackUnorm4x8(u.w * 9876543u);
    }
    return gl_FragCoord * float(gl_FrontFacing);
}

void main() {
    vec2 square = uv * uv * 9.0;
    colour = row(int(uv.y * 32.0), uv.x) + vec4(dFdx(square.x), dFdy(square.y), fwidth(square));
}
