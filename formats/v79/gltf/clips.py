"""glTF animations. All play at once, and each loops on its own last key."""

from dataclasses import replace

import numpy as np

from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.transforms import decompose, unit_quaternions
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import Node
from hslview.formats.support.arrays import Floats
from hslview.formats.support.messages import listing
from hslview.formats.v79.gltf.accessors import Accessors
from hslview.formats.v79.gltf.nodes import SceneNodes

CLIPS_OVERLAP = Code(
    "clips-overlap",
    Severity.WARNING,
    "Several clips drive one node, so the last wins; `--clip` plays only one.",
)
CHANNEL_IGNORED = Code(
    "channel-ignored",
    Severity.WARNING,
    "A clip animates something other than a node's transform or morph weights.",
)

_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_INTERPOLATIONS = {
    "step": Interpolation.STEP,
    "linear": Interpolation.LINEAR,
    "cubicspline": Interpolation.CUBIC,
}


class ClipReader:
    """Reads every clip. With `only`, the morph weights of the other clips are left out."""

    def __init__(
        self, accessors: Accessors, hierarchy: SceneNodes, findings: list[Finding], only: str | None
    ) -> None:
        self.clips: list[Clip] = []
        self.morph_weights: dict[int, Track] = {}  # by node
        self._accessors = accessors
        self._hierarchy = hierarchy
        self._findings = findings
        self._only = only
        self._times: dict[int, Floats] = {}

    def read(self, root: Fields) -> None:
        for number in range(len(root.array("animations"))):
            with skipping_damage(self._findings, f"clip {number}"):
                animation = root.item("animations", number)
                self._read_clip(animation, Clip(name=animation.name(f"clip {number}")))
        if self._only is None:
            self._report_overlaps()

    def _read_clip(self, animation: Fields, clip: Clip) -> None:
        tracks = []
        for number in range(len(animation.array("channels"))):
            with skipping_damage(self._findings, f"channel {number} of {clip.name}"):
                if track := self._read_channel(animation, animation.item("channels", number), clip):
                    tracks.append(track)
        loop = max([0, *(float(track.times[-1]) for track in tracks)])
        for track in tracks:
            track.loop = loop
        if tracks:
            self.clips.append(clip)

    def _read_channel(self, animation: Fields, channel: Fields, clip: Clip) -> Track | None:
        target = channel.child("target")
        path = target.keyword("path")
        if "node" not in target or path not in _WIDTHS:
            message = f"{clip.name} animates {path[:40] or 'no path'}, which is not played"
            self._findings.append(CHANNEL_IGNORED(message))
            return None
        node = self._hierarchy.index_of.get(target.whole("node"))
        if node is None:
            raise target.error("node", "is missing or damaged")
        track = self._track(animation.item("samplers", channel.whole("sampler")), path)
        match path:
            case "translation" | "rotation" | "scale":
                _decompose_matrix(self._hierarchy.nodes[node])
                clip.channels.append(Channel(node, path, track))
            case _ if self._only in (None, clip.name):
                self.morph_weights[node] = track
        return track

    def _track(self, sampler: Fields, path: str) -> Track:
        interpolation = _INTERPOLATIONS.get(sampler.keyword("interpolation", "linear"))
        if interpolation is None:
            raise sampler.error("interpolation", "is not STEP, LINEAR or CUBICSPLINE")
        times = self._key_times(sampler.whole("input"))
        values = self._accessors.floats(
            sampler.whole("output"), (_WIDTHS[path],), unit=path in ("rotation", "weights")
        )
        parts = 3 if interpolation is Interpolation.CUBIC else 1
        rows, left_over = divmod(len(values), len(times) * parts)
        if left_over or (rows != 1 and path != "weights"):
            raise FormatError(f"{sampler.path} has {len(values):,} values for {len(times):,} keys")
        keys = values.reshape(len(times), parts, -1)
        track = Track(times=times, values=keys[:, 0], loop=0, interpolation=interpolation)
        if interpolation is Interpolation.CUBIC:  # in-tangent, value, out-tangent
            return replace(track, values=keys[:, 1], tangents=keys[:, ::2])
        if path == "rotation" and interpolation is Interpolation.LINEAR:
            rotations = unit_quaternions(values).astype(np.float32)
            return replace(track, values=rotations, interpolation=Interpolation.SLERP)
        return track

    def _key_times(self, index: int) -> Floats:
        if index not in self._times:
            limits.TRACK_KEYS.check(self._accessors.count(index))
            times = self._accessors.floats(index, (1,))[:, 0].astype(np.float64)
            if (times[1:] < times[:-1]).any():
                raise FormatError(f"the key times in accessors[{index}] run backwards")
            self._times[index] = times
        return self._times[index]

    def _report_overlaps(self) -> None:
        drivers: dict[tuple[int, str], str] = {}
        rivals: dict[str, None] = {}
        for clip in self.clips:
            for channel in clip.channels:
                first = drivers.setdefault((channel.node, channel.target), clip.name)
                if first != clip.name:
                    rivals |= {first: None, clip.name: None}
        if rivals:
            message = (
                f"the clips {listing(list(rivals))} drive the same nodes and all play at once, "
                "so the last wins; --clip plays only one"
            )
            self._findings.append(CLIPS_OVERLAP(message))


def _decompose_matrix(node: Node) -> None:
    """Split a node's matrix so that channels can drive it: exporters write both, against glTF."""
    if node.matrix is not None:
        node.translation, node.rotation, node.scale = decompose(node.matrix)
        node.matrix = None
