"""HZAN: skeletons, and the wrapper around a clip's ACL data. Neither is a FlatBuffer."""

import struct
from dataclasses import dataclass

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.reading import limits
from hslview.formats.reading.binary import Reader
from hslview.formats.support.arrays import Buffer, Floats, Ints

SKELETON_MAGIC = b"lekS"
CLIP_MAGIC = struct.pack("<I", 0xA34912B6)
CLIP_VERSION = 6
LOOPING_NAME = "Take 001"  # the headset plays a clip of any other name once
# ACL scalar tracks, none of them: size, hash, tag, format, then the offsets of four empty lists.
NO_SCALAR_TRACKS = struct.pack("<4I20x4I15x", 67, 0xD2C2C45D, 0xAC11AC11, 10, 20, 20, 20, 20)
NO_CHANNEL_NAMES = bytes(5)

_NAME_OFFSET = 32


@dataclass(eq=False, kw_only=True)
class SkeletonAsset:
    """A skeleton's joints in their local bind pose, from which a skin's inverse binds follow."""

    version: int = 1
    name: str = "Skeleton_0"
    names: list[str]
    parents: Ints  # (j,); −1 for none, and parents come first
    translations: Floats  # (j, 3)
    rotations: Floats  # (j, 4) x y z w; the file has w first
    scales: Floats  # (j,) uniform


def read_skeleton(data: Buffer) -> SkeletonAsset:
    reader = Reader(data)
    if reader.take(4) != SKELETON_MAGIC:
        raise FormatError("it is not a skeleton", offset=0)
    version, name, count = reader.u32(), _text(reader), reader.u16()
    limits.JOINTS.check(count)
    names, parents, poses = [], [], []
    for index in range(count):
        (parent,) = reader.unpack("h")
        if not -1 <= parent < index:
            raise reader.error(f"joint {index} has the parent {parent}, which does not precede it")
        parents.append(parent)
        names.append(_text(reader))
        poses.append(reader.unpack("8f"))
    pose = np.array(poses).reshape(count, 8)
    if not np.isfinite(pose).all():
        raise FormatError("the bind pose holds a number that is not finite")
    return SkeletonAsset(
        version=version,
        name=name,
        names=names,
        parents=np.array(parents, np.intp),
        translations=pose[:, :3],
        rotations=pose[:, [4, 5, 6, 3]],
        scales=pose[:, 7],
    )


def write_skeleton(skeleton: SkeletonAsset) -> bytes:
    rotations = skeleton.rotations[:, [3, 0, 1, 2]]
    poses = np.column_stack([skeleton.translations, rotations, skeleton.scales]).astype("<f4")
    chunks = [SKELETON_MAGIC, struct.pack("<I", skeleton.version), _packed_text(skeleton.name)]
    chunks.append(struct.pack("<H", len(skeleton.names)))
    for parent, name, pose in zip(skeleton.parents, skeleton.names, poses, strict=True):
        chunks += [struct.pack("<h", parent), _packed_text(name), pose.tobytes()]
    return b"".join(chunks)


def _text(reader: Reader) -> str:
    return str(reader.take(reader.u32()), "utf-8", "replace")


def _packed_text(text: str) -> bytes:
    encoded = text.encode(errors="replace")
    return struct.pack("<I", len(encoded)) + encoded


@dataclass(eq=False, kw_only=True)
class ClipAsset:
    version: int = CLIP_VERSION
    name: str = LOOPING_NAME
    joint_count: int
    tracks: Buffer  # for `codecs.acl`; track j is the whole local transform of joint j
    scalar_tracks: Buffer = NO_SCALAR_TRACKS
    tail: Buffer = NO_CHANNEL_NAMES


def read_clip(data: Buffer) -> ClipAsset:
    reader = Reader(data)
    if reader.take(4) != CLIP_MAGIC:
        raise FormatError("it is not a clip", offset=0)
    version, joint_count, _, start, size, name_length = reader.unpack("6I")
    name = reader.data[_NAME_OFFSET : min(_NAME_OFFSET + name_length, start)]
    tracks_size = Reader(data, start).u32()
    return ClipAsset(
        version=version,
        name=str(name, "utf-8", "replace"),
        joint_count=joint_count,
        tracks=Reader(data, start).take(tracks_size),
        scalar_tracks=reader.data[start + tracks_size + -tracks_size % 16 : start + size],
        tail=reader.data[start + size :],
    )


def write_clip(clip: ClipAsset) -> bytes:
    name = clip.name.encode()
    padded_name, channel_map = _padded(name), _padded(b"\1" * clip.joint_count)
    body = _padded(clip.tracks) + clip.scalar_tracks
    map_offset = _NAME_OFFSET + len(padded_name)
    places = map_offset, map_offset + len(channel_map), len(body), len(name)
    header = CLIP_MAGIC + struct.pack("<6I4x", clip.version, clip.joint_count, *places)
    return b"".join([header, padded_name, channel_map, body, clip.tail])


def _padded(data: Buffer) -> bytes:
    return bytes(data) + bytes(-len(data) % 16)
