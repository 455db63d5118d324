"""A row for each public function that no command stands for, and for the classes that do work."""

import io
import json
import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
import xarray as xr
import yaml
from matplotlib.figure import Figure
from scipy import fft, ndimage, signal

from echolith import datasets, guidance, inversion, scenes, sim
from echolith.inversion.prior import fresh_examples

from .inputs import SAMPLES, WINDOW, Inputs
from .row import Call, Given, Row, fresh, given, number

LINE, SURVEY, FRAMES, VALUES, RUN = map(given, ("line", "survey", "frames", "samples", "run"))
TRACES, CALIBRATION, ELEMENTS = map(given, ("traces", "calibration", "elements"))
BEATS = Given(lambda inputs: inputs.frames.signal.values)
MOMENTS, WAVELET = given("moments"), Given(lambda inputs: datasets.find_wavelet(inputs.survey))
DISC = Given(lambda inputs: (np.hypot(*np.ix_(*inputs.moments.axes)) < 0.05) * (1.5 + 0j))
WAVE = Given(lambda inputs: inputs.moments.incident([[0.7, 0.0]]))
ARRAY = Given(lambda inputs: sim.CodedArray(0.008 * np.arange(inputs.count["array"]), 9e9))
CHAIN = [{"step": "dewow"}, {"step": "remove_background"}, {"step": "gain"}]
INSTRUMENT = scenes.Instrument(noise=0.01, time_jitter=1e-11, gain_jitter=0.01, bits=16)
COPY = {"NumPy copy": Call(np.copy, VALUES)}
FFT = {"SciPy FFT": Call(fft.rfft, VALUES)}
FFT_OF_FRAMES = {"SciPy 2D FFT": Call(fft.rfft2, BEATS)}
RUNNING_MEAN = {"SciPy running mean": Call(ndimage.uniform_filter1d, VALUES, 81)}


def public(name: str) -> Any:
    package, function = name.rsplit(".", 1)
    return getattr(import_module(f"echolith.{package}"), function)


def row(
    words: str, kind: str, *arguments: object, then: Callable[[Any], object] | None = None, **keywords: Any
) -> Row:
    """The first of `words` is the function. `then` finishes the work of a result that is lazy."""
    name, peers = words.split()[0], keywords.pop("peers", {})

    def call(*arguments: object, **keywords: object) -> object:
        result = public(name)(*arguments, **keywords)
        return then(result) if then else result

    return Row(words, kind, Call(call, *arguments, **keywords), (name,), peers)


def drawn(figure: Figure) -> None:
    figure.savefig(io.BytesIO(), format="png")


def entered(context: Any) -> None:
    with context:
        pass


def first_thousand(dataset: Any) -> None:
    for index in np.random.default_rng(0).permutation(len(dataset))[:1000]:
        dataset[index]


def stored(values: np.ndarray, path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["signal"] = values
    with path.open("rb") as file:
        os.fsync(file.fileno())


def gradient(side: int) -> None:
    permittivity, middle = torch.full((side, side), 5.0, requires_grad=True), side * 0.003
    wavelet = torch.tensor(scenes.Pulse(frequency=9e8)(np.arange(1000) * 1.2e-11))
    places = {
        "sources": [[0.02, middle]],
        "receivers": [[[0.02, middle + 0.05], [2 * middle - 0.02, middle]]],
    }
    records = inversion.propagate(permittivity, 0.004, spacing=0.006, dt=1.2e-11, wavelet=wavelet, **places)
    records.square().sum().backward()


def briefly_fitted(network: Any) -> None:
    network.fit(steps=20)


def patterns(array: Any) -> tuple[np.ndarray, np.ndarray]:
    codes = array.random_codes(100)
    return codes, array.pattern(codes)


def learned_patterns(array: Any) -> None:
    guidance.PatternNetwork(array).fit(*patterns(array), steps=20)


def classifier(inputs: Inputs) -> torch.nn.Module:
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(256, 32), torch.nn.ReLU(), torch.nn.Linear(32, 3))


def without_prior(inputs: Inputs) -> Path:
    for path in inputs.trained.glob("prior*"):
        path.unlink()
    return inputs.trained


def survey_as(suffix: str) -> Given:
    return Given(lambda inputs: inputs.survey_as(suffix))


def axis(length: float) -> Given:
    return Given(lambda inputs: np.linspace(0, length, inputs.side))


SCENES = [
    row(
        "scenes.load",
        "line",
        given("line_file"),
        peers={
            "libyaml": Call(yaml.load, Given(lambda inputs: inputs.line_file.read_text()), yaml.CSafeLoader)
        },
    ),
    row("scenes.opened", "line", given("line_file"), then=entered),
    row("scenes.save", "line", LINE, fresh(".yaml")),
    row("scenes.to_dict", "line", LINE),
    row("scenes.from_dict", "line", Given(lambda inputs: scenes.to_dict(inputs.line))),
    row("scenes.from_json", "line", Given(lambda inputs: json.dumps(scenes.to_dict(inputs.line)))),
    row("scenes.plot_scene", "line", LINE, then=drawn),
    row("scenes.save_figure", "line", Given(lambda inputs: scenes.plot_scene(inputs.line)), fresh(".png")),
    row("scenes.examples", "none"),
    row("scenes.load_radar", "none", "bgt60tr13c"),
    row("scenes.material", "none", "wet_sand"),
    row("scenes.crim", "none", water=0.12, porosity=0.35),
    row("scenes.peplinski", "none", water=0.12, sand=0.5, clay=0.2),
    row("scenes.topp", "none", water=0.12),
    row("scenes.gprmax.read_model", "model", given("model_file"), number("model")),
    row("scenes.gprmax.read_models", "model", given("model_file"), number("model")),
    row("scenes.gprmax.check_for_gprmax", "model", given("model_file"), False),
]
SIM = [
    row("sim.check", "line", LINE),
    row("sim.simulate", "line", LINE),
    row("sim.simulate FMCW", "room", given("room")),
    row("sim.record", "shot", given("shot")),
    row("sim.filmed", "line", LINE),
    row("sim.animate", "film", given("film"), fresh(".gif")),
    row("sim.export_snapshots", "film", given("film"), fresh(".vtkhdf")),
    row("sim.export_geometry", "line", LINE, fresh(".vtkhdf")),
    row("sim.property_maps", "grid", LINE, axis(18), axis(0.5)),
    row("sim.apply_instrument", "survey", VALUES, WINDOW / SAMPLES, INSTRUMENT, 1, peers=FFT),
    row("sim.gpr_dataset", "survey", Given(lambda inputs: inputs.samples[:, None]), 1e-11, units="1"),
    Row("sim.Moments.total", "cells", Call(sim.Moments.total, MOMENTS, DISC, WAVE)),
]
FILES = [
    row(
        "datasets.read DZT",
        "survey",
        given("survey_file"),
        peers={"NumPy fromfile": Call(np.fromfile, given("survey_file"), "u2")},
    ),
    *(
        row(
            f"datasets.read {suffix}",
            "survey",
            survey_as(suffix),
            peers={"NumPy fromfile": Call(np.fromfile, survey_as(suffix), "u1")} if suffix != ".zarr" else {},
        )
        for suffix in (".nc", ".zarr", ".sgy", ".h5")
    ),
    *(
        row(
            f"datasets.write {suffix}",
            "survey",
            SURVEY,
            fresh(suffix),
            peers={"h5py, synced": Call(stored, given("survey.signal.values"), fresh(".h5"))},
        )
        for suffix in (".nc", ".zarr", ".sgy", ".h5")
    ),
    row("datasets.read_panel", "survey", given("mala_file"), 3.0),
    row("inversion.read_data", "panel", given("panel_file")),
]
PROCESSING = [
    row("datasets.amplitudes", "survey", SURVEY, peers=COPY),
    row("datasets.time_zero", "survey", SURVEY, peers=FFT),
    row("datasets.time_zero of each trace", "survey", SURVEY, each=True, peers=FFT),
    row("datasets.dewow", "survey", SURVEY, peers=RUNNING_MEAN),
    row(
        "datasets.band_pass",
        "survey",
        SURVEY,
        2e8,
        2e9,
        peers={
            "SciPy sosfiltfilt": Call(
                signal.sosfiltfilt,
                signal.butter(4, [2e8, 2e9], "band", fs=SAMPLES / WINDOW, output="sos"),
                VALUES,
            )
        },
    ),
    row(
        "datasets.resample in time",
        "survey",
        SURVEY,
        samples=300,
        peers={"SciPy resample": Call(signal.resample, VALUES, 300, axis=1)},
    ),
    row("datasets.resample along the line", "survey", SURVEY, spacing=0.05),
    row("datasets.remove_background", "survey", SURVEY, peers=COPY),
    row("datasets.remove_background by running median", "survey", SURVEY, "median", 101),
    row(
        "datasets.migrate",
        "survey",
        SURVEY,
        permittivity=5.5,
        peers={"SciPy 2D FFT": Call(fft.rfft2, VALUES)},
    ),
    row("datasets.gain", "survey", SURVEY, peers=COPY),
    row("datasets.automatic_gain", "survey", SURVEY, 2e-9, peers=RUNNING_MEAN),
    row("datasets.replay", "survey", CHAIN, SURVEY),
    row("datasets.processing_steps", "none", CHAIN),
    row("datasets.plot_signals", "survey", SURVEY, then=drawn),
    row("datasets.calibrate", "survey", SURVEY, offset=0.08, height=0.015),
    row("datasets.calibrated_settings", "survey", CALIBRATION),
    row("datasets.save_calibration", "survey", CALIBRATION, fresh(".yaml")),
    row("datasets.plot_calibration", "survey", CALIBRATION, then=drawn),
    row("datasets.load_template", "line", given("line_file")),
    row("datasets.plot_comparison", "none", given("comparison"), then=drawn),
]
FMCW = [
    row("datasets.range_profile", "room", FRAMES, peers={"SciPy FFT": Call(fft.rfft, BEATS)}),
    row("datasets.range_doppler", "room", FRAMES, peers=FFT_OF_FRAMES),
    row("datasets.range_angle", "room", FRAMES, peers=FFT_OF_FRAMES),
    row("datasets.micro_doppler", "room", FRAMES, peers=FFT_OF_FRAMES),
    row("datasets.noise_floor", "room", FRAMES, peers=FFT_OF_FRAMES),
    row("datasets.process_frames", "room", FRAMES),
    row("datasets.calibrate_radar", "room", FRAMES),
    row("datasets.compare_frames", "room", FRAMES, FRAMES),
    row("datasets.plot_likeness", "room", FRAMES, FRAMES, then=drawn),
    row("datasets.plot_frames", "room", FRAMES, then=drawn),
    row("datasets.animate_frames", "room", FRAMES, fresh(".gif")),
    row("datasets.caption", "room", given("room")),
]
CORPORA = [
    row("datasets.load_recipe", "traces", given("traces_recipe")),
    row("datasets.describe_recipe", "traces", given("traces_recipe")),
    row("datasets.plot_recipe", "traces", given("traces_recipe"), then=drawn),
    row("datasets.recipes.builtin_recipes", "none"),
    row(
        "datasets.make_examples of B-scans, a tenth of them",
        "scans",
        Given(lambda inputs: datasets.load_recipe(inputs.scans_recipe)),
        0,
        Given(lambda inputs: 1 + inputs.count["scans"] // 10),
    ),
    row("datasets.is_corpus", "traces", TRACES),
    row("datasets.open_corpus and load it", "traces", TRACES, then=lambda corpus: corpus.load()),
    row("datasets.CorpusDataset and 1000 items", "traces", TRACES, then=first_thousand),
    row("datasets.plot_corpus", "scans", given("scans"), then=drawn),
]
GUIDANCE = [
    row("guidance.load_run", "traces", given("trained"), then=lambda run: run.network),
    row("guidance.summarise_run", "traces", RUN),
    row("guidance.predict", "traces", RUN, TRACES),
    row("guidance.subset_dataset", "traces", RUN, TRACES),
    row("guidance.open_subsets", "traces", Given(lambda inputs: inputs.explained / "subsets.nc")),
    row("guidance.explain_model", "traces", Given(classifier), "1", TRACES, fresh(), subsets=2),
    row("guidance.importance", "traces", given("evidence"), ELEMENTS, given("labels")),
    row(
        "guidance.bins",
        "traces",
        Given(lambda inputs: guidance.importance(inputs.evidence, inputs.elements, inputs.labels)),
    ),
    row(
        "guidance.masses",
        "traces",
        *[Given(lambda inputs, n=n: inputs.elements[:, n : n + 4]) for n in (0, 4)],
        then=lambda masses: masses.singletons(),
    ),
    row("guidance.waveform_features", "survey", VALUES, WINDOW / SAMPLES, peers=FFT),
    row(
        "guidance.fit_grfn in 50 steps",
        "traces",
        Given(lambda inputs: inputs.elements[:, :16]),
        Given(lambda inputs: inputs.elements[:, 12:20]),
        steps=50,
    ),
]
INVERSION = [
    Row(
        "inversion.propagate 1000 steps, with the gradient",
        "grid",
        Call(gradient, given("side")),
        ("inversion.propagate",),
    ),
    row(
        "inversion.fit_prior from 200 examples",
        "traces",
        RUN,
        Given(lambda inputs: fresh_examples(inputs.run, 200)),
    ),
    row("inversion.load_prior for the first time", "none", Given(without_prior))._replace(warm=False),
    row("inversion.is_model", "panel", given("inverted")),
    row("inversion.open_model", "panel", given("inverted")),
    row("inversion.plot_model", "panel", given("inverted_model"), then=drawn),
    row(
        "inversion.plot_fit",
        "panel",
        Given(lambda inputs: xr.load_dataset(inputs.inverted / "fit.nc")),
        then=drawn,
    ),
]
PHYSICS_NETWORKS = [
    row("datasets.find_wavelet", "survey", SURVEY),
    row("datasets.sharpen", "stretch", given("stretch")),
    row("datasets.UnrolledIsta and 20 steps", "none", WAVELET, then=briefly_fitted),
    row("datasets.UnrolledHalfQuadratic and 20 steps", "none", WAVELET, then=briefly_fitted),
    row("inversion.random_contrasts of 20 bodies", "cells", MOMENTS, 20),
    row(
        "sim.conjugate_gradients",
        "cells",
        MOMENTS,
        DISC,
        WAVE,
        peers={"BiCGSTAB": Call(sim.Moments.total, MOMENTS, DISC, WAVE, 1e-4)},
    ),
    row(
        "inversion.LearnedCG and 2 steps",
        "cells",
        MOMENTS,
        then=lambda solver: solver.fit(inversion.random_contrasts(solver.moments, 8), 2),
    ),
    Row("sim.CodedArray and 100 patterns", "array", Call(patterns, ARRAY)),
    Row("guidance.PatternNetwork and 20 steps", "array", Call(learned_patterns, ARRAY)),
]
ROWS = [*SCENES, *SIM, *FILES, *PROCESSING, *FMCW, *CORPORA, *GUIDANCE, *INVERSION, *PHYSICS_NETWORKS]
