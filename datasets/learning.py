"""What the small networks built from physics share: seeding, training, and their weights' file."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Self

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..scenes.disk import FilePath, writing
from ..scenes.errors import EcholithError
from ..scenes.progress import progress_bar
from .threads import one_thread

FORMAT, FORMAT_VERSION = "echolith-network", "1"
LARGEST_GRADIENT = 1.0


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw first weights from `seed`, and leave the caller's random numbers alone."""
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        yield


class SmallNetwork(nn.Module):
    """`settings` is all that `from_settings` needs to build it again, as JSON."""

    settings: dict[str, Any]

    @classmethod
    def from_settings(cls, settings: dict[str, Any]) -> Self:
        return cls(**settings)

    def minimise(
        self, loss: Callable[[], Tensor], steps: int, rates: dict[str, float], decay: float = 0.0
    ) -> Self:
        """Adam, warmed up and annealed. `rates` holds a learning rate for each attribute that is trained."""
        if steps < 1:
            raise EcholithError(f"steps is {steps}. Train for one or more.")
        named = list(self.named_parameters())
        groups = [{"params": [each for name, each in named if name.split(".")[0] == part]} for part in rates]
        optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=decay, fused=True)
        with one_thread(), torch.enable_grad():
            for step in progress_bar(True, range(steps), "Training"):
                share = min(10 * (step + 1) / steps, 1, 1.5 * (1 - step / steps))
                for group, rate in zip(optimiser.param_groups, rates.values(), strict=True):
                    group["lr"] = share * rate
                optimiser.zero_grad()
                torch.autograd.backward(loss())
                if nn.utils.clip_grad_norm_(self.parameters(), LARGEST_GRADIENT).isfinite():
                    optimiser.step()
        return self

    def save(self, path: FilePath, overwrite: bool = False) -> None:
        """As safetensors, with the settings in its header."""
        header = {
            "format": FORMAT,
            "format_version": FORMAT_VERSION,
            "echolith_version": version("echolith"),
            "network": type(self).__name__,
            "settings": json.dumps(self.settings),
        }
        with writing(path, overwrite) as draft:
            draft.write_bytes(save(self.state_dict(), header))

    @classmethod
    def load(cls, path: FilePath) -> Self:
        """A saved network of this class, or of one derived from it."""
        kinds = {kind.__name__: kind for kind in (cls, *cls.__subclasses__())}
        try:
            with safe_open(path, "pt") as file:
                header = file.metadata() or {}
                if header.get("format") != FORMAT or header["network"] not in kinds:
                    raise EcholithError(f"it holds no {cls.__name__}. Give a file that one saved.")
                if header["format_version"] != FORMAT_VERSION:
                    raise EcholithError(f"it is not of format {FORMAT_VERSION}. Upgrade Echolith.")
                network = kinds[header["network"]].from_settings(json.loads(header["settings"]))
            network.load_state_dict(load_file(path))
            if not all(weights.isfinite().all() for weights in network.parameters()):
                raise ValueError
        except EcholithError as error:
            raise EcholithError(f"{path}: {error}") from None
        except (OSError, SafetensorError, RuntimeError, ValueError, LookupError, TypeError, ArithmeticError):
            raise EcholithError(f"{path} is missing, damaged, or no saved network. Check the path.") from None
        return network
