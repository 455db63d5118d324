"""The folder of an inversion. Until it is whole, its journal lies beside it in NAME.unfinished."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from .. import scenes
from ..datasets.formats.archive import write_netcdf
from ..scenes.disk import blaming_the_disk, check_swappable, read_text
from ..scenes.errors import EcholithError
from ..scenes.replacing import install, scratch_in
from .report import report_of
from .results import FORMAT_VERSION, MODEL_FILE, Inversion, is_model

SUFFIX, IDENTITY, LOCK = ".unfinished", "inversion.txt", "lock"


def check_folder(out: Path, overwrite: bool) -> None:
    if is_model(out / MODEL_FILE):
        if not overwrite:
            raise EcholithError(f"{out} already exists. Choose another name, or replace it with --overwrite.")
    elif out.exists() and (out.is_file() or any(out.iterdir())):
        raise EcholithError(f"{out} exists and is not an inversion. Choose another name.")
    check_swappable(out)


@contextmanager
def unfinished(out: Path | None, identity: str, overwrite: bool) -> Iterator[Path | None]:
    """Yield the journal's folder, with what an interrupted job of the same `identity` left in it."""
    if out is None:
        yield None
        return
    folder = out.resolve().with_name(out.resolve().name + SUFFIX)
    try:
        if folder.exists() and not (folder / IDENTITY).exists() and set(folder.iterdir()) - {folder / LOCK}:
            raise EcholithError(f"{folder} is in the way. Move it, or choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK, timeout=0):
            steps = list(folder.glob("*.npy"))
            if steps and read_text(folder / IDENTITY) != identity:
                if not overwrite:
                    raise EcholithError(
                        f"{folder} holds an unfinished inversion of other data or settings. "
                        "Repeat its command to resume it, or discard it with --overwrite."
                    )
                for step in steps:
                    step.unlink()
            if not any(folder.glob("*.npy")):
                (folder / IDENTITY).write_text(identity, "ascii")
            try:
                yield folder
            except EcholithError:
                if not any(folder.glob("*.npy")):
                    shutil.rmtree(folder, ignore_errors=True)
                raise
        with scratch_in(folder.parent) as scratch:  # Half a journal would be in the next job's way.
            folder.rename(scratch / folder.name)
    except Timeout:
        raise EcholithError(
            f"another inversion is writing {out}. Wait for it, or choose another name."
        ) from None
    except OSError as error:
        raise EcholithError(
            f"{folder} could not be written: {error.strerror}. Choose another place."
        ) from None


def write_result(result: Inversion, out: Path, overwrite: bool) -> None:
    """Of an older inversion's folder, only the files that an inversion writes are replaced."""
    check_folder(out, overwrite)
    metrics = {
        "format_version": FORMAT_VERSION,
        "misfits": result.misfits,
        "parameters": {name: found._asdict() for name, found in result.parameters.items()},
        "solver_calls": result.solver_calls,
        "notes": result.notes,
    }
    out = out.resolve()
    with blaming_the_disk(out), scratch_in(out.parent) as scratch:
        draft = scratch / out.name
        draft.mkdir()
        for name, part in ((MODEL_FILE, result.model), ("prior.zarr", result.prior)):
            if part is not None:
                part.to_zarr(draft / name, consolidated=False, zarr_format=3)
        if result.fit:
            write_netcdf(result.fit, draft / "fit.nc")
        if result.scene:
            scenes.save(result.scene, draft / "scene.yaml")
        (draft / "metrics.json").write_text(json.dumps(metrics, indent=1), "utf-8")
        report_of(result).write(draft / "report.html")
        install(draft, out, own=("prior.zarr", "fit.nc", "scene.yaml"))
