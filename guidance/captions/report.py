"""The captions' part of a run's report: the latent map, and where caption and class disagree."""

import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from ...datasets.fmcw.captions import counts_in
from ...scenes.fmcw.people import ACTIVITIES
from ..inputs import Array, first_receiver
from ..report import Report
from ..truth import Indices
from .captioner import Captioner
from .scores import Reading

LISTED, DRAWN, MAPPED = 20, 4, 3000


def report_captions(
    captioner: Captioner, reading: Reading, corpus: xr.Dataset, examples: Indices, report: Report
) -> None:
    split = corpus["split"].values[examples[0]]
    said = captioner.classes(reading.captions)
    differing = np.flatnonzero(said != reading.labels)
    report.heading("Latent map")
    report.figure(
        latent_map(reading, said),
        f"The {split} examples on the two leading axes of the latent space, in standard deviations.",
    )
    report.heading("Where caption and class disagree")
    if not differing.size:
        report.text(f"They agree on all {len(said)} {split} examples.")
        return
    right, said_right = reading.labels == reading.true_labels, said == reading.true_labels
    report.text(
        f"They disagree on {len(differing)} of {len(said)} {split} examples. There the class is right in "
        f"{right[differing].mean():.0%} and the caption's in {said_right[differing].mean():.0%}"
        f". Over all examples the class is right in {right.mean():.0%}. A caption leaves the class "
        "only where the decoder, which learns from true captions, reads the latent otherwise than the head."
    )
    listed = _spread(differing, LISTED)
    columns = {
        "Example": examples,
        "Class": reading.labels,
        "Caption": reading.captions,
        "Its class": np.where(said == "", "none known", said),
        "True class": reading.true_labels,
        "True caption": reading.true_captions,
    }
    report.table(columns, zip(*(column[listed] for column in columns.values()), strict=True))
    drawn = _spread(listed, DRAWN)
    report.figure(_signals(corpus, examples[drawn]), "The signals of some of them.")


def latent_map(reading: Reading, said: Array) -> Figure:
    """By true class; and by the number who walk, or else by whether the caption is exact."""
    figure = Figure((10, 4.4), layout="constrained")
    shown = _spread(np.arange(len(said)), MAPPED)
    counts = np.array(list(map(counts_in, reading.true_captions)))
    colourings = {"True class": reading.true_labels}
    if counts.any():
        colourings[f"People {ACTIVITIES[0]}"] = counts[:, 0]
    else:
        colourings["Caption"] = np.where(reading.captions == reading.true_captions, "exact", "not exact")
    points, differs = reading.latents[shown, :2], (said != reading.labels)[shown]
    for axes, (title, groups) in zip(figure.subplots(1, 2, sharey=True), colourings.items(), strict=True):
        names = sorted(set(groups))
        marks = [axes.scatter(*points[groups[shown] == name].T, 7, linewidths=0) for name in names]
        marks.append(axes.scatter(*points[differs].T, 9, "k", marker="x", linewidths=0.4))
        legend = axes.legend(marks, [*map(str, names), "disagree"], title=title, markerscale=2, fontsize=8)
        for text in legend.get_texts():
            text.set_parse_math(False)
        axes.set(xlabel="First axis", ylabel="Second axis")
        axes.label_outer()
    return figure


def _spread(indices: Indices, most: int) -> Indices:
    return np.asarray(indices[np.linspace(0, len(indices) - 1, min(most, len(indices))).astype(int)])


def _signals(corpus: xr.Dataset, examples: Indices) -> Figure:
    field = first_receiver(corpus["field"]).isel(example=examples)
    field = field.isel(line=field.sizes.get("line", 0) // 2, missing_dims="ignore")
    field = field.isel(image=slice(2), missing_dims="ignore")
    rows = field.sizes.get("image", 1)
    figure = Figure((2.5 * len(examples), 2.3 * rows), layout="constrained")
    panels = figure.subplots(rows, len(examples), squeeze=False, sharex=True, sharey=True)
    for column, example, signal in zip(panels.T, examples, field, strict=True):
        column[0].set_title(f"Example {example}")
        if "image" in field.dims:
            for axes, image, alike in zip(column, signal, field.values.swapaxes(0, 1), strict=True):
                limits = {"vmin": np.median(alike.min((1, 2))), "vmax": alike.max()}
                axes.pcolormesh(image["range"], np.arange(len(image)), image, rasterized=True, **limits)
                axes.set(xlabel="Range (m)", ylabel=str(image["image"].values), yticks=[])
                axes.label_outer()
        elif signal.ndim == 1:
            column[0].plot(signal.values)
            column[0].set_xlabel("Sample")
        else:
            column[0].imshow((signal.values - signal.values.mean(0)).T, "gray", aspect="auto")
            column[0].set_xlabel("Trace")
    return figure
