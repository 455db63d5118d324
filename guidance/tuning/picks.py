"""A measured line with picked objects, cut into the scans that a B-scan network learns from."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
import torch

from ...datasets.formats.files import read
from ...datasets.labels.objects import objects_of
from ...datasets.processing.axes import distance_along_line
from ...datasets.recipes import Recipe
from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ...scenes.tables import Row, read_table
from ..inputs import Array, Measured
from ..networks import Batch
from ..networks.scans import OBJECT_FIELDS
from ..runs import Record
from .labels import SPLITS, among

NOTHING = "none"
PLACES = ("distance_m", "time_ns", "from_m", "start_ns", "to_m", "stop_ns")  # in a network's order
MARGIN = 4  # traces of the network, beyond a stretch's outer picks
OVERLAP = {"train": 6}  # scans that hold each trace
DRAWS, MOST_PICKS = 200, 20_000


class _Pick(NamedTuple):
    """`place` is an object as the network locates it. A mark of checked ground has NaN for its kind."""

    place: tuple[float, ...]
    split: str
    line: int


def read_picks(data: FilePath, table: FilePath, record: Record) -> dict[str, Batch]:
    """Neighbouring picks of one split make a stretch of line, in which every object must be listed."""
    if not record.objects:
        raise EcholithError("this network locates no objects, so it cannot learn from picks. Give a corpus.")
    survey = read(data)
    measured, distance = record.inputs.from_signals(survey), distance_along_line(survey)
    assert distance is not None
    rows = read_table(table, ("object", "time_ns"), (*PLACES[:1], *PLACES[2:], "trace", "split"))
    if len(rows) > MOST_PICKS:
        raise EcholithError(f"{table}: over the limit of {MOST_PICKS} picks. Use a part of the line.")
    picks = []
    for line, row in rows:
        try:
            picks.append(_pick(row, line, record, measured, distance))
        except EcholithError as fault:
            raise EcholithError(f"{table}, line {line}: {fault}") from None
    picks.sort(key=lambda pick: pick.place[1])
    objects = torch.tensor([pick.place for pick in picks if not math.isnan(pick.place[0])])
    objects, contents = objects.view(-1, OBJECT_FIELDS).float(), _contents(record)

    scans: dict[str, list[Batch]] = {}
    signals, width, free = measured.signals[0], record.inputs.shape[0], 0
    for split, group in groupby(picks, lambda pick: pick.split):
        stretch = list(group)
        first = max(round(stretch[0].place[1]) - MARGIN, free)
        free = min(round(stretch[-1].place[1]) + MARGIN + 1, len(signals))
        if free - first < width:
            length = width * distance[-1] / len(signals)
            raise EcholithError(
                f"{table}, line {stretch[0].line}: the stretch of `{split}` that starts here is shorter than "
                f"the network's {length:.2g} m. Lengthen it with picks, or a row whose object is {NOTHING}."
            )
        count = math.ceil((free - first - width) / width * OVERLAP.get(split, 1)) + 1
        for start in np.linspace(first, free - width, count).round().astype(int):
            scans.setdefault(split, []).append(_scan(signals, objects, int(start), width, contents))
    if "train" not in scans:
        raise EcholithError(f"{table}: no row is for training. List the objects in a stretch of the line.")
    return {split: Batch.join(*scans[split]) for split in SPLITS if split in scans}


def _pick(row: Row, line: int, record: Record, measured: Measured, distance: Array) -> _Pick:
    name = among(row.get("object", ""), (*record.objects, NOTHING))
    numbers, traces = np.array([_number(row, column) for column in PLACES]), np.arange(len(distance))
    if math.isnan(numbers[0]):
        numbers[0] = np.interp(_number(row, "trace"), traces, distance, math.inf, math.inf)
    slack = distance[-1] / len(distance)
    if not -slack <= numbers[0] <= distance[-1] + slack:
        raise EcholithError(f"give a distance_m from 0 to {distance[-1]:.3g}, or a trace up to {traces[-1]}.")
    along = np.interp(measured.rows, traces, distance)
    numbers[::2] = np.interp(numbers[::2], along, np.arange(len(along)))
    numbers[1::2] = (1e-9 * numbers[1::2] - measured.start) / measured.interval
    if name in record.objects and not 0 <= numbers[1] < record.inputs.shape[-1]:
        stop = measured.start + measured.interval * record.inputs.shape[-1]
        raise EcholithError(
            f"give a time_ns in the network's window, {1e9 * measured.start:.3g} to {1e9 * stop:.3g}."
        )
    if np.isnan(numbers[2:]).any():
        numbers[2:] = np.nan
    kind = record.objects.index(name) if name in record.objects else math.nan
    return _Pick((kind, *numbers.tolist()), among(row.get("split", "train"), SPLITS), line)


def _number(row: Row, column: str) -> float:
    try:
        return float(row.get(column, "nan"))
    except ValueError:
        raise EcholithError(f"{column} is {row[column]!r:.40}. Give a plain number.") from None


def _contents(record: Record) -> list[set[int]]:
    """The kinds of object in each class, as the run's recipe draws them."""
    recipe, contents = Recipe.from_json(record.recipe), [set[int]() for _ in record.classes]
    for draw in map(recipe.draw, range(min(recipe.count, DRAWS))):
        names = {found.name for found in objects_of(draw.scene)} & set(record.objects)
        contents[record.classes.index(draw.label)] |= set(map(record.objects.index, names))
    return contents


def _scan(
    signals: torch.Tensor, objects: torch.Tensor, start: int, width: int, contents: list[set[int]]
) -> Batch:
    """Its class is the one whose kinds of object are most like those in it."""
    places = objects[(objects[:, 1] > start - MARGIN) & (objects[:, 1] < start + width + MARGIN)]
    places[:, 1::2] -= start
    kinds = set(places[:, 0].int().tolist())
    label = min(range(len(contents)), key=lambda number: len(contents[number] ^ kinds))
    places = torch.cat([places, torch.full((1, OBJECT_FIELDS), torch.nan)])
    return Batch(signals[None, start : start + width], torch.tensor([label]), places[None])
