"""Telling apart meshes that lie on one another: decals, shells and the cards of a flipbook."""

from contextlib import suppress
from functools import cache

import numpy as np
from scipy.spatial import KDTree

from hslview.formats.codecs.images import decode
from hslview.formats.errors import FormatError
from hslview.formats.support.arrays import Floats
from hslview.formats.support.colour import to_linear, to_srgb
from hslview.formats.texture import Texture
from hslview.viewer.comparison.side import Side

_COINCIDENT = 0.002  # metres between two meshes' bounds
_SHADE_WEIGHTS = np.array([4, 2, 1]) / 7  # unequal, so that red, green and blue all differ


def tag_coincident(source: Side, cooked: Side) -> None:
    """Set `tags` on meshes that start in the same place as two or more others.

    A tag is 1 + the mesh's shade or, if it starts scaled to nothing, 2 + how late it appears.
    """
    meshes = [(side, index) for side in (source, cooked) for index in range(len(side.instances))]
    if len(meshes) < 3:
        return
    boxes = np.concatenate([source.starting_boxes, cooked.starting_boxes])
    third_nearest = KDTree(boxes).query(boxes, [3])[0][:, 0]
    mean_texel = cache(_mean_texel)
    latest = max(source.unfolding.values(), default=1)
    for number in np.flatnonzero(third_nearest < _COINCIDENT):
        side, index = meshes[number]
        if index in side.unfolding:
            side.tags[index] = 2 + min(side.unfolding[index] / latest, 2)
        elif len(colours := side.starting_attributes[side.rows(index), 2:5]):
            colour = colours.mean(axis=0) * mean_texel(side.instances[index].material.texture)
            side.tags[index] = 1 + to_srgb(colour.clip(0, 1)) @ _SHADE_WEIGHTS


def _mean_texel(texture: Texture | None) -> Floats:
    """Return a texture's rough average colour, as linear RGB."""
    if texture and not texture.is_float:
        with suppress(FormatError):  # the renderer reports it
            return to_linear(decode(texture)[..., :3].mean(axis=(0, 1)) / 255)
    return np.ones(3)
