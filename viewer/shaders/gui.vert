// Dear ImGui's triangles, in pixels from the top left.

in vec2 position;
in vec2 texel;
in vec4 colour;
uniform vec2 screenSize;
out vec2 uv;
out vec4 tint;

void main() {
    uv = texel;
    tint = colour;
    gl_Position = vec4((2.0 * position / screenSize - 1.0) * vec2(1, -1), 0.5, 1);
}
