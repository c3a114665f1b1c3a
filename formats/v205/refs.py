"""How assets name one another, and the kinds that there are."""

from enum import IntEnum
from typing import NamedTuple

from hslview.formats.errors import FormatError


class AssetRef(NamedTuple):
    package: int  # an assigned id for the package folder
    ingestion: int  # an assigned id for the source file
    target: int  # h32 of the name of one product of that file

    def __bool__(self) -> bool:
        return any(self)

    def __str__(self) -> str:
        return f"{self.package}:{self.ingestion}:{self.target}"

    def to_json(self) -> dict[str, object]:
        return {
            "packageOrRemoteId": str(self.package),
            "ingestionId": str(self.ingestion),
            "targetId": self.target,
        }

    @staticmethod
    def from_json(value: object) -> "AssetRef":
        """Read a reference whose ids are numbers or decimal text. `null` and `{}` give NO_ASSET."""
        if value is None:
            return NO_ASSET
        if isinstance(value, dict):
            ids = [str(value.get(key, 0)) for key in _JSON_KEYS]
            if all(text.isdecimal() and len(text) <= 20 for text in ids):
                return AssetRef(*map(int, ids))
        raise FormatError("an asset reference is not three whole numbers")


NO_ASSET = AssetRef(0, 0, 0)
_JSON_KEYS = ("packageOrRemoteId", "ingestionId", "targetId")


def _code(letters: bytes) -> int:
    return int.from_bytes(letters, "little")


class AssetType(IntEnum):
    """The manifest's eight type bytes, by which the headset picks a loader."""

    TEMPLATE = _code(b"HRZNTMPL")
    TEXTURE = _code(b"RENDTXTR")
    SHADER = _code(b"RENDSHAD")
    MATERIAL = _code(b"MATLMATL")
    MESH = _code(b"RENDMESH")
    COLLIDER = _code(b"PHSX3MSH")
    SKELETON = _code(b"HZANSKEL")
    CLIP = _code(b"HZANANIM")
    SOUND = _code(b"FMODSND ")


TARGET_NAMES = {
    AssetType.TEMPLATE: "template",
    AssetType.TEXTURE: "tex",
    AssetType.SHADER: "shader",
    AssetType.MATERIAL: "material",
    AssetType.MESH: "mesh",
    AssetType.COLLIDER: "phys",
    AssetType.SKELETON: "hzanim_skel:Skeleton_0",
    AssetType.CLIP: "hzanim_anim:Take 001",
    AssetType.SOUND: "sound",
}
