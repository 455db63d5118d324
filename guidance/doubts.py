"""Reasons not to trust a run's classes, from its own scores."""

from typing import Any

import torch

from .networks import Batch

LEAST_SKILL = 0.5  # the share of a fixed answer's mistakes that a useful network avoids


def doubts(scores: dict[str, Any], held_out: dict[str, Batch]) -> list[str]:
    """`scores` has the accuracy on each held-out split."""
    if not held_out:
        return ["No example was held out, so nothing shows how well this network does."]
    labels = torch.cat([batch.labels for batch in held_out.values()])
    count, fixed = len(labels), float(labels.bincount().max()) / len(labels)
    accuracy = sum(scores[split]["accuracy"] * len(batch.labels) for split, batch in held_out.items()) / count
    if accuracy >= fixed + LEAST_SKILL * (1 - fixed):
        return []
    return [
        f"Many of this network's labels will be wrong: it was right on {accuracy:.0%} of {count} held-out "
        f"examples, and one fixed answer on {fixed:.0%}. Train on more examples, or on clearer classes."
    ]
