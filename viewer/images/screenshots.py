"""Comparing a picture with a reference, for `--reference` and the pytest plugin."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hslview.formats.codecs.images import decode, is_texture, open_texture
from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.findings import Code, Severity
from hslview.formats.support.arrays import Array
from hslview.formats.support.messages import file_trouble
from hslview.viewer.images.picture_files import write_picture

PICTURE_DIFFERS = Code(
    "picture-differs", Severity.ERROR, "A picture is not its reference, within the threshold."
)

_SLIGHT, _STRONG = np.array([255, 200, 0]), np.array([255, 0, 60])


class Threshold(NamedTuple):
    """How far pictures may differ: a `share` of pixels may be off by more than `levels`.

    The defaults let drivers round differently and disagree on 11 pixels of 640×360. A thing of
    5 cm that moves 5 cm, seen from 4 m, changes about 30.
    """

    levels: float = 3
    share: float = 0.00005

    @classmethod
    def of(cls, given: str | float | tuple[float, float] | None) -> "Threshold":
        """Parse LEVELS,SHARE or one number: up to 1 a share, above that levels, 0 for exact."""
        if given is None:
            return cls()
        parts = given.split(",") if isinstance(given, str) else np.atleast_1d(given)
        try:
            numbers = [float(part) for part in parts]
        except ValueError:
            numbers = []
        match numbers:
            case [0]:
                return cls(0, 0)
            case [share] if 0 < share <= 1:
                return cls(share=share)
            case [levels] if 1 < levels <= 255:
                return cls(levels=levels)
            case [levels, share] if 0 <= levels <= 255 and 0 <= share <= 1:
                return cls(levels, share)
        raise HslviewError(
            f"{given} is not a threshold; give LEVELS,SHARE (0 to 255 and 0 to 1) or one of the two"
        )


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """The result of comparing one picture with its reference."""

    reference: Path
    ok: bool
    message: str
    differing_pixels: int
    allowed_pixels: int
    largest_difference: int | None  # in levels; None if the sizes differ
    actual: Path | None = None  # these two are written on failure
    difference: Path | None = None

    def to_json(self) -> dict[str, Any]:
        return {key: str(v) if isinstance(v, Path) else v for key, v in vars(self).items()}


def read_reference(path: Path) -> Array:
    """Read a PNG or JPEG as (h, w, 3) sRGB bytes."""
    try:
        data = path.read_bytes()
        texture = open_texture(data, path.name) if is_texture(data) else None
        if texture is None or texture.is_float:
            raise FormatError("it is not a PNG or JPEG picture")
        return decode(texture)[..., :3]
    except OSError as error:
        trouble = file_trouble(error, path, "draw it anew")
        raise HslviewError(f"{path}: cannot read the reference {trouble}") from error
    except FormatError as error:
        raise HslviewError(f"{path}: cannot read the reference ({error}); draw it anew") from error


def failure_paths(reference: Path, output: Path | None = None) -> tuple[Path, Path]:
    """Return the paths of a failed picture and its difference image, by output or reference."""
    beside = output or reference
    return output or beside.with_suffix(".actual.png"), beside.with_suffix(".diff.png")


def judge(
    pixels: Array, reference: Path, threshold: Threshold, output: Path | None = None
) -> Verdict:
    """Compare `pixels` with a reference. On failure save them, unless `output` has, and a diff."""
    expected = read_reference(reference)
    height, width = pixels.shape[:2]
    allowed = int(threshold.share * width * height)
    gaps, differing = None, width * height
    cause = f"it is {expected.shape[1]}×{expected.shape[0]} and the picture is {width}×{height}"
    if expected.shape == pixels.shape:
        gaps = (np.maximum(pixels, expected) - np.minimum(pixels, expected)).max(axis=2)
        differing = int(np.count_nonzero(gaps > threshold.levels))
        cause = (
            f"{differing:,} pixels differ by more than {threshold.levels:g} of 255, "
            f"and {allowed:,} may; the largest difference is {gaps.max()}"
        )
    ok = gaps is not None and differing <= allowed
    actual = difference = None
    if not ok:
        actual, beside = failure_paths(reference, output)
        if output is None:
            write_picture(actual, pixels)
        if gaps is not None:
            write_picture(difference := beside, _difference_image(expected, gaps, threshold))
        cause += f"; see {actual}" + (f" and {difference}" if difference else "")
    return Verdict(
        reference=reference,
        ok=ok,
        message=f"{reference}: {cause}",
        differing_pixels=differing,
        allowed_pixels=allowed,
        largest_difference=None if gaps is None else int(gaps.max()),
        actual=actual,
        difference=difference,
    )


def _difference_image(expected: Array, gaps: Array, threshold: Threshold) -> Array:
    """Draw the reference in dim grey, with each differing pixel from yellow (slight) to red."""
    image = np.repeat(expected.mean(axis=2, keepdims=True) * 0.3, 3, axis=2)
    differs = gaps > threshold.levels
    strength = np.minimum(gaps[differs] / 64, 1)[:, None]
    image[differs] = _SLIGHT + (_STRONG - _SLIGHT) * strength
    return image.astype(np.uint8)
