"""The compiled update against its NumPy twin, on random media with every feature switched on somewhere."""

import numpy as np
import numpy_twin
import pytest
from random_problems import ALL, TE, TM, random_problem

from echolith.sim.fdtd import run
from echolith.sim.fdtd.engine import Engine


@pytest.mark.parametrize(
    ("problem", "dtype", "lanes"),
    [
        ((("Ey", "Hx"), (1, 1, 40), 4), np.float64, 8),
        ((TM, (37, 1, 30), 2, "real"), np.float32, 16),
        ((TE, (24, 1, 31), 8, "complex", 2), np.float64, 8),
        ((TM, (33, 1, 25), 6), np.float64, 16),
        ((ALL, (17, 14, 19), 4, "real"), np.float32, 8),
        ((ALL, (35, 11, 21), 2), np.float32, 16),
    ],
)
def test_matches_numpy_twin(problem, dtype, lanes):
    mesh, media, wiring = random_problem(*problem)
    series, fields = numpy_twin.run(mesh, media, wiring)
    result = Engine(mesh, media, dtype, lanes=lanes).run(wiring, snapshots=[mesh.steps])
    tolerance = 1000 * np.finfo(dtype).eps
    for slot, name in enumerate(mesh.components):
        assert np.abs(result.series[slot] - series[slot]).max() < tolerance * np.abs(series[slot]).max()
        assert np.abs(result.snapshots[name][0] - fields[name]).max() < tolerance * np.abs(fields[name]).max()


@pytest.mark.parametrize(
    ("problem", "lanes"), [((TM, (37, 1, 300), 2, "real"), 16), ((ALL, (17, 14, 260), 4, "real"), 8)]
)
def test_threads_do_not_change_a_single_bit(problem, lanes, monkeypatch):
    monkeypatch.setattr(run, "SHARED_CALL_UPDATES", 1)
    mesh, media, wiring = random_problem(*problem, steps=200)
    solver = Engine(mesh, media, lanes=lanes)
    alone = solver.run(wiring).series
    assert np.abs(alone).max() > 0
    for threads in (2, 3):
        np.testing.assert_array_equal(solver.run(wiring, threads).series, alone)


def test_denormals_work_again_after_a_run():
    mesh, media, wiring = random_problem(TM, (37, 1, 30), 2, "real")
    Engine(mesh, media, lanes=16).run(wiring)
    assert np.float32(1e-38) / np.float32(100) > 0
