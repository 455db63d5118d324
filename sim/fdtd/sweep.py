"""The compiled loop: several time steps per pass over memory, as a skewed wavefront.

A stencil of reach R lets E follow H at R - 1 rows, and the next step follow at 2 R - 1 rows, in y and in z.
Tiles of rows in z are swept along y, so that what one step wrote is still in the cache for the next.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import uint64

from ..compiling import compiled, compiled_helper
from .intrinsics import FLUSH_DENORMALS, advance_row, exchange_float_mode
from .lookahead import AHEAD, call_share, shares
from .scheme import Scheme

SOURCES = ("scheme", "update", "lanes", "intrinsics", "lookahead")
BLOCK_SHIFT = 2  # activity is tracked in blocks of 4 nodes along each axis
PROBE, DRIVE_H, DRIVE_E, CIRCUIT, PHASES = range(5)


@compiled_helper
def _run_circuit(
    header: Any, acting: int, step: int, fields: Any, series: Any, circuits: Any, spans: Any
) -> None:
    """Either sense the fields and solve, or add the last solution to them."""
    indices, weights, numbers = circuits
    first, nodes, ports, width, inputs, outputs, entries, table, column, slot = header[:10]
    x_low, x_high, y_low, y_high, z_low, z_high = header[10:]
    active = False
    for z in range(z_low, z_high):
        for y in range(y_low, y_high):
            active |= max(spans[z, y, 0], x_low) < min(spans[z, y, 1], x_high)
    if not active or series[slot, step] != series[slot, step]:  # NaN switches it off
        return

    places, firsts, pairs = indices[first:], indices[first + nodes :], indices[first + nodes + ports :]
    values, result = weights[table + 2 * ports * width :], numbers[column + entries + inputs :]
    if acting:
        for node in range(nodes):
            values[node] = 0
        for port in range(ports):
            act, own = weights[table + (ports + port) * width :], values[firsts[port] :]
            amount = weights.dtype.type(result[port])
            for node in range(width):
                own[node] += act[node] * amount
        for node in range(nodes):
            fields[uint64(places[node])] += values[node]
        return

    matrix, given = numbers[column:], numbers[column + entries :]
    for node in range(nodes):
        values[node] = fields[uint64(places[node])]
    for port in range(ports):
        sense, own, total = weights[table + port * width :], values[firsts[port] :], weights.dtype.type(0)
        for node in range(width):
            total += sense[node] * own[node]
        given[port] = total
    given[inputs - 1] = series[slot, step]
    for row in range(inputs - 1 + outputs):
        result[row] = 0
    for entry in range(entries):
        result[uint64(pairs[2 * entry])] += matrix[entry] * given[uint64(pairs[2 * entry + 1])]
    for state in range(ports, inputs - 1):
        given[state] = result[state]
    for output in range(outputs):
        series[slot + 1 + output, step] = result[inputs - 1 + output]


@compiled_helper
def _run_circuits(row: int, step: int, fields: Any, wires: Any, circuits: Any, spans: Any) -> None:
    starts, acting, _, slots, series, headers = wires
    for event in range(starts[row * PHASES + CIRCUIT], starts[row * PHASES + CIRCUIT + 1]):
        _run_circuit(headers[slots[event]], acting[event], step, fields, series, circuits, spans)


@compiled_helper
def _drive(phase: int, row: int, step: int, fields: Any, wires: Any) -> None:
    starts, offsets, weights, slots, series, _ = wires
    for tap in range(starts[row * PHASES + phase], starts[row * PHASES + phase + 1]):
        fields[offsets[tap]] += weights[tap] * series[slots[tap], step]


@compiled_helper
def _before_row(row: int, step: int, fields: Any, wires: Any) -> None:
    starts, offsets, weights, slots, series, _ = wires
    for tap in range(starts[row * PHASES + PROBE], starts[row * PHASES + PROBE + 1]):
        series[slots[tap], step] += weights[tap] * fields[offsets[tap]]
    _drive(DRIVE_H, row, step, fields, wires)


@compiled_helper
def _couple(row: int, earlier: int, fields: Any, couplings: Any) -> None:
    """Note how this row's coupled nodes changed, and finish the row whose neighbours are now known."""
    starts, places, firsts, others, weights, before, changes = couplings
    for node in range(starts[row], starts[row + 1]):
        changes[node] = fields[places[node]] - before[node]
        before[node] = fields[places[node]]
    if earlier >= 0:
        for node in range(starts[earlier], starts[earlier + 1]):
            for link in range(firsts[node], firsts[node + 1]):
                before[node] += weights[link] * changes[others[link]]
            fields[places[node]] = before[node]


@cache
def sweeper(scheme: Scheme) -> Callable[..., None]:
    """The loop for one scheme, compiled on first use and then loaded from disk."""
    # Numba's cache sees only this file and the closure, so the update's source goes into the closure.
    sources = (Path(__file__).with_name(f"{name}.py") for name in SOURCES)
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]
    choice = f"{tuple(scheme)!r} # {digest}"
    z_behind = scheme.order // 2 - 1
    y_behind = z_behind if 1 in scheme.axes else 0
    # With the shortest stencil E follows H at once, so one pass over a row steps both.
    leading, trailing = ("H", "E") if z_behind else ("HE", "")
    # Longer stencils do enough arithmetic to hide the wait for memory.
    looks_ahead, components, lanes = (
        len(scheme.axes) == 3 and not z_behind,
        len(scheme.components),
        scheme.lanes,
    )
    lines = max(lanes * scheme.bits // 512, 1)

    def sweep(arrays: Any, shape: Any, wires: Any, extras: Any, spans: Any, pace: Any, task: Any) -> None:
        fields = arrays[0]
        ny, nz, vectors, origin, y_stride, z_stride = shape
        busy, circuits, couplings = extras
        levels, tile, y_lag, z_lag, epoch_shift = pace
        first_step, last_step, first_front, last_front = task

        def place(epoch: Any, y: Any, z: Any) -> Any:
            span = spans[epoch, uint64(z) >> BLOCK_SHIFT, uint64(y) >> BLOCK_SHIFT]
            start = origin + y * y_stride + z * z_stride
            return start, (z * ny + y) * vectors, y_stride, z_stride, y, z, span[0], span[1]

        def coming(epoch: Any, y: Any, z: Any) -> Any:
            return shares(arrays, place(epoch, min(y + AHEAD, ny - 1), max(min(z, nz - 1), 0)), components)

        mode = exchange_float_mode(-1, FLUSH_DENORMALS)
        for block in range(first_step, last_step, levels):
            depth = min(levels, last_step - block)
            for front in range(first_front, last_front, tile):
                for y_front in range(ny + y_behind + (depth - 1) * y_lag):
                    for level in range(depth):
                        h_y, step = y_front - level * y_lag, block + level
                        if h_y < 0 or h_y >= ny + y_behind:
                            continue
                        epoch = uint64(step >> epoch_shift)
                        z_end = min(min(front + tile, last_front) - level * z_lag, nz + z_behind)
                        if looks_ahead:
                            fresh = coming(epoch, y_front, front + level + 1)
                            edge = coming(epoch, h_y, front - level * z_lag)
                        for h_z in range(max(front - level * z_lag, 0), z_end):
                            if looks_ahead:
                                call_share(arrays, fresh, h_z - front + level * z_lag, lanes, lines)
                                call_share(arrays, edge, h_z - front + level * z_lag, lanes, lines)
                            if not z_behind or (h_y < ny and h_z < nz):
                                if busy[uint64(h_z * ny + h_y)]:
                                    _before_row(h_z * ny + h_y, step, fields, wires)
                                advance_row(choice, leading, arrays, place(epoch, h_y, h_z))
                            y, z = h_y - y_behind, h_z - z_behind
                            if not z_behind or (y >= 0 and z >= 0):
                                advance_row(choice, trailing, arrays, place(epoch, y, z))
                                if busy[uint64(z * ny + y)]:
                                    row = z * ny + y
                                    _drive(DRIVE_E, row, step, fields, wires)
                                    _couple(row, row - ny - (ny > 1), fields, couplings)
                                    _run_circuits(row, step, fields, wires, circuits, spans[epoch])
        exchange_float_mode(0, mode)

    # A name per scheme gives it a cache file of its own, so that processes never race on a shared index.
    sweep.__qualname__ = f"sweep_{hashlib.sha256(choice.encode()).hexdigest()[:16]}"
    return compiled(_nrt=False)(sweep)
