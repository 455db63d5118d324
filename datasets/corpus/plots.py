"""A picture of a corpus: the first examples of each class, beside the ground that made them."""

from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from ...scenes.disk import FilePath
from ...scenes.plots import span_of
from .batches import EXAMPLE
from .plan import TABLE_CHUNK
from .reading import class_names, open_corpus, sample_intervals

MIN_ROWS, MAX_ROWS = 3, 6
IDEAL, FIELD, LABEL, METAL = "#0072b2", "#333333", "#e69f00", "#d55e00"
MARGINS = {"left": 0.75, "right": 0.2, "top": 0.8, "bottom": 0.55}  # inches
DIRECT_WAVE_SHARE = 0.25  # of the record, at the least


def plot_corpus(corpus: xr.Dataset | FilePath) -> Figure:
    """Draw ideal and field signals with their labels. Volumes are cut along the line nearest a target."""
    if not isinstance(corpus, xr.Dataset):
        corpus = open_corpus(corpus)
    if corpus.attrs.get("kind") == "fmcw":
        from ..fmcw.plots import plot_examples

        return plot_examples(corpus)
    single = not {"trace", "line"} & set(corpus["field"].dims)
    examples = _choose(corpus, per_row=2 if single else 1)
    figure = _draw_traces(corpus, examples) if single else _draw_scans(corpus, examples)
    count = corpus.sizes[EXAMPLE]
    title = f"{corpus.attrs['name']}: {count} example{'s' * (count != 1)}"
    figure.suptitle(title, x=0.01, y=1 - 0.12 / figure.get_figheight(), ha="left", parse_math=False)
    return figure


def _choose(corpus: xr.Dataset, per_row: int) -> list[int]:
    """The first examples of each class, class by class."""
    labels = corpus["label"][:TABLE_CHUNK].values
    present = [name for name in class_names(corpus) if name in labels][:MAX_ROWS]
    each = per_row * -(-MIN_ROWS // len(present))
    return [int(index) for name in present for index in np.flatnonzero(labels == name)[:each]]


def _grid(rows: int, row_height: float, widths: list[float]) -> tuple[Figure, NDArray[Any]]:
    """Fixed margins, since a constrained layout would triple the time of a data card."""
    width, height = 11.0, rows * row_height + MARGINS["top"] + MARGINS["bottom"]
    figure = Figure(figsize=(width, height))
    panels = figure.subplots(rows, len(widths), squeeze=False, width_ratios=widths)
    figure.subplots_adjust(
        left=MARGINS["left"] / width,
        right=1 - MARGINS["right"] / width,
        top=1 - MARGINS["top"] / height,
        bottom=MARGINS["bottom"] / height,
        wspace=0.33,
        hspace=0.5,
    )
    for axes in panels.flat:
        axes.tick_params(labelsize=8)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.yaxis.set_major_locator(MaxNLocator(4))
    return figure, panels


def _example(corpus: xr.Dataset, index: int) -> xr.Dataset:
    return corpus.isel({EXAMPLE: index, "receiver": 0}, missing_dims="ignore")


def _nanoseconds(example: xr.Dataset) -> NDArray[Any]:
    return 1e9 * sample_intervals(example) * np.arange(example.sizes["time"])


def _name(axes: Axes, text: str) -> None:
    axes.set_title(text, loc="left", fontsize=10, y=1, parse_math=False)


def echo_level(signal: NDArray[Any]) -> float:
    """The strongest sample after the direct wave, which ends at about 2.5 times the time of its rise."""
    samples = signal.shape[-1]
    level = np.abs(signal).reshape(-1, samples).max(axis=0)
    rise = int(np.argmax(level > level.max() / 3))
    late = level[max(int(DIRECT_WAVE_SHARE * samples), min(5 * rise // 2, samples // 2)) :]
    return float(late.max() or level.max() or 1)


def _draw_traces(corpus: xr.Dataset, examples: list[int]) -> Figure:
    figure, panels = _grid(-(-len(examples) // 2), 1.65, [1, 4.5, 1, 4.5])
    pairs = panels.reshape(-1, 2)
    for index, (ground, signals) in zip(examples, pairs, strict=False):
        example = _example(corpus, index)
        _draw_profile(ground, example)
        time, ideal, field = _nanoseconds(example), example["ideal"].values, example["field"].values
        signals.plot(time, field, color=FIELD, linewidth=0.8, label="field")
        signals.plot(time, ideal, color=IDEAL, linewidth=1.2, label="ideal")
        signals.axvspan(
            *1e9 * example["interval"].values, color=LABEL, alpha=0.25, lw=0, label="labelled interval"
        )
        limit = 1.3 * max(echo_level(ideal), echo_level(field))
        signals.set(xlim=(0, time[-1]), ylim=(-limit, limit))
        signals.set_ylabel(example["field"].attrs.get("units", ""), fontsize=8, labelpad=0)
        _name(signals, f"{example['label'].item()} (example {index})")
    for axes in pairs[len(examples) :].flat:
        axes.remove()
    for ground, signals in pairs[: len(examples)][-2:]:
        ground.set_xlabel("Permittivity", fontsize=9)
        signals.set_xlabel("Time (ns)", fontsize=9)
    figure.legend(*pairs[0, 1].get_legend_handles_labels(), loc="upper right", ncols=3, frameon=False)
    return figure


def _draw_profile(axes: Axes, example: xr.Dataset) -> None:
    depth, metal = example["depth"].values, example["metal"].values.astype(bool)
    permittivity = np.where(metal, np.nan, example["permittivity"].values)
    axes.plot(permittivity, depth, color=FIELD, linewidth=0.8, drawstyle="steps-mid")
    axes.fill_betweenx(
        depth, 0, 1, where=metal, color=METAL, step="mid", transform=axes.get_yaxis_transform()
    )
    axes.set(xlim=(0, None), ylim=(depth[-1], 0))
    axes.xaxis.set_major_locator(MaxNLocator(2))
    axes.set_ylabel("Depth (m)", fontsize=8, labelpad=2)


def _draw_scans(corpus: xr.Dataset, examples: list[int]) -> Figure:
    figure, panels = _grid(len(examples), 2.1, [1.15, 1, 1])
    for index, (ground, ideal, field) in zip(examples, panels, strict=True):
        example = _example(corpus, index)
        boxes = example["box"].values if "box" in example else np.empty((0, 2, 2), int)
        if "line" in example.dims:
            line = _line_over_targets(example["mask"].values)
            example = example.isel(line=line)
            boxes = boxes[(boxes[:, 0, 0] <= line) & (line < boxes[:, 0, 1]), -2:]
        _draw_section(ground, example)
        _name(ground, f"{example['label'].item()} (example {index})")
        level = max(echo_level(example[name].values) for name in ("ideal", "field"))
        _draw_radargram(ideal, example, "ideal", level, boxes[:0])
        _draw_radargram(field, example, "field", level, boxes)
    for axes in panels[:-1].flat:
        axes.set_xlabel("")
    keys = [Rectangle((0, 0), 1, 1, color=METAL), Rectangle((0, 0), 1, 1, color=LABEL, fill=False)]
    figure.legend(keys, ["metal", "labelled echo"], loc="upper right", ncols=2, frameon=False)
    return figure


def _line_over_targets(mask: NDArray[Any]) -> int:
    """Of the lines that cross the most of the targets, the middle one."""
    areas = (mask >= 0).sum(axis=(1, 2))
    best = np.flatnonzero(areas == areas.max())
    return int(best[len(best) // 2])


def _draw_section(axes: Axes, example: xr.Dataset) -> None:
    permittivity = np.ma.masked_where(example["metal"].values, example["permittivity"].values)
    left, right = span_of(example["x"].values)
    top, bottom = span_of(example["depth"].values)
    axes.set_facecolor(METAL)
    image = axes.imshow(
        permittivity, extent=(left, right, bottom, top), aspect="auto", cmap="YlGnBu", norm=LogNorm(1, 81)
    )
    bar = axes.figure.colorbar(image, ax=axes, pad=0.03, ticks=[1, 3, 9, 27, 81], format="%g")
    bar.minorticks_off()
    bar.ax.tick_params(labelsize=8)
    bar.set_label("Permittivity", fontsize=8, labelpad=0)
    axes.set_xlabel("x (m)", fontsize=9)
    axes.set_ylabel("Depth (m)", fontsize=8)


def _draw_radargram(axes: Axes, example: xr.Dataset, name: str, level: float, boxes: NDArray[Any]) -> None:
    signal, places = example[name].values, example["position"].values
    moving = np.ptp(places) > 1e-6
    left, right = span_of(places if moving else np.arange(len(places)))
    top, bottom = span_of(_nanoseconds(example))
    axes.imshow(signal.T, extent=(left, right, bottom, top), aspect="auto", cmap="gray", clim=(-level, level))
    pixel = np.array([right - left, bottom - top]) / signal.shape
    for start, stop in boxes[boxes[:, 0, 0] >= 0].transpose(0, 2, 1):
        corner, size = (left, top) + start * pixel, (stop - start) * pixel
        axes.add_patch(Rectangle(tuple(corner), *size, color=LABEL, fill=False, linewidth=1))
    axes.set_xlabel("x (m)" if moving else "Trace", fontsize=9)
    axes.set_ylabel("Time (ns)", fontsize=8, labelpad=2)
    _name(axes, name)
