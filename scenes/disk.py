"""Reading users' text, and writing results so that nothing is lost."""

import codecs
import io
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import Any, Self

from .errors import EcholithError
from .replacing import arrays_in, install, is_draft, scratch_in, uninterrupted
from .spelling import folded, likely_slip, plain

FilePath = str | PathLike[str]

MAX_TEXT_BYTES, MAX_HEADER_BYTES = 32 << 20, 1 << 20
_MARKED = {
    codecs.BOM_UTF8[:2]: ["utf-8-sig"],
    codecs.BOM_UTF16_LE: ["utf-16"],
    codecs.BOM_UTF16_BE: ["utf-16"],
}
_DOCUMENT_SIGNS = (b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf")  # .xlsx and .docx, .xls and .doc, .rtf


def read_text(path: FilePath, limit: int = MAX_TEXT_BYTES) -> str:
    """The text of a UTF-8, UTF-16 or Windows-1252 file."""
    try:
        with Path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise EcholithError(f"{path}: {error.strerror}. Check the path.") from None
    except ValueError:
        raise EcholithError(f"{str(path)!r} cannot be the name of a file. Check the path.") from None
    if len(data) > limit:
        raise EcholithError(f"{path}: over the limit of {limit >> 20} MB for this kind of file. Split it.")
    if data.startswith(_DOCUMENT_SIGNS):
        raise EcholithError(f"{path}: a workbook or a formatted document. Save it as CSV or as plain text.")
    # In a fixed order: a guess from the statistics of the bytes takes some UTF-8 for Windows-1252.
    for encoding in _MARKED.get(data[:2], ("utf-8", "cp1252")):
        with suppress(UnicodeError):
            if "\0" not in (text := data.decode(encoding))[:4]:  # Zeros are UTF-16 without its mark.
                return text
    raise EcholithError(f"{path}: not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def read_json(path: FilePath, limit: int = MAX_TEXT_BYTES) -> Any:
    text = plain(read_text(path, limit))
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        remedy = likely_slip(text[max(error.pos - 2, 0) : error.pos + 2]) or "Correct the JSON."
        raise EcholithError(f"{path}, line {error.lineno}: {error.msg}. {remedy}") from None
    except (RecursionError, ValueError):
        raise EcholithError(
            f"{path}: nested too deeply, or a number is too long. Correct the JSON."
        ) from None


def find_path(folder: Path, written: str) -> Path:
    """A path from `folder` as Windows would follow it: with either slash, and in any letter case."""
    path = folder
    for part in Path(PureWindowsPath(written).as_posix()).parts:
        if not os.path.exists(path / part):  # noqa: PTH110 (Path.exists raises on an overlong name)
            try:
                (part,) = [other.name for other in path.iterdir() if folded(other.name) == folded(part)]
            except (OSError, ValueError):
                return folder / written
        path /= part
    return path


def check_writable(path: FilePath, overwrite: bool = False) -> None:
    """Refuse, before the work starts, an output that would replace something or cannot be written."""
    path = Path(path)
    try:
        folder = next(parent for parent in (*path.absolute().parents, path) if parent.exists())
        path.exists()
    except OSError as error:
        raise EcholithError(f"{path} cannot be written: {error.strerror}. Choose another name.") from None
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise EcholithError(f"{path}: {folder} is not a folder that you can write in. Choose another place.")
    is_store = path.suffix.lower() == ".zarr" and (path / "zarr.json").exists()
    if path.is_dir() and not is_store and any(path.iterdir()):
        raise EcholithError(f"{path} is a folder with other files in it. Choose another name.")
    if os.path.lexists(path) and not overwrite:
        raise EcholithError(f"{path} already exists. Choose another name, or replace it with --overwrite.")
    check_swappable(path)


def check_swappable(folder: FilePath) -> None:
    """A finished folder takes the place of the one that is there, which no shell or mount would follow."""
    if not Path(folder).is_dir():
        return
    place = Path(folder).resolve()
    if place.is_mount():
        raise EcholithError(f"{folder} is a mount point, which cannot be replaced. Name a new folder in it.")
    if Path.cwd().is_relative_to(place):
        raise EcholithError(
            f"{folder} would be replaced while you work in it. Name a new folder, or run this from outside."
        )


def check_apart(output: FilePath, *inputs: FilePath) -> None:
    """Measurements cannot be made again, so not even --overwrite puts a result in their place."""
    for source in inputs:
        with suppress(OSError):
            if Path(output).samefile(source):
                raise EcholithError(f"{output} is also the input, which would be lost. Choose another name.")


@contextmanager
def writing(path: FilePath, overwrite: bool = False) -> Iterator[Path]:
    """Yield a scratch path for a file or folder, which takes the name `path` only once it is whole."""
    with writing_together([path], overwrite) as (draft,):
        yield draft


@contextmanager
def writing_together(paths: Sequence[FilePath], overwrite: bool = False) -> Iterator[list[Path]]:
    """As `writing`, for the parts of one result. None takes its name before all are whole."""
    targets = [Path(path) for path in paths]
    if all(map(is_draft, targets)):  # The block around this one installs them, and names their faults.
        yield targets
        return
    for path in targets:
        check_writable(path, overwrite)
    with blaming_the_disk(", ".join(map(str, targets))), ExitStack() as stack:
        drafts = [stack.enter_context(scratch_in(path.parent)) / path.name for path in targets]
        yield drafts
        for path in targets:
            check_writable(path, overwrite)
        with uninterrupted():
            for draft, path in zip(drafts, targets, strict=True):
                install(draft, path, arrays_in(path) if path.is_dir() else None)


@contextmanager
def blaming_the_disk(name: FilePath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise EcholithError(
            f"{name} could not be written: {error.strerror or error}. Free space or choose another place."
        ) from None


class HdfOutput(io.FileIO):
    """A new file for HDF5 to write through.

    HDF5 crashes the process after a failed write, so a full disk and Ctrl-C are raised afterwards.
    """

    def __init__(self, path: FilePath) -> None:
        super().__init__(path, "w+")
        self._failure: OSError | None = None
        self._block = ExitStack()

    def __enter__(self) -> Self:
        self._block.enter_context(uninterrupted())
        return self

    def write(self, data: Any, /) -> int:
        rest = whole = memoryview(data).cast("B")
        with self._deferring():
            while rest and not self._failure:
                rest = rest[super().write(rest) :]
        return len(whole)

    def truncate(self, size: int | None = None, /) -> int:
        with self._deferring():
            super().truncate(size)
        return size or 0

    @contextmanager
    def _deferring(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._failure = self._failure or error

    def __exit__(self, *_: object) -> None:
        with self._block:
            self.close()
        if self._failure:
            raise self._failure
