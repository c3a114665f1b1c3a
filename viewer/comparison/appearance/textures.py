"""Blaming the flaws of each cooked texture on the meshes that show them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from hslview.formats.codecs.images import from_pixels
from hslview.formats.errors import FormatError
from hslview.formats.findings import Finding
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Floats
from hslview.formats.support.progress import Progress
from hslview.formats.texture import Texture
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance import texels
from hslview.viewer.comparison.appearance.attributes import uv_drift
from hslview.viewer.comparison.appearance.coverage import Coverage, Sighting
from hslview.viewer.comparison.appearance.texels import Factor, Flaw, TexelUse
from hslview.viewer.comparison.matching.meshes import Match
from hslview.viewer.comparison.motion.keys import owned_by
from hslview.viewer.comparison.side import Side
from hslview.viewer.comparison.standing import StandingRoom

_WHITE = from_pixels("white", np.full((1, 1, 4), 255, np.uint8))
# The pixels of a headset that each kind of flaw must fill.
_LEAST_BLEMISH, _LEAST_BLUR, _LEAST_SHIMMER = 6, 256, 16


@dataclass(eq=False)
class TextureReport:
    """What the textures of one match were found to be."""

    findings: list[Finding] = field(default_factory=list)  # of their sizes and mips
    blemish: Finding | None = None
    # The cook's texture for each of the source's that is no worse than compressed or shrunk.
    faithful: dict[Texture, Texture] = field(default_factory=dict)


def texture_reports(
    source: Side, cooked: Side, matches: Sequence[Match], room: StandingRoom, progress: Progress
) -> dict[Match, TextureReport]:
    judge, reports = _TextureJudge(source, cooked, room), {}
    for done, match in enumerate(matches):
        progress("comparing textures", done, len(matches))
        reports[match] = report = TextureReport()
        pairs = dict.fromkeys(_texture_pairs(source, cooked, match))
        for pair in pairs:
            with suppress(FormatError):  # the renderer reports a damaged texture
                judge.add_to(report, match.source, *pair)
        if pairs:  # else the colours may have been baked into an atlas
            colours = (
                source.starting_attributes[match.source_vertices, 2:],
                cooked.starting_attributes[match.cooked_vertices, 2:],
            )
            instance = source.instances[match.source]
            report.blemish = _vertex_colour_fault(instance, *colours) or report.blemish
    return reports


def _texture_pairs(
    source: Side, cooked: Side, match: Match
) -> Iterator[tuple[Texture, Texture, TexelUse]]:
    """Yield the textures that a mesh and its partners lay out alike. An atlas does not."""
    instance = source.instances[match.source]
    for index in match.cooked:
        partner, own = cooked.instances[index], owned_by(cooked, index, match.cooked_vertices)
        expected = source.starting_attributes[match.source_vertices[own]]
        actual = cooked.starting_attributes[match.cooked_vertices[own]]
        light, cooked_light = instance.lightmap, partner.lightmap
        if bool(light) != bool(cooked_light):
            continue  # the light may have been baked into the colour
        if light and cooked_light:
            yield light.texture, cooked_light.texture, TexelUse("opaque", as_lightmap=True)
        original, texture = (each.material.texture or _WHITE for each in (instance, partner))
        if original.faces == 1 == texture.faces and _laid_out_alike(
            original, texture, uv_drift(instance, partner, expected, actual)
        ):
            factors = _factors(expected[:, 2:], actual[:, 2:])
            yield original, texture, TexelUse(instance.material.alpha_mode, factors)


def _factors(source: Floats, cooked: Floats) -> tuple[Factor, Factor] | None:
    """Return the mean colours that multiply two textures, or None if those are the same.

    A cook may move a constant factor into its texture, so then only the products compare.
    """
    drawn = source.any(axis=1) & cooked.any(axis=1)  # not discarded
    if not drawn.any():
        return None
    wanted, actual = (each[drawn].mean(axis=0, dtype=float) for each in (source, cooked))
    if np.allclose(actual, wanted, rtol=0.02, atol=1 / 255):
        return None
    return tuple(wanted.round(3).tolist()), tuple(actual.round(3).tolist())


def _vertex_colour_fault(instance: Instance, source: Floats, cooked: Floats) -> Finding | None:
    """Compare how the colour varies over a mesh. Its mean is judged together with the texture."""
    drawn = source.any(axis=1) & cooked.any(axis=1)
    source, cooked = source[drawn].astype(float), cooked[drawn].astype(float)
    if not instance.material.state.blend:
        source, cooked = source[:, :3], cooked[:, :3]
    # Both are scaled down to the darker, since scaling up would magnify the cook's rounding.
    totals = np.maximum([source.sum(axis=0), cooked.sum(axis=0)], 1e-12)
    source, cooked = np.array([source, cooked]) * (totals.min(axis=0) / totals)[:, None]
    wrong = ~np.isclose(cooked, source, rtol=0.08, atol=1.5 / 255).all(axis=1)
    if not wrong.any():
        return None
    message = f"{instance.name} has other vertex colours: check how they were converted."
    return causes.LOOKS_DIFFERENT(message, instance)


def _laid_out_alike(original: Texture, cooked: Texture, drift: Floats) -> bool:
    if _is_one_texel(original):
        return _is_one_texel(cooked)
    size = np.minimum((original.width, original.height), (cooked.width, cooked.height))
    return not _is_one_texel(cooked) and bool(
        (drift <= np.maximum(2 / size, 0.002).clip(max=0.02)).all()
    )


def _is_one_texel(texture: Texture) -> bool:
    return texture.width == texture.height == 1


class _TextureJudge:
    """Decodes one pair of textures at a time, and keeps only the small grids of their flaws."""

    def __init__(self, source: Side, cooked: Side, room: StandingRoom) -> None:
        self._source, self._cooked, self._room = source, cooked, room
        self._blemishes = cache(texels.blemishes)
        self._lost_detail = cache(lambda *given: list(texels.lost_detail(*given)))
        self._shimmer = cache(lambda *given: list(texels.shimmer(*given)))

    def add_to(
        self, report: TextureReport, index: int, original: Texture, cooked: Texture, use: TexelUse
    ) -> None:
        instance, plain = self._source.instances[index], TexelUse(use.alpha_mode)

        def seen(flaws: Sequence[Flaw], least_pixels: float) -> Sighting | None:
            if not (flaws := [flaw for flaw in flaws if flaw.cells.any()]):
                return None
            coverage = Coverage(self._source, index, original, use, flaws)
            sightings = (coverage.sighting(flaw, self._room) for flaw in flaws)
            return next((s for s in sightings if s and s.pixels >= least_pixels), None)

        size = cooked.width, cooked.height
        smaller = cooked.width < original.width or cooked.height < original.height
        if smaller and seen(self._lost_detail(original, size, plain), _LEAST_BLUR):
            report.findings.append(_shrunk(instance, original, cooked))
        lacks_mips = self._lacks_mips(original, cooked)
        if lacks_mips and seen(self._shimmer(original, cooked, plain), _LEAST_SHIMMER):
            report.findings.append(_lost_mips(instance, original, cooked))
        if sighting := seen(self._blemishes(original, cooked, use), _LEAST_BLEMISH):
            report.blemish = report.blemish or _blemish(instance, original, use, sighting)
        elif not use.factors and original is not _WHITE:
            report.faithful[original] = cooked

    def _lacks_mips(self, original: Texture, cooked: Texture) -> bool:
        formats = (side.renderer.scene.format for side in (self._source, self._cooked))
        source_format, cooked_format = formats
        if cooked_format == "v205" != source_format:
            return _missing_mips(cooked, cooked_format) > 0
        return _missing_mips(cooked, cooked_format) > _missing_mips(original, source_format)


def _missing_mips(texture: Texture, format: str) -> int:
    """Count the levels that a sampler lacks. Before V205, plain images get theirs on loading."""
    if format != "v205" and texture.block == (1, 1):
        return 0
    return max(max(texture.width, texture.height).bit_length() - len(texture.levels), 0)


def _shrunk(instance: Instance, original: Texture, cooked: Texture) -> Finding:
    size, limit = (cooked.width, cooked.height), cooked.size_limit
    what = (
        f"{instance.name} is blurred: {original.name} is {cooked.width}×{cooked.height} in the "
        f"cook and {original.width}×{original.height} in the source"
    )
    if limit and size == original.level_size(original.level_within(limit)):
        return causes.SHRUNK_AS_ASKED(f"{what}, as --max-texture-size={limit} asked.", instance)
    return causes.LOST_DETAIL(f"{what}. Cook it at its full size.", instance)


def _lost_mips(instance: Instance, original: Texture, cooked: Texture) -> Finding:
    count, full = len(cooked.levels), max(cooked.width, cooked.height).bit_length()
    has = "no mips" if count == 1 else f"only {count} of its {full} mip levels"
    message = f"{instance.name} shimmers from afar: {original.name} has {has}. Cook them all."
    return causes.LOST_MIPS(message, instance)


def _blemish(instance: Instance, original: Texture, use: TexelUse, sighting: Sighting) -> Finding:
    name, from_afar = instance.name, sighting.flaw.finest > 0
    if sighting.share > 0.5 and not from_afar:
        advice = "its colour factor" if use.factors else f"the cook's copy of {original.name}"
        return causes.LOOKS_DIFFERENT(
            f"{name} has other colours or detail all over: check {advice}.", instance
        )
    x, y = (sighting.uv * (original.width, original.height)).astype(int)
    where = f"{'a mip of ' * from_afar}{original.name} differs around texel ({x}, {y})"
    share = f"{max(sighting.share, 0.001):.1%}"
    message = f"{name} has a blemish on {share} of its surface: {where}. Cook that texture again."
    return causes.TEXTURE_BLEMISH(message, instance)
