"""Judging the close-ups of one mesh, and naming why they differ."""

import numpy as np

from hslview.formats.findings import Finding
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Array, Bools, Floats
from hslview.formats.support.colour import to_srgb
from hslview.viewer.comparison import causes
from hslview.viewer.comparison.appearance.attributes import lost_vertex_colours
from hslview.viewer.comparison.appearance.perception import GLARING, UNSEEN, flip, softened

BACKDROPS = ((0.2, 0.2, 0.2), (0.6, 0.6, 0.6))  # sRGB; two, so that alpha shows

# ASTC at 12×12 makes single pixels of a busy texture glaring, but not this share of a mesh.
_GLARING_SHARE = 0.06
_FAINT, _FAINT_SHARE = 0.16, 0.6  # a wrong colour has a lower FLIP, and covers most of it
_FEWEST_PIXELS = 8


def judge(
    instance: Instance, partner: Instance, pictures: list[Array], *, doubled: bool
) -> Finding | None:
    """Return why the source's and the cook's close-ups differ, or None if they agree.

    Each of the two `pictures` is (2, size, size, 3) sRGB bytes: a view on each backdrop.
    """
    if np.abs(pictures[0].astype(np.int16) - pictures[1]).max() <= 255 * UNSEEN:
        return None
    source, cooked = (softened(np.hstack(list(views))) for views in pictures)
    backdrop = np.repeat(np.array(BACKDROPS), len(source), axis=0)
    in_source, in_cook = (np.abs(p - backdrop).max(axis=2) > 0.01 for p in (source, cooked))
    drawn = in_source | in_cook
    difference = np.abs(source - cooked).max(axis=2)
    gaps = difference[drawn]
    same_mode = _alpha_mode(instance) == _alpha_mode(partner)
    holes = (in_source ^ in_cook) & (difference > 6 * UNSEEN)
    if not same_mode and (holes & ~_near_outline(holes)).any():
        return _name_the_cause(instance, partner, source[holes], cooked[holes])
    if doubled and same_mode and (gaps > 2 * UNSEEN).sum() > _FEWEST_PIXELS:
        advice = "keep each triangle once, and add no back faces to a shader that draws both sides"
        message = f"{instance.name} is doubled, so it blends twice and looks denser: {advice}."
        return causes.DOUBLED_FACES(message, instance)
    if (gaps > UNSEEN).sum() <= max(_GLARING_SHARE / 2 * len(gaps), _FEWEST_PIXELS):
        return None
    # Compression cannot change an alpha mode, so there any difference that shows is a fault.
    if same_mode or np.mean(gaps > 3 * UNSEEN) < 0.1:
        errors = flip(source, cooked)
        if instance.material.alpha_cutoff and not _cutoffs_differ(instance, partner):
            errors[_near_outline(in_source) & _near_outline(in_cook)] = 0
        if not _too_different(errors[drawn]):
            return None
    solid = in_source & in_cook
    inner = solid & ~_near_outline(solid)
    shown = inner if inner.any() else drawn
    return _name_the_cause(instance, partner, source[shown], cooked[shown])


def _near_outline(drawn: Bools) -> Bools:
    """Mask the pixels within 2 of an edge, where the backdrop mixes in and cut-outs shift."""
    return np.any([np.roll(drawn, n, axis) != drawn for n in (-2, -1, 1, 2) for axis in (0, 1)], 0)


def _too_different(errors: Floats) -> bool:
    limits = ((GLARING, _GLARING_SHARE), (_FAINT, _FAINT_SHARE))
    return any(
        (errors > limit).sum() > max(share * len(errors), _FEWEST_PIXELS) for limit, share in limits
    )


def _alpha_mode(instance: Instance) -> str:
    material = instance.material
    discards = material.shader is not None and material.shader.program.discards
    return "cutout" if discards and material.alpha_mode == "opaque" else material.alpha_mode


def _cutoffs_differ(instance: Instance, partner: Instance) -> bool:
    """Whether both alpha cutoffs are known and differ. One built into a shader is not known."""
    source, cooked = instance.material.alpha_cutoff, partner.material.alpha_cutoff
    return source is not None and cooked is not None and abs(source - cooked) > 0.01


def _name_the_cause(
    instance: Instance, partner: Instance, source: Floats, cooked: Floats
) -> Finding:
    """Choose the finding for a mesh that looks wrong, from its (n, 3) sRGB pixels."""
    name, material = instance.name, instance.material
    mode, cooked_mode = _alpha_mode(instance), _alpha_mode(partner)
    if mode != cooked_mode:
        message = f"{name} is {cooked_mode} where it should be {mode}: change its shader."
        return causes.WRONG_ALPHA_MODE(message, instance)
    if _cutoffs_differ(instance, partner):
        cutoff, cooked_cutoff = material.alpha_cutoff, partner.material.alpha_cutoff
        message = f"{name} is cut out at {cooked_cutoff:.2g} where it should be at {cutoff:.2g}."
        return causes.WRONG_ALPHA_MODE(message, instance)
    if _is_coloured(instance) and not _is_coloured(partner):
        return lost_vertex_colours(instance)
    texture = partner.material.texture
    paler = np.abs(to_srgb(source) - cooked).mean() < 0.4 * np.abs(source - cooked).mean()
    if paler or (texture and material.texture and material.texture.srgb and not texture.srgb):
        advice = "mark its texture as sRGB (version 2), and keep colour factors linear"
        return causes.WASHED_OUT(f"{name} is washed out: {advice}.", instance)
    flat = cooked.std(axis=0).max() < 0.1 * source.std(axis=0).max()
    if material.texture and (texture is None or flat or max(texture.width, texture.height) == 1):
        advice = f"check that {material.texture.name} was cooked and is bound"
        return causes.LOST_TEXTURE(f"{name} has lost its texture: {advice}.", instance)
    colours = (
        ", ".join(f"{255 * c:.0f}" for c in pixels.mean(axis=0)) for pixels in (cooked, source)
    )
    return causes.LOOKS_DIFFERENT(
        "{} looks different, ({}) on average against ({}): check its texture, colour factor and "
        "lightmap.".format(name, *colours),
        instance,
    )


def _is_coloured(instance: Instance) -> bool:
    colours, channels = instance.mesh.colours, 3 if _alpha_mode(instance) == "opaque" else 4
    return colours is not None and bool(colours[:, :channels].min() < 0.95)
