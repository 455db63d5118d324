"""One GPU's memory and launches, or the simulator's. All work goes in order on the default stream."""

import hashlib
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numba import cuda
from numpy.typing import DTypeLike, NDArray

from ...scenes.errors import EcholithError
from ...scenes.memory import readable_size

SIMULATED = bool(cuda.config.ENABLE_CUDASIM)
BLOCK_THREADS = 512
WARP_SHIFT = 1 if SIMULATED else 5  # log2 of the threads in a warp
OUT_OF_MEMORY = 2  # the driver's code
REMEDY = "Use a smaller model or coarser cells, free the GPU, or run on the CPU."

DeviceArray = Any
device_function: Callable[[Callable[..., Any]], Callable[..., Any]] = cuda.jit(device=True)


class Kernel(NamedTuple):
    """Every kernel strides over its work, so any number of blocks and threads gives the same result."""

    function: Callable[..., None]
    arguments: tuple[str, ...]
    variant: str = ""  # what tells it from others of the same function and arguments

    @property
    def signature(self) -> str:
        return f"void({', '.join(self.arguments)})"


class Card:
    """All but `current` must be called inside `current`."""

    def __init__(self, number: int) -> None:
        self.number, self._lock = number, threading.RLock()
        self._loaded: dict[Kernel, tuple[Any, int]] = {}
        self._configured: dict[tuple[Kernel, int], Any] = {}
        if SIMULATED:  # A few threads still race, and a small cache still gives several slabs.
            self.name, self.threads, self.cache_bytes = "the CUDA simulator", 4, 1 << 15
            return
        device = cuda.gpus[number]
        self.name, self.threads, self.cache_bytes = device.name, BLOCK_THREADS, device.L2_CACHE_SIZE
        if not device.COOPERATIVE_LAUNCH:
            raise EcholithError(f"{self.name} has no cooperative launch. Use a newer GPU, or the CPU.")

    @contextmanager
    def current(self) -> Iterator[None]:
        """Take the GPU for this thread."""
        try:
            with self._lock, cuda.gpus[self.number]:
                yield
        except cuda.cudadrv.driver.CudaAPIError as error:
            if error.code != OUT_OF_MEMORY:
                raise
            raise EcholithError(f"GPU {self.number} ({self.name}) ran out of memory. {REMEDY}") from None

    def free_bytes(self) -> int:
        context = cuda.current_context()
        if not SIMULATED:
            context.memory_manager.deallocations.clear()  # numba frees lazily
        return int(min(context.get_memory_info().free, 1 << 50))

    def require(self, size: int) -> None:
        with self.current():
            free = self.free_bytes()
        if size > free:
            raise EcholithError(
                f"The job needs at least {readable_size(size)} of GPU memory, and GPU {self.number} "
                f"({self.name}) has {readable_size(free)} free. {REMEDY}"
            )

    def upload(self, values: NDArray[Any]) -> DeviceArray:
        """Flattened. Kernels never read the one value that stands in for none."""
        return cuda.to_device(np.ravel(values) if values.size else np.zeros(1, values.dtype))

    def empty(self, count: int, dtype: DTypeLike) -> DeviceArray:
        return cuda.device_array(max(int(count), 1), np.dtype(dtype))

    def zeros(self, count: int, dtype: DTypeLike) -> DeviceArray:
        values = self.empty(count, dtype)
        self.map(clearing(np.dtype(dtype).name), count, values)
        return values

    def resident_blocks(self, kernel: Kernel) -> int:
        """How many blocks run at once, which is the most that a cooperative launch may have."""
        if kernel not in self._loaded:
            dispatcher = _compiled(kernel)
            overload = dispatcher.overloads[next(iter(dispatcher.overloads), None)]
            self._loaded[kernel] = dispatcher, int(overload.max_cooperative_grid_blocks(self.threads))
        return self._loaded[kernel][1]

    def launch(self, kernel: Kernel, blocks: int, *arguments: Any) -> None:
        """Queue a kernel on at most `blocks` blocks."""
        blocks = max(min(int(blocks), self.resident_blocks(kernel)), 1)
        if (kernel, blocks) not in self._configured:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", ".*Grid size")  # A small job needs few blocks.
                self._configured[kernel, blocks] = self._loaded[kernel][0][blocks, self.threads]
        self._configured[kernel, blocks](*arguments)

    def map(self, kernel: Kernel, items: int, *arguments: Any) -> None:
        self.launch(kernel, -(-items // self.threads), *arguments)

    def wait(self) -> None:
        cuda.synchronize()


def _compiled(kernel: Kernel) -> Any:
    """Loaded from numba's disk cache, where each variant has a file, if no source has changed since."""
    if SIMULATED:
        return cuda.jit(kernel.signature)(kernel.function)

    class Cache(cuda.dispatcher.CUDACache):  # type: ignore[misc]
        def _index_key(self, signature: Any, codegen: Any) -> Any:
            return signature, codegen.magic_tuple()  # numba's own key differs in each process

    folder = Path(__file__).parents[1]
    sources = sorted(path for part in ("cuda", "fdtd", "fmcw") for path in (folder / part).glob("*.py"))
    digest = hashlib.sha256(f"{kernel[1:]} {version('numba-cuda')}".encode())
    digest.update(b"".join(path.read_bytes() for path in sources))
    kernel.function.__qualname__ = f"{kernel.function.__name__}_{digest.hexdigest()[:16]}"
    dispatcher = cuda.jit(launch_bounds=(BLOCK_THREADS, 1))(kernel.function)
    dispatcher._cache = Cache(kernel.function)
    dispatcher.compile(kernel.signature)
    dispatcher.disable_compile()
    return dispatcher


@cache
def clearing(real: str) -> Kernel:
    def clear(values: Any) -> None:
        for item in range(cuda.grid(1), len(values), cuda.gridsize(1)):
            values[item] = 0

    return Kernel(clear, (f"{real}[::1]",))
