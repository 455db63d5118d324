"""Every CUDA kernel against the CPU. test_cuda.py runs this file under the simulator.

`make bench-gpu` runs it on a GPU.
"""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from input_files import echolith
from random_problems import ALL, TE, TM, random_problem

from echolith import datasets, scenes, sim
from echolith.datasets.examples import make_examples
from echolith.datasets.recipes import load_recipe
from echolith.scenes.errors import EcholithError, FieldError
from echolith.sim.cuda import batch, card, gathering
from echolith.sim.devices import Request, open_device
from echolith.sim.fdtd.engine import Engine
from echolith.sim.fdtd.problem import Circuit
from echolith.sim.fmcw.synthesis import Scattering

TOLERANCE = 1e-5
GPU = open_device("cuda")
COARSE = {"cell": 0.02, "absorber": 4, "margin": 0.02, "order": 2}
LAYERS = {
    "dimensions": 1,
    "ground": [
        {"material": {"permittivity": 4, "debye": [{"strength": 2, "relaxation": 1e-10}]}, "thickness": 0.05},
        {"material": {"permittivity": 2}},
    ],
    "antenna": {"frequency": 1e9},
    "record": {"window": 2.5e-9, "samples": 32},
    "grid": COARSE,
}
RECIPE = """
count: 2
dimensions: 1
ground: [{material: {permittivity: {uniform: [2, 3]}}}]
antenna: {frequency: 1 GHz}
record: {window: 1.5 ns, samples: 16}
grid: {cell: 2 cm, absorber: 4, margin: 2 cm, order: 2}
instrument: {noise: 0.001}
classes: {plain: }
"""


@pytest.fixture(autouse=True)
def fuller_simulator(monkeypatch):
    if card.SIMULATED:
        import cuda_simulator

        cuda_simulator.extend(monkeypatch)


@pytest.fixture(autouse=True)
def checked_arguments(monkeypatch):
    """The simulator ignores signatures, and a GPU trusts them."""
    launch = card.Card.launch

    def checked(self, kernel, blocks, *arguments):
        for kind, value in zip(kernel.arguments, arguments, strict=True):
            if kind == "int64":
                assert isinstance(value, int | np.integer)
            else:
                assert kind == f"{value.dtype}[::1]" and value.strides == (value.dtype.itemsize,)
                assert value.__cuda_ndarray__
        launch(self, kernel, blocks, *arguments)

    monkeypatch.setattr(card.Card, "launch", checked)


@pytest.fixture
def batches(monkeypatch):
    """The jobs of each batch, and the blocks in each team."""
    start, made = batch.Batch.__init__, []

    def noted(self, card, jobs, *others, **named):
        start(self, card, jobs, *others, **named)
        made.append(SimpleNamespace(jobs=jobs, team_blocks=self.team_blocks))

    monkeypatch.setattr(batch.Batch, "__init__", noted)
    return made


@pytest.fixture
def teams(monkeypatch):
    """Sets the blocks in a team, since models this small would never be given several."""
    return lambda blocks: monkeypatch.setattr(batch, "team_size", lambda *_: blocks)


def assert_agree(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    assert found.shape == expected.shape
    assert np.abs(found - expected).max() < TOLERANCE * np.abs(expected).max()


def assert_same_signals(found, expected):
    assert set(found.variables) == set(expected.variables)
    for name in expected.data_vars:
        assert_agree(found[name], expected[name])


def with_wires(wiring, steps):
    """Two banded circuits that act a step late on shared nodes, and one that rests in some steps."""
    rng, load = np.random.default_rng(1), wiring.circuits[0]
    wires = [
        Circuit(
            load.components,
            load.nodes,
            *rng.uniform(0, 0.2, (2, 2, len(load.nodes) - 3)),
            rng.uniform(-0.5, 0.5, (4, 4)),
            series=rng.normal(size=steps),
            outputs=1,
            delayed=True,
            firsts=np.array([0, 3]),
        )
        for _ in range(2)
    ]
    resting = load._replace(series=np.where(np.arange(steps) % 3 == 1, np.nan, load.series))
    return replace(wiring, circuits=[wires[0], load, resting, wires[1]])


@pytest.mark.parametrize(
    ("problem", "dtype", "steps"),
    [((TE, (20, 1, 21), 8, "complex", 2), np.float64, 8), ((ALL, (13, 9, 10), 4, "real"), np.float32, 5)],
)
def test_the_whole_grid_steps_random_media_in_slabs(problem, dtype, steps, teams):
    teams(4)
    mesh, media, wiring = random_problem(*problem, steps=steps)
    engine, wiring = Engine(mesh, media, dtype, lanes=8), with_wires(wiring, steps)
    expected = engine.run(wiring, snapshots=[steps, 3])
    (found,) = GPU.solve([Request(engine, wiring, [steps, 3])], lambda _: None)
    for own, reference in zip(found.series, expected.series, strict=True):
        assert_agree(own, reference)
    for name in mesh.components:
        assert_agree(found.snapshots[name], expected.snapshots[name])


@pytest.mark.parametrize("blocks", [1, 2])
def test_teams_share_unlike_jobs_over_several_launches(blocks, monkeypatch, teams):
    requests, shares = [], []
    for nodes, steps in (((12, 1, 9), 6), ((20, 1, 10), 9), ((14, 1, 12), 4)):
        mesh, media, wiring = random_problem(TM, nodes, 2, "real", steps=steps)
        requests.append(Request(Engine(mesh, media, lanes=16), with_wires(wiring, steps)))
    alone = GPU.solve(requests[2:], lambda _: None)[0]
    teams(blocks)
    monkeypatch.setattr(batch, "LAUNCH_ROUNDS", 20)
    results = GPU.solve(requests, shares.append)
    assert len(shares) > 1 and sum(shares) == pytest.approx(3)
    np.testing.assert_array_equal(results[2].series, alone.series)
    for (engine, wiring, _), result in zip(requests, results, strict=True):
        assert_agree(result.series, engine.run(wiring).series)


def test_dispersive_layers():
    scene = scenes.Scene(**LAYERS)
    assert_same_signals(sim.simulate(scene, device="cuda"), sim.simulate(scene))


def test_a_bar_and_a_slanting_interface(batches):
    targets = [
        {"kind": "rebar", "x": 0.03, "depth": 0.03, "diameter": 0.016},
        {"kind": "void", "shape": "circle", "x": -0.03, "depth": 0.04, "diameter": 0.06},
    ]
    scene = scenes.Scene(
        ground=[{"material": {"permittivity": 2}}],
        targets=targets,
        antenna={"frequency": 1e9, "offset": 0.04, "polarisation": "x"},
        record={"window": 1.8e-9},
        grid=COARSE,
    )
    assert_same_signals(sim.simulate(scene, device="cuda"), sim.simulate(scene))
    job = batches[0].jobs[0]
    assert job.packed.media.couplings and len(job.series) > 2  # a probe, a drive and a circuit


def test_a_3d_gprmax_model_through_the_command_line(tmp_path):
    model = tmp_path / "model.in"
    model.write_text(
        "#domain: 0.07 0.07 0.07\n#dx_dy_dz: 0.01 0.01 0.01\n#time_window: 10\n#pml_cells: 2\n"
        "#material: 3 0.01 1 0 wet\n#add_dispersion_debye: 1 2 1e-10 wet\n#box: 0 0 0 0.07 0.07 0.03 wet\n"
        "#waveform: gaussian 1 8e9 pulse\n#voltage_source: z 0.03 0.03 0.03 50 pulse\n"
        "#transmission_line: y 0.04 0.03 0.04 50 pulse\n#rx: 0.04 0.04 0.03\n"
    )
    for name, flags in (("cpu.nc", []), ("gpu.nc", ["-gpu"])):
        result = echolith("simulate", model, "-o", tmp_path / name, "--allow-underresolved", *flags)
        assert result.exit_code == 0, result.stderr
    assert_same_signals(datasets.read(tmp_path / "gpu.nc"), datasets.read(tmp_path / "cpu.nc"))


def test_fmcw_frames():
    filters = {"high_pass": 2e4, "low_pass": {"cutoff": 4e5, "order": 2}}
    scene = scenes.FmcwScene(
        radar={"preset": "bgt60tr13c", "chirps": 4, "hardware": filters},
        reflectors=[{"range": 3, "speed": 1}, {"range": 3.02, "speed": -2}, {"range": 0.8, "rcs": 1e-3}],
        record={"frames": 2},
    )
    frames = (Scattering(scene, gpu).echoes(range(2)) for gpu in (GPU, None))
    for found, expected in zip(*frames, strict=True):
        assert_agree(found.signal, expected.signal)
    ideal = scene.ideal()
    assert_same_signals(sim.simulate(ideal, device="cuda"), sim.simulate(ideal))
    counts = [sim.simulate(scene, device=device).signal for device in ("cuda", "cpu")]
    assert np.abs(counts[0] - counts[1]).max() <= 1


def test_a_corpus_gathers_examples_into_launches(tmp_path, batches):
    (path := tmp_path / "plain.yaml").write_text(RECIPE)
    found, expected = (make_examples(load_recipe(path), 0, 2, device=device) for device in ("cuda", "cpu"))
    assert [len(each.jobs) for each in batches] == [2]
    for name in ("field", "ideal"):
        assert_agree(found[name], expected[name])
    result = echolith("generate", path, "-o", tmp_path / "out.zarr", "--count", 1, "--device", "cuda")
    assert result.exit_code == 0, result.stderr
    np.testing.assert_array_equal(
        xr.open_zarr(tmp_path / "out.zarr", consolidated=False).field, found.field[:1]
    )


def test_a_fault_in_one_gathered_scene_is_raised_by_its_own_work():
    def requests(item):
        if item == 1:
            raise FieldError(("ground",), "faulty")
        yield from ()

    def work(item, device):
        try:
            return device.solve(requests(item), lambda _: None)
        except FieldError as error:
            raise EcholithError(f"example {item}: {error}") from None

    with pytest.raises(EcholithError, match="example 1: ground"):
        gathering.gathered(GPU, work, range(3))


def test_batches_shrink_to_the_free_memory_and_then_are_refused(monkeypatch, batches):
    mesh, media, wiring = random_problem(TM, (12, 1, 9), 2, "real", steps=2)
    requests = [Request(Engine(mesh, media, lanes=16), wiring)] * 2
    monkeypatch.setattr(card.Card, "free_bytes", lambda _: 40_000)
    assert len(GPU.solve(requests, lambda _: None)) == len(batches) == 2
    monkeypatch.setattr(card.Card, "free_bytes", lambda _: 1000)
    with pytest.raises(EcholithError, match=r"needs at least 1 MB of GPU memory, and GPU 0"):
        sim.simulate(scenes.Scene(**LAYERS), device="cuda")
    with pytest.raises(EcholithError, match="no GPU 99: this machine shows"):
        open_device("cuda:99")


@pytest.mark.parametrize(
    ("shape", "models", "steps", "dtype", "settings"),
    [
        ((5, 6), (), 9, "float32", {"exact": True, "polarisation": 0, "debye": [(2.0, 1e-10), (1.0, 4e-11)]}),
        ((6,), (2,), 64, "float64", {"exact": False, "order": 4, "memory": 2e4}),
    ],
)
def test_propagate_and_its_gradients(shape, models, steps, dtype, settings, monkeypatch, batches):
    torch = pytest.importorskip("torch")
    from echolith.inversion import propagation

    rng = np.random.default_rng(2)
    media = [rng.uniform(*ends, (*models, *shape)) for ends in ((1, 4), (0, 0.05))]
    pulse = np.exp(-(((np.arange(steps) - 0.4 * steps) / (0.1 * steps)) ** 2))
    places = rng.uniform(0, 0.04, (2, 3, len(shape)))
    settings |= {"sources": places[:, 0], "receivers": places[:, 1:], "absorber": 4, "threads": 1}
    weights = torch.tensor(rng.normal(size=(2, 2, steps)))

    def results(device):
        given = [
            torch.tensor(part.astype(dtype), device=device, requires_grad=True) for part in (*media, pulse)
        ]
        records = propagation.propagate(*given[:2], wavelet=given[2], spacing=0.01, dt=2e-11, **settings)
        return records.detach(), *torch.autograd.grad((records * weights.to(device)).sum(), given)

    expected = results("cpu")
    if card.SIMULATED:
        monkeypatch.setattr(propagation, "checked_gpu", lambda _: GPU)
    for found, reference in zip(results("cpu" if card.SIMULATED else "cuda"), expected, strict=True):
        assert_agree(found.cpu(), reference)
    # The second case steps its shots again from checkpoints, and has a residual outside the band.
    assert [len(each.jobs) for each in batches] == [2] * (4 if models else 2)
