// Morphs, VAT and skinning in model space, by the headset's formulas.

in vec2 mesh_uv2;
in int mesh_index;
in uvec4 mesh_joints;
in vec4 mesh_weights;

uniform sampler2D offsets;  // every morph target and VAT of the scene, end to end

vec3 offsetAt(int address) {
    return texelFetch(offsets, ivec2(address & (TABLE_WIDTH - 1), address >> TABLE_SHIFT), 0).xyz;
}

vec3 morphOffset() {
    ivec4 morph = recordInts(MORPH);  // address of the offsets, vertices, targets, address of weights
    vec3 sum = vec3(0);
    for (int target = 0; target < morph.z; target++) {
        float weight = tableFloats(morph.w + target / 4)[target & 3];
        sum += weight * offsetAt(morph.x + target * morph.y + mesh_index);
    }
    return sum;
}

// The headset's result outside the texture is undefined. Here nothing moves.
vec3 vatTexel(ivec4 shape, int column, int row) {
    bool inside = uint(column) < uint(shape.y) && uint(row) < uint(shape.z);
    return inside ? offsetAt(shape.x + row * shape.y + column) : vec3(0);
}

vec3 vatOffset() {
    ivec4 shape = recordInts(VAT_SHAPE);   // address, columns, rows, frames in a track
    vec4 clock = recordFloats(VAT_CLOCK);  // time offset, rate, frames a second, first row
    float time = globalFloats(TIME)[TIME / 4 % 4];
    float cursor = ((time + clock.x) * clock.y) * clock.z;
    int frames = max(shape.w, 1);
    // A negative cursor is undefined on the headset, as is % of it here. It wraps, as in pose.py.
    int whole = int(floor(cursor));
    int frame = whole < 0 ? frames - 1 - (-1 - whole) % frames : whole % frames;
    int column = int(mesh_uv2.x + 0.5);
    return mix(vatTexel(shape, column, int(clock.w) + frame),
               vatTexel(shape, column, int(clock.w) + (frame + 1) % frames), fract(cursor));
}

vec3 skin(vec3 position) {
    vec4 weights = mesh_weights;
#ifdef DERIVED_WEIGHT
    weights[DERIVED_WEIGHT] = 0.0;
    weights[DERIVED_WEIGHT] = 1.0 - dot(weights, vec4(1));
#endif
    ivec4 addresses = recordInts(LINKS).y + 4 * ivec4(mesh_joints);
    mat4 blended = weights.x * tableMatrix(addresses.x) + weights.y * tableMatrix(addresses.y)
                 + weights.z * tableMatrix(addresses.z) + weights.w * tableMatrix(addresses.w);
    return (blended * vec4(position, 1)).xyz;
}
