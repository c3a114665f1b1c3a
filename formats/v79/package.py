"""What lies around the geometry of a V79 home, glTF or OPA: its sound and its markup."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding, Severity, skipping_damage
from hslview.formats.reading.archive import Source
from hslview.formats.reading.archive_files import base_name
from hslview.formats.reading.json_fields import Fields, parse_json
from hslview.formats.scene import Place, Sound

_SOUNDS = (".ogg", ".wav", ".mp3", ".flac", ".opus")
# Markup does not say what is a seat, so its name has to.
_SEAT = re.compile("seat|couch|chair|sofa|stool", re.IGNORECASE)


def nothing_to_draw(findings: Iterable[Finding]) -> FormatError:
    """Make the error for a scene without a mesh, citing the first error among the findings."""
    causes = sorted(findings, key=lambda finding: finding.severity is not Severity.ERROR)
    cause = causes[0].message.removesuffix("; it is left out") if causes else "it places no mesh"
    return FormatError(f"nothing can be drawn: {cause}; export or download the whole home again")


def read_sounds(source: Source, findings: list[Finding]) -> list[Sound]:
    """Read the ambience: `_BACKGROUND_LOOP`, else the first sound in or just around the scene."""
    archives = [source.files, *source.outer[:1]] if source.data is None else []
    found = [(files, name) for files in archives for name in files.ending(*_SOUNDS)]
    found.sort(key=lambda each: "_background_loop" not in each[1].lower())
    for files, name in found[:1]:
        with skipping_damage(findings, name):
            return [Sound(name=base_name(name), data=files.read(name))]
    return []


def read_markup(source: Source, findings: list[Finding]) -> tuple[Place | None, list[Place]]:
    """Read from `markup.json` the portal, where a player arrives, and the seats."""
    archives = [source.files, *source.outer] if source.data is None else []
    found = [(files, name) for files in archives for name in files.ending("markup.json")]
    portals: list[Place] = []
    seats: list[Place] = []
    for files, name in found[:1]:
        with skipping_damage(findings, name):
            for record in _locators(parse_json(files.view(name))):
                with skipping_damage(findings, name):
                    locator = Fields(record, "a locator")
                    if locator.keyword("type") == "portal":
                        portals.append(_place(locator, "avatar_position"))
                    elif _SEAT.search(locator.text("name")):
                        seats.append(_place(locator, "position"))
    return next(iter(portals), None), seats


def _locators(markup: Any) -> Iterator[dict[str, Any]]:
    """Yield every object that has a type and a position, since their nesting is not known."""
    waiting = [markup]
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict) and "type" in value and "position" in value:
            yield value
        elif isinstance(value, dict | list):
            waiting.extend(reversed(value.values() if isinstance(value, dict) else value))


def _place(locator: Fields, position_key: str) -> Place:
    position = locator.numbers(position_key if position_key in locator else "position", np.zeros(3))
    # Guessed: Euler angles in degrees, of which only the turn about Y matters.
    angles = locator.numbers(
        "avatar_rotation" if "avatar_rotation" in locator else "rotation", np.zeros(3)
    )
    return Place(name=locator.text("name"), position=position, yaw=math.radians(angles[1]))
