"""What ties a scene to the V205 home that it was read from, so that a cook can carry that over."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from hslview.formats.reading.archive_files import Archive
from hslview.formats.scene import Collider, Instance, Place, Scene, Sound
from hslview.formats.support.arrays import Floats
from hslview.formats.v205.expansion import Expanded
from hslview.formats.v205.package import Content

Role: TypeAlias = Literal["mesh", "sky", "collider", "seat", "sound"]


def state_of(thing: object) -> Hashable:
    """Return a value that is equal for as long as a part of a scene is, marked solid or not."""
    values = (value for key, value in vars(thing).items() if key != "solid") if thing else ()
    return tuple(each.tobytes() if isinstance(each, np.ndarray) else each for each in values)


class Made(NamedTuple):
    """Something of the scene, as it was read."""

    entity: int  # its index in the expanded home
    role: Role
    thing: Instance | Collider | Place | Sound
    state: Hashable


@dataclass(eq=False, kw_only=True)
class StoredHome:
    """A home's files, and what the reader made of its entities. Those are expanded again."""

    contents: list[Content]
    vista: Content | None
    apk: Archive | None = None  # if it has assets besides scene.zip
    made: list[Made]
    worlds: Floats  # (entities, 4, 4)
    spawn: Hashable
    fog: Hashable
    playing: list[bool]  # of each clip


def made_of(expanded: Expanded) -> Iterator[Made]:
    roles: dict[type, Role] = {Collider: "collider", Place: "seat", Sound: "sound"}
    for index, entity in enumerate(expanded.entities):
        for part, instance in entity.instances.items():
            yield Made(index, "sky" if part < 0 else "mesh", instance, state_of(instance))
        for thing in entity.others:
            yield Made(index, roles[type(thing)], thing, state_of(thing))


def stored_home(scene: Scene) -> StoredHome | None:
    return scene.stored if isinstance(scene.stored, StoredHome) else None
