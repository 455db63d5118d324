"""The worked examples of docs/physics-networks.md, run as they stand."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.signal import find_peaks

pytest.importorskip("torch")

from echolith import datasets
from echolith.cli.main import main

PAGE = (Path(__file__).parents[1] / "docs/physics-networks.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def example(tmp_path, monkeypatch):
    def run(word):
        (code,), names = [block for block in blocks("python") if word in block], {}
        exec(code, names)
        return names

    monkeypatch.chdir(tmp_path)
    return run


def test_sharpening_separates_the_thin_layer(example):
    names = example("sharpen")

    def echoes(name):
        part = names[name].signal[0, 0].sel(time=slice(4e-9, 7e-9))
        return 1e9 * part.time.values[find_peaks(part.values, float(part.max()) / 3)[0]]

    assert len(echoes("survey")) == 1
    for name in ("sharp", "learned"):
        assert np.diff(echoes(name)) == pytest.approx([0.3], abs=0.045)


def test_learned_conjugate_gradients_halve_the_calls(example):
    names = example("LearnedCG")
    assert names["learned"].residual < 1e-6 and names["learned"].calls < names["plain"].calls / 2


def test_the_pattern_network_predicts_new_codes(example):
    names = example("PatternNetwork")
    assert np.linalg.norm(names["predicted"] - names["exact"]) < 0.05 * np.linalg.norm(names["exact"])


@pytest.mark.skipif("ECHOLITH_DATA" not in os.environ, reason="ECHOLITH_DATA does not name the measured data")
def test_the_command_sharpens_the_slab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(datasets.UnrolledHalfQuadratic, "steps", 60)
    shutil.copy(
        Path(os.environ["ECHOLITH_DATA"], "concrete_rebar/fhwa_slab/Lab_specimen_data.DZT"), "line.DZT"
    )
    result = CliRunner().invoke(main, blocks("sh")[0].split()[1:])
    assert result.exit_code == 0, result.output
    echo = datasets.read("sharp.nc").signal[224, 0].sel(time=slice(0.7e-9, 2.3e-9))
    assert -echo.min() < echo.max() / 4
