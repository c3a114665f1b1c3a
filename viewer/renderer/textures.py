"""Getting textures onto the GPU: decoded on all cores, uploaded once each."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

import moderngl
import numpy as np

from hslview.formats.codecs.astc import FOOTPRINTS
from hslview.formats.codecs.images import decode
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.material import Sampler, Wrap
from hslview.formats.support.arrays import Array, halves
from hslview.formats.support.progress import Progress
from hslview.formats.texture import Encoding, Texture
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.settings import DrawOptions

TEXTURE_TOO_LARGE = Code(
    "texture-too-large-to-show",
    Severity.WARNING,
    "A texture is larger than the graphics driver takes, so the viewer shows white for it.",
)

_WRAPS = {Wrap.REPEAT: raw.REPEAT, Wrap.CLAMP: raw.CLAMP_TO_EDGE, Wrap.MIRROR: raw.MIRRORED_REPEAT}
_KINDS = {1: "sampler2D", 6: "samplerCube"}  # by the number of faces
_FIRST_ASTC, _FIRST_SRGB_ASTC = 0x93B0, 0x93D0

Bindable = raw.AnyTexture | moderngl.TextureArray | moderngl.Texture3D
Levels = list[list[Array]]  # by level, then by face
# In place of a texture, this reads as transparent black where None reads as white.
BLANK = Texture(name="blank", width=1, height=1, encoding=Encoding.RGBA8, levels=[bytes(4)])


class GpuTextures(Owner):
    """A scene's uploaded textures and samplers."""

    def __init__(
        self, gpu: Gpu, textures: Iterable[Texture], findings: list[Finding], progress: Progress
    ) -> None:
        super().__init__()
        self._gpu = gpu
        self._uploaded: dict[Texture, raw.AnyTexture] = {}
        self._samplers: dict[tuple[Sampler, int, bool], moderngl.Sampler] = {}
        self._stand_ins: dict[tuple[str, bool], Bindable] = {}
        # An integer texture is incomplete under any other filter.
        self._unfiltered = self.own(gpu.ctx.sampler(filter=(moderngl.NEAREST, moderngl.NEAREST)))
        to_decode = []
        for texture in textures:
            if max(texture.width, texture.height) > gpu.ctx.info["GL_MAX_TEXTURE_SIZE"]:
                findings.append(TEXTURE_TOO_LARGE(f"{texture.name} is too large for {gpu.name}"))
            elif gpu.has_astc and _is_whole_astc_chain(texture):
                self._uploaded[texture] = self._upload_blocks(texture)
            else:
                to_decode.append(texture)
        for done, (texture, levels) in enumerate(_decode_ahead(to_decode)):
            progress("uploading textures", done, len(to_decode))
            with skipping_damage(findings, texture.name):
                self._uploaded[texture] = self._upload(texture, levels.result())

    def binding(
        self, texture: Texture | None, kind: str, sampler: Sampler, options: DrawOptions
    ) -> tuple[Bindable, moderngl.Sampler]:
        """Return what to bind for a GLSL sampler type.

        A texture that is missing, damaged or of another kind gives way to one white texel.
        """
        if texture in self._uploaded and kind == _KINDS[texture.faces]:
            return self._uploaded[texture], self._sampler(sampler, options)
        key = kind, texture is BLANK
        if key not in self._stand_ins:
            self._stand_ins[key] = self.own(_one_texel(self._gpu.ctx, *key))
        return self._stand_ins[key], self._unfiltered

    def _sampler(self, sampler: Sampler, options: DrawOptions) -> moderngl.Sampler:
        key = sampler, options.anisotropy, options.mips
        if key not in self._samplers:
            made = self._samplers[key] = self.own(self._gpu.ctx.sampler())
            made.filter = (
                moderngl.LINEAR_MIPMAP_LINEAR if options.mips else moderngl.LINEAR,
                moderngl.NEAREST if sampler.nearest else moderngl.LINEAR,
            )
            if options.anisotropy > 1 and not sampler.nearest:
                made.anisotropy = options.anisotropy
            self._gpu.raw.set_wrap(made, _WRAPS[sampler.wrap_u], _WRAPS[sampler.wrap_v])
        return self._samplers[key]

    def _upload(self, texture: Texture, levels: Levels) -> raw.AnyTexture:
        ctx = self._gpu.ctx
        made: raw.AnyTexture = (ctx.texture_cube if texture.faces == 6 else ctx.texture)((1, 1), 4)
        self.own(made)
        internal = raw.SRGB8_ALPHA8 if texture.srgb else raw.RGBA8
        for level, faces in enumerate(levels):
            for face, texels in enumerate(faces):
                gl_format = raw.RGBA16F if texture.is_float else internal
                self._gpu.raw.set_level(made, level, face, gl_format, texels)
        if len(levels) == 1:
            self._gpu.raw.build_mips(made)
        return made

    def _upload_blocks(self, texture: Texture) -> raw.AnyTexture:
        made = self.own(self._gpu.ctx.texture((1, 1), 4))
        first = _FIRST_SRGB_ASTC if texture.srgb else _FIRST_ASTC
        gl_format = first + FOOTPRINTS.index(texture.block)
        for level, data in enumerate(texture.levels):
            size, blocks = texture.level_size(level), np.frombuffer(data, np.uint8)
            self._gpu.raw.set_compressed_level(made, level, size, gl_format, blocks)
        return made


def level_count(texture: Texture | None) -> int:
    """Count a texture's mip levels once uploaded. One that has none gets a full chain."""
    if texture is None:
        return 1
    stored = len(texture.levels)
    return stored if stored > 1 else max(texture.width, texture.height).bit_length()


def _one_texel(ctx: moderngl.Context, kind: str, blank: bool) -> Bindable:
    """Make the smallest texture of a GLSL sampler type, such as `usampler3D`."""
    prefix, _, shape = kind.partition("sampler")
    texel, dtype = (b"\0" if blank else b"\xff") * 4, f"{prefix or 'f'}1"
    if shape == "Cube":
        return ctx.texture_cube((1, 1), 4, texel * 6, dtype=dtype)
    if shape == "2D":
        return ctx.texture((1, 1), 4, texel, dtype=dtype)
    make = ctx.texture3d if shape == "3D" else ctx.texture_array
    return make((1, 1, 1), 4, texel, dtype=dtype)


def _is_whole_astc_chain(texture: Texture) -> bool:
    """Whether it is ASTC with its own mips, which drivers cannot make for compressed data."""
    return texture.encoding is Encoding.ASTC and texture.faces == 1 and len(texture.levels) > 1


def _decode_levels(texture: Texture) -> Levels:
    def texels(level: int, face: int) -> Array:
        decoded = decode(texture, level, face)
        return halves(decoded) if texture.is_float else decoded

    faces = range(texture.faces)
    return [[texels(level, face) for face in faces] for level in range(len(texture.levels))]


def _decode_ahead(textures: list[Texture]) -> Iterator[tuple[Texture, Future[Levels]]]:
    """Decode textures on every core, only so far ahead that few are in memory at once."""
    workers = min(os.cpu_count() or 1, 8)
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[tuple[Texture, Future[Levels]]] = deque()
        for texture in textures:
            pending.append((texture, pool.submit(_decode_levels, texture)))
            if len(pending) > workers:
                yield pending.popleft()
        while pending:
            yield pending.popleft()
