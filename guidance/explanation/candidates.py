"""The quantities that a subset might measure, for GPR signals and for FMCW images."""

from collections.abc import Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ..evidence.mass import Floats
from ..features import (
    ECHO_FEATURES,
    FEATURES,
    MIN_SAMPLES,
    NANOSECOND,
    Feature,
    echo_features,
    waveform_features,
    window,
)
from .subject import Sample, Subject

WIDTHS = (1, 2, 4)
MOST_STEPS = 16
OCCUPIED_DB = 10
WAVEFORM = (*FEATURES, *ECHO_FEATURES)
ACROSS = (
    Feature("spread", "share of the traces that hold the echo", "target size"),
    Feature("along", "place of the strongest echo along the line", "target position"),
    Feature("across", "line of the strongest echo", "target position"),
)
IMAGE = (
    Feature("level", "mean level in dB", "reflected power"),
    Feature("peak", "peak level in dB", "reflected power"),
    Feature("cells", "number of occupied range bins", "extent in range"),
    Feature("range", "centre of the range profile", "range"),
    Feature("depth", "spread of the range profile", "extent in range"),
    Feature("velocity", "mean radial velocity", "direction"),
    Feature("speed", "RMS speed", "speed"),
)
MOVEMENT = {"macro": "fast movement (walking)", "micro": "slow movement (breathing, sway)"}


class Candidate(NamedTuple):
    """A feature of one `view` of the signal, over a `span` of ns or metres. `view` is empty for a trace.

    A `simulated` one is a fact of the scene, and cannot be computed from the signal.
    """

    feature: Feature
    view: str = ""
    span: tuple[float, float] | None = None
    unit: str = "ns"
    simulated: bool = False

    @property
    def finding(self) -> tuple[object, ...]:
        """Equal for twins, which are reported once."""
        return self.feature.twin or self.feature.code, self.view, self.span

    @property
    def where(self) -> str:
        return f" from {self.span[0]:g} to {self.span[1]:g} {self.unit}" if self.span else ""

    def __str__(self) -> str:
        code = f" ({self.feature.code})" if self.feature in FEATURES else ""
        view = f" of the {self.view}" if self.view else ""
        whole = "" if self.simulated else " over the whole record" if self.unit == "ns" else " at all ranges"
        return f"{self.feature.name}{code}{view}{self.where or whole}"


class Table(NamedTuple):
    """`values` are (example, candidate), for the training, validation and test splits."""

    candidates: list[Candidate]
    values: list[Floats]


Column = tuple[Candidate, NDArray[Any]]


def measure(subject: Subject) -> Table:
    """All candidates, on the examples of each split."""

    def columns(sample: Sample) -> Iterator[Column]:
        if subject.inputs.kind == "frames":
            yield from _images(sample.signals, subject.corpus)
            yield from _people(subject.corpus, sample)
        else:
            yield from _signals(sample.signals, subject.inputs.steps[0])

    return _table([list(columns(sample)) for sample in subject.splits])


def scene_parameters(subject: Subject) -> Table:
    """The numbers that the corpus's recipe drew."""
    drawn = {
        Candidate(Feature(str(name), str(name), "scene parameter"), simulated=True): variable.values
        for name, variable in subject.corpus.filter_by_attrs(role="parameter").items()
        if variable.dtype.kind in "iuf" and variable.ndim == 1
    }
    return _table(
        [[(each, values[part.examples]) for each, values in drawn.items()] for part in subject.splits]
    )


def spans(length: float, least: float) -> list[tuple[float, float]]:
    """Windows of 1, 2 and 4 steps. A step is round, at least `least`, and 1 ns in a record of 12."""
    shortest = max(least, length / MOST_STEPS) * (1 - 1e-6)
    rounded = (
        digit * 10.0**power for power in count(int(np.floor(np.log10(shortest)))) for digit in (1, 2, 5)
    )
    step = next(each for each in rounded if each >= shortest)
    steps = int(length / step + 1e-6)
    return [(at * step, (at + width) * step) for width in WIDTHS for at in range(steps - width + 1)]


def _table(splits: list[list[Column]]) -> Table:
    values = [np.array([column for _, column in columns], np.float64).T for columns in splits]
    return Table([candidate for candidate, _ in splits[0]], values)


def _signals(signals: NDArray[Any], interval: float) -> Iterator[Column]:
    """Of a line or a volume, the mean trace shows the flat layers, and the strongest echo the targets."""
    dt, samples, grid = interval / NANOSECOND, signals.shape[-1], signals.shape[1:-1]
    traces = signals.reshape(len(signals), -1, samples)
    mean = traces.mean(1)
    echoes = traces - mean[:, None]
    for span in [*spans(samples * dt, MIN_SAMPLES * dt), None]:
        part = window(*span, dt) if span else slice(0, samples)
        views = {"mean trace" if grid else "": mean[:, part]}
        if grid:
            energy = np.einsum("ijk,ijk->ij", echoes[..., part], echoes[..., part], dtype=np.float64)
            strongest = energy.argmax(1)
            views["strongest echo"] = echoes[np.arange(len(echoes)), strongest, part]
            lit = (energy > energy.max(1, keepdims=True) / 4).mean(1)
            for feature, column in zip(ACROSS, [lit, *np.unravel_index(strongest, grid)[::-1]], strict=False):
                yield Candidate(feature, "", span), column
        for view, y in views.items():
            values = np.hstack([waveform_features(y, interval), echo_features(y, interval)])
            values[:, len(FEATURES)] += part.start * dt
            yield from zip((Candidate(feature, view, span) for feature in WAVEFORM), values.T, strict=True)


def _images(images: NDArray[Any], corpus: xr.Dataset) -> Iterator[Column]:
    """Moments are weighted by the level above the image's median, in dB, so that far people count too."""
    ranges = corpus["range"].values
    step = float(np.ptp(ranges[:2])) or 1.0
    for image, (name, axis) in zip(
        images.swapaxes(0, 1)[:2], [("macro", "doppler"), ("micro", "micro_speed")], strict=True
    ):
        speeds = corpus[axis].values
        excess = np.maximum(image - np.median(image, (1, 2), keepdims=True) - OCCUPIED_DB / 2, 0)
        for span in [*spans(len(ranges) * step, 2 * step), None]:
            part = window(*span, step) if span else slice(None)
            levels, raised = image[..., part], excess[..., part]
            by_range, by_speed = (_shares(raised.sum(axis)) for axis in (1, 2))
            centre = by_range @ ranges[part]
            values = [
                levels.mean((1, 2)),
                levels.max((1, 2)),
                (raised.max(1) > OCCUPIED_DB / 2).sum(1),
                centre,
                np.sqrt((by_range * (ranges[part] - centre[:, None]) ** 2).sum(1)),
                by_speed @ speeds,
                np.sqrt(by_speed @ speeds**2),
            ]
            for feature, column in zip(IMAGE, values, strict=True):
                worded = feature._replace(idea=f"the {feature.idea} of {MOVEMENT[name]}")
                yield Candidate(worded, f"{name} image", span, "m"), column


def _shares(weights: NDArray[Any]) -> Floats:
    padded = weights.astype(np.float64) + 1e-9
    padded /= padded.sum(1, keepdims=True)
    return padded


def _people(corpus: xr.Dataset, sample: Sample) -> Iterator[Column]:
    """They are NaN for an empty room."""
    for variable, name, idea in [
        ("person_range", "range of the people", "range"),
        ("person_speed", "radial speed of the people", "speed"),
        ("breathing_rate", "breathing rate", "breathing"),
    ]:
        if variable in corpus:
            values = xr.DataArray(
                np.abs(corpus[variable].values[sample.examples]), dims=("example", "person")
            )
            summaries = {"least": values.min, "mean": values.mean, "greatest": values.max}
            for word, summary in summaries.items():
                feature = Feature(f"{word}_{variable}", f"{word} {name}", idea)
                yield Candidate(feature, simulated=True), summary("person").values
    for activity in ("walking", "sitting", "standing"):
        if activity in corpus:
            feature = Feature(activity, f"number of people {activity}", "activity")
            yield Candidate(feature, simulated=True), corpus[activity].values[sample.examples]
