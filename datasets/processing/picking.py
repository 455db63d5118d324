"""What traces show of their pulse: when it arrives, and at what frequency. Time is the last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .blocks import by_rows, medians

MAX_SPECTRA = 256
PADDING = 8


def first_peaks(traces: NDArray[Any], line: tuple[int, ...] = (0,)) -> NDArray[np.float64]:
    """The fractional sample of the first peak that reaches half of each trace's strongest.

    One polarity serves the axes in `line`, so that picks do not hop between neighbouring lobes.
    """
    votes = by_rows(_first_sign, traces).sum(axis=line, keepdims=True)
    return by_rows(_first_peak, traces, np.broadcast_to(votes < 0, (*traces.shape[:-1], 1)))[..., 0]


def _first_sign(rows: NDArray[Any]) -> NDArray[Any]:
    values = rows - medians(rows)
    size = np.abs(values)
    first = np.argmax(size >= size.max(axis=-1, keepdims=True) / 2, axis=-1, keepdims=True)
    return np.asarray(np.sign(np.take_along_axis(values, first, -1)))


def _first_peak(rows: NDArray[Any], negative: NDArray[np.bool_]) -> NDArray[np.float64]:
    values = rows - medians(rows)
    values *= np.where(negative, -1, 1).astype(values.dtype)
    # The top of the whole lobe, so that noise on its flank is not taken for a peak.
    strongest = values.max(axis=-1, keepdims=True)
    samples = np.arange(rows.shape[-1])
    risen = np.argmax(values >= strongest / 2, axis=-1, keepdims=True)
    low = (values < strongest / 4) & (samples >= risen)
    fallen = np.where(low.any(axis=-1, keepdims=True), np.argmax(low, axis=-1, keepdims=True), len(samples))
    peak = np.argmax(np.where(samples >= fallen, -np.inf, values), axis=-1, keepdims=True)
    before, top, after = (
        np.take_along_axis(values, (peak + k).clip(0, samples[-1]), -1).astype(float) for k in (-1, 0, 1)
    )
    bend = before - 2 * top + after
    picks = peak + np.divide(before - after, 2 * bend, out=np.zeros_like(bend), where=bend < 0)
    return np.asarray(picks.clip(0))


def dominant_frequency(traces: NDArray[Any], interval: float) -> float:
    """Where the energy per octave is greatest, once slow drift is set aside."""
    size = traces.shape[-1]
    rows = traces.reshape(-1, size)
    rows = rows[:: max(1, len(rows) // MAX_SPECTRA)].astype(float)
    slow = np.linalg.qr(np.vander(np.linspace(-1, 1, size), 4)).Q
    rows -= rows @ slow @ slow.T
    frequency = np.fft.rfftfreq(PADDING * size, interval)[1:]
    spectrum = np.abs(np.fft.rfft(rows, PADDING * size)).mean(axis=0)[1:]
    return float(frequency[np.argmax(spectrum * np.sqrt(frequency))])
