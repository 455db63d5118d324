"""A run folder: a trained network, and all that is needed to use it again."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
import torch
import xarray as xr
from pydantic import Field
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn

from ..scenes.disk import FilePath, read_text
from ..scenes.errors import EcholithError, FieldError
from ..scenes.model import Model
from .captions.captioner import Captioner, Wording
from .evidence.weights import Evidence
from .familiarity import Familiar
from .inputs import Inputs
from .networks import NETWORKS, Batch, Network, choose_network
from .truth import Indices, read_batch

FORMAT_VERSION = 1
RECORD, WEIGHTS, METRICS, EPOCHS = "run.json", "weights.safetensors", "metrics.json", "epochs"
WORDING, DECODER = "captions.json", "captions.safetensors"
FAMILIAR = "familiar.safetensors"
M = TypeVar("M", bound=Model)


class Record(Model):
    """What run.json holds. `labelled` indexes the corpus with this `fingerprint`, made from `recipe`."""

    format: Literal["echolith-run"] = "echolith-run"
    format_version: int = FORMAT_VERSION
    echolith_version: str = version("echolith")
    network: str
    classes: Annotated[tuple[str, ...], Field(min_length=2, max_length=1000)]
    objects: Annotated[tuple[str, ...], Field(max_length=1000)] = ()
    seed: int
    training: dict[str, Any]
    fingerprint: str
    recipe: str
    labelled: tuple[Annotated[int, Field(ge=0)], ...]
    inputs: Inputs

    def build(self) -> Network:
        """The network, with fresh weights."""
        make = NETWORKS[self.inputs.kind][choose_network(self.inputs.kind, self.network)]
        return make(self.inputs.shape, len(self.classes), len(self.objects))

    def batch(self, corpus: xr.Dataset, examples: Indices, variable: str = "field") -> Batch:
        """Some examples of a corpus as the network takes them, with their labels."""
        return read_batch(corpus, examples, self.inputs, self.classes, self.objects, variable)


@dataclass(frozen=True)
class Run:
    """The output of the network's `layer` is the representation, and the input of its linear `head`."""

    path: Path
    record: Record
    layer = "representation"

    @cached_property
    def network(self) -> Network:
        """On the CPU, in eval mode."""
        return self._loaded(self.path / WEIGHTS)

    @cached_property
    def captioner(self) -> Captioner | None:
        """That of a run which was trained with captions."""
        if "captions" not in self.record.training:
            return None
        wording = _read_model(self.path / WORDING, Wording)
        with _loading(self.path / DECODER):
            captioner = Captioner(wording, self.network.head.in_features)
            captioner.decoder.load_state_dict(load_file(self.path / DECODER))
        return captioner

    @cached_property
    def familiar(self) -> Familiar | None:
        """That of an FMCW run which had enough validation examples."""
        if not (self.path / FAMILIAR).exists():
            return None
        with _loading(self.path / FAMILIAR):
            stored = load_file(self.path / FAMILIAR)
            familiar = Familiar(*(stored.get(name, torch.empty(0)).float() for name in Familiar._fields))
            float(familiar.distances(torch.zeros(1, *self.inputs.shape)) - familiar.limit)  # Do they fit?
        return familiar

    @property
    def evidence(self) -> Evidence:
        return evidence_of(self.network, self.network.training_mean)

    @property
    def classes(self) -> tuple[str, ...]:
        return self.record.classes

    @property
    def inputs(self) -> Inputs:
        return self.record.inputs

    @property
    def labelled(self) -> Indices:
        return np.array(self.record.labelled, np.intp)

    @property
    def metrics(self) -> dict[str, Any]:
        return _read_json(self.path / METRICS)

    @property
    def epochs(self) -> list[int]:
        """Those after which the weights were kept. Epoch 0 is before training."""
        return sorted(int(file.stem) for file in (self.path / EPOCHS).glob("[0-9]" * 6 + ".safetensors"))

    def network_at(self, epoch: int) -> Network:
        return self._loaded(epoch_file(self.path, epoch))

    def trained_on(self, corpus: xr.Dataset) -> bool:
        """Whether `labelled` indexes this corpus."""
        same = corpus.attrs["fingerprint"] == self.record.fingerprint
        return bool(same and self.labelled.max(initial=0) < corpus.sizes["example"])

    def _loaded(self, file: Path) -> Network:
        with _loading(file):
            network = self.record.build()
            network.load_state_dict(load_file(file))
        return network.eval()


def load_run(path: "FilePath | Run") -> Run:
    if isinstance(path, Run):
        return path
    file = Path(path) / RECORD
    if not file.is_file():
        raise EcholithError(f"{path} is not a finished run. Make one, or resume it, with `echolith train`.")
    return Run(Path(path), _read_model(file, Record))


def evidence_of(network: Network, training: Tensor) -> Evidence:
    """That of the class head, given the representation of the training examples, or its mean."""
    head = network.head
    return Evidence.from_head(head.weight.numpy(force=True), head.bias.numpy(force=True), training.numpy())


def epoch_file(folder: Path, epoch: int) -> Path:
    return folder / EPOCHS / f"{epoch:06}.safetensors"


def save_weights(network: nn.Module, file: Path) -> None:
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(save(network.state_dict()))  # `save_file` would let only the owner read it.


def save_captioner(captioner: Captioner, folder: Path) -> None:
    (folder / WORDING).write_text(captioner.wording.model_dump_json(indent=1) + "\n", "utf-8")
    save_weights(captioner.decoder, folder / DECODER)


def save_familiar(familiar: Familiar, folder: Path) -> None:
    (folder / FAMILIAR).write_bytes(save(familiar._asdict()))


@contextmanager
def _loading(file: Path) -> Iterator[None]:
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    except (OSError, SafetensorError, RuntimeError, ValueError):
        raise EcholithError(
            f"{file} is missing, damaged, or not of the network in {RECORD}. Copy the run again."
        ) from None


def _read_model(file: Path, model: type[M]) -> M:
    data = _read_json(file)
    if data.get("format_version") != FORMAT_VERSION:
        raise EcholithError(f"{file} is not of format {FORMAT_VERSION}. Upgrade Echolith, or train again.")
    try:
        return model.model_validate(data)
    except FieldError as fault:
        raise EcholithError(f"{file}: {fault}") from None


def _read_json(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(file)))
    except (ValueError, TypeError, RecursionError):
        raise EcholithError(f"{file} is damaged. Copy the run again.") from None
