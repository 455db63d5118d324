"""Scattering in two dimensions by the method of moments, with the electric field across the plane.

Each square cell stands for a disc of the same area (Richmond 1965, IEEE Trans. Antennas Propag. 13, 334),
and the field solves (I + Z diag(contrast)) E = E_inc. Fields go as exp(+j w t), in a vacuum.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft, special
from scipy.sparse.linalg import LinearOperator, bicgstab

from ..scenes.constants import EPSILON_0, LIGHT_SPEED, MU_0
from ..scenes.errors import EcholithError
from .fdtd.problem import Floats

Fields = NDArray[np.complexfloating[Any, Any]]
MOST_ITERATIONS = 2000


def line_source_field(frequency: float, distance: ArrayLike) -> Fields:
    """In V/m, from a current of 1 A."""
    omega = 2 * np.pi * frequency
    return np.asarray(-omega * MU_0 / 4 * _hankel(omega / LIGHT_SPEED * np.asarray(distance)))


def contrast(permittivity: ArrayLike, conductivity: ArrayLike, frequency: float) -> Fields:
    loss = np.asarray(conductivity) / (2 * np.pi * frequency * EPSILON_0)
    return np.asarray(np.asarray(permittivity) - 1 - 1j * loss)


class Moments:
    """One frequency, on `shape` cells of side `cell` centred on the origin. Places are along its two axes.

    Keep the cell under a tenth of the wavelength in the material.
    """

    def __init__(self, shape: tuple[int, int], cell: float, frequency: float, single: bool = False) -> None:
        self.shape, self.cell, self.frequency = (shape[0], shape[1]), cell, frequency
        self.axes = [(np.arange(count) - (count - 1) / 2) * cell for count in shape]
        self.dtype = np.complex64 if single else np.complex128
        self.wavenumber = 2 * np.pi * frequency / LIGHT_SPEED
        size = self.wavenumber * cell / np.sqrt(np.pi)
        self._disc = 0.5j * np.pi * size * special.j1(size)
        # Z depends only on the offset between cells, so it is a convolution.
        self._padded = [fft.next_fast_len(2 * count - 1) for count in shape]
        down, across = (np.fft.fftfreq(count, 1 / count) * cell for count in self._padded)
        kernel = self._disc * _hankel(self.wavenumber * np.hypot(down[:, None], across).clip(cell))
        kernel[0, 0] = 1 + 0.5j * np.pi * size * special.hankel2(1, size)
        self.spectrum = fft.fft2(kernel).astype(self.dtype)

    def incident(self, sources: ArrayLike) -> Fields:
        """(source, *shape), from line currents of 1 A outside the grid."""
        return line_source_field(self.frequency, self._distances(sources)).astype(self.dtype)

    def plane_waves(self, angles: ArrayLike) -> Fields:
        """(angle, *shape), of 1 V/m. Each travels at its angle from the first axis towards the second."""
        turn = np.asarray(angles, float)[..., None, None]
        along = self.axes[0][:, None] * np.cos(turn) + self.axes[1] * np.sin(turn)
        return np.asarray(np.exp(-1j * self.wavenumber * along), self.dtype)

    def radiation(self, receivers: ArrayLike) -> Fields:
        """(receiver, *shape). Its product with contrast times field, summed, is the scattered field."""
        return np.asarray(-self._disc * _hankel(self.wavenumber * self._distances(receivers)), self.dtype)

    def coupled(self, currents: Fields) -> Fields:
        """Z times (..., *shape). Rows that are only padding are not transformed."""
        (rows, columns), (down, across) = self.shape, self._padded
        spectrum = fft.fft(fft.fft(currents, down, axis=-2), across, overwrite_x=True)
        spectrum *= self.spectrum
        kept = fft.ifft(spectrum, overwrite_x=True)[..., :columns]
        return np.asarray(fft.ifft(kept, axis=-2)[..., :rows, :])

    def total(
        self, contrast: Fields, incident: Fields, tolerance: float = 1e-8, guess: Fields | None = None
    ) -> Fields:
        """The field in each cell. The system is reciprocal, so this also solves the adjoint problem."""
        contrast, scale = contrast.astype(self.dtype), float(np.abs(incident).max()) or 1.0

        def product(flat: Fields) -> Fields:
            return flat + self.coupled(contrast * flat.reshape(incident.shape)).ravel()

        system = LinearOperator((incident.size,) * 2, product, dtype=self.dtype)
        wanted, first = (
            (part / scale).astype(self.dtype).ravel()
            for part in (incident, incident if guess is None else guess)
        )
        field, failed = bicgstab(system, wanted, first, rtol=tolerance, maxiter=MOST_ITERATIONS)
        if failed:
            raise self.divergence()
        return np.asarray(field.reshape(incident.shape) * scale)

    def scattered(self, contrast: Fields, sources: ArrayLike, receivers: ArrayLike) -> Fields:
        """(source, receiver), in V/m from line currents of 1 A."""
        currents = contrast * self.total(contrast, self.incident(sources))
        return np.tensordot(currents, self.radiation(receivers), ((1, 2), (1, 2)))

    def divergence(self) -> EcholithError:
        return EcholithError(
            f"the field at {self.frequency:.3g} Hz does not converge. Use smaller cells or less contrast."
        )

    def _distances(self, places: ArrayLike) -> Floats:
        first, second = np.asarray(places, float).T[..., None, None]
        if ((np.abs(first) <= self.axes[0][-1]) & (np.abs(second) <= self.axes[1][-1])).any():
            raise EcholithError("a source or receiver lies inside the grid. Make the grid smaller.")
        return np.asarray(np.hypot(first - self.axes[0][:, None], second - self.axes[1]))


def _hankel(argument: Floats) -> Fields:
    """Of order zero and the second kind, several times faster than `hankel2`."""
    return np.asarray(special.j0(argument) - 1j * special.y0(argument))
