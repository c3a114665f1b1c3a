"""Meshes, materials and textures in the form that glTF allows."""

from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hslview.formats.codecs import images, raster
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, skipping_damage
from hslview.formats.geometry import pose
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import Material
from hslview.formats.scene import Instance, Lightmap, Mesh, Skin
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.texture import Encoding, Texture


class PrimitiveExporter:
    """Converts the mesh and the material of each instance, keeping shared what can be."""

    def __init__(self, instances: list[Instance], findings: list[Finding]) -> None:
        self._meshes: dict[Hashable, Mesh] = {}
        self._materials: dict[Hashable, Material] = {}
        lights = [each.lightmap.texture for each in instances if each.lightmap]
        self._peaks = {light: _peak(light) for light in set(lights) if light.is_float}
        drawn = dict.fromkeys([*(each.material.texture for each in instances), *lights])
        with ThreadPoolExecutor() as pool:
            jobs = {
                texture: pool.submit(_as_file, texture, self._peaks.get(texture, 1))
                for texture in drawn
                if texture
            }
        self._textures: dict[Texture | None, Texture] = {}
        for texture, job in jobs.items():
            with skipping_damage(findings, texture.name):
                self._textures[texture] = job.result()

    def material(self, instance: Instance) -> Material:
        material, colour = instance.material, _colour(instance)
        if self.lightmap(instance):
            colour[:3] /= max(colour[:3].max(), 1)
        most = np.inf if can_exceed_one(instance) else 1
        colour = colour.clip(0, (most, most, most, 1))
        key = (material, colour.tobytes())
        if key not in self._materials:
            cutoff = material.alpha_cutoff
            self._materials[key] = replace(
                material,
                colour=colour,
                texture=self._textures.get(material.texture),
                alpha_cutoff=None if cutoff is None else max(cutoff, 0),
            )
        return self._materials[key]

    def lightmap(self, instance: Instance) -> Lightmap | None:
        """Convert a lightmap. Its one gain takes all by which it or the colour exceeds 1."""
        stored = instance.lightmap
        if not stored or stored.texture not in self._textures or not is_lit(instance):
            return None
        gain = max(_colour(instance)[:3].max(), 1) * self._peaks.get(stored.texture, 1)
        return Lightmap(texture=self._textures[stored.texture], gain=np.full(3, gain))

    def mesh(self, instance: Instance) -> Mesh:
        """Convert an instance's mesh, baking its UV transforms into its coordinates."""
        skin, lightmap = instance.skin, instance.lightmap
        uv_matrix = pose.uv_matrix(instance, 0.0)
        key = (
            (instance.mesh, uv_matrix.tobytes(), skin and (skin.derived_weight,)),
            (bool(instance.material.texture), bool(instance.morph_weights), bool(instance.vat)),
            lightmap and (*lightmap.scale, *lightmap.offset),
        )
        if key not in self._meshes:
            self._meshes[key] = _portable_mesh(instance, uv_matrix)
        return self._meshes[key]


def is_lit(instance: Instance) -> bool:
    return bool(instance.lightmap and not instance.vat and instance.mesh.uv2 is not None)


def can_exceed_one(instance: Instance) -> bool:
    """Whether glTF can hold a colour above 1: as emission, which no vertex colour tints."""
    colours = instance.mesh.colours
    return is_lit(instance) or colours is None or bool(colours[:, :3].min() > 0.995)


def _colour(instance: Instance) -> Floats:
    gain = instance.lightmap.gain if instance.lightmap and is_lit(instance) else np.ones(3)
    return pose.tint(instance, 0.0) * np.append(gain, 1)


def _peak(texture: Texture) -> float:
    with suppress(FormatError):  # reported when it is converted
        return max(float(images.decode(texture)[..., :3].max()), 1)
    return 1


def _as_file(texture: Texture, peak: float) -> Texture:
    """Turn a texture into a PNG or JPEG file. One that already is, and decodes, keeps its bytes."""
    texels = images.decode(texture)
    kind = raster.kind(texture.levels[0]) if texture.encoding is Encoding.IMAGE else None
    if texture.srgb and kind == "JPEG":
        return texture
    if texture.srgb and kind == "PNG":
        return images.open_texture(raster.bare_png(texture.levels[0]), texture.name)
    if peak > 1:
        texels = texels / np.array([peak, peak, peak, 1], np.float32)
    linear_bytes = not texture.srgb and not texture.is_float
    data = images.to_png(texels / np.float32(255) if linear_bytes else texels)
    return images.open_texture(data, texture.name)


def _portable_mesh(instance: Instance, uv_matrix: Floats) -> Mesh:
    source, lightmap = instance.mesh, instance.lightmap
    mesh = Mesh(
        name=source.name,
        positions=source.positions,
        triangles=source.triangles,
        uv=source.uv,
        uv2=None if instance.vat else source.uv2,
        colours=None if source.colours is None else source.colours.clip(0, 1),
        morphs=source.morphs if instance.morph_weights else None,
    )
    if mesh.uv is None and (instance.material.texture or mesh.uv2 is not None):
        mesh.uv = np.zeros((len(mesh.positions), 2), np.float32)
    if mesh.uv is not None and (uv_matrix != np.eye(2, 3)).any():
        mesh.uv = transform_points(uv_matrix, mesh.uv)
    if mesh.uv2 is not None and lightmap:
        mesh.uv2 = mesh.uv2 * lightmap.scale + lightmap.offset
    if instance.skin:
        mesh.joints, mesh.weights = _influences(source, instance.skin)
    if (normals := source.extra.get("normal")) is not None:
        lengths = np.linalg.norm(normals[:, :3], axis=1, keepdims=True)
        if lengths.min() > 0.5:
            mesh.extra["normal"] = normals[:, :3] / lengths
    return mesh


def merged_weights(mesh: Mesh, skin: Skin) -> Floats:
    """Return the weights that the headset uses, summing those of a joint that is named twice."""
    assert mesh.joints is not None
    weights = pose.effective_weights(mesh, skin)
    for first, second in zip(*np.triu_indices(4, 1), strict=True):
        twice = mesh.joints[:, first] == mesh.joints[:, second]
        weights[twice, first] += weights[twice, second]
        weights[twice, second] = 0
    return weights


def _influences(mesh: Mesh, skin: Skin) -> tuple[Ints, Floats]:
    assert mesh.joints is not None
    weights = merged_weights(mesh, skin)
    weights[weights < 1e-6] = 0
    weights[~weights.any(axis=1), 0] = 1
    return mesh.joints * (weights > 0), weights / weights.sum(axis=1, keepdims=True)
