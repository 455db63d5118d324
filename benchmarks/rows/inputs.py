"""The inputs of the table, at two sizes. Each is made when first asked for, and files are kept."""

import shutil
import struct
import subprocess
from collections.abc import Callable
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from timing import ECHOLITH

from echolith import datasets, guidance, inversion, scenes, sim
from echolith.scenes.documents import write_yaml

SAMPLES, WINDOW, SPACING = 512, 16e-9, 0.02  # of the survey
EPOCHS, ITERATIONS, STEPS, TWINS = 2, 1, 20, 150


class Size(NamedTuple):
    """`large` is ten times the usual size."""

    what: str
    small: int
    large: int


SIZES = {
    "line": Size("traces of a 2D scene, with a bar or a void for every six", 6, 600),
    "volume": Size("traces of a 3D scene", 1, 40),
    "model": Size("traces of a gprMax file of 750 x 125 cells, with a cylinder for every six", 6, 600),
    "shot": Size("traces of a 2D scene with one bar", 1, 10),
    "film": Size("snapshots", 5, 500),
    "survey": Size("traces of 512 samples in a DZT file", 200, 50_000),
    "room": Size("FMCW frames of two people in a room", 12, 1200),
    "traces": Size("examples of a corpus of 1D traces", 160, 26_800),
    "scans": Size("examples of a corpus of 24-trace B-scans", 6, 600),
    "people": Size("examples of a corpus of FMCW images, whose usual 13,440 would take too long", 96, 1344),
    "panel": Size("shots of a crosshole panel with 12 receivers", 2, 50),
    "grid": Size("nodes of a square grid", 2500, 400_000),
    "stretch": Size("traces of that survey, of which all would take too long", 20, 5000),
    "cells": Size("cells of a square grid for the method of moments", 256, 23_104),
    "array": Size("elements of a coded array", 8, 320),
    "none": Size("", 1, 1),
}
GROUND = [
    {"material": {"permittivity": 5.5, "conductivity": 0.008}, "thickness": 0.27},
    {"material": "moist_ground"},
]
ANTENNA = {"frequency": 8e8, "offset": 0.08, "height": 0.015}
GAP = {"kind": "void", "shape": "rectangle", "x": 0, "width": 4, "height": {"uniform": [0.02, 0.06]}}
TRACES = {
    "version": 1,
    "dimensions": 1,
    "variables": {"thickness": {"uniform": [0.2, 0.35]}},
    "ground": [
        {"material": {"permittivity": {"uniform": [4, 8]}, "conductivity": 0.01}, "thickness": "= thickness"},
        {"material": {"permittivity": {"uniform": [11, 16]}}},
    ],
    "antenna": {"frequency": 7e8},
    "record": {"window": 13e-9, "samples": 256},
    "grid": {"accuracy": "draft"},
    "instrument": {"noise": 0.01, "time_zero": {"uniform": [-1e-10, 1e-10]}},
    "classes": {
        "sound": None,
        "dry": {"targets": [GAP | {"cover": "= thickness"}]},
        "wet": {"targets": [GAP | {"cover": "= thickness", "fill": "wet_sand"}]},
    },
    "labels": {"interface": 1, "echoes": False},
}
BAR = {"kind": "rebar", "x": {"uniform": [0.25, 0.9]}, "cover": {"uniform": [0.15, 0.3]}, "diameter": 0.03}
SCANS = {
    "version": 1,
    "ground": [{"material": {"permittivity": {"uniform": [4, 7]}}}],
    "antenna": {"frequency": 4.5e8, "offset": 0.12, "height": 0.02},
    "survey": {"kind": "line", "step": 0.05, "traces": 24},
    "record": {"window": 13e-9, "samples": 64},
    "grid": {"accuracy": "draft"},
    "instrument": {"noise": 0.003},
    "classes": {"plain": None, "bar": {"weight": 3, "targets": [BAR]}},
}
MODEL = """#domain: 3 0.5 0.004
#dx_dy_dz: 0.004 0.004 0.004
#time_window: 7e-9
#material: 4.5 0.004 1 0 fill
#waveform: ricker 1 8e8 pulse
#hertzian_dipole: z 0.2 0.42 0 pulse
#rx: 0.26 0.42 0
#src_steps: 0.004 0 0
#rx_steps: 0.004 0 0
#box: 0 0 0 3 0.4 0.004 fill
"""


def kept(name: str) -> Callable[[Callable[["Inputs", Path], object]], Any]:
    """A file or folder, which the method writes unless a row or an earlier run has."""

    def decorate(write: Callable[["Inputs", Path], object]) -> Any:
        def path(self: "Inputs") -> Path:
            if not (self.folder / name).exists():
                write(self, self.folder / name)
            return self.folder / name

        return property(path)

    return decorate


def run(*arguments: object) -> None:
    subprocess.run([ECHOLITH, *map(str, arguments)], check=True, capture_output=True)


class Inputs:
    def __init__(self, folder: Path, size: str) -> None:
        self.folder, self.scratch, self._names = folder / size, folder / size / "scratch", count()
        self.count = {kind: getattr(sizes, size) for kind, sizes in SIZES.items()}
        self.clear()

    def clear(self) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        self.scratch.mkdir(parents=True)

    def fresh(self, suffix: str) -> Path:
        return self.scratch / f"{next(self._names)}{suffix}"

    def remade(self, name: str) -> Path:
        """Where a row is to write an input of later rows."""
        path = self.folder / name
        shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink(missing_ok=True)
        return path

    def noise(self, *shape: int) -> np.ndarray:
        return np.random.default_rng(7).standard_normal(shape, np.float32)

    @cached_property
    def line(self) -> scenes.Scene:
        places = np.random.default_rng(1).uniform([0, 0.07], [0.05, 0.2], (self.count["line"] // 6, 2))
        targets = [
            {"kind": "void" if n % 3 == 2 else "rebar", "x": 0.18 * n + x, "depth": depth, "diameter": 0.022}
            for n, (x, depth) in enumerate(places.tolist())
        ]
        survey = {"kind": "line", "step": 0.03, "traces": self.count["line"]}
        return scenes.Scene(
            ground=GROUND, targets=targets, antenna=ANTENNA, survey=survey, record={"window": 9e-9}
        )

    @kept("line.yaml")
    def line_file(self, path: Path) -> None:
        scenes.save(self.line, path)

    @kept("volume.yaml")
    def volume_file(self, path: Path) -> None:
        ball = {"kind": "sphere", "x": 0.2, "depth": 0.12, "diameter": 0.07, "material": "air"}
        survey = {"kind": "line", "step": 0.02, "traces": self.count["volume"]}
        scene = self.line.replace(dimensions=3, targets=[ball], survey=survey, record={"window": 5e-9})
        scenes.save(scene, path)

    @kept("model.in")
    def model_file(self, path: Path) -> None:
        places = np.linspace(0.3, 2.7, self.count["model"] // 6)
        path.write_text(MODEL + "".join(f"#cylinder: {x} 0.25 0 {x} 0.25 0.004 0.009 pec\n" for x in places))

    @cached_property
    def shot(self) -> scenes.Scene:
        survey = {"kind": "line", "step": 0.03, "traces": self.count["shot"]}
        return self.line.replace(targets=self.line.targets[:1], survey=survey, record={"window": 5e-9})

    @kept("shot.yaml")
    def shot_file(self, path: Path) -> None:
        scenes.save(self.shot, path)

    @cached_property
    def comparison(self) -> xr.Dataset:
        return datasets.compare(self.shot, ["gprmax"])

    @cached_property
    def film(self) -> xr.Dataset:
        return sim.simulate(sim.filmed(self.shot, 0, self.count["film"]))

    @kept("survey.DZT")
    def survey_file(self, path: Path) -> None:
        """A simulated stretch, repeated with fresh noise."""
        line = self.line.replace(
            targets=self.line.targets[:1],
            survey={"kind": "line", "start": -0.5, "step": SPACING, "traces": 50},
            record={"window": WINDOW, "samples": SAMPLES},
        )
        stretch = sim.record(line).signal[:, 0]
        counts = np.resize(20_000 * stretch / np.abs(stretch).max(), (self.count["survey"], SAMPLES))
        counts += 32768 + 40 * self.noise(*counts.shape)
        fields = (1024, SAMPLES, 16, 0, 1 / SPACING, 0, WINDOW * 1e9, 1, 5.5, b"800MHz")
        header = struct.pack("<2x3H2x2f4x2f22xHf40x14s", *fields)
        path.write_bytes(header.ljust(1024, b"\0") + counts.astype("<u2").tobytes())

    @cached_property
    def survey(self) -> xr.Dataset:
        return datasets.read(self.survey_file)

    @cached_property
    def samples(self) -> np.ndarray:
        return datasets.amplitudes(self.survey).signal.values[:, 0]

    @property
    def stretch(self) -> xr.Dataset:
        return self.survey.isel(trace=slice(self.count["stretch"]))

    def survey_as(self, suffix: str) -> Path:
        if not (path := self.folder / f"survey{suffix}").exists():
            datasets.write(self.survey, path)
        return path

    @cached_property
    def calibration(self) -> Any:
        return datasets.calibrate(self.survey, offset=0.08, height=0.015)

    @kept("panel.rd3")
    def mala_file(self, path: Path) -> None:
        (self.samples // 2).astype("<i2").tofile(path)
        path.with_suffix(".rad").write_text(f"SAMPLES:{SAMPLES}\nFREQUENCY:{SAMPLES / WINDOW / 1e6}\n")
        firsts = range(0, len(self.samples), 100)
        path.with_suffix(".tlf").write_text("".join(f"{n} {n + 99} 0 9.9 {n / 1000}\n" for n in firsts))

    @cached_property
    def room(self) -> scenes.FmcwScene:
        return scenes.FmcwScene(
            radar={"preset": "bgt60tr13c", "position": [2, 0.1, 1.5]},
            room={"size": [4.5, 5.5, 2.8], "clutter": 12},
            people=[{"activity": "walking", "speed": 1.1}, {"activity": "sitting", "position": [3, 3.5]}],
            record={"frames": self.count["room"]},
        )

    @kept("room.yaml")
    def room_file(self, path: Path) -> None:
        scenes.save(self.room, path)

    @kept("frames.nc")
    def frames_file(self, path: Path) -> None:
        run("simulate", self.room_file, "-o", path)

    @cached_property
    def frames(self) -> xr.Dataset:
        return datasets.read(self.frames_file)

    @kept("traces.yaml")
    def traces_recipe(self, path: Path) -> None:
        write_yaml(TRACES | {"count": self.count["traces"]}, path)

    @kept("traces.zarr")
    def traces(self, path: Path) -> None:
        run("generate", self.traces_recipe, "-o", path)

    @kept("scans.yaml")
    def scans_recipe(self, path: Path) -> None:
        write_yaml(SCANS | {"count": self.count["scans"]}, path)

    @kept("scans.zarr")
    def scans(self, path: Path) -> None:
        run("generate", self.scans_recipe, "-o", path)

    @kept("people.zarr")
    def people(self, path: Path) -> None:
        run("generate", "people", "--count", self.count["people"], "--seed", 77, "-o", path)

    @kept("run")
    def trained(self, path: Path) -> None:
        run("train", self.traces, "--epochs", EPOCHS, "-o", path)

    @cached_property
    def run(self) -> Any:
        return guidance.load_run(self.trained)

    @kept("explained")
    def explained(self, path: Path) -> None:
        run("explain", self.trained, self.traces, "--export", "-o", path)

    @cached_property
    def elements(self) -> np.ndarray:
        return np.maximum(self.noise(self.count["traces"], 256), 0)

    @cached_property
    def evidence(self) -> Any:
        return guidance.Evidence.from_head(self.noise(4, 256), np.zeros(4), self.elements)

    @cached_property
    def labels(self) -> np.ndarray:
        return np.arange(self.count["traces"]) % 4

    @kept("panel.nc")
    def panel_file(self, path: Path) -> None:
        lens = {"kind": "ellipsoid", "x": 1.4, "depth": 2.2, "width": 1.2, "height": 0.7, "material": "shale"}
        shots = self.count["panel"]
        survey = {
            "kind": "crosshole",
            "sources": {"x": 0, "start": 1, "step": 2.5 / (shots - 1), "count": shots},
            "receivers": {"x": 2.6, "start": 0.8, "step": 0.25, "count": 12},
        }
        scene = scenes.Scene(
            ground=[{"material": "limestone"}],
            targets=[lens],
            antenna={"frequency": 1.2e8},
            survey=survey,
            record={"window": 55e-9},
        )
        datasets.write(sim.simulate(scene), path)

    @kept("inverted")
    def inverted(self, path: Path) -> None:
        run("invert", self.panel_file, "--iterations", ITERATIONS, "--shots", self.count["panel"], "-o", path)

    @cached_property
    def inverted_model(self) -> xr.Dataset:
        return inversion.open_model(self.inverted)

    @cached_property
    def moments(self) -> Any:
        side = round(self.count["cells"] ** 0.5)
        return sim.Moments((side, side), 0.2 / side, 2e9)

    @property
    def side(self) -> int:
        return round(self.count["grid"] ** 0.5)
