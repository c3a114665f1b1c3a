"""Approximates a home's shader with the built-in shading, from its material's constants."""

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import check_numbers
from hslview.formats.material import Sampler, Wrap
from hslview.formats.reading import limits
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Floats
from hslview.formats.v205.reader.constants import Constants

_WRAPS: dict[float, Wrap] = {1: Wrap.CLAMP, 2: Wrap.MIRROR}
_SPRITE_SHEET_RATE = 20
_NUDGE = 1e-5  # seconds


def colour(constants: Constants) -> Floats:
    if "matParams.baseColorTint" in constants:  # the stock water flipbook
        tint = constants.vector("matParams.baseColorTint", 1, 1, 1)
        return np.array([*tint, constants.number("matParams.alpha", 1)], float)
    return np.array(constants.vector("matParams.baseColorFactor", 1, 1, 1, 1), float)


def sampler(constants: Constants) -> Sampler:
    u, v, nearest = constants.vector("matParams.wrapModes", 0, 0, 0)
    wrap_u, wrap_v = _WRAPS.get(u, Wrap.REPEAT), _WRAPS.get(v, Wrap.REPEAT)
    return Sampler(wrap_u=wrap_u, wrap_v=wrap_v, nearest=nearest == 1)


def uv_transform(constants: Constants) -> Floats:
    scale_u, scale_v, offset_u, offset_v = constants.vector("matParams.uvScaleOffset", 1, 1, 0, 0)
    # The VAT shader picks one cell of an atlas instead.
    across, down = (max(constants.number(f"matParams.atlasSubDiv{axis}", 1), 1) for axis in "XY")
    row, column = divmod(constants.number("instance.atlasCellIndex", 0), across)
    return np.array(
        [
            (scale_u / across, 0, (offset_u + column) / across),
            (0, scale_v / down, (offset_v + row) / down),
        ]
    )


def vat(constants: Constants, offsets: Floats) -> Vat:
    return Vat(
        offsets=offsets,
        tracks=int(constants.number("matParams.vat_AnimTracksCount", 1)),
        skip=int(constants.number("matParams.vat_AnimSkipFrames", 1)),
        track=constants.number("instance.animTrackIndex", 1),
        rate=constants.number("instance.animRateFactor", 1),
        time_offset=constants.number("instance.animTimeOffset", 0),
    )


def flipbook(constants: Constants) -> Track | None:
    """Build the UV track that the stock sprite sheet and water shaders step through, if any."""
    across, down = (constants.number(f"matParams.num{name}", 0) for name in ("Cols", "Rows"))
    is_water = "matParams.speed" in constants
    rate = constants.number("matParams.speed", _SPRITE_SHEET_RATE)
    if min(across, down) < 1 or rate <= 0:
        return None
    count = int(across * down)
    limits.SHEET_CELLS.check(count)
    whole, part = divmod(constants.number("matParams.timeOffset", 0), 1)  # in frames
    steps = np.arange(count + (part > 0))
    cells = (steps + whole) % count
    matrices = np.zeros((len(steps), 6))
    matrices[:, 2] = cells % across / across
    if is_water:  # its mesh's UVs span one cell already, and it does divide by the rows
        matrices[:, 0] = matrices[:, 4] = 1
        matrices[:, 5] = (cells // down + 1) / down
    else:
        matrices[:, 0] = constants.number("matParams.scaleUVX", 1) / across
        matrices[:, 4] = constants.number("matParams.scaleUVY", 1) / down
        matrices[:, 5] = cells // across / down
    times = np.maximum(steps - part, 0) / rate
    return Track(times=times, values=matrices, loop=count / rate, interpolation=Interpolation.STEP)


def keyed_tracks(texels: Floats, timing: tuple[float, ...]) -> tuple[Track | None, Track | None]:
    """The UV and tint tracks that our own shaders play from a texture.

    A row holds both ends of one span: in texels 0 to 3 the rows of two UV matrices, in 4 to 7 what
    f16 rounded away from those, in 8 and 9 two tints. `timing` is the spans and the loops per
    second of each track.
    """
    if texels.shape[1] != 10:
        raise FormatError(f"its track texture is {texels.shape[1]} texels wide, not 10")
    check_numbers(texels, "its track texture")
    matrices = (texels[:, :4, :3].astype(float) + texels[:, 4:8, :3]).reshape(-1, 2, 6)
    uv_spans, uv_rate, tint_spans, tint_rate = timing
    uv_track = _spans(matrices, uv_spans, uv_rate, np.eye(2, 3).ravel())
    return uv_track, _spans(texels[:, 8:], tint_spans, tint_rate, 1)


def records(texels: Floats, length: int, what: str) -> Floats:
    """Cut one of our morph shader's textures into its records: (records, length, 4)."""
    if length < 1 or texels.shape[1] % length:
        raise FormatError(f"matParams.morphTiming does not fit its {what}")
    check_numbers(texels, f"its {what}")
    return texels.reshape(-1, length, 4)


def morph_weights(texels: Floats, timing: tuple[float, ...]) -> Track:
    """The weights that our morph shader plays. `timing` is spans, loops a second and targets.

    A span has a texel for each target: both ends, each followed by what f16 rounded away from it.
    """
    count, rate, targets = timing
    limits.MORPH_TARGETS.check(int(targets))
    spans = records(texels, int(targets), "weight texture").astype(float)
    if not (1 <= count <= len(spans) and rate > 0):
        raise FormatError("matParams.morphTiming does not fit its weight texture")
    ends = (spans[..., ::2] + spans[..., 1::2]).swapaxes(1, 2)
    values = ends[: int(count)].reshape(-1, int(targets))
    times = np.linspace(0, 1 / rate, int(count) + 1).repeat(2)[1:-1]
    # A span's end needs a key of its own only at a step, which the shader takes a little early.
    steps = 1 + 2 * np.flatnonzero((values[1:-1:2] != values[2::2]).any(axis=1))
    times[[*steps, *(steps + 1)]] -= min(_NUDGE, times[1] / 100)
    kept = np.union1d(np.arange(0, len(times), 2), [*steps, len(times) - 1])
    return Track(times=times[kept], values=values[kept], loop=1 / rate)


def _spans(ends: Floats, count: float, rate: float, neutral: Floats | float) -> Track | None:
    if not (1 <= count <= len(ends) and rate > 0):
        raise FormatError("matParams.trackTiming does not fit its track texture")
    values = ends[: int(count)].reshape(-1, ends.shape[-1])
    if (values == neutral).all():
        return None
    # Like the shader, step a little early, so that rounding cannot hold a step back.
    edges = np.linspace(0, 1 / rate, int(count) + 1)
    edges[1:-1] -= min(_NUDGE, edges[1] / 100)
    return Track(times=edges.repeat(2)[1:-1], values=values, loop=1 / rate)
