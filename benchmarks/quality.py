"""Whether a program did the work: what it drew, and what its cook kept of the textures."""

from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.process import MeasurementError
from hslview.formats import load
from hslview.formats.codecs.images import decode
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

_LEAST_LIKENESS = 0.8


def require_textures(picture: Path, ours: Path) -> None:
    """All colour in these homes comes from textures, so hues agree even under other lighting."""
    a, b = _hues(picture), _hues(ours)
    likeness = float(a @ b) / max(float(np.linalg.norm(a) * np.linalg.norm(b)), 1)
    if likeness < _LEAST_LIKENESS:
        raise MeasurementError(f"{picture.name} lacks the textures (likeness {likeness:.2f})")


def _hues(picture: Path) -> Floats:
    with Image.open(picture) as image:
        small = np.array(image.convert("RGB").resize((80, 45), Image.Resampling.BOX), float)
    return (small - small.mean(axis=2, keepdims=True)).ravel()


def texture_quality(source: Path, cook: Path) -> tuple[float, float]:
    """The PSNR in dB over all of a source's textures, and the megabytes that the cook stores."""
    candidates = load(cook).textures
    if not candidates:
        raise MeasurementError(f"{cook.name} has no textures")
    thumbnails = np.array([_texels(each, (16, 16)) for each in candidates])
    errors, matched = [], set()
    for original in load(source).textures:
        gaps = np.abs(thumbnails - _texels(original, (16, 16))).sum(axis=(1, 2, 3))
        match, size = candidates[gaps.argmin()], (original.width, original.height)
        errors.append(np.mean((_texels(match, size) - _texels(original, size)) ** 2))
        matched.add(match)
    stored = sum(len(level) for texture in matched for level in texture.levels)
    return float(10 * np.log10(255**2 / max(np.mean(errors), 1e-6))), stored / 1e6


def _texels(texture: Texture, size: tuple[int, int]) -> Floats:
    return np.array(Image.fromarray(decode(texture)[..., :3]).resize(size), np.float32)
