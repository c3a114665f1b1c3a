"""A lone image or texture file, put on a quad so that it can be looked at."""

from dataclasses import replace

import numpy as np

from hslview.formats.codecs import images
from hslview.formats.material import ALPHA_BLEND, Material, RenderState, Sampler, Wrap
from hslview.formats.reading.archive import Source
from hslview.formats.scene import EYE_HEIGHT, Instance, Mesh, Place, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.texture import Texture

_CORNERS = np.array([(0, 0), (0, 1), (1, 1), (1, 0)], np.float32)
_SKY_DISTANCE = 100
# For each face of a cube: where it lies, and the ways in which u and v grow on it.
_CUBE_FACES = {
    "+X": ((1, 0, 0), (0, 0, -1), (0, -1, 0)),
    "-X": ((-1, 0, 0), (0, 0, 1), (0, -1, 0)),
    "+Y": ((0, 1, 0), (1, 0, 0), (0, 0, 1)),
    "-Y": ((0, -1, 0), (1, 0, 0), (0, 0, -1)),
    "+Z": ((0, 0, 1), (1, 0, 0), (0, -1, 0)),
    "-Z": ((0, 0, -1), (-1, 0, 0), (0, -1, 0)),
}


def recognise(source: Source) -> bool:
    return source.data is not None and images.is_texture(source.data)


def read(source: Source) -> Scene:
    assert source.data is not None
    return texture_scene(images.open_texture(source.data, source.name), "texture")


def texture_scene(texture: Texture, format: str) -> Scene:
    """Make a scene of the texture on a quad that faces +Z, or of a cube map as the sky."""
    details = {
        "texture": {
            "width": texture.width,
            "height": texture.height,
            "format": texture.format_name,
            "levels": len(texture.levels),
            "faces": texture.faces,
        }
    }
    scene = Scene(format=format, name=texture.name, details=details)
    if texture.faces == len(_CUBE_FACES):
        scene.instances = sky_faces(texture)
        scene.spawn = Place()
    else:
        half = np.array([texture.width, texture.height]) / max(texture.width, texture.height)
        axes = np.array([(0, EYE_HEIGHT, 0), (half[0], 0, 0), (0, -half[1], 0)])
        state = RenderState(blend=ALPHA_BLEND, cull=False, depth_write=False)
        scene.instances = [_quad(texture, axes, state)]
    return scene


def cube_face(texture: Texture, index: int) -> Texture:
    """One face of a cube as a flat texture."""
    sizes = [len(level) // texture.faces for level in texture.levels]
    levels = [
        level[index * size : (index + 1) * size]
        for level, size in zip(texture.levels, sizes, strict=True)
    ]
    name = f"{texture.name} {list(_CUBE_FACES)[index]}"
    return replace(texture, name=name, levels=levels, faces=1)


def sky_faces(texture: Texture) -> list[Instance]:
    """A cube map on six quads around the origin."""
    faces = np.array(list(_CUBE_FACES.values()), float) * _SKY_DISTANCE
    return [
        replace(_quad(cube_face(texture, index), axes, RenderState(cull=False)), sky=True)
        for index, axes in enumerate(faces)
    ]


def _quad(texture: Texture, axes: Floats, state: RenderState) -> Instance:
    """Make a textured quad. `axes` is its centre, and the steps to its right and bottom edges."""
    name = texture.name or "texture"
    mesh = Mesh(
        name=name,
        positions=(axes[0] + (_CORNERS * 2 - 1) @ axes[1:]).astype(np.float32),
        triangles=np.array([(0, 1, 2), (0, 2, 3)], np.uint32),
        uv=_CORNERS,
    )
    sampler = Sampler(wrap_u=Wrap.CLAMP, wrap_v=Wrap.CLAMP)
    material = Material(name=name, texture=texture, sampler=sampler, state=state)
    return Instance(name=name, mesh=mesh, material=material)
