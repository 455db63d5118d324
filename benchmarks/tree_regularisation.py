"""What `train --tree` does to a decision tree that imitates the network, on the test split of `pavement`."""

import argparse
from copy import deepcopy

import numpy as np
from timing import RESULTS, print_table

from echolith import datasets, guidance
from echolith.guidance.simplifying import simplify
from echolith.guidance.tuning.controls import paired_difference

STRENGTHS = (0.03, 0.3, 3)
SCALES = {"path_length": 1, "leaves": 1, "fidelity": 100, "accuracy": 100}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    quick = parser.parse_args().quick
    folder = RESULTS / ("captions-quick" if quick else "captions")
    path = datasets.generate("pavement", folder / "pavement.zarr", count=40 if quick else None)
    corpus, results = datasets.open_corpus(path), {strength: [] for strength in STRENGTHS}
    for seed in range(2 if quick else 3):
        run = guidance.train(path, folder / "tree", seed=seed, epochs=2 if quick else None, overwrite=True)
        training = run.record.batch(corpus, run.labelled)
        for strength in STRENGTHS:  # `train` does just this after the same training.
            results[strength].append(simplify(deepcopy(run.network), run.record, corpus, training, strength))

    def scores(strength: float, stage: str, name: str) -> np.ndarray:
        return SCALES[name] * np.array([result[stage][name] for result in results[strength]])

    rows = [("0", *(f"{scores(STRENGTHS[0], 'before', name).mean():.2f}" for name in SCALES))]
    for strength in STRENGTHS:
        changes = (
            paired_difference(*(scores(strength, s, name) for s in ("after", "before"))) for name in SCALES
        )
        rows.append((str(strength), *("{:+.2f} ± {:.2f}".format(*change) for change in changes)))
    print_table(("`--tree`", "Path length", "Leaves", "Fidelity, %", "Network's accuracy, %"), rows)
