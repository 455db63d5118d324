"""The tutorials' own commands, at a small size and on a simulated stand-in for the measured slab."""

import csv
import re
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest
from instrument_files import dzt
from small_recipes import echolith
from tutorial_pages import DOCS, TUTORIALS, follow

from echolith import datasets, scenes, sim

# Of an option that is given twice, the last counts.
SMALL = {
    "generate": ["--count", 24, "--workers", 1],
    "train": ["--epochs", 30],
    "explain": ["--subsets", 1],
    "simulate": ["--threads", 1],
    "finetune": ["--steps", 4],
    "invert": ["--shots", 8, "--iterations", 2, "--threads", 1],
}
BARS = {"kind": "rebar_row", "x": 0.16, "cover": 0.1, "diameter": 0.016, "spacing": 0.25, "count": 3}
SLAB = scenes.Scene(
    ground=[{"material": {"permittivity": 6, "conductivity": 0.01}}],
    targets=[BARS],
    antenna={"frequency": 8e8, "offset": 0.06, "height": 0.005},
    survey={"kind": "line", "step": 0.02, "traces": 42},
    record={"window": 6e-9, "samples": 96, "point_source": True},
    instrument={"noise": 0.002},
    grid={"accuracy": "draft"},
)


def followed(page):
    said = {}
    for command, *arguments in follow(page):
        result = echolith(command, *arguments, *SMALL.get(command, ()))
        assert result.exit_code == 0, (command, arguments, result.output, result.exception)
        said[command] = result.output
    return said


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    pytest.importorskip("torch")
    folder, signal = tmp_path_factory.mktemp("tutorials"), sim.record(SLAB, threads=1).signal
    dzt(folder / "line.DZT", np.rint(2**15 + 2e4 * signal / np.abs(signal).max()), ranges=(6,))
    return folder


@pytest.fixture(scope="module")
def trained(folder):
    with chdir(folder):
        followed("tutorials/antenna.md")
    return folder


def test_a_corpus_for_your_antenna(trained):
    found = [
        float(row["distance_m"])
        for row in csv.DictReader((trained / "found.objects.csv").read_text().splitlines())
    ]
    assert found == pytest.approx([0.16, 0.41, 0.66], abs=0.04)


def test_a_network_for_your_site(trained):
    with chdir(trained):
        said = followed("tutorials/site.md")
        assert "test, before" in said["finetune"]
        assert Path("run/explain/report.html").exists() and Path("after.objects.csv").exists()


def test_invert_your_survey(folder):
    with chdir(folder):
        followed("tutorials/inversion.md")
        (bars,) = scenes.load("slab/scene.yaml").targets
    assert (bars.x, bars.cover, bars.spacing, bars.count) == pytest.approx((0.16, 0.1, 0.25, 3), abs=0.012)


def test_coming_from_gprmax(tmp_path):
    with chdir(tmp_path):
        followed("gprmax.md")
        assert echolith("model.in", "-n", 2, "-outputfile", "two.out", "--hide-progress-bars").exit_code == 0
        np.testing.assert_array_equal(
            datasets.read("two.out").signal, datasets.read("model_merged.h5").signal[:2]
        )
        assert "every core is used" in echolith("model.in", "-mpi", 3).output
        assert "no component 'Hq'" in echolith("plot", "two.out", "--component", "Hq").output


@pytest.mark.parametrize("page", TUTORIALS)
def test_links_and_pictures_exist(page):
    links = re.findall(r'(?:\]\(|src=")([\w./-]+)[#)"]', (DOCS / page).read_text("utf-8"))
    assert links and [link for link in links if not ((DOCS / page).parent / link).exists()] == []
