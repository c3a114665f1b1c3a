"""Baking the textures of a glTF material into the one that an unlit material has."""

import io
from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np
from PIL import Image

from hslview.formats.codecs import images
from hslview.formats.material import Sampler, Wrap
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.formats.texture import Texture
from hslview.formats.v79.gltf.shading.slots import MappedTexture

# Baked images lie in memory uncompressed. Past this many texels, only those that must be are made.
_BUDGET = 6 * 4096 * 4096
_STRIP = 1 << 16  # texels worked on at once, few enough to stay in the processor's cache
_STEPS = 1 << 14  # of the table that encodes linear light; each is a fifth of a byte's at most
_OPAQUE = 253  # block compression leaves an alpha of 255 a little short


class Baker:
    """Combines textures in linear light. A result is shared by all who ask for the same."""

    def __init__(self) -> None:
        self._baked: dict[Hashable, Texture] = {}
        self._texels = 0
        self._decode = lru_cache(2)(images.decode)
        self.has_alpha = cache(self._has_alpha)
        self.occlusion = cache(self._occlusion)
        self.look_alike = cache(self._look_alike)

    @property
    def has_room(self) -> bool:
        return self._texels < _BUDGET

    def sum(
        self, a: MappedTexture, times_a: Floats, b: MappedTexture, times_b: Floats
    ) -> MappedTexture:
        """Add the colours of two slots, each times a factor. The alpha is the first's."""
        return self._bake(_added, a, b, tuple(times_a), tuple(times_b))

    def product(self, base: MappedTexture, light: MappedTexture) -> MappedTexture:
        return self._bake(_multiplied, base, light)

    def glass(
        self, base: MappedTexture, clearness: MappedTexture, share: float, *, own_alpha: bool
    ) -> MappedTexture:
        """Take `share` of the base's alpha away, times the red of `clearness`."""
        return self._bake(_cleared, base, clearness, share, own_alpha)

    def mean_red(self, texture: Texture) -> float:
        return float(self._bytes(texture)[..., 0].mean()) / 255

    def _has_alpha(self, texture: Texture) -> bool:
        return images.may_have_alpha(texture) and self._bytes(texture)[..., 3].min() < _OPAQUE

    def _look_alike(self, a: Texture, b: Texture) -> bool:
        """Whether two images have the same colours: Blender writes one twice, to add an alpha."""
        if a is b or (a.width, a.height) != (b.width, b.height):
            return a is b
        return bool((self._decode(a)[..., :3] == self._decode(b)[..., :3]).all())

    def _occlusion(self, texture: Texture, strength: float) -> Texture | None:
        """Turn the red of an occlusion texture, which is linear, into a lightmap. None if white."""
        light = 1 + strength * (np.arange(256) / 255 - 1)
        greys = np.rint(to_srgb(light.clip(0, 1)) * 255).astype(np.uint8)
        texels = greys[self._bytes(texture)[..., 0]]
        if texels.min() == 255:
            return None
        self._count(texels.size // 4)
        file = io.BytesIO()
        Image.fromarray(texels).save(file, "BMP")  # one byte a texel, and no time to pack
        return images.open_texture(file.getvalue(), texture.name)

    def _bytes(self, texture: Texture) -> Array:
        texels = self._decode(texture)
        return (texels.clip(0, 1) * 255).astype(np.uint8) if texture.is_float else texels

    def _count(self, texels: int) -> None:
        limits.BAKED_TEXELS.check(self._texels + texels)
        self._texels += texels

    def _bake(
        self, paint: Callable[..., Floats], a: MappedTexture, b: MappedTexture, *settings: Hashable
    ) -> MappedTexture:
        """Paint two slots that line up into one, as large as the larger."""
        given = [(each, each.texture) for each in (a, b) if each.texture]
        largest = max(given, key=lambda pair: pair[1].width * pair[1].height)[0]
        key = (paint, a.texture, a.sampler, b.texture, b.sampler, settings)
        if key not in self._baked:
            width, height = np.max(
                [(each.width, each.height) for _, each in given], axis=0
            ).tolist()
            self._count(width * height)
            baked, step = np.empty((height, width, 4), np.uint8), max(_STRIP // width, 1)
            for top in range(0, height, step):
                rows = np.arange(top, min(top + step, height))
                strips = (self._strip(each, rows, width, height) for each in (a, b))
                baked[top : top + step] = _encoded(paint(*strips, *settings))
            name = " + ".join(dict.fromkeys(each.name for _, each in given))
            self._baked[key] = images.from_pixels(name, baked)
        return replace(largest, texture=self._baked[key])

    def _strip(self, slot: MappedTexture, rows: Ints, width: int, height: int) -> Floats:
        """Return some rows of a slot's texture at this size, as linear RGBA."""
        if not slot.texture:
            return np.ones((len(rows), width, 4), np.float32)
        texels, sampler = self._decode(slot.texture), slot.sampler
        if texels.shape[:2] == (height, width):
            return _linear(texels[rows[0] : rows[-1] + 1])
        above, below, share = _taps(rows, height, len(texels), sampler, sampler.wrap_v)
        lines = _mixed(_linear(texels[above]), _linear(texels[below]), share[:, None, None])
        left, right, share = _taps(np.arange(width), width, lines.shape[1], sampler, sampler.wrap_u)
        return _mixed(lines.take(left, axis=1), lines.take(right, axis=1), share[:, None])


def _taps(
    wanted: Ints, size: int, stored: int, sampler: Sampler, wrap: Wrap
) -> tuple[Ints, Ints, Floats]:
    """Return the two stored texels around each wanted one, and the share of the second."""
    places = (wanted + 0.5) * stored / size - 0.5
    first = np.floor(places + 0.5 * sampler.nearest).astype(np.intp)
    pair = first + np.array([[0], [not sampler.nearest]])
    pair = pair % stored if wrap is Wrap.REPEAT else pair.clip(0, stored - 1)
    return pair[0], pair[1], (places - first).astype(np.float32)


def _mixed(a: Floats, b: Floats, share: Floats) -> Floats:
    return a + (b - a) * share


def _linear(texels: Array) -> Floats:
    if texels.dtype.kind == "f":
        return texels.copy()
    linear = LINEAR_OF_BYTE.take(texels)
    linear[..., 3] = texels[..., 3] / np.float32(255)
    return linear


@cache
def _byte_of_linear() -> Array:
    return np.rint(to_srgb(np.arange(_STEPS + 1) / _STEPS) * 255).astype(np.uint8)


def _encoded(linear: Floats) -> Array:
    linear = linear.clip(0, 1)
    texels = _byte_of_linear().take((linear * _STEPS + 0.5).astype(np.uint16))
    texels[..., 3] = linear[..., 3] * 255 + 0.5
    return texels


def _added(a: Floats, b: Floats, times_a: tuple[float, ...], times_b: tuple[float, ...]) -> Floats:
    return a * np.array([*times_a, 1], np.float32) + b * np.array([*times_b, 0], np.float32)


def _multiplied(base: Floats, light: Floats) -> Floats:
    light[..., 3] = 1
    return base * light


def _cleared(base: Floats, clearness: Floats, share: float, own_alpha: bool) -> Floats:
    # Its bytes are data, so the decoding from sRGB is undone.
    base[..., 3] = (base[..., 3] if own_alpha else 1) * (1 - share * to_srgb(clearness[..., 0]))
    return base
