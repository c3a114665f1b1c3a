"""The statements that a module is lowered to, and the pass that drops those not needed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from hslview.formats.spirv import limits
from hslview.formats.spirv.datatypes import Type

_VARIABLE = re.compile(r"\bv\d+")


class BlockRead(NamedTuple):
    binding: str
    offset: int


class TextureRead(NamedTuple):
    binding: str
    sampler: str


class VertexInput(NamedTuple):
    glsl: str
    location: int


class Varying(NamedTuple):
    """One location, always of four components, so that the two stages cannot disagree."""

    location: int
    glsl: str
    interpolation: str


Need: TypeAlias = BlockRead | TextureRead | VertexInput | Varying


@dataclass(eq=False, slots=True)
class Assign:
    variable: str | None  # the one that it writes all or part of; None for an output
    text: str
    need: Need | None = None  # what it reads from outside the shader
    size: int = 1  # of a whole array, the length


@dataclass(eq=False, slots=True)
class Choice:
    """Runs the first body whose condition holds. The last condition is empty: `else`."""

    branches: list[tuple[str, list["Statement"]]]


@dataclass(eq=False, slots=True)
class Scope:
    """Statements that can be left early. Branches, loops and calls all become scopes."""

    body: list["Statement"] = field(default_factory=list)
    repeats: bool = False
    is_left: bool = False


@dataclass(eq=False, slots=True)
class Leave:
    scope: Scope


class Discard:
    pass


Statement: TypeAlias = Assign | Choice | Scope | Leave | Discard


class Pruned(NamedTuple):
    body: list[Statement]
    variables: dict[str, Type]
    needs: frozenset[Need]
    discards: bool


def walk(body: list[Statement]) -> Iterator[Statement]:
    """Every statement at any depth, in no fixed order."""
    bodies = [body]
    while bodies:
        for statement in bodies.pop():
            yield statement
            if isinstance(statement, Scope):
                bodies.append(statement.body)
            elif isinstance(statement, Choice):
                bodies += (branch for _, branch in statement.branches)


def size(body: list[Statement]) -> int:
    return sum(each.size if isinstance(each, Assign) else 1 for each in walk(body))


def prune(body: list[Statement], variables: Mapping[str, Type]) -> Pruned:
    live = _live_variables(body)
    body = _Simplifier(live).body(body, frozenset())
    kept = {name: type_ for name, type_ in variables.items() if name in live}
    limits.STATEMENTS.check(size(body))
    limits.ARRAY_STORAGE.check(sum(each.count for each in kept.values() if each.kind == "array"))
    statements = list(walk(body))
    needs = frozenset(each.need for each in statements if isinstance(each, Assign) and each.need)
    return Pruned(body, kept, needs, any(isinstance(each, Discard) for each in statements))


def _live_variables(body: list[Statement]) -> set[str]:
    """Return the variables that an output or a condition depends on."""
    texts: defaultdict[str | None, list[str]] = defaultdict(list)
    for statement in walk(body):
        if isinstance(statement, Assign):
            texts[statement.variable].append(statement.text)
        elif isinstance(statement, Choice):
            texts[None] += (condition for condition, _ in statement.branches)
    live: set[str] = set()
    pending = texts[None]
    while pending:
        for name in _VARIABLE.findall(pending.pop()):
            if name not in live:
                live.add(name)
                pending += texts[name]
    return live


class _Simplifier:
    """Drops dead assignments, and dissolves each scope that is only ever left at its end."""

    def __init__(self, live: set[str]) -> None:
        self._live = live
        self._left_early: set[Scope] = set()

    def body(self, body: list[Statement], ending: frozenset[Scope]) -> list[Statement]:
        """Simplify a list of statements. `ending` holds the scopes that end where it does."""
        kept: list[Statement] = []
        for statement in body:
            if isinstance(statement, Assign):
                if statement.variable is None or statement.variable in self._live:
                    kept.append(statement)
            else:
                kept += self._control(statement, ending if statement is body[-1] else frozenset())
        return kept

    def _control(self, statement: Statement, ending: frozenset[Scope]) -> list[Statement]:
        match statement:
            case Leave(scope) if scope in ending:
                return []
            case Leave(scope):
                self._left_early.add(scope)
            case Choice(branches):
                statement.branches = [(test, self.body(body, ending)) for test, body in branches]
                if not any(body for _, body in statement.branches):
                    return []
            case Scope(body, repeats=True):
                statement.body = self.body(body, frozenset())
            case Scope(body):
                statement.body = self.body(body, ending | {statement})
                if statement not in self._left_early:
                    return statement.body
        return [statement]
