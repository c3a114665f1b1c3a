"""Writing a benchmark home as the files that each program opens."""

import io
import json
import struct
import zipfile
from pathlib import Path

import numpy as np

from hslview.formats.codecs.images import decode
from hslview.formats.geometry.pose import Poser
from hslview.formats.scene import Scene
from hslview.formats.v79.gltf.writer import write_glb, write_separate


def write_all(scene: Scene, folder: Path, *, for_peers: bool) -> None:
    """Write home.apk and, `for_peers`, home.glb, the floor's rest.npz, and moved/home.apk."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "home.apk").write_bytes(_v79_apk(scene))
    if not for_peers:
        return
    (folder / "home.glb").write_bytes(_with_lit_skins(write_glb(scene)))
    _write_rest_pose(scene, folder / "rest.npz")
    scene.nodes[0].translation = scene.nodes[0].translation + np.array([0, 0, 0.1])
    (folder / "moved").mkdir(exist_ok=True)  # under the same name, as a maker saves it
    (folder / "moved" / "home.apk").write_bytes(_v79_apk(scene))


def _with_lit_skins(glb: bytes) -> bytes:
    """f3d 4.0 draws nothing for a skinned mesh whose material is unlit."""
    (length,) = struct.unpack_from("<I", glb, 12)
    document, binary = json.loads(glb[20 : 20 + length]), glb[20 + length :]
    materials = document["materials"]
    count = len(materials)
    materials += [{k: v for k, v in each.items() if k != "extensions"} for each in materials]
    for primitive in (each for mesh in document["meshes"] for each in mesh["primitives"]):
        primitive["material"] += count * ("JOINTS_0" in primitive["attributes"])
    text = json.dumps(document).encode()
    text += b" " * (-len(text) % 4)
    sizes = struct.pack("<III", 2, 20 + len(text) + len(binary), len(text))
    return b"glTF" + sizes + b"JSON" + text + binary


def _v79_apk(scene: Scene) -> bytes:
    model = _zip(write_separate(scene, scene.name))
    return _zip({"assets/scene.zip": _zip({"_WORLD_MODEL.gltf.ovrscene": model})})


def _zip(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()


def _write_rest_pose(scene: Scene, path: Path) -> None:
    poser, meshes = Poser(scene), [each.mesh for each in scene.instances]
    starts = np.cumsum([0, *(len(mesh.positions) for mesh in meshes)], dtype=np.uint32)
    np.savez(
        path,
        positions=np.concatenate([poser.vertices(e, 0) for e in scene.instances], dtype=np.float32),
        uv=np.concatenate([np.asarray(mesh.uv) for mesh in meshes]),
        triangles=np.concatenate([m.triangles + n for m, n in zip(meshes, starts, strict=False)]),
        texels=decode(scene.textures[0]),
    )
