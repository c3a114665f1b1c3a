// What both stages share. Names and offsets are the stock shaders', so that other tools find them.
//
// Set 2 is numbered here for a shader that has everything. The headset wants no gaps, so the cook
// renumbers the bindings when it joins two modules into a pass.

layout(set = 0, binding = 0, std140) uniform GlobalUniforms {
    layout(offset = 0) mat4 clipFromWorld[2];
    layout(offset = 384) vec4 worldCameraPos[2];
    layout(offset = 596) float time;
    layout(offset = 672) vec4 fogColor;
    layout(offset = 688) float fogStart;
    layout(offset = 692) float fogDensity;
} globalUniforms;

// It begins as the stock VAT shader's does. Keep it free of gaps, and container.py in step.
layout(set = 2, binding = 0, std140) uniform matParamsTag {
    int atlasSubDivX;
    int atlasSubDivY;
    int vat_AnimTracksCount;
    int vat_AnimSkipFrames;
    vec4 baseColorFactor;
    vec4 lightmapGain;
    vec4 wrapModes;    // x, y: 0 repeat, 1 clamp, 2 mirror; z: 1 magnifies without filtering
    vec4 trackTiming;  // spans and loops per second of the UV track, then of the tint track
    vec4 morphTiming;  // spans and loops per second of the weights, and the number of targets
    float alphaFloor;  // 1 where alpha is not blended, so that the surface is written as solid
    float alphaCutoff;
    float uv1InColor;  // what the two u16 in the colour bytes are divided by
    float vat_DefaultRate;
} matParams;
