"""The direct wave that a profile's traces share, and how each trace departs from it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...scenes.errors import EcholithError
from ..labels.envelopes import envelope
from ..processing.interpolation import advance
from ..processing.picking import dominant_frequency, first_peaks

Floats = NDArray[np.float64]

# In periods from the first strong peak.
LEAD, SHORTEST_TAIL, LONGEST_TAIL, TAPER = 1.0, 0.75, 3.0, 0.5
FADED = 0.03
MIN_SAMPLES_PER_PERIOD = 3
MIN_LIKENESS = 0.7
NO_DIRECT_WAVE = "the traces share no direct wave. Give a common-offset profile, before background removal."


@dataclass(frozen=True)
class DirectWave:
    """`stack` is the median of the aligned traces. `gate` is 1 over its direct wave, and tapers to 0."""

    stack: Floats
    gate: Floats
    interval: float
    frequency: float

    @property
    def values(self) -> Floats:
        return self.stack * self.gate

    @property
    def peak(self) -> float:
        return float(np.abs(self.values).max())

    @property
    def span(self) -> tuple[float, float]:
        """The times at which the gate opens and shuts."""
        first, last = np.flatnonzero(self.gate)[[0, -1]] * self.interval
        return float(first), float(last)

    def departures(self, traces: Floats) -> tuple[Floats, Floats]:
        """Each trace's delay in samples and its gain: by correlation, then by Gauss-Newton steps."""
        reach = min(round(1 / (self.frequency * self.interval)), len(self.stack) // 2)
        lagged = np.lib.stride_tricks.sliding_window_view(np.pad(self.values, reach), len(self.stack))
        delays = reach - np.argmax(traces @ lagged.T, axis=1).astype(float)
        inverse = np.linalg.pinv(np.stack([self.stack, -np.gradient(self.stack)]) * self.gate)
        for _ in range(3):
            gains, lags = ((advance(traces, delays) * self.gate) @ inverse).T
            gains = gains.clip(0.1)
            delays += (lags / gains).clip(-1, 1)
        return delays, gains


def find_direct_wave(traces: Floats, interval: float, tail: float | None = None) -> DirectWave:
    """Align and stack `traces(trace, time)`, and gate up to `tail` seconds after the first strong peak."""
    if not np.median(traces, axis=0).any():
        raise EcholithError(NO_DIRECT_WAVE)
    if tail and not 2 * interval < tail < interval * traces.shape[1]:
        raise EcholithError(f"a tail of {tail:g} s does not fit the record. Give seconds, or as '1.5 ns'.")
    delays, _ = _gated(traces, interval, tail).departures(traces)
    aligned = advance(traces, delays - np.median(delays))
    wave = _gated(aligned, interval, tail)
    gated = aligned * wave.gate
    likeness = gated @ wave.values / np.linalg.norm(gated, axis=1).clip(1e-30) / np.linalg.norm(wave.values)
    if not np.median(likeness) > MIN_LIKENESS:
        raise EcholithError(NO_DIRECT_WAVE)
    if (samples := 1 / (wave.frequency * interval)) < MIN_SAMPLES_PER_PERIOD:
        raise EcholithError(
            f"the first arrival has only {samples:.1f} samples a period, so it may be a spike. "
            "Crop it away, or record with more samples."
        )
    return wave


def _gated(traces: Floats, interval: float, tail: float | None) -> DirectWave:
    stack = np.median(traces, axis=0)
    scatter = np.median(np.abs(traces - stack), axis=0)
    time = (np.arange(len(stack)) - first_peaks(stack[None])[0]) * interval
    frequency = dominant_frequency(stack, interval)
    for _ in range(2):
        since = time * frequency
        end = _tail(stack, scatter, since) if tail is None else tail * frequency
        inside = np.minimum(since + LEAD, end - since) / TAPER + 0.5
        gate = np.sin(np.pi / 2 * inside.clip(0, 1)) ** 2
        frequency = dominant_frequency(stack * gate, interval)
    return DirectWave(stack, gate, interval, frequency)


def _tail(stack: Floats, scatter: Floats, since: Floats) -> float:
    """Periods until the wave has faded, or until echoes that change along the line rival it."""
    strength = envelope(stack)
    strongest = strength[np.abs(since) <= LONGEST_TAIL].max()
    over = (since > SHORTEST_TAIL) & ((strength < FADED * strongest) | (strength < 3 * scatter))
    return float(since[over].min(initial=LONGEST_TAIL))
