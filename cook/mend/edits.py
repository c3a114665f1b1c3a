"""The edits to a home's entities that make them give the scene that a port has left."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Set
from dataclasses import dataclass, field, replace

import numpy as np

from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.scene import ROOT, Instance, Scene
from hslview.formats.v205.assets.template import Component, Entity, reference
from hslview.formats.v205.expansion import Placed
from hslview.formats.v205.package import Package
from hslview.formats.v205.stored import Role, StoredHome, state_of

NOT_APPLIED = Code(
    "not-applied-to-v205",
    Severity.WARNING,
    "An option or a choice cannot apply to a V205 source, whose assets are carried over unchanged.",
)

_OVERRIDES = "MaterialPropertyOverrides"
_MESH_KINDS = ("Mesh", "Material", _OVERRIDES, "horizon::renderer::MeshPartBoundsOverride")
_SEAT_ICON = "ChairIcon"


@dataclass(eq=False)
class EntityEdit:
    changed: dict[str, Component | None] = field(default_factory=dict)  # by kind; None drops it
    children: list[Entity] = field(default_factory=list)  # to add; each parent is None or earlier
    deleted: bool = False


class Edits:
    """Collects edits, by the index of the expanded entity."""

    def __init__(self, entities: list[Placed], stored: StoredHome, scene: Scene) -> None:
        self.by_entity: defaultdict[int, EntityEdit] = defaultdict(EntityEdit)
        self._entities = entities
        self._stored = stored
        self._children: defaultdict[int, list[int]] = defaultdict(list)
        for index, entity in enumerate(entities):
            self._children[entity.parent].append(index)
        strays = np.abs(stored.worlds - np.eye(4)).max(axis=(1, 2))
        self._unmoved: list[int] = np.flatnonzero(strays < 1e-9).tolist()
        things = (*scene.instances, *scene.colliders, *scene.seats, *scene.sounds)
        self._present: Set[Hashable] = set(map(state_of, things))

    def _with(self, role: Role, *, present: bool) -> list[int]:
        """List the entities that have made something of a role which is, or is not, still there."""
        made = (each for each in self._stored.made if each.role == role)
        return list(dict.fromkeys(e.entity for e in made if (e.state in self._present) == present))

    def _drop(self, index: int, unwanted: Callable[[str], bool]) -> None:
        for each in self._entities[index].components:
            if unwanted(each.kind):
                self.by_entity[index].changed[each.kind] = None

    def _set(self, index: int, kind: str, fields: dict[str, object]) -> None:
        old = next(each for each in self._entities[index].components if each.kind == kind)
        self.by_entity[index].changed[kind] = replace(old, fields=fields)

    @property
    def removed_instances(self) -> list[Instance]:
        gone = (each.thing for each in self._stored.made if each.state not in self._present)
        return [each for each in gone if isinstance(each, Instance)]

    def remove_meshes(self, findings: list[Finding]) -> None:
        partly_kept = set(self._with("mesh", present=True))
        for index in self._with("mesh", present=False):
            entity = self._entities[index]
            if index in partly_kept:
                message = "its parts are one stored mesh, so all are kept; remove all or none"
                findings.append(NOT_APPLIED(message, entity.name or None))
            elif _needs_mesh(entity) and (mesh := entity.get("Mesh")):
                self._set(index, "Mesh", mesh.raw | {"isVisibleSelf": False})
            else:
                kinds = _MESH_KINDS if self._children[index] else (*_MESH_KINDS, "Animator")
                self._drop(index, kinds.__contains__)
        for index in self._with("sky", present=False):
            skybox = self._entities[index].get("Skybox")
            if skybox and reference(skybox, "reflectionMap"):  # lit shaders still want that
                self._set(index, "Skybox", {"reflectionMap": skybox.raw["reflectionMap"]})
            else:
                self._drop(index, ("Skybox", _OVERRIDES).__contains__)

    def remove_colliders(self) -> None:
        for index in self._with("collider", present=False):
            self._drop(index, _is_physics)

    def remove_seats(self) -> None:
        """Take out each seat with its icon and hotspot. A chair that is drawn stays."""
        drawn = set(self._with("mesh", present=True))
        for seat in self._with("seat", present=False):
            self._drop(seat, ("AvatarSitting", "Locator", "ColliderSphere").__contains__)
            if all(each.kind == "ColliderSphere" for each in _shapes(self._entities[seat])):
                self._drop(seat, _is_physics)
            for child in self._children[seat]:
                if _needs_mesh(self._entities[child]):
                    kept = ("Transform", *_MESH_KINDS) if child in drawn else ("Transform",)
                    self._drop(child, lambda kind, kept=kept: kind not in kept)  # type: ignore[misc]

    def remove_sounds(self, *, banks: bool) -> None:
        for index in self._with("sound", present=False):
            self._drop(index, "Sound".__eq__)
        for index in range(len(self._entities)) if banks else ():
            self._drop(index, ("SoundBankEvent", "SoundBankLoader").__contains__)

    def remove_starts(self) -> None:
        """Take out the spawn points where the player could start. Those for guests stay."""
        for index, entity in enumerate(self._entities):
            point = entity.get("SpawnPoint")
            if point and (point.raw.get("allowStart") or point.raw.get("tags") != ["remote"]):
                self._drop(index, "SpawnPoint".__eq__)

    def play_only(self, names: Set[str], package: Package) -> None:
        """Leave in each Animator the clips of these names."""
        for index, entity in enumerate(self._entities):
            animator = entity.get("Animator")
            if not animator or "Animator" in self.by_entity.get(index, EntityEdit()).changed:
                continue
            listed = animator.items("animations")
            assets = (package.find(reference(each.child("data"), "animation")) for each in listed)
            plays = [bool(asset and asset.name in names) for asset in assets]
            if plays and not plays[0]:
                kept = [each.raw for each, wanted in zip(listed, plays, strict=True) if wanted]
                self._set(index, "Animator", animator.raw | {"animations": kept})

    def add(self, entities: list[Entity]) -> None:
        """Hang entities, which are placed in the world, under one that does not move them."""
        roots = [each for each in self._unmoved if self._entities[each].name == "Root"]
        if entities:
            self.by_entity[[*roots, *self._unmoved, ROOT][0]].children += entities

    def add_to_first(self, entities: list[Entity]) -> None:
        """Hang entities in the template that the home starts from."""
        self.by_entity[0 if 0 in self._unmoved else ROOT].children += entities

    def delete_emptied(self) -> None:
        """Mark the entities that edits have left with only a Transform. Children go first."""
        for index in sorted(set(self.by_entity) - {ROOT}, reverse=True):
            entity, edit = self._entities[index], self.by_entity[index]
            left = [each for each in entity.components if edit.changed.get(each.kind, each)]
            childless = not edit.children and all(
                child in self.by_entity and self.by_entity[child].deleted
                for child in self._children[index]
            )
            is_empty = all(each.kind == "Transform" for each in left)
            edit.deleted = is_empty and childless and entity.parent != ROOT


def _needs_mesh(entity: Placed) -> bool:
    """Whether the shell wants a Mesh on it, if only a hidden one, as on a seat's icon."""
    marks = (each.kind.startswith("horizon::hpi::") for each in entity.components)
    return entity.name == _SEAT_ICON or any(marks)


def _shapes(entity: Placed) -> list[Component]:
    return [each for each in entity.components if each.kind.startswith("Collider")]


def _is_physics(kind: str) -> bool:
    return kind.startswith("Collider") or kind == "PhysicsBody"
