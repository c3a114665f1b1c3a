"""A small home with one mesh of each kind, and ways to spoil or disguise a copy of it."""

import io
from dataclasses import replace

import numpy as np
import soundfile

from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.codecs.images import from_pixels
from hslview.formats.geometry.meshes import with_triangles, with_vertices
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import ALPHA_BLEND, Material, RenderState
from hslview.formats.scene import Instance, Lightmap, Mesh, Node, Place, Scene, Skin, Sound

LOOP = 2.0
KEYS = np.linspace(0, LOOP, 25)
TURN = KEYS / LOOP * 2 * np.pi


def sheet(cells=1, size=0.6, bulge=0.0):
    """Facing +Z."""
    u, v = (a.ravel() for a in np.meshgrid(*[np.linspace(0, 1, cells + 1)] * 2))
    depth = bulge * np.sin(np.pi * u) * v
    corner = np.arange((cells + 1) ** 2).reshape(cells + 1, -1)[:-1, :-1].ravel()
    steps = np.array([[0, 1, cells + 1], [1, cells + 2, cells + 1]])
    return Mesh(
        positions=np.column_stack([(u - 0.5) * size, (v - 0.5) * size, depth]).astype("f4"),
        triangles=(corner[:, None, None] + steps).reshape(-1, 3).astype("u4"),
        uv=np.column_stack([u, 1 - v]).astype("f4"),
    )


def pattern(name, seed, holes=False):
    """Blotches with fine grain on top: hard for ASTC, as photographs are."""
    random = np.random.default_rng(seed)
    blotches = random.uniform(20, 200, (6, 6, 4)).repeat(16, 0).repeat(16, 1)
    pixels = (blotches + random.uniform(-18, 18, (96, 96, 4))).astype(np.uint8)
    pixels[..., 3] = np.where(blotches[..., 3] < 110, 0, 255) if holes else 255
    return from_pixels(name, pixels)


def track(values, interpolation=Interpolation.LINEAR):
    values = np.column_stack(np.broadcast_arrays(*values)).astype(float)
    return Track(times=KEYS, values=values, loop=LOOP, interpolation=interpolation)


def garden():
    scene = Scene(format="v79-gltf", name="garden", needs_porting=True, spawn=Place())
    scene.clips.append(Clip(name="all"))

    def node(x, y, parent=-1, **tracks):
        place = np.array([x, y, -4.0 if parent < 0 else 0])
        scene.nodes.append(Node(parent=parent, translation=place))
        number = len(scene.nodes) - 1
        scene.clips[0].channels += [Channel(number, *item) for item in tracks.items()]
        return number

    def add(name, mesh, at, material=None, **extras):
        material = material or Material(texture=pattern(name, len(scene.instances)))
        scene.instances.append(Instance(name=name, mesh=mesh, material=material, node=at, **extras))

    def about_z(angles):
        return track([0, 0, np.sin(angles / 2), np.cos(angles / 2)], Interpolation.SLERP)

    floor = sheet(size=12)
    floor.positions = floor.positions[:, [0, 2, 1]] * np.float32([1, 1, -1])
    add("floor", floor, -1)
    add("sign", sheet(), node(-2, 2.4))
    add("twin", sheet(), node(-1, 2.4), scene.instances[1].material)
    add("rock", sheet(40, bulge=0.2), node(0, 2.4))
    add("leaf", sheet(), node(1, 2.4), Material(texture=pattern("leaf", 9, True), alpha_cutoff=0.5))
    blended = RenderState(blend=ALPHA_BLEND, depth_write=False, cull=False)
    add(
        "glass", sheet(), node(2, 2.4), Material(colour=np.array([0.2, 0.6, 1, 0.4]), state=blended)
    )
    rainbow = sheet(2)
    rainbow.colours = np.column_stack([rainbow.uv, 1 - rainbow.uv[:, :1], np.ones(9)]).astype("f4")
    add("rainbow", rainbow, node(-2, 1.5), Material())
    add("wheel", sheet(2, bulge=0.1), node(-1, 1.5, rotation=about_z(TURN)))
    add("buoy", sheet(), node(0, 1.5, translation=track([0, 1.5 + 0.15 * np.sin(TURN), -4])))

    flag = sheet(6)
    flag.morphs = (flag.uv[:, :1] ** 2 * np.float32([0, 0.1, 0.2]))[None]
    add("flag", flag, node(1, 1.5), morph_weights=track([np.sin(TURN)]))

    fish = sheet(6, bulge=0.05)
    fish.joints = np.tile(np.uint16([0, 1, 0, 0]), (49, 1))
    fish.weights = np.column_stack([1 - fish.uv[:, 0], fish.uv[:, 0], np.zeros((49, 2))]).astype(
        "f4"
    )
    body = node(2, 1.5)
    tail = node(0, 0, body, rotation=about_z(0.4 * np.sin(TURN)))
    skin = Skin(joints=np.array([body, tail]), inverse_binds=np.tile(np.eye(4), (2, 1, 1)))
    add("fish", fish, -1, skin=skin)

    add("water", sheet(), node(-1, 0.6), uv_track=track([1, 0, KEYS / LOOP, 0, 1, 0]))
    add("lamp", sheet(), node(1, 0.6), tint_track=track([0.6 + 0.3 * np.sin(TURN), 1, 1, 1]))
    return scene


def named(scene, name):
    return next(each for each in scene.instances if each.name == name)


def hum(hertz=220, format="WAV"):
    file = io.BytesIO()
    soundfile.write(
        file, 0.3 * np.sin(np.arange(8000) * hertz / 8000 * 2 * np.pi), 8000, format=format
    )
    return Sound(name="hum", data=file.getvalue(), volume=0.5)


def decals(scene, gap=0.0):
    """A red and a blue square of 8 cm that overlap, blended, with the blue one on top."""
    scene.nodes.append(Node(translation=np.array([0, 1.6, -4.0])))
    state = RenderState(blend=ALPHA_BLEND, depth_write=False)
    squares = []
    for name, colour, side in (("red", [1, 0, 0, 0.8], -1), ("blue", [0, 0, 1, 0.8], 1)):
        mesh = sheet(size=0.08)
        mesh.positions += np.float32([0.01 * side, 0, gap * side / 2])
        paint = Material(colour=np.array(colour), state=state)
        squares.append(Instance(name=name, mesh=mesh, material=paint, node=len(scene.nodes) - 1))
    return squares


def furnished(subject):
    """The garden's floor with a seat and a sound, and one of its meshes, "baked" or "decals"."""
    scene = garden()
    scene.seats, scene.sounds = [Place(position=np.array([2, 0.45, 1]), yaw=1)], [hum()]
    if subject == "baked":
        sign = named(scene, "sign")
        sign.name, sign.mesh.uv2 = subject, sign.mesh.uv[:, ::-1].copy()
        sign.lightmap = Lightmap(texture=pattern("light", 20), gain=np.full(3, 2.0))
    floor = replace(named(scene, "floor"), material=Material(colour=np.array([0.1, 0.2, 0.1, 1])))
    scene.instances = [floor, *(decals(scene) if subject == "decals" else [named(scene, subject)])]
    return scene


def retime(scene, name, change):
    """Replace the track that moves a mesh by `change` of it."""
    instance = named(scene, name)
    if instance.morph_weights:
        instance.morph_weights = change(instance.morph_weights)
        return
    node = instance.skin.joints[-1] if instance.skin else instance.node
    for channel in scene.clips[0].channels:
        if channel.node == node:
            channel.track = change(channel.track)


def still(old):
    return replace(old, values=np.tile(old.values[0], (len(old.times), 1)))


def faster(factor):
    return lambda old: replace(old, times=old.times / factor, loop=old.loop / factor)


def delayed(seconds):
    def change(old):
        times = np.unique(np.append((old.times + seconds) % old.loop, [0, old.loop]).round(9))
        return replace(old, times=times, values=old.sample(times - seconds))

    return change


def disguise(scene):
    """All that a faithful cook may do: rename, reorder, split, merge, unweld, double and pad."""
    random, poser = np.random.default_rng(1), Poser(scene)
    for instance in scene.instances:
        mesh = instance.mesh
        corners = np.roll(random.permutation(mesh.triangles), 1, axis=1).ravel()
        if instance.name in ("sign", "twin", "rock", "glass", "rainbow"):
            instance.mesh = with_vertices(mesh, corners, np.arange(len(corners)).reshape(-1, 3))

    present = {each.name: each for each in scene.instances}
    if (glass := present.get("glass")) and not glass.material.state.cull:
        both = np.concatenate([glass.mesh.triangles, glass.mesh.triangles[:, ::-1]])
        glass.mesh = replace(glass.mesh, triangles=both)
        glass.material.state = replace(glass.material.state, cull=True)
    if rock := present.get("rock"):
        halves = np.array_split(rock.mesh.triangles, 2)
        scene.instances.remove(rock)
        scene.instances += [replace(rock, mesh=with_triangles(rock.mesh, half)) for half in halves]
    sign, twin = present.get("sign"), present.get("twin")
    if sign and twin and sign.material is twin.material:
        padding = np.float32([[1e5, 0, 0], [1e5, 0.01, 0], [1e5, 0, 0.01]])
        positions = np.concatenate([poser.vertices(sign, 0), poser.vertices(twin, 0), padding])
        sign.mesh = Mesh(
            positions=positions.astype("f4"),
            triangles=np.arange(len(positions), dtype="u4").reshape(-1, 3),
            uv=np.concatenate([sign.mesh.uv, twin.mesh.uv, np.zeros((3, 2), "f4")]),
        )
        sign.node = -1
        scene.instances.remove(twin)

    scene.instances.reverse()
    for number, instance in enumerate(scene.instances):
        instance.name = f"m{number:03}"
    return scene
