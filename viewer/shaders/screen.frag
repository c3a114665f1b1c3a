// Shows a picture, or as a heat map how far two differ.

#include "palette.glsl"

in vec2 uv;
uniform sampler2D first;
uniform sampler2D second;
out vec4 result;

vec3 toSrgb(vec3 c) {
    return mix(c * 12.92, 1.055 * pow(c, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, c));
}

void main() {
    vec3 shown = toSrgb(texture(first, uv).rgb);
#ifdef DIFFERENCE
    vec3 gap = abs(shown - toSrgb(texture(second, uv).rgb));
    // The heat is full at half the range of a channel. A ghost of the scene shows where one is.
    vec3 ghost = fromSrgb(vec3(0.16 * dot(shown, vec3(0.3, 0.6, 0.1))));
    result = vec4(max(heat(2.0 * max(gap.r, max(gap.g, gap.b))), ghost), 1);
#else
    result = vec4(shown, 1);  // encoded here, since a window's framebuffer may not do it
#endif
}
