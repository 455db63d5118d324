"""What every network offers to training, explanation and fine-tuning."""

from collections.abc import Iterator
from typing import ClassVar, Literal, NamedTuple

import torch
from torch import Tensor, nn

Kind = Literal["trace", "scan", "volume", "frames"]
Shape = tuple[int, ...]


class Batch(NamedTuple):
    """`places` is the truth of what a network locates: intervals, objects, people or nothing.

    NaN is unknown.
    """

    signals: Tensor
    labels: Tensor
    places: Tensor

    def take(self, index: Tensor | slice) -> "Batch":
        return Batch(*(part[index] for part in self))

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part.to(device, non_blocking=device.type == "cuda") for part in self))

    @staticmethod
    def join(*batches: "Batch") -> "Batch":
        signals, labels, places = zip(*batches, strict=True)
        widest = max(places, key=lambda part: part.shape[1])
        if widest.ndim == 3:  # Corpora differ in their room for objects or people, and labels may give none.
            most, fields = widest.shape[1:]
            places = tuple(
                nn.functional.pad(p.view(*p.shape[:2], fields), (0, 0, 0, most - p.shape[1]), value=torch.nan)
                for p in places
            )
        return Batch(torch.cat(signals), torch.cat(labels), torch.cat(places))


class Outputs(NamedTuple):
    representation: Tensor
    logits: Tensor
    located: Tensor


class Network(nn.Module):
    """Takes signals as a corpus stores them. The layer `representation` feeds the linear class `head`."""

    kind: ClassVar[Kind]
    batch: ClassVar[int] = 32
    rate: ClassVar[float] = 3e-3
    steps: ClassVar[int] = 1200  # of a default training
    training_mean: Tensor  # of the representation

    def __init__(self, elements: int, classes: int) -> None:
        super().__init__()
        self.representation = nn.Identity()
        self.head = nn.Linear(elements, classes)
        self.register_buffer("training_mean", torch.zeros(elements))

    def encode(self, signals: Tensor) -> tuple[Tensor, Tensor]:
        """The representation, and whatever the network locates."""
        raise NotImplementedError

    def adapt(self, signals: Tensor) -> None:
        """Fix the scaling of the input from the training signals."""

    def augment(self, batch: Batch) -> Batch:
        """Random changes that keep the labels true."""
        return batch

    def batches(self, examples: Batch, indices: Tensor) -> Iterator[Batch]:
        """One to train on for each row of `indices`, on the network's device."""
        for index in indices:
            yield self.augment(examples.take(index)).to(self.device)

    def location_loss(self, located: Tensor, places: Tensor) -> Tensor:
        return located.sum()  # of nothing

    def outputs(self, signals: Tensor) -> Outputs:
        representation, located = self.encode(signals)
        return Outputs(representation, self.head(self.representation(representation)), located)

    def forward(self, signals: Tensor) -> Tensor:
        """The class logits."""
        return self.outputs(signals).logits

    def task_loss(self, outputs: Outputs, batch: Batch) -> Tensor:
        classes = nn.functional.cross_entropy(outputs.logits, batch.labels)
        return classes + self.location_loss(outputs.located, batch.places)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @torch.no_grad()
    def infer(self, signals: Tensor) -> Outputs:
        """The outputs for any number of signals, on the CPU. It leaves the network in eval mode."""
        self.eval()
        size = max(1, (1 << 18) // signals[0].numel())
        parts = [self.outputs(part.to(self.device)) for part in torch.split(signals, size)]
        return Outputs(*(torch.cat(part).cpu() for part in zip(*parts, strict=True)))


def uniform(low: float, high: float, *shape: int) -> Tensor:
    return torch.empty(shape).uniform_(low, high)


def convolution(inputs: int, outputs: int, stride: int | tuple[int, int] = 1, dilation: int = 1) -> nn.Module:
    """3 x 3, batch norm and ReLU."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, stride, dilation, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )
