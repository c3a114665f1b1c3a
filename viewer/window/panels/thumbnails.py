"""Small pictures of textures and VATs, made off the main thread."""

from functools import partial

import numpy as np
from PIL import Image

from hslview.formats.codecs.images import decode
from hslview.formats.scene import Vat
from hslview.formats.support.arrays import Array
from hslview.formats.support.colour import to_srgb
from hslview.formats.texture import Texture
from hslview.viewer.window.drawing.gui_renderer import GuiRenderer
from hslview.viewer.window.work.background import Background

_SIDE, _VAT_SIDE = 256, 1024
_MOST_AT_ONCE = 2


class Thumbnails:
    """A cache of thumbnails that keeps only those asked for in the last frame."""

    def __init__(self, gui: GuiRenderer, background: Background) -> None:
        self._gui = gui
        self._background = background
        self._images: dict[Texture | Vat, int | None] = {}  # None if it cannot be decoded
        self._making: set[Texture | Vat] = set()
        self._wanted: set[Texture | Vat] = set()

    def get(self, source: Texture | Vat) -> int | None:
        """Return a thumbnail's texture id for Dear ImGui, or None until it is ready."""
        self._wanted.add(source)
        known = source in self._images or source in self._making
        if not known and len(self._making) < _MOST_AT_ONCE:
            self._making.add(source)
            keep = partial(self._keep, source)
            self._background.thread(partial(_pixels_of, source), keep, lambda message: keep(None))
        return self._images.get(source)

    def sweep(self) -> None:
        """Free the thumbnails that were not asked for. Call once a frame, after every `get`."""
        for source in self._images.keys() - self._wanted:
            if (number := self._images.pop(source)) is not None:
                self._gui.remove_image(number)
        self._wanted = set()

    def _keep(self, source: Texture | Vat, pixels: Array | None) -> None:
        self._making.remove(source)
        smooth = isinstance(source, Texture)
        self._images[source] = (
            None if pixels is None else self._gui.add_image(pixels, smooth=smooth)
        )


def _pixels_of(source: Texture | Vat) -> Array:
    return of_vat(source) if isinstance(source, Vat) else of_texture(source)


def of_texture(texture: Texture) -> Array:
    levels = range(len(texture.levels))
    level = max((n for n in levels if max(texture.level_size(n)) >= _SIDE), default=0)
    texels = decode(texture, level)
    if texture.is_float:
        texels = _opaque(to_srgb(np.clip(np.abs(texels[..., :3]), 0, 1)))
    picture = Image.fromarray(texels)
    picture.thumbnail((_SIDE, _SIDE))
    return _over_a_chequer(np.array(picture) / 255)


def of_vat(vat: Vat) -> Array:
    """Draw a VAT with a row a frame and a column a vertex. Grey is at rest, and RGB is XYZ."""
    rows, columns = (-(-length // _VAT_SIDE) for length in vat.offsets.shape[:2])
    offsets = vat.offsets[::rows, ::columns, :3].astype(np.float32)
    return _opaque(0.5 + 0.5 * offsets / max(float(np.abs(offsets).max()), 1e-9))


def _over_a_chequer(texels: Array) -> Array:
    """Composite RGBA over a chequerboard, so that alpha shows."""
    rows, columns = np.indices(texels.shape[:2]) // max(max(texels.shape[:2]) // 12, 1)
    ground, alpha = 0.16 + 0.1 * ((rows + columns) % 2)[..., None], texels[..., 3:]
    return _opaque(texels[..., :3] * alpha + ground * (1 - alpha))


def _opaque(colours: Array) -> Array:
    return np.round(np.dstack([colours, np.ones(colours.shape[:2])]) * 255).astype(np.uint8)
