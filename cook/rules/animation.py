"""Rules of clips and skeletons, and of how entities pair them with meshes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from hslview.cook.rules.home import CheckedHome, Used, refs_of
from hslview.cook.rules.rule import Evidence, Rule
from hslview.formats.codecs import acl
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, Severity
from hslview.formats.support.messages import listing
from hslview.formats.v205.assets import hzan
from hslview.formats.v205.assets.hzan import ClipAsset, SkeletonAsset
from hslview.formats.v205.hashes import h32
from hslview.formats.v205.refs import AssetRef

_FREEZES = "crashes, or shows the mesh frozen"
UNKNOWN_JOINT = Rule(
    "palette-joint-unknown",
    "A mesh's palette names a joint that its skeleton does not have.",
    "shows the mesh frozen or collapsed",
    Evidence.PRECAUTION,
)
TRACK_COUNT = Rule(
    "clip-track-count",
    "A clip does not have one track for each joint of its skeleton.",
    "shows the mesh frozen or collapsed",
    Evidence.PRECAUTION,
)
CLIP_FORM = Rule(
    "clip-incomplete",
    "A clip is not version 6, or lacks its scalar tracks or its 5-byte tail.",
    "crashes at random",
    only_cooks=True,
)
CLIP_NAME = Rule(
    "clip-plays-once", "A clip is not named `Take 001`.", "plays it only once", only_cooks=True
)
DUPLICATE_CLIP = Rule("clip-stored-twice", "Two clips have the same content.", _FREEZES)
SEVERAL_CLIPS = Rule(
    "skeleton-serves-several-clips",
    "One skeleton is played with more than one clip.",
    _FREEZES,
    only_cooks=True,
)
SHARED_JOINT_NAME = Rule(
    "joint-name-shared", "Two skeletons have a joint of the same name.", _FREEZES, only_cooks=True
)
SHARED_SKELETON_NAME = Rule(
    "skeleton-name-shared",
    "Two skeletons have the same name; in cooks known to load, each has its own.",
    "may take one for the other",
    Evidence.PRECAUTION,
    severity=Severity.WARNING,
    only_cooks=True,
)


def check_clip(used: Used[ClipAsset]) -> Iterator[Finding]:
    clip = used.stored
    parts = {
        f"version {hzan.CLIP_VERSION}": clip.version == hzan.CLIP_VERSION,
        "its scalar tracks": len(clip.scalar_tracks) >= len(hzan.NO_SCALAR_TRACKS),
        "its 5-byte tail": len(clip.tail) >= len(hzan.NO_CHANNEL_NAMES),
    }
    if lacking := [name for name, present in parts.items() if not present]:
        yield used.breaks(CLIP_FORM, f"lacks {' and '.join(lacking)}")
    if clip.name != hzan.LOOPING_NAME:
        yield used.breaks(CLIP_NAME, f"is named {clip.name!r}, not {hzan.LOOPING_NAME!r}")


def check_animation(home: CheckedHome) -> Iterator[Finding]:
    by_content: dict[bytes, Used[ClipAsset]] = {}
    for clip in home.clips.values():
        yield from check_clip(clip)
        if (first := by_content.setdefault(bytes(clip.stored.tracks), clip)) is not clip:
            yield clip.breaks(DUPLICATE_CLIP, f"equals {first.path}; share one")
    owners: dict[str, Used[SkeletonAsset]] = {}
    by_name: dict[str, Used[SkeletonAsset]] = {}
    for skeleton in home.skeletons.values():
        if (namesake := by_name.setdefault(skeleton.stored.name, skeleton)) is not skeleton:
            fault = f"is named {skeleton.stored.name!r}, as is {namesake.path}"
            yield skeleton.breaks(SHARED_SKELETON_NAME, fault)
        names = skeleton.stored.names
        if shared := [name for name in names if owners.setdefault(name, skeleton) is not skeleton]:
            fault = f"shares {listing(shared, 3)} with {owners[shared[0]].path}"
            yield skeleton.breaks(SHARED_JOINT_NAME, fault)
    yield from _check_pairs(home)


def _check_pairs(home: CheckedHome) -> Iterator[Finding]:
    hashes = {ref: set(map(h32, used.stored.names)) for ref, used in home.skeletons.items()}
    played: dict[AssetRef, set[AssetRef]] = {ref: set() for ref in home.skeletons}
    skeleton_of: dict[int, AssetRef | None] = {}  # of each entity, or its nearest ancestor's
    for index, entity in enumerate(home.entities):
        own = refs_of(entity, "Animator", "skeleton")
        ref = skeleton_of[index] = own[0] if own else skeleton_of.get(entity.parent)
        if ref is None or ref not in home.skeletons:
            continue
        skeleton = replace(home.skeletons[ref], user=entity.subject)
        for clip in refs_of(entity, "Animator", "animation"):
            if clip in home.clips and clip not in played[ref]:
                played[ref].add(clip)
                yield from _check_tracks(replace(home.clips[clip], user=entity.subject), skeleton)
                if len(played[ref]) == 2:
                    yield skeleton.breaks(SEVERAL_CLIPS, "serves a second clip")
        for mesh in filter(None, map(home.meshes.get, refs_of(entity, "Mesh", "mesh"))):
            joints = {joint for palette in mesh.stored.palettes for joint in palette.joints}
            if unknown := len(joints - hashes[ref]):
                yield skeleton.breaks(UNKNOWN_JOINT, f"lacks {unknown} of its palette's joints")


def _check_tracks(clip: Used[ClipAsset], skeleton: Used[SkeletonAsset]) -> Iterator[Finding]:
    joints = len(skeleton.stored.names)
    with suppress(FormatError):  # the scene reader reports a damaged clip
        counts = {acl.read_header(clip.stored.tracks).track_count, clip.stored.joint_count}
        if wrong := counts - {joints}:
            yield clip.breaks(TRACK_COUNT, f"has {min(wrong)} tracks for {joints} joints")
