"""A row for each command. One that only calls a function stands for that function too."""

import sys
from collections.abc import Mapping

from timing import ECHOLITH

from .inputs import EPOCHS, ITERATIONS, STEPS, TWINS
from .row import Process, Row, fresh, given, number, remade

LINE, MODEL, SURVEY, FRAMES = (given(f"{name}_file") for name in ("line", "model", "survey", "frames"))
TRACES, SCANS, PEOPLE, RUN = map(given, ("traces", "scans", "people", "trained"))
STEPS_OF_A_SURVEY = ("--time-zero", "--dewow", "--band-pass", "2e8", "2e9", "--remove-background", "--gain")
EPOCH_COUNT = ("--epochs", EPOCHS)


def importing(modules: str) -> dict[str, Process]:
    return {f"importing {modules}": Process(sys.executable, "-c", f"import {modules}")}


def command(
    words: str, kind: str, *arguments: object, covers: str = "", peers: Mapping[str, Process] = {}
) -> Row:
    """The first of `words` is the command, and the rest tell its rows apart."""
    return Row(words, kind, Process(ECHOLITH, words.split()[0], *arguments), tuple(covers.split()), peers)


ROWS = [
    command("--help", "none", peers={"Python's start": Process(sys.executable, "-c", "pass")}),
    command("check", "line", LINE, peers=importing("numpy, pydantic")),
    command("check a recipe", "traces", given("traces_recipe")),
    command("check --converge", "line", LINE, "--converge", covers="sim.converge"),
    command("simulate 2D to .nc", "line", LINE, "-o", fresh(".nc"), covers="datasets.simulate_file"),
    command("simulate 3D to .nc", "volume", given("volume_file"), "-o", fresh(".nc")),
    command("simulate .in to .h5", "model", MODEL, "-n", number("model"), "-o", fresh(".h5")),
    command("simulate FMCW to .nc", "room", given("room_file"), "-o", remade("frames.nc")),
    command(
        "compare with gprMax",
        "shot",
        given("shot_file"),
        "--engine",
        "gprmax",
        "-o",
        fresh(".png"),
        covers="datasets.compare",
    ),
    command("convert .in to .yaml", "model", MODEL, fresh(".yaml")),
    command(
        "convert DZT to .nc",
        "survey",
        *(SURVEY, fresh(".nc")),
        covers="datasets.convert",
        peers=importing("xarray, h5netcdf"),
    ),
    command("convert DZT to .sgy", "survey", SURVEY, fresh(".sgy")),
    command("process in five steps", "survey", SURVEY, *STEPS_OF_A_SURVEY, "-o", fresh(".zarr")),
    command("process FMCW", "room", FRAMES, "-o", fresh(".nc")),
    command("calibrate", "survey", SURVEY, "--offset", "8cm", "--height", "15mm", "-o", fresh(".yaml")),
    command("calibrate FMCW", "room", FRAMES, "-o", fresh(".yaml"), covers="datasets.calibrate_recording"),
    command(
        "generate traces",
        "traces",
        given("traces_recipe"),
        "-o",
        remade("traces.zarr"),
        covers="datasets.generate",
    ),
    command("generate B-scans", "scans", given("scans_recipe"), "-o", remade("scans.zarr")),
    command(
        "generate people",
        "people",
        "people",
        "--count",
        number("people"),
        "--seed",
        77,
        "-o",
        remade("people.zarr"),
    ),
    command("export", "scans", SCANS, "-o", fresh(), covers="datasets.export_boxes"),
    command("plot a scene", "line", LINE, "-o", fresh(".png"), peers=importing("matplotlib.figure")),
    command("plot a survey", "survey", SURVEY, "-o", fresh(".png"), covers="datasets.plot"),
    command("plot a corpus", "traces", TRACES, "-o", fresh(".png")),
    command(
        "train on traces",
        "traces",
        *(TRACES, *EPOCH_COUNT, "-o", remade("run")),
        covers="guidance.train",
        peers=importing("torch"),
    ),
    command("train on B-scans", "scans", SCANS, *EPOCH_COUNT, "-o", fresh()),
    command("train on people", "people", PEOPLE, *EPOCH_COUNT, "-o", fresh()),
    command("train with captions", "people", PEOPLE, *EPOCH_COUNT, "--captions", "-o", fresh()),
    command("train with a tree", "none", TRACES, *EPOCH_COUNT, "--tree", 0.01, "-o", fresh()),
    command("predict a corpus", "traces", RUN, TRACES, "-o", fresh(".csv"), covers="guidance.predict_file"),
    command("predict a survey", "survey", RUN, SURVEY, "-o", fresh(".csv")),
    command(
        "explain", "traces", RUN, TRACES, "--export", "-o", remade("explained"), covers="guidance.explain"
    ),
    command(
        "finetune",
        "traces",
        *(RUN, TRACES, "--twins", TWINS, "--steps", STEPS, "-o", fresh()),
        covers="guidance.finetune",
    ),
    command(
        "invert",
        "panel",
        *(given("panel_file"), "--iterations", ITERATIONS, "--shots", number("panel")),
        *("-o", remade("inverted")),
        covers="inversion.invert",
    ),
]
