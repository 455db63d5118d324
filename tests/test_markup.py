"""Markup, formulas and commands in a user's names stay text in everything that is written."""

import csv
import json
import re
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path

import pytest
from small_recipes import BAR, SCANS, TRACES, VOID, echolith

from echolith import scenes, sim

# Between the dollars is a formula that matplotlib cannot draw, so a plot that parses it fails.
NAME = '=1+1,"<script>x</script>&$\\nosuch{$'
FILE = "=$\\nosuch{$<script>"


def succeeds(*arguments):
    result = echolith(*arguments)
    assert result.exit_code == 0, (arguments, result.output, result.exception)


def check_written():
    for page in Path().rglob("*.html"):
        assert "<script" not in page.read_text("utf-8"), page
    for table in Path().rglob("*.csv"):
        for row in csv.reader(table.read_text("utf-8").splitlines()):
            assert not any(re.match(r"[=+@]|-\D", cell) for cell in row), table


@pytest.mark.parametrize(
    ("recipe", "target", "count"), [(TRACES, VOID, 40), (SCANS, BAR, 10)], ids=["traces", "scans"]
)
def test_names_in_a_recipe_stay_text_through_every_command(tmp_path, recipe, target, count):
    pytest.importorskip("torch")
    classes = {"@" + NAME: None, NAME: {"targets": [target | {"name": NAME}]}}
    data = recipe | {"name": NAME, "description": NAME, "title": NAME, "classes": classes, "count": count}
    data["variables"] = data.get("variables", {}) | {"note": {"choice": [" " + NAME, "b"]}}
    data["title"] = "= note"
    with chdir(tmp_path):
        Path(f"{FILE}.yaml").write_text(json.dumps(data))
        succeeds("plot", f"{FILE}.yaml")
        succeeds("generate", f"{FILE}.yaml", "-o", f"{FILE}.zarr", "--workers", 1, "-q")
        succeeds("train", f"{FILE}.zarr", "-o", FILE, "--epochs", 3, "-q")
        succeeds("predict", FILE, f"{FILE}.zarr", "-o", "found.csv")
        succeeds("explain", FILE, f"{FILE}.zarr", "--subsets", 1, "-q")
        check_written()
        assert "&lt;script&gt;" in Path(FILE, "report.html").read_text("utf-8")
        assert next(csv.DictReader(Path("found.csv").read_text().splitlines()))["true_label"] == f"'@{NAME}"


@pytest.mark.parametrize("engine", ["gprmax", "meep"])
def test_no_name_reaches_another_engine_s_input(engine, monkeypatch):
    name, written = "marker\n#python:\nprint(1)\n#end_python:", []

    def look(_program, _commands, folder, threads):
        written.extend(file.read_bytes() for file in folder.rglob("*.*"))
        raise scenes.EcholithError("seen")

    module = import_module(f"echolith.sim.engines.{engine}")
    monkeypatch.setattr(module, "require", lambda: None)
    monkeypatch.setattr(module, "run_programs", look)
    monkeypatch.setenv("ECHOLITH_MEEP_PYTHON", sys.executable)
    monkeypatch.setattr("echolith.sim.engines.meep._interpreter", Path)
    material = {"permittivity": 5, "name": name}
    scene = scenes.Scene(
        title=name,
        ground=[{"material": material, "texture": {"strength": 0.1, "size": 0.1}}],
        targets=[
            {"kind": "rebar", "name": name, "x": 0, "cover": 0.2, "diameter": 0.1, "material": material}
        ],
        **{key: SCANS[key] for key in ("antenna", "record", "grid")},
    )
    with pytest.raises(scenes.EcholithError, match="seen"):
        sim.simulate(scene, engine=engine, threads=1)
    assert written and not any(b"marker" in content or b"#python" in content for content in written)


def test_names_in_a_scene_stay_text_through_every_command(tmp_path):
    data = {key: SCANS[key] for key in ("antenna", "survey", "record", "grid", "instrument")}
    data["ground"] = [{"material": {"permittivity": 5, "name": NAME}}]
    data["targets"] = [{"kind": "rebar", "name": NAME, "x": 0.4, "cover": 0.2, "diameter": 0.04}]
    with chdir(tmp_path):
        Path(f"{FILE}.yaml").write_text(json.dumps(data | {"title": f"{NAME}\n#python:\nkey: value"}))
        succeeds("plot", f"{FILE}.yaml")
        succeeds("plot", f"{FILE}.yaml", "-o", "wave.gif")
        succeeds("simulate", f"{FILE}.yaml", "--threads", 1)
        succeeds("plot", f"{FILE}.nc", "-o", "signals.svg")
        succeeds("calibrate", f"{FILE}.nc", "--scene", f"{FILE}.yaml", "-o", "mine.yaml", "--plot", "fit.png")
        assert "<script" not in Path("signals.svg").read_text("utf-8")
        assert scenes.load("mine.yaml").title == scenes.load(f"{FILE}.yaml").title
        pytest.importorskip("torch")
        succeeds(
            "invert", f"{FILE}.nc", "--start", "mine.yaml", "--shots", 2, "--iterations", 0, "-o", "model"
        )
        check_written()
