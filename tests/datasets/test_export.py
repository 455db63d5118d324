"""Images and boxes, read back as a detector's loader would."""

import json

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from echolith import datasets
from echolith.cli.main import main

RECIPE = """
count: 4
split: {train: 1, validation: 1}
variables: {place: {uniform: [0.2, 0.4]}}
ground: [{material: dry_sand}]
antenna: {frequency: 800 MHz, offset: 4 cm}
survey: {kind: line, step: 4 cm, traces: 16}
record: {window: 8 ns, samples: 96}
instrument: {noise: 0.1%}
grid: {accuracy: draft}
classes:
  empty:
  bar: {targets: [{kind: rebar, name: 'yes: "Ø20"', x: = place, cover: 20 cm, diameter: 2 cm}]}
"""


def generated(folder, text):
    (folder / "recipe.yaml").write_text(text, encoding="utf-8")
    return datasets.generate(folder / "recipe.yaml", folder / "corpus.zarr", workers=1, progress=False)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return generated(tmp_path_factory.mktemp("export"), RECIPE)


def export(*arguments):
    return CliRunner().invoke(main, ["export", *map(str, arguments)])


def test_both_formats_box_the_echo_in_the_image(corpus, tmp_path):
    result = export(corpus, "-o", tmp_path, "--size", 160, 240)
    assert "4 images and 2 boxes" in result.output
    index = yaml.safe_load((tmp_path / "data.yaml").read_text("utf-8"))
    assert index == {"train": "images/train", "val": "images/validation", "names": {0: 'yes: "Ø20"'}}
    truth = datasets.open_corpus(corpus)
    for split in ("train", "validation"):
        coco = json.loads((tmp_path / f"annotations/{split}.json").read_text())
        assert [truth.split.values[image["id"]] for image in coco["images"]] == [split] * 2
        assert coco["categories"] == [{"id": 1, "name": 'yes: "Ø20"'}]
        (box,) = coco["annotations"]
        left, top, width, height = box["bbox"]
        lines = {int(path.stem): path.read_text().split() for path in (tmp_path / "labels" / split).iterdir()}
        shares = [0, (left + width / 2) / 160, (top + height / 2) / 240, width / 160, height / 240]
        assert [float(word) for word in lines.pop(box["image_id"])] == pytest.approx(shares, abs=1e-6)
        assert list(lines.values()) == [[]]

        image = np.asarray(Image.open(tmp_path / f"images/{split}/{box['image_id']:06d}.png"), float)
        assert image.shape == (240, 160)
        apex = int((truth.place.values[box["image_id"]] / 0.04 + 0.5) * 10)
        assert left < apex < left + width
        assert top < np.abs(image[:, apex] - 127.5).argmax() < top + height


def test_faint_objects_get_no_box(corpus, tmp_path):
    assert datasets.export_boxes(corpus, tmp_path / "out", min_visibility=200, raw=True) == (4, 0, 2)


def test_refusals_leave_everything_as_it_was(corpus, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    traces = generated(tmp_path, RECIPE.replace("kind: line, step: 4 cm, traces: 16", "kind: single"))
    before = sorted(tmp_path.iterdir())
    for arguments, message in (
        ((corpus, "-o", tmp_path), "already exists"),
        ((corpus, "-o", tmp_path / "out", "--size", 0, 10), "pixels"),
        ((traces, "-o", tmp_path / "out"), "no B-scans"),
        ((tmp_path / "none.zarr", "-o", tmp_path / "out"), "does not exist"),
    ):
        result = export(*arguments)
        assert (result.exit_code, message in result.output) == (2, True)
    assert sorted(tmp_path.iterdir()) == before


def test_overwrite_keeps_added_images_and_drops_stale_ones(corpus, tmp_path):
    export(corpus, "-o", tmp_path)
    added = [tmp_path / name for name in ("images/train/site.png", "labels/new/a.txt", "annotations/a.json")]
    for path in (*added, stale := tmp_path / "images/train/000099.png"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("{}")
    assert export(corpus, "-o", tmp_path, "--overwrite").exit_code == 0
    assert all(path.exists() for path in added)
    assert not stale.exists()


def test_another_program_s_data_set_is_not_taken_for_an_export(corpus, tmp_path):
    (tmp_path / "annotations").mkdir()
    for name in ("data.yaml", "annotations/train.json"):
        (tmp_path / name).write_text("{}")
    assert "is not an export" in export(corpus, "-o", tmp_path, "--overwrite").output


def test_the_working_folder_is_refused_before_the_work(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "while you work in it" in export(corpus, "-o", ".").output
