"""Steps that keep the sampling: dewow, band-pass, gain and background removal."""

import math
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from ...scenes.errors import EcholithError
from ...scenes.units import Duration, Frequency, NonNegative, Number
from .axes import amplitudes, map_signals, map_traces, require_traces, sample_interval, signal_names
from .picking import dominant_frequency
from .record import checked, recorded

DEWOW_PERIODS = 2
NANOSECOND = 1e-9
# Automatic gain lifts nothing that is weaker than this fraction of its trace's strongest part.
AUTOMATIC_GAIN_FLOOR = 1e-4


@checked
def dewow(dataset: xr.Dataset, window: Duration | None = None) -> xr.Dataset:
    """Subtract a running mean of `window` seconds; by default, two periods of the antenna's frequency."""
    dataset = amplitudes(dataset)
    window = window or DEWOW_PERIODS / _antenna_frequency(dataset)
    width = _window_samples(dataset, window, "dewow")
    result = map_traces(dataset, lambda values: values - _running_mean(values, width))
    return recorded(result, "dewow", window=window)


@checked
def band_pass(
    dataset: xr.Dataset,
    low: Frequency | None = None,
    high: Frequency | None = None,
    order: Annotated[int, Field(ge=1, le=16)] = 4,
) -> xr.Dataset:
    """Keep `low` to `high` hertz, with no delay. Either may be left out; each is passed at half amplitude."""
    from scipy import fft

    dataset = amplitudes(dataset)
    interval, size = sample_interval(dataset), dataset.sizes["time"]
    if not (low or high) or (low and high and low >= high):
        raise EcholithError("band_pass: give low, high or both, with low below high.")
    if low and low >= 0.5 / interval:
        raise EcholithError(
            f"band_pass: low is {low:g} Hz, but these samples end at {0.5 / interval:g} Hz. Lower it."
        )
    if high and high * interval * size < 1:
        raise EcholithError(
            f"band_pass: high is {high:g} Hz, under one cycle in the record. Give hertz, or as '800 MHz'."
        )
    # The squared magnitude of a Butterworth filter, which is that filter run forwards and backwards.
    frequency = np.arange(size) / (2 * size * interval)
    response = np.ones(size)
    with np.errstate(divide="ignore", over="ignore"):
        if low:
            response /= 1 + (low / frequency) ** (2 * order)
        if high:
            response /= 1 + (frequency / high) ** (2 * order)
    # The cosine transform mirrors the ends, so the direct wave does not wrap round to late times.
    result = map_traces(dataset, lambda values: fft.idct(fft.dct(values) * response))
    return recorded(result, "band_pass", low=low, high=high, order=order)


@checked
def gain(dataset: xr.Dataset, power: NonNegative | None = None, db_per_ns: Number = 0.0) -> xr.Dataset:
    """Multiply by (t / 1 ns)^power and by `db_per_ns` decibels per nanosecond. With neither, power is 1."""
    dataset = amplitudes(dataset)
    sample_interval(dataset)
    if power is None:
        power = 0.0 if db_per_ns else 1.0
    nanoseconds = dataset["time"].values.clip(0) / NANOSECOND
    try:
        with np.errstate(over="raise"):
            factor = nanoseconds**power * 10 ** (db_per_ns * nanoseconds / 20)
            result = map_traces(dataset, lambda values: values * factor)
    except FloatingPointError:
        raise EcholithError(
            f"gain: the samples overflow within {nanoseconds[-1]:g} ns. Lower power or db_per_ns."
        ) from None
    return recorded(result, "gain", power=power, db_per_ns=db_per_ns)


@checked
def automatic_gain(dataset: xr.Dataset, window: Duration) -> xr.Dataset:
    """Divide by the root mean square within `window` seconds. Relative amplitudes are lost."""
    dataset = amplitudes(dataset)
    width = _window_samples(dataset, window, "automatic_gain")

    def level(values: NDArray[Any]) -> NDArray[Any]:
        energy = _running_mean(np.square(values, dtype=float), width)
        floor = AUTOMATIC_GAIN_FLOOR**2 * energy.max(axis=-1, keepdims=True) + np.finfo(float).tiny
        return np.asarray(values / np.sqrt(np.maximum(energy, floor)))

    result = map_traces(dataset, level)
    for name in signal_names(result):
        result[name].attrs["units"] = "1"
    return recorded(result, "automatic_gain", window=window)


@checked
def remove_background(
    dataset: xr.Dataset,
    method: Literal["mean", "median"] = "mean",
    traces: Annotated[int, Field(ge=2)] | None = None,
) -> xr.Dataset:
    """Subtract the mean or median trace: that of the whole line, or of the `traces` around each."""
    from scipy.ndimage import median_filter

    dataset = amplitudes(dataset)
    require_traces(dataset, "remove_background")

    def background(values: NDArray[Any]) -> NDArray[Any]:
        if traces is None or traces >= values.shape[-1]:
            return np.asarray((np.mean if method == "mean" else np.median)(values, axis=-1, keepdims=True))
        if method == "mean":
            return _running_mean(values, traces)
        # Row by row, SciPy uses a running median whose cost hardly grows with the window.
        return np.apply_along_axis(median_filter, -1, values, traces | 1)

    result = map_signals(dataset, lambda values: values - background(values), "trace")
    return recorded(result, "remove_background", method=method, traces=traces)


def _running_mean(values: NDArray[Any], width: float) -> NDArray[Any]:
    """A centred mean over `width` samples. The two end samples count in part, so any width is exact."""
    from scipy.ndimage import uniform_filter1d

    inner = 2 * math.floor((width - 1) / 2) + 1
    share = (width - inner) / 2 * (inner + 2) / width
    return np.asarray(
        (1 - share) * uniform_filter1d(values, inner) + share * uniform_filter1d(values, inner + 2)
    )


def _window_samples(dataset: xr.Dataset, window: float, name: str) -> float:
    interval = sample_interval(dataset)
    longest = 100 * interval * dataset.sizes["time"]
    if not 2 * interval <= window <= longest:
        raise EcholithError(
            f"{name}: window is {window:g} s, but these samples need {2 * interval:.3g} to {longest:.3g} s. "
            "Give it in seconds, or as '2 ns'."
        )
    return window / interval


def _antenna_frequency(dataset: xr.Dataset) -> float:
    """The nominal frequency, or else the one that the traces show."""
    if "antenna_frequency" in dataset.attrs:
        return float(dataset.attrs["antenna_frequency"])
    traces = dataset[signal_names(dataset)[0]].transpose(..., "time").values
    return dominant_frequency(traces, sample_interval(dataset))
