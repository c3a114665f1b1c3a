import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hslview.formats.asobo.bigfile.lz import unpack
from hslview.formats.errors import FormatError
from tests.formats.asobo.builder import pack, spell

FROM_BFF = bytes.fromhex("15000000 14000000 04000003 5A6F756E61 6004 21")


def test_what_another_compressor_made_unpacks():
    assert unpack(FROM_BFF) == b"ZounaZounaZounaZouna!"


@given(
    st.lists(st.sampled_from([b"\0" * 40, b"abc", b"\xff", b"\x90\x8f"]) | st.binary()),
    st.integers(0, 3),
)
def test_any_bytes_come_back_in_every_mode(pieces, mode):
    assert unpack(pack(b"".join(pieces), mode)) == b"".join(pieces)


def test_a_long_stream_of_every_length_and_distance_equals_copying_byte_by_byte():
    rng, expected, groups = np.random.default_rng(1), bytearray(), []
    for mode in rng.integers(0, 4, 4000).tolist():
        groups.append((mode, []))
        for chance, a, b in rng.random((30, 3)).tolist():
            if chance < 0.4 or not expected:
                groups[-1][1].append(int(a * 256))
                expected.append(int(a * 256))
                continue
            length, distance = (
                3 + int(a * (4 << mode)),
                1 + int(b * min(0x4000 >> mode, len(expected))),
            )
            groups[-1][1].append((length, distance))
            for _ in range(length):
                expected.append(expected[-distance])
    assert unpack(spell(groups, len(expected))) == expected


def test_it_stops_inside_a_match_once_the_output_is_full():
    assert unpack(spell([(3, [7, (34, 1), (3, 999)])], 10)) == bytes([7] * 10)


@pytest.mark.parametrize(
    ("packed", "cause"),
    [
        (spell([(0, [7, (3, 2)])], 4), "before their start"),
        (spell([(0, [7, 8])], 3), "1 short"),
        (spell([(0, [])], 3), "3 short"),
        (spell([(0, [7])], 2**32 - 1), "past the limit"),
        (FROM_BFF[:-1], "are left"),
    ],
)
def test_damage_is_named(packed, cause):
    with pytest.raises(FormatError, match=cause):
        unpack(packed)
