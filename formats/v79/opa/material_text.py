"""`.mat.txt` and `.asset` files. They look like YAML; the keys are known, the nesting is not."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading.json_fields import decode_text
from hslview.formats.reading.limits import LARGEST
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.v79.opa.container import Reference

FLAGS = ("Transparent", "Additive", "AlphaTest", "DoubleSided", "Unlit")

_KEY = re.compile(r"""(?:^[ \t-]*|[{,][ \t]*)["']?(\w+)["']?[ \t]*:""", re.MULTILINE)
_COMMENT = re.compile(r"(^|[ \t])#.*", re.MULTILINE)
_NUMBER = re.compile(
    r"(?<![\w.])[-+]?((\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?|\.?(inf|nan)\b)", re.IGNORECASE
)


@dataclass(kw_only=True)
class MaterialText:
    shader: str = ""
    flags: set[str] = field(default_factory=set)  # those of FLAGS that are true
    uniforms: dict[str, tuple[float, ...]] = field(default_factory=dict)  # names in lower case
    textures: dict[str, Reference] = field(default_factory=dict)

    def uniform(self, default: Floats, *names: str) -> Floats:
        """Return the first of these uniforms that is set, cut or padded to fit `default`."""
        stated = next((self.uniforms[name] for name in names if self.uniforms.get(name)), ())
        return np.concatenate([stated[: len(default)], default[len(stated) :]])


def read_material(data: Buffer) -> MaterialText:
    """Parse a `.mat.txt`. `Uniforms` and `Textures` open sections, and `Name` an item in one."""
    material = MaterialText()
    flags = {flag.lower(): flag for flag in FLAGS}
    section = item = ""
    pairs = list(_pairs(data))
    if not pairs:
        raise FormatError("it is empty, or is not text")
    for key, value in pairs:
        word = _word(value)
        if key in flags and word.lower() in ("true", "1", "yes"):
            material.flags.add(flags[key])
        elif key == "shader":
            material.shader = word
        elif key in ("uniforms", "textures"):
            section, item = key, ""
        elif key == "name":
            item = word.lower()
        elif section == "uniforms" and key == "value":
            material.uniforms[item] = _numbers(value)
        elif section == "textures" and key in ("id", "path"):
            slot = material.textures.get(item, Reference())
            material.textures[item] = (
                replace(slot, id=_id(word)) if key == "id" else replace(slot, path=word)
            )
    return material


def read_asset_id(data: Buffer) -> int:
    """Read the id in an `.asset` file; 0 if there is none."""
    return next((_id(_word(value)) for key, value in _pairs(data) if key == "assetid"), 0)


def _pairs(data: Buffer) -> Iterator[tuple[str, str]]:
    """Each key in lower case, with all the text up to the next."""
    text = _COMMENT.sub("", decode_text(data).replace("\r", "\n"))
    parts = _KEY.split(text)
    return zip(map(str.lower, parts[1::2]), parts[2::2], strict=True)


def _word(value: str) -> str:
    return value.strip().partition("\n")[0].strip("\"'}], \t\0\x1a")


def _id(word: str) -> int:
    return int(word) if re.fullmatch("[0-9]{1,20}", word) else 0


def _numbers(value: str) -> tuple[float, ...]:
    """Parse numbers in brackets or on dashed lines. Give none if any is not finite."""
    words = (found[0].lower() for found in _NUMBER.finditer(value))
    numbers = tuple(float(re.sub(r"\.(?=inf|nan)", "", word)) for word in words)
    return numbers if all(abs(number) <= LARGEST for number in numbers) else ()
