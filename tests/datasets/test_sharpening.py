"""Deconvolution: the plain iterations, their unrolled networks, and the processing step."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xarray as xr
from click.testing import CliRunner
from numpy.testing import assert_allclose
from scipy.linalg import circulant

from echolith import datasets, scenes
from echolith.cli.main import main
from echolith.datasets.deconvolution import plain, problem

SAMPLES = Path(__file__).parents[1] / "samples"
TIME = np.arange(500) * 40e-12


def survey(*echoes, frequency=1e9):
    """Four noisy traces of Ricker pulses, each given as (nanoseconds, size)."""
    squares = [(np.pi * frequency * (TIME - 1e-9 * time)) ** 2 for time, _ in echoes]
    trace = sum(size * (1 - 2 * q) * np.exp(-q) for q, (_, size) in zip(squares, echoes, strict=True))
    signal = trace + np.random.default_rng(0).normal(0, 0.3, (4, 1, len(TIME)))
    return xr.Dataset({"signal": (("trace", "receiver", "time"), signal)}, {"time": TIME})


LAYERED = survey((2, -1000), (8, 300), (8.32, 300), (16, -30))
WAVELET = datasets.find_wavelet(LAYERED)
EXAMPLES = problem.random_examples(WAVELET, 64, seed=77)
SPECTRUM = WAVELET.spectrum(problem.LENGTH)
MATRIX = circulant(np.fft.irfft(SPECTRUM.astype(complex)))


def test_the_wavelet_is_the_strongest_arrival_or_the_one_asked_for():
    mixed = survey((2, -1000)) + survey((9, 200), frequency=0.8e9)
    for wavelet, frequency in ((WAVELET, 1e9), (datasets.find_wavelet(mixed, "9 ns"), 0.8e9)):
        q = (np.pi * frequency * wavelet.interval * np.arange(-32, 33)) ** 2
        assert_allclose(wavelet.values, (1 - 2 * q) * np.exp(-q), atol=0.03)


def test_ista_never_raises_its_objective_and_ends_at_the_optimum():
    trace, weight = EXAMPLES.traces[0].astype(float), 0.1
    path = [plain.ista(trace, SPECTRUM, weight, count) for count in range(30)]
    objectives = [np.square(trace - MATRIX @ x).sum() + weight * np.abs(x).sum() for x in path]
    assert (np.diff(objectives) < 0).all()
    x = plain.ista(trace, SPECTRUM, weight, 4000, fast=True)
    pull = 2 * MATRIX.T @ (trace - MATRIX @ x)
    assert 0 < np.count_nonzero(x) < 50
    assert_allclose(pull[x != 0], weight * np.sign(x[x != 0]), rtol=1e-3)
    assert np.abs(pull).max() < 1.001 * weight


def test_the_data_step_equals_a_dense_solve():
    trace, prior = EXAMPLES.traces[0].astype(float), EXAMPLES.reflectivity[1].astype(float)
    step = plain.data_step(SPECTRUM.conj() * np.fft.rfft(trace), abs(SPECTRUM) ** 2, np.fft.rfft(prior), 0.1)
    dense = np.linalg.solve(MATRIX.T @ MATRIX + 0.1 * np.eye(len(trace)), MATRIX.T @ trace + 0.1 * prior)
    assert_allclose(np.fft.irfft(step), dense, atol=1e-5)


@pytest.mark.parametrize(
    ("name", "method"), [("UnrolledIsta", plain.ista), ("UnrolledHalfQuadratic", plain.half_quadratic)]
)
def test_an_untrained_network_is_ten_plain_iterations(name, method):
    pytest.importorskip("torch")
    wanted = method(EXAMPLES.traces, SPECTRUM, 0.05 * problem.level(EXAMPLES.traces), 10)
    assert_allclose(getattr(datasets, name)(WAVELET).solve(EXAMPLES.traces), wanted, atol=1e-4)


def test_ten_trained_layers_beat_a_hundred_iterations_of_ista_at_any_penalty():
    pytest.importorskip("torch")
    traces, levels = EXAMPLES.traces, problem.level(EXAMPLES.traces)
    learned = datasets.UnrolledIsta(WAVELET).fit(steps=200).solve(traces)
    plains = [plain.ista(traces, SPECTRUM, penalty * levels, step=1.9) for penalty in problem.PENALTIES]
    errors = [EXAMPLES.error(problem.drawn(spikes, WAVELET)) for spikes in (learned, *plains)]
    assert np.argmin(errors) == 0


def test_spikes_keep_their_echoes_times_signs_and_sizes_and_a_thin_layer_comes_apart():
    from scipy.signal import find_peaks

    def peaks(signals):
        trace = signals.signal.values[0, 0]
        return find_peaks(np.abs(trace), 12, prominence=12)[0], trace

    found, trace = peaks(datasets.sharpen(LAYERED + 5000))
    assert_allclose(1e9 * TIME[found], [2, 8, 8.32, 16], atol=0.041)
    assert_allclose(trace[found], [-1000, 300, 300, -30], rtol=0.4)
    merged = np.abs(1e9 * TIME[peaks(LAYERED)[0]] - 8.16) < 0.3
    assert merged.sum() == 1


def test_a_dead_trace_stays_zero_and_the_order_of_axes_is_kept():
    given = (LAYERED * xr.DataArray([0, 1, 1, 1], dims="trace")).transpose("time", "trace", "receiver")
    sharp = datasets.sharpen(given).signal
    assert sharp.dims == given.signal.dims and not sharp[:, 0].any() and np.isfinite(sharp).all()


def test_the_command_keeps_a_borrowed_pulse_in_its_record(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    datasets.write(survey((8, 300), (8.32, 300)), "line.nc")
    datasets.write(survey((3, 900)), "plate.nc")
    for options in ("-o a.nc --sharpen --pulse plate.nc --noise 2%", "-o b.nc --like a.nc"):
        result = CliRunner().invoke(main, ["process", "line.nc", *options.split()])
        assert result.exit_code == 0, result.output
        Path("plate.nc").unlink(missing_ok=True)
    first, second = datasets.read("a.nc"), datasets.read("b.nc")
    assert_allclose(first.signal, second.signal, atol=1e-3)
    assert first.signal.sel(time=8.16e-9, method="nearest").max() < first.signal.max() / 4


def test_only_the_networks_need_torch(tmp_path):
    datasets.write(LAYERED, tmp_path / "line.nc")
    program = (
        "import sys; sys.modules['torch'] = None; from echolith import datasets; "
        "datasets.sharpen(datasets.read('line.nc')); print('plain'); "
        "from echolith.cli.main import main; main()"
    )
    command = [sys.executable, "-c", program, "process", "line.nc", "-o", "sharp.nc", "--sharpen", "ista"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert result.stdout == "plain\n" and "pip install 'echolith[torch]'" in result.stderr


@pytest.mark.parametrize(
    ("signals", "settings", "message"),
    [
        (LAYERED, {"method": "wiener"}, "is no method"),
        (LAYERED, {"at": 3}, "record ends"),
        (LAYERED, {"at": 0}, "no whole arrival"),
        (LAYERED, {"noise": 5}, "noise"),
        (LAYERED, {"pulse": WAVELET, "at": 2e-9}, "Leave at out"),
        (LAYERED, {"pulse": LAYERED.assign_coords(time=TIME / 100)}, "period"),
        (LAYERED, {"pulse": {"values": [1], "interval": 1e-10}}, "not a wavelet"),
        (0 * LAYERED, {}, "no pulse"),
        (LAYERED.where(LAYERED.time > 0), {}, "NaN"),
    ],
)
def test_bad_input_is_refused(signals, settings, message):
    with pytest.raises(scenes.EcholithError, match=message):
        datasets.sharpen(signals, **settings)


def test_a_stored_network_is_read_by_its_version(tmp_path):
    safetensors = pytest.importorskip("safetensors.numpy")
    pytest.importorskip("torch")
    from safetensors import safe_open

    sample = SAMPLES / "network_v1.safetensors"
    trace = datasets.sharpen(LAYERED, sample).signal[0, 0]
    assert trace.sel(time=8.16e-9, method="nearest") < trace.max() / 2
    with safe_open(sample, "np") as file:
        header = file.metadata()
    huge = json.dumps(json.loads(header["settings"]) | {"layers": 10**9})
    for change, message in (
        ({"format_version": "2"}, "Upgrade"),
        ({"network": "LearnedCG"}, "holds no"),
        ({"settings": huge}, "layers"),
        ({"settings": "[]"}, "damaged"),
    ):
        safetensors.save_file(safetensors.load_file(sample), tmp_path / "changed", header | change)
        with pytest.raises(scenes.EcholithError, match=message):
            datasets.sharpen(LAYERED, tmp_path / "changed")
    with pytest.raises(scenes.EcholithError, match="its own pulse"):
        datasets.sharpen(LAYERED, sample, noise=0.1)


@pytest.mark.skipif("ECHOLITH_DATA" not in os.environ, reason="ECHOLITH_DATA does not name the measured data")
def test_the_slab_loses_its_side_lobes():
    slab = datasets.read(Path(os.environ["ECHOLITH_DATA"], "concrete_rebar/fhwa_slab/Lab_specimen_data.DZT"))
    flat = datasets.remove_background(datasets.time_zero(slab))
    before, after = (
        each.signal[224, 0].sel(time=slice(0.7e-9, 2.3e-9)) for each in (flat, datasets.sharpen(flat))
    )
    assert -after.min() / after.max() < 0.25 < 0.5 < -before.min() / before.max()
    assert abs(after.idxmax() - before.idxmax()) < 50e-12


def test_a_bad_sample_is_not_taken_for_the_pulse():
    spoilt = LAYERED.copy(deep=True)
    spoilt.signal[1, 0, 300] = 30_000
    assert_allclose(datasets.find_wavelet(spoilt).values, WAVELET.values, atol=0.01)


def test_a_channel_of_another_antenna_is_named():
    both = xr.concat([LAYERED, LAYERED * 0, survey((5, 200), frequency=0.4e9)], "receiver")
    with pytest.warns(scenes.EcholithWarning, match="channel 3 is at"):
        datasets.sharpen(both)
