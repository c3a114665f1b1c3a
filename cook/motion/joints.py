"""A flat skeleton and its clip: a root, one joint for each bone, and helpers where there is shear.

Bones are sampled in world space, so nothing rests on how the headset composes a hierarchy, and
any subset of them is a skeleton too.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hslview.cook.motion.factor import HELPERS, Factors, factorise, sheared_chain
from hslview.cook.motion.timing import Timing
from hslview.formats.animation import TrackSet
from hslview.formats.codecs import acl, acl_encoder
from hslview.formats.geometry.transforms import compose, rotation_matrices, to_quaternions
from hslview.formats.support.arrays import Floats, Ints

_NEGLIGIBLE = 2e-5  # metres that one rounded or dropped number may move a vertex
_WORST_W = 3.5e-4  # how far off a w of 0 is once ACL has derived it from three f32
_MATRICES_AT_ONCE = 100_000
_IDENTITY = np.array([0.0, 0, 0, 1])


@dataclass(frozen=True, eq=False)
class Bind:
    """The bind pose: each bone's joint in the stored mesh, and how far its vertices reach."""

    pivots: Floats  # (bones, 3)
    axes: Floats  # (bones, 3, 3)
    reach: Floats  # (bones,)


@dataclass(frozen=True, eq=False, kw_only=True)
class Joints:
    """A skeleton and its clip. Tracks are (samples, joints, …): the bones, then shear helpers."""

    bind: Bind
    sheared: Ints  # bones, rising
    rotation: Floats
    translation: Floats
    scale: Floats
    timing: Timing
    zoom: float = 1  # the root scales everything, about the origin, and then shifts it
    shift: tuple[float, ...] = (0, 0, 0)

    @property
    def bone_count(self) -> int:
        return len(self.bind.pivots)

    @property
    def frames(self) -> int:
        return len(self.rotation) - 1

    def _helpers(self) -> Ints:
        """Return the joint numbers of the shear helpers, (HELPERS, sheared bones)."""
        count = HELPERS * len(self.sheared)
        return self.bone_count + np.arange(count).reshape(HELPERS, len(self.sheared))

    def hierarchy(self) -> tuple[Ints, Ints]:
        """Return each joint's parent, and the joint that skins each bone. The root is joint 0."""
        chain = np.vstack([self.sheared, self._helpers()]) + 1
        parents = np.concatenate([[-1], np.zeros(self.bone_count, int), chain[:-1].ravel()])
        leaves = np.arange(self.bone_count) + 1
        leaves[self.sheared] = chain[-1]
        return parents, leaves

    def subset(self, bones: Ints) -> "Joints":
        if len(bones) == self.bone_count:
            return self
        kept = np.isin(self.sheared, bones)
        joints = np.concatenate([bones, self._helpers()[:, kept].ravel()])
        return replace(
            self,
            bind=Bind(self.bind.pivots[bones], self.bind.axes[bones], self.bind.reach[bones]),
            sheared=np.searchsorted(bones, self.sheared[kept]),
            rotation=self.rotation[:, joints],
            translation=self.translation[:, joints],
            scale=self.scale[:, joints],
        )

    def zoomed(self, zoom: float, shift: tuple[float, ...]) -> "Joints":
        """Return the joints under a root that scales and shifts them: the same for each caller."""
        return self._zoomed.setdefault((zoom, shift), replace(self, zoom=zoom, shift=shift))

    @cached_property
    def _zoomed(self) -> dict[tuple[float, tuple[float, ...]], "Joints"]:
        return {}

    def matrices(self, times: Floats) -> Floats:
        """Skinning matrices, (t, bones, 3, 4), before any rounding. Times lie within the period."""
        cursor = times * (self.frames / self.timing.period)
        frame = np.minimum(cursor.astype(np.intp), self.frames - 1)
        share = (cursor - frame)[:, None, None]
        a, b = self.rotation[frame], self.rotation[frame + 1]
        rotation = a * (1 - share) + b * np.copysign(share, (a * b).sum(axis=-1, keepdims=True))
        translation, scale = (
            track[frame] * (1 - share) + track[frame + 1] * share
            for track in (self.translation, self.scale)
        )
        return self._skinning(compose(translation, rotation, scale))

    def played(self, times: Floats) -> Floats:
        """Return the skinning matrices as decoded from the stored ACL clip, rounding included."""
        rotation, translation, scale = (tracks.sample(times) for tracks in self._stored)
        local = compose(translation, rotation, scale)
        return self._skinning(local[:, 1:], root=local[:, :1])

    def _skinning(self, local: Floats, root: Floats | None = None) -> Floats:
        world = local[:, : self.bone_count]
        for helpers in self._helpers() if len(self.sheared) else ():
            world[:, self.sheared] = world[:, self.sheared] @ local[:, helpers]
        if root is not None:
            world = root @ world
        return world[:, :, :3] @ self._inverse_binds

    @cached_property
    def _inverse_binds(self) -> Floats:
        inverse = np.tile(np.eye(4), (self.bone_count, 1, 1))
        inverse[:, :3, :3] = self.bind.axes.swapaxes(1, 2)
        inverse[:, :3, 3] = -np.einsum("bij,bi->bj", self.bind.axes, self.bind.pivots)
        return inverse

    @cached_property
    def _stored(self) -> list[TrackSet]:
        return [TrackSet(tracks) for tracks in zip(*acl.decode(self.encoded), strict=True)]

    @cached_property
    def encoded(self) -> bytes:
        """The clip as ACL data, the root's track first."""
        owners = np.concatenate([np.arange(self.bone_count), np.tile(self.sheared, HELPERS)])
        stretch = np.ones(self.bone_count)
        np.multiply.at(stretch, owners, np.maximum(np.abs(self.scale).max(axis=(0, 2)), 1))
        levers = np.maximum(self.bind.reach * stretch, 0.01)[owners]
        tolerance = _NEGLIGIBLE / np.stack([2 * levers, np.ones_like(levers), levers], axis=1)

        bones = slice(self.bone_count)
        turn = _turn_away_from_zero_w(self.rotation[:, bones], levers[bones])
        rotation, translation = self.rotation.copy(), self.translation.copy()
        rotation[:, bones] = rotation[:, bones] @ _left_product(turn).T
        translation[:, bones] = translation[:, bones] @ rotation_matrices(turn).T
        root = (turn * (-1, -1, -1, 1), np.array(self.shift), np.full(3, self.zoom))
        tracks = [
            np.concatenate([np.broadcast_to(first, (self.frames + 1, 1, len(first))), rest], axis=1)
            for first, rest in zip(root, (rotation, translation, self.scale), strict=True)
        ]
        rate = self.timing.stored_rate(self.frames)
        allowed = np.vstack([np.zeros(3), tolerance])
        return acl_encoder.encode(tracks[0], tracks[1], tracks[2], rate, tolerance=allowed)


def _left_product(q: Floats) -> Floats:
    """Return the 4 × 4 matrix that multiplies a quaternion by q from the left."""
    x, y, z, w = q
    return np.array([[w, -z, y, x], [z, w, -x, y], [-y, x, w, z], [-x, -y, -z, w]])


def _turn_away_from_zero_w(rotations: Floats, levers: Floats) -> Floats:
    """Find a rotation for all bones, undone by the root, that keeps w from 0, where ACL errs."""

    def worst_slip(turn: Floats) -> float:
        w = np.abs(rotations @ _left_product(turn)[3]).min(axis=0)
        return float((2 * levers * _WORST_W**2 / (_WORST_W + 2 * w)).max())

    if worst_slip(_IDENTITY) < 2 * _NEGLIGIBLE:
        return _IDENTITY
    turns = np.random.default_rng(0).uniform((-1, -1, -1, 1), (1, 1, 1, 2), (24, 4))
    return min(turns / np.linalg.norm(turns, axis=1, keepdims=True), key=worst_slip)


def from_matrices(matrices: Floats, bind: Bind, timing: Timing) -> Joints:
    """Build joints from (samples, bones, 3, 4) skinning matrices, spaced evenly over the period."""
    samples, count = matrices.shape[:2]
    step = max(1, _MATRICES_AT_ONCE // samples)
    rounds: list[list[tuple[Floats, Floats]]] = [[] for _ in range(1 + HELPERS)]
    sheared = []
    for start in range(0, count, step):
        bones = slice(start, start + step)
        factors = factorise(matrices[:, bones, :, :3] @ bind.axes[bones])
        slant = np.abs(np.triu(factors.shear, 1) * factors.scale[..., None, :]).max(axis=(0, 2, 3))
        with_shear = np.flatnonzero(slant * bind.reach[bones] > 5 * _NEGLIGIBLE)
        first, *helpers = sheared_chain(Factors(*(each[:, with_shear] for each in factors)))
        factors.rotation[:, with_shear], factors.scale[:, with_shear] = first
        for joints, (rotation, scale) in zip(
            rounds, [(factors.rotation, factors.scale), *helpers], strict=True
        ):
            joints.append((to_quaternions(rotation), scale))
        sheared.append(start + with_shear)
    rotation, scale = (
        np.concatenate([pair[which] for joints in rounds for pair in joints], axis=1)
        for which in (0, 1)
    )
    translation = np.zeros_like(scale)
    translation[:, :count] = np.einsum("tbij,bj->tbi", matrices[..., :3], bind.pivots)
    translation[:, :count] += matrices[..., 3]
    return Joints(
        bind=bind,
        sheared=np.concatenate(sheared),
        rotation=rotation,
        translation=translation,
        scale=scale,
        timing=timing,
    )
