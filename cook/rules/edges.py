"""The rule that a player cannot walk off the edge of the world."""

from collections.abc import Iterator

import numpy as np

from hslview.cook.rules.home import CheckedHome
from hslview.cook.rules.rule import Evidence, Rule
from hslview.cook.rules.solids import has_ground
from hslview.formats.findings import Finding, Severity
from hslview.formats.geometry.walking import Obstacles, roam

EDGE_OF_WORLD = Rule(
    "edge-of-world",
    "A player can walk from the spawn to where no collider lies below.",
    "lets the player fall there",
    Evidence.GEOMETRY,
    severity=Severity.WARNING,
)

_NEAR, _FAR = 12, 60  # metres from the spawn; most walks end within the first, which is quick


def check_edges(home: CheckedHome) -> Iterator[Finding]:
    spawn = home.scene.spawn
    if spawn is None or not has_ground(home.scene, spawn):  # other rules say so
        return
    if any(entity.get("ColliderConvexMesh") for entity in home.entities):  # their shape is unknown
        return
    obstacles = Obstacles(home.scene.colliders)
    walk = roam(obstacles, spawn.position, _NEAR, until_edge=True)
    if walk.edge is None and walk.goes_on:
        widest = np.abs(obstacles.bounds - spawn.position)[..., ::2].max() + 1
        walk = roam(obstacles, spawn.position, min(widest, _FAR), until_edge=True)
    if walk.edge is not None and walk.area:
        where = "({:g}, {:g}, {:g})".format(*np.round(walk.edge, 1) + 0)
        yield EDGE_OF_WORLD(
            f"a player can walk off the edge at {where}, "
            f"{np.linalg.norm(walk.edge - spawn.position):.0f} m from the spawn; "
            "fence it with a mesh named Collision, or mark one that is there --solid, within the "
            "50 m that get colliders"
        )
