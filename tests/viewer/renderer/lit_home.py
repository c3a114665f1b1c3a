"""Homes that are drawn by lit.vert and lit.frag, stored as from system 210 on: nameless, packed."""

import numpy as np

from hslview.formats.codecs import images
from hslview.formats.material import RenderState
from hslview.formats.v205.assets.layouts import POSITION, UV, UV2, Attribute, VertexLayout
from hslview.formats.v205.assets.mesh import build_mesh
from hslview.formats.v205.assets.probes import ProbesAsset, write_probes
from hslview.formats.v205.assets.shader import (
    Block,
    DescriptorKind,
    Member,
    MemberType,
    ShaderAsset,
    TextureSlot,
)
from hslview.formats.v205.assets.template import component, vector
from hslview.formats.v205.assets.texture import TextureAsset, build_texture
from hslview.formats.v205.refs import AssetRef
from tests.formats.v205.builders import Home, floats, overrides

LAYOUT = VertexLayout(id=1, attributes=[POSITION, Attribute(1, 0x22), Attribute(2, 0x23), UV, UV2])
SLOTS = ("lightmap", "BaseColor_Tx", "ORM_Tx", "Normal_Tx", "Emissive_Tx")
OPAQUE = RenderState()
_VEC2, _SAMPLER = 0x0308, 2  # both guessed
_BLOCKS = {
    "matParams": [
        ("tint", MemberType.VEC4, 0),
        ("incidentReflectivityF0", MemberType.FLOAT, 16),
        ("show", MemberType.INT, 32),
    ],
    "lightprobesParams": [("L00", MemberType.VEC3, 0), ("L1", MemberType.VEC3, 16)],
    "lightBakerParams": [("uvScale", _VEC2, 0), ("uvOffset", _VEC2, 8)],
}


def lit_shader(modules, state=OPAQUE):
    asset = ShaderAsset(textures=[TextureSlot(name=name) for name in SLOTS], layouts=[LAYOUT])
    for block, listed in _BLOCKS.items():
        members = [Member(name=name, type=kind, offset=offset) for name, kind, offset in listed]
        asset.blocks.append(Block(name=block, size=48, members=members))
    descriptors = [(DescriptorKind.BLOCK, index) for index in range(len(_BLOCKS))]
    descriptors += [(_SAMPLER, 0), *((DescriptorKind.TEXTURE, n) for n in range(len(SLOTS)))]
    asset.add_pass("depthOnly", b"", b"", [], state)
    asset.add_pass("forward", *modules, descriptors, state)
    return asset


def square():
    """2 m across, facing +Z, with both UV sets from 0 at the top left to 1."""
    corners = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], np.float32)
    uv = corners[:, :2] * (0.5, -0.5) + 0.5
    arrays = {"positions": corners, "normal": (0, 0, 1), "tangent": (1, 0, 0, -1)}
    triangles = np.array([(0, 1, 2), (0, 2, 3)])
    return build_mesh(LAYOUT, arrays | {"uv": uv, "uv2": uv}, triangles, material=b"")


def texture(texels, dtype=np.uint8):
    """One texel, a row or a picture. Bytes are stored in a format that is otherwise sRGB."""
    return build_texture(images.from_pixels("", np.array(texels, dtype, ndmin=3)))


def cube(faces, fading=(1,)):
    """A colour on each face, 8 texels across. Each mip level is multiplied by one of `fading`."""
    colours = np.column_stack([faces, np.ones(6)])
    levels = [np.repeat(colours * f, (8 >> level) ** 2, axis=0) for level, f in enumerate(fading)]
    texels = np.concatenate(levels).astype("<f2").tobytes()
    return TextureAsset(
        format=5, width=8, height=8, level_count=len(fading), faces=6, texels=texels
    )


class LitHome(Home):
    def __init__(self, modules, package="meta/test"):
        super().__init__(package)
        self._modules = modules

    def surface(self, constants=None, state=OPAQUE, **textures):
        plain = {
            "BaseColor_Tx": texture((255, 255, 255, 255)),
            "ORM_Tx": texture((255, 0, 0, 255)),
            "Normal_Tx": texture((0.5, 0.5, 1, 1), np.float16),
        }
        constants = {"matParams.tint": floats(1, 1, 1, 1)} | (constants or {})
        return self.material(lit_shader(self._modules, state), constants, plain | textures)

    def wall(self, material, *components, show=0, name="wall", **mesh_fields):
        listed = component("Material", materials=[material])
        shown = overrides({"matParams.show": (show, 0, 0, 0)})
        return self.entity(name, self.mesh(square(), **mesh_fields), listed, shown, *components)

    def lightmap(self, texels, scale=(1, 1), offset=(0, 0)):
        """The `lightingParams` of a Mesh component."""
        placement = {"lightmapUvScale": vector(scale), "lightmapUvOffset": vector(offset)}
        return {"lightMapTexture": self.add(texture(texels, np.float16))} | placement

    def skybox(self, **cubes):
        refs = {field: self.add(each) for field, each in cubes.items()}
        self.entity("sky", component("Skybox", **refs))

    def probes(self, ambient):
        data = write_probes(ProbesAsset(harmonics=[3.5449 * each for each in (*ambient, 9, 9, 9)]))
        ref = AssetRef(1, len(self.zip.entries), sum(data))
        kind = int.from_bytes(b"RENDLPRB", "little")
        self.zip.add_as(ref, kind, "meta/test/lightprobes_merged.lprb/probes", data)
