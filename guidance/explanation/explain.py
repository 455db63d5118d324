"""Explain a run, or any torch classifier, and write what was found."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from torch import Tensor, nn

from ...datasets.corpus.reading import class_names, open_corpus
from ...datasets.formats.archive import write_netcdf
from ...scenes.disk import FilePath, check_writable, writing_together
from ...scenes.errors import EcholithError
from ..evidence.bins import THRESHOLD
from ..evidence.layers import Layer
from ..runs import RECORD, Run, load_run
from .epochs import CURVE_EXAMPLES
from .export import as_dataset, check_exportable
from .findings import Explanation
from .narrative import narrate
from .study import study
from .subject import Sample, Subject

FOLDER, REPORT, METRICS, EXPORT = "explain", "report.html", "metrics.json", "subsets.nc"


@dataclass(frozen=True)
class Options:
    """The folder, and the keywords that `explain` and `explain_model` share. Faults show before any work."""

    folder: Path
    subsets: int = 6
    threshold: float = THRESHOLD
    export: bool = False
    seed: int = 0
    overwrite: bool = False
    progress: bool = False

    def __post_init__(self) -> None:
        if self.subsets < 1:
            raise EcholithError(f"subsets is {self.subsets}. Give 1 subset or more.")
        if not 0 <= self.seed < 2**32:
            raise EcholithError(f"seed is {self.seed}. Give a seed from 0 to 2^32 - 1.")
        if self.folder.is_file():
            raise EcholithError(f"{self.folder} is a file. Name a folder for the report.")
        if (self.folder / RECORD).exists():
            raise EcholithError(f"{self.folder} is a run, with a report of its own. Name a folder inside it.")
        for name in (REPORT, METRICS, EXPORT):
            check_writable(self.folder / name, self.overwrite)


def explain(
    run: FilePath | Run,
    corpus: FilePath | xr.Dataset,
    output: FilePath | None = None,
    *,
    layer: str | None = None,
    **settings: Any,
) -> Explanation:
    """Find a run's subsets, name and test the first few, and write a report to `output` or RUN/explain."""
    run = load_run(run)
    options = Options(Path(output or run.path / FOLDER), **settings)
    subject = _subject_of(run, corpus, layer, options.threshold)
    checkpoints = ((epoch, Layer(run.network_at(epoch), subject.layer.name)) for epoch in run.epochs)
    trained_on = subject.train
    if "fingerprint" in subject.corpus.attrs and run.trained_on(subject.corpus):
        trained_on = subject.sample(
            np.sort(np.random.default_rng(0).permutation(run.labelled)[:CURVE_EXAMPLES])
        )
    return _explain(subject, checkpoints, trained_on, options)


def explain_model(
    model: nn.Module,
    layer: str,
    corpus: FilePath | xr.Dataset,
    output: FilePath,
    *,
    classes: Sequence[str] | None = None,
    prepare: Callable[[Tensor], Tensor] | None = None,
    checkpoints: Mapping[int, nn.Module] | None = None,
    **settings: Any,
) -> Explanation:
    """The same for any torch classifier, at a layer of `model.named_modules()`.

    `classes` names its outputs, by default in the corpus's order. `prepare` turns a batch of the corpus's
    `field` into its input; it may add axes of length 1. `checkpoints` are the model at each epoch.
    """
    options = Options(Path(output), **settings)
    corpus = _opened(corpus)
    if classes is None and "classes" not in corpus.attrs:
        raise EcholithError("the corpus does not list its classes. Name the model's outputs with `classes`.")
    subject = Subject(Layer(model, layer, prepare), corpus, classes or class_names(corpus), options.threshold)
    saved = [(epoch, Layer(each, layer, prepare)) for epoch, each in sorted((checkpoints or {}).items())]
    return _explain(subject, saved, subject.train, options)


def subset_dataset(
    run: FilePath | Run, corpus: FilePath | xr.Dataset, layer: str | None = None, threshold: float = THRESHOLD
) -> xr.Dataset:
    """What `explain` exports, without the search for meanings."""
    return as_dataset(_subject_of(load_run(run), corpus, layer, threshold))


def _opened(corpus: FilePath | xr.Dataset) -> xr.Dataset:
    return corpus if isinstance(corpus, xr.Dataset) else open_corpus(corpus)


def _subject_of(run: Run, corpus: FilePath | xr.Dataset, layer: str | None, threshold: float) -> Subject:
    corpus = _opened(corpus)
    run.inputs.check(corpus)
    return Subject(Layer(run.network, layer or run.layer), corpus, run.classes, threshold)


def _explain(
    subject: Subject, checkpoints: Iterable[tuple[int, Layer]], trained_on: Sample, options: Options
) -> Explanation:
    folder, export, overwrite = options.folder, options.export, options.overwrite
    if export:
        check_exportable(subject)
    explanation = study(subject, options.subsets, checkpoints, trained_on, options.seed, options.progress)
    report = narrate(explanation)
    names = [METRICS, REPORT] + [EXPORT] * export
    with writing_together([folder / name for name in names], overwrite) as drafts:
        drafts[0].write_text(json.dumps(explanation.metrics(), indent=1), "utf-8")
        report.write(drafts[1])
        if export:
            write_netcdf(as_dataset(subject, [found.verdict for found in explanation.findings]), drafts[2])
    if not export:
        (folder / EXPORT).unlink(missing_ok=True)  # It was of the explanation just overwritten.
    return explanation
