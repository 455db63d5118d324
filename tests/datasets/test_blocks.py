"""Work that is done piece by piece, or left out, gives what the plain way gives."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image
from small_recipes import TRACES

from echolith import datasets, guidance, sim
from echolith.datasets.processing import blocks
from echolith.scenes import EcholithError
from echolith.scenes.films import save_film

STEPS = [
    {"step": "time_zero", "each": True},
    {"step": "dewow", "window": 2e-9},
    {"step": "band_pass", "low": 2e8},
    {"step": "resample", "samples": 50, "spacing": 0.013},
    {"step": "migrate", "permittivity": 6},
    {"step": "gain"},
    {"step": "automatic_gain", "window": 2e-9},
]


@pytest.fixture
def survey():
    signal = np.random.default_rng(0).standard_normal((70, 2, 64), np.float32)
    return sim.gpr_dataset(signal, 1e-10, units="1", x=0.01 * np.arange(70))


def use_small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_SAMPLES", 1)
    monkeypatch.setattr(blocks, "FEWEST_ROWS", 3)
    monkeypatch.setattr(blocks, "available_cores", lambda: 3)


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step["step"])
def test_a_step_does_not_depend_on_its_blocks(survey, step, monkeypatch):
    whole = datasets.replay([step], survey).signal.values
    use_small_blocks(monkeypatch)
    np.testing.assert_allclose(datasets.replay([step], survey).signal.values, whole, atol=1e-5)


def test_features_do_not_depend_on_their_blocks(survey, monkeypatch):
    whole = guidance.waveform_features(survey.signal.values, 1e-10)
    use_small_blocks(monkeypatch)
    np.testing.assert_allclose(guidance.waveform_features(survey.signal.values, 1e-10), whole, rtol=1e-10)


def test_an_overflow_is_caught_in_any_block(survey, monkeypatch):
    use_small_blocks(monkeypatch)
    survey.signal[5:] = 1e38
    with pytest.raises(EcholithError, match="overflow"):
        datasets.gain(survey, 2)


@pytest.mark.parametrize("size", [1, 8, 9])
def test_medians_are_numpys(size):
    rows = np.random.default_rng(size).standard_normal((5, size), np.float32)
    rows[2, 0] = np.nan
    np.testing.assert_array_equal(blocks.medians(rows), np.median(rows, axis=-1, keepdims=True), strict=True)


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"instrument": {"bounce": 0.003}, "antenna": {"frequency": 8e8, "height": 0.02}},
        {"ground": [{"material": "concrete", "gradient": 0.2}]},
        {
            "targets": [
                {
                    "kind": "box",
                    "role": "clutter",
                    "material": "clay",
                    "x": 0,
                    "depth": 0.1,
                    "width": 4,
                    "height": 0.02,
                }
            ]
        },
    ],
)
def test_the_ideal_twin_is_that_of_the_ideal_scene(changes):
    recipe = datasets.Recipe(TRACES | {"labels": {"echoes": False}} | changes)
    example = datasets.make_examples(recipe, 0, 1).isel(example=0)
    np.testing.assert_array_equal(example.ideal, sim.record(recipe.draw(0).scene.ideal()).signal[0, 0])
    assert np.array_equal(example.ideal, example.clean) == (not changes)


def test_a_film_shows_what_matplotlib_draws(tmp_path):
    figure = Figure(figsize=(3, 2), dpi=60, layout="constrained")
    axes, values = figure.add_subplot(), np.random.default_rng(0).random((3, 6, 9))
    image, title = axes.imshow(values[0], vmin=0, vmax=1), axes.set_title("", y=1)
    axes.plot([0, 8], [0, 5], "r")

    def show(index):
        image.set_data(values[index])
        title.set_text(f"Picture {index}")
        return [image, title]

    save_film(figure, show, range(3), 10, tmp_path / "film.gif", False)
    with Image.open(tmp_path / "film.gif") as film:
        for index in range(3):
            film.seek(index)
            show(index)
            figure.savefig(tmp_path / "plain.png")
            with Image.open(tmp_path / "plain.png") as plain:
                errors = np.abs(np.asarray(film.convert("RGB"), int) - np.asarray(plain.convert("RGB")))
            assert errors.mean() < 1 and errors.max() < 64  # A GIF has 256 colours.
