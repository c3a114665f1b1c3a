"""Faults that show at the vertices but are not positions: winding, UVs, tint, vertex colours."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hslview.formats import tolerance
from hslview.formats.findings import Finding
from hslview.formats.material import Material, Wrap
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats
from hslview.formats.support.messages import listing
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.motion.schedule import schedules, timing_of
from hslview.viewer.comparison.side import Side

_MOST_SAMPLES = 100
_MOST_VERTICES = 256  # of one mesh that are followed through time; UV and tint tracks move all
_SLIVERS = 0.01  # the share of triangles whose facing may be misjudged


def winding_faults(
    source: Side, cooked: Side, matches: Sequence[Match]
) -> Iterator[tuple[Match | None, Finding]]:
    doubled = []
    for match in matches:
        instance = source.instances[match.source]
        name, (fronts, backs) = instance.name, _sides_drawn(cooked, match)
        if not instance.material.state.cull:
            if min(fronts, backs) < 1 - _SLIVERS:
                advice = "turn culling off in its shader, or add its triangles again in reverse"
                yield (
                    match,
                    causes.LOST_BACK_FACES(f"{name} vanishes from behind: {advice}.", instance),
                )
        elif fronts < 1 - _SLIVERS:
            advice = "reverse their corners, as a mirrored node needs"
            message = f"{name} is inside out in {1 - fronts:.0%} of its triangles: {advice}."
            yield match, causes.FLIPPED_WINDING(message, instance)
        elif backs > 0.5:
            doubled.append(name)
    if doubled:
        message = (
            f"Drawn from behind too, which matters for outlines and shells: {listing(doubled)}."
        )
        yield None, causes.ADDED_BACK_FACES(message)


def _sides_drawn(cooked: Side, match: Match) -> tuple[float, float]:
    """The shares of a mesh's triangles that the cook shows from the front and from behind."""
    pairs = match.pairs
    culled = np.array([cooked.instances[index].material.state.cull for index in match.cooked])
    two_sided = ~culled[np.searchsorted(match.cooked, cooked.owners[pairs.cooked])]
    fronts, backs = (
        pairs.source[two_sided | (pairs.order < 3)],
        pairs.source[two_sided | (pairs.order >= 3)],
    )
    triangles = len(np.unique(pairs.source))
    return len(np.unique(fronts)) / triangles, len(np.unique(backs)) / triangles


def surface_faults(
    source: Side, cooked: Side, matches: Sequence[Match]
) -> Iterator[tuple[Match, Finding]]:
    animated = []
    for match in matches:
        involved = [source.instances[match.source], *(cooked.instances[i] for i in match.cooked)]
        ours = source.first_surfaces[None, match.source_vertices]
        theirs = cooked.first_surfaces[None, match.cooked_vertices]
        if lost := _lost_vertex_colours(involved[0], ours[0, :, 2:], theirs[0, :, 2:]):
            yield match, lost
        if any(map(_may_change, involved)):
            animated.append(timing_of(match, source, cooked, of_surface=True))
        elif _same_layout(involved) and (fault := _uv_fault(involved, np.zeros(1), ours, theirs)):
            yield match, fault
    for group, times in schedules(animated, _MOST_SAMPLES):
        followed = _follow(source, cooked, [timing.match for timing in group], times)
        for timing, (ours, theirs) in zip(group, followed, strict=True):
            match, judged = timing.match, ~timing.exempt(times)
            involved = [
                source.instances[match.source],
                *(cooked.instances[i] for i in match.cooked),
            ]
            evidence = involved, times[judged], ours[judged], theirs[judged]
            yield from ((match, f) for f in (_uv_fault(*evidence), _tint_fault(*evidence)) if f)


def _may_change(instance: Instance) -> bool:
    tracked = any(track and track.moves for track in (instance.uv_track, instance.tint_track))
    shader = instance.material.shader
    return tracked or bool(shader and shader.program.reads_time)


def _same_layout(involved: Sequence[Instance]) -> bool:
    """A cook that packs textures into an atlas moves UVs on purpose; the pictures judge that."""
    textures = [each.material.texture for each in involved]
    return len({texture and (texture.width, texture.height) for texture in textures}) == 1


def _follow(
    source: Side, cooked: Side, matches: Sequence[Match], times: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """For each match, both sides' surfaces as (times, vertices, 6)."""
    every = [math.ceil(len(match.source_vertices) / _MOST_VERTICES) for match in matches]
    ours = [match.source_vertices[::n] for match, n in zip(matches, every, strict=True)]
    theirs = [match.cooked_vertices[::n] for match, n in zip(matches, every, strict=True)]
    our_meshes = [match.source for match in matches]
    their_meshes = sorted({index for match in matches for index in match.cooked})
    edges = np.cumsum([len(rows) for rows in ours])[:-1]
    tables = []
    for side, meshes, rows in ((source, our_meshes, ours), (cooked, their_meshes, theirs)):
        vertices = np.concatenate(rows)
        table = np.array([side.surfaces(time, meshes)[vertices] for time in times.tolist()])
        tables.append(np.split(table, edges, axis=1))
    return zip(*tables, strict=True)


def _wrapped(uv: Floats, material: Material) -> Floats:
    """As the sampler takes them. A home's own shader has already done what it does."""
    uv = uv.copy()
    for axis, wrap in enumerate((material.sampler.wrap_u, material.sampler.wrap_v)):
        if wrap is Wrap.CLAMP and not material.shader:
            uv[..., axis] = uv[..., axis].clip(0, 1)
        elif wrap is Wrap.MIRROR and not material.shader:
            uv[..., axis] = 1 - np.abs(uv[..., axis] % 2 - 1)
    return uv


def _uv_fault(
    involved: Sequence[Instance], times: Floats, ours: Floats, theirs: Floats
) -> Finding | None:
    instance, partner = involved[:2]
    texture = instance.material.texture
    if not texture or not ours[..., :2].any() or not theirs[..., :2].any():
        return None  # nothing samples a colour texture, or not in a way that can be watched
    drift = _wrapped(theirs[..., :2], partner.material) - _wrapped(ours[..., :2], instance.material)
    drift = np.abs(drift - drift.round())
    excess = (drift / tolerance.uv_tolerance(texture.width, texture.height)).max(axis=(1, 2))
    if excess.max() <= 1:
        return None
    worst = int(excess.argmax())
    texels = (drift[worst] * (texture.width, texture.height)).max()
    if len(times) == 1 or not np.ptp(ours[..., :2], axis=0).any():
        trouble = "is textured in the wrong place: check its UV set, transform and wrap mode"
    elif not np.ptp(theirs[..., :2], axis=0).any():
        trouble = "has a texture that stands still: its UV animation was dropped"
    else:
        trouble = "has a texture that moves another way: check its UV animation's rate and keys"
    message = f"{instance.name} {trouble}. It is up to {texels:,.1f} texels off."
    return causes.WRONG_UV(message, instance, float(times[worst]))


def _tint_fault(
    involved: Sequence[Instance], times: Floats, ours: Floats, theirs: Floats
) -> Finding | None:
    instance = involved[0]
    channels = slice(2, 6 if all(each.material.state.blend for each in involved) else 5)
    ours, theirs = ours[..., channels].astype(float), theirs[..., channels].astype(float)
    # A cook may move a constant factor into the texture, so only the change is compared.
    gain = (ours * theirs).sum(axis=0) / np.maximum((theirs * theirs).sum(axis=0), 1e-12)
    lit = np.maximum(np.abs(ours), 1)  # with a lightmap's gain, values run far above 1
    errors = np.where(theirs.any(axis=0), np.abs(theirs * gain - ours) / lit, 0).max(axis=(1, 2))
    if errors.max() <= tolerance.TINT:
        return None
    stands = np.ptp(theirs, axis=0).max() < tolerance.TINT
    trouble = "keeps one colour: its tint was dropped" if stands else "is tinted another way"
    message = f"{instance.name} {trouble}. It is up to {errors.max() * 255:.0f}/255 off."
    return causes.WRONG_TINT(message, instance, float(times[errors.argmax()]))


def _lost_vertex_colours(instance: Instance, ours: Floats, theirs: Floats) -> Finding | None:
    """Colours that vary over a mesh cannot have gone into a shared texture or a constant."""
    drawn = ours.any(axis=1) & theirs.any(axis=1)
    if instance.mesh.colours is None or not drawn.any():
        return None
    if (
        np.ptp(ours[drawn, :3], axis=0).max() > 0.05
        and np.ptp(theirs[drawn, :3], axis=0).max() < 1e-3
    ):
        return lost_vertex_colours(instance)
    return None


def lost_vertex_colours(instance: Instance) -> Finding:
    advice = "write them into the cooked mesh's colour attribute"
    return causes.LOST_VERTEX_COLOURS(
        f"{instance.name} has lost its vertex colours: {advice}.", instance
    )
