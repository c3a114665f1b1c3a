"""The tracks of `KHR_animation_pointer` that drive something other than a node's transform."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from hslview.formats.animation import Clip, Interpolation, Track
from hslview.formats.errors import FormatError
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.reading import limits
from hslview.formats.support.arrays import Floats
from hslview.formats.support.messages import listing

CHANNEL_IGNORED = Code(
    "channel-ignored", Severity.WARNING, "A clip animates something that a home cannot play."
)

_CURVE_RATE = 60  # keys a second, where straight lines stand in for a curve


class Driver(NamedTuple):
    clip: Clip
    track: Track


class Pointers:
    """Hands out tracks by their JSON pointer, and reports those that nobody has asked for."""

    def __init__(self) -> None:
        self.drivers: dict[str, Driver] = {}
        self._taken: set[str] = set()

    def take(self, pointer: str, width: int) -> Driver | None:
        self._taken.add(pointer)
        driver = self.drivers.get(pointer)
        if driver and driver.track.values.shape[1] != width:
            raise FormatError(f"the keys of {pointer} are not {width} numbers each")
        return driver

    def joined(self, defaults: dict[str, Floats], join: Callable[..., Floats]) -> Track | None:
        """Make one track of several values, or None if no clip drives any.

        `join` gets a (keys, width) array for each pointer: its track's values, or its default.
        """
        drivers = [self.take(pointer, len(default)) for pointer, default in defaults.items()]
        tracks = [driver.track for driver in drivers if driver]
        if not tracks:
            return None
        loop = max(track.loop for track in tracks)

        def values(times: Floats) -> Floats:
            inside = np.minimum(times, np.nextafter(loop, 0))
            return join(
                *(
                    driver.track.sample(inside) if driver else np.tile(default, (len(times), 1))
                    for driver, default in zip(drivers, defaults.values(), strict=True)
                )
            )

        times = np.unique(np.concatenate([[0, loop], *(track.times for track in tracks)]))
        if all(each.interpolation is Interpolation.STEP and each.loop == loop for each in tracks):
            return Track(
                times=times, values=values(times), loop=loop, interpolation=Interpolation.STEP
            )
        thirds = values(times[:-1] + np.diff(times) / 3)
        if not np.allclose(thirds, (2 * values(times[:-1]) + values(times[1:])) / 3, atol=1e-4):
            limits.TRACK_KEYS.check(count := int(loop * _CURVE_RATE) + 2)
            times = np.union1d(times, np.linspace(0, loop, count))
        jumps = np.unique(np.concatenate([track.jumps() for track in tracks]))
        asked = np.append(np.nextafter(jumps, 0), times)
        order = np.argsort(asked, kind="stable")
        return Track(times=np.append(jumps, times)[order], values=values(asked[order]), loop=loop)

    def unplayed(self) -> Iterator[Finding]:
        left = {
            pointer: each for pointer, each in self.drivers.items() if pointer not in self._taken
        }
        if left:
            clips = listing(list(dict.fromkeys(each.clip.name for each in left.values())))
            targets = listing([pointer[:100] for pointer in left], 4)
            yield CHANNEL_IGNORED(
                f"{clips}: {targets} would be animated, and stay still; only transforms, shape "
                "keys, visibility, colour, emission and texture mapping are played"
            )
