"""A lit shader's pixels, against the same formulas worked out in numpy."""

from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from hslview.formats import load
from hslview.formats.material import RenderState
from hslview.formats.v205.assets.shader import Descriptor, DescriptorKind, TextureSlot
from hslview.formats.v205.assets.template import Delta, Entity, component, vector
from hslview.viewer import compare, render
from hslview.viewer.renderer import programs
from hslview.viewer.renderer.programs import Purpose
from hslview.viewer.renderer.scene import Renderer
from tests.formats.codecs.smolv_packer import pack
from tests.formats.spirv.conftest import compiler  # noqa: F401
from tests.formats.v205.builders import codes, floats, transform, zipped
from tests.viewer.renderer.lit_home import LitHome, cube, lit_shader, square, texture
from tests.viewer.renderer.test_portability import validate  # noqa: F401

FRONT = {"camera_position": (0, 0, 3), "camera_focal_point": (0, 0, 0), "resolution": (33, 33)}
SHADOW_LAMPS_F0, FACET, FRAG_COORD, PROBES, REFLECTED, BAKED = range(1, 7)
USUAL_AMBIENT = 1.8 * np.array([0.95, 0.90, 0.83])
FACES = np.array([(2, 0, 0), (0, 2, 2), (0, 3, 0), (3, 0, 3), (0.5, 1, 2), (2, 2, 0)])


@pytest.fixture(scope="module")
def modules(compiler):  # noqa: F811
    """The vertex stage is optimised. The fragment stage keeps its calls."""
    vertex, fragment = (
        compiler.glsl(stage, Path(__file__).with_name(f"lit.{stage}").read_text())
        for stage in ("vert", "frag")
    )
    return pack(compiler.optimised(vertex)), pack(compiler.stripped(fragment))


@pytest.fixture
def home(modules):
    return LitHome(modules)


def encoded(linear):
    linear = np.clip(linear, 0, 1)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def picture(scene, **view):
    assert not scene.findings
    assert all(each.material.shader or each.sky for each in scene.instances)
    return render(scene, **FRONT | view).astype(float)


def assert_centre(scene, linear):
    assert picture(scene)[16, 16] == approx(encoded(np.array(linear, float)), abs=1)


@pytest.mark.parametrize(("roughness", "metal"), [(0, 0), (102, 51), (255, 255)])
def test_a_whole_surface(home, roughness, metal):
    base, bumps, occlusion = np.array([200, 120, 60]), np.array([128, 215, 221]), 204
    textures = {
        "BaseColor_Tx": texture((*base, 255)),
        "ORM_Tx": texture((occlusion, roughness, metal, 255)),
        "Normal_Tx": texture((*bumps, 255)),
    }
    constants = {"matParams.tint": floats(0.5, 1, 1, 1), "lightprobesParams.L00": floats(1, 2, 3)}
    quarter_turn = transform(rotation=(0, 0, np.pi / 2))
    lightmap = home.lightmap((2, 1.5, 0.5, 1))
    home.wall(home.surface(constants, **textures), quarter_turn, lightingParams=lightmap)
    home.skybox(reflectionMap=cube(FACES, fading=(1, 0.5, 0.125)))

    colour = ((base / 255 + 0.055) / 1.055) ** 2.4 * (0.5, 1, 1)
    # The tangent is turned to +Y, and its handedness makes the bitangent +X.
    normal = (bumps / 127.5 - 1)[[1, 0, 2]]
    normal /= np.linalg.norm(normal)
    mirrored = 2 * normal[2] * normal - (0, 0, 1)
    assert mirrored[0] > 0.99  # the middle of the face +X
    reflected = FACES[0] * np.interp(roughness / 255, (0, 0.5, 1), (1, 0.5, 0.125))
    f0 = 0.04 + (colour - 0.04) * metal / 255
    diffuse = colour * (1 - metal / 255) * occlusion / 255 * (2, 1.5, 0.5) * (1, 2, 3) * 0.282095
    assert_centre(home.load(), diffuse + (f0 + (1 - f0) * (1 - normal[2]) ** 5) * reflected)


@pytest.mark.parametrize(("given", "f0"), [({}, 0.04), ({"F0": 0.5}, 0.5), ({"F0": 0}, 0)])
def test_there_is_no_shadow_and_no_lamp_and_reflectivity_has_a_default(home, given, f0):
    constants = {f"matParams.incidentReflectivity{k}": floats(v) for k, v in given.items()}
    home.wall(home.surface(constants), show=SHADOW_LAMPS_F0)
    assert_centre(home.load(), (1, 0, f0))


def test_a_normal_made_from_derivatives_faces_as_in_vulkan(home):
    home.wall(home.surface(), show=FACET)
    assert_centre(home.load(), (0.5, 0.5, 1))


def test_pixels_are_counted_from_the_top_left_of_each_pane(home):
    home.wall(home.surface(), show=FRAG_COORD)
    scene = home.load()
    both = render(scene, scene, **FRONT | {"layout": "split", "resolution": (66, 33)})
    for pane in np.split(both, 2, axis=1):
        assert pane[22, 12] == approx(encoded(np.array([12.5, 22.5, 0]) / 33), abs=1)


@pytest.mark.parametrize(
    ("band", "probes", "expected"),
    [
        (None, None, USUAL_AMBIENT),
        (None, (0.5, 1, 3), (0.5, 1, 3)),
        ((3, 3, 0), (0.5, 1, 3), (0.846, 0.846, 0)),
    ],
)
def test_the_ambient_is_the_material_s_else_the_probes_else_the_usual(home, band, probes, expected):
    constants = {"lightprobesParams.L1": floats(5, 5, 5)}
    if band:
        constants["lightprobesParams.L00"] = floats(*band)
    if probes:
        home.probes(probes)
    home.wall(home.surface(constants), show=PROBES)
    assert_centre(home.load(), np.divide(expected, 4))


def test_without_a_skybox_the_ambient_is_reflected_brighter_from_above(home):
    home.wall(home.surface(), show=REFLECTED)
    pixels = picture(home.load())
    assert pixels[16, 16] == approx(encoded(USUAL_AMBIENT / 4), abs=1)
    assert (pixels[9, 16] > pixels[23, 16] + 10).all()


@pytest.mark.parametrize(
    ("material_s", "entity_s", "expected"),
    [(False, False, (1, 1, 1)), (True, False, (0.5, 2, 3)), (True, True, (3, 2, 0.5))],
)
def test_the_entity_s_lightmap_outranks_the_material_s(home, material_s, entity_s, expected):
    atlas = np.ones((4, 4, 4))
    atlas[:2, 2:, :3] = 3, 2, 0.5  # the top right quarter
    placed = {"lightBakerParams.uvScale": floats(0.5, 0.5)}
    own = home.surface(placed, lightmap=texture(atlas[:, ::-1, [2, 1, 0, 3]], np.float16))
    lightmap = home.lightmap(atlas, (0.5, 0.5), (0.5, 0)) if entity_s else {}
    home.wall(own if material_s else home.surface(), show=BAKED, lightingParams=lightmap)
    assert_centre(home.load(), np.divide(expected, 4))


def test_alpha_to_coverage_cuts_out_or_covers_some_samples(home):
    leaf = texture([(255, 255, 255, alpha) for alpha in np.repeat([63, 191], 8)])
    home.wall(home.surface(state=RenderState(alpha_to_coverage=True), BaseColor_Tx=leaf), show=1)
    scene = home.load()
    assert scene.instances[0].material.alpha_mode == "cutout"
    for view, expected in (({}, (0, 1)), ({"samples": 4}, (0.25, 0.75))):
        red = picture(scene, **view)[12:20, :, 0]
        means = red[:, 11:13].mean(), red[:, 20:22].mean()
        np.testing.assert_allclose(means, encoded(np.array(expected)), atol=12)
    assert picture(scene, shaders="builtin")[16, (12, 21), 0].tolist() == [0, 255]


def test_it_is_strict_glsl_330_within_16_texture_units(home, gpu, validate, monkeypatch):  # noqa: F811
    state = RenderState(alpha_to_coverage=True)
    home.wall(home.surface(state=state), lightingParams=home.lightmap((1, 1, 1, 1)))
    with Renderer(gpu, home.load()) as renderer:
        shading = renderer.batches[0].key.shading
    assert shading.program and programs.FIRST_TEXTURE_UNIT + len(shading.samplers) <= 16
    monkeypatch.setattr(
        programs, "link", lambda _, vertex, fragment: validate(vertex, fragment) or {}
    )
    for purpose in (Purpose.PICTURE, Purpose.LIGHTMAP):
        programs.build_program(gpu, shading, purpose)


def test_shaders_that_cannot_run_cost_their_own_meshes_and_one_finding(home, modules, compiler):  # noqa: F811
    names = [f"t{number}" for number in range(15)]
    source = "".join(
        f"layout(set = 2, binding = {9 + n}) uniform sampler2D {name};"
        for n, name in enumerate(names)
    )
    total = " + ".join(f"texture({name}, vec2(0))" for name in names)
    source += f"layout(location = 0) out vec4 c; void main() {{ c = {total}; }}"
    greedy = lit_shader((modules[0], compiler.glsl("frag", source)))
    greedy.textures += [TextureSlot(name=name) for name in names]
    greedy.passes[-1].sets[0].descriptors += [
        Descriptor(kind=DescriptorKind.TEXTURE, binding=9 + n, index=5 + n) for n in range(15)
    ]
    home.wall(home.surface())
    for asset in (greedy, *[lit_shader((modules[0], modules[1][:99]))] * 2):
        home.drawn("broken", home.material(asset), mesh=square())
    scene = home.load()
    assert [bool(each.material.shader) for each in scene.instances] == [True, False, False, False]
    (finding,) = scene.findings
    assert (finding.code, finding.mesh) == ("shader-not-run", "broken")
    assert finding.message.startswith("3 meshes") and finding.message.count("cut short") == 1
    assert "15 is past the limit of 14" in finding.message


def apk(home, kind):
    manifest = f"hsr_package_type {kind}".encode("utf-16-le")
    return zipped({"AndroidManifest.xml": manifest, "assets/scene.zip": home.write()})


@pytest.fixture
def pulled(modules, tmp_path):
    """A folder as `hslview headset pull` writes it. Each vista relights the footprint's wall."""

    def save(package, data, name="base.apk"):
        (tmp_path / package).mkdir(exist_ok=True)
        (tmp_path / package / name).write_bytes(data)

    footprint = LitHome(modules, "meta/room")
    wall = footprint.wall(footprint.surface(), show=BAKED)
    footprint.skybox(reflectionMap=cube(np.ones((6, 3))))
    room = footprint.template(*footprint.entities)
    footprint.entities = [Entity(id="room", name="", template=room)]
    save("com.meta.shell.env.footprint.haven2025", apk(footprint, "footprint"))
    language = zipped({"AndroidManifest.xml": b""})
    save("com.meta.shell.env.footprint.haven2025", language, "split_config.en.apk")
    for name, light in (("aurora", (0, 2, 0, 1)), ("calming", (2, 1, 0, 1))):
        vista = LitHome(modules, f"meta/{name}")
        vista.entity("scene", component("Scene", farClippingPlane=2000, fogColor=vector((1, 1))))
        relit = component("Mesh", lightingParams=vista.lightmap(light))
        vista.entity("", template=room, deltas=[Delta(source_id=wall, components=[relit])])
        vista.skybox(colorTexture=cube(FACES), reflectionMap=cube(FACES * 2))
        save(f"com.meta.shell.env.vista.{name}", apk(vista, "vista"))
    setup = LitHome(modules)
    setup.wall(setup.surface(), name="dome")
    save("com.meta.environment.prod.nuxd", apk(setup, "combined"), "EnvironmentNuxD.apk")
    return tmp_path


def test_a_pulled_folder_opens_as_the_footprint_in_its_vista(pulled):
    scene = load(pulled)
    (finding,) = scene.findings
    opened, _, others = finding.message.partition("is opened")
    assert "haven2025" in opened and "calming" in opened
    assert "aurora" in others and "nuxd" in others and "split" not in others
    assert ([each.name for each in scene.instances], scene.far_plane) == (["wall", "sky"], 2000)
    reflections = scene.instances[0].material.shader.textures["1_3"]
    assert np.frombuffer(reflections.levels[0], "<f2")[0] == 4
    pixels = render(scene, **FRONT).astype(float)
    assert pixels[16, 16] == approx(encoded(np.array([2, 1, 0]) / 4), abs=1)
    sky = FACES[5] * (2.51 * FACES[5] + 0.03) / (FACES[5] * (2.43 * FACES[5] + 0.59) + 0.14)
    assert pixels[16, 3] == approx(encoded(sky), abs=1)
    assert compare(scene, load(pulled)).ok


def test_choose_picks_another_vista_or_another_home(pulled):
    assert_centre(load(pulled, choose="aurora"), (0, 0.5, 0))
    assert [each.name for each in load(pulled, choose="nuxd").instances] == ["dome"]


def test_a_cook_that_took_the_footprint_s_name_opens_alone(pulled, home):
    home.wall(home.surface(), name="mine")
    (pulled / "com.meta.shell.env.footprint.haven2025/base.apk").write_bytes(apk(home, "combined"))
    scene = load(pulled)
    assert ([each.name for each in scene.instances], codes(scene)) == (["mine"], ["several-homes"])
