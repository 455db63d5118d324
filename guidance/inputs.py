"""How a corpus's examples and measured signals become a network's input."""

import math
import warnings
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
import torch
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field
from scipy.ndimage import median_filter
from torch import Tensor

from ..datasets.corpus.reading import sample_intervals
from ..datasets.fmcw.processing import antenna_rows, range_doppler
from ..datasets.fmcw.spectra import phase_steps
from ..datasets.labels.envelopes import envelope
from ..datasets.processing.axes import amplitudes, distance_along_line, sample_interval
from ..datasets.processing.interpolation import advance, sample_at
from ..datasets.processing.picking import dominant_frequency, first_peaks
from ..scenes.errors import EcholithError, EcholithWarning, FieldError
from ..scenes.model import Model
from .networks import Kind

Array = NDArray[Any]
Step = Annotated[float, Field(gt=0)]

KINDS: dict[tuple[str, ...], Kind] = {
    ("time",): "trace",
    ("trace", "time"): "scan",
    ("line", "point", "time"): "volume",
    ("image", "doppler", "range"): "frames",
}
DESCRIPTIONS = {"trace": "single traces", "scan": "B-scans", "volume": "volumes", "frames": "FMCW images"}
DRIFT_TRACES = 15
MAX_EXAMPLE_VALUES, MAX_VALUES = 1 << 22, 1 << 29
MAX_ZOOM = (1.3, 3.0)  # of the frequency: for other networks, and for those of B-scans
LEAST_FILLED = 0.75


class Measured(NamedTuple):
    """Signals as a network takes them. Sample `i` was at `start + i * interval` in the file's own time.

    `rows` holds the file's trace or frame, possibly fractional, for each trace or frame of `signals`.
    """

    signals: Tensor
    rows: Array
    start: float = 0.0
    interval: float = 1.0


class Inputs(Model):
    """The sampling of a network's training signals, and their typical trace.

    `steps` are the time between samples, then for B-scans the distance between traces; for FMCW images
    they are the speed and range of a bin. `frequencies` is the span of the dominant frequency.
    """

    kind: Kind
    shape: tuple[Annotated[int, Field(ge=1, le=1 << 16)], ...]
    steps: tuple[Step, ...]
    frequencies: tuple[Step, ...] = ()
    direct_wave: tuple[float, ...] = ()

    def model_post_init(self, _: Any) -> None:
        if math.prod(self.shape) > MAX_EXAMPLE_VALUES:
            raise FieldError(("shape",), f"an example may hold {MAX_EXAMPLE_VALUES} values. Record fewer.")

    @classmethod
    def of(cls, corpus: xr.Dataset, signals: Tensor | None = None) -> Self:
        """Those of a corpus. `signals`, some of its examples, give the typical trace."""
        field = first_receiver(corpus["field"])
        kind, steps = KINDS[tuple(map(str, field.dims[1:]))], []
        if kind == "frames":
            steps = [np.ptp(corpus[axis].values[:2]) or 1 for axis in ("doppler", "range")]
        else:
            steps = [np.median(sample_intervals(corpus))]
        if kind == "scan":
            steps.append(np.median(np.abs(np.diff(corpus["position"][:100].values))) or 1)
        inputs = cls(kind=kind, shape=field.shape[1:], steps=tuple(map(float, steps)))
        if signals is None or kind == "frames":
            return inputs
        means = signals.reshape(len(signals), -1, signals.shape[-1]).mean(1).numpy()
        frequencies = [dominant_frequency(mean, inputs.steps[0]) for mean in means[:256]]
        typical = means.mean(0) if kind == "trace" else means[np.argsort(frequencies)[len(frequencies) // 2]]
        return inputs.replace(
            frequencies=(min(frequencies), max(frequencies)), direct_wave=tuple(typical.tolist())
        )

    @property
    def window(self) -> float:
        """Seconds in a GPR record."""
        return self.steps[0] * self.shape[-1]

    def check(self, corpus: xr.Dataset) -> None:
        """Refuse a corpus that is sampled otherwise. Lines may have any length."""
        theirs = self.of(corpus)
        if theirs.kind != self.kind:
            raise EcholithError(
                f"this network takes {DESCRIPTIONS[self.kind]}, and the corpus holds "
                f"{DESCRIPTIONS[theirs.kind]}. Train one on this corpus."
            )
        free = self.kind == "scan"
        same_steps = "sample_interval" in corpus or np.allclose(theirs.steps, self.steps, rtol=0.01, atol=0)
        if theirs.shape[free:] != self.shape[free:] or not same_steps:
            ours, given = (
                f"{i.shape} in steps of {[float(f'{s:.3g}') for s in i.steps]}" for i in (self, theirs)
            )
            raise EcholithError(
                f"this network takes signals of shape {ours}, and the corpus holds {given}. "
                "Generate the corpus with the same `record` and `survey`."
            )

    def from_corpus(self, corpus: xr.Dataset, examples: Any = slice(None), variable: str = "field") -> Tensor:
        self.check(corpus)
        return read_signals(corpus, examples, variable)

    def from_signals(self, dataset: xr.Dataset) -> Measured:
        """Measured or simulated signals, with the sampling, time zero and level of the training signals."""
        if ("chirp" in dataset.dims) != (self.kind == "frames") or "signal" not in dataset:
            raise EcholithError(f"this network takes {DESCRIPTIONS[self.kind]}. Give signals of that kind.")
        if self.kind == "frames":
            return self._images(dataset)
        traces = first_receiver(amplitudes(dataset)["signal"]).values.astype(np.float32)
        traces = traces.reshape(-1, traces.shape[-1])
        traces -= np.median(traces, axis=1, keepdims=True)
        if not np.isfinite(traces).all() or not traces.mean(0).any():
            raise EcholithError("these traces hold NaN or have no direct wave. Give the raw profile.")
        interval, rows = sample_interval(dataset), np.arange(len(traces), dtype=float)
        frequency = dominant_frequency(traces.mean(0), interval)
        # A scene shrunk by some factor gives the same B-scan at that many times the frequency.
        zoom = min(max(frequency, self.frequencies[0]), self.frequencies[-1]) / frequency
        if self.kind == "scan":
            picks = median_filter(first_peaks(traces), DRIFT_TRACES, mode="nearest")
            traces = advance(traces, picks - np.median(picks))
            rows = _rows_along(dataset, self.steps[1] * zoom)
            traces = sample_at(traces.T, rows, rows[1] - rows[0]).T
        if max(zoom, 1 / zoom) > MAX_ZOOM[self.kind == "scan"]:
            _warn(f"these traces are of {frequency / 1e6:.0f} MHz, far from the training data's")
        zoom = zoom if self.kind == "scan" else 1.0
        stride = self.steps[0] * zoom / interval
        first, gain = self._registration(traces.mean(0), stride)
        if (filled := (traces.shape[1] - first) / stride / self.shape[-1]) < LEAST_FILLED:
            _warn(f"this record fills only {filled:.0%} of the network's window")
        traces = gain * sample_at(traces, first + stride * np.arange(self.shape[-1]), stride)
        signals = torch.as_tensor(traces, dtype=torch.float32)
        if self.kind == "volume" and len(signals) != self.shape[0] * self.shape[1]:
            raise EcholithError(
                f"this network takes {self.shape[0]} lines of {self.shape[1]} traces, not {len(signals)} "
                "traces. Give a grid of that size, line after line."
            )
        shape = (1, *signals.shape) if self.kind == "scan" else (-1, *self.shape)
        start = float(dataset["time"][0]) + first * interval
        return Measured(signals.reshape(shape), rows, start, stride * interval)

    def _registration(self, mean: Array, stride: float) -> tuple[float, float]:
        """The first sample and the gain that lay a mean trace's direct wave on the typical one."""
        if len(mean) / stride > 1 << 20:
            raise EcholithError("this record is far longer than the network's. Check the unit of its time.")
        typical = np.array(self.direct_wave)
        theirs = sample_at(mean, np.arange(0, len(mean), stride), stride)
        # A B-scan network knows many pulses, so there only the envelopes can be matched.
        guides = [wave if self.kind == "trace" else envelope(wave) ** 2 for wave in (theirs, typical)]
        match = np.correlate(guides[0], guides[1], "full")
        best = int(np.abs(match).argmax())
        gain = np.sign(match[best]) * np.abs(typical).max() / np.abs(mean).max()
        return (best + 1 - len(typical)) * stride, float(gain)

    def _images(self, frames: xr.Dataset) -> Measured:
        images = range_doppler(frames)
        if "micro" not in images:
            raise EcholithError(
                "this recording is too short for a micro image. Record more frames than chirps."
            )
        views = [images["macro"].values, images["micro"].values]
        if self.shape[0] > len(views):
            spectra, antennas = range_doppler(frames, per_receiver=True), antenna_rows(frames).values()
            views += [
                phase_steps(spectra[name].values, row) for row in antennas for name in ("macro", "micro")
            ]
            if len(views) != self.shape[0]:
                raise EcholithError(
                    "this network reads phases, from receivers that this recording lacks. "
                    "Train on a recipe without `phases`, or on one from `echolith calibrate`."
                )
        both = np.stack(views, 1)
        steps = [np.ptp(images[axis].values[:2]) for axis in ("doppler", "range")]
        if both.shape[1:] != self.shape or not np.allclose(steps, self.steps, rtol=0.05):
            raise EcholithError(
                "this recording's bins of range and speed are not those that the network was trained on. "
                "Train on a recipe from `echolith calibrate`."
            )
        rows = np.flatnonzero(np.isfinite(both).all((1, 2, 3)))
        return Measured(torch.as_tensor(both[rows], dtype=torch.float32), rows)


def read_signals(corpus: xr.Dataset, examples: Any = slice(None), variable: str = "field") -> Tensor:
    chosen = first_receiver(corpus[variable])[examples]
    if chosen.size > MAX_VALUES:
        raise EcholithError(
            f"these {len(chosen)} examples are over the {MAX_VALUES >> 28} GB that are held in memory. "
            "Use fewer: --labelled for training, or a smaller corpus."
        )
    return torch.as_tensor(chosen.values, dtype=torch.float32)


def first_receiver(signals: xr.DataArray) -> xr.DataArray:
    return signals.isel(receiver=0, missing_dims="ignore")


def _warn(mismatch: str) -> None:
    remedy = "Distrust the result, or train on a recipe from `echolith calibrate`."
    warnings.warn(f"{mismatch}. {remedy}", EcholithWarning, stacklevel=3)


def _rows_along(dataset: xr.Dataset, spacing: float) -> Array:
    distance = distance_along_line(dataset)
    if distance is None or not 2 * spacing <= distance[-1] <= spacing * (1 << 16):
        raise EcholithError(
            f"this network needs traces with positions along one line, {2 * spacing:.3g} to "
            f"{spacing * (1 << 16):.3g} m long. Assign the coordinate x, or cut the line."
        )
    places = np.arange(0, distance[-1] + spacing / 1e6, spacing)
    return np.asarray(np.interp(places, distance, np.arange(len(distance))))
