"""Skeletons and clips as nodes and tracks, and the skins that bind meshes to them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hslview.formats.animation import Channel, Clip
from hslview.formats.codecs import acl
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Severity, skipping_damage
from hslview.formats.geometry.hierarchy import check_hierarchy, check_numbers
from hslview.formats.geometry.transforms import compose
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Node, Scene, Skin
from hslview.formats.support.arrays import Floats
from hslview.formats.v205.assets.hzan import ClipAsset, SkeletonAsset, read_clip, read_skeleton
from hslview.formats.v205.assets.template import reference
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader.geometry import DrawablePart
from hslview.formats.v205.refs import AssetRef

UNBOUND_SLOTS = Code(
    "unbound-joint-slots",
    Severity.WARNING,
    "A skinned mesh uses slots that lead to no joint of its skeleton; they are held still.",
)


@dataclass(eq=False)
class RestSkeleton:
    stored: SkeletonAsset
    nodes: list[Node]
    worlds: Floats  # (j, 4, 4) in the bind pose


@dataclass(eq=False)
class Rig:
    """A skeleton's joints among the scene's nodes. They hang from ROOT, in model space."""

    first_node: int
    joint_of: dict[int, int]  # by h32 of its name
    inverse_binds: Floats  # ends with an identity, which ROOT (−1) selects
    skins: dict[object, Skin] = field(default_factory=dict)


def to_skeleton(stored: SkeletonAsset) -> RestSkeleton:
    scales = np.repeat(stored.scales[:, None], 3, axis=1)
    check_numbers(stored.translations, "the bind pose")
    nodes = [
        Node(name=name, parent=parent, translation=translation, rotation=rotation, scale=scale)
        for name, parent, translation, rotation, scale in zip(
            stored.names,
            stored.parents.tolist(),
            stored.translations,
            stored.rotations,
            scales,
            strict=True,
        )
    ]
    check_hierarchy(nodes)
    worlds = compose(stored.translations, stored.rotations, scales)
    for index, node in enumerate(nodes):
        if node.parent != ROOT:
            worlds[index] = worlds[node.parent] @ worlds[index]
    return RestSkeleton(stored, nodes, worlds)


class RigCache:
    """Adds joints and clips to a scene, once for all entities with the same skeleton and clips."""

    def __init__(self, package: Package, scene: Scene) -> None:
        self._package = package
        self._scene = scene
        self._rigs: dict[tuple[AssetRef, ...], Rig | None] = {}

    def get(self, animator: Fields, user: str) -> Rig | None:
        clips = [
            reference(each.child("data"), "animation") for each in animator.items("animations")
        ]
        key = (reference(animator, "skeleton"), *clips)
        if key not in self._rigs:
            loaded = self._package.load(key[0], self._load_skeleton, "skeleton", user)
            self._rigs[key] = self._add(*loaded, clips, user) if loaded else None
        return self._rigs[key]

    def _add(
        self, skeleton: RestSkeleton, inverse_binds: Floats, clips: Sequence[AssetRef], user: str
    ) -> Rig:
        first = len(self._scene.nodes)
        limits.NODES.check(first + len(skeleton.nodes) * max(len(clips), 1))
        self._scene.nodes += [
            replace(node, parent=ROOT if node.parent == ROOT else first + node.parent)
            for node in skeleton.nodes
        ]
        for number, ref in enumerate(clips):
            if loaded := self._package.load(ref, self._load_clip, "clip", user):
                asset, stored = loaded
                with skipping_damage(self._package.findings, asset.path, user):
                    channels = _channels(stored, skeleton, first)
                    clip = Clip(name=asset.name, channels=channels, playing=number == 0)
                    self._scene.clips.append(clip)
        joint_of = {h32(name): index for index, name in enumerate(skeleton.stored.names)}
        return Rig(first, joint_of, inverse_binds)

    def skin(self, rig: Rig, part: DrawablePart, *, last_derived: bool, user: str) -> Skin:
        assert part.mesh.joints is not None
        joints = [rig.joint_of.get(name, ROOT) for name in part.palette[:256]]
        joints += [ROOT] * (int(part.mesh.joints.max()) + 1 - len(joints))
        if ROOT in joints:
            message = f"{joints.count(ROOT)} of its {len(joints)} slots lead to no joint"
            self._package.findings.append(UNBOUND_SLOTS(message, user))
        key = (last_derived, *joints)
        if key not in rig.skins:
            indices = np.array(joints)
            rig.skins[key] = Skin(
                joints=np.where(indices == ROOT, ROOT, rig.first_node + indices),
                inverse_binds=rig.inverse_binds[indices],
                derived_weight=3 if last_derived else 0,
            )
        return rig.skins[key]

    def _load_skeleton(self, asset: Asset) -> tuple[RestSkeleton, Floats]:
        skeleton = to_skeleton(self._package.parsed(asset, read_skeleton))
        try:
            inverse_binds = np.linalg.inv(np.concatenate([skeleton.worlds, np.eye(4)[None]]))
        except np.linalg.LinAlgError as error:
            raise FormatError("its bind pose scales a joint to nothing") from error
        check_numbers(inverse_binds, "the inverse of the bind pose")
        return skeleton, inverse_binds

    def _load_clip(self, asset: Asset) -> tuple[Asset, ClipAsset]:
        return asset, self._package.parsed(asset, read_clip)


def _channels(clip: ClipAsset, skeleton: RestSkeleton, first_node: int) -> list[Channel]:
    stored, track_count = skeleton.stored, acl.read_header(clip.tracks).track_count
    if track_count != len(stored.names):
        raise FormatError(f"it has {track_count} tracks for {len(stored.names)} joints")
    bind_pose = np.column_stack([stored.rotations, stored.translations, *[stored.scales] * 3])
    channels = []
    for joint, tracks in enumerate(acl.decode(clip.tracks, bind_pose)):
        channels += [
            Channel(joint, "translation", tracks.translation),
            Channel(joint, "rotation", tracks.rotation),
            Channel(joint, "scale", tracks.scale),
        ]
    check_hierarchy(skeleton.nodes, [Clip(name="", channels=channels)])
    return [Channel(first_node + each.node, each.target, each.track) for each in channels]
