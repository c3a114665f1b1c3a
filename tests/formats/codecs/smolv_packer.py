"""Packs SPIR-V as SMOL-V, to make test input. The decoder's judge is the library's own output."""

import struct
from itertools import groupby

from hslview.formats.codecs import smolv


def varint(value):
    value &= 0xFFFFFFFF
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def _difference(value):
    value = (value + 2**31) % 2**32 - 2**31
    return varint(value << 1 ^ value >> 31)


def instructions(module):
    """Each opcode with its operands."""
    words, at = struct.unpack(f"<{len(module) // 4}I", module), 5
    while at < len(words):
        yield words[at] & 0xFFFF, list(words[at + 1 : at + (words[at] >> 16)])
        at += words[at] >> 16


def _head(opcode, operands):
    count = len(operands) - smolv.IMPLIED_OPERANDS.get(opcode, 0)
    short = smolv.SWAPPED.get(opcode, opcode)
    return varint(count >> 4 << 20 | short >> 4 << 8 | (count & 15) << 4 | short & 15)


def _members(run):
    packed, last_member, last_offset = bytes([len(run)]), 0, 0
    for _, member, decoration, *values in run:
        packed += varint(member - last_member) + varint(decoration)
        last_member = member
        if decoration not in smolv.DECORATION_OPERANDS:
            packed += varint(len(values))
        if decoration == smolv.OFFSET_DECORATION:
            values, last_offset = [values[0] - last_offset], values[0]
        packed += b"".join(map(varint, values))
    return packed


def pack(module, version=1):
    _, spirv_version, *header = struct.unpack_from("<5I", module)
    parts = [smolv.MAGIC, struct.pack("<5I", version << 24 | spirv_version, *header, len(module))]
    result = decorated = 0
    for (opcode, _), group in groupby(instructions(module), lambda each: (each[0], each[1][:1])):
        run = [operands for _, operands in group]
        if opcode == smolv.MEMBER_DECORATE:
            parts += _head(opcode, run[0]), _difference(run[0][0] - decorated), _members(run)
            decorated = run[0][0]
            continue
        for words in run:
            compact = opcode == smolv.SHUFFLE and len(words) <= 8 and max(words[4:]) < 4
            parts.append(_head(smolv.COMPACT_SHUFFLE if compact else opcode, words))
            packing = smolv.packing_of(opcode, version)
            if packing.has_type:
                parts.append(varint(words.pop(0)))
            if packing.has_result:
                parts.append(_difference(words[0] - result))
                result = words.pop(0)
            if opcode == smolv.DECORATE:
                parts.append(_difference(words[0] - decorated))
                decorated = words.pop(0)
            parts += (_difference(result - each) for each in words[: packing.relative_ids])
            rest = words[packing.relative_ids :]
            if compact:
                parts.append(bytes([sum(each << 6 - 2 * n for n, each in enumerate(rest))]))
            else:
                parts += map(varint if packing.varints else struct.Struct("<I").pack, rest)
    return b"".join(parts)
