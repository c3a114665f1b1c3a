"""Which game a BigFile is from, by the text that it starts with."""

import re
from collections.abc import Mapping

from hslview.formats.asobo.classes import CLASSES, geometry
from hslview.formats.asobo.classes.shared import Class
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Buffer

FUEL = "v1.381.67.09"

_SIGNATURE = re.compile(
    rb"(v\d+(?:\.\d+){1,3}) - Asobo Studio|((?:TotemTech|Bigfile) Data v[\d.]*|Opal [\d.]*)"
)
_BEFORE_MORPHS = CLASSES | {"Mesh_Z": geometry.MESH_BEFORE_MORPHS}
_FUEL_FOR_PC: dict[str, Mapping[str, Class]] = {
    FUEL: CLASSES,
    "v1.381.66.09": CLASSES,
    "v1.381.65.09": _BEFORE_MORPHS,
    "v1.381.64.09": {name: each for name, each in _BEFORE_MORPHS.items() if name != "Particles_Z"},
    # Leftovers in an installation, which the game refuses too. Their objects can only be listed.
    "v1.379.60.09": {},
    "v1.325.50.07": {},
    "v1.220.50.07": {},
}
# These have FUEL's blocks and object headers, around classes of their own.
_SAME_CONTAINER = {
    r"v1\.381\.6[57]\.05|v1\.377\.60\.04": "FUEL for Xbox 360",
    r"v1\.381\.67\.12": "FUEL for PlayStation 3",
    r"v1\.06\.63\..*": "Ratatouille",
    r"v1\.(23[1-9]|2[4-8]\d|29[01])\..*": "WALL-E",
    r"v1\.(52[7-9]|530)\..*": "Up",
    r"v1\.634\..*": "Toy Story 3",
    r"v1\.796\..*": "Racquet Sports",
}
_OTHER_CONTAINERS = {
    r"v1\.\d+": "Super Farm, Sitting Ducks, The Mummy or CT Special Forces",
    r"v1\.05\..*": "a Ratatouille prototype",
    r"v1\.08\.40\.02": "Garfield 2",
    r"v1\.(00|2000|2002)\..*": "Super Farm, Monopoly, Rush, Young Conker or Fragments",
    r"v2\.128\..*": "A Plague Tale",
    r"v2\.256\..*": "Microsoft Flight Simulator",
    r"TotemTech.*": "a Kalisto game",
    r"Bigfile.*": "a Black Sheep game",
    r"Opal.*": "a Ubisoft game on the Opal engine",
}


def version_of(data: Buffer) -> str | None:
    """Return the version in a BigFile's signature, or None if the bytes are no BigFile."""
    found = _SIGNATURE.match(bytes(data[:64]))
    return (found[1] or found[2]).decode().strip() if found else None


def game_of(version: str) -> str:
    """Name the game of a version. Refuse one whose container is not known."""
    if version in _FUEL_FOR_PC:
        return "FUEL for PC"
    if game := _matching(version, _SAME_CONTAINER):
        return game
    raise FormatError(
        f"it is a BigFile of {_matching(version, _OTHER_CONTAINERS) or 'an unknown game'} "
        f"({version}), whose container is not known; open one of FUEL for PC ({FUEL}) instead"
    )


def classes_of(version: str) -> Mapping[str, Class]:
    """Return the class layouts of a version. With none, its objects can only be listed."""
    return _FUEL_FOR_PC.get(version, {})


def _matching(version: str, games: dict[str, str]) -> str | None:
    return next((game for pattern, game in games.items() if re.fullmatch(pattern, version)), None)
