"""Vehicles, which the commands on a skeleton's bones assemble from the parts in a GameObj_Z."""

import re
from dataclasses import dataclass

import numpy as np

from hslview.formats.asobo.bigfile.names import name_hash, to_text
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import Library, sane
from hslview.formats.asobo.models.instances import MODEL_CLASSES, finest_level
from hslview.formats.asobo.models.skeletons import Skeleton, read_skeleton
from hslview.formats.asobo.nodes import world_matrix
from hslview.formats.asobo.scripts import ScriptCommand, commands_of
from hslview.formats.geometry.transforms import rotation_matrices
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Floats

_AT_BONE = ("V:LINK", "V:LINKB", "V:LINKR")
_AT_POINT = ("V:LINKM", "V:LINKMM")
_HALF_TURN = np.diag([-1.0, 1.0, -1.0])


@dataclass(eq=False)
class Vehicle:
    name: str
    placed: list[tuple[StoredObject, Floats]]  # each part with its matrix
    members: list[StoredObject]  # all objects of its groups, drawn or not


@dataclass(eq=False)
class _VehiclePart:
    model: StoredObject
    matrix: Floats  # of its node
    finest: bool  # whether its group belongs to the finest level of detail


@dataclass(eq=False)
class _Order:
    """A script's instruction to place one part: at a bone, or at the point `on` another part."""

    part: str
    bone: int
    on: str = ""
    turned: bool = False  # as the bone is
    wheel: bool = False


def assemble(library: Library, stored: StoredObject) -> Vehicle | None:
    """Place the parts of a GameObj_Z as a vehicle, or return None if it is no vehicle."""
    groups = stored.fields()["groups"]
    members = [
        member
        for group in groups
        for node in group["nodes"].tolist()
        if (member := _member(library, node, to_text(group["name"])))
    ]
    skeletons = {each: _skeleton(library, each.model) for each in members if each.finest}
    bodies = [
        (member, skeleton, orders)
        for member, skeleton in skeletons.items()
        if skeleton and (orders := _orders(library, skeleton))
    ]
    if not bodies:
        return None
    body, skeleton, orders = max(bodies, key=lambda each: len(each[1].nodes))
    assembly = _Assembly(library, members, body, skeleton)
    assembly.follow(orders)
    return Vehicle(library.label(stored), assembly.placed, [each.model for each in members])


def _member(library: Library, node_id: int, group: str) -> _VehiclePart | None:
    node = library.find(node_id, "Node_Z")
    fields, matrix = library.fields(node), library.make(world_matrix, node)
    model = library.find(fields["object"]) if fields else None
    if matrix is None or model is None or model.kind not in MODEL_CLASSES:
        return None
    level = re.search(r"LOD(\d+)$", group.upper())
    return _VehiclePart(model, matrix, finest=not level or level[1] == "1")


def _skeleton(library: Library, model: StoredObject) -> Skeleton | None:
    skin = finest_level(library, model) if model.kind == "Lod_Z" else model
    fields = library.fields(skin) if skin and skin.kind == "Skin_Z" else None
    return library.make(read_skeleton, library.find(fields["data"], "Skel_Z")) if fields else None


def _orders(library: Library, skeleton: Skeleton) -> list[_Order]:
    orders = []
    for bone, (script, name) in enumerate(skeleton.bones[["user_define", "name"]].tolist()):
        commands = commands_of(library, script)
        library.spend(limits.VEHICLE_COMMANDS, 1 + len(commands))
        commands = list(filter(_applies, commands))
        hub = next((c.arguments[0] for c in commands if c.keyword == "V:LINKWHEEL"), "")
        for keyword, (first, *others), _ in commands:
            if keyword == "V:WHEEL":
                orders.append(_Order(first, bone, on=hub, wheel=True))
            elif keyword in _AT_POINT and others:
                orders.append(_Order(others[0], bone, on=first))
            elif keyword in _AT_BONE and others:
                turned = keyword == "V:LINK" and name_hash(first) == name
                orders.append(_Order(others[0], bone, turned=turned))
    return orders


def _applies(command: ScriptCommand) -> bool:
    levels = [tag for tag in command.tags if tag.startswith("LOD")]
    is_light = any(tag.startswith("LIGHT:") for tag in command.tags)
    at_finest = not levels or any("1" in tag for tag in levels)
    return bool(command.arguments) and at_finest and not is_light


class _Assembly:
    def __init__(
        self, library: Library, members: list[_VehiclePart], body: _VehiclePart, skeleton: Skeleton
    ) -> None:
        self._library, self._skeleton = library, skeleton
        ordered = sorted(members, key=lambda member: member.finest)
        self._parts = {member.model.link_name: member for member in ordered}
        self._matrices: dict[int, Floats] = {body.model.link_name: np.eye(4)}
        self._wheels: dict[StoredObject, list[Floats]] = {}
        self.placed: list[tuple[StoredObject, Floats]] = [(body.model, np.eye(4))]

    def follow(self, orders: list[_Order]) -> None:
        """Place each part after the part that it hangs on, leaving out any that lacks one."""
        while orders:
            self._library.spend(limits.VEHICLE_COMMANDS, len(orders))
            waiting = [order for order in orders if not self._place(order)]
            orders = waiting if len(waiting) < len(orders) else []
        for matrices in self._wheels.values():
            right = [matrix for matrix in matrices if matrix[0, 3] > 0]
            for matrix in right if len(right) < len(matrices) else ():
                matrix[:3, :3] = _HALF_TURN

    def _place(self, order: _Order) -> bool:
        part = self._parts.get(name_hash(order.part))
        position = self._point(order.on) if order.on else self._skeleton.binds[order.bone, :3, 3]
        if part is None or position is None:
            return False
        matrix: Floats = np.eye(4)
        matrix[:3, 3] = position
        if order.turned:
            rotation = self._skeleton.bones["model_rotation"][order.bone]
            matrix[:3, :3] = rotation_matrices(sane(rotation, "bones"))
        if order.wheel:
            self._wheels.setdefault(part.model, []).append(matrix)
        elif self._named_point(part.model, "LOCAL_LOOKAT") is None:
            matrix = part.matrix
        self._matrices[part.model.link_name] = matrix
        self.placed.append((part.model, matrix))
        return True

    def _point(self, reference: str) -> Floats | None:
        """Return the position of "PART+POINT", if that part has been placed."""
        name, _, point = reference.partition("+")
        matrix = self._matrices.get(name_hash(name))
        if matrix is None:
            return None
        local = self._named_point(self._parts[name_hash(name)].model, point or "LOCAL_LINK")
        return matrix[:3, 3] if local is None else matrix[:3, :3] @ local + matrix[:3, 3]

    def _named_point(self, model: StoredObject, name: str) -> Floats | None:
        level = finest_level(self._library, model) if model.kind == "Lod_Z" else None
        for holder in filter(None, (model, level)):
            if (points := self._library.make(_named_points, holder)) and name_hash(name) in points:
                return points[name_hash(name)]
        return None


def _named_points(library: Library, stored: StoredObject) -> dict[int, Floats]:
    if stored.kind not in ("Lod_Z", "Mesh_Z"):
        return {}
    points = (stored.header() if stored.kind == "Mesh_Z" else stored.fields())["points"]
    return dict(
        zip(points["name"].tolist(), sane(points["sphere"]["centre"], "points"), strict=True)
    )
