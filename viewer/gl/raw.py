"""The OpenGL calls that moderngl lacks. No other module calls the driver directly."""

import ctypes
import sys
from collections.abc import Callable, Sequence
from ctypes import c_int, c_uint, c_void_p
from typing import Any

import moderngl
import numpy as np

from hslview.formats.support.arrays import Array, Ints

DEPTH_COMPONENT24 = 0x81A6
DEPTH_COMPONENT32F = 0x8CAC
FRAMEBUFFER_SRGB = 0x8DB9
SAMPLE_ALPHA_TO_COVERAGE = 0x809E
RGBA8 = 0x8058
RGBA16F = 0x881A
SRGB8_ALPHA8 = 0x8C43
REPEAT, CLAMP_TO_EDGE, MIRRORED_REPEAT = 0x2901, 0x812F, 0x8370

_TEXTURE_2D, _TEXTURE_CUBE_MAP, _FIRST_CUBE_FACE = 0x0DE1, 0x8513, 0x8515
_TEXTURE_WRAP_S, _TEXTURE_WRAP_T, _TEXTURE_MAX_LEVEL = 0x2802, 0x2803, 0x813D
_UNSIGNED_BYTE, _UNSIGNED_INT, _HALF_FLOAT, _RGBA = 0x1401, 0x1405, 0x140B, 0x1908
_RENDERBUFFER, _LOWER_LEFT, _ZERO_TO_ONE = 0x8D41, 0x8CA1, 0x935F

if sys.platform == "win32":
    _function_type = ctypes.WINFUNCTYPE
else:
    _function_type = ctypes.CFUNCTYPE

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "glBindRenderbuffer": (c_uint, c_uint),
    "glBindVertexArray": (c_uint,),
    "glClipControl": (c_uint, c_uint),
    "glCompressedTexImage2D": (c_uint, c_int, c_uint, c_int, c_int, c_int, c_int, c_void_p),
    "glDepthMask": (ctypes.c_ubyte,),
    "glGenerateMipmap": (c_uint,),
    "glGetIntegerv": (c_uint, c_void_p),
    "glMultiDrawElements": (c_uint, c_void_p, c_uint, c_void_p, c_int),
    "glRenderbufferStorageMultisample": (c_uint, c_int, c_uint, c_int, c_int),
    "glSamplerParameteri": (c_uint, c_uint, c_int),
    "glTexImage2D": (c_uint, c_int, c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p),
    "glTexParameteri": (c_uint, c_uint, c_int),
    "glTexSubImage2D": (c_uint, c_int, c_int, c_int, c_int, c_int, c_uint, c_uint, c_void_p),
    "glUseProgram": (c_uint,),
}

AnyTexture = moderngl.Texture | moderngl.TextureCube


class RawCalls:
    """OpenGL functions loaded through ctypes, for one context."""

    def __init__(self, ctx: moderngl.Context) -> None:
        self._load = ctx.mglo._context.load_opengl_function
        self._functions: dict[str, Callable[..., None]] = {}

    def _call(self, name: str, *arguments: int) -> None:
        if name not in self._functions:
            self._functions[name] = _function_type(None, *_SIGNATURES[name])(self._load(name))
        self._functions[name](*arguments)

    def use_zero_to_one_depth(self) -> None:
        """Make clip depth run from 0 to 1. From −1, rounding would undo a float buffer's gain."""
        self._call("glClipControl", _LOWER_LEFT, _ZERO_TO_ONE)

    def set_depth_format(self, buffer: moderngl.Renderbuffer, depth_format: int) -> None:
        self._call("glBindRenderbuffer", _RENDERBUFFER, buffer.glo)
        storage = (_RENDERBUFFER, buffer.samples, depth_format, *buffer.size)
        self._call("glRenderbufferStorageMultisample", *storage)

    def write_depth(self, enabled: bool) -> None:
        """Set the depth mask. moderngl would bind the framebuffer again for each change."""
        self._call("glDepthMask", enabled)

    def set_wrap(self, sampler: moderngl.Sampler, across: int, down: int) -> None:
        name = sampler._glo  # type: ignore[attr-defined]  # samplers alone lack the public `glo`
        self._call("glSamplerParameteri", name, _TEXTURE_WRAP_S, across)
        self._call("glSamplerParameteri", name, _TEXTURE_WRAP_T, down)

    def get_integer(self, name: int) -> int:
        values = (c_int * 4)()  # some names have several, of which the first is wanted
        self._call("glGetIntegerv", name, ctypes.addressof(values))
        return int(values[0])

    def set_level_count(self, texture: AnyTexture, count: int) -> None:
        """End the mip chain. Said before the first level, it lets a driver allocate only once."""
        self._call("glTexParameteri", self._bind(texture), _TEXTURE_MAX_LEVEL, count - 1)

    def allocate(
        self, texture: AnyTexture, internal_format: int, sizes: Sequence[tuple[int, int]]
    ) -> None:
        """Make room for a mip chain, with a level of each size."""
        self.set_level_count(texture, len(sizes))
        for level, size in enumerate(sizes):
            for face in range(6 if isinstance(texture, moderngl.TextureCube) else 1):
                image = (level, internal_format, *size, 0, _RGBA, _UNSIGNED_BYTE, 0)
                self._call("glTexImage2D", self._bind_face(texture, face), *image)

    def set_rows(self, texture: AnyTexture, level: int, face: int, row: int, texels: Array) -> None:
        """Upload (h, w, 4) bytes or half floats into a level, from this row on."""
        texels = np.ascontiguousarray(texels)
        kind = _UNSIGNED_BYTE if texels.dtype == np.uint8 else _HALF_FLOAT
        height, width = texels.shape[:2]
        image = (level, 0, row, width, height, _RGBA, kind, texels.ctypes.data)
        self._call("glTexSubImage2D", self._bind_face(texture, face), *image)

    def set_compressed_level(
        self, texture: AnyTexture, level: int, size: tuple[int, int], gl_format: int, blocks: Array
    ) -> None:
        image = (level, gl_format, *size, 0, blocks.nbytes, blocks.ctypes.data)
        self._call("glCompressedTexImage2D", self._bind(texture), *image)

    def build_mips(self, texture: AnyTexture) -> None:
        """Generate mips. moderngl's call holds the GIL, and so stalls the threads that decode."""
        self._call("glGenerateMipmap", self._bind(texture))

    def _bind_face(self, texture: AnyTexture, face: int) -> int:
        target = self._bind(texture)
        return _FIRST_CUBE_FACE + face if target == _TEXTURE_CUBE_MAP else target

    def _bind(self, texture: AnyTexture) -> int:
        texture.use(0)
        return _TEXTURE_CUBE_MAP if isinstance(texture, moderngl.TextureCube) else _TEXTURE_2D

    def draw_ranges(self, array: moderngl.VertexArray, firsts: Ints, counts: Ints) -> None:
        """Draw several ranges of 32-bit indices, in the order given, with one call."""
        offsets, sizes = firsts.astype(np.uintp) * 4, counts.astype(np.int32)
        self._call("glUseProgram", array.program.glo)
        self._call("glBindVertexArray", array.glo)
        ranges = (sizes.ctypes.data, _UNSIGNED_INT, offsets.ctypes.data, len(sizes))
        self._call("glMultiDrawElements", moderngl.TRIANGLES, *ranges)
