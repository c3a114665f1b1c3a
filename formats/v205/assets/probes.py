"""LPRB: baked light probes, as spherical harmonics."""

from dataclasses import dataclass, field

from hslview.formats.v205.flat import FlatFile, Schema


@dataclass(kw_only=True)
class ProbesAsset(FlatFile):
    harmonics: list[float] = field(default_factory=list)


_SCHEMA = Schema("probes.fbs", ProbesAsset)
read_probes = _SCHEMA.read
write_probes = _SCHEMA.write
