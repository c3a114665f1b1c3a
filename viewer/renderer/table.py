"""Per-object data in textures, so that one draw call can serve many objects.

The table is a list of 16-byte slots. All that moves comes first, so a frame uploads only that:

    moving palettes | morph weights | records of animated objects | other records | still palettes

A vertex carries the address of its object's record. The record holds the fields of `Slot`, then
the uniform blocks of the object's own shader.
"""

import math
from enum import IntEnum
from typing import NamedTuple

import moderngl
import numpy as np

from hslview.formats.animation import TrackSet
from hslview.formats.errors import HslviewError
from hslview.formats.geometry.pose import Poser
from hslview.formats.material import Material, OwnShader
from hslview.formats.scene import Instance, Skin, Vat
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.viewer.gl.context import Gpu, Owner

TABLE_SHIFT = 12
TABLE_WIDTH = 1 << TABLE_SHIFT

_SLOT_BYTES = 16
_PALETTE_REACH = 4 * 256  # slots that a translated shader may read from the start of any palette


class Slot(IntEnum):
    """Where each field lies in an object's record, counted in slots."""

    WORLD = 0  # four columns
    LINKS = 4  # ints: index of the instance, address of its palette, joints in that
    COLOUR = 5
    UV_ROWS = 6  # two rows
    GAIN_AND_CUTOFF = 8  # lightmap gain, alpha cutoff
    LIGHTMAP_UV = 9  # scale, offset
    PAINT = 10
    MORPH = 11
    VAT_SHAPE = 12
    VAT_CLOCK = 13
    OWN_BLOCKS = 14


class BlockSlots(NamedTuple):
    """Where a uniform block of an object's own shader lies in its record."""

    binding: str
    first: int
    slots: int


def block_layout(shader: OwnShader) -> tuple[BlockSlots, ...]:
    layout, first = [], int(Slot.OWN_BLOCKS)
    for binding in sorted(shader.blocks):
        slots = math.ceil(len(shader.blocks[binding]) / _SLOT_BYTES)
        layout.append(BlockSlots(binding, first, slots))
        first += slots
    return tuple(layout)


class ObjectTable(Owner):
    """The texture of per-object records and joint palettes, and the code that animates it."""

    def __init__(self, gpu: Gpu, poser: Poser) -> None:
        super().__init__()
        self._gpu = gpu
        self._instances = instances = poser.scene.instances
        self._nodes = np.array([each.node for each in instances], np.intp)
        # Indices of the instances that ride a moving node, morph, or have a UV or tint track.
        self._carried = np.flatnonzero(poser.moving[self._nodes])
        self._morphed = [i for i, each in enumerate(instances) if _morph_count(each)]
        self._tracked = [i for i, each in enumerate(instances) if each.uv_track or each.tint_track]

        skins = list(dict.fromkeys(each.skin for each in instances if each.skin))
        moving_skins = [skin for skin in skins if poser.moving[skin.joints].any()]
        materials = dict.fromkeys(each.material for each in instances)
        of_material = {material: _material_record(material) for material in materials}
        templates = [of_material[each.material] for each in instances]
        self._allocate(moving_skins, skins, [len(template) for template in templates])

        self._fill_records(poser, templates)
        self._fill_palettes(poser, skins)
        self._offset_blocks: dict[int, tuple[int, Floats]] = {}  # address and array, by its id
        self._offset_count = 0
        self._fill_deformers()

        self._prepare_rig(poser, moving_skins)
        self._prepare_morphs()
        self._prepare_tints()
        self._prepare_uvs()

        self.texture = self._upload(self._slots.view(np.uint32), "u4")
        self._offsets: moderngl.Texture | None = None
        self._time: float | None = None

    def _allocate(self, moving: list[Skin], skins: list[Skin], record_sizes: list[int]) -> None:
        size = 0

        def take(slots: int) -> int:
            nonlocal size
            size += slots
            return size - slots

        self.palettes = {skin: take(4 * len(skin.joints)) for skin in moving}
        self._weights = {  # four to a slot
            index: take(math.ceil(_morph_count(self._instances[index]) / 4))
            for index in self._morphed
        }
        self.records = np.empty(len(record_sizes), np.intp)
        animated = {*self._carried.tolist(), *self._tracked}
        for index in animated:
            self.records[index] = take(record_sizes[index])
        self._moving_rows = math.ceil(size / TABLE_WIDTH)

        for index, slots in enumerate(record_sizes):
            if index not in animated:
                self.records[index] = take(slots)
        for skin in skins:
            if skin not in self.palettes:
                self.palettes[skin] = take(4 * len(skin.joints))
        self._slots = _whole_rows(size + _PALETTE_REACH)

    def _fill_records(self, poser: Poser, templates: list[Floats]) -> None:
        instances = self._instances
        for each, record, template in zip(instances, self.records.tolist(), templates, strict=True):
            self._slots[record : record + len(template)] = template
            if light := each.lightmap:
                self._slots[record + Slot.GAIN_AND_CUTOFF, :3] = light.gain
                self._slots[record + Slot.LIGHTMAP_UV] = (*light.scale, *light.offset)
        self._write_matrices(self.records, poser.start[self._nodes])
        palettes = [self.palettes[each.skin] if each.skin else 0 for each in instances]
        ints = self._slots.view(np.int32)
        ints[self.records + Slot.LINKS, 0] = np.arange(len(instances))
        ints[self.records + Slot.LINKS, 1] = palettes
        ints[self.records + Slot.LINKS, 2] = [
            len(e.skin.joints) if e.skin else 0 for e in instances
        ]

    def _fill_palettes(self, poser: Poser, skins: list[Skin]) -> None:
        for skin in skins:
            addresses = self.palettes[skin] + 4 * np.arange(len(skin.joints))
            self._write_matrices(addresses, poser.start[skin.joints] @ skin.inverse_binds)

    def _fill_deformers(self) -> None:
        ints = self._slots.view(np.int32)
        for index, each in enumerate(self._instances):
            record = self.records[index]
            if index in self._weights and (morphs := each.mesh.morphs) is not None:
                targets, vertices = morphs.shape[:2]
                address = self._place_offsets(morphs)
                ints[record + Slot.MORPH] = address, vertices, targets, self._weights[index]
            if vat := each.vat:
                rows, columns = vat.offsets.shape[:2]
                address = self._place_offsets(vat.offsets)
                ints[record + Slot.VAT_SHAPE] = address, columns, rows, vat.frames
                self._slots[record + Slot.VAT_CLOCK] = _vat_clock(vat)

    def _place_offsets(self, offsets: Floats) -> int:
        if id(offsets) not in self._offset_blocks:
            self._offset_blocks[id(offsets)] = self._offset_count, offsets
            self._offset_count += offsets.shape[0] * offsets.shape[1]
        return self._offset_blocks[id(offsets)][0]

    def _prepare_rig(self, poser: Poser, skins: list[Skin]) -> None:
        """Build one rig for the joints of every moving skin, then the nodes with instances."""
        nodes = np.concatenate([*(skin.joints for skin in skins), self._nodes[self._carried]])
        self._rig = poser.rig(nodes) if len(nodes) else None
        binds = [skin.inverse_binds for skin in skins]
        self._inverse_binds = np.concatenate([np.empty((0, 4, 4)), *binds])

    def _prepare_morphs(self) -> None:
        """Group morph tracks by their number of targets, since a TrackSet has one width."""
        by_targets: dict[int, list[int]] = {}
        for index in self._morphed:
            by_targets.setdefault(_morph_count(self._instances[index]), []).append(index)
        self._morph_tracks: list[tuple[Ints, TrackSet]] = []
        for targets, members in by_targets.items():
            first_floats = 4 * np.array([self._weights[index] for index in members])
            floats = first_floats[:, None] + np.arange(targets)
            tracks = [track for i in members if (track := self._instances[i].morph_weights)]
            self._morph_tracks.append((floats, TrackSet(tracks)))

    def _prepare_tints(self) -> None:
        tracks = {i: track for i in self._tracked if (track := self._instances[i].tint_track)}
        self._tints = TrackSet(list(tracks.values())) if tracks else None
        self._tinted_slots = self.records[list(tracks)] + Slot.COLOUR
        self._material_colours = self._slots[self._tinted_slots]

    def _prepare_uvs(self) -> None:
        tracks = {i: track for i in self._tracked if (track := self._instances[i].uv_track)}
        self._uv_tracks = TrackSet(list(tracks.values())) if tracks else None
        self._uv_rows = self.records[list(tracks)][:, None] + Slot.UV_ROWS + np.arange(2)
        self._material_uvs = np.tile(np.eye(3), (len(tracks), 1, 1))
        self._material_uvs[:, :2] = self._slots[self._uv_rows, :3]

    def advance(self, time: float) -> None:
        """Pose all that moves, and upload it in one piece."""
        if time == self._time or not self._moving_rows:
            return
        self._time = time
        if self._rig:
            worlds, joints = self._rig.worlds(time), len(self._inverse_binds)
            palettes = worlds[:joints] @ self._inverse_binds
            self._slots[: 4 * joints].reshape(-1, 4, 4)[:] = palettes.swapaxes(1, 2)
            self._write_matrices(self.records[self._carried], worlds[joints:])
        for floats, tracks in self._morph_tracks:
            self._slots.reshape(-1)[floats] = tracks.sample(time)
        if self._tints:
            self._slots[self._tinted_slots] = self._material_colours * self._tints.sample(time)
        if self._uv_tracks:
            matrices = self._uv_tracks.sample(time).reshape(-1, 2, 3)
            self._slots[self._uv_rows, :3] = matrices @ self._material_uvs
        rows = self._moving_rows
        self.texture.write(self._slots[: rows * TABLE_WIDTH], viewport=(0, 0, TABLE_WIDTH, rows))

    def paint(self, colours: Floats) -> None:
        self._slots[self.records + Slot.PAINT] = colours
        self.texture.write(self._slots)

    def matrices(self, addresses: Ints) -> Floats:
        """Return the matrices stored at these addresses, as the shader sees them."""
        return self._slots[addresses[:, None] + np.arange(4)].swapaxes(1, 2)

    def offsets(self) -> moderngl.Texture:
        """Return the texture of morph and VAT offsets, made on first use: own shaders need none."""
        if self._offsets is None:
            texels = _whole_rows(self._offset_count + 1)
            for address, offsets in self._offset_blocks.values():
                block = offsets[..., :3].reshape(-1, 3)
                texels[address : address + len(block), :3] = block
            self._offsets = self._upload(texels, "f4")
        return self._offsets

    def _write_matrices(self, addresses: Ints, matrices: Floats) -> None:
        self._slots[addresses[:, None] + np.arange(4)] = matrices.swapaxes(1, 2)

    def _upload(self, slots: Array, dtype: str) -> moderngl.Texture:
        ctx, rows = self._gpu.ctx, len(slots) // TABLE_WIDTH
        if rows > ctx.info["GL_MAX_TEXTURE_SIZE"]:
            raise HslviewError("its animation data is more than this graphics driver can hold")
        texture = self.own(ctx.texture((TABLE_WIDTH, rows), 4, slots, dtype=dtype))
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return texture


def _whole_rows(slots: int) -> Floats:
    """Allocate at least so many zeroed slots, rounded up to whole rows of the texture."""
    return np.zeros((math.ceil(slots / TABLE_WIDTH) * TABLE_WIDTH, 4), np.float32)


def _morph_count(instance: Instance) -> int:
    morphs = instance.mesh.morphs
    return len(morphs) if morphs is not None and instance.morph_weights else 0


def _vat_clock(vat: Vat) -> tuple[float, float, float, float]:
    """Pack a VAT's timing. Rate and frame rate stay apart, to round as the headset does."""
    first_row = min(max(vat.first_row, -(1 << 24)), 1 << 24)
    rate = vat.rate if vat.rate > 0 else 1
    return vat.time_offset, rate, 30 / max(vat.skip, 1), first_row


def _material_record(material: Material) -> Floats:
    layout = block_layout(material.shader) if material.shader else ()
    record = np.zeros((Slot.OWN_BLOCKS + sum(block.slots for block in layout), 4), np.float32)
    record[Slot.COLOUR] = material.colour
    record[Slot.UV_ROWS : Slot.UV_ROWS + 2, :3] = material.uv_transform
    record[Slot.GAIN_AND_CUTOFF, 3] = material.alpha_cutoff or 0
    for binding, first, _ in layout:
        assert material.shader
        data = np.frombuffer(material.shader.blocks[binding], np.uint8)
        record[first:].view(np.uint8).reshape(-1)[: len(data)] = data
    return record
