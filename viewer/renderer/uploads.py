"""Getting textures onto the GPU: decoded on all cores, and once for all scenes that hold them."""

import math
import os
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from itertools import groupby, product
from typing import NamedTuple
from weakref import WeakKeyDictionary

import mmh3
import numpy as np
from PIL import Image

from hslview.formats.codecs.astc import FOOTPRINTS
from hslview.formats.codecs.images import decode, level_bytes
from hslview.formats.support.arrays import Array, halves
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.formats.texture import Encoding, Texture
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu

_FIRST_ASTC, _FIRST_SRGB_ASTC = 0x93B0, 0x93D0
_STRIP_TEXELS = 1 << 18


class Upload(NamedTuple):
    """A texture from one of its mip levels down."""

    texture: Texture
    top: int

    @property
    def levels(self) -> range:
        """The levels that are decoded. A lone one gets mips from the driver."""
        return range(self.top, max(self.top + 1, len(self.texture.levels)))

    @property
    def key(self) -> Hashable:
        """What is equal for equal uploads, such as a source's texture and its copy in the cook."""
        texture = self.texture
        if texture not in _digests:
            _digests[texture] = tuple(map(mmh3.mmh3_x64_128_digest, texture.levels))
        form = texture.width, texture.height, texture.format_name, texture.faces, texture.srgb
        return form, _digests[texture], self.top

    def keeps_blocks(self, gpu: Gpu) -> bool:
        """Whether it is ASTC with its own mips, which drivers cannot make for compressed data."""
        texture = self.texture
        has_mips = len(texture.levels) > max(self.top, 1)
        return (
            gpu.has_astc and texture.encoding is Encoding.ASTC and texture.faces == 1 and has_mips
        )

    def size(self, gpu: Gpu) -> int:
        """Return the bytes that it takes on the GPU."""
        texture = self.texture
        if self.keeps_blocks(gpu):
            return sum(map(len, texture.levels[self.top :]))
        width, height = texture.level_size(self.top)
        return width * height * texture.faces * (8 if texture.is_float else 4) * 4 // 3


class Strip(NamedTuple):
    """Rows of one face of one level, which are decoded and uploaded in one piece."""

    upload: Upload
    level: int
    face: int
    rows: range


Decoding = tuple[Strip, Future[Array]]
_digests: WeakKeyDictionary[Texture, Hashable] = WeakKeyDictionary()


class UploadPool:
    """The textures on one GPU, each for as long as it has a user."""

    def __init__(self) -> None:
        self._held: dict[Hashable, raw.AnyTexture] = {}
        self._users: Counter[Hashable] = Counter()

    def lacking(self, uploads: Iterable[Upload]) -> list[Upload]:
        """Return one of each distinct upload that is not on the GPU yet."""
        distinct: dict[Hashable, Upload] = {}
        for each in uploads:
            distinct.setdefault(each.key, each)
        return [each for key, each in distinct.items() if key not in self._held]

    def take(
        self, gpu: Gpu, upload: Upload, strips: Iterable[Decoding] | None = None
    ) -> raw.AnyTexture:
        """Become a user of an upload. Raise MemoryError if the driver has no room for it."""
        key = upload.key
        if key not in self._held:
            made: raw.AnyTexture
            made = (gpu.ctx.texture_cube if upload.texture.faces == 6 else gpu.ctx.texture)(
                (1, 1), 4
            )
            try:
                if upload.keeps_blocks(gpu):
                    _fill_with_blocks(gpu, made, upload.texture.from_level(upload.top))
                else:
                    _fill_with_texels(gpu, made, upload, strips or _decode_ahead([upload]))
                _require_room(gpu)
            except BaseException:
                made.release()
                raise
            self._held[key] = made
        self._users[key] += 1
        return self._held[key]

    def give_back(self, upload: Upload) -> None:
        key = upload.key
        self._users[key] -= 1
        if not self._users[key]:
            del self._users[key]
            self._held.pop(key).release()

    def decoding(
        self, gpu: Gpu, uploads: list[Upload]
    ) -> Iterator[tuple[Upload, Iterable[Decoding] | None]]:
        """Yield each upload for `take`, with its strips if it needs decoding."""
        needed = dict.fromkeys(each for each in self.lacking(uploads) if not each.keeps_blocks(gpu))
        yield from groupby(_decode_ahead(needed), lambda decoding: decoding[0].upload)
        yield from ((each, None) for each in uploads if each not in needed)


_pools: WeakKeyDictionary[Gpu, UploadPool] = WeakKeyDictionary()


def pool_of(gpu: Gpu) -> UploadPool:
    return _pools.setdefault(gpu, UploadPool())


def _require_room(gpu: Gpu) -> None:
    if gpu.ctx.error == "GL_OUT_OF_MEMORY":
        raise MemoryError


def _fill_with_texels(
    gpu: Gpu, made: raw.AnyTexture, upload: Upload, strips: Iterable[Decoding]
) -> None:
    texture, levels = upload.texture, upload.levels
    if len(levels) == 1:
        levels = range(upload.top, max(texture.width, texture.height).bit_length())
    internal = raw.RGBA16F if texture.is_float else raw.SRGB8_ALPHA8 if texture.srgb else raw.RGBA8
    gpu.raw.allocate(made, internal, [texture.level_size(level) for level in levels])
    _require_room(gpu)
    for strip, texels in strips:
        level = strip.level - upload.top
        gpu.raw.set_rows(made, level, strip.face, strip.rows.start, texels.result())
    if levels != upload.levels:
        gpu.raw.build_mips(made)


def _fill_with_blocks(gpu: Gpu, made: raw.AnyTexture, texture: Texture) -> None:
    first = _FIRST_SRGB_ASTC if texture.srgb else _FIRST_ASTC
    gl_format = first + FOOTPRINTS.index(texture.block)
    gpu.raw.set_level_count(made, len(texture.levels))
    for level, data in enumerate(texture.levels):
        size, blocks = texture.level_size(level), np.frombuffer(data, np.uint8)
        gpu.raw.set_compressed_level(made, level, size, gl_format, blocks)


def _decode_ahead(uploads: Iterable[Upload]) -> Iterator[Decoding]:
    """Decode strips on every core, only so far ahead that little is in memory at once."""
    workers = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(workers) as threads:
        pending: deque[Decoding] = deque()
        for strip in (strip for upload in uploads for strip in _strips(upload)):
            pending.append((strip, threads.submit(_decoded, strip)))
            if len(pending) > workers:
                yield pending.popleft()
        while pending:
            yield pending.popleft()


def _strips(upload: Upload) -> Iterator[Strip]:
    texture = upload.texture
    for level, face in product(upload.levels, range(texture.faces)):
        width, height = texture.level_size(level)
        step = height
        if texture.encoding is Encoding.ASTC and texture.faces == 1 and level < len(texture.levels):
            step = texture.block[1] * math.ceil(_STRIP_TEXELS / (texture.block[1] * width))
        for row in range(0, height, step):
            yield Strip(upload, level, face, range(row, min(row + step, height)))


def _decoded(strip: Strip) -> Array:
    """Decode a strip. A level that is not stored is averaged from the last one that is."""
    (texture, _), level, face, rows = strip
    width, height = texture.level_size(level)
    if len(rows) < height:
        start = level_bytes(texture.encoding, texture.block, width, rows.start)
        blocks = memoryview(texture.levels[level]).cast("B")[start:]
        return decode(replace(texture, width=width, height=len(rows), levels=[blocks]))
    texels = decode(texture, min(level, len(texture.levels) - 1), face)
    if level >= len(texture.levels):
        texels = _averaged(texels, (width, height), srgb=texture.srgb)
    return halves(texels) if texture.is_float else texels


def _averaged(texels: Array, size: tuple[int, int], *, srgb: bool) -> Array:
    """Shrink (h, w, 4) texels in linear light, a channel at a time."""
    planes = []
    for channel, values in enumerate(np.moveaxis(texels, 2, 0)):
        encoded = srgb and texels.dtype == np.uint8 and channel < 3
        linear = Image.fromarray((LINEAR_OF_BYTE[values] if encoded else values).astype("f4"))
        plane = np.asarray(linear.resize(size, Image.Resampling.BOX))
        planes.append(255 * to_srgb(plane) if encoded else plane)
    small = np.stack(planes, axis=2)
    return np.rint(small).astype(np.uint8) if texels.dtype == np.uint8 else small
