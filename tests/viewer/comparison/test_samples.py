"""Other people's cooks, whose defects are known, and our own cooks of their homes."""

import pytest

from hslview.formats import Severity
from hslview.viewer import compare

STILL_VAT = {"vat-track-out-of-range", "wrong-speed"}
NO_FLOOR = {None: {"lost-floor"}}
PEER_DEFECTS = {
    "fox_skinned": {},
    "big_mesh": {None: {"wrong-spawn"}},
    "sky_audio": {None: {"wrong-spawn"}},
    "room_materials": {
        "vertex_colours": {"lost-vertex-colours"},
        "clamped": {"wrong-uv"},
        **NO_FLOOR,
    },
    "node_trs": {"cubic": {"offset", "wrong-motion"}},
    "morph": {
        "AnimatedMorphCube": {"wrong-motion"},
        "flag": {"offset", "wrong-motion"},
        **NO_FLOOR,
    },
    "node_vat": {"bob": STILL_VAT, "wheel": STILL_VAT, "wisp": STILL_VAT, **NO_FLOOR},
    "opa_scroll_vat": {
        "flag": STILL_VAT,
        "water": {"wrong-uv"},
        "cards": {"wrong-uv"},
        "lamp": {"wrong-tint"},
        **NO_FLOOR,
    },
}


def blame(comparison):
    found = {}
    for finding in comparison.findings:
        if finding.severity is Severity.ERROR:
            found.setdefault(finding.mesh, set()).add(finding.code)
    return found


@pytest.mark.parametrize("home", PEER_DEFECTS)
def test_peer_cook_has_just_its_defects(samples, home):
    pair = (samples / f"peer-cooked/{home}.{version}.apk" for version in ("v79", "v205"))
    assert blame(compare(*pair)) == PEER_DEFECTS[home]


@pytest.mark.parametrize(
    "pattern",
    [
        "peer-cooked/*.v79.apk",
        "v79-opa/*.apk",
        "community/*.gltf.ovrscene",
        "gltf/[A-M]*/*/*.gl[tb]*",
        "gltf/[N-Z]*/*/*.gl[tb]*",
        "asobo/*.DPC",
    ],
)
def test_own_cooks_pass_unless_the_cook_said_why_not(samples, pattern):
    paths = sorted(samples.glob(pattern))
    assert paths
    for path in paths:
        comparison = compare(path)
        warnings = (f for f in comparison.findings if f.severity is Severity.WARNING)
        excused = {f.mesh for f in warnings if f.mesh and f.code != "jump-blended"}
        unexplained = {
            mesh: codes for mesh, codes in blame(comparison).items() if mesh not in excused
        }
        assert unexplained == {}, path.name


@pytest.mark.parametrize("room", ["hall_empty.glb", "cave/cave.gltf", "cube-room/cube-room.gltf"])
def test_a_real_room_passes_against_its_own_cook(samples, room):
    assert blame(compare(samples / "rooms" / room)) == {}
