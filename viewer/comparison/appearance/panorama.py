"""Comparing the pixels of the whole scene, all round the spawn."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.support.arrays import Floats
from hslview.viewer.comparison import causes, framing
from hslview.viewer.comparison.appearance.perception import GLARING, UNSEEN, flip, softened
from hslview.viewer.comparison.appearance.textures import TextureReport
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.side import Side
from hslview.viewer.gl.target import Target
from hslview.viewer.settings import DrawOptions

_PANORAMA = 256  # pixels along each face of the cube
_GLARING_FROM_AFAR, _FEWEST_FROM_AFAR = 0.4, 300  # a share, of at least this many pixels


def panorama_faults(
    source: Side,
    cooked: Side,
    matches: Sequence[Match],
    faultless: Collection[Match],
    textures: Mapping[Match, TextureReport],
) -> Iterator[tuple[Match, Finding]]:
    """Find faults that show only among other meshes or from afar: order, depth state, bad mips.

    Only `faultless` meshes are drawn, and each pixel is blamed on the source's mesh there.
    """
    spoiled = {index for match in matches if match not in faultless for index in match.cooked}
    shown = [match for match in matches if match in faultless and spoiled.isdisjoint(match.cooked)]
    shares = cache(lambda mips: _wrong_shares(source, cooked, shown, DrawOptions(mips=mips)))
    for match in shown:
        instance, share = source.instances[match.source], shares(True)[match.source]
        # A cook's mips weigh colour by alpha, and the driver's do not. These have been judged.
        if share > _GLARING_FROM_AFAR and instance.material.texture in textures[match].faithful:
            share = shares(False)[match.source]
        # From afar a cut-out is as thick as its mips make it, and a good cook makes better ones.
        if share > _GLARING_FROM_AFAR and instance.material.alpha_mode != "cutout":
            message = (
                f"{instance.name} is right by itself but wrong from the spawn, in {share:.0%} of "
                "its pixels: check its mips, its depth state and the order of blended meshes."
            )
            yield match, causes.LOOKS_DIFFERENT(message, instance)


def _wrong_shares(
    source: Side, cooked: Side, shown: Sequence[Match], options: DrawOptions
) -> Floats:
    """Return each source instance's share of glaringly different pixels round the spawn."""
    originals, partners = [m.source for m in shown], sorted({i for m in shown for i in m.cooked})
    seen, wrong = np.zeros((2, len(source.instances) + 1))
    size, doubled = (_PANORAMA, _PANORAMA), (2 * _PANORAMA, 2 * _PANORAMA)
    with Target(source.renderer.gpu, doubled) as target:
        for camera in framing.all_round(source.eye):
            ids = source.renderer.ids(camera, 0, size, only=originals).ravel() + 1
            if not ids.any():
                continue
            pictures = []
            for side, only in ((source, originals), (cooked, partners)):
                target.clear()
                side.renderer.draw(camera, 0, doubled, options, only=only)
                pictures.append(softened(target.read()[..., :3]))
            seen += np.bincount(ids, minlength=len(seen))
            changed = np.abs(pictures[0] - pictures[1]).max(axis=2).ravel() > 3 * UNSEEN
            if (np.bincount(ids, changed) > _GLARING_FROM_AFAR / 2 * np.bincount(ids))[1:].any():
                wrong += np.bincount(ids, flip(*pictures).ravel() > GLARING, len(seen))
    return (wrong / np.maximum(seen, _FEWEST_FROM_AFAR))[1:]
