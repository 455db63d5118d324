"""The field update as the code of one thread: `advance` is run on a site that writes Python source."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

import numpy as np

from ..fdtd.scheme import COEFFICIENT_SHIFT, MAX_OFFSET, MAX_POLES, POLE_SHIFT, STATE_SHIFT, Scheme
from ..fdtd.update import advance
from .packs import pack_functions, pack_size

# The offsets `here`, `first_coefficient` and `first_state` are this lane's; the next three are in `profiles`.
PARAMETERS = (
    "memory, coefficients, profiles, descriptor, lane, here, first_coefficient, first_state, "
    "along_x, along_y, along_z, y_stride, z_stride"
)


class Script:
    def __init__(self, size: int) -> None:
        self.size, self._opening, self._body = size, [f"def update({PARAMETERS}):"], list[str]()
        self._depth, self._numbers, self._early = 1, count(), dict[str, Pack]()

    def write(self, line: str) -> None:
        self._body.append("    " * self._depth + line)

    def named(self, expression: str) -> "Pack":
        name = f"v{next(self._numbers)}"
        self.write(f"{name} = {expression}")
        return Pack(self, name)

    def early(self, expression: str) -> "Pack":
        """Evaluated once, before any branch or store, so that all such loads wait for memory together."""
        if expression not in self._early:
            self._early[expression] = Pack(self, f"v{next(self._numbers)}")
            self._opening.append(f"    {self._early[expression].name} = {expression}")
        return self._early[expression]

    def spread(self, number: str) -> "Pack":
        return self.named(f"({(self.named(number).name + ', ') * self.size})")

    @contextmanager
    def block(self, opening: str) -> Iterator[None]:
        self.write(opening)
        self._depth += 1
        yield
        self._depth -= 1

    def source(self) -> str:
        return "\n".join(self._opening + self._body)


class Pack:
    def __init__(self, script: Script, name: str) -> None:
        self.script, self.name = script, name

    def _apply(self, operation: str, other: "Pack | float") -> "Pack":
        right = other if isinstance(other, Pack) else self.script.spread(f"real({other!r})")
        return self.script.named(f"{operation}({self.name}, {right.name})")

    def __add__(self, other: "Pack | float") -> "Pack":
        return self._apply("fadd", other)

    def __sub__(self, other: "Pack | float") -> "Pack":
        return self._apply("fsub", other)

    def __mul__(self, other: "Pack | float") -> "Pack":
        return self._apply("fmul", other)

    def __truediv__(self, other: "Pack | float") -> "Pack":
        return self._apply("fdiv", other)


class Cell:
    """Anything that can be assigned to: a name, or a pack in an array."""

    def __init__(self, script: Script, reading: str, writing: str) -> None:
        self._script, self.reading, self._writing = script, reading, writing

    @property
    def value(self) -> Pack:
        return self._script.named(self.reading)

    @value.setter
    def value(self, pack: Pack) -> None:
        self._script.write(self._writing.format(pack.name))


class Site:
    """One thread's pack of a vector, in the layout of `Packed`."""

    def __init__(self, scheme: Scheme) -> None:
        self.script, self._scheme = Script(pack_size(scheme.bits)), scheme
        self._stored: dict[str, Pack] = {}
        self._table = self.script.early(f"first_coefficient + {self._offset(COEFFICIENT_SHIFT)}").name

    def _offset(self, shift: int) -> str:
        return f"(descriptor >> {shift} & {MAX_OFFSET}) * {self._scheme.lanes}"

    def _cell(self, array: str, start: str, vectors: int) -> Cell:
        place = f"{array}, {start} + {vectors * self._scheme.lanes}"
        return Cell(self.script, f"load({place})", f"store({place}, {{}})")

    def _field(self, name: str, moved: str = "0") -> Pack:
        cell = self._cell("memory", f"here + {moved}", self._scheme.components.index(name))
        return self.script.early(cell.reading)

    def _beside(self, name: str, packs: int) -> Pack:
        """A neighbour along x may be in the next vector, beyond this one's other components."""
        shift, lanes = packs * self.script.size, self._scheme.lanes
        others = (len(self._scheme.components) - 1) * lanes
        moved = f"{shift} + (lane + {shift} >> {lanes.bit_length() - 1}) * {others}"
        return self._field(name, moved) if packs else self._field(name)

    def rewind(self) -> None:
        self.script.write(f"cursor = first_state + {self._offset(STATE_SHIFT)}")

    def variable(self, value: Pack) -> Cell:
        name = self.script.named(value.name).name
        return Cell(self.script, name, f"{name} = {{}}")

    def field(self, name: str, axis: int = 0, shift: int = 0) -> Pack:
        if not shift:
            return self._stored.get(name) or self._field(name)
        if axis:
            return self._field(name, f"{'xyz'[axis]}_stride * {shift}")
        places = (divmod(shift + part, self.script.size) for part in range(self.script.size))
        return self.script.named(f"({''.join(f'{self._beside(name, at).name}[{i}], ' for at, i in places)})")

    def store(self, name: str, value: Pack) -> None:
        self._cell("memory", "here", self._scheme.components.index(name)).value = value
        self._stored[name] = value

    def coefficient(self, role: str, name: str) -> Pack:
        slot = self._scheme.coefficients().index((role, name))
        return self.script.early(self._cell("coefficients", self._table, slot).reading)

    def state(self, slot: int) -> Cell:
        return self._cell("memory", "cursor", slot)

    def profile(self, axis: int, staggered: bool, section: int) -> list[Pack]:
        slots = [(staggered * self._scheme.sections + section) * 3 + part for part in range(3)]
        if axis == 0:
            return [self._cell("profiles", "along_x", slot).value for slot in slots]
        # An unsigned index spares the test for a negative one.
        return [self.script.spread(f"profiles[unsigned(along_{'xyz'[axis]} + {slot})]") for slot in slots]

    def pole(self, slot: int) -> Pack:
        return self._cell("coefficients", "pole", len(self._scheme.coefficients()) + slot).value

    def prefetch(self) -> None:
        scheme, write = self._scheme, self.script.write
        for slot in range(len(scheme.components)):
            write(f"prefetch(memory, here + {slot * scheme.lanes})")
        for slot, (_, name) in enumerate(scheme.coefficients()):
            if name[0] == "E":
                write(f"prefetch(coefficients, {self._table} + {slot * scheme.lanes})")
        self.rewind()
        for axis in scheme.axes:
            with self.absorbing(axis):
                for slot in range(scheme.absorber_states(axis)):
                    write(f"prefetch(memory, cursor + {slot * scheme.lanes})")

    @contextmanager
    def absorbing(self, axis: int) -> Iterator[None]:
        with self.script.block(f"if descriptor & {1 << axis}:"):
            yield
            self.script.write(f"cursor += {self._scheme.absorber_states(axis) * self._scheme.lanes}")

    @contextmanager
    def each_pole(self) -> Iterator[None]:
        states = len(self._scheme.of_kind("E")) * self._scheme.pole_width * self._scheme.lanes
        with self.script.block(f"for index in range(descriptor >> {POLE_SHIFT} & {MAX_POLES}):"):
            self.script.write(f"pole = {self._table} + index * {2 * states}")
            yield
            self.script.write(f"cursor += {states}")


def scripted_update(scheme: Scheme, kind: str) -> Callable[..., None]:
    """A function of `PARAMETERS` that steps E or H in one pack. Its source holds nothing from a user."""
    site = Site(scheme)
    advance(scheme, kind, site)
    return _function(scheme, site.script)


def scripted_prefetch(scheme: Scheme) -> Callable[..., None]:
    """A function of `PARAMETERS` that calls a vector's fields, states and E coefficients to the cache."""
    site = Site(scheme)
    site.prefetch()
    return _function(scheme, site.script)


def _function(scheme: Scheme, script: Script) -> Callable[..., None]:
    names: dict[str, Any] = {
        "__name__": __name__,
        "real": np.dtype(f"float{scheme.bits}").type,
        "unsigned": np.uint64,
        **pack_functions(script.size),
    }
    exec(compile(script.source(), "<script>", "exec"), names)
    update: Callable[..., None] = names["update"]
    return update
