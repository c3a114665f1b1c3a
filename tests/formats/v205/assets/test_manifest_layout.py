"""Quest Home Editor reads a manifest's entries at fixed offsets, so ours must lie there."""

import struct

from hslview.formats.v205.assets.manifest import Entry, Manifest, write_manifest
from hslview.formats.v205.refs import AssetRef


def test_reference_and_path_lie_at_4_and_32():
    paths = ["meta/a/b", "meta/a/bc", "meta/a/a-longer-one"]
    entries = [Entry(ref=AssetRef(7, 8, 9), path=path, type=1, stored_size=2) for path in paths]
    data = write_manifest(Manifest(old_entries=entries))
    starts = [
        at - 4 for at in range(len(data)) if data.startswith(struct.pack("<QQI", 7, 8, 9), at)
    ]
    texts = [at + 32 + struct.unpack_from("<I", data, at + 32)[0] for at in starts]
    found = [data[at + 4 : at + 4 + struct.unpack_from("<I", data, at)[0]].decode() for at in texts]
    assert sorted(found) == sorted(paths)
