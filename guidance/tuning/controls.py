"""Control arms, which show what each ingredient of `guided` earned."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from ...scenes.disk import read_text, writing
from ...scenes.progress import progress_bar
from ..networks import Batch
from ..truth import score
from .methods import METHODS
from .tuner import Tuner

DIFFERENCES = (
    ("task-only", "none", "more training"),
    ("guided", "task-only", "the whole method"),
    ("ideal-data", "task-only", "ideal partners as data"),
    ("gap", "task-only", "the paper's gap loss"),
    ("twins", "task-only", "calibrated twins"),
    ("twins", "uncalibrated", "their calibration"),
    ("guided", "twins", "the pull to perfect subsets"),
    ("guided-ideal-data", "ideal-data", "the method, beyond ideal data"),
    ("guided", "guided-random", "subsets against random elements"),
    ("guided", "guided-all", "subsets against all elements"),
    ("guided", "guided-shuffled", "the pairing"),
)
ARMS = ("none", *(name for name in METHODS if any(name in pair[:2] for pair in DIFFERENCES)))


def compare_arms(
    tuner: Callable[[int], Tuner],
    seeds: Sequence[int],
    test: Batch,
    ledger: Path,
    progress: bool = False,
    arms: Sequence[str] = ARMS,
) -> dict[str, Any]:
    """Score the `arms` of `tuner(seed)` on `test`. Scores already in the file `ledger` are not made again."""
    scores: dict[str, dict[str, float]] = json.loads(read_text(ledger)) if ledger.exists() else {}
    for seed in progress_bar(progress, seeds, "Controls", unit="seed"):
        shared = None
        for arm in (arm for arm in arms if f"{arm}/{seed}" not in scores):
            shared = shared or tuner(seed)
            scores[f"{arm}/{seed}"] = score(
                shared.start if arm == "none" else shared.tuned(METHODS[arm]), test
            )
            with writing(ledger, overwrite=True) as draft:
                draft.write_text(json.dumps(scores), "utf-8")
    names = list(scores[f"none/{seeds[0]}"])
    table = {arm: {name: [scores[f"{arm}/{seed}"][name] for seed in seeds] for name in names} for arm in arms}
    differences = [
        {
            "arm": arm,
            "control": control,
            "shows": shows,
            "scores": {name: paired_difference(table[arm][name], table[control][name]) for name in names},
        }
        for arm, control, shows in DIFFERENCES
        if arm in arms and control in arms
    ]
    means = {arm: {name: float(np.mean(table[arm][name])) for name in names} for arm in arms}
    return {"seeds": list(seeds), "scores": table, "means": means, "differences": differences}


def paired_difference(first: Sequence[float], second: Sequence[float]) -> tuple[float, float]:
    """The mean difference, and the half-width of its 95% interval by Student's t."""
    differences = np.subtract(first, second)
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    return float(differences.mean()), float(stats.t.ppf(0.975, len(differences) - 1) * error)
