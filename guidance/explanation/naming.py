"""The search for the feature and the window that a subset measures."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...datasets.threads import one_thread
from ..evidence.bins import Subset
from ..evidence.mass import Floats
from ..grfn import Grfn
from ..regression import LEVELS, fit_grfn
from ..truth import Indices
from .candidates import Candidate, Table
from .screening import FOLDS, Screen, class_means, condensed
from .subject import Subject

FINALISTS, SHUFFLES, RANDOM_SUBSETS = 5, 99, 20
LEAST_SCORE = 0.5
CHANCE_PERCENTILE = 95
FEWEST_GROUPS = (4 * FOLDS, 6, 6)  # in the training, validation and test splits
CLEAR_MARGIN = 0.05
NO_MEANING = "no known meaning"


class Finalist(NamedTuple):
    candidate: Candidate
    screening: float
    validation: float


class Coverage(NamedTuple):
    """The share of the examples inside the intervals of each level, and the intervals' mean widths."""

    examples: int
    probabilistic: Floats
    belief: Floats
    probabilistic_width: Floats
    belief_width: Floats

    @classmethod
    def of(cls, predicted: Grfn, true: Floats) -> "Coverage":
        kinds = predicted.probabilistic_interval, predicted.belief_interval
        low, high = np.moveaxis(np.array([[kind(level) for level in LEVELS] for kind in kinds]), 2, 0)
        return cls(len(true), *((low <= true) & (true <= high)).mean(-1), *(high - low).mean(-1))

    @property
    def worst_gap(self) -> float:
        """Between the probabilistic coverage and the nominal."""
        return float(np.abs(self.probabilistic - LEVELS).max())


@dataclass(frozen=True, eq=False)
class Meaning:
    """The best candidate comes first among the `finalists`. `true` and `predicted` are its test values.

    `random` and `untrained` are its screening scores from other elements; `trend` is its correlation with
    the subset's evidence.
    """

    finalists: list[Finalist]
    test: float
    chance: float
    random: Floats
    untrained: float
    trend: float
    true: Floats
    predicted: Grfn
    labels: Indices
    groups: Indices

    @property
    def best(self) -> Finalist:
        return self.finalists[0]

    @property
    def accepted(self) -> bool:
        return self.test >= LEAST_SCORE and self.best.screening > self.chance

    @property
    def special(self) -> bool:
        """Whether the subset reads the candidate clearly better than other elements do."""
        return self.best.screening > max(float(np.median(self.random)), self.untrained) + CLEAR_MARGIN

    @property
    def rival(self) -> Candidate | None:
        """A finalist in quite another window that the subset reads about as well."""
        span = self.best.candidate.span
        for each in self.finalists[1:]:
            other = each.candidate.span
            apart = span and other and (other[1] <= span[0] or span[1] <= other[0])
            if apart and each.validation > self.best.validation - CLEAR_MARGIN:
                return each.candidate
        return None

    def coverage(self, label: int | None = None) -> Coverage:
        rows = slice(None) if label is None else self.labels == label
        return Coverage.of(self.predicted[rows], self.true[rows])

    def __str__(self) -> str:
        return str(self.best.candidate) if self.accepted else NO_MEANING


@one_thread()
def find_meaning(
    subject: Subject, subset: Subset, table: Table, untrained: NDArray[Any], seed: int
) -> Meaning | None:
    """None if there are too few examples of its classes. `untrained` has the training split's elements."""
    generator = np.random.default_rng(seed)
    members = [sample.of(subset.classes) for sample in subject.splits]
    train, validation, test = parts = [
        sample[rows] for sample, rows in zip(subject.splits, members, strict=True)
    ]
    if any(len(set(part.groups)) < fewest for part, fewest in zip(parts, FEWEST_GROUPS, strict=True)):
        return None
    values = [each[rows] for each, rows in zip(table.values, members, strict=True)]
    usable = _usable(values, train.labels)
    if not usable.size:
        return None
    x_train, x_validation, x_test = condensed(*(part.elements[:, subset.elements] for part in parts))
    screen = Screen(values[0][:, usable], train.labels, train.groups, generator)
    scores = screen.scores(x_train)
    leaders = _leaders([table.candidates[column] for column in usable], scores)
    y_train, y_validation, y_test = (each[:, usable[leaders]] for each in values)

    def score(predicted: Floats, true: Floats, labels: Indices) -> Floats:
        baseline = np.square(true - class_means(y_train, train.labels, labels)).sum(0)
        errors: Floats = np.square(true - predicted).sum(0)
        unexplained: Floats = np.divide(errors, baseline, out=np.ones_like(errors), where=baseline > 0)
        return 1 - unexplained

    model = fit_grfn(x_train, y_train, (x_validation, y_validation), seed=seed)
    validated = score(model.predict(x_validation).mu, y_validation, validation.labels)
    order = np.argsort(-validated, kind="stable")
    best, predicted = order[0], model.predict(x_test)
    control = Screen(y_train[:, [best]], train.labels, train.groups, generator)
    draws = (generator.choice(subject.elements, len(subset.elements), False) for _ in range(RANDOM_SUBSETS))
    in_favour, against = subject.evidence.weights(train.elements, subset.elements)
    return Meaning(
        finalists=[
            Finalist(table.candidates[usable[leaders[at]]], float(scores[leaders[at]]), float(validated[at]))
            for at in order
        ],
        test=float(score(predicted.mu, y_test, test.labels)[best]),
        chance=_chance(screen, x_train),
        random=np.array([control.scores(*condensed(train.elements[:, draw]))[0] for draw in draws]),
        untrained=float(control.scores(*condensed(untrained[members[0]][:, subset.elements]))[0]),
        trend=correlation((in_favour - against)[:, subset.classes].sum(1), y_train[:, best]),
        true=y_test[:, best],
        predicted=predicted[:, best],
        labels=test.labels,
        groups=test.groups,
    )


def closest_parameter(subject: Subject, subset: Subset, table: Table, seed: int) -> tuple[str, float] | None:
    """The scene parameter with the highest screening score, if that is high and beats chance."""
    members = subject.train.of(subset.classes)
    train = subject.train[members]
    if not table.candidates or len(set(train.groups)) < FEWEST_GROUPS[0]:
        return None
    values = table.values[0][members]
    usable = _usable([values], train.labels)
    screen = Screen(values[:, usable], train.labels, train.groups, np.random.default_rng(seed))
    (inputs,) = condensed(train.elements[:, subset.elements])
    scores = screen.scores(inputs)
    if scores.max(initial=0) < LEAST_SCORE or scores.max() <= _chance(screen, inputs):
        return None
    return str(table.candidates[usable[scores.argmax()]]), float(scores.max())


def correlation(one: NDArray[Any], other: NDArray[Any]) -> float:
    """0 if either is constant."""
    return float(np.corrcoef(one, other)[0, 1]) if np.ptp(one) and np.ptp(other) else 0.0


def _chance(screen: Screen, inputs: Floats) -> float:
    return float(np.percentile(screen.best_by_chance(inputs, SHUFFLES), CHANCE_PERCENTILE))


def _usable(values: list[Floats], labels: Indices) -> Indices:
    """The candidates that are defined everywhere, and vary within a class."""
    defined = np.flatnonzero(np.isfinite(np.vstack(values)).all(0))
    training = values[0][:, defined]
    within = np.abs(training - class_means(training, labels, labels)).max(0)
    return defined.compress(within > 1e-9 * np.abs(training).max(0))


def _leaders(candidates: list[Candidate], scores: Floats) -> list[int]:
    findings: dict[object, int] = {}
    for column in np.argsort(-scores, kind="stable"):
        findings.setdefault(candidates[column].finding, int(column))
    return list(findings.values())[:FINALISTS]
