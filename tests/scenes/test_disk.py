"""Results are whole or absent, and earlier ones survive."""

import errno
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

from echolith.cli.main import main
from echolith.scenes import EcholithError, replacing
from echolith.scenes.disk import check_writable, writing


@pytest.mark.parametrize(("name", "words"), [("file/new/a.nc", "not a folder"), ("a" * 300, "another name")])
def test_a_place_that_cannot_be_written_is_refused_before_the_work(tmp_path, name, words):
    (tmp_path / "file").touch()
    check_writable(tmp_path / "new/folders/a.nc")
    with pytest.raises(EcholithError, match=words):
        check_writable(tmp_path / name)


@pytest.fixture
def old(tmp_path):
    (old := tmp_path / "a.zarr").mkdir()
    (old / "zarr.json").write_text("old")
    return old


@pytest.mark.parametrize("failing", [False, True])
def test_a_folder_is_replaced_where_names_cannot_be_swapped(old, monkeypatch, failing):
    def rename(source, target, rename=Path.rename):
        if failing and (source / "new").exists() and target == old:
            raise OSError(errno.ENOSPC, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(replacing, "_exchange", lambda *_: False)
    monkeypatch.setattr(Path, "rename", rename)
    with suppress(EcholithError), writing(old, overwrite=True) as draft:
        (draft / "new").mkdir(parents=True)
    assert list(old.parent.iterdir()) == [old]
    assert [path.name for path in old.iterdir()] == ["zarr.json" if failing else "new"]


def test_a_user_s_files_stay_in_a_folder_that_is_replaced(old):
    (old / "notes").mkdir()
    for name in ("notes/mine.txt", "derived"):
        (old / name).write_text("old")
    (new := old.with_name("new")).mkdir()
    (new / "zarr.json").write_text("new")
    replacing.install(new, old, own=["derived"])
    assert {path.name: path.read_text() for path in old.parent.rglob("*.*") if path.is_file()} == {
        "mine.txt": "old",
        "zarr.json": "new",
    }
    assert not (old / "derived").exists()


def test_ctrl_c_waits_for_a_block_that_must_end():
    steps = []
    with pytest.raises(KeyboardInterrupt), replacing.uninterrupted():
        signal.raise_signal(signal.SIGINT)
        steps.append("ended")
    assert steps == ["ended"]


FILL_THE_DISK = """
import resource
import numpy as np
from echolith import datasets, scenes, sim

signals = sim.gpr_dataset(np.random.default_rng(0).normal(size=(200, 1, 100)), 1e-11, units="V")
figure = datasets.plot_signals(signals)
for limit in (6_000, 30_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    for name in ("a.nc", "a.h5", "a.pdf"):
        try:
            scenes.save_figure(figure, name, True) if name == "a.pdf" else datasets.write(signals, name, True)
        except scenes.EcholithError as error:
            print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a limit on file size stands in for the full disk")
def test_a_full_disk_is_named_and_earlier_results_survive(tmp_path):
    for name in ("a.nc", "a.h5", "a.pdf"):
        (tmp_path / name).write_text("old")
    run = subprocess.run(
        [sys.executable, "-B", "-c", FILL_THE_DISK], cwd=tmp_path, capture_output=True, text=True
    )
    assert (run.returncode, run.stdout.count("Free space")) == (0, 6), run.stderr
    assert "Traceback" not in run.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"] * 3


def test_a_store_that_is_replaced_loses_only_its_arrays(old):
    for name in ("stale/zarr.json", "stale/c/0", "site.zarr/zarr.json", "site.zarr/a/c.0", "raw.DZT"):
        (old / name).parent.mkdir(parents=True, exist_ok=True)
        (old / name).touch()
    with writing(old, overwrite=True) as draft:
        draft.mkdir()
    assert {path.name for path in old.iterdir()} == {"site.zarr", "raw.DZT"}
    assert (old / "site.zarr/a/c.0").exists()


def test_a_folder_of_the_user_s_is_not_taken_for_a_draft(tmp_path):
    (notes := tmp_path / ".writing-notes").mkdir()
    (notes / "a.txt").touch()
    with pytest.raises(EcholithError, match="already exists"), writing(notes / "a.txt"):
        pass


def test_a_link_is_replaced_only_when_asked_and_what_it_names_stays(tmp_path):
    (link := tmp_path / "link").symlink_to(kept := tmp_path / "kept")
    with pytest.raises(EcholithError, match="already exists"):
        check_writable(link)
    kept.write_text("old")
    with writing(link, overwrite=True) as draft:
        draft.write_text("new")
    assert (link.read_text(), kept.read_text()) == ("new", "old")


def test_the_working_folder_is_not_swapped_away(old, monkeypatch):
    monkeypatch.chdir(old)
    with pytest.raises(EcholithError, match="while you work in it"):
        check_writable("../a.zarr", overwrite=True)


@pytest.mark.parametrize("command", ["process a.sgy --dewow -o b.sgy", "convert a.sgy b.sgy"])
def test_a_survey_is_not_replaced_by_its_own_result(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    Path("b.sgy").write_text("measured")
    Path("a.sgy").symlink_to("b.sgy")
    assert "is also the input" in CliRunner().invoke(main, f"{command} --overwrite").output
