"""Giving a finished draft its name, so that a job stopped at any moment leaves the old result or the new."""

import os
import re
import shutil
import signal
import sys
import tempfile
import threading
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from platform import node

SCRATCH = ".writing-"
DRAFTS = re.compile(rf"{re.escape(SCRATCH)}[0-9a-f]{{8}}-\d+-\w+")
ARRAY_FILES = re.compile(r"zarr\.json|c(\.\d+)*|.*\.partial")
STOPS = (signal.SIGINT, signal.SIGTERM)
AT_FDCWD, RENAME_EXCHANGE = -100, 2


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Hold back Ctrl-C and SIGTERM until the block has ended."""
    held: list[int] = []
    handlers = {}
    if threading.current_thread() is threading.main_thread():  # No other is ever interrupted.
        stops = filter(lambda stop: callable(signal.getsignal(stop)), STOPS)
        handlers = {stop: signal.signal(stop, lambda number, _: held.append(number)) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
        if held:
            signal.raise_signal(held[0])


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """A hidden folder for drafts. Those that killed jobs of this machine left beside it are removed."""
    folder.mkdir(parents=True, exist_ok=True)
    prefix = f"{SCRATCH}{zlib.crc32(node().encode()):08x}-"
    _sweep(folder.absolute(), prefix, os.getpid())
    scratch = Path(tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-", dir=folder))
    try:
        yield scratch
    finally:
        with uninterrupted():
            shutil.rmtree(scratch, ignore_errors=True)


@cache
def _sweep(folder: Path, prefix: str, _process: int) -> None:
    for scratch in folder.glob(f"{prefix}[0-9]*-*"):
        import psutil

        with suppress(ValueError, OverflowError):
            if not psutil.pid_exists(int(scratch.name.split("-")[2])):
                shutil.rmtree(scratch, ignore_errors=True)


def is_draft(path: Path) -> bool:
    return any(map(DRAFTS.fullmatch, path.parts))


def arrays_in(store: Path) -> list[str]:
    """Those in a Zarr folder, whole or begun, and the root's metadata. Other entries may be its user's."""
    folders = (entry for entry in store.iterdir() if entry.is_dir() and not entry.is_symlink())
    arrays = (each for each in folders if all(ARRAY_FILES.fullmatch(file.name) for file in each.iterdir()))
    return ["zarr.json", *(each.name for each in arrays)]


def install(finished: Path, path: Path, own: Collection[str] | None = None) -> None:
    """Move a file or folder to `path` in one step.

    A folder that is there is discarded. With `own`, only those of its entries are, and the others stay.
    """
    if not (path.exists() and (path.is_dir() or finished.is_dir())):
        finished.replace(path)
        return
    with uninterrupted(), scratch_in(path.parent) as scratch:
        for entry in path.iterdir() if own is not None else ():
            if entry.name not in (own or ()) and not os.path.lexists(finished / entry.name):
                duplicate(entry, finished / entry.name)
        # Hidden first, so that the old result never lies under the new one's working name.
        new = finished if is_draft(finished) else finished.rename(scratch / "new")
        try:
            if not _exchange(new, path):
                _replace_in_two_steps(new, path, scratch)
        except OSError:
            new.rename(finished)
            raise


def duplicate(source: Path, copy: Path) -> None:
    """By hard links, which need no space, where the disk has them."""
    if source.is_dir() and not source.is_symlink():
        copy.mkdir()
        for entry in source.iterdir():
            duplicate(entry, copy / entry.name)
        return
    try:
        os.link(source, copy, follow_symlinks=False)
    except (OSError, NotImplementedError):
        shutil.copy2(source, copy, follow_symlinks=False)


def _exchange(first: Path, second: Path) -> bool:
    """Whether the system could swap the two names at once, as Linux can on local disks."""
    import ctypes

    swap = getattr(ctypes.CDLL(None), "renameat2", None) if sys.platform == "linux" else None
    return swap is not None and not swap(AT_FDCWD, bytes(first), AT_FDCWD, bytes(second), RENAME_EXCHANGE)


def _replace_in_two_steps(new: Path, path: Path, scratch: Path) -> None:
    """A job that is killed between them leaves the old result in sight, as NAME.earlier-..."""
    earlier = path.rename(path.with_name(f"{path.name}.earlier-{scratch.name.split('-', 3)[3]}"))
    try:
        new.rename(path)
    except OSError:
        earlier.rename(path)
        raise
    earlier.rename(scratch / "earlier")
