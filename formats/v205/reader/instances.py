"""The drawn instances of entities that have a Mesh or a Skybox."""

import numpy as np

from hslview.formats.animation import Track
from hslview.formats.findings import Code, Severity, skipping_damage
from hslview.formats.material import Material, RenderState
from hslview.formats.reading import limits
from hslview.formats.reading.json_fields import Fields
from hslview.formats.scene import Instance, Mesh, Node, Scene
from hslview.formats.support.arrays import Floats
from hslview.formats.support.names import UniqueNames
from hslview.formats.v205.assets.layouts import VertexLayout
from hslview.formats.v205.assets.mesh import read_mesh
from hslview.formats.v205.assets.template import nested_objects, read_vector, reference
from hslview.formats.v205.expansion import Expanded, Placed
from hslview.formats.v205.package import Asset, Package
from hslview.formats.v205.reader.geometry import DrawablePart, drawable_parts
from hslview.formats.v205.reader.lighting import EntityLightmap, HomeLighting
from hslview.formats.v205.reader.materials import BoundMaterial, MaterialBinder, MaterialOverrides
from hslview.formats.v205.reader.passes import DrawnPass, not_run
from hslview.formats.v205.reader.rigs import Rig, RigCache
from hslview.formats.v205.reader.textures import TextureCache
from hslview.formats.v205.reader.vat_faults import vat_faults
from hslview.formats.v205.refs import AssetRef

TRANSFORM_IGNORED = Code(
    "skinned-transform-ignored",
    Severity.WARNING,
    "A skinned entity has a Transform, which headsets are reported to ignore when drawing it.",
)
NO_SKINNED_PASS = Code(
    "no-skinned-pass",
    Severity.WARNING,
    "A skinned mesh's shader has no forwardSkinned pass, so the mesh stays in its bind pose.",
)

_SKY_STATE = RenderState(cull=False, depth_write=False)
# A tetrahedron is enough to surround the camera, and a cube texture needs only directions.
_SKY_MESH = Mesh(
    name="sky",
    positions=np.array([(1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)], np.float32),
    triangles=np.array([(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)], np.uint32),
)


class EntityInstancer:
    """Adds each entity's instances to a scene whose first nodes are the entities, in order."""

    def __init__(self, package: Package, scene: Scene, expanded: Expanded) -> None:
        self._package = package
        self._scene = scene
        self._textures = TextureCache(package)
        lighting = HomeLighting(package, self._textures, expanded)
        self._materials = MaterialBinder(package, self._textures, lighting)
        self._not_run: dict[DrawnPass, list[Instance]] = {}
        self._rigs = RigCache(package, scene)
        self._ids = UniqueNames()
        self._morphing: set[tuple[DrawablePart, int]] = set()
        self._morph_offsets = 0
        self.padded_meshes = 0

    def add_mesh(self, entity: Placed, node: int, animator: Fields | None) -> None:
        component = entity.get("Mesh")
        assert component
        ref = reference(component, "mesh")
        parts = self._package.load(ref, self._load_mesh, "mesh", entity.name or None)
        if parts:
            self.add_parts(entity, node, parts, animator)

    def add_parts(
        self, entity: Placed, node: int, parts: list[DrawablePart], animator: Fields | None
    ) -> None:
        limits.INSTANCES.check(len(self._scene.instances) + len(parts))
        name = entity.name or parts[0].mesh.name or "mesh"
        rig = self._rigs.get(animator, name) if animator and parts[0].palette else None
        lightmap = self._lightmap(entity.get("Mesh"), name)
        overrides = _overrides(entity, posed=rig is not None, lightmap=lightmap)
        listed = entity.get("Material")
        materials = dict(enumerate(listed.array("materials"))) if listed else {}
        for part in parts:
            ref = AssetRef.from_json(materials.get(part.number))
            bound = self._materials.get(ref, part.material, overrides, name)
            instance = _instance(name, node, part, bound, lightmap)
            if bound.morph:
                self._morph(instance, part, *bound.morph)
            instance.id = self._ids.take(name)
            if rig and part.palette:
                self._skin(instance, rig, part, bound)
            if instance.vat:
                overridden = bool(overrides.constants)
                faults = vat_faults(instance, part.layout, bound.drawn, overridden=overridden)
                self._package.findings += faults
            if bound.drawn and bound.drawn.refusal:
                self._not_run.setdefault(bound.drawn, []).append(instance)
            self.padded_meshes += part.had_padding
            self._scene.instances.append(instance)
            entity.instances[part.number] = instance

    def _morph(
        self, instance: Instance, part: DrawablePart, records: Floats, weights: Track
    ) -> None:
        if (part, id(records)) not in self._morphing:
            self._morphing.add((part, id(records)))
            self._morph_offsets += len(part.mesh.positions) * records.shape[1]
        limits.MORPH_OFFSETS.check(self._morph_offsets)
        with skipping_damage(self._package.findings, "its morph targets", instance.name):
            instance.mesh, instance.morph_weights = part.with_morphs(records), weights

    def finish(self) -> None:
        if self._not_run:
            self._package.findings.append(not_run(self._not_run))

    def _skin(self, instance: Instance, rig: Rig, part: DrawablePart, bound: BoundMaterial) -> None:
        drawn, findings = bound.drawn, self._package.findings
        if drawn and not drawn.skins:
            findings.append(NO_SKINNED_PASS(f"{drawn.name} cannot skin it", instance))
            return
        last_derived = drawn is not None and drawn.version < 4
        instance.skin = self._rigs.skin(rig, part, last_derived=last_derived, user=instance.name)
        own = self._scene.nodes[instance.node]
        instance.node = own.parent
        if not _is_identity(own):
            message = "its own Transform is ignored; the placement belongs in the joints"
            findings.append(TRANSFORM_IGNORED(message, instance))

    def _lightmap(self, mesh: Fields | None, user: str) -> EntityLightmap | None:
        if mesh is None or len(mesh.raw) == 1:
            return None
        # It is not known how deep the lightmap's fields lie.
        items = (item for _, each in nested_objects(mesh.raw) for item in each.items())
        found = Fields(dict(items), mesh.path)
        texture = self._textures.get(reference(found, "lightMapTexture"), user)
        if texture is None:
            return None
        scale = read_vector(found, "lightmapUvScale", (1, 1))
        offset = read_vector(found, "lightmapUvOffset", (0, 0))
        return EntityLightmap(texture, tuple(scale.tolist()), tuple(offset.tolist()))

    def add_sky(self, entity: Placed, node: int, skybox: Fields) -> None:
        name = entity.name or "sky"
        ref, mesh_ref = reference(skybox, "colorTexture"), reference(skybox, "skyboxMesh")
        if mesh_ref and not ref:  # with neither, it only supplies reflections
            ref = reference(skybox, "reflectionMap")
        texture = self._textures.get(ref, name)
        if texture is None:
            return
        parts = self._package.load(mesh_ref, self._load_mesh, "mesh", name)
        material = Material(name=name, texture=texture, state=_SKY_STATE)
        for mesh in [part.without_colours() for part in parts] if parts else [_SKY_MESH]:
            sky = Instance(name=name, mesh=mesh, material=material, node=node, sky=True)
            sky.id = self._ids.take(name)
            self._scene.instances.append(sky)
            entity.instances[-1 - len(entity.instances)] = sky

    def _load_mesh(self, asset: Asset) -> list[DrawablePart]:
        return drawable_parts(self._package.parsed(asset, read_mesh), asset.name)


def _instance(
    name: str, node: int, part: DrawablePart, bound: BoundMaterial, own: EntityLightmap | None
) -> Instance:
    mesh, layout = part.mesh, bound.drawn and bound.drawn.layout
    if bound.morph:  # the colour bytes number the vertex
        mesh = part.without_colours()
    elif bound.uv2_unit:
        mesh = part.without_colours(bound.uv2_unit)
    elif mesh.colours is not None and layout and not _reads_colours(layout):
        mesh = part.without_colours()
    shader = bound.material.shader
    takes_own = not shader or shader.lightmap
    lightmap = own.to_model() if own and takes_own else bound.lightmap
    return Instance(
        name=name,
        mesh=mesh,
        material=bound.material,
        node=node,
        vat=bound.vat,
        uv_track=bound.uv_track,
        tint_track=bound.tint_track,
        lightmap=None if mesh.uv2 is None else lightmap,
        sky=bound.drawn is not None and bound.drawn.draws_sky,
    )


def _reads_colours(layout: VertexLayout) -> bool:
    return any(attribute.name == "colours" for attribute in layout.attributes)


def _overrides(
    entity: Placed, *, posed: bool, lightmap: EntityLightmap | None
) -> MaterialOverrides:
    constants, textures = [], []
    for owner in filter(None, map(entity.get, ("Material", "MaterialPropertyOverrides"))):
        for each in (wrapper.child("data") for wrapper in owner.items("constantParameters")):
            value = read_vector(each, "value", (0, 0, 0, 0))
            constants.append((each.text("parameterName"), tuple(value.tolist())))
        for each in (wrapper.child("data") for wrapper in owner.items("textureParameters")):
            textures.append((each.text("parameterName"), reference(each, "texture")))
    return MaterialOverrides(posed, tuple(constants), tuple(textures), lightmap)


def _is_identity(node: Node) -> bool:
    strays = np.concatenate([node.translation, node.rotation[:3], node.scale - 1])
    return bool(np.abs(strays).max() < 1e-6)
