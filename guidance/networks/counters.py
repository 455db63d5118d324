"""People counters, on macro and micro range-Doppler images."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import avg_pool2d

from .base import Batch, Network, Shape, convolution
from .crowds import are_counted, overlaid, parted, varied

ELEMENTS = 128
MIXED = 0.7  # the share of crowds that are made of two examples
BODY = 1.5  # range bins: the deviation of the bump that stands for a person
ECHO, AUDIBLE = 6.0, 10.0  # dB above the noise: from where a level is an echo, and its phase counts


class FrameNetwork(Network):
    """Takes (example, image, doppler, range), and standardises the levels as the training examples'."""

    kind = "frames"
    mean: Tensor
    spread: Tensor
    noise: Tensor

    def __init__(self, classes: int) -> None:
        super().__init__(ELEMENTS, classes)
        self.register_buffer("mean", torch.zeros(2, 1, 1))
        self.register_buffer("spread", torch.ones(2, 1, 1))
        self.register_buffer("noise", torch.zeros(2, 1, 1))

    def adapt(self, signals: Tensor) -> None:
        levels = signals[:: len(signals) // 512 + 1, :2].transpose(0, 1).reshape(2, 1, 1, -1)
        self.mean.copy_(levels.mean(-1))
        self.spread.copy_(levels.std(-1).clamp(min=1e-3))
        self.noise.copy_(levels.kthvalue(1 + levels.shape[-1] // 5).values)

    def augment(self, batch: Batch) -> Batch:
        return varied(batch, self.device)

    def batches(self, examples: Batch, indices: Tensor) -> Iterator[Batch]:
        """Echoes add, so two examples laid over each other make a new one with the people of both."""
        if not are_counted(examples):
            yield from super().batches(examples, indices)
            return
        for first, second in zip(*parted(examples.labels, indices, MIXED), strict=True):
            mixed = second >= 0
            both = self.augment(examples.take(torch.cat([first[mixed], first[~mixed], second[mixed]])))
            yield overlaid(
                both.take(slice(len(first))), both.take(slice(len(first), None)), self.noise + ECHO
            )


class Counter(FrameNetwork):
    """Sums up the speeds at each range, and then looks along the ranges. It also learns where people are."""

    steps, rate = 2000, 4e-3
    stem, width, depth = 8, 64, 4

    def __init__(self, shape: Shape, classes: int, objects: int = 0) -> None:
        super().__init__(classes)
        stem, width = self.stem, self.width
        self.stems = nn.ModuleList(
            nn.Sequential(
                convolution(shape[0] - 1, stem, (2, 1)),
                convolution(stem, 2 * stem, (2, 1)),
                convolution(2 * stem, 2 * stem, (2, 1)),
                nn.Conv2d(2 * stem, width, (-(-shape[1] // 16), 1), bias=False),
            )
            for _ in range(2)
        )
        self.joined = nn.BatchNorm2d(width)
        self.by_range = nn.Parameter(0.3 * torch.randn(width, 1, 1))  # Far echoes are weaker.
        self.rectify = nn.ReLU()
        self.trunk = nn.ModuleList(
            nn.Sequential(*_along_range(width, 3, 2**n), *_along_range(width, 1)) for n in range(self.depth)
        )
        self.density = nn.Conv2d(width, 1, 1, bias=False)
        self.latent = nn.Linear(2 * width, ELEMENTS)

    def encode(self, signals: Tensor) -> tuple[Tensor, Tensor]:
        levels = signals[:, None, :2]
        channels = [(levels - self.mean) / self.spread]
        if signals.shape[1] > 2:
            phases = torch.unflatten(signals[:, 2:], 1, (-1, 2))
            heard = (levels - self.noise - AUDIBLE).div(3).sigmoid()
            channels += [heard * phases.cos(), heard * phases.sin()]
        features = sum(
            stem(avg_pool2d(image, (2, 1), ceil_mode=True).clone(memory_format=torch.channels_last))
            for stem, image in zip(self.stems, torch.cat(channels, 1).unbind(2), strict=True)
        )
        distance = torch.linspace(-2, 2, signals.shape[-1], device=signals.device)
        features = self.rectify(self.joined(features) + self.by_range * distance)
        for block in self.trunk:
            features = features + block(features)
        pooled = torch.cat([features.mean((2, 3)), features.amax((2, 3))], 1)
        return self.latent(pooled), self.density(features).flatten(1) - math.log(signals.shape[-1] / 3)

    def location_loss(self, located: Tensor, places: Tensor) -> Tensor:
        """Poisson's deviance of the density of people along the range. `located` is its logarithm."""
        if places.ndim != 3:
            return 0 * located.sum()
        offsets = torch.arange(located.shape[1], device=located.device) - places.nan_to_num(1e6, 1e6)
        true = (-((offsets / BODY) ** 2) / 2).exp().sum(1) / (BODY * math.sqrt(2 * math.pi))
        deviance = located.exp() - true * (located + 1) + true.xlogy(true)
        return (deviance.sum(1) * ~places[:, 0, 0].isnan()).mean()


def _along_range(width: int, size: int, reach: int = 1) -> list[nn.Module]:
    return [
        nn.Conv2d(width, width, (1, size), padding=(0, size // 2 * reach), dilation=(1, reach), bias=False),
        nn.BatchNorm2d(width),
        nn.ReLU(inplace=True),
    ]


class LargeCounter(Counter):
    batch, steps = 128, 4000
    stem, width, depth = 16, 96, 5


class CrossBlock(nn.Module):
    """Each image is convolved alone, and then both together."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.macro, self.micro = convolution(inputs, width), convolution(inputs, width)
        self.joint = convolution(2 * width, width)
        self.pool = nn.MaxPool2d(2, ceil_mode=True)

    def forward(self, macro: Tensor, micro: Tensor) -> tuple[Tensor, Tensor]:
        # On a CPU, convolution and pooling are a third faster with the channels last.
        macro = self.macro(macro).contiguous(memory_format=torch.channels_last)
        micro = self.micro(micro).contiguous(memory_format=torch.channels_last)
        joint = self.joint(torch.cat([macro, micro], 1))
        return self.pool(macro + joint), self.pool(micro + joint)


class CrossCounter(FrameNetwork):
    """The captioning paper's three cross-convolution blocks. It reads the levels only."""

    rate, widths = 1e-3, (16, 32, 64)

    def __init__(self, shape: Shape, classes: int, objects: int = 0) -> None:
        super().__init__(classes)
        self.blocks = nn.ModuleList(map(CrossBlock, (1, *self.widths), self.widths))
        self.latent = nn.Linear(
            2 * self.widths[-1] * math.prod(-(-size // 8) for size in shape[1:]), ELEMENTS
        )

    def encode(self, signals: Tensor) -> tuple[Tensor, Tensor]:
        macro, micro = torch.split((signals[:, :2] - self.mean) / self.spread, 1, 1)
        for block in self.blocks:
            macro, micro = block(macro, micro)
        return self.latent(torch.cat([macro, micro], 1).flatten(1)), signals.new_empty(len(signals), 0)
