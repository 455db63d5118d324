import json
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from echolith import scenes
from echolith.scenes.documents import Document
from echolith.scenes.schema import scene_schema

REPOSITORY = Path(__file__).parents[2]
SAMPLE = REPOSITORY / "tests/samples/scene_v1.yaml"
TEXT = """\
title: Straße
ground:
  - {material: concrete, thickness: 38 cm}
  - {material: crushed_stone}
targets:
  - kind: rebar
    x: 0.31
    depth: 0.15
    diameter: 16 mm
antenna: {frequency: 1 GHz, offset: 10 cm}
survey: {kind: line, step: 25 mm, traces: 60}
record: {window: 12 ns}
"""


def load(folder, text, encoding="utf-8"):
    (folder / "scene.yaml").write_bytes(text.encode(encoding))
    return scenes.load(folder / "scene.yaml")


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("diameter", "diametre", 9, "Did you mean 'diameter'"),
        ("16 mm", "16 ns", 9, "not a valid length"),
        ("16 mm", "-16 mm", 9, "greater than 0"),
        ("0.31", ".nan", 7, r"targets\[0\].x"),
        ("0.31", "", 7, "not a valid length"),
        ("    x: 0.31\n", "", 6, "x: missing"),
        ("rebar", "rebars", 6, "Did you mean 'rebar'"),
        ("concrete", "concret", 3, "Did you mean 'concrete'"),
        ("concrete", "{permittivity: 0.5}", 3, "material.permittivity"),
        ("concrete", "{model: topp, water: 20}", 3, "material.water"),
        (", thickness: 38 cm", "", 3, "every layer but the last"),
        ("38 cm", "0,38", 3, "decimal point"),
        ("depth: 0.15", "depth: 0.15\n    cover: 0.1", 8, "either depth"),
        ("depth: 0.15", "depth: 0.15\n    depth: 0.2", 9, "duplicate key"),
        ("    depth", "\tdepth", 8, "Indent with spaces"),
        ("frequency: 1 GHz, ", "", 10, "antenna.frequency"),
        ("traces: 60", "traces: 1e12", 11, "survey.traces"),
        ("title: Straße", "version: 2", 1, "Upgrade"),
        ("title: Straße", "version: one", 1, "whole number"),
        ("title: Straße", "count: 200", 1, "a recipe.*echolith generate"),
        ("title: Straße", f"seed: {2**63}", 1, "limit"),
        ("title: Straße", "title: " + "[" * 99, 1, "limit of 40 levels"),
        ("title: Straße", "grid: {cell: 1e-300}", 1, "grid.cell"),
        ("1 GHz", "1e300", 10, "exponent"),
        ("concrete", "{debye: [{strength: 3, relaxation: 1e-320}]}", 3, "exponent"),
        pytest.param("1 GHz", "1" + "0" * 400, 10, "exponent", id="400 digits"),
        ("offset: 10 cm", "offset:10 cm", 10, "space after the colon"),
        ("offset: 10 cm", "channels: [[0, 1, 2]]", 10, "has 3 entries, and takes 2 at most"),
        ("12 ns", "12 ns, snapshots: [1,5 ns, 3 ns]", 12, "1,5 ns could be one number or two"),
        ("x: 0.31", "x: 0.31\n    azimuth: 45.0", 8, "Write 45 deg"),
        ("title: Straße", "title: 2024", 1, "quotes"),
        ("title: Straße", "```yaml", 1, "Markdown"),
        ("title: Straße", "title: !!python/name:os.getcwd", 1, "tag .* is not read"),
    ],
)
def test_a_fault_names_its_file_line_and_remedy(tmp_path, old, new, line, words):
    with pytest.raises(scenes.EcholithError, match=f"scene.yaml, line {line}: .*{words}"):
        load(tmp_path, TEXT.replace(old, new))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TEXT.replace("\n", "\r\n"), "utf-8-sig"),
        (TEXT, "utf-16"),
        (TEXT, "cp1252"),
        (TEXT.replace(" ", "\N{NO-BREAK SPACE}"), "utf-8"),
    ],
    ids=["windows", "utf-16", "cp1252", "web page"],
)
def test_files_as_people_save_them_read_like_clean_ones(tmp_path, text, encoding):
    assert load(tmp_path, text, encoding) == load(tmp_path, TEXT)


def test_aliases_cannot_blow_a_small_file_up(tmp_path):
    levels = [f"k{n}: &k{n} [{', '.join([f'*k{n - 1}' if n else '0'] * 10)}]" for n in range(9)]
    with pytest.raises(scenes.EcholithError, match="limit"):
        load(tmp_path, "\n".join(levels))


@pytest.mark.parametrize("written", ["[1,2,3,4]", "[1,2,3,\n  4]", "[1.0,2, 3.0,4]", "[1, 2, 3, 4]"])
def test_commas_that_can_only_part_numbers_are_read(tmp_path, written):
    (tmp_path / "list.yaml").write_text(f"values: {written}")
    assert Document(tmp_path / "list.yaml").data == {"values": [1, 2, 3, 4]}


def test_an_emoji_escaped_as_in_json_can_be_stored(tmp_path):
    scene = load(tmp_path, TEXT.replace("Straße", json.dumps("\N{BRICK}")))
    assert scenes.from_json(scene.model_dump_json()).title == "\N{BRICK}"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_an_encoding_that_cannot_be_told_is_named(tmp_path, encoding):
    with pytest.raises(scenes.EcholithError, match="Save it as UTF-8"):
        load(tmp_path, TEXT.replace("ß", "ss"), encoding)


def test_a_scene_too_large_to_load_is_not_saved(tmp_path, monkeypatch):
    scene = scenes.load("slab")
    monkeypatch.setattr("echolith.scenes.yaml_values.MAX_VALUES", 50)
    with pytest.raises(scenes.EcholithError, match="limit"):
        scenes.save(scene, tmp_path / "large.yaml")
    assert not list(tmp_path.iterdir())


def test_counts_that_multiply_have_limits():
    scene, hole = scenes.load("slab"), {"x": 0, "start": 0, "step": 0.001, "count": 10_000}
    with pytest.raises(scenes.EcholithError, match="limit of 2000000 records"):
        scene.replace(survey=scenes.Crosshole(sources=hole, receivers=hole))
    row = scenes.RebarRow(x=0, depth=0.1, diameter=0.01, spacing=0.1, count=10_000)
    with pytest.raises(scenes.EcholithError, match=r"targets\[10\].count: .* limit of 100000 bars"):
        scene.replace(targets=[row] * 20)


@pytest.mark.parametrize("name", ["slab", "office"])
def test_a_title_with_dollars_is_drawn_as_text(tmp_path, name):
    figure = scenes.plot_scene(scenes.load(name).replace(title=r"From $5 \or_a_b $6"))
    scenes.save_figure(figure, tmp_path / "a.png")
    assert figure.get_suptitle() == r"From $5 \or_a_b $6"


def test_a_scene_built_in_python_names_the_field():
    with pytest.raises(scenes.EcholithError, match=r"^ground\[0\].thickness: '3 ns' is not a valid length"):
        scenes.Scene(ground=({"material": "ice", "thickness": "3 ns"},), record={"window": 1e-8})
    with pytest.raises(scenes.EcholithError, match=r"^dimensions: 4 is not allowed"):
        scenes.load("slab").replace(dimensions=4)


def test_a_misspelt_example_is_pointed_to_the_right_one():
    with pytest.raises(scenes.EcholithError, match="Did you mean 'slab'"):
        scenes.load("slap")


def test_version_1_still_reads_to_the_same_values():
    scene = scenes.load(SAMPLE)
    assert (scene.traces, scene.seed, scene.record.window, scene.grid.accuracy) == (60, 7, 12e-9, "fine")
    assert scene.ground[0].material.conductivity == 0.005
    assert scene.ground[1].material.debye[0].relaxation == 2.7e-9
    assert scene.shot(2).sources[0].place == pytest.approx((0.25, 0, -0.01))
    bodies = [body for _, body in scene.bodies()]
    assert len(bodies) == 8
    assert bodies[0].bounds()[0][[0, 2]] == pytest.approx([0.302, 0.05])


@pytest.mark.parametrize("name", [*scenes.examples(), SAMPLE], ids=lambda name: Path(name).stem)
def test_saving_and_loading_changes_nothing(tmp_path, name):
    scene = scenes.load(name)
    scenes.save(scene, tmp_path / "copy.yaml")
    assert scenes.load(tmp_path / "copy.yaml") == scene
    assert scenes.from_json(scene.model_dump_json()) == scene
    with pytest.raises(scenes.EcholithError, match="already exists"):
        scenes.save(scene, tmp_path / "copy.yaml")


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text(max_size=20), st.floats(1e-6, 10), st.integers(1, 90))
def test_any_title_size_and_array_survives_json(title, diameter, side):
    values = np.random.default_rng(side).uniform(1, 9, (side, side))
    targets = [
        scenes.Rebar(x=0, cover=0, diameter=diameter),
        scenes.PermittivityMap(permittivity=values, spacing=0.01),
    ]
    scene = scenes.Scene(title=title, targets=targets, antenna={"frequency": 1e9}, record={"window": 1e-8})
    assert scenes.from_json(scene.model_dump_json()) == scene


def test_ideal_and_background_leave_out_what_they_say():
    scene = scenes.load(SAMPLE)
    assert {body.role for _, body in scene.ideal().bodies()} == {"target"}
    assert {body.role for _, body in scene.background().bodies()} == {"clutter"}
    assert not any(layer.texture or layer.roughness for layer in scene.ideal().layers())
    assert scene.ideal().background() == scene.background().ideal()
    assert scene.ideal().background().whole() == scene


@pytest.fixture(scope="module")
def editor():
    schema = json.loads((REPOSITORY / "docs/scene.schema.json").read_text())
    jsonschema.Draft202012Validator.check_schema(schema)
    return jsonschema.Draft202012Validator(schema)


def test_the_published_schema_is_current(editor):
    assert editor.schema == scene_schema(), "run: python -m echolith.scenes.schema > docs/scene.schema.json"


@pytest.mark.parametrize("path", [*scenes.examples().values(), SAMPLE], ids=lambda path: path.stem)
def test_the_schema_accepts_scenes_as_written_and_as_saved(editor, path):
    editor.validate(Document(path).data)
    editor.validate(scenes.to_dict(scenes.load(path)))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("diameter", "diametre"),
        ("16 mm", "16 ns"),
        ("concrete", "concret"),
        ("rebar", "bar"),
        ("title", "titel"),
    ],
)
def test_the_schema_rejects_slips(editor, tmp_path, old, new):
    (tmp_path / "slip.yaml").write_text(TEXT.replace(old, new), encoding="utf-8")
    assert not editor.is_valid(Document(tmp_path / "slip.yaml").data)


def test_whatever_an_ideal_scene_strips_counts_as_an_imperfection(monkeypatch):
    scene = scenes.Scene(title="noisy", antenna={"frequency": 1e9}, record={"window": 1e-9})
    assert scene.is_ideal()
    monkeypatch.setitem(scenes.scene.IDEALISED, "title", lambda _: "")
    assert not scene.is_ideal()
    assert scene.ideal().is_ideal()
