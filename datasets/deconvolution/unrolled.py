"""ISTA and half-quadratic splitting, unrolled into networks (Liu and Xu 2023, Eq. 11-19).

Untrained, each is its first plain iterations. Training uses random reflectivities under one wavelet.
"""

import math
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.fft import irfft, rfft

from ...scenes.errors import EcholithError
from ..learning import SmallNetwork, seeded
from .plain import COUPLINGS, data_step, soft
from .problem import LENGTH, NOISE, level, random_examples, spike_spectrum
from .wavelet import Floats, Wavelet

LAYERS, MOST_LAYERS = 10, 100
PENALTY = 0.05  # at the start of training
EXAMPLES, BATCH = 8192, 32
KNOTS = 24  # of a learned filter, closer together at low frequencies
CHANNELS = 12


class Unrolled(SmallNetwork):
    """`forward` takes traces on the wavelet's grid and their `level`, and gives their spikes."""

    rates: ClassVar[dict[str, float]]
    steps: ClassVar[int]

    def __init__(self, wavelet: Wavelet, layers: int) -> None:
        super().__init__()
        if not 1 <= layers <= MOST_LAYERS:
            raise EcholithError(f"layers is {layers}. Give 1 to {MOST_LAYERS}.")
        self.wavelet = wavelet
        self.settings = {"values": wavelet.values, "interval": wavelet.interval, "layers": layers}

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(Wavelet(tuple(settings["values"]), settings["interval"]), settings["layers"])

    def fit(self, noise: float = NOISE, steps: int | None = None, seed: int = 0) -> Self:
        """`noise` is the expected deviation of noise and clutter, as a share of a trace's strongest echo."""
        examples = random_examples(self.wavelet, EXAMPLES, noise, seed + 1)
        traces, wanted, levels = map(torch.tensor, (*examples, level(examples.traces)))
        spike = torch.tensor(spike_spectrum(LENGTH) / self.wavelet.gain)
        generator, scale = np.random.default_rng(seed), wanted.square().mean()

        def loss() -> Tensor:
            rows = generator.integers(EXAMPLES, size=BATCH)
            found: Tensor = irfft(rfft(self(traces[rows], levels[rows])) * spike)
            return (found - wanted[rows]).square().mean() / scale

        return self.minimise(loss, self.steps if steps is None else steps, self.rates)

    def solve(self, traces: Floats) -> Floats:
        with torch.no_grad():
            return np.asarray(self(*map(torch.tensor, (traces, level(traces)))))

    def _spectra(self, traces: Tensor) -> tuple[Tensor, Tensor]:
        """conj(K) Y and |K|^2."""
        spectrum = torch.tensor(self.wavelet.spectrum(traces.shape[-1]))
        return spectrum.conj() * rfft(traces), spectrum.abs() ** 2


class UnrolledIsta(Unrolled):
    """Each layer learns a threshold, a momentum, and a positive step for each frequency."""

    rates: ClassVar = {"log_steps": 0.04, "log_thresholds": 0.04, "momenta": 0.02}
    steps = 600

    def __init__(self, wavelet: Wavelet, layers: int = LAYERS) -> None:
        super().__init__(wavelet, layers)
        self.log_steps = nn.Parameter(torch.zeros(layers, KNOTS))
        self.log_thresholds = nn.Parameter(torch.full((layers,), math.log(PENALTY / 2)))
        self.momenta = nn.Parameter(torch.zeros(layers))

    def forward(self, traces: Tensor, levels: Tensor) -> Tensor:
        size, (matched, power) = traces.shape[-1], self._spectra(traces)
        places = (2 * torch.fft.rfftfreq(size)).sqrt() * (KNOTS - 1)
        steps = (self.log_steps @ (1 - (places - torch.arange(KNOTS)[:, None]).abs()).relu()).exp()
        found = last = torch.zeros_like(traces)
        for step, threshold, momentum in zip(steps, self.log_thresholds.exp(), self.momenta, strict=True):
            ahead, last = found + momentum * (found - last), found
            found = soft(ahead + irfft(step * (matched - power * rfft(ahead)), size), threshold * levels)
        return found


class UnrolledHalfQuadratic(Unrolled):
    """Each stage learns its coupling and threshold. All share a small residual denoiser."""

    rates: ClassVar = {"log_couplings": 0.04, "log_thresholds": 0.04, "denoiser": 6e-3}
    steps = 600

    def __init__(self, wavelet: Wavelet, layers: int = LAYERS) -> None:
        super().__init__(wavelet, layers)
        couplings = torch.tensor(np.geomspace(*COUPLINGS, layers)).float()
        self.log_couplings = nn.Parameter(couplings.log())
        self.log_thresholds = nn.Parameter((PENALTY / (2 * couplings)).log())
        with seeded(0):
            last = nn.Conv1d(CHANNELS, 1, 5, padding=2, bias=False)
            self.denoiser = nn.Sequential(
                nn.Conv1d(3, CHANNELS, 7, padding=3),
                nn.ReLU(),
                nn.Conv1d(CHANNELS, CHANNELS, 5, padding=6, dilation=3),
                nn.ReLU(),
                last,
            )
        nn.init.zeros_(last.weight)

    def forward(self, traces: Tensor, levels: Tensor) -> Tensor:
        size, (matched, power) = traces.shape[-1], self._spectra(traces)
        found = torch.zeros_like(traces)
        for coupling, threshold in zip(self.log_couplings.exp(), self.log_thresholds.exp(), strict=True):
            fitted = irfft(data_step(matched, power, rfft(found), coupling), size) / levels
            seen = torch.stack([fitted, found / levels, threshold.expand_as(fitted)], 1)
            found = (soft(fitted, threshold) + self.denoiser(seen)[:, 0]) * levels
        return found
