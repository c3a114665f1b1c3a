"""Colour textures and lightmaps as RENDTXTR: passed through, or encoded on all cores and cached."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from hslview.cook.cache import Cache, content_key
from hslview.cook.write import mips
from hslview.formats.codecs import astc, images
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.headset import PROVEN_FOOTPRINTS
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Array, Buffer, Floats, halves
from hslview.formats.support.colour import LINEAR_OF_BYTE
from hslview.formats.texture import Encoding, Texture
from hslview.formats.v205.assets.texture import build_texture, write_texture

REENCODED = Code(
    "texture-reencoded",
    Severity.INFO,
    "A compressed texture is in a format that V205 is not known to take, and is encoded again.",
)
SHRUNK = Code("texture-shrunk", Severity.INFO, "A texture is made smaller, as was asked.")


class Quality(NamedTuple):
    block: tuple[int, int]
    effort: float  # astcenc's, from 0 to 100
    lean: bool = False  # see `astc.encode`


QUALITIES = {
    "fast": Quality((8, 8), 0),
    "medium": Quality((6, 6), 10, lean=True),
    "high": Quality((6, 6), 60),
    "best": Quality((6, 6), 98),
}
_STRIP_TEXELS = 200_000
_CHEAP = 128 * 128  # texels that take no time at any effort
# Palettes and pixel art this small are kept exact if ASTC would move a byte by more than this.
_SMALL, _SMALL_UNFILTERED, _VISIBLE_STEP = 64 * 64, 256 * 256, 8


@dataclass
class TextureUsage:
    """What the surfaces that share a texture need of it."""

    modes: set[str] = field(default_factory=set)
    cutoffs: list[float] = field(default_factory=list)
    nearest: bool = False


class Recipe(NamedTuple):
    keeps_alpha: bool
    weighted: bool
    cutoff: float | None
    nearest: bool
    quality: Quality
    top: int  # the first mip level that is kept


class CookedTexture(NamedTuple):
    data: bytes
    size_limit: int | None  # what it was shrunk to fit, if it was


def _usages(instances: Iterable[Instance]) -> dict[Texture, TextureUsage]:
    usages: dict[Texture, TextureUsage] = {}
    for instance in instances:
        material = instance.material
        if material.texture:
            usage = usages.setdefault(material.texture, TextureUsage())
            usage.modes.add(material.alpha_mode)
            usage.nearest |= material.sampler.nearest
            if material.alpha_mode == "cutout" and material.alpha_cutoff and material.colour[3] > 0:
                usage.cutoffs.append(material.alpha_cutoff / float(material.colour[3]))
        if instance.lightmap:
            usages.setdefault(instance.lightmap.texture, TextureUsage()).modes.add("opaque")
    return usages


def _recipe(texture: Texture, usage: TextureUsage, quality: Quality, top: int) -> Recipe:
    if math.prod(texture.level_size(top)) <= _CHEAP:
        quality = Quality(quality.block, max(quality.effort, QUALITIES["high"].effort))
    only_cut = usage.cutoffs and usage.modes <= {"cutout", "opaque"}
    return Recipe(
        keeps_alpha=usage.modes != {"opaque"},
        weighted="opaque" not in usage.modes,
        cutoff=min(usage.cutoffs) if only_cut else None,
        nearest=usage.nearest,
        quality=quality,
        top=top,
    )


def least_sizes(
    instances: Iterable[Instance], quality: str, size_limit: int | None
) -> dict[Texture, int]:
    """Return the bytes that each texture will at least cook to, mips included."""
    sizes = {}
    for texture in _usages(instances):
        texels = math.prod(texture.level_size(_top(texture, size_limit)))
        block = texture.block if passes_through(texture) else QUALITIES[quality].block
        sizes[texture] = int(texels * (8 if texture.is_float else 16 / math.prod(block)) * 4 / 3)
    return sizes


def _top(texture: Texture, size_limit: int | None) -> int:
    return texture.level_within(size_limit) if size_limit else 0


def passes_through(texture: Texture) -> bool:
    return texture.encoding is Encoding.ASTC and texture.block in PROVEN_FOOTPRINTS and texture.srgb


def float_texture(levels: Sequence[Floats]) -> bytes:
    height, width = levels[0].shape[:2]
    stored: list[Buffer] = [halves(level).tobytes() for level in levels]
    texture = Texture(name="", width=width, height=height, encoding=Encoding.RGBA16F, levels=stored)
    return write_texture(build_texture(texture))


def data_texture(texels: Floats) -> bytes:
    """Write f16 data for a vertex shader, with the empty mips that the headset's loader wants."""
    height, width = texels.shape[:2]
    levels = range(1, max(width, height).bit_length())
    rest = [np.zeros((max(1, height >> n), max(1, width >> n), 4), np.float16) for n in levels]
    return float_texture([texels, *rest])


def record_texture(records: Floats) -> bytes:
    """Write (records, length, 4) data in reading order, as many whole records to a row as fit a
    square. A square has the least room in its mips.
    """
    count, length = records.shape[:2]
    across = math.ceil(math.sqrt(count / length))
    padded = np.pad(records, ((0, -count % across), (0, 0), (0, 0)))
    return data_texture(padded.reshape(-1, across * length, 4))


def white_texture() -> bytes:
    """Write a white texture: one constant-colour ASTC block (marker, no extent, four u16)."""
    block = b"\xfc\xfd" + b"\xff" * 14
    white = Texture(
        name="", width=1, height=1, encoding=Encoding.ASTC, block=(6, 6), levels=[block]
    )
    return write_texture(build_texture(white))


class TextureCook:
    """Encodes all textures in background threads. Leaving the `with` block stops it."""

    def __init__(
        self, instances: Iterable[Instance], quality: str, size_limit: int | None, cache: Cache
    ) -> None:
        self.cooked: dict[Texture, CookedTexture] = {}
        self._size_limit = size_limit
        cores = os.cpu_count() or 1
        self._cache = cache
        # Few textures are open at a time, which bounds memory; their strips keep every core busy.
        self._openers = ThreadPoolExecutor(min(cores, 3))
        self._encoders = ThreadPoolExecutor(cores)
        self._jobs = {
            texture: self._openers.submit(
                self._cook,
                texture,
                _recipe(texture, usage, QUALITIES[quality], _top(texture, size_limit)),
            )
            for texture, usage in _usages(instances).items()
        }

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._openers.shutdown(wait=False, cancel_futures=True)
        self._encoders.shutdown(cancel_futures=True)
        self._openers.shutdown()

    def finish(
        self, findings: list[Finding], progress: Callable[[int, int], None]
    ) -> Iterator[Texture]:
        """Wait for each texture in turn, put it in `cooked`, and yield it.

        One that cannot be decoded is left out of `cooked`, with a finding.
        """
        for done, (texture, job) in enumerate(self._jobs.items()):
            progress(done, len(self._jobs))
            with skipping_damage(findings, texture.name):
                top = _top(texture, self._size_limit)
                limit = self._size_limit if top else None
                self.cooked[texture] = CookedTexture(job.result(), limit)
                if top:
                    sizes = "{}×{} to {}×{}".format(
                        *texture.level_size(0), *texture.level_size(top)
                    )
                    findings.append(SHRUNK(f"{texture.name} is shrunk from {sizes}"))
            if texture.block != (1, 1) and not passes_through(texture):
                message = f"{texture.name} is {texture.format_name}, and is encoded again"
                findings.append(REENCODED(message))
            yield texture
        progress(len(self._jobs), len(self._jobs))

    def _cook(self, texture: Texture, recipe: Recipe) -> bytes:
        full = max(texture.width, texture.height).bit_length()
        if passes_through(texture) and len(texture.levels) >= full:
            whole = replace(texture, levels=texture.levels[:full])
            return write_texture(build_texture(whole.from_level(recipe.top)))
        traits = (texture.width, texture.height, texture.format_name, texture.srgb)
        key = content_key(repr((recipe, traits)).encode(), *texture.levels)
        return self._cache.made(key, lambda: self._encode(texture, recipe))

    def _encode(self, texture: Texture, recipe: Recipe) -> bytes:
        pixels = images.decode(texture)
        if texture.is_float:
            return float_texture(mips.float_mips(pixels)[recipe.top :])
        if not texture.srgb:
            encoded = mips.srgb_bytes(np.arange(256) / 255)[pixels[..., :3]]
            pixels = np.dstack([encoded, pixels[..., 3]])
        if not recipe.keeps_alpha and pixels[..., 3].min() < 255:
            pixels = pixels | np.array([0, 0, 0, 255], np.uint8)
        levels = mips.byte_mips(pixels, weighted=recipe.weighted, cutoff=recipe.cutoff)
        texture, levels = texture.from_level(recipe.top), levels[recipe.top :]

        kept = texture.levels if passes_through(texture) else []
        block = texture.block if passes_through(texture) else recipe.quality.block
        jobs = [
            self._strips(level, recipe.quality._replace(block=block))
            for level in levels[len(kept) :]
        ]
        blocks = [b"".join(strip.result() for strip in strips) for strips in jobs]
        cooked = replace(
            texture, encoding=Encoding.ASTC, block=block, levels=[*kept, *blocks], srgb=True
        )
        small = texture.width * texture.height <= (_SMALL_UNFILTERED if recipe.nearest else _SMALL)
        if small and np.abs(images.decode(cooked).astype(int) - levels[0]).max() > _VISIBLE_STEP:
            linear = [np.dstack([LINEAR_OF_BYTE[m[..., :3]], m[..., 3] / 255]) for m in levels]
            return float_texture(linear)
        return write_texture(build_texture(cooked))

    def _strips(self, pixels: Array, quality: Quality) -> list[Future[bytes]]:
        block, effort, lean = quality
        rows = block[1] * max(1, _STRIP_TEXELS // (block[1] * pixels.shape[1]))
        return [
            self._encoders.submit(
                astc.encode, pixels[top : top + rows], block, quality=effort, lean=lean
            )
            for top in range(0, len(pixels), rows)
        ]
