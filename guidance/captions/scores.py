"""How like the true captions some captions are. Each score runs from 0 to 1."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...datasets.fmcw.captions import counts_in
from ..inputs import Array
from ..networks import Batch, Network
from .captioner import Captioner

Scores = dict[str, float]


class Reading(NamedTuple):
    """What a classifier and its captioner make of some examples, beside the truth."""

    latents: Array
    labels: Array
    captions: Array
    true_labels: Array
    true_captions: Array


def read(
    network: Network, captioner: Captioner, classes: Sequence[str], batch: Batch, true: Array
) -> Reading:
    representation, logits, _ = network.infer(batch.signals)
    names, latents = np.array(classes, object), captioner.decoder.latents(representation).numpy()
    captions = captioner.captions(representation, logits.softmax(1).numpy(), classes)
    return Reading(latents, names[logits.argmax(1).numpy()], captions, names[batch.labels.numpy()], true)


def with_baseline(captioner: Captioner, reading: Reading) -> dict[str, Scores]:
    """The baseline says the commonest training caption of the predicted class."""
    commonest = np.array([captioner.wording.commonest.get(label, "") for label in reading.labels], object)
    return {
        "decoder": caption_scores(captioner, reading),
        "baseline": caption_scores(captioner, reading._replace(captions=commonest)),
    }


def caption_scores(captioner: Captioner, reading: Reading) -> Scores:
    _, labels, captions, true_labels, true = reading
    said = captioner.classes(captions)
    scores = {
        "exact": np.mean(captions == true),
        "rouge_l": np.mean(list(map(rouge_l, captions, true))),
        "true_class": np.mean(said == true_labels),
        "agreement": np.mean(said == labels),
    }
    if (wrong := labels != true_labels).any():
        scores["agreement_when_wrong"] = np.mean(said[wrong] == labels[wrong])
    if (counts := np.array(list(map(counts_in, true)))).any():
        scores["counts"] = np.mean(counts == np.array(list(map(counts_in, captions))))
    return {name: float(value) for name, value in scores.items()}


@lru_cache(maxsize=1 << 14)
def rouge_l(first: str, second: str) -> float:
    """Twice the longest common subsequence of lower-case words, over the sum of both lengths."""
    ours, theirs = (re.findall(r"\w+", text.lower()) for text in (first, second))
    longest = [0] * (len(theirs) + 1)
    for word in ours:
        above = longest.copy()
        for at, other in enumerate(theirs):
            longest[at + 1] = above[at] + 1 if word == other else max(above[at + 1], longest[at])
    return 2 * longest[-1] / max(1, len(ours) + len(theirs))
