"""A decision tree over named features that imitates the network, and how faithfully it does."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from .candidates import Table
from .subject import Subject

DEPTHS = (3, 4, 5)
SMALLEST_LEAF = 5


class Tree(NamedTuple):
    """On the test split: `fidelity` is agreement with the network, and `majority` a fixed answer's."""

    depth: int
    leaves: int
    path_length: float
    fidelity: float
    majority: float
    accuracy: float
    rules: str


def signal_features(table: Table) -> tuple[list[str], NDArray[Any], list[NDArray[Any]]]:
    """The names and scales of what can be measured in every signal, and each split's scaled values."""
    simulated = np.array([each.simulated for each in table.candidates])
    usable = np.isfinite(np.vstack(table.values)).all(0) & ~simulated
    names = [str(each) for each, use in zip(table.candidates, usable, strict=True) if use]
    # The trees work in single precision, and take small differences for none.
    scales = np.abs(table.values[0][:, usable]).mean(0).clip(1e-300)
    return names, scales, [(values[:, usable] / scales).clip(-1e30, 1e30) for values in table.values]


def path_length(tree: DecisionTreeClassifier, values: NDArray[Any]) -> float:
    """The mean number of questions that it asks."""
    return float(tree.decision_path(values).sum() / len(values) - 1)


def imitate(subject: Subject, table: Table, seed: int) -> Tree:
    """CART on the network's predictions, not the labels. The validation split chooses the depth."""
    names, scales, (train, validation, test) = signal_features(table)
    answers = [sample.logits.argmax(1) for sample in subject.splits]
    trees = [
        DecisionTreeClassifier(max_depth=depth, min_samples_leaf=SMALLEST_LEAF, random_state=seed).fit(
            train, answers[0]
        )
        for depth in DEPTHS
    ]
    best = max(trees, key=lambda tree: tree.score(validation, answers[1]))
    nodes: Any = best.tree_

    def verdicts(node: int) -> set[int]:
        if nodes.children_left[node] < 0:
            return {best.classes_[nodes.value[node].argmax()]}
        return verdicts(nodes.children_left[node]) | verdicts(nodes.children_right[node])

    def lines(node: int, indent: str) -> Iterator[str]:
        if len(reached := verdicts(node)) == 1:
            agreed = f"{nodes.value[node].max():.0%} of {nodes.n_node_samples[node]}"
            yield f"{indent}{subject.class_name(reached.pop())} ({agreed})"
            return
        feature = nodes.feature[node]
        yield f"{indent}if {names[feature]} is at most {nodes.threshold[node] * scales[feature]:.3g}:"
        yield from lines(nodes.children_left[node], indent + "    ")
        yield f"{indent}else:"
        yield from lines(nodes.children_right[node], indent + "    ")

    return Tree(
        depth=int(best.get_depth()),
        leaves=int(best.get_n_leaves()),
        path_length=path_length(best, test),
        fidelity=float(best.score(test, answers[2])),
        majority=float((answers[2] == np.bincount(answers[0]).argmax()).mean()),
        accuracy=float(best.score(test, subject.test.labels)),
        rules="\n".join(lines(0, "")),
    )
