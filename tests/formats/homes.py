"""Small glTF homes, built by hand so that they share no code with the product's writer."""

import io
import json
import struct
import zipfile

import numpy as np
import pytest
from PIL import Image

from hslview.formats import HslviewError, load
from hslview.formats.codecs.images import decode
from hslview.formats.geometry.pose import Poser

QUAD = np.array([[-1, 0, -3], [1, 0, -3], [1, 2, -3], [-1, 2, -3]], np.float32)
QUAD_UV = np.array([[0, 1], [1, 1], [1, 0], [0, 0]], np.float32)
QUAD_INDICES = np.array([0, 1, 2, 0, 2, 3], np.uint16)
ORANGE = (200, 120, 40, 255)

_COMPONENTS = {"int8": 5120, "uint8": 5121, "int16": 5122, "uint16": 5123, "uint32": 5125}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 16: "MAT4"}


def picture(colour=ORANGE, kind="PNG"):
    file = io.BytesIO()
    Image.new("RGB", (8, 8), colour[:3]).save(file, kind, quality=100)
    return file.getvalue()


def zipped(files, method=zipfile.ZIP_DEFLATED):
    """A name given as bytes is stored as those bytes, without the UTF-8 flag."""
    file, raw_names = io.BytesIO(), {}
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo()
            info.filename = name
            if isinstance(name, bytes):
                info.filename = str(len(raw_names)).rjust(len(name), "~")
                raw_names[info.filename.encode()] = name
            archive.writestr(info, data, method)
    data = file.getvalue()
    for stand_in, name in raw_names.items():
        data = data.replace(stand_in, name)
    return data


def scene_zip(files, **beside):
    return zipped({"_WORLD_MODEL.gltf.ovrscene": zipped(files), **beside})


def apk(files):
    return zipped({"AndroidManifest.xml": b"", "assets/scene.zip": scene_zip(files)})


def unpack(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


class Gltf:
    def __init__(self):
        self.json = {"asset": {"version": "2.0"}}
        self.buffer = bytearray()
        self.images = {}

    def add(self, key, **fields):
        self.json.setdefault(key, []).append(fields)
        return len(self.json[key]) - 1

    def view(self, data, **fields):
        offset = len(self.buffer)
        self.buffer += data + bytes(-len(data) % 4)
        return self.add("bufferViews", buffer=0, byteOffset=offset, byteLength=len(data), **fields)

    def accessor(self, values, **fields):
        values = np.asarray(values).reshape(len(values), -1)
        if values.dtype.name not in _COMPONENTS:
            values = values.astype(np.float32)
        return self.add(
            "accessors",
            bufferView=self.view(values.tobytes()),
            componentType=_COMPONENTS.get(values.dtype.name, 5126),
            count=len(values),
            type=_TYPES[values.shape[1]],
            **fields,
        )

    def texture(self, uri="wall.png", data=None):
        self.images[uri] = data or picture()
        return {"index": self.add("textures", source=self.add("images", uri=uri))}

    def primitive(self, positions=QUAD, indices=QUAD_INDICES, attributes=(), **fields):
        arrays = {"POSITION": positions, **dict(attributes)}
        if indices is not None:
            fields["indices"] = self.accessor(indices)
        return {"attributes": {key: self.accessor(a) for key, a in arrays.items()}, **fields}

    def place(self, primitive=None, **node):
        mesh = self.add("meshes", primitives=[primitive or self.primitive()])
        return self.add("nodes", mesh=mesh, **node)

    def clip(self, name, *channels):
        """Each channel is a node, a path, times, values, and perhaps an interpolation."""
        samplers = [
            {"input": self.accessor(c[2]), "output": self.accessor(c[3])}
            | ({"interpolation": c[4]} if c[4:] else {})
            for c in channels
        ]
        targets = [
            {"sampler": i, "target": {"node": c[0], "path": c[1]}} for i, c in enumerate(channels)
        ]
        self.add("animations", name=name, samplers=samplers, channels=targets)

    def text(self, uri="scene.bin"):
        buffers = [{"byteLength": len(self.buffer)} | ({"uri": uri} if uri else {})]
        return json.dumps({"buffers": buffers} | self.json, indent=1).encode()

    def files(self):
        return {"scene.gltf": self.text(), "scene.bin": bytes(self.buffer), **self.images}

    def glb(self):
        text = self.text(uri=None)
        text += b" " * (-len(text) % 4)
        body = struct.pack("<I4s", len(text), b"JSON") + text
        body += struct.pack("<I4s", len(self.buffer), b"BIN\0") + self.buffer
        return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body

    def load(self, **options):
        return load(zipped(self.files()), name="test.ovrscene", **options)


def wall(uri="wall.png", data=None):
    """One orange quad."""
    gltf = Gltf()
    base = {"baseColorTexture": gltf.texture(uri, data)}
    material = gltf.add("materials", name="paint", pbrMetallicRoughness=base)
    gltf.place(gltf.primitive(attributes={"TEXCOORD_0": QUAD_UV}, material=material), name="wall")
    return gltf


def assert_is_the_wall(scene, findings=()):
    (instance,) = scene.instances
    assert posed(scene) == pytest.approx(QUAD)
    assert instance.mesh.uv == pytest.approx(QUAD_UV)
    assert np.abs(decode(instance.material.texture).astype(int) - ORANGE).max() <= 2
    assert codes(scene) == list(findings)


def posed(scene, time=0, instance=0):
    return Poser(scene).vertices(scene.instances[instance], time)


def codes(scene):
    return [finding.code for finding in scene.findings]


def refusal(home, **options):
    with pytest.raises(HslviewError) as raised:
        load(home, **options)
    assert str(raised.value).isprintable()
    return str(raised.value)


def assert_keeps_the_promises(scene):
    """What the scene model says that every reader guarantees."""
    assert all(node.parent < index for index, node in enumerate(scene.nodes))
    poser = Poser(scene)
    for instance in scene.instances:
        mesh = instance.mesh
        assert instance.name
        assert len(mesh.triangles) and mesh.triangles.max() < len(mesh.positions)
        for values in (mesh.uv, mesh.uv2, mesh.colours, mesh.joints, mesh.weights):
            assert values is None or (
                len(values) == len(mesh.positions) and np.isfinite(values).all()
            )
        assert np.isfinite(instance.material.colour).all()
        assert np.isfinite(poser.vertices(instance, np.array([0, 0.37]))).all()
