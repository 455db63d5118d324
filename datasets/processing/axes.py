"""The signals in a Dataset, and the sampling of their time and trace axes."""

from collections.abc import Callable, Hashable
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError
from .blocks import by_rows

EVEN_SPACING_TOLERANCE = 0.05


def signal_names(dataset: xr.Dataset) -> list[Hashable]:
    """The variables that steps act on: real numbers along time. Masks are left alone."""
    names = [name for name, data in dataset.items() if "time" in data.dims and data.dtype.kind in "iuf"]
    if not names or not all(dataset[name].size for name in names):
        raise EcholithError("These data have no samples along a time dimension. Give GPR signals.")
    return names


def amplitudes(dataset: xr.Dataset) -> xr.Dataset:
    """The signals as floats about zero, without an unsigned format's offset or a GSSI scan's tags."""
    result = dataset.copy()
    for name in signal_names(dataset):
        variable = dataset[name].variable
        attrs = dict(variable.attrs)
        zero, tags = attrs.pop("zero_level", 0), int(attrs.pop("tag_samples", 0))
        if variable.dtype.kind == "f" and not zero and not tags:
            continue
        values = variable.values.astype(np.promote_types(variable.dtype, np.float32))
        values -= zero
        # A record cropped in time has lost its tags already.
        if 0 < tags < dataset.sizes["time"] and dataset["time"][0] == 0:
            along_time = np.moveaxis(values, variable.get_axis_num("time"), -1)
            along_time[..., :tags] = along_time[..., tags, None]
        result[name] = (variable.dims, values, attrs)
    return result


def map_signals(
    dataset: xr.Dataset, function: Callable[[NDArray[Any]], NDArray[Any]], *dimensions: str
) -> xr.Dataset:
    """Apply a shape-preserving `function` to each signal that has `dimensions`, moved last."""
    result = dataset.copy()
    for name in signal_names(dataset):
        variable = dataset[name].variable
        if set(dimensions) <= set(variable.dims):
            result[name] = map_variable(variable, function, *dimensions)
    return result


def map_traces(dataset: xr.Dataset, function: Callable[[NDArray[Any]], NDArray[Any]]) -> xr.Dataset:
    """Apply a shape-preserving `function` of (trace, time) that treats each trace alone."""
    return map_signals(dataset, lambda values: by_rows(function, values, dtype=values.dtype), "time")


def map_variable(
    variable: xr.Variable, function: Callable[[NDArray[Any]], NDArray[Any]], *dimensions: str
) -> xr.Variable:
    """Apply `function` with `dimensions` last, keeping their order, the precision and attributes."""
    moved = variable.transpose(..., *dimensions)
    values = function(moved.values).astype(variable.dtype, copy=False)
    return xr.Variable(moved.dims, values, variable.attrs).transpose(*variable.dims)


def sample_interval(dataset: xr.Dataset) -> float:
    """Seconds between samples."""
    time = dataset["time"].values if "time" in dataset.coords else np.empty(0)
    if time.size < 2 or time.dtype.kind != "f":
        raise EcholithError("These data need a time coordinate in seconds, with two samples or more.")
    interval = float(time[-1] - time[0]) / (time.size - 1)
    if not (interval > 0 and np.allclose(np.diff(time), interval, rtol=1e-2, atol=0)):
        raise EcholithError(
            "The samples are not evenly spaced in time. Interpolate them to an even axis first."
        )
    return interval


def distance_along_line(dataset: xr.Dataset) -> NDArray[np.float64] | None:
    """Metres from the first trace, if the traces advance along one line."""
    axes = [
        dataset[name].values for name in ("x", "y") if name in dataset and dataset[name].dims == ("trace",)
    ]
    if not axes or len(axes[0]) < 2:
        return None
    steps = np.diff(np.array(axes, float))
    if not (steps.sum(axis=1) @ steps > 0).all():
        return None
    return np.concatenate([[0], np.cumsum(np.linalg.norm(steps, axis=0))])


def trace_spacing(dataset: xr.Dataset) -> float | None:
    """Metres between traces, if they are evenly spaced along one line."""
    distance = distance_along_line(dataset)
    if distance is None:
        return None
    spacing = float(distance[-1]) / (len(distance) - 1)
    return spacing if np.allclose(np.diff(distance), spacing, rtol=EVEN_SPACING_TOLERANCE, atol=0) else None


def require_traces(dataset: xr.Dataset, step: str) -> None:
    """Refuse a step that works across traces where there is only one."""
    if dataset.sizes.get("trace", 1) < 2:
        raise EcholithError(f"{step} works across traces, and these data have only one. Leave the step out.")
