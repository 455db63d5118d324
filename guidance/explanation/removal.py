"""Replace the most relevant elements first (MoRF), and replace them and retrain the head (ROAR)."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...datasets.threads import one_thread
from ..evidence.layers import fit_heads
from ..evidence.mass import Floats
from ..truth import Indices
from .subject import Sample, Subject

MORF_SHARES = np.linspace(0, 1, 11)
ROAR_SHARES = np.array([0, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
DRAWS, REPEATS = 10, 5


class Morf(NamedTuple):
    """Means at each share of the elements. `change` is |p - p'| / p of the class first predicted."""

    change: Floats
    accuracy: Floats
    ignorance: Floats
    commitment: Floats  # -ln m(Omega)


def morf(subject: Subject, sample: Sample, scores: Floats | None, seed: int) -> Morf:
    """Replaced elements take their values from a random training example. A seed fixes those examples."""
    evidence, training = subject.evidence, subject.train.elements
    donors = np.random.default_rng(seed).integers(len(training), size=(DRAWS, len(sample)))
    ranks, replacements = _ranks(scores, DRAWS, subject.elements, seed), training[donors]
    before = evidence.masses(sample.elements).probabilities()
    rows, predicted = np.arange(len(sample)), before.argmax(1)
    curves = []
    for share in MORF_SHARES:
        masses = evidence.masses(_replaced(sample.elements, replacements, ranks, share))
        after, log_ignorance = masses.probabilities(), masses.log_mass(range(masses.classes))
        change = np.abs(after[:, rows, predicted] / before[rows, predicted] - 1)
        curves.append([change, after.argmax(-1) == sample.labels, np.exp(log_ignorance), -log_ignorance])
    return Morf(*np.mean(curves, (2, 3)).T)


def left_out(subject: Subject, scores: Floats) -> Floats:
    """The mean -ln m(Omega) when the elements are left out instead, at each share. It can only fall."""
    ranks, omega = _ranks(scores, 1, subject.elements, 0).ravel(), range(len(subject.classes))
    kept = (ranks >= round(share * subject.elements) for share in MORF_SHARES)
    return np.array(
        [-subject.evidence.masses(subject.test.elements, each).log_mass(omega).mean() for each in kept]
    )


@one_thread()
def roar(subject: Subject, orders: dict[str, Floats | None], seed: int) -> dict[str, Floats]:
    """For each order, the (share, repeat) test accuracy of fresh heads on the frozen encoder."""
    train, test, generator = subject.train, subject.test, np.random.default_rng(seed)
    donors = [
        train.elements[generator.integers(len(train), size=(REPEATS, len(part)))] for part in (train, test)
    ]
    targets = np.eye(len(subject.classes))[train.labels]

    def retrained(ranks: Indices, share: float) -> Floats:
        weight, bias = fit_heads(_replaced(train.elements, donors[0], ranks, share), targets)
        logits = _replaced(test.elements, donors[1], ranks, share) @ weight.mT + bias[:, None]
        accuracy: Floats = (logits.argmax(-1) == test.labels).mean(1)
        return accuracy

    # With none or all replaced, the order makes no difference.
    none, every = (retrained(_ranks(None, REPEATS, subject.elements, seed), share) for share in (0, 1))
    ranked = {name: _ranks(scores, REPEATS, subject.elements, seed) for name, scores in orders.items()}
    return {
        name: np.array([none, *(retrained(ranks, share) for share in ROAR_SHARES[1:-1]), every])
        for name, ranks in ranked.items()
    }


def _ranks(scores: Floats | None, draws: int, elements: int, seed: int) -> Indices:
    """(draw, example, element) places in the order, from 0. The first two axes may be of length 1."""
    if scores is None:
        scores = np.random.default_rng([seed, 1]).random((draws, 1, elements))
    return np.array(np.argsort(-scores, kind="stable").argsort(), ndmin=3)


def _replaced(values: NDArray[Any], donors: NDArray[Any], ranks: Indices, share: float) -> NDArray[Any]:
    return np.where(ranks < round(share * values.shape[-1]), donors, values)
