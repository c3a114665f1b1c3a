"""Drawing Dear ImGui's output.

moderngl-window's own integration needs the fixed font atlas that Dear ImGui 1.92 removed.
"""

import ctypes

import moderngl
from imgui_bundle import imgui

from hslview.formats.support.arrays import Array
from hslview.viewer.gl.context import Gpu, Owner
from hslview.viewer.gl.glsl import link, set_uniforms, shader_file


class GuiRenderer(Owner):
    def __init__(self, gpu: Gpu) -> None:
        super().__init__()
        ctx = self._ctx = gpu.ctx
        self._textures: dict[int, moderngl.Texture] = {}
        self._program = link(gpu, shader_file("gui.vert"), shader_file("gui.frag"))
        self._vertices = self.own(ctx.buffer(reserve=4, dynamic=True))
        self._indices = self.own(ctx.buffer(reserve=4, dynamic=True))
        content = [(self._vertices, "2f 2f 4f1", "position", "texel", "colour")]
        self._array = self.own(
            ctx.vertex_array(self._program, content, self._indices, imgui.INDEX_SIZE)
        )
        imgui.get_io().backend_flags |= imgui.BackendFlags_.renderer_has_textures

    def add_image(self, pixels: Array, *, smooth: bool = True) -> int:
        """Upload (h, w, 4) bytes, and return the texture id for Dear ImGui."""
        texture = self._ctx.texture(pixels.shape[1::-1], 4, pixels.tobytes())
        texture.repeat_x = texture.repeat_y = False
        texture.filter = moderngl.LINEAR, moderngl.LINEAR if smooth else moderngl.NEAREST
        self._textures[texture.glo] = texture
        return texture.glo

    def remove_image(self, number: int) -> None:
        self._textures.pop(number).release()

    def release(self) -> None:
        for number in list(self._textures):
            self.remove_image(number)
        super().release()

    def draw(self, screen: moderngl.Framebuffer, size: tuple[int, int]) -> None:
        for atlas in imgui.get_platform_io().textures:
            self._update(atlas)
        screen.use()
        screen.viewport = 0, 0, *size
        self._ctx.enable_only(moderngl.BLEND)
        self._ctx.blend_func = moderngl.SRC_ALPHA, moderngl.ONE_MINUS_SRC_ALPHA
        set_uniforms(self._program, screenSize=size, image=0)
        for commands in imgui.get_draw_data().cmd_lists:
            vertices, indices = commands.vtx_buffer, commands.idx_buffer
            _fill(self._vertices, vertices.data_address(), vertices.size() * imgui.VERTEX_SIZE)
            _fill(self._indices, indices.data_address(), indices.size() * imgui.INDEX_SIZE)
            for command in commands.cmd_buffer:
                left, top, right, bottom = (round(edge) for edge in command.clip_rect)
                if command.elem_count and right > left and bottom > top:
                    screen.scissor = left, size[1] - bottom, right - left, bottom - top
                    self._textures[command.get_tex_id()].use(0)
                    self._array.render(vertices=command.elem_count, first=command.idx_offset)

    def _update(self, atlas: imgui.ImTextureData) -> None:
        """Create, update or free a font atlas, which Dear ImGui fills as glyphs are first used."""
        status = imgui.ImTextureStatus
        if atlas.status == status.want_create:
            pixels = atlas.get_pixels_array().reshape(atlas.height, atlas.width, 4)
            atlas.set_tex_id(self.add_image(pixels))
            atlas.set_status(status.ok)
        elif atlas.status == status.want_updates:
            self._textures[atlas.get_tex_id()].write(atlas.get_pixels_array())
            atlas.set_status(status.ok)
        elif atlas.status == status.want_destroy and atlas.unused_frames > 0:
            self.remove_image(atlas.get_tex_id())
            atlas.set_tex_id(0)
            atlas.set_status(status.destroyed)


def _fill(buffer: moderngl.Buffer, address: int, size: int) -> None:
    if size:
        buffer.orphan(size)
        buffer.write(ctypes.string_at(address, size))
