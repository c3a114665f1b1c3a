import json
import random
import struct
from contextlib import suppress

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.codecs import acl
from hslview.formats.codecs.acl_encoder import encode
from hslview.formats.errors import FormatError

CLIPS = [
    "qhe_default_loop",
    "variable_one_segment",
    "variable_segments_scale",
    "variable_raw_rate",
    "keyframes_stripped",
    "full_precision",
    "constant_pose",
]


def error_against(expected, data, cursors):
    """The largest difference from (times, tracks, 10) poses, at times given in samples."""
    header = acl.read_header(data)
    times = np.minimum(cursors / header.rate, header.duration - 1e-12)
    joints = [np.hstack([track.sample(times) for track in joint]) for joint in acl.decode(data)]
    poses = np.stack(joints, axis=1)
    turns = poses[..., :4]
    turns /= np.linalg.norm(turns, axis=-1, keepdims=True)
    turns *= np.sign((turns * expected[..., :4]).sum(axis=-1, keepdims=True))
    return np.abs(poses - expected).max()


def rehashed(data, offset, patch):
    data = data[:offset] + patch + data[offset + len(patch) :]
    return data[:4] + struct.pack("<I", acl.fnv1a(data[8:])) + data[8:]


def encoded(poses, **options):
    return encode(poses[..., :4], poses[..., 4:7], poses[..., 7:], 30, **options)


def motion(samples=50, tracks=19):
    """Every third track is a default, and every third a constant."""
    poses = np.random.default_rng(1).uniform(-1, 1, (samples, tracks, 10))
    poses[..., 3] += np.copysign(0.5, poses[..., 3])
    poses[..., :4] /= np.linalg.norm(poses[..., :4], axis=-1, keepdims=True)
    poses[:, 1::3] = 0, 0, 0, 1, 0, 0, 0, 1, 1, 1
    poses[:, 2::3] = poses[0, 2::3]
    return poses


@pytest.mark.parametrize("name", CLIPS)
def test_clips_decode_as_the_library_decodes_them(name, samples):
    data = (samples / "acl" / f"{name}.acl").read_bytes()
    expected = json.loads((samples / "acl" / f"{name}.json").read_text())
    # The library finds its place in f32, which alone moves a fast track by more than 1e-5.
    cursors = np.float32(expected["times"]) * np.float32(expected["sample_rate"])
    assert error_against(np.array(expected["poses"]), data, cursors.astype(float)) < 1e-5
    assert load(data).details["clip"]["duration"] == pytest.approx(expected["duration"])


def test_a_still_pose_is_encoded_in_the_layout_that_the_library_writes(samples):
    theirs = (samples / "acl" / "constant_pose.acl").read_bytes()
    pose = np.array([np.hstack([t.values[0] for t in joint]) for joint in acl.decode(theirs)])
    ours = encoded(np.tile(pose, (9, 1, 1)))
    assert acl.read_header(ours)[10:] == acl.read_header(theirs)[10:]
    assert ours[84:108] == theirs[84:108]  # the segment header and the first kinds
    assert len(ours) == len(theirs)


def test_the_hash_is_fnv1a():
    assert [acl.fnv1a(text) for text in (b"", b"foobar")] == [0x811C9DC5, 0xBF9CF968]


@pytest.mark.parametrize(("count", "tracks"), [(50, 19), (2, 1), (1, 5)])
def test_encoding_is_exact_by_default(count, tracks):
    poses = motion(count, tracks)
    assert error_against(poses, encoded(poses), np.arange(count)) < 1e-6


def test_a_tolerance_is_kept_and_saves_bytes():
    poses = motion()
    small = encoded(poses, tolerance=1e-3)
    assert 1e-5 < error_against(poses, small, np.arange(50)) <= 1e-3
    assert len(small) < len(encoded(poses)) / 2


def test_defaults_are_the_bind_pose_unless_the_clip_says_identity():
    data, bind_pose = encoded(motion()), np.full((19, 10), 7.0)
    flags = acl.read_header(data).flags & ~acl.IDENTITY_DEFAULTS
    relative = rehashed(data, 28, struct.pack("<I", flags))
    assert acl.decode(data, bind_pose)[1].translation.values.tolist() == [[0, 0, 0]]
    assert acl.decode(relative, bind_pose)[1].translation.values.tolist() == [[7, 7, 7]]


@pytest.mark.parametrize(
    ("offset", "patch", "cause"),
    [
        (12, b"\x06", "format 6"),
        (14, b"\x01", "algorithm 1"),
        (15, b"\x00", "tracks of type 0"),
        (28, b"\x1f", "rotation format 1"),
        (29, b"\x03", "database"),
        (20, b"\xff\xff", "past its end"),
    ],
)
def test_other_forms_are_refused_by_name(offset, patch, cause):
    with pytest.raises(FormatError, match=cause):
        acl.decode(rehashed(encoded(motion()), offset, patch))


def test_a_flipped_bit_is_noticed():
    data = bytearray(encoded(motion()))
    data[-40] ^= 1
    with pytest.raises(FormatError, match="hash"):
        acl.decode(bytes(data))


@pytest.mark.parametrize("name", CLIPS)
def test_damage_behind_a_right_hash_gives_finite_tracks_or_our_own_error(name, samples):
    data, generator = (samples / "acl" / f"{name}.acl").read_bytes(), random.Random(name)
    for _ in range(60):
        damaged = rehashed(data, generator.randrange(12, 260), generator.randbytes(1))
        with suppress(FormatError):
            assert all(np.isfinite(t.values).all() for joint in acl.decode(damaged) for t in joint)
