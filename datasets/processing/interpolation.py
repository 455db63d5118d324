"""Band-limited interpolation along an array's last axis, with a windowed sinc."""

import math
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .blocks import by_rows, medians

REACH = 16
WINDOW_SHAPE = 10.0


def windowed_sinc(distance: NDArray[Any], reach: int = REACH, shape: float = WINDOW_SHAPE) -> NDArray[Any]:
    """Weights at `distance` samples. The window, exp(shape (sqrt(1 - u^2) - 1)), is close to Kaiser's."""
    inside = np.clip(1 - (distance / reach) ** 2, 0, None)
    return np.where(inside > 0, np.sinc(distance) * np.exp(shape * (np.sqrt(inside) - 1)), 0)


def sample_at(values: NDArray[Any], positions: NDArray[Any], stride: float = 1.0) -> NDArray[Any]:
    """Values at fractional indices, without what samples `stride` apart would alias.

    Beyond the record they are each row's median, its resting level.
    """
    from scipy.sparse import csr_array

    size = values.shape[-1]
    stride = min(max(stride, 1.0), size)
    reach = math.ceil(REACH * stride)
    inside = (positions > -1) & (positions < size)
    taps = np.floor(positions[inside]).astype(int)[:, None] + np.arange(1 - reach, reach + 1)
    weights = windowed_sinc((taps - positions[inside, None]) / stride)
    weights /= weights.sum(axis=1, keepdims=True)
    row_starts = np.arange(len(taps) + 1) * 2 * reach
    matrix = csr_array((weights.ravel(), taps.clip(0, size - 1).ravel(), row_starts), (len(taps), size))

    def sampled(rows: NDArray[Any]) -> NDArray[Any]:
        result = np.empty((len(rows), len(positions)), rows.dtype)
        result[:, inside] = (matrix @ rows.T).T
        if not inside.all():
            result[:, ~inside] = medians(rows)
        return result

    return by_rows(sampled, values)


def advance(values: NDArray[Any], shift: NDArray[Any], dtype: DTypeLike = float) -> NDArray[Any]:
    """Move each row earlier by its own `shift` samples, filling with its median."""
    return by_rows(_advanced, values, np.broadcast_to(shift, values.shape[:-1])[..., None], dtype=dtype)


def _advanced(rows: NDArray[Any], shift: NDArray[Any]) -> NDArray[Any]:
    count, size = rows.shape
    whole = np.floor(shift).astype(int)
    weights = windowed_sinc(np.arange(1 - REACH, REACH + 1) - (shift - whole))
    weights /= weights.sum(axis=-1, keepdims=True)
    places = (whole + np.arange(1 - REACH, size + REACH)).clip(0, size - 1)
    moved = rows.take(places + size * np.arange(count)[:, None]).astype(float)
    result = np.einsum("rtk,rk->rt", np.lib.stride_tricks.sliding_window_view(moved, 2 * REACH, -1), weights)
    positions = shift + np.arange(size)
    return np.where((positions > -1) & (positions < size), result, medians(rows))
