"""Calling rows to the cache before a sweep reaches them.

In 3D a tile meets new rows only in its first step, and would then wait for memory. So each row that is
stepped calls a share of those that are coming.
"""

from typing import Any

from numba import uint64

from ..compiling import compiled_helper
from .intrinsics import prefetch
from .scheme import MAX_OFFSET, STATE_SHIFT

TILE_ROWS = 8
AHEAD = 2  # rows along y
LAST_STATES = 4  # a guess at those of a row's last vector


@compiled_helper
def shares(arrays: Any, place: Any, components: int) -> Any:
    """For a row's active fields and then its states: where they start, and the vectors in one share."""
    start, described, _, _, _, _, first, last = place
    if first >= last:
        return 0, 0, 0, 0
    low = arrays[3][uint64(described + first)] >> STATE_SHIFT & MAX_OFFSET
    high = (arrays[3][uint64(described + last - 1)] >> STATE_SHIFT & MAX_OFFSET) + LAST_STATES
    fields = (last - first) * components
    return start + first * components, -(-fields // TILE_ROWS), low, -((low - high) // TILE_ROWS)


@compiled_helper
def call_share(arrays: Any, row: Any, share: int, lanes: int, lines: int) -> None:
    """A vector has `lanes` values in so many cache `lines`."""
    for line in range(row[1] * lines):
        prefetch(arrays[0], (row[0] + share * row[1]) * lanes + line * (lanes // lines))
    for line in range(row[3] * lines):
        prefetch(arrays[1], (row[2] + share * row[3]) * lanes + line * (lanes // lines))
