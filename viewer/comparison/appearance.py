"""Comparing pixels: each mesh alone in close-up, then the whole scene from the spawn."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice

import numpy as np

from hslview.formats.arrays import Array, Bools, Floats
from hslview.formats.colour import to_linear, to_srgb
from hslview.formats.findings import Finding
from hslview.formats.meshes import with_triangles
from hslview.formats.progress import Progress
from hslview.formats.scene import Instance
from hslview.viewer.camera import Camera, point
from hslview.viewer.comparison import causes, views
from hslview.viewer.comparison.compression import only_compressed
from hslview.viewer.comparison.matching import Match
from hslview.viewer.comparison.side import KEY_TIMES, Side, as_judged
from hslview.viewer.comparison.surfaces import lost_vertex_colours
from hslview.viewer.gl.context import Owner
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import Look

_PIXELS_A_DEGREE = 25  # about a headset's
_SHEET = 1024  # pixels along a sheet of close-ups
_CLOSE_UP_BUDGET = 6_000_000  # pixels for all close-ups of one side
_BACKDROPS = ((0.2, 0.2, 0.2), (0.6, 0.6, 0.6))  # sRGB; two, so that alpha shows
_PANORAMA = 256  # pixels along each face of the cube

# FLIP runs from 0 to 1. ASTC at 12×12 puts single pixels of a busy texture above the first limit,
# but not that share of a mesh; a wrong colour is fainter and covers most of it.
_GLARING, _GLARING_SHARE = 0.33, 0.06
_FAINT, _FAINT_SHARE = 0.16, 0.6
_FEWEST_PIXELS = 8
_UNSEEN = 4 / 255  # FLIP is slow, and is not asked about differences of sRGB below this
_GLARING_FROM_AFAR, _FEWEST_FROM_AFAR = 0.4, 300  # a share, of at least this many pixels

Shot = tuple[Camera, float]  # and a time


def flip(source: Array, cooked: Array) -> Floats:
    """The FLIP error of each pixel of two sRGB pictures, whose values run from 0 to 1."""
    import flip_evaluator

    pictures = (np.ascontiguousarray(each, np.float32) for each in (source, cooked))
    errors, *_ = flip_evaluator.evaluate(
        *pictures, "LDR", applyMagma=False, parameters={"ppd": _PIXELS_A_DEGREE}
    )
    return errors[..., 0]


def close_up_faults(
    source: Side, cooked: Side, matches: Sequence[Match], progress: Progress
) -> Iterator[tuple[Match, Finding]]:
    """Alone, a mesh cannot be hidden by another or blamed for another's pixels."""
    renderer, originals = source.renderer, [match.source for match in matches]
    faults = dict(_close_ups(source, cooked, matches, (originals, renderer), progress))
    # What looks right once it is given the cook's texture has suffered compression and no more.
    if lent := _with_cooked_textures(source, cooked, faults):
        scene = replace(renderer.scene, instances=list(lent.values()))
        with Renderer(renderer.gpu, scene, renderer.shaders) as again:
            left = dict(_close_ups(source, cooked, list(lent), (range(len(lent)), again), progress))
        for match, instance in lent.items():
            message = f"{instance.name} has a texture too busy for its ASTC blocks, and it shows."
            faults[match] = left.get(match) or causes.COMPRESSION_SHOWS(message, instance.name)
    yield from faults.items()


def _with_cooked_textures(
    source: Side, cooked: Side, matches: Iterable[Match]
) -> dict[Match, Instance]:
    """Those source meshes whose texture was merely compressed, each with the cook's instead."""
    merely_compressed, lent = cache(only_compressed), {}
    for match in matches:
        instance, theirs = source.instances[match.source], cooked.instances[match.cooked[0]]
        material, texture = instance.material, theirs.material.texture
        if not texture or not material.texture or material.shader:
            continue
        if merely_compressed(material.texture, texture, with_alpha=material.alpha_mode != "opaque"):
            lent[match] = replace(instance, material=replace(material, texture=texture))
    return lent


def _close_ups(
    source: Side,
    cooked: Side,
    matches: Sequence[Match],
    originals: tuple[Sequence[int], Renderer],
    progress: Progress,
) -> Iterator[tuple[Match, Finding]]:
    """`originals` is what to draw for the source of each match, and with what."""
    drawn = dict(zip(matches, originals[0], strict=True))
    fitting = int((_CLOSE_UP_BUDGET / max(2 * len(matches), 1)) ** 0.5)
    size = min(max(fitting // 16 * 16, 32), 192)
    with Owner() as scratch:
        partners, renderer = _partners(cooked, matches, scratch)
        sheet = scratch.own(Target(renderer.gpu, (_SHEET, _SHEET)))
        pending = iter(zip(matches, partners, strict=True))
        done = 0
        while batch := list(islice(pending, (_SHEET // size) ** 2 // 2)):
            progress("comparing pictures", done := done + len(batch), len(matches))
            shots = list(zip(*(_shots(source, cooked, m, size) for m, _ in batch), strict=True))
            ours = _tiles(originals[1], sheet, size, shots[0], [[drawn[m]] for m, _ in batch])
            theirs = _tiles(renderer, sheet, size, shots[1], [indices for _, indices in batch])
            for (match, _), before, after in zip(batch, ours, theirs, strict=True):
                involved = source.instances[match.source], cooked.instances[match.cooked[0]]
                if finding := _judge(*involved, before, after):
                    yield match, finding


def _partners(
    cooked: Side, matches: Sequence[Match], scratch: Owner
) -> tuple[list[list[int]], Renderer]:
    """What to draw for each match, and with what. Merged meshes are cut apart again for this."""
    totals = np.bincount(cooked.owners, minlength=len(cooked.instances))
    owned = [np.unique(match.pairs.cooked) for match in matches]
    if all(len(own) == totals[m.cooked].sum() for m, own in zip(matches, owned, strict=True)):
        return [match.cooked for match in matches], cooked.renderer
    pieces: list[Instance] = []
    partners = []
    for match, own in zip(matches, owned, strict=True):
        partners.append(list(range(len(pieces), len(pieces) + len(match.cooked))))
        for index in match.cooked:
            whole = cooked.instances[index]
            corners = cooked.triangles[own[cooked.owners[own] == index]] - cooked.starts[index]
            mesh = with_triangles(whole.mesh, whole.mesh.used[corners])
            pieces.append(replace(whole, mesh=mesh, mirrored=False))
    scene = replace(cooked.renderer.scene, instances=pieces)
    return partners, scratch.own(Renderer(cooked.renderer.gpu, scene, cooked.renderer.shaders))


def _shots(source: Side, cooked: Side, match: Match, size: int) -> tuple[list[Shot], list[Shot]]:
    """For each side. At the start, unless the mesh is then folded away to nothing."""
    sizes = np.ptp(source.key_poses[source.rows(match.source)], axis=0).max(axis=1)
    moment = int(np.argmax(sizes >= 0.2 * sizes.max()))
    # A close-up magnifies errors that are within tolerance. So the cook's camera follows their
    # mean, and neither comes so near that the rest would move a pixel.
    ours = source.key_poses[match.source_vertices, moment]
    time, theirs = KEY_TIMES[moment], cooked.key_poses[match.cooked_vertices, moment]
    if moment and match.source in source.unfolding:
        time = source.unfolding[match.source]
        theirs = cooked.positions(time, match.cooked)[match.cooked_vertices]
    errors = as_judged(ours, theirs, source.eye) - ours
    shift = errors.mean(axis=0)
    cameras = views.close_ups(
        source.key_poses[source.triangles[match.pairs.source], moment],
        source.eye,
        two_sided=not source.instances[match.source].material.state.cull,
        least_radius=float(np.abs(errors - shift).max()) * size,
    )
    shots = [(camera, time) for camera in cameras]
    return shots, [(_shifted(camera, shift, source.eye), time) for camera, time in shots]


def _shifted(camera: Camera, shift: Floats, eye: Floats) -> Camera:
    if camera.position == point(eye):  # a sky
        return camera
    position, target = point(camera.position + shift), point(camera.focal_point + shift)
    return replace(camera, position=position, focal_point=target)


def _tiles(
    renderer: Renderer,
    sheet: Target,
    size: int,
    shots: Sequence[Sequence[Shot]],
    meshes: Sequence[Sequence[int]],
) -> Array:
    """(matches, 2, size, size, 3) sRGB bytes, drawn side by side and read back at once."""
    across = _SHEET // size
    sheet.clear()
    for number, (own_shots, only) in enumerate(zip(shots, meshes, strict=True)):
        for view, (camera, time) in enumerate(own_shots):
            row, column = divmod(2 * number + view, across)
            sheet.clear((column * size, _SHEET - (row + 1) * size, size, size), _BACKDROPS[view])
            # Without mips: how they keep a cut-out's coverage is the cook's own business.
            renderer.draw(camera, time, (size, size), Look(mips=False), only=only)
    pixels = sheet.read()[: across * size, : across * size, :3]
    tiles = pixels.reshape(across, size, across, size, 3).swapaxes(1, 2).reshape(-1, size, size, 3)
    return tiles[: 2 * len(shots)].reshape(-1, 2, size, size, 3)


def _softened(picture: Array) -> Floats:
    """At half size, averaged in linear light as mips would be."""
    light = _LINEAR[picture]
    return to_srgb((light[::2, ::2] + light[1::2, ::2] + light[::2, 1::2] + light[1::2, 1::2]) / 4)


_LINEAR = to_linear(np.arange(256) / 255).astype(np.float32)


def _judge(instance: Instance, partner: Instance, before: Array, after: Array) -> Finding | None:
    if np.abs(before.astype(np.int16) - after).max() <= 255 * _UNSEEN:
        return None
    ours, theirs = _softened(np.hstack(list(before))), _softened(np.hstack(list(after)))
    backdrop = np.repeat(np.array(_BACKDROPS), len(ours), axis=0)
    ours_drawn, theirs_drawn = (np.abs(p - backdrop).max(axis=2) > 0.01 for p in (ours, theirs))
    drawn = ours_drawn | theirs_drawn
    gaps = np.abs(ours - theirs).max(axis=2)[drawn]
    same_mode = _alpha_mode(instance) == _alpha_mode(partner)
    holes = (ours_drawn ^ theirs_drawn) & (np.abs(ours - theirs).max(axis=2) > 6 * _UNSEEN)
    if not same_mode and (holes & ~_near_outline(holes)).any():
        return _name_the_cause(instance, partner, ours[holes], theirs[holes])
    if (gaps > _UNSEEN).sum() <= max(_GLARING_SHARE / 2 * len(gaps), _FEWEST_PIXELS):
        return None
    # Compression cannot change an alpha mode, so there any difference that shows is a fault.
    if same_mode or np.mean(gaps > 3 * _UNSEEN) < 0.1:
        errors = flip(ours, theirs)
        if instance.material.alpha_cutoff and not _cutoffs_differ(instance, partner):
            errors[_near_outline(ours_drawn) & _near_outline(theirs_drawn)] = 0
        if not _too_different(errors[drawn]):
            return None
    solid = ours_drawn & theirs_drawn
    inner = solid & ~_near_outline(solid)
    shown = inner if inner.any() else drawn
    return _name_the_cause(instance, partner, ours[shown], theirs[shown])


def _near_outline(drawn: Bools) -> Bools:
    """Where the backdrop mixes in, and where compressed alpha moves a cut-out's edge."""
    return np.any([np.roll(drawn, n, axis) != drawn for n in (-2, -1, 1, 2) for axis in (0, 1)], 0)


def _too_different(errors: Floats) -> bool:
    limits = ((_GLARING, _GLARING_SHARE), (_FAINT, _FAINT_SHARE))
    return any(
        (errors > limit).sum() > max(share * len(errors), _FEWEST_PIXELS) for limit, share in limits
    )


def _alpha_mode(instance: Instance) -> str:
    material = instance.material
    discards = material.shader is not None and material.shader.program.discards
    return "cutout" if discards and material.alpha_mode == "opaque" else material.alpha_mode


def _cutoffs_differ(instance: Instance, partner: Instance) -> bool:
    """Not known, and so not, for a cutoff that is built into a shader."""
    ours, theirs = instance.material.alpha_cutoff, partner.material.alpha_cutoff
    return ours is not None and theirs is not None and abs(ours - theirs) > 0.01


def _name_the_cause(instance: Instance, partner: Instance, ours: Floats, theirs: Floats) -> Finding:
    """Given the (n, 3) sRGB pixels of a mesh that is known to look wrong."""
    name, material = instance.name, instance.material
    mode, cooked_mode = _alpha_mode(instance), _alpha_mode(partner)
    if mode != cooked_mode:
        message = f"{name} is {cooked_mode} where it should be {mode}: change its shader."
        return causes.WRONG_ALPHA_MODE(message, name)
    if _cutoffs_differ(instance, partner):
        ours_at, theirs_at = material.alpha_cutoff, partner.material.alpha_cutoff
        message = f"{name} is cut out at {theirs_at:.2g} where it should be at {ours_at:.2g}."
        return causes.WRONG_ALPHA_MODE(message, name)
    if _is_coloured(instance) and not _is_coloured(partner):
        return lost_vertex_colours(name)
    texture = partner.material.texture
    paler = np.abs(to_srgb(ours) - theirs).mean() < 0.4 * np.abs(ours - theirs).mean()
    if paler or (texture and material.texture and material.texture.srgb and not texture.srgb):
        advice = "mark its texture as sRGB (version 2), and keep colour factors linear"
        return causes.WASHED_OUT(f"{name} is washed out: {advice}.", name)
    flat = theirs.std(axis=0).max() < 0.1 * ours.std(axis=0).max()
    if material.texture and (texture is None or flat or max(texture.width, texture.height) == 1):
        advice = f"check that {material.texture.name} was cooked and is bound"
        return causes.LOST_TEXTURE(f"{name} has lost its texture: {advice}.", name)
    colours = (
        ", ".join(f"{255 * c:.0f}" for c in pixels.mean(axis=0)) for pixels in (theirs, ours)
    )
    return causes.LOOKS_DIFFERENT(
        "{} looks different, ({}) on average against ({}): check its texture, colour factor and "
        "lightmap.".format(name, *colours),
        name,
    )


def _is_coloured(instance: Instance) -> bool:
    colours, channels = instance.mesh.colours, 3 if _alpha_mode(instance) == "opaque" else 4
    return colours is not None and bool(colours[:, :channels].min() < 0.95)


def panorama_faults(
    source: Side, cooked: Side, matches: Sequence[Match], sound: Collection[Match]
) -> Iterator[tuple[Match, Finding]]:
    """What shows only among other meshes or from afar: drawing order, depth state, bad mips.

    Only `sound` meshes are drawn, and each pixel is blamed on the mesh that the source shows there.
    """
    spoiled = {index for match in matches if match not in sound for index in match.cooked}
    shown = [match for match in matches if match in sound and spoiled.isdisjoint(match.cooked)]
    shares = _wrong_shares(source, cooked, shown)
    for match in shown:
        instance, share = source.instances[match.source], shares[match.source]
        # From afar a cut-out is as thick as its mips make it, and a good cook makes better ones.
        if share > _GLARING_FROM_AFAR and instance.material.alpha_mode != "cutout":
            message = (
                f"{instance.name} is right by itself but wrong from the spawn, in {share:.0%} of "
                "its pixels: check its mips, its depth state and the order of blended meshes."
            )
            yield match, causes.LOOKS_DIFFERENT(message, instance.name)


def _wrong_shares(source: Side, cooked: Side, shown: Sequence[Match]) -> Floats:
    """For each source instance, the share of its pixels round the spawn that differ glaringly."""
    ours, theirs = [m.source for m in shown], sorted({i for m in shown for i in m.cooked})
    seen, wrong = np.zeros((2, len(source.instances) + 1))
    size, doubled = (_PANORAMA, _PANORAMA), (2 * _PANORAMA, 2 * _PANORAMA)
    with Target(source.renderer.gpu, doubled) as target:
        for camera in views.all_round(source.eye):
            ids = source.renderer.ids(camera, 0, size, only=ours).ravel() + 1
            if not ids.any():
                continue
            pictures = []
            for side, only in ((source, ours), (cooked, theirs)):
                target.clear()
                side.renderer.draw(camera, 0, doubled, only=only)
                pictures.append(_softened(target.read()[..., :3]))
            seen += np.bincount(ids, minlength=len(seen))
            changed = np.abs(pictures[0] - pictures[1]).max(axis=2).ravel() > 3 * _UNSEEN
            if (np.bincount(ids, changed) > _GLARING_FROM_AFAR / 2 * np.bincount(ids))[1:].any():
                wrong += np.bincount(ids, flip(*pictures).ravel() > _GLARING, len(seen))
    return (wrong / np.maximum(seen, _FEWEST_FROM_AFAR))[1:]
