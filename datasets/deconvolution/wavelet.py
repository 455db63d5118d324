"""The pulse that deconvolution removes, and how it is found in traces."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from ...scenes.errors import EcholithError
from ..labels.envelopes import envelope
from ..processing.interpolation import sample_at
from ..processing.picking import dominant_frequency

Floats = NDArray[np.floating[Any]]

PERIOD = 16  # samples of the grid on which all deconvolution works
REACH = 2 * PERIOD  # of a wavelet, to each side of its largest lobe
SHORTEST_FLANK, TAPER = 10, 8  # in those samples
FADED = 0.02
STRONG = 0.7  # of the strongest arrival: weaker ones are not averaged
MOST_TRACES, MOST_ARRIVALS = 2048, 64
FEWEST_SAMPLES_PER_PERIOD = 3
GLITCH = 5  # times each of its four neighbours: no sample of a pulse is that high


@dataclass(frozen=True)
class Wavelet:
    """`values` are `interval` seconds apart, with the largest lobe, of 1, in the middle."""

    values: tuple[float, ...]
    interval: float

    def __post_init__(self) -> None:
        sound = np.shape(self.values) == (2 * REACH + 1,) and np.isfinite(self.values).all()
        if not (sound and any(self.values) and self.interval > 0):
            raise EcholithError("this is not a wavelet. Make one with `find_wavelet`.")

    @property
    def period(self) -> float:
        return PERIOD * self.interval

    @property
    def gain(self) -> float:
        """Its largest at any frequency."""
        return float(np.abs(np.fft.rfft(self.values, 64 * PERIOD)).max())

    def spectrum(self, size: int) -> NDArray[np.complex64]:
        """K, of circular convolution over `size` samples. It is scaled to at most 1."""
        centred = np.roll(np.pad(self.values, (0, size - len(self.values))), -REACH)
        return np.asarray(np.fft.rfft(centred) / self.gain, np.complex64)


def regridded(traces: Floats, interval: float, wanted: float) -> Floats:
    """The traces at the `wanted` interval, about a resting level of zero."""
    stride = wanted / interval
    positions = np.arange((traces.shape[-1] - 1) / stride + 1) * stride
    return sample_at(traces - np.median(traces, -1, keepdims=True), positions, stride)


def strongest_arrival(traces: Floats, interval: float, at: float | None = None) -> Wavelet:
    """The shape that the strongest whole arrivals share, or those within half a period of `at` seconds."""
    traces = traces[:: -(-len(traces) // MOST_TRACES)].astype(float)
    traces = _without_glitches(traces)
    if traces.shape[-1] < 8 or not np.ptp(traces, axis=-1).any():
        raise EcholithError("the traces hold no pulse. Give traces with an arrival in them.")
    period = 1 / dominant_frequency(traces, interval)
    if period < FEWEST_SAMPLES_PER_PERIOD * interval:
        raise EcholithError(
            f"the pulse has only {period / interval:.1f} samples a period, so it may be noise. "
            "Band-pass the traces first, or record with more samples."
        )
    step = period / PERIOD
    margin = 2 * REACH
    padded = np.pad(regridded(traces, interval, step), [(0, 0), (margin, margin)])
    shape = _gated(_stack(padded, margin, None if at is None else margin + at / step))
    top = int(np.abs(shape).argmax())
    before, peak, after = np.pad(shape, 1)[top : top + 3]
    centre = top + (before - after) / (2 * (before - 2 * peak + after))
    values = sample_at(np.pad(shape, margin), margin + centre + np.arange(-REACH, REACH + 1))
    return Wavelet(tuple((values / values[REACH]).tolist()), step)


def _without_glitches(traces: Floats) -> Floats:
    """One bad sample in a survey would otherwise be its strongest arrival."""
    level = np.median(traces, -1, keepdims=True)
    size = np.abs(traces - level)
    around = maximum_filter(size, footprint=[[1, 1, 0, 1, 1]], mode="mirror")
    return np.where(size > GLITCH * around, level, traces)


def _stack(padded: Floats, margin: int, near: float | None) -> Floats:
    """The first principal component of the arrivals, aligned with the strongest. Either sign counts."""
    strength, index = envelope(padded), np.arange(padded.shape[-1])
    peaks = (strength >= np.roll(strength, 1, -1)) & (strength >= np.roll(strength, -1, -1))
    peaks &= np.minimum(index, index[::-1]) >= margin + SHORTEST_FLANK
    if near is not None:
        peaks &= np.abs(index - near) <= PERIOD / 2
    heights = strength * peaks
    if not heights.any():
        raise EcholithError(
            "no whole arrival peaks there. Give the time of a clean echo, or the pulse as a file."
        )
    rows = np.argsort(-heights.max(-1), kind="stable")[:MOST_ARRIVALS]
    rows = rows[heights[rows].max(-1) >= STRONG * heights.max()]
    lags, span = np.arange(-PERIOD // 4, PERIOD // 4 + 1), np.arange(-REACH, REACH + 1)
    shifted = padded[rows[:, None, None], heights[rows].argmax(-1)[:, None, None] + lags[:, None] + span]
    best = np.abs(shifted @ (shifted[0, len(lags) // 2] * np.hanning(len(span)))).argmax(-1)
    return np.asarray(np.linalg.svd(shifted[np.arange(len(rows)), best], full_matrices=False).Vh[0])


def _gated(shape: Floats) -> Floats:
    """Cut each flank where it fades or the next arrival rises, and remove the mean."""
    strength, flanks = envelope(shape), []
    for flank in (strength[REACH::-1], strength[REACH:]):
        distance = np.arange(len(flank))
        over = (np.gradient(flank) > 0) | (flank < FADED * flank[0])
        end = distance[over & (distance >= SHORTEST_FLANK)].min(initial=REACH - TAPER // 2)
        flanks.append(np.sin(np.pi / 2 * ((end - distance) / TAPER + 0.5).clip(0, 1)) ** 2)
    gate = np.concatenate([flanks[0][:0:-1], flanks[1]])
    return np.asarray(gate * (shape - np.average(shape, weights=gate)))
