#version 450
// An ordinary physically based shader, written against the bindings of the official lit ones.
// With `matParams.show` it outputs one of its inputs instead.

layout(set = 0, binding = 0) uniform Globals {
    layout(offset = 384) vec4 worldCameraPos[2];
    layout(offset = 448) vec4 defaultLightprobes[9];
    float whitePoint;
    layout(offset = 664) vec2 viewportSize;
} globalUniforms;
layout(set = 0, binding = 1) uniform sampler linearWrapSampler;

layout(set = 1, binding = 0) uniform Lights {
    mat4 shadowmapMVP;
    vec4 sunIntensity;
    vec4 sunDirection;
    int numPointLights;
    vec4 iblReflectionTint;
    vec4 iblDiffuseTint;
    float externalAverageLuminance;
    layout(offset = 168) float iblReflectionMaxAdaptationFactor;
    float iblReflectionLuminanceInverse;
} lightUniforms;
struct Lamp { vec4 position; vec4 colour; };
layout(set = 1, binding = 1) readonly buffer Lamps { Lamp lamps[]; } sbLightItems;
layout(set = 1, binding = 2) uniform textureCube globalIblDiffuseCubeMap;
layout(set = 1, binding = 3) uniform textureCube globalIblReflectionCubeMap;
layout(set = 1, binding = 4) uniform samplerShadow globalShadowMapSampler;
layout(set = 1, binding = 5) uniform texture2D globalShadowMapTexture;
layout(set = 1, binding = 6) uniform utexture3D lightGridCells;

layout(set = 2, binding = 0) uniform Material {
    vec4 tint;
    layout(offset = 16) float incidentReflectivityF0;
    layout(offset = 32) int show;
} matParams;
layout(set = 2, binding = 1) uniform Probes { vec3 L00; vec3 L1; } lightprobesParams;
layout(set = 2, binding = 3) uniform sampler linearAniso4xSampler;
layout(set = 2, binding = 4) uniform texture2D lightmap;
layout(set = 2, binding = 5) uniform texture2D BaseColor_Tx;
layout(set = 2, binding = 6) uniform texture2D ORM_Tx;
layout(set = 2, binding = 7) uniform texture2D Normal_Tx;
layout(set = 2, binding = 8) uniform texture2D Emissive_Tx;

struct Surface { vec3 position; vec3 normal; vec4 tangent; vec2 uv; vec2 lightmapUv; };
layout(location = 0) in Surface surface;
layout(location = 0) out vec4 colour;

#define SAMPLE(map, uv) texture(sampler2D(map, linearAniso4xSampler), uv)
#define REFLECTIONS samplerCube(globalIblReflectionCubeMap, linearWrapSampler)
#define SHADOWS sampler2DShadow(globalShadowMapTexture, globalShadowMapSampler)

vec3 fresnel(vec3 f0, float cosine) { return f0 + (1.0 - f0) * pow(max(1.0 - cosine, 1e-6), 5.0); }

vec3 direct(vec3 n, vec3 v, vec3 l, vec3 albedo, vec3 f0, float roughness) {
    vec3 h = normalize(v + l);
    float a2 = max(pow(roughness, 4.0), 1e-4), d = pow(max(dot(n, h), 1e-6), 2.0) * (a2 - 1.0) + 1.0;
    return (albedo + fresnel(f0, dot(v, h)) * a2 / (4.0 * d * d)) * max(dot(n, l), 0.0) / 3.14159;
}

float shadow() {
    vec3 at = (lightUniforms.shadowmapMVP * vec4(surface.position, 1)).xyz;
    float sum = 0.0;
    for (int x = -1; x <= 1; x++) {
        sum += texture(SHADOWS, at + vec3(x, 0, 0) / float(textureSize(SHADOWS, 0).x));
    }
    return sum / 3.0;
}

void main() {
    vec4 base = SAMPLE(BaseColor_Tx, surface.uv) * matParams.tint;
    vec3 orm = SAMPLE(ORM_Tx, surface.uv).rgb;
    vec3 up = normalize(surface.normal), along = normalize(surface.tangent.xyz);
    mat3 frame = mat3(along, cross(up, along) * surface.tangent.w, up);
    vec3 n = normalize(frame * (SAMPLE(Normal_Tx, surface.uv).xyz * 2.0 - 1.0));
    vec3 v = normalize(globalUniforms.worldCameraPos[0].xyz - surface.position);
    vec3 albedo = base.rgb * (1.0 - orm.b);
    vec3 f0 = mix(vec3(matParams.incidentReflectivityF0), base.rgb, orm.b);

    vec3 probes = 0.282095 * lightprobesParams.L00 + 0.488603 * lightprobesParams.L1 * n.z;
    vec3 baked = SAMPLE(lightmap, surface.lightmapUv).rgb;
    vec3 sky = texture(samplerCube(globalIblDiffuseCubeMap, linearWrapSampler), n).rgb;
    vec3 light = albedo * orm.r * baked * sky * lightUniforms.iblDiffuseTint.rgb
               * (probes + globalUniforms.defaultLightprobes[0].rgb);

    float level = orm.g * float(textureQueryLevels(REFLECTIONS) - 1);
    vec3 reflected = textureLod(REFLECTIONS, reflect(-v, n), level).rgb;
    float adaptation = min(lightUniforms.iblReflectionMaxAdaptationFactor,
        lightUniforms.externalAverageLuminance * lightUniforms.iblReflectionLuminanceInverse);
    light += fresnel(f0, dot(n, v)) * reflected * lightUniforms.iblReflectionTint.rgb * adaptation;

    light += direct(n, v, lightUniforms.sunDirection.xyz, albedo, f0, orm.g)
           * lightUniforms.sunIntensity.rgb * shadow();
    uint lamps = texelFetch(usampler3D(lightGridCells, linearWrapSampler), ivec3(0), 0).x
               + uint(lightUniforms.numPointLights + sbLightItems.lamps.length());
    for (uint i = 0u; i < lamps; i++) {
        Lamp lamp = sbLightItems.lamps[i];
        light += direct(n, v, normalize(lamp.position.xyz - surface.position), albedo, f0, orm.g)
               * lamp.colour.rgb;
    }
    light += SAMPLE(Emissive_Tx, surface.uv).rgb;

    vec3 facet = normalize(cross(dFdy(surface.position), dFdx(surface.position)));
    switch (matParams.show) {
        case 1: light = vec3(shadow(), lamps, matParams.incidentReflectivityF0); break;
        case 2: light = facet * 0.5 + 0.5; break;
        case 3: light = vec3(gl_FragCoord.xy / globalUniforms.viewportSize, 0); break;
        case 4: light = probes / 4.0; break;
        case 5: light = reflected / 4.0; break;
        case 6: light = baked / 4.0; break;
    }
    colour = vec4(light / globalUniforms.whitePoint, base.a);
}
