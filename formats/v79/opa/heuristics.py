"""Every guess about OPA homes. Correct this file when a real home proves one wrong.

The layouts in `records` have been read from real homes by Quest Home Editor. The rules here make
those homes look right in it, but are not known to be what the headset does.
"""

import math
import os.path
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.codecs.images import decode
from hslview.formats.errors import FormatError
from hslview.formats.reading.archive_files import base_name, fold
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v79.opa.container import OpaReader, Reference

# For a home that states no FrameRate. One that does plays everything at that.
FRAME_RATE, VAT_FRAME_RATE = 30.0, 24.0
CHANNEL_WIDTHS = {"Translation": 3, "Rotation": 4, "Scale": 3, "UVTransform": 6, "MaterialTint": 4}

_ENDINGS = re.compile(r"\.(mat\.|png|exr|tga|jpe?g|dds|hdr|psd|tiff?|skel\.|anim\.|asset$|opa$)")
_SAMPLED_BLOCKS = 4096


# Which files belong together. The headset follows entity files, whose syntax is not known.


def link_key(path: str) -> str:
    """Reduce a path to its folded stem, by which a reference and its file are matched."""
    return _ENDINGS.split(fold(base_name(path)), maxsplit=1)[0]


def vat_key(path: str) -> str:
    """Make the key that pairs `sm_X.fbx.opa` with `t_X_vatdata.exr.opa`, prefixed or not."""
    return re.sub(r"^(sm|t)_|(\.fbx|_vatdata)$", "", link_key(path))


def skin_name(path: str) -> str:
    """The X of `model.fbx.X.skin.opa`, which a tint track names in any case."""
    return re.sub(r"^.*\.fbx\.|\.skin\.opa$", "", base_name(path), flags=re.IGNORECASE)


def texture_by_material_name(material_path: str, texture_keys: Iterable[str]) -> str | None:
    """Guess the texture of an `.M_X` material: the one whose name starts most like X."""
    wanted = fold(material_path.partition(".M_")[2]).removesuffix(".mat.asset")
    shared = {key: len(os.path.commonprefix([key, wanted])) for key in texture_keys}  # noqa: RUF071
    best = max(shared, key=shared.__getitem__, default=None)
    return best if best and shared[best] >= 3 else None


def best_skeleton(joints: Iterable[str], skeletons: Sequence[Collection[str]]) -> int | None:
    """Pick the skeleton with most of a skin's joints; on a tie the smallest, then the first."""
    wanted = set(joints)
    scores = [(sum(name in skeleton for name in wanted), -len(skeleton)) for skeleton in skeletons]
    best = max(scores, default=(0, 0))
    return scores.index(best) if best[0] else None


# Getting past the bytes that are not decoded.


def skip_to_skinned_mesh(reader: OpaReader) -> list[Reference]:
    """Move to a skin's mesh, and return the materials that are named on the way."""
    start = reader.find_string("SkinnedPos")
    if start is None:
        raise reader.error("no SkinnedPos mesh follows")
    materials = []
    for text, after in reader.scan(start):
        if text.lower().endswith(".mat.asset"):
            materials.append(Reference(text))
            reader.seek(after)
    reader.seek(start)
    return materials


def skip_to_inverse_binds(reader: OpaReader) -> list[str]:
    """Move to the matrices that end a skin, and return the strings on the way as its joints."""
    joints: list[str] = []
    for text, after in reader.scan(len(reader.data)):
        if text.isprintable() and after + 64 * (len(joints) + 1) <= len(reader.data):
            joints.append(text)
            reader.seek(after)
    reader.seek(len(reader.data) - 64 * len(joints))
    return joints


def skip_to_joint_track(reader: OpaReader, width: int) -> None:
    for text, after in reader.scan(len(reader.data)):
        if text == "Transform":
            reader.seek(after)
            if reader.track_frames(width):
                return
    raise reader.error(f"no Transform track of {width} numbers a frame follows")


@dataclass
class TrackFile:
    tracks: dict[tuple[str, str], Floats] = field(default_factory=dict)  # by target and channel
    frame_rate: float | None = None
    damage: list[str] = field(default_factory=list)  # why each unreadable track is so


def scan_tracks(reader: OpaReader, node_names: Collection[str]) -> TrackFile:
    """Find the tracks in a `.sanim.opa` file. Each is given to the last name before it."""
    reader.version = reader.u32()
    found = TrackFile()
    target, seen = "", set[str]()
    for text, after in reader.scan(len(reader.data)):
        if text not in node_names and not (text.isprintable() and len(text) <= 255):
            continue
        reader.seek(after)
        if text in CHANNEL_WIDTHS and (
            text not in node_names or reader.track_frames(CHANNEL_WIDTHS[text])
        ):
            # A target has each channel once, so a second means that a name was missed.
            target = "" if text in seen else target
            seen.add(text)
            try:
                found.tracks[target, text] = reader.track(CHANNEL_WIDTHS[text])
            except FormatError as error:
                found.damage.append(str(error))
        elif text == "FrameRate" and reader.remaining >= 4:
            rate = reader.f32()
            found.frame_rate = rate if 0.5 <= rate <= 480 else found.frame_rate
        else:
            target, seen = text, set()
    return found


# Playback.


def looping(
    frames: Floats, rate: float, interpolation: Interpolation = Interpolation.LINEAR
) -> Track:
    """Make a track that loops on its own length, blending from its last frame to its first."""
    if (frames == frames[0]).all():
        return Track(times=np.zeros(1), values=frames[:1], loop=0, interpolation=interpolation)
    times = np.arange(len(frames) + 1) / rate
    values = np.concatenate([frames, frames[:1]])
    return Track(times=times, values=values, loop=float(times[-1]), interpolation=interpolation)


def frames_played(node_tracks: Iterable[Floats]) -> int:
    """Count the frames of a node's tracks, without the copies of the last that exports pad with."""
    length = 2
    for frames in node_tracks:
        changes = np.flatnonzero((np.abs(np.diff(frames, axis=0)) > 1e-5).any(axis=1))
        length = max(length, int(changes[-1]) + 2 if len(changes) else 0)
    return length


def uv_track(frames: Floats, rate: float) -> Track:
    """Make a UV track: a scroll blends but for its jumps back, and a flipbook steps."""
    times = np.arange(len(frames)) / rate
    if not _is_scroll(frames, rate):
        changed = np.append(True, (frames[1:] != frames[:-1]).any(axis=1))
        return Track(
            times=times[changed],
            values=frames[changed],
            loop=len(frames) / rate,
            interpolation=Interpolation.STEP,
        )
    jumps = np.flatnonzero((np.abs(np.diff(frames[:, 2::3], axis=0)) > 0.5).any(axis=1)) + 1
    return Track(
        times=np.insert(times, jumps, times[jumps]),
        values=np.insert(frames, jumps, frames[jumps - 1], axis=0),
        loop=len(frames) / rate,
    )


def _is_scroll(frames: Floats, rate: float) -> bool:
    """Whether it neither scales nor turns, and drifts one way in small steps."""
    linear = frames[:, [0, 1, 3, 4]]
    if np.abs(linear[0] - (1, 0, 0, 1)).max() > 0.05 or np.abs(linear - linear[0]).max() > 0.02:
        return False
    steps = np.diff(frames[:, 2::3].astype(np.float64), axis=0)
    steps = steps[(np.abs(steps) <= 0.5).all(axis=1)]
    if not len(steps):
        return False
    drift, travel = steps.mean(axis=0), np.abs(steps).sum(axis=1).mean()
    speed = math.hypot(*drift)
    return bool(speed >= travel / 4 and np.abs(drift).max() <= 0.04 and speed * rate >= 1e-4)


def atlas_side(cells: Collection[int]) -> int:
    """Guess an atlas's cells per side: the least square grid for these, or 1 if all are alike."""
    return math.isqrt(max(cells)) + 1 if len(set(cells)) > 1 else 1


# Shading.


def shows_vertex_colours(colour: Floats) -> bool:
    """Tell whether an opaque, untextured material uses vertex colours: only if it is white."""
    return bool((colour[:3] > 0.97).all())


class AlphaShares(NamedTuple):
    """How the alpha of a texture is spread, as shares of its texels."""

    full: float
    solid: float
    partial: float
    clear: float

    @classmethod
    def of(cls, texture: Texture) -> "AlphaShares":
        shares = cls._count(_sample_of(texture))
        return cls._count(texture) if shares.full == 1 else shares  # a sample can miss a hole

    @classmethod
    def _count(cls, texture: Texture) -> "AlphaShares":
        alpha = decode(texture)[..., 3]
        if texture.is_float:
            alpha = np.rint(alpha.clip(0, 1) * 255)
        tests = (alpha == 255, alpha >= 230, (alpha >= 40) & (alpha <= 215), alpha < 128)
        return cls(*(np.count_nonzero(passed) / alpha.size for passed in tests))


def _sample_of(texture: Texture) -> Texture:
    """Make a small texture of random blocks of a large ASTC one. A mip would blur the alpha."""
    if texture.encoding is not Encoding.ASTC or len(texture.levels[0]) <= 16 * _SAMPLED_BLOCKS:
        return texture
    blocks = np.frombuffer(texture.levels[0], np.uint8).reshape(-1, 16)
    picked = np.random.default_rng(0).choice(blocks, _SAMPLED_BLOCKS)
    width, height = (side * math.isqrt(_SAMPLED_BLOCKS) for side in texture.block)
    return replace(texture, width=width, height=height, faces=1, levels=[picked.tobytes()])


def blends_without_material(alpha: AlphaShares) -> bool:
    return alpha.clear > 0.03


def is_cutout_scenery(alpha: AlphaShares, material_name: str) -> bool:
    """Tell cliffs and tree cards, which hide what is behind, from fog: all are Transparent."""
    return alpha.solid > 0.004 and (alpha.partial < 0.05 or "alphamask" in fold(material_name))


def lies_flat(size: Floats) -> bool:
    """Tell whether a box is flat, as water and decals are, which stay blended at any alpha."""
    return bool(size[1] < 0.2 * min(size[0], size[2]))
