"""The one loop of gradient descent, which can be stopped and resumed with the same result."""

import json
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from ..scenes.disk import writing
from ..scenes.errors import EcholithError
from ..scenes.progress import progress_bar
from .networks import Batch, Network

WARM_UP, WEIGHT_DECAY, CLIP = 0.05, 0.05, 2.0
RIVAL = {"lr": 5e-4, "betas": (0.5, 0.999), "weight_decay": 0.0}
CHECKPOINT_SECONDS = 5.0
History = list[dict[str, float]]


@dataclass(frozen=True)
class Schedule:
    """`epochs` of `steps` each. The rate climbs to `rate`, then falls along a cosine."""

    epochs: int
    steps: int
    rate: float
    seed: int

    def rate_at(self, step: int) -> float:
        done = (step + 0.5) / (self.epochs * self.steps)
        return self.rate * min(done / WARM_UP, (1 + math.cos(math.pi * done)) / 2)


def choose_device(name: str | None) -> torch.device:
    """By default a GPU, if there is one."""
    if name not in (None, "cpu", "cuda") or (name == "cuda" and not torch.cuda.is_available()):
        raise EcholithError(f"device: torch finds no {name!r} here. Leave --device out, or give cpu.")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


@contextmanager
def seeded(*keys: int) -> Iterator[None]:
    """Seed torch's CPU generator, from which every draw is made, and give the caller's state back."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(int(np.random.SeedSequence(keys).generate_state(1)[0]))
        yield


def shuffled(count: int, steps: int, size: int) -> Tensor:
    """Indices (step, size) that use each of `count` examples about equally often."""
    rounds = [torch.randperm(count) for _ in range(-(-steps * size // count))]
    return torch.cat(rounds)[: steps * size].view(steps, size)


def task_losses(
    network: Network, examples: Batch, steps: int, penalty: Callable[[Tensor], Tensor] | None = None
) -> Iterator[Tensor]:
    """`penalty` is of the representation."""
    for batch in network.batches(examples, shuffled(len(examples.labels), steps, network.batch)):
        outputs = network.outputs(batch.signals)
        loss = network.task_loss(outputs, batch)
        yield loss + penalty(outputs.representation) if penalty else loss


def fit(
    network: nn.Module,
    losses: Callable[[int], Iterator[Tensor]],
    schedule: Schedule,
    review: Callable[[int], dict[str, float]] = lambda _: {},
    checkpoint: Path | None = None,
    progress: str | None = None,
    rival: nn.Module | None = None,
) -> History:
    """Descend on each of `losses(steps)` in every epoch, and keep what `review(epoch)` says after it.

    A `rival`, such as a discriminator, descends on the same losses at a steady rate of its own.
    """
    parameters, state = list(network.parameters()), nn.ModuleList([network])
    optimiser = torch.optim.AdamW(parameters, weight_decay=WEIGHT_DECAY, fused=True)
    if rival is not None:
        optimiser.add_param_group({"params": list(rival.parameters())} | RIVAL)
        state.append(rival)
    history = _resume(checkpoint, state, optimiser) if checkpoint and checkpoint.exists() else []
    saved, first = time.monotonic(), len(history)
    epochs = range(first, schedule.epochs)
    for epoch in progress_bar(bool(progress), epochs, progress, schedule.epochs, initial=first, unit="epoch"):
        total = torch.zeros((), device=parameters[0].device)
        network.train()
        with seeded(schedule.seed, epoch + 1):
            for step, loss in enumerate(losses(schedule.steps), epoch * schedule.steps):
                optimiser.param_groups[0]["lr"] = schedule.rate_at(step)
                optimiser.zero_grad()
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(parameters, CLIP, foreach=True)
                optimiser.step()
                total += loss.detach()
        if not total.isfinite():
            raise EcholithError("training diverged. Check that the signals hold no NaN or infinity.")
        history.append({"epoch": epoch + 1, "loss": float(total) / schedule.steps} | review(epoch + 1))
        if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
            _save(checkpoint, state, optimiser, history)
            saved = time.monotonic()
    network.eval()
    return history


def _save(file: Path, network: nn.Module, optimiser: torch.optim.Optimizer, history: History) -> None:
    moments = {
        f"{number}/{name}": value
        for number, state in optimiser.state_dict()["state"].items()
        for name, value in state.items()
    }
    with writing(file, overwrite=True) as draft:
        save_file(network.state_dict() | moments, draft, {"history": json.dumps(history)})


def _resume(file: Path, network: nn.Module, optimiser: torch.optim.Optimizer) -> History:
    try:
        with safe_open(file, "pt") as stored:
            tensors, history = load_file(file), json.loads(stored.metadata()["history"])
    except SafetensorError:
        raise EcholithError(f"{file} is damaged. Delete it to start again.") from None
    moments: dict[int, dict[str, Tensor]] = {}
    for key in [key for key in tensors if "/" in key]:
        number, name = key.split("/")
        moments.setdefault(int(number), {})[name] = tensors.pop(key)
    network.load_state_dict(tensors)
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    return list(history)
