"""Full-waveform inversion for the few numbers of a scene, with their error bars.

The simulator changes smoothly with every size and place once its grid is pinned, so the Jacobian comes from
finite differences. It serves both a Gauss-Newton descent and the covariance.
"""

import math
import warnings
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
import xarray as xr
from scipy.optimize import least_squares

from .. import sim
from ..scenes.antennas import Station
from ..scenes.constants import LIGHT_SPEED
from ..scenes.errors import EcholithError, EcholithWarning, FieldError
from ..scenes.scene import Scene
from ..scenes.settings import Record
from ..scenes.surveys import Free, Setup
from ..sim.estimate import stages
from ..sim.fdtd.problem import Floats
from .gathers import AXES, SAMPLES_PER_PERIOD, Gathers
from .journal import Journal
from .misfits import BANDS, Comparison, independent_samples
from .parameters import Parameter, with_values
from .results import Estimate, Inversion, model_dataset
from .settings import Hardware, Settings

ITERATIONS = 4
STEP = 0.01  # of a finite difference, in a parameter's own terms
RESOLVED = 0.7  # of the error beforehand
PICTURE_CELLS, MOST_CELLS = 24, 1000  # per wavelength, and along a side


def wavelength_in(scene: Scene, frequency: float) -> float:
    medium = scene.ground[0].material if scene.ground else scene.above
    return LIGHT_SPEED / frequency / math.sqrt(medium.along(1).complex_permittivity(frequency).real.clip(1))


def fit_scene(
    gathers: Gathers,
    start: Scene,
    parameters: Sequence[Parameter],
    settings: Settings,
    journal: Journal,
    hardware: Hardware,
) -> Inversion:
    """Each parameter starts at its centre, and is held towards it by its spread."""
    centre, spread, low, high = np.array([(p.centre, p.spread, p.low, p.high) for p in parameters]).T
    interval = 1 / (SAMPLES_PER_PERIOD * gathers.frequency)
    survey = _surveyed(with_values(start, parameters, centre), gathers, interval, settings.cell)

    def record(shots: int, numbers: Floats) -> Floats:
        scene = with_values(survey, parameters, numbers)
        with warnings.catch_warnings(action="ignore", category=EcholithWarning):
            return sim.record(scene.replace(survey=_stations(gathers, shots)), **hardware._asdict()).signal

    @lru_cache(maxsize=3 * len(parameters) + 3)
    def simulated(numbers: tuple[float, ...], shots: int = gathers.fitted) -> torch.Tensor:
        return torch.tensor(journal.kept(f"{shots} shots", lambda at: record(shots, at))(np.array(numbers)))

    def whole(numbers: Floats) -> torch.Tensor:
        shots = len(gathers.signal)
        return simulated(tuple(numbers)) if shots == gathers.fitted else simulated(tuple(numbers), shots)

    first = whole(centre)
    comparison = Comparison(gathers, interval, first[: gathers.fitted].numpy(), settings.misfit)

    def apart(numbers: Floats, band: float) -> Floats:
        try:
            return comparison.residuals(simulated(tuple(numbers)), band).numpy()
        except FieldError:  # A trial that is no scene, such as one of overlapping bars, fits badly.
            return 10 * apart(centre, band)

    def noise(numbers: Floats, band: float) -> float:
        found = apart(numbers, band)
        return math.sqrt(max((found**2).sum(), 1e-12) / independent_samples(found))

    def residuals(numbers: Floats, band: float, scale: float) -> Floats:
        return np.append(apart(numbers, band) / scale, (numbers - centre) / spread)

    def jacobian(numbers: Floats, band: float, scale: float) -> Floats:
        steps, here = np.where(numbers + STEP > high, -STEP, STEP), residuals(numbers, band, scale)
        changes = [residuals(numbers + step, band, scale) - here for step in np.diag(steps)]
        return np.asarray(np.transpose(changes) / steps)

    def improved(origin: Floats, band: float) -> Floats:
        scale = noise(origin, band)
        # From zero, the first trust region is one unit: here a fifth of each spread.
        unit = 0.2 * spread.clip(max=1.0)
        step = least_squares(
            lambda step, *given: residuals(given[0] + given[1] * step, *given[2:]),
            np.zeros(len(origin)),
            lambda step, *given: jacobian(given[0] + given[1] * step, *given[2:]) * given[1],
            ((low - origin) / unit, (high - origin) / unit),
            "dogbox",
            ftol=1e-3,
            max_nfev=iterations + 1,
            args=(origin, unit, band, scale),
        ).x
        return np.asarray((origin + unit * step).clip(low, high))

    numbers, iterations = centre, settings.iterations_or(ITERATIONS)
    for band in BANDS if iterations else ():
        numbers = improved(numbers, band)
    if np.linalg.norm(apart(numbers, BANDS[-1])) > np.linalg.norm(
        comparison.residuals(first[: gathers.fitted])
    ):
        numbers = improved(centre, BANDS[-1])  # The low bands led astray.

    slopes = jacobian(numbers, BANDS[-1], noise(numbers, BANDS[-1]))
    errors = np.sqrt(np.linalg.inv(slopes.T @ slopes).diagonal())
    estimates = {
        p.name: Estimate(
            p.value(number),
            float(error * (p.unit or p.value(number))),
            p.value(p.centre),
            bool(error < RESOLVED * p.spread and p.low + STEP < number < p.high - STEP),
        )
        for p, number, error in zip(parameters, numbers.tolist(), errors, strict=True)
    }
    scene, last = with_values(start, parameters, numbers), whole(numbers)
    misfits = {"start": comparison.misfits(first), "result": comparison.misfits(last)}
    model = _painted(with_values(survey, parameters, numbers), gathers)
    return Inversion(model, comparison.fit(last), misfits, scene=scene, parameters=estimates)


def _stations(gathers: Gathers, shots: int) -> Free:
    def station(place: Floats) -> Station:
        return Station(**dict(zip(AXES, place.tolist(), strict=True)))

    pairs = zip(gathers.sources[:shots], gathers.receivers, strict=False)
    return Free(shots=tuple(Setup(source=station(s), receivers=tuple(map(station, r))) for s, r in pairs))


def _surveyed(start: Scene, gathers: Gathers, interval: float, cell: float | None) -> Scene:
    """The start, without its imperfections, under the data's own survey and on a grid that stays put."""
    if start.grid.lattice:
        raise EcholithError(
            "a scene on a fixed lattice changes in jumps. Remove grid.lattice, or fit a grid."
        )
    if (start.dimensions == 1) != (gathers.dimensions == 1) or start.dimensions > gathers.dimensions:
        raise EcholithError(
            f"these are {gathers.dimensions}D data. Give the starting scene as many dimensions."
        )
    samples = gathers.samples(interval)
    scene = start.replace(
        ground=[layer.ideal() for layer in start.ground],
        antenna=gathers.antenna.replace(bowtie=start.antenna.bowtie if start.antenna else None),
        survey=_stations(gathers, gathers.fitted),
        record=Record(
            window=samples * interval, samples=samples, point_source=gathers.dimensions > start.dimensions
        ),
        instrument=None,
        without=(),
    )
    mesh = stages(scene)[0].mesh
    return scene.replace(grid=scene.grid.replace(cell=cell or mesh.cell[2], order=mesh.order))


def _painted(scene: Scene, gathers: Gathers) -> xr.Dataset:
    """As far as an echo can come from within the record."""
    wavelength = wavelength_in(scene, gathers.frequency)
    reach = gathers.signal.shape[-1] * gathers.interval * gathers.frequency * wavelength / 2
    low, high = gathers.stations.min(0) - wavelength / 2, gathers.stations.max(0) + wavelength / 2
    if not gathers.crosshole:
        low, high = np.subtract(low, (reach / 2, 0, 0)), np.add(high, (reach / 2, 0, reach - wavelength / 2))
    step = max(wavelength / PICTURE_CELLS, (high - low).max() / MOST_CELLS)
    x, depth = ((np.arange(low[axis] // step, high[axis] // step + 1) + 0.5) * step for axis in (0, 2))
    maps = sim.property_maps(scene, x, depth, float(gathers.sources[0, 1]))
    return model_dataset(
        {"depth": depth, "x": x},
        permittivity=maps.permittivity,
        conductivity=maps.conductivity,
        metal=maps.metal,
    )
