"""MATL: a shader, with constants and textures that bind to it by the hashes of their names."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.flat import FlatFile, Schema
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.refs import NO_ASSET, AssetRef

BLENDED_QUEUE = 2


@dataclass(kw_only=True)
class Constant:
    name_hash: int
    offset: int
    size: int


@dataclass(kw_only=True)
class TextureBinding:
    texture: AssetRef | None
    name_hash: int


@dataclass(eq=False, kw_only=True)
class MaterialAsset(FlatFile):
    version: int = 2
    old_shader: AssetRef | None = None
    queue: int = 0
    constants: list[Constant] = field(default_factory=list)
    old_textures: list[TextureBinding] | None = None
    values: Buffer = b""
    new_shader: AssetRef | None = None
    new_textures: list[TextureBinding] | None = None

    @property
    def shader(self) -> AssetRef:
        return self.new_shader or self.old_shader or NO_ASSET

    @property
    def textures(self) -> list[TextureBinding]:
        return self.new_textures or self.old_textures or []

    @property
    def blended(self) -> bool:
        return self.queue & 0xFF == BLENDED_QUEUE

    def constant_bytes(self) -> dict[int, bytes]:
        """The value of each constant by the hash of its name."""
        found = {}
        for each in self.constants:
            if each.offset + each.size > len(self.values):
                raise FormatError(f"constant {each.name_hash:#010x} lies outside the values")
            found[each.name_hash] = bytes(self.values[each.offset : each.offset + each.size])
        return found


_SCHEMA = Schema("material.fbs", MaterialAsset, Constant, TextureBinding, AssetRef)
read_material = _SCHEMA.read
write_material = _SCHEMA.write


def build_material(
    shader: AssetRef,
    constants: Mapping[str, bytes],
    textures: Mapping[str, AssetRef],
    *,
    blended: bool = False,
    old_generation: bool = False,
) -> MaterialAsset:
    """Build a material. Constants are named `<block>.<member>`, and hold f32 or i32 bytes."""
    material = MaterialAsset(
        queue=BLENDED_QUEUE if blended else 0, values=b"".join(constants.values())
    )
    offset = 0
    for name, value in constants.items():
        material.constants.append(Constant(name_hash=h32(name), offset=offset, size=len(value)))
        offset += len(value)
    bindings = [TextureBinding(texture=ref, name_hash=h32(name)) for name, ref in textures.items()]
    if old_generation:
        material.version, material.old_shader, material.old_textures = 0, shader, bindings
    else:
        material.new_shader, material.new_textures = shader, bindings
    return material
