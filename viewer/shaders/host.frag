// Hosts a fragment stage, and turns its output into what the purpose asks for.

flat in int host_record;
in vec4 host_value;
#define RECORD host_record

#include "object.glsl"
#include "palette.glsl"

layout(location = 0) out vec4 result;
uniform float leastAlpha;  // FOR_IDS: anything fainter lets through what lies behind
const float FAINT = 0.2;

vec4 shaderColour = vec4(0);
vec2 sampledUv = vec2(0);

#ifdef FOR_ATTRIBUTES
layout(location = 1) out vec4 resultUv;
// With white for every texel, the output is all that multiplies the textures.
#define PROBED(texel) vec4(1)
#else
#define PROBED(texel) texel
#endif

// Vulkan's rows run down the picture, and GL's up. A normal made from derivatives depends on it.
const float DOWNWARD = -1.0;
vec4 fragCoord() {
    vec2 pixel = gl_FragCoord.xy - globalFloats(VIEWPORT_CORNER).yz;
    return vec4(pixel.x, globalFloats(VIEWPORT_SIZE).w - pixel.y, gl_FragCoord.zw);
}

// STAGE

// Unlit flat colour hides shape. The slope of depth across the pixel gives it back.
float measureRelief() {
    float depth = 1.0 / gl_FragCoord.w;
    vec2 slope = vec2(dFdx(depth), dFdy(depth)) * globalFloats(VIEWPORT_SIZE).w / depth;
    const vec3 light = normalize(vec3(-0.4, 0.6, 0.7));
    float lit = (1.0 + dot(normalize(vec3(slope, 1)), light)) / (1.0 + light.z);
    return 0.2 + 0.8 * lit * lit * lit;
}

float relief = 1.0;

// For a colour that means something: a surface that faces the eye shows it exactly.
vec3 inRelief(vec3 colour) { return colour * min(sqrt(relief), 1.0); }

void main() {
    // Derivatives are undefined after a neighbouring pixel has been discarded, so they come first.
    relief = measureRelief();
    shaderMain();
    result = shaderColour;

#if defined(FOR_ATTRIBUTES)
    resultUv = vec4(sampledUv, 0, 1);
#elif defined(FOR_IDS)
#ifdef BLENDED
    if (shaderColour.a < leastAlpha) discard;
#endif
    result = vec4(recordInts(LINKS).x + 1);
#elif defined(FOR_PAINTED)
    vec4 paint = recordFloats(PAINT);
    result.rgb = mix(result.rgb, inRelief(paint.rgb), paint.a);
#elif defined(FOR_DIMMED)
    result.rgb = 0.12 * mix(result.rgb, vec3(dot(result.rgb, vec3(0.3, 0.6, 0.1))), 0.5);
#elif defined(FOR_WIREFRAME)
    result = vec4(mix(distinct(recordInts(LINKS).x), vec3(1), 0.25), 1);
#elif defined(FOR_WEIGHTS)
    result = vec4(host_value.a > 0.0 ? inRelief(host_value.rgb) : NEUTRAL * relief, 1);
#elif defined(FOR_VAT)
    vec3 heated = heat(0.15 + 0.85 * host_value.x / (host_value.x + 0.1));
    result = vec4(host_value.y > 0.5 ? heated : NEUTRAL * relief, 1);
#elif defined(FOR_UV)
    vec2 uv = sampledUv == vec2(0) ? host_value.xy : sampledUv;
    vec2 cell = floor(uv * 8.0);
    result = vec4(fromSrgb(vec3(fract(uv), 0.35)) * (1.0 - 0.35 * mod(cell.x + cell.y, 2.0)), 1);
    if (length(fwidth(uv)) < 1e-6) result.rgb = NEUTRAL * relief;  // it has none, or only one
#elif defined(FOR_VERTEX_COLOUR)
    result = vec4(inRelief(host_value.rgb), 1);
#elif defined(FOR_ALPHA)
    result = vec4(fromSrgb(vec3(clamp(shaderColour.a, 0.0, 1.0))), 1);
#elif defined(FOR_LIGHTMAP) && defined(LIGHTMAPPED)
    result = vec4(texture(LIGHTMAP_TEXTURE, host_value.xy).rgb * recordFloats(GAIN_AND_CUTOFF).rgb, 1);
#elif defined(FOR_LIGHTMAP)
    result = vec4(NEUTRAL * relief, 1);
#elif defined(FOR_DEPTH)
    // Palest at 10 cm and black at 10 km, each tenfold step as large as the last.
    result = vec4(inRelief(heat(0.8 + log(gl_FragCoord.w) / log(1e5))), 1);
#elif defined(FOR_OVERDRAW)
    // Added up: red fills first, then green, then blue.
    result = vec4(0.12, 0.035, 0.012, 1);
#endif

#if defined(ALPHA_TO_COVERAGE) && (defined(FOR_PICTURE) || defined(FOR_PAINTED) || defined(FOR_DIMMED))
    if (globalFloats(SAMPLES).w < 2.0 && shaderColour.a < 0.5) discard;
#elif defined(ALPHA_TO_COVERAGE)
    if (shaderColour.a < 0.5) discard;
#endif

    // These views draw everything solid, so faint things, such as shafts of light, would hide the
    // rest. The alpha view is there to show them, and keeps every other pixel.
#if defined(BLENDED) && defined(FOR_ALPHA)
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    if (shaderColour.a < FAINT && (pixel.x + pixel.y) % 2 == 0) discard;
#elif defined(BLENDED) && (defined(FOR_WEIGHTS) || defined(FOR_VAT) || defined(FOR_UV))
    if (shaderColour.a < FAINT) discard;
#elif defined(BLENDED) && (defined(FOR_VERTEX_COLOUR) || defined(FOR_LIGHTMAP) || defined(FOR_DEPTH))
    if (shaderColour.a < FAINT) discard;
#endif
}
