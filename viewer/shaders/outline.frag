// A line round a silhouette, and a dashed one where the source has the same mesh. Colours are sRGB.

in vec2 uv;
uniform sampler2D mask;  // the source's silhouette in red, the cook's in green
uniform int side;
uniform float width;  // pixels
out vec4 result;

vec2 covered(vec2 offset) {
    ivec2 size = textureSize(mask, 0);
    ivec2 pixel = clamp(ivec2(uv * vec2(size) + offset), ivec2(0), size - 1);
    return sign(texelFetch(mask, pixel, 0).rg);
}

void main() {
    // How strongly this pixel lies just outside each silhouette. Counting softens the edge.
    vec3 reach = vec3(width, 0.0, 0.6 * width);
    vec2 around = covered(reach.xy) + covered(-reach.xy) + covered(reach.yx) + covered(-reach.yx)
                + covered(reach.zz) + covered(-reach.zz)
                + covered(vec2(reach.z, -reach.z)) + covered(vec2(-reach.z, reach.z));
    vec2 rim = min(0.6 * around, 1.0) * (1.0 - covered(vec2(0)));

    result = vec4(1.0, 0.72, 0.2, side == 0 ? rim.r : rim.g);
    if (side == 1 && result.a == 0.0) {
        float dash = step(0.35, fract((gl_FragCoord.x + 0.6 * gl_FragCoord.y) / (4.0 * width)));
        result = vec4(0.35, 0.85, 1.0, rim.r * dash);
    }
}
