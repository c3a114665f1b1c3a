"""Recasting a scene so that the donor's shaders can draw all of it, and naming what that costs.

Those shaders multiply one repeating texture by 8-bit vertex colours, and either blend or do not.
"""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from hslview.cook.donor import Stock
from hslview.cook.motion.source import deformation_loops
from hslview.cook.options import CookOptions
from hslview.cook.prepare.vertex_light import with_light_in_vertices
from hslview.formats.codecs import images
from hslview.formats.errors import HslviewError
from hslview.formats.findings import Code, Finding, Severity, skipping_damage
from hslview.formats.geometry.pose import Poser, tint, uv_matrix
from hslview.formats.geometry.transforms import transform_points
from hslview.formats.material import ALPHA_BLEND, RenderState, Sampler, Wrap
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.support.colour import LINEAR_OF_BYTE, to_srgb
from hslview.formats.texture import Texture

DONOR_COST = Code(
    "donor-only-loss",
    Severity.WARNING,
    "With `--donor-only`, a mesh loses something that only our own shaders can do.",
)
NO_DONOR = Code(
    "donor-not-given",
    Severity.WARNING,
    "Meshes are meant to have a donor's shaders, but none is given.",
)

_WHITE = images.from_pixels("colour", np.full((1, 1, 4), 255, np.uint8))
_VISIBLE_STEP = 4 / 255
_BLENDING_COSTS = {
    "opaque": "the donor's only moving shader blends, so its far parts may show through near ones",
    "cutout": "its cut-out is blended, so overlapping parts may show in the wrong order",
    "additive": "its glow is blended instead of added, so it dims what is behind it",
}


def for_donor(
    scene: Scene, donor: Collection[Stock], options: CookOptions, findings: list[Finding]
) -> Scene:
    """Recast each mesh that must do with the donor's shaders, and report what it loses."""
    if not donor:
        advice = "give --donor=HOME.apk, such as the setup home from `hslview headset pull`"
        if options.donor_only:
            raise HslviewError(f"--donor-only needs a home to take shaders from; {advice}")
        findings.append(NO_DONOR(f"without a donor, every mesh has our shaders; {advice}"))
        return scene
    instances = []
    with np.errstate(all="ignore"):  # a later stage reports what overflows
        recaster = _Recaster(Poser(scene), donor, options.animation)
        for each in scene.instances:
            costs: list[str] = []
            with skipping_damage(findings, f"the surface of {each.name}", is_path=False):
                recast = options.is_donor_only(each.name)
                instances.append(recaster.recast(each, costs) if recast else each)
            if costs:
                findings.append(DONOR_COST("; ".join(costs), each))
    return replace(scene, instances=instances)


def by_animation(
    instances: Iterable[Instance], donor: Collection[Stock], options: CookOptions
) -> dict[str, list[Instance]]:
    """Group instances by the value of `--animation` that their shaders allow."""
    groups: dict[str, list[Instance]] = {}
    for each in instances:
        bound = donor and options.is_donor_only(each.name)
        animation = _method(each, donor, options.animation) if bound else options.animation
        groups.setdefault(animation, []).append(each)
    return groups


def _method(instance: Instance, donor: Collection[Stock], animation: str) -> str:
    """Choose a VAT for what deforms, if the donor can draw that, and else a skin."""
    fits = Stock.vatunlitbasecolor in donor and instance.material.alpha_mode == "opaque"
    return "vat" if fits and animation != "skin" and deformation_loops(instance) else "skin"


class _Recaster:
    def __init__(self, poser: Poser, donor: Collection[Stock], animation: str) -> None:
        self._poser, self._donor, self._animation = poser, donor, animation
        self._repainted = cache(_repainted)
        self._brightest = cache(lambda texture: _texels(texture)[..., :3].max(axis=(0, 1)))

    def recast(self, instance: Instance, costs: list[str]) -> Instance:
        texture = instance.material.texture
        if texture and texture.faces > 1:  # the cook leaves it out, and says so
            return instance
        instance = _without_lightmap(_held_still(instance, costs), costs)
        material = instance.material
        if _needs_sampler(instance):
            costs.append("its texture repeats and is smoothed, whatever its sampler says")
        state = self._state(instance, costs)
        mode = material.alpha_mode if state.blend else "unblended"
        instance = self._coloured(instance, mode, costs)
        plain = replace(instance.material, state=state, alpha_cutoff=None, sampler=Sampler())
        return replace(instance, material=plain)

    def _state(self, instance: Instance, costs: list[str]) -> RenderState:
        state, mode = instance.material.state, instance.material.alpha_mode
        blends, cull = mode != "opaque", state.cull
        moves = self._poser.node_tracks(instance) or deformation_loops(instance)
        if moves and not blends and _method(instance, self._donor, self._animation) == "skin":
            blends = Stock.unlitdoublesidedskinned not in self._donor
            if cull and not blends:
                costs.append("the donor's solid moving shader shows its back faces too")
                cull = False
        if blends and mode in _BLENDING_COSTS:
            costs.append(_BLENDING_COSTS[mode])
        elif not state.depth_test or state.depth_write == blends:
            costs.append("it is drawn with the usual depth test")
        return RenderState(blend=ALPHA_BLEND if blends else None, cull=cull, depth_write=not blends)

    def _coloured(self, instance: Instance, mode: str, costs: list[str]) -> Instance:
        """Share the colour between the texture and the vertices, which each hold at most 1."""
        material, mesh = instance.material, instance.mesh
        texture, cutoff = material.texture, material.alpha_cutoff or 0
        colours = np.atleast_2d(material.colour * (1 if mesh.colours is None else mesh.colours))
        colours = colours.clip(0)
        peak = colours.max(axis=0)
        varies = bool((colours != colours[0]).any())
        gain = np.ones(3)
        if not varies and (texture is None or peak[:3].max() > 1):
            gain, texture = peak[:3], texture or _WHITE
        elif texture and peak[:3].max() > 1:
            gain = np.maximum(1 / np.maximum(self._brightest(texture), 1 / 16), 1)
        texel_cutoff = cutoff / max(float(peak[3]), 1e-6)
        if texture:
            texture = self._repainted(texture, tuple(gain.tolist()), mode, texel_cutoff)
        colours[:, :3] = np.divide(colours[:, :3], gain, out=colours[:, :3], where=gain > 0)
        if texture and colours[:, :3].max() > 1 + _VISIBLE_STEP:
            costs.append("its brightest parts are dimmer")
        colours = _for_blending(colours.clip(0, 1), mode, cutoff)
        stored = np.rint(colours[:, :3] * 255) / 255
        if np.abs(to_srgb(stored) - to_srgb(colours[:, :3])).max() > _VISIBLE_STEP:
            costs.append("its dark colours are rounded to 8 bits, and may show bands")
        if varies or mesh.colours is not None:
            mesh = replace(mesh, colours=colours.astype(np.float32) if varies else None)
        material = replace(material, texture=texture, colour=np.ones(4) if varies else colours[0])
        return replace(instance, mesh=mesh, material=material)


def _held_still(instance: Instance, costs: list[str]) -> Instance:
    """Hold the UV track at its start, and the tint track at its average."""
    material = replace(instance.material, uv_transform=np.array(uv_matrix(instance, 0)))
    if instance.uv_track and instance.uv_track.moves:
        costs.append("its scrolling or flipping texture stands still")
    if track := instance.tint_track:
        times = np.linspace(0, track.loop, 64, endpoint=False)
        material.colour = tint(instance, times).mean(axis=0)
        if track.moves:
            costs.append("its changing tint keeps its average colour")
    return replace(instance, material=material, uv_track=None, tint_track=None)


def _without_lightmap(instance: Instance, costs: list[str]) -> Instance:
    lightmap, mesh, material = instance.lightmap, instance.mesh, instance.material
    if lightmap is None or mesh.uv2 is None:
        return instance
    if material.texture is None and material.alpha_mode == "opaque":  # the light is the texture
        material = replace(
            material,
            texture=lightmap.texture,
            sampler=Sampler(),
            colour=material.colour * np.append(lightmap.gain, 1),
            uv_transform=np.column_stack([np.diag(lightmap.scale), lightmap.offset]),
        )
        return replace(instance, mesh=replace(mesh, uv=mesh.uv2), material=material, lightmap=None)
    costs.append("its lightmap is sampled into vertex colours, so shadows are coarser")
    return with_light_in_vertices(instance, _texels(lightmap.texture))


def _needs_sampler(instance: Instance) -> bool:
    material, uv = instance.material, instance.mesh.uv
    if material.texture is None or uv is None:
        return False
    outside = (np.abs(transform_points(material.uv_transform, uv) - 0.5) > 0.501).any(axis=0)
    wraps = [material.sampler.wrap_u != Wrap.REPEAT, material.sampler.wrap_v != Wrap.REPEAT]
    return material.sampler.nearest or bool((outside & wraps).any())


def _texels(texture: Texture) -> Floats:
    """Decode a texture to linear RGBA floats."""
    pixels = images.decode(texture)
    if texture.is_float:
        return pixels
    texels = pixels.astype(np.float32) / 255
    if texture.srgb:
        texels[..., :3] = LINEAR_OF_BYTE[pixels[..., :3]]
    return texels


def _for_blending(colours: Floats, mode: str, cutoff: float) -> Floats:
    """Change RGBA so that plain blending comes nearest to what an alpha mode would show."""
    rgb, alpha = colours[..., :3], colours[..., 3:]
    if mode == "additive":
        brightness = rgb.max(axis=-1, keepdims=True)
        rgb, alpha = rgb / np.maximum(brightness, 1e-6), alpha * brightness
    elif mode == "blend":
        alpha = alpha * (alpha >= cutoff)
    elif mode != "unblended":
        alpha = (alpha >= cutoff).astype(alpha.dtype)
    return np.concatenate([rgb, alpha], axis=-1)


def _repainted(texture: Texture, gain: tuple[float, ...], mode: str, cutoff: float) -> Texture:
    if gain == (1, 1, 1) and mode in ("unblended", "blend") and not cutoff:
        return texture
    texels = _texels(texture)
    painted = _for_blending((texels * np.array([*gain, 1], np.float32)).clip(0, 1), mode, cutoff)
    if np.array_equal(painted, texels):
        return texture
    painted[..., :3] = to_srgb(painted[..., :3])
    return images.from_pixels(texture.name, np.rint(painted * 255).astype(np.uint8))
