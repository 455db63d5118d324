"""`check` and `plot` on a recipe."""

import json

from small_recipes import SCANS, echolith

from echolith.datasets.previews import is_recipe


def test_a_recipe_is_told_from_a_scene_with_a_row_of_bars(tmp_path):
    (scene := tmp_path / "scene.yaml").write_text("targets:\n- kind: rebar_row\n  count: 3\n")
    (recipe := tmp_path / "recipe.YAML").write_text("{base: bars}")
    assert [is_recipe(name) for name in (recipe, "bars", scene, "slab", "absent.yaml")] == [True] * 2 + [
        False
    ] * 3


def test_check_counts_the_corpus_and_warns_of_a_short_window(tmp_path):
    (recipe := tmp_path / "mine.yaml").write_text(json.dumps(SCANS | {"count": 40}))
    said = echolith("check", recipe).output
    assert "bar 30, plain 10" in said and "16 x 48 samples" in said and "Warning" not in said
    recipe.write_text(json.dumps(SCANS | {"record": {"window": 5e-9, "samples": 48}}))
    assert "after the record ends in examples of bar (100%)" in echolith("check", recipe).output


def test_plot_draws_a_recipe_and_points_to_a_run_s_report(tmp_path):
    (recipe := tmp_path / "mine.yaml").write_text(json.dumps(SCANS))
    assert echolith("plot", recipe, "-o", tmp_path / "mine.png").exit_code == 0
    (tmp_path / "report.html").touch()
    assert "report.html. Open that" in echolith("plot", tmp_path, "-o", tmp_path / "run.png").output
