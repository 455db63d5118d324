"""A little of what benchmarks/fuzz.py does, and what that has found."""

import json
import struct
import sys

import h5py
import instrument_files
import numpy as np
import pytest
from input_files import SAMPLES, varied

from echolith import datasets, scenes
from echolith.datasets.recipes.recipe import Recipe
from echolith.scenes import EcholithError
from echolith.scenes.gprmax import check_for_gprmax
from echolith.scenes.units import to_si

linux = pytest.mark.skipif(sys.platform != "linux", reason="the limit on memory needs Linux")
SCENE = {"antenna": {"frequency": 1e9}, "record": {"window": 1e-8}}


@linux
@pytest.mark.parametrize(
    ("target", "count"),
    [("gprmax", 400), ("units", 400), ("instruments", 300), ("scenes", 200), ("recipes", 100)],
)
def test_a_damaged_input_is_read_or_refused(tmp_path, target, count):
    from fuzzing.trials import trial

    outcomes = {}
    for number in range(count):
        (folder := tmp_path / str(number)).mkdir()
        outcomes.setdefault(trial(target, 0, number, folder, seconds=20), folder)
    assert outcomes.keys() == {"read", "refused"}, outcomes


@linux
@pytest.mark.parametrize(
    ("read", "outcome"),
    [
        (lambda: 1 / 0, "ZeroDivisionError"),
        (lambda: bytearray(1 << 30), "MemoryError"),
        (lambda: spin(), "Hang"),
    ],
)
def test_the_fuzzer_notices_a_failure(tmp_path, monkeypatch, read, outcome):
    from fuzzing.trials import TARGETS, trial

    monkeypatch.setitem(TARGETS, "faulty", lambda *_: read)
    assert trial("faulty", 0, 0, tmp_path, seconds=0.2).startswith(outcome)


def spin():
    while True:
        pass


def replace_in(path, name, value):
    with h5py.File(path, "r+") as file:
        del file[name]
        file[name] = value


@pytest.mark.parametrize("text", ["1e999", "9" * 400 + " mm", "9" * 1_000_001], ids=len)
def test_a_written_number_never_becomes_infinite(text):
    with pytest.raises(ValueError, match="Check its exponent"):
        to_si(text)


@pytest.mark.parametrize(
    "added",
    [f"#{'a' * 9000}: 1", f"#box: 0 0 0 0.1 0.1 0.005 {'a' * 9000}", f"#rx:{'1' * 9000}"],
    ids=["command", "material", "value"],
)
def test_a_message_does_not_repeat_a_huge_word(tmp_path, added):
    with pytest.raises(EcholithError, match="line 11") as caught:
        scenes.load(varied(tmp_path, added))
    assert len(str(caught.value)) < 1000


@pytest.mark.parametrize("name", ["a" * 9000, "a\0b"], ids=["long", "null"])
def test_an_impossible_include_is_left_for_gprmax_to_name(tmp_path, name):
    check_for_gprmax(varied(tmp_path, f"#include_file: {name}"), allow_python=False)
    with pytest.raises(EcholithError, match="there is no file"):
        scenes.load(tmp_path / "model.in")


def test_a_waveform_that_would_overflow_is_named(tmp_path):
    (tmp_path / "wave").write_text("a\n0\n1e308\n0")
    with pytest.raises(EcholithError, match=r"line 11: .* Check the exponents"):
        scenes.load(varied(tmp_path, "#excitation_file: wave"))


def test_damaged_voxels_and_their_materials_are_named(tmp_path):
    for name in ("34_edited_voxels.in", "34_voxels.h5", "export34_materials.json"):
        (tmp_path / name).write_bytes((SAMPLES / name).read_bytes())
    database = json.loads((tmp_path / "export34_materials.json").read_text())
    for entry in database["materials"].values():
        entry["base"]["relative_permittivity"] = 10**400
    (tmp_path / "export34_materials.json").write_text(json.dumps(database))
    with pytest.raises(EcholithError, match="not the material database"):
        scenes.load(tmp_path / "34_edited_voxels.in")
    replace_in(tmp_path / "34_voxels.h5", "data", np.zeros((80, 60, 1), "S4"))
    with pytest.raises(EcholithError, match="not whole numbers"):
        scenes.load(tmp_path / "34_edited_voxels.in")


@pytest.mark.parametrize("shape", ["(3, 2, 4, 16", f"({10**30}, 2, 4, 16)"])
def test_a_damaged_array_header_is_named(tmp_path, shape):
    header = f"{{'descr': '<u2', 'fortran_order': False, 'shape': {shape}}}\n".encode()
    path = instrument_files.infineon(tmp_path / "radar.npy")
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header)
    with pytest.raises(EcholithError, match="not an array of samples"):
        datasets.read(path)


def test_a_config_with_an_endless_number_is_named(tmp_path):
    path = instrument_files.infineon(tmp_path / "radar.npy")
    (tmp_path / "config.json").write_text("9" * 5000)
    with pytest.raises(EcholithError, match="a number is too long"):
        datasets.read(path)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("rxs/rx1", [0]),
        ("rxs/rx1/Ez", np.zeros((16, 5), "S4")),
        ("echolith/x", [0]),
        ("dt", 0),
        ("dt", np.nan),
    ],
)
def test_damaged_gprmax_output_is_named(tmp_path, name, value):
    datasets.write(datasets.read(instrument_files.mala(tmp_path / "a.rd3")), tmp_path / "a.h5")
    if name == "dt":
        with h5py.File(tmp_path / "a.h5", "r+") as file:
            file.attrs[name] = value
    else:
        replace_in(tmp_path / "a.h5", name, value)
    with pytest.raises(EcholithError, match=r"a\.h5: .*damaged"):
        datasets.read(tmp_path / "a.h5")


def test_a_few_scattering_rows_cannot_ask_for_a_huge_table(tmp_path):
    (tmp_path / "a.exp").write_text("\n".join(f"360 360 {n} 1 1 1 1" for n in range(1, 65)))
    with pytest.raises(EcholithError, match="source 1 lacks some"):
        datasets.read(tmp_path / "a.exp")


def nested(inside, levels):
    return {"choice": [nested(inside, levels - 1)]} if levels else inside


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"classes": {"a": {"choice": [1, 2]}}}, "a whole scene cannot be drawn"),
        ({"variables": {"a": "= 1if 1 else 2"}}, "not a formula|not a valid"),
        (
            {"variables": {f"v{n}": nested(f"= v{n - 1}" if n else 1, 15) for n in range(99)}},
            "nested too deeply",
        ),
    ],
)
def test_a_recipe_that_cannot_be_walked_is_named(changes, words):
    with pytest.raises(EcholithError, match=words):
        Recipe(SCENE | changes).draw(0)
