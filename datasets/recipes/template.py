"""A tree of plain values, distributions and formulas, from which plain data is drawn."""

import hashlib
import math
from bisect import bisect
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ...scenes.errors import FieldError
from ...scenes.units import UNITS, split_quantity, to_si
from .distributions import Law
from .formulas import Formula
from .placement import Occupied, footprint

Path = tuple[str | int, ...]
MAX_OBJECTS, MAX_DRAWN = 2000, 250_000
PLACEMENT_TRIES = 200
SI_UNITS = {
    unit: next((name for name, factor in table.items() if factor == 1), "")
    for table in UNITS.values()
    for unit in table
}
_from_text = lru_cache(maxsize=1024)(to_si)  # The ends of a range are read for every example.


def unit_of(value: Any) -> str:
    """The SI unit of text such as `16 mm`, or nothing."""
    parts = split_quantity(value)
    return SI_UNITS[parts[1]] if parts else ""


def size_of(data: Any) -> int:
    """How many values plain data holds, counted only until they are too many."""
    waiting, size = [data], 1
    while waiting and size <= MAX_DRAWN:
        if isinstance(part := waiting.pop(), list | dict):
            waiting += part.values() if isinstance(part, dict) else part
            size += len(part)
    return size


def number(value: Any, path: Path) -> float:
    try:
        result = _from_text(value) if isinstance(value, str) else to_si(value)
    except ValueError as error:
        raise FieldError(path, str(error)) from None
    if not math.isfinite(result):
        raise FieldError(path, f"{value!r} is not finite. Write a number.")
    return result


@dataclass(frozen=True)
class Probe:
    """Stands in for chance, to visit the ends of every range and each option of every choice."""

    share: float
    option: int


@dataclass
class Scope:
    """One example, or one object in it. Variables are drawn when first used, and then kept.

    Chance is a hash of `key` and the place in the recipe, so no value shifts another's draw.
    `origins` maps places in the result to places in the recipe.
    """

    key: str
    variables: Mapping[str, "Node"]
    parent: "Scope | None" = None
    probe: Probe | None = None
    values: dict[str, Any] = field(default_factory=dict)
    origins: dict[Path, Path] = field(default_factory=dict)
    repeated: list[int] = field(default_factory=lambda: [0])  # values so far, shared with its objects

    def chance(self, path: Path) -> float:
        """Uniform, strictly between 0 and 1."""
        if self.probe:
            return self.probe.share
        digest = hashlib.blake2b(f"{self.key}{path}".encode(), digest_size=6).digest()
        return (int.from_bytes(digest) + 0.5) / 2**48

    def lookup(self, name: str) -> Any:
        if name not in self.values:
            if name not in self.variables:
                assert self.parent is not None
                return self.parent.lookup(name)
            self.values[name] = self.variables[name].draw(self, None)
        return self.values[name]


@dataclass
class Node:
    """`path` is its place in the recipe."""

    path: Path

    def draw(self, scope: Scope, at: Path | None) -> Any:
        """Its value, for the place `at` in the scene if it goes straight there."""
        if at is not None:
            scope.origins[at] = self.path
        return self.value(scope, at)

    def value(self, scope: Scope, at: Path | None) -> Any:
        raise NotImplementedError

    def number(self, scope: Scope) -> float:
        return number(self.draw(scope, None), self.path)

    def children(self) -> Iterable["Node"]:
        return ()

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children():
            yield from child.walk()


@dataclass
class Fixed(Node):
    constant: Any

    def value(self, scope: Scope, at: Path | None) -> Any:
        return self.constant


@dataclass
class Reference(Node):
    name: str

    def value(self, scope: Scope, at: Path | None) -> Any:
        return scope.lookup(self.name)


@dataclass
class Calculated(Node):
    formula: Formula
    names: set[str]

    def value(self, scope: Scope, at: Path | None) -> float:
        try:
            return self.formula(lambda name: number(scope.lookup(name), self.path))
        except FieldError:
            raise
        except (ArithmeticError, ValueError, TypeError) as error:
            raise FieldError(self.path, f"the formula fails: {error}. Correct it, or its ranges.") from None


@dataclass
class Distribution(Node):
    """It keeps the unit of its arguments, so that the scene can refuse one of the wrong kind."""

    law: Law
    arguments: list[Node]

    def value(self, scope: Scope, at: Path | None) -> Any:
        written = [argument.draw(scope, None) for argument in self.arguments]
        numbers = [number(value, self.path) for value in written]
        units = {unit_of(value) for value in written} - {""}
        try:
            if len(units) > 1:
                raise ValueError(f"it mixes {' and '.join(sorted(units))}. Use units of one kind.")
            result = self.law.quantile(scope.chance(self.path), *numbers)
        except ValueError as error:
            raise FieldError(self.path, str(error)) from None
        return f"{result!r} {units.pop()}" if units else result

    def children(self) -> Iterable[Node]:
        return self.arguments


@dataclass
class Choice(Node):
    options: list[Node]
    cumulative: list[float]

    def value(self, scope: Scope, at: Path | None) -> Any:
        if scope.probe:
            return self.options[scope.probe.option % len(self.options)].draw(scope, at)
        index = bisect(self.cumulative, scope.chance(self.path) * self.cumulative[-1])
        return self.options[index].draw(scope, at)

    def children(self) -> Iterable[Node]:
        return self.options


@dataclass
class Fields(Node):
    fields: dict[str, Node]

    def value(self, scope: Scope, at: Path | None) -> dict[str, Any]:
        return {
            key: node.draw(scope, None if at is None else (*at, key)) for key, node in self.fields.items()
        }

    def children(self) -> Iterable[Node]:
        return self.fields.values()


@dataclass
class Objects(Node):
    """An entry of a list that stands for `repeat` objects, each `apart` from those before it."""

    body: Node
    repeat: Node
    apart: Node | None
    variables: dict[str, Node]

    def extend(self, items: list[Any], scope: Scope, at: Path | None) -> None:
        count = self.repeat.number(scope)
        if count % 1 or not 0 <= count <= MAX_OBJECTS - len(items):
            raise FieldError(
                self.repeat.path,
                f"{count:g} objects cannot be made. Give a whole number, such as {{integer: [1, 5]}}, "
                f"within the limit of {MAX_OBJECTS} to a list.",
            )
        clearance = None if self.apart is None or scope.probe else self.apart.number(scope)
        is_target = at == ("targets",)
        taken = Occupied()
        for item in () if clearance is None else items:
            taken.add(footprint(item, is_target))
        inside = replace(scope, variables=self.variables, parent=scope)
        for index in range(int(count)):
            for attempt in range(PLACEMENT_TRIES):
                own = replace(inside, key=f"{scope.key}/{index}.{attempt}", values={"index": index})
                item = self.body.draw(own, None if at is None else (*at, len(items)))
                if clearance is None or taken.gap(place := footprint(item, is_target)) >= clearance:
                    break
            else:
                raise FieldError(
                    self.path,
                    f"found no free place for object {index + 1} in {PLACEMENT_TRIES} tries. "
                    "Widen its ranges, or lower repeat or apart.",
                )
            if index == 0:
                self._charge(scope, int(count) * size_of(item))
            items.append(item)
            if clearance is not None:
                taken.add(place)

    def _charge(self, scope: Scope, values: int) -> None:
        """The first object stands for the rest, so that too many are refused before they are drawn."""
        scope.repeated[0] += values
        if scope.repeated[0] > MAX_DRAWN:
            raise FieldError(
                self.repeat.path, f"the repeats are over the limit of {MAX_DRAWN} values. Lower one."
            )

    def children(self) -> Iterable[Node]:
        return (self.body, self.repeat, *self.variables.values(), *([self.apart] if self.apart else []))


@dataclass
class Items(Node):
    entries: list[Node]

    def value(self, scope: Scope, at: Path | None) -> list[Any]:
        items: list[Any] = []
        for entry in self.entries:
            if isinstance(entry, Objects):
                entry.extend(items, scope, at)
            else:
                items.append(entry.draw(scope, None if at is None else (*at, len(items))))
        return items

    def children(self) -> Iterable[Node]:
        return self.entries
