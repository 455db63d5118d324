"""Inversion of time-domain surveys. The data come from finer grids, with a wrong gain and time zero."""

import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from echolith import datasets, inversion, scenes, sim
from echolith.cli.main import main
from echolith.scenes import EcholithError

torch = pytest.importorskip("torch")
SAMPLES = Path(__file__).parents[1] / "samples"


def ground(permittivity, conductivity=0.003, **rest):
    return {"material": {"permittivity": permittivity, "conductivity": conductivity}, **rest}


PANEL = scenes.Scene(
    ground=[ground(6)],
    targets=[{"kind": "box", "x": 1, "depth": 2, "width": 0.7, "height": 0.6, **ground(9)}],
    antenna={"frequency": 1e8, "polarisation": "z"},
    survey={
        "kind": "crosshole",
        "sources": {"x": 0, "start": 0.8, "step": 0.4, "count": 7},
        "receivers": {"x": 2, "start": 0.8, "step": 0.2, "count": 13},
    },
    record={"window": 60e-9},
    instrument={"noise": 0.005, "gain": 40, "time_zero": 6e-9},
    grid={"accuracy": "fine"},
)


def bar(permittivity, cover, x):
    return scenes.Scene(
        ground=[ground(permittivity)],
        targets=[{"kind": "rebar", "x": x, "cover": cover, "diameter": 0.016}],
        antenna={"frequency": 1e9, "offset": 0.08, "height": 0.01},
        survey={"kind": "line", "start": -0.15, "step": 0.06, "traces": 6},
        record={"window": 6e-9},
    )


@pytest.fixture(scope="module")
def panel():
    return sim.simulate(PANEL, 1)


@pytest.fixture(scope="module")
def line():
    faults = {"noise": 0.01, "gain": 0.3, "time_zero": 0.4e-9}
    return sim.simulate(bar(7, 0.1, 0).replace(instrument=faults, grid={"accuracy": "fine"}), 1)


def test_crosshole_waveforms_improve_on_travel_times(panel):
    result = inversion.invert(panel, threads=1, iterations=5, hold_out=4)
    model = result.model.sel(x=slice(0, 2), depth=slice(0.8, 3.2))
    truth = sim.property_maps(PANEL, model.x, model.depth).permittivity
    start, end = (float(np.sqrt(((model[name] - truth) ** 2).mean())) for name in ("start", "permittivity"))
    assert end < 0.7 * start < 0.7 * 1.5
    assert result.misfits["result"]["held_out"] < 0.7 * result.misfits["start"]["held_out"]
    assert (result.model.permittivity.sel(depth=slice(None, 0)) == 1).all()
    assert result.model.uncertainty[-1, 0] > 3 * model.uncertainty.median()


def test_held_out_shots_do_not_touch_the_model(panel):
    spoiled = panel.copy(deep=True)
    spoiled.signal[2] *= -1
    one, other = (
        inversion.invert(d, threads=1, iterations=1, hold_out=4, bounds=(4, 8)) for d in (panel, spoiled)
    )
    np.testing.assert_allclose(one.model.permittivity, other.model.permittivity, rtol=1e-4)
    assert other.misfits["result"]["held_out"] > 1 > one.misfits["result"]["held_out"]
    assert one.model.permittivity.max() < 8


@pytest.mark.parametrize("misfit", ["normalised", "l2", "envelope"])
@pytest.mark.parametrize("wavelet", ["known", "free"])
def test_each_misfit_ignores_gain_and_time_zero_and_has_its_gradient(panel, misfit, wavelet):
    from echolith.inversion.gathers import gather
    from echolith.inversion.misfits import Comparison

    gathers = gather(panel, None, inversion.Settings(wavelet=wavelet))
    clean = sim.record(PANEL.replace(instrument=None, record={"window": 70e-9, "samples": 60}), 1)
    comparison = Comparison(gathers, clean.interval, clean.signal, misfit)
    signal = torch.tensor(clean.signal, dtype=torch.float64)
    assert comparison.misfits(signal)["fitted"] < 0.005
    wrong, direction = signal.roll(1, 1).requires_grad_(), signal.roll(1, 0) * 1e-5
    comparison.residuals(wrong).square().sum().backward()
    up, down = (comparison.misfits(wrong.detach() + sign * direction)["fitted"] for sign in (1, -1))
    assert float((wrong.grad * direction).sum()) == pytest.approx((up - down) / 2, rel=0.05)


def test_a_scene_comes_back_with_error_bars(line, tmp_path):
    datasets.write(line, tmp_path / "line.nc")
    scenes.save(bar(6, 0.12, 0.02), tmp_path / "start.yaml")
    out = tmp_path / "out"
    command = f"invert {tmp_path}/line.nc --start {tmp_path}/start.yaml -o {out} --threads 1".split()
    assert CliRunner().invoke(main, command).exit_code == 0
    found = json.loads((out / "metrics.json").read_text())["parameters"]
    for name, true, allowed in [("ground.0.material.permittivity", 7, 0.2), ("targets.0.cover", 0.1, 0.002)]:
        assert abs(found[name]["value"] - true) < min(allowed, 5 * found[name]["error"])
        assert found[name]["error"] < allowed
    assert scenes.load(out / "scene.yaml").targets[0].cover == found["targets.0.cover"]["value"]
    assert "targets.0.cover" in (out / "report.html").read_text()
    again = CliRunner().invoke(main, command)
    assert (again.exit_code, "already exists" in again.output) == (2, True)


@pytest.mark.parametrize("point_source", [False, True])
def test_a_surface_line_on_a_grid_needs_no_start(point_source):
    void = {"kind": "void", "x": 0, "depth": 0.15, "diameter": 0.06, "fill": {"permittivity": 3}}
    scene = bar(7, 0.1, 0).replace(targets=[void], record={"window": 6e-9, "point_source": point_source})
    result = inversion.invert(sim.simulate(scene, 1), threads=1, iterations=2)
    permittivity = result.model.permittivity.sel(depth=slice(0.01, None))
    assert float(permittivity.median()) == pytest.approx(7, rel=0.1)
    lowest = permittivity.isel(permittivity.argmin(...))
    assert np.hypot(lowest.x, lowest.depth - 0.15) < 0.04


def test_shots_that_are_not_fitted_test_the_model(line):
    def notes(data):
        result = inversion.invert(data, start=bar(7, 0.1, 0), shots=3, iterations=0, threads=1)
        assert result.fit.held_out.sum() == 3
        return result.fit, " ".join(result.notes)

    fit, said = notes(line)
    assert "far worse" not in said
    spoiled = line.copy(deep=True)
    spoiled.signal[fit.trace.values[fit.held_out]] *= -1
    assert "held-out shots fit far worse" in notes(spoiled)[1]


def test_a_scene_never_ends_worse_than_it_starts(line, monkeypatch):
    from echolith.inversion.misfits import BANDS, Comparison

    def misleading(self, simulated, band=BANDS[-1], residuals=Comparison.residuals):
        return residuals(self, simulated if band == BANDS[-1] else simulated.roll(2, 0), band)

    monkeypatch.setattr(Comparison, "residuals", misleading)
    misfits = inversion.invert(line, start=bar(7, 0.1, 0.005), iterations=1, threads=1).misfits
    assert misfits["result"]["fitted"] <= misfits["start"]["fitted"]


def test_an_interrupted_inversion_resumes_to_the_same_model(panel, tmp_path, monkeypatch):
    from echolith.inversion import grid_waves

    calls, limit, solver = [], [np.inf], grid_waves.propagate

    def counted(*args, **options):
        calls.append(None)
        if len(calls) > limit[0]:
            raise KeyboardInterrupt
        return solver(*args, **options)

    monkeypatch.setattr(grid_waves, "propagate", counted)
    whole = inversion.invert(panel, threads=1, iterations=1)
    needed, limit[0] = len(calls), len(calls) + 10
    with pytest.raises(KeyboardInterrupt):
        inversion.invert(panel, tmp_path / "out", threads=1, iterations=1)
    assert not (tmp_path / "out").exists()
    with pytest.raises(EcholithError, match="other data or settings"):
        inversion.invert(panel, tmp_path / "out", threads=1, iterations=2)
    calls.clear()
    inversion.invert(panel, tmp_path / "out", threads=1, iterations=1)
    assert len(calls) <= needed - 8
    assert inversion.open_model(tmp_path / "out").equals(whole.model)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_plane_waves_give_a_profile():
    def layers(thickness):
        return scenes.Scene(
            dimensions=1,
            ground=[ground(6, thickness=thickness), ground(12)],
            antenna={"frequency": 1e9, "height": 0.1, "offset": 0},
            record={"window": 8e-9},
        )

    data = sim.simulate(layers(0.2), 1)
    scene = inversion.invert(data, start=layers(0.19), threads=1).scene
    assert scene.ground[0].thickness == pytest.approx(0.2, rel=0.03)
    grid = inversion.invert(data, start=layers(0.19), model="grid", threads=1, iterations=2)
    assert grid.model.permittivity.dims == ("depth",)
    assert grid.misfits["result"]["fitted"] < grid.misfits["start"]["fitted"] / 2


def test_a_mala_panel_is_cut_into_gathers(tmp_path):
    np.repeat(np.arange(5, dtype="<i2"), 32).tofile(tmp_path / "p.rd3")
    (tmp_path / "p.rad").write_text("SAMPLES:32\nFREQUENCY:2000\n")
    (tmp_path / "p.TLF").write_text("#First trace\n0 2 0 1 0.5\n3 4 1 0.5 0.8\n")
    with pytest.raises(EcholithError, match="--separation"):
        inversion.read_data(tmp_path / "p.rd3")
    panel = inversion.read_data(tmp_path / "p.rd3", boreholes=("3 m", 0.1, 0.2))
    np.testing.assert_array_equal(panel.signal[..., 0], [[0, 1, 2], [4, 3, np.nan]])
    np.testing.assert_allclose(panel.receiver_depth[:, :2], [[0.2, 0.7], [0.7, 1.2]])
    np.testing.assert_allclose(panel.source_depth, [0.6, 0.9])


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"model": "scene"}, "--start"),
        ({"bounds": (9, 4)}, "backwards"),
        ({"cell": 1e-5}, "over the limit"),
        ({"misfits": "l2"}, "Did you mean"),
        ({"start": bar(7, 0.1, 0), "free": ["targets.0.covers"]}, "Did you mean 'targets.0.cover'"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(line, tmp_path, options, complaint):
    with pytest.raises(EcholithError, match=complaint):
        inversion.invert(line, tmp_path / "out", threads=1, **options)
    assert not list(tmp_path.iterdir())


def test_processed_and_blank_data_are_refused(line):
    for data, complaint in ((datasets.remove_background(line), "raw file"), (line * 0, "blank")):
        with pytest.raises(EcholithError, match=complaint):
            inversion.invert(data)


def test_the_first_format_still_opens_and_draws(tmp_path):
    assert inversion.open_model(SAMPLES / "model_v1.zarr").permittivity.dims == ("depth", "x")
    result = CliRunner().invoke(main, ["plot", str(SAMPLES / "model_v1.zarr"), "-o", str(tmp_path / "m.png")])
    assert result.exit_code == 0
