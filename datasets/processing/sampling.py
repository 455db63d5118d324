"""Steps that move the samples: time-zero correction and resampling."""

import math
from functools import partial
from typing import Annotated, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from ...scenes.errors import EcholithError
from ...scenes.units import Duration, Size, Time
from .axes import amplitudes, distance_along_line, map_variable, sample_interval, signal_names
from .interpolation import advance, sample_at
from .picking import first_peaks
from .record import checked, recorded

MAX_GROWTH = 256


@checked
def time_zero(dataset: xr.Dataset, at: Time | None = None, each: bool = False) -> xr.Dataset:
    """Move the time `at`, by default the direct wave's first strong peak, to zero. The shape is kept.

    The peak is the median over each line's traces, or with `each` every trace's own, which also
    removes drift. Variables shaped like `signal` move with it; others are picked on their own.
    """
    dataset = amplitudes(dataset)
    interval, time = sample_interval(dataset), dataset["time"].values
    if at is not None and each:
        raise EcholithError("time_zero: at moves all traces alike, and each picks them. Give only one.")
    if at is not None and not abs(at) <= time[-1]:
        raise EcholithError(
            f"time_zero: at is {at:g} s, but the record ends at {time[-1]:g} s. Give seconds, or as '2 ns'."
        )
    names = signal_names(dataset)
    result = dataset.copy()
    for name in names:
        variable = dataset[name].variable
        follows = "signal" in names and variable.dims == dataset["signal"].dims
        guide = dataset["signal"].variable if follows else variable
        shift = _direct_wave(guide, each) if at is None else np.array((at - time[0]) / interval)
        result[name] = map_variable(variable, partial(advance, shift=shift, dtype=variable.dtype), "time")
    result.coords["time"] = ("time", time - time[0], dataset["time"].attrs)
    return recorded(result, "time_zero", at=at, each=each)


@checked
def resample(
    dataset: xr.Dataset,
    interval: Duration | None = None,
    samples: Annotated[int, Field(ge=2)] | None = None,
    window: Duration | None = None,
    spacing: Size | None = None,
) -> xr.Dataset:
    """Resample without aliasing: in time by one or two of `interval`, `samples` and `window`, and
    along the line to traces `spacing` metres apart. With only `interval` or `samples`, the window is kept.
    """
    if not (interval or samples or window or spacing) or (interval and samples and window):
        raise EcholithError("resample: give one or two of interval, samples and window, or spacing, or both.")
    dataset = amplitudes(dataset)
    if interval or samples or window:
        old, size = sample_interval(dataset), dataset.sizes["time"]
        window = window or old * size
        interval = interval or (window / samples if samples else old)
        _check_size(samples or window / interval, size, "samples")
        samples = samples or round(window / interval)
        if interval >= old * size:
            raise EcholithError(
                f"resample: interval is {interval:g} s, longer than the record. Give seconds, or as '0.1 ns'."
            )
        time = ("time", float(dataset["time"][0]) + interval * np.arange(samples), dataset["time"].attrs)
        dataset = _resample_along(dataset, "time", np.arange(samples) * interval / old, interval / old)
        dataset.coords["time"] = time
    if spacing:
        distance = distance_along_line(dataset)
        if distance is None:
            raise EcholithError(
                "resample: spacing needs traces that advance along one line. "
                "Select one line, or assign the coordinate x."
            )
        _check_size(distance[-1] / spacing + 1, len(distance), "traces")
        places = spacing * np.arange(math.floor(distance[-1] / spacing + 1e-6) + 1)
        positions = np.interp(places, distance, np.arange(len(distance)))
        dataset = _resample_along(dataset, "trace", positions, spacing * (len(distance) - 1) / distance[-1])
        dataset = dataset.assign_attrs(trace_spacing=spacing)
    return recorded(dataset, "resample", interval=interval, samples=samples, spacing=spacing)


def _check_size(new: float, old: int, what: str) -> None:
    if not 2 <= new + 1e-6 <= MAX_GROWTH * old + 1:
        raise EcholithError(
            f"resample: this would turn {old} {what} into {new:.3g}, outside 2 to {MAX_GROWTH * old}. "
            "Check the units: a bare number is in seconds or metres."
        )


def _resample_along(
    dataset: xr.Dataset, dimension: str, positions: NDArray[Any], stride: float
) -> xr.Dataset:
    """Signals are band-limited, other real variables such as positions are linear, and the rest nearest."""
    size = dataset.sizes[dimension]
    result = dataset.isel({dimension: np.rint(positions).clip(0, size - 1).astype(int)})
    below = np.floor(positions).clip(0, size - 2).astype(int)

    def linear(values: NDArray[Any]) -> NDArray[Any]:
        return np.asarray(values[..., below] + (positions - below) * np.diff(values)[..., below])

    signals = signal_names(dataset)
    for name, variable in dataset.variables.items():
        if dimension in variable.dims and variable.dtype.kind == "f":
            function = partial(sample_at, positions=positions, stride=stride) if name in signals else linear
            result[name] = map_variable(variable.to_base_variable(), function, dimension)
    return result


def _direct_wave(variable: xr.Variable, each: bool) -> NDArray[Any]:
    moved = variable.transpose(..., "time")
    line = moved.get_axis_num(["trace"] if "trace" in moved.dims else [])
    picks = first_peaks(moved.values, line)
    return np.asarray(picks if each else np.median(picks, axis=line, keepdims=True))
