"""A glTF home or model as a Scene."""

from collections.abc import Iterator
from contextlib import contextmanager

from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Severity
from hslview.formats.geometry.hierarchy import finish_hierarchy
from hslview.formats.reading.archive import Source, naming
from hslview.formats.reading.zip_archive import ZipArchive
from hslview.formats.scene import Place, Scene
from hslview.formats.support.messages import printable
from hslview.formats.v79.gltf.accessors import Accessors
from hslview.formats.v79.gltf.clips import ClipReader
from hslview.formats.v79.gltf.coverage import ignored
from hslview.formats.v79.gltf.document import GltfDocument
from hslview.formats.v79.gltf.instances import NodeInstancer
from hslview.formats.v79.gltf.names import apply_names
from hslview.formats.v79.gltf.nodes import apply_visibility, read_nodes, read_viewpoints
from hslview.formats.v79.gltf.rooms import can_be_entered
from hslview.formats.v79.gltf.shading.materials import MaterialReader
from hslview.formats.v79.gltf.size import check_declared_size
from hslview.formats.v79.package import nothing_to_draw, read_markup, read_sounds

DONOR_MARKUP = Code(
    "donor-markup",
    Severity.INFO,
    "A glTF home's markup may be that of the official home whose APK it was built into.",
)

_EXPORT_AGAIN = "export it again as plain glTF 2"
_LISTS = ("nodes", "meshes", "materials", "images", "skins", "animations", "accessors", "buffers")


def read(source: Source) -> Scene:
    if source.data is not None:
        return _read(source, Scene(format="gltf"))
    packaged = isinstance(source.files, ZipArchive)
    with naming(source.entry):
        return _read(source, Scene(format="v79-gltf" if packaged else "gltf"))


def _read(source: Source, scene: Scene) -> Scene:
    data = source.files.view(source.entry) if source.data is None else source.data
    with _advising(_EXPORT_AGAIN):
        document = GltfDocument(data, source.files, source.entry)
        accessors = Accessors(document)
    with _advising("join meshes, or leave some out"):
        check_declared_size(accessors)
    with _advising(_EXPORT_AGAIN):
        hierarchy = read_nodes(document.root, scene.findings)
        clips = ClipReader(accessors, hierarchy, scene.findings, source.plays)
        clips.read(document.root)
        materials = MaterialReader(document, clips.pointers, scene.findings)
        instancer = NodeInstancer(accessors, hierarchy, materials, scene.findings)
        scene.instances = instancer.read(clips.morph_weights)
        scene.nodes, scene.clips = hierarchy.nodes, clips.clips
    if not scene.instances:
        raise nothing_to_draw(reversed(scene.findings))  # meshes are read last
    finish_hierarchy(scene)
    scene.needs_porting = True
    scene.viewpoints = read_viewpoints(document.root, hierarchy, scene)
    scene.sounds = read_sounds(source, scene.findings)
    scene.structure = _structure(source, document)
    _read_places(source, scene)
    if _is_loose(source):
        apply_names(document.root, hierarchy, scene)
    apply_visibility(hierarchy, instancer.origins, clips.pointers, scene)  # collision may be hidden
    scene.findings += [*clips.pointers.unplayed(), *ignored(document.root, materials.by_index)]
    return scene


@contextmanager
def _advising(remedy: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{error}; {remedy}") from error


def _read_places(source: Source, scene: Scene) -> None:
    """Set the seats and the spawn. That is the origin, around which authors place a glTF home."""
    portal, scene.seats = read_markup(source, scene.findings)
    if portal or scene.seats:
        message = (
            "markup.json may be another home's: its seats are kept, and the spawn is the origin"
        )
        scene.findings.append(DONOR_MARKUP(message))
    if _is_home(source) or can_be_entered(scene):
        scene.spawn = Place()


def _layer_names(source: Source) -> list[str]:
    return [
        each.lower() for each in (source.name, *(f.name for f in (source.files, *source.outer)))
    ]


def _is_home(source: Source) -> bool:
    """Whether the glTF file is packaged as a V79 home's world model."""
    names = _layer_names(source) if source.data is None else []
    in_apk = source.outer and any(name.endswith(("scene.zip", ".apk")) for name in names)
    return bool(in_apk) or any("_world_model" in name for name in names)


def _is_loose(source: Source) -> bool:
    """Whether the glTF file is on its own, in a folder or in a plain `.zip`: not a V79 package."""
    names = _layer_names(source)
    plain = names[0].endswith(".zip") and not any(".ovrscene" in name for name in names)
    return not _is_home(source) and (plain or not isinstance(source.files, ZipArchive))


def _structure(source: Source, document: GltfDocument) -> list[str]:
    root = document.root.raw
    layers = [files.name for files in (*reversed(source.outer), source.files)]
    counts = [f"{len(root[key])} {key}" for key in _LISTS if isinstance(root.get(key), list)]
    lines = [
        " > ".join([*layers, source.entry]) if source.entry else source.name,
        f"generator: {document.root.child('asset').raw.get('generator', 'not stated')}"[:200],
        f"extensions: {root.get('extensionsUsed') or 'none'}"[:400],
        ", ".join(counts),
    ]
    return [printable(line) for line in lines]
