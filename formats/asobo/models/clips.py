"""Animation_Z: tracks that find their bones and meshes by name."""

from dataclasses import dataclass

import numpy as np

from hslview.formats.animation import Channel, Clip, Track
from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, NOT_SHOWN, Library
from hslview.formats.asobo.models import keyframes
from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.scene import Scene
from hslview.formats.support.arrays import Array

_LOOPS = 0x1


@dataclass(eq=False)
class UnboundClip:
    """A clip that belongs to no skeleton yet."""

    bones: dict[int, list[Channel]]  # by bone name; each channel's node is still to be set
    visibility: dict[int, Track]  # by a mesh's link name: a scale of 1 or 0


def read_motion(library: Library, stored: StoredObject) -> UnboundClip:
    fields, name = stored.fields(), library.label(stored)
    loop = keyframes.duration(fields["duration"])
    library.spend(
        limits.CLIP_CHANNELS, 3 * len(fields["bone_tracks"]) + len(fields["visibility_tracks"])
    )
    motion = UnboundClip({}, {})
    for track in fields["bone_tracks"]:
        channels = _bone_channels(fields, track, loop)
        library.spend(limits.CLIP_KEYS, sum(len(channel.track.times) for channel in channels))
        motion.bones[int(track["target"])] = channels
    for track in fields["visibility_tracks"]:
        if len(keys := _keys(fields["visibility"]["keys"], track["visibility"])):
            library.spend(limits.CLIP_KEYS, len(keys))
            scales = np.repeat(keys["value"][:, None] != 0, 3, axis=1).astype(float)
            motion.visibility[int(track["target"])] = keyframes.held(keys, scales, loop)
    if not fields["flags"] & _LOOPS:
        library.note(APPROXIMATED, "a clip that plays once in the game loops here", name)
    if len(fields["material_tracks"]) or len(fields["morph_tracks"]):
        library.note(NOT_SHOWN, "a clip's material and morph tracks do not play", name)
    return motion


def _bone_channels(clip: Fields, track: Array, loop: float) -> list[Channel]:
    channels = []
    for target in ("translation", "scale"):
        if len(keys := _keys(clip[target]["keys"], track[target])):
            channels.append(Channel(0, target, keyframes.track(keys, loop, clip[target]["mode"])))
    if len(keys := _keys(clip["rotation"], track["rotation"])):
        channels.append(Channel(0, "rotation", keyframes.rotation_track(keys, loop)))
    elif len(keys := _keys(clip["euler"], track["euler"])):
        channels.append(Channel(0, "rotation", keyframes.euler_track(keys, loop)))
    return channels


def _keys(keys: Array, span: Array) -> Array:
    first, count = span.tolist()
    if count and first + count > len(keys):
        raise FormatError(f"a track ends at key {first + count} of {len(keys)}")
    return keys[first : first + count]


class ClipBinder:
    """The scene's clips. One that fits several skeletons drives them all."""

    def __init__(self, library: Library, scene: Scene) -> None:
        self._library, self._scene = library, scene
        self._clips: dict[tuple[StoredObject, bool], Clip] = {}
        self._names: dict[str, StoredObject] = {}

    def offer(self, listed: list[int], joints: dict[int, int]) -> list[tuple[Clip, UnboundClip]]:
        """Bind the listed clips, then others whose bones are all in `joints`. The first plays."""
        library = self._library
        own = dict.fromkeys(library.find(each, "Animation_Z") for each in listed)
        offered: list[tuple[Clip, UnboundClip]] = []
        for stored in own | dict.fromkeys(library.of_class("Animation_Z")):
            library.spend(limits.CLIP_CHANNELS, 1)
            motion = library.make(read_motion, stored)
            if not stored or not motion:
                continue
            if stored in own or (motion.bones and motion.bones.keys() <= joints.keys()):
                clip = self._clip(stored, playing=not offered)
                for bone in filter(joints.__contains__, motion.bones):
                    for channel in motion.bones[bone]:
                        self.add(clip, Channel(joints[bone], channel.target, channel.track))
                offered.append((clip, motion))
        return offered

    def add(self, clip: Clip, channel: Channel) -> None:
        self._library.spend(limits.CLIP_CHANNELS, 1)
        clip.channels.append(channel)

    def _clip(self, stored: StoredObject, *, playing: bool) -> Clip:
        # A clip that one skeleton starts with and another only offers is listed twice.
        if (stored, playing) not in self._clips:
            name = self._library.label(stored)
            if self._names.setdefault(name, stored) is not stored:
                name = f"{name}.{stored.id:08X}"
            self._clips[stored, playing] = Clip(name=name, playing=playing)
            self._scene.clips.append(self._clips[stored, playing])
        return self._clips[stored, playing]
