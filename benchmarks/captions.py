"""The people counter and its captions, on recordings and rooms that they have not seen.

`lambdas` gives the paper's table, `counting` what corpus and network earn, `text` what the decoder owes to
the latents and to pretraining, and `pavement` the captions of GPR traces. `rooms` plots the count in the
measured rooms of ECHOLITH_DATA, and `pictures` draws those of docs/captions.md.
Corpora, runs and pictures are kept in the folder, and what is there is not made again.
"""

import argparse
import os
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from timing import PICTURES, RESULTS, print_table

from echolith import datasets, guidance, scenes, sim
from echolith.guidance.captions.learning import teach
from echolith.guidance.captions.report import latent_map
from echolith.guidance.captions.scores import Reading, caption_scores, read
from echolith.guidance.captions.texts import gather_texts, true_captions
from echolith.guidance.prediction_plots import plot_findings
from echolith.guidance.truth import examples_in
from echolith.guidance.tuning.controls import paired_difference
from echolith.scenes.plots import save_figure

LAMBDAS = (0.1, 1, 10, 20)
SPLITS = {"test": "Unseen recordings", "unseen": "Unseen rooms"}
SCORES = {
    "exact": "Exact match",
    "rouge_l": "ROUGE-L",
    "counts": "Each activity's count right",
    "true_class": "Total count right",
    "agreement": "Total as classified",
    "agreement_when_wrong": "The same, where misclassified",
}
DEFAULT_RECORDINGS, EXAMPLES_EACH = 840, 16
ROOM_RECORDINGS, SHORT_CHIRPS, BODY_BINS = 420, 16, 6


class Job(NamedTuple):
    corpus: Path
    seed: int = 0
    weight: float | None = None  # lambda, or none for the plain classifier
    network: str | None = None
    epochs: int | None = None

    @property
    def path(self) -> Path:
        return self.corpus.with_name(f"{self.corpus.stem}-{self.network}-{self.weight}-{self.seed}")

    def train(self, threads: int | None = None) -> None:
        if threads:
            torch.set_num_threads(threads)
        if not self.path.exists():
            captions = {} if self.weight is None else {"captions": True, "prior_weight": self.weight}
            guidance.train(
                self.corpus, self.path, network=self.network, epochs=self.epochs, seed=self.seed, **captions
            )


@dataclass
class Study:
    folder: Path
    recordings: int
    network: str
    jobs: int
    quick: bool

    @property
    def seeds(self) -> range:
        return range(2 if self.quick else 3)

    def people(self, recordings: int | None = None, phases: bool = False) -> Path:
        """A smaller corpus is the start of a larger one, with the same splits."""
        recipe, recordings = datasets.load_recipe("people"), recordings or self.recordings
        recipe = recipe.replace(labels=recipe.labels | {"phases": True}) if phases else recipe
        name = f"{'phases' if phases else 'people'}{recordings}"
        return self.corpus(recipe, name, recordings * EXAMPLES_EACH)

    def corpus(self, recipe: Any, name: str, count: int | None) -> Path:
        path = self.folder / f"{name}.zarr"
        return datasets.generate(recipe, path, count=count, progress=False)

    def runs(self, jobs: Iterable[Job]) -> list[guidance.Run]:
        jobs = [job._replace(epochs=1 if self.quick else None) for job in jobs]
        if self.jobs == 1:
            list(map(Job.train, jobs))
        else:
            with ProcessPoolExecutor(self.jobs, get_context("spawn")) as pool:
                list(pool.map(Job.train, jobs, [1] * len(jobs)))
        return [guidance.load_run(job.path) for job in jobs]

    def seeded(self, weight: float | None) -> list[Job]:
        return [Job(self.people(), seed, weight, self.network) for seed in self.seeds]


def percent(values: Iterable[float]) -> str:
    return f"{100 * np.mean(list(values)):.1f}"


def caption_score(runs: list[guidance.Run], split: str, name: str, who: str = "decoder") -> str:
    return percent(run.metrics["captions"][split][who].get(name, np.nan) for run in runs)


def lambdas(study: Study) -> None:
    study.runs(job for weight in (None, *LAMBDAS) for job in study.seeded(weight))
    plain, *arms = (study.runs(study.seeded(weight)) for weight in (None, *LAMBDAS))
    for split, title in SPLITS.items():
        base, *others = (np.array([run.metrics[split]["accuracy"] for run in arm]) for arm in (plain, *arms))
        differences = (100 * np.array(paired_difference(each, base)) for each in others)
        rows = [
            ("Accuracy", percent(base), *map(percent, others), ""),
            ("Less the plain classifier's", "", *("{:+.1f} ± {:.1f}".format(*d) for d in differences), ""),
        ]
        for name, label in SCORES.items():
            cells = (caption_score(arm, split, name) for arm in arms)
            rows.append((label, "", *cells, caption_score(arms[1], split, name, "baseline")))
        print_table((title, "Plain", *(f"λ = {weight}" for weight in LAMBDAS), "Baseline"), rows)


def counting(study: Study) -> None:
    """Every network is scored on the held-out examples of the large corpus."""
    few, rows = min(DEFAULT_RECORDINGS, study.recordings // 2), []
    for network, recordings, phases in [
        ("cross", few, False),
        ("counter", few, False),
        (study.network, study.recordings, False),
        (study.network, study.recordings, True),
    ]:
        (run,) = study.runs([Job(study.people(recordings, phases), 0, None, network)])
        corpus = datasets.open_corpus(study.people(phases=phases))
        (found, true), elsewhere = (counts_of(run, corpus, split) for split in SPLITS)
        votes = [np.bincount(recording).argmax() for recording in found.reshape(-1, EXAMPLES_EACH)]
        right = found == true, np.equal(*elsewhere), abs(found - true) <= 1, votes == true[::EXAMPLES_EACH]
        by_count = " / ".join(f"{100 * (found[true == n] == n).mean():.0f}" for n in np.unique(true))
        rows.append(
            (f"`{network}`", f"{recordings}{', with phases' * phases}", *map(percent, right), by_count)
        )
    print_table(
        ("Network", "Recordings", *SPLITS.values(), "Within one", "By vote", "For 0 to 5 people"), rows
    )


def counts_of(run: guidance.Run, corpus: Any, split: str) -> tuple[np.ndarray, np.ndarray]:
    examples = corpus.isel(example=examples_in(corpus, split))
    return guidance.predict(run, examples).rows["label"].astype(int), examples["people_count"].values


def reading_of(run: guidance.Run, corpus: Any, split: str, captioner: Any = None) -> Reading:
    examples = examples_in(corpus, split)
    batch, true = run.record.batch(corpus, examples), true_captions(corpus, examples)
    return read(run.network, captioner or run.captioner, run.classes, batch, true)


def text(study: Study) -> None:
    corpus, scores = datasets.open_corpus(study.people()), []
    for run in study.runs(study.seeded(1)):
        texts = gather_texts(corpus, run.labelled, None)._replace(pretraining=[])
        untaught = teach(run.network, run.record.batch(corpus, run.labelled), texts, run.record.seed, None)
        reading = reading_of(run, corpus, "test")
        arms = {
            "As trained": reading,
            "No pretraining": reading_of(run, corpus, "test", untaught),
            "Latents shuffled": reading._replace(
                captions=np.random.default_rng(0).permutation(reading.captions)
            ),
        }
        scores.append({arm: caption_scores(run.captioner, each) for arm, each in arms.items()})
    names = list(SCORES)[:4]
    rows = [(arm, *(percent(each[arm][name] for each in scores) for name in names)) for arm in scores[0]]
    print_table(("Decoder", *map(SCORES.get, names)), rows)


def pavement(study: Study) -> None:
    corpus = study.corpus("pavement", "pavement", 40 if study.quick else None)
    plain, captioned = (study.runs(Job(corpus, seed, weight) for seed in study.seeds) for weight in (None, 1))
    accuracy = [percent(run.metrics["test"]["accuracy"] for run in arm) for arm in (plain, captioned)]
    names = ("exact", "rouge_l", "true_class")
    rows = [
        ("Plain classifier", accuracy[0], "", "", ""),
        ("With captions", accuracy[1], *(caption_score(captioned, "test", name) for name in names)),
        ("Baseline", "", *(caption_score(captioned, "test", name, "baseline") for name in names)),
    ]
    print_table(("`pavement`", "Accuracy", "Exact match", "ROUGE-L", "Caption's class right"), rows)


def room_counter(study: Study, room: Path, reverberant: bool) -> tuple[guidance.Run, Any, Any]:
    """A counter trained on simulations of a recording's radar, its corpus, and the frames that it takes."""
    frames, name = datasets.read(room), room.name + "-reverberant" * reverberant
    file = study.folder / f"{name}.yaml"
    print(
        datasets.calibrate_recording(frames, file, recipe="people", overwrite=True, reverberation=reverberant)
    )
    if frames.sizes["frame"] < frames.sizes["chirp"]:  # A micro image takes as many frames as chirps.
        frames = frames.isel(chirp=slice(SHORT_CHIRPS))
    recipe, chirps = datasets.load_recipe(file), frames.sizes["chirp"]
    record = {"frames": chirps + 3 * (EXAMPLES_EACH - 1)}
    recipe = recipe.replace(radar=recipe.data["radar"] | {"chirps": chirps}, record=record)
    corpus = study.corpus(recipe, name, EXAMPLES_EACH * (12 if study.quick else ROOM_RECORDINGS))
    (run,) = study.runs([Job(corpus)])
    return run, datasets.open_corpus(corpus), frames


def tally(labels: Iterable[Any]) -> str:
    return ", ".join(f"{label} in {n}" for label, n in sorted(Counter(labels).items()) if label != "")


def false_alarms(run: guidance.Run, corpus: Any) -> str:
    """Held-out simulated recordings that `predict` would warn of."""
    examples = np.concatenate([examples_in(corpus, split) for split in SPLITS])
    recordings = run.inputs.from_corpus(corpus, examples).split(EXAMPLES_EACH)
    return f"{sum(bool(run.familiar.doubts(each)) for each in recordings)} of {len(recordings)}"


def dissected(run: guidance.Run, corpus: Any, signals: torch.Tensor) -> list[str]:
    """The counts when measured images are weakened, or partly swapped for those of quiet empty rooms."""
    empty = run.inputs.from_corpus(corpus, np.flatnonzero(corpus["people_count"].values == 0))
    quiet = empty[empty.mean((1, 2, 3)).argsort()[: len(empty) // 2]]
    quiet = quiet[np.random.default_rng(0).integers(len(quiet), size=len(signals))]
    weaker = 10 * torch.log10(0.25 * 10 ** (signals / 10) + 0.75 * 10 ** (quiet / 10))
    nearest = np.median(signals[:, 0].amax(1).argmax(1))
    behind = torch.arange(signals.shape[-1]) > nearest + BODY_BINS
    cases = weaker, torch.where(behind, quiet, signals), torch.where(behind, signals, quiet)
    return [tally(run.network.infer(each)[1].argmax(1).tolist()) for each in cases]


def rooms(study: Study) -> None:
    """Each room has counters of its own, trained on simulations of its radar."""
    rows, causes = [], []
    for room in sorted(Path(os.environ["ECHOLITH_DATA"], "fmcw_bgt60tr13c").glob("room_*")):
        for reverberant in (False, True):
            run, corpus, frames = room_counter(study, room, reverberant)
            found, signals = guidance.predict(run, frames), run.inputs.from_signals(frames).signals
            save_figure(plot_findings(run, frames, *found), Path(f"{run.path}.png"), overwrite=True)
            strange = alarms = ""
            if run.familiar:
                strange = f"{(run.familiar.distances(signals) > run.familiar.limit).sum()} of {len(signals)}"
                alarms = false_alarms(run, corpus)
            simulated, counts = percent([run.metrics["test"]["accuracy"]]), tally(found.rows["label"])
            rows.append((f"`{room.name}`", "Fitted" * reverberant, simulated, counts, strange, alarms))
            if not reverberant:
                causes.append((f"`{room.name}`", *dissected(run, corpus, signals)))
    print_table(("Recording", "6 dB weaker", "Without the tail", "The tail alone"), causes)
    print_table(
        ("Recording", "Reverberation", "Simulated accuracy", "Counts", "Strange frames", "False alarms"), rows
    )
    print(f"The plots are in {study.folder}")


def pictures(study: Study) -> None:
    (run,) = study.runs(study.seeded(1)[:1])
    reading = reading_of(run, datasets.open_corpus(study.people()), "validation")
    frames = sim.simulate(scenes.load("office"))
    figures = {
        "captions_latent": latent_map(reading, run.captioner.classes(reading.captions)),
        "captions_office": plot_findings(run, frames, *guidance.predict(run, frames)),
    }
    for name, figure in figures.items():
        save_figure(figure, (study.folder if study.quick else PICTURES) / f"{name}.png", overwrite=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (lambdas, counting, text, pavement, rooms, pictures)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--recordings", type=int, default=1680, help="of the large corpus")
    parser.add_argument("--network", default="counter", help="for the large corpus")
    parser.add_argument("--jobs", type=int, default=1, help="trainings at once, each on one thread")
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    options = parser.parse_args()
    folder = options.folder or RESULTS / ("captions-quick" if options.quick else "captions")
    folder.mkdir(parents=True, exist_ok=True)
    recordings = 24 if options.quick else options.recordings
    for name in options.parts:
        parts[name](Study(folder, recordings, options.network, options.jobs, options.quick))
