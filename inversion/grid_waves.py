"""The grid on which a survey is inverted, and the survey's traces for any model on it."""

import math

import numpy as np
import torch
import xarray as xr
from torch import Tensor

from ..scenes.constants import LIGHT_SPEED
from ..scenes.errors import EcholithError
from ..sim.fdtd.problem import Floats
from ..sim.gridded import longest_time_step
from .gathers import HIGHEST, SAMPLES_PER_PERIOD, Gathers
from .propagation import propagate
from .settings import Hardware

ORDER, CELLS_PER_WAVELENGTH = 4, 4.5  # at the top of the band
HEADROOM = 1.3  # by which the permittivity may outgrow its start and stay resolved
MARGIN = 0.75  # wavelengths around the stations
MOST_UPDATES = 2e11  # of a cell, in one simulation of all shots
MOST_NODES = 4e6


class GridWaves:
    """Models are (depth, x), or (depth) for plane waves. `typical` and `slowest` are permittivities.

    The surface lies midway between two rows of nodes, which is where the scheme then puts it.
    """

    def __init__(
        self, gathers: Gathers, typical: float, slowest: float, cell: float | None, hardware: Hardware
    ) -> None:
        self.gathers, self._hardware = gathers, hardware
        in_air = LIGHT_SPEED / gathers.frequency
        self.wavelength = in_air / math.sqrt(typical)
        self.cell = cell or in_air / (HIGHEST * CELLS_PER_WAVELENGTH * math.sqrt(HEADROOM * slowest))
        if self.cell > self.wavelength / 3:
            raise EcholithError(
                f"a cell of {self.cell:g} m is too coarse. Keep under {self.wavelength / 3:.2g} m."
            )
        margin = MARGIN * self.wavelength
        low, high = gathers.stations.min(0) - margin, gathers.stations.max(0) + margin
        if not gathers.crosshole:
            reach = gathers.signal.shape[-1] * gathers.interval * gathers.frequency * self.wavelength / 2
            low += (-reach / 4, 0, margin - 4 * self.cell)
            high += (reach / 4, 0, reach - margin)
        elif gathers.above and low[2] < 3 * self.wavelength:
            low[2] = min(low[2], -4 * self.cell)
        self._axes = {"depth": 2} if gathers.dimensions == 1 else {"depth": 2, "x": 0}

        self.interval = 1 / (SAMPLES_PER_PERIOD * gathers.frequency)
        self._stride = math.ceil(
            self.interval / (0.99 * longest_time_step([self.cell] * len(self._axes), ORDER))
        )
        self._samples = gathers.samples(self.interval)
        nodes = math.prod((high - low)[axis] / self.cell + 1 for axis in self._axes.values())
        if nodes > MOST_NODES or nodes * self._samples * self._stride * gathers.fitted > MOST_UPDATES:
            raise EcholithError(
                f"a grid of {nodes:.2g} nodes for {self._samples * self._stride} steps and {gathers.fitted} "
                "shots is over the limit. Cut the line or the record, or give a larger cell or fewer shots."
            )
        self.coords = {
            name: (np.arange(low[axis] // self.cell, high[axis] // self.cell + 2) - 0.5) * self.cell
            for name, axis in self._axes.items()
        }
        self.shape = tuple(map(len, self.coords.values()))
        depths = self.coords["depth"].reshape(-1, *[1] * (len(self.shape) - 1))
        self.overhead = np.broadcast_to((depths < 0) & (gathers.above is not None), self.shape)
        self._wavelet, self._spreading = map(torch.tensor, self._source())

    def _source(self) -> tuple[Floats, Floats]:
        """The current, and a gain for each sample. Together they make a line source stand in for a dipole.

        The factor is sqrt(j w / t) for a travel time t (Bleistein 1986, Geophysical Prospecting 34, 686).
        """
        gathers, steps = self.gathers, self._samples * self._stride
        times = np.arange(steps) * self.interval / self._stride
        current = gathers.antenna(times)
        if gathers.dimensions < 3:
            return current, np.ones(1)
        travel = (times[:: self._stride] - np.average(times, weights=current**2)) * gathers.frequency
        least = np.maximum(gathers.distances / self.wavelength, 1 / (2 * np.pi))[..., None]
        half_derivative = np.sqrt(1j * np.fft.rfftfreq(4 * steps, times[1] * gathers.frequency))
        current = np.fft.irfft(np.fft.rfft(current, 4 * steps) * half_derivative)[:steps]
        return current, 1 / (self.wavelength * np.sqrt(np.maximum(travel, least)))

    def spread(self, values: xr.DataArray) -> Floats:
        """A model from other coordinates, continued beyond them by its edges."""
        for name in values.dims:
            along = values[name].values
            if name in self.coords and len(along) > 1:
                values = values.interp({name: self.coords[str(name)].clip(along.min(), along.max())})
                values = values.drop_vars(str(name))
            else:
                values = values.isel({name: len(along) // 2}, drop=True)
        whole = xr.DataArray(np.zeros(self.shape), dims=list(self.coords))
        return np.asarray((whole + values).values)

    def __call__(self, permittivity: Tensor, conductivity: Tensor, shots: int | None = None) -> Tensor:
        """The first `shots` shots, by default the fitted ones."""
        gathers, overhead = self.gathers, torch.tensor(self.overhead)
        shots, axes = shots or gathers.fitted, list(self._axes.values())
        origin = [along[0] for along in self.coords.values()]
        threads, device = self._hardware
        records = propagate(
            torch.where(overhead, gathers.above or 1.0, permittivity).to(device, torch.float32),
            torch.where(overhead, 0.0, conductivity).to(device, torch.float32),
            spacing=self.cell,
            dt=self.interval / self._stride,
            wavelet=self._wavelet,
            sources=gathers.sources[:shots, axes] - origin,
            receivers=gathers.receivers[:shots][..., axes] - origin,
            order=ORDER,
            polarisation={"z": 0, "x": 1}.get(gathers.antenna.polarisation) if len(axes) == 2 else None,
            threads=threads,
        ).cpu()
        return records[..., :: self._stride] * self._spreading[:shots]
