"""Vectors of neighbouring nodes, whose arithmetic and memory access are emitted as LLVM instructions."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from llvmlite import ir
from numba.core import cgutils

from .scheme import COEFFICIENT_SHIFT, MAX_OFFSET, MAX_POLES, POLE_SHIFT, STATE_SHIFT, Scheme

INDEX = ir.IntType(64)
LANE = ir.IntType(32)


class Lanes:
    def __init__(self, builder: Any, value: Any) -> None:
        self.builder, self.value = builder, value

    def _apply(self, operation: str, other: "Lanes | float") -> "Lanes":
        kind = self.value.type
        right = other.value if isinstance(other, Lanes) else kind([other] * kind.count)
        return Lanes(self.builder, getattr(self.builder, operation)(self.value, right, flags=["contract"]))

    def __add__(self, other: "Lanes | float") -> "Lanes":
        return self._apply("fadd", other)

    def __sub__(self, other: "Lanes | float") -> "Lanes":
        return self._apply("fsub", other)

    def __mul__(self, other: "Lanes | float") -> "Lanes":
        return self._apply("fmul", other)

    def __truediv__(self, other: "Lanes | float") -> "Lanes":
        return self._apply("fdiv", other)


class Variable:
    """A vector in memory, or in a register across branches."""

    def __init__(self, builder: Any, pointer: Any) -> None:
        self._builder, self._pointer = builder, pointer

    @property
    def value(self) -> Lanes:
        return Lanes(self._builder, self._builder.load(self._pointer, align=16))

    @value.setter
    def value(self, lanes: Lanes) -> None:
        self._builder.store(lanes.value, self._pointer, align=16)


class Row(NamedTuple):
    """Pointers for one row of vectors along x. `strides` are in vectors, along y and z."""

    fields: Any
    states: Any
    coefficients: Any
    descriptors: Any
    profiles: tuple[Any, Any, Any]
    strides: tuple[Any, Any]


class Site:
    """The vectors of a row, one after another, as they are stepped for some `kinds` of field.

    Loads limit the update. So registers keep the coefficients until the medium changes, and each vector's
    neighbours along x.
    """

    def __init__(self, builder: Any, scheme: Scheme, row: Row, kinds: str) -> None:
        self._builder, self._scheme, self._row, self._kinds = builder, scheme, row, kinds
        self._vector = ir.VectorType(ir.FloatType() if scheme.bits == 32 else ir.DoubleType(), scheme.lanes)
        self._cursor = cgutils.alloca_once(builder, INDEX)

    def _along_x(self, kind: str) -> list[str]:
        """The components whose next vector (for H) or last (for E) is needed. Long stencils need both."""
        kinds = [each for each in self._kinds if each == kind or self._scheme.order > 2]
        return [term.source for each in kinds for term in self._scheme.terms(each) if term.axis == 0]

    def _move_to(self, index: Any) -> None:
        self._index = index
        self._fields = self._at(
            self._row.fields, self._builder.mul(index, INDEX(len(self._scheme.components)))
        )

    def _load(self, name: str, offset: Any) -> Lanes:
        return self._memory(self._at(self._fields, self._scheme.components.index(name)), offset).value

    @contextmanager
    def each_vector(self, first: Any, last: Any) -> Iterator[None]:
        builder, count = self._builder, len(self._scheme.components)
        self._move_to(first)
        behind = {name: self.variable(self._load(name, -count)) for name in self._along_x("E")}
        here = {name: self.variable(self._load(name, 0)) for name in self._along_x("H")}
        block, blank = cgutils.alloca_once_value(builder, INDEX(-1)), Lanes(builder, self._vector(None))
        slots = {
            key: slot for slot, key in enumerate(self._scheme.coefficients()) if key[1][0] in self._kinds
        }
        self._held = {key: self.variable(blank) for key in slots}
        with cgutils.for_range(builder, last, start=first) as loop:
            self._move_to(loop.index)
            self._descriptor = builder.load(builder.gep(self._row.descriptors, [loop.index]))
            own = self._bits(COEFFICIENT_SHIFT, MAX_OFFSET)
            self._coefficients = self._pole = self._at(self._row.coefficients, own)
            with builder.if_then(builder.icmp_unsigned("!=", own, builder.load(block)), likely=False):
                builder.store(own, block)
                for key, slot in slots.items():
                    self._held[key].value = self._memory(self._coefficients, slot).value
            self._known = {name: variable.value for name, variable in here.items()}
            self._beside = {(name, -1): variable.value for name, variable in behind.items()}
            self._beside |= {(name, 1): self._load(name, count) for name in here}
            yield
            for name, variable in behind.items():
                variable.value = self.field(name)
            for name, variable in here.items():
                variable.value = self._beside[name, 1]

    def rewind(self) -> None:
        """States are packed, so a cursor moves past each group that this vector turns out to have."""
        self._builder.store(self._bits(STATE_SHIFT, MAX_OFFSET), self._cursor)

    def _bits(self, shift: int, mask: int) -> Any:
        return self._builder.and_(self._builder.lshr(self._descriptor, INDEX(shift)), INDEX(mask))

    def _at(self, pointer: Any, offset: Any) -> Any:
        vectors = self._builder.bitcast(pointer, self._vector.as_pointer())
        return self._builder.gep(vectors, [INDEX(offset) if isinstance(offset, int) else offset])

    def _memory(self, pointer: Any, offset: Any) -> Variable:
        return Variable(self._builder, self._at(pointer, offset))

    def _shuffle(self, low: Any, high: Any, picks: list[int]) -> Lanes:
        mask = ir.VectorType(LANE, len(picks))(picks)
        return Lanes(self._builder, self._builder.shuffle_vector(low, high, mask))

    def _pass_states(self, count: int) -> None:
        self._builder.store(self._builder.add(self._builder.load(self._cursor), INDEX(count)), self._cursor)

    def variable(self, lanes: Lanes) -> Variable:
        return Variable(self._builder, cgutils.alloca_once_value(self._builder, lanes.value))

    def field(self, name: str, axis: int = 0, shift: int = 0) -> Lanes:
        """A component, `shift` nodes along an axis."""
        if not shift:
            if name not in self._known:
                self._known[name] = self._load(name, 0)
            return self._known[name]
        if axis:
            return self._load(name, self._builder.mul(self._row.strides[axis - 1], INDEX(shift)))
        side, lane = divmod(shift, lanes := self._scheme.lanes)
        low, high = (self._beside[name, v] if v else self.field(name) for v in (side, side + 1))
        return self._shuffle(low.value, high.value, list(range(lane, lane + lanes)))

    def store(self, name: str, lanes: Lanes) -> None:
        self._memory(self._fields, self._scheme.components.index(name)).value = lanes
        self._known[name] = lanes

    def coefficient(self, role: str, name: str) -> Lanes:
        return self._held[role, name].value

    def state(self, slot: int) -> Variable:
        """A state of the current absorbing axis or pole."""
        return self._memory(self._at(self._row.states, self._builder.load(self._cursor)), slot)

    def profile(self, axis: int, staggered: bool, section: int) -> list[Lanes]:
        """The three numbers of one section of the absorber here. They vary across lanes only along x."""
        builder, sections, table = self._builder, self._scheme.sections, self._row.profiles[axis]
        slots = [(staggered * sections + section) * 3 + part for part in range(3)]
        if axis == 0:
            table = self._at(table, builder.mul(self._index, INDEX(6 * sections)))
            return [self._memory(table, slot).value for slot in slots]
        blank = self._vector(ir.Undefined)
        firsts = [
            builder.insert_element(blank, builder.load(builder.gep(table, [INDEX(s)])), LANE(0))
            for s in slots
        ]
        return [self._shuffle(first, blank, [0] * self._scheme.lanes) for first in firsts]

    def pole(self, slot: int) -> Lanes:
        """A coefficient of the current pole."""
        return self._memory(self._pole, slot).value

    @contextmanager
    def absorbing(self, axis: int) -> Iterator[None]:
        """What is done inside happens only in an absorbing layer across `axis`."""
        with self._builder.if_then(self._builder.icmp_unsigned("!=", self._bits(axis, 1), INDEX(0))):
            yield
            self._pass_states(self._scheme.absorber_states(axis))

    @contextmanager
    def each_pole(self) -> Iterator[None]:
        """What is done inside happens once for each pole that this vector has."""
        states = len(self._scheme.of_kind("E")) * self._scheme.pole_width
        first = self._at(self._coefficients, len(self._scheme.coefficients()))
        with cgutils.for_range(self._builder, self._bits(POLE_SHIFT, MAX_POLES)) as loop:
            self._pole = self._at(first, self._builder.mul(loop.index, INDEX(2 * states)))
            yield
            self._pass_states(states)
