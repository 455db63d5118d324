"""Work on many traces in blocks that fit the cache, on all cores, with no scratch of the survey's size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...sim.fdtd.team import Team, available_cores

BLOCK_SAMPLES = 1 << 16
FEWEST_ROWS = 32  # Those of a transposed array share cache lines.


def by_rows(
    function: Callable[..., NDArray[Any]],
    values: NDArray[Any],
    *more: NDArray[Any],
    dtype: DTypeLike | None = None,
) -> NDArray[Any]:
    """`function(rows, *more)`, which gives a row for each row, on `values(..., n)` and on `more` like it."""
    tables = [each.reshape(-1, each.shape[-1]) for each in (values, *more)]
    count, height = len(tables[0]), max(FEWEST_ROWS, BLOCK_SAMPLES // values.shape[-1])
    first = function(*(table[:height] for table in tables))
    result = np.empty((count, first.shape[-1]), dtype or first.dtype)
    result[:height] = first
    errors = np.geterr()  # Other threads do not inherit these.

    def fill(block: int) -> None:
        rows = slice((block + 1) * height, (block + 2) * height)
        with np.errstate(**errors):
            result[rows] = function(*(table[rows] for table in tables))

    Team().share(fill, max(count - 1, 0) // height, available_cores())
    return result.reshape(*values.shape[:-1], first.shape[-1])


def medians(rows: NDArray[Any]) -> NDArray[Any]:
    """np.median of each row, as a column. NumPy sorts with vector instructions, but selects without."""
    ordered, size = np.sort(rows), rows.shape[-1]
    middle = ordered[..., (size - 1) // 2 : size // 2 + 1].mean(axis=-1, keepdims=True)
    return np.where(np.isnan(ordered[..., -1:]), np.nan, middle)
