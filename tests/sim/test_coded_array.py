"""The coupled dipoles of a coded array."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from echolith import scenes, sim
from echolith.scenes.constants import LIGHT_SPEED


def test_without_coupling_it_gives_the_array_factor_of_a_uniform_line():
    array = sim.CodedArray(0.25 * np.arange(8), LIGHT_SPEED, loss=0, guide_index=0.5)
    codes, phase = np.ones(8, int), np.pi / 2 * (array.directions[:, 0] - 0.5)
    assert not np.allclose(array.pattern(codes), array.array_factor(codes), atol=0.5)
    array.coupling[:] = 0
    assert_allclose(array.pattern(codes), array.array_factor(codes))
    wanted = 8 * np.sinc(4 * phase / np.pi) / np.sinc(phase / (2 * np.pi))
    assert_allclose(np.abs(array.pattern(codes)), np.abs(wanted), atol=1e-9)


def test_a_lossless_array_radiates_the_power_that_it_takes():
    heights, weights = np.polynomial.legendre.leggauss(24)
    ring = np.sqrt(1 - heights[:, None] ** 2) * np.exp(2j * np.pi * np.arange(48) / 48)
    sphere = np.stack([ring.real, ring.imag, heights[:, None] + 0 * ring.real], -1).reshape(-1, 3)
    places = np.random.default_rng(0).uniform(0, 1, (10, 3))
    array = sim.CodedArray(places, LIGHT_SPEED, (None, -1, 0.5), loss=0, directions=sphere)
    codes = array.random_codes(5)
    radiated = (np.abs(array.pattern(codes)) ** 2).reshape(5, 24, 48).mean(-1) @ weights / 2
    assert_allclose(radiated, (array.dipoles(codes).conj() @ array.feed).imag)
    assert not array.dipoles(codes)[codes == 0].round(12).any()


@pytest.mark.parametrize("codes", [[0, 1], [0, 1, 2], [0, -1, 1], [0, 0.5, 1]])
def test_bad_codes_are_refused(codes):
    with pytest.raises(scenes.EcholithError, match="3 whole numbers from 0 to 1"):
        sim.CodedArray([0, 0.01, 0.02], 1e10).pattern(codes)


@pytest.mark.parametrize(
    ("places", "frequency", "message"),
    [
        ([0, 0], 1e9, "share a place"),
        ([], 1e9, "places"),
        (range(2000), 1e9, "1024"),
        ([0, 1], 0, "frequency"),
    ],
)
def test_bad_arrays_are_refused(places, frequency, message):
    with pytest.raises(scenes.EcholithError, match=message):
        sim.CodedArray(places, frequency)
