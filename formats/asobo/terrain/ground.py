"""Putting terrain and roads under a placed scene, and the first camera above them."""

from itertools import compress

import numpy as np

from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import NOT_SHOWN, Library
from hslview.formats.asobo.terrain import roads
from hslview.formats.asobo.terrain.maps import WORLD_SIZE, HeightMap
from hslview.formats.asobo.terrain.rings import Terrain
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Place, Scene, Viewpoint
from hslview.formats.support.arrays import Floats

_LANDSCAPE_DISTANCE = 1000  # metres from the focus to the first camera
_NEIGHBOURHOOD = 2000  # metres; meshes of a sub-world that lie farther off are not framed
_CAMERA_RISE = 0.35  # over its distance; the horizon stays in view
_CLEARANCE = 0.1  # likewise, of the line of sight over the ground


def add_ground(
    library: Library,
    scene: Scene,
    generator: StoredObject,
    visitors: list[Instance],
    focus: tuple[float, float] | None,
) -> None:
    """Add a GenWorld_Z's terrain and roads, most finely about `focus`.

    Without one, that is where `visitors`, the meshes of a sub-world, stand; else the middle one of
    the world's own meshes; else the road that is nearest to the middle of the map.
    """
    fields, name = library.fields(generator), library.label(generator)
    if fields is None:
        return
    first_map = next(iter(fields["maps"].tolist()), 0)
    height_map = library.make(_height_map, library.find(first_map, "Binary_Z"))
    if height_map is None:
        library.note(NOT_SHOWN, "with no height map, terrain and roads are not drawn", name)
        return
    network = library.make(roads.read_roads, library.find(fields["roads"], "GwRoad_Z")) or {}

    target, distance = np.array([0, -np.inf, 0]), float(_LANDSCAPE_DISTANCE)
    if focus is not None:
        if len(focus) != 2 or not np.isfinite(focus).all():
            raise HslviewError("--terrain-focus must be X,Z in metres")
        target[::2] = np.clip(focus, -WORLD_SIZE / 2, WORLD_SIZE / 2)
    elif visitors:
        target, radius = _gathering(scene, visitors)
        distance = max(2 * radius, 5)
    elif scene.instances:
        target[::2] = _gathering(scene, scene.instances)[0][::2]
    elif network:
        points = np.concatenate([lines.points for lines in network.values()])
        target[::2] = points[np.hypot(*points.T).argmin()]

    terrain = Terrain(height_map, target[::2])
    mesh = terrain.mesh("terrain")
    scene.instances.append(Instance(name=mesh.name, mesh=mesh, material=Material(name=mesh.name)))
    scene.instances += roads.drape(network, terrain)
    x, z = target[::2].tolist()
    (ground,) = terrain.height_at(np.array([(x, z)]))
    if visitors and focus is None and (depth := ground - target[1]) > distance / 2:
        what = f"the sub-world lies {depth:,.0f} m under this ground, which hides it"
        library.note(NOT_SHOWN, f"{what}; open it alone, or with its own main file", name)
    target[1] = max(target[1], ground)
    scene.spawn = Place(position=np.array([x, ground, z]))
    scene.first_view = _view_of(target, distance, terrain)
    above = np.array([0, mesh.positions[:, 1].max() + 0.9 * WORLD_SIZE, 0])
    scene.viewpoints.append(Viewpoint(name="map", position=above, focal_point=np.zeros(3)))
    scene.details["terrain"] = {
        "samples": list(height_map.samples.shape[::-1]),
        "focus": [x, z],
        "spacings": terrain.spacings,
    }
    what = "the rock, canyons, road beds, water and plants that the game generates are not drawn"
    library.note(NOT_SHOWN, f"{what}, so objects can be metres off the ground", name)
    if len(terrain.spacings) > 1:
        what = f"the terrain is fine about x = {x:.0f}, z = {z:.0f}, and coarser farther off"
        library.note(NOT_SHOWN, f"{what}; --terrain-focus=X,Z moves that point", name)


def _height_map(library: Library, stored: StoredObject) -> HeightMap:
    return HeightMap.of(stored.fields())


def _gathering(scene: Scene, instances: list[Instance]) -> tuple[Floats, float]:
    """Return the centre and radius of the meshes near the middle one; strays are left out."""
    poser = Poser(scene)
    corners = np.array([each.mesh.positions[0] for each in instances])  # one stands for each mesh
    worlds = poser.start[[each.node for each in instances]]
    places = np.einsum("nij,nj->ni", worlds[:, :3, :3], corners) + worlds[:, :3, 3]
    middle = places[np.linalg.norm(places - np.median(places, axis=0), axis=1).argmin()]
    near = np.linalg.norm(places - middle, axis=1) < _NEIGHBOURHOOD
    boxes = poser.bounds(compress(instances, near))
    low, high = boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)
    return (low + high) / 2, float(np.linalg.norm(high - low) / 2)


def _view_of(target: Floats, distance: float, terrain: Terrain) -> Viewpoint:
    """Look at a point from the south, or from the north at the south edge, over any hill."""
    way = -1 if target[2] + distance > WORLD_SIZE / 2 else 1
    steps = np.linspace(0, distance, 65)[1:]
    ground = terrain.height_at(target[::2] + steps[:, None] * (0, way))
    rise = max(((ground - target[1]) / steps).max() + _CLEARANCE, _CAMERA_RISE)
    position = target + distance * np.array([0, rise, way])
    return Viewpoint(name="", position=position, focal_point=target)
