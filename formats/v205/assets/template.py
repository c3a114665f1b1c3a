"""HSTF: templates of entities and their components, which are JSON."""

import json
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading.json_fields import Fields
from hslview.formats.support.arrays import Buffer, Floats
from hslview.formats.v205.refs import NO_ASSET, AssetRef

Json: TypeAlias = dict[str, Any]

# The version of each component that is safe to write, which is not always the newest.
COMPONENT_VERSIONS = {
    "Transform": 1,
    "Mesh": 5,
    "Material": 1,
    "MaterialPropertyOverrides": 1,
    "Animator": 4,
    "Scene": 3,
    "Skybox": 1,
    "SpawnPoint": 1,
    "PhysicsBody": 6,
    "ColliderBox": 1,
    "ColliderSphere": 2,
    "ColliderCapsule": 1,
    "ColliderMesh": 2,
    "ColliderConvexMesh": 1,
    "ColliderBoundaryPlane": 1,
    "Sound": 14,
    "SoundBankLoader": 1,
    "SoundBankEvent": 3,
    "Locator": 1,
    "AvatarSitting": 7,
    "horizon::hpi::LocomotionHotspotComponent": 1,
    "horizon::hpi::WallPlacementComponent": 1,
    "horizon::hpi::FogTravelComponent": 7,
    "horizon::renderer::MeshPartBoundsOverride": 0,
}
QUATERNION_VERSION = 2  # the first Transform that has localRotationQuat
_PREFIX, _SUFFIX = "horizon::platform_api::", "PlatformComponent"
_LARGEST_FLOAT = 3.4028235e38
_CHILD_OF = "RelationChildOf"
_STRING = r'"(?:[^"\\]|\\.)*+"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING}?)|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_STRING_OR_EXPONENT = re.compile(rf"({_STRING})|(?<=\d)e\+")


@dataclass(frozen=True, slots=True)
class Component:
    kind: str  # "Mesh" stands for horizon::platform_api::MeshPlatformComponent; others in full
    version: int
    fields: Json | None  # in a delta, None removes the component


@dataclass(eq=False, kw_only=True)
class Delta:
    source_id: str  # the entity that it changes, in the placed template
    components: list[Component] | None  # None removes the entity


@dataclass(eq=False, kw_only=True)
class Entity:
    id: str
    name: str = ""
    parent: str | None = None
    components: list[Component] = field(default_factory=list)
    template: AssetRef = NO_ASSET  # if set, the entity is a placed copy of that template
    deltas: list[Delta] = field(default_factory=list)


@dataclass(eq=False, kw_only=True)
class Template:
    version: int = 5
    entities: list[Entity]
    # Numbers that a headset cannot read, as written, each with the id of its entity.
    bad_numbers: list[tuple[str, str]] = field(default_factory=list)


def component(kind: str, /, **fields: object) -> Component:
    """Make a component to write. Its fields may hold AssetRefs and numpy numbers."""
    version = QUATERNION_VERSION if "localRotationQuat" in fields else COMPONENT_VERSIONS[kind]
    return Component(kind, version, _plain(fields))


def vector(values: Iterable[float], keys: str = "xyzw") -> dict[str, float]:
    """Make the JSON of a vector, in the digits that f32 needs. A colour's keys are "rgba"."""
    return {key: float(f"{value:.9g}") for key, value in zip(keys, values, strict=False)}


def entity_id(number: int) -> str:
    """A UUID that is the same for the same number, and differs from others in its first group."""
    return str(uuid.UUID(int=(number + 1) << 96, version=4))


def _plain(value: Any) -> Any:
    if isinstance(value, AssetRef):
        return value.to_json()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value.item() if isinstance(value, np.generic) else value


def write_template(template: Template) -> bytes:
    """Write a template as compact JSON. Raise ValueError if a number is not finite."""
    return write_json(template_json(template), allow_nan=False)


def template_json(template: Template) -> Json:
    return {
        "version": template.version,
        "entities": [_entity_json(entity) for entity in template.entities],
        "relationships": [
            {"relationshipType": _CHILD_OF, "source": entity.id, "destination": entity.parent}
            for entity in template.entities
            if entity.parent is not None
        ],
    }


def write_json(document: Json, *, allow_nan: bool = True) -> bytes:
    text = json.dumps(document, separators=(",", ":"), allow_nan=allow_nan)
    if "e+" in text:  # the headset ignores a field that is written so
        text = _STRING_OR_EXPONENT.sub(lambda found: found[1] or "e", text)
    return text.encode()


def _entity_json(entity: Entity) -> Json:
    written: Json = {"id": entity.id, "name": entity.name}
    if entity.components or not entity.template:
        written["components"] = components_json(entity.components)
    if entity.template:
        written["type"] = entity.template.to_json()
        written["deltas"] = [
            {
                "sourceId": delta.source_id,
                "components": components_json(delta.components),
                "attributes": [],
            }
            for delta in entity.deltas
        ]
    return written | {"attributes": []}


def components_json(components: list[Component] | None) -> list[Json] | None:
    if components is None:
        return None
    return [
        {
            "data": {
                "class": each.kind if "::" in each.kind else _PREFIX + each.kind + _SUFFIX,
                "version": each.version,
                "data": each.fields,
            },
            "dataType": "horizon::DataDefinitionAsset",
        }
        for each in components
    ]


def read_json(data: Buffer, *, comments: bool = False, **hooks: Any) -> Json:
    try:
        text = str(data, "utf-8-sig")
        if comments:
            text = _STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text)
        document = json.loads(text.rstrip("\0"), **hooks)
    except json.JSONDecodeError as error:
        raise FormatError(f"its JSON is broken: {error.msg}", offset=error.pos) from error
    except (ValueError, RecursionError) as error:
        raise FormatError("it is not readable as JSON") from error
    if not isinstance(document, dict):
        raise FormatError("its JSON is not an object")
    return document


def read_template(data: Buffer) -> Template:
    bad_numbers: list[tuple[str, str]] = []
    pending: list[str] = []

    def number(text: str) -> float:
        if not abs(value := float(text)) <= _LARGEST_FLOAT or "+" in text:
            pending.append(text)
        return value

    def close(fields: Json) -> Json:
        while pending and "id" in fields:  # an entity closes after its fields, so they are its own
            bad_numbers.append((str(fields["id"]), pending.pop()))
        return fields

    hooks = {"parse_float": number, "parse_constant": number, "object_hook": close}
    document = Fields(read_json(data, comments=False, **hooks), "")
    if "entities" not in document:
        raise FormatError("the template has no list of entities")
    parents = {
        each.text("source"): each.text("destination")
        for each in document.items("relationships")
        if each.text("relationshipType") == _CHILD_OF
    }
    entities = [_read_entity(each, parents) for each in document.items("entities")]
    return Template(
        version=document.whole("version", 0), entities=entities, bad_numbers=bad_numbers
    )


def _read_entity(stored: Fields, parents: Mapping[str, str]) -> Entity:
    own_id = stored.text("id")
    return Entity(
        id=own_id,
        name=stored.name(""),
        parent=parents.get(own_id),
        components=_read_components(stored),
        template=reference(stored, "type"),
        deltas=[
            Delta(
                source_id=each.text("sourceId"),
                components=None if _is_null(each, "components") else _read_components(each),
            )
            for each in stored.items("deltas")
        ],
    )


def _read_components(owner: Fields) -> list[Component]:
    components = []
    for wrapper in owner.items("components"):
        body = wrapper.child("data")
        kind = _short_kind(body.text("class"))
        fields = None if _is_null(body, "data") else body.child("data").raw
        components.append(Component(kind, body.whole("version", 0), fields))
    return components


def kind_of(stored: Json) -> str:
    """Return the kind of a component, given its JSON."""
    return _short_kind(Fields(stored, "").child("data").text("class"))


def _short_kind(name: str) -> str:
    return name.removeprefix(_PREFIX).removesuffix(_SUFFIX) if name.startswith(_PREFIX) else name


def _is_null(owner: Fields, key: str) -> bool:
    return key in owner.raw and key not in owner


def nested_objects(fields: object) -> Iterator[tuple[str, Json]]:
    """Yield each JSON object at any depth of a component, with the key that it stands under."""
    pending = [("", fields)]
    for key, value in pending:
        if isinstance(value, list):
            pending += ((key, item) for item in value)
        elif isinstance(value, dict):
            pending += value.items()
            yield key, value


def reference(owner: Fields, key: str) -> AssetRef:
    return AssetRef.from_json(owner.raw.get(key))


def read_vector(owner: Fields, key: str, default: Sequence[float], keys: str = "xyzw") -> Floats:
    """Read the vector under `key`, with as many components as `default` has."""
    if key not in owner:
        return np.array(default, float)
    stored = owner.child(key)
    return np.array([stored.number(*each) for each in zip(keys, default, strict=False)], float)
