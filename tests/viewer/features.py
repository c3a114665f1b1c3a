"""One scene for each shading and animation feature, with colours worked out from its numbers.

Each function gives the scene and, for points of the plane z = 0, the colour there at MOMENT.
"""

import numpy as np

from hslview.formats.animation import Interpolation
from hslview.formats.codecs.images import from_pixels
from hslview.formats.material import Material, RenderState, Sampler, Wrap
from hslview.formats.scene import Fog, Lightmap, Skin, Vat
from hslview.formats.texture import Encoding, Texture
from tests.viewer.scenes import (
    ADDED,
    AMBER,
    BLACK,
    BLENDED,
    BLUE,
    GREEN,
    RED,
    WHITE,
    about_z,
    encoded,
    keys,
    linear,
    node,
    paint,
    png,
    quadrants,
    scene_of,
    sheet,
    thing,
    tiles,
    turned_away,
)

MOMENT = 0.5
FEATURES = {}


def feature(build):
    FEATURES[build.__name__] = build
    return build


def corners(*colours):
    return dict(zip([(-0.4, 0.4), (0.4, 0.4), (-0.4, -0.4), (0.4, -0.4)], colours, strict=True))


@feature
def texture():
    scene = scene_of(thing("sheet", sheet(), Material(texture=quadrants())))
    return scene, corners(RED, GREEN, BLUE, AMBER) | {(0.9, 0): BLACK}


@feature
def colour_factor():
    factor = np.array([0.5, 1, 0.25, 1])
    scene = scene_of(thing("sheet", sheet(), Material(texture=quadrants(), colour=factor)))
    return scene, corners(*(encoded(linear(c) * factor[:3]) for c in (RED, GREEN, BLUE, AMBER)))


@feature
def vertex_colours():
    mesh = sheet(colours=[(1, 0, 0, 1), (0, 0, 1, 1)] * 2)
    share = 36.5 / 72  # the centre of the pixel, across a sheet 72 pixels wide
    return scene_of(thing("sheet", mesh, Material())), {(0, 0): encoded([1 - share, 0, share])}


@feature
def cut_out():
    holes = tiles([[(*RED, 255), (*GREEN, 200)], [(*BLUE, 160), (*AMBER, 0)]])
    scene = scene_of(
        thing("leaf", sheet(), Material(texture=holes, alpha_cutoff=0.7)),
        thing("wall", sheet(z=-1, half=2), paint(WHITE)),
    )
    return scene, corners(RED, GREEN, WHITE, WHITE)


@feature
def opaque_ignores_alpha():
    faint = tiles([[(*RED, 128), (*GREEN, 20)], [(*BLUE, 255), (*AMBER, 60)]])
    scene = scene_of(thing("sheet", sheet(), Material(texture=faint)))
    return scene, corners(RED, GREEN, BLUE, AMBER)


def _over_a_wall(state):
    return scene_of(
        thing("glass", sheet(half=0.5), paint(RED, 0.25, state=state)),
        thing("wall", sheet(x=1, z=-1, half=(1, 1.5)), paint(BLUE)),
    )


@feature
def alpha_blend():
    mixed = encoded(0.25 * linear(RED) + 0.75 * linear(BLUE))
    return _over_a_wall(BLENDED), {(0.3, 0): mixed, (-0.3, 0): encoded(0.25 * linear(RED))}


@feature
def additive():
    return _over_a_wall(ADDED), {(0.3, 0): encoded(0.25 * linear(RED) + linear(BLUE))}


@feature
def wrap_modes():
    stripes, uv = tiles([[RED, GREEN]]), [(0, 0), (2, 0), (0, 1), (2, 1)]
    bands = [
        thing(
            wrap.value,
            sheet(y=y, half=(0.75, 0.25), uv=uv),
            Material(texture=stripes, sampler=Sampler(wrap_u=wrap)),
        )
        for wrap, y in ((Wrap.REPEAT, 0.625), (Wrap.CLAMP, 0), (Wrap.MIRROR, -0.625))
    ]
    rows = {0.6: (RED, GREEN), 0: (GREEN, GREEN), -0.6: (GREEN, RED)}  # at u = 1.25 and 1.75
    points = {(x, y): c for y, row in rows.items() for x, c in zip((0.19, 0.56), row, strict=True)}
    return scene_of(*bands), points


@feature
def nearest_filter():
    material = Material(texture=png([[RED, BLUE]]), sampler=Sampler(nearest=True))
    return scene_of(thing("sheet", sheet(), material)), {(-0.02, 0): RED, (0.02, 0): BLUE}


@feature
def uv_transform():
    turn = np.array([[0.0, 1, 0], [-1, 0, 1]])  # (u, v) reads (v, 1 − u)
    scene = scene_of(thing("sheet", sheet(), Material(texture=quadrants(), uv_transform=turn)))
    return scene, corners(BLUE, RED, AMBER, GREEN)


@feature
def faces():
    both = RenderState(cull=False)
    scene = scene_of(
        thing("front", sheet(-0.5, 0.5, half=0.25), paint(RED)),
        thing("back", turned_away(sheet(0.5, 0.5, half=0.25)), paint(GREEN)),
        thing("two-sided", turned_away(sheet(-0.5, -0.5, half=0.25)), paint(BLUE, state=both)),
        thing("mirrored", sheet(-0.5, -0.5, half=0.25), paint(AMBER), node=0, mirrored=True),
        nodes=[node(scale=(-1, 1, 1))],
    )
    return scene, corners(RED, BLACK, BLUE, AMBER)


@feature
def lightmap():
    mesh = sheet(uv2=[(0, 0), (1, 0), (0, 1), (1, 1)])
    atlas = tiles([[BLACK, BLACK, (128,) * 3, (64,) * 3]])
    light = Lightmap(
        texture=atlas, gain=np.full(3, 2.0), scale=np.array([0.4, 1]), offset=np.array([0.55, 0])
    )
    scene = scene_of(thing("sheet", mesh, paint(AMBER), lightmap=light))
    lit = {(x, 0): encoded(2 * linear(AMBER) * linear(v)) for x, v in ((-0.4, 128), (0.4, 64))}
    return scene, lit


@feature
def float_texture():
    glow = from_pixels("glow", np.full((24, 24, 3), (4, 1, 0.25), np.float16))
    material = Material(texture=glow, colour=np.array([0.2, 0.2, 0.2, 1]))
    return scene_of(thing("sheet", sheet(), material)), {(0, 0): encoded([0.8, 0.2, 0.05])}


@feature
def fog():
    haze = Fog(colour=np.append(linear(WHITE), 0.8), start=2, density=0.1)
    scene = scene_of(
        thing("near", sheet(-0.5, half=0.25), paint(RED)),
        thing("far", sheet(z=-11, half=1.5), paint(RED)),
        fog=haze,
    )
    cover = 0.8 * (1 - np.exp(-0.1 * (np.linalg.norm([12, 1.5, 1.5]) - 2)))  # at its vertices
    return scene, {(-0.5, 0): RED, (0, 0): encoded(linear(RED) * (1 - cover) + cover)}


@feature
def sky():
    """It is nearer than the sheet as stored, and yet behind it."""
    scene = scene_of(
        thing("sky", sheet(z=-0.25, half=0.25), Material(texture=quadrants()), sky=True),
        thing("sheet", sheet(z=-3, half=1), paint(WHITE)),
    )
    return scene, corners(RED, GREEN, BLUE, AMBER) | {(0, 0): WHITE}


@feature
def cube_texture():
    sides = np.array([(*c, 255) for c in (RED, GREEN, BLUE, AMBER, WHITE, WHITE)], np.uint8)
    level = sides.repeat(24 * 24, axis=0).tobytes()
    cube = Texture(
        name="cube", width=24, height=24, encoding=Encoding.RGBA8, levels=[level], faces=6
    )
    scene = scene_of(thing("sheet", sheet(z=-0.25, half=1.25), Material(texture=cube)))
    return scene, {(0.7, 0): RED, (-0.7, 0): GREEN, (0, 0.7): BLUE, (0, -0.7): AMBER, (0, 0): WHITE}


@feature
def interpolation():
    """A quarter of the way from x = −0.75 to 0.75; the cubic has then eased 5/32 of it."""
    rows = {Interpolation.STEP: 0.5, Interpolation.LINEAR: 0, Interpolation.CUBIC: -0.5}
    channels = []
    for index, (kind, y) in enumerate(rows.items()):
        flat = np.zeros((3, 2, 3)) if kind is Interpolation.CUBIC else None
        path = (-0.75, y, 0), (0.75, y, 0), (-0.75, y, 0)
        track = keys(*path, loop=4, interpolation=kind, tangents=flat)
        channels.append((index, "translation", track))
    dots = [
        thing(kind.value, sheet(half=(0.0625, 0.125)), paint(colour), node=index)
        for index, (kind, colour) in enumerate(zip(rows, (RED, GREEN, BLUE), strict=True))
    ]
    scene = scene_of(*dots, nodes=[node() for _ in rows], channels=channels)
    return scene, {(-0.75, 0.5): RED, (-0.375, 0): GREEN, (-0.75 + 1.5 * 5 / 32, -0.5): BLUE}


@feature
def hierarchy():
    """The parent has turned by 90° and the child has grown to twice its size."""
    turn = keys(*(about_z(a) for a in (0, 120, 240, 360)), interpolation=Interpolation.SLERP)
    scene = scene_of(
        thing("moon", sheet(half=0.125), Material(texture=quadrants()), node=1),
        nodes=[node(), node((0.5, 0, 0), parent=0)],
        channels=[(0, "rotation", turn), (1, "scale", keys((1, 1, 1), (3, 3, 3), (1, 1, 1)))],
    )
    return scene, {(-0.17, 0.33): RED, (-0.17, 0.67): GREEN, (0.17, 0.33): BLUE, (0.5, 0): BLACK}


def _raised_by_a_half(**fields):
    """A bar whose middle has risen by 1/6 and whose right end by 1/2."""
    scene_fields = {key: fields.pop(key) for key in ("nodes", "channels") if key in fields}
    scene = scene_of(thing("bar", material=paint(GREEN), **fields), **scene_fields)
    inside = dict.fromkeys([(-0.7, 0), (0, 0.07), (0, 0.27), (0.7, 0.37), (0.7, 0.57)], GREEN)
    return scene, inside | dict.fromkeys([(0, 0.01), (0, 0.33), (0.7, 0.31), (0.7, 0.64)], BLACK)


def _bar(**fields):
    """Its sloping edges miss every pixel centre, where drivers could disagree."""
    return sheet(half=(0.75, 0.13), columns=2, **fields)


_RISE = np.array([(0, 0, 0), (0, 1 / 3, 0), (0, 1, 0)] * 2, np.float32)


@feature
def skin():
    weights = [(1, 0, 0, 0), (2 / 3, 1 / 3, 0, 0), (0, 1, 0, 0)] * 2  # exact in bytes too
    binds = np.tile(np.eye(4), (2, 1, 1))
    binds[:, 0, 3] = 0.75, -0.75
    return _raised_by_a_half(
        mesh=_bar(joints=[(0, 1, 0, 0)] * 6, weights=weights),
        skin=Skin(joints=np.array([0, 1]), inverse_binds=binds),
        nodes=[node((-0.75, 0, 0), name="root"), node((1.5, 0, 0), parent=0, name="tip")],
        channels=[(1, "translation", keys((1.5, 0, 0), (1.5, 1, 0), (1.5, 0, 0)))],
    )


@feature
def morph():
    weights = keys((0, 0), (0.5, 0.25), (0, 0))
    return _raised_by_a_half(mesh=_bar(morphs=[_RISE, 2 * _RISE]), morph_weights=weights)


@feature
def vat():
    mesh = _bar(uv2=[(column, 0) for column in range(6)])
    return _raised_by_a_half(mesh=mesh, vat=Vat(offsets=np.stack([0 * _RISE, _RISE]), skip=30))


@feature
def uv_scroll():
    scroll = keys((1, 0, 0, 0, 1, 0), (1, 0, 1, 0, 1, 0), loop=1)
    scene = scene_of(thing("water", sheet(), Material(texture=quadrants()), uv_track=scroll))
    return scene, corners(GREEN, RED, AMBER, BLUE)


@feature
def tint():
    fade = keys((1, 1, 1, 1), (0, 1, 0.5, 1), (1, 1, 1, 1))
    scene = scene_of(thing("lamp", sheet(), paint(AMBER), tint_track=fade))
    return scene, {(0, 0): encoded(linear(AMBER) * (0.5, 1, 0.75))}
