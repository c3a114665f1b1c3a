"""Writing edits into the JSON of the templates that hold the entities.

An edited template is a copy under new ids, as are all that lead to it: the original may be placed
elsewhere too, and the headset caches assets by id. What is not edited stays, known to us or not.
"""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

from hslview.cook.mend.edits import EntityEdit
from hslview.cook.write.store import Store
from hslview.formats.v205.assets.template import (
    Entity,
    Json,
    Template,
    components_json,
    kind_of,
    read_json,
    template_json,
    write_json,
)
from hslview.formats.v205.expansion import Expander
from hslview.formats.v205.package import Package
from hslview.formats.v205.refs import AssetRef, AssetType

# By the ids of the instances that lead to an entity, then its own. No ids mean the template itself.
EditsByIds: TypeAlias = Mapping[tuple[str, ...], EntityEdit]


class TemplateEditor:
    def __init__(self, package: Package, expander: Expander, store: Store) -> None:
        self._package = package
        self._expander = expander
        self._store = store

    def copied(self, ref: AssetRef, edits: EditsByIds) -> AssetRef:
        """Store an edited copy of a template. Without edits, the template serves as it is."""
        return (
            self._store.add(AssetType.TEMPLATE, self.edited(ref, edits), "mended") if edits else ref
        )

    def edited(self, ref: AssetRef, edits: EditsByIds) -> bytes:
        asset = self._package.find(ref)
        assert asset  # its entities were read
        document = read_json(asset.read())
        by_first_id: dict[str, dict[tuple[str, ...], EntityEdit]] = {}
        for ids, edit in edits.items():
            if ids:
                by_first_id.setdefault(ids[0], {})[ids[1:]] = edit
        root = self._expander.template(ref).entities[0].ids[0]
        deleted = set()
        for entity in list(document["entities"]):
            own_id = entity.get("id") or ""
            if not (within := by_first_id.get(own_id)):
                continue
            if own_id != root and self._is_deleted(entity, within):
                deleted.add(own_id)
            elif () in within:
                _change(entity, within[()])
                _append(document, within[()].children, own_id)
            else:
                self._edit_instance(entity, within)
        if () in edits:
            _append(document, edits[()].children, None)
        document["entities"] = [e for e in document["entities"] if e.get("id") not in deleted]
        document["relationships"] = [
            each
            for each in document.get("relationships") or ()
            if deleted.isdisjoint((each.get("source"), each.get("destination")))
        ]
        return write_json(document)

    def _is_deleted(self, entity: Json, edits: EditsByIds) -> bool:
        """Whether an entity goes or, if it places a template, all of that template's entities."""
        every_ids: Sequence[tuple[str, ...]] = [()]
        if () not in edits:
            placed = self._expander.template(AssetRef.from_json(entity["type"])).entities
            every_ids = [each.ids for each in placed if not each.removed]
        return all(ids in edits and edits[ids].deleted for ids in every_ids)

    def _edit_instance(self, instance: Json, edits: EditsByIds) -> None:
        """Place an edited copy, and take out of the instance's deltas what would undo the edits."""
        ref = AssetRef.from_json(instance["type"])
        placed = self._expander.template(ref)
        instance["type"] = self.copied(ref, edits).to_json()
        if root_edit := edits.get(placed.entities[0].ids):
            _strip(instance, root_edit)
        for delta in list(instance.get("deltas") or ()):
            number = placed.find(delta.get("sourceId") or "")
            if number is not None and (edit := edits.get(placed.entities[number].ids)):
                _strip(delta, edit)
                if edit.deleted and number:
                    instance["deltas"].remove(delta)


def _strip(owner: Json, edit: EntityEdit) -> None:
    if listed := owner.get("components"):
        owner["components"] = [each for each in listed if kind_of(each) not in edit.changed]


def _change(entity: Json, edit: EntityEdit) -> None:
    _strip(entity, edit)
    if added := components_json([each for each in edit.changed.values() if each]):
        entity["components"] = [*(entity.get("components") or ()), *added]


def _append(document: Json, entities: Sequence[Entity], parent: str | None) -> None:
    """Add entities under a parent, with ids that follow from what the template holds already."""
    if not entities:
        return
    taken = " ".join(str(each.get("id")) for each in document["entities"])
    namespace = uuid.uuid5(uuid.NAMESPACE_OID, taken)
    ids = {each.id: str(uuid.uuid5(namespace, each.id)) for each in entities}
    renamed = [replace(e, id=ids[e.id], parent=ids.get(e.parent or "", parent)) for e in entities]
    added = template_json(Template(entities=renamed))
    for key in ("entities", "relationships"):
        document[key] = [*(document.get(key) or ()), *added[key]]
