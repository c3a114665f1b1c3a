"""Comparing UVs, tint and vertex colours at the vertices."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from hslview.formats import tolerance
from hslview.formats.findings import Finding
from hslview.formats.material import Material
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats, Ints
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance.coverage import wrapped
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.motion.keys import owned_by, worst_surface_keys
from hslview.viewer.comparison.motion.schedule import schedules, timing_of
from hslview.viewer.comparison.side import Side

_MOST_SAMPLES = 100
_MOST_VERTICES = 256  # of one mesh that are followed through time; UV and tint tracks move all


def attribute_faults(
    source: Side, cooked: Side, matches: Sequence[Match]
) -> Iterator[tuple[Match, Finding]]:
    def instances(match: Match) -> list[Instance]:
        return [source.instances[match.source], *(cooked.instances[i] for i in match.cooked)]

    animated = []
    for match in matches:
        involved = instances(match)
        expected = source.starting_attributes[None, match.source_vertices]
        actual = cooked.starting_attributes[None, match.cooked_vertices]
        start = expected, actual
        if lost := _lost_vertex_colours(involved[0], expected[0, :, 2:], actual[0, :, 2:]):
            yield match, lost
        if misplaced := _lightmap_fault(source, cooked, match):
            yield match, misplaced
        if any(map(_may_change, involved)):
            animated.append(timing_of(match, source, cooked, of_surface=True))
        elif _same_texture_size(involved) and (fault := _uv_fault(involved, np.zeros(1), *start)):
            yield match, fault
    for group, times in schedules(animated, _MOST_SAMPLES):
        followed = _sample_attributes(source, cooked, [timing.match for timing in group], times)
        for timing, (expected, actual) in zip(group, followed, strict=True):
            match, judged = timing.match, ~timing.exempt(times)
            columns = [times[judged], expected[judged], actual[judged]]
            if timing.keys and not timing.in_shader:
                keys = worst_surface_keys(source, cooked, timing)
                (at_keys,) = _sample_attributes(source, cooked, [match], keys)
                columns = [
                    np.concatenate(each) for each in zip((keys, *at_keys), columns, strict=True)
                ]
            faults = (test(instances(match), *columns) for test in (_uv_fault, _tint_fault))
            yield from ((match, fault) for fault in faults if fault)


def _may_change(instance: Instance) -> bool:
    tracked = any(track and track.moves for track in (instance.uv_track, instance.tint_track))
    shader = instance.material.shader
    return tracked or bool(shader and shader.program.reads_time)


def _same_texture_size(involved: Sequence[Instance]) -> bool:
    """Whether UVs are comparable. An atlas moves them on purpose; the close-ups judge that."""
    textures = [each.material.texture for each in involved]
    return len({texture and (texture.width, texture.height) for texture in textures}) == 1


def _sample_attributes(
    source: Side, cooked: Side, matches: Sequence[Match], times: Floats
) -> Iterator[tuple[Floats, Floats]]:
    """Return, for each match, the source's and the cook's UV and RGBA as (times, vertices, 6)."""
    every = [math.ceil(len(match.source_vertices) / _MOST_VERTICES) for match in matches]
    source_rows = [match.source_vertices[::n] for match, n in zip(matches, every, strict=True)]
    cooked_rows = [match.cooked_vertices[::n] for match, n in zip(matches, every, strict=True)]
    edges = np.cumsum([len(rows) for rows in source_rows])[:-1]
    tables = []
    for side, rows, meshes in (
        (source, source_rows, [match.source for match in matches]),
        (cooked, cooked_rows, sorted({index for match in matches for index in match.cooked})),
    ):
        vertices = np.concatenate(rows)
        table = np.array([side.attributes(time, meshes)[vertices] for time in times.tolist()])
        tables.append(np.split(table, edges, axis=1))
    return zip(*tables, strict=True)


def uv_drift(instance: Instance, partner: Instance, source: Floats, cooked: Floats) -> Floats:
    """Return how far apart two meshes' probed UVs sample. Whole repeats are free."""

    def sampled(material: Material, probed: Floats) -> Floats:
        # A home's own shader has applied the wrap mode already.
        return probed[..., :2] if material.shader else wrapped(probed[..., :2], material.sampler)

    drift = sampled(partner.material, cooked) - sampled(instance.material, source)
    return np.abs(drift - drift.round())


def _uv_fault(
    involved: Sequence[Instance], times: Floats, source: Floats, cooked: Floats
) -> Finding | None:
    instance, partner = involved[:2]
    texture = instance.material.texture
    source, cooked = source[..., :2], cooked[..., :2]
    if not texture or not source.any() or not cooked.any():
        return None  # nothing samples a colour texture, or not in a way that can be watched
    drift = uv_drift(instance, partner, source, cooked)
    excess = (drift / tolerance.uv_tolerance(texture.width, texture.height)).max(axis=(1, 2))
    if excess.max() <= 1:
        return None
    worst = int(excess.argmax())
    texels = (drift[worst] * (texture.width, texture.height)).max()
    if len(times) == 1 or not np.ptp(source, axis=0).any():
        trouble = "is textured in the wrong place: check its UV set, transform and wrap mode"
    elif not np.ptp(cooked, axis=0).any():
        trouble = "has a texture that stands still: its UV animation was dropped"
    else:
        trouble = "has a texture that moves another way: check its UV animation's rate and keys"
    message = f"{instance.name} {trouble}. It is up to {texels:,.1f} texels off."
    return causes.WRONG_UV(message, instance, float(times[worst]))


def _tint_fault(
    involved: Sequence[Instance], times: Floats, source: Floats, cooked: Floats
) -> Finding | None:
    instance = involved[0]
    channels = slice(2, 6 if all(each.material.state.blend for each in involved) else 5)
    source, cooked = source[..., channels].astype(float), cooked[..., channels].astype(float)
    # A cook may move a constant factor into the texture, so only the change is compared.
    gain = (source * cooked).sum(axis=0) / np.maximum((cooked * cooked).sum(axis=0), 1e-12)
    lit = np.maximum(np.abs(source), 1)  # with a lightmap's gain, values run far above 1
    errors = np.where(cooked.any(axis=0), np.abs(cooked * gain - source) / lit, 0).max(axis=(1, 2))
    if errors.max() <= tolerance.TINT:
        return None
    stands = np.ptp(cooked, axis=0).max() < tolerance.TINT
    trouble = "keeps one colour: its tint was dropped" if stands else "is tinted another way"
    message = f"{instance.name} {trouble}. It is up to {errors.max() * 255:.0f}/255 off."
    return causes.WRONG_TINT(message, instance, float(times[errors.argmax()]))


def _lightmap_fault(source: Side, cooked: Side, match: Match) -> Finding | None:
    """Compare where the lightmap is sampled. No probe watches that, so the files are read."""
    instance = source.instances[match.source]
    lights = [each.lightmap for each in (instance, *(cooked.instances[i] for i in match.cooked))]
    sizes = {light and (light.texture.width, light.texture.height) for light in lights}
    if len(sizes) > 1 or not (size := sizes.pop()):
        return None

    def placed(side: Side, indices: Sequence[int], vertices: Ints) -> Floats:
        uvs = np.zeros((len(vertices), 2))
        for index in indices:
            each, own = side.instances[index], owned_by(side, index, vertices)
            if each.lightmap and each.mesh.uv2 is not None:
                stored = each.mesh.uv2[each.mesh.used[vertices[own] - side.starts[index]]]
                uvs[own] = stored * each.lightmap.scale + each.lightmap.offset
        return uvs

    drift = placed(cooked, match.cooked, match.cooked_vertices)
    drift -= placed(source, [match.source], match.source_vertices)
    drift = np.abs(drift - drift.round())
    if (drift <= tolerance.uv_tolerance(*size)).all():
        return None
    trouble = "is lit from the wrong part of its lightmap: check its second UV set"
    texels = (drift * size).max()
    return causes.WRONG_UV(
        f"{instance.name} {trouble}. It is up to {texels:,.1f} texels off.", instance
    )


def _lost_vertex_colours(instance: Instance, source: Floats, cooked: Floats) -> Finding | None:
    """Report colours that vary over the source mesh and are uniform in the cook."""
    drawn = source.any(axis=1) & cooked.any(axis=1)
    if instance.mesh.colours is None or not drawn.any():
        return None
    spread, cooked_spread = (np.ptp(each[drawn, :3], axis=0).max() for each in (source, cooked))
    return lost_vertex_colours(instance) if spread > 0.05 and cooked_spread < 1e-3 else None


def lost_vertex_colours(instance: Instance) -> Finding:
    advice = "write them into the cooked mesh's colour attribute"
    return causes.LOST_VERTEX_COLOURS(
        f"{instance.name} has lost its vertex colours: {advice}.", instance
    )
