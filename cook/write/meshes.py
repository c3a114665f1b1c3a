"""Writing a shape as the meshes, skeletons, clips and VATs of one entity or, if large, several."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from hslview.cook.cache import content_key
from hslview.cook.motion.joints import Joints
from hslview.cook.motion.shape import Shape
from hslview.cook.shaders import Feature
from hslview.cook.shaders.container import layout
from hslview.cook.write.attributes import colour_bytes, map_uvs, split_colours
from hslview.cook.write.materials import DATA_LABEL, LIGHTMAP_UNIT, MaterialPlan, MaterialWriter
from hslview.cook.write.splitting import Quota, runs
from hslview.cook.write.store import Store
from hslview.cook.write.textures import data_texture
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
from hslview.formats.v205.assets.mesh import build_mesh, write_mesh
from hslview.formats.v205.refs import AssetRef, AssetType


@dataclass(frozen=True, eq=False, kw_only=True)
class EntityAssets:
    """The assets of one entity."""

    mesh: AssetRef
    material: AssetRef
    skeleton: AssetRef | None = None
    clip: AssetRef | None = None
    vat: AssetRef | None = None
    bounds: Floats | None = None  # (2, 3), around all of its motion

    @property
    def assets(self) -> list[AssetRef]:
        return [r for r in (self.mesh, self.material, self.skeleton, self.clip, self.vat) if r]


@dataclass(frozen=True, eq=False)
class WrittenShape:
    entities: list[EntityAssets]
    plan: MaterialPlan
    uv_loss: float  # as a share of the tolerance


class MeshWriter:
    def __init__(self, store: Store, materials: MaterialWriter) -> None:
        self._store, self._materials = store, materials
        # Each holds its shape's positions, so that no other array can come by their id.
        self._written: dict[Hashable, tuple[Floats, WrittenShape]] = {}
        self._skeletons: dict[str, int] = {}  # the number of each, by the tag of its content

    def write(self, instance: Instance, shape: Shape) -> WrittenShape:
        plan = self._materials.plan(instance, shape)
        key = (id(shape.positions), plan, instance.mirrored)
        if shape.skin or shape.vat:
            return self._write(instance, shape, plan)
        if key not in self._written:
            self._written[key] = shape.positions, self._write(instance, shape, plan)
        return self._written[key][1]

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
        vat = skeleton = clip = bounds = None
        palette: list[str] = []
        if baked := shape.vat:
            columns, column = np.unique(baked.columns[vertices], return_inverse=True)
            texels = np.ones((len(baked.offsets), len(columns), 4), np.float16)
            texels[..., :3] = baked.offsets[:, columns]
            data = data_texture(texels)
            vat = baked.stored, self._store.add(AssetType.TEXTURE, data, DATA_LABEL, name=name)
            arrays["uv2"] = np.stack([column, np.zeros_like(column)], axis=1)
            low, high = arrays["positions"] + baked.extents[:, vertices]
            bounds = np.array([low.min(axis=0), high.max(axis=0)])
        if skin := shape.skin:
            bones, arrays["joints"] = np.unique(skin.bones[vertices], return_inverse=True)
            arrays["joints"] = arrays["joints"].reshape(-1, 4)
            arrays["weights"] = skin.weights[vertices]
            skeleton, clip, (root, *palette) = self._rig(skin.joints.subset(bones), name)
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

        material = self._materials.file(plan, vat)
        box = None if bounds is None else bounds.ravel().tolist()
        mesh = build_mesh(
            layout(plan.features),
            arrays,
            triangles,
            material=material,
            joint_names=palette,
            bounds=box,
        )
        return EntityAssets(
            mesh=self._store.add(AssetType.MESH, write_mesh(mesh), name=name),
            material=self._store.add(
                AssetType.MATERIAL, material, name=instance.material.name or name
            ),
            skeleton=skeleton,
            clip=clip,
            vat=vat[1] if vat else None,
            bounds=bounds,
        )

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
        joints = replace(skin.joints, zoom=zoom, shift=tuple(shift))
        return replace(shape, skin=replace(skin, joints=joints))
    placed = shape.placement
    placed = replace(
        placed, translation=placed.translation * zoom + shift, scale=placed.scale * zoom
    )
    return replace(shape, placement=placed)
