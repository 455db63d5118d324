"""Conjugate gradients for the method of moments.

A = I + Z diag(contrast) is not Hermitian, so the steps are those of the normal equations, at two products
with Z each. They use only arithmetic, so that a torch network can be trained through them.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from ..scenes.errors import EcholithError
from .moments import MOST_ITERATIONS, Fields, Moments

Array = Any  # NumPy's or torch's
TINY = 1e-36  # keeps a source that has converged from dividing by zero


class Preconditioner(Protocol):
    """A linear map M that is close to the inverse of A."""

    def apply(self, fields: Array) -> Array: ...

    def adjoint(self, fields: Array) -> Array: ...


class Solution(NamedTuple):
    """`residual` is the worst source's |E_inc - A E| / |E_inc|. `calls` counts the products with Z."""

    field: Fields
    residual: float
    calls: int


def energy(fields: Array) -> Array:
    return (fields.real**2 + fields.imag**2).sum((-2, -1))[..., None, None]


def steps(
    coupled: Callable[[Array], Array], contrast: Array, incident: Array, guide: Preconditioner | None = None
) -> Iterator[tuple[Array, Array]]:
    """The field and the residual after each step on A M. No step can raise the residual, whatever M is."""
    field = direction = 0 * incident
    residual, before = incident, 1.0
    while True:
        gradient = residual + (contrast * coupled(residual.conj())).conj()  # Z is symmetric.
        if guide is not None:
            gradient = guide.adjoint(gradient)
        size = energy(gradient)
        direction, before = gradient + size / before * direction, size + TINY
        change = direction if guide is None else guide.apply(direction)
        effect = change + coupled(contrast * change)
        length = size / (energy(effect) + TINY)
        field, residual = field + length * change, residual - length * effect
        yield field, residual


def conjugate_gradients(
    moments: Moments,
    contrast: ArrayLike,
    incident: ArrayLike,
    tolerance: float = 1e-4,
    guide: Preconditioner | None = None,
) -> Solution:
    """The field in each cell, for `incident(..., *shape)`. The last call measures the true residual."""
    contrast, incident = on_grid(moments, contrast, "contrast", 2), on_grid(moments, incident, "incident")
    finest = 10 * float(np.finfo(moments.dtype).eps)
    if not finest <= tolerance < 1:
        raise EcholithError(f"the tolerance is {tolerance:g}. At this precision, give {finest:.1e} to 1.")
    scale = np.abs(incident).max((-2, -1), keepdims=True).clip(TINY)
    incident = incident / scale
    whole = energy(incident) + TINY
    for count, (field, residual) in enumerate(steps(moments.coupled, contrast, incident, guide), 1):
        left = (energy(residual) / whole).max()
        if left <= tolerance**2:
            missed = incident - field - moments.coupled(contrast * field)
            return Solution(field * scale, float((energy(missed) / whole).max() ** 0.5), 2 * count + 1)
        if count == MOST_ITERATIONS or not np.isfinite(left):
            break
    raise moments.divergence()


def on_grid(moments: Moments, values: ArrayLike, name: str, axes: int | None = None) -> Fields:
    """Check that `values` end in the grid's shape, and give them its precision."""
    values = np.asarray(values, moments.dtype)
    if values.shape[-2:] != moments.shape or axes not in (None, values.ndim) or not values.size:
        raise EcholithError(
            f"{name} has the shape {values.shape}, and the grid {moments.shape}. Give a value for each cell"
            + (", for each of several examples." if axes == 3 else ".")
        )
    if not np.isfinite(values).all():
        raise EcholithError(f"{name} holds NaN or infinity. Give finite values.")
    return values
