"""Which cells matter when: those that the pulse has reached, and that can still reach a receiver in time."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scenes.constants import LIGHT_SPEED
from ..compiling import compiled
from .problem import Floats, Media, Mesh
from .sweep import BLOCK_SHIFT

BLOCK = 1 << BLOCK_SHIFT
MAX_EPOCHS = 256
NEVER = 1e30
# A discrete wave front has a foot that runs ahead of it, and stencils of high order are slightly fast.
SPEED_MARGIN = 1.03
LEAD_BLOCKS = {2: 2.5, 4: 1.5, 6: 1.0, 8: 1.0}  # by order


def epoch_shift(steps: int) -> int:
    """Activity changes every 2 ** shift steps."""
    return max(2, math.ceil(math.log2(steps / MAX_EPOCHS)))


def crossing_steps(mesh: Mesh, media: Media) -> Floats:
    """(z, y, x) blocks: the fewest time steps that a wave needs to cross each."""
    fastest = np.full([-(-count // BLOCK) for count in mesh.nodes[::-1]], np.inf, np.float32)
    for name in (name for name in mesh.components if name[0] == "E"):
        filling = media.fillings[name]
        # Metal counts as the slowest medium, so that the field along its surface is stepped.
        finite = filling.inertia[np.isfinite(filling.inertia)]
        palette = np.minimum(filling.inertia, finite.max(initial=1)).astype(np.float32)
        _lower(fastest, palette, np.ascontiguousarray(np.broadcast_to(filling.entries, mesh.nodes).T))
    cell = min(mesh.cell[axis] for axis in mesh.axes)
    return np.sqrt(fastest, dtype=float) * (BLOCK * cell / (LIGHT_SPEED * SPEED_MARGIN * mesh.time_step))


def active_spans(
    crossing: Floats,
    sources: Sequence[NDArray[np.int64]],
    receivers: Sequence[NDArray[np.int64]],
    mesh: Mesh,
    lanes: int,
) -> NDArray[np.int64]:
    """(epoch, z block, y block, 2): the first vector to step in each row, and one past the last."""
    steps = mesh.steps
    times = np.full((2, *(count + 2 for count in crossing.shape)), NEVER)
    for side, groups in enumerate((sources, receivers)):
        for nodes in groups:
            x, y, z = (nodes >> BLOCK_SHIFT).T + 1
            times[side, z, y, x] = 0
        _travel(times[side], crossing, float(steps))
    shift = epoch_shift(steps)
    spans = np.zeros(((steps >> shift) + 1, *crossing.shape[:2], 2), np.int64)
    _fill_spans(spans, times, crossing, steps, shift, lanes, LEAD_BLOCKS[mesh.order])
    return spans


def full_spans(mesh: Mesh, vectors: int) -> NDArray[np.int64]:
    blocks = (-(-count // BLOCK) for count in mesh.nodes[:0:-1])
    return np.tile(np.array([0, vectors]), ((mesh.steps >> epoch_shift(mesh.steps)) + 1, *blocks, 1))


@compiled()
def _lower(blocks: NDArray[np.float32], palette: NDArray[np.float32], entries: NDArray[Any]) -> None:
    """Bring each block down to the least value among its nodes."""
    nz, ny, nx = entries.shape
    least = np.empty(nx, np.float32)
    for k, j in np.ndindex(blocks.shape[:2]):
        least[:] = np.inf
        for z in range(k * BLOCK, min(k * BLOCK + BLOCK, nz)):
            for y in range(j * BLOCK, min(j * BLOCK + BLOCK, ny)):
                for x in range(nx):
                    least[x] = min(least[x], palette[np.uint64(entries[z, y, x])])
        for x in range(nx):
            blocks[k, j, x >> BLOCK_SHIFT] = min(blocks[k, j, x >> BLOCK_SHIFT], least[x])


@compiled()
def _travel(times: Floats, crossing: Floats, horizon: float) -> None:
    """First arrivals by fast sweeping (Zhao 2005, eq. 2.4), in place. `times` has a border of one block."""
    nz, ny, nx = crossing.shape
    turn, changed = 0, True
    while changed or turn < (8 if ny > 1 else 4):
        changed = False
        for k in range(nz):
            z = nz - k if turn & 2 else k + 1
            for j in range(ny):
                y = ny - j if turn & 4 else j + 1
                for i in range(nx):
                    x = nx - i if turn & 1 else i + 1
                    a = min(times[z, y, x - 1], times[z, y, x + 1])
                    b = min(times[z, y - 1, x], times[z, y + 1, x])
                    c = min(times[z - 1, y, x], times[z + 1, y, x])
                    low, high = min(a, min(b, c)), max(a, max(b, c))
                    if low >= min(times[z, y, x], 2 * horizon):
                        continue
                    middle, cost = max(min(a, b), min(max(a, b), c)), crossing[z - 1, y - 1, x - 1]
                    time = low + cost
                    if time > middle:
                        time = (low + middle + math.sqrt(2 * cost * cost - (middle - low) ** 2)) / 2
                    if time > high:
                        spread = (middle - low) ** 2 + (high - low) ** 2 + (high - middle) ** 2
                        time = (low + middle + high + math.sqrt(3 * cost * cost - spread)) / 3
                    if time < times[z, y, x]:
                        changed |= time < times[z, y, x] - 0.5
                        times[z, y, x] = time
        turn += 1


@compiled()
def _fill_spans(
    spans: NDArray[np.int64],
    times: Floats,
    crossing: Floats,
    steps: int,
    shift: int,
    lanes: int,
    ahead: float,
) -> None:
    epochs, nz, ny, _ = spans.shape
    nx = crossing.shape[2]
    for z in range(nz):
        for y in range(ny):
            for end in range(2):
                # From each end of the row, a block claims the epochs that no block further out has.
                opened, closed = epochs, -1
                for i in range(nx):
                    x = nx - 1 - i if end else i
                    lead = ahead * crossing[z, y, x]
                    first = max(times[0, z + 1, y + 1, x + 1] - lead, 0.0)
                    last = min(steps - times[1, z + 1, y + 1, x + 1] + lead, float(steps))
                    if first > last:
                        continue
                    opening, closing = int(first) >> shift, int(last) >> shift
                    if closed < 0:
                        opened, closed = closing + 1, closing
                    edge = x * BLOCK // lanes + end
                    for epoch in range(opening, opened):
                        spans[epoch, z, y, end] = edge
                    for epoch in range(closed + 1, closing + 1):
                        spans[epoch, z, y, end] = edge
                    opened, closed = min(opened, opening), max(closed, closing)
