"""Bars, and the permittivity around them, from the hyperbolas in a profile. Rays are straight."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from ...scenes.constants import LIGHT_SPEED
from ...scenes.errors import EcholithError
from ...scenes.scene import Scene
from ...scenes.targets import Rebar, RebarRow
from ..labels.envelopes import analytic, envelope
from ..processing.interpolation import advance, sample_at
from .direct_wave import DirectWave

Floats = NDArray[np.float64]

SEARCHED = (2.0, 40.0)
SAMPLES_PER_PERIOD, APEXES_PER_PERIOD, TRACES_PER_WAVELENGTH = 48, 8, 24  # the last in air
APERTURE = 1.2  # of the depth, each way
MOST_SIDE_TRACES, MOST_APEXES = 24, 1 << 19
LEAST_STRENGTH, LEAST_COHERENCE = 0.45, 0.6  # of the strongest apex, and of a perfect hyperbola
LEAST_ECHO = 1e-4  # of the direct wave
EVEN = 0.1  # wavelengths in the ground: how far the bars of a row may lie from their places


class Bars(NamedTuple):
    permittivity: float
    x: Floats
    cover: Floats


class Profile:
    """Echoes as analytic signals, finely sampled. Time counts from the middle of the pulse."""

    def __init__(
        self, traces: Floats, spacing: float, scene: Scene, wave: DirectWave, diameter: float
    ) -> None:
        assert scene.antenna and scene.instrument
        self.antenna, self.radius, self.period = scene.antenna, diameter / 2, 1 / wave.frequency
        stride = max(1, int(LIGHT_SPEED * self.period / TRACES_PER_WAVELENGTH / spacing))
        traces, self.spacing = traces[::stride], spacing * stride
        delays, gains = wave.departures(traces)
        traces = advance(traces, delays) / gains.clip(0.5)[:, None]
        pulse = scene.antenna.pulse()
        time = pulse.delay + np.linspace(0, pulse.duration(), 512)
        power = envelope(np.gradient(pulse(time))) ** 4
        sent = np.average(time, weights=power) + scene.instrument.time_zero
        self.floor = LEAST_ECHO * wave.peak
        self.step = self.period / SAMPLES_PER_PERIOD
        samples = np.arange(sent, traces.shape[1] * wave.interval, self.step) / wave.interval
        if len(traces) * len(samples) * APEXES_PER_PERIOD > MOST_APEXES * SAMPLES_PER_PERIOD:
            raise EcholithError("the profile is too large to search for bars. Cut its line or its window.")
        self.scattered, self.interval = traces - traces.mean(0), wave.interval
        echoes = sample_at(self.scattered, samples, self.step / wave.interval)
        self.echoes = analytic(echoes).astype(np.complex64)
        self.echoes[:, -1] = 0

    def depth(self, time: Floats, permittivity: float) -> Floats:
        """Of a bar's centre, from the time of its apex."""
        ray = (LIGHT_SPEED * time / 2 - self.antenna.height) / math.sqrt(permittivity) + self.radius
        return np.asarray(np.sqrt((ray**2 - self.antenna.offset**2 / 4).clip(self.radius**2)))

    def stack(
        self, trace: NDArray[np.intp], time: Floats, permittivity: float, framing: float
    ) -> tuple[Floats, Floats]:
        """The mean along each apex's hyperbola, and that of its size. `framing` sets the aperture."""
        depth, half = self.depth(time, permittivity), self.antenna.offset / 2
        wavelength = LIGHT_SPEED * self.period / math.sqrt(framing)
        reach = np.maximum(APERTURE * self.depth(time, framing), wavelength / 2) / self.spacing
        total, size, count = np.complex64(0), np.float32(0), 0
        sides = min(math.ceil(reach.max()), MOST_SIDE_TRACES)
        for share in np.linspace(-1, 1, 2 * sides + 1):
            shift = np.rint(share * reach).astype(int)
            x = shift * self.spacing
            way = np.hypot(x - half, depth) + np.hypot(x + half, depth) - 2 * np.hypot(half, depth)
            sample = np.rint((time + way * math.sqrt(permittivity) / LIGHT_SPEED) / self.step).astype(int)
            inside = (trace + shift >= 0) & (trace + shift < len(self.echoes))
            values = inside * self.echoes[(trace + shift) * inside, sample.clip(0, self.echoes.shape[1] - 1)]
            total, size, count = total + values, size + np.abs(values), count + inside
        return np.asarray(np.abs(total) / count), np.asarray(size / count)

    def apexes(self, permittivity: float) -> tuple[NDArray[np.intp], Floats, float]:
        """The traces and times of those that stand out, and the greatest strength."""
        first = self.period / 4 + self.antenna.offset * math.sqrt(permittivity) / LIGHT_SPEED
        times = np.arange(first, self.echoes.shape[1] * self.step, self.period / APEXES_PER_PERIOD)
        if not len(times):
            return np.empty(0, int), times, 0.0
        summed, size = self.stack(np.arange(len(self.echoes))[:, None], times, permittivity, permittivity)
        strength = summed * np.sqrt(times)
        side = max(1, round(LIGHT_SPEED * self.period / math.sqrt(permittivity) / 2 / self.spacing))
        peak = strength == maximum_filter(strength, (2 * side + 1, 2 * APEXES_PER_PERIOD + 1))
        peak &= (strength > LEAST_STRENGTH * strength.max()) & (
            summed > LEAST_COHERENCE * size.clip(self.floor)
        )
        # What lies under an apex is its multiple, or in its shadow.
        above = maximum_filter(peak.cumsum(1) - peak, (2 * side + 1, 1))
        trace, sample = np.nonzero(peak & (above == 0))
        return trace, times[sample], float(strength[trace, sample].max(initial=0))

    def sharpened(self, trace: NDArray[np.intp], time: Floats, permittivity: float) -> tuple[Floats, Floats]:
        """Each apex's place along the line and its time, between the samples of the search."""
        times = time[:, None] + self.period / APEXES_PER_PERIOD * np.linspace(-1, 1, 13)
        strengths = self.stack(trace[:, None], times, permittivity, permittivity)[0]
        time = times[np.arange(len(time)), strengths.argmax(1)]
        left, top, right = self.stack(trace + np.array([[-1], [0], [1]]), time, permittivity, permittivity)[0]
        lean = (right - left) / (2 * (2 * top - left - right)).clip(1e-30)
        return (trace + lean.clip(-0.5, 0.5)) * self.spacing, time


def find_bars(profile: Profile, known: float | None) -> Bars:
    """Unless it is `known`, the permittivity is fitted too."""
    permittivity = known or max(np.geomspace(*SEARCHED, 9), key=lambda trial: profile.apexes(trial)[2])
    trials = np.geomspace(*SEARCHED, 200)
    for turn in range(3):
        trace, time, _ = profile.apexes(permittivity)
        if not len(trace):
            raise EcholithError("no hyperbola stands out. Leave out --bars, and write the targets by hand.")
        if known or turn == 2:
            break
        strengths = [profile.stack(trace, time, trial, permittivity)[0].sum() for trial in trials]
        permittivity = trials[np.argmax(strengths)]
    if not known and permittivity in trials[[0, -1]]:
        raise EcholithError(
            f"the echoes fit no permittivity from {SEARCHED[0]:g} to {SEARCHED[1]:g}. "
            "Give --permittivity, or leave out --bars if there are none."
        )
    x, time = profile.sharpened(trace, time, permittivity)
    return Bars(float(permittivity), x, profile.depth(time, permittivity) - profile.radius)


def as_targets(bars: Bars, diameter: float, frequency: float) -> list[Rebar | RebarRow]:
    """Evenly spaced bars at one depth make a row, which has few numbers to fit."""
    x, cover, count = bars.x.round(4), bars.cover.round(4), len(bars.x)
    if count > 2:
        spacing, first = np.polyfit(np.arange(count), x, 1)
        apart = np.hypot(x - first - spacing * np.arange(count), cover - cover.mean())
        if apart.max() < EVEN * LIGHT_SPEED / frequency / math.sqrt(bars.permittivity):
            sizes = {"x": first, "cover": cover.mean(), "spacing": spacing}
            return [RebarRow(diameter=diameter, count=count, **{k: round(v, 4) for k, v in sizes.items()})]
    return [Rebar(x=place, cover=top, diameter=diameter) for place, top in zip(x, cover, strict=True)]
