in vec4 lineColour;
uniform float strength;
out vec4 result;

void main() { result = vec4(lineColour.rgb, lineColour.a * strength); }
