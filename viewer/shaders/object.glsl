// What both stages can read: the headset's globals, and the record of the object being drawn.
// The includer defines RECORD, that record's address. Slot numbers come from table.py.

layout(std140) uniform Globals { uvec4 globals[GLOBAL_SLOTS]; };
uniform usampler2D table;

// Integer texels, since a float texture may flush an int's bits to zero as a denormal.
uvec4 tableBits(int address) {
    return texelFetch(table, ivec2(address & (TABLE_WIDTH - 1), address >> TABLE_SHIFT), 0);
}
vec4 tableFloats(int address) { return uintBitsToFloat(tableBits(address)); }
mat4 tableMatrix(int address) {
    return mat4(tableFloats(address), tableFloats(address + 1),
                tableFloats(address + 2), tableFloats(address + 3));
}

ivec4 recordInts(int slot) { return ivec4(tableBits(RECORD + slot)); }
vec4 recordFloats(int slot) { return tableFloats(RECORD + slot); }

vec4 globalFloats(int offset) { return uintBitsToFloat(globals[offset / 16]); }
mat4 globalMatrix(int offset) {
    return mat4(globalFloats(offset), globalFloats(offset + 16),
                globalFloats(offset + 32), globalFloats(offset + 48));
}
int viewIndex() { return int(globals[VIEW_INDEX / 16].x); }
mat4 eyeMatrix(int offset) { return globalMatrix(offset + 64 * viewIndex()); }

// The blocks that every translated shader may ask for.
uvec4 block_0_0(int slot) {
    return slot < VIEW_INDEX / 16 ? globals[clamp(slot, 0, GLOBAL_SLOTS - 1)] : uvec4(0);
}
// lightUniforms. No source names a sun or a lamp, so all is zero but five neutral factors.
uvec4 lightBlock(int slot) {
    vec4 values = vec4(0);
    if (slot == 7 || slot == 8) values = vec4(1);  // iblReflectionTint, iblDiffuseTint
    if (slot == 9) values.x = 1.0;                 // externalAverageLuminance
    if (slot == 10) values.zw = vec2(1);  // iblReflection: MaxAdaptationFactor, LuminanceInverse
    return floatBitsToUint(values);
}
uvec4 block_push(int slot) {  // worldFromModel, then a white tint
    return uint(slot) < 4u ? tableBits(RECORD + WORLD + slot) : floatBitsToUint(vec4(1));
}
uvec4 ownBlock(int first, int size, int slot) {
    return uint(slot) < uint(size) ? tableBits(RECORD + first + slot) : uvec4(0);
}
uvec4 paletteBlock(int slot) { return tableBits(recordInts(LINKS).y + (slot & 1023)); }
