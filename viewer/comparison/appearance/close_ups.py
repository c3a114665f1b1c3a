"""Drawing each mesh alone in close-up, on both sides, to be judged by its pixels."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.geometry.meshes import with_triangles
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.progress import Progress
from hslview.formats.texture import Texture
from hslview.viewer.camera import Camera, point
from hslview.viewer.comparison import causes, framing
from hslview.viewer.comparison.appearance.diagnosis import BACKDROPS, judge
from hslview.viewer.comparison.appearance.facing import is_doubled
from hslview.viewer.comparison.appearance.textures import TextureReport
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import KEY_TIMES, Side, as_judged
from hslview.viewer.gl.context import Owner
from hslview.viewer.gl.target import Target
from hslview.viewer.renderer.scene import Renderer
from hslview.viewer.settings import DrawOptions

_SHEET = 1024  # pixels along a sheet of close-ups
_CLOSE_UP_BUDGET = 6_000_000  # pixels for all close-ups of one side

_Shot = tuple[Camera, float]  # a camera and an animation time


def close_up_faults(
    source: Side, cooked: Side, textures: Mapping[Match, TextureReport], progress: Progress
) -> Iterator[tuple[Match, Finding]]:
    """Compare each mesh drawn alone, so that no other can hide it or get it blamed."""
    renderer, matches = source.renderer, _by_texture(source, textures)
    originals = [match.source for match in matches]
    faults = dict(_close_ups(source, cooked, matches, (originals, renderer), progress))
    # What looks right once it is given the cook's textures is compressed or shrunk, and no more.
    retextured = {
        match: _with_textures(source.instances[match.source], textures[match].faithful)
        for match in faults
        if textures[match].faithful
    }
    if retextured:
        scene = replace(renderer.scene, instances=list(retextured.values()))
        with _drawn_like(renderer, scene) as again:
            redrawn = range(len(retextured)), again
            left = dict(_close_ups(source, cooked, list(retextured), redrawn, progress))
        for match, instance in retextured.items():
            del faults[match]
            if match in left:
                faults[match] = left[match]
            elif all(a.width == b.width for a, b in textures[match].faithful.items()):
                message = (
                    f"{instance.name} has a texture too busy for its ASTC blocks, and it shows."
                )
                faults[match] = causes.COMPRESSION_SHOWS(message, instance)
    yield from faults.items()


def _by_texture(source: Side, matches: Iterable[Match]) -> list[Match]:
    """Put matches that share textures together, so that each is brought in at full size once."""
    groups: dict[Hashable, dict[Hashable, list[Match]]] = {}
    for match in matches:
        instance = source.instances[match.source]
        alike = groups.setdefault(instance.lightmap and instance.lightmap.texture, {})
        alike.setdefault(instance.material.texture, []).append(match)
    return [match for alike in groups.values() for group in alike.values() for match in group]


def _drawn_like(other: Renderer, scene: Scene) -> Renderer:
    return Renderer(other.gpu, scene, other.shaders, texture_side=other.texture_side)


def _with_textures(instance: Instance, others: Mapping[Texture, Texture]) -> Instance:
    material, light = instance.material, instance.lightmap
    if material.texture:
        material = replace(material, texture=others.get(material.texture, material.texture))
    if shader := material.shader:
        bound = {slot: others.get(each, each) for slot, each in shader.textures.items()}
        material = replace(material, shader=replace(shader, textures=bound))
    if light:
        light = replace(light, texture=others.get(light.texture, light.texture))
    return replace(instance, material=material, lightmap=light)


def _close_ups(
    source: Side,
    cooked: Side,
    matches: Sequence[Match],
    originals: tuple[Sequence[int], Renderer],
    progress: Progress,
) -> Iterator[tuple[Match, Finding]]:
    """Draw and judge each match. `originals` gives the source's instances and their renderer."""
    drawn = dict(zip(matches, originals[0], strict=True))
    fitting = int((_CLOSE_UP_BUDGET / max(2 * len(matches), 1)) ** 0.5)
    size = min(max(fitting // 16 * 16, 32), 192)
    with Owner() as scratch:
        partners, renderer = _partners(cooked, matches, scratch)
        sheet = scratch.own(Target(renderer.gpu, (_SHEET, _SHEET)))
        pending = iter(zip(matches, partners, strict=True))
        done = 0
        while batch := list(islice(pending, (_SHEET // size) ** 2 // 2)):
            done += len(batch)
            progress("comparing pictures", done, len(matches))
            shots = list(zip(*(_shots(source, cooked, m, size) for m, _ in batch), strict=True))
            expected = _tiles(originals[1], sheet, size, shots[0], [[drawn[m]] for m, _ in batch])
            actual = _tiles(renderer, sheet, size, shots[1], [indices for _, indices in batch])
            for (match, _), *pictures in zip(batch, expected, actual, strict=True):
                involved = source.instances[match.source], cooked.instances[match.cooked[0]]
                if finding := judge(*involved, pictures, doubled=is_doubled(source, cooked, match)):
                    yield match, finding


def _partners(
    cooked: Side, matches: Sequence[Match], scratch: Owner
) -> tuple[list[list[int]], Renderer]:
    """Return each match's cooked instances and their renderer, with merged meshes split again."""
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
    return partners, scratch.own(_drawn_like(cooked.renderer, scene))


def _shots(source: Side, cooked: Side, match: Match, size: int) -> tuple[list[_Shot], list[_Shot]]:
    """Choose the source's and the cook's shots: at time 0, unless the mesh is then too small."""
    sizes = np.ptp(source.key_poses[source.rows(match.source)], axis=0).max(axis=1)
    moment = int(np.argmax(sizes >= 0.2 * sizes.max()))
    # A close-up magnifies errors that are within tolerance. So the cook's camera follows their
    # mean, and neither comes so near that the rest would move a pixel.
    expected = source.key_poses[match.source_vertices, moment]
    time, actual = KEY_TIMES[moment], cooked.key_poses[match.cooked_vertices, moment]
    if moment and match.source in source.unfolding:
        time = source.unfolding[match.source]
        actual = cooked.positions(time, match.cooked)[match.cooked_vertices]
    errors = as_judged(expected, actual, source.eye) - expected
    shift = errors.mean(axis=0)
    cameras = framing.close_ups(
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
    shots: Sequence[Sequence[_Shot]],
    meshes: Sequence[Sequence[int]],
) -> Array:
    """Draw the shots side by side, and return (matches, 2, size, size, 3) sRGB bytes."""
    across = _SHEET // size
    sheet.clear()
    for number, (own_shots, only) in enumerate(zip(shots, meshes, strict=True)):
        renderer.focus(only)
        for view, (camera, time) in enumerate(own_shots):
            row, column = divmod(2 * number + view, across)
            sheet.clear((column * size, _SHEET - (row + 1) * size, size, size), BACKDROPS[view])
            renderer.view_index = view  # one view for each eye
            # Without mips: how they keep a cut-out's coverage is the cook's own business.
            renderer.draw(camera, time, (size, size), DrawOptions(mips=False), only=only)
    renderer.view_index = None
    pixels = sheet.read()[: across * size, : across * size, :3]
    tiles = pixels.reshape(across, size, across, size, 3).swapaxes(1, 2).reshape(-1, size, size, 3)
    return tiles[: 2 * len(shots)].reshape(-1, 2, size, size, 3)
