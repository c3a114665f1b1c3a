"""Carrying a V205 home's files into its cook, byte for byte."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from hslview.cook import haven
from hslview.cook.apk import SCENE_ENTRY
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.reading.archive_files import Archive
from hslview.formats.support.arrays import Buffer
from hslview.formats.v205.assets.material import read_material
from hslview.formats.v205.assets.mesh import read_mesh
from hslview.formats.v205.assets.shader import read_shader
from hslview.formats.v205.assets.template import nested_objects, read_json
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.refs import AssetRef, AssetType
from hslview.formats.v205.scene_zip import SceneZip

_REFERRING = (AssetType.TEMPLATE, AssetType.MESH, AssetType.MATERIAL, AssetType.SHADER)


def carry_assets(
    package: Package,
    scene_zip: SceneZip,
    old_starts: Iterable[AssetRef],
    new_starts: Iterable[AssetRef],
    findings: list[Finding],
) -> None:
    """Add all assets of the home and its vista, but those that edits have made unused.

    Of any other companion, only what the home uses is taken.
    """
    homes = dict.fromkeys(filter(None, (package.vista, package.contents[0])))
    used_before = _reached(package, old_starts, lambda _: None)
    spare = [each.entry.ref for home in homes for each in home.assets if each not in used_before]
    wanted = _reached(package, [*new_starts, *spare, *haven.TEMPLATES.values()], scene_zip.stored)
    for content in dict.fromkeys([*homes, *package.contents]):
        folders: dict[str, bool] = {}  # of assets, and whether any in each is carried
        for asset in content.assets:
            entry, folder = asset.entry, posixpath.dirname(asset.entry.path).lower()
            is_wanted = asset in wanted or entry.ref in scene_zip.entries
            folders[folder] = folders.get(folder, False) or is_wanted
            if is_wanted and entry.ref not in scene_zip.entries:
                with skipping_damage(findings, asset.path):
                    path = scene_zip.free_path(entry.path)
                    scene_zip.add_as(entry.ref, entry.type, path, asset.read())
        # Such as the larger streams of a texture, which lie in its folder.
        for path in content.unlisted_paths():
            owners = (folders.get(folder) for folder in _folders_above(path.lower()))
            if next((each for each in owners if each is not None), content in homes):
                with skipping_damage(findings, path):
                    scene_zip.add_unlisted(path, content.read(path))


def apk_assets(apk: Archive | None, findings: list[Finding]) -> dict[str, bytes]:
    """Read what an APK holds under `assets/` besides its scene."""
    files = {}
    for name in apk.names if apk else ():
        if apk and name.startswith("assets/") and name != SCENE_ENTRY:
            with skipping_damage(findings, name):
                if not name.isascii():
                    raise FormatError("its name is not ASCII")
                files[name] = apk.read(name)
    return files


def _folders_above(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def _reached(
    package: Package,
    starts: Iterable[AssetRef],
    written: Callable[[AssetRef], tuple[int, Buffer] | None],
) -> set[Asset]:
    """Follow references. `written` gives the type and bytes of the assets that the cook made."""
    reached: set[Asset] = set()
    pending = list(dict.fromkeys(starts))
    seen = set(pending)
    for ref in pending:
        file = written(ref)
        with suppress(FormatError):  # damage is reported where the asset is read or carried
            if not file and (asset := package.find(ref)):
                reached.add(asset)
                file = (asset.entry.type, asset.read()) if asset.entry.type in _REFERRING else None
            for each in filter(None, _references(*file) if file else ()):
                if each not in seen:
                    seen.add(each)
                    pending.append(each)
    return reached


def _references(kind: int, data: Buffer) -> Iterator[AssetRef | None]:
    if kind == AssetType.TEMPLATE:
        for _, fields in nested_objects(read_json(data)):
            if "ingestionId" in fields:
                with suppress(FormatError):
                    yield AssetRef.from_json(fields)
    elif kind == AssetType.MESH:
        for part in (part for lod in read_mesh(data).lods for part in lod.parts if part.material):
            yield from _references(AssetType.MATERIAL, part.material)
    elif kind == AssetType.MATERIAL:
        material = read_material(data)
        yield from (material.shader, *(each.texture for each in material.textures))
    elif kind == AssetType.SHADER:
        for slot in read_shader(data).textures:
            yield from (slot.old_default, slot.new_default)
