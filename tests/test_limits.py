"""docs/limits.md says what the code does."""

import re
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from input_files import echolith
from oversized import CASES, SCENE

from echolith import scenes, sim
from echolith.datasets.recipes import formulas, parsing, recipe, template
from echolith.scenes import arrays, disk, memory, scene, surveys, tables, yaml_values
from echolith.scenes.fmcw import radar, room
from echolith.scenes.fmcw import scene as fmcw
from echolith.scenes.gprmax import lines, materials, stations, waveforms
from echolith.scenes.shots import places_of
from echolith.sim import estimate


def largest(model, field):
    return int(re.search(r"'(?:maximum|le)': (\d+)", str(model.model_json_schema()["properties"][field]))[1])


def test_the_page_gives_each_limit_of_the_code():
    page = (Path(__file__).parents[1] / "docs" / "limits.md").read_text("utf-8")
    rows = re.findall(
        r"^\| (.+) \| (.+) \|$", page.split("| Of | At most |")[1].split("\n\n")[0], re.MULTILINE
    )
    stated = {name: list(map(int, re.findall(r"\d+", text.replace(",", "")))) for name, text in rows}
    assert stated == {
        "A text file": [disk.MAX_TEXT_BYTES >> 20],
        "An instrument's text header": [disk.MAX_HEADER_BYTES >> 20],
        "YAML": [yaml_values.MAX_VALUES, yaml_values.MAX_DEPTH],
        "A packed array in a scene": [arrays.MAX_BYTES >> 30],
        "A table": [tables.MAX_ROWS, waveforms.MAX_COLUMNS],
        "A gprMax model, with its includes": [disk.MAX_TEXT_BYTES >> 20, lines.MAX_LINES, lines.MAX_WORDS],
        "Its includes": [lines.MAX_INCLUDES, lines.MAX_INCLUDE_DEPTH],
        "Its parts": [stations.MAX_RECEIVERS, materials.MAX_MATERIALS, materials.MAX_BINS],
        "A GPR scene": [scene.MAX_LAYERS, largest(scenes.RebarRow, "count"), scene.MAX_BARS],
        "A survey": [surveys.MAX_TRACES, surveys.MAX_RECORDS],
        "A trace": [largest(scenes.Record, "samples"), estimate.MAX_STEPS],
        "Cells, results, and a file of signals": [],
        "The arrays of an HDF5 or netCDF file": [memory.MAX_EXPANSION, memory.HARMLESS_BYTES >> 20],
        "An FMCW scene": [fmcw.MAX_PEOPLE, fmcw.MAX_REFLECTORS, room.MAX_ITEMS],
        "An FMCW recording": [largest(fmcw.Frames, "frames"), fmcw.MAX_SECONDS // 3600],
        "An FMCW frame": [radar.MAX_ROWS, radar.MAX_FRAME_SAMPLES],
        "A recipe": [recipe.MAX_CLASSES, parsing.MAX_VARIABLES, largest(recipe.Settings, "count")],
        "One of its examples": [template.MAX_OBJECTS, template.MAX_DRAWN],
        "A formula": [formulas.MAX_LENGTH, formulas.MAX_DEPTH],
    }


@pytest.mark.skipif(sys.platform == "win32", reason="a hole in a file would fill the disk")
@pytest.mark.parametrize("name", CASES)
def test_an_input_past_a_limit_is_refused_by_name(tmp_path, name):
    result = echolith(*CASES[name].write(tmp_path))
    for path in tmp_path.iterdir():
        path.unlink()  # They are large, and pytest keeps its folders.
    assert result.exit_code == 2
    assert re.search(CASES[name].words, result.output)


def test_checking_a_long_survey_keeps_only_its_places():
    long = scenes.from_dict(SCENE | {"survey": {"kind": "line", "step": 1e-4, "traces": 100_000}})
    sim.check(scenes.from_dict(SCENE))
    tracemalloc.start()
    try:
        sim.check(long.replace(record={"window": 6e-9, "samples": 64}))
        assert tracemalloc.get_traced_memory()[1] < 400 * long.traces
    finally:
        tracemalloc.stop()


HOLE = {"x": 0, "start": 0.1, "step": 0.3, "count": 3}
STATIONS = {"sources": [{"x": 0.1, "frequency": 1e9}], "receivers": [{"x": 0.2}, {"x": 0.3, "depth": 1}]}


@pytest.mark.parametrize(
    "survey",
    [
        {"kind": "line", "start": 0.1, "step": 0.07, "traces": 5},
        {"kind": "area", "step": 0.1, "points": 3, "line_step": 0.3, "lines": 2},
        {"kind": "cmp", "x": 1, "step": 0.1, "traces": 4},
        {"kind": "crosshole", "sources": HOLE, "receivers": HOLE | {"x": 2}},
        {"kind": "free", "shots": [{"source": {"x": x}, "receivers": [{"x": 2}]} for x in (0, 1)]},
        {"kind": "rig", **STATIONS, "source_step": [0.1, 0, 0.2], "traces": 3, "skip": 2},
    ],
    ids=lambda survey: survey["kind"],
)
def test_all_the_places_at_once_are_those_of_each_shot(survey):
    antenna = None if survey["kind"] == "rig" else SCENE["antenna"] | {"channels": [[0.1, 0.2]]}
    built = scenes.from_dict(SCENE | {"survey": survey, "antenna": antenna})
    each = [built.shot(trace) for trace in range(built.traces)]
    assert list(built.shots()[1:]) == each[1:]
    assert np.array_equal(built.shots().places, [places_of(shot) for shot in each])
