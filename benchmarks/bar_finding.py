"""How well `calibrate --bars` reads simulated slabs, and how often it finds bars where there are none."""

import argparse
import warnings
from collections import Counter

import numpy as np

from echolith import datasets, scenes, sim

TEST_SEED = 7  # The thresholds were chosen on seed 0.


def random_slab(seed: int, index: int) -> scenes.Scene:
    """Every third one has no bars."""
    random = np.random.default_rng([seed, index])
    concrete = {"permittivity": random.uniform(4, 12), "conductivity": random.uniform(0.005, 0.06)}
    texture = {"strength": random.uniform(0.04, 0.14), "size": 0.02}
    row = {
        "kind": "rebar_row",
        "x": random.uniform(0.15, 0.25),
        "cover": random.uniform(0.03, 0.14),
        "spacing": random.uniform(0.15, 0.3),
        "count": int(random.integers(1, 4)),
        "diameter": random.choice([0.01, 0.016, 0.025]),
    }
    return scenes.Scene(
        ground=[{"material": concrete, "thickness": 0.25, "texture": texture}, {"material": "dry_sand"}],
        targets=[row] if index % 3 else [],
        antenna={
            "frequency": random.uniform(1e9, 2e9),
            "offset": random.uniform(0.04, 0.1),
            "height": random.uniform(0, 0.01),
        },
        survey={"kind": "line", "step": 0.0125, "traces": 80},
        record={"window": 7e-9, "samples": 256, "point_source": True},
        grid={"accuracy": "draft"},
        instrument={"noise": 0.003, "time_jitter": 3e-12},
        seed=int(random.integers(1 << 30)),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=TEST_SEED)
    parser.add_argument("--slabs", type=int, default=60)
    options = parser.parse_args()
    outcomes: Counter[str] = Counter()
    errors = []
    for index in range(options.slabs):
        truth = random_slab(options.seed, index)
        row = truth.targets[0] if truth.targets else None
        kind, survey = "With bars" if row else "Without", sim.simulate(truth, threads=1)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                found = datasets.calibrate(survey, bars=row.diameter if row else 0.016).scene
        except scenes.EcholithError:
            outcomes[f"{kind}, refused"] += 1
            continue
        warned = any("hyperbolas" in str(each.message) for each in caught)
        counted = len(list(found.bodies())) == len(list(truth.bodies()))
        outcomes[f"{kind}, {'right' if counted else 'wrong'} count, {'a' if warned else 'no'} warning"] += 1
        if row and not warned:
            ratio = found.ground[0].material.permittivity / truth.ground[0].material.permittivity
            cover = np.median([bar.cover for bar in found.targets])
            errors.append((100 * (ratio - 1), 1e3 * (cover - row.cover)))
    for outcome, count in sorted(outcomes.items()):
        print(f"{outcome}: {count}")
    for name, error in zip(("Permittivity (%)", "Cover (mm)"), np.transpose(errors), strict=True):
        sizes = np.percentile(np.abs(error), [50, 90, 100]).round(1)
        print(f"{name}: median {np.median(error):+.1f}; size at the median, 90% and worst {sizes}")


if __name__ == "__main__":
    main()
