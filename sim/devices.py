"""Where the work runs. Nothing of CUDA is imported until a GPU is asked for."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from numpy.typing import NDArray

from ..scenes.errors import EcholithError

if TYPE_CHECKING:
    from .fdtd.engine import Engine, Result
    from .fdtd.problem import Mesh, Wiring
    from .fmcw.paths import Paths
    from .fmcw.spreading import Beat

RANK = "ECHOLITH_WORKER_RANK"  # Workers on one machine take its GPUs in turn.
OR_CPU = "or leave out --device cuda to run on the CPU."


class Request(NamedTuple):
    """One shot, with snapshots before the given steps."""

    engine: "Engine"
    wiring: "Wiring"
    snapshots: Sequence[int] = ()


class Device(Protocol):
    """What a simulation asks of a GPU."""

    def require(self, size: int) -> None:
        """Refuse a job of so many bytes, if they are not free."""

    def solve(self, requests: Iterable[Request], progress: Callable[[float], object]) -> list["Result"]:
        """Requests are drawn only as there is room for them. `progress` gets shares of a shot."""

    def spread(
        self, grids: NDArray[Any], table: NDArray[Any], beat: "Beat", frames: Sequence[Sequence["Paths"]]
    ) -> None:
        """Fill each frame's grid from its paths, as `fmcw.spreading.spread` does."""


def warp_lanes(mesh: "Mesh") -> int:
    """A vector is a warp, unless the mesh has no x axis to fill it."""
    return 32 if mesh.nodes[0] > 1 else 8


def open_device(device: str | Device, engine: str = "native") -> Device | None:
    """The GPU named `cuda` or `cuda:N`, or None for `cpu`."""
    if not isinstance(device, str):
        return device
    if (number := gpu_number(device, engine)) is None:
        return None
    gpu: Device = import_module(".cuda.gpu", __package__).gpu(number)
    return gpu


def on_gpu(device: str, engine: str = "native") -> bool:
    """Check a device's name, but not the machine."""
    if not re.fullmatch(r"cpu|cuda(:[0-9]{1,4})?", device):
        raise EcholithError(f"There is no device named {device!r}. Give cpu, cuda, or cuda:N for GPU N.")
    if device != "cpu" and engine != "native":
        raise EcholithError(f"Only the native engine runs on a GPU. Leave out --engine {engine}, {OR_CPU}")
    return device != "cpu"


def gpu_number(device: str, engine: str = "native") -> int | None:
    if not on_gpu(device, engine):
        return None
    count = gpu_count()
    number = int(os.environ.get(RANK, 0)) % count if device == "cuda" else int(device.removeprefix("cuda:"))
    if number >= count:
        raise EcholithError(f"There is no GPU {number}: this machine shows {count}, numbered from 0.")
    return number


def gpu_count() -> int:
    """One or more. Otherwise the error says what is missing."""
    install = "Run: pip install 'echolith[cuda]'"
    if not find_spec("numba_cuda"):
        raise EcholithError(f"CUDA needs the package numba-cuda. {install}")
    try:
        cuda = import_module("numba.cuda")
    except ImportError as error:
        raise EcholithError(f"numba-cuda does not load: {error}. {install}") from None
    ready = cuda.is_available()
    fault = " ".join((cuda.cuda_error() or "").split())
    if "NO_DEVICE" in fault or (ready and not len(cuda.gpus)):
        raise EcholithError(
            f"The NVIDIA driver finds no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, {OR_CPU}"
        )
    if "cannot be found" in fault:
        raise EcholithError(f"No NVIDIA driver is installed. Install one for CUDA 13 or later, {OR_CPU}")
    if fault:
        raise EcholithError(f"The NVIDIA driver does not start: {fault} Check nvidia-smi, {OR_CPU}")
    if not ready:
        raise EcholithError(f"CUDA's compiler library, NVVM, is missing. {install}")
    return len(cuda.gpus)
