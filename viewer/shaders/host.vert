// Hosts a vertex stage, built-in or translated, for one purpose: a picture, a debug view or a probe.

in int mesh_record;
in vec2 mesh_uv;
in vec4 mesh_colours;
#define RECORD mesh_record

#include "object.glsl"
#include "deform.glsl"
#include "palette.glsl"

vec2 lightmapUv() {
    vec4 placement = recordFloats(LIGHTMAP_UV);
    return mesh_uv2 * placement.xy + placement.zw;
}

int vertexIndex() { return mesh_index; }

// STAGE

flat out int host_record;
out vec4 host_value;
uniform ivec4 probeGrid;  // width, height, the first vertex, the vertices of one instance

void main() {
    shaderMain();
    host_record = mesh_record;
    host_value = vec4(0);

#if defined(FOR_POSITIONS)
    // The probe's camera puts world z in w, since some shaders overwrite z.
    host_value = vec4(gl_Position.xyw, 1);
#elif defined(FOR_ATTRIBUTES)
    int index = gl_VertexID - probeGrid.z + gl_InstanceID * probeGrid.w;
    vec2 pixel = vec2(index % probeGrid.x, index / probeGrid.x) + 0.5;
    gl_Position = vec4(pixel / vec2(probeGrid.xy) * 2.0 - 1.0, 0.5, 1);
#elif defined(FOR_WEIGHTS) && defined(SKINNED)
    for (int k = 0; k < 4; k++) {
        host_value += mesh_weights[k] * vec4(distinct(int(mesh_joints[k])), 1);
    }
#elif defined(FOR_VAT)
    host_value.x = length(vatOffset() + morphOffset());
    host_value.y = float(recordInts(VAT_SHAPE).w + recordInts(MORPH).z > 0);
#elif defined(FOR_UV)
    host_value.xy = mesh_uv;
#elif defined(FOR_VERTEX_COLOUR)
    host_value = mesh_colours;
#elif defined(FOR_LIGHTMAP)
    host_value.xy = lightmapUv();
#endif

#ifndef CLIP_CONTROL
    gl_Position.z = 2.0 * gl_Position.z - gl_Position.w;
#endif
}
