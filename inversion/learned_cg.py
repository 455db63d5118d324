"""Learned conjugate gradients for the method of moments (after Liu and Xu 2023, Eq. 28-34).

A network turns each gradient into a better direction. It reads the contrast once and is linear in the
residual, so the steps stay conjugate and reach any tolerance. Its form is Woodbury's inverse for a Z of
low rank, Z = B^T C B:

    (I + Z X)^-1 = I - B^T (I + C B X B^T)^-1 C B X

B and C start as the smoothest cosines and Z between them, and a convolutional network supplies each X.
"""

import math
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.fft import dct
from torch import Tensor, nn

from ..datasets.learning import SmallNetwork, seeded
from ..scenes.errors import EcholithError
from ..sim.krylov import Array, Solution, conjugate_gradients, energy, on_grid, steps
from ..sim.moments import Fields, Moments

MODES_PER_WAVELENGTH, MOST_MODES, MOST_CELLS = 7, 32, 256  # the last two along a side
CHANNELS, BATCH, UNROLLED = 12, 4, 4
MOST_BODIES = 4


class Guide(NamedTuple):
    """M v = direct v - leaving B^T core B (entering v), where B takes `rows` and `columns` in turn."""

    direct: Array
    entering: Array
    leaving: Array
    rows: Array
    columns: Array
    core: Array

    def apply(self, fields: Array) -> Array:
        return self._through(fields, self.entering, self.core.mT, self.leaving)

    def adjoint(self, fields: Array) -> Array:
        return self._through(fields.conj(), self.leaving, self.core, self.entering).conj()

    def _through(self, fields: Array, first: Array, core: Array, last: Array) -> Array:
        modes = self.rows @ (first * fields) @ self.columns.T
        mixed = (modes.reshape(*modes.shape[:-2], 1, -1) @ core).reshape(modes.shape)
        return self.direct * fields - last * (self.rows.T @ mixed @ self.columns)


class LearnedCG(SmallNetwork):
    """A solver for one grid and frequency. Untrained, it is plain conjugate gradients.

    `modes` is the number of cosines along each side; by default, seven for each wavelength in air.
    """

    def __init__(self, moments: Moments, modes: int | None = None, seed: int = 0) -> None:
        super().__init__()
        side = max(moments.shape)
        wavelengths = side * moments.cell * moments.wavenumber / (2 * np.pi)
        if modes is None:
            modes = min(max(round(MODES_PER_WAVELENGTH * wavelengths), 4), MOST_MODES)
        if side > MOST_CELLS or not 1 <= modes <= MOST_MODES:
            raise EcholithError(
                f"{side} cells and {modes} modes a side: give at most {MOST_CELLS} cells, and 1 to "
                f"{MOST_MODES} modes. `Moments.total` takes larger grids."
            )
        self.moments = moments
        self.settings = {
            "shape": [int(count) for count in moments.shape],
            "cell": float(moments.cell),
            "frequency": float(moments.frequency),
            "single": moments.dtype is np.complex64,
            "modes": int(modes),
        }
        rows, columns = (dct(np.eye(count), axis=0, norm="ortho")[:modes] for count in moments.shape)
        coupling = np.concatenate(
            [rows @ moments.coupled(row[:, None] * columns[:, None]) @ columns.T for row in rows]
        )
        self.bases = nn.ParameterList(torch.tensor(basis).float() for basis in (rows, columns))
        self.coupling = nn.Parameter(torch.view_as_real(_tensor(coupling.reshape(len(coupling), -1))))
        self.share = nn.Parameter(torch.zeros(()))  # of the coarse correction
        with seeded(seed):
            last = nn.Conv2d(CHANNELS, 8, 3, padding=1)
            self.reader = nn.Sequential(
                nn.Conv2d(2, CHANNELS, 3, padding=1),
                nn.ReLU(),
                nn.Conv2d(CHANNELS, CHANNELS, 3, padding=3, dilation=3),
                nn.ReLU(),
                last,
            )
        for weights in last.parameters():
            nn.init.zeros_(weights)

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        modes = settings.pop("modes")
        if max(settings["shape"]) > MOST_CELLS:
            raise ValueError
        return cls(Moments(**settings), modes)

    def forward(self, contrasts: Tensor) -> Guide:
        """The preconditioner of each of `contrasts(example, *shape)`."""
        read = self.reader(torch.view_as_real(contrasts).permute(0, 3, 1, 2).asinh())
        direct, entering, leaving, effective = torch.complex(*read.chunk(2, 1)).unbind(1)
        rows, columns = (basis.to(contrasts.dtype) for basis in self.bases)
        down, across = ((basis[:, None] * basis).flatten(0, 1) for basis in (rows, columns))
        coupling = torch.view_as_complex(self.coupling)
        # B X B^T, one side at a time.
        medium = (down @ (contrasts * (1 + effective)) @ across.T).unflatten(1, (len(rows), -1))
        medium = medium.unflatten(3, (len(columns), -1)).transpose(2, 3).reshape(-1, *coupling.shape)
        core = torch.linalg.solve(torch.eye(len(coupling)) + coupling @ medium, coupling.expand_as(medium))
        return Guide(1 + direct, contrasts * (self.share + entering), 1 + leaving, rows, columns, core)

    def fit(self, contrasts: ArrayLike, steps: int = 600, seed: int = 0) -> Self:
        """Train on `contrasts(example, *shape)` under plane waves. It needs no solutions."""
        examples = _tensor(on_grid(self.moments, contrasts, "contrasts", 3))
        generator = np.random.default_rng(seed)

        def loss() -> Tensor:
            waves = self.moments.plane_waves(generator.uniform(0, 2 * np.pi, BATCH))
            return self._shortfall(examples[generator.integers(len(examples), size=BATCH)], _tensor(waves))

        return self.minimise(loss, steps, {"share": 0.1, "reader": 4e-3, "bases": 1e-3, "coupling": 1e-3})

    def solve(self, contrast: ArrayLike, incident: ArrayLike, tolerance: float = 1e-4) -> Solution:
        """As `sim.conjugate_gradients`. The network runs once, however many sources there are."""
        contrast = on_grid(self.moments, contrast, "contrast", 2)
        with torch.no_grad():
            parts = [part.numpy().astype(self.moments.dtype) for part in self(_tensor(contrast[None]))]
        guide = Guide(*(part.reshape(part.shape[-2:]) for part in parts))
        return conjugate_gradients(self.moments, contrast, incident, tolerance, guide)

    def _shortfall(self, contrasts: Tensor, incident: Tensor) -> Tensor:
        """The logarithm of the residual that the unrolled steps leave."""
        spectrum, (rows, columns) = _tensor(self.moments.spectrum), self.moments.shape

        def coupled(currents: Tensor) -> Any:
            return torch.fft.ifft2(torch.fft.fft2(currents, spectrum.shape) * spectrum)[..., :rows, :columns]

        _, residual = next(islice(steps(coupled, contrasts, incident, self(contrasts)), UNROLLED - 1, None))
        return torch.log(energy(residual) / energy(incident) + 1e-10).mean()


def random_contrasts(
    moments: Moments, count: int, permittivity: tuple[float, float] = (1.5, 4.0), seed: int = 0
) -> Fields:
    """(count, *shape): one to four overlapping ellipses and rectangles, with loss tangents up to 0.1."""
    generator = np.random.default_rng(seed)
    first, second = (np.linspace(-1, 1, cells) for cells in moments.shape)
    places = first[:, None] + 1j * second
    contrasts = np.zeros((count, *moments.shape), moments.dtype)
    for contrast in contrasts:
        for _ in range(generator.integers(1, MOST_BODIES + 1)):
            turned = (places - complex(*generator.uniform(-0.5, 0.5, 2))) * 1j ** generator.uniform(0, 2)
            scaled = np.stack([turned.real, turned.imag], -1) / generator.uniform(0.15, 0.6, 2)
            inside = np.linalg.norm(scaled, generator.choice([2, math.inf]), axis=-1) < 1
            contrast[inside] = generator.uniform(*permittivity) * (1 - 0.1j * generator.uniform()) - 1
    return contrasts


def _tensor(values: Fields) -> Tensor:
    return torch.tensor(values, dtype=torch.complex64)
