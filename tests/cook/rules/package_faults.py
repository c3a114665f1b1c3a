"""Faults in the APK, scene.zip, the manifest and the templates."""

import io
import warnings
import zipfile
from dataclasses import replace

from hslview.cook import apk
from hslview.cook.apk import android_manifest, container, signature
from hslview.formats.v205.assets.template import Entity, Template
from hslview.formats.v205.refs import AssetType
from tests.cook.rules.faultless_home import (
    BOUNDS,
    path,
    ref,
)
from tests.cook.rules.planting import change, fault
from tests.formats.v205.builders import (
    bytes_of,
    files_of,
    triangle,
    zipped,
)


def signed(sections):
    return sections.joined(signature.signing_block(sections, apk.load_key()))


def repack(home, edit):
    home.hooks.apk = lambda data: signed(container.write(edit(files_of(data))))


def respell(home, old, new):
    """Edits the text of the content template, which the writer would never spell so."""
    text = bytes_of(Template(entities=list(home.entities.values())))
    assert old in text
    home.assets["content_template"] = text.replace(old, new, 1)


@fault("apk-signature-invalid")
def changed_after_signing(home):
    home.hooks.apk = lambda data: data[:10] + b"\1" + data[11:]  # the first entry's time


@fault("apk-misaligned")
def packed_by_a_plain_archiver(home):
    def unaligned(data):
        plain = zipped(files_of(data))
        start = zipfile.ZipFile(io.BytesIO(plain)).start_dir
        return signed(container.Sections(plain[:start], plain[start:-22], plain[-22:]))

    home.hooks.apk = unaligned


@fault("apk-no-scene-zip")
def scene_in_another_case(home):
    repack(home, lambda files: {name.replace("scene", "Scene"): files[name] for name in files})


@fault("apk-no-scene-zip")
def no_scene_at_all(home):
    repack(home, lambda files: {apk.MANIFEST_ENTRY: files[apk.MANIFEST_ENTRY]})


@fault("apk-no-package-type")
def manifest_without_meta_data(home):
    bare = android_manifest.write(android_manifest.Element("manifest", {"package": "a.b"}))
    repack(home, lambda files: files | {apk.MANIFEST_ENTRY: bare})


@fault("zip-sizes-not-local")
def data_descriptor(home):
    home.hooks.scene_zip = lambda data: data[:6] + b"\x08" + data[7:14] + bytes(12) + data[26:]


@fault("zip-duplicate-name")
def entry_added_again(home):
    def append(data):
        output = io.BytesIO(data)
        with zipfile.ZipFile(output, "a") as archive, warnings.catch_warnings(action="ignore"):
            archive.writestr(path("rock_mesh"), archive.read(path("rock_mesh")))
        return output.getvalue()

    home.hooks.scene_zip = append


def edit_entry(home, name, **fields):
    home.hooks.zip = lambda archive: change(archive.entries[ref(name)], **fields)


@fault("manifest-duplicate-key")
def two_entries_with_one_key(home):
    home.assets["spare_mesh"] = triangle()
    edit_entry(home, "spare_mesh", ref=ref("rock_mesh"))


@fault("manifest-wrong-type")
def mesh_listed_as_texture(home):
    edit_entry(home, "rock_mesh", type=AssetType.TEXTURE)


@fault("manifest-wrong-size")
def size_off_by_one(home):
    edit_entry(home, "rock_mesh", stored_size=len(bytes_of(triangle())) + 1)


@fault("manifest-wrong-size")
def listed_file_is_absent(home):
    home.hooks.files = lambda files: {n: files[n] for n in files if n != path("rock_mesh")}


@fault("unresolved-template", "lost")
def instance_of_nothing(home):
    lost = Entity(id="lost", name="lost", parent="Root", template=ref("lost_template"))
    home.entities["lost"] = lost


@fault("unresolved-template")
def first_world_is_absent(home):
    home.first_world = ref("lost_template")


@fault("unresolved-template")
def replaces_haven_without_its_templates(home):
    home.package = "com.meta.shell.env.footprint.haven2025"


@fault("template-unreadable")
def template_cut_off(home):
    home.assets["walls_template"] = bytes_of(home.assets["walls_template"])[:-9]


@fault("template-empty")
def template_without_entities(home):
    home.assets["walls_template"].entities.clear()


@fault("template-no-root")
def no_root(home):
    del home.entities["Root"]


@fault("field-lacks-w", "eel")
def bounds_of_three_components(home):
    del home.component("eel", BOUNDS).fields["boundsCenter"]["w"]


@fault("component-too-new", "rock")
def version_from_the_future(home):
    components = home.entities["rock"].components
    components[1] = replace(components[1], version=12)


@fault("number-unreadable", "rock")
def exponent_with_a_plus(home):
    respell(home, b'"x":2.0', b'"x":2e+0')


@fault("number-unreadable", "rock")
def not_a_number(home):
    respell(home, b'"localScale"', b'"weight":NaN,"localScale"')


@fault("unresolved-asset", "flag")
def mesh_is_absent(home):
    del home.assets["flag_mesh"]


@fault("unresolved-asset", "flag")
def material_is_absent(home):
    del home.assets["cloth_material"]


@fault("unresolved-asset", "fish")
def shader_is_absent(home):
    del home.assets["skinned_shader"]


@fault("unresolved-asset", "flag")
def texture_of_another_package(home):
    binding = home.assets["cloth_material"].textures[1]
    binding.texture = binding.texture._replace(package=7)
