"""What a run says of itself: a few lines, and its report.html."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from .networks import Batch, Network
from .report import Report
from .runs import Record, Run

SCORES = {"accuracy": "accuracy", "ciou": "CIoU", "recall": "recall", "precision": "precision"}
CAPTION_SCORES = {
    "exact": "exact",
    "rouge_l": "ROUGE-L",
    "counts": "counts right",
    "true_class": "class right",
    "agreement": "as classified",
}
SPLITS = ("train", "validation", "test", "unseen")
Table = tuple[list[str], list[list[str]]]


def summarise_run(run: Run) -> str:
    metrics = run.metrics
    lines = [f"{run.path}: {run.record.network}, from {metrics['labelled']} labelled examples."]
    for table in (_scores(metrics), *_options(metrics), *_controls(metrics)):
        rows = [table[0], *table[1]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
    return "\n".join([*lines, "", *_notes(metrics), f"The report is {run.path / 'report.html'}"])


def write_run_report(
    folder: Path,
    record: Record,
    network: Network,
    metrics: dict[str, Any],
    shown: Batch,
    section: Callable[[Report], None] | None = None,
) -> None:
    """`shown` is the validation split, or without one the training examples."""
    report = Report(f"A {record.network} network for {', '.join(record.classes)}")
    size = sum(parameter.numel() for parameter in network.parameters())
    report.text(f"{size:,} weights, from {metrics['labelled']} labelled examples with seed {record.seed}.")
    for table in (_scores(metrics), *_options(metrics)):
        report.table(*table)
    for note in _notes(metrics):
        report.text(note)
    if controls := _controls(metrics):
        report.heading("Controls")
        report.text(
            "Every arm starts from the same weights and takes the same steps. Differences are paired by "
            "seed, in points, with 95% intervals. These cover the seeds, not the choice of test examples."
        )
        for table in controls:
            report.table(*table)
    report.heading("Learning")
    report.figure(_learning(metrics["history"]), "The training loss, and the scores on validation examples.")
    report.heading(f"Confusion in the {'validation' if 'validation' in metrics else 'training'} examples")
    counts = np.zeros((len(record.classes),) * 2, int)
    np.add.at(counts, (shown.labels.numpy(), network.infer(shown.signals).logits.argmax(1).numpy()), 1)
    rows = ([name, *row] for name, row in zip(record.classes, counts, strict=True))
    report.table(["True \\ predicted", *record.classes], rows)
    if section:
        section(report)
    report.write(folder / "report.html", overwrite=True)


def _notes(metrics: dict[str, Any]) -> list[str]:
    return [*metrics.get("notes", []), *metrics.get("doubts", [])]


def _scores(metrics: dict[str, Any]) -> Table:
    scored = {split: metrics[split] for split in SPLITS if split in metrics}
    scored |= {f"{split}, before": scores for split, scores in metrics.get("before", {}).items()}
    return _percentages("Split", scored)


def _options(metrics: dict[str, Any]) -> list[Table]:
    """The tables of captions and of tree regularisation."""
    tables = []
    if captions := metrics.get("captions"):
        scored = {
            split + suffix: both[name]
            for split, both in captions.items()
            for name, suffix in (("decoder", ""), ("baseline", ", the class's commonest"))
        }
        tables.append(_percentages("Captions", scored, CAPTION_SCORES))
    if tree := metrics.get("tree"):
        cells = "{path_length:.2f} {leaves} {fidelity:.1%} {accuracy:.1%}"
        rows = [[stage, *cells.format(**scores).replace("%", "").split()] for stage, scores in tree.items()]
        tables.append(
            (["Tree, on test", "path length", "leaves", "fidelity %", "network's accuracy %"], rows)
        )
    return tables


def _percentages(title: str, scored: dict[str, dict[str, float]], known: dict[str, str] = SCORES) -> Table:
    names = [name for name in known if any(name in scores for scores in scored.values())]
    rows = [
        [row, *(f"{100 * s[name]:.1f}" if name in s else "" for name in names)] for row, s in scored.items()
    ]
    return [title, *(f"{known[name]} %" for name in names)], rows


def control_tables(controls: dict[str, Any]) -> list[Table]:
    """The arms' mean scores, and their paired differences."""
    names = list(controls["differences"][0]["scores"])
    rows = [
        [
            f"{entry['arm']} - {entry['control']}",
            entry["shows"],
            *("{:+.1f} ± {:.1f}".format(*(100 * v for v in entry["scores"][name])) for name in names),
        ]
        for entry in controls["differences"]
    ]
    header = ["Difference", "The share of", *(SCORES[name] for name in names)]
    return [_percentages(f"Arm, on {controls['split']}", controls["means"]), (header, rows)]


def _controls(metrics: dict[str, Any]) -> list[Table]:
    return control_tables(metrics["controls"]) if "controls" in metrics else []


def _learning(history: list[dict[str, float]]) -> Figure:
    figure = Figure((9, 3), layout="constrained")
    left, right = figure.subplots(1, 2)
    for name, label in {"loss": "loss", **SCORES}.items():
        if points := [(entry["epoch"], entry[name]) for entry in history if name in entry]:
            axes = left if name == "loss" else right
            axes.plot(*zip(*points, strict=True), ".-", label=label)
            axes.set_xlabel("Epoch")
            axes.legend()
    return figure
