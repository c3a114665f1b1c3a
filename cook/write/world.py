"""The templates of a cook: its entities, the space around them, and Haven's stand-ins."""

from dataclasses import replace

import numpy as np

from hslview.cook import haven
from hslview.cook.prepare.placement import UNPLACED, Placement, placements
from hslview.cook.write.meshes import EntityAssets
from hslview.cook.write.store import Store
from hslview.formats.scene import Collider, Fog, Place, Sound
from hslview.formats.support.arrays import Floats
from hslview.formats.v205.assets.template import (
    Component,
    Entity,
    Template,
    component,
    entity_id,
    vector,
    write_template,
)
from hslview.formats.v205.refs import AssetRef, AssetType

_NEAR, _FAR = 0.1, 150_000
_SEAT_SCALE = 2.4  # as in Haven; it sizes the spheres that the player aims at
_SPACE_ID, _CONTENT_ID, _ROOT_ID, _EMPTY_ROOT_ID, _FIRST_FREE_ID = 0, 1, 2, 15, 16


def _unseen_fog(reach: float) -> Fog:
    """Make a fog that begins beyond the scenery. The headset wants one, and not a black one."""
    return Fog(colour=np.array([0.5, 0.5, 0.5, 1]), start=max(0.6 * _FAR, reach), density=1e-5)


def _transform(placement: Placement) -> Component:
    fields = {}
    if placement.translation.any():
        fields["localPosition"] = vector(placement.translation.tolist())
    if placement.rotation[:3].any():
        fields["localRotation"] = vector(_euler(placement.rotation))
        fields["localRotationQuat"] = vector(placement.rotation.tolist())
    if (placement.scale != 1).any():
        fields["localScale"] = vector(placement.scale.tolist())
    return component("Transform", **fields)


def _euler(rotation: Floats) -> tuple[float, float, float]:
    """Convert a quaternion to X, Y, Z angles for Ry · Rx · Rz. Half angles hold at the poles."""
    x, y, z, w = rotation.tolist()
    half_sum, half_difference = np.arctan2(y + z, w - x), np.arctan2(y - z, w + x)
    pitch = 2 * np.arctan2(np.hypot(w + x, y - z), np.hypot(w - x, y + z)) - np.pi / 2
    return pitch, half_sum + half_difference, half_sum - half_difference


def _place_transform(place: Place, scale: float = 1) -> Component:
    turn = np.array([0, np.sin(place.yaw / 2), 0, np.cos(place.yaw / 2)])
    return _transform(Placement(place.position, turn, np.full(3, float(scale))))


def _root(number: int) -> Entity:
    return Entity(id=entity_id(number), name="Root", components=[_transform(UNPLACED)])


class WorldWriter:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._entities = [_root(_ROOT_ID)]

    @property
    def added(self) -> list[Entity]:
        """The entities so far, without the root that they hang from."""
        return self._entities[1:]

    def _add(self, name: str, components: list[Component], parent: str | None = None) -> str:
        own = entity_id(_FIRST_FREE_ID + len(self._entities))
        parent = parent or self._entities[0].id
        self._entities.append(Entity(id=own, name=name, parent=parent, components=components))
        return own

    def add_mesh(self, name: str, placement: Placement, assets: EntityAssets) -> None:
        components = [
            _transform(placement),
            component("Mesh", mesh=assets.mesh),
            component("Material", materials=[assets.material]),
        ]
        if assets.clip:
            animation = {
                "class": "horizon::animation::Animation",
                "data": {"animation": assets.clip},
            }
            components.append(
                component("Animator", skeleton=assets.skeleton, animations=[animation], sockets=[])
            )
        if assets.clip and assets.bounds is not None:
            low, high = assets.bounds
            components.append(
                component(
                    "horizon::renderer::MeshPartBoundsOverride",
                    partIndex=0,
                    boundsCenter=vector([*(low + high) / 2, 0]),
                    boundsHalfSize=vector([*(high - low) / 2, 0]),
                )
            )
        self._add(name, components)

    def add_boxes(self, boxes: list[Collider]) -> None:
        for box, placed in zip(boxes, placements(np.array([b.matrix for b in boxes])), strict=True):
            shape = component("ColliderBox", halfExtents=vector(box.half_extents))
            body = component("PhysicsBody", type="StaticCollision")
            self._add(box.name, [_transform(placed), shape, body])

    def add_spawn(self, spawn: Place) -> None:
        point = component(
            "SpawnPoint",
            stateEnabled=True,
            allowStart=True,
            teleportOnSublevelLoad=False,
            tags=["local"],
        )
        self._add("Spawn", [_place_transform(spawn), point])

    def add_seats(self, seats: list[Place], icon: AssetRef) -> None:
        """Add seats as Haven builds them. The headset crashes without the icon, so it is hidden."""
        hidden = component("Mesh", mesh=icon, isVisibleSelf=False)
        over_the_seat = replace(UNPLACED, translation=np.array([0, 0.25, 0]))
        hotspot = [
            _transform(replace(UNPLACED, scale=np.full(3, 0.5))),
            hidden,
            component("horizon::hpi::LocomotionHotspotComponent", propSnapRadius=1.0),
            component("ColliderSphere", collisionLayer="Layer30"),
            replace(component("PhysicsBody", type="Trigger"), version=1),
        ]
        for number, seat in enumerate(seats, 1):
            components = [
                _place_transform(seat, _SEAT_SCALE),
                component("Locator", locator=f"chair_location_{number:02}"),
                component("ColliderSphere", collisionLayer="None", radius=0.6),
                component("PhysicsBody", type="StaticCollision"),
                component("AvatarSitting", playerExitPosition=vector((0, 0, -0.38))),
            ]
            own = self._add(seat.name, components)
            self._add("ChairIcon", [_transform(over_the_seat), hidden], own)
            self._add("Seating_Hotspot", hotspot, own)

    def add_sound(self, sound: Sound, data: bytes, spawn: Place) -> None:
        player = component(
            "Sound",
            soundAsset=self._store.add(AssetType.SOUND, data, name=sound.name),
            playVolume=sound.volume,
            loop=sound.loop,
            autoStart=sound.loop,
        )
        self._add(sound.name, [_place_transform(spawn), player])

    def add_haven_stand_ins(self) -> None:
        """Add Haven's templates. In a footprint, the entities so far move into one of them."""
        moved = None
        if self._store.as_footprint:
            moved, self._entities = Template(entities=self._entities), [_root(_EMPTY_ROOT_ID)]
        haven.add_stand_ins(self._store.scene_zip, moved)

    def scene_zip(self, fog: Fog | None, reach: float = 0) -> bytes:
        """Write the home. `reach` is how many metres its scenery extends from the spawn."""
        fog = fog or _unseen_fog(reach)
        settings = component(
            "Scene",
            nearClippingPlane=_NEAR,
            farClippingPlane=_FAR,
            fogColor=vector(fog.colour, "rgba"),
            fogStart=fog.start,
            fogDensity=fog.density,
        )
        space = Entity(id=entity_id(_SPACE_ID), name="Space", components=[settings])
        content = self._template(self._entities, "content")
        placed = Entity(
            id=entity_id(_CONTENT_ID), name="Content", parent=space.id, template=content
        )
        return self._store.scene_zip.write(self._template([space, placed], "space"))

    def _template(self, entities: list[Entity], label: str) -> AssetRef:
        return self._store.add(
            AssetType.TEMPLATE, write_template(Template(entities=entities)), label
        )
