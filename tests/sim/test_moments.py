"""The method of moments, against the exact series and against FDTD."""

import numpy as np
import pytest
from exact import Medium, cylinder_echo

from echolith import scenes, sim
from echolith.scenes.constants import LIGHT_SPEED
from echolith.sim.moments import contrast

RADIUS, FREQUENCY = 0.05, 1.5e9
SOURCE, RECEIVERS = (-0.3, 0.02), [(0.25, 0.1), (0.0, -0.3), (-0.2, 0.2)]


def share_of_disc(moments, radius):
    """Edge cells are weighted by the area that they hold."""
    cell, cells = moments.cell, moments.shape[0]
    first, second = ((axis[:, None] + (np.arange(8) - 3.5) * cell / 8).ravel() for axis in moments.axes)
    return (np.hypot(first[:, None], second) < radius).reshape(cells, 8, cells, 8).mean((1, 3))


def scattered(cells, inside):
    moments = sim.Moments((cells, cells), 2.4 * RADIUS / cells, FREQUENCY)
    filled = share_of_disc(moments, RADIUS)
    return moments.scattered(filled * contrast(*inside, FREQUENCY), [SOURCE], RECEIVERS)[0]


def error(found, wanted):
    return np.linalg.norm(found - wanted) / np.linalg.norm(wanted)


@pytest.mark.parametrize("inside", [(2.0, 0.0), (4.0, 0.05)])
def test_it_converges_on_the_series_for_a_cylinder(inside):
    echoes = [cylinder_echo(Medium(1), (0, 0), [(RADIUS, Medium(*inside))], SOURCE, r) for r in RECEIVERS]
    exact = np.ravel([echo(np.array([2 * np.pi * FREQUENCY])) for echo in echoes])
    coarse, fine = (error(scattered(cells, inside), exact) for cells in (24, 48))
    assert fine < 0.005
    assert fine < coarse / 3  # second order


def test_it_agrees_with_fdtd():
    def station(place):
        return {"x": place[0], "depth": place[1]}

    scene = scenes.Scene(
        targets=[
            {"kind": "rebar", "x": 0, "depth": 0, "diameter": 2 * RADIUS, "material": {"permittivity": 2}}
        ],
        antenna={"frequency": FREQUENCY},
        survey={
            "kind": "free",
            "shots": [{"source": station(SOURCE), "receivers": list(map(station, RECEIVERS))}],
        },
        record={"window": 9e-9, "samples": 400},
        grid={"accuracy": "fine"},
    )
    echo = sim.record(scene, 1).signal[0] - sim.record(scene.background(), 1).signal[0]
    time = np.arange(400) * 9e-9 / 400
    phasor = np.exp(-2j * np.pi * FREQUENCY * time)
    assert error(echo @ phasor / (scene.antenna(time) @ phasor), scattered(48, (2.0, 0.0))) < 0.01


def test_a_station_inside_the_grid_is_refused():
    with pytest.raises(scenes.EcholithError, match="inside the grid"):
        sim.Moments((8, 8), 0.01, 1e9).incident([(0.0, 0.01)])


def cylinder_under_a_plane_wave(cells):
    """A permittivity of 2 and a radius of a quarter wavelength, on a square of 0.6. The wavelength is 1 m."""
    moments = sim.Moments((cells, cells), 0.6 / cells, LIGHT_SPEED)
    return moments, share_of_disc(moments, 0.25), moments.plane_waves(0.0)


def test_conjugate_gradients_give_the_series_for_a_plane_wave():
    moments, filled, incident = cylinder_under_a_plane_wave(32)
    solution = sim.conjugate_gradients(moments, filled, incident, 1e-8)
    assert solution.residual < 1e-8 and solution.calls <= 2 * 11 + 1
    assert error((moments.radiation([(3, 0)]) * filled * solution.field).sum(), 0.058807 - 0.337140j) < 0.003


def test_conjugate_gradients_equal_a_dense_solve_for_weak_strong_and_absent_sources():
    moments, filled, _ = cylinder_under_a_plane_wave(12)
    lossy, sizes = filled * (2 - 0.5j), np.array([1e-20, 1e20, 0])[:, None, None]
    matrix = np.eye(144) + moments.coupled(np.eye(144).reshape(-1, 12, 12) * lossy).reshape(144, 144).T
    waves = moments.plane_waves([0, 1, 2])
    dense = np.linalg.solve(matrix, waves.reshape(3, -1).T).T.reshape(waves.shape)
    np.testing.assert_allclose(
        sim.conjugate_gradients(moments, lossy, sizes * waves, 1e-10).field, sizes * dense
    )


@pytest.mark.parametrize(
    ("filled", "tolerance", "message"),
    [
        (np.ones((8, 7)), 1e-4, "shape"),
        (np.full((8, 8), np.nan), 1e-4, "NaN"),
        (np.ones((8, 8)), 1e-9, "precision"),
    ],
)
def test_conjugate_gradients_refuse_bad_input(filled, tolerance, message):
    moments = sim.Moments((8, 8), 0.01, 1e9, single=True)
    with pytest.raises(scenes.EcholithError, match=message):
        sim.conjugate_gradients(moments, filled, moments.plane_waves(0), tolerance)
