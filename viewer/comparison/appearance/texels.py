"""Comparing two textures in their own space, level by level.

Texels are 8-bit sRGB in Pillow images, which are small and quick to average. They are judged in
cells, the cook's own blocks if it has any: compression keeps a block's mean nearly, and never does
much worse than to flatten it.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageChops
from scipy import ndimage

from hslview.formats.codecs import astc
from hslview.formats.codecs.images import decode
from hslview.formats.support.arrays import Array, Bools, Buffer, Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.formats.texture import Encoding, Texture

Size = tuple[int, int]
Factor = tuple[float, ...]  # linear RGBA

_RAW = "CMYK"  # four channels that Pillow treats alike; as RGBA it would weigh by alpha
_CELL = (6, 6)  # texels, where the cook has no blocks
_PATCH = 24  # texels along the squares in which small errors add up; whole ASTC blocks fit it
_MOST_PATCHES = 2000  # that are encoded, to learn what compression loses there
# What an error may be, of 255: a constant, and a share of the source's contrast round about.
_CELL_MEAN, _PATCH_MEAN, _MIP_MEAN, _CELL_TEXELS = (12, 0.5), (5, 0.12), (16, 0.6), (12, 1.2)
_PATCH_TEXELS = (8, 1.25)  # here the share is of what the hastiest encoding loses
_GRAIN = (3, 1.5)  # and so it is here, of the root mean square
_LEAST_GRAIN_SHARE, _FEWEST_GRAIN_PATCHES, _GRAIN_SAMPLE = 0.1, 8, 64
_FAINTEST_DETAIL, _FAINTEST_SHIMMER, _FAINTEST_CAST = 3, 5, 4  # of 255


class Flaw(NamedTuple):
    """Where a texture is wrong, and between which magnifications that is seen."""

    cells: Bools  # a grid over the whole texture
    finest: float = 0  # texels of the source to a pixel of the headset
    coarsest: float = math.inf


class TexelUse(NamedTuple):
    """How a mesh shows a texture."""

    alpha_mode: str
    factors: tuple[Factor, Factor] | None = None  # the source's and the cook's, if they differ
    as_lightmap: bool = False


def blemishes(source: Texture, cooked: Texture, use: TexelUse) -> list[Flaw]:
    """Find where each stored level of `cooked` differs by more than compression and filtering."""
    size, factors = (source.width, source.height), use.factors or (None, None)
    same_size = size == (cooked.width, cooked.height)
    alike = same_size and not use.factors and _encoded_alike(source, cooked)
    pairs = zip(source.levels if alike else (), cooked.levels, strict=False)
    copied = {level for level, (a, b) in enumerate(pairs) if _same_bytes(a, b)}
    if len(copied) == len(cooked.levels):
        return []
    texels = decode(source)
    exposure = 1 / max(float(texels[..., :3].mean()) * 4, 1) if source.is_float else 1
    original = _image(texels, source, exposure, factors[0])
    del texels
    mips, flaws = _Mips(original), []
    cell = cooked.block if cooked.block != (1, 1) else _CELL
    for level in sorted(set(range(len(cooked.levels))) - copied):
        actual = _image(decode(cooked, level), cooked, exposure, factors[1])
        if level == 0 and same_size:
            cells = _top_level_errors(original, actual, cooked, cell, use.alpha_mode)
        else:
            cells = _mip_errors(*mips.of_size(actual.size), actual, cell, use.alpha_mode)
        scale = _scale(size, actual.size)
        if cells.any():
            flaws.append(Flaw(cells, scale / 2, scale * 2) if level else Flaw(cells))
    return flaws


def lost_detail(source: Texture, size: Size, use: TexelUse) -> Iterator[Flaw]:
    """Find what each level of `source` shows that a copy of `size` cannot."""
    level = _visible(_image(decode(source), source), use.alpha_mode)
    whole, small = level.size, level.resize(size, Image.Resampling.BOX)
    while level.width > 1.2 * size[0] or level.height > 1.2 * size[1]:
        cells = _detail(level, small) > _FAINTEST_DETAIL
        yield Flaw(cells, coarsest=_scale(whole, level.size) * 2**0.5)
        level = level.reduce(2)


def shimmer(source: Texture, cooked: Texture, use: TexelUse) -> Iterator[Flaw]:
    """Find the detail in the cook's last level that the missing mips should have smoothed away."""
    last = _visible(_image(decode(cooked, len(cooked.levels) - 1), cooked), use.alpha_mode)
    scale = _scale((source.width, source.height), last.size)
    for step in (3, 8, 32, 128):  # below three texels to a pixel, filtering hides most of it
        yield Flaw(_detail(last, last.reduce(step)) > _FAINTEST_SHIMMER, finest=scale * step)


def _encoded_alike(first: Texture, second: Texture) -> bool:
    return (first.format_name, first.srgb) == (second.format_name, second.srgb)


def _same_bytes(first: Buffer, second: Buffer) -> bool:
    return np.array_equal(np.frombuffer(first, np.uint8), np.frombuffer(second, np.uint8))


def _scale(size: Size, level: Size) -> float:
    return math.sqrt(math.prod(size) / math.prod(level))


def _image(
    texels: Array, texture: Texture, exposure: float = 1, factor: Factor | None = None
) -> Image.Image:
    """Convert decoded texels, times a factor, to sRGB bytes."""
    gains = np.array([exposure] * 3 + [1]) * (factor or 1)
    if texture.is_float:
        strips = np.array_split(texels, math.ceil(texels.size / 2**20))
        texels = np.concatenate([_bytes(strip * gains) for strip in strips])
    image = _from_array(texels)
    if texture.is_float or (texture.srgb and (gains == 1).all()):
        return image
    ramp = np.arange(256) / 255
    light = np.column_stack([*[LINEAR_OF_BYTE if texture.srgb else ramp] * 3, ramp])
    return image.point(_bytes(light * gains).T.ravel().tolist())


def _bytes(light: Floats) -> Array:
    light = light.clip(0, 1)
    light[..., :3] = to_srgb(light[..., :3])
    return np.rint(light * 255).astype(np.uint8)


def _from_array(texels: Array) -> Image.Image:
    data = np.ascontiguousarray(texels).data
    return Image.frombuffer(_RAW, texels.shape[1::-1], data, "raw", _RAW, 0, 1)  # type: ignore[arg-type]


def _visible(image: Image.Image, alpha_mode: str) -> Image.Image:
    """Drop alpha, or premultiply by it: a cook may change the colour of clear texels."""
    *colours, alpha = image.split()
    if alpha_mode == "opaque":
        return Image.merge("RGB", colours)
    return Image.merge(_RAW, [*(ImageChops.multiply(each, alpha) for each in colours), alpha])


def _means(image: Image.Image, cell: Size | int) -> Floats:
    return np.asarray(image.reduce(cell), np.float32)


def _gaps(first: Image.Image, second: Image.Image, cell: Size | int) -> Floats:
    """Return each cell's mean absolute difference, in the channel where it is greatest."""
    return _means(ImageChops.difference(first, second), cell).max(axis=2)


def _detail(image: Image.Image, coarser: Image.Image) -> Floats:
    return _gaps(image, coarser.resize(image.size, Image.Resampling.BILINEAR), 8)


def _contrast(image: Image.Image, cell: Size) -> Floats:
    """Return how much the texels vary in and next to each cell."""
    means = image.reduce(cell)
    box = (0, 0, image.width / cell[0], image.height / cell[1])
    inside = _gaps(image, means.resize(image.size, Image.Resampling.NEAREST, box), cell)
    between = ndimage.morphological_gradient(np.asarray(means), (3, 3, 1)).max(axis=2)
    return np.maximum(ndimage.maximum_filter(inside, 3), between / 4)


def _exceeds(errors: Floats, limit: tuple[float, float], yardstick: Floats) -> Bools:
    return errors > limit[0] + limit[1] * yardstick


def _regridded(grid: Array, shape: tuple[int, ...]) -> Array:
    rows, columns = (
        ((np.arange(n) + 0.5) * m / n).astype(int) for n, m in zip(shape, grid.shape, strict=True)
    )
    return grid[rows[:, None], columns]


def _top_level_errors(
    original: Image.Image, cooked: Image.Image, stored: Texture, cell: Size, alpha_mode: str
) -> Bools:
    wanted, actual = _visible(original, alpha_mode), _visible(cooked, alpha_mode)
    contrast, difference = _contrast(wanted, cell), ImageChops.difference(wanted, actual)
    shifts, patch_shifts = (_means(wanted, size) - _means(actual, size) for size in (cell, _PATCH))
    cells = _exceeds(np.abs(shifts).max(axis=2), _CELL_MEAN, contrast)
    cells |= _exceeds(_means(difference, cell).max(axis=2), _CELL_TEXELS, contrast)
    # The cells at fault are left out, or one strong blemish would count as a cast over all.
    if cells.all() or np.abs(shifts[~cells].mean(axis=0)).max() > _FAINTEST_CAST:
        return np.ones_like(cells)

    block = stored.block if stored.encoding is Encoding.ASTC else (12, 12)
    around = _regridded(ndimage.maximum_filter(contrast, 3), patch_shifts.shape[:2])
    patches = _exceeds(np.abs(patch_shifts).max(axis=2), _PATCH_MEAN, around)
    losses = _means(difference, _PATCH).max(axis=2)
    if len(lossy := np.argwhere((losses > _PATCH_TEXELS[0]) & ~patches)):
        rows, columns = lossy[:: math.ceil(len(lossy) / _MOST_PATCHES)].T
        usual = _hasty_errors(_patches(original, rows, columns), block, alpha_mode)
        usual = usual.mean(axis=1).max(axis=1)
        patches[rows, columns] = _exceeds(losses[rows, columns], _PATCH_TEXELS, usual)
    patches |= _other_grain(original, difference, block, alpha_mode)
    # A patch cut short by the edge has too few texels for its errors to cancel.
    patches[max(original.height // _PATCH, 1) :] = False
    patches[:, max(original.width // _PATCH, 1) :] = False
    return cells | _regridded(patches, cells.shape)


def _other_grain(
    original: Image.Image, difference: Image.Image, block: Size, alpha_mode: str
) -> Bools:
    """Mask the patches whose fine detail is lost or moved, if that is so of much of the texture.

    Stars and faint grain hardly move a patch's mean error, so here the errors are squared. One
    patch proves nothing, since encoders differ most on such detail.
    """
    squares = [float(error**2) for error in range(256)]
    means = [np.asarray(each.point(squares, "F").reduce(_PATCH)) for each in difference.split()]
    wrong = np.max(means, axis=0) > _GRAIN[0] ** 2
    if wrong.sum() < max(_LEAST_GRAIN_SHARE * wrong.size, _FEWEST_GRAIN_PATCHES):
        return np.zeros_like(wrong)
    suspects = np.argwhere(wrong)
    sample = suspects[:: math.ceil(len(suspects) / _GRAIN_SAMPLE)].T
    actual = _patches(difference, *sample).reshape(sample.shape[1], _PATCH**2, -1)
    usual = _hasty_errors(_patches(original, *sample), block, alpha_mode)
    actual, usual = (np.square(e, dtype=float).mean(1).max(1) ** 0.5 for e in (actual, usual))
    return wrong & (_exceeds(actual, _GRAIN, usual).mean() > 0.5)


def _patches(image: Image.Image, rows: Array, columns: Array) -> Array:
    """Cut out patches, and stack them into one column of texels."""
    steps = np.arange(_PATCH)
    down = np.minimum(rows[:, None] * _PATCH + steps, image.height - 1)
    across = np.minimum(columns[:, None] * _PATCH + steps, image.width - 1)
    return np.concatenate(np.asarray(image)[down[:, :, None], across[:, None]])


def _hasty_errors(patches: Array, block: Size, alpha_mode: str) -> Array:
    """Return the errors of the fastest ASTC encoding, (patches, texels, channels)."""
    blocks = astc.encode(patches, block, quality=0)
    hasty = astc.decode(blocks, block, _PATCH, len(patches), hdr=False, srgb=True)
    before, after = (_visible(_from_array(each), alpha_mode) for each in (patches, hasty))
    errors = np.asarray(ImageChops.difference(before, after))
    return errors.reshape(len(patches) // _PATCH, _PATCH**2, -1)


class _Mips:
    """Ever smaller copies of an image, averaged both as bytes and as light: cooks do either."""

    def __init__(self, image: Image.Image) -> None:
        self._as_bytes = self._whole = image
        self._light: list[Image.Image] = []

    def of_size(self, size: Size) -> tuple[Image.Image, Image.Image]:
        linear = LINEAR_OF_BYTE.tolist()
        planes = self._light or (self._whole.getchannel(n).point(linear, "F") for n in range(3))
        self._light = [_averaged(plane, size) for plane in planes]
        self._as_bytes = _averaged(self._as_bytes, size)
        encoded = (
            np.rint(to_srgb(np.asarray(plane)) * 255).astype(np.uint8) for plane in self._light
        )
        as_light = [*map(Image.fromarray, encoded), self._as_bytes.getchannel(3)]
        return self._as_bytes, Image.merge(_RAW, as_light)


def _averaged(image: Image.Image, size: Size) -> Image.Image:
    if image.size == (2 * size[0], 2 * size[1]):
        return image.reduce(2)
    return image.resize(size, Image.Resampling.BOX)


def _mip_errors(
    as_bytes: Image.Image, as_light: Image.Image, cooked: Image.Image, cell: Size, alpha_mode: str
) -> Bools:
    darkest, lightest, actual = (_means(each, cell) for each in (as_bytes, as_light, cooked))
    errors = np.maximum(darkest - actual, actual - lightest)
    if alpha_mode != "opaque":  # cooks weigh colour by alpha or not, as they please
        errors[darkest[..., 3] < 250, :3] = 0
    if alpha_mode in ("opaque", "cutout"):  # and may scale a cut-out's alpha, to keep its coverage
        errors[..., 3] = 0
    return _exceeds(errors.max(axis=2), _MIP_MEAN, _contrast(as_light, cell))
