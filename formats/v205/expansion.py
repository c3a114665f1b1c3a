"""Expands templates that place one another into one flat list of entities, with deltas applied."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeAlias

from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Code, Severity, skipping_damage
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Collider, Instance, Place, Sound
from hslview.formats.v205.assets.template import Component, Delta, Entity, Template, read_template
from hslview.formats.v205.package import Asset, Content, Package
from hslview.formats.v205.refs import NO_ASSET, AssetRef, AssetType
from hslview.formats.v205.scene_zip import HAVEN_STATIC_ARCH, SHELL_CONFIG

OTHER_START = Code(
    "other-start-template",
    Severity.WARNING,
    "The template that a home starts from draws nothing, so another of its templates is shown.",
)

Subject: TypeAlias = Instance | str | None  # what a finding is about; a name if it is not drawn

_MOST_NESTING = 64
_ID_PREFIX = 13  # as much of an id as other readers compare


@dataclass(slots=True)
class Placed:
    """An entity of the expanded home. Its parent comes before it."""

    name: str
    parent: int  # an index, or ROOT
    components: Sequence[Component]
    ids: tuple[str, ...] = ()  # of the instances that lead to it, then its own
    removed: bool = False
    # What the scene reader made of it, by the number of the mesh's part. A sky's are negative.
    instances: dict[int, Instance] = field(default_factory=dict)
    others: list[Collider | Place | Sound] = field(default_factory=list)  # a Place is a seat
    start: AssetRef = NO_ASSET  # the template in which its ids begin

    @property
    def subject(self) -> Subject:
        """What a finding about it points at: its first instance, else its name."""
        return next(iter(self.instances.values()), self.name or None)

    def get(self, kind: str) -> Fields | None:
        """The fields of its first component of a kind."""
        for each in self.components:
            if each.kind == kind and each.fields is not None:
                return Fields(each.fields, kind)
        return None

    @property
    def shows_mesh(self) -> bool:
        mesh = self.get("Mesh")
        return mesh is not None and "mesh" in mesh and mesh.raw.get("isVisibleSelf") is not False


@dataclass(eq=False)
class Expanded:
    entities: list[Placed] = field(default_factory=list)
    templates: set[Asset] = field(default_factory=set)  # all that it places, at any depth
    ref: AssetRef = NO_ASSET  # of its template
    stray_deltas: int = 0  # those that found no entity
    vista: Content | None = None  # the companion whose world this is, if it is not the home's own

    def find(self, source_id: str) -> int | None:
        """Find the index of a delta's entity: by its whole chain of ids, else by the last one."""
        chain = tuple(source_id.split("/"))
        for key in (chain, chain[-1], chain[-1][:_ID_PREFIX]):
            if key in self._index:
                return self._index[key]
        return None

    @cached_property
    def _index(self) -> dict[object, int]:
        # A placed template's root comes first, so it answers to its instance's id too.
        index: dict[object, int] = {}
        for number, entity in enumerate(self.entities):
            for depth, own_id in enumerate(entity.ids, 1):
                for key in (entity.ids[:depth], own_id, own_id[:_ID_PREFIX]):
                    index.setdefault(key, number)
        return index


class Expander:
    """Expands each template of a package once. Trouble goes to the package's findings."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._open: list[AssetRef] = []
        self._copies = 0

    def home(self) -> Expanded:
        """Expand all that the shell would load. A companion that places the home is its vista."""
        content, *others = self._package.contents
        own = self._world_of(content)
        worlds = {each: self._world_of(each) for each in others}
        placing = (e for e in others if any(a.content is content for a in worlds[e].templates))
        if vista := self._package.vista or next(placing, None):
            # The vista comes first, as its fog and far plane outrank the home's.
            start = worlds[vista]
            shown = [start] if start.templates & own.templates else [start, own]
            return replace(_without_removed(shown), vista=vista)
        other = None if _draws(own) else self._other_start(content, lost=not own.entities)
        if other is None:
            return _without_removed([own])
        # The home's own world is kept too, unless that would place something twice.
        return _without_removed([other] if other.templates & own.templates else [own, other])

    def lone(self, template: Template) -> Expanded:
        return _without_removed([self._expand(template)])

    def _world_of(self, content: Content) -> Expanded:
        with skipping_damage(self._package.findings, SHELL_CONFIG):
            return self.template(content.first_world)
        return Expanded()

    def _other_start(self, content: Content, *, lost: bool) -> Expanded | None:
        """Pick a template to show when the first one draws nothing.

        Quest Home Editor can move a home into a template of Haven's, for some shells to find.
        If the start is `lost`, the largest template is the likeliest to be it.
        """
        assets = self._package.of_type(AssetType.TEMPLATE)
        assets = [asset for asset in assets if asset.content is content]
        if not lost:
            assets = [asset for asset in assets if asset.entry.ref == HAVEN_STATIC_ARCH]
        drawing = [asset for asset in assets if _draws(self.template(asset.entry.ref))]
        if not drawing:
            return None
        asset = max(drawing, key=lambda each: len(self.template(each.entry.ref).entities))
        message = f"the home's first template draws nothing, so {asset.path} is shown"
        self._package.findings.append(OTHER_START(message, asset=asset.path))
        return self.template(asset.entry.ref)

    def template(self, ref: AssetRef) -> Expanded:
        """Expand one template. Entities that a delta removes are still listed."""
        asset = self._package.find(ref)
        if asset and (ref in self._open or len(self._open) > _MOST_NESTING):
            message = f"{asset.path}: it places itself, or is nested too deeply; that is left out"
            self._package.findings.append(DAMAGED_ASSET(message, asset=asset.path))
            return Expanded()
        self._open.append(ref)
        expanded = self._package.load(ref, self._expand_asset, "template")
        self._open.pop()
        return expanded or Expanded()

    def _expand_asset(self, asset: Asset) -> Expanded:
        expanded = self._expand(self._package.parsed(asset, read_template))
        expanded.templates.add(asset)
        expanded.ref = asset.entry.ref
        return expanded

    def _expand(self, template: Template) -> Expanded:
        result = Expanded()
        places: dict[str | None, int] = {}
        for entity in _parents_first(template.entities):
            parent = places.get(entity.parent, ROOT)
            places.setdefault(entity.id, len(result.entities))
            inner = self.template(entity.template) if entity.template else None
            if inner and inner.entities:
                self._place(result, entity, parent, inner)
            else:
                result.entities.append(Placed(entity.name, parent, entity.components, (entity.id,)))
        return result

    def _place(self, result: Expanded, instance: Entity, parent: int, inner: Expanded) -> None:
        first = len(result.entities)
        limits.NODES.check(first + len(inner.entities))
        limits.ENTITY_COPIES.check(self._copies + len(inner.entities))
        self._copies += len(inner.entities)
        result.entities += [
            Placed(
                each.name,
                parent if each.parent == ROOT else first + each.parent,
                each.components,
                (instance.id, *each.ids),
                each.removed,
            )
            for each in inner.entities
        ]
        result.templates |= inner.templates
        result.stray_deltas += inner.stray_deltas
        root = result.entities[first]
        root.name = instance.name or root.name
        root.components = _changed(root.components, instance.components)
        for delta in instance.deltas:
            if (number := inner.find(delta.source_id)) is None:
                result.stray_deltas += 1
            else:
                _apply(delta, result.entities[first + number])


def _apply(delta: Delta, entity: Placed) -> None:
    if delta.components is None:
        entity.removed = True
    else:
        entity.components = _changed(entity.components, delta.components)


def _changed(components: Sequence[Component], changes: list[Component]) -> Sequence[Component]:
    """Apply changes: fields replace old ones, a new kind is added, and null removes a component."""
    if not changes:
        return components
    by_kind = {each.kind: each for each in components}
    for change in changes:
        old = by_kind.get(change.kind)
        if old and old.fields and change.fields is not None:
            change = replace(old, fields=old.fields | change.fields)
        by_kind[change.kind] = change
    return [each for each in by_kind.values() if each.fields is not None]


def _parents_first(entities: list[Entity]) -> Iterator[Entity]:
    """Yield the entities in the file's order, holding each child back until after its parent."""
    unplaced = {entity.id for entity in entities}
    waiting: dict[str | None, list[Entity]] = {}
    for entity in entities:
        if entity.parent in unplaced:
            waiting.setdefault(entity.parent, []).append(entity)
            continue
        ready = [entity]
        for each in ready:
            yield each
            unplaced.discard(each.id)
            ready += waiting.pop(each.id, ())
    if waiting:
        raise FormatError("an entity is its own ancestor")


def _draws(expanded: Expanded) -> bool:
    return any(entity.shows_mesh for entity in expanded.entities)


def _without_removed(worlds: list[Expanded]) -> Expanded:
    """Join the worlds into one, leaving out each removed entity and its descendants."""
    result = Expanded()
    for world in worlds:
        places = {ROOT: ROOT}
        for number, each in enumerate(world.entities):
            if not each.removed and each.parent in places:
                places[number] = len(result.entities)
                kept = Placed(each.name, places[each.parent], each.components, each.ids)
                kept.start = world.ref
                result.entities.append(kept)
        result.templates |= world.templates
        result.stray_deltas += world.stray_deltas
    return result
