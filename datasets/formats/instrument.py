"""What the instruments' formats share: text headers, rows of samples and the Dataset they become."""

import json
import math
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import DTypeLike, NDArray

from ...scenes.disk import MAX_HEADER_BYTES, read_text
from ...scenes.errors import EcholithError, EcholithWarning
from ...scenes.memory import check_fits
from ...scenes.spelling import folded, plain, with_decimal_point
from ...sim.signals import gpr_dataset

FOOT = 0.3048
LARGEST = 1e12
COPIES = 2  # of the samples, while they are put in order
COPY_AGAIN = "Copy it from the instrument again."


class TextHeader:
    """A file of `NAME: value` or `NAME = value` lines."""

    def __init__(self, path: Path, separator: str) -> None:
        self.path = path
        self._entries: dict[str, list[tuple[int, str]]] = {}
        for number, line in enumerate(plain(read_text(path, MAX_HEADER_BYTES)).split("\n"), start=1):
            name, found, value = line.partition(separator)
            if found:
                key = " ".join(name.upper().split())
                self._entries.setdefault(key, []).append((number, value.strip(" \t\0")))

    def fields(self) -> dict[str, str]:
        """Every field as it was written."""
        return {name: entries[-1][1] for name, entries in self._entries.items()}

    def text(self, name: str) -> str:
        """A field's value, or nothing if it is absent."""
        entries = self._entries.get(name, [(0, "")])
        for line, value in entries:
            if value != entries[0][1]:
                raise EcholithError(
                    f"{self.path}, line {line}: {name} differs from line {entries[0][0]}. Keep the right one."
                )
        return entries[0][1]

    def number(self, name: str, default: float | None = None) -> float:
        """A finite number. Without a default, the field is required."""
        text = self.text(name)
        if not text:
            if default is None:
                raise EcholithError(
                    f"{self.path}: the header gives no {name}. Add it, or copy the file again."
                )
            return default
        try:
            value = float(with_decimal_point(text))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.fault(name, "a plain number, with a point for decimals, and no unit or thousands mark")
        if abs(value) > LARGEST:
            raise self.fault(name, f"a number under {LARGEST:g}")
        return value

    def positive(self, name: str) -> float:
        """A required number above zero."""
        if (value := self.number(name)) < 1 / LARGEST:
            raise self.fault(name, "a number above zero")
        return value

    def count(self, name: str) -> int:
        """A required whole number above zero."""
        if not (value := self.positive(name)).is_integer():
            raise self.fault(name, "a whole number")
        return int(value)

    def fault(self, name: str, expected: str) -> EcholithError:
        """The error for a field that holds something other than `expected`."""
        line, value = self._entries[name][0]
        return EcholithError(f"{self.path}, line {line}: {name} is {value!r:.60}. Write {expected}.")


def companion(path: Path, role: str, *suffixes: str) -> Path:
    """`path` or its namesake with the first of `suffixes` that exists, in any letter case."""
    if path.suffix.lower() in suffixes:
        return path
    namesakes = [other for other in path.parent.iterdir() if folded(other.stem) == folded(path.stem)]
    namesakes.sort(key=lambda other: (other.stem != path.stem, other.name))
    for suffix in suffixes:
        for other in namesakes:
            if other.suffix.lower() == suffix:
                return other
    names = " or ".join(path.stem + (end.upper() if path.suffix.isupper() else end) for end in suffixes)
    raise EcholithError(f"{path}: its {role} file {names} is missing. Put it in the same folder.")


def read_start(path: Path, size: int) -> bytes:
    """The first `size` bytes, which a binary header must fill."""
    with path.open("rb") as file:
        start = file.read(size)
    if len(start) < size:
        raise EcholithError(
            f"{path} is truncated: it ends within its header, at byte {len(start)}. {COPY_AGAIN}"
        )
    return start


def read_rows(
    path: Path, dtype: DTypeLike, width: int, *, offset: int = 0, row: str = "trace"
) -> NDArray[Any]:
    """The file from byte `offset`, as whole rows of `width` values."""
    size = path.stat().st_size
    row_bytes = width * np.dtype(dtype).itemsize
    if size <= offset:
        raise EcholithError(
            f"{path} is truncated: it ends at byte {size}, before its first {row}. {COPY_AGAIN}"
        )
    rows, left = divmod(size - offset, row_bytes)
    if left:
        raise EcholithError(
            f"{path} is truncated: {row} {rows + 1} has {left} of the {row_bytes} bytes "
            f"that the header implies. {COPY_AGAIN}"
        )
    check_fits(path, COPIES * size)
    return np.fromfile(path, dtype, offset=offset).reshape(rows, width)


def check_traces(path: Path, found: int, declared: float) -> None:
    """Catch a file that was cut between two traces. Headers with no count declare zero."""
    counts = f"it holds {found} traces, and its header lists {declared:.0f}"
    if found < declared:
        raise EcholithError(f"{path} is truncated: {counts}. {COPY_AGAIN}")
    if found > declared > 0:
        warnings.warn(
            f"{path}: {counts}. All were read; check that the header is this file's.",
            EcholithWarning,
            stacklevel=2,
        )


def survey_dataset(
    counts: NDArray[Any],
    interval: float,
    path: Path,
    *,
    instrument: str,
    header: Mapping[str, Any],
    start: float = 0.0,
    spacing: float = 0.0,
    period: float = 0.0,
    **facts: float | str,
) -> xr.Dataset:
    """Wrap `counts(trace, receiver, time)`, taken every `spacing` metres or else every `period` seconds.

    `facts` become attributes, except those that the instrument left zero or empty.
    """
    index = np.arange(len(counts))
    attrs = {"instrument": instrument, "source_file": path.name, "header": json.dumps(dict(header))}
    known = {name: value for name, value in (facts | {"trace_spacing": spacing}).items() if value}
    x = start + spacing * index if spacing else None
    dataset = gpr_dataset(counts, interval, units="counts", x=x, attrs=attrs | known)
    if period > 0 and not spacing:
        dataset.coords["elapsed"] = ("trace", period * index, {"units": "s"})
    return dataset


def nominal_frequency(antenna: str) -> float:
    """The frequency in hertz that an antenna's name states, or zero."""
    match = re.search(r"(?<!\d)(?<!\d,)(\d{1,6}(?:[.,]\d{1,2}|\.\d+)?) ?([MG])Hz", antenna, re.IGNORECASE)
    return float(match[1].replace(",", ".")) * (1e9 if match[2] in "Gg" else 1e6) if match else 0.0
