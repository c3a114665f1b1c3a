"""The moments at which a motion is measured."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hslview.formats.animation import Interpolation, Track
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Bools, Floats
from hslview.formats.tolerance import FRAME
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import Side

_LOOPS = 2.5
_UNKNOWN_LOOP = 4.0  # seconds, where only a shader knows
_LONGEST_FRAME = 0.1
_SAMPLES_A_SECOND = 30
_SAMPLES_BESIDE_KEYS = 8  # a second, where every key is scanned as well
_FEWEST_SAMPLES = 80
_VERTEX_BUDGET = 8_000_000  # vertices times samples; a heavy scene is sampled more thinly
_MOST_EDGES = 60  # seams and jumps of one group that get samples of their own
_MOST_KEYS = 20_000  # to which a short loop is repeated, to fill a long one
_MOST_PROBED_KEYS = 2000  # of one group, where only the GPU can pose them
_SAME_TIME = 5e-5  # seconds; keys differ by this much through rounding alone
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(eq=False)
class MatchTiming:
    """The loops and jumps of one matched mesh."""

    match: Match
    loops: list[float]  # of the source, shortest first
    cooked_loops: list[float]
    jumps: list[tuple[float, Floats]]  # a loop, and when within it the source changes at once
    cooked_frame: float
    keys: list[tuple[float, Floats]]  # of both sides: a loop, and the times of its keys
    in_shader: bool  # whether a shader adds motion of its own, which the CPU cannot pose

    @property
    def loop(self) -> float:
        return max(self.loops or self.cooked_loops or [_UNKNOWN_LOOP])

    def exempt(self, times: Floats) -> Bools:
        """Mark the times not judged: within a frame of a jump, but under halfway to the next."""
        near = np.zeros(len(times), bool)
        for loop, jumps in self.jumps:
            around = np.concatenate([jumps - loop, jumps, jumps + loop])
            after = np.searchsorted(around, times % loop).clip(1, len(around) - 1)
            since, until = times % loop - around[after - 1], around[after] - times % loop
            window = np.minimum(self.cooked_frame, 0.45 * (since + until))
            near |= np.minimum(since, until) <= window * 1.001
        return near & (times > 0)

    def key_times(self) -> Floats:
        """Return each key of the longest loop, the middle between each two, and each jump's edges.

        They run on a little at both ends, so that a jump at the seam has both its sides.
        """
        margin = 3 * self.cooked_frame
        end = max(self.loop, *self.cooked_loops, 0) + margin
        edges = np.array([-1.25, -0.5, -0.002, 0.002, 0.5, 1.25]) * self.cooked_frame
        around = [(loop, (jumps[:, None] + edges).ravel()) for loop, jumps in self.jumps]
        repeated = [np.zeros(1)]
        for loop, keys in (*self.keys, *around):
            turns = np.arange(-1, min(math.ceil(end / loop), _MOST_KEYS // len(keys) + 1))
            repeated.append((turns[:, None] * loop + keys).ravel())
        times = np.concatenate(repeated)
        times = times[(times >= -margin) & (times <= end)]
        times = times[np.unique(np.rint(times / _SAME_TIME), return_index=True)[1]]
        return np.sort(np.append(times, (times[1:] + times[:-1]) / 2))


def timing_of(match: Match, source: Side, cooked: Side, *, of_surface: bool = False) -> MatchTiming:
    """Collect the loops and jumps of a match's vertices, or with `of_surface` its UVs and tint."""

    def tracks(side: Side, index: int) -> list[Track]:
        instance = side.instances[index]
        if of_surface:
            return [t for t in (instance.uv_track, instance.tint_track) if t and t.moves]
        morphs = instance.morph_weights
        return side.poser.node_tracks(instance) + ([morphs] if morphs and morphs.moves else [])

    def vats(side: Side, indices: Iterable[int]) -> list[tuple[float, float]]:
        found = [] if of_surface else [side.instances[index].vat for index in indices]
        return [(vat.loop, 1 / vat.frames_per_second) for vat in found if vat]

    source_tracks = tracks(source, match.source)
    cooked_tracks = [track for index in match.cooked for track in tracks(cooked, index)]
    source_vats, cooked_vats = vats(source, [match.source]), vats(cooked, match.cooked)
    sampled = [track for track in cooked_tracks if track.interpolation is not Interpolation.STEP]
    frames = [t.loop / (len(t.times) - 1) for t in sampled] + [frame for _, frame in cooked_vats]
    keys = {(t.loop, t.times.tobytes()): t.times for t in (*source_tracks, *cooked_tracks)}
    vat_keys = [(loop, np.arange(0, loop, frame)) for loop, frame in {*source_vats, *cooked_vats}]
    involved = (source.instances[match.source], *(cooked.instances[i] for i in match.cooked))
    return MatchTiming(
        match,
        loops=sorted({t.loop for t in source_tracks} | {loop for loop, _ in source_vats}),
        cooked_loops=sorted({t.loop for t in cooked_tracks} | {loop for loop, _ in cooked_vats}),
        jumps=_jumps(source_tracks),
        cooked_frame=min(max(FRAME, min(frames, default=0)), _LONGEST_FRAME),
        keys=[*((loop, times) for (loop, _), times in keys.items()), *vat_keys],
        in_shader=any(_animates_itself(each, of_surface) for each in involved),
    )


def _animates_itself(instance: Instance, of_surface: bool) -> bool:
    """Whether its shader reads the time, though the file holds no keys for it to play."""
    shader = instance.material.shader
    if not shader or instance.vat or instance.uv_track or instance.tint_track:
        return False
    return (shader.program if of_surface else shader.program.vertex).reads_time


def _jumps(tracks: Sequence[Track]) -> list[tuple[float, Floats]]:
    by_loop: dict[float, list[Floats]] = {}
    for track in tracks:
        if len(track.loop_jumps):
            by_loop.setdefault(track.loop, []).append(track.loop_jumps % track.loop)
    return [(loop, np.unique(np.concatenate(times))) for loop, times in by_loop.items()]


def schedules(
    timings: Sequence[MatchTiming], most: int
) -> Iterator[tuple[list[MatchTiming], Floats]]:
    """Group matches of similar loop length, and yield each group with about `most` sample times."""
    groups: dict[int, list[MatchTiming]] = {}
    for timing in timings:
        groups.setdefault(math.ceil(math.log2(max(timing.loop, 0.25))), []).append(timing)
    vertices = sum(len(timing.match.source_vertices) for timing in timings)
    for group in groups.values():
        span = _LOOPS * max(0.25, *(timing.loop for timing in group))
        rate = _SAMPLES_A_SECOND if any(t.in_shader for t in group) else _SAMPLES_BESIDE_KEYS
        wanted = min(span * rate, _VERTEX_BUDGET / vertices, most)
        count = math.ceil(max(wanted, _FEWEST_SAMPLES))
        # Each sample strays within its slot, so that none keeps step with a frame rate.
        slots = np.arange(count)
        spread = (slots + slots * _GOLDEN % 1) * span / count
        times = (spread, [span], _around_edges(group, span), _unscanned_keys(group, vertices))
        yield group, np.unique(np.concatenate(times))


def _unscanned_keys(group: Sequence[MatchTiming], vertices: int) -> Floats:
    """Return the keys of the meshes that only the GPU can pose, as many as time allows."""
    keys = [times for timing in group if timing.in_shader for _, times in timing.keys]
    times = np.unique(np.concatenate([[], *keys]).round(6))
    return _thinned(times[times >= 0], min(_MOST_PROBED_KEYS, 4 * _VERTEX_BUDGET / vertices))


def _around_edges(group: Sequence[MatchTiming], span: float) -> Floats:
    """Return times just either side of each seam, and just outside each jump's exempt frame."""
    loops = np.array(sorted({loop for t in group for loop in (*t.loops, *t.cooked_loops)}))
    seams = np.outer(_thinned(loops), (1, 2)).ravel()
    jumps = np.unique(np.concatenate([[], *(times for t in group for _, times in t.jumps)]))
    times = np.append(
        seams[:, None] + FRAME * np.array([-0.5, -0.05, 0.05, 0.5]),
        _thinned(jumps)[:, None] + FRAME * np.array([-1.25, 1.25]),
    )
    return times[(times > 0) & (times < span)]


def _thinned(values: Floats, most: float = _MOST_EDGES) -> Floats:
    return values[:: math.ceil(len(values) / most) or 1]
