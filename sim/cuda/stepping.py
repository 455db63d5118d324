"""The kernel that holds the time loop. A job is stepped by a team of blocks, from one to the whole grid.

A team steps H on one slab of vectors and E on those behind it, and then meets. So a step is one pass over
memory, whose second half finds its fields in the cache. Every other step goes backwards, and so begins with
what the last one left there. While it steps a slab, it calls the next to the cache.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from ..fdtd.scheme import Scheme
from ..fdtd.sweep import BLOCK_SHIFT
from .card import Kernel, device_function
from .packs import pack_size
from .script import scripted_prefetch, scripted_update
from .sums import add_up

COUNTER_SPACING = 16  # each team's count of arrivals has a cache line to itself


class Header(NamedTuple):
    """A job's sizes, and where its parts start in the arrays that all jobs share."""

    steps: int
    ny: int
    row_vectors: int
    vectors: int
    y_stride: int
    z_stride: int
    origin: int
    states: int
    coefficients: int
    h_descriptors: int
    e_descriptors: int
    along_x: int
    along_y: int
    along_z: int
    spans: int
    epoch_shift: int
    epoch_spans: int
    y_blocks: int
    first_stage: int
    middle_stage: int
    last_stage: int


AT = Header(*range(len(Header._fields)))


@device_function
def _quotient(count: int, size: int) -> Any:
    """A GPU divides 32 bits several times faster than 64."""
    return np.int64(np.uint32(count) // np.uint32(size))


@device_function
def _meet(blocks: int, team: int, arrivals: Any) -> None:
    """The grid's own meeting also makes the launch cooperative, so that every block runs at once."""
    if blocks == 1:
        cuda.syncthreads()
    elif blocks == cuda.gridDim.x:
        cuda.cg.this_grid().sync()
    else:
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.threadfence()
            counter = team * COUNTER_SPACING
            everyone = (cuda.atomic.add(arrivals, counter, 1) // blocks + 1) * blocks
            while cuda.atomic.add(arrivals, counter, 0) < everyone:
                pass
            cuda.threadfence()
        cuda.syncthreads()


def _sweeper(scheme: Scheme, action: Callable[..., None], described: int) -> Callable[..., None]:
    update, lanes, flat = device_function(action), scheme.lanes, 1 not in scheme.axes
    pack = pack_size(scheme.bits)
    shift, width = (lanes // pack).bit_length() - 1, len(scheme.components) * lanes
    section_numbers = 6 * scheme.sections

    def sweep(
        job: Any, step: int, backwards: int, first: int, last: int, rank: int, size: int, arrays: Any
    ) -> None:
        """Act on the active ones among the vectors `first` to `last`, counted from either end."""
        memory, coefficients, profiles, descriptors, spans = arrays
        if backwards:
            first, last = job[AT.vectors] - last, job[AT.vectors] - first
        epoch = job[AT.spans] + (step >> job[AT.epoch_shift]) * job[AT.epoch_spans]
        vector, lane = first + (rank >> shift), rank * pack & (lanes - 1)
        while vector < last:
            descriptor = descriptors[np.uint64(job[described] + vector)]
            row = _quotient(vector, job[AT.row_vectors])
            z = row if flat else _quotient(row, job[AT.ny])
            x, y = vector - row * job[AT.row_vectors], 0 if flat else row - z * job[AT.ny]
            span = np.uint64(epoch + 2 * ((z >> BLOCK_SHIFT) * job[AT.y_blocks] + (y >> BLOCK_SHIFT)))
            y_stride, z_stride = job[AT.y_stride], job[AT.z_stride]
            # The descriptor is never -1, but asking has it loaded beside the span and not after it.
            if (spans[span] <= x) & (x < spans[span + np.uint64(1)]) & (descriptor != -1):
                update(
                    memory,
                    coefficients,
                    profiles,
                    descriptor,
                    lane,
                    job[AT.origin] + z * z_stride + y * y_stride + x * width + lane,
                    job[AT.coefficients] + lane,
                    job[AT.states] + lane,
                    job[AT.along_x] + x * section_numbers * lanes + lane,
                    job[AT.along_y] + y * section_numbers,
                    job[AT.along_z] + z * section_numbers,
                    y_stride,
                    z_stride,
                )
            vector += size >> shift

    return device_function(sweep)


@cache
def stepping(scheme: Scheme) -> Kernel:
    """Steps `first` to `last` of every job. Teams of so many `blocks` take the jobs in turn."""
    sweep_h = _sweeper(scheme, scripted_update(scheme, "H"), AT.h_descriptors)
    sweep_e = _sweeper(scheme, scripted_update(scheme, "E"), AT.e_descriptors)
    fetch = _sweeper(scheme, scripted_prefetch(scheme), AT.e_descriptors)
    header_size, reach = len(AT), scheme.order // 2

    def step_jobs(
        headers: Any,
        memory: Any,
        coefficients: Any,
        profiles: Any,
        descriptors: Any,
        spans: Any,
        stages: Any,
        sums: Any,
        sources: Any,
        weights: Any,
        numbers: Any,
        arrivals: Any,
        first: int,
        last: int,
        slab: int,
        blocks: int,
    ) -> None:
        arrays = memory, coefficients, profiles, descriptors, spans
        program = stages, sums, sources, weights
        team, teams = _quotient(cuda.blockIdx.x, blocks), _quotient(cuda.gridDim.x, blocks)
        size = blocks * cuda.blockDim.x
        rank, job = cuda.grid(1) - team * size, cuda.shared.array(header_size, np.int64)
        # Every thread of a team takes the same path through these loops, and so comes to every meeting.
        for start in range(team * header_size, len(headers), teams * header_size):
            cuda.syncthreads()
            for index in range(cuda.threadIdx.x, header_size, cuda.blockDim.x):
                job[index] = headers[start + index]
            cuda.syncthreads()
            for step in range(first, min(last, job[AT.steps])):
                for stage in range(job[AT.first_stage], job[AT.last_stage] + 1):
                    front, done, total, backwards = 0, 0, job[AT.vectors], step & 1
                    while stage == job[AT.middle_stage] and done < total:
                        # E at a node needs H from `reach` planes before it to one fewer after it.
                        lag = (reach - 1 + backwards) * job[AT.ny] * job[AT.row_vectors]
                        ahead, beyond = min(front + slab, total), min(front + 2 * slab, total)
                        behind = max(front - lag, 0) if front < ahead else front
                        fetch(job, step, backwards, ahead, beyond, rank, size, arrays)
                        sweep_h(job, step, backwards, front, ahead, rank, size, arrays)
                        sweep_e(job, step, backwards, done, behind, rank, size, arrays)
                        front, done = ahead, behind
                        _meet(blocks, team, arrivals)
                    if stage < job[AT.last_stage]:
                        add_up(stage, rank, size, step, memory, numbers, program)
                        _meet(blocks, team, arrivals)

    real, indices, floats = f"float{scheme.bits}[::1]", "int64[::1]", "float64[::1]"
    tables = (indices, real, real, real, indices, "int32[::1]", indices, indices, indices, floats, floats)
    return Kernel(step_jobs, (*tables, indices, *["int64"] * 4), repr(scheme))
