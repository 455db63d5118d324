"""Fit a room's reverberation to the tail behind one moving person."""

import numpy as np
import xarray as xr

from ...scenes.constants import LIGHT_SPEED
from ...scenes.errors import EcholithError
from ...scenes.fmcw import Radar, Reverberation
from ...sim.fmcw.beats import low_pass_poles
from ...sim.fmcw.diffuse import ONSET
from .calibration import static_echoes
from .processing import noise_floor
from .spectra import Array, hann, power
from .sweep import Sweep

BODY = 0.9  # m of range behind a person's nearest echo that is still the person
FIRST_ECHO = 0.1  # of a frame's strongest one
AUDIBLE = 10.0  # times the noise's power
STRETCH = 0.6  # m of diffuse leg that make one point of the fit
LEAST_STRETCHES = 6
DECAY_TIMES = (1e-9, 100e-9)
LOUDEST = 5.0  # the logarithm of a level that no room has
ROUNDS = 4
NO_TAIL = (
    "no fading tail stands above the noise, so reverberation cannot be fitted. "
    "Record one person who walks about, 1 to 3 m from the radar."
)


def fit_reverberation(frames: xr.Dataset, radar: Radar) -> Reverberation:
    """`radar` is the calibrated one. All that changes behind the nearest mover is taken for its tail.

    The tail is measured against that mover's own echo, so gain and cross-section drop out.
    """
    ranges, (moving, noise) = Sweep.of(frames).ranges(), _moving_power(frames, radar)
    ranges, moving, noise = ranges[1:], moving[:, 1:], noise[1:]
    nearest = ranges[(moving >= FIRST_ECHO * moving.max(axis=1, keepdims=True)).argmax(axis=1)][:, None]
    behind = ranges > nearest + BODY
    direct = np.maximum(moving, 0) * ~behind
    heard = (moving * ~behind > AUDIBLE * noise).any(axis=1)
    direct, moving, behind = direct[heard], moving[heard], behind[heard]
    strength = direct.sum(axis=1, keepdims=True)
    distance = direct @ ranges[:, None] / strength
    legs = 2 * ranges - distance  # A bin holds diffuse legs of this length, over twice its own width.
    stretch = (legs[behind] / STRETCH).astype(int)

    def summed(values: Array) -> Array:
        return np.bincount(stretch, np.broadcast_to(values, legs.shape)[behind])

    cells, tail = np.bincount(stretch), summed(moving)
    # Noise is known to a few per cent, and a stretch that few frames reach is not typical.
    usable = (tail > summed(noise) / 4) & (cells >= cells.max(initial=0) / 2)
    if usable.sum() < LEAST_STRETCHES:
        raise EcholithError(NO_TAIL)
    lengths, spread, own = summed(legs)[usable] / cells[usable], distance**2 * 2 * ranges[0], strength
    for _ in range(ROUNDS):
        slope, start = np.polyfit(lengths, np.log(tail[usable] / summed(own * spread)[usable]), 1)
        if not DECAY_TIMES[0] * -slope <= 1 / LIGHT_SPEED <= DECAY_TIMES[1] * -slope or start > LOUDEST:
            raise EcholithError(NO_TAIL)
        # The tail starts within the person's own bins, and is no part of their echo.
        early = np.exp(start + slope * legs) * spread * (~behind & (legs > distance + ONSET / 2))
        own = strength / (1 + early.sum(axis=1, keepdims=True))
    return Reverberation(level=10 * start / np.log(10), time=-1 / (slope * LIGHT_SPEED))


def _moving_power(frames: xr.Dataset, radar: Radar) -> tuple[Array, Array]:
    """What changes, (frame, range), less the noise; and the noise. Both are as before the filters."""
    sweep, static = Sweep.of(frames), static_echoes(frames)[:, None]
    total = np.stack(
        [power(sweep.spectra(frame) - static).mean(axis=(0, 1)) for frame in sweep.frames.values]
    )
    noise = 10 ** (noise_floor(frames).values / 10) / np.sum(hann(radar.chirps) ** 2)
    beats = np.maximum(np.arange(len(noise)), 1) / radar.samples
    poles, corner = low_pass_poles(radar, radar.hardware), (radar.hardware.high_pass or 0) / radar.sample_rate
    passed = power(np.prod(poles / (poles - 1j * beats[:, None]), axis=1)) / (1 + (corner / beats) ** 2)
    return (total - noise) / passed, noise / passed
