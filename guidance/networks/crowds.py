"""New crowds from old: FMCW examples are moved in range, mirrored, and laid over one another.

An example is (image, doppler, range): the macro and micro levels in dB, then any pairs of phases in radians.
Its `places` are (person, 1): each one's range in bins, infinite past the last person, and NaN if unknown.
"""

import torch
from torch import Tensor

from .base import Batch, uniform

STRETCH, SHIFT, LEVEL, TURN = 0.15, 3.0, 1.5, 0.5  # of the range axis, in its bins, in dB and in radians


def varied(batch: Batch, device: torch.device) -> Batch:
    """Each image may run backwards in time, which mirrors its speeds, and the room from right to left."""
    count, images, speeds, ranges = batch.signals.shape
    order = torch.arange(speeds)
    backwards = uniform(0, 1, count, 2, 1).repeat(1, images // 2, 1) < 0.5
    rows = torch.where(backwards, (speeds // 2 * 2 - order) % speeds, order)
    rows += speeds * torch.arange(images * count).view(count, images, 1)
    stretch, shift = uniform(-STRETCH, STRETCH, count, 1, 1).exp(), uniform(-SHIFT, SHIFT, count, 1, 1)
    columns = (torch.arange(ranges) * stretch + shift).round().clamp(0, ranges - 1)
    signs, offsets = torch.ones(count, images // 2), uniform(-TURN, TURN, count, images // 2)
    signs[:, 1:2], offsets[:, 0] = uniform(-1, 1, count, 1).sign(), uniform(-LEVEL, LEVEL, count)
    if batch.places.ndim == 3:
        batch = batch._replace(places=(batch.places - shift) / stretch)

    batch = batch.to(device)
    rows, columns, signs, offsets = (
        part.to(device, non_blocking=device.type == "cuda") for part in (rows, columns, signs, offsets)
    )
    signals = batch.signals.reshape(-1, ranges).index_select(0, rows.flatten()).view(count, -1, ranges)
    # A product with a table of ones is several times faster than gathering the columns.
    signals = signals @ (columns == torch.arange(ranges, device=device)[:, None]).float()
    signals.view(count, images // 2, -1).mul_(signs[..., None]).add_(offsets[..., None])
    return batch._replace(signals=signals.view_as(batch.signals))


def are_counted(examples: Batch) -> bool:
    """Whether each class is the number of people, and none below the largest is missing."""
    if examples.places.ndim != 3 or examples.places[:, 0].isnan().any():
        return False
    present = examples.places[..., 0].isfinite().sum(1)
    return bool(present.equal(examples.labels) and present.bincount()[1:].all())


def parted(labels: Tensor, indices: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """For a share of these examples, two others whose people add up to as many. The rest pair with -1."""
    order, sizes = labels.argsort(stable=True), labels.bincount()
    wanted = labels[indices]
    mixed = (wanted > 1) & (torch.rand(indices.shape) < share)
    part = (1 + (torch.rand(indices.shape) * (wanted - 1)).long()) * mixed

    def one_of(counts: Tensor) -> Tensor:
        within = (torch.rand(indices.shape) * sizes[counts]).long()
        return order[(sizes.cumsum(0) - sizes)[counts] + within]

    return torch.where(mixed, one_of(wanted - part), indices), torch.where(mixed, one_of(part), -1)


def overlaid(first: Batch, second: Batch, least: Tensor) -> Batch:
    """Lay `second` over as many leading examples of `first`. Each cell keeps the stronger echo.

    Levels below `least` are not added: a raised noise floor would give away two people or more.
    """
    count, images = second.signals.shape[:2]
    below = first.signals[:count]
    stronger = (second.signals[:, :2] > below[:, :2].maximum(least)).repeat(1, images // 2, 1, 1)
    signals = torch.cat([torch.where(stronger, second.signals, below), first.signals[count:]])
    added = torch.full_like(first.places, torch.inf)
    added[:count] = second.places
    labels = first.labels + torch.nn.functional.pad(second.labels, (0, len(signals) - count))
    return Batch(signals, labels, torch.cat([first.places, added], 1))
