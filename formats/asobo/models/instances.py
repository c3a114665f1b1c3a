"""From a Lod_Z, Skin_Z, Mesh_Z, RotShape_Z or Surface_Z to instances of the scene."""

from dataclasses import dataclass, field, replace

from hslview.formats.animation import Channel, Clip, Track
from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.names import name_hash
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.asobo.library import APPROXIMATED, NOT_SHOWN, Library
from hslview.formats.asobo.models import material_animation, materials, skeletons
from hslview.formats.asobo.models.clips import ClipBinder, UnboundClip
from hslview.formats.asobo.models.material_animation import AnimatedMaterial
from hslview.formats.asobo.models.meshes import DecodedMesh, MeshPiece, read_mesh
from hslview.formats.asobo.models.shapes import read_billboards, read_surface, unrotated
from hslview.formats.errors import FormatError
from hslview.formats.geometry.transforms import mirrors
from hslview.formats.material import Material
from hslview.formats.reading import limits
from hslview.formats.scene import Collider, Instance, Node, Scene, Skin
from hslview.formats.support.arrays import Floats

_SHAPE_READERS = {"Mesh_Z": read_mesh, "RotShape_Z": read_billboards, "Surface_Z": read_surface}
MODEL_CLASSES = ("Lod_Z", "Skin_Z", *_SHAPE_READERS)

# The rider's skin holds every head, chest and pair of legs that a player can choose.
_ALTERNATIVES = {
    name_hash(f"{part}{n}"): part for part in ("Head", "Chest", "Legs") for n in range(1, 10)
}


@dataclass(eq=False)
class UnplacedInstance:
    """An instance that has no place yet."""

    instance: Instance
    visibility: list[tuple[Clip, Track]] = field(default_factory=list)
    pivots: Floats | None = None  # see `MeshPiece`
    collision_only: bool = False


@dataclass(eq=False)
class _SkinBinding:
    skeleton: skeletons.Skeleton
    skin: Skin
    clips: list[tuple[Clip, UnboundClip]]


class Models:
    def __init__(self, library: Library, scene: Scene) -> None:
        self.library, self.scene = library, scene
        self._indices: dict[int, materials.MaterialIndex] = {}
        self._clips = ClipBinder(library, scene)
        self._plain = AnimatedMaterial(Material())
        self._two_sided: dict[Material, Material] = {}

    def parts(self, stored: StoredObject | None, vehicle: int = 0) -> list[UnplacedInstance]:
        """Return the instances that an object draws, in the livery listed for `vehicle`."""
        return self.library.make(self._parts, stored, vehicle, ()) or []

    def place(self, parts: list[UnplacedInstance], name: str, node: int, world: Floats) -> None:
        """Add parts to the scene, at a node whose world matrix is `world`."""
        self.library.spend(limits.INSTANCES, len(parts))
        mirrored = mirrors(world)
        for part in parts:
            mesh = part.instance.mesh
            if part.collision_only:
                collider = Collider(name=name, shape="mesh", matrix=world, mesh=mesh)
                self.scene.colliders.append(collider)
                continue
            if part.pivots is not None:
                self.library.spend(limits.SCENE_VERTICES, len(part.pivots))
                mesh = unrotated(mesh, part.pivots, world)
            instance = replace(part.instance, name=name, mesh=mesh, node=node, mirrored=mirrored)
            if part.visibility:
                # The model has no visibility channel, so a node of its own is scaled to nothing.
                instance.node = len(self.scene.nodes)
                self.scene.nodes.append(Node(name=name, parent=node))
                for clip, track in part.visibility:
                    self._clips.add(clip, Channel(instance.node, "scale", track))
            self.scene.instances.append(instance)

    @property
    def _index(self) -> materials.MaterialIndex:
        """Return the material index of the files that are open now; following an id opens more."""
        fresh = materials.MaterialIndex(self.library)
        return self._indices.setdefault(len(self.library.files), fresh)

    def _parts(
        self, library: Library, stored: StoredObject, vehicle: int, clips: tuple[int, ...]
    ) -> list[UnplacedInstance]:
        if stored.kind == "Lod_Z":
            lod, level = library.fields(stored), finest_level(library, stored)
            listed = () if not lod or lod["clips"] is None else lod["clips"]["animation"].tolist()
            return library.make(self._parts, level, vehicle, tuple(listed)) or []
        if stored.kind == "Skin_Z":
            return self._skin_parts(stored, vehicle, clips)
        if stored.kind == "Particles_Z":
            library.note(NOT_SHOWN, "particles are not drawn", library.label(stored))
            return []
        parts = []
        for piece in self._shape(stored).pieces:
            if instance := self._instance(piece, library.find(piece.material), vehicle):
                parts.append(UnplacedInstance(instance, pivots=piece.pivots))
            elif stored.kind == "Surface_Z":
                library.note(NOT_SHOWN, "these surfaces are for collision only", piece.mesh.name)
                unseen = Instance(name=piece.mesh.name, mesh=piece.mesh, material=Material())
                parts.append(UnplacedInstance(unseen, collision_only=True))
            else:
                library.note(NOT_SHOWN, "a material marks these as not drawn", piece.mesh.name)
        return parts

    def _shape(self, stored: StoredObject) -> DecodedMesh:
        shape = self.library.make(_SHAPE_READERS[stored.kind], stored) or DecodedMesh([], [])
        self.library.spend(limits.VERTEX_GROUPS, len(shape.pieces))
        return shape

    def _skin_parts(
        self, stored: StoredObject, vehicle: int, clips: tuple[int, ...]
    ) -> list[UnplacedInstance]:
        library, skin = self.library, stored.fields()
        if len(skin["groups"]) != len(skin["meshes"]):
            raise FormatError(
                f"it has palettes for {len(skin['groups'])} of {len(skin['meshes'])} meshes"
            )
        rig = library.make(self._rig, library.find(skin["data"], "Skel_Z"), clips)
        parts: list[UnplacedInstance] = []
        chosen: dict[str, StoredObject] = {}
        for mesh_id, records in zip(skin["meshes"].tolist(), skin["groups"], strict=True):
            if not (mesh := library.find(mesh_id, "Mesh_Z")):
                continue
            kind = _ALTERNATIVES.get(mesh.link_name)
            if kind and chosen.setdefault(kind, mesh) is not mesh:
                library.note(
                    NOT_SHOWN,
                    "only the first of a skin's alternatives is drawn",
                    library.label(mesh),
                )
            else:
                parts += self._skinned_mesh(mesh, records, rig, vehicle)
        return parts

    def _rig(
        self, library: Library, stored: StoredObject, clips: tuple[int, ...]
    ) -> _SkinBinding | None:
        skeleton = library.make(skeletons.read_skeleton, stored)
        if skeleton is None:
            return None
        library.spend(limits.NODES, len(skeleton.nodes))
        skin = skeletons.add_joints(self.scene, skeleton)
        joints = {name: int(skin.joints[bone]) for name, bone in skeleton.by_name.items()}
        return _SkinBinding(skeleton, skin, self._clips.offer(list(clips), joints))

    def _skinned_mesh(
        self, stored: StoredObject, records: list[Fields], rig: _SkinBinding | None, vehicle: int
    ) -> list[UnplacedInstance]:
        library, shape = self.library, self._shape(stored)
        palettes = list(skeletons.palettes(records))
        own = {each.link_name: each for each in map(library.find, shape.materials) if each}
        visibility = [
            (clip, motion.visibility[stored.link_name])
            for clip, motion in (rig.clips if rig else ())
            if stored.link_name in motion.visibility
        ]
        parts = []
        for piece in shape.pieces:
            listed = piece.group < len(records)
            named = records[piece.group]["material"] if listed else 0
            material = named and (own.get(named) or self._index.by_link_name.get(named))
            instance = self._instance(piece, material or library.find(piece.material), vehicle)
            if instance and rig and piece.weights is not None:
                self._bind(instance, piece, palettes[piece.group] if listed else [], rig)
            if instance:
                parts.append(UnplacedInstance(instance, visibility))
        return parts

    def _bind(
        self, instance: Instance, piece: MeshPiece, palette: list[int], rig: _SkinBinding
    ) -> None:
        self.library.spend(limits.SCENE_VERTICES, len(piece.mesh.positions))
        instance.mesh, complete = skeletons.bound(piece, palette, rig.skeleton)
        instance.skin = rig.skin
        if not complete:
            what = "vertices of a bone that the skeleton lacks stay where they are"
            self.library.note(APPROXIMATED, what, piece.mesh.name)

    def _instance(
        self, piece: MeshPiece, source: StoredObject | None, vehicle: int
    ) -> Instance | None:
        """Make an instance of a mesh piece, or None if its material is hidden."""
        library, mesh = self.library, piece.mesh
        animated = library.make(self._animated_material, source, vehicle) or self._plain
        if animated.hidden:
            return None
        if animated.frames and mesh.uv is not None:
            span = material_animation.v_range(animated, mesh.uv)
            animated = library.make(material_animation.flipped, source, animated, *span) or animated
        material = animated.material
        if piece.two_sided and material.state.cull:
            both = replace(material, state=replace(material.state, cull=False))
            material = self._two_sided.setdefault(material, both)
        return Instance(
            name=mesh.name,
            mesh=mesh,
            material=material,
            uv_track=animated.uv_track,
            tint_track=animated.tint_track,
        )

    def _animated_material(
        self, library: Library, stored: StoredObject, vehicle: int
    ) -> AnimatedMaterial | None:
        if stored.kind == "MaterialAnim_Z":
            fields = library.fields(stored)
            animation: StoredObject | None = stored
            source = library.find(fields["material"], "Material_Z") if fields else None
        else:
            animation = self._index.animations.get(stored.id)
            source = library.find(stored.id, "Material_Z")
        if source is None:
            return None
        still = library.make(materials.read_material, source, self._index.livery(source, vehicle))
        if still is None:
            return None
        if not materials.is_drawn(source.fields()):
            return AnimatedMaterial(still, hidden=True)
        return library.make(
            material_animation.animate, animation, still, source
        ) or AnimatedMaterial(still)


def finest_level(library: Library, lod: StoredObject) -> StoredObject | None:
    fields = library.fields(lod)
    if not fields or not len(fields["levels"]):
        return None
    return library.find(int(fields["levels"][0]), "Skin_Z", "Particles_Z", *_SHAPE_READERS)
