"""How long an echo lasts."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scenes.bodies import Floats
from ...scenes.pulses import Pulse

ECHO_LEVEL = 1 / 3  # An echo extends as far as its envelope keeps this share of its peak.


def analytic(signal: NDArray[Any]) -> NDArray[Any]:
    """With its Hilbert transform, along the last axis, as its imaginary part."""
    return np.asarray(signal + 1j * _quadrature(signal))


def envelope(signal: NDArray[Any]) -> Floats:
    """The modulus of the analytic signal."""
    return np.asarray(np.hypot(signal, _quadrature(signal)), float)


def _quadrature(signal: NDArray[Any]) -> NDArray[Any]:
    samples = signal.shape[-1]
    return np.fft.irfft(-1j * np.fft.rfft(signal, 2 * samples))[..., :samples]


@lru_cache(maxsize=64)
def pulse_extent(pulse: Pulse) -> tuple[float, float]:
    """When the pulse's envelope first and last reaches the echo level."""
    time = pulse.delay + np.linspace(0, pulse.duration(), 512)
    strength = envelope(pulse(time))
    loud = time[strength >= ECHO_LEVEL * strength.max()]
    return float(loud[0]), float(loud[-1])
