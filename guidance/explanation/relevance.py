"""The relevance of elements by evidence, and by the methods that it is held against."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from captum._utils.models.linear_model import SkLearnRidge
from captum.attr import InputXGradient, IntegratedGradients, LimeBase
from numpy.typing import NDArray
from torch import Tensor

from ...datasets.threads import one_thread
from ..evidence.mass import Floats
from .subject import Sample, Subject

EVIDENCE, RANDOM = "evidence", "random"
LOCAL_EXAMPLES = 96
LIME_SAMPLES = 500


class Relevance(NamedTuple):
    """`shared` holds (element,) scores, and `own` (example, element) scores for each example of `sample`.

    None stands for a new random order at each draw.
    """

    shared: dict[str, Floats | None]
    own: dict[str, Floats | None]
    sample: Sample


@one_thread()
def relevances(subject: Subject, seed: int) -> Relevance:
    """Captum's methods explain the predicted class's probability, from the training mean of the elements.

    Their shared order is by mean magnitude. Each example's own order by evidence is by the weight that an
    element gives to the predicted class, less its weight for the runner-up.
    """
    evidence, sample = subject.evidence, subject.test.spread(LOCAL_EXAMPLES)
    beta, offset = torch.from_numpy(evidence.beta), torch.from_numpy(evidence.alpha.sum(1))
    x = torch.from_numpy(sample.elements).double()
    mean = torch.from_numpy(subject.train.elements).double().mean(0, keepdim=True)
    *_, second, first = evidence.logits(sample.elements).argsort(1).T
    target = torch.from_numpy(first.copy())

    def head(elements: Tensor) -> Tensor:
        return (elements @ beta.T + offset).softmax(1)

    attributions = {
        "gradient times input": InputXGradient(head).attribute(x.clone().requires_grad_(), target),
        "integrated gradients": IntegratedGradients(head).attribute(x, mean, target),
        "LIME": _lime(head, x, mean, target, seed),
    }
    local = {name: values.detach().double().numpy() for name, values in attributions.items()}
    margin = (evidence.beta[first] - evidence.beta[second]) * sample.elements
    margin += evidence.alpha[first] - evidence.alpha[second]
    overall = subject.importance.max(0)
    shared: dict[str, Floats | None] = {
        EVIDENCE: overall,
        "weight times deviation": np.abs(evidence.beta).max(0) * subject.train.elements.std(0),
        **{name: np.abs(values).mean(0) for name, values in local.items()},
        RANDOM: None,
        "evidence, reversed": -overall,
    }
    return Relevance(shared, {EVIDENCE: margin, **local, RANDOM: None}, sample)


def _lime(head: Any, x: Tensor, mean: Tensor, target: Tensor, seed: int) -> Tensor:
    """Each sample keeps a random half of the elements. The samples are drawn in bulk, for speed."""
    generator = np.random.default_rng(seed)

    def masks(*_: Any, **__: Any) -> Iterator[Tensor]:
        kept: NDArray[Any] = generator.integers(2, size=(LIME_SAMPLES, 1, x.shape[1]))
        yield from torch.from_numpy(kept).double()

    lime = LimeBase(
        head,
        SkLearnRidge(alpha=1.0),
        similarity_func=lambda _, __, kept: (kept.mean() - 1).square().neg().exp(),
        perturb_func=masks,
        perturb_interpretable_space=True,
        from_interp_rep_transform=lambda kept, original: torch.lerp(mean, original, kept),
        to_interp_rep_transform=None,
    )
    options = {"n_samples": LIME_SAMPLES, "perturbations_per_eval": LIME_SAMPLES}
    return torch.cat(
        [lime.attribute(row[None], int(label), **options) for row, label in zip(x, target, strict=True)]
    )
