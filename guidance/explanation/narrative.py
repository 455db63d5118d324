"""The report of an explanation, in a radar engineer's words."""

import numpy as np
from matplotlib import rc_context

from ..features import NANOSECOND
from ..regression import LEVELS
from ..report import Report
from . import figures
from .candidates import Candidate
from .findings import Explanation, Finding, rank
from .naming import LEAST_SCORE, RANDOM_SUBSETS, SHUFFLES, Meaning
from .relevance import EVIDENCE, RANDOM
from .removal import MORF_SHARES
from .subject import Subject

CLEAR_TREND = 0.5
LIKE_MAPS = 0.8
NOUNS = {"trace": "traces", "scan": "B-scans", "volume": "volumes", "frames": "frames"}


def narrate(explanation: Explanation) -> Report:
    report = Report(
        f"What the network looks for in {explanation.subject.corpus.attrs.get('name', 'the corpus')}"
    )
    with rc_context(figures.STYLE):
        _overview(report, explanation)
        for number, finding in enumerate(explanation.findings, 1):
            _subset(report, explanation.subject, number, finding)
        _removal(report, explanation)
        _training(report, explanation)
        _tree(report, explanation)
    return report


def summary(explanation: Explanation) -> str:
    """A few lines for a terminal."""
    lines = [
        f"{number}. {finding.name} ({len(finding.subset.elements)} elements): {finding.verdict}"
        + (f", R^2 {finding.meaning.test:.2f}" if finding.meaning and finding.meaning.accepted else "")
        for number, finding in enumerate(explanation.findings, 1)
    ]
    scarce = any(finding.meaning is None for finding in explanation.findings)
    return "\n".join(
        [
            *(lines or ["No element fires for a particular class."]),
            *["Naming needs more examples. Extend the corpus with `generate --count`."] * scarce,
            _morf_result(explanation),
            _tree_result(explanation),
        ]
    )


def _overview(report: Report, explanation: Explanation) -> None:
    subject, noun = explanation.subject, NOUNS[explanation.subject.inputs.kind]
    binned = sum(len(subset.elements) for subset in subject.subsets)
    report.text(
        f"The network is right on {explanation.accuracy:.1%} of {len(subject.test)} test {noun}. At its "
        f"layer '{subject.layer.name}' it has reduced each to {subject.elements} numbers, its elements. "
        f"{binned} of them fire for particular classes, and they fall into {len(subject.subsets)} subsets "
        "by the classes that they support. For the most important subsets, this report asks what in the "
        "signal they measure."
    )
    if "sample_interval" in subject.corpus:
        report.text(
            "The records differ in length. Times and frequencies below are those of the median record."
        )
    if subject.layer.head is None:
        report.text(
            "This layer does not feed the class head directly, so a linear probe was fitted in the head's "
            f"place. It agrees with the network on {explanation.agreement:.1%} of the test {noun}, and the "
            "evidence and the removal tests below are the probe's."
        )
    report.table(
        ["Subset", "Supports", "Elements", "Importance", "Measures", "Test R²"],
        [
            [
                number,
                finding.name,
                len(finding.subset.elements),
                finding.subset.importance,
                finding.verdict,
                f"{finding.meaning.test:.2f}" if finding.meaning else "",
            ]
            for number, finding in enumerate(explanation.findings, 1)
        ],
    )
    report.text(
        "R² is the share of a feature's variation within a class that the subset predicts: 1 is all, and "
        f"knowing the class alone earns 0. A name needs {LEAST_SCORE} on test data, and must beat chance. It "
        "says that the feature can be read from the subset, not that the decision rests on it."
    )
    if (coverage := explanation.coverage) is not None:
        each = [finding.meaning.coverage() for finding in explanation.findings if finding.meaning]
        worst = max(each, key=lambda one: one.worst_gap)
        report.text(
            "The coverage of the probabilistic intervals, from 10% to 90%, is at most "
            f"{100 * np.abs(coverage - LEVELS).max():.1f} points from nominal over these subsets together, "
            f"and {100 * worst.worst_gap:.1f} in the worst one, which has {worst.examples} test {noun}."
        )
    if subject.subsets:
        report.figure(
            figures.beliefs(subject, [finding.subset for finding in explanation.findings]),
            f"Each subset's mean belief in the classes that it supports, on the test {noun} of each class. A "
            "good detector is near 1 in the boxed cells and near 0 elsewhere.",
        )


def _subset(report: Report, subject: Subject, number: int, finding: Finding) -> None:
    meaning = finding.meaning
    report.heading(f"Subset {number}: evidence for {finding.name}")
    report.text(" ".join(_reading(subject, finding)))
    report.figure(
        figures.subset(subject, finding),
        f"Above: test {NOUNS[subject.inputs.kind]} of its classes, from low to high in the named feature or "
        "else in support, then typical ones of other classes, each with this subset's belief. Orange marks "
        "the named window, and red what the subset responds to. Below: where it responds on average, how "
        "well it predicts the best candidate, and how often the intervals hold the truth. Probabilistic "
        "intervals (solid) should follow the diagonal, and belief intervals (dashed) lie on or above it.",
    )
    if meaning:
        report.table(
            ["Candidate", "Screening R²", "Validation R²"],
            [
                [each.candidate, f"{each.screening:.2f}", f"{each.validation:.2f}"]
                for each in meaning.finalists
            ]
            + [
                [
                    f"The first, from {RANDOM_SUBSETS} random subsets of this size",
                    _random_scores(meaning),
                    "",
                ],
                ["The first, from an untrained network", f"{meaning.untrained:.2f}", ""],
                [
                    f"Chance: the best candidate in {SHUFFLES} shuffles, 95th percentile",
                    f"{meaning.chance:.2f}",
                    "",
                ],
            ],
        )


def _random_scores(meaning: Meaning) -> str:
    return f"{np.median(meaning.random):.2f} (at most {meaning.random.max():.2f})"


def _reading(subject: Subject, finding: Finding) -> list[str]:
    meaning = finding.meaning
    if not meaning:
        sentences = ["The corpus has too few examples of these classes to test a meaning. Generate more."]
    elif not meaning.accepted:
        fault = "no better than chance" if meaning.test >= LEAST_SCORE else "too little"
        sentences = [
            f"This subset has no known meaning. The nearest candidate is the {meaning.best.candidate}, with "
            f"a test R² of {meaning.test:.2f}, which is {fault}."
        ]
    else:
        candidate = meaning.best.candidate
        sentences = [
            f"This subset measures {candidate.feature.idea}{candidate.where}.",
            f"It predicts the {candidate} with a test R² of {meaning.test:.2f}.",
            *_surroundings(subject, finding, candidate),
            f"Its support {'grows' if meaning.trend > 0 else 'falls'} as the feature rises"
            if abs(meaning.trend) >= CLEAR_TREND
            else "Its support does not simply follow the feature",
            f"(correlation {meaning.trend:.2f}).",
            "Other elements read this feature clearly less well."
            if meaning.special
            else "Random or untrained elements read it about as well, so the subset is not special in this.",
        ]
        if meaning.rival:
            sentences.append(f"The window is uncertain: the subset reads the {meaning.rival} about as well.")
    if finding.parameter:
        name, score = finding.parameter
        sentences.append(f"Of the scene's parameters, it tells most about {name} (R² {score:.2f}).")
    axis, unit = figures.last_axis(subject)
    if finding.attention.trained.any():
        sentences.append(f"It responds most at {axis[finding.attention.trained.argmax()]:.1f} {unit}.")
    if finding.attention.likeness > LIKE_MAPS:
        sentences.append("An untrained network gives much the same map, so the map explains little.")
    return sentences


def _surroundings(subject: Subject, finding: Finding, candidate: Candidate) -> list[str]:
    """What arrives in the window."""
    if not candidate.span or candidate.unit != "ns":
        return []
    (start, stop), train, sentences = candidate.span, subject.train, []
    mean = train.signals.reshape(-1, train.signals.shape[-1]).mean(0)
    if start <= figures.last_axis(subject)[0][np.abs(mean).argmax()] < stop:
        sentences.append("That window holds the direct wave.")
    if "interval" in subject.corpus and "sample_interval" not in subject.corpus:
        first, last = (
            subject.corpus["interval"].values[train.examples[train.of(finding.subset.classes)]].T / NANOSECOND
        )
        share = np.mean((first < stop) & (last > start))
        sentences.append(f"The labelled echo reaches into the window in {share:.0%} of these traces.")
    return sentences


def _morf_result(explanation: Explanation) -> str:
    shared, own = explanation.shared, explanation.own
    return (
        f"Replacing the most important {MORF_SHARES[1]:.0%} of the elements changes the output by "
        f"{shared[EVIDENCE].change[1]:.1%} (random ones: {shared[RANDOM].change[1]:.1%}; rank "
        f"{rank(shared)} of {len(shared)}), and by {own[EVIDENCE].change[1]:.1%} with each example's own "
        f"order (rank {rank(own)} of {len(own)})."
    )


def _removal(report: Report, explanation: Explanation) -> None:
    report.heading("Do the important elements matter?")
    report.text(
        "Elements are given the values of another, random example, the most relevant first (MoRF). The "
        "faster the "
        "predicted class's probability changes, the better the order."
    )
    report.text(_morf_result(explanation))
    own = {name: f"{curve.change[1]:.1%}" for name, curve in explanation.own.items()}
    report.table(
        [
            "Order",
            "Change at 10%: one order for all",
            "Each example's own order",
            "Accuracy at 30%",
            "Retrained at 70%",
        ],
        [
            [
                name,
                f"{curve.change[1]:.1%}",
                own.get(name, ""),
                f"{curve.accuracy[3]:.1%}",
                f"{explanation.roar[name][4].mean():.1%}",
            ]
            for name, curve in explanation.shared.items()
        ],
    )
    report.figure(
        figures.removal(explanation),
        "Commitment is -ln of the mass left undecided. Replaced values are evidence too, so it need not "
        "fall; it must when the elements are left out. In the last panel a fresh head is trained after the "
        "replacement (ROAR): a flat curve means that the other elements hold the same information.",
    )


def _training(report: Report, explanation: Explanation) -> None:
    if explanation.curves.values.size:
        report.heading("How the evidence grew in training")
        report.figure(
            figures.epochs(explanation),
            "Means over each subset's own classes: training examples solid, validation dashed. The "
            "undecided mass keeps falling while a network overfits, so it is no rule for stopping. Larger "
            "subsets commit more.",
        )


def _tree_result(explanation: Explanation) -> str:
    tree = explanation.tree
    return (
        f"A tree of depth {tree.depth} over named features gives the network's answer for "
        f"{tree.fidelity:.1%} of the test examples (one fixed answer: {tree.majority:.1%})."
    )


def _tree(report: Report, explanation: Explanation) -> None:
    tree = explanation.tree
    report.heading("The network as rules")
    report.text(
        f"{_tree_result(explanation)} It is right on {tree.accuracy:.1%}, has {tree.leaves} leaves, and "
        f"asks {tree.path_length:.1f} questions on average. Branches with one answer are joined below. Each "
        "answer shows its agreement with the network on the training examples that reach it. Amplitudes "
        "are in the corpus's units, times in ns and frequencies in GHz."
    )
    report.preformatted(tree.rules)
