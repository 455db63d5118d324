"""The network that predicts a coded array's pattern."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

pytest.importorskip("torch")

from echolith import guidance, scenes, sim

PLACES = 0.0075 * np.arange(12)
ARRAY = sim.CodedArray(PLACES, 10e9, (None, -0.5, 0.5))
CODES, UNSEEN = ARRAY.random_codes(32), ARRAY.random_codes(100, seed=1)


def test_untrained_it_gives_the_array_factor():
    network = guidance.PatternNetwork(ARRAY)
    assert_allclose(network.predict(UNSEEN), ARRAY.array_factor(UNSEEN), atol=1e-5)
    assert network.predict(UNSEEN[0]).shape == (91,)


def test_it_learns_the_coupling_from_patterns_alone_and_is_saved(tmp_path):
    design = sim.CodedArray(**ARRAY.settings)
    del design.coupling
    guidance.PatternNetwork(design).fit(CODES, ARRAY.pattern(CODES), steps=400).save(tmp_path / "network")
    network, wanted = guidance.PatternNetwork.load(tmp_path / "network"), ARRAY.pattern(UNSEEN)
    uncoupled = np.linalg.norm(ARRAY.array_factor(UNSEEN) - wanted)
    assert np.linalg.norm(network.predict(UNSEEN) - wanted) < 0.1 * uncoupled


def test_patterns_that_do_not_match_the_codes_are_refused():
    with pytest.raises(scenes.EcholithError, match="91 finite values"):
        guidance.PatternNetwork(ARRAY).fit(CODES, ARRAY.pattern(CODES)[1:])


def test_patterns_in_other_units_draw_a_warning():
    with pytest.warns(scenes.EcholithWarning, match="scale and phase"):
        guidance.PatternNetwork(ARRAY).fit(CODES, 0.01j * ARRAY.pattern(CODES), steps=100)
