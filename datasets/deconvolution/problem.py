"""What every method of deconvolution is given, and random traces whose answer is known."""

from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d

from .plain import COUPLINGS, half_quadratic
from .wavelet import PERIOD, REACH, Floats, Wavelet

Solver = Callable[[Floats], Floats]  # from traces with a peak of 1, to their spikes under `Wavelet.spectrum`

NOISE = 0.03  # of a trace's strongest echo
SPIKE_WIDTH = 1.0  # the deviation in samples of the Gaussian that stands for a spike
LEVEL_WIDTH, LEVEL_FLOOR = 1.5 * PERIOD, 0.03
LENGTH, MOST_REFLECTORS = 16 * PERIOD, 6  # of a random trace
THIN = (0.1, 0.7)  # the time through a thin layer and back, in periods
WEAKEST = 0.1
STRETCH, TURN = 0.03, 0.15  # deviations of the true pulse's frequency, and of its phase in radians
PENALTIES = np.geomspace(0.004, 1, 13)
LOOSE_COUPLINGS = (0.003, 0.03)
TUNING_TRACES, AT_ONCE = 48, 1 << 16  # the last in samples


class Examples(NamedTuple):
    """(example, time). `reflectivity` is drawn as `drawn` draws spikes."""

    traces: Floats
    reflectivity: Floats

    def error(self, found: Floats) -> float:
        """The squared error, relative to that of finding nothing."""
        return float(np.square(found - self.reflectivity).sum() / np.square(self.reflectivity).sum())


def level(traces: Floats) -> Floats:
    """The local amplitude. Thresholds follow it, so that weak late echoes are kept beside a direct wave."""
    return np.asarray(np.sqrt(gaussian_filter1d(traces**2, LEVEL_WIDTH, truncate=3) + LEVEL_FLOOR**2))


def spike_spectrum(size: int) -> Floats:
    """That of a Gaussian with a peak of 1."""
    turn = 2 * np.pi * fft.rfftfreq(size) * SPIKE_WIDTH
    return np.asarray(np.sqrt(2 * np.pi) * SPIKE_WIDTH * np.exp(-(turn**2) / 2), np.float32)


def drawn(spikes: Floats, wavelet: Wavelet) -> Floats:
    """Each spike as a narrow Gaussian, as high as the largest lobe of its echo."""
    size = spikes.shape[-1]
    return np.asarray(fft.irfft(fft.rfft(spikes) * spike_spectrum(size), size) / wavelet.gain)


def deconvolve(traces: Floats, wavelet: Wavelet, solver: Solver) -> Floats:
    """The reflectivity of `traces(trace, time)` on the wavelet's grid, in their own units."""
    size = traces.shape[-1]
    padding = fft.next_fast_len(size + 2 * REACH + 1, real=True) - size  # against wrapping round
    peaks = np.abs(traces).max(-1, keepdims=True)
    scaled = np.pad(traces / np.where(peaks > 0, peaks, 1), [(0, 0), (REACH, padding - REACH)])
    parts = np.array_split(scaled.astype(np.float32), min(-(-scaled.size // AT_ONCE), len(scaled)))
    found = np.concatenate([drawn(solver(part), wavelet) for part in parts])
    return np.asarray(found[:, REACH : REACH + size] * peaks)


def random_examples(wavelet: Wavelet, count: int, noise: float = NOISE, seed: int = 0) -> Examples:
    """Reflectors between the samples, half of them thin layers, under a pulse that is a little wrong."""
    generator = np.random.default_rng(seed)
    shape, frequency = (count, MOST_REFLECTORS), fft.rfftfreq(LENGTH)
    tops = generator.uniform(REACH, LENGTH - REACH - PERIOD, shape)
    sizes = generator.choice([-1, 1], shape) * WEAKEST ** generator.random(shape)
    sizes *= np.arange(MOST_REFLECTORS) <= generator.integers(MOST_REFLECTORS, size=(count, 1))
    below = generator.choice([-1, 0, 0, 1], shape) * generator.uniform(0.4, 1.2, shape)
    times = np.hstack([tops, tops + PERIOD * generator.uniform(*THIN, shape)])
    delays = np.exp(np.complex64(-2j * np.pi) * (times[..., None] * frequency).astype(np.float32))
    spikes = (np.hstack([sizes, sizes * below])[:, None] @ delays)[:, 0]

    stretched = frequency * generator.normal(1, STRETCH, (count, 1))
    pulses = np.interp(stretched, fft.rfftfreq(8 * LENGTH), wavelet.spectrum(8 * LENGTH) * wavelet.gain)
    clean = fft.irfft(spikes * pulses * np.exp(1j * generator.normal(0, TURN, (count, 1))))
    # From white noise to clutter in the pulse's own band.
    colours = np.abs(pulses) ** generator.random((count, 1))
    hiss = fft.irfft(fft.rfft(generator.normal(size=clean.shape)) * colours)
    strength = noise * generator.uniform(0, 2, (count, 1)) * np.abs(clean).max(-1, keepdims=True)
    traces = clean + strength * hiss / hiss.std(-1, keepdims=True)
    peaks = np.abs(traces).max(-1, keepdims=True)
    reflectivity = fft.irfft(spikes * spike_spectrum(LENGTH))
    return Examples(*((part / peaks).astype(np.float32) for part in (traces, reflectivity)))


def plain_solver(wavelet: Wavelet, noise: float = NOISE) -> Solver:
    """100 half-quadratic iterations, with the settings that do best on random traces of this wavelet."""

    def solve(traces: Floats, penalty: float, couplings: tuple[float, float]) -> Floats:
        spectrum = wavelet.spectrum(traces.shape[-1])
        return half_quadratic(traces, spectrum, penalty * level(traces), couplings=couplings)

    examples = random_examples(wavelet, TUNING_TRACES, noise)
    settings = product(PENALTIES.tolist(), (LOOSE_COUPLINGS, COUPLINGS))
    solvers = (partial(solve, penalty=penalty, couplings=couplings) for penalty, couplings in settings)
    return min(solvers, key=lambda solver: examples.error(drawn(solver(examples.traces), wavelet)))
