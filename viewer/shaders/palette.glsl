// Colours for debug views, in linear light.

const vec3 NEUTRAL = vec3(0.07, 0.075, 0.085);

vec3 fromSrgb(vec3 c) {
    return mix(c / 12.92, pow((c + 0.055) / 1.055, vec3(2.4)), step(0.04045, c));
}

// Steps of the golden ratio round the hue circle keep neighbouring numbers apart.
vec3 distinct(int number) {
    float hue = fract(float(number) * 0.618034);
    return fromSrgb(0.6 + 0.38 * cos(6.283185 * (hue + vec3(0, 1, 2) / 3.0)));
}

// Black through purple and orange to pale yellow, ever brighter.
vec3 heat(float amount) {
    const vec3 stops[5] = vec3[](vec3(0, 0, 0.02), vec3(0.32, 0.07, 0.48), vec3(0.72, 0.21, 0.47),
                                 vec3(0.99, 0.54, 0.38), vec3(0.99, 0.99, 0.75));
    float place = clamp(amount, 0.0, 0.9999) * 4.0;
    return fromSrgb(mix(stops[int(place)], stops[int(place) + 1], fract(place)));
}
