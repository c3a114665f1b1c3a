"""Posing on the CPU: node matrices for the renderer, and the reference for its vertex shaders.

`times` is one time or an array of them, in seconds; its shape leads the shape of each result.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from hslview.formats.animation import Track, TrackSet
from hslview.formats.geometry.transforms import compose, transform_points
from hslview.formats.scene import ROOT, Instance, Mesh, Scene, Skin, Vat
from hslview.formats.support.arrays import Floats, Ints


class Poser:
    """Poses one scene. Build it once: it works out what moves, and all that does not."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        count = len(scene.nodes)
        self.tracks: list[dict[str, Track]] = [{} for _ in range(count)]
        for clip in scene.clips:
            for channel in clip.channels if clip.playing else ():
                self.tracks[channel.node][channel.target] = channel.track

        # Each per-node array ends with one more row, which ROOT (−1) selects.
        self.parents = np.array([*(node.parent for node in scene.nodes), ROOT])
        self.depths = np.zeros(count + 1, np.intp)
        self.moving = np.zeros(count + 1, bool)  # by its own tracks or an ancestor's
        for index, node in enumerate(scene.nodes):
            if node.matrix is not None or "matrix" in self.tracks[index]:
                self.tracks[index] = {k: v for k, v in self.tracks[index].items() if k == "matrix"}
            self.depths[index] = self.depths[node.parent] + 1
            self.moving[index] = self.moving[node.parent] or any(
                track.moves for track in self.tracks[index].values()
            )
        self.start = np.tile(np.eye(4), (count + 1, 1, 1))  # world matrices at time 0
        everything = np.arange(count)
        self.start[:count] = NodePoser(self, everything, posed=everything).worlds(0.0)

    def rig(self, nodes: Sequence[int] | Ints) -> "NodePoser":
        """Return a poser for just these nodes, which computes only their moving ancestors."""
        wanted = np.asarray(nodes, np.intp)
        return NodePoser(self, wanted, posed=self._moving_ancestry(wanted))

    def _moving_ancestry(self, nodes: Ints) -> Ints:
        found = np.zeros(len(self.moving), bool)
        while len(nodes := nodes[self.moving[nodes] & ~found[nodes]]):
            found[nodes] = True
            nodes = self.parents[nodes]
        return np.flatnonzero(found)

    def node_tracks(self, instance: Instance) -> list[Track]:
        """The changing tracks that move an instance through its node or the joints it uses."""
        nodes = np.array([instance.node])
        if instance.skin:
            nodes = np.append(nodes, instance.skin.joints[used_slots(instance.mesh, instance.skin)])
        if not self.moving[nodes].any():
            return []
        ancestry = self._moving_ancestry(nodes)
        return [track for node in ancestry for track in self.tracks[node].values() if track.moves]

    def loops(self, instance: Instance) -> list[float]:
        """Return the length of each loop that an instance's tracks and VAT play, shortest first."""
        own = (instance.morph_weights, instance.uv_track, instance.tint_track)
        loops = {t.loop for t in (*self.node_tracks(instance), *own) if t and t.moves}
        return sorted(loops | {instance.vat.loop} if instance.vat else loops)

    def animation(self, instance: Instance) -> str:
        """What chiefly animates an instance: vat, morph, skin, node, shader or none."""
        shader = instance.material.shader
        if instance.vat:
            return "vat"
        if instance.morph_weights and instance.morph_weights.moves:
            return "morph"
        if instance.skin:
            return "skin"
        if self.moving[instance.node]:
            return "node"
        tracked = any(t and t.moves for t in (instance.uv_track, instance.tint_track))
        return "shader" if tracked or (shader and shader.program.reads_time) else "none"

    def vertices(self, instance: Instance, times: float | Floats) -> Floats:
        """World positions, (…, n, 3). Motion inside a home's own shader is not known here."""
        mesh, skin = instance.mesh, instance.skin
        positions = deformed(instance, times)
        nodes = [instance.node, *(skin.joints if skin else ())]
        moves = self.moving[nodes].any()
        worlds = self.rig(nodes).worlds(times) if moves else self.start[nodes]
        if skin:
            positions = skinned(positions, mesh, skin, worlds[..., 1:, :, :] @ skin.inverse_binds)
        return transform_points(worlds[..., 0, :, :], positions)

    def bounds(self, instances: Iterable[Instance], time: float = 0) -> Floats:
        """The lowest and highest corner around each instance, (instances, 2, 3)."""
        posed = (self.vertices(each, time)[each.mesh.used].T.copy() for each in instances)
        return np.array([(axes.min(axis=1), axes.max(axis=1)) for axes in posed]).reshape(-1, 2, 3)


class NodePoser:
    """Gives the world matrices of some nodes, with one matrix product for each level of depth."""

    def __init__(self, poser: Poser, wanted: Ints, *, posed: Ints) -> None:
        posed = posed[np.argsort(poser.depths[posed], kind="stable")]
        nodes = [poser.scene.nodes[index] for index in posed]
        self._rest = {
            "translation": np.array([node.translation for node in nodes], float).reshape(-1, 3),
            "rotation": np.array([node.rotation for node in nodes], float).reshape(-1, 4),
            "scale": np.array([node.scale for node in nodes], float).reshape(-1, 3),
        }
        self._matrix_rows = np.flatnonzero([node.matrix is not None for node in nodes])
        self._matrices = np.array([nodes[i].matrix for i in self._matrix_rows]).reshape(-1, 4, 4)

        driven: dict[str, dict[int, Track]] = {}
        for row, index in enumerate(posed):
            for target, track in poser.tracks[index].items():
                if track.moves or target == "matrix":
                    driven.setdefault(target, {})[row] = track
                else:
                    self._rest[target][row] = track.values[0]
        self._driven = {
            target: (np.array(list(tracks)), TrackSet(list(tracks.values())))
            for target, tracks in driven.items()
        }

        # The working table: the posed nodes, then the still ones that they or the caller need.
        still = np.setdiff1d(np.append(poser.parents[posed], wanted), posed)
        row_of = np.empty(len(poser.parents), np.intp)
        row_of[np.append(posed, still)] = np.arange(len(posed) + len(still))
        self._still = poser.start[still]
        self._wanted = row_of[wanted]
        edges = [0, *(np.flatnonzero(np.diff(poser.depths[posed])) + 1), len(posed)]
        self._levels = [
            (slice(a, b), row_of[poser.parents[posed[a:b]]]) for a, b in pairwise(edges)
        ]

    def worlds(self, times: float | Floats) -> Floats:
        """Return the world matrices of the wanted nodes, (…, nodes, 4, 4)."""
        local = self._locals(times)
        count = local.shape[-3]
        table = np.empty((*np.shape(times), count + len(self._still), 4, 4))
        table[..., count:, :, :] = self._still
        for rows, parents in self._levels:
            np.matmul(table.take(parents, -3), local[..., rows, :, :], out=table[..., rows, :, :])
        return table.take(self._wanted, -3)

    def _locals(self, times: float | Floats) -> Floats:
        trs = {}
        for target, rest in self._rest.items():
            trs[target] = np.empty((*np.shape(times), *rest.shape))
            trs[target][:] = rest
            if target in self._driven:
                rows, tracks = self._driven[target]
                trs[target][..., rows, :] = tracks.sample(times)
        local = compose(**trs)
        if len(self._matrices):
            local[..., self._matrix_rows, :, :] = self._matrices
        if "matrix" in self._driven:
            rows, tracks = self._driven["matrix"]
            local[..., rows, :, :] = tracks.sample(times).reshape(*np.shape(times), -1, 4, 4)
        return local


def effective_weights(mesh: Mesh, skin: Skin) -> Floats:
    """The weights that the shader uses, the derived one included."""
    assert mesh.weights is not None
    weights = mesh.weights.astype(np.float64)
    if skin.derived_weight is not None:
        weights[:, skin.derived_weight] += 1 - weights.sum(axis=1)
    return weights


def used_slots(mesh: Mesh, skin: Skin) -> Ints:
    """The slots of a skin that pull on some drawn vertex."""
    assert mesh.joints is not None
    pulls = np.abs(effective_weights(mesh, skin)[mesh.used]) > 1e-6
    return np.flatnonzero(np.bincount(mesh.joints[mesh.used][pulls]))


def skinned(positions: Floats, mesh: Mesh, skin: Skin, palette: Floats) -> Floats:
    assert mesh.joints is not None
    blended = np.einsum(
        "nk,...nkij->...nij", effective_weights(mesh, skin), palette[..., mesh.joints, :3, :]
    )
    return np.einsum("...ij,...j->...i", blended[..., :3], positions) + blended[..., 3]


def deformed(instance: Instance, times: float | Floats) -> Floats:
    """Model-space positions after morphs and VAT, before skinning: (…, n, 3)."""
    mesh = instance.mesh
    positions = np.broadcast_to(mesh.positions, (*np.shape(times), *mesh.positions.shape))
    if mesh.morphs is not None and instance.morph_weights:
        positions = positions + np.tensordot(instance.morph_weights.sample(times), mesh.morphs, 1)
    if instance.vat and mesh.uv2 is not None:
        positions = positions + vat_offsets(instance.vat, mesh.uv2[:, 0], times)
    return positions


def vat_offsets(vat: Vat, columns: Floats, times: float | Floats) -> Floats:
    """Look up VAT offsets as the headset does, (…, columns, 3).

    Where its result is undefined, a texel outside the texture is zero and a negative time wraps.
    """
    cursor = (np.asarray(times, np.float64)[..., None] + vat.time_offset) * vat.frames_per_second
    frame = np.floor(cursor)
    height, width = vat.offsets.shape[:2]
    column = np.clip(np.trunc(columns + 0.5), -1, width).astype(np.intp)

    def fetch(frame: Floats) -> Floats:
        row = np.clip(frame % vat.frames + float(vat.first_row), -1, height).astype(np.intp)
        inside = (row >= 0) & (row < height) & (column >= 0) & (column < width)
        return vat.offsets[row % height, column % width, :3].astype(np.float64) * inside[..., None]

    share = (cursor - frame)[..., None]
    return fetch(frame) * (1 - share) + fetch(frame + 1) * share


def uv_matrix(instance: Instance, times: float | Floats) -> Floats:
    """The material's UV transform followed by the UV track, (…, 2, 3)."""
    fixed = instance.material.uv_transform
    if not instance.uv_track:
        return np.broadcast_to(fixed, (*np.shape(times), 2, 3))
    tracked = instance.uv_track.sample(times).reshape(*np.shape(times), 2, 3)
    return tracked @ np.vstack([fixed, (0, 0, 1)])


def tint(instance: Instance, times: float | Floats) -> Floats:
    """The material's colour times the tint track, (…, 4)."""
    tracked = instance.tint_track.sample(times) if instance.tint_track else 1
    return np.broadcast_to(instance.material.colour * tracked, (*np.shape(times), 4))
