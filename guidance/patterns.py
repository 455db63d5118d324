"""The pattern of a coded array, from a network that learns only the coupling (Liu and Xu 2023, Eq. 44-46).

One dense complex layer W gives the field that the dipoles p add at each element. It is fed back until it
settles, which one linear solve does exactly. The feed, the polarisabilities and B are known and fixed:

    p = alpha (feed + W p),    pattern = B p
"""

import warnings
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from ..datasets.learning import SmallNetwork
from ..datasets.threads import one_thread
from ..scenes.errors import EcholithError, EcholithWarning
from ..sim.coded_array import AT_ONCE, CodedArray
from ..sim.moments import Fields

BATCH = 32
POOR_FIT = 0.3  # relative RMS error


class PatternNetwork(SmallNetwork):
    """It never reads the array's `coupling`. Untrained, it gives the array factor."""

    def __init__(self, array: CodedArray) -> None:
        super().__init__()
        self.array, self.settings = array, array.settings
        self.feed, self.radiation = (
            torch.tensor(known, dtype=torch.complex64) for known in (array.feed, array.radiation.T)
        )
        self.weights = nn.Parameter(torch.zeros(len(array.feed), len(array.feed), 2))

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(CodedArray(**settings))

    @property
    def coupling(self) -> Tensor:
        """W, which reciprocity makes symmetric. Its diagonal takes up errors in the detunings."""
        halves = torch.view_as_complex(self.weights)
        return (halves + halves.T) / 2

    def forward(self, polarisabilities: Tensor) -> Tensor:
        system = torch.eye(len(self.feed)) - polarisabilities[..., None] * self.coupling
        dipoles: Tensor = torch.linalg.solve(system, (polarisabilities * self.feed)[..., None])
        return dipoles[..., 0] @ self.radiation

    def fit(
        self,
        codes: ArrayLike,
        patterns: ArrayLike,
        steps: int = 600,
        rate: float = 0.03,
        decay: float = 0.1,
        seed: int = 0,
    ) -> Self:
        """Train on the complex `patterns(example, direction)` of `codes(example, element)`."""
        given, wanted = self._polarisabilities(codes), torch.tensor(np.asarray(patterns, np.complex64))
        shape = (len(given), self.radiation.shape[1])
        if given.ndim != 2 or wanted.shape != shape or not (wanted.isfinite().all() and wanted.any()):
            raise EcholithError(f"patterns: give a row of {shape[1]} finite values for each row of codes.")
        generator, scale = np.random.default_rng(seed), wanted.abs().square().mean()

        def loss() -> Tensor:
            rows = generator.integers(len(given), size=BATCH)
            return torch.view_as_real(self(given[rows]) - wanted[rows]).square().mean() / scale

        self.minimise(loss, steps, {"weights": rate}, decay)
        error = np.linalg.norm(self.predict(codes) - wanted.numpy()) / np.linalg.norm(wanted.numpy())
        if not error < POOR_FIT:
            warnings.warn(
                f"the network misses its own training patterns by {error:.0%}. Give complex ones, with the "
                "scale and phase of `CodedArray.pattern`, or train for more steps.",
                EcholithWarning,
                stacklevel=2,
            )
        return self

    def predict(self, codes: ArrayLike) -> Fields:
        """As `CodedArray.pattern`."""
        given, count = self._polarisabilities(codes), len(self.feed)
        with torch.no_grad(), one_thread():
            parts = [self(part) for part in torch.split(given.reshape(-1, count), AT_ONCE // count**2)]
        return np.asarray(torch.cat(parts).reshape(*given.shape[:-1], -1))

    def _polarisabilities(self, codes: ArrayLike) -> Tensor:
        return torch.tensor(self.array.polarisabilities(codes), dtype=torch.complex64)
