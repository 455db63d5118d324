"""An input just past each limit of docs/limits.md, or far past it where a small file can ask for much."""

import base64
import json
import os
import zlib
from typing import NamedTuple

import h5py
import instrument_files
from input_files import SAMPLES, varied

SCENE = {
    "ground": [{"material": "concrete"}],
    "targets": [{"kind": "rebar", "x": 0.3, "depth": 0.15, "diameter": 0.016}],
    "antenna": {"frequency": 1e9, "offset": 0.1, "height": 0.01},
    "survey": {"kind": "line", "step": 0.025, "traces": 60},
    "record": {"window": 12e-9},
}
BOX = "#box: 0 0 0 0.1 0.1 0.005 slab\n"
ROW = {"kind": "rebar_row", "x": 0, "depth": 0.1, "diameter": 0.01, "spacing": 0.1, "count": 10_000}
HOLE = {"x": 0, "start": 0, "step": 0.001, "count": 10_000}
MILLION_TRACES = SCENE["survey"] | {"traces": 10**6}


class Case(NamedTuple):
    """`write` fills a folder and returns the command's arguments. `words` are in the refusal."""

    write: object
    words: str


def text(make, name="a.yaml"):
    def write(folder):
        (folder / name).write_text(make())
        return ["check", folder / name]

    return write


def scene(**changes):
    return text(lambda: json.dumps(SCENE | changes))


def fmcw(**changes):
    return text(lambda: json.dumps({"kind": "fmcw", "radar": "bgt60tr13c"} | changes))


def recipe(**changes):
    return lambda folder: ["generate", scene(**changes)(folder)[1], "-o", folder / "out.zarr"]


def model(make, changes=(), flags=(), **files):
    def write(folder):
        for name, content in files.items():
            (folder / name).write_text(content())
        return ["simulate", varied(folder, make(), changes), *flags]

    return write


def grown(build, name, grows, size):
    """The added bytes are a hole in the file, and take no room on the disk."""

    def write(folder):
        build(folder / name)
        os.truncate(folder / grows, size)
        return ["convert", folder / name, folder / "out.nc"]

    return write


def declared(name, array):
    def write(folder):
        (folder / name).write_bytes((SAMPLES.parent / "signals_v1.nc").read_bytes())
        with h5py.File(folder / name, "r+") as file:
            file.attrs["dx_dy_dz"] = [0.005] * 3
            file.create_dataset(array, (1000, 1000, 1000), "i2", chunks=True)
        if array == "data":
            return model(lambda: f"#geometry_objects_read: 0 0 0 {name} none")(folder)
        return ["convert", folder / name, folder / "out.zarr"]

    return write


def nested_includes(folder):
    for level in range(41):
        (folder / f"{level}.txt").write_text(f"#include_file: {level + 1}.txt")
    return model(lambda: "#include_file: 0.txt")(folder)


def nested_json(folder):
    array = instrument_files.infineon(folder / "radar.npy")
    (folder / "config.json").write_text("[" * 10**6)
    return ["convert", array, folder / "out.nc"]


def doubling(pattern, levels=40):
    return {f"v{n}": [pattern.format(n - 1) if n else 0] * 2 for n in range(levels)}


def repeated(inside):
    return [{"repeat": 2000, "kind": "polygon", "points": inside}]


PACKED = {
    "shape": [10**5] * 2,
    "dtype": "<f8",
    "zlib": base64.b64encode(zlib.compress(bytes(10**6))).decode(),
}
ALIASES = "\n".join(f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else '0'] * 10)}]" for n in range(9))
CASES = {
    "text size": Case(text(lambda: "#" * (33 << 20)), "limit of 32 MB"),
    "YAML values": Case(text(lambda: f"a: [{'1, ' * 10**7}]"), "limit of 1000000 values"),
    "YAML values without commas": Case(text(lambda: "- - - - - - a\n" * 10**6), "limit of 1000000 values"),
    "YAML nesting": Case(text(lambda: "[" * 10**7), "limit of 40 levels"),
    "YAML aliases": Case(text(lambda: ALIASES), "each use of an alias"),
    "YAML aliases of text": Case(
        text(lambda: f"a: &a {'x' * 10**6}\nb: [{'*a, ' * 40}]"), "each use of an alias"
    ),
    "packed array": Case(
        scene(targets=[{"kind": "array", "permittivity": PACKED, "spacing": 1}]), "limit of 4 GB"
    ),
    "bars": Case(scene(targets=[ROW] * 11), "limit of 100000 bars"),
    "layers": Case(scene(ground=[{"material": "ice", "thickness": 0.001}] * 1001), "1000 at most"),
    "traces": Case(scene(survey=SCENE["survey"] | {"traces": 10**6 + 1}), "1000000"),
    "records": Case(
        scene(survey={"kind": "crosshole", "sources": HOLE, "receivers": HOLE}), "2000000 records"
    ),
    "samples": Case(scene(record={"window": 12e-9, "samples": 10**7 + 1}), "10000000"),
    "cells": Case(scene(dimensions=3, grid={"cell": 1e-5}), "of memory"),
    "steps": Case(scene(grid={"courant": 1e-5}), "time steps, over the limit"),
    "steps of a million traces": Case(
        scene(survey=MILLION_TRACES, grid={"courant": 1e-5}), "time steps, over"
    ),
    "results of a million traces": Case(
        scene(survey=MILLION_TRACES, record={"window": 12e-9, "samples": 10**7}), "of memory"
    ),
    "people": Case(fmcw(people=[{}] * 101), "100 at most"),
    "reflectors": Case(fmcw(reflectors=[{"range": 1}] * 10_001), "10000 at most"),
    "fans": Case(fmcw(room={"size": [4, 5, 3], "fans": [{"position": [1, 1, 1]}] * 201}), "200 at most"),
    "frames": Case(fmcw(record={"frames": 10**7 + 1}), "10000000"),
    "hours": Case(fmcw(people=[{}], record={"frames": 10**7}), "a day at most"),
    "chirps": Case(
        fmcw(radar={"preset": "bgt60tr13c", "chirps": 1e5, "frame_interval": 1e3}), "65536 chirps"
    ),
    "examples": Case(recipe(count=10**9 + 1), "1000000000"),
    "formula nesting": Case(recipe(variables={"a": f"= {'-' * 490}1"}), "limit of 100 levels"),
    "bars in a row": Case(scene(targets=[ROW | {"count": 10_001}]), "10000"),
    "classes": Case(recipe(classes={f"c{n}": None for n in range(1001)}), "1 to 1000"),
    "variables": Case(recipe(variables={f"v{n}": 1 for n in range(101)}), "up to 100 variables"),
    "doubling variables": Case(recipe(variables=doubling("= v{}")), "limit of 250000 values"),
    "formula": Case(recipe(variables={"a": "= " + "1 + " * 200 + "1"}), "limit of 500 characters"),
    "repeat": Case(recipe(targets=[{"repeat": 10**9, **SCENE["targets"][0]}]), "limit of 2000"),
    "nested repeats": Case(recipe(targets=repeated(repeated(repeated([0, 0])))), "limit of 250000 values"),
    "gprMax lines": Case(
        model(lambda: f"{BOX * 499_000}#include_file: b", b=lambda: "\n" * 1000), "500000 lines"
    ),
    "lines for gprMax itself": Case(
        model(lambda: "ab\f" * 10**7, flags=["--engine", "gprmax"]), "500000 lines"
    ),
    "gprMax size": Case(model(lambda: "#include_file: b\n" * 999, b=lambda: "a" * (30 << 20)), "or 32 MB"),
    "gprMax line": Case(model(lambda: "#rx: " + "10 " * 10**7), "10000 values on a line"),
    "includes": Case(model(lambda: "#include_file: b\n" * 1001, b=str), "limit of 1000 includes"),
    "nested includes": Case(nested_includes, "40 within one another"),
    "receivers": Case(model(lambda: "#rx: 0.2 0.2 0\n" * 100_000), "limit of 100000 receivers"),
    "materials": Case(model(lambda: "#material: 3 0 1 0 a\n" * 65_000), "limit of 65000 materials"),
    "soil bins": Case(
        model(
            lambda: (
                "#soil_peplinski: 0.5 0.3 1.8 2.66 0.02 0.1 loam\n"
                "#fractal_box: 0 0 0 0.4 0.08 0.005 1.5 1 1 1 1e9 loam soil 1"
            )
        ),
        "limit of 1000",
    ),
    "gprMax cells": Case(model(str, {"#domain: 0.40 0.30 0.005": "#domain: 400 300 50"}), "of memory"),
    "gprMax steps": Case(model(str, {"4e-9": "2e-4"}), "time steps, over the limit|of memory"),
    "gprMax traces": Case(model(str, flags=["-n", 10**6 + 1]), "1000000"),
    "table rows": Case(
        model(lambda: "#study: gpr b", b=lambda: "1,a\n" * 8_000_000), "limit of 1000000 rows"
    ),
    "table columns": Case(model(lambda: "#excitation_file: b", b=lambda: "ab " * 10**7), "10000 columns"),
    "header size": Case(grown(instrument_files.mala, "a.rd3", "a.rad", 2 << 20), "limit of 1 MB"),
    "JSON nesting": Case(nested_json, "nested too deeply"),
    "survey size": Case(grown(instrument_files.dzt, "a.dzt", "a.dzt", 1 << 40), "of memory"),
    "declared voxels": Case(declared("a.h5", "data"), "never written"),
    "declared signals": Case(declared("a.nc", "more"), "never written"),
}
