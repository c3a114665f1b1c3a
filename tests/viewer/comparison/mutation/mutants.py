"""Cooks with one thing changed in their bytes. A seed decides the home and the change."""

import json
import re
import struct
from enum import StrEnum
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np

from hslview.cook import CookOptions, preview
from hslview.formats import HslviewError, Severity, load
from hslview.formats.codecs import acl, acl_encoder
from hslview.formats.v205.assets.hzan import read_clip, write_clip
from hslview.formats.v205.assets.material import read_material, write_material
from hslview.formats.v205.assets.mesh import read_mesh, write_mesh
from hslview.formats.v205.assets.texture import FORMATS, read_texture, write_texture
from hslview.viewer import compare
from tests.formats.v205.builders import files_of, zipped
from tests.viewer.comparison.garden import furnished
from tests.viewer.comparison.mutation.witness import Witness

STILL = ("sign", "rock", "leaf", "glass", "rainbow", "baked", "decals")
MOVING = ("wheel", "buoy", "flag", "fish", "water", "lamp")
_VOID_EXTENT = bytes.fromhex("fcfdffffffffffff")  # starts an ASTC block of one colour


class Outcome(StrEnum):
    CAUGHT = "Shows, and fails"
    MISSED = "Shows, and passes"
    FAILED_UNSEEN = "Unseen, and fails"
    HARMLESS = "Unseen, and passes"


class Mutant(NamedTuple):
    home: str
    kind: str
    change: str
    data: bytes


def _other_number(value, random):
    """Return a number that is off by 3% to 300%, or by as many units if it was 0."""
    step = random.choice((-1, 1)) * 10 ** random.uniform(-1.5, 0.5)
    return random.choice((0 if value else step, value + step * (abs(value) or 1), value + step))


def _fields(value, path):
    """Yield each container and key below a JSON value, with its path."""
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key, f"{path}.{key}"
        if isinstance(each, dict | list):
            yield from _fields(each, f"{path}.{key}")


def template_field(data, random):
    template = json.loads(data)
    fields = [
        field
        for entity in template["entities"]
        for each in entity.get("components", ())
        for field in _fields(each["data"]["data"], f"{entity['name']} {each['data']['class']}")
        if "Id" not in str(field[1])  # or most mutants would be broken references
    ]
    holder, key, path = random.choice(fields)
    old, path = holder[key], path.replace("horizon::platform_api::", "")
    if isinstance(old, bool):
        holder[key] = not old
    elif isinstance(old, int | float):
        holder[key] = _other_number(old, random)
    else:
        del holder[key]
        return json.dumps(template).encode(), f"{path} removed"
    return json.dumps(template).encode(), f"{path} from {old:.4g} to {holder[key]:.4g}"


def constant(data, random):
    material = read_material(data)
    values = np.frombuffer(material.values, "<f4").copy()
    at = random.randrange(len(values))
    old, values[at] = values[at], _other_number(float(values[at]), random)
    material.values = values.tobytes()
    return write_material(material), f"constant {at} from {old:.4g} to {values[at]:.4g}"


def key(data, random):
    return _texture_key(data, random) if data[4:8] == b"TXTR" else _clip_key(data, random)


def _texture_key(data, random):
    texture = read_texture(data)
    values = np.frombuffer(texture.texels, "<f2").copy()
    at = random.randrange(texture.width * texture.height * 4)
    old, values[at] = values[at], _other_number(float(values[at]), random)
    texture.texels = values.tobytes()
    return write_texture(texture), f"value {at} from {old:.4g} to {values[at]:.4g}"


def _clip_key(data, random):
    clip = read_clip(data)
    header, joints = acl.read_header(clip.tracks), acl.decode(clip.tracks)
    times = np.arange(header.sample_count + header.wraps) / header.rate
    times = times.clip(max=header.duration * (1 - 1e-9))
    parts = [np.stack([t.sample(times) for t in each], 1) for each in zip(*joints, strict=True)]
    part = random.randrange(3)
    at = tuple(map(random.randrange, parts[part].shape))
    old, parts[part][at] = parts[part][at], _other_number(parts[part][at], random)
    clip.tracks = acl_encoder.encode(*parts, header.rate)
    name = acl.JointTracks._fields[part]
    return write_clip(clip), f"{name} {at} from {old:.4g} to {parts[part][at]:.4g}"


def texels(data, random):
    texture = read_texture(data)
    sizes = texture.level_sizes(FORMATS[texture.format])
    level = min(random.choice((0, 0, 0, 1, 2, 3)), len(sizes) - 1)
    colour = [random.randrange(256) for _ in range(3)]
    block = _VOID_EXTENT + struct.pack("<4H", *(257 * each for each in colour), 0xFFFF)
    count = min(random.choice((1, 1, 2, 4)), sizes[level] // 16)
    first = random.randrange(sizes[level] // 16 - count + 1)
    start, old = sum(sizes[:level]) + 16 * first, bytes(texture.texels)
    texture.texels = old[:start] + block * count + old[start + 16 * count :]
    return write_texture(texture), f"{count} blocks from {first} of level {level} to {colour}"


def indices(data, random):
    mesh = read_mesh(data)
    part = mesh.lods[0].parts[0]
    triangles = part.triangles().copy()
    first = random.randrange(len(triangles))
    some = triangles[first : first + random.choice((1, 2, 8, 64))]
    others = [random.randrange(part.vertex_count) for _ in range(some.size)]
    way, some[:] = random.choice(
        [
            ("collapsed", 0),
            ("reversed", some[:, ::-1].copy()),
            ("rolled", np.roll(some, 1, axis=1)),
            ("scrambled", np.reshape(others, some.shape)),
            ("copied from the first", triangles[0].copy()),
        ]
    )
    part.indices = triangles.tobytes()
    return write_mesh(mesh), f"{len(some)} triangles from {first} {way}"


def vertex(data, random):
    mesh = read_mesh(data)
    stream = mesh.lods[0].parts[0].streams[0]
    stream.vertices = bytearray(stream.vertices)
    name, values = random.choice(list(stream.arrays().items()))
    at = tuple(map(random.randrange, values.shape))
    old, is_float = values[at], values.dtype.kind == "f"
    values[at] = _other_number(float(old), random) if is_float else random.randrange(128)
    return write_mesh(mesh), f"{name} {at} from {old:.4g} to {values[at]:.4g}"


def _is_astc(data):
    return data[4:8] == b"TXTR" and FORMATS[read_texture(data).format].block != (1, 1)


# Each change, and which of a cook's files it can be made in.
MUTATIONS = {
    "A field of a template": (template_field, lambda name, _: name.endswith("/template")),
    "A constant": (constant, lambda name, _: name.endswith("/material")),
    "A key": (key, lambda name, _: name.endswith("/anim") or "vatdata" in name),
    "Blocks of texels": (texels, lambda _, data: _is_astc(data)),
    "A range of indices": (indices, lambda name, _: name.endswith("/mesh")),
    "A value of a vertex": (vertex, lambda name, _: name.endswith("/mesh")),
}


@cache
def _cooked(home):
    return files_of(files_of(preview(furnished(home), CookOptions()).apk)["assets/scene.zip"])


@cache
def _witness(home):
    return Witness(load(zipped(_cooked(home))), moves=home in MOVING)


def mutant(seed, homes=STILL + MOVING):
    random = Random(seed)
    kind = list(MUTATIONS)[seed % len(MUTATIONS)]
    mutate, fits = MUTATIONS[kind]
    places = {
        home: [
            name
            for name, data in _cooked(home).items()
            if fits(name, data) and not re.search("/(floor|chair)", name, re.IGNORECASE)
        ]
        for home in homes
    }
    home = random.choice([home for home, names in places.items() if names])
    name = random.choice(places[home])
    data, change = mutate(_cooked(home)[name], random)
    return Mutant(home, kind, change, zipped(_cooked(home) | {name: data}))


def judged(seed, homes=STILL + MOVING):
    """Return a mutant, what became of it, and what the witness saw or else what compare said."""
    changed = mutant(seed, homes)
    try:
        cook = load(changed.data)
    except HslviewError as error:
        return changed, Outcome.CAUGHT, str(error)
    findings = compare(furnished(changed.home), cook).findings
    errors = [each.message for each in findings if each.severity is Severity.ERROR]
    if seen := _witness(changed.home).difference(cook):
        return changed, Outcome.CAUGHT if errors else Outcome.MISSED, seen
    return changed, Outcome.FAILED_UNSEEN if errors else Outcome.HARMLESS, " ".join(errors)
