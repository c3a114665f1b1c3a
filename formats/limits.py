"""How much input is accepted. Each limit lies far above the largest known home."""

from typing import NamedTuple

from hslview.formats.errors import FormatError


class Limit(NamedTuple):
    what: str
    most: int

    def check(self, amount: int) -> None:
        """Call this with a declared amount, before allocating for it."""
        if amount > self.most:
            raise FormatError(f"{self.what}: {amount:,} is past the limit of {self.most:,}")


ENTRY_BYTES = Limit("unpacked bytes in one file", 1 << 30)
ARCHIVE_BYTES = Limit("unpacked bytes in one archive", 4 << 30)
ARCHIVE_ENTRIES = Limit("entries in one archive", 100_000)
ARCHIVE_NESTING = Limit("archives inside one another", 6)
NODES = Limit("nodes", 500_000)
NODE_DEPTH = Limit("levels of nodes", 2_000)
INSTANCES = Limit("placed meshes", 200_000)
MESH_VERTICES = Limit("vertices in one mesh", 16_000_000)
SCENE_VERTICES = Limit("vertices as drawn", 100_000_000)
SCENE_TRIANGLES = Limit("triangles as drawn", 100_000_000)
JOINTS = Limit("joints in one skin", 4_096)
MORPH_TARGETS = Limit("morph targets of one mesh", 1_024)
TRACK_KEYS = Limit("keys in one track", 1_000_000)
TEXTURE_SIDE = Limit("texels along one side of a texture", 16_384)
TEXTURE_TEXELS = Limit("texels in one texture", 16_384 * 8_192)
