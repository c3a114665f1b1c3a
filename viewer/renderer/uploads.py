"""Getting textures onto the GPU: decoded on all cores, and once for all scenes that hold them."""

import os
from collections import Counter, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import NamedTuple
from weakref import WeakKeyDictionary

import mmh3
import numpy as np
from PIL import Image

from hslview.formats.codecs.astc import FOOTPRINTS
from hslview.formats.codecs.images import decode
from hslview.formats.support.arrays import Array, halves
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.formats.texture import Encoding, Texture
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu

_FIRST_ASTC, _FIRST_SRGB_ASTC = 0x93B0, 0x93D0
_DECODED_AHEAD = 128 << 20  # bytes

Levels = list[list[Array]]  # by level, then by face


class Upload(NamedTuple):
    """A texture from one of its mip levels down."""

    texture: Texture
    top: int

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


_digests: WeakKeyDictionary[Texture, Hashable] = WeakKeyDictionary()


class UploadPool:
    """The textures on one GPU, each for as long as it has a user."""

    def __init__(self) -> None:
        self._held: dict[Hashable, raw.AnyTexture] = {}
        self._users: Counter[Hashable] = Counter()

    def lacking(self, uploads: Iterable[Upload]) -> list[Upload]:
        """Return one of each distinct upload that is not on the GPU yet."""
        distinct = {each.key: each for each in uploads}
        return [each for key, each in distinct.items() if key not in self._held]

    def take(self, gpu: Gpu, upload: Upload, decoded: Future[Levels] | None) -> raw.AnyTexture:
        """Become a user of an upload. Raise MemoryError if the driver has no room for it."""
        key = upload.key
        if key not in self._held:
            if upload.keeps_blocks(gpu):
                made = _from_blocks(gpu, upload.texture.from_level(upload.top))
            else:
                levels = decoded.result() if decoded else _decoded(upload)
                made = _from_texels(gpu, upload.texture, levels)
            if gpu.ctx.error == "GL_OUT_OF_MEMORY":
                made.release()
                raise MemoryError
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
    ) -> Iterator[tuple[Upload, Future[Levels] | None]]:
        """Yield each upload with its texels, if they are needed. Few are decoded ahead."""
        needed = {each for each in self.lacking(uploads[::-1]) if not each.keeps_blocks(gpu)}
        workers = min(os.cpu_count() or 1, 8)
        with ThreadPoolExecutor(workers) as threads:
            pending: deque[tuple[Upload, Future[Levels] | None]] = deque()
            for upload in uploads:
                job = threads.submit(_decoded, upload) if upload in needed else None
                pending.append((upload, job))
                while len(pending) > 1 and (
                    len(pending) > workers + 1
                    or sum(Upload(each.texture, 0).size(gpu) for each, _ in pending)
                    > _DECODED_AHEAD
                ):
                    yield pending.popleft()
                del job
            while pending:
                yield pending.popleft()


_pools: WeakKeyDictionary[Gpu, UploadPool] = WeakKeyDictionary()


def pool_of(gpu: Gpu) -> UploadPool:
    return _pools.setdefault(gpu, UploadPool())


def _from_texels(gpu: Gpu, texture: Texture, levels: Levels) -> raw.AnyTexture:
    made: raw.AnyTexture = (gpu.ctx.texture_cube if texture.faces == 6 else gpu.ctx.texture)(
        (1, 1), 4
    )
    internal = raw.RGBA16F if texture.is_float else raw.SRGB8_ALPHA8 if texture.srgb else raw.RGBA8
    has_mips = len(levels) > 1
    gpu.raw.set_level_count(
        made, len(levels) if has_mips else max(levels[0][0].shape[:2]).bit_length()
    )
    for level, faces in enumerate(levels):
        for face, texels in enumerate(faces):
            gpu.raw.set_level(made, level, face, internal, texels)
    if not has_mips:
        gpu.raw.build_mips(made)
    return made


def _from_blocks(gpu: Gpu, texture: Texture) -> raw.AnyTexture:
    made = gpu.ctx.texture((1, 1), 4)
    gl_format = (_FIRST_SRGB_ASTC if texture.srgb else _FIRST_ASTC) + FOOTPRINTS.index(
        texture.block
    )
    gpu.raw.set_level_count(made, len(texture.levels))
    for level, data in enumerate(texture.levels):
        size, blocks = texture.level_size(level), np.frombuffer(data, np.uint8)
        gpu.raw.set_compressed_level(made, level, size, gl_format, blocks)
    return made


def _decoded(upload: Upload) -> Levels:
    """Decode the stored levels from the top one down, or else average that from the last."""
    texture, top = upload
    last = len(texture.levels) - 1

    def texels(level: int, face: int) -> Array:
        decoded = decode(texture, min(level, last), face)
        if level > last:
            decoded = _averaged(decoded, texture.level_size(level), srgb=texture.srgb)
        return halves(decoded) if texture.is_float else decoded

    levels = range(top, max(top, last) + 1)
    return [[texels(level, face) for face in range(texture.faces)] for level in levels]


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
