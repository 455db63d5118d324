"""Turn clean traces into what an instrument would have stored."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..scenes.antennas import Shot
from ..scenes.errors import FieldError
from ..scenes.instrument import Instrument, Ringing
from ..scenes.scene import Scene

Floats = NDArray[np.float64]
BLOCK_SAMPLES = 1 << 18  # bounds the scratch memory of a long survey
BOUNCE_WAVES = 16
# Streams apart from the rasteriser's, which starts from the same seed.
_SIGNAL, _BOUNCE, _POSITION = 101, 102, 103


def apply_instrument(
    signal: NDArray[Any], interval: float, instrument: Instrument, seed: int | Sequence[int]
) -> NDArray[Any]:
    """`signal(..., time)` after ringing, time zero, gain, drift, noise, clipping and quantisation, in turn.

    Every trace gets its own jitter, drift and noise, so a batch of examples can be passed at once.
    """
    random = np.random.default_rng([_SIGNAL, *np.atleast_1d(seed)])
    traces = signal.reshape(-1, signal.shape[-1])
    stored = np.empty(traces.shape, np.result_type(signal.dtype, np.float32))
    reference = instrument.reference or float(np.abs(traces).max(initial=0)) or 1.0
    block = max(1, BLOCK_SAMPLES // traces.shape[1])
    for start in range(0, len(traces), block):
        clean = traces[start : start + block].astype(float) / reference
        stored[start : start + block] = reference * _recorded(clean, interval, instrument, random)
    return stored.reshape(signal.shape)


def _recorded(traces: Floats, interval: float, instrument: Instrument, random: np.random.Generator) -> Floats:
    count, samples = traces.shape
    lateness, loudness = random.standard_normal((2, count, 1))
    delays = instrument.time_zero + instrument.time_jitter * lateness
    if instrument.ringing or delays.any():
        traces = delayed(traces, interval, delays, instrument.ringing)
    traces = traces * (instrument.gain * np.exp(instrument.gain_jitter * loudness))
    if instrument.drift:
        traces += instrument.drift * random.standard_normal((count, 4)) @ drift_shapes(samples)
    if instrument.noise:
        spectrum = np.fft.rfft(random.standard_normal((count, samples)))
        traces += instrument.noise * np.fft.irfft(
            spectrum * noise_shape(samples, interval, instrument), samples
        )
    if instrument.clip or instrument.bits:
        limit = instrument.clip or 2.0
        traces = np.clip(traces, -limit, limit)
        if instrument.bits:
            step = limit / (2 ** (instrument.bits - 1) - 1)
            traces = np.round(traces / step) * step
    return np.asarray(traces)


def delayed(traces: Floats, interval: float, delays: Floats, ringing: Ringing | None = None) -> Floats:
    """`traces(trace, time)` later by `delays(trace, 1)`, which need not be whole samples."""
    samples = traces.shape[1]
    if (longest := float(np.abs(delays).max())) > samples * interval:
        raise FieldError(
            ("instrument", "time_zero"),
            f"a shift of {longest:.3g} s is longer than the record. Check its unit.",
        )
    # The record stops mid-echo. Continuing it smoothly keeps the cut from ringing through the trace.
    fade = np.cos(np.linspace(0, np.pi / 2, min(samples - 1, 32))) ** 2
    tail = (2 * traces[:, -1:] - traces[:, -2 : -2 - len(fade) : -1]) * fade
    needed = samples * (2 if ringing else 1) + len(fade) + math.ceil(longest / interval)
    size = 1 << needed.bit_length()
    spectrum = np.fft.rfft(np.concatenate([traces, tail], axis=1), size)
    if ringing:
        time = np.arange(samples) * interval
        response = np.exp(-time / ringing.decay) * np.sin(2 * np.pi * ringing.frequency * time)
        spectrum *= 1 + np.fft.rfft(2 * ringing.strength * interval / ringing.decay * response, size)
    spectrum *= np.exp(-2j * np.pi * np.fft.rfftfreq(size, interval) * delays)
    return np.fft.irfft(spectrum, size)[:, :samples]


@lru_cache(maxsize=8)
def drift_shapes(samples: int) -> Floats:
    """An offset and the three slowest cosines of the window, with a mean square of 1 between them."""
    order = np.arange(4)[:, None]
    shapes = np.cos(np.pi * order * (np.arange(samples) + 0.5) / samples) / (1 + order)
    return np.asarray(shapes / np.sqrt((shapes**2).sum(0).mean()))


def noise_shape(samples: int, interval: float, instrument: Instrument) -> Floats:
    """The amplitude of the noise at each frequency of a real FFT, scaled to keep its variance."""
    frequency = np.maximum(np.arange(samples // 2 + 1), 1) / (samples * interval)
    power = (frequency * interval) ** -instrument.noise_colour
    if instrument.noise_band:
        low, high = instrument.noise_band
        power = power / (1 + (low / frequency) ** 4) / (1 + (frequency / high) ** 4)
    two_sided = power.sum() + power[1 : (samples + 1) // 2].sum()
    return np.asarray(np.sqrt(power * samples / two_sided))


def shaken(scene: Scene, trace: int) -> Shot:
    """The shot for a trace, with the whole antenna lifted by bounce and moved along x by position jitter.

    Bounce varies smoothly along the ground. It never takes a station below depth 0, and stations that
    start below it do not bounce.
    """
    shot, instrument = scene.shot(trace), scene.active_instrument()
    if instrument is None or not instrument.motion():
        return shot
    slip = (
        instrument.position_jitter * np.random.default_rng([_POSITION, scene.seed, trace]).standard_normal()
    )
    clearance = -max(station.depth for station in (*shot.sources, *shot.receivers))
    lift = 0.0
    if clearance >= 0:
        along, across, phase = _bounce_waves(scene.seed)
        x, y, _ = shot.sources[0].place
        waves = np.cos(2 * np.pi * (along * x + across * y) / instrument.bounce_length + phase)
        lift = instrument.bounce * math.sqrt(2 / BOUNCE_WAVES) * float(waves.sum())
        lift = abs(clearance + lift) - clearance  # it rebounds from the ground

    def moved(stations: tuple[Any, ...]) -> tuple[Any, ...]:
        return tuple(s.model_copy(update={"x": s.x + slip, "depth": s.depth - lift}) for s in stations)

    return Shot(moved(shot.sources), moved(shot.receivers))


@lru_cache(maxsize=8)
def _bounce_waves(seed: int) -> tuple[Floats, Floats, Floats]:
    random = np.random.default_rng([_BOUNCE, seed])
    along, across = random.standard_normal((2, BOUNCE_WAVES))
    return along, across, random.uniform(0, 2 * np.pi, BOUNCE_WAVES)
