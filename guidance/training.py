"""Train a network on a corpus."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import xarray as xr
from pydantic import Field
from torch import Tensor, nn

from ..datasets.corpus.reading import class_names, open_corpus
from ..scenes.disk import FilePath
from ..scenes.errors import EcholithError
from ..scenes.model import Model
from .captions.captioner import Captioner
from .captions.learning import teach
from .captions.prior import Prior
from .captions.report import report_captions
from .captions.scores import read, with_baseline
from .captions.texts import gather_texts, true_captions
from .doubts import doubts
from .familiarity import LEAST_VALIDATION, Familiar
from .fitting import History, Schedule, choose_device, fit, seeded, task_losses
from .inputs import Inputs, read_signals
from .networks import Batch, Network, choose_network
from .report import Report
from .run_report import write_run_report
from .runs import (
    METRICS,
    WEIGHTS,
    Record,
    Run,
    epoch_file,
    load_run,
    save_captioner,
    save_familiar,
    save_weights,
)
from .truth import Indices, examples_in, object_names, score
from .workspace import SCRATCH, check_output, workspace

KEPT_EPOCHS = 12
TYPICAL_EXAMPLES = 512
PRIOR_WEIGHT = 1.0
Seed = Annotated[int, Field(ge=0, lt=2**63)]


class _Options(Model):
    labelled: Annotated[int, Field(ge=2)] | None
    epochs: Annotated[int, Field(ge=1, le=100_000)] | None
    seed: Seed
    prior_weight: Annotated[float, Field(ge=0, le=1000)] | None
    tree_strength: Annotated[float, Field(ge=0, le=1000)]


def train(
    corpus: FilePath,
    out: FilePath,
    *,
    network: str | None = None,
    labelled: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    captions: bool = False,
    text: FilePath | None = None,
    prior_weight: float | None = None,
    tree_strength: float = 0.0,
    device: str | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Run:
    """Train on the split `train`, or on `labelled` of its examples. The same call resumes a stopped job.

    With `captions` a text model learns to describe the examples, after pretraining on generated descriptions
    or on the lines of the file `text`. `prior_weight` is lambda, which pulls the latent space to a Gaussian.
    A `tree_strength` above 0 asks for answers that a short decision tree can imitate.
    """
    _Options(
        labelled=labelled, epochs=epochs, seed=seed, prior_weight=prior_weight, tree_strength=tree_strength
    )
    if not captions and (text is not None or prior_weight is not None):
        raise EcholithError("--text and --lambda are settings of the captions. Add --captions.")
    check_output(out, overwrite)
    where, examples = choose_device(device), open_corpus(corpus)
    if len(class_names(examples)) < 2:
        raise EcholithError(f"{corpus} has one class. Give its recipe two or more `classes`.")
    chosen = choose_labelled(examples, labelled, seed)
    if tree_strength and min(len(examples_in(examples, split)) for split in ("validation", "test")) < 2:
        raise EcholithError(f"{corpus}: --tree needs validation and test examples. Generate a larger corpus.")
    texts = gather_texts(examples, chosen, text) if captions else None
    weight = PRIOR_WEIGHT if prior_weight is None else prior_weight
    settings: dict[str, Any] = {"epochs": epochs} | ({"tree": tree_strength} if tree_strength else {})
    settings |= {"captions": {"lambda": weight, "texts": texts.digest()}} if texts else {}
    inputs = Inputs.of(examples, read_signals(examples, chosen[:TYPICAL_EXAMPLES]))
    record = Record(
        network=choose_network(inputs.kind, network),
        classes=class_names(examples),
        objects=object_names(examples),
        seed=seed,
        training=settings,
        fingerprint=examples.attrs["fingerprint"],
        recipe=examples.attrs["recipe"],
        labelled=chosen.tolist(),
        inputs=inputs,
    )
    training, held_out = record.batch(examples, chosen), held_out_batches(record, examples)
    with seeded(seed):
        model = record.build()
        prior = Prior(model.head.in_features, weight).to(where) if captions and weight else None
    model.adapt(training.signals)
    steps = -(-len(chosen) // model.batch)
    schedule = Schedule(epochs or max(model.steps // steps, 5), steps, model.rate, seed)
    with workspace(out, record, overwrite) as folder:
        losses = partial(task_losses, model.to(where), training, penalty=prior.penalty if prior else None)
        metrics: dict[str, Any] = {
            "history": fit_run(folder, model, losses, schedule, held_out, progress, prior)
        }
        if tree_strength:
            from .simplifying import simplify  # scikit-learn takes a second to load.

            metrics["tree"] = simplify(model, record, examples, training, tree_strength)
        section = None
        if texts:
            captioner = teach(model, training, texts, seed, folder / SCRATCH, progress)
            save_captioner(captioner, folder)
            metrics["captions"], section = _review_captions(record, model, captioner, examples, held_out)
        finish_run(folder, record, model, training, held_out, metrics, section)
    return load_run(out)


def _review_captions(
    record: Record, network: Network, captioner: Captioner, corpus: xr.Dataset, held_out: dict[str, Batch]
) -> tuple[dict[str, Any], Callable[[Report], None]]:
    """The scores of each held-out split, or else of the training examples, and the report's section."""
    examples = {split: examples_in(corpus, split) for split in held_out} or {
        "train": np.array(record.labelled)
    }
    readings = {
        split: read(
            network,
            captioner,
            record.classes,
            held_out.get(split) or record.batch(corpus, chosen),
            true_captions(corpus, chosen),
        )
        for split, chosen in examples.items()
    }
    shown = next(iter(examples))
    scores = {split: with_baseline(captioner, reading) for split, reading in readings.items()}
    return scores, partial(report_captions, captioner, readings[shown], corpus, examples[shown])


def fit_run(
    folder: Path,
    network: Network,
    losses: Callable[[int], Iterator[Tensor]],
    schedule: Schedule,
    held_out: dict[str, Batch],
    progress: bool,
    rival: nn.Module | None = None,
) -> History:
    """Fit, and keep the weights and validation scores of some epochs. Validation decides nothing."""
    kept = np.geomspace(1, schedule.epochs, KEPT_EPOCHS).round()

    def review(epoch: int) -> dict[str, float]:
        if epoch not in kept:
            return {}
        save_weights(network, epoch_file(folder, epoch))
        return score(network, held_out["validation"]) if "validation" in held_out else {}

    save_weights(network, epoch_file(folder, 0))
    checkpoint = folder / SCRATCH / "checkpoint"
    return fit(network, losses, schedule, review, checkpoint, "Training" if progress else None, rival)


def finish_run(
    folder: Path,
    record: Record,
    network: Network,
    training: Batch,
    held_out: dict[str, Batch],
    metrics: dict[str, Any],
    section: Callable[[Report], None] | None = None,
) -> None:
    """`section` adds to the report."""
    outputs = network.infer(training.signals)
    scores = {"train": score(network, training, outputs)}
    scores |= {split: score(network, batch) for split, batch in held_out.items()}
    metrics = {"labelled": len(training.labels)} | scores | metrics | {"doubts": doubts(scores, held_out)}
    network.training_mean.copy_(outputs.representation.mean(0))
    save_weights(network, folder / WEIGHTS)
    validation = held_out.get("validation")
    if record.inputs.kind == "frames" and validation and len(validation.labels) >= LEAST_VALIDATION:
        save_familiar(Familiar.of(training.signals.cpu(), validation.signals.cpu()), folder)
    (folder / METRICS).write_text(json.dumps(metrics, indent=1) + "\n", "utf-8")
    write_run_report(folder, record, network, metrics, held_out.get("validation", training), section)


def held_out_batches(record: Record, corpus: xr.Dataset) -> dict[str, Batch]:
    splits = {split: examples_in(corpus, split) for split in ("validation", "test", "unseen")}
    return {split: record.batch(corpus, chosen) for split, chosen in splits.items() if chosen.size}


def choose_labelled(corpus: xr.Dataset, count: int | None, seed: int) -> Indices:
    """A random choice that keeps the classes' shares, and has each class if there is room."""
    available = examples_in(corpus, "train")
    if len(available) < (count or 2):
        raise EcholithError(
            f"the corpus has {len(available)} training examples, and {count or 2} are needed. "
            "Generate more, or lower --labelled."
        )
    order = np.random.default_rng(seed).permutation(available)
    labels, turns = corpus["label"].values[order], np.empty(len(order))
    for label in set(labels):
        turns[labels == label] = np.linspace(0, 1, (labels == label).sum(), endpoint=False)
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])
