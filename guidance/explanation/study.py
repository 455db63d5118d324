"""The steps of an explanation, in order."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d
from torch import nn

from ...datasets.labels.envelopes import envelope
from ...scenes.progress import progress_bar
from ..evidence.bins import Subset
from ..evidence.layers import Layer
from .candidates import measure, scene_parameters
from .deconvolution import deconvolution
from .epochs import learning_curves
from .findings import Attention, Explanation, Finding
from .naming import Meaning, closest_parameter, correlation, find_meaning
from .relevance import EVIDENCE, relevances
from .removal import left_out, morf, roar
from .subject import Sample, Subject
from .tree import imitate

MAPPED_EXAMPLES = 32
SHOWN_QUANTILES = (0.1, 0.5, 0.9)
MOST_OTHERS_SHOWN = 3
SMOOTHING = 0.01  # of the record; strided convolutions leave a comb in a map


def study(
    subject: Subject,
    subsets: int,
    checkpoints: Iterable[tuple[int, Layer]],
    trained_on: Sample,
    seed: int,
    progress: bool,
) -> Explanation:
    chosen = subject.subsets[:subsets]
    with progress_bar(progress, total=len(chosen) + 5, unit="step") as bar:

        def step(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
            bar.set_description(name, refresh=False)
            result = work(*arguments)
            bar.update()
            return result

        table, parameters = step("features", measure, subject), scene_parameters(subject)
        untrained = _untrained(subject, seed)
        random_elements = untrained.read(subject.train.signals)[0]
        findings = []
        for subset in chosen:
            meaning = step("naming", find_meaning, subject, subset, table, random_elements, seed)
            shown = _shown(subject, subset, meaning)
            findings.append(
                Finding(
                    subset,
                    subject.name(subset),
                    meaning,
                    closest_parameter(subject, subset, parameters, seed),
                    _attention(subject, subset, untrained),
                    shown,
                    _maps(subject, subject.layer, subset, shown),
                )
            )
        orders = step("attributions", relevances, subject, seed)
        return Explanation(
            subject,
            findings,
            shared={
                name: morf(subject, subject.test, scores, seed) for name, scores in orders.shared.items()
            },
            own={name: morf(subject, orders.sample, scores, seed) for name, scores in orders.own.items()},
            left_out=left_out(subject, orders.shared[EVIDENCE]),
            roar=step("retraining", roar, subject, orders.shared, seed),
            curves=step("epochs", learning_curves, checkpoints, chosen, trained_on, subject.validation),
            tree=step("tree", imitate, subject, table, seed),
            seed=seed,
        )


def _untrained(subject: Subject, seed: int) -> Layer:
    """A copy with fresh weights, which keeps any scaling of the input."""
    fresh = deepcopy(subject.layer)
    with torch.random.fork_rng():
        torch.manual_seed(seed)
        for module in fresh.model.modules():
            if reset := getattr(module, "reset_parameters", None) or getattr(
                module, "_reset_parameters", None
            ):
                reset()
    # Without fresh batch statistics the signal would fade from layer to layer, and make an easy control.
    fresh.model.eval()
    for module in fresh.model.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d | nn.BatchNorm3d):
            module.train().momentum = 1.0
    with torch.no_grad():
        fresh.model(fresh.inputs(subject.train.spread(MAPPED_EXAMPLES).signals))
    return fresh


def _shown(subject: Subject, subset: Subset, meaning: Meaning | None) -> Sample:
    """Members from low to high in the named feature, or else in support. Then typical others."""
    test = subject.test
    in_favour, against = subject.evidence.weights(test.elements, subset.elements)
    support = (in_favour - against)[:, subset.classes].sum(1)

    def at(quantiles: Iterable[float], rows: NDArray[Any], values: NDArray[Any]) -> list[int]:
        return [rows[values.argsort()[int(share * len(rows))]] for share in quantiles if len(rows)]

    members = np.flatnonzero(test.of(subset.classes))
    rows = at(SHOWN_QUANTILES, members, meaning.true if meaning and meaning.accepted else support[members])
    for label in np.setdiff1d(test.labels, subset.classes)[:MOST_OTHERS_SHOWN]:
        others = np.flatnonzero(test.labels == label)
        rows += at([0.5], others, support[others])
    return test[list(dict.fromkeys(rows))]


def _maps(subject: Subject, layer: Layer, subset: Subset, sample: Sample) -> NDArray[Any]:
    """Strengths, per standard deviation of each input value, so that a gain inside the network cancels."""
    deviation = subject.train.spread(8 * MAPPED_EXAMPLES).signals.std(0)
    maps = deconvolution(layer, subset.elements, sample.signals).reshape(sample.signals.shape) * deviation
    strength = np.abs(maps) if subject.inputs.kind == "frames" else envelope(maps)
    smooth: NDArray[Any] = gaussian_filter1d(strength, SMOOTHING * maps.shape[-1])
    return smooth


def _attention(subject: Subject, subset: Subset, untrained: Layer) -> Attention:
    sample = subject.train[subject.train.of(subset.classes)].spread(MAPPED_EXAMPLES)
    maps = (_maps(subject, layer, subset, sample) for layer in (subject.layer, untrained))
    trained, random = (each.reshape(-1, each.shape[-1]).mean(0, dtype=np.float64) for each in maps)
    return Attention(trained, random, correlation(trained, random))
