"""From a source, its companions and the files beside it to a scene."""

import re
from collections.abc import Iterator
from contextlib import suppress

from hslview.formats.asobo import browser, inventory, scripts, world
from hslview.formats.asobo.bigfile.container import BigFile, is_big_file, open_big_file
from hslview.formats.asobo.bigfile.names import Names, is_name_file, to_text
from hslview.formats.asobo.bigfile.versions import classes_of, game_of, version_of
from hslview.formats.asobo.library import NOT_SHOWN, Library
from hslview.formats.asobo.models.instances import Models
from hslview.formats.asobo.models.materials import texture_of
from hslview.formats.asobo.terrain.ground import add_ground
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.geometry.hierarchy import check_hierarchy
from hslview.formats.reading.archive import Source, naming
from hslview.formats.reading.archive_files import base_name, fold
from hslview.formats.scene import Node, Scene
from hslview.formats.support.messages import listing

# Where FUEL keeps what other files refer to.
_SHARED_FILES = ("USA1.DPC", "SHARED.DPC")
_KNOWN_NAMES = ("LOCAL_LINK", "LOCAL_LOOKAT")


def read(source: Source) -> Scene:
    scene, names = Scene(format="asobo"), Names()
    files = _open(source, names, scene.findings)
    added = {each: _open_companion(each, names, scene.findings) for each in source.companions}
    files += (file for each in added.values() for file in each)
    file, named = files[0], list(files)
    library = Library(files, _neighbours(source, files, names, scene.findings), names)
    game = game_of(file.version)
    if stranger := next((each for each in files if game_of(each.version) != game), None):
        raise FormatError(f"{stranger.name} is not from {game}; leave it out of --with")
    if classes_of(file.version):
        _recover_names(file, names)
        _build(Models(library, scene), named, source.terrain_focus)
    else:
        what = f"the classes of {game} ({file.version}) are not decoded"
        library.note(NOT_SHOWN, f"{what}, so objects are only listed and extracted", file.name)

    for companion, held in added.items():  # a name file holds none
        companion.used = not held or any(map(library.has_used, held))
    textures = set(scene.textures)
    drawn = {bitmap for bitmap, texture in library.made(texture_of) if texture in textures}
    listed = inventory.unique_names(file, names)
    scene.attachments = inventory.attachments(listed, names, drawn)
    if not classes_of(file.version):
        scene.attachments += inventory.raw_bodies(listed)
    scene.details |= inventory.details(file, listed)
    scene.structure = inventory.structure(file)
    scene.findings += library.findings()
    return scene


def _build(models: Models, named: list[BigFile], focus: tuple[float, float] | None) -> None:
    """Fill the scene from the first of the files that the user named."""
    library, scene, file = models.library, models.scene, named[0]
    builder = world.WorldBuilder(models)
    if placed := world.is_placed(library, file):
        builder.build(file)
    else:
        browser.lay_out(models, file)
    # Clips can scale a chain of bones. A node with a matrix has its whole world matrix stored, so
    # no chain of those can grow.
    check_hierarchy([n if n.matrix is None else Node() for n in scene.nodes], scene.clips)

    # A world of its own or a cut-scene may borrow from a file beside it without standing there.
    hosts = named if file.cut_scene or file.of_class("World_Z") else library.files
    host = next((each for each in hosts if each.of_class("GenWorld_Z")), None)
    if placed and host:
        visitors = [i for owner, own in builder.placed.items() if owner is not host for i in own]
        add_ground(library, scene, host.of_class("GenWorld_Z")[0], visitors, focus)


def big_files_in(source: Source) -> list[str]:
    """The BigFiles of a folder or a zip, by name."""
    candidates = (name for name in source.files.names if re.search(r"\.d\w\w$", name, re.I))
    return [name for name in candidates if version_of(source.files.head(name))]


def _open(source: Source, names: Names, findings: list[Finding]) -> list[BigFile]:
    if source.data is not None:
        _add_name_file(source, source.name, names, findings)
        return [open_big_file(source.data, source.name)]
    entries = big_files_in(source)
    if len(entries) > 1:
        raise FormatError(f"it holds several BigFiles; open one of them: {listing(entries)}")
    return [_open_entry(source, entries[0], names, findings)]


def _open_companion(source: Source, names: Names, findings: list[Finding]) -> list[BigFile]:
    with naming(source.name):
        if source.data is None:
            return [_open_entry(source, entry, names, findings) for entry in big_files_in(source)]
        if is_big_file(source.data):
            return _open(source, names, findings)
        if not is_name_file(source.data):
            raise FormatError("it is neither a BigFile nor a name file; leave it out of --with")
        names.add_file(source.data)
        return []


def _open_entry(source: Source, entry: str, names: Names, findings: list[Finding]) -> BigFile:
    _add_name_file(source, entry, names, findings)
    with naming(entry):
        return open_big_file(source.files.view(entry), entry)


def _add_name_file(source: Source, big_file: str, names: Names, findings: list[Finding]) -> None:
    """Add the names from the file beside a BigFile: X.NPC for X.DPC."""
    stem, _, extension = big_file.rpartition(".")
    spellings = (f"{stem}.N{extension[1:].upper()}", f"{stem}.n{extension[1:].lower()}")
    if entry := next((name for name in spellings if name in source.files), None):
        with skipping_damage(findings, entry):
            names.add_file(source.files.view(entry))


def _neighbours(
    source: Source, files: list[BigFile], names: Names, findings: list[Finding]
) -> Iterator[BigFile]:
    for name in _SHARED_FILES:
        is_open = any(fold(base_name(file.name)) == fold(name) for file in files)
        entry = next((each for each in (name, name.lower()) if each in source.files), None)
        if entry and not is_open:
            with skipping_damage(findings, "a BigFile beside it"):
                yield _open_entry(source, entry, names, findings)


def _recover_names(file: BigFile, names: Names) -> None:
    """Recover names from the file's scripts and groups, since FUEL ships no name files."""
    words = dict.fromkeys(_KNOWN_NAMES)
    for stored in file.of_class("GameObj_Z"):
        with suppress(FormatError):  # reported if the object is needed
            for group in stored.fields()["groups"]:
                name = to_text(group["name"])
                words |= dict.fromkeys((name, re.sub(r"_?LOD\d$", "", name, flags=re.I)))
    for stored in file.of_class("UserDefine_Z"):
        with suppress(FormatError):
            for command in scripts.parse(stored.fields()["text"]):
                words |= dict.fromkeys(w for text in command.arguments for w in text.split("+"))
    names.guess(filter(None, words))
