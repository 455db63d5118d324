"""One set of numba options for every kernel, with a disk cache that is quick to load."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

Kernel = TypeVar("Kernel", bound=Callable[..., Any])
compiled_helper: Callable[[Kernel], Kernel] = register_jitable(
    _nrt=False, forceinline=True, fastmath={"contract", "reassoc"}, error_model="numpy"
)


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Before it loads, numba's own imports the whole compiler and SciPy's BLAS: 0.4 s of a small job."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        return self._load_overload(signature, context)


def compiled(**options: Any) -> Callable[[Kernel], Kernel]:
    """Kernels release the GIL, and do not check for division by zero."""

    def decorate(function: Kernel) -> Kernel:
        kernel = njit(nogil=True, error_model="numpy", **options)(function)
        kernel._cache = _QuickCache(function)
        return kernel  # type: ignore[no-any-return]

    return decorate
