"""Where an inversion on a grid begins."""

import math

import numpy as np
import torch
import xarray as xr
from scipy.optimize import minimize_scalar

from .. import sim
from ..datasets.calibration.calibrate import TYPICAL_LOSS_TANGENT, TYPICAL_PERMITTIVITY
from ..scenes.constants import EPSILON_0, LIGHT_SPEED
from ..scenes.scene import Scene
from ..sim.fdtd.problem import Floats
from .gathers import Gathers, envelopes
from .grid_waves import GridWaves
from .misfits import Comparison
from .settings import Hardware, Settings
from .travel_times import robust_slope, travel_time_model

METAL = 1e3  # S/m, which the bounds then cut down
SEARCHED, TRIAL_SHOTS = (2.0, 30.0), 4


def grid_start(
    gathers: Gathers,
    scene: Scene | None,
    prior: xr.Dataset | None,
    stated: float | None,
    settings: Settings,
    hardware: Hardware,
) -> tuple[GridWaves, Floats, str]:
    """A grid, the permittivity and conductivity on it, and where they came from.

    `stated` is the permittivity in the file's header.
    """

    def grid(permittivity: Floats) -> GridWaves:
        typical, slowest = np.quantile(permittivity, [0.5, 0.9]).clip(*settings.bounds)
        return GridWaves(gathers, typical, slowest, settings.cell, hardware)

    if prior is not None:
        permittivity, origin = prior["permittivity"], "the profiles that the network's subsets give"
    elif scene is not None:
        media = [layer.material for layer in scene.ground if not layer.material.metal] or [scene.above]
        waves = grid(np.array([m.along(1).complex_permittivity(gathers.frequency).real for m in media]))
        maps = sim.property_maps(
            scene, waves.coords.get("x", 0), waves.coords["depth"], gathers.sources[0, 1]
        )
        painted = [maps.permittivity, np.where(maps.metal, METAL, maps.conductivity)]
        return waves, np.reshape(painted, (2, *waves.shape)), "the given scene"
    elif gathers.crosshole:
        permittivity, origin = travel_time_model(gathers, settings.bounds), "the first arrivals' travel times"
    else:
        value, origin = _uniform(gathers, stated, settings, hardware)
        permittivity = xr.DataArray(value)
    waves = grid(permittivity.values)
    start = np.stack([waves.spread(permittivity), np.zeros(waves.shape)])
    typical = float(permittivity.median())
    start[1] = _conductivity(gathers, typical)
    if gathers.crosshole:
        start[1] = (start[1] + _further_conductivity(waves, start, typical)).clip(start[1] / 4, start[1] * 10)
    return waves, start, origin


def _conductivity(gathers: Gathers, permittivity: float) -> float:
    return TYPICAL_LOSS_TANGENT * 2 * np.pi * gathers.frequency * EPSILON_0 * permittivity


def _further_conductivity(waves: GridWaves, start: Floats, permittivity: float) -> float:
    """From how much faster the observed traces fade with distance than the simulated."""
    gathers = waves.gathers
    live, simulated = gathers.live[: gathers.fitted], waves(*torch.tensor(start)).numpy()
    observed = envelopes(gathers.signal[: gathers.fitted][live], gathers.interval, gathers.frequency)
    ratios = observed.max(-1) / np.abs(simulated[live]).max(-1).clip(1e-30)
    fading = -robust_slope(gathers.distances[: gathers.fitted][live], np.log(ratios))
    return float(2 * fading * math.sqrt(permittivity) * EPSILON_0 * LIGHT_SPEED)


def _uniform(
    gathers: Gathers, stated: float | None, settings: Settings, hardware: Hardware
) -> tuple[float, str]:
    """The direct wave tells the ground's permittivity only if the pulse is known, or the offset varies."""
    low, high = np.clip(SEARCHED, *settings.bounds)
    offsets = np.ptp(gathers.distances) > 0.1 * LIGHT_SPEED / gathers.frequency
    if not (offsets or (gathers.known and gathers.distances.min() > 0)) or low == high:
        value = float(np.clip(stated or TYPICAL_PERMITTIVITY, *settings.bounds))
        source = "the file's header" if stated else "a guess"
        return value, f"a uniform permittivity of {value:.3g}, which is {source}. Depths depend on it"
    few = gathers.chosen(TRIAL_SHOTS)

    def misfit(log: float) -> float:
        value = math.exp(log)
        waves = GridWaves(few, value, value, None, hardware)
        simulated = waves(torch.full(waves.shape, value), torch.tensor(_conductivity(few, value)))
        return Comparison(few, waves.interval, simulated.numpy(), "normalised").misfits(simulated)["fitted"]

    trials = np.linspace(math.log(low), math.log(high), 12)
    best = int(np.argmin([misfit(trial) for trial in trials]))
    between = trials[[max(best - 1, 0), min(best + 1, len(trials) - 1)]]
    value = math.exp(minimize_scalar(misfit, bounds=between, options={"xatol": 0.01}).x)
    return value, f"the uniform permittivity that fits best, {value:.3g}"
