"""The coded-array network beside a black box, against the number of training patterns."""

import argparse
import warnings
from itertools import product

import numpy as np
import torch
from matplotlib.figure import Figure
from timing import print_table
from torch import Tensor, nn

from echolith import guidance, sim
from echolith.datasets.learning import seeded

ELEMENTS, SPACING, FREQUENCY = 32, 0.0075, 10e9
SIZES = (16, 64, 256, 1024, 4096)
VALIDATION, TEST = 99, 1000  # seeds
MISPLACED, DETUNED, NOISE = 3e-4, 0.1, 0.05  # deviations in the imperfect array: metres, and two shares


class BlackBox(guidance.PatternNetwork):
    """From the code straight to the pattern. It trains as the physical network does."""

    def __init__(self, array: sim.CodedArray, width: int) -> None:
        super().__init__(array)
        del self.weights
        inputs, outputs = self.sizes()
        with seeded(0):
            layers = nn.Linear(inputs, width), nn.SiLU(), nn.Linear(width, width), nn.SiLU()
            self.weights = nn.Sequential(*layers, nn.Linear(width, outputs))

    def sizes(self) -> tuple[int, int]:
        return ELEMENTS, 2 * self.radiation.shape[1]

    def forward(self, polarisabilities: Tensor) -> Tensor:
        return torch.complex(*self.weights(2.0 * (polarisabilities != 0) - 1).chunk(2, -1))


class Dense(BlackBox):
    """The review's form: dense layers from the excitation to the dipoles, and then the known B."""

    def sizes(self) -> tuple[int, int]:
        return 2 * ELEMENTS, 2 * ELEMENTS

    def forward(self, polarisabilities: Tensor) -> Tensor:
        added = self.weights(torch.view_as_real(polarisabilities * self.feed).flatten(-2))
        return polarisabilities * (self.feed + torch.complex(*added.chunk(2, -1))) @ self.radiation


class Imperfect(sim.CodedArray):
    """As built: each element is out of place and out of tune, which no network is told."""

    def __init__(self, design: sim.CodedArray) -> None:
        generator = np.random.default_rng(1)
        places = design.settings["places"] + generator.normal(0, MISPLACED, (ELEMENTS, 3))
        super().__init__(places, FREQUENCY)
        self.detunings = generator.normal(0, DETUNED, ELEMENTS)

    def polarisabilities(self, codes: np.ndarray) -> np.ndarray:
        designed = super().polarisabilities(codes)
        return designed / (1 + self.detunings * designed)


def error(found: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.linalg.norm(found - wanted) / np.linalg.norm(wanted))


def measured(array: sim.CodedArray, codes: np.ndarray, noise: float) -> np.ndarray:
    patterns = array.pattern(codes)
    hiss = np.random.default_rng(len(codes)).normal(size=(*patterns.shape, 2)) @ [1, 1j] / np.sqrt(2)
    return patterns + noise * np.sqrt(np.mean(np.abs(patterns) ** 2)) * hiss


def run(options: argparse.Namespace) -> dict[str, Figure]:
    design = sim.CodedArray(SPACING * np.arange(ELEMENTS), FREQUENCY)
    # A way to make each model, and the steps, rates and decays that it may choose from.
    models = {
        "Black box of equal size": (lambda: BlackBox(design, 9), (3000,), (0.02,), (0.01, 0.3)),
        "Black box, 30 times larger": (lambda: BlackBox(design, 166), (600, 4000), (0.01,), (0.3, 1, 3)),
        "Dense layers, then B": (lambda: Dense(design, 190), (600, 4000), (0.01,), (0.3, 1)),
        "PatternNetwork": (lambda: guidance.PatternNetwork(design), (600,), (0.03,), (0.1,)),
    }
    sizes = SIZES[:2] if options.quick else SIZES
    validation, test = design.random_codes(256, VALIDATION), design.random_codes(1000, TEST)
    arrays = {"The array as designed": (design, 0.0), "As built, with noise": (Imperfect(design), NOISE)}
    figure = Figure(figsize=(8.4, 3), layout="constrained")
    for axes, (title, (array, noise)) in zip(figure.subplots(1, 2, sharey=True), arrays.items(), strict=True):
        known, wanted, rows = measured(array, validation, noise), array.pattern(test), []
        uncoupled = error(design.array_factor(test), wanted)
        axes.axhline(uncoupled, color="0.5", linestyle=":", label="Array factor")
        for name, (make, *choices) in models.items():
            errors = []
            for codes in map(design.random_codes, sizes):
                patterns = measured(array, codes, noise)
                fits = (
                    make().fit(codes, patterns, 5 if options.quick else steps, rate, decay)
                    for steps, rate, decay in product(*choices)
                )
                with warnings.catch_warnings(action="ignore"):  # The black boxes fit poorly, and say so.
                    best = min(fits, key=lambda fit: error(fit.predict(validation), known))
                errors.append(error(best.predict(test), wanted))
            weights = sum(each.numel() for each in best.parameters())
            rows.append((name, str(weights), *(f"{each:.1%}" for each in errors)))
            axes.loglog(sizes, errors, "o-", label=name)
        print(f"The array factor's error is {uncoupled:.1%}.")
        print_table((title, "Weights", *map(str, sizes)), rows)
        axes.set(title=title, xlabel="Training patterns", ylabel="Error on new codes")
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return {"coded_array": figure}
