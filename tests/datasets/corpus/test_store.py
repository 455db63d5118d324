"""However a corpus is cut up, interrupted or extended, its files are those of one plain run."""

import errno
import json
import os
import shutil
from dataclasses import replace
from itertools import count, permutations
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from toy_corpus import InlinePool, Toy, contents, make

from echolith import datasets
from echolith.datasets.corpus import batches, folder, plan, store
from echolith.scenes import EcholithError

pytestmark = pytest.mark.usefixtures("no_card")
TOY = Toy()


@pytest.fixture(autouse=True)
def small_chunks(monkeypatch):
    monkeypatch.setattr(plan, "MAX_BLOCK", 4)
    for module in (plan, store):
        monkeypatch.setattr(module, "TABLE_CHUNK", 6)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.zarr"


@pytest.fixture
def plain(tmp_path):
    """The files of an undisturbed run."""
    return lambda count, toy=TOY: contents(make(tmp_path / f"plain-{count}.zarr", toy.job(count)))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("size", [1, 4, 13])
def test_plain_xarray_reads_what_was_made(out, size):
    corpus = xr.open_zarr(make(out, TOY.job(size)))
    xr.testing.assert_equal(corpus, TOY(0, size))
    assert (corpus.format, corpus.format_version) == ("echolith-corpus", 1)


def test_scalars_empty_axes_and_coordinates_survive(out):
    def unusual(start, stop):
        nothing = (("example", "target"), np.zeros((stop - start, 0)))
        flags = ("example", np.arange(start, stop) % 2 == 0)
        return (
            TOY(start, stop).assign(nothing=nothing, flags=flags).assign_coords(height=0.01, bound=["a", "b"])
        )

    corpus = datasets.open_corpus(make(out, replace(TOY.job(7), make=unusual)))
    xr.testing.assert_equal(corpus, unusual(0, 7))


def test_a_finished_corpus_is_left_alone(out):
    make(out, TOY.job(9))
    times = {file: file.stat().st_mtime_ns for file in out.rglob("*")}
    make(out, TOY.job(9), pool := InlinePool())
    assert not pool.tasks
    assert {file: file.stat().st_mtime_ns for file in out.rglob("*")} == times


@pytest.mark.parametrize("first", [1, 4, 7, 12])
def test_an_extension_makes_only_the_new_examples(out, plain, first):
    make(out, TOY.job(first))
    make(out, TOY.job(13), pool := InlinePool())
    assert [number for task in pool.tasks for number in task] == list(range(first, 13))
    assert contents(out) == plain(13)


def test_parts_may_end_in_any_order(tmp_path, plain):
    expected = plain(11)
    for order in permutations(["1/3", "2/3", "0/3"]):
        out = tmp_path / "".join(order).replace("/", "")
        for part in order:
            assert not (out / "zarr.json").exists()
            make(out, TOY.job(11), part=part)
        assert contents(out) == expected


def test_an_unfinished_corpus_is_refused_by_every_reader(out):
    make(out, TOY.job(13), part="1/2")
    assert datasets.is_corpus(out)
    with pytest.raises(EcholithError, match="unfinished: 8 of 13 examples"):
        datasets.open_corpus(out)
    with pytest.raises(FileNotFoundError):
        xr.open_zarr(out)


def test_a_plain_run_completes_abandoned_parts_with_another_count(out, plain):
    make(out, TOY.job(10), part="1/2")
    make(out, TOY.job(13), pool := InlinePool())
    assert min(task.start for task in pool.tasks) == 4
    assert contents(out) == plain(13)


def test_tasks_keep_examples_together(out):
    make(out, TOY.job(7, together=3), first := InlinePool(workers=2))
    make(out, TOY.job(14, together=3), second := InlinePool(workers=2))
    assert [task.stop for task in first.tasks + second.tasks] == [3, 6, 7, 9, 12, 14]
    xr.testing.assert_equal(datasets.open_corpus(out), TOY(0, 14))


@pytest.mark.parametrize(
    "before", [None, TOY.job(3), Toy(seed=1, samples=8).job(2)], ids=["new", "extended", "replaced"]
)
def test_a_disk_that_fills_at_any_write_loses_nothing(tmp_path, plain, monkeypatch, before):
    expected, start = plain(5), tmp_path / "start"
    start.mkdir()
    replacing = bool(before and before.make != TOY)
    if before:
        make(start, before)
    for failing in count():
        out, writes = shutil.copytree(start, tmp_path / str(failing)), count()

        def fill_up(_, writes=writes, failing=failing):
            if next(writes) == failing:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", fill_up)
        try:
            make(out, TOY.job(5), overwrite=replacing)
        except EcholithError as error:
            assert "No space left on device" in str(error)
        else:
            break
        if before:
            xr.testing.assert_equal(datasets.open_corpus(out), before.make(0, before.count))
        else:
            assert not (out / "zarr.json").exists()
        assert contents(make(out, TOY.job(5), overwrite=replacing)) == expected
        assert not list(tmp_path.glob("*.unfinished"))
    assert failing > 15


def test_a_corpus_too_large_for_the_disk_is_refused_at_once(out, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**6))
    with pytest.raises(EcholithError, match=r"needs at least 256\.0 MB more, and its disk has 1\.0 MB"):
        make(out, TOY.job(10**6))
    assert not out.exists()


@pytest.mark.parametrize("part", [None, "1/2"])
def test_another_recipe_changes_nothing(out, part):
    before = contents(make(out, TOY.job(9), part=part))
    with pytest.raises(EcholithError, match="another recipe, seed or engine"):
        make(out, Toy(seed=1).job(9))
    assert contents(out) == before


def test_a_smaller_count_changes_nothing(out):
    before = contents(make(out, TOY.job(9)))
    with pytest.raises(EcholithError, match="already holds 9 examples"):
        make(out, TOY.job(8))
    assert contents(out) == before


def test_another_version_may_read_but_not_extend(out, monkeypatch):
    before = contents(make(out, TOY.job(5)))
    monkeypatch.setattr(store, "VERSION", "99.0")
    make(out, TOY.job(5))
    with pytest.raises(EcholithError, match="Continue with that version"):
        make(out, TOY.job(6))
    assert contents(out) == before


def test_a_worker_of_another_version_is_refused(out, monkeypatch):
    monkeypatch.setattr(batches, "VERSION", "99.0")
    with pytest.raises(EcholithError, match=r"A worker runs Echolith 99\.0"):
        make(out, TOY.job(5))


def test_overwrite_waits_for_one_good_example(out, tmp_path):
    before = contents(make(out, TOY.job(5)))
    with pytest.raises(ValueError, match="a fault in the solver"):
        make(out, Toy(seed=1, fault="raise", at=0, note=tmp_path / "note").job(5), overwrite=True)
    assert contents(out) == before
    with pytest.raises(EcholithError, match="each --part would discard the others"):
        make(out, TOY.job(5), part="1/2", overwrite=True)


@pytest.mark.parametrize("overwrite", [False, True])
def test_other_files_are_never_written_over(tmp_path, overwrite):
    (tmp_path / "thesis.tex").write_text("years of work")
    for target in (tmp_path, tmp_path / "thesis.tex"):
        with pytest.raises(EcholithError, match="is not a corpus"):
            make(target, TOY.job(2), overwrite=overwrite)
    assert contents(tmp_path) == {"thesis.tex": b"years of work"}


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda data: data.isel(time=slice(5)), "field"),
        (lambda data: data.assign_coords(time=data.time * 2), "time"),
    ],
)
def test_examples_that_do_not_fit_one_array_are_refused(out, change, name):
    job = replace(
        TOY.job(5), make=lambda start, stop: change(TOY(start, stop)) if start else TOY(start, stop)
    )
    with pytest.raises(EcholithError, match=f"{name} differs between examples"):
        make(out, job)


@pytest.mark.parametrize("part", ["3/2", "1/0", "-1/2", "1", "a/b", "1/2/3", ""])
def test_a_bad_part_is_named(part):
    with pytest.raises(EcholithError, match="Write i/n"):
        plan.Part.parse(part)


@pytest.mark.parametrize(
    ("file", "damage"),
    [
        ("ideal/c.1.0", None),
        ("label/c.1", None),
        ("time/c.0", None),
        ("field/c.0.0", b"cut"),
        ("zarr.json", b"{"),
    ],
)
def test_a_copy_that_was_cut_short_is_named(out, file, damage):
    make(out, TOY.job(9))
    (out / file).write_bytes(damage) if damage else (out / file).unlink()
    for use in (datasets.open_corpus, lambda path: make(path, TOY.job(9))):
        with pytest.raises(EcholithError, match=f"{file} is missing or damaged"):
            use(out)


def test_a_newer_format_is_refused(out):
    root = json.loads((make(out, TOY.job(1)) / folder.METADATA).read_text())
    root["attributes"]["format_version"] += 1
    (out / folder.METADATA).write_text(json.dumps(root))
    with pytest.raises(EcholithError, match="Upgrade Echolith"):
        datasets.open_corpus(out)


@pytest.mark.parametrize("finished", [True, False])
def test_overwrite_keeps_what_the_user_put_in_the_folder(out, plain, finished):
    make(out, Toy(seed=1).job(9), part=None if finished else "1/2")
    mine = {"recipe.yaml": b"mine", "run/weights.safetensors": b"trained"}
    (out / "run").mkdir()
    for name, content in mine.items():
        (out / name).write_bytes(content)
    assert contents(make(out, TOY.job(5), overwrite=True)) == plain(5) | mine


def test_signals_do_not_replace_a_corpus(out):
    with pytest.raises(EcholithError, match="is a corpus"):
        datasets.write(TOY(0, 1), make(out, TOY.job(2)), overwrite=True)
