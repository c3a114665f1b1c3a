"""A scene on the GPU."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import moderngl
import numpy as np

from hslview.formats import headset
from hslview.formats.findings import Code, Finding, Severity
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import ADDITIVE_BLEND, OwnShader, RenderState, Sampler
from hslview.formats.program import Program
from hslview.formats.scene import Instance, Scene
from hslview.formats.support.arrays import Floats, Ints
from hslview.formats.support.messages import listing
from hslview.formats.support.progress import Progress, unwatched
from hslview.viewer.camera import Camera
from hslview.viewer.gl import raw
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.gl.glsl import set_uniforms
from hslview.viewer.gl.target import Size, Target
from hslview.viewer.renderer import programs
from hslview.viewer.renderer.batches import Batch, BatchKey, group
from hslview.viewer.renderer.frame import GLOBALS_SIZE, for_one_eye, pack_globals
from hslview.viewer.renderer.order import DrawOrder
from hslview.viewer.renderer.overlays import LINE_VIEWS, Overlays
from hslview.viewer.renderer.programs import Purpose, build_program, shading_of
from hslview.viewer.renderer.state import apply_state
from hslview.viewer.renderer.table import ObjectTable
from hslview.viewer.renderer.textures import BLANK, FULL_SIZE, Bindable, GpuTextures
from hslview.viewer.settings import PLAIN, Depth, DrawOptions, Shaders, View

SHADER_REJECTED = Code(
    "shader-rejected-by-driver",
    Severity.WARNING,
    "The graphics driver would not compile a home's shader, so the built-in one is used.",
)

_REPEATING = Sampler()
_KEEPS_BLENDING = {Purpose.PICTURE, Purpose.PAINTED, Purpose.DIMMED}
_NEUTRAL = RenderState(cull=False, depth_test=False)
_OVERDRAW = RenderState(blend=ADDITIVE_BLEND, depth_test=False, depth_write=False)


class Renderer(Owner):
    """Draws one scene at any time from any camera. Release it, or use it in a `with` block.

    Instances are known by their index in `scene.instances`.
    """

    def __init__(
        self,
        gpu: Gpu,
        scene: Scene,
        shaders: Shaders = Shaders.OWN,
        progress: Progress = unwatched,
        *,
        texture_side: int = FULL_SIZE,
    ) -> None:
        """Upload the scene, calling `progress` between steps so that a window stays responsive.

        Textures are shrunk to `texture_side`, but for those in `focus`.
        """
        super().__init__()
        self.gpu = gpu
        self.scene = scene
        self.poser = Poser(scene)
        self.findings: list[Finding] = []
        self.hidden = np.zeros(len(scene.instances), bool)
        self.draw_calls = 0  # of the last frame
        self.shaders = shaders
        self.texture_side = texture_side
        # 0 or 1 draws and probes that eye alone. With None, both eyes are the camera.
        self.view_index: int | None = None
        self._complaints: dict[Program, str] = {}  # the driver's; empty if it compiled
        self._rejected: list[Instance] = []
        self._bindings: dict[object, list[tuple[Bindable, moderngl.Sampler]]] = {}
        self._sampler_of_unit: dict[int, moderngl.Sampler] = {}
        self._painted = False
        try:
            self._upload(progress)
        except BaseException:
            self.release()
            raise

    def _upload(self, progress: Progress) -> None:
        gpu, instances = self.gpu, self.scene.instances
        self._globals = self.own(gpu.ctx.buffer(reserve=GLOBALS_SIZE, dynamic=True))
        self._table = self.own(ObjectTable(gpu, self.poser))
        self.batches: list[Batch] = []
        groups = group(instances, map(self._batch_key, instances))
        if self._rejected:
            self.findings.append(self._rejection())
        used = dict.fromkeys(t for key in groups for t in key.textures if t and t is not BLANK)
        self._textures = self.own(
            GpuTextures(gpu, used, self.findings, progress, self.texture_side)
        )
        for key, indices in groups.items():
            progress("uploading meshes", len(self.batches), len(groups))
            members, meshes = np.array(indices), [instances[index].mesh for index in indices]
            batch = Batch(gpu, key, members, meshes, self._table.records[members])
            self.batches.append(self.own(batch))
            batch.array(Purpose.PICTURE)
        self._order = DrawOrder(self.poser, self._table, self.batches)
        self._overlays = Overlays(gpu, self.poser)

    def _batch_key(self, instance: Instance) -> BatchKey:
        material, shader = instance.material, self._runnable_shader(instance)
        shading, textures = shading_of(instance, shader, fogged=self.scene.fog is not None)
        sampler = _REPEATING if shader else material.sampler  # the headset has only the one
        return BatchKey(shading, textures, sampler, material.state, instance.mirrored, instance.sky)

    def _runnable_shader(self, instance: Instance) -> OwnShader | None:
        shader = instance.material.shader
        if shader is None or self.shaders is Shaders.BUILTIN:
            return None
        if shader.program not in self._complaints:
            self._complaints[shader.program] = ""
            try:
                shading, _ = shading_of(instance, shader, fogged=False)
                build_program(self.gpu, shading, Purpose.PICTURE)
            except moderngl.Error as error:
                self._complaints[shader.program] = " ".join(str(error).split())[:200]
        if self._complaints[shader.program]:
            self._rejected.append(instance)
            return None
        return shader

    def _rejection(self) -> Finding:
        """Report every shader that the driver refused as one finding, with its first complaint."""
        names = dict.fromkeys(each.material.shader_name for each in self._rejected)
        complaint = next(filter(None, self._complaints.values()))
        meshes = f" on {len(self._rejected):,} meshes" if self._rejected[1:] else ""
        message = f"the built-in shader replaces {listing(list(names))}{meshes}: {complaint}"
        return SHADER_REJECTED(message, self._rejected[0])

    def runs(self, indices: Sequence[int]) -> Iterator[tuple[Batch, Ints]]:
        """Yield each batch that holds some of these instances, with their ranks in it, rising."""
        return self._order.runs(self._order.by_batch(sorted(set(indices))))

    def focus(self, indices: Sequence[int]) -> None:
        """Draw these instances with their textures at full size, until the next call."""
        textures = (texture for batch, _ in self.runs(indices) for texture in batch.key.textures)
        if self._textures.focus(textures):
            self._bindings.clear()

    def paint(self, colours: Floats | None) -> None:
        """Blend each instance towards a linear RGBA colour by its alpha. None turns this off."""
        self._painted = colours is not None
        if colours is not None:
            self._table.paint(colours)

    def draw(
        self,
        camera: Camera,
        time: float,
        size: Size,
        options: DrawOptions = PLAIN,
        *,
        only: Sequence[int] | None = None,
    ) -> None:
        """Draw into the viewport of the bound target, which is `size` and has been cleared.

        `only` names the instances to draw, in place of all that are not hidden.
        """
        clip_from_world, draw_pass = self._begin(camera, time, size, options, only)
        self.gpu.ctx.enable_direct(raw.FRAMEBUFFER_SRGB)
        if options.view in (View.SHADED, View.GRID):
            draw_pass(Purpose.PAINTED if self._painted else Purpose.PICTURE)
        elif options.view in LINE_VIEWS:
            draw_pass(Purpose.DIMMED)
        elif options.view is View.WIREFRAME:
            self.gpu.ctx.polygon_offset = (-1, -1)  # push surfaces back from their own edges
            draw_pass(Purpose.DIMMED)
            self.gpu.ctx.polygon_offset = (0, 0)
            self.gpu.ctx.wireframe = True
            draw_pass(Purpose.WIREFRAME)
            self.gpu.ctx.wireframe = False
        else:
            draw_pass(Purpose[options.view.name])
        self._overlays.draw(options, camera, clip_from_world, time, self.hidden)
        self.gpu.ctx.disable_direct(raw.FRAMEBUFFER_SRGB)
        self.finish()

    def ids(
        self,
        camera: Camera,
        time: float,
        size: Size,
        *,
        least_alpha: float = 0.05,
        options: DrawOptions = PLAIN,
        only: Sequence[int] | None = None,
    ) -> Ints:
        """Return the (h, w) instance index at each pixel, or −1. Fainter blending is skipped."""
        with Target(self.gpu, size, data=1) as target:
            target.clear()
            for batch in self.batches if only is None else (b for b, _ in self.runs(only)):
                set_uniforms(batch.array(Purpose.IDS).program, leastAlpha=least_alpha)
            _, draw_pass = self._begin(camera, time, size, options, only)
            draw_pass(Purpose.IDS)
            self.finish()
            return target.read()[..., 0].astype(np.intp) - 1

    def drawing_order(self, eye: Floats, time: float) -> Ints:
        """Return every instance, in the order in which a camera at `eye` draws them."""
        self._table.advance(time)
        return self._order.of_all(eye, time)

    def prepare(self, time: float, globals_block: Floats) -> None:
        """Pose the scene, and bind what every batch reads."""
        self._sampler_of_unit.clear()  # another renderer may have drawn since
        self._table.advance(time)
        if self.view_index is not None:
            globals_block = for_one_eye(globals_block, self.view_index)
        self._globals.write(globals_block)
        self._globals.bind_to_uniform_block(0)
        self._table.texture.use(programs.TABLE_UNIT)

    def bind(self, batch: Batch, purpose: Purpose, options: DrawOptions = PLAIN) -> None:
        """Bind a batch's textures."""
        if purpose is Purpose.VAT or batch.reads_offsets:
            self._table.offsets().use(programs.OFFSETS_UNIT)
        probing = purpose is Purpose.ATTRIBUTES
        filtering = batch, options.anisotropy, options.mips, probing
        if filtering not in self._bindings:
            key = batch.key
            self._bindings[filtering] = [
                self._textures.binding(texture, kind, key.sampler, options, size_only=probing)
                for texture, (_, kind) in zip(key.textures, key.shading.samplers, strict=True)
            ]
        bindings = self._bindings[filtering]
        for unit, (texture, sampler) in enumerate(bindings, programs.FIRST_TEXTURE_UNIT):
            texture.use(unit)
            if self._sampler_of_unit.get(unit) is not sampler:
                self._sampler_of_unit[unit] = sampler
                sampler.use(unit)

    def finish(self) -> None:
        """Restore the GL state that moderngl and Dear ImGui expect."""
        apply_state(self.gpu, _NEUTRAL)

    def _begin(
        self,
        camera: Camera,
        time: float,
        size: Size,
        options: DrawOptions,
        only: Sequence[int] | None,
    ) -> tuple[Floats, Callable[[Purpose], None]]:
        """Set up a frame. Return its clip matrix, and a function that draws the scene once."""
        view_from_world, eye = camera.view_from_world(), np.array(camera.position, float)
        planes = self._clip_planes(camera, options)
        clip_from_world = camera.clip_from_view(size[0] / size[1], *planes) @ view_from_world
        target = self.gpu.ctx.fbo
        block = pack_globals(
            *(clip_from_world, view_from_world, eye, time, size, self.scene.fog),
            corner=target.viewport[:2],
            samples=target.samples,
        )
        self.prepare(time, block)
        order = self._order
        shown = (
            order.in_view(clip_from_world, self.hidden) if only is None else order.by_batch(only)
        )
        draws = list(order.draws(shown, eye, time))
        self.draw_calls = len(draws)

        def draw_pass(purpose: Purpose) -> None:
            current = None
            for batch, ranks in draws:
                key = batch.key
                if current != batch.state_key:
                    current = batch.state_key
                    state = _state_for(purpose, key.state, options)
                    apply_state(self.gpu, state, mirrored=key.mirrored)
                self.bind(batch, purpose, options)
                batch.draw(purpose, ranks)

        return clip_from_world, draw_pass

    def _clip_planes(self, camera: Camera, options: DrawOptions) -> tuple[float, float]:
        if options.depth is Depth.HEADSET:
            return headset.NEAR_PLANE, headset.FAR_PLANE
        # With clip control the near plane costs no precision; without, precision scales with it.
        near = 0.01 if self.gpu.has_clip_control else headset.NEAR_PLANE
        return min(near, camera.distance / 20), np.inf


def _state_for(purpose: Purpose, state: RenderState, options: DrawOptions) -> RenderState:
    if purpose is Purpose.OVERDRAW:
        state = replace(_OVERDRAW, cull=state.cull)
    elif purpose not in _KEEPS_BLENDING:
        state = RenderState(cull=state.cull, depth_test=state.depth_test)
    return state if options.cull else replace(state, cull=False)
