"""Each scene holds something that glTF cannot say directly."""

from dataclasses import replace

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.codecs import images
from hslview.formats.errors import HslviewError
from hslview.formats.export import to_glb
from hslview.formats.geometry import pose
from hslview.formats.geometry.transforms import compose, transform_points
from hslview.formats.material import ADDITIVE_BLEND, Material, RenderState, Sampler, Wrap
from hslview.formats.scene import ROOT, Instance, Lightmap, Mesh, Node, Scene, Skin, Sound, Vat

TIMES = np.append(np.linspace(0.013, 7, 150), 61.37)
PICTURE = images.from_pixels("picture", np.array([[[200, 120, 40, 128], [1, 2, 3, 255]]], np.uint8))


def triangle(**fields):
    return Mesh(
        positions=np.eye(3, dtype=np.float32), triangles=np.array([[0, 1, 2]], np.uint32), **fields
    )


def drawn(name="a", mesh=None, material=None, **fields):
    return Instance(name=name, mesh=mesh or triangle(), material=material or Material(), **fields)


def scene(instances, nodes=(), channels=()):
    clips = [Clip(name="clip", channels=list(channels))]
    return Scene(format="test", name="test", instances=instances, nodes=list(nodes), clips=clips)


def track(times, values, loop, interpolation=Interpolation.LINEAR, **fields):
    times, values = np.array(times, float), np.array(values, float).reshape(len(times), -1)
    return Track(times=times, values=values, loop=loop, interpolation=interpolation, **fields)


def moved(target, motion):
    return scene([drawn(node=0)], [Node()], [Channel(0, target, motion)])


def turn(angle):
    return np.array([0, np.sin(angle / 2), 0, np.cos(angle / 2)])


def skinned(slots, weights):
    return triangle(joints=np.tile(slots, (3, 1)), weights=np.tile(np.float32(weights), (3, 1)))


def skin(joints, **fields):
    inverse_binds = np.tile(np.eye(4), (len(joints), 1, 1))
    inverse_binds[:, 0, 3] = np.arange(len(joints))
    return Skin(joints=np.array(joints), inverse_binds=inverse_binds, **fields)


def waves(frames, **fields):
    angle = np.arange(frames)[:, None, None] * 2 * np.pi / frames
    offsets = 0.2 * np.sin(angle + np.arange(9).reshape(3, 3))
    vat = Vat(offsets=np.concatenate([offsets * 0, offsets]), tracks=2, track=1, **fields)
    return drawn(mesh=triangle(uv2=np.array([(2.0, 0), (0, 0), (1, 0)])), vat=vat)


SLIDE = track([0, 1, 2], [(0, 0, 0), (1, 2, 0), (0, 0, 0)], 2)
SHEAR = np.array([(1, 0.7, 0, 1), (0, 2, 0, 2), (0.3, 0, -1, 3), (0, 0, 0, 1)])
MIRROR = Node(scale=np.array([-1.0, 1, 1]))
RIGID = skinned([0, 0, 0, 0], [1, 0, 0, 0])
SCENES = {
    "nlerp": moved(
        "rotation", track([0, 1, 2], [turn(0), -turn(2.5), 3 * turn(4)], 2, Interpolation.NLERP)
    ),
    "jump": moved("translation", track([0, 0, 1, 1, 2], np.arange(15) % 4, 2)),
    "keys outside the loop": moved("translation", track([-1, 1, 4], np.arange(9) % 4, 2.5)),
    "steps that end early": moved("scale", track([0.5, 1], np.arange(1, 7), 3, Interpolation.STEP)),
    "spline that ends early": moved(
        "translation",
        track([0, 1], np.arange(6), 3, Interpolation.CUBIC, tangents=np.ones((2, 2, 3))),
    ),
    "matrix track": moved(
        "matrix", track([0, 1], [compose(np.full(3, a), turn(a), np.ones(3)) for a in (0, 1)], 1.5)
    ),
    "own loops": scene(
        [drawn(node=1)],
        [Node(), Node(parent=0)],
        [
            Channel(0, "translation", SLIDE),
            Channel(1, "scale", track([0], (2, 2, 2), 0)),
            Channel(1, "rotation", track([0, 0.7], [turn(0), turn(1)], 0.7, Interpolation.SLERP)),
        ],
    ),
    "shear": scene([drawn(node=0, mirrored=True)], [Node(matrix=SHEAR)]),
    "mirrored node": scene([drawn(node=0, mirrored=True), drawn("b", node=0)], [MIRROR]),
    "clockwise without a mirror": scene([drawn(mirrored=True)]),
    "mirrored joint": scene(
        [drawn(mesh=RIGID, skin=skin([0]), mirrored=True), drawn("b", RIGID, skin=skin([0]))],
        [MIRROR],
    ),
    "derived weight, repeated and missing joints": scene(
        [
            drawn(
                mesh=skinned([0, 1, 1, 2], [0, 0.2, 0.1, 0.3]),
                skin=skin([0, 0, ROOT], derived_weight=0),
            )
        ],
        [Node()],
        [Channel(0, "translation", SLIDE)],
    ),
    "one skeleton placed twice": scene(
        [drawn(name, RIGID, skin=skin([1]), node=node) for name, node in (("a", 2), ("b", 3))],
        [Node(), Node(parent=0), Node(translation=np.ones(3)), Node(rotation=turn(1))],
        [Channel(0, "translation", SLIDE), Channel(3, "translation", SLIDE)],
    ),
    "vat": scene([waves(90, skip=2, rate=1.7, time_offset=-0.41)]),
    "vat of one frame": scene([waves(1)]),
    "morphs": scene(
        [drawn(mesh=triangle(morphs=np.arange(27.0).reshape(3, 3, 3) / 27), morph_weights=SLIDE)]
    ),
    "texture without uv": scene([drawn(material=Material(texture=PICTURE))]),
    "nothing": scene([]),
}


def exported(source):
    data, findings = to_glb(source)
    return load(data, name="x.glb"), findings


def front_normal(instance, points):
    a, b, c = points[instance.mesh.triangles[0]]
    return np.cross(b - a, c - a) * (-1 if instance.mirrored else 1)


@pytest.mark.parametrize("name", SCENES)
def test_the_export_moves_and_faces_as_the_scene_does(name):
    source = SCENES[name]
    if not source.instances:
        assert to_glb(source)[0].startswith(b"glTF")
        return
    copy, findings = exported(source)
    assert findings == copy.findings == []
    by_name = {instance.name: instance for instance in copy.instances}
    for instance in source.instances:
        twin = by_name[instance.name]
        expected = pose.Poser(source).vertices(instance, TIMES)
        points = pose.Poser(copy).vertices(twin, TIMES)
        assert np.abs(points - expected).max() < 0.0005
        assert front_normal(twin, points[0]) @ front_normal(instance, expected[0]) > 0


def test_the_validator_finds_no_error(validate, tmp_path):
    for name, source in SCENES.items():
        (tmp_path / f"{name}.glb").write_bytes(to_glb(source)[0])
    assert validate(tmp_path.iterdir()) == []


def test_the_validator_can_find_one(validate, tmp_path):
    (tmp_path / "x.glb").write_bytes(to_glb(SCENES["shear"])[0].replace(b'"mesh":0', b'"mesh":7'))
    assert "Unresolved reference" in validate([tmp_path / "x.glb"])[0]


def test_a_vat_takes_as_few_targets_as_its_motion_needs():
    (instance,) = exported(SCENES["vat"])[0].instances
    weights = instance.morph_weights.values
    assert len(instance.mesh.morphs) == 2
    assert weights.min() >= 0 and weights.max() <= 1


def test_each_length_of_loop_is_an_animation():
    assert {clip.name for clip in exported(SCENES["own loops"])[0].clips} == {
        "clip (2 s)",
        "clip (0.7 s)",
    }


def test_a_material_keeps_its_look():
    material = Material(
        colour=np.array([0.5, 0.25, 1, 1]),
        texture=PICTURE,
        sampler=Sampler(wrap_u=Wrap.MIRROR, wrap_v=Wrap.CLAMP, nearest=True),
        uv_transform=np.array([(2, 1, 0.5), (0, 1, 0.25)]),
        alpha_cutoff=0.25,
        state=RenderState(cull=False),
    )
    uv = np.eye(3, 2, dtype=np.float32)
    (instance,) = exported(scene([drawn(mesh=triangle(uv=uv), material=material)]))[0].instances
    copy = instance.material
    assert (copy.sampler, copy.state, copy.alpha_cutoff) == (material.sampler, material.state, 0.25)
    assert (copy.colour == material.colour).all()
    assert (images.decode(copy.texture) == images.decode(PICTURE)).all()
    shown = transform_points(copy.uv_transform, instance.mesh.uv)
    assert (shown == transform_points(material.uv_transform, uv)).all()


@pytest.mark.parametrize(
    ("source", "word"),
    [
        (scene([drawn(lightmap=Lightmap(texture=PICTURE))]), "lightmap"),
        (scene([drawn(uv_track=track([0, 1], np.arange(12), 1))]), "scroll"),
        (scene([drawn(tint_track=track([0, 1], np.arange(8) / 8, 1))]), "tint"),
        (scene([drawn(material=Material(state=RenderState(blend=ADDITIVE_BLEND)))]), "additive"),
        (
            scene(
                [
                    drawn(
                        material=Material(
                            texture=images.from_pixels("sun", np.full((2, 2, 3), 3.0))
                        )
                    )
                ]
            ),
            "above 1",
        ),
        (scene([drawn(sky=True)]), "sky"),
        (moved("matrix", track([0, 1], [np.eye(4), np.abs(SHEAR)], 1)), "shear"),
        (replace(scene([drawn()]), sounds=[Sound(name="s", data=b"OggS")]), "sounds"),
        (scene([drawn(material=Material(texture=replace(PICTURE, width=9)))]), "picture: level 0"),
        (
            scene(
                [
                    drawn(
                        mesh=skinned([0, 1, 1, 1], [0, 0.6, 0.6, 0]),
                        skin=skin([ROOT] * 2, derived_weight=0),
                    )
                ]
            ),
            "negative",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_lost_is_a_finding(source, word):
    copy, findings = exported(source)
    assert any(word in finding.message for finding in findings)
    assert len(copy.instances) == 1


def test_a_cube_sky_keeps_its_six_faces():
    levels = [b"".join(bytes([face, 0, 0, 255]) * 2 for face in range(6))]
    material = Material(texture=replace(PICTURE, faces=6, levels=levels))
    copy, _ = exported(scene([drawn(material=material, sky=True)]))
    assert sorted(images.decode(texture)[0, 0, 0] for texture in copy.textures) == list(range(6))


def test_numbers_past_f32_are_refused_by_name():
    with pytest.raises(HslviewError, match="test: glTF cannot hold it"):
        to_glb(moved("translation", track([0, 1], np.arange(6) * 1e60, 1)))
