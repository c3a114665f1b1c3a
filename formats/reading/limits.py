"""How much input is accepted. Each limit lies far above the largest known home.

docs/limits.md lists them. Those of the shader translator are in spirv/limits.py.
"""

from typing import NamedTuple

from hslview.formats.errors import FormatError


class Limit(NamedTuple):
    what: str
    most: int

    def check(self, amount: int) -> None:
        """Raise if `amount` is past the limit. Call it before allocating for that amount."""
        if amount > self.most:
            raise FormatError(f"{self.what}: {amount:,} is past the limit of {self.most:,}")


# The most that a number, or the scales down a chain of nodes, may come to. Products of a few such
# numbers still fit a 32-bit float.
LARGEST = 1e10

ENTRY_BYTES = Limit("unpacked bytes in one file", 1 << 30)
ARCHIVE_BYTES = Limit("unpacked bytes in one archive", 4 << 30)
ARCHIVE_ENTRIES = Limit("entries in one archive", 100_000)
ARCHIVE_NESTING = Limit("archives inside one another", 6)
# A zip may unpack to this much, or to so many times its own size if that is more.
BOMB_BYTES, BOMB_RATIO = 256 << 20, 100

NODES = Limit("nodes", 500_000)
NODE_DEPTH = Limit("levels of nodes", 2_000)
INSTANCES = Limit("placed meshes", 200_000)
SCENE_VERTICES = Limit("vertices as drawn", 100_000_000)
SCENE_TRIANGLES = Limit("triangles as drawn", 100_000_000)
SCENE_TEXELS = Limit("texels in all textures", 4_000_000_000)

MESH_VERTICES = Limit("vertices in one mesh", 16_000_000)
JOINTS = Limit("joints in one skin", 4_096)
MORPH_TARGETS = Limit("morph targets of one mesh", 1_024)
TRACK_KEYS = Limit("keys in one track", 1_000_000)
TEXTURE_SIDE = Limit("texels along one side of a texture", 16_384)
TEXTURE_TEXELS = Limit("texels in one texture", 16_384 * 8_192)

# glTF. Accessors can overlap, or be zeros with no bytes behind them, so its size bounds nothing.
DECODED_NUMBERS = Limit("numbers read from one glTF file's accessors", 500_000_000)
BAKED_TEXELS = Limit("texels baked from one glTF file's textures", 1_000_000_000)

# OPA. Tracks bind by name, so a small file can put a long one on any number of nodes.
BOUND_KEYS = Limit("keys on all nodes of an OPA home", 100_000_000)
STRINGS_SCANNED = Limit("names in the undecoded parts of one OPA file", 1_000_000)

# V205.
ENTITY_COPIES = Limit("entities copied to expand the templates", 4 * NODES.most)
ACL_SAMPLES = Limit("samples of animated sub-tracks in one clip", 8_000_000)
SHEET_CELLS = Limit("cells in a sprite sheet", 16_384)
MATERIAL_KEYS = Limit("keys in the UV and tint tracks of a V205 home", 10_000_000)
MORPH_OFFSETS = Limit("morph offsets in all meshes of a V205 home", 200_000_000)
PASS_BINDINGS = Limit("bindings in one pass", 64)
PASS_BLOCK_BYTES = Limit("bytes of uniform blocks in one pass", 16_384)
PASS_UNIFORMS = Limit("uniforms in one pass", 1_024)

# BigFiles. Objects share parts, so a small file can multiply them. The rider has 256 clips for
# 57 bones.
CLIP_CHANNELS = Limit("animation channels in a BigFile", 1_000_000)
CLIP_KEYS = Limit("animation keys in a BigFile", 30_000_000)
VERTEX_GROUPS = Limit("vertex groups in all models of a BigFile", INSTANCES.most)
VEHICLE_COMMANDS = Limit("vehicle commands in a BigFile", 200_000)
OVERLAY_LINES = Limit("overlay lines in a BigFile", 5_000_000)
ROAD_POINTS = Limit("road points in a BigFile", 12_000_000)
