"""Calibration on surveys whose instrument is known."""

from functools import cache

import numpy as np
import pytest
from click.testing import CliRunner

from echolith import datasets, scenes, sim
from echolith.cli.main import main
from echolith.datasets.calibration.calibrate import correlation
from echolith.datasets.calibration.direct_wave import find_direct_wave
from echolith.datasets.calibration.noise import estimate_faults
from echolith.scenes.errors import EcholithError, EcholithWarning
from echolith.scenes.instrument import Instrument
from echolith.sim.signals import gpr_dataset

INTERVAL = 4e-11
TIME = np.arange(256) * INTERVAL
BAR = {"kind": "rebar", "x": 0.05, "cover": 0.2, "diameter": 0.016}


def wavelet(time):
    return 1000 * np.sin(2 * np.pi * 1e9 * time) * np.exp(-((time / 0.6e-9) ** 2))


def profile(count=300, **faults):
    """A direct wave above an undulating interface."""
    echo = 6e-9 + 0.5e-9 * np.sin(np.arange(count) / 15)[:, None]
    clean = wavelet(TIME - 2e-9) - 0.3 * wavelet(TIME - echo)
    return sim.apply_instrument(clean, INTERVAL, Instrument(**faults), seed=3)


def survey(traces, **attrs):
    return gpr_dataset(
        traces[:, None], INTERVAL, units="counts", x=0.01 * np.arange(len(traces)), attrs=attrs
    )


def faults_of(traces):
    return estimate_faults(traces, find_direct_wave(traces, INTERVAL))


@cache
def truth(point_source=True):
    """A scene whose pulse is nothing like the probe's, and its trace over bare ground."""
    time = np.arange(120) * 2.5e-11
    current = np.sin(2 * np.pi * 1e9 * time + 1) * np.exp(-(((time - 1.5e-9) / 0.45e-9) ** 2))
    scene = scenes.Scene(
        ground=[{"material": {"permittivity": 5}}],
        antenna={"waveform": {"values": current, "interval": 2.5e-11}, "offset": 0.08, "height": 0.005},
        record={"window": 256 * INTERVAL, "samples": 256, "point_source": point_source},
    )
    return scene, sim.record(scene, threads=1).signal[0, 0].astype(float)


def measured(**faults):
    traces = sim.apply_instrument(np.tile(truth()[1], (60, 1)), INTERVAL, Instrument(**faults), seed=1)
    return survey(traces, permittivity=5, antenna_offset=0.08, source_file="site.DZT")


@cache
def calibration():
    return datasets.calibrate(measured(noise=0.01, time_jitter=1e-11), height="5 mm")


@pytest.mark.parametrize(
    "spectrum", [{}, {"noise_colour": 1}, {"noise_band": (3e8, 3e9)}], ids=["white", "pink", "band"]
)
def test_noise_is_recovered_among_echoes(spectrum):
    found = faults_of(profile(noise=0.02, **spectrum))
    assert np.hypot(found.noise, found.drift) == pytest.approx(0.02, rel=0.1)
    assert found.noise_colour == pytest.approx(spectrum.get("noise_colour", 0), abs=0.15)
    assert found.noise_band == (pytest.approx((3e8, 3e9), rel=0.3) if "noise_band" in spectrum else None)
    assert found.time_jitter < 2e-12 and found.gain_jitter < 0.01


def test_drift_and_jitter_are_told_from_noise():
    found = faults_of(profile(noise=0.005, drift=0.02, time_jitter=2e-11, gain_jitter=0.04))
    assert (found.noise, found.drift, found.time_jitter * 1e9, found.gain_jitter) == pytest.approx(
        (0.005, 0.02, 0.02, 0.04), rel=0.2
    )


def test_a_noiseless_survey_gets_no_noise():
    found = faults_of(profile())
    assert found.noise < 1e-6 and found.time_jitter < 1e-14


def test_the_pulse_predicts_an_echo_that_it_was_not_fitted_to():
    def echo(scene):
        scene = scene.replace(targets=[BAR], survey={"kind": "single"}).ideal()
        return sim.record(scene, threads=1).signal - sim.record(scene.background(), threads=1).signal

    expected, found = echo(truth()[0]), echo(calibration().scene)
    assert correlation(found, expected) > 0.98
    assert np.linalg.norm(found) == pytest.approx(np.linalg.norm(expected), rel=0.1)


def test_the_saved_scene_repeats_the_survey(tmp_path):
    datasets.save_calibration(calibration(), tmp_path / "site.yaml")
    scene = scenes.load(tmp_path / "site.yaml")
    assert (scene.survey.traces, scene.survey.step, scene.record.samples) == (60, 0.01, 256)
    assert scene.record.window == pytest.approx(256 * INTERVAL, rel=1e-8)
    assert scene.instrument.noise == pytest.approx(0.01, rel=0.1)
    trace = sim.record(scene.replace(survey={"kind": "single"}).ideal(), threads=1).signal[0, 0]
    assert np.linalg.norm(trace - truth()[1]) < 0.06 * np.linalg.norm(trace)


def test_a_record_that_opens_late_gets_an_early_time_zero():
    late = measured(noise=0.002).isel(time=slice(25, None))
    scene = datasets.calibrate(late, height=0.005).scene
    assert scene.instrument.time_zero < 0
    trace = sim.record(scene.replace(survey={"kind": "single"}), threads=1).signal[0, 0]
    assert correlation(trace, truth()[1][25:]) > 0.99


def test_a_clipped_direct_wave_is_named_and_its_peak_inferred():
    clipped = measured(noise=0.002, clip=0.6)
    with pytest.warns(EcholithWarning, match="clipped"):
        result = datasets.calibrate(clipped, height=0.005)
    instrument, peak = result.scene.instrument, np.abs(truth()[1]).max()
    assert instrument.clip * instrument.reference == pytest.approx(0.6 * peak, rel=0.01)
    assert np.abs(result.simulated).max() == pytest.approx(peak, rel=0.15)


def test_blank_traces_are_skipped_and_counts_stay_whole():
    counts = profile(noise=0.01).round().astype("i2")
    counts[::3] = 0
    result = datasets.calibrate(survey(counts))
    assert (result.scene.instrument.bits, list(result.assumed)) == (16, ["permittivity", "offset", "height"])
    assert result.scene.instrument.noise == pytest.approx(0.01, rel=0.1)
    trace = sim.record(result.scene.replace(survey={"kind": "single"}), threads=1).signal
    np.testing.assert_allclose(trace, trace.round(), atol=1e-3)


def test_one_trace_gives_a_pulse_but_no_noise():
    with pytest.warns(EcholithWarning, match="need 5 live traces"):
        result = datasets.calibrate(survey(profile(1)))
    assert result.match > 0.99 and result.scene.instrument.noise == 0


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (survey(0 * profile()), {}, "blank"),
        (survey(np.random.default_rng(0).normal(size=(50, 256))), {}, "no direct wave"),
        (datasets.remove_background(survey(profile(noise=0.01))), {}, "remove_background"),
        (survey(wavelet(TIME - np.linspace(1e-9, 9e-9, 40)[:, None])), {}, "no direct wave"),
        (survey(profile()[:, :20]), {}, "only 20 samples"),
        (survey(profile()).isel(receiver=0), {}, "no real signal"),
        (survey(profile()), {"receiver": 2}, "no receiver 2"),
        (survey(profile()), {"offset": "6 ns"}, "offset"),
        (survey(profile()), {"offset": 60}, "offset"),
        (survey(profile()), {"tail": 2}, "tail"),
    ],
)
def test_unfit_surveys_and_options_are_named(data, options, message):
    with pytest.raises(EcholithError, match=message):
        datasets.calibrate(data, **options)


def test_a_recipe_takes_the_instrument_and_keeps_the_rest(tmp_path):
    datasets.save_calibration(
        calibration(), tmp_path / "mine.yaml", datasets.load_template(recipe="concrete")
    )
    mine, original = (
        datasets.load_recipe(tmp_path / "mine.yaml").draw(3),
        datasets.load_recipe("concrete").draw(3),
    )
    assert datasets.load_recipe(tmp_path / "mine.yaml").name == "mine"
    assert mine.scene.targets == original.scene.targets
    assert mine.scene.instrument.bounce == original.scene.instrument.bounce
    assert mine.scene.antenna.waveform.values == calibration().scene.antenna.waveform.values
    assert mine.parameters["frequency"] == pytest.approx(calibration().wave.frequency, rel=1e-5)
    with pytest.raises(EcholithError, match="fitted in 2D"):
        datasets.calibrated_settings(calibration(), datasets.Template({"dimensions": 3}))


def test_a_recipe_keeps_its_layout_and_comments(tmp_path):
    template = datasets.load_template(recipe="concrete")
    datasets.save_calibration(calibration(), tmp_path / "mine.yaml", template)
    written = (tmp_path / "mine.yaml").read_text().splitlines()
    kept = [line for line in template.text.splitlines() if "#" in line or "&" in line]
    assert kept and set(kept) <= set(written)
    assert "  offset: 80 mm" in written


@pytest.mark.parametrize(
    "text",
    [
        "{count: 4, ground: [{material: air}], antenna: {frequency: 1 GHz}, record: {window: 9 ns}}",
        "antenna: {frequency: 1 GHz, height: &gap 1 cm}\nground: [{material: air, thickness: *gap}, "
        "{material: air}]\nrecord: {window: 9 ns}\ncount: 4",
        "base: bars\r\ncount: 4\r\nvariables:\r\n    frequency: 2 GHz\r\n",
    ],
    ids=["one line", "an anchor in the antenna", "a base"],
)
def test_any_layout_gives_the_same_settings(tmp_path, text):
    (tmp_path / "own.yaml").write_text(text, newline="")
    template = datasets.load_template(recipe=tmp_path / "own.yaml")
    datasets.save_calibration(calibration(), tmp_path / "mine.yaml", template)
    expected = datasets.calibrated_settings(calibration(), template)
    assert datasets.load_recipe(tmp_path / "mine.yaml").data == expected | {"name": "mine"}


def test_a_recipe_drops_needless_samples_with_their_share_of_the_noise():
    fine = datasets.resample(measured(), samples=1024)
    fine["signal"] += np.random.default_rng(0).normal(0, 0.02 * abs(fine.signal).max(), fine.signal.shape)
    found = datasets.calibrate(fine, height=0.005)
    recipe = datasets.Recipe(datasets.calibrated_settings(found, datasets.load_template(recipe="bars")))
    scene = recipe.draw(0).scene
    assert 16 <= scene.record.samples / scene.record.window / found.wave.frequency < 20
    assert scene.instrument.noise == pytest.approx(0.02 * (scene.record.samples / 1024) ** 0.5, rel=0.2)


def test_classes_too_deep_for_the_measured_window_are_named(tmp_path):
    short = datasets.calibrate(measured().isel(time=slice(150)), height=0.005)
    with pytest.warns(EcholithWarning, match=r"examples of void \(100%\), void_under_rebar"):
        datasets.save_calibration(short, tmp_path / "mine.yaml", datasets.load_template(recipe="pavement"))


def slab(targets, **ground):
    scene = truth()[0].replace(
        ground=[{"material": {"permittivity": 8, "conductivity": 0.01}, **ground}],
        targets=targets,
        survey={"kind": "line", "start": 2, "step": 0.02, "traces": 50},
        record={"window": 7e-9, "samples": 128, "point_source": True},
        grid={"accuracy": "draft"},
    )
    return sim.simulate(scene, threads=1)


def test_hyperbolas_give_the_bars_and_the_permittivity():
    row = {"kind": "rebar_row", "x": 2.23, "cover": 0.1, "diameter": 0.016, "spacing": 0.27, "count": 3}
    line = slab([row])
    scene = datasets.calibrate(line, bars="16 mm").scene
    (found,) = scene.targets
    assert (found.x, found.spacing, found.count) == pytest.approx((2.23, 0.27, 3), abs=0.005)
    assert scene.ground[0].material.permittivity == pytest.approx(8, rel=0.08)
    assert found.cover == pytest.approx(0.1, abs=0.007)
    (found,) = datasets.calibrate(line, bars="16 mm", permittivity=8).scene.targets
    assert found.cover == pytest.approx(0.1, abs=0.002)
    with pytest.raises(EcholithError, match="as '16 mm'"):
        datasets.calibrate(line, bars=16)


def test_uneven_bars_stay_apart():
    places = [(2.2, 0.06), (2.45, 0.12), (2.8, 0.08)]
    line = slab([BAR | {"x": x, "cover": cover} for x, cover in places])
    found = datasets.calibrate(line, bars="16 mm", permittivity=8).scene.targets
    np.testing.assert_allclose([(bar.x, bar.cover) for bar in found], places, atol=0.01)


def test_faint_echoes_are_not_passed_off_as_bars():
    speck = {"kind": "void", "shape": "circle", "x": 2.5, "cover": 0.1, "diameter": 0.004}
    with pytest.warns(EcholithWarning, match="of a bar's strength"):
        datasets.calibrate(slab([speck]), bars="16 mm", permittivity=8)
    with pytest.raises(EcholithError, match="of a bar's strength"):
        datasets.calibrate(slab([speck]), bars="16 mm")
    with pytest.raises(EcholithError, match="no hyperbola"):
        datasets.calibrate(slab([]), bars="16 mm")


def test_the_command_calibrates_a_scene(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    datasets.write(measured(noise=0.01), "site.nc")
    arguments = ["calibrate", "site.nc", "--scene", "slab", "--plot", "site.png"]
    result = CliRunner().invoke(main, arguments)
    assert "Assumed:  --height" in result.output
    scene = scenes.load("site.yaml")
    assert (scene.targets, scene.antenna.offset) == (scenes.load("slab").targets, 0.08)
    assert (tmp_path / "site.png").read_bytes().startswith(b"\x89PNG")
    assert "already exists" in CliRunner().invoke(main, arguments).output
