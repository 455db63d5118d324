"""A network's findings, drawn on the radargram."""

from collections import Counter
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle, StepPatch

from ..datasets.corpus.reading import sample_intervals
from ..datasets.fmcw.processing import range_doppler
from ..datasets.processing.axes import amplitudes
from ..datasets.signal_plots import CLIP_PERCENTILE, MAX_COLUMNS_OF_PIXELS
from .inputs import Array, first_receiver
from .runs import Run

Table = dict[str, Array]
PLACES = {"distance_m": "Distance (m)", "time_s": "Time (s)"}
SHOWN = {"trace": 120, "frames": 120, "scan": 6, "volume": 6}  # examples of a corpus


def plot_findings(run: Run, data: xr.Dataset, rows: Table, objects: Table) -> Figure:
    """Labels or counts over the signals, with intervals or boxes. Of a corpus, only the first examples."""
    figure = Figure((10, 4.5), layout="constrained")
    corpus, kind = "field" in data, run.inputs.kind
    counted = kind == "frames" and all(label.isdecimal() for label in run.classes)
    strip, axes = figure.subplots(2, sharex=True, height_ratios=(10 if counted else 1, 16))
    if corpus:
        data = data.isel(example=slice(SHOWN[kind]))
        rows = {name: column[: SHOWN[kind]] for name, column in rows.items()}
    name = next(name for name in (*PLACES, *rows) if name in rows)
    places = rows[name]
    axes.set_xlabel(PLACES.get(name, name.capitalize()))
    image, depths = _images(data) if kind == "frames" else _radargram(data)
    axes.set_ylabel("Range (m)" if kind == "frames" else "Time (ns)")

    edges = _edges(places)
    columns = np.interp(np.linspace(0, len(places), len(image) + 1), np.arange(len(edges)), edges)
    step, limit = -(-len(image) // MAX_COLUMNS_OF_PIXELS), np.percentile(np.abs(image), CLIP_PERCENTILE) or 1
    low, high = (image.min(), image.max()) if kind == "frames" else (-limit, limit)
    columns = np.append(columns[:-1:step], columns[-1])
    axes.pcolormesh(
        columns, _edges(depths), image[::step].T, cmap="gray", vmin=low, vmax=high, rasterized=True
    )
    axes.set(xlim=edges[[0, -1]], ylim=depths[[-1, 0]])

    if counted:
        _draw_counts(strip, run, rows, edges)
        return figure
    colours = {label: f"C{number}" for number, label in enumerate(run.classes)}
    for label, colour in colours.items():
        own = rows["label"] == label
        # `stairs` would walk over every vertex to find limits that are already set.
        strip.add_artist(StepPatch(own, edges, color=colour, linewidth=0))
        if "start_ns" in rows:
            starts: Any = np.where(own, rows["start_ns"], np.nan)  # Matplotlib's stub allows only a number.
            stops = np.where(own, rows["stop_ns"], np.nan)
            axes.add_artist(StepPatch(stops, edges, baseline=starts, color=colour, alpha=0.45, linewidth=0))
    strip.set(ylim=(0, 1), yticks=[])
    handles = [Line2D([], [], color=colour, linewidth=8, label=label) for label, colour in colours.items()]
    if objects:
        handles += _draw_objects(axes, run, _side_by_side(objects, data) if corpus else objects)
    labels = [str(handle.get_label()) for handle in handles]
    for text in figure.legend(
        handles, labels, loc="outside upper center", ncols=7, frameon=False
    ).get_texts():
        text.set_parse_math(False)
    return figure


def _draw_counts(axes: Axes, run: Run, rows: Table, edges: Array) -> None:
    lines = {
        "true_label": ("true", "0.8", 6),
        "label": ("class", "C0", 2.5),
        "caption_label": ("caption", "C1", 1),
    }
    for column, (name, colour, width) in lines.items():
        if column in rows:
            counts = [float(label) if label.isdecimal() else np.nan for label in rows[column]]
            axes.stairs(counts, edges, baseline=None, color=colour, linewidth=width, label=name)
    axes.set(ylabel="People", ylim=(-0.3, max(map(int, run.classes)) + 0.3))
    axes.locator_params("y", integer=True)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False, borderaxespad=0)
    if "caption" in rows:
        ((caption, _),) = Counter(filter(None, rows["caption"])).most_common(1)
        axes.set_title(f"Most often: {caption}", loc="left", fontsize="medium", parse_math=False)


def _edges(centres: Array) -> Array:
    if len(centres) == 1:
        return np.asarray(centres + np.array([-0.5, 0.5]))
    padded = np.pad(centres.astype(float), 1, "reflect", reflect_type="odd")
    return np.asarray((padded[1:] + padded[:-1]) / 2)


def _radargram(data: xr.Dataset) -> tuple[Array, Array]:
    """Less the mean trace. A corpus's examples stand side by side, and a volume shows its middle line."""
    if "field" in data:
        signals = first_receiver(data["field"])
        signals = signals.isel(line=signals.sizes.get("line", 0) // 2, missing_dims="ignore")
        times = np.arange(signals.shape[-1]) * np.median(sample_intervals(data))
    else:
        signals, times = first_receiver(amplitudes(data)["signal"]), data["time"].values
    traces = np.atleast_2d(signals.values)
    if traces.shape[-2] > 1:
        traces = traces - traces.mean(-2, keepdims=True)
    return traces.reshape(-1, len(times)), times * 1e9


def _images(data: xr.Dataset) -> tuple[Array, Array]:
    """The strongest speed at each range of the macro images."""
    macro = data["field"].isel(image=0) if "field" in data else range_doppler(data)["macro"]
    return macro.max("doppler").values, macro["range"].values


def _side_by_side(objects: Table, corpus: xr.Dataset) -> Table:
    shown = {name: column[objects["example"] < corpus.sizes["example"]] for name, column in objects.items()}
    lines = corpus["position"].values[shown["example"]]
    for name in ("distance_m", "from_m", "to_m"):
        shown[name] = shown["example"] + (shown[name] - lines[:, 0]) / (lines[:, -1] - lines[:, 0]) - 0.5
    return shown


def _draw_objects(axes: Axes, run: Run, objects: Table) -> list[Line2D]:
    marks = []
    for number, name in enumerate(run.record.objects):
        colour, own = f"C{len(run.classes) + number + 1}", objects["object"] == name
        marks += axes.plot(objects["distance_m"][own], objects["time_ns"][own], "+", color=colour, label=name)
        corners = (objects[corner][own] for corner in ("from_m", "to_m", "start_ns", "stop_ns"))
        for left, right, start, stop in zip(*corners, strict=True):
            axes.add_patch(Rectangle((left, start), right - left, stop - start, fill=False, edgecolor=colour))
    return marks
