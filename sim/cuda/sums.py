"""The stages of a `Program`, as a team of threads runs them."""

import math
from typing import Any

import numpy as np
from numba import cuda

from .card import WARP_SHIFT, device_function
from .program import FIELD, SERIES, SPACE_BITS, SPACE_MASK, TERMS_AT_ONCE, UNGATED


@device_function
def _place(address: int, step: int) -> Any:
    return np.uint64((address >> SPACE_BITS) + (step if address & SPACE_MASK == SERIES else 0))


@device_function
def _term(term: int, last: int, step: int, memory: Any, numbers: Any, sources: Any, weights: Any) -> Any:
    """Zero past the `last`. It has no branch, so that several wait for memory together."""
    index = np.uint64(min(term, last))
    source = sources[index]
    in_field = source & SPACE_MASK == FIELD
    field, number = memory[_place(source * in_field, 0)], numbers[_place(source * (not in_field), step)]
    return weights[index] * (term <= last) * (field if in_field else number)


@device_function
def add_up(stage: int, rank: int, size: int, step: int, memory: Any, numbers: Any, program: Any) -> None:
    """Each sum is shared by a group of threads in one warp."""
    stages, sums, sources, weights = program
    last, shift = stages[2 * stage + 2], min(stages[2 * stage + 1], WARP_SHIFT)
    group = 1 << shift
    member, index = rank & (group - 1), stages[2 * stage] + (rank >> shift)
    mask = np.uint32(((1 << group) - 1) << (rank - member & (1 << WARP_SHIFT) - 1))
    while index < last:
        target, gate = sums[4 * index], sums[4 * index + 1]
        term, end = sums[4 * index + 2], sums[4 * index + 3]
        if gate == UNGATED or not math.isnan(numbers[_place(gate, step)]):
            total = 0.0
            while term < end:
                for turn in range(TERMS_AT_ONCE):
                    own = term + member + turn * group
                    total += _term(own, end - 1, step, memory, numbers, sources, weights)
                term += TERMS_AT_ONCE * group
            for bit in range(shift):
                total += cuda.shfl_xor_sync(mask, total, 1 << bit)
            if member == 0 and target & SPACE_MASK == FIELD:
                memory[_place(target, 0)] = total
            elif member == 0:
                numbers[_place(target, step)] = total
        index += size >> shift
