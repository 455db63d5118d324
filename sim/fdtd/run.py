"""One shot's fields on the CPU, and how threads share their steps."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .harness import Harness
from .lookahead import TILE_ROWS
from .packing import Packed, aligned_zeros
from .problem import Floats
from .reach import epoch_shift
from .sweep import sweeper
from .team import Team

CALL_UPDATES = 20_000_000  # compiled code cannot be interrupted, so it returns this often
SHARED_CALL_UPDATES = 1_500_000  # less than this between threads' meetings is not worth sharing


class Run:
    """The fields of one shot. Tiles and blocks of steps never depend on the number of threads.

    Without circuits and couplings, `memory` and `step` are the whole state.
    """

    def __init__(
        self,
        packed: Packed,
        couplings: tuple[NDArray[Any], ...],
        harness: Harness,
        spans: NDArray[np.int64],
        team: Team,
        progress: Callable[[float], object],
    ) -> None:
        mesh = packed.mesh
        self._packed, self._team, self._progress, self.step = packed, team, progress, 0
        self._harness = harness
        self.memory = aligned_zeros(packed.field_count + packed.state_count, packed.dtype)
        self._fields, states = np.split(self.memory, [packed.field_count])
        _, ny, nz = mesh.nodes
        coupled = np.diff(couplings[0]) > 0
        _, y_lag, self._z_lag = (
            max(int(extent), int(coupled.any())) + mesh.order - 1 for extent in harness.extent
        )
        # As many steps go into a pass as keep its rows in a megabyte of cache.
        self._levels = 8 if ny == 1 or mesh.order == 2 else 3
        self._tile = 2 * TILE_ROWS if ny == 1 and mesh.order > 2 else TILE_ROWS
        magnetic = packed.magnetic_descriptors if mesh.order > 2 else packed.descriptors
        self._fronts = nz + self._levels * self._z_lag
        self._sweep = sweeper(packed.scheme)
        self._arguments = (
            (self._fields, states, packed.coefficients, packed.descriptors, magnetic, *packed.profiles),
            (ny, nz, packed.vectors, packed.origin, packed.y_stride, packed.z_stride),
            harness.wires,
            (
                harness.busy | coupled | np.roll(coupled, ny + (ny > 1)),
                harness.circuits,
                (*couplings, *np.zeros((2, len(couplings[1])), packed.dtype)),
            ),
            spans,
            (self._levels, self._tile, y_lag if ny > 1 else 0, self._z_lag, epoch_shift(mesh.steps)),
        )

    def series(self) -> Floats:
        """(probes, then circuit outputs; step)."""
        return self._harness.series[self._harness.recorded]

    def field(self, name: str) -> NDArray[Any]:
        return self._packed.unpacked(self._fields, name)

    def save(self) -> tuple[NDArray[Any], int]:
        return self.memory.copy(), self.step

    def restore(self, saved: tuple[NDArray[Any], int]) -> None:
        self.memory[:], self.step = saved

    def advance_to(self, last: int, threads: int) -> None:
        """Blocks of steps follow one another up the z axis, each on its own thread."""
        mesh, first = self._packed.mesh, self.step
        block_updates = mesh.size * self._levels
        if mesh.size * (last - first) < (SHARED_CALL_UPDATES if threads > 1 else CALL_UPDATES):
            self._team.check()
            self._sweep(*self._arguments, (first, last, 0, self._fronts))
            self._progress((last - first) / mesh.steps)
            self.step = last
            return
        threads = min(
            threads,
            block_updates // SHARED_CALL_UPDATES + 1,
            self._fronts // (2 * self._levels * self._z_lag),
        )
        pieces = max(block_updates // CALL_UPDATES + 1, 4 * threads if threads > 1 else 1)
        stride = -(-self._fronts // (pieces * self._tile)) * self._tile
        duration = self._levels * (max(CALL_UPDATES // block_updates, 1) if pieces == 1 else 1)
        blocks = range(first, last, duration)
        done = [self._fronts] + [0] * len(blocks)

        def sweep_block(index: int) -> None:
            steps = (blocks[index], min(blocks[index] + duration, last))
            for front in range(0, self._fronts, stride):
                end = min(front + stride, self._fronts)
                needed = min(end + self._levels * self._z_lag, self._fronts)
                self._team.wait(lambda needed=needed: done[index] >= needed)  # type: ignore[misc]
                self._sweep(*self._arguments, (*steps, front, end))
                done[index + 1] = end
                self._team.announce()
            self._progress((steps[1] - steps[0]) / mesh.steps)

        self._team.share(sweep_block, len(blocks), threads)
        self.step = last
