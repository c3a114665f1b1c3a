"""GwRoad_Z: polylines in x and z, as ribbons that lie on the terrain."""

from typing import NamedTuple

import numpy as np

from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, NOT_SHOWN, Library
from hslview.formats.asobo.terrain.rings import Terrain
from hslview.formats.material import Material, RenderState
from hslview.formats.reading import limits
from hslview.formats.scene import Instance, Mesh
from hslview.formats.support.arrays import Bools, Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE


class RoadStyle(NamedTuple):
    name: str
    width: float  # metres; the game keeps its own in the executable
    colour: int  # sRGB, as 0xRRGGBB


_STYLES = {
    4: RoadStyle("path", 2.5, 0xFFF4D0),
    5: RoadStyle("path", 4, 0xFFE070),
    6: RoadStyle("dirt", 5, 0xF0A040),
    7: RoadStyle("dirt", 5, 0xD87020),
    8: RoadStyle("dirt", 6, 0xA04818),
    9: RoadStyle("dirt", 8, 0x682C10),
    10: RoadStyle("narrow tarmac", 6, 0x8898B8),
    11: RoadStyle("tarmac", 9, 0x404860),
    12: RoadStyle("tarmac", 12, 0x202028),
    13: RoadStyle("dirt track", 8, 0xE880B0),
    15: RoadStyle("tarmac track", 12, 0x7040C0),
    16: RoadStyle("flat track", 8, 0x30B8D8),
    18: RoadStyle("highway", 30, 0xE02828),
}
_UNKNOWN = RoadStyle("unknown", 6, 0xFF00FF)
_NOT_ROADS = {**dict.fromkeys(range(4), "shortcuts"), 14: "river beds", 17: "bridges"}
_TYPE = 0x7F  # the top bit marks a shortcut

_LONGEST_STEP = 40  # metres between the points of a ribbon, or half the terrain's spacing if less
_MOST_ADDED_POINTS = 1_000_000  # by one subdivision of all roads; past it, the steps grow
_LIFT, _LIFT_PER_TYPE = 0.2, 0.01  # metres above the ground; where roads cross, one type wins


class Polylines(NamedTuple):
    points: Floats  # (n, 2): x and z
    joined: Bools  # (n,): whether a segment leads from each point to the next


def read_roads(library: Library, stored: StoredObject) -> dict[int, Polylines]:
    """Return the roads that are drawn, by type."""
    by_type: dict[int, list[bytes]] = {}
    for road in stored.fields()["roads"]:
        if road["count"] > 1:
            by_type.setdefault(road["type"] & _TYPE, []).append(road["points"].tobytes())
    limits.ROAD_POINTS.check(sum(len(road) for each in by_type.values() for road in each) // 5)
    for kind in sorted(by_type):
        if kind in _NOT_ROADS:
            library.note(NOT_SHOWN, "these types of road are not drawn", _NOT_ROADS[kind])
            del by_type[kind]
        elif kind not in _STYLES:
            library.note(APPROXIMATED, "an unknown type of road is magenta", f"type {kind}")
    found = {kind: _polylines(by_type[kind]) for kind in sorted(by_type)}
    return {kind: lines for kind, lines in found.items() if lines.joined.any()}


def _polylines(roads: list[bytes]) -> Polylines:
    """Unpack points of 5 big-endian bytes: x, then z, each 20 signed bits of quarter metres."""
    padded = np.pad(np.frombuffer(b"".join(roads), np.uint8).reshape(-1, 5), ((0, 0), (0, 3)))
    words = padded.view(">i8")
    points = np.hstack([words >> 44, words << 20 >> 44]) / 4
    joined = np.ones(len(points), bool)
    joined[np.cumsum([len(road) // 5 for road in roads]) - 1] = False
    repeats = joined & (points == np.roll(points, -1, axis=0)).all(axis=1)  # have no direction
    return Polylines(points[~repeats], joined[~repeats])


def drape(roads: dict[int, Polylines], terrain: Terrain) -> list[Instance]:
    """Make one mesh for each type of road."""
    instances = []
    for kind, lines in roads.items():
        style, most = _STYLES.get(kind, _UNKNOWN), _MOST_ADDED_POINTS // len(roads)
        lines = _subdivided(lines, _LONGEST_STEP, most)
        lines = _subdivided(lines, terrain.spacing_at(lines.points) / 2, most)
        name = f"road {kind} ({style.name})"
        mesh = _ribbons(name, lines, style.width, terrain)
        mesh.positions[:, 1] += _LIFT + _LIFT_PER_TYPE * kind
        colour = np.append(LINEAR_OF_BYTE[list(style.colour.to_bytes(3))], 1.0)
        # A hairpin bend folds its ribbon over.
        material = Material(name=name, colour=colour, state=RenderState(cull=False))
        instances.append(Instance(name=name, mesh=mesh, material=material))
    return instances


def _segments(lines: Polylines) -> tuple[Floats, Floats]:
    """Return the step from each point to the next and its length; both are 0 at a road's end."""
    steps = (np.roll(lines.points, -1, axis=0) - lines.points) * lines.joined[:, None]
    return steps, np.hypot(*steps.T)


def _subdivided(lines: Polylines, longest: float | Floats, most_added: int) -> Polylines:
    steps, lengths = _segments(lines)
    wanted = np.maximum(np.ceil(lengths / longest) - 1, 0)
    pieces = 1 + (wanted * min(most_added / max(wanted.sum(), 1), 1)).astype(np.intp)
    owners = np.repeat(np.arange(len(pieces)), pieces)
    shares = (np.arange(len(owners)) - (np.cumsum(pieces) - pieces)[owners]) / pieces[owners]
    return Polylines(lines.points[owners] + steps[owners] * shares[:, None], lines.joined[owners])


def _ribbons(name: str, lines: Polylines, width: float, terrain: Terrain) -> Mesh:
    """Give each point a vertex to its left and one to its right, both on the ground."""
    across = _mitres(lines) * (width / 2)
    edges = np.stack([lines.points - across, lines.points + across], axis=1).reshape(-1, 2)
    heights = terrain.height_at(edges)
    lefts = 2 * np.flatnonzero(lines.joined).astype(np.uint32)

    # A crease in the ground can break through a quad. It does so by at most twice as much as at
    # the middle of a side or of the diagonal, so the quad is raised by that.
    rise = np.zeros(len(lines.points))
    for start, end in ((lefts, lefts + 2), (lefts + 1, lefts + 3), (lefts, lefts + 3)):
        ground = terrain.height_at((edges[start] + edges[end]) / 2)
        buried = 2 * ground - heights[start] - heights[end]
        rise[lines.joined] = np.maximum(rise[lines.joined], buried)
    heights += np.repeat(np.maximum(rise, np.roll(rise, 1)), 2)

    return Mesh(
        name=name,
        positions=np.stack([edges[:, 0], heights, edges[:, 1]], axis=1, dtype=np.float32),
        triangles=(lefts[:, None] + np.array([0, 1, 3, 0, 3, 2], np.uint32)).reshape(-1, 3),
    )


def _mitres(lines: Polylines) -> Floats:
    """Return the step to the right at each point that keeps a ribbon's edge 1 from its middle."""
    steps, lengths = _segments(lines)
    leaving = steps / np.maximum(lengths, 1e-9)[:, None]
    arriving = np.roll(leaving, 1, axis=0)
    sides = np.maximum(lines.joined.astype(int) + np.roll(lines.joined, 1), 1)
    mean = (leaving + arriving) / sides[:, None]  # as long as the cosine of half the turn
    ahead = mean / np.maximum(np.einsum("ni,ni->n", mean, mean), 0.25)[:, None]  # no long spikes
    return ahead[:, ::-1] * (-1, 1)
