"""A material's constants: the shader's defaults, then the material's, then the entity's."""

import struct
from collections.abc import Mapping
from typing import TypeAlias

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading.limits import LARGEST
from hslview.formats.v205.assets.shader import MemberType
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.reader.passes import DrawnPass

Overrides: TypeAlias = tuple[tuple[str, tuple[float, ...]], ...]

# Without its shader a material has only hashes. These are the names and types known to be used.
_INTEGERS = (
    "matParams.atlasSubDivX",
    "matParams.atlasSubDivY",
    "matParams.vat_AnimTracksCount",
    "matParams.vat_AnimSkipFrames",
)
_FLOATS = (
    *(f"instance.{name}" for name in ("atlasCellIndex", "animTrackIndex")),
    *(f"instance.{name}" for name in ("animRateFactor", "animTimeOffset")),
    *(f"matParams.{name}" for name in ("uvScaleOffset", "baseColorFactor", "alphaCutoff")),
    *(f"matParams.{name}" for name in ("lightmapGain", "wrapModes", "uv1InColor", "trackTiming")),
    "matParams.morphTiming",
    *(f"matParams.{name}" for name in ("numRows", "numCols", "timeOffset", "scaleUVX", "scaleUVY")),
)
_KNOWN = {h32(name): (name, name in _INTEGERS) for name in (*_INTEGERS, *_FLOATS)}


class Constants:
    def __init__(
        self, drawn: DrawnPass | None, stored: Mapping[int, bytes], overrides: Overrides = ()
    ) -> None:
        self._drawn = drawn
        self._bytes = dict(stored)
        for name, values in overrides:
            is_int = self._name_and_type(h32(name))[1]
            self._bytes[h32(name)] = _packed(values, is_int)
        self.given = frozenset(self._bytes)  # the hashes of those that are no mere default
        if drawn:
            self._bytes = {
                key: _laid_over(bytes(member.default), self._bytes.get(key, b""), member.size)
                for key, (_, _, member) in drawn.members.items()
            }
        self.named: dict[str, tuple[float, ...]] = {}
        for key, value in self._bytes.items():
            name, is_int = self._name_and_type(key)
            self.named[name] = struct.unpack_from(f"<{len(value) // 4}{'fi'[is_int]}", value)

    def _name_and_type(self, key: int) -> tuple[str, bool]:
        if self._drawn and key in self._drawn.members:
            name, _, member = self._drawn.members[key]
            return name, member.type == MemberType.INT
        return _KNOWN.get(key) or (f"{key:#010x}", False)

    def __contains__(self, name: str) -> bool:
        return name in self.named

    def vector(self, name: str, *default: float) -> tuple[float, ...]:
        """Return a constant as exactly as many numbers as `default`, which fills any lacking."""
        values = self.named.get(name, ())[: len(default)]
        if not all(abs(value) <= LARGEST for value in values):
            raise FormatError(f"{name} is not a finite number below {LARGEST:g}")
        return values + default[len(values) :]

    def number(self, name: str, default: float) -> float:
        return self.vector(name, default)[0]

    def blocks(self) -> dict[str, bytes]:
        """The bytes of each of the pass's uniform blocks."""
        assert self._drawn
        blocks = {place: bytearray(block.size) for place, block in self._drawn.blocks.items()}
        for key, (_, place, member) in self._drawn.members.items():
            blocks[place][member.offset : member.offset + member.size] = self._bytes[key]
        return {place: bytes(block) for place, block in blocks.items()}


def _packed(values: tuple[float, ...], is_int: bool) -> bytes:
    if is_int:
        return np.clip(values, -(2**31), 2**31 - 1).astype("<i4").tobytes()
    return struct.pack(f"<{len(values)}f", *values)


def _laid_over(default: bytes, value: bytes, size: int) -> bytes:
    return (value + default[len(value) :])[:size].ljust(size, b"\0")
