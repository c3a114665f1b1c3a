"""A scene's textures on the GPU: as large as there is room for, with their samplers."""

from collections.abc import Collection, Iterable
from contextlib import suppress

import moderngl

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.material import Sampler, Wrap
from hslview.formats.reading.limits import TEXTURE_SIDE
from hslview.formats.support.messages import listing
from hslview.formats.support.progress import Progress
from hslview.formats.texture import Encoding, Texture
from hslview.viewer.gl import memory, raw
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.renderer.uploads import Upload, pool_of
from hslview.viewer.settings import DrawOptions

TEXTURE_TOO_LARGE = Code(
    "texture-too-large-to-show",
    Severity.WARNING,
    "The graphics driver or the memory cannot take a texture whole, so the viewer drops top mips.",
)

FULL_SIZE = TEXTURE_SIDE.most
_SMALLEST_SIDE = 16
_SURE_TO_FIT = 128 << 20  # bytes, for which the memory is not asked
_SHARE_OF_MEMORY = 0.5  # of what is free; the rest is for decoding, meshes and a second scene
_WRAPS = {Wrap.REPEAT: raw.REPEAT, Wrap.CLAMP: raw.CLAMP_TO_EDGE, Wrap.MIRROR: raw.MIRRORED_REPEAT}
_KINDS = {1: "sampler2D", 6: "samplerCube"}  # by the number of faces

Bindable = raw.AnyTexture | moderngl.TextureArray | moderngl.Texture3D
# In place of a texture, this reads as transparent black where None reads as white.
BLANK = Texture(name="blank", width=1, height=1, encoding=Encoding.RGBA8, levels=[bytes(4)])


def side_that_fits(gpu: Gpu, textures: Collection[Texture], room: float, side: int) -> int:
    """Halve `side` until the textures, shrunk to it, need at most `room` more bytes."""
    while side > _SMALLEST_SIDE:
        lacking = pool_of(gpu).lacking(_within(gpu, each, side) for each in textures)
        if sum(each.size(gpu) for each in lacking) <= room:
            break
        side //= 2
    return side


def _within(gpu: Gpu, texture: Texture, side: int) -> Upload:
    """Shrink a texture, but not floats, which may be data, nor a cube, whose mips are roughness."""
    if texture.is_float or texture.faces > 1:
        side = FULL_SIZE
    return Upload(texture, texture.level_within(min(side, gpu.ctx.info["GL_MAX_TEXTURE_SIZE"])))


class GpuTextures(Owner):
    """A scene's uploaded textures and samplers. No texture has a side longer than `side`."""

    def __init__(
        self,
        gpu: Gpu,
        textures: Collection[Texture],
        findings: list[Finding],
        progress: Progress,
        side: int = FULL_SIZE,
    ) -> None:
        super().__init__()
        self._gpu, self._pool = gpu, pool_of(gpu)
        self._uploaded: dict[Texture, tuple[Upload, raw.AnyTexture]] = {}
        self._focused: dict[Texture, tuple[Upload, raw.AnyTexture]] = {}
        self._samplers: dict[tuple[Sampler, int, bool], moderngl.Sampler] = {}
        self._stand_ins: dict[object, Bindable] = {}
        # An integer texture is incomplete under any other filter.
        self._unfiltered = self.own(gpu.ctx.sampler(filter=(moderngl.NEAREST, moderngl.NEAREST)))
        try:
            findings += self._upload_what_fits(textures, side, progress)
        except BaseException:
            self.release()
            raise

    def _upload_what_fits(
        self, textures: Collection[Texture], wanted: int, progress: Progress
    ) -> list[Finding]:
        gpu, side = self._gpu, wanted
        if sum(_within(gpu, each, side).size(gpu) for each in textures) > _SURE_TO_FIT:
            side = side_that_fits(gpu, textures, _SHARE_OF_MEMORY * memory.free_bytes(gpu), side)
        while True:
            try:
                findings = self._upload([_within(gpu, each, side) for each in textures], progress)
                break
            except MemoryError:
                self._give_back(self._uploaded, list(self._uploaded))
                side = min(side, max(max(each.width, each.height) for each in textures)) // 2
                if side < _SMALLEST_SIDE:
                    raise
        uploads = (upload for upload, _ in self._uploaded.values())
        if small := [each for each in uploads if each.top > each.texture.level_within(wanted)]:
            side = max(max(each.texture.level_size(each.top)) for each in small)
            message = (
                f"{gpu.name} has no room for {listing([each.texture.name for each in small])} at "
                f"full size, so the viewer shows at most {side:,} texels a side; cooks keep all"
            )
            findings.append(TEXTURE_TOO_LARGE(message))
        return findings

    def _upload(self, uploads: list[Upload], progress: Progress) -> list[Finding]:
        findings: list[Finding] = []
        for done, (upload, strips) in enumerate(self._pool.decoding(self._gpu, uploads)):
            progress("uploading textures", done, len(uploads))
            with skipping_damage(findings, upload.texture.name):
                self._uploaded[upload.texture] = upload, self._pool.take(self._gpu, upload, strips)
        return findings

    def _give_back(
        self, held: dict[Texture, tuple[Upload, raw.AnyTexture]], textures: Iterable[Texture]
    ) -> None:
        for texture in textures:
            self._pool.give_back(held.pop(texture)[0])

    def release(self) -> None:
        for held in (self._focused, self._uploaded):
            self._give_back(held, list(held))
        super().release()

    def is_shrunk(self, texture: Texture | None) -> bool:
        return texture in self._uploaded and self._uploaded[texture][0].top > 0

    def focus(self, textures: Iterable[Texture | None]) -> bool:
        """Hold these at full size, in place of those given before. Return whether that changed."""
        wanted = {each for each in textures if each and self.is_shrunk(each)}
        before = set(self._focused)
        self._give_back(self._focused, before - wanted)
        for texture in wanted - before:
            upload = _within(self._gpu, texture, FULL_SIZE)
            if upload.size(self._gpu) <= _SHARE_OF_MEMORY * memory.free_bytes(self._gpu) / 2:
                with suppress(FormatError, MemoryError):  # the small one serves
                    self._focused[texture] = upload, self._pool.take(self._gpu, upload)
        return wanted != before

    def binding(
        self,
        texture: Texture | None,
        kind: str,
        sampler: Sampler,
        options: DrawOptions,
        *,
        size_only: bool = False,
    ) -> tuple[Bindable, moderngl.Sampler]:
        """Return what to bind for a GLSL sampler type.

        A texture that is missing, damaged or of another kind gives way to one white texel.
        With `size_only` the texels are not read, but a shader must find the true size.
        """
        ctx = self._gpu.ctx
        if texture not in self._uploaded or kind != _KINDS[texture.faces]:
            key = kind, texture is BLANK
            if key not in self._stand_ins:
                self._stand_ins[key] = self.own(_one_texel(ctx, *key))
            return self._stand_ins[key], self._unfiltered
        if size_only and self.is_shrunk(texture) and texture.faces == 1:
            size = texture.level_size(_within(self._gpu, texture, FULL_SIZE).top)
            if size not in self._stand_ins:
                self._stand_ins[size] = self.own(ctx.texture(size, 1))
            return self._stand_ins[size], self._unfiltered
        _, uploaded = self._focused.get(texture) or self._uploaded[texture]
        return uploaded, self._sampler(sampler, options)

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
