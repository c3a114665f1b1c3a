"""What a home has besides meshes: colliders, the spawn, seats, sounds, fog and the far plane."""

import math

import numpy as np

from hslview.formats.findings import Code, Severity
from hslview.formats.headset import DEFAULT_FAR_PLANE, NEAR_PLANE
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import EYE_HEIGHT, Collider, Fog, Mesh, Place, Scene, Sound
from hslview.formats.support.arrays import Floats
from hslview.formats.v205.assets.collider import read_collider
from hslview.formats.v205.assets.template import read_vector, reference
from hslview.formats.v205.expansion import Placed
from hslview.formats.v205.package import Asset, Package

NOT_DECODED = Code(
    "component-not-decoded",
    Severity.INFO,
    "The home has convex colliders or FMOD sound banks, whose data is not decoded.",
)

_UNDECODED = {
    "ColliderConvexMesh": "convex mesh colliders are not shown",
    "SoundBankLoader": "FMOD sound banks are not played",
}
_FAKE_HALF_SIZE = 100_000  # Quest Home Editor gives every mesh these bounds, to defeat culling
# Rotations that take +Y to an axis.
_Y_TO = {
    "X": ((0, 1, 0), (-1, 0, 0), (0, 0, 1)),
    "Y": ((1, 0, 0), (0, 1, 0), (0, 0, 1)),
    "Z": ((1, 0, 0), (0, 0, -1), (0, 1, 0)),
}


class WorldReader:
    """Adds each entity's colliders, seats, sounds and settings to a scene, then picks the spawn."""

    def __init__(self, package: Package, scene: Scene) -> None:
        self._package = package
        self._scene = scene
        self._spawns: list[tuple[tuple[bool, bool], bool, Place]] = []  # rank, tagged, place
        self._fog_travel: dict[str, float] = {}
        self._fake_bounds = False

    def add(self, entity: Placed, matrix: Floats, *, is_first: bool) -> None:
        for component in entity.components:
            if component.fields is not None and component.kind not in ("Transform", "Mesh"):
                self._add(entity, Fields(component.fields, component.kind), matrix)
        if is_first and (settings := entity.get("Scene")):  # it counts nowhere else
            self._read_settings(settings)

    def _add(self, entity: Placed, fields: Fields, matrix: Floats) -> None:
        match kind := fields.path:
            case "SpawnPoint":
                rank = fields.flag("allowStart"), "local" in fields.array("tags")
                self._spawns.append((rank, "tags" in fields, _place(entity, matrix)))
            case "AvatarSitting":
                self._add_seat(entity, matrix)
            case "Locator" if fields.text("locator").startswith("chair_location"):
                if not entity.get("AvatarSitting"):
                    self._add_seat(entity, matrix)
            case "Sound":
                self._add_sound(entity, fields)
            case "SoundBankEvent":
                self._scene.sound_banks.append(entity.name)
            case "horizon::hpi::FogTravelComponent":
                self._read_fog_travel(fields)
            case "horizon::renderer::MeshPartBoundsOverride" if not self._fake_bounds:
                half_size = read_vector(fields, "boundsHalfSize", (0, 0, 0))
                self._fake_bounds = half_size.tolist() == [_FAKE_HALF_SIZE] * 3
            case _ if kind in _UNDECODED:
                self._package.findings.append(NOT_DECODED(_UNDECODED[kind]))
            case _ if kind.startswith("Collider"):
                self._add_collider(entity, fields, matrix)

    def _add_seat(self, entity: Placed, matrix: Floats) -> None:
        self._scene.seats.append(_place(entity, matrix))
        entity.others.append(self._scene.seats[-1])

    def _add_sound(self, entity: Placed, fields: Fields) -> None:
        if loaded := self._package.load(reference(fields, "soundAsset"), _parse_sound, "sound"):
            name, data = loaded
            loop = fields.flag("loop") and fields.raw.get("autoStart") is not False
            volume = fields.number("playVolume", 1)
            self._scene.sounds.append(Sound(name=name, data=data, volume=volume, loop=loop))
            entity.others.append(self._scene.sounds[-1])

    def _add_collider(self, entity: Placed, fields: Fields, matrix: Floats) -> None:
        body = entity.get("PhysicsBody")
        solid = bool(body and body.text("type") != "Trigger" and "collisionLayer" not in fields)
        collider = Collider(name=entity.name, shape="box", matrix=matrix, solid=solid)
        match fields.path:
            case "ColliderBox":
                collider.half_extents = np.abs(read_vector(fields, "halfExtents", (0.5, 0.5, 0.5)))
            case "ColliderSphere":
                collider.shape = "sphere"
                collider.half_extents = np.full(3, abs(fields.number("radius", 0.5)))
            case "ColliderCapsule":
                radius = abs(fields.number("radius", 0.5))
                collider.shape, collider.matrix = "capsule", _turned(matrix, fields.text("axis"))
                half_height = abs(fields.number("length", 1)) / 2 + radius
                collider.half_extents = np.array([radius, half_height, radius])
            case "ColliderBoundaryPlane":
                collider.shape, collider.matrix = "plane", _turned(matrix, fields.text("direction"))
            case "ColliderMesh":
                ref = reference(fields, "meshAsset")
                if not (loaded := self._package.load(ref, _parse_collider, "collider")):
                    return
                collider.shape, (collider.mesh, collider.half_extents) = "mesh", loaded
            case _:
                return
        self._scene.colliders.append(collider)
        entity.others.append(collider)

    def _read_settings(self, settings: Fields) -> None:
        self._scene.far_plane = settings.number("farClippingPlane", DEFAULT_FAR_PLANE)
        self._scene.near_plane = settings.number("nearClippingPlane", NEAR_PLANE)
        self._scene.fog = Fog(
            colour=read_vector(settings, "fogColor", (0, 0, 0, 1), "rgba"),
            start=settings.number("fogStart", 0),
            density=settings.number("fogDensity", 0),
        )

    def _read_fog_travel(self, fields: Fields) -> None:
        """Take the last keys of the fog that rolls in on arrival, which are how it stays."""
        for key, curve in (("start", "propFogDistanceCurve"), ("density", "propFogDensityCurve")):
            if keys := fields.child(curve).child("data").items("keyframes"):
                self._fog_travel[key] = keys[-1].child("data").number("value", 0)

    def finish(self) -> None:
        scene = self._scene
        if fog := scene.fog:
            fog.start = self._fog_travel.get("start", fog.start)
            fog.density = self._fog_travel.get("density", fog.density)
            scene.fog = fog if fog.density > 0 else None
        scene.spawn = Place()
        if self._spawns:
            _, tagged, scene.spawn = max(self._spawns, key=lambda each: each[0])
            scene.details["stored_spawn"] = scene.spawn.position.tolist()
            # Quest Home Editor stores the head, not the feet. It never tags a spawn.
            if self._fake_bounds and not tagged:
                scene.spawn.position[1] -= EYE_HEIGHT


def _place(entity: Placed, matrix: Floats) -> Place:
    yaw = math.atan2(matrix[0, 2], matrix[2, 2])
    return Place(name=entity.name, position=matrix[:3, 3].copy(), yaw=yaw)


def _turned(matrix: Floats, direction: str) -> Floats:
    """Turn a matrix's +Y to `direction`, such as "X", "PositiveY" or "NegativeZ"."""
    turn = np.eye(4)
    turn[:3, :3] = _Y_TO.get(direction[-1:], _Y_TO["Y"])
    if direction.startswith("Negative"):
        turn[:, :2] *= -1
    return matrix @ turn


def _parse_sound(asset: Asset) -> tuple[str, bytes]:
    return asset.name, bytes(asset.read())


def _parse_collider(asset: Asset) -> tuple[Mesh, Floats]:
    mesh = read_collider(asset.read(), asset.name)
    return mesh, np.abs(mesh.positions).max(axis=0).astype(float)
