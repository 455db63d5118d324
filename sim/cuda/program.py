"""All that a step does besides the field update, as stages of weighted sums.

Probes, drives, couplings and circuits each set some targets to weighted sums of sources. Sums that do not
depend on one another share a stage, in which each has its threads. Nothing is added atomically, so every run
gives the same bits.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..fdtd.harness import Harness
from ..fdtd.problem import Floats
from ..fdtd.sweep import CIRCUIT, DRIVE_E, DRIVE_H, PHASES, PROBE

Indices = NDArray[np.int64]

# The low bits of an address say where it points: into the fields, into the numbers, or there plus the step.
FIELD, NUMBER, SERIES = range(3)
SPACE_BITS, SPACE_MASK = 2, 3
UNGATED = -1
TERMS_AT_ONCE = 4  # of a sum, for each thread


class Sums(NamedTuple):
    """Terms that may be added up at once. They rest in any step in which the series at `gate` is NaN."""

    targets: Indices
    sources: Indices
    weights: Floats
    gate: int = UNGATED


class Program(NamedTuple):
    """`stages` is (stage; first sum, log2 of the threads that share each), with a last row for the end.

    The field update comes before stage `middle`. `sums` is (sum; target, gate, first term, one past its
    last). The `number_count` numbers start with the harness's series.
    """

    stages: Indices
    middle: int
    sums: Indices
    sources: Indices
    weights: Floats
    number_count: int

    def moved(self, field: int, number: int, term: int) -> "Program":
        """For a shot whose fields, numbers and terms start at these places."""
        shifts = np.array([field, number, number]) << SPACE_BITS
        sums = self.sums + np.array([0, 0, term, term])
        sums[:, 0] += shifts[sums[:, 0] & SPACE_MASK]
        sums[sums[:, 1] != UNGATED, 1] += shifts[SERIES]
        return self._replace(sums=sums, sources=self.sources + shifts[self.sources & SPACE_MASK])


def program_of(harness: Harness, couplings: tuple[NDArray[Any], ...]) -> Program:
    starts, offsets, weights, slots, series, headers = harness.wires
    phases, numbers = np.repeat(np.arange(len(starts) - 1) % PHASES, np.diff(starts)), _Numbers(series)

    def taps(phase: int) -> Sums:
        own = phases == phase
        field, slot = _address(FIELD, offsets[own]), numbers.series(slots[own])
        return Sums(slot, field, weights[own]) if phase == PROBE else _added(Sums(field, slot, weights[own]))

    circuits = [_circuit(header, harness.circuits, numbers) for header in headers.tolist()]
    turns = zip(slots[phases == CIRCUIT].tolist(), offsets[phases == CIRCUIT].tolist(), strict=True)
    before = [taps(PROBE), taps(DRIVE_H)]
    after = [taps(DRIVE_E), *_coupled(couplings, numbers), *_in_turn(circuits, turns)]
    return _staged(before, after, numbers.count)


class _Numbers:
    """Hands out addresses among a shot's numbers."""

    def __init__(self, series: Floats) -> None:
        self._series, self.count = series, series.size

    def series(self, slots: ArrayLike) -> Indices:
        return _address(SERIES, np.multiply(slots, self._series.shape[1]))

    def gate(self, slot: int) -> int:
        return int(self.series(slot)) if np.isnan(self._series[slot]).any() else UNGATED

    def new(self, count: int) -> Indices:
        self.count += count
        return _address(NUMBER, np.arange(self.count - count, self.count))


def _address(space: int, places: ArrayLike) -> Indices:
    return np.asarray(np.asarray(places, np.int64) << SPACE_BITS | space)


def _copied(targets: Indices, sources: Indices, gate: int = UNGATED) -> Sums:
    return Sums(targets, sources, np.ones(len(targets)), gate)


def _joined(*parts: Sums) -> Sums:
    targets, sources, weights = (np.concatenate(column) for column in list(zip(*parts, strict=True))[:3])
    return Sums(targets, sources, weights, parts[0].gate)


def _added(sums: Sums) -> Sums:
    """The targets keep what they had."""
    own = np.unique(sums.targets)
    return _joined(_copied(own, own, sums.gate), sums)


def _coupled(couplings: tuple[NDArray[Any], ...], numbers: _Numbers) -> list[Sums]:
    """Note how coupled nodes changed, add their shares of one another's changes, and remember them."""
    _, places, firsts, others, weights = couplings
    if len(firsts) == 1:
        return []
    fields, past, changes = _address(FIELD, places), numbers.new(len(places)), numbers.new(len(places))
    return [
        _joined(_copied(changes, fields), Sums(changes, past, -np.ones(len(past)))),
        _added(Sums(fields.repeat(np.diff(firsts)), changes[others], weights)),
        _copied(past, fields),
    ]


def _circuit(header: list[int], tables: tuple[NDArray[Any], ...], numbers: _Numbers) -> list[Sums]:
    """How it acts, and then how it senses, solves and keeps its state."""
    indices, weights, values = tables
    first, nodes, ports, width, inputs, outputs, entries, table, column, slot = header[:10]
    places, firsts, pairs = np.split(indices[first:][: nodes + ports + 2 * entries], [nodes, nodes + ports])
    fields = _address(FIELD, places[firsts[:, None] + np.arange(width)])
    sense, act = weights[table:][: 2 * ports * width].reshape(2, ports, width)
    given = np.append(numbers.new(inputs - 1), numbers.series(slot))
    result = np.append(numbers.new(inputs - 1), numbers.series(slot + 1 + np.arange(outputs)))
    gate, sensing, acting = numbers.gate(slot), sense.nonzero(), act.nonzero()
    return [
        Sums(fields[acting], result[acting[0]], act[acting], gate),
        Sums(given[sensing[0]], fields[sensing], sense[sensing], gate),
        Sums(result[pairs[::2]], given[pairs[1::2]], values[column:][:entries], gate),
        _copied(given[ports:-1], result[ports : inputs - 1], gate),
    ]


def _in_turn(circuits: Sequence[list[Sums]], turns: Iterator[tuple[int, int]]) -> list[Sums]:
    """In the order of the CPU. Delayed circuits, which act before they are solved, all act at once."""
    solved, delayed, ordered = set(), [], []
    for index, acts in turns:
        acting, *solving = circuits[index]
        if not acts:
            solved.add(index)
            ordered += solving
        elif index in solved or acting.gate != UNGATED:
            ordered.append(_added(acting))
        else:
            delayed.append(acting)
    return [_added(_joined(*delayed)), *ordered] if delayed else ordered


def _levels(groups: Sequence[Sums]) -> list[int]:
    """The first stage in which each group sees all that earlier ones wrote, and spoils nothing they read."""
    if not groups:
        return []
    ends = [end for group in groups for end in (group.targets, group.sources)]
    addresses, places = np.unique(np.concatenate(ends), return_inverse=True)
    parts = np.split(places, np.cumsum([len(end) for end in ends[:-1]]))
    (written, read), levels = np.zeros((2, len(addresses)), np.int64), []
    for targets, sources in zip(parts[::2], parts[1::2], strict=True):
        levels.append(int(max(written[sources].max(), written[targets].max(), read[targets].max())))
        written[targets] = levels[-1] + 1
        read[sources] = np.maximum(read[sources], levels[-1] + 1)
    return levels


def _staged(before: Sequence[Sums], after: Sequence[Sums], number_count: int) -> Program:
    before, after = ([group for group in groups if len(group.targets)] for groups in (before, after))
    levels = _levels(before)
    middle = max(levels, default=-1) + 1
    levels += [middle + level for level in _levels(after)]
    groups = [*before, *after]
    terms = _joined(_copied(*np.zeros((2, 0), np.int64)), *groups)
    per_group = np.array([levels, [group.gate for group in groups]], np.int64)
    stage, gate = per_group.repeat([len(group.targets) for group in groups], 1)
    order = np.lexsort((terms.targets, stage))
    stage, gate, targets = stage[order], gate[order], terms.targets[order]
    firsts = np.flatnonzero(np.diff(stage, prepend=-1) | np.diff(targets, prepend=-1))
    sums = np.stack([targets[firsts], gate[firsts], firsts, np.append(firsts, len(order))[1:]], 1)
    stages = np.zeros((max(levels, default=-1) + 2, 2), np.int64)
    stages[:, 0] = np.searchsorted(stage[firsts], np.arange(len(stages)))
    terms_each = np.bincount(stage, minlength=len(stages)) / np.diff(stages[:, 0], append=0).clip(1)
    stages[:, 1] = np.ceil(np.log2(np.maximum(terms_each / (2 * TERMS_AT_ONCE), 1)))
    return Program(stages, middle, sums, terms.sources[order], terms.weights[order], number_count)
