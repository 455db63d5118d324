"""Tree regularisation (Wu et al. 2018): move the class head to where a short decision tree imitates it."""

from typing import Any

import numpy as np
import torch
import xarray as xr
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor, nn

from ..datasets.threads import one_thread
from .evidence.bins import THRESHOLD
from .evidence.layers import Layer
from .explanation.candidates import measure
from .explanation.subject import Subject
from .explanation.tree import path_length, signal_features
from .fitting import seeded
from .inputs import Array
from .networks import Batch, Network
from .principal import principal_axes
from .runs import Record, Run

AXES = 8  # of the representation, along which the head may move
FEATURES, EXAMPLES = 32, 1024  # of the many trees that the surrogate learns from
ROUNDS, COPIES, REMEMBERED = 16, 48, 4  # Each round measures so many copies, which serve for so many rounds.
PERTURBATION, RATE, HEAD_STEPS = 0.2, 0.01, 10  # The first two are in deviations of the logits.
SURROGATE_WIDTH, SURROGATE_STEPS = 25, 100
LEAF_SHARE, PRUNING = 0.005, 0.002


def simplify(network: Network, record: Record, corpus: xr.Dataset, training: Batch, strength: float) -> Any:
    """Change the head in place, and return the tree's scores on the test split before and after.

    The rest of the network stays, so that a head's weights decide its path length, as the surrogate assumes.
    """
    subject = Subject(Layer(network, Run.layer), corpus, record.classes, THRESHOLD)
    train, _, test = signal_features(measure(subject))[2]
    elements = [torch.as_tensor(sample.elements) for sample in (subject.train, subject.test)]
    head = nn.Linear(network.head.in_features, network.head.out_features).requires_grad_(False)
    head.load_state_dict(network.head.state_dict())

    def scores() -> dict[str, float]:
        answers = [head(each).argmax(1).numpy() for each in elements]
        tree = fit_tree(train, answers[0])
        return {
            "path_length": path_length(tree, test),
            "leaves": int(tree.get_n_leaves()),
            "fidelity": float(tree.score(test, answers[1])),
            "accuracy": float((answers[1] == subject.test.labels).mean()),
        }

    labelled, before = network.infer(training.signals).representation, scores()
    with seeded(record.seed, 1 << 34), one_thread():
        some = torch.randperm(len(train))[:EXAMPLES]
        regularise(head, labelled, training.labels, elements[0][some], train[some.numpy()], strength)
    network.head.load_state_dict(head.state_dict())
    return {"before": before, "after": scores()}


def fit_tree(features: Array, answers: Array) -> Any:
    """It grows as deep as pays, so that its paths measure how intricate the answers are."""
    tree = DecisionTreeClassifier(min_samples_leaf=LEAF_SHARE, min_impurity_decrease=PRUNING, random_state=0)
    return tree.fit(features, answers)


def regularise(
    head: nn.Linear, labelled: Tensor, labels: Tensor, elements: Tensor, features: Array, strength: float
) -> None:
    """Descend on cross-entropy + strength x path length, of a tree from `features` to the head's answers.

    Path length has no gradient, so a small network learns it from perturbed copies of the head.
    """
    centre, spread = labelled.mean(0), head(labelled).std(1).mean()
    axes = principal_axes(labelled, AXES)
    change = torch.zeros(AXES + 1, head.out_features, requires_grad=True)

    def logits(of: Tensor, change: Tensor) -> Tensor:
        return torch.add(head(of), spread * ((of - centre) @ axes @ change[1:] + change[0]))

    forest = ExtraTreesClassifier(30, min_samples_leaf=LEAF_SHARE, random_state=0)
    ranks = forest.fit(features, head(elements).argmax(1).numpy()).feature_importances_.argsort()
    features = np.ascontiguousarray(features[:, ranks[-FEATURES:]], np.float32)
    surrogate = nn.Sequential(
        nn.Linear(change.numel(), SURROGATE_WIDTH), nn.Tanh(), nn.Linear(SURROGATE_WIDTH, 1)
    )
    learning, descent = torch.optim.AdamW(surrogate.parameters(), RATE), torch.optim.Adam([change], RATE)
    copies: list[Tensor] = []
    lengths: list[float] = []
    for _ in range(ROUNDS):
        for copy in change.detach() + PERTURBATION * torch.randn(COPIES, *change.shape):
            copies.append(copy.flatten())
            lengths.append(
                path_length(fit_tree(features, logits(elements, copy).argmax(1).numpy()), features)
            )
        given, wanted = (
            torch.stack(copies[-REMEMBERED * COPIES :]),
            torch.tensor(lengths[-REMEMBERED * COPIES :]),
        )
        for _ in range(SURROGATE_STEPS):
            _step(learning, (surrogate(given)[:, 0] - (wanted - lengths[0])).square().mean())
        for _ in range(HEAD_STEPS):
            task = nn.functional.cross_entropy(logits(labelled, change), labels)
            _step(descent, task + strength * surrogate(change.flatten())[0])
    with torch.no_grad():
        weights = spread * axes @ change[1:]
        head.weight.add_(weights.T)
        head.bias.add_(spread * change[0] - centre @ weights)


def _step(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
    optimiser.zero_grad()
    torch.autograd.backward(loss)
    optimiser.step()
