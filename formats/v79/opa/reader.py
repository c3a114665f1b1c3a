"""An OPA home, or one file out of it, as a Scene."""

from collections.abc import Iterator
from functools import partial

from hslview.formats.codecs.images import is_texture
from hslview.formats.errors import FormatError
from hslview.formats.geometry.hierarchy import finish_hierarchy
from hslview.formats.pictures import texture_scene
from hslview.formats.reading.archive import Source
from hslview.formats.reading.archive_files import Archive, Folder, base_name, fold
from hslview.formats.scene import Attachment, Place, Scene
from hslview.formats.support.arrays import Buffer
from hslview.formats.v79.opa.container import OpaReader
from hslview.formats.v79.opa.entries import (
    CUBEMAP,
    MATERIAL_TRACKS,
    MODEL,
    NODE_TRACKS,
    SKIN,
    Entries,
    kind_of,
)
from hslview.formats.v79.opa.heuristics import link_key
from hslview.formats.v79.opa.instances import InstanceBuilder, check_declared_size
from hslview.formats.v79.opa.materials import OpaMaterials, read_texture
from hslview.formats.v79.opa.motion import OpaSkeletons, Tracks, append_nodes
from hslview.formats.v79.opa.records import Model, SkinnedModel, read_model, read_skinned_model
from hslview.formats.v79.package import nothing_to_draw, read_markup, read_sounds

FORMAT = "v79-opa"


def read(source: Source) -> Scene:
    if source.data is not None and is_texture(source.data[OpaReader(source.data).payload :][:64]):
        return texture_scene(read_texture(OpaReader(source.data), link_key(source.name)), "texture")
    scene = Scene(format=FORMAT, needs_porting=True)
    companions = [each.files for each in source.companions if each.data is None]
    entries = Entries([_home_files(source), *companions], scene.findings)
    try:
        _read_contents(source, entries, scene)
    except FormatError as error:
        # What went wrong where is most wanted when nothing opens.
        error.add_note("\n".join(_structure(source, entries)))
        raise
    if source.data is None:
        portal, scene.seats = read_markup(source, scene.findings)
        scene.spawn = portal or Place()
        scene.sounds = read_sounds(source, scene.findings)
        scene.attachments = [_cubemap(entries, name) for name in entries.of_kind(CUBEMAP)]
    for each in source.companions:
        each.used = each.files in entries.viewed
    scene.structure = _structure(source, entries)
    return scene


def _home_files(source: Source) -> Archive:
    """Return the home's files; for a lone file under `cache/android`, the folder above those."""
    if source.data is not None and isinstance(source.files, Folder):
        for folder in (source.files.path, *source.files.path.parents):
            if folder.parts[-2:] == ("cache", "android"):
                return Folder(folder.parent.parent)
    return source.files


def _structure(source: Source, entries: Entries) -> list[str]:
    return entries.structure(source.files.names if source.data is None else [])


def _read_contents(source: Source, entries: Entries, scene: Scene) -> None:
    models, skins = _read_geometry(source, entries)
    check_declared_size(list(models.values()), list(skins.values()))
    first_nodes = {name: append_nodes(scene, model.nodes) for name, model in models.items()}
    tracks = Tracks(entries, _track_files(source, entries), {node.name for node in scene.nodes})
    if (clip := tracks.clip(scene.nodes)).channels:
        scene.clips.append(clip)
    materials = OpaMaterials(entries)
    builder = InstanceBuilder(entries, scene, materials, tracks)
    for name, model in models.items():
        builder.add_model(name, model, first_nodes[name])
    if skins:
        skeletons = OpaSkeletons(entries, scene, tracks.rate)
        for name, skin in skins.items():
            builder.add_skin(name, skin, skeletons)
    if not scene.instances:
        raise nothing_to_draw(scene.findings)
    finish_hierarchy(scene)
    materials.make_scenery_solid(scene)
    scene.details["frame_rate"] = tracks.rate


def _read_geometry(
    source: Source, entries: Entries
) -> tuple[dict[str, Model], dict[str, SkinnedModel]]:
    """Parse every model and skin file. They all share one coordinate space."""
    models: dict[str, Model] = {}
    skins: dict[str, SkinnedModel] = {}
    for name, kind, data in _geometry_files(source):
        if kind == MODEL and (model := entries.parse(name, read_model, data)):
            models[name] = model
            counts = f"{len(model.nodes)} nodes, {len(model.materials)} materials"
            entries.note(
                name, f"{counts}, {len(model.meshes)} meshes, {len(model.placements)} instances"
            )
        elif kind == SKIN and (skin := entries.parse(name, read_skinned_model, data)):
            skins[name] = skin
            entries.note(name, f"{len(skin.joints)} joints, {len(skin.mesh.submeshes)} submeshes")
    return models, skins


def _geometry_files(source: Source) -> Iterator[tuple[str, str, Buffer | None]]:
    """Yield each file's name and kind; for a lone file also its bytes, which tell its kind."""
    if source.data is None:
        yield from ((name, kind_of(name), None) for name in source.files.names)
        return
    reader = OpaReader(source.data)
    if reader.find_string("MeshData") in (reader.payload + 4, reader.payload + 8):
        yield source.name, MODEL, source.data
    elif reader.find_string("SkinnedPos"):
        yield source.name, SKIN, source.data
    else:
        raise FormatError("this OPA file holds no mesh or texture; open its home's APK or folder")


def _track_files(source: Source, entries: Entries) -> list[str]:
    """List the track files, node tracks first; for a lone model only those of its name."""
    names = entries.of_kind(NODE_TRACKS) + entries.of_kind(MATERIAL_TRACKS)
    model = "" if source.data is None else fold(source.name).partition(".")[0] + "."
    return [name for name in names if fold(base_name(name)).startswith(model)]


def _cubemap(entries: Entries, name: str) -> Attachment:
    """Offer a cubemap as an attachment, to be extracted. The V79 shell draws no reflections."""
    return Attachment(
        name=link_key(name), kind="texture", suffix=".ktx", read=partial(_payload, entries, name)
    )


def _payload(entries: Entries, name: str) -> bytes:
    reader = OpaReader(entries.view(name))
    return bytes(reader.take(reader.remaining))
