"""Faults in the assets and in the scene that they make."""

import struct
from dataclasses import replace

import numpy as np

from hslview.formats.v205.assets import layouts
from hslview.formats.v205.assets.template import component, vector
from tests.cook.rules.faultless_home import (
    BOUNDS,
    WALL,
    ref,
    sliding_clip,
    static_mesh,
    vat_material,
)
from tests.cook.rules.planting import change, fault
from tests.formats.v205 import stock_layouts
from tests.formats.v205.builders import (
    CORNERS,
    bytes_of,
    flat_texture,
    floats,
    transform,
    triangle,
)


def remove(home, entity, kind):
    home.entities[entity].components.remove(home.component(entity, kind))


def move(home, entity, position):
    home.entities[entity].components[0] = transform(position)


def set_vertices(home, name, count):
    (stream,) = home.part(name).streams
    change(stream, vertices=bytes(stream.vertices) * (count // 3), vertex_count=count)


def misaligned(asset):
    """Four bytes more before the root table put each 8-byte field out of line."""
    data = bytes_of(asset)
    return struct.pack("<I", struct.unpack_from("<I", data)[0] + 4) + data[4:8] + data[4:]


@fault("flatbuffer-invalid", "rock")
def mesh_out_of_line(home):
    home.assets["rock_mesh"] = misaligned(home.assets["rock_mesh"])


@fault("flatbuffer-invalid", "flag")
def material_cut_off(home):
    home.assets["cloth_material"] = bytes_of(home.assets["cloth_material"])[:40]


@fault("flatbuffer-invalid", "rock")
def embedded_material_out_of_line(home):
    home.part("rock").material = misaligned(home.assets["sand_material"])


@fault("mesh-not-one-part", "rock")
def two_parts(home):
    home.assets["rock_mesh"].lods[0].parts *= 2


@fault("mesh-wide-indices", "rock")
def indices_of_32_bits(home):
    home.part("rock").indices = struct.pack("<3I", 0, 1, 2)


@fault("mesh-too-large", "rock")
def too_many_vertices(home):
    set_vertices(home, "rock", 60_003)


@fault("mesh-no-lod-threshold", "rock")
def no_threshold(home):
    home.assets["rock_mesh"].lods[0].threshold = None


@fault("mesh-bad-indices", "rock")
def index_past_the_end(home):
    home.assets["rock_mesh"] = static_mesh(CORNERS, [(0, 1, 3)])


@fault("mesh-bad-indices", "rock")
def four_indices(home):
    home.part("rock").indices = struct.pack("<4H", 0, 1, 2, 1)


@fault("mesh-bad-vertices", "rock")
def infinite_uv(home):
    home.assets["rock_mesh"] = triangle(uv=np.inf)


@fault("skinned-mesh-not-one-part", "eel")
def two_skinned_parts(home):
    home.assets["eel_mesh"].lods[0].parts *= 2
    home.component("eel", BOUNDS).fields["partIndex"] = 1
    home.part("eel").bounds = (0, 0, 0, 3, 1, 0)


@fault("skinned-mesh-too-large", "eel")
def too_many_skinned_vertices(home):
    set_vertices(home, "eel", 16_002)


@fault("skin-markers-missing", "eel")
def no_skin_index(home):
    home.assets["eel_mesh"].lods[0].skin_index = None


def skinned(slot):
    names = ["eel_root", "eel_tip"]
    slots = [(0, 0, 0, 0), (slot, 0, 0, 0), (min(slot, 1), 0, 0, 0)]
    return triangle(layouts.SKINNED_LAYOUT, joint_names=names, joints=slots)


@fault("palette-joint-unused", "eel")
def idle_joint(home):
    home.assets["eel_mesh"] = skinned(0)


@fault("slot-past-palette", "eel")
def slot_without_a_joint(home):
    home.assets["eel_mesh"] = skinned(2)


@fault("palette-joint-unknown", "eel")
def joint_renamed(home):
    home.assets["eel_skeleton"].names[1] = "eel_tail"


@fault("clip-track-count", "eel")
def track_missing(home):
    home.assets["eel_clip"] = sliding_clip(2, joints=1)


@fault("clip-incomplete", "eel")
def old_clip(home):
    home.assets["eel_clip"].version = 3


@fault("clip-incomplete", "eel")
def no_scalar_tracks(home):
    home.assets["eel_clip"].scalar_tracks = b""


@fault("clip-incomplete", "eel")
def no_tail(home):
    home.assets["eel_clip"].tail = b""


@fault("clip-plays-once", "eel")
def clip_named_swim(home):
    home.assets["eel_clip"].name = "swim"


@fault("clip-stored-twice", "eel")
def equal_clips(home):
    home.assets["eel_clip"] = home.assets["fish_clip"]


@fault("skeleton-serves-several-clips", "eel")
def one_skeleton_two_clips(home):
    home.assets["eel_mesh"] = home.assets["fish_mesh"]
    home.component("eel", "Animator").fields["skeleton"] = ref("fish_skeleton").to_json()


@fault("joint-name-shared", "eel")
def skeleton_copied(home):
    home.assets["eel_mesh"] = home.assets["fish_mesh"]
    home.assets["eel_skeleton"] = replace(home.assets["fish_skeleton"], name="eel")


@fault("skeleton-name-shared", "eel")
def skeleton_named_as_another(home):
    home.assets["eel_skeleton"].name = "fish"


@fault("palette-single-slot", "eel")
def one_joint(home):
    slots = [(0, 0, 0, 0)] * 3
    home.assets["eel_mesh"] = triangle(
        layouts.SKINNED_LAYOUT, joint_names=["eel_tip"], joints=slots
    )


@fault("quaternion-in-old-transform", "rock")
def quaternion_in_version_1(home):
    home.component("rock", "Transform").fields["localRotationQuat"] = vector((0, 0, 0, 1))


@fault("uniform-block-gaps", "flag")
def member_left_out(home):
    home.assets["vat_shader"].blocks[0].members[2].offset += 4


@fault("shader-tables-reordered", "flag")
def colour_before_the_vat(home):
    home.assets["vat_shader"].textures.reverse()


@fault("texture-no-version", "floor")
def texture_without_version(home):
    home.assets["sand_texture"].version = 0


@fault("texture-payload-wrong", "floor")
def levels_declared_but_absent(home):
    home.assets["sand_texture"].level_count = 3


@fault("texture-payload-wrong", "floor")
def unknown_format(home):
    home.assets["sand_texture"].format = 99


@fault("no-start-spawn")
def spawn_does_not_start(home):
    home.component("spawn", "SpawnPoint").fields["allowStart"] = False


@fault("no-floor-under-spawn")
def spawn_beside_the_floor(home):
    move(home, "spawn", (5.2, 0, 0))


@fault("no-floor-under-spawn")
def spawn_under_the_floor(home):
    move(home, "spawn", (0, -3, 0))


@fault("floor-not-solid", "floor")
def floor_is_a_trigger(home):
    home.component("ground", "PhysicsBody").fields["type"] = "Trigger"


@fault("edge-of-world")
def fence_with_a_gap(home):
    move(home, "east", (4.5, 1, 1.3))


@fault("spawn-inside-solid")
def spawn_sunk_in_the_ground(home):
    move(home, "ground", (0, 1, 0))


@fault("spawn-far-from-home")
def spawn_and_its_ground_far_away(home):
    move(home, "spawn", (0, -900, 0))
    move(home, "ground", (0, -900.5, 0))


@fault("body-on-animated-entity", "eel")
def solid_eel(home):
    home.entities["eel"].components.append(component("PhysicsBody", type="StaticCollision"))


@fault("seat-without-icon", "seat")
def icon_without_mesh(home):
    remove(home, "ChairIcon", "Mesh")


@fault("wall-placement-ignored", "wall")
def wall_without_mesh(home):
    home.assets["walls_template"].entities[0].components = [component(WALL)]


@fault("wall-placement-ignored", "wall")
def wall_among_the_scenery(home):
    home.entities["wall"] = replace(home.assets["walls_template"].entities[0], parent="Root")


@fault("skybox-not-cube", "sky")
def flat_sky(home):
    home.assets["sky_texture"] = flat_texture()


@fault("shader-input-missing", "rock")
def no_colours(home):
    home.assets["rock_mesh"] = triangle(stock_layouts.PLAIN_LAYOUT)


@fault("shader-layout-differs", "rock")
def another_layout_id(home):
    home.part("rock").streams[0].layout_id += 1


@fault("vat-constants-unusable", "flag")
def atlas_of_nothing(home):
    home.assets["cloth_material"] = vat_material(**{"matParams.atlasSubDivX": bytes(4)})


@fault("vat-track-past-end", "flag")
def stock_track(home):
    home.assets["cloth_material"] = vat_material(**{"instance.animTrackIndex": floats(1)})


@fault("past-far-plane", "rock")
def past_the_fixed_clip(home):
    move(home, "rock", (0, 0, -5001))


@fault("past-far-plane", "rock")
def past_the_own_far_plane(home):
    home.settings.fields["farClippingPlane"] = 50
    move(home, "rock", (0, 0, -51))


@fault("mesh-leaves-bounds", "eel")
def swims_past_its_override(home):
    home.component("eel", BOUNDS).fields["boundsHalfSize"] = vector((1.3, 0.5, 0, 0))


@fault("mesh-leaves-bounds", "eel")
def bounds_of_the_rest_pose(home):
    remove(home, "eel", BOUNDS)


@fault("mesh-leaves-bounds", "flag")
def waves_past_its_bounds(home):
    home.part("flag").bounds = (0, 0, 0, 1, 1, 0)
