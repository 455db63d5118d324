"""Round metal bars in 2D, of any size and at any place. In TM they are rings of current.

The current on a bar is a Fourier series in the angle. Each term is spread onto the nodes around the ring,
and driven by the field that it samples there. The grid cannot hold the last part of a cell of the magnetic
field around that current, so the inductance that it misses is added: the exact static one less the grid's
own. For the first term alone this is the thin wire of Holland and Simpson (1981).
"""

import math
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from ..fdtd.problem import Floats, Mesh, lagrange
from ..fdtd.scheme import seen_turns
from .conductors import Conductor
from .forms import Ring

WIDTH = 6
_PERIOD, _NEAR = 256, 24  # of the lattice's Green's function, and the distance from which it is the exact one
_LEAST_INDUCTANCE = 0.01


def highest_term(radius: float) -> int:
    return 1 if radius < 0.25 else math.ceil(1.5 * radius) + 1


def ring(circle: Ring, mesh: Mesh) -> Conductor:
    cell = mesh.cell[0]
    centre = np.array([circle.x - mesh.origin[0], 0, -circle.depth - mesh.origin[2]]) / cell
    corner = np.floor(centre).astype(np.int64)
    x, _, z = (centre - corner).round(9)
    conductor = _ring(x, z, circle.radius / cell, mesh.order)
    return conductor._replace(nodes=conductor.nodes + corner)


@lru_cache(maxsize=256)
def _ring(centre_x: float, centre_z: float, radius: float, order: int) -> Conductor:
    """Around the node at the origin, with lengths in cells."""
    highest = highest_term(radius)
    angles = np.linspace(0, 2 * np.pi, 8 * highest + 8, endpoint=False)
    orders = np.arange(1, highest + 1)[:, None]
    waves = np.sqrt(2) * np.concatenate([np.cos(orders * angles), np.sin(orders * angles)])
    terms = np.concatenate([np.ones((1, len(angles))), waves]) / len(angles)

    x = centre_x + radius * np.cos(angles)
    z = centre_z + radius * np.sin(angles)
    firsts = np.floor([x, z]).astype(np.int64) - (WIDTH // 2 - 1)
    along_x, along_z = lagrange(np.array([x, z]) - firsts, WIDTH)
    columns, rows = firsts[:, :, None] + np.arange(WIDTH)
    stride, left = np.ptp(columns) + 1, columns.min()
    keys, slots = np.unique(rows[:, :, None] * stride + columns[:, None] - left, return_inverse=True)
    spread = np.zeros((len(angles), len(keys)))
    np.put_along_axis(
        spread,
        slots.reshape(len(angles), -1),
        (along_z[:, :, None] * along_x[:, None]).reshape(len(angles), -1),
        1,
    )
    weights = terms @ spread
    k, i = np.divmod(keys, stride)

    exact = np.diag([-math.log(radius) / (2 * np.pi), *np.tile(1 / (4 * np.pi * orders[:, 0]), 2)])
    missing = exact - weights @ _green(np.abs(i[:, None] - i), np.abs(k[:, None] - k), order) @ weights.T
    inductances, modes = np.linalg.eigh(missing)
    nodes = np.stack([i + left, np.zeros_like(i), k], 1)
    return Conductor(
        ["Ey"] * len(nodes),
        nodes,
        modes.T @ weights,
        np.maximum(inductances, _LEAST_INDUCTANCE / (1 + 2 * np.pi * radius)),
    )


def _green(i: NDArray[np.int64], k: NDArray[np.int64], order: int) -> Floats:
    """The potential of a unit source on the lattice, which far from it is -ln(r) / 2 pi."""
    size = max(int(i.max()), int(k.max())) + 1
    table = -np.log(np.maximum(np.hypot(*np.ogrid[:size, :size]), 1)) / (2 * np.pi)
    table[:_NEAR, :_NEAR] = _near_green(order)[:size, :size]
    return np.asarray(table[i, k])


@cache
def _near_green(order: int) -> Floats:
    turns = 2 * np.pi * np.fft.fftfreq(_PERIOD)
    squares = seen_turns(turns, order) ** 2
    laplacian = np.add.outer(squares, squares[: _PERIOD // 2 + 1])
    laplacian[0, 0] = np.inf
    # On a periodic lattice the source has a uniform opposite one, whose potential is r^2 / 4 N^2.
    table = (
        np.fft.irfft2(1 / laplacian)[:_NEAR, :_NEAR]
        - (np.hypot(*np.ogrid[:_NEAR, :_NEAR]) / (2 * _PERIOD)) ** 2
    )
    return np.asarray(table - table[-1, -1] - math.log(math.sqrt(2) * (_NEAR - 1)) / (2 * np.pi))
