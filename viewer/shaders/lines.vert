// Overlay lines, in world space.

in vec3 position;
in vec4 colour;
uniform mat4 clipFromWorld;
uniform bool clipControl;
out vec4 lineColour;

void main() {
    gl_Position = clipFromWorld * vec4(position, 1);
    gl_Position.z *= 1.002;  // nearer by a hair, so that a line on a surface wins
    if (!clipControl) gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;
    lineColour = colour;
}
