"""Learned conjugate gradients beside the plain solvers, at an equal residual."""

import argparse
from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np
from matplotlib.figure import Figure
from timing import print_table

from echolith import inversion, sim

CELLS, CELL, FREQUENCY = 48, 0.01, 1e9
TOLERANCE, SOURCES, TEST = 1e-4, 16, 1000  # the last is a seed
RANGES = ((1.5, 4.0), (4.0, 8.0))  # of the permittivity: in training, and beyond
Solver = Callable[[np.ndarray, np.ndarray, float], np.ndarray]


class Counting(sim.Moments):
    calls = 0

    def coupled(self, currents: np.ndarray) -> np.ndarray:
        self.calls += 1
        return super().coupled(currents)


def costs(
    moments: Counting, solve: Solver, contrasts: np.ndarray, sources: int, tolerance: float
) -> np.ndarray:
    """(example, 3): products with Z, seconds, and the true residual of all sources together."""
    generator, rows = np.random.default_rng(TEST), []
    for contrast in contrasts:
        waves = moments.plane_waves(generator.uniform(0, 2 * np.pi, sources))
        moments.calls, began = 0, process_time()
        field = solve(contrast, waves, tolerance)
        spent = (moments.calls, process_time() - began)
        missed = waves - field - moments.coupled(contrast * field)
        rows.append((*spent, np.linalg.norm(missed) / np.linalg.norm(waves)))
    return np.array(rows)


def run(options: argparse.Namespace) -> dict[str, Figure]:
    moments = Counting((CELLS, CELLS), CELL, FREQUENCY, single=True)
    began = process_time()
    learned = inversion.LearnedCG(moments)
    learned.fit(inversion.random_contrasts(moments, 1000), *[5] * options.quick)
    print(f"Training took {process_time() - began:.0f} s, with {learned.settings['modes']} modes a side.")
    unlearned = inversion.LearnedCG(moments)
    unlearned.share.data.fill_(1)
    solvers: dict[str, Solver] = {
        "Plain CG": lambda *given: sim.conjugate_gradients(moments, *given).field,
        "BiCGSTAB": moments.total,
        "The coarse correction, not learned": lambda *given: unlearned.solve(*given).field,
        "Learned CG": lambda *given: learned.solve(*given).field,
    }
    figure = Figure(figsize=(8.4, 2.8), layout="constrained")
    for axes, (low, high) in zip(figure.subplots(1, 2, sharey=True), RANGES, strict=True):
        contrasts, rows = (
            inversion.random_contrasts(moments, 2 if options.quick else 60, (low, high), TEST),
            [],
        )
        for name, solve in solvers.items():
            measure = partial(costs, moments, solve)
            one, many = measure(contrasts, 1, TOLERANCE), measure(contrasts, SOURCES, TOLERANCE)
            calls = (f"{one[:, 0].mean():.1f}", f"{one[:, 0].max():.0f}", f"{one[:, 2].max():.2e}")
            rows.append((name, *calls, *(f"{1e3 * each[:, 1].mean():.1f}" for each in (one, many))))
            curve = [measure(contrasts, 1, each)[:, 0].mean() for each in (1e-1, 1e-2, 1e-3)]
            axes.loglog([*curve, one[:, 0].mean()], [1e-1, 1e-2, 1e-3, TOLERANCE], "o-", label=name)
        title = f"Permittivity {low:g} to {high:g}"
        print_table(
            (title, "Calls", "Most", "Worst residual", "1 source (ms)", f"{SOURCES} sources (ms)"), rows
        )
        axes.set(title=title, xlabel="Mean products with Z", ylabel="Residual")
        axes.label_outer()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    return {"learned_cg": figure}
