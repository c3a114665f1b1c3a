"""Small scenes for the renderer's tests. From FRONT, the plane z = 0 spans −1 to 1 upwards."""

import numpy as np

from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.codecs.images import open_texture, to_png
from hslview.formats.material import ADDITIVE_BLEND, ALPHA_BLEND, Material, RenderState
from hslview.formats.scene import Instance, Mesh, Node, Scene
from hslview.formats.support.colour import to_linear, to_srgb
from hslview.viewer.camera import Camera
from hslview.viewer.project import Project

CAMERA = Camera((0, 0, 1), (0, 0, 0), 90)
SIZE = (96, 96)
FRONT = {
    "camera_position": CAMERA.position,
    "camera_focal_point": CAMERA.focal_point,
    "camera_view_angle": CAMERA.view_angle,
    "resolution": SIZE,
}

BLACK, WHITE = (0, 0, 0), (255, 255, 255)
RED, GREEN, BLUE, AMBER = (220, 40, 40), (40, 190, 70), (50, 80, 230), (200, 120, 40)
BLENDED = RenderState(blend=ALPHA_BLEND, depth_write=False)
ADDED = RenderState(blend=ADDITIVE_BLEND, depth_write=False)


def linear(colour):
    return to_linear(np.array(colour) / 255)


def encoded(light):
    return np.rint(255 * to_srgb(np.clip(light, 0, 1)))


def paint(colour, alpha=1.0, **fields):
    return Material(colour=np.append(linear(colour), alpha), **fields)


def png(texels, name="picture.png"):
    return open_texture(to_png(np.array(texels, np.uint8)), name)


def tiles(rows, size=24):
    """Each colour as a square of `size` texels, which any ASTC footprint nearly keeps."""
    return png(np.array(rows).repeat(size, axis=0).repeat(size, axis=1))


def quadrants():
    return tiles([[RED, GREEN], [BLUE, AMBER]])


def sheet(x=0.0, y=0.0, z=0.0, half=0.75, *, columns=1, **fields):
    """A rectangle facing +Z: its top row of vertices, then its bottom row."""
    v, u = np.mgrid[0:1:2j, 0 : 1 : (columns + 1) * 1j].reshape(2, -1)
    across, up = np.broadcast_to(half, 2)
    positions = np.column_stack([x + across * (2 * u - 1), y + up * (1 - 2 * v), z + 0 * u])
    cell = np.array([[0, columns + 1, 1], [1, columns + 1, columns + 2]])
    triangles = (np.arange(columns)[:, None, None] + cell).reshape(-1, 3)
    fields.setdefault("uv", np.column_stack([u, v]))
    arrays = {k: np.asarray(a, "u2" if k == "joints" else "f4") for k, a in fields.items()}
    return Mesh(positions=positions.astype("f4"), triangles=triangles.astype("u4"), **arrays)


def turned_away(mesh):
    mesh.triangles = mesh.triangles[:, ::-1].copy()
    return mesh


def thing(name, mesh, material, **fields):
    return Instance(name=name, mesh=mesh, material=material, **fields)


def node(translation=(0, 0, 0), **fields):
    arrays = {k: np.array(v, float) if isinstance(v, tuple) else v for k, v in fields.items()}
    return Node(translation=np.array(translation, float), **arrays)


def keys(*values, loop=2.0, interpolation=Interpolation.LINEAR, **fields):
    """Spread evenly over the loop."""
    times = np.linspace(0, loop, len(values))
    values = np.array(values, float).reshape(len(values), -1)
    return Track(times=times, values=values, loop=loop, interpolation=interpolation, **fields)


def about_z(degrees):
    return 0.0, 0.0, np.sin(np.radians(degrees) / 2), np.cos(np.radians(degrees) / 2)


def scene_of(*instances, channels=(), **fields):
    clips = [Clip(name="play", channels=[Channel(*each) for each in channels])] if channels else []
    return Scene(
        format="gltf",
        name="test",
        needs_porting=True,
        instances=[*instances],
        clips=clips,
        **fields,
    )


def at(picture, x, y):
    """The pixel of a FRONT picture that shows (x, y, 0)."""
    height, width = picture.shape[:2]
    return picture[int((1 - y) * height / 2), int(width / 2 + x * height / 2)].astype(int)


def largest_difference(a, b):
    return np.abs(np.asarray(a, int) - np.asarray(b, int)).max()


def preview_cook(scene):
    return Project([scene]).cooked()
