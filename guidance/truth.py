"""A corpus's labels as a network learns them, and a network's score against them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment
from torch import Tensor

from ..datasets.corpus.reading import sample_intervals
from ..scenes.errors import EcholithError
from .inputs import Inputs
from .networks import Batch, Network, Outputs, ScanNetwork, ciou
from .networks.scans import CELL, OBJECT_FIELDS

Indices = NDArray[np.intp]
FOUND_WITHIN = 2  # cells of the heat map


def examples_in(corpus: xr.Dataset, split: str) -> Indices:
    return np.flatnonzero(corpus["split"].values == split)


def object_names(corpus: xr.Dataset) -> tuple[str, ...]:
    """The kinds of object whose echoes a corpus of B-scans has labelled."""
    if "box" not in corpus or "trace" not in corpus.dims:
        return ()
    return tuple(sorted(set(corpus["target_name"].values[corpus["box"].values[..., 0, 0] >= 0])))


def read_batch(
    corpus: xr.Dataset,
    examples: Indices,
    inputs: Inputs,
    classes: Sequence[str],
    objects: Sequence[str] = (),
    variable: str = "field",
) -> Batch:
    signals, labels = inputs.from_corpus(corpus, examples, variable), corpus["label"].values[examples]
    for unknown in set(labels) - set(classes):
        raise EcholithError(f"the corpus has a class {unknown!r}, but the run knows {', '.join(classes)}.")
    places: NDArray[Any] = np.empty((len(examples), 0))
    if inputs.kind == "trace":
        windows = sample_intervals(corpus)[examples, None] * inputs.shape[-1]
        places = corpus["interval"].values[examples] / windows
    elif inputs.kind == "scan":
        places = _objects(corpus, examples, objects)
    elif inputs.kind == "frames" and "person_range" in corpus:
        places = np.nan_to_num(
            corpus["person_range"].values[examples, :, None] / inputs.steps[1], nan=np.inf, posinf=np.inf
        )
    numbers = torch.tensor([classes.index(label) for label in labels])
    return Batch(signals, numbers, torch.as_tensor(places, dtype=torch.float32))


def _objects(corpus: xr.Dataset, examples: Indices, names: Sequence[str]) -> NDArray[Any]:
    """An apex lies over the middle of its object, at the middle of its echo."""
    if "box" not in corpus:
        return np.full((len(examples), 1, OBJECT_FIELDS), np.nan)
    chosen = corpus[["box", "echo", "mask", "position", "target_name"]].isel(example=examples).load()
    places = np.full((len(examples), chosen.sizes["target"], OBJECT_FIELDS), np.nan)
    intervals, x = sample_intervals(corpus)[examples], chosen["x"].values
    box, echo, mask, position, name = (chosen[variable].values for variable in chosen.data_vars)
    for example, target in np.argwhere((box[..., 0, 0] >= 0) & np.isin(name, names)):
        columns, line = np.nonzero(mask[example] == target)[1], position[example]
        if columns.size:
            trace = (x[columns].mean() - line[0]) / (line[-1] - line[0]) * (len(line) - 1)
            apex = trace, echo[example, target].mean() / intervals[example]
            places[example, target] = names.index(name[example, target]), *apex, *box[example, target].T.flat
    return places


def score(network: Network, batch: Batch, outputs: Outputs | None = None) -> dict[str, float]:
    """Accuracy, and CIoU or the recall and precision of objects, each from 0 to 1."""
    outputs = outputs or network.infer(batch.signals)
    scores = {"accuracy": float((outputs.logits.argmax(1) == batch.labels).float().mean())}
    if network.kind == "trace" and (known := batch.places.isfinite().all(1)).any():
        scores["ciou"] = float(ciou(outputs.located[known], batch.places[known]).mean())
    if isinstance(network, ScanNetwork) and network.objects:
        found = [network.objects_in(located) for located in outputs.located]
        last = batch.signals.shape[1] - 1
        true = [places[(places[:, 1] >= 0) & (places[:, 1] <= last)] for places in batch.places]
        hits = sum(map(_hits, found, true))
        scores["recall"] = hits / max(1, sum(map(len, true)))
        scores["precision"] = hits / max(1, sum(map(len, found)))
    return scores


def _hits(found: Tensor, true: Tensor) -> int:
    apart = (found[:, None, :3] - true[None, :, :3]).abs()
    close = ((apart[..., 0] == 0) & (apart[..., 1:] <= FOUND_WITHIN * torch.tensor(CELL)).all(-1)).numpy()
    return int(close[linear_sum_assignment(close, maximize=True)].sum())
