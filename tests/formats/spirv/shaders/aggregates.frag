#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
layout(constant_id = 0) const int base = 3;
const int doubled = base * 2;

struct Light { vec3 tint; float reach[2]; mat2 turn; };

layout(set = 2, binding = 0, std140) uniform Material {
    layout(offset = 20) float gain;
    vec2 shift;
    layout(row_major) mat3x2 rows;
    mat2x3 columns;
    Light lights[3];
} material;
layout(set = 2, binding = 1, std430) readonly buffer Packed {
    float scalars[7];
    vec2 pairs[3];
    mat2 small[2];
    vec3 rest[];
} tight;
layout(push_constant) uniform Push { vec4 tint; } push;

const vec2 keys[3] = vec2[](vec2(1, 2), vec2(-3, 4), vec2(5, -6e-7));
float carried = 0.25;

void dim(inout Light light, out float before) {
    before = light.reach[1];
    light.tint.yz *= carried;
    carried += 0.125;
}

void main() {
    int i = int(uv.x * 3.0), j = int(uv.y * 2.0);
    Light lights[3] = material.lights;
    float grid[2][3] = float[][](float[](1.0, uv.x, 3.0), float[](4.0, 5.0, uv.y));
    dim(lights[i], grid[j][2 - i]);
    Light chosen = j > 0 ? lights[1] : lights[i];
    chosen.turn += material.lights[i].turn;
    colour = push.tint * material.gain * float(doubled);
    colour.rgb += chosen.tint * chosen.reach[j] + material.columns[j] + tight.rest[i + j];
    colour.rg += material.rows * vec3(uv, 1) + material.rows[i] + chosen.turn * keys[i];
    colour.ba += material.shift + tight.pairs[i] * tight.small[j] + material.rows[i][j];
    colour.a += (colour * 2.0)[(ivec3(2, 0, 1) + j)[i]];
    colour[i] += tight.scalars[3 * j + i] + grid[1][i] + grid[j][1] + carried + material.shift[j];
}
