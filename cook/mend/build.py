"""The steps of mending a V205 home: apply the port's choices, add what it lacks, carry the rest."""

from collections.abc import Iterator

import numpy as np

from hslview.cook import haven
from hslview.cook.mend.assets import carry_assets
from hslview.cook.mend.collision import added_colliders, still_solid
from hslview.cook.mend.edits import NOT_APPLIED, Edits, EntityEdit
from hslview.cook.mend.seat_icon import seat_icon
from hslview.cook.mend.templates import TemplateEditor
from hslview.cook.options import CookedMesh, CookOptions
from hslview.cook.write.sound import playable
from hslview.cook.write.store import Store
from hslview.cook.write.world import WorldWriter
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import ROOT, Instance, Scene
from hslview.formats.support.messages import listing
from hslview.formats.v205.assets.template import Entity, entity_id, reference
from hslview.formats.v205.expansion import Expander, Placed
from hslview.formats.v205.package import Package
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import HAVEN_STATIC_ARCH
from hslview.formats.v205.stored import StoredHome, state_of, stored_home

# The keys of the options that concern the package and the colliders, not the assets.
_APPLICABLE = ("package", "replace", "as-footprint", "key", "walls")


def mendable(scene: Scene) -> StoredHome | None:
    """Return a scene's V205 home, unless a program has changed more of it than a port can."""
    stored = stored_home(scene)
    if stored is None or stored.fog != state_of(scene.fog):
        return None
    known = {each.state for each in stored.made}
    shaped = (each for each in scene.colliders if each.shape != "box")
    if not known.issuperset(map(state_of, (*scene.instances, *shaped))):
        return None
    unmoved = np.array_equal(Poser(scene).start[: len(stored.worlds)], stored.worlds)
    return stored if unmoved and len(scene.clips) == len(stored.playing) else None


class Mender:
    """Writes the scene.zip of one mended home."""

    def __init__(
        self,
        scene: Scene,
        stored: StoredHome,
        store: Store,
        options: CookOptions,
        findings: list[Finding],
    ) -> None:
        self._scene, self._stored, self._store = scene, stored, store
        self._options, self._findings = options, findings
        self._poser = Poser(scene)
        self._package = Package(stored.contents, stored.vista)  # its findings are the scene's too
        self._expander = Expander(self._package)
        self._entities = self._expander.home().entities
        if len(self._entities) != len(stored.worlds):
            raise HslviewError(f"{scene.name}: its files have changed; open it again")
        if not scene.instances:
            raise HslviewError(f"{scene.name}: it has no mesh to cook")
        self._starts = list(dict.fromkeys(each.start for each in self._entities))
        self._edits = Edits(self._entities, stored, scene)

    def scene_zip(self) -> bytes:
        self._findings += self._idle_options()
        self._take_out()
        self._put_in()
        self._edits.delete_emptied()
        first, scene_zip = self._write_templates(), self._store.scene_zip
        carry_assets(self._package, scene_zip, self._starts, [first], self._findings)
        if self._options.takes_haven:
            haven.add_stand_ins(scene_zip)
        settings = {}
        with skipping_damage([], "its configuration"):  # the reader has reported that
            settings = self._stored.contents[0].config
        return scene_zip.write(first, settings)

    def _idle_options(self) -> Iterator[Finding]:
        idle = [f"--{key}" for key in self._options.choices if key not in _APPLICABLE]
        if self._options.as_footprint and HAVEN_STATIC_ARCH not in self._starts:
            idle.append("--as-footprint, which acts as --replace")
        if idle:
            cause = "a V205 home's assets are carried over unchanged"
            yield NOT_APPLIED(f"{cause}, so cook it from its source to use {listing(idle)}")

    def _take_out(self) -> None:
        scene, edits = self._scene, self._edits
        edits.remove_meshes(self._findings)
        edits.remove_colliders()
        marked = [each for each in scene.instances if each.solid is False]
        self._findings += still_solid(scene, self._poser, marked + edits.removed_instances)
        edits.remove_seats()
        edits.remove_sounds(banks=not scene.sound_banks)
        if [clip.playing for clip in scene.clips] != self._stored.playing:
            edits.play_only({clip.name for clip in scene.clips if clip.playing}, self._package)

    def _put_in(self) -> None:
        scene, world = self._scene, WorldWriter(self._store)
        known = {each.state for each in self._stored.made}
        walls = self._options.walls
        boxes, spawn = added_colliders(scene, self._findings, walls=walls)
        if boxes := boxes + [each for each in scene.colliders if state_of(each) not in known]:
            world.add_boxes(boxes)
        if state_of(spawn) != self._stored.spawn or not self._has_start():
            self._edits.remove_starts()
            world.add_spawn(spawn)
        if seats := [each for each in scene.seats if state_of(each) not in known]:
            icon = seat_icon(self._package, self._entities)
            world.add_seats(seats, self._store.add(AssetType.MESH, icon, name="ChairIcon"))
        for sound in (each for each in scene.sounds if state_of(each) not in known):
            with skipping_damage(self._findings, sound.name):
                world.add_sound(sound, playable(sound, self._findings), spawn)
        self._edits.add(world.added)

    def _has_start(self) -> bool:
        points = filter(None, (entity.get("SpawnPoint") for entity in self._entities))
        return any(point.raw.get("allowStart") is True for point in points)

    def _write_templates(self) -> AssetRef:
        """Write the edited templates, and return the one to start from. It places any others."""
        editor = TemplateEditor(self._package, self._expander, self._store)
        first, *others = self._starts
        for number, ref in enumerate(others):
            edits = self._edits_within(ref)
            if ref != HAVEN_STATIC_ARCH or not self._options.takes_haven:
                placed = Entity(id=entity_id(number), template=editor.copied(ref, edits))
                self._edits.add_to_first([placed])
            elif edits and (asset := self._package.find(ref)):  # a vista asks for it by its ids
                data = editor.edited(ref, edits)
                self._store.scene_zip.add_as(ref, AssetType.TEMPLATE, asset.entry.path, data)
        return editor.copied(first, self._edits_within(first))

    def _edits_within(self, start: AssetRef) -> dict[tuple[str, ...], EntityEdit]:
        whole = Placed("", ROOT, (), start=self._starts[0])
        edited = (
            (whole if index == ROOT else self._entities[index], edit)
            for index, edit in self._edits.by_entity.items()
        )
        return {entity.ids: edit for entity, edit in edited if entity.start == start}

    def reports(self) -> list[CookedMesh]:
        """Describe each mesh as it is stored. None has moved."""
        entities = {each.state: self._entities[each.entity] for each in self._stored.made}
        counted: set[AssetRef] = set()
        reports = []
        for instance in self._scene.instances:
            entity = entities[state_of(instance)]
            new = set(_own_assets(entity)) - counted
            counted |= new
            assets = filter(None, map(self._package.find, new))
            reports.append(self._report(instance, sum(each.entry.size for each in assets)))
        return reports

    def _report(self, instance: Instance, size: int) -> CookedMesh:
        methods = [name for name in ("vat", "skin") if getattr(instance, name)]
        keys = [len(track.times) for track in self._poser.node_tracks(instance)]
        timed = self._poser.animation(instance) in ("shader", "morph")
        return CookedMesh(
            name=instance.name,
            method="+".join(methods) or ("shader" if timed else "static"),
            error_mm=0,
            size=size,
            entities=1,
            frames=max([*keys, instance.vat.frames if instance.vat else 0]),
            loop=max(self._poser.loops(instance), default=0),
            shader=instance.material.shader_name or "skybox",
        )


def _own_assets(entity: Placed) -> Iterator[AssetRef]:
    if mesh := entity.get("Mesh"):
        yield reference(mesh, "mesh")
    if material := entity.get("Material"):
        yield from map(AssetRef.from_json, material.array("materials"))
