"""Sharpening: each echo becomes one narrow spike, so that close reflectors come apart."""

import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError, EcholithWarning
from ...scenes.units import Fraction, Time
from ..deconvolution.wavelet import FEWEST_SAMPLES_PER_PERIOD, Wavelet, regridded, strongest_arrival
from .axes import amplitudes, map_signals, sample_interval, signal_names
from .interpolation import sample_at
from .picking import dominant_frequency
from .record import checked, recorded

if TYPE_CHECKING:
    from ..deconvolution.problem import Solver

METHODS = ("plain", "ista", "hqs")
OTHER_ANTENNA = 1.6  # a ratio of frequencies


@checked
def find_wavelet(dataset: xr.Dataset, at: Time | None = None) -> Wavelet:
    """The pulse of the strongest whole arrival in the traces, or of the one that peaks near the time `at`."""
    dataset = _finite(dataset)
    interval, names, time = sample_interval(dataset), signal_names(dataset), dataset["time"].values
    if at is not None and not time[0] <= at <= time[-1]:
        raise EcholithError(
            f"the pulse is wanted at {at:g} s, but the record ends at {time[-1]:g} s. "
            "Give seconds, or as '2 ns'."
        )
    traces = dataset["signal" if "signal" in names else names[0]].transpose(..., "time").values
    return strongest_arrival(traces.reshape(-1, len(time)), interval, None if at is None else at - time[0])


@checked
def sharpen(
    dataset: xr.Dataset,
    method: str | Path = "plain",
    pulse: Wavelet | Path | xr.Dataset | None = None,
    at: Time | None = None,
    noise: Fraction | None = None,
) -> xr.Dataset:
    """Sparse deconvolution. A spike has the time, sign and height of its echo's largest lobe.

    `method` is "plain", a network to train now ("ista" or "hqs"), or the file of a saved one. The pulse is
    found by `find_wavelet(pulse, at)`, in these traces unless others are given. `noise` is that of the
    traces, clutter included, as a share of each one's strongest echo: 3% by default.
    """
    from ..deconvolution.problem import NOISE, deconvolve

    dataset = _finite(dataset)
    interval, size = sample_interval(dataset), dataset.sizes["time"]
    if isinstance(method, str) and method.lower() in METHODS:
        method = method.lower()
        wavelet = _wavelet(dataset if pulse is None else pulse, at)
        _check_fit(wavelet, interval, size)
        solver = _solver(method, wavelet, NOISE if noise is None else noise)
    else:
        wavelet, solver = _saved(Path(method), any(each is not None for each in (pulse, at, noise)))
        _check_fit(wavelet, interval, size)
    _doubt_channels(dataset, wavelet, interval)

    def sharp(values: NDArray[Any]) -> NDArray[Any]:
        spikes = deconvolve(regridded(values.reshape(-1, size), interval, wavelet.interval), wavelet, solver)
        stride = interval / wavelet.interval
        return sample_at(spikes, np.arange(size) * stride, stride).reshape(values.shape)

    # A pulse from elsewhere goes into the record. One from these traces is found afresh in a replay.
    source = {"at": at} if pulse is None else {"pulse": asdict(wavelet)}
    return recorded(map_signals(dataset, sharp, "time"), "sharpen", method=str(method), noise=noise, **source)


def _finite(dataset: xr.Dataset) -> xr.Dataset:
    dataset = amplitudes(dataset)
    if not all(np.isfinite(dataset[name].values).all() for name in signal_names(dataset)):
        raise EcholithError("these traces hold NaN or infinity. Drop or fill those samples first.")
    return dataset


def _wavelet(pulse: Wavelet | Path | xr.Dataset, at: float | None) -> Wavelet:
    from ..formats.files import read

    if not isinstance(pulse, Wavelet):
        return find_wavelet(read(pulse) if isinstance(pulse, Path) else pulse, at)
    if at is not None:
        raise EcholithError("sharpen: at picks a pulse from traces, and a wavelet was given. Leave at out.")
    return pulse


def _check_fit(wavelet: Wavelet, interval: float, size: int) -> None:
    if not FEWEST_SAMPLES_PER_PERIOD <= wavelet.period / interval <= size:
        raise EcholithError(
            f"sharpen: the pulse's period is {wavelet.period:.3g} s, and these traces can hold "
            f"{FEWEST_SAMPLES_PER_PERIOD * interval:.3g} to {size * interval:.3g} s. Give their own pulse."
        )


def _doubt_channels(dataset: xr.Dataset, wavelet: Wavelet, interval: float) -> None:
    signal = dataset[signal_names(dataset)[0]]
    if signal.sizes.get("receiver", 1) == 1:
        return
    for number, channel in enumerate(signal.transpose("receiver", ..., "time").values, 1):
        frequency = dominant_frequency(channel, interval)
        if np.ptp(channel) and not 1 / OTHER_ANTENNA < frequency * wavelet.period < OTHER_ANTENNA:
            warnings.warn(
                f"channel {number} is at {frequency * wavelet.period:.2g} times the pulse's frequency, "
                "so its spikes are false. Sharpen it apart, or with its own --pulse.",
                EcholithWarning,
                stacklevel=2,
            )
            return


def _solver(method: str, wavelet: Wavelet, noise: float) -> "Solver":
    from ..deconvolution.problem import plain_solver

    if method == "plain":
        return plain_solver(wavelet, noise)
    from ..deconvolution.unrolled import UnrolledHalfQuadratic, UnrolledIsta

    return (UnrolledIsta if method == "ista" else UnrolledHalfQuadratic)(wavelet).fit(noise).solve


def _saved(file: Path, overruled: bool) -> tuple[Wavelet, "Solver"]:
    if not file.is_file():
        raise EcholithError(f"sharpen: {file} is no method. Give {', '.join(METHODS)}, or a saved network.")
    if overruled:
        raise EcholithError(f"sharpen: {file} was trained for its own pulse and noise. Leave those out.")
    from ..deconvolution.unrolled import Unrolled

    network = Unrolled.load(file)
    return network.wavelet, network.solve
