"""Apply a run to a corpus or to measured signals."""

import csv
import warnings
from collections import Counter
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import xarray as xr
from torch import Tensor

from ..datasets.corpus.folder import is_corpus
from ..datasets.corpus.reading import open_corpus, sample_intervals
from ..datasets.formats.files import read
from ..datasets.processing.axes import distance_along_line
from ..scenes.disk import FilePath, check_writable, writing_together
from ..scenes.errors import EcholithError, EcholithWarning
from ..scenes.plots import save_figure
from .captions.texts import true_captions
from .fitting import choose_device
from .inputs import Array
from .networks import Network, ScanNetwork
from .prediction_plots import plot_findings
from .runs import Run, load_run

Table = dict[str, Array]
NANOSECOND = 1e-9
BLOCK_VALUES = 1 << 24
SHOWN_CAPTIONS = 3


class Findings(NamedTuple):
    """Columns by name. `rows` has every example, trace or frame, and `objects` what was located."""

    rows: Table
    objects: Table


def predict(run: FilePath | Run, data: FilePath | xr.Dataset, device: str | None = None) -> Findings:
    """Times count as the data's do. Examples, traces and frames count from 0."""
    run, data = load_run(run), _opened(data)
    network = deepcopy(run.network).to(choose_device(device))
    for doubt in run.metrics.get("doubts", ()) if "field" not in data else ():
        warnings.warn(doubt, EcholithWarning, stacklevel=2)
    return (_from_corpus if "field" in data else _from_signals)(run, network, data)


def predict_file(
    run: FilePath | Run, data: FilePath, out: FilePath, device: str | None = None, overwrite: bool = False
) -> str:
    """Write the rows to `out`, with the picture and any objects beside it, and return a summary."""
    run, out = load_run(run), Path(out)
    if out.suffix.lower() != ".csv":
        raise EcholithError(f"{out}: predictions are a table. End the name in .csv.")
    paths = [out.with_suffix(".png"), out] + [out.with_suffix(".objects.csv")] * (run.inputs.kind == "scan")
    for path in paths:
        check_writable(path, overwrite)
    signals = _opened(data)
    try:
        findings = predict(run, signals, device)
    except EcholithError as fault:
        raise EcholithError(f"{data}: {fault}") from None
    with writing_together(paths, overwrite) as (picture, *tables):
        for table, draft in zip(findings, tables, strict=False):
            _write_table(table, draft)
        save_figure(plot_findings(run, signals, *findings), picture)
    counted = {"Labels": findings.rows["label"], "Objects": findings.objects.get("object")}
    lines = [
        f"{title}: {', '.join(f'{name} ({n})' for name, n in Counter(names).most_common() if name) or 'none'}"
        for title, names in counted.items()
        if names is not None
    ]
    if run.captioner:
        commonest = Counter(filter(None, findings.rows["caption"])).most_common(SHOWN_CAPTIONS)
        lines += ["Commonest captions:", *(f"  {caption} ({n})" for caption, n in commonest)]
    return "\n".join([*lines, f"Wrote {', '.join(map(str, paths))}"])


def _opened(data: FilePath | xr.Dataset) -> xr.Dataset:
    if isinstance(data, xr.Dataset):
        return data
    return open_corpus(data) if is_corpus(data) else read(data)


def _from_corpus(run: Run, network: Network, corpus: xr.Dataset) -> Findings:
    count, size = corpus.sizes["example"], max(1, BLOCK_VALUES // corpus["field"][0].size)
    blocks = [
        network.infer(run.inputs.from_corpus(corpus, slice(i, i + size))) for i in range(0, count, size)
    ]
    representation, _, located = (torch.cat(parts) for parts in zip(*blocks, strict=True))
    rows, objects = {"example": np.arange(count)} | _classes(run, representation), {}
    if run.inputs.kind == "trace":
        rows |= _interval(located.numpy() * sample_intervals(corpus)[:, None] * run.inputs.shape[0])
    if isinstance(network, ScanNetwork):
        intervals, positions = sample_intervals(corpus), corpus["position"].values
        traces = np.arange(positions.shape[1])
        each = [
            _objects(run, network.objects_in(maps), traces, line, 0, interval)
            for maps, line, interval in zip(located, positions, intervals, strict=True)
        ]
        rows["objects"] = np.array([len(found["object"]) for found in each])
        objects = {"example": np.repeat(rows["example"], rows["objects"])}
        objects |= {name: np.concatenate([found[name] for found in each]) for name in each[0]}
    rows["true_label"] = corpus["label"].values
    if run.captioner and ("caption" in corpus or "scene" in corpus):
        rows["true_caption"] = true_captions(corpus)
    return Findings(rows | {"split": corpus["split"].values}, objects)


def _from_signals(run: Run, network: Network, dataset: xr.Dataset) -> Findings:
    signals, sources, start, interval = run.inputs.from_signals(dataset)
    representation, _, located = network.infer(signals)
    if run.inputs.kind == "frames":
        for doubt in run.familiar.doubts(signals) if run.familiar else ():
            warnings.warn(doubt, EcholithWarning, stacklevel=3)
        # The first frames have no micro image yet, and get empty rows.
        rows: Table = {"frame": np.arange(dataset.sizes["frame"]), "time_s": dataset["time"].values}
        for name, values in _classes(run, representation).items():
            rows[name] = np.full(len(rows["frame"]), "" if values.dtype == object else np.nan, values.dtype)
            rows[name][sources] = values
        return Findings(rows, {})
    if run.inputs.kind == "volume":
        return Findings({"example": np.arange(1)} | _classes(run, representation), {})

    rows, distance = {"trace": np.arange(dataset.sizes.get("trace", 1))}, distance_along_line(dataset)
    if distance is not None:
        rows["distance_m"] = distance
    if not isinstance(network, ScanNetwork):
        times = start + located.numpy() * interval * run.inputs.shape[0]
        return Findings(rows | _classes(run, representation) | _interval(times), {})

    assert distance is not None
    places = np.interp(sources, rows["trace"], distance)
    objects = _objects(run, network.objects_in(located[0]), sources, places, start, interval)
    # A class belongs to a stretch of the training scans' length: each trace gets the nearest one's.
    width = min(run.inputs.shape[0], len(sources))
    firsts = np.linspace(0, len(sources) - width, -(-4 * len(sources) // width)).round().astype(int)
    stretches = network.infer(torch.stack([signals[0, first : first + width] for first in firsts]))
    nearest = (
        np.interp(rows["trace"], sources[firsts + width // 2], np.arange(len(firsts))).round().astype(int)
    )
    rows |= _classes(run, stretches.representation[nearest])
    return Findings(rows | {"objects": np.bincount(objects["trace"], minlength=len(distance))}, objects)


def _classes(run: Run, representation: Tensor) -> Table:
    masses = run.evidence.masses(representation.numpy())
    probabilities = masses.probabilities()
    columns = {
        "label": np.array(run.classes, object)[probabilities.argmax(1)],
        "probability": probabilities.max(1),
        **{f"mass_{name}": mass for name, mass in zip(run.classes, masses.singletons().T, strict=True)},
        "ignorance": masses.ignorance(),
    }
    if run.captioner:
        columns["caption"] = run.captioner.captions(representation, probabilities, run.classes)
        columns["caption_label"] = run.captioner.classes(columns["caption"])
    return columns


def _interval(times: Array) -> Table:
    return {"start_ns": times[:, 0] / NANOSECOND, "stop_ns": times[:, 1] / NANOSECOND}


def _objects(run: Run, found: Tensor, traces: Array, places: Array, start: float, interval: float) -> Table:
    """`traces` and `places` give the data's trace number and distance at each trace of the input."""
    values, along = found.numpy().astype(float), np.arange(len(traces))
    apex, first, last = np.interp(values[:, 1:7:2], along, places).T
    times = start + interval * values[:, 2:7:2]
    return {
        "object": np.array(run.record.objects, object)[values[:, 0].astype(int)],
        "score": values[:, -1],
        "trace": np.interp(values[:, 1], along, traces).round().astype(int),
        "distance_m": apex,
        "time_ns": times[:, 0] / NANOSECOND,
        "from_m": first,
        "to_m": last,
        **_interval(times[:, 1:]),
    }


def _write_table(table: Table, path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table)
        writer.writerows(map(_cell, row) for row in zip(*table.values(), strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, str):  # An apostrophe keeps a spreadsheet from taking it for a formula.
        return f"'{value}" if value.startswith(tuple("=+-@\t\r")) else value
    return str(value) if isinstance(value, np.integer) else "" if np.isnan(value) else f"{value:.6g}"
