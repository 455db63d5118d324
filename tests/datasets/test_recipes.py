"""Recipes: their distributions, classes, placement and faults. Nothing is simulated here."""

import itertools
import math
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from echolith.datasets import Recipe, load_recipe
from echolith.datasets.recipes.schedule import Rota
from echolith.scenes import EcholithError

SAMPLE = Path(__file__).parents[1] / "samples" / "recipe_v1.yaml"
SCENE = {
    "ground": [{"material": {"permittivity": 6}}],
    "antenna": {"frequency": "1 GHz", "offset": 0.1},
    "record": {"window": "6 ns", "samples": 128},
}


def bar(**changes):
    return {"kind": "rebar", "x": 0, "cover": 0.1, "diameter": 0.016} | changes


def written(tmp_path, text):
    path = tmp_path / "recipe.yaml"
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("law", "reference"),
    [
        ({"uniform": ["-20 cm", "0.6 m"]}, stats.uniform(-0.2, 0.8)),
        ({"log_uniform": ["1 mm", 1]}, stats.loguniform(1e-3, 1)),
        ({"normal": ["10 cm", "3 cm"]}, stats.norm(0.1, 0.03)),
        ({"normal": [0, 1, -0.5, 2]}, stats.truncnorm(-0.5, 2)),
    ],
)
def test_values_follow_their_distribution(law, reference):
    recipe = Recipe(SCENE | {"targets": [bar(x=law)]})
    draws = [recipe.draw(index) for index in range(500)]
    values = [draw.scene.targets[0].x for draw in draws]
    assert stats.kstest(values, reference.cdf).pvalue > 0.001
    assert values == [draw.parameters["targets_0_x"] for draw in draws]


def test_choices_and_counts_follow_their_weights():
    target = bar(repeat={"integer": [0, 2]}, material={"choice": ["steel", "pvc"], "weights": [3, 1]})
    scenes = [Recipe(SCENE | {"targets": [target]}, None).draw(index).scene for index in range(400)]
    counts = Counter(len(scene.targets) for scene in scenes)
    assert sorted(counts) == [0, 1, 2]
    assert stats.chisquare(list(counts.values())).pvalue > 0.001
    metal = [target.material.metal for scene in scenes for target in scene.targets]
    assert stats.binomtest(sum(metal), len(metal), 0.75).pvalue > 0.001


def test_formulas_use_variables_units_and_the_index():
    row = bar(repeat=3, x="= start + index * 10 cm", cover="= max(start, 2 * 3 cm)")
    draw = Recipe(SCENE | {"variables": {"start": {"uniform": [0.1, 0.2]}}, "targets": [row]}).draw(0)
    start = draw.parameters["start"]
    assert [target.x for target in draw.scene.targets] == pytest.approx(start + np.array([0, 0.1, 0.2]))
    assert draw.scene.targets[0].cover == start


def test_placed_objects_keep_apart():
    scattered = bar(
        repeat=6, apart="1 cm", x={"uniform": [0, 0.3]}, cover={"uniform": [0.05, 0.15]}, diameter=0.04
    )
    recipe = Recipe(SCENE | {"targets": [bar(x=0.15, diameter=0.04), scattered]})
    for index in range(20):
        centres = [(target.x, target.cover) for target in recipe.draw(index).scene.targets]
        assert len(centres) == 7
        assert min(itertools.starmap(math.dist, itertools.combinations(centres, 2))) >= 0.05


def test_an_example_depends_on_the_recipe_seed_and_index_alone():
    recipe = load_recipe(SAMPLE)
    copies = (pickle.loads(pickle.dumps(recipe)), Recipe.from_json(recipe.to_json()), recipe.replace(count=7))
    for copy in copies:
        assert copy.draw(5) == recipe.draw(5)
        assert copy.fingerprint() == recipe.fingerprint()
    reseeded = recipe.replace(seed=0)
    assert reseeded.fingerprint() != recipe.fingerprint()
    assert not {reseeded.draw(i).scene for i in range(20)} & {recipe.draw(i).scene for i in range(20)}


def test_the_stored_sample_still_draws_the_same_example():
    draw = load_recipe(SAMPLE).draw(0)
    assert (draw.label, draw.split, draw.scene.seed) == ("bars", "train", 216952839343269)
    assert draw.parameters["cover"] == pytest.approx(0.062306743)


def test_the_class_does_not_move_the_shared_values():
    recipe = load_recipe("pavement")
    intact = recipe.replace(classes={"only": None})
    for index in range(8):
        assert recipe.draw(index).scene.replace(targets=()) == intact.draw(index).scene


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=4).filter(any), st.integers(1, 200))
def test_every_prefix_is_balanced(weights, count):
    rota = Rota({str(index): weight for index, weight in enumerate(weights)})
    turns = Counter()
    for index in range(count):
        name, turn = rota[index]
        assert turn == turns[name]
        turns[name] += 1
    for index, weight in enumerate(weights):
        assert abs(turns[str(index)] - count * weight / sum(weights)) < 1.5
        assert weight or not turns[str(index)]


def test_a_fresh_instrument_keeps_what_the_scene_shares():
    recipe = load_recipe("concrete")
    stored = recipe.draw(3).scene.instrument
    first, second = (recipe.fresh_instrument(3, turn) for turn in (1, 2))
    assert len({stored.noise, first.noise, second.noise}) == 3
    assert stored.noise_band == first.noise_band == second.noise_band
    assert first == recipe.fresh_instrument(3, 1)
    assert load_recipe(SAMPLE).fresh_instrument(0, 1) is None


def test_examples_at_one_site_share_its_parts():
    recipe = load_recipe("pavement")
    here, also_here, there = (recipe.draw(i, (site, ("ground",))) for i, site in enumerate("aab"))
    assert here.scene.ground == also_here.scene.ground != there.scene.ground
    assert here.scene.instrument != also_here.scene.instrument
    assert also_here.scene.targets[0].cover == here.scene.ground[0].thickness


def test_a_file_changes_a_built_in_recipe(tmp_path):
    text = "base: pavement\nvariables: {cover: 9 cm}\nantenna: {frequency: 2 GHz}\nclasses: {void: null}\n"
    recipe = load_recipe(written(tmp_path, text), count=12)
    assert (recipe.classes, recipe.count) == (("slab_bottom", "rebar", "void_under_rebar"), 12)
    scene = recipe.draw(1).scene
    assert (scene.targets[0].cover, scene.antenna.frequency, scene.antenna.offset) == (0.09, 2e9, 0.1)


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("[5 cm, 10 cm]", "[10 cm, 5 cm]", 7, "runs backwards"),
        ("[5 cm, 10 cm]", "[5 cm, 10 ns]", 7, "mixes m and s"),
        ("[5 cm, 10 cm]", "[5 cm, .nan]", 7, "not finite"),
        ("[5 cm, 10 cm]", "[-5, 10 cm]", 7, "as in -5 cm"),
        ("[500 MHz, 1 GHz]", "[0.5, 1 GHz]", 10, "as in 0.5 GHz"),
        ("{uniform: [5 cm, 10 cm]}", "{choice: [5, 8, 10 cm]}", 7, "as in 5 cm"),
        ("[7, 1, 4, 10]", "[7,5, 1,9]", 9, "7,5 could be one number or two"),
        ("seed: 3", "labels: {joined: 2020-01-01}", 4, "labels.joined"),
        ("weight: 3", "weight: 1e308", 15, "exponent"),
        ("[5 cm, 10 cm]", "[5 cm]", 7, r"\[low, high\]"),
        ("{uniform: [5 cm, 10 cm]}", "= cover", 7, "depends on itself"),
        ("{uniform: [5 cm", "{unifrom: [5 cm", 7, "Did you mean 'uniform'"),
        ("[7, 1, 4, 10]", "[7, 3]", 9, "permittivity.*greater than or equal to 1"),
        ("[500 MHz, 1 GHz]", "[0, 1 GHz]", 10, "above zero"),
        ("[500 MHz, 1 GHz]", "[5 cm, 10 cm]", 10, "not a valid frequency"),
        ("[500 MHz, 1 GHz]", "[500 MHz, 1e6 GHz]", 11, "cannot hold a pulse"),
        ("offset:", "ofset:", 10, "Did you mean 'offset'"),
        ("samples: 128", "samples: {choice: [64, 128]}", 11, "same number"),
        ("count: 20", "counts: 20", 3, "Did you mean 'count'"),
        ("count: 20", "count: 0", 3, "count"),
        ("train: 3", "training: 3", 5, "split"),
        ("weight: 3", "weight: -1", 15, "weight"),
        ("= cover + 1 cm", "= covr + 1 cm", 17, "Did you mean 'cover'"),
        ("= cover + 1 cm", "= cover / 0", 17, "formula fails"),
        ("= cover + 1 cm", "= cover.real", 17, "not arithmetic"),
        ("= cover + 1 cm", "= open(cover)", 17, "no function"),
        ("apart: 2 cm", "apart: 2 m", 17, "no free place"),
        ("{integer: [1, 3]}", "{uniform: [1, 3]}", 17, "whole number"),
        ("{integer: [1, 3]}", "1000000", 17, "limit"),
        ("weights: [2, 1]", "weights: [2]", 18, "give 2 weights"),
        ("seed: 3", "labels: {dept: 1 m}", 4, "Did you mean 'depth'"),
        ("seed: 3", "labels: {objects: 1}", 0, "objects need labels"),
        ("seed: 3", "labels: {step: 1e-9}", 4, "limit"),
        ("seed: 3", "labels: {interface: 1}", 0, "names a layer"),
        ("seed: 3", "base: pavment", 4, "Did you mean 'pavement'"),
        ("version: 1", "version: 2", 1, "Upgrade"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, old, new, line, message):
    assert old in SAMPLE.read_text()
    with pytest.raises(EcholithError, match=message) as caught:
        load_recipe(written(tmp_path, SAMPLE.read_text().replace(old, new)))
    assert f"recipe.yaml, line {line or ''}" in str(caught.value)


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(EcholithError, match="Did you mean 'utilities'"):
        load_recipe("utility")


@pytest.mark.parametrize(
    ("value", "x"),
    [("= 5% + 0.01", 0.06), ("= 2 * 5 %", 0.1), ("= 7 % 4", 3), ({"uniform": [0.2, "20 cm"]}, 0.2)],
)
def test_per_cent_and_bare_numbers_mean_what_they_say(value, x):
    assert Recipe(SCENE | {"targets": [bar(x=value)]}).draw(0).scene.targets[0].x == pytest.approx(x)


def test_nested_variables_and_repeats_have_limits():
    doubling = {"v0": 1} | {f"v{n + 1}": [f"= v{n}", f"= v{n}"] for n in range(60)}
    with pytest.raises(EcholithError, match="expands past the limit"):
        Recipe(SCENE | {"variables": doubling})
    polygon = {"repeat": 2000, "kind": "polygon", "points": [{"repeat": 2000, "choice": [[0, 0]]}]}
    with pytest.raises(EcholithError, match="limit of 250000 values"):
        Recipe(SCENE | {"targets": [polygon]}).draw(0)
