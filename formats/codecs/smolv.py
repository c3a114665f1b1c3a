"""Unpacks SMOL-V, the compact form of SPIR-V in which homes from system 210 on store shaders.

SMOL-V keeps SPIR-V's instructions in their order. It renumbers the commonest opcodes so that they
fit a byte, stores ids as small differences, and writes most words as variable-length integers.
"""

import struct
from typing import NamedTuple

from hslview.formats.errors import FormatError
from hslview.formats.reading.limits import Limit
from hslview.formats.support.arrays import Buffer

MAGIC = b"LOMS"
UNPACKED_BYTES = Limit("bytes in one module", 2 << 20)

_HEADER = struct.Struct("<4s5I")  # magic, versions, generator, id bound, schema, unpacked size
_SPIRV_MAGIC = 0x07230203
_WORD = 0xFFFFFFFF

# Opcode 13 is free in SPIR-V. It stands for a shuffle whose components are packed in one byte.
COMPACT_SHUFFLE, DECORATE, MEMBER_DECORATE, SHUFFLE = 13, 71, 72, 79
_COMMON = {0: 71, 1: 61, 2: 62, 3: 65, 4: 79, 7: 72}
_COMMON |= {8: 248, 9: 59, 10: 133, 11: 129, 14: 32, 15: 127}
SWAPPED = _COMMON | {opcode: short for short, opcode in _COMMON.items()}
# The operands that an instruction always has, which its stored length leaves out.
IMPLIED_OPERANDS = {COMPACT_SHUFFLE: 4, SHUFFLE: 4, 61: 3, 65: 3, DECORATE: 2}
# The member decorations whose number of operands is not stored.
DECORATION_OPERANDS = dict.fromkeys((0, 2, 3, 4, 5), 0) | dict.fromkeys(range(29, 38), 1)
OFFSET_DECORATION = 35


class Packing(NamedTuple):
    """How an instruction's operands are stored, in their order."""

    has_type: bool
    has_result: bool
    relative_ids: int  # stored as their distance from the last result
    varints: bool  # whether the rest are varints, or plain words


# T has a type and a result, R only a result; then the relative ids; then v for varints, r for raw.
_CLASSES = {
    "T0r": "0-255 330",
    "-0r": "0 2 4-7 10 56 63 64 74 75 218-221 228 251-255 317",
    "-0v": "3 8 14-17 39 71 72",
    **{"-1r": "249", "-1v": "247", "-2r": "225", "-2v": "62 246", "-3r": "224", "-3v": "99 250"},
    **{"R0r": "11 73 248", "R0v": "19-38", "T0v": "12 45 54 59 65", "T1v": "61 77 81 123"},
    "T1r": "83 100-102 104 106 107 109-122 124 126 127 154-160 168 200 204 205",
    "T2r": "103 105 128-152 161-167 170-191 194-199",
    "T2v": "13 78 79 82 87 88 91 92 95 98",
    **{"T3r": "169 202 203", "T3v": "89 90 93 94 96 97", "T4r": "201", "T9r": "44 51 57 80"},
}
_PACKINGS = {
    opcode: Packing(kind == "T", kind != "-", int(ids), rest == "v")
    for (kind, ids, rest), spans in ((tuple(name), text) for name, text in _CLASSES.items())
    for span in (each.split("-") for each in spans.split())
    for opcode in range(int(span[0]), int(span[-1]) + 1)
}
# By the encoding's version, the last opcode that it knows. It stores later ones as plain words.
_LAST_KNOWN = (330, 366)
_PLAIN = Packing(has_type=False, has_result=False, relative_ids=0, varints=False)


def packing_of(opcode: int, version: int) -> Packing:
    if opcode > _LAST_KNOWN[version]:
        return _PLAIN
    if opcode not in _PACKINGS:
        raise FormatError(
            f"SMOL-V of instruction {opcode} (compute, sparse or subgroup) is not read"
        )
    return _PACKINGS[opcode]


def unpack(data: Buffer) -> bytes:
    """Return the SPIR-V module that was packed."""
    if len(data) < _HEADER.size or data[:4] != MAGIC:
        raise FormatError("it has no whole SMOL-V header")
    _, versions, generator, bound, schema, size = _HEADER.unpack_from(data)
    version, spirv_version = divmod(versions, 1 << 24)
    if version >= len(_LAST_KNOWN):
        raise FormatError(f"SMOL-V version {version} is not supported; 0 and 1 are")
    UNPACKED_BYTES.check(size)
    words = [_SPIRV_MAGIC, spirv_version, generator, bound, schema]
    stream = _Unpacker(bytes(data), version)
    try:
        while 4 * len(words) < size:
            words += stream.instruction()
    except (IndexError, struct.error) as error:
        raise FormatError("its SMOL-V is cut short", offset=len(data)) from error
    if 4 * len(words) != size or any(data[stream.at :]):
        message = f"its SMOL-V does not unpack to the {size:,} bytes that it declares"
        raise FormatError(message, offset=stream.at)
    return struct.pack(f"<{len(words)}I", *(word & _WORD for word in words))


class _Unpacker:
    """Reads one instruction after another. Sums may leave 32 bits, which the caller masks off."""

    def __init__(self, data: bytes, version: int) -> None:
        self.at = _HEADER.size
        self._data = data
        self._version = version
        self._result = 0
        self._decorated = 0

    def instruction(self) -> list[int]:
        """Return the words of the next instruction, or of a run of member decorations."""
        head = self._varint()  # from the bottom: 4 bits of opcode, 4 of length, 12 and 12 more
        opcode = head >> 4 & 0xFFF0 | head & 15
        opcode = SWAPPED.get(opcode, opcode)
        count = (head >> 20 << 4 | head >> 4 & 15) + IMPLIED_OPERANDS.get(opcode, 0)
        packing = packing_of(opcode, self._version)
        operands = [self._varint()] if packing.has_type else []
        if packing.has_result:
            self._result += self._difference()
            operands.append(self._result)
        if opcode in (DECORATE, MEMBER_DECORATE):
            self._decorated += self._difference()
            if opcode == MEMBER_DECORATE:
                return self._member_decorations()
            operands.append(self._decorated)
        for _ in range(min(packing.relative_ids, count - len(operands))):
            operands.append(self._result - self._difference())
        rest = count - len(operands)
        if rest < 0 or (opcode == COMPACT_SHUFFLE and rest > 4):
            raise FormatError("a SMOL-V instruction has an impossible length", offset=self.at)
        if opcode == COMPACT_SHUFFLE:
            opcode, components = SHUFFLE, self._byte()
            operands += (components >> shift & 3 for shift in (6, 4, 2, 0)[:rest])
        elif packing.varints:
            operands += [self._varint() for _ in range(rest)]
        elif rest:
            operands += struct.unpack_from(f"<{rest}I", self._data, self.at)
            self.at += 4 * rest
        return self._with_head(opcode, operands)

    def _member_decorations(self) -> list[int]:
        words: list[int] = []
        member = offset = 0
        for _ in range(self._byte()):
            member += self._varint()
            decoration = self._varint()
            known = DECORATION_OPERANDS.get(decoration)
            count = self._varint() if known is None else known
            operands = [self._varint() for _ in range(min(count, 0xFFFF))]
            if decoration == OFFSET_DECORATION:
                offset = operands[0] = operands[0] + offset
            operands[:0] = self._decorated, member, decoration
            words += self._with_head(MEMBER_DECORATE, operands)
            UNPACKED_BYTES.check(4 * len(words))
        if not words:
            raise FormatError("a run of SMOL-V decorations is empty", offset=self.at)
        return words

    def _with_head(self, opcode: int, operands: list[int]) -> list[int]:
        if len(operands) >= 0xFFFF:
            raise FormatError("a SMOL-V instruction has an impossible length", offset=self.at)
        return [(len(operands) + 1) << 16 | opcode, *operands]

    def _byte(self) -> int:
        self.at += 1
        return self._data[self.at - 1]

    def _varint(self) -> int:
        value = 0
        for shift in range(0, 32, 7):
            byte = self._byte()
            value |= (byte & 127) << shift
            if byte < 128:
                return value & _WORD
        raise FormatError("a SMOL-V number is longer than 32 bits", offset=self.at)

    def _difference(self) -> int:
        """Read a signed number, whose sign is its lowest bit."""
        value = self._varint()
        return value >> 1 ^ -(value & 1)
