"""Refusing what would not fit in memory, before it is allocated."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from .errors import EcholithError

MAX_EXPANSION = 2000  # Deflate cannot pack more than 1032 bytes into one.
HARMLESS_BYTES = 64 << 20


def readable_size(count: float) -> str:
    return f"{count / 1e9:.3g} GB" if count >= 1e9 else f"{math.ceil(count / 1e6)} MB"


def check_fits(path: Path, size: int) -> None:
    """`size` is the bytes that reading `path` would take."""
    if size > HARMLESS_BYTES and size > (free := psutil.virtual_memory().available):
        raise EcholithError(
            f"{path} needs {readable_size(size)} of memory, and {readable_size(free)} is free. "
            "Split it, or use a larger machine."
        )


@contextmanager
def open_hdf(path: Path) -> Iterator[Any]:
    """An HDF5 file whose arrays can all be read. A few bytes can declare an array of any size."""
    import h5py

    with h5py.File(path) as file:
        sizes: list[int] = []
        file.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0) or 0))
        if sum(sizes) > max(HARMLESS_BYTES, MAX_EXPANSION * path.stat().st_size):
            raise EcholithError(
                f"{path} declares {readable_size(sum(sizes))} of arrays, over the limit of {MAX_EXPANSION} "
                "times its own size, so they were never written. Write it again."
            )
        check_fits(path, sum(sizes))
        yield file
