"""Encodes transforms as ACL format 10: one segment, with a bit width for each sub-track."""

import struct
from dataclasses import dataclass

import numpy as np

from hslview.formats.codecs import acl
from hslview.formats.support.arrays import Floats, Ints

_WIDTHS = (20, 16, 12, 8)
_FLAGS = (
    acl.DEFAULT_SCALE_IS_ONE
    | acl.VARIABLE_SCALE
    | acl.VARIABLE_TRANSLATION
    | acl.VARIABLE_ROTATION << acl.ROTATION_FORMAT_SHIFT
    | acl.IDENTITY_DEFAULTS
)
_END_PADDING = bytes(15)  # the library reads 16 bytes at a time


@dataclass(frozen=True)
class _Packed:
    """The rotations, translations or scales of a clip."""

    kinds: Ints  # for each track
    constants: Floats  # (constant, 3)
    ranges: Floats  # (animated, 6): minimum and extent
    widths: Ints  # (animated,) bits
    fields: Ints  # (samples, animated, 3) u32


def encode(
    rotations: Floats,
    translations: Floats,
    scales: Floats,
    rate: float,
    *,
    tolerance: float | Floats = 0,
) -> bytes:
    """Encode (samples, tracks, 4 or 3) arrays as a clip that lasts (samples − 1) / rate seconds.

    `tolerance` is how far any component of a sample may move. It broadcasts to (tracks, 3), for
    rotation, translation and scale. Where no width meets it, the sub-track is stored as f32.
    That is exact but for w, which is derived from x, y and z and so is off by up to 4e-4 near 0.
    """
    sample_count, track_count = rotations.shape[:2]
    allowed = np.broadcast_to(tolerance, (track_count, 3))
    unit = rotations / np.linalg.norm(rotations, axis=-1, keepdims=True)
    groups = [
        _pack(np.where(unit[..., 3:] < 0, -unit, unit), (0, 0, 0, 1), allowed[:, 0]),
        _pack(translations, (0, 0, 0), allowed[:, 1]),
        _pack(scales, (1, 1, 1), allowed[:, 2]),
    ]
    has_scale = bool(groups[2].kinds.any())
    quaternions, *others = groups
    widths = np.concatenate(
        [
            quaternions.widths,
            np.zeros(-len(quaternions.widths) % 4),
            *(each.widths for each in others),
        ]
    )
    sections = [
        b"".join(_kind_words(each.kinds) for each in groups[: 2 + has_scale]),
        _float_lists([each.constants for each in groups]),
        _float_lists([each.ranges for each in groups]),
        np.minimum(widths, acl.RAW_WIDTH).astype(np.uint8).tobytes() + bytes(-len(widths) % 4),
        _bit_stream(groups) + _END_PADDING,
    ]
    segment_at = acl.HEADER.size - acl.OFFSET_BASE
    starts = np.cumsum([segment_at + 16, *map(len, sections)]).tolist()
    bits = [3 * int(each.widths.sum()) for each in groups]
    header = acl.HEADER.pack(
        *(acl.OFFSET_BASE + starts[-1], 0, acl.TAG, 10, 0, acl.TRANSFORM_TRACKS),
        *(track_count, sample_count, rate, _FLAGS | acl.HAS_SCALE * has_scale, 1, len(widths)),
        *(len(each.widths) for each in groups),
        *(len(each.constants) for each in groups),
        *(0xFFFFFFFF, segment_at, *starts[:3]),
    )
    body = b"".join([header[8:], struct.pack("<4I", sum(bits), *bits[:2], starts[3]), *sections])
    return header[:4] + struct.pack("<I", acl.fnv1a(body)) + body


def _pack(values: Floats, default: tuple[float, ...], tolerance: Floats) -> _Packed:
    stored = values[..., :3].astype(np.float32)
    wanted = values.astype(np.float32)

    def within_tolerance(candidate: Floats) -> Ints:
        decoded = acl.with_w(candidate) if len(default) == 4 else candidate
        return np.abs(decoded - wanted).max(axis=0).max(axis=-1) <= tolerance

    lowest = stored.min(axis=0)
    extent = stored.max(axis=0) - lowest
    kinds = np.full(len(lowest), acl.ANIMATED)
    kinds[within_tolerance(stored[0]) | ~extent.any(axis=1)] = acl.CONSTANT
    kinds[within_tolerance(np.array(default[:3], np.float32))] = acl.DEFAULT

    widths, fields = np.full(len(lowest), 32), stored.view(np.uint32).copy()
    shares = (stored - lowest) / np.where(extent > 0, extent, 1)
    for width in _WIDTHS:
        steps = np.round(shares * (2**width - 1))
        fits = within_tolerance(steps * np.float32(1 / (2**width - 1)) * extent + lowest)
        widths[fits], fields[:, fits] = width, steps[:, fits]
    animated = kinds == acl.ANIMATED
    ranges = np.hstack([lowest, extent])[animated]
    return _Packed(
        kinds, stored[0, kinds == acl.CONSTANT], ranges, widths[animated], fields[:, animated]
    )


def _kind_words(kinds: Ints) -> bytes:
    pairs = np.pad(kinds, (0, -len(kinds) % 16)).reshape(-1, 16)
    return (pairs << np.arange(30, -1, -2)).sum(axis=1).astype("<u4").tobytes()


def _float_lists(lists: list[Floats]) -> bytes:
    rotations, *others = lists
    transposed = np.empty(rotations.size)
    transposed[acl.transposed_indices(*rotations.shape)] = rotations
    return b"".join(each.astype("<f4").tobytes() for each in (transposed, *others))


def _bit_stream(groups: list[_Packed]) -> bytes:
    fields = np.concatenate([each.fields for each in groups], axis=1).astype(">u4", order="C")
    widths = np.concatenate([each.widths for each in groups]).repeat(3)
    bits = np.unpackbits(fields.reshape(len(fields), -1).view(np.uint8), axis=1)
    kept = np.arange(32) >= 32 - widths[:, None]
    return np.packbits(bits.compress(kept.ravel(), axis=1)).tobytes()
