"""Any scene as one binary glTF file."""

import math
from collections.abc import Hashable
from dataclasses import replace

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.errors import HslviewError
from hslview.formats.export import tracks
from hslview.formats.export.hierarchy import Hierarchy
from hslview.formats.export.losses import SIMPLIFIED, losses
from hslview.formats.export.surfaces import Surfaces
from hslview.formats.export.vat import Morphs, fit_morphs, weight_track
from hslview.formats.findings import Finding
from hslview.formats.gltf.writer import write_glb
from hslview.formats.pose import Poser
from hslview.formats.scene import Instance, Mesh, Scene, Vat
from hslview.formats.tolerance import position_tolerance, spawn_eye
from hslview.formats.transforms import mirrors

_VAT_SHARE = 0.25  # of the tolerance; a cook may already have used half


def to_glb(scene: Scene) -> tuple[bytes, list[Finding]]:
    """The file, and findings about all that it does not hold."""
    try:
        with np.errstate(over="raise", invalid="raise"):
            export = _Export(scene)
            return write_glb(export.scene()), export.findings
    except FloatingPointError as error:
        cause = "it holds numbers too large for glTF; extract can still take its assets out"
        raise HslviewError(f"{scene.name}: {cause}") from error


class _Export:
    def __init__(self, source: Scene) -> None:
        self.findings = losses(source)
        self._source = source
        self._poser = Poser(source)
        self._hierarchy = Hierarchy(self._poser, self.findings)
        self._surfaces = Surfaces(source.instances, self.findings)
        self._weights: dict[Track, Track] = {}
        self._fits: dict[Hashable, tuple[Mesh, Morphs]] = {}

    def scene(self) -> Scene:
        """The scene as the glTF writer takes it."""
        instances = [self._instance(each) for each in self._source.instances]
        nodes, clips = self._hierarchy.nodes, self._hierarchy.clips()
        return Scene(
            format="gltf", name=self._source.name, nodes=nodes, instances=instances, clips=clips
        )

    def _instance(self, source: Instance) -> Instance:
        node, skin = self._hierarchy.attach(source)
        # In glTF a mirroring node reverses the winding, and nothing else does.
        implied = not skin and mirrors(self._poser.start[source.node])
        mesh = self._surfaces.mesh(source, flip=source.mirrored != implied)
        material = self._surfaces.material(source)
        instance = Instance(name=source.name, mesh=mesh, material=material, node=node, skin=skin)
        if source.vat and source.mesh.uv2 is not None:
            instance.mesh, morphs = self._fit(source, source.vat, mesh)
            instance.morph_weights = tracks.portable(weight_track(source.vat, morphs.weights))
        elif source.morph_weights and mesh.morphs is not None:
            if source.morph_weights not in self._weights:
                self._weights[source.morph_weights] = tracks.portable(source.morph_weights)
            instance.morph_weights = self._weights[source.morph_weights]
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
        """In the mesh's own units, rounded down to a power of two so that instances can share."""
        matrices = self._poser.start[source.node]
        if source.skin:
            matrices = matrices @ self._poser.start[source.skin.joints] @ source.skin.inverse_binds
        scale = np.linalg.norm(matrices[..., :3, :3], 2, axis=(-2, -1)).max()
        scale = 1 if self._poser.moving[source.node] and scale < 1 else max(scale, 1e-6)
        points = self._poser.vertices(source, 0.0)
        metres = position_tolerance(points, spawn_eye(self._source)).min() * _VAT_SHARE
        return 2.0 ** math.floor(math.log2(metres / scale))
