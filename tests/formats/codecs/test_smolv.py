import struct

import numpy as np
import pytest

from hslview.formats import load
from hslview.formats.codecs import smolv
from hslview.formats.errors import FormatError
from hslview.viewer import pose, render
from tests.formats.codecs.smolv_packer import instructions, pack, varint
from tests.formats.spirv.harness import shaders_in

DEBUG_OPCODES = {*range(2, 9), 317, 330}
SPIRV_HEADER = struct.pack("<5I", 0x07230203, 0x10000, 7, 99, 0)


def packed(body, words, version=1):
    return b"LOMS" + struct.pack("<5I", version << 24 | 0x10000, 7, 99, 0, 20 + 4 * words) + body


def test_the_library_s_packing_unpacks_to_the_plain_modules_without_their_names(samples):
    plain, twins = (
        shaders_in(samples / "peer-cooked" / f"node_trs.{kind}.apk") for kind in ("v205", "smolv")
    )
    pairs = {
        bytes(twin.code): bytes(module.code)
        for name in plain
        for module, twin in zip(plain[name].modules, twins[name].modules, strict=True)
    }
    assert len(pairs) > 10
    for twin, module in pairs.items():
        unpacked = smolv.unpack(twin)
        kept = [each for each in instructions(module) if each[0] not in DEBUG_OPCODES]
        assert (unpacked[:20], list(instructions(unpacked))) == (module[:20], kept)
        assert pack(unpacked) == twin  # so the tests' packer writes what the library does


def test_a_packed_home_draws_and_moves_exactly_as_its_plain_twin(samples):
    plain, twin = (load(samples / "peer-cooked" / f"node_trs.{k}.apk") for k in ("v205", "smolv"))
    assert twin.findings == plain.findings
    assert all(each.material.shader for each in twin.instances)
    for time in (0, 1.2):
        pictures = [render(s, animation_time=time, resolution=(160, 90)) for s in (plain, twin)]
        assert np.array_equal(*pictures)
        np.testing.assert_equal(pose(twin, time), pose(plain, time))


def test_instructions_worked_out_on_paper():
    body = bytes.fromhex(
        "01 05 14 02"  # Load: type 5, result +10, pointer 1 back
        "2d 06 02 02 03 b0"  # a compact shuffle: result +1, ids 1 back and 2 on, components 2, 3
        "37 08 02 00 23 10 01 23 0c"  # target +4: member 0 at offset 16, the next 12 further
        "80 a8 04"  # opcode 4416, which the encoding does not know
    )
    words = [
        *(4 << 16 | 61, 5, 10, 9),
        *(7 << 16 | 79, 6, 11, 10, 13, 2, 3),
        *(5 << 16 | 72, 4, 0, 35, 16, 5 << 16 | 72, 4, 1, 35, 28),
        1 << 16 | 4416,
    ]
    expected = SPIRV_HEADER + struct.pack(f"<{len(words)}I", *words)
    assert smolv.unpack(packed(body, len(words))) == expected


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"LOMS" + bytes(8), "no whole SMOL-V header"),
        (packed(b"", 0, version=2), "version 2"),
        (packed(b"", 1 << 20), "past the limit"),
        (packed(b"\x01\x05", 4), "cut short"),
        (packed(b"\x01\x05\x14\x02", 3), "does not unpack to the 32 bytes"),
        (packed(b"\x01\x05\x14\x02\x07", 4), "does not unpack"),
        (packed(b"\xff" * 6, 4), "longer than 32 bits"),
        (packed(b"\x0a\x05\x02", 1), "impossible length"),
        (packed(b"\x37\x08\x00", 5), "empty"),
        (packed(varint(305 >> 4 << 8 | 305 & 15), 1), "instruction 305"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_damage_is_refused_by_its_cause(data, reason):
    with pytest.raises(FormatError, match=reason):
        smolv.unpack(data)
