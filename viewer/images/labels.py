"""The small label in the corner of each pane of a picture."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from hslview.formats import Scene
from hslview.formats.support.arrays import Array
from hslview.formats.support.messages import printable
from hslview.viewer.renderer.canvas import Pane


def label_panes(pixels: Array, panes: Sequence[Pane], labels: Sequence[str]) -> Image.Image:
    picture = Image.fromarray(pixels)
    size = max(10, round(picture.height / 48))
    font, pad = ImageFont.load_default(size), size // 2
    for pane, label in zip(panes, labels, strict=True):
        # Drawn on a crop, so that a long name cannot run into the other pane.
        corner = picture.crop((pane.shown_from, 0, pane.shown_to, min(3 * size, picture.height)))
        draw = ImageDraw.Draw(corner, "RGBA")
        text = printable(label[:80])
        box = (pad, pad, 3 * pad + font.getlength(text), 2 * pad + size)
        draw.rounded_rectangle(box, pad // 2, fill=(12, 14, 18, 190))
        draw.text((2 * pad, (3 * pad + size) / 2), text, (240, 242, 245), font, anchor="lm")
        picture.paste(corner, (pane.shown_from, 0))
    return picture


def pane_labels(scenes: Sequence[Scene]) -> list[str]:
    """Return a label for each scene, such as "V79 · reef.apk"."""
    return [f"{_family(scene.format)} · {Path(scene.name).name}" for scene in scenes]


def _family(format_name: str) -> str:
    family = format_name.partition("-")[0]
    return "glTF" if family == "gltf" else family.capitalize()
