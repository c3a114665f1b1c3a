"""Where a cook's bytes went."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hslview.formats.findings import Code, Finding, Severity

LARGER_THAN_PUBLISHED = Code(
    "larger-than-published",
    Severity.WARNING,
    "A cook is larger than the largest published port, and a headset may run out of memory.",
)

LARGEST_PUBLISHED = 167_000_000  # bytes of APK
_LISTED = 5
# Each kind of content, and how to get less of it.
_REMEDIES = {
    "textures": "cook with --max-texture-size or --quality=fast",
    "motion": "shorten the longest loops, or move fewer vertices",
    "meshes": "decimate the largest meshes, or --remove some",
    "sound": "use a shorter loop, or a lower bit rate",
}


class StoredItem(NamedTuple):
    kind: str  # textures, motion, meshes, sound or other
    name: str  # the source's; what is shared has that of its first user
    size: int  # bytes


@dataclass(frozen=True)
class HomeBudget:
    """The bytes of each kind of content, which add up to the APK, and the largest items."""

    kinds: dict[str, int] = field(default_factory=dict)
    largest: list[StoredItem] = field(default_factory=list)

    @classmethod
    def of(cls, items: Iterable[StoredItem], total: int) -> "HomeBudget":
        """Sum up an APK of `total` bytes. Shaders, templates and packaging count as `other`."""
        content = [each for each in items if each.kind in _REMEDIES]
        kinds = {kind: sum(e.size for e in content if e.kind == kind) for kind in _REMEDIES}
        largest = sorted(content, key=lambda each: -each.size)[:_LISTED]
        return cls(kinds | {"other": total - sum(kinds.values())}, largest)

    def findings(self) -> Iterator[Finding]:
        if (total := sum(self.kinds.values())) > LARGEST_PUBLISHED:
            kind = max(_REMEDIES, key=self.kinds.__getitem__)
            yield LARGER_THAN_PUBLISHED(
                f"the cook is {total / 1e6:,.1f} MB, and the largest published port is "
                f"{LARGEST_PUBLISHED / 1e6:.0f} MB; {self.kinds[kind] / 1e6:,.1f} MB of it is "
                f"{kind}, so {_REMEDIES[kind]}"
            )

    def to_json(self) -> dict[str, object]:
        return {**self.kinds, "largest": [each._asdict() for each in self.largest]}
