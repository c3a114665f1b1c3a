"""Writes a Scene as glTF 2.0, every material unlit unless it has emission.

It takes only what glTF can say; `formats.export` brings any scene into that form:

- textures are PNG or JPEG files, and there is no UV transform;
- a colour exceeds 1 only where emission can stand in: without a lightmap or vertex colours;
- a lightmap has one gain for all three colours, and a glow follows its surface;
- node matrices have no shear, and no channel drives a node that has one;
- a clip's tracks end by its loop, on rising times, and blend rotations by SLERP, STEP or CUBIC;
- a skinned instance has no node, and its joints are distinct nodes of one tree;
- weights are as they are to be used, and winding is as the node's transform implies.
"""

import json
import struct
from collections.abc import Callable, Hashable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.codecs import raster
from hslview.formats.material import Sampler, Wrap
from hslview.formats.scene import ROOT, Instance, Mesh, Node, Scene, Skin
from hslview.formats.support.arrays import Array, Buffer
from hslview.formats.texture import Texture

Json = dict[str, Any]

_UNLIT, _STRENGTH = "KHR_materials_unlit", "KHR_materials_emissive_strength"
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_COMPONENT_TYPES = {"<u2": 5123, "<u4": 5125, "<f4": 5126}
_ELEMENT_TYPES = {(): "SCALAR", (2,): "VEC2", (3,): "VEC3", (4,): "VEC4", (4, 4): "MAT4"}
_ATTRIBUTES = {
    "positions": "POSITION",
    "normal": "NORMAL",
    "uv": "TEXCOORD_0",
    "uv2": "TEXCOORD_1",
    "colours": "COLOR_0",
    "joints": "JOINTS_0",
    "weights": "WEIGHTS_0",
}
_WRAPS = {Wrap.REPEAT: 10497, Wrap.CLAMP: 33071, Wrap.MIRROR: 33648}
_NEAREST, _LINEAR, _TRILINEAR = 9728, 9729, 9987
_INTERPOLATIONS = {Interpolation.STEP: "STEP", Interpolation.CUBIC: "CUBICSPLINE"}


def write_glb(scene: Scene) -> bytes:
    """Write the scene as one GLB file, with its images inside."""
    document = _GltfBuilder(scene)
    for image, data in document.images:
        image["bufferView"] = document.view(data)
    text = document.text()
    chunks: list[Buffer] = [struct.pack("<I4s", len(text), b"JSON"), text]
    if document.size:
        chunks += [struct.pack("<I4s", document.size, b"BIN\0"), *document.binary]
    header = struct.pack("<4sII", b"glTF", 2, 12 + sum(map(len, chunks)))
    return b"".join([header, *chunks])


def write_separate(scene: Scene, stem: str) -> dict[str, bytes]:
    """The files of Blender's "glTF Separate" by name: `stem`.gltf, `stem`.bin and the images."""
    document = _GltfBuilder(scene)
    files = {}
    for index, (image, data) in enumerate(document.images):
        image["uri"] = f"{stem}_{index}.{image['mimeType'].removeprefix('image/')}"
        files[image["uri"]] = bytes(data)
    text = document.text(uri=f"{stem}.bin")
    return {f"{stem}.gltf": text, f"{stem}.bin": b"".join(document.binary), **files}


class _GltfBuilder:
    """The JSON and the buffer of one scene. What the scene shares is written once."""

    def __init__(self, scene: Scene) -> None:
        self.binary: list[Buffer] = []
        self.size = 0
        self.images: list[tuple[Json, Buffer]] = []
        self._lists: dict[str, list[Json]] = {"nodes": []}
        self._indices: dict[tuple[str, Hashable], int] = {}
        self._geometry: dict[Mesh, Json] = {}
        self._roots: list[int] = []
        self._name = scene.name
        self._playing: dict[float, Json] = {}  # by loop, the animation that morphs join

        for node in scene.nodes:
            self._add_node({"name": node.name, **_transform(node)}, node.parent)
        for clip in scene.clips:
            for channel in clip.channels:
                animation = self._animation(clip, clip.name)
                self._add_channel(animation, channel.node, channel.target, channel.track)
                if clip.playing:
                    self._playing.setdefault(channel.track.loop, animation)
        together: dict[Hashable, list[Instance]] = {}
        self._glows = {a: b for a, b in pairwise(scene.instances) if b.glow}  # by surface
        for each in scene.instances:
            key = (each.node, each.name, each.skin, each.morph_weights)
            if not each.glow:
                together.setdefault(key, []).append(each)
        for instances in together.values():
            self._place(instances)

    def text(self, **buffer: str) -> bytes:
        root: Json = {"asset": {"version": "2.0", "generator": "hslview"}}
        if self._roots:
            root |= {"scene": 0, "scenes": [{"name": self._name, "nodes": self._roots}]}
        materials = self._lists.get("materials", [])
        if used := {name for each in materials for name in each.get("extensions", ())}:
            root["extensionsUsed"] = sorted(used)
        root |= {name: items for name, items in self._lists.items() if items}
        if self.size:
            root["buffers"] = [{"byteLength": self.size, **buffer}]
        text = json.dumps(root, separators=(",", ":"), allow_nan=False).encode()
        return text + b" " * (-len(text) % 4)

    def view(self, data: Buffer, target: int | None = None) -> int:
        view = {"buffer": 0, "byteOffset": self.size, "byteLength": len(data)}
        padding = bytes(-len(data) % 4)
        self.binary += [data, padding]
        self.size += len(data) + len(padding)
        return self._append("bufferViews", view | {"target": target} if target else view)

    def _append(self, kind: str, item: Json) -> int:
        items = self._lists.setdefault(kind, [])
        items.append(item)
        return len(items) - 1

    def _once(self, kind: str, key: Hashable, make: Callable[[], Json]) -> int:
        if (kind, key) not in self._indices:
            self._indices[kind, key] = self._append(kind, make())
        return self._indices[kind, key]

    def _accessor(
        self, values: Array, dtype: str = "<f4", target: int | None = None, *, bounds: bool = False
    ) -> Json:
        stored = np.ascontiguousarray(values, dtype)
        accessor = {
            "bufferView": self.view(stored.data.cast("B"), target),
            "componentType": _COMPONENT_TYPES[dtype],
            "count": len(stored),
            "type": _ELEMENT_TYPES[stored.shape[1:]],
        }
        if bounds:
            columns = stored.reshape(len(stored), -1)
            accessor |= {"min": columns.min(axis=0).tolist(), "max": columns.max(axis=0).tolist()}
        return accessor

    def _add_node(self, node: Json, parent: int) -> int:
        index = self._append("nodes", node)
        if parent == ROOT:
            self._roots.append(index)
        else:
            self._lists["nodes"][parent].setdefault("children", []).append(index)
        return index

    def _place(self, instances: list[Instance]) -> None:
        """Put instances, as one mesh, on their node; on a new child if it has another name."""
        first, nodes = instances[0], self._lists["nodes"]
        index = first.node
        if index == ROOT or "mesh" in nodes[index] or nodes[index]["name"] not in ("", first.name):
            index = self._add_node({}, index)
        parts = tuple((each.mesh, self._look(each)) for each in instances)
        nodes[index]["name"] = first.name
        nodes[index]["mesh"] = self._once("meshes", parts, lambda: self._mesh(instances))
        if skin := first.skin:
            nodes[index]["skin"] = self._once("skins", skin, lambda: self._skin(skin))
        if track := first.morph_weights:
            nodes[index]["weights"] = track.values[0].tolist()
            if track.moves:
                animation = self._playing.get(track.loop) or self._animation(track.loop, first.name)
                self._add_channel(animation, index, "weights", track)

    def _mesh(self, instances: list[Instance]) -> Json:
        primitives = [self._primitive(each) for each in instances]
        return {"name": instances[0].mesh.name or instances[0].name, "primitives": primitives}

    def _look(self, instance: Instance) -> Hashable:
        """Make a key of all that goes into an instance's material."""
        light, glow = instance.lightmap, self._glows.get(instance)
        emission = glow and (glow.mesh, self._look(glow), _uv_sets(instance.mesh))
        return instance.material, light and (light.texture, light.gain[0]), emission

    def _primitive(self, instance: Instance) -> Json:
        mesh, glow = instance.mesh, self._glows.get(instance)
        if mesh not in self._geometry:
            self._geometry[mesh] = self._new_geometry(mesh)
        index = self._once("materials", self._look(instance), lambda: self._material(instance))
        primitive: Json = self._geometry[mesh] | {"material": index}
        if glow and (uv := glow.mesh.uv2 if glow.lightmap else glow.mesh.uv) is not None:
            make = partial(self._accessor, uv, target=_VERTEX_BUFFER)
            own = {f"TEXCOORD_{_uv_sets(mesh)}": self._once("accessors", (id(uv), "uv"), make)}
            primitive["attributes"] = primitive["attributes"] | own
        return primitive

    def _new_geometry(self, mesh: Mesh) -> Json:
        def vertices(values: Array, name: str) -> Json:
            dtype = "<u2" if name == "joints" else "<f4"
            return self._accessor(values, dtype, _VERTEX_BUFFER, bounds=name == "positions")

        attributes = {
            semantic: self._once("accessors", (id(values), name), partial(vertices, values, name))
            for name, semantic in _ATTRIBUTES.items()
            if (values := mesh.attribute(name)) is not None
        }
        index_type = "<u2" if len(mesh.positions) <= 0xFFFF else "<u4"  # 0xFFFF is no index
        indices = self._accessor(mesh.triangles.ravel(), index_type, _INDEX_BUFFER)
        geometry: Json = {"attributes": attributes, "indices": self._append("accessors", indices)}
        if mesh.morphs is not None:
            geometry["targets"] = [
                {"POSITION": self._append("accessors", vertices(offsets, "positions"))}
                for offsets in mesh.morphs
            ]
        return geometry

    def _material(self, instance: Instance) -> Json:
        material, light, glow = instance.material, instance.lightmap, self._glows.get(instance)
        too_bright = material.colour[:3].max() > 1.001 and not glow
        colour = material.colour.clip(0, 1) * ((0, 0, 0, 1) if too_bright else 1)
        pbr: Json = {"baseColorFactor": colour.tolist(), "metallicFactor": 0}
        if material.texture:
            pbr["baseColorTexture"] = {"index": self._texture(material.texture, material.sampler)}
        written: Json = {
            "name": material.name,
            "pbrMetallicRoughness": pbr,
            "doubleSided": not material.state.cull,
        }
        if glow:
            written |= self._emission(glow, _uv_sets(instance.mesh))
        else:
            written |= self._emission(instance, 0) if too_bright else {"extensions": {_UNLIT: {}}}
        if light:
            slot = {"index": self._texture(light.texture, Sampler()), "texCoord": 1}
            baked = slot | {"intensity": float(light.gain[0])}
            written.setdefault("extensions", {})["MOZ_lightmap"] = baked
        if material.state.blend:
            return written | {"alphaMode": "BLEND"}
        if material.alpha_cutoff is not None:
            return written | {"alphaMode": "MASK", "alphaCutoff": float(material.alpha_cutoff)}
        return written

    def _emission(self, instance: Instance, uv_set: int) -> Json:
        """Write an instance's colour as emission. A lightmap on a glow holds its picture."""
        material, light = instance.material, instance.lightmap
        colour = material.colour[:3] * (light.gain if light else 1)
        strength = max(float(colour.max()), 1)
        written: Json = {"emissiveFactor": (colour / strength).tolist()}
        if texture := light.texture if light else material.texture:
            index = self._texture(texture, Sampler() if light else material.sampler)
            written["emissiveTexture"] = {"index": index, "texCoord": uv_set}
        if strength > 1:
            written["extensions"] = {_STRENGTH: {"emissiveStrength": strength}}
        return written

    def _texture(self, texture: Texture, sampler: Sampler) -> int:
        def image() -> Json:
            data = texture.levels[0]
            entry = {"name": texture.name, "mimeType": f"image/{raster.kind(data)}".lower()}
            self.images.append((entry, data))
            return entry

        settings = {
            "magFilter": _NEAREST if sampler.nearest else _LINEAR,
            "minFilter": _TRILINEAR,
            "wrapS": _WRAPS[sampler.wrap_u],
            "wrapT": _WRAPS[sampler.wrap_v],
        }
        pair = {
            "source": self._once("images", texture, image),
            "sampler": self._once("samplers", sampler, lambda: settings),
        }
        return self._once("textures", (texture, sampler), lambda: pair)

    def _skin(self, skin: Skin) -> Json:
        matrices = self._append("accessors", self._accessor(skin.inverse_binds.swapaxes(1, 2)))
        return {"joints": skin.joints.tolist(), "inverseBindMatrices": matrices}

    def _animation(self, key: Hashable, name: str) -> Json:
        index = self._once(
            "animations", key, lambda: {"name": name, "channels": [], "samplers": []}
        )
        return self._lists["animations"][index]

    def _add_channel(self, animation: Json, node: int, path: str, track: Track) -> None:
        values = track.values
        if track.interpolation is Interpolation.CUBIC:
            assert track.tangents is not None
            values = np.stack([track.tangents[:, 0], values, track.tangents[:, 1]], axis=1)
        values = values.ravel() if path == "weights" else values.reshape(-1, values.shape[-1])
        sampler = {
            "input": self._once(
                "accessors", track.times.tobytes(), lambda: self._accessor(track.times, bounds=True)
            ),
            "output": self._once("accessors", (track, path), lambda: self._accessor(values)),
            "interpolation": _INTERPOLATIONS.get(track.interpolation, "LINEAR"),
        }
        target = {"node": node, "path": path}
        animation["channels"].append({"sampler": len(animation["samplers"]), "target": target})
        animation["samplers"].append(sampler)


def _uv_sets(mesh: Mesh) -> int:
    return (mesh.uv is not None) + (mesh.uv2 is not None)


def _transform(node: Node) -> Json:
    if node.matrix is not None:
        return {"matrix": node.matrix.T.ravel().tolist()}
    defaults = {"translation": [0, 0, 0], "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
    given = {name: getattr(node, name).tolist() for name in defaults}
    return {name: value for name, value in given.items() if value != defaults[name]}
