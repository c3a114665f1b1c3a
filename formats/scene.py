"""The scene model: what every reader makes, and all that the viewer and the cook know.

Space is right-handed, +Y up, in metres. Arrays may be read-only views of a file's bytes, and
meshes, materials, textures and skins are shared by identity, so treat them as constant.

A reader guarantees that numbers are finite, that indices are in range, that a mesh has a triangle,
that its arrays are equally long, and that a node's parent comes before it.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

import numpy as np

from hslview.formats.animation import Clip, Track
from hslview.formats.findings import Finding
from hslview.formats.material import Material
from hslview.formats.support.arrays import Array, Floats, Ints
from hslview.formats.support.names import UniqueNames
from hslview.formats.texture import Texture

ROOT = -1  # as a node index: no node, the identity transform
EYE_HEIGHT = 1.6


@dataclass(eq=False, kw_only=True)
class Node:
    name: str = ""
    parent: int = ROOT
    translation: Floats = field(default_factory=lambda: np.zeros(3))
    rotation: Floats = field(default_factory=lambda: np.array([0.0, 0.0, 0.0, 1.0]))  # x y z w
    scale: Floats = field(default_factory=lambda: np.ones(3))
    matrix: Floats | None = None  # (4, 4); stands in for the three above and their channels


@dataclass(eq=False, kw_only=True)
class Mesh:
    name: str = ""
    positions: Floats  # (n, 3) f32
    triangles: Ints  # (m, 3) u32
    uv: Floats | None = None  # (n, 2) f32; (0, 0) is the top left of the texture
    uv2: Floats | None = None  # (n, 2) f32: lightmap coordinates, or the VAT column in x
    colours: Floats | None = None  # (n, 4) f32, linear
    joints: Ints | None = None  # (n, 4) u16 slots of the skin; all four exist, even at weight 0
    weights: Floats | None = None  # (n, 4) f32; they sum to 1 unless the skin derives one
    morphs: Floats | None = None  # (targets, n, 3) f32 offsets
    extra: dict[str, Floats] = field(default_factory=dict)  # "normal", "tangent", "uv3", "uv4"

    def attribute(self, name: str) -> Array | None:
        """A per-vertex array by the name of its field, or by its key in `extra`."""
        return self.extra.get(name, getattr(self, name, None))

    @cached_property
    def used(self) -> Ints:
        """The vertices that triangles refer to, in rising order."""
        referred = np.zeros(len(self.positions), bool)
        referred[self.triangles.ravel()] = True
        return np.flatnonzero(referred)


@dataclass(eq=False, kw_only=True)
class Skin:
    """A skinned mesh's joints: slot i moves a vertex by world(joints[i]) · inverse_binds[i]."""

    joints: Ints  # (j,) node indices, or ROOT
    inverse_binds: Floats  # (j, 4, 4)
    # The headset ignores one stored weight, 0 or 3, and uses 1 minus the others in its place.
    derived_weight: Literal[0, 3] | None = None


@dataclass(eq=False, kw_only=True)
class Vat:
    """A vertex animation texture, with the constants of the headset's shader as stored."""

    offsets: Floats  # (rows, columns, 3 or more), in model space; shared by identity
    tracks: int = 1
    track: float = 0
    skip: int = 1
    rate: float = 1
    time_offset: float = 0

    @property
    def frames(self) -> int:
        return max(len(self.offsets) // max(self.tracks, 1), 1)

    @property
    def frames_per_second(self) -> float:
        return (self.rate if self.rate > 0 else 1) * 30 / max(self.skip, 1)

    @property
    def first_row(self) -> int:
        return int(self.track) * self.frames

    @property
    def loop(self) -> float:
        return self.frames / self.frames_per_second


@dataclass(eq=False, kw_only=True)
class Lightmap:
    """Baked light, which multiplies the colour by gain × texture(uv2 · scale + offset)."""

    texture: Texture
    gain: Floats = field(default_factory=lambda: np.ones(3))
    scale: Floats = field(default_factory=lambda: np.ones(2))
    offset: Floats = field(default_factory=lambda: np.zeros(2))


@dataclass(eq=False, kw_only=True)
class Instance:
    """One drawn mesh: world(node) · skin · (position + morphs + VAT)."""

    name: str  # the node's name, else the mesh's; never empty, not always unique
    id: str = ""  # unique in its scene, and the same at every load; see `Scene.identify`
    mesh: Mesh
    material: Material
    node: int = ROOT
    mirrored: bool = False  # its front faces are clockwise
    skin: Skin | None = None
    morph_weights: Track | None = None  # one value for each of `mesh.morphs`
    vat: Vat | None = None
    uv_track: Track | None = None  # a 2×3 matrix row by row, applied after the material's
    tint_track: Track | None = None  # linear RGBA, multiplying the colour
    lightmap: Lightmap | None = None
    glow: bool = False  # the emission of the instance before it, added over the same triangles
    sky: bool = False  # follows the camera and lies behind everything
    solid: bool | None = None  # whether it stops the player; None leaves that to the cook


@dataclass(eq=False, kw_only=True)
class Collider:
    name: str
    shape: Literal["box", "sphere", "capsule", "mesh", "plane"]
    matrix: Floats  # (4, 4) world from collider; a capsule lies along Y and a plane faces +Y
    half_extents: Floats = field(default_factory=lambda: np.full(3, 0.5))  # of the box around it
    mesh: Mesh | None = None
    solid: bool = True  # false for triggers, seat targets and hotspots
    instance: Instance | None = None  # the mesh that is not drawn, since its name made it this


@dataclass(eq=False, kw_only=True)
class Place:
    """Where a player stands or sits."""

    name: str = ""
    position: Floats = field(default_factory=lambda: np.zeros(3))  # on the floor or the seat
    yaw: float = 0  # radians about +Y; 0 faces −Z

    @property
    def eye(self) -> Floats:
        return self.position + np.array([0, EYE_HEIGHT, 0])


@dataclass(eq=False, kw_only=True)
class Viewpoint:
    name: str
    position: Floats
    focal_point: Floats
    view_angle: float = 60  # vertical, in degrees


@dataclass(eq=False, kw_only=True)
class Overlay:
    """Lines drawn for something that has no mesh, such as a spline or a light."""

    name: str
    kind: str
    lines: Floats  # (n, 2, 3) in world space


@dataclass(eq=False, kw_only=True)
class Fog:
    colour: Floats  # linear RGB, and in alpha the most that it covers
    start: float
    density: float


@dataclass(eq=False, kw_only=True)
class Sound:
    name: str
    data: bytes  # a whole Ogg, WAV, MP3 or FLAC file
    volume: float = 1
    loop: bool = True  # ambience that plays from the start; false for any other sound


@dataclass(eq=False, kw_only=True)
class Attachment:
    """A part of the file that is not drawn but can be taken out. It is decoded when read."""

    name: str  # from the file, so never safe as a path
    kind: str  # "template", "shader", "object", "texture", …
    suffix: str  # of what `read` gives, such as ".json"
    read: Callable[[], bytes]
    aliases: tuple[str, ...] = ()  # other names that it answers to


@dataclass(eq=False, kw_only=True)
class Scene:
    """A whole home or model, whatever format it was read from."""

    format: str
    name: str = ""
    side_files: list[Path] = field(default_factory=list)  # read besides the file that was named
    cook_choices: dict[str, Any] = field(default_factory=dict)  # its port file's [cook] table
    needs_porting: bool = False  # of a kind that is cooked to V205 unasked
    nodes: list[Node] = field(default_factory=list)
    instances: list[Instance] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    spawn: Place | None = None  # None for a lone model, which is framed rather than entered
    seats: list[Place] = field(default_factory=list)
    colliders: list[Collider] = field(default_factory=list)
    viewpoints: list[Viewpoint] = field(default_factory=list)
    first_view: Viewpoint | None = None  # where the camera starts, if not at the spawn
    overlays: list[Overlay] = field(default_factory=list)
    fog: Fog | None = None
    far_plane: float | None = None  # where the home asks the headset to clip
    near_plane: float | None = None
    sounds: list[Sound] = field(default_factory=list)
    sound_banks: list[str] = field(default_factory=list)  # by name; only a headset plays them
    attachments: list[Attachment] = field(default_factory=list)
    stored: object = None  # what its reader keeps, so that a cook can carry its files over
    findings: list[Finding] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)  # JSON that `info` adds for this format
    structure: list[str] = field(default_factory=list)  # lines for `info --verbose`; no content

    def identify(self) -> None:
        """Give each instance an id: its name, with `#2`, `#3` and so on where that repeats.

        Ids that still fit are kept, so taking an instance out does not renumber its namesakes.
        """
        fitting = {e.id for e in self.instances if e.name in (e.id, e.id.rpartition("#")[0])}
        if len(fitting) < len(self.instances):
            ids = UniqueNames()
            for each in self.instances:
                each.id = ids.take(each.name)

    def attributed(self, findings: Iterable[Finding]) -> list[Finding]:
        """Point each finding that has only a mesh's name at the first instance of that name."""
        first = {each.name: each.id for each in reversed(self.instances)}
        return [
            replace(each, instance=first.get(each.mesh))
            if each.mesh and not each.instance
            else each
            for each in findings
        ]

    @property
    def triangle_count(self) -> int:
        return sum(len(instance.mesh.triangles) for instance in self.instances)

    @property
    def textures(self) -> list[Texture]:
        """Each texture that is drawn, once."""
        return list(dict.fromkeys(t for each in self.instances for t in _textures_of(each)))


def _textures_of(instance: Instance) -> Iterator[Texture]:
    if instance.material.texture:
        yield instance.material.texture
    if instance.material.shader:
        yield from instance.material.shader.textures.values()
    if instance.lightmap:
        yield instance.lightmap.texture
