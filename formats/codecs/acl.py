"""Decodes the Animation Compression Library's `compressed_tracks` of transforms, formats 7 to 10.

A track has three sub-tracks: rotation, translation and scale. Each is a default, a constant or
animated, and every list in the buffer holds only the sub-tracks of one of those kinds.
"""

import struct
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.reading import limits
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Array, Buffer, Floats, Ints

TAG = 0xAC11AC11
TRANSFORM_TRACKS = 12
HEADER = struct.Struct("<3IH2B2If14I")
OFFSET_BASE = 32  # offsets count from here
DEFAULT, CONSTANT, ANIMATED = range(3)
RAW_WIDTH = 31  # stands for 32 bits of a float
MOST_WIDTH = 23

HAS_SCALE = 1 << 0
DEFAULT_SCALE_IS_ONE = 1 << 1
VARIABLE_SCALE = 1 << 2
VARIABLE_TRANSLATION = 1 << 3
ROTATION_FORMAT_SHIFT = 4
FULL_ROTATION, FULL_ROTATION_WITHOUT_W, VARIABLE_ROTATION = 0, 2, 3
HAS_DATABASE = 1 << 8
IDENTITY_DEFAULTS = 1 << 9
STRIPPED = 1 << 10
WRAPS = 1 << 30


class Header(NamedTuple):
    size: int
    hash: int
    tag: int
    version: int
    algorithm: int
    track_type: int
    track_count: int
    sample_count: int
    rate: float
    flags: int
    segment_count: int
    slot_count: int
    animated_rotations: int
    animated_translations: int
    animated_scales: int
    constant_rotations: int
    constant_translations: int
    constant_scales: int
    database_offset: int
    segments_offset: int
    kinds_offset: int
    constants_offset: int
    ranges_offset: int

    @property
    def wraps(self) -> bool:
        """Whether the first sample also serves as one more at the end."""
        return self.version >= 8 and bool(self.flags & WRAPS)

    @property
    def duration(self) -> float:
        return (self.sample_count - 1 + self.wraps) / self.rate


class JointTracks(NamedTuple):
    """One joint's tracks. Each loops on the clip's duration, and has one key if it is still."""

    rotation: Track
    translation: Track
    scale: Track


@dataclass(frozen=True)
class _SubTracks:
    """The rotations, translations or scales of a clip."""

    is_rotation: bool
    components: int  # as stored
    variable: bool  # quantised within ranges, each to a width of its own
    kinds: Ints  # for each track
    animated: int  # how many

    @property
    def slots(self) -> int:
        """How many widths and ranges each segment holds for them."""
        padding = -self.animated % 4 if self.is_rotation else 0
        return self.animated + padding if self.variable else 0


def recognise(data: Buffer) -> bool:
    return data[8:12] == TAG.to_bytes(4, "little")


def fnv1a(data: Buffer) -> int:
    """FNV-1a 32, h ← (h xor byte) · prime, without a Python loop over the bytes."""
    basis, prime = 2166136261, 16777619
    octets = np.frombuffer(data, np.uint8)
    # The low byte of h before each step. A bit of a product depends only on that bit and the
    # lower ones, so once those are known it is a running xor.
    low = np.zeros(len(octets) + 1, np.uint8)
    for bit in (1 << shift for shift in range(8)):
        flips = ((low[:-1] ^ octets) * np.uint8(prime & 0xFF)) & bit
        low |= np.bitwise_xor.accumulate(np.append(np.uint8(basis & bit), flips))
    # With the low bytes known each xor is an addition, and the hash a polynomial in the prime.
    added = (low[:-1] ^ octets).astype(np.uint32) - low[:-1]
    powers = np.cumprod(np.full(len(octets), prime, np.uint32), dtype=np.uint32)
    return (basis * pow(prime, len(octets), 1 << 32) + int(added @ powers[::-1])) & 0xFFFFFFFF


def read_header(data: Buffer) -> Header:
    if not recognise(data):
        raise FormatError("it is not ACL data", offset=8)
    if len(data) > 15 and data[15] != TRANSFORM_TRACKS:
        raise FormatError(f"ACL tracks of type {data[15]} are not supported, only transforms")
    header = Header(*HEADER.unpack(Reader(data).take(HEADER.size)))
    if not 7 <= header.version <= 10:
        raise FormatError(f"ACL format {header.version} is not supported, only 7 to 10")
    if header.algorithm:
        raise FormatError(f"ACL algorithm {header.algorithm} is not supported")
    if header.flags & HAS_DATABASE:
        raise FormatError("ACL clips that stream from a database are not supported")
    if not HEADER.size <= header.size <= len(data):
        raise FormatError(f"the ACL data declares {header.size} bytes but has {len(data)}")
    limits.JOINTS.check(header.track_count)
    limits.TRACK_KEYS.check(header.sample_count)
    if not (header.sample_count and header.segment_count and 1e-6 < header.rate < 1e6):
        raise FormatError("the ACL clip has no samples, or no sensible rate")
    return header


def decode(data: Buffer, bind_pose: Floats | None = None) -> list[JointTracks]:
    """Decode each joint's tracks. `bind_pose`, (tracks, 10) with rotation first, gives defaults."""
    header = read_header(data)
    data = memoryview(data)[: header.size]
    if fnv1a(data[8:]) != header.hash:
        raise FormatError("the ACL data does not match its hash", offset=4)
    groups = _read_kinds(data, header)
    with np.errstate(all="ignore"):  # what is not finite is refused below
        constants = _read_constants(data, header, groups)
        samples, animated = _read_animated(data, header, groups)
    for values in (*constants, *animated):
        check_numbers(values, "the ACL clip")
    if header.wraps:
        samples = np.append(samples, header.sample_count)
        animated = [np.concatenate([values, values[:1]]) for values in animated]

    if bind_pose is None or header.flags & IDENTITY_DEFAULTS:
        scale = float(bool(header.flags & DEFAULT_SCALE_IS_ONE))
        bind_pose = np.tile([0, 0, 0, 1, 0, 0, 0, scale, scale, scale], (header.track_count, 1))
    parts = zip(groups, np.split(bind_pose, [4, 7], axis=1), constants, animated, strict=True)
    tracks = [_tracks(*part, samples / header.rate, header.duration) for part in parts]
    return [JointTracks(*joint) for joint in zip(*tracks, strict=True)]


def _tracks(
    group: _SubTracks,
    defaults: Floats,
    constants: Floats,
    moving: Floats,
    times: Floats,
    loop: float,
) -> list[Track]:
    still = defaults.copy()
    still[group.kinds == CONSTANT] = constants
    values = list(still[:, None])
    for column, track in enumerate(np.flatnonzero(group.kinds == ANIMATED)):
        values[track] = moving[:, column]
    blend = Interpolation.NLERP if group.is_rotation else Interpolation.LINEAR
    return [
        Track(times=times[: len(keys)], values=keys, loop=loop, interpolation=blend)
        for keys in values
    ]


def _read_kinds(data: Buffer, header: Header) -> list[_SubTracks]:
    rotation_format = header.flags >> ROTATION_FORMAT_SHIFT & 15
    if rotation_format not in (FULL_ROTATION, FULL_ROTATION_WITHOUT_W, VARIABLE_ROTATION):
        raise FormatError(f"ACL rotation format {rotation_format} is not supported")
    reader = Reader(data, OFFSET_BASE + header.kinds_offset)
    stored, words = 3 if header.flags & HAS_SCALE else 2, -(-header.track_count // 16)
    kinds = np.zeros((3, header.track_count), np.uint32)
    pairs = reader.array("<u4", stored, words, 1) >> np.arange(30, -1, -2) & 3
    kinds[:stored] = pairs.reshape(stored, words * 16)[:, : header.track_count]
    animated = (kinds == ANIMATED).sum(axis=1).tolist()
    declared = [header.animated_rotations, header.animated_translations, header.animated_scales]
    if (kinds > ANIMATED).any() or animated != declared:
        raise reader.error("the kinds of the ACL sub-tracks disagree with their counts")
    components = 4 if rotation_format == FULL_ROTATION else 3
    return [
        _SubTracks(True, components, rotation_format == VARIABLE_ROTATION, kinds[0], animated[0]),
        _SubTracks(False, 3, bool(header.flags & VARIABLE_TRANSLATION), kinds[1], animated[1]),
        _SubTracks(False, 3, bool(header.flags & VARIABLE_SCALE), kinds[2], animated[2]),
    ]


def transposed_indices(count: int, width: int) -> Ints:
    """Return where each of (count, width) values lies, as ACL transposes rotations in fours."""
    index = np.arange(count)[:, None]
    first = index - index % 4
    return first * width + np.arange(width) * np.minimum(4, count - first) + index % 4


def _read_floats(reader: Reader, group: _SubTracks, count: int, width: int) -> Floats:
    values = reader.array("<f4", count, width)
    transposed = group.is_rotation and group.components == 3
    return values.ravel()[transposed_indices(count, width)] if transposed else values


def with_w(xyz: Floats) -> Floats:
    x, y, z = np.moveaxis(xyz, -1, 0)
    return np.stack([x, y, z, np.sqrt(np.abs(1 - x * x - y * y - z * z))], axis=-1)


def _with_missing_w(group: _SubTracks, values: Floats) -> Floats:
    return with_w(values) if group.is_rotation and group.components == 3 else values


def _read_constants(data: Buffer, header: Header, groups: list[_SubTracks]) -> list[Floats]:
    reader = Reader(data, OFFSET_BASE + header.constants_offset)
    constants = []
    for group in groups:
        count = int((group.kinds == CONSTANT).sum())
        constants.append(
            _with_missing_w(group, _read_floats(reader, group, count, group.components))
        )
    return constants


def _read_animated(
    data: Buffer, header: Header, groups: list[_SubTracks]
) -> tuple[Ints, list[Floats]]:
    """Read the stored samples' numbers, and each group's (samples, sub-tracks, components)."""
    limits.ACL_SAMPLES.check(header.sample_count * sum(group.animated for group in groups))
    if header.slot_count != sum(group.slots for group in groups):
        raise FormatError("the ACL clip has the wrong number of variable sub-tracks", offset=36)
    stream = _FrameReader(data, header)
    reader = Reader(data, OFFSET_BASE + header.ranges_offset)
    animated = []
    for group in groups:
        if group.variable:
            values = stream.quantised(group, _read_floats(reader, group, group.animated, 6))
        else:
            widths = np.full((header.segment_count, group.animated), 32)
            values = stream.fields(widths, group.components).view(np.float32)
        animated.append(_with_missing_w(group, values))
    return stream.samples, animated


class _FrameReader:
    """Reads the frames of all segments at once, one group of sub-tracks after another."""

    def __init__(self, data: Buffer, header: Header) -> None:
        count, columns = header.segment_count, 5 if header.flags & STRIPPED else 4
        reader = Reader(data, OFFSET_BASE + header.segments_offset)
        segments = reader.array("<u4", count, columns).astype(np.int64)
        self.samples, self._segment = _stored_samples(data, header, segments)
        limits.ACL_SAMPLES.check(count * header.slot_count)

        # A window of 8 bytes from every byte on, so that any field is one look-up and one shift.
        self._bytes = np.frombuffer(bytes(data) + bytes(8), np.uint8)
        self._windows = np.ndarray(len(data) + 1, ">u8", self._bytes, strides=1)
        self._has_ranges = count > 1
        self._widths_at = OFFSET_BASE + segments[:, 3]
        self._ranges_at = (self._widths_at + header.slot_count + 1) & ~1
        frames_at = (self._ranges_at + 6 * header.slot_count * self._has_ranges + 3) & ~3
        place = np.arange(len(self.samples)) - np.searchsorted(self._segment, self._segment)
        self._bit = 8 * frames_at[self._segment] + place * segments[self._segment, 0]

    def fields(self, widths: Ints, components: int) -> Array:
        """Read the next fields of each frame as u32, given (segments, sub-tracks) bits for each."""
        sizes = widths * components
        starts = self._bit[:, None] + (sizes.cumsum(axis=1) - sizes)[self._segment]
        self._bit = self._bit + sizes.sum(axis=1)[self._segment]
        bits = widths[self._segment, :, None]
        first = starts[..., None] + bits * np.arange(components)
        window = _gather(self._windows, first >> 3) << (first & 7).astype(np.uint64)
        return (window >> 32 >> (32 - bits).astype(np.uint64)).astype(np.uint32)

    def quantised(self, group: _SubTracks, clip_ranges: Floats) -> Floats:
        widths = _gather(self._bytes, self._widths_at[:, None] + np.arange(group.animated))
        widths = np.where(widths == RAW_WIDTH, 32, widths).astype(np.int64)
        if ((widths > MOST_WIDTH) & (widths != 32)).any():
            raise FormatError("an ACL sub-track has an unknown bit width")
        fields = self.fields(widths, 3)
        widths = widths[self._segment, :, None]
        # In f32 and in the library's order: w magnifies rounding when it is near 0.
        unit = fields.astype(np.float32) * (1 / np.maximum(2**widths - 1, 1)).astype(np.float32)
        if self._has_ranges:
            ranges = self._segment_ranges(group)
            held = ranges.view(">u2" if group.is_rotation else "<u2") * np.float32(1 / 65535)
            spans = (ranges * np.float32(1 / 255))[self._segment]
            unit = np.where(widths, unit * spans[..., 3:] + spans[..., :3], held[self._segment])
        self._widths_at = self._widths_at + group.slots
        self._ranges_at = self._ranges_at + 6 * group.slots
        values = unit * clip_ranges[:, 3:] + clip_ranges[:, :3]
        return np.where(widths == 32, fields.view(np.float32), values)

    def _segment_ranges(self, group: _SubTracks) -> Array:
        """Read each segment's minimum and extent, as (segments, sub-tracks, 6) bytes."""
        places = (
            transposed_indices(group.slots, 6) if group.is_rotation else np.arange(6 * group.slots)
        )
        places = places.reshape(-1, 6)[: group.animated]
        return _gather(self._bytes, self._ranges_at[:, None, None] + places)


def _gather(items: Array, places: Ints) -> Array:
    if places.size and places.max() >= len(items):
        raise FormatError("the ACL clip's samples run past its end")
    return items[places]


def _stored_samples(data: Buffer, header: Header, segments: Ints) -> tuple[Ints, Ints]:
    """The number of each stored sample, and the segment that holds it."""
    firsts = np.zeros(1, np.int64)
    if len(segments) > 1:
        firsts = Reader(data, HEADER.size).array("<u4", len(segments)).astype(np.int64)
    lengths = np.diff(firsts, append=header.sample_count)
    if firsts[0] or lengths.min() <= 0:
        raise FormatError("the ACL clip's segments are out of order", offset=HEADER.size)
    samples = np.arange(header.sample_count)
    segment = np.repeat(np.arange(len(segments)), lengths)
    if not header.flags & STRIPPED:
        return samples, segment
    if lengths.max() > 32 or not segments[0, 4] >> 31:
        raise FormatError("the ACL clip's list of stored samples is damaged")
    stored = segments[segment, 4] >> (31 - (samples - firsts[segment])) & 1 == 1
    return samples[stored], segment[stored]
