"""A user's measured signals, with the labels of a CSV file."""

import math
import re

import numpy as np
import torch

from ...datasets.formats.files import read
from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ...scenes.model import suggest
from ...scenes.spelling import folded, likely_slip
from ...scenes.tables import Row, read_table
from ..networks import Batch
from ..runs import Record

SPLITS = ("train", "validation", "test")
ENDS = ("start_ns", "stop_ns")
NUMBERED_BY = {"trace": "trace", "frames": "frame"}


def read_labelled(data: FilePath, labels: FilePath, record: Record) -> dict[str, Batch]:
    """The labelled traces or frames of each split that has any."""
    if record.inputs.kind not in NUMBERED_BY:
        raise EcholithError(
            "--labels is for networks of single traces or FMCW frames. Give a corpus instead."
        )
    key, measured = NUMBERED_BY[record.inputs.kind], record.inputs.from_signals(read(data))
    place = {str(int(number)): index for index, number in enumerate(measured.rows)}
    first, last = measured.rows[[0, -1]].astype(int)
    window = measured.interval * record.inputs.shape[-1]
    found: dict[int, tuple[str, int, list[float]]] = {}
    for line, row in read_table(labels, (key, "label"), (*ENDS, "split")):
        if "label" not in row:
            continue
        try:
            # A spreadsheet may show 7 as 007 or 7.00, and a thousand as 1.000.
            number = re.sub(r"^0+(?=\d)|\.00?$", "", row.get(key, ""))
            if number not in place:
                raise EcholithError(f"there is no {key} {number!r:.40}. Count from {first} to {last}.")
            if place[number] in found:
                raise EcholithError(f"{key} {number} is labelled twice. Keep one row.")
            interval = [(time - measured.start) / window for time in _interval(row)]
            if interval[0] >= 1 or interval[1] <= 0:
                raise EcholithError("the interval is outside the network's window. Give it in nanoseconds.")
            split = among(row.get("split") or "train", SPLITS)
            label = record.classes.index(among(row["label"], record.classes))
            found[place[number]] = split, label, interval if key == "trace" else []
        except EcholithError as fault:
            raise EcholithError(f"{labels}, line {line}: {fault}") from None
    splits = np.array([split for split, _, _ in found.values()])
    if (splits == "train").sum() < 2:
        raise EcholithError(f"{labels}: fewer than two rows are for training. Label more {key}s.")
    _, classes, intervals = zip(*found.values(), strict=True)
    batch = Batch(measured.signals[list(found)], torch.tensor(classes), torch.tensor(intervals).float())
    return {split: batch.take(torch.as_tensor(splits == split)) for split in SPLITS if split in splits}


def among(name: str, known: tuple[str, ...]) -> str:
    """The known name that a cell means, in any letter case."""
    for candidate in (name, *known):
        if candidate in known and folded(candidate) == folded(name):
            return candidate
    raise EcholithError(f"{name!r:.40} is unknown. {suggest(name, known)}")


def _interval(row: Row) -> tuple[float, float]:
    """In seconds, or NaN if none is given."""
    ends = [row.get(name, "") for name in ENDS]
    if not any(ends):
        return math.nan, math.nan
    try:
        start, stop = map(float, ends)
    except ValueError:
        start = stop = math.nan
    if not -math.inf < start < stop < math.inf:
        remedy = likely_slip(" ".join(ends)) or "Or leave both empty."
        raise EcholithError(f"start_ns and stop_ns must be numbers, the smaller first. {remedy}")
    return start * 1e-9, stop * 1e-9
