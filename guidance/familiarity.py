"""Whether FMCW frames resemble any that a network was trained on."""

import math
from typing import NamedTuple, Self

import torch
from torch import Tensor

KEPT = 1024
USUAL = 0.98  # the share of validation frames that lie within the limit
LEAST_VALIDATION = 100
LEAST_SPREAD = 0.1  # dB
BLOCK = 4096


class Familiar(NamedTuple):
    """The `profiles` of some training frames, each level's `spread`, and the distance that is strange."""

    profiles: Tensor
    spread: Tensor
    limit: Tensor

    @classmethod
    def of(cls, training: Tensor, validation: Tensor) -> Self:
        """Validation frames set the limit, since training frames have near twins in their own recording."""
        profiles = _profiles(training[:: -(-len(training) // KEPT)])
        unlimited = cls(profiles, profiles.std(0).clamp(min=LEAST_SPREAD), torch.tensor(torch.inf))
        return unlimited._replace(limit=unlimited.distances(validation).quantile(USUAL))

    def distances(self, signals: Tensor) -> Tensor:
        """From each frame's profiles to the nearest that are kept: the rms difference, in spreads."""
        known, blocks = self.profiles / self.spread, torch.split(_profiles(signals) / self.spread, BLOCK)
        return torch.cat([torch.cdist(block, known).amin(1) for block in blocks]) / math.sqrt(known.shape[1])

    def doubts(self, signals: Tensor) -> list[str]:
        """Of one recording. A few strange frames are to be expected."""
        distances = self.distances(signals)
        strange = int((distances > self.limit).sum())
        if 2 * strange <= len(distances):
            return []
        return [
            f"{strange} of these {len(distances)} frames are unlike those that this network was trained on, "
            "so distrust their labels. Record one person who walks about this room, and train on a recipe "
            "from `echolith calibrate --reverberation`. Keep people a metre or more from the radar. "
            "Or label some frames, and fine-tune."
        ]


def _profiles(signals: Tensor) -> Tensor:
    """The mean level at each range, of the macro and then the micro image."""
    return signals[:, :2].mean(2).flatten(1)
