"""Writing a shape as the meshes, skeletons, clips and VATs of one entity or, if large, several."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hslview.cook.cache import Cache, content_key
from hslview.cook.motion.joints import Joints
from hslview.cook.motion.morph import BakedMorph
from hslview.cook.motion.shape import Shape
from hslview.cook.motion.vat import BakedVat
from hslview.cook.records import to_record
from hslview.cook.shaders import Feature
from hslview.cook.shaders.container import layout
from hslview.cook.write.attributes import colour_bytes, map_uvs, split_colours
from hslview.cook.write.materials import DATA_LABEL, LIGHTMAP_UNIT, MaterialPlan, MaterialWriter
from hslview.cook.write.splitting import Quota, runs
from hslview.cook.write.store import Store
from hslview.cook.write.textures import data_texture, record_texture
from hslview.formats.geometry.transforms import to_quaternions
from hslview.formats.headset import (
    MOST_BONES,
    MOST_SKINNED_VERTICES,
    MOST_VAT_COLUMNS,
    MOST_VERTICES,
)
from hslview.formats.scene import Instance
from hslview.formats.support.arrays import Array, Floats, Ints, halves
from hslview.formats.tolerance import uv_tolerance
from hslview.formats.v205.assets import hzan
from hslview.formats.v205.assets.layouts import VertexLayout
from hslview.formats.v205.assets.mesh import build_mesh, write_mesh
from hslview.formats.v205.refs import AssetRef, AssetType

_CACHED_VERTICES = 500  # a smaller mesh is written sooner than it is found in the cache


@dataclass(frozen=True, eq=False, kw_only=True)
class EntityAssets:
    """The assets of one entity."""

    mesh: AssetRef
    material: AssetRef
    skeleton: AssetRef | None = None
    clip: AssetRef | None = None
    offsets: AssetRef | None = None  # the texture of its VAT or its morph targets
    weights: AssetRef | None = None  # the texture of its morph weights
    bounds: Floats | None = None  # (2, 3), around all of its motion

    @property
    def motion(self) -> list[AssetRef]:
        return [each for each in (self.skeleton, self.clip, self.offsets, self.weights) if each]

    @property
    def assets(self) -> list[AssetRef]:
        return [self.mesh, self.material, *self.motion]


@dataclass(frozen=True, eq=False)
class WrittenShape:
    entities: list[EntityAssets]
    plan: MaterialPlan
    uv_loss: float  # as a share of the tolerance


class MeshWriter:
    def __init__(self, store: Store, materials: MaterialWriter, cache: Cache) -> None:
        self._store, self._materials, self._cache = store, materials, cache
        # Each holds its shape, so that no other array can come by the id of one of its own.
        self._written: dict[Hashable, tuple[Shape, WrittenShape]] = {}
        self._rigs: dict[Joints, tuple[AssetRef, AssetRef, list[str]]] = {}
        self._skeletons: dict[str, int] = {}  # the number of each, by the tag of its content

    def write(self, instance: Instance, shape: Shape) -> WrittenShape:
        """Write a shape. Copies share its meshes, even if each plays in its own time."""
        plan = self._materials.plan(instance, shape)
        offsets = shape.vat.offsets if shape.vat else shape.morph and shape.morph.targets
        key = (id(shape.positions), id(offsets), shape.skin, plan, instance.mirrored)
        if key not in self._written:
            self._written[key] = shape, self._write(instance, shape, plan)
        first, written = self._written[key]
        if shape.offsets is first.offsets:
            return written
        # An entity's own material outranks the one in its mesh.
        entities = [
            replace(each, **self._material(instance, shape, plan, each.offsets)[1])
            for each in written.entities
        ]
        return replace(written, entities=entities)

    def _write(self, instance: Instance, shape: Shape, plan: MaterialPlan) -> WrittenShape:
        mapping = map_uvs(shape.mesh, instance)
        origin = np.arange(len(mapping.uv)) if mapping.origin is None else mapping.origin
        triangles = mapping.triangles[:, ::-1] if instance.mirrored else mapping.triangles
        most = MOST_SKINNED_VERTICES if shape.skin else MOST_VERTICES
        quotas = [Quota(np.arange(len(origin))[:, None], most)]
        if shape.skin:
            quotas.append(Quota(shape.skin.bones[origin], MOST_BONES))
        if shape.vat:
            quotas.append(Quota(shape.vat.columns[origin, None], MOST_VAT_COLUMNS))

        shared, lightmap_loss = _surface_arrays(instance, shape, plan)
        entities = []
        for run in runs(triangles, quotas):
            kept, corners = np.arange(len(origin)), run
            if len(run) < len(triangles):
                kept, corners = np.unique(run, return_inverse=True)
            corners = corners.reshape(-1, 3)
            if plan.borrowed and plan.borrowed.culls and not instance.material.state.cull:
                corners = np.stack([corners, corners[:, ::-1]], axis=1).reshape(-1, 3)
            arrays = {name: array.take(origin[kept], axis=0) for name, array in shared.items()}
            arrays["uv"] = mapping.uv.take(kept, axis=0)
            entities.append(self._entity(instance, shape, plan, origin[kept], arrays, corners))
        return WrittenShape(entities, plan, max(mapping.loss, lightmap_loss))

    def _entity(
        self,
        instance: Instance,
        shape: Shape,
        plan: MaterialPlan,
        vertices: Ints,
        arrays: dict[str, Array],
        triangles: Ints,
    ) -> EntityAssets:
        name = instance.name
        offsets = skeleton = clip = bounds = None
        palette: list[str] = []
        if baked := shape.offsets:
            data = _offset_texture(baked, vertices, arrays)
            offsets = self._store.add(AssetType.TEXTURE, data, DATA_LABEL, name=name)
            low, high = arrays["positions"] + baked.extents[:, vertices]
            bounds = np.array([low.min(axis=0), high.max(axis=0)])
        if skin := shape.skin:
            bones, arrays["joints"] = np.unique(skin.bones[vertices], return_inverse=True)
            arrays["joints"] = arrays["joints"].reshape(-1, 4)
            arrays["weights"] = skin.weights[vertices]
            # All meshes on a rig play its one clip, unless it is larger than any known to load.
            whole = skin.joints.bone_count <= MOST_BONES
            joints = skin.joints if whole else skin.joints.subset(bones)
            if joints not in self._rigs:
                self._rigs[joints] = self._rig(joints, name)
            skeleton, clip, (root, *names) = self._rigs[joints]
            palette = [names[bone] for bone in bones] if whole else names
            if len(palette) == 1:
                # No palette of one slot is known to load. As in Meta's meshes, the root takes
                # slot 0, which vertices name at weight 0.
                palette.insert(0, root)
                arrays["joints"][:, 0] = 1
            posed = skin.bounds[bones].reshape(-1, 3) * skin.joints.zoom + skin.joints.shift
            every = np.concatenate([posed, arrays["positions"]])
            bounds = np.array([every.min(axis=0), every.max(axis=0)])
        if plan.packs_second_uv:
            arrays["colours"] = arrays["uv2"].astype("<u2").view(np.uint8)

        material, refs = self._material(instance, shape, plan, offsets)
        box = None if bounds is None else bounds.ravel().tolist()
        mesh = self._mesh_file(layout(plan.features), arrays, triangles, material, palette, box)
        return EntityAssets(
            mesh=self._store.add(AssetType.MESH, mesh, name=name),
            skeleton=skeleton,
            clip=clip,
            offsets=offsets,
            bounds=bounds,
            **refs,
        )

    def _material(
        self, instance: Instance, shape: Shape, plan: MaterialPlan, offsets: AssetRef | None
    ) -> tuple[bytes, dict[str, Any]]:
        """Store a material and the weights that it plays. Return it, and the entity's fields."""
        weights = None
        if shape.morph:
            data = record_texture(shape.morph.weights)
            weights = self._store.add(AssetType.TEXTURE, data, DATA_LABEL, name=instance.name)
        data = self._materials.file(plan, shape, offsets, weights)
        name = instance.material.name or instance.name
        stored = self._store.add(AssetType.MATERIAL, data, name=name)
        return data, {"material": stored, "weights": weights}

    def _mesh_file(
        self,
        vertex_layout: VertexLayout,
        arrays: dict[str, Array],
        triangles: Ints,
        material: bytes,
        palette: list[str],
        box: list[float] | None,
    ) -> bytes:
        def build() -> bytes:
            mesh = build_mesh(
                vertex_layout, arrays, triangles, material=material, joint_names=palette, bounds=box
            )
            return write_mesh(mesh)

        if len(arrays["positions"]) < _CACHED_VERTICES:
            return build()
        record = to_record((vertex_layout.id, arrays, triangles, palette, box))
        return self._cache.made(content_key(material, *record), build)

    def _rig(self, joints: Joints, name: str) -> tuple[AssetRef, AssetRef, list[str]]:
        """Store a skeleton and its clip. Return both, and the names of the root and the bones."""
        parents, leaves = joints.hierarchy()
        count, bones = len(parents), slice(1, 1 + joints.bone_count)
        translations, rotations = np.zeros((count, 3)), np.tile([0.0, 0, 0, 1], (count, 1))
        translations[bones], rotations[bones] = joints.bind.pivots, to_quaternions(joints.bind.axes)
        # Names must differ between skeletons, and a skeleton may serve only one clip.
        tag = content_key(joints.encoded, translations.tobytes(), rotations.tobytes())[:10]
        names = [f"j{index}_{tag}" for index in range(count)]
        skeleton = hzan.SkeletonAsset(
            name=f"Skeleton_{self._skeletons.setdefault(tag, len(self._skeletons))}",
            names=names,
            parents=parents,
            translations=translations,
            rotations=rotations,
            scales=np.ones(count),
        )
        clip = hzan.ClipAsset(joint_count=count, tracks=joints.encoded)
        return (
            self._store.add(AssetType.SKELETON, hzan.write_skeleton(skeleton), name=name),
            self._store.add(AssetType.CLIP, hzan.write_clip(clip), name=name),
            [names[leaf] for leaf in (0, *leaves)],
        )


def _offset_texture(
    baked: BakedVat | BakedMorph, vertices: Ints, arrays: dict[str, Array]
) -> bytes:
    """Write the texture that moves these vertices, and put each one's place in it in `arrays`."""
    if isinstance(baked, BakedVat):
        columns, column = np.unique(baked.columns[vertices], return_inverse=True)
        texels = np.ones((baked.frames, len(columns), 4), np.float16)
        texels[..., :3] = baked.offsets[:, columns]
        arrays["uv2"] = np.stack([column, np.zeros_like(column)], axis=1)
        return data_texture(texels)
    kinds = baked.columns[vertices].astype(np.int64) << 32 | arrays["colours"].view("<u4")[:, 0]
    _, first, record = np.unique(kinds, return_index=True, return_inverse=True)
    records = np.ones((len(first), 1 + len(baked.targets), 4), np.float16)
    records[:, 0] = arrays["colours"][first] / 255
    records[:, 1:, :3] = baked.targets[:, baked.columns[vertices[first]]].swapaxes(0, 1)
    # Blue and alpha stay full, for programs that show the bytes as a colour.
    arrays["colours"] = (record | 0xFFFF0000).astype("<u4")[:, None].view(np.uint8)
    return record_texture(records)


def _surface_arrays(
    instance: Instance, shape: Shape, plan: MaterialPlan
) -> tuple[dict[str, Array], float]:
    """Return positions, colours and lightmap UVs, and those UVs' error as a share of tolerance."""
    mesh, lightmap = shape.mesh, instance.lightmap
    varying = split_colours(mesh)[1]
    colours = colour_bytes(plan.vertex_factor * (1 if varying is None else varying))
    arrays: dict[str, Array] = {
        "positions": shape.positions,
        "colours": np.broadcast_to(colours, (len(shape.positions), 4)),
    }
    if not lightmap or mesh.uv2 is None or Feature.LIGHTMAP not in plan.features:
        return arrays, 0
    exact = mesh.uv2 * lightmap.scale + lightmap.offset
    exact -= np.floor(exact.min(axis=0) + 1e-3)
    if plan.packs_second_uv:
        arrays["uv2"] = np.rint(exact.clip(0, 1) * LIGHTMAP_UNIT)
        stored: Floats = arrays["uv2"] / LIGHTMAP_UNIT
    else:
        stored = arrays["uv2"] = halves(exact)
    allowed = uv_tolerance(lightmap.texture.width, lightmap.texture.height)
    return arrays, float((np.abs(stored - exact) / allowed).max())


def zoomed(shape: Shape, zoom: float, eye: Floats) -> Shape:
    """The shape scaled about the eye."""
    if zoom == 1:
        return shape
    shift = eye * (1 - zoom)
    if skin := shape.skin:
        return replace(shape, skin=replace(skin, joints=skin.joints.zoomed(zoom, tuple(shift))))
    placed = shape.placement
    placed = replace(
        placed, translation=placed.translation * zoom + shift, scale=placed.scale * zoom
    )
    return replace(shape, placement=placed)
