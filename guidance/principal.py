"""The few directions in which a representation varies most."""

import torch
from torch import Tensor

RIDGE = 1e-4  # of the greatest variance, below which a direction is not amplified


def principal_axes(representations: Tensor, count: int) -> Tensor:
    """(element, axis), leading axis first, each scaled to give unit variance. Any to spare are zero."""
    variances, axes = torch.linalg.eigh(representations.double().T.cov(correction=0))
    variances, axes = variances.flip(0)[:count].clamp(min=0), axes.flip(1)[:, :count]
    scaled = axes / (variances + RIDGE * variances[0] + 1e-20).sqrt()
    return torch.nn.functional.pad(scaled.float(), (0, count - len(variances)))
