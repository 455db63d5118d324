"""Pictures of GPR signals: lines for a few traces, radargrams for many."""

import math
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from ..scenes.errors import EcholithError
from ..scenes.plots import span_of
from ..sim.signals import GPR_DIMENSIONS
from .processing.axes import amplitudes, sample_interval, trace_spacing

MAX_LINES = 8
MAX_PANELS = 12
MAX_COLUMNS_OF_PIXELS = 4000
CLIP_PERCENTILE = 99


def plot_signals(dataset: xr.Dataset, variable: str = "signal", title: str | None = None) -> Figure:
    """Draw one panel per receiver. One trace heard by many receivers is drawn as a gather."""
    if "chirp" in dataset.dims:
        from .fmcw.plots import plot_frames

        return plot_frames(dataset, title=title)
    if variable not in dataset or not {"time"} <= set(dataset[variable].dims) <= set(GPR_DIMENSIONS):
        raise EcholithError(
            f"These data have no {variable}(trace, receiver, time) to plot. "
            f"Name one of {', '.join(map(str, dataset))}, and select one example of a corpus."
        )
    data = amplitudes(dataset[[variable]])[variable]
    data = data.expand_dims([name for name in GPR_DIMENSIONS if name not in data.dims]).transpose(
        *GPR_DIMENSIONS
    )
    across, panel = "trace", "receiver"
    if data.sizes["trace"] == 1:
        across, panel = panel, across
    shown = np.unique(np.linspace(0, data.sizes[panel] - 1, MAX_PANELS).round().astype(int))

    columns = math.ceil(len(shown) / 4)
    rows = math.ceil(len(shown) / columns)
    figure = Figure(figsize=(4 + 4 * columns, 1.8 + 2.4 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, place + 1) for place in range(len(shown))]
    label = f"{variable} ({data.attrs['units']})" if "units" in data.attrs else variable
    limit = _colour_limit(data.values)
    for axes, index in zip(panels, shown, strict=True):
        if data.sizes[across] <= MAX_LINES:
            _draw_lines(axes, data.isel({panel: index}), across, label)
        else:
            _draw_radargram(axes, data.isel({panel: index}), across, limit)
        if data.sizes[panel] > 1:
            axes.set_title(f"Receiver {index + 1} of {data.sizes[panel]}", fontsize="medium")
    if panels[0].images:
        figure.colorbar(panels[0].images[0], ax=panels, extend="both").set_label(label, parse_math=False)
    if title is None:
        title = str(dataset.attrs.get("title", dataset.attrs.get("source_file", "")))
    figure.suptitle(title, parse_math=False)
    return figure


def _draw_lines(axes: Axes, data: xr.DataArray, across: str, label: str) -> None:
    for index, values in enumerate(data.values):
        axes.plot(data["time"].values * 1e9, values, linewidth=1, label=f"{across} {index + 1}")
    axes.set_xlabel("Time (ns)")
    axes.set_ylabel(label, parse_math=False)
    axes.margins(x=0)
    axes.grid(alpha=0.3)
    if len(data) > 1:
        axes.legend(loc="upper right", fontsize="small")


def _draw_radargram(axes: Axes, data: xr.DataArray, across: str, limit: float) -> None:
    place, label = _horizontal_axis(data, across)
    sample_interval(data.coords.to_dataset())  # Refuses uneven times, which an image cannot show.
    time = data["time"].values * 1e9
    axes.imshow(
        data.values[:: math.ceil(len(data) / MAX_COLUMNS_OF_PIXELS)].T,
        extent=(*span_of(place), *span_of(time)[::-1]),
        aspect="auto",
        cmap="gray",
        vmin=-limit,
        vmax=limit,
    )
    axes.set(xlabel=label, ylabel="Time (ns)")
    if "echo_depth" in data.coords:
        rate = float(data["echo_depth"][-1]) / time[-1]
        depth = axes.secondary_yaxis(
            "right", functions=(lambda t: np.multiply(t, rate), lambda z: np.divide(z, rate))
        )
        depth.set_ylabel("Depth (m)")


def _horizontal_axis(data: xr.DataArray, across: str) -> tuple[NDArray[Any], str]:
    """Positions where they are even, as an image's columns are; otherwise numbers."""
    if across == "trace" and trace_spacing(data.coords.to_dataset()):
        moving = [name for name in ("x", "y") if name in data.coords and data[name].ndim]
        name = max(moving, key=lambda name: float(np.ptp(data[name].values)))
        return data[name].values, f"{name} (m)"
    return np.arange(1, len(data) + 1), across.capitalize()


def _colour_limit(values: NDArray[Any]) -> float:
    """Clip the direct wave, so that echoes show."""
    sizes = np.abs(values[np.isfinite(values)])
    return float(np.percentile(sizes, CLIP_PERCENTILE) or sizes.max() or 1) if sizes.size else 1.0
