"""The two transforms of the processing chain, on plain arrays."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft

Array = NDArray[Any]


@lru_cache(maxsize=16)
def hann(length: int) -> NDArray[np.float64]:
    """Periodic, and divided by its sum, so that a real tone of amplitude 1 peaks at one half."""
    window = np.hanning(length + 1)[:-1] if length > 2 else np.ones(length)
    return np.asarray(window / window.sum())


def floating(samples: Array) -> Array:
    """A copy, in single precision unless the samples have more."""
    return samples.astype(
        samples.dtype if samples.dtype.kind in "fc" and samples.itemsize > 2 else np.float32
    )


def range_spectra(samples: Array, downward: bool = False) -> Array:
    """Remove each chirp's mean, and transform the last axis to range. Phase grows with distance."""
    samples, count = floating(samples), samples.shape[-1]
    samples -= samples.mean(axis=-1, keepdims=True)
    samples *= hann(count).astype(samples.real.dtype)
    spectra: Array = fft.fft(samples) if np.iscomplexobj(samples) else fft.rfft(samples)[..., : count // 2]
    return spectra.conj() if downward else spectra


def chirp_means(samples: Array) -> Array:
    """Each frame as one chirp. The sum is in double precision, since what moves may be a small part of it."""
    return np.asarray(samples.mean(axis=-2, dtype=np.result_type(samples, np.float64)))


def doppler_spectra(rows: Array, mti: bool = True) -> Array:
    """Transform the last axis but one to speed, with zero in the middle. `mti` removes what is static."""
    if mti:
        # Less the first row, a static scene is exactly zero, whatever the rounding of the mean.
        rows = rows - rows[..., :1, :]
        rows -= rows.mean(axis=-2, keepdims=True)
    windowed = rows * hann(rows.shape[-2]).astype(rows.real.dtype)[:, None]
    return np.fft.fftshift(fft.fft(windowed, axis=-2, overwrite_x=True), axes=-2)


def power(spectra: Array) -> Array:
    return np.asarray(spectra.real**2 + spectra.imag**2)


def decibels(powers: Array, floor: float) -> NDArray[np.float32]:
    """`floor`, in dB, is added as a power."""
    levels = 10 * np.log10(powers + np.float32(10 ** (floor / 10)))
    return np.asarray(np.maximum(levels, floor), np.float32)  # Rounding must not go below it.


def phase_steps(spectra: Array, row: Array) -> NDArray[np.float32]:
    """The turn of phase from each receiver of `row` to its neighbour, for (..., receiver, doppler, range)."""
    steps = spectra[..., row[1:], :, :] * spectra[..., row[:-1], :, :].conj()
    return np.asarray(np.angle(steps.sum(axis=-3)), np.float32)


def image(rows: Array, floor: float, mti: bool = True) -> NDArray[np.float32]:
    """From (receiver, row, range) to dB on (doppler, range), as the mean power of the receivers."""
    return decibels(power(doppler_spectra(rows, mti)).mean(axis=-3), floor)
