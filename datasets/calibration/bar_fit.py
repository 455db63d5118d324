"""Correcting what rays say of bars, by matching their echoes with a simulated bar's.

A bar lies within a wavelength or two of the antenna, where no ray holds: part of the wave runs through the
air, and flattens the hyperbola. Straight rays take that for a faster ground, and refracted ones overdo it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import fft

from ... import sim
from ...scenes.constants import LIGHT_SPEED
from ...scenes.instrument import Instrument
from ...scenes.scene import Scene
from ...scenes.targets import Rebar
from ..processing.interpolation import sample_at
from .hyperbolas import APERTURE, Bars, Floats, Profile

FACTORS = np.geomspace(0.8, 2.2, 6)  # of the rays' permittivity
MOST_SIDE_TRACES = 8
LAGS_PER_PERIOD = 64
LEAST_COVER = 1e-3
GATE = 0.2  # of a simulated echo's peak: the part of a trace that is correlated with it


class Match(NamedTuple):
    """For each bar, its echo's `share` of the simulated one and their `correlation`. `score` is for all."""

    bars: Bars
    share: Floats
    correlation: Floats
    score: float


def fit_bars(profile: Profile, bars: Bars, surveying: Callable[[float], Scene], known: bool) -> Match:
    """`surveying(permittivity)` is the calibrated scene over bare ground."""
    wavelength = LIGHT_SPEED * profile.period / math.sqrt(bars.permittivity)
    depth = float(np.median(bars.cover)) + profile.radius
    reach = max(APERTURE * depth, wavelength / 2) + profile.antenna.offset / 2
    stride = math.ceil(reach / profile.spacing / MOST_SIDE_TRACES)
    sides = math.ceil(reach / profile.spacing / stride)
    places = bars.x[:, None] / profile.spacing + stride * np.arange(-sides, sides + 1)
    inside = (places >= 0) & (places <= len(profile.scattered) - 1)
    measured = sample_at(profile.scattered.T, places.ravel()).T.reshape(*places.shape, -1) * inside[..., None]
    size = fft.next_fast_len(2 * measured.shape[-1])
    spectra = fft.rfft(measured, size)
    lags = profile.period * np.linspace(-1, 1, 2 * LAGS_PER_PERIOD + 1)
    turn = 2j * np.pi * fft.rfftfreq(size, profile.interval)

    def match(permittivity: float, near: Bars) -> Match:
        """Each bar may come up to a period from the time that it has in `near`."""
        cover = (near.cover * math.sqrt(near.permittivity / permittivity)).clip(LEAST_COVER)
        typical = float(np.median(cover))
        half = _echoes(surveying(permittivity), typical, 2 * profile.radius, stride * profile.spacing, sides)
        simulated = fft.rfft(np.concatenate([half[:0:-1], half]), size)
        # The time that a metre of cover adds, along a straight ray.
        lean = math.atan2(profile.antenna.offset / 2, typical + profile.radius)
        slowness = 2 * math.sqrt(permittivity) / LIGHT_SPEED * math.cos(lean)
        delay = slowness * (cover - typical)
        crossed = (spectra * simulated.conj()).sum(1) * np.exp(turn * delay[:, None])
        likeness = np.abs(crossed @ np.exp(turn[:, None] * lags)) * 2 / size
        best, delay = likeness.max(1), delay + lags[likeness.argmax(1)]

        placed = np.abs(fft.ifft(simulated * np.exp(-turn * delay[:, None, None]), size))
        gate = (placed > GATE * placed.max(-1, keepdims=True))[..., : measured.shape[-1]]
        heard = (gate * measured**2).sum((1, 2)).clip(1e-300)
        energy = (inside @ (np.abs(simulated) ** 2).sum(-1) * 2 / size).clip(1e-300)
        found = Bars(permittivity, bars.x, (typical + delay / slowness).clip(LEAST_COVER))
        return Match(found, best / energy, best / np.sqrt(energy * heard), float((best**2 / energy).sum()))

    matches = [match(bars.permittivity, bars)]
    if known:
        return match(bars.permittivity, matches[0].bars)
    for factor in FACTORS:
        matches.append(match(bars.permittivity * factor, matches[-1].bars))
    trials = matches[1:]
    top = int(np.clip(np.argmax([trial.score for trial in trials]), 1, len(trials) - 2))
    left, middle, right = (trial.score for trial in trials[top - 1 : top + 2])
    steps = np.clip((right - left) / (2 * max(2 * middle - left - right, 1e-300)), -1, 1)
    return match(
        float(bars.permittivity * FACTORS[top] * (FACTORS[1] / FACTORS[0]) ** steps), trials[top].bars
    )


def _echoes(scene: Scene, cover: float, diameter: float, step: float, sides: int) -> Floats:
    """Those of one bar, from above it to `sides` steps away."""
    assert scene.instrument is not None
    trial = scene.replace(
        targets=[Rebar(x=0, cover=cover, diameter=diameter)],
        survey={"kind": "line", "step": step, "traces": sides + 1},
        instrument=Instrument(time_zero=scene.instrument.time_zero),
    )
    whole, bare = (sim.record(each, threads=1).signal[:, 0] for each in (trial, trial.background()))
    return np.asarray(whole - bare, float)
