"""GSSI DZT: a 1024-byte header per channel, then scans with the channels interleaved."""

import math
import struct
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError, EcholithWarning
from ...scenes.memory import check_fits
from ..processing.interpolation import sample_at
from .instrument import COPY_AGAIN, nominal_frequency, read_rows, read_start, survey_dataset

HEADER_BYTES = 1024
HEADER_LAYOUT = struct.Struct("<2x3H2x2f4x2f22xHf40x14s")
SAMPLE_TYPES = {8: "u1", 16: "<u2", 32: "<i4"}
ZERO_LEVELS = {8: 128, 16: 32768, 32: 0}
TAG_SAMPLES = 2
MAX_WINDOW_RATIO = 64


class Header(NamedTuple):
    """The fields in use, in the order stored."""

    data_offset: int
    samples: int
    bits: int
    scans_per_second: float
    scans_per_metre: float
    position_ns: float
    range_ns: float
    channels: int
    permittivity: float
    antenna: str


def read(path: Path) -> xr.Dataset:
    """Read a profile. Channels become receivers."""
    header = _parse(read_start(path, HEADER_BYTES))
    _check(header, path)
    channels = max(header.channels, 1)
    declared = header.data_offset * (HEADER_BYTES if header.data_offset < HEADER_BYTES else 1)
    offset = max(declared, channels * HEADER_BYTES)
    rows = read_rows(path, SAMPLE_TYPES[header.bits], channels * header.samples, offset=offset)
    counts = rows.reshape(len(rows), channels, header.samples)
    tags = TAG_SAMPLES if _numbers_its_scans(counts) else 0

    start = read_start(path, channels * HEADER_BYTES)
    headers = [_parse(start[at : at + HEADER_BYTES]) for at in range(0, len(start), HEADER_BYTES)]
    windows = np.array([each.range_ns or header.range_ns for each in headers]) * 1e-9
    if np.ptp(windows) != 0:
        counts = _share_time_axis(counts, windows, tags, ZERO_LEVELS[header.bits], path)

    dataset = survey_dataset(
        counts,
        windows.min() / header.samples,
        path,
        instrument="GSSI",
        header=header._asdict(),
        spacing=1 / header.scans_per_metre if header.scans_per_metre > 0 else 0,
        period=1 / header.scans_per_second if header.scans_per_second > 0 else 0,
        antenna=", ".join(dict.fromkeys(each.antenna for each in headers if each.antenna)),
        antenna_frequency=nominal_frequency(header.antenna),
        permittivity=header.permittivity if header.permittivity >= 1 else 0,
    )
    dataset["signal"].attrs.update(zero_level=ZERO_LEVELS[header.bits], tag_samples=tags)
    return dataset


def _parse(block: bytes) -> Header:
    *numbers, antenna = HEADER_LAYOUT.unpack_from(block)
    return Header._make([*numbers, antenna.partition(b"\0")[0].decode("latin-1").strip()])


def _check(header: Header, path: Path) -> None:
    for name, value, valid in (
        ("bits per sample", header.bits, header.bits in SAMPLE_TYPES),
        ("samples per scan", header.samples, header.samples > 0),
        ("the range in ns", header.range_ns, 0 < header.range_ns < math.inf),
    ):
        if not valid:
            raise EcholithError(
                f"{path}: its DZT header is missing or damaged, giving {value:g} for {name}. {COPY_AGAIN}"
            )


def _numbers_its_scans(counts: NDArray[Any]) -> bool:
    """Whether each scan opens with its number and a marker, as most control units write them."""
    if len(counts) < 2 or counts.shape[2] <= TAG_SAMPLES:
        return False
    return bool(np.mean(np.diff(counts[:, 0, 0]) == 1) > 0.9 or not counts[:, 0, 1].any())


def _share_time_axis(
    counts: NDArray[Any], windows: NDArray[np.float64], tags: int, zero: int, path: Path
) -> NDArray[np.float64]:
    """Put a dual-frequency antenna's channels on the finest interval and the longest window."""
    listed = ", ".join(f"{window * 1e9:g}" for window in windows[:8])
    if not 0 < windows.max() <= MAX_WINDOW_RATIO * windows.min():
        raise EcholithError(f"{path}: its headers are damaged, giving ranges of {listed} ns. {COPY_AGAIN}")
    warnings.warn(
        f"{path}: the channels have ranges of {listed} ns. They were interpolated to one time axis.",
        EcholithWarning,
        stacklevel=2,
    )
    samples = np.arange(round(counts.shape[2] * windows.max() / windows.min()))
    check_fits(path, 24 * counts[..., 0].size * len(samples))  # Three copies, in double precision.
    values = counts.astype(float) - zero
    values[..., :tags] = values[..., tags, None]
    channels = [
        sample_at(values[:, at], samples * windows.min() / window) for at, window in enumerate(windows)
    ]
    return np.asarray(np.stack(channels, axis=1) + zero)
