"""glTF animations. All play at once, and each loops on its own last key."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from hslview.formats.animation import Channel, Clip, Interpolation, Track
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.transforms import decompose, unit_quaternions
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import ROOT, Node
from hslview.formats.support.arrays import Floats
from hslview.formats.support.messages import listing
from hslview.formats.v79.gltf.accessors import Accessors
from hslview.formats.v79.gltf.nodes import SceneNodes
from hslview.formats.v79.gltf.pointers import CHANNEL_IGNORED, Driver, Pointers

CLIPS_OVERLAP = Code(
    "clips-overlap",
    Severity.WARNING,
    "Several clips drive one node, so the last wins; `--clip` chooses which play.",
)
LATE_FIRST_KEY = Code(
    "late-first-key",
    Severity.INFO,
    "Clips are keyed from frame 1, so each loop holds still for its first frame.",
)

_LONGEST_FRAME = 0.101  # seconds; a clip that starts later than this waits on purpose
_WIDTHS = {"translation": 3, "rotation": 4, "scale": 3, "weights": 1}
_NODE_POINTER = re.compile(r"/nodes/([0-9]{1,9})/(translation|rotation|scale|weights)")
_INTERPOLATIONS = {
    "step": Interpolation.STEP,
    "linear": Interpolation.LINEAR,
    "cubicspline": Interpolation.CUBIC,
}


class ClipReader:
    """Reads every clip. Of one that `plays` denies, only the transforms are kept."""

    def __init__(
        self,
        accessors: Accessors,
        hierarchy: SceneNodes,
        findings: list[Finding],
        plays: Callable[[str], bool],
    ) -> None:
        self.clips: list[Clip] = []
        self.morph_weights: dict[int, Track] = {}  # by node
        self.pointers = Pointers()
        self._accessors = accessors
        self._hierarchy = hierarchy
        self._findings = findings
        self._plays = plays
        self._played: dict[Clip, dict[tuple[int, str], Track]] = {}  # by node and path
        self._times: dict[int, Floats] = {}

    def read(self, root: Fields) -> None:
        for number in range(len(root.array("animations"))):
            with skipping_damage(self._findings, f"clip {number}"):
                animation = root.item("animations", number)
                self._read_clip(animation, Clip(name=animation.name(f"clip {number}")))
        self._report_overlaps()
        self._report_late_starts()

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
        pointer = target.child("extensions").child("KHR_animation_pointer").text("pointer")
        if found := _NODE_POINTER.fullmatch(pointer):
            number, path = int(found[1]), found[2]
        elif pointer:
            track = self._track(animation.item("samplers", channel.whole("sampler")), pointer)
            if self._plays(clip.name):
                self._played.setdefault(clip, {})[ROOT, pointer] = track
                self.pointers.drivers[pointer] = Driver(clip, track)
            return track
        elif "node" in target and path in _WIDTHS:
            number = target.whole("node")
        else:
            message = f"{clip.name} animates {path[:40] or 'no path'}, which is not played"
            self._findings.append(CHANNEL_IGNORED(message))
            return None
        node = self._hierarchy.index_of.get(number)
        if node is None:
            raise target.error("node", "is missing or damaged")
        track = self._track(animation.item("samplers", channel.whole("sampler")), path)
        plays = self._plays(clip.name)
        if plays:
            self._played.setdefault(clip, {})[node, path] = track
        match path:
            case "translation" | "rotation" | "scale":
                _decompose_matrix(self._hierarchy.nodes[node])
                clip.channels.append(Channel(node, path, track))
            case _ if plays:
                self.morph_weights[node] = track
        return track

    def _track(self, sampler: Fields, path: str) -> Track:
        interpolation = _INTERPOLATIONS.get(sampler.keyword("interpolation", "linear"))
        if interpolation is None:
            raise sampler.error("interpolation", "is not STEP, LINEAR or CUBICSPLINE")
        times = self._key_times(sampler.whole("input"))
        widths = (_WIDTHS[path],) if path in _WIDTHS else (1, 2, 3, 4)
        values = self._accessors.floats(
            sampler.whole("output"), widths, unit=path in ("rotation", "weights")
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
        drivers: dict[tuple[int, str], Clip] = {}
        rivals: dict[Clip, None] = {}
        for clip, tracks in self._played.items():
            for target in tracks:
                if (first := drivers.setdefault(target, clip)) is not clip:
                    rivals |= {first: None, clip: None}
        if rivals:
            message = (
                f"the clips {_names(rivals)} drive the same nodes and all "
                "play at once, so the last wins; give --clip=NAME for each clip that should play"
            )
            self._findings.append(CLIPS_OVERLAP(message))

    def _report_late_starts(self) -> None:
        starts = {
            clip: min(float(track.times[0]) for track in tracks.values())
            for clip, tracks in self._played.items()
            if any(track.moves for track in tracks.values())
        }
        if late := {clip: start for clip, start in starts.items() if 1e-3 < start < _LONGEST_FRAME}:
            message = (
                f"each loop of {_names(late)} holds still for its first "
                f"1/{1 / min(late.values()):.0f} s, because the first key is on frame 1; key from "
                "frame 0, or tick Set All glTF Animation Starting at 0 when exporting from Blender"
            )
            self._findings.append(LATE_FIRST_KEY(message))


def _names(clips: Iterable[Clip]) -> str:
    return listing(list(dict.fromkeys(clip.name for clip in clips)))


def _decompose_matrix(node: Node) -> None:
    """Split a node's matrix so that channels can drive it: exporters write both, against glTF."""
    if node.matrix is not None:
        node.translation, node.rotation, node.scale = decompose(node.matrix)
        node.matrix = None
