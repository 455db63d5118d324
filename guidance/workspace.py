"""The folder of a run in the making. It takes the run's name only once it is whole."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..scenes.disk import FilePath, check_swappable, read_text, writing
from ..scenes.errors import EcholithError
from ..scenes.replacing import duplicate, install, scratch_in, uninterrupted
from .runs import DECODER, RECORD, WEIGHTS, WORDING, Record

SUFFIX, LOCK, SCRATCH = ".unfinished", "lock", "scratch"
# What a run may hold that was made from its weights, and would be wrong for its successor.
DERIVED = ("explain", "prior.safetensors", WORDING, DECODER)


def check_output(out: FilePath, overwrite: bool) -> None:
    out = Path(out)
    if (out / RECORD).is_file() and (out / WEIGHTS).is_file():
        if not overwrite:
            raise EcholithError(f"{out} already exists. Choose another name, or replace it with --overwrite.")
    elif out.exists() and (out.is_file() or any(out.iterdir())):
        raise EcholithError(f"{out} exists and is not a run. Choose another name.")
    check_swappable(out)


@contextmanager
def workspace(out: FilePath, record: Record, overwrite: bool) -> Iterator[Path]:
    """Yield the folder. What an interrupted job with the same `record` left in it is still there."""
    check_output(out, overwrite)
    out = Path(out).resolve()
    folder, text = out.with_name(out.name + SUFFIX), record.model_dump_json()
    try:
        if folder.is_dir() and any(folder.iterdir()) and not (folder / SCRATCH).is_dir():
            raise EcholithError(f"{folder} is in the way. Move it, or choose another name.")
        (folder / SCRATCH).mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK, timeout=0):
            plan = folder / SCRATCH / RECORD
            if plan.exists() and read_text(plan) != text:
                if not overwrite:
                    raise EcholithError(
                        f"{folder} holds an unfinished run with other settings. "
                        "Repeat its command to resume it, or discard it with --overwrite."
                    )
                for part in filter(Path.is_dir, list(folder.iterdir())):
                    shutil.rmtree(part)
                plan.parent.mkdir()
            with writing(plan, overwrite=True) as draft:
                draft.write_text(text, "utf-8")
            yield folder
            check_output(out, overwrite)
            with scratch_in(out.parent) as scratch:
                # A duplicate, so that a job that is killed now can still be resumed.
                (whole := scratch / out.name).mkdir()
                for part in (plan, *folder.glob("[!.]*")):
                    if part.name not in (SCRATCH, LOCK):
                        duplicate(part, whole / part.name)
                with uninterrupted():
                    install(whole, out, DERIVED)
                    folder.rename(scratch / folder.name)
    except Timeout:
        raise EcholithError(f"another job is writing {out}. Wait for it, or choose another name.") from None
    except (OSError, SafetensorError) as error:
        raise EcholithError(
            f"{out} could not be written: {getattr(error, 'strerror', None) or error}. "
            "Free space, and repeat the command to resume."
        ) from None
