"""Networks that were trained on simulation, against measured data in ECHOLITH_DATA.

`bars` trains only on simulation, and looks for the bars of the FHWA slab and the IDS wall.
`morocco` classifies measured pictures from few labels, with and without simulated pretraining.
Corpora and runs are kept in the folder.
"""

import argparse
import csv
import io
import os
import zipfile
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
import torch
from fhwa_slab import FILE, find_bars
from PIL import Image
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from timing import RESULTS, print_table

from echolith import datasets, guidance
from echolith.guidance.fitting import Schedule, fit, seeded, task_losses
from echolith.guidance.networks import Batch, ScanNetwork
from echolith.guidance.tuning.controls import paired_difference

FOUND_WITHIN = 0.03  # metres from a bar's place in the migrated profile
SIDE, FOLDS, STEPS = 64, 5, 250
CLASSES = ("intact", "utility", "cavity")  # in the order of the recipe `utilities`


def bars(data: Path, folder: Path, quick: bool) -> None:
    corpus = datasets.generate("bars", folder / "bars.zarr", count=8 if quick else None)
    slab = datasets.read(data / FILE)
    true, rows = find_bars(slab), []
    walls = [datasets.read(file) for file in sorted((data / "concrete_rebar/ids_wall").glob("*.dt"))]
    for seed in range(1 if quick else 3):
        run = folder / f"bars-{seed}"
        if not run.exists():
            guidance.train(corpus, run, seed=seed, epochs=2 if quick else None)
        places = guidance.predict(run, slab).objects["distance_m"]
        found = int((np.abs(places - true[:, None]) < FOUND_WITHIN).any(1).sum())
        lines = [np.sort(guidance.predict(run, wall).objects["distance_m"]) for wall in walls]
        counts, spacing = list(map(len, lines)), np.median(np.concatenate(list(map(np.diff, lines))))
        cells = seed, f"{found} of {len(true)}", len(places) - found, f"{min(counts)} to {max(counts)}"
        rows.append([*map(str, cells), f"{spacing:.3f} m"])
    print_table(
        ["Seed", "FHWA: bars found", "False alarms", "IDS: bars in a profile", "Median spacing"], rows
    )


class PictureNetwork(ScanNetwork):
    """It sees neither a picture's size nor its contrast."""

    def image(self, signals: torch.Tensor) -> torch.Tensor:
        echoes = signals - signals.mean(1, keepdim=True)
        return torch.asinh(echoes / echoes.std((1, 2), keepdim=True).clamp(min=1e-9))


def as_batch(pictures: list[np.ndarray], labels: list[int]) -> Batch:
    """Each picture is (trace, time)."""
    resized = [np.array(Image.fromarray(np.float32(p - p.mean())).resize((SIDE, SIDE))) for p in pictures]
    return Batch(
        torch.tensor(np.array(resized)), torch.tensor(labels), torch.full((len(labels), 1, 7), np.nan)
    )


def simulated_pictures(folder: Path, count: int) -> Batch:
    """`utilities` near the survey's frequency, without boxes and without water, which are costly."""
    recipe = datasets.load_recipe("utilities")
    classes = deepcopy(recipe.data["classes"])
    classes["pipe"]["targets"][0]["fill"] = "air"
    recipe = recipe.replace(
        variables=recipe.data["variables"] | {"frequency": {"uniform": ["250 MHz", "400 MHz"]}},
        labels=recipe.labels | {"echoes": False},
        classes=classes,
    )
    corpus = datasets.open_corpus(datasets.generate(recipe, folder / "utilities.zarr", count=count))
    pictures = datasets.gain(datasets.remove_background(corpus[["field"]]))["field"].values
    return as_batch(list(pictures), [recipe.classes.index(label) for label in corpus["label"].values])


def fitted(start: PictureNetwork | None, examples: Batch, steps: int, seed: int) -> PictureNetwork:
    with seeded(seed):
        network = deepcopy(start) or PictureNetwork((SIDE, SIDE), len(CLASSES))
    fit(network, partial(task_losses, network, examples), Schedule(1, steps, network.rate, seed))
    return network


def morocco(data: Path, folder: Path, quick: bool) -> None:
    with zipfile.ZipFile(data / "labelled_bscans/morocco_utilities_voids.zip") as archive:
        entries = list(csv.DictReader(io.TextIOWrapper(archive.open("labels.csv"), "utf-8")))
        pictures = [np.array(Image.open(archive.open(e["file"])).convert("L"), float).T for e in entries]
    labels = np.array([CLASSES.index(entry["class"]) for entry in entries])
    measured, shortcuts = as_batch(pictures, list(labels)), np.log([[*p.shape, p.std()] for p in pictures])
    steps = 2 if quick else STEPS
    pretrained = fitted(None, simulated_pictures(folder, 3 if quick else 90), 4 * steps, 0)

    def guesses(network: PictureNetwork, test: np.ndarray) -> torch.Tensor:
        return network.infer(measured.signals[test]).logits.argmax(1)

    rows = []
    for each in (5, 20, None):
        scores = []
        for fold, (pool, test) in enumerate(
            StratifiedKFold(FOLDS, shuffle=True, random_state=0).split(labels, labels)
        ):
            pool = np.random.default_rng(fold).permutation(pool)
            chosen = np.concatenate([pool[labels[pool] == label][:each] for label in range(len(CLASSES))])
            baseline = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
            answers = [baseline.fit(shortcuts[chosen], labels[chosen]).predict(shortcuts[test])]
            for start in (None, pretrained):
                answers.append(guesses(fitted(start, measured.take(torch.tensor(chosen)), steps, fold), test))
            scores.append([100 * balanced_accuracy_score(labels[test], answer) for answer in answers])
        table = np.transpose(scores)
        gain = "{:+.1f} ± {:.1f}".format(*paired_difference(table[2], table[1]))
        rows.append([str(each or "all"), *(f"{mean:.1f}" for mean in table.mean(1)), gain])
    print_table(
        ["Labels per class", "Size and contrast", "From scratch", "Pretrained", "Pretraining's gain"], rows
    )
    alone = balanced_accuracy_score(labels, guesses(pretrained, np.arange(len(labels))))
    print(f"Simulation alone, with no measured label: {100 * alone:.1f}")


if __name__ == "__main__":
    studies = {"bars": bars, "morocco": morocco}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    options = parser.parse_args()
    if "ECHOLITH_DATA" not in os.environ:
        parser.error("set ECHOLITH_DATA to the folder of measured data that docs/measured.md describes")
    folder = options.folder or RESULTS / ("measured-quick" if options.quick else "measured")
    studies[options.study](Path(os.environ["ECHOLITH_DATA"]), folder, options.quick)
