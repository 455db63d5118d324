"""A B-scan network that classifies the scan and locates its targets by their apexes.

The heat map and its focal loss follow Zhou, Wang and Kraehenbuehl, "Objects as Points" (2019).
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from .base import Batch, Network, Shape, convolution, uniform

# An object is its kind's number, its apex, and its box's first and last corner, each as (trace, sample).
OBJECT_FIELDS = 7
CELL = (2, 4)  # traces and samples in a cell of the heat map
WIDTH, HEAT_SPREAD, BOX_UNIT = 32, 1.0, 8.0
LEAST_SCORE = 0.3
ZOOM, ECHO_GAIN, DELAY_SHARE, COUPLING = 0.3, 1.2, 0.08, 0.4


class ScanNetwork(Network):
    """Takes (example, trace, time), with any number of traces."""

    kind = "scan"
    batch = 8
    steps = 900
    level: Tensor

    def __init__(self, shape: Shape, classes: int, objects: int = 0) -> None:
        super().__init__(4 * WIDTH, classes)
        self.objects = objects
        self.register_buffer("level", torch.ones(()))
        self.body = nn.Sequential(
            convolution(1, 8, (1, 2)),
            convolution(8, WIDTH, 2),
            convolution(WIDTH, WIDTH),
            convolution(WIDTH, WIDTH, dilation=2),
            convolution(WIDTH, WIDTH, dilation=3),
        )
        self.summary = convolution(WIDTH, 2 * WIDTH, 2)
        self.finder = nn.Conv2d(WIDTH, objects + OBJECT_FIELDS - 1, 1)
        with torch.no_grad():
            self.finder.get_parameter("bias")[:objects] = -3  # Most cells are empty.

    def adapt(self, signals: Tensor) -> None:
        self.level.fill_(float(_echoes(signals).abs().mean()) or 1)

    def image(self, signals: Tensor) -> Tensor:
        return torch.asinh(_echoes(signals) / self.level)

    def encode(self, signals: Tensor) -> tuple[Tensor, Tensor]:
        features = self.body(self.image(signals)[:, None])
        summary = self.summary(features).flatten(2)
        return torch.cat([summary.mean(2), summary.amax(2)], 1), self.finder(features)

    def augment(self, batch: Batch) -> Batch:
        """Mirror the line, stretch both axes, change the echoes' delay, phase and strength,
        and let the direct wave swell and fade, as it does where an antenna's coupling changes.
        """
        count, traces, samples = batch.signals.shape
        size = torch.tensor([traces, samples])
        scale = (uniform(-ZOOM, ZOOM, count, 1) + uniform(-ZOOM / 2, ZOOM / 2, count, 2)).exp()
        scale[:, 0] *= uniform(-1, 1, count).sign()
        delay = uniform(-DELAY_SHARE, DELAY_SHARE, count) * samples
        offset = torch.stack([(traces - 1) / 2 * (1 - scale[:, 0]), delay], 1)

        pixels = torch.cartesian_prod(torch.arange(traces), torch.arange(samples)).view(traces, samples, 2)
        source = (pixels - offset[:, None, None]) / scale[:, None, None]
        direct = batch.signals.mean(1, keepdim=True)
        gain = torch.polar(
            uniform(-ECHO_GAIN, ECHO_GAIN, count, 1, 1).exp(), uniform(0, math.tau, count, 1, 1)
        )
        echoes = functional.grid_sample(
            (batch.signals - direct)[:, None], ((2 * source + 1) / size - 1).flip(-1), align_corners=False
        )
        corners = (
            batch.places[..., 1:].reshape(count, -1, 3, 2) * scale[:, None, None] + offset[:, None, None]
        )
        corners[:, :, 1:] = corners[:, :, 1:].sort(2).values
        places = torch.cat([batch.places[..., :1], corners.flatten(2)], -1)
        swell = uniform(0, COUPLING, count, 1, 1) * uniform(-1, 1, count, 1, 4)
        coupling = 1 + functional.interpolate(swell, traces, mode="linear").mT
        turned = torch.fft.irfft(gain * torch.fft.rfft(echoes[:, 0]), samples)
        return Batch(coupling * direct + turned, batch.labels, places)

    def location_loss(self, located: Tensor, places: Tensor) -> Tensor:
        cell, size = located.new_tensor(CELL), located.new_tensor(located.shape[2:])
        nearest = (places[..., 1:3] / cell).round()
        example, slot = ((nearest >= 0) & (nearest < size)).all(-1).nonzero().T
        kind, (row, column) = places[example, slot, 0].long(), nearest[example, slot].long().T

        # Apexes just outside the scan still soften the penalty near them.
        rows, columns = (torch.arange(n, device=located.device) for n in located.shape[2:])
        distance = (rows[:, None] - nearest[..., 0, None, None]) ** 2
        distance = distance + (columns - nearest[..., 1, None, None]) ** 2
        near = (-distance / (2 * HEAT_SPREAD**2)).exp().nan_to_num(0)
        own = places[..., 0, None] == torch.arange(self.objects, device=located.device)
        heat = torch.einsum("eok,eorc->ekrc", own.float(), near).clamp(max=1)

        scores = located[:, : self.objects]
        found = scores[example, kind, row, column]
        misses = (-found).sigmoid() ** 2 * functional.softplus(-found)
        alarms = (1 - heat) ** 4 * scores.sigmoid() ** 2 * functional.softplus(scores)
        wanted = places[example, slot, 1:] - (nearest[example, slot] * cell).repeat(1, 3)
        gaps = located[example, self.objects :, row, column] - wanted.nan_to_num(0) / BOX_UNIT
        errors = (gaps.abs() * wanted.isfinite()).mean(1)  # A pick may have no box.
        return (misses.sum() + alarms.sum() + errors.sum()) / max(len(example), len(located))

    def objects_in(self, located: Tensor) -> Tensor:
        """The objects of one scan from left to right, each followed by its score."""
        if not self.objects:
            return located.new_empty(0, OBJECT_FIELDS + 1)
        scores, kinds = located[: self.objects].sigmoid().max(0)
        peaks = (scores == functional.max_pool2d(scores[None], 5, 1, 2)[0]) & (scores >= LEAST_SCORE)
        cells = (peaks.nonzero() * torch.tensor(CELL)).repeat(1, 3)
        corners = cells + BOX_UNIT * located[self.objects :, peaks].T
        return torch.cat([kinds[peaks, None], corners, scores[peaks, None]], 1)


def _echoes(signals: Tensor) -> Tensor:
    """Less the mean trace, as a share of its peak, and with a gain that grows with time."""
    direct = signals.mean(1, keepdim=True)
    ramp = torch.linspace(0.2, 1, signals.shape[2], device=signals.device)
    return (signals - direct) * ramp / direct.abs().amax(2, keepdim=True).clamp(min=1e-30)
