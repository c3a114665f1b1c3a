"""The window's choices. Each edits a port, so that it still applies after the file has changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from hslview.formats.port import Port, SeatChoice
from hslview.formats.support.names import matches


def with_values(values: Mapping[str, Any], port: Port) -> Port:
    return replace(port, **values)


def with_removal(name: str, removed: bool, port: Port) -> Port:
    return replace(port, remove=_listing(port.remove, name, removed))


def with_solidity(name: str, solid: bool | None, port: Port) -> Port:
    return replace(
        port,
        solid=_listing(port.solid, name, solid is True),
        not_solid=_listing(port.not_solid, name, solid is False),
    )


def with_seat(of_source: Sequence[SeatChoice], seat: SeatChoice, there: bool, port: Port) -> Port:
    """Add a seat or take one away. A port's seats take the place of the source's, so list those."""
    others = [each for each in (of_source if port.seats is None else port.seats) if each != seat]
    return replace(port, seats=(*others, *[seat] * there))


def with_clips(playing: Mapping[str, bool], port: Port) -> Port:
    """Make just these clips play. Patterns that skip none of them stay as they were written."""
    wanted = tuple(name for name, plays in playing.items() if plays)
    kept = tuple(each for each in port.skip_clips if not any(matches(each, n) for n in wanted))
    if port.clips and wanted:
        return replace(port, clips=wanted, skip_clips=kept)
    others = (n for n in playing if n not in wanted and not any(matches(each, n) for each in kept))
    return replace(port, clips=(), skip_clips=(*kept, *others))


def _listing(names: tuple[str, ...], name: str, listed: bool) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*(e for e in names if listed or e != name), *[name] * listed]))
