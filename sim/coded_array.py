"""A coded antenna array as scalar dipoles that scatter to one another (Liu and Xu 2023, Eq. 37-46).

    pattern = B p,    p = (I - diag(alpha) G)^-1 diag(alpha) feed,    G_mn = exp(-j k r_mn) / (k r_mn)

Each element's code sets its polarisability alpha. Fields go as exp(+j w t).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import cdist

from ..scenes.constants import LIGHT_SPEED
from ..scenes.errors import EcholithError
from .fdtd.problem import Floats
from .moments import Fields

MOST_ELEMENTS, MOST_DIRECTIONS = 1024, 16384
AT_ONCE = 1 << 20  # matrix entries
ANGLES = np.radians(np.arange(-90, 91, 2))


class CodedArray:
    """Elements at `places`, in metres: x alone, or rows of (x, y) or (x, y, z).

    Code i gives an element alpha = 1 / (detunings[i] + j (1 + loss)), or switches it off if that is None.
    A wave of `guide_index` feeds them along x. `directions` are rows of (x, y, z); by default they are
    every 2 degrees from -x through z to x.
    """

    def __init__(
        self,
        places: ArrayLike,
        frequency: float,
        detunings: Sequence[float | None] = (None, 0.0),
        loss: float = 0.1,
        guide_index: float = 1.6,
        directions: ArrayLike | None = None,
    ) -> None:
        if directions is None:
            directions = np.stack([np.sin(ANGLES), 0 * ANGLES, np.cos(ANGLES)], 1)
        places = _points(places, "places", MOST_ELEMENTS)
        directions = _points(directions, "directions", MOST_DIRECTIONS)
        tunings = [None if each is None else float(each) for each in detunings]
        numbers = [frequency, loss, guide_index, *(each or 0 for each in tunings)]
        if not (np.isfinite(numbers).all() and frequency > 0 and loss >= 0 and tunings):
            raise EcholithError("give a positive frequency, a loss of 0 or more, and finite detunings.")
        wavenumber = 2 * np.pi * frequency / LIGHT_SPEED
        apart = wavenumber * cdist(places, places) + np.eye(len(places))
        if not (apart.all() and directions.any(1).all()):
            raise EcholithError("two elements share a place, or a direction is zero. Correct it.")
        self.settings: dict[str, Any] = {
            "places": places.tolist(),
            "frequency": float(frequency),
            "detunings": tunings,
            "loss": float(loss),
            "guide_index": float(guide_index),
            "directions": directions.tolist(),
        }
        self.directions = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        self.states = np.array([0j if each is None else 1 / (each + 1j * (1 + loss)) for each in tunings])
        self.feed = np.exp(-1j * guide_index * wavenumber * places[:, 0])
        self.coupling = np.exp(-1j * apart) / apart * (1 - np.eye(len(places)))
        self.radiation = np.exp(1j * wavenumber * self.directions @ places.T)

    def random_codes(self, count: int, seed: int = 0) -> NDArray[np.int64]:
        return np.random.default_rng(seed).integers(len(self.states), size=(count, len(self.feed)))

    def polarisabilities(self, codes: ArrayLike) -> Fields:
        """Of `codes(..., element)`."""
        codes = np.asarray(codes)
        known = np.isin(codes, np.arange(len(self.states))).all()
        if codes.shape[-1:] != self.feed.shape or not codes.size or not known:
            raise EcholithError(
                f"a code is {len(self.feed)} whole numbers from 0 to {len(self.states) - 1}. "
                "Give one for each element."
            )
        return np.asarray(self.states[codes.astype(int)])

    def dipoles(self, codes: ArrayLike) -> Fields:
        """p, as (..., element)."""
        alphas, count = self.polarisabilities(codes), len(self.feed)
        rows = alphas.reshape(-1, count, 1)
        solved = [
            np.linalg.solve(np.eye(count) - part * self.coupling, part * self.feed[:, None])
            for part in np.array_split(rows, -(-len(rows) * count**2 // AT_ONCE))
        ]
        return np.concatenate(solved).reshape(alphas.shape)

    def pattern(self, codes: ArrayLike) -> Fields:
        """The complex far field, as (..., direction)."""
        return np.asarray(self.dipoles(codes) @ self.radiation.T)

    def array_factor(self, codes: ArrayLike) -> Fields:
        """The pattern if the elements did not couple."""
        return np.asarray(self.polarisabilities(codes) * self.feed @ self.radiation.T)


def _points(given: ArrayLike, name: str, most: int) -> Floats:
    points = np.asarray(given, float)
    points = points[:, None] if points.ndim == 1 else points
    if (
        points.ndim != 2
        or points.shape[1] > 3
        or not 0 < len(points) <= most
        or not np.isfinite(points).all()
    ):
        raise EcholithError(f"{name}: give 1 to {most} rows of up to three finite coordinates.")
    return np.pad(points, [(0, 0), (0, 3 - points.shape[1])])
