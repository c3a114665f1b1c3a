"""Objects by id across the open files, each turned into its part of the scene once."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from hslview.formats.asobo.bigfile.container import BigFile
from hslview.formats.asobo.bigfile.layout import Fields
from hslview.formats.asobo.bigfile.names import Names
from hslview.formats.asobo.bigfile.objects import StoredObject
from hslview.formats.errors import FormatError
from hslview.formats.findings import DAMAGED_ASSET, Code, Finding, Severity
from hslview.formats.reading.limits import Limit
from hslview.formats.support.arrays import Array, Floats
from hslview.formats.support.messages import listing

UNRESOLVED = Code(
    "asobo-unresolved-id",
    Severity.WARNING,
    "A BigFile refers to objects in another file; `--with` adds that file.",
)
NOT_SHOWN = Code(
    "asobo-not-shown", Severity.INFO, "A part of a BigFile is read but not drawn or played."
)
APPROXIMATED = Code(
    "asobo-approximated", Severity.WARNING, "A part of a BigFile is shown, but not as in the game."
)

_LARGEST = 1e9  # FUEL's world is 1.4e5 m wide; products of these still fit a float

Made = TypeVar("Made")


class Library:
    def __init__(self, files: list[BigFile], neighbours: Iterator[BigFile], names: Names) -> None:
        """`neighbours` are opened one by one, and only while an id is not found."""
        self.files = files
        self.names = names
        self._neighbours = neighbours
        self._made: dict[tuple[object, ...], Any] = {}
        self._damage: list[Finding] = []
        self._notes: dict[tuple[Code, str], dict[str, None]] = {}
        self._spent: dict[Limit, int] = {}

    def find(self, object_id: int, *kinds: str) -> StoredObject | None:
        """The object with this id, if it is of one of these classes or none are given."""
        if not object_id:
            return None
        found = next((f.objects[object_id] for f in self._all() if object_id in f.objects), None)
        if found is None:
            what = "not in any open file; add the BigFile that holds them with --with"
            self.note(UNRESOLVED, what, self.names.describe(object_id))
        elif kinds and found.kind not in kinds:
            self.damaged(found, f"it is named in place of a {' or '.join(kinds)}")
            return None
        return found

    def _all(self) -> Iterator[BigFile]:
        yield from self.files
        for file in self._neighbours:
            self.files.append(file)
            yield file

    def of_class(self, kind: str) -> list[StoredObject]:
        return [each for file in self.files for each in file.of_class(kind)]

    def label(self, stored: StoredObject) -> str:
        return stored.label(self.names)

    def make(
        self, build: Callable[..., Made], stored: StoredObject | None, *more: Any
    ) -> Made | None:
        """Return `build(library, stored, *more)`, cached. None if it is absent or damaged."""
        if stored is None:
            return None
        key = (build, stored, *more)
        if key not in self._made:
            try:
                self._made[key] = build(self, stored, *more)
            except FormatError as error:
                self._made[key] = None
                self.damaged(stored, str(error))
        return self._made[key]

    def made(self, build: Callable[..., Made]) -> list[tuple[Any, Made | None]]:
        """Each object that `build` was given so far, with its result."""
        return [(key[1], result) for key, result in self._made.items() if key[0] == build]

    def has_used(self, file: BigFile) -> bool:
        """Whether anything was made from one of the file's objects."""
        return not {key[1] for key in self._made}.isdisjoint(file.objects.values())

    def fields(self, stored: StoredObject | None) -> Fields | None:
        """Decode an object's link header and body, cached. Meant for small objects."""
        return self.make(_fields, stored)

    def spend(self, limit: Limit, amount: int) -> None:
        """Count work against a limit for the whole file, since sharing can multiply it."""
        total = self._spent.get(limit, 0) + amount
        limit.check(total)
        self._spent[limit] = total

    def damaged(self, stored: StoredObject, cause: str) -> None:
        entry = f"{stored.kind} {self.label(stored)}, stored at byte {stored.offset}"
        self._damage.append(DAMAGED_ASSET(f"{entry}: {cause}; it is left out"))

    def note(self, code: Code, what: str, subject: str) -> None:
        """Record a remark about a subject. Equal remarks are merged into one finding."""
        self._notes.setdefault((code, what), {})[subject] = None

    def findings(self) -> list[Finding]:
        notes = [
            code(f"{listing(list(subjects))}: {what}")
            for (code, what), subjects in self._notes.items()
        ]
        return [
            *(finding for file in self.files for finding in file.findings),
            *self._damage,
            *notes,
        ]


def _fields(library: Library, stored: StoredObject) -> Fields:
    return stored.fields()


def sane(values: Any, what: str, dtype: type[np.floating[Any]] = np.float64) -> Floats:
    """Copy numbers from the file, refusing any that are not finite or are out of range."""
    with np.errstate(invalid="ignore"):  # a signalling NaN
        numbers = np.array(values, dtype)
    if not (np.abs(numbers) <= _LARGEST).all():
        raise FormatError(f"a number in its {what} is not finite or is out of range")
    return numbers


def affine(stored: Array, what: str) -> Floats:
    """Convert stored row-vector matrices, (…, 4, 4), to act on column vectors."""
    matrices = np.zeros(stored.shape)
    matrices[..., :3, :] = sane(stored[..., :3], what).swapaxes(-1, -2)
    matrices[..., 3, 3] = 1
    return matrices


def pick(values: Array, indices: Array, what: str) -> Array:
    if indices.size and indices.max() >= len(values):
        raise FormatError(f"it refers to {what} {indices.max()} of {len(values)}")
    return values[indices]
