"""Writes BigFiles for tests from the reader's own declarations. What is not given is zero."""

import struct
from collections import ChainMap

import numpy as np

from hslview.formats import load
from hslview.formats.asobo.bigfile import layout
from hslview.formats.asobo.bigfile.container import HEADER, SECTOR
from hslview.formats.asobo.bigfile.names import name_hash
from hslview.formats.asobo.bigfile.objects import encode
from hslview.formats.asobo.bigfile.versions import FUEL
from hslview.formats.asobo.classes import CLASSES

CLOCKWISE = [(0, 0, 0), (0, 1, 0), (1, 0, 0)]  # seen from +Z
RED, GREEN, BLUE, WHITE = 0xF800, 0x07E0, 0x001F, 0xFFFF


def fill(shape, given=None, scope=None, rng=None):
    """A whole value for a layout. Text stands for its hash. With `rng`, the rest is random."""
    match shape:
        case layout.Record():
            assert set(given or ()) <= set(shape.fields)
            values = {}
            inner = ChainMap(values, scope or {})
            for name, field in shape.fields.items():
                values[name] = fill(field, (given or {}).get(name), inner, rng)
            return values
        case layout.Chosen():
            return fill(shape.choose(scope), given, scope, rng)
        case layout.Maybe():
            return fill(shape.item, given, scope, rng) if rng or given is not None else None
        case layout.ArrayOf():
            if isinstance(given, np.ndarray) and given.dtype == shape.item.dtype:
                return given
            items = [] if given is None else list(given)
            count = getattr(shape, "count", 2 if rng else len(items))
            return [fill(shape.item, item, scope, rng) for item in (items + [None] * count)[:count]]
        case layout.Number():
            if given is None:
                return int(rng.integers(1, 13)) if rng else 0
            return name_hash(given) if isinstance(given, str) else given
    if given is None:
        return rng.bytes(getattr(shape, "size", 5)) if rng else b""
    return given.encode() if isinstance(given, str) else given


def pack(data, mode=0):
    """A plain greedy compressor."""
    longest, farthest = (4 << mode) + 2, 0x4000 >> mode
    items, recent, at = [], {}, 0
    while at < len(data):
        start, length = recent.get(data[at : at + 3], -farthest - 1), 0
        if at - start <= farthest:
            while (
                length < min(longest, len(data) - at) and data[start + length] == data[at + length]
            ):
                length += 1
        recent[data[at : at + 3]] = at
        items.append((length, at - start) if length >= 3 else data[at])
        at += length if length >= 3 else 1
    return spell(
        [(mode, items[first : first + 30]) for first in range(0, len(items), 30)], len(data)
    )


def spell(groups, size):
    """Each group is a mode and its items: a byte, or a length and a distance."""
    stream = bytearray()
    for mode, items in groups:
        flags = sum(1 << 31 - index for index, item in enumerate(items) if isinstance(item, tuple))
        stream += struct.pack(">I", flags | mode)
        for item in items:
            if isinstance(item, tuple):
                stream += struct.pack(">H", item[0] - 3 << 14 - mode | item[1] - 1)
            else:
                stream.append(item)
    return struct.pack("<II", size, len(stream) + 8) + stream


def stored(kind, name, link_header, body, packed=False):
    kept = pack(body) if packed else body
    sizes = (len(link_header) + len(kept), len(link_header), len(body), len(kept) * packed)
    return struct.pack("<6I", *sizes, name_hash(kind), name_hash(name)) + link_header + kept


def moved(x=0, y=0, z=0, scale=1):
    """A matrix as it is stored."""
    return [(scale, 0, 0, 0), (0, scale, 0, 0), (0, 0, scale, 0), (x, y, z, 1)]


def dxt1(colour):
    return struct.pack("<HHI", colour, colour, 0)


class Builder:
    """An object's name is both its link name and the text of its id."""

    def __init__(self, version=FUEL):
        self.version = version
        self.objects = {}

    def add(self, kind, name, /, header=None, *, form=None, packed=False, **body):
        form = form or CLASSES[kind]
        header = fill(form.header, {"link_name": name, **(header or {})})
        parts = encode(form, header, fill(form.body, body, header))
        self.objects[name] = stored(kind, name, *parts, packed)
        return name

    def node(self, name, placed=None, parent=None, world=None, **more):
        return self.add(
            "Node_Z", name, object=placed, parent=parent, world=world or moved(), **more
        )

    def world(self, *placed):
        """A root with a node for each object, named after it with "@" in front."""
        self.add("World_Z", "world", root=self.node("root"))
        for name in placed:
            self.node(f"@{name}", name, "root")
        return self

    def bitmap(self, name, colour=RED, texels=None, **header):
        header = {"width": 4, "height": 4, "format": 14} | header
        return self.add("Bitmap_Z", name, header, texels=texels or dxt1(colour))

    def material(self, name, bitmap=None, header=None, **more):
        plain = {"diffuse": (1, 1, 1), "opacity": 1, "uv_scale": (1, 1), "bitmaps": [bitmap]}
        return self.add("Material_Z", name, header, **plain | more)

    def mesh(
        self, name, material=None, vertices=None, indices=(0, 1, 2), stride=36, group=(), **more
    ):
        vertices = vertices or [{"position": p, "uv": p[:2]} for p in CLOCKWISE]
        return self.add(
            "Mesh_Z",
            name,
            materials=[material],
            vertex_buffers=[{"count": len(vertices), "stride": stride, "vertices": vertices}],
            index_buffers=[{"count": len(indices), "indices": indices}],
            groups=[{"primitive": 4, "triangle_count": len(indices) // 3} | dict(group)],
            **more,
        )

    def skeleton(self, name, *bones):
        rest = {"rotation": (0, 0, 0, 1), "scale": (1, 1, 1), "parent": -1, "bind": moved()}
        return self.add("Skel_Z", name, bones=[rest | bone for bone in bones])

    def skin(self, name, skeleton, bone, meshes=None, weight=1, material=None):
        """Triangles that follow one bone."""
        vertices = [{"position": p, "weights": [weight]} for p in CLOCKWISE]
        meshes = [self.mesh(each, None, vertices, stride=48) for each in meshes or [f"{name} mesh"]]
        groups = [[{"material": material, "palette": [bone, 0xFFFFFFFE]}]] * len(meshes)
        return self.add("Skin_Z", name, {"data": skeleton}, meshes=meshes, groups=groups)

    def slide(self, name, bone, to, **more):
        """A clip that holds a bone at a place."""
        keys = {"keys": [{"value": [4096 * part for part in to]}]}
        tracks = [{"target": bone, "translation": (0, 1)}]
        return self.add(
            "Animation_Z", name, duration=2, flags=1, translation=keys, bone_tracks=tracks, **more
        )

    def map(self, name, samples, maximum=4095):
        """A Binary_Z whose cells share tiles, of 4-bit offsets where those are enough."""
        height, width = np.shape(samples)
        whole = np.pad(np.asarray(samples, np.uint16), ((0, -height % 4), (0, -width % 4)), "edge")
        cells = whole.reshape(len(whole) // 4, 4, -1, 4).swapaxes(1, 2).reshape(-1, 16)
        bases = cells.min(axis=1)
        offsets = cells - bases[:, None]
        unique, tiles = np.unique(offsets.astype(np.uint8).view("V16"), return_inverse=True)
        assert offsets.max() < 256
        assert len(unique) <= 1 << 20
        unique = unique.view(np.uint8).reshape(-1, 16)
        is_wide = unique.max(axis=1) > 15
        narrow, wide = unique[~is_wide], unique[is_wide]
        tiles = np.argsort(np.argsort(is_wide, kind="stable"))[tiles.ravel()]
        words = 2 * len(narrow) + 4 * len(wide)
        return self.add(
            "Binary_Z",
            name,
            size=28 + 4 * words + 4 * len(cells),
            width=width,
            height=height,
            maximum=maximum,
            narrow_count=len(narrow),
            tile_words=words + 1,
            narrow_tiles=(narrow[:, ::2] << 4 | narrow[:, 1::2]).ravel().view("V8"),
            wide_tiles=wide.ravel().view("V16"),
            cells=(tiles << 12 | bases).astype("<u4"),
        )

    def land(self, samples, roads=(), more_maps=()):
        """A GenWorld_Z with its heights, and roads that are each a type and points of x and z."""
        listed = []
        for kind, points in roads:
            x, z = np.rint(4 * np.reshape(points, (-1, 2))).astype(np.int64).T & 0xFFFFF
            packed = (x << 20 | z).astype(">u8").view(np.uint8).reshape(-1, 8)[:, 3:]
            listed.append({"type": kind, "count": len(x), "points": packed.ravel().view("V5")})
        network = self.add("GwRoad_Z", "roads", road_count=len(listed), roads=listed)
        maps = [self.map("heights", samples), *more_maps]
        return self.add("GenWorld_Z", "land", maps=maps, roads=network)

    def to_bytes(self):
        used = b"".join(self.objects.values())
        block = used + bytes(-len(used) % SECTOR)
        header = {
            "version": f"{self.version} - Asobo Studio - Internal Cross Technology",
            "normal": 1,
            "block_count": 1,
            "blocks": [
                {"objects": len(self.objects), "padded_size": len(block), "used_size": len(used)}
            ],
        }
        return HEADER.write(fill(HEADER, header), {}) + block

    def save(self, path):
        path.write_bytes(self.to_bytes())
        path.with_suffix(".NPC").write_text(
            "".join(f'{name_hash(n)} "{n}"\n' for n in self.objects)
        )
        return path

    def load(self, folder, **options):
        return load(self.save(folder / "test.DPC"), **options)


def codes(scene):
    return [finding.code for finding in scene.findings]


def drawn(scene):
    return [instance.name for instance in scene.instances]
