in vec2 uv;
in vec4 tint;
uniform sampler2D image;
out vec4 result;

void main() { result = tint * texture(image, uv); }
