"""MaterialAnim_Z as a UV track and a tint track.

The scene model gives a material one texture, so a flip-book becomes a column of its frames, and
the UV track jumps from frame to frame.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, NOT_SHOWN, Library, sane
from hslview.formats.asobo.models import keyframes
from hslview.formats.asobo.models.materials import blended, texture_of, uv_matrices
from hslview.formats.codecs import images
from hslview.formats.material import ALPHA_BLEND, Material, Wrap
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.texture import Texture

_UV_FIELDS = ("uv_offset", "uv_scale", "uv_angle")
_TINT_FIELDS = ("diffuse", "opacity")
_TALLEST_COLUMN = 8192  # texels
_MARGIN = 4  # rows above and below a frame, which keep filtering away from the next one


@dataclass(eq=False)
class AnimatedMaterial:
    """A material with what animates it."""

    material: Material
    uv_track: Track | None = None
    tint_track: Track | None = None
    hidden: bool = False
    frames: tuple[Texture, ...] = ()
    frame_track: Track | None = None  # indices into `frames`


def animate(
    library: Library, stored: StoredObject, still: Material, source: StoredObject
) -> AnimatedMaterial:
    """Apply a MaterialAnim_Z to `still`, read from `source`. Keyed fields replace its own."""
    animation, fields = stored.fields(), source.fields()
    loop = keyframes.duration(animation["duration"])
    animated = AnimatedMaterial(replace(still))

    def keyed(names: tuple[str, ...]) -> bool:
        return any(len(animation[name]["keys"]) for name in names)

    def tracks(names: tuple[str, ...]) -> list[Track]:
        return [_track(animation[name], fields[name], loop) for name in names]

    _read_flip_book(library, animated, animation["flip_book"], loop)
    if keyed(_UV_FIELDS) or animated.frames:
        parts = tracks(_UV_FIELDS)
        matrices = partial(_uv_rows, fields["render_flags"])
        animated.uv_track = keyframes.combined(parts, loop, matrices, curved=parts[2].moves)
        animated.material.uv_transform = np.eye(2, 3)
    if keyed(_TINT_FIELDS):
        animated.tint_track = keyframes.combined(tracks(_TINT_FIELDS), loop, _rgba)
        animated.material.colour = np.ones(4)
        if animated.tint_track.values[:, 3].min() < 1 and not still.state.blend:
            animated.material.state = blended(ALPHA_BLEND)
    if keyed(("emissive", "specular", "parameters")) or len(animation["render_flags"]):
        what = "of a material's animation only bitmaps, UVs, diffuse colour and opacity play"
        library.note(NOT_SHOWN, what, library.label(stored))
    return animated


def _track(keyframer: Fields, fallback: Array, loop: float) -> Track:
    if len(keyframer["keys"]):
        return keyframes.track(keyframer["keys"], loop, keyframer["mode"])
    return keyframes.constant(sane(fallback, "material"), loop)


def _uv_rows(flags: int, offset: Floats, scale: Floats, angle: Floats) -> Floats:
    return uv_matrices(flags, offset, scale, angle[:, 0]).reshape(-1, 6)


def _rgba(diffuse: Floats, opacity: Floats) -> Floats:
    return np.maximum(np.hstack([diffuse, opacity]), 0)


def _read_flip_book(library: Library, animated: AnimatedMaterial, keys: Array, loop: float) -> None:
    """Add a flipbook's frames and their track, passing over missing or damaged frames."""
    ids = keys["value"].tolist()
    textures = {each: library.make(texture_of, library.find(each, "Bitmap_Z")) for each in ids}
    frames = {each: texture for each, texture in textures.items() if texture}
    if frames:
        animated.material.texture = next(iter(frames.values()))
    if len(frames) > 1:
        numbers = {each: number for number, each in enumerate(frames)}
        shown = np.array([[numbers[each]] for each in ids if each in numbers], float)
        animated.frames = tuple(frames.values())
        animated.frame_track = keyframes.held(keys[np.isin(ids, list(frames))], shown, loop)


def v_range(animated: AnimatedMaterial, uv: Floats) -> tuple[int, int]:
    """The whole repeats of the texture between which a mesh's v stays as the UV track plays."""
    assert animated.uv_track
    (left, top), (right, bottom) = uv.min(axis=0), uv.max(axis=0)
    corners = np.array([(left, top, 1), (left, bottom, 1), (right, top, 1), (right, bottom, 1)])
    reached = animated.uv_track.values[:, 3:] @ corners.T
    low = math.floor(reached.min() + 1e-4)
    return low, max(math.ceil(reached.max() - 1e-4), low + 1)


def flipped(
    library: Library, stored: StoredObject, animated: AnimatedMaterial, low: int, high: int
) -> AnimatedMaterial:
    """Stack a flipbook's frames in one texture, each repeated from v = `low` to `high`."""
    assert animated.uv_track and animated.frame_track
    width = max(frame.width for frame in animated.frames)
    height = max(frame.height for frame in animated.frames)
    cell = (high - low) * height + 2 * _MARGIN
    total = cell * len(animated.frames)
    if total > _TALLEST_COLUMN:
        what = "the flip-book is too large for one texture, so it shows its first frame"
        library.note(APPROXIMATED, what, library.label(stored))
        return animated
    library.spend(limits.ARCHIVE_BYTES, 4 * width * total)
    v = low + (np.arange(cell) - _MARGIN + 0.5) / height
    cells = [
        _resampled(frame, v, width, animated.material.sampler.wrap_v) for frame in animated.frames
    ]

    def into_column(rows: Floats, frame: Floats) -> Floats:
        rows[:, 3:] *= height / total
        rows[:, 5] += (frame[:, 0] * cell + _MARGIN - low * height) / total
        return rows

    texture = images.from_pixels(library.label(stored), np.concatenate(cells))
    material = replace(animated.material, texture=texture)
    track = keyframes.combined(
        [animated.uv_track, animated.frame_track], animated.uv_track.loop, into_column
    )
    return AnimatedMaterial(material, track, animated.tint_track)


def _resampled(frame: Texture, v: Floats, width: int, wrap: Wrap) -> Array:
    rows = np.floor((v % 1 if wrap is Wrap.REPEAT else np.clip(v, 0, 1)) * frame.height)
    columns = np.arange(width) * frame.width // width
    return images.decode(frame).take(rows.astype(np.intp), axis=0, mode="clip")[:, columns]
