// A line round a silhouette, and a dashed one where the source has the same mesh. Colours are sRGB.

in vec2 uv;
uniform sampler2D own;
uniform sampler2D source;
uniform bool showSource;
uniform float width;  // pixels
out vec4 result;

float covered(sampler2D mask, vec2 offset) {
    ivec2 size = textureSize(mask, 0);
    ivec2 pixel = clamp(ivec2(uv * vec2(size) + offset), ivec2(0), size - 1);
    return float(texelFetch(mask, pixel, 0).r > 0.0);
}

// How strongly this pixel lies just outside the silhouette. Counting neighbours softens the edge.
float rim(sampler2D mask) {
    vec3 reach = vec3(width, 0.0, 0.6 * width);
    float around = covered(mask, reach.xy) + covered(mask, -reach.xy)
                 + covered(mask, reach.yx) + covered(mask, -reach.yx)
                 + covered(mask, reach.zz) + covered(mask, -reach.zz)
                 + covered(mask, vec2(reach.z, -reach.z)) + covered(mask, vec2(-reach.z, reach.z));
    return min(0.6 * around, 1.0) * (1.0 - covered(mask, vec2(0)));
}

void main() {
    result = vec4(1.0, 0.72, 0.2, rim(own));
    if (showSource && result.a == 0.0) {
        float dash = step(0.35, fract((gl_FragCoord.x + 0.6 * gl_FragCoord.y) / (4.0 * width)));
        result = vec4(0.35, 0.85, 1.0, rim(source) * dash);
    }
}
