"""Any scene as one binary glTF file."""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from hslview.formats.errors import FormatError, HslviewError
from hslview.formats.export import tracks
from hslview.formats.export.hierarchy import Hierarchy
from hslview.formats.export.losses import SIMPLIFIED, losses
from hslview.formats.export.primitives import PrimitiveExporter
from hslview.formats.export.vat import Morphs, fit_morphs, weight_track
from hslview.formats.findings import Finding
from hslview.formats.geometry.hierarchy import finish_hierarchy
from hslview.formats.geometry.pose import Poser
from hslview.formats.pictures import sky_faces
from hslview.formats.scene import Instance, Mesh, Scene, Skin, Vat
from hslview.formats.tolerance import position_tolerance, spawn_eye
from hslview.formats.v79.gltf.writer import write_glb

_VAT_SHARE = 0.25  # of the tolerance; a cook may already have used half
_SOME_TIMES = np.array([0, 0.37])
_REFLECTION = np.array([-1, 1, 1], np.float32)


def to_glb(scene: Scene) -> tuple[bytes, list[Finding]]:
    """Export a scene as GLB. Return the file, and findings about all that it does not hold."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            export = _Export(scene)
            return write_glb(export.scene()), export.findings
    except (FloatingPointError, FormatError) as error:
        advice = "extract can still take its assets out"
        raise HslviewError(f"{scene.name}: glTF cannot hold it ({error}); {advice}") from error


class _Export:
    def __init__(self, source: Scene) -> None:
        instances = [part for each in source.instances for part in _without_cube_sky(each)]
        source = replace(source, instances=list(_with_glows_marked(instances, Poser(source))))
        self.findings = losses(source)
        self._source = source
        self._poser = Poser(source)
        self._hierarchy = Hierarchy(self._poser, self.findings)
        self._primitives = PrimitiveExporter(source.instances, self.findings)
        self._fits: dict[Hashable, tuple[Mesh, Morphs]] = {}
        self._portable_weights = cache(tracks.portable)
        self._reflected_mesh = cache(_reflected_mesh)
        self._reflected_skin = cache(_reflected_skin)
        self._reverse_winding = cache(_reverse_winding)

    def scene(self) -> Scene:
        """The scene as the glTF writer takes it."""
        instances = [self._instance(each) for each in self._source.instances]
        nodes, clips = self._hierarchy.nodes, self._hierarchy.clips()
        scene = Scene(
            format="gltf", name=self._source.name, nodes=nodes, instances=instances, clips=clips
        )
        finish_hierarchy(scene)
        for instance, source in zip(instances, self._source.instances, strict=True):
            self._keep_front_faces(instance, clockwise=source.mirrored)
        return scene

    def _keep_front_faces(self, instance: Instance, *, clockwise: bool) -> None:
        """Keep the front faces in glTF, where only a mirroring node reverses the winding."""
        if instance.skin and instance.mirrored:
            # Players disagree about mirroring joints, so the mirror goes into the mesh.
            instance.mesh = self._reflected_mesh(instance.mesh)
            instance.skin = self._reflected_skin(instance.skin)
            instance.mirrored = False
        if instance.mirrored != clockwise:
            instance.mesh = self._reverse_winding(instance.mesh)

    def _instance(self, source: Instance) -> Instance:
        node, skin = self._hierarchy.attach(source)
        mesh = self._primitives.mesh(source)
        material = self._primitives.material(source)
        instance = Instance(name=source.name, mesh=mesh, material=material, node=node, skin=skin)
        instance.lightmap, instance.glow = self._primitives.lightmap(source), source.glow
        if source.vat and source.mesh.uv2 is not None:
            instance.mesh, morphs = self._fit(source, source.vat, mesh)
            instance.morph_weights = tracks.portable(weight_track(source.vat, morphs.weights))
        elif source.morph_weights and mesh.morphs is not None:
            instance.morph_weights = self._portable_weights(source.morph_weights)
        return instance

    def _fit(self, source: Instance, vat: Vat, mesh: Mesh) -> tuple[Mesh, Morphs]:
        assert source.mesh.uv2 is not None
        tolerance = self._model_tolerance(source)
        key = (mesh, id(vat.offsets), vat.first_row, vat.frames, tolerance)
        if key not in self._fits:
            morphs = fit_morphs(vat, source.mesh.uv2[:, 0], tolerance)
            moved = replace(mesh, positions=mesh.positions + morphs.base, morphs=morphs.targets)
            self._fits[key] = moved, morphs
            if morphs.error > tolerance:
                count, times = len(morphs.targets), morphs.error / tolerance * _VAT_SHARE
                message = f"{count} morph targets follow its VAT only to {times:.1f}× the tolerance"
                self.findings.append(SIMPLIFIED(message, source.name))
        return self._fits[key]

    def _model_tolerance(self, source: Instance) -> float:
        """Give a VAT's tolerance in mesh units, as a power of two so that instances share fits."""
        matrices = self._poser.start[source.node]
        if source.skin:
            matrices = matrices @ self._poser.start[source.skin.joints] @ source.skin.inverse_binds
        scale = np.linalg.norm(matrices[..., :3, :3], 2, axis=(-2, -1)).max()
        scale = 1 if self._poser.moving[source.node] and scale < 1 else max(scale, 1e-6)
        points = self._poser.vertices(source, 0.0)
        metres = position_tolerance(points, spawn_eye(self._source)).min() * _VAT_SHARE
        return 2.0 ** math.floor(math.log2(metres / scale))


def _without_cube_sky(instance: Instance) -> list[Instance]:
    """Replace a cube-map sky with six quads, since glTF has no cube maps."""
    texture = instance.material.texture
    if not (instance.sky and texture and texture.faces > 1):
        return [instance]
    return [replace(face, node=instance.node) for face in sky_faces(texture)]


def _with_glows_marked(instances: list[Instance], poser: Poser) -> Iterator[Instance]:
    """Mark as glows just those meshes that are added over the one before, as a cook's are too."""
    for surface, each in zip([None, *instances], instances, strict=False):
        glow = bool(surface and not surface.glow and _adds_to(surface, each, poser))
        yield each if glow == each.glow else replace(each, glow=glow)


def _adds_to(surface: Instance, glow: Instance, poser: Poser) -> bool:
    modes = (surface.material.alpha_mode, glow.material.alpha_mode)
    if modes[0] == "additive" or modes[1] != "additive" or surface.name != glow.name:
        return False
    if not (glow.glow or glow.mesh.colours is None or glow.mesh.colours[:, :3].min() > 0.995):
        return False
    if not np.array_equal(surface.mesh.triangles, glow.mesh.triangles):
        return False
    return np.array_equal(poser.vertices(surface, _SOME_TIMES), poser.vertices(glow, _SOME_TIMES))


def _reflected_mesh(mesh: Mesh) -> Mesh:
    return replace(
        mesh,
        positions=mesh.positions * _REFLECTION,
        morphs=None if mesh.morphs is None else mesh.morphs * _REFLECTION,
        extra={name: directions * _REFLECTION for name, directions in mesh.extra.items()},
    )


def _reflected_skin(skin: Skin) -> Skin:
    return replace(skin, inverse_binds=skin.inverse_binds * np.append(_REFLECTION, 1))


def _reverse_winding(mesh: Mesh) -> Mesh:
    return replace(mesh, triangles=mesh.triangles[:, ::-1])
