"""Plain iterations on |y - k * x|^2 + sum(weights |x|), with circular convolution along the last axis.

`spectrum` is that of k, and at most 1 in size. Equation numbers are those of Liu and Xu (2023).
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, rfft

from .wavelet import Floats

ITERATIONS = 100
COUPLINGS = (0.01, 0.1)


def soft(values: Any, threshold: Any) -> Any:
    """Eq. 14, for arrays and tensors alike."""
    return values - values.clip(-threshold, threshold)


def ista(
    traces: Floats,
    spectrum: NDArray[Any],
    weights: Floats | float,
    iterations: int = ITERATIONS,
    step: float = 1.0,
    fast: bool = False,
) -> Floats:
    """Eq. 15. `fast` adds the momentum of FISTA (Beck and Teboulle 2009)."""
    size, matched, power = traces.shape[-1], spectrum.conj() * rfft(traces), np.abs(spectrum) ** 2
    found = ahead = np.zeros_like(traces)
    for count in range(iterations):
        last = found
        found = soft(ahead + step * irfft(matched - power * rfft(ahead), size), step * weights / 2)
        ahead = found + count / (count + 3) * (found - last) if fast else found
    return found


def data_step(matched: Any, power: Any, prior: Any, coupling: Any) -> Any:
    """The spectrum of the z that minimises |y - k * z|^2 + coupling |z - x|^2 (Eq. 18), given that of x."""
    return (matched + coupling * prior) / (power + coupling)


def half_quadratic(
    traces: Floats,
    spectrum: NDArray[Any],
    weights: Floats | float,
    iterations: int = ITERATIONS,
    couplings: tuple[float, float] = COUPLINGS,
) -> Floats:
    """Eq. 16-19. The coupling between the two halves grows from the first of `couplings` to the second."""
    size, matched, power = traces.shape[-1], spectrum.conj() * rfft(traces), np.abs(spectrum) ** 2
    found = np.zeros_like(traces)
    for coupling in np.geomspace(*couplings, iterations).tolist():
        found = soft(irfft(data_step(matched, power, rfft(found), coupling), size), weights / (2 * coupling))
    return found
