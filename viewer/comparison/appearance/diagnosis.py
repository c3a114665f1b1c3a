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


def judge(instance: Instance, partner: Instance, before: Array, after: Array) -> Finding | None:
    """`before` and `after` are (2, size, size, 3) sRGB bytes: a view on each backdrop."""
    if np.abs(before.astype(np.int16) - after).max() <= 255 * UNSEEN:
        return None
    ours, theirs = softened(np.hstack(list(before))), softened(np.hstack(list(after)))
    backdrop = np.repeat(np.array(BACKDROPS), len(ours), axis=0)
    ours_drawn, theirs_drawn = (np.abs(p - backdrop).max(axis=2) > 0.01 for p in (ours, theirs))
    drawn = ours_drawn | theirs_drawn
    gaps = np.abs(ours - theirs).max(axis=2)[drawn]
    same_mode = _alpha_mode(instance) == _alpha_mode(partner)
    holes = (ours_drawn ^ theirs_drawn) & (np.abs(ours - theirs).max(axis=2) > 6 * UNSEEN)
    if not same_mode and (holes & ~_near_outline(holes)).any():
        return _name_the_cause(instance, partner, ours[holes], theirs[holes])
    if (gaps > UNSEEN).sum() <= max(_GLARING_SHARE / 2 * len(gaps), _FEWEST_PIXELS):
        return None
    # Compression cannot change an alpha mode, so there any difference that shows is a fault.
    if same_mode or np.mean(gaps > 3 * UNSEEN) < 0.1:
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
    limits = ((GLARING, _GLARING_SHARE), (_FAINT, _FAINT_SHARE))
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
        return causes.WRONG_ALPHA_MODE(message, instance)
    if _cutoffs_differ(instance, partner):
        ours_at, theirs_at = material.alpha_cutoff, partner.material.alpha_cutoff
        message = f"{name} is cut out at {theirs_at:.2g} where it should be at {ours_at:.2g}."
        return causes.WRONG_ALPHA_MODE(message, instance)
    if _is_coloured(instance) and not _is_coloured(partner):
        return lost_vertex_colours(instance)
    texture = partner.material.texture
    paler = np.abs(to_srgb(ours) - theirs).mean() < 0.4 * np.abs(ours - theirs).mean()
    if paler or (texture and material.texture and material.texture.srgb and not texture.srgb):
        advice = "mark its texture as sRGB (version 2), and keep colour factors linear"
        return causes.WASHED_OUT(f"{name} is washed out: {advice}.", instance)
    flat = theirs.std(axis=0).max() < 0.1 * ours.std(axis=0).max()
    if material.texture and (texture is None or flat or max(texture.width, texture.height) == 1):
        advice = f"check that {material.texture.name} was cooked and is bound"
        return causes.LOST_TEXTURE(f"{name} has lost its texture: {advice}.", instance)
    colours = (
        ", ".join(f"{255 * c:.0f}" for c in pixels.mean(axis=0)) for pixels in (theirs, ours)
    )
    return causes.LOOKS_DIFFERENT(
        "{} looks different, ({}) on average against ({}): check its texture, colour factor and "
        "lightmap.".format(name, *colours),
        instance,
    )


def _is_coloured(instance: Instance) -> bool:
    colours, channels = instance.mesh.colours, 3 if _alpha_mode(instance) == "opaque" else 4
    return colours is not None and bool(colours[:, :channels].min() < 0.95)
