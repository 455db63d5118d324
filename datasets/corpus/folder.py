"""The files of a corpus folder, and what they say about its state."""

import json
import math
import os
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ...scenes.replacing import arrays_in
from .plan import FORMAT, FORMAT_VERSION, Plan

METADATA = "zarr.json"
CARD = Path("card", "index.html")
PROGRESS = Path("echolith-progress")
PLAN = PROGRESS / "plan.json"
MARKS = PROGRESS / "blocks"
SCRATCH_SUFFIX = ".partial"  # Zarr's own, so that one sweep removes both kinds.


class Status(NamedTuple):
    """Examples that readers see, that are stored, and that the latest job asked for."""

    published: int
    stored: int
    planned: int


def is_corpus(path: FilePath) -> bool:
    """Whether `path` is a corpus, finished or not."""
    return (Path(path) / PROGRESS).is_dir() or read_root(Path(path)) is not None


def status(path: Path) -> Status:
    published, plan = published_count(path), read_plan(path)
    stored = published + sum(len(block) for block in marked_blocks(path) if block.start >= published)
    return Status(published, stored, plan.count if plan else published)


def describe(path: Path) -> str:
    """One line on how far a corpus has come."""
    published, stored, planned = status(path)
    progress = f"{stored} of {planned} examples are stored" if planned else "no example is stored"
    if not published:
        return f"{path} is unfinished: {progress}."
    whole = f"{path} holds {published} example{'s' * (published != 1)}"
    if published < planned:
        return f"{whole}, and its extension is unfinished: {progress}."
    return f"{whole}. Its data card is {path / CARD}"


def read_root(path: Path) -> dict[str, Any] | None:
    """The root metadata of a finished corpus, or None if there is none."""
    root = _read_json(path / METADATA)
    if root is None or root.get("attributes", {}).get("format") != FORMAT:
        return None
    _check_version(root["attributes"], path)
    return root


def published_count(path: Path) -> int:
    root = read_root(path)
    return int(root["attributes"]["count"]) if root else 0


def read_plan(path: Path) -> Plan | None:
    document = _read_json(path / PLAN)
    if document is None:
        return None
    _check_version(document, path)
    try:
        return Plan.model_validate(document)
    except ValueError:
        raise damaged(path / PLAN) from None


def mark_path(path: Path, block: range) -> Path:
    return path / MARKS / f"{block.start}-{block.stop}.json"


def read_mark(path: Path, block: range) -> dict[str, Any]:
    return _read_json(mark_path(path, block)) or {}


def marked_blocks(path: Path) -> set[range]:
    try:
        return {range(*map(int, mark.stem.split("-"))) for mark in (path / MARKS).glob("[0-9]*-*[0-9].json")}
    except FileNotFoundError:  # Another part has just finished the corpus.
        return set()


def chunk_path(path: Path, name: str, index: int, axes: int) -> Path:
    """Chunks span every axis but the first."""
    return path / name / (f"c.{index}{'.0' * (axes - 1)}" if axes else "c")


def check_chunks(path: Path) -> None:
    """Zarr reads a missing chunk as zeros, which would hide a copy that was cut short."""
    count, plan = published_count(path), read_plan(path)
    if plan is None or not count:
        return
    for name, column in plan.columns.items():
        chunks = math.ceil(count / plan.chunk_rows(name)) if column.varies else 1
        least = plan.block * column.bytes if name in plan.plain else 1
        for index in range(chunks if all(column.shape) else 0):
            chunk = chunk_path(path, name, index, len(column.dims))
            if not chunk.exists() or chunk.stat().st_size < least:
                raise damaged(chunk)


def own_entries(path: Path) -> list[str]:
    """Those that `generate` made. Whatever else lies beside them is the user's."""
    return list({*arrays_in(path), CARD.parent.name, PROGRESS.name})


def clear(path: Path) -> None:
    """Discard a corpus but for its locks. At every step, what is left is unfinished and consistent."""
    (path / METADATA).unlink(missing_ok=True)
    (path / PLAN).unlink(missing_ok=True)
    for entry in [*map(path.joinpath, own_entries(path)), path / MARKS]:
        if entry.is_symlink() or not entry.is_dir():
            entry.unlink(missing_ok=True)
        elif entry != path / PROGRESS:
            shutil.rmtree(entry)


def replace_file(path: Path, content: bytes) -> None:
    """Write a small file so that a crash, even of the machine, leaves the old one or the new one."""
    scratch = path.with_name(path.name + SCRATCH_SUFFIX)
    with scratch.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    scratch.replace(path)


def make_annex(path: Path) -> None:
    """A folder for files that are not arrays. As an empty group, it draws no warning from Zarr."""
    path.mkdir(exist_ok=True)
    if not (path / METADATA).exists():
        replace_file(path / METADATA, b'{"zarr_format": 3, "node_type": "group"}')


def _read_json(path: Path) -> dict[str, Any] | None:
    try:
        return dict(json.loads(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise EcholithError(f"{path} could not be read: {error.strerror}. Check the path.") from None
    except (ValueError, TypeError):
        raise damaged(path) from None


def damaged(path: Path) -> EcholithError:
    return EcholithError(
        f"{path} is missing or damaged. Copy the corpus again, or generate it with --overwrite."
    )


def _check_version(document: dict[str, Any], path: Path) -> None:
    found = document.get("format_version")
    if found not in range(1, FORMAT_VERSION + 1):
        raise EcholithError(
            f"{path} has format version {found}, and this Echolith reads up to {FORMAT_VERSION}. "
            "Upgrade Echolith."
        )
