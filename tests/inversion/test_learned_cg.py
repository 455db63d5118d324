"""Learned conjugate gradients, on a grid that is not square."""

from itertools import islice

import numpy as np
import pytest
from numpy.testing import assert_allclose

torch = pytest.importorskip("torch")

from echolith import inversion, scenes, sim  # noqa: E402
from echolith.sim.krylov import steps  # noqa: E402

MOMENTS = sim.Moments((20, 26), 0.012, 1e9)
WAVES = MOMENTS.plane_waves([0.3, 2.0])
UNSEEN = inversion.random_contrasts(MOMENTS, 6, seed=5)


@pytest.fixture(scope="module")
def trained():
    return inversion.LearnedCG(MOMENTS).fit(inversion.random_contrasts(MOMENTS, 100), steps=100)


def test_untrained_it_is_plain_conjugate_gradients():
    found = inversion.LearnedCG(MOMENTS).solve(UNSEEN[0], WAVES)
    wanted = sim.conjugate_gradients(MOMENTS, UNSEEN[0], WAVES)
    assert found.calls == wanted.calls
    assert_allclose(found.field, wanted.field)


@pytest.mark.parametrize("permittivity", [(1.5, 4), (4, 6)])
def test_it_halves_the_calls_on_unseen_contrasts_and_finds_the_same_field(trained, permittivity):
    calls = np.zeros(2)
    for contrast in inversion.random_contrasts(MOMENTS, 6, permittivity, seed=5):
        found = trained.solve(contrast, WAVES, 1e-9)
        wanted = sim.conjugate_gradients(MOMENTS, contrast, WAVES, 1e-9)
        assert found.residual < 1e-9
        assert_allclose(found.field, MOMENTS.total(contrast, WAVES, 1e-10), atol=1e-6)
        calls += found.calls, wanted.calls
    assert calls[0] < calls[1] / 2


def test_the_guide_has_a_true_adjoint_so_the_residual_never_rises(trained):
    with torch.no_grad():
        guide = trained(torch.tensor(UNSEEN[:1], dtype=torch.complex64))
    guide = type(guide)(*(part.numpy() for part in guide))
    first, second = UNSEEN[1:3]
    assert_allclose(np.vdot(first, guide.apply(second)), np.vdot(guide.adjoint(first), second))
    wrong = islice(steps(MOMENTS.coupled, 3 * UNSEEN[3], WAVES[0], guide), 20)
    assert (np.diff([np.linalg.norm(residual) for _, residual in wrong]) < 0).all()


def test_it_is_saved_with_its_grid_and_overwrites_nothing(trained, tmp_path):
    trained.save(tmp_path / "solver.safetensors")
    again = inversion.LearnedCG.load(tmp_path / "solver.safetensors")
    assert_allclose(again.solve(UNSEEN[0], WAVES).field, trained.solve(UNSEEN[0], WAVES).field)
    with pytest.raises(scenes.EcholithError, match="already exists"):
        trained.save(tmp_path / "solver.safetensors")


def test_other_grids_are_refused(trained):
    with pytest.raises(scenes.EcholithError, match="shape"):
        trained.solve(UNSEEN[0].T, WAVES)
    with pytest.raises(scenes.EcholithError, match="several examples"):
        trained.fit(UNSEEN[0])
    with pytest.raises(scenes.EcholithError, match="at most 256"):
        inversion.LearnedCG(sim.Moments((300, 4), 0.01, 1e9))
