"""Read and write signals in the format that a path's suffix names."""

from __future__ import annotations

import os
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...scenes.disk import FilePath, check_writable, writing
from ...scenes.errors import EcholithError

if TYPE_CHECKING:
    import xarray as xr

    from ...sim.recording import Recording


class Format(NamedTuple):
    """A module of this folder with `read(path)` and, if writable, `write(dataset, path)`."""

    module: str
    writable: bool = False


FORMATS = {
    ".zarr": Format("archive", writable=True),
    ".nc": Format("archive", writable=True),
    ".sgy": Format("segy", writable=True),
    ".segy": Format("segy", writable=True),
    ".h5": Format("gprmax", writable=True),
    ".out": Format("gprmax", writable=True),
    ".dzt": Format("gssi"),
    ".rd3": Format("mala"),
    ".rd7": Format("mala"),
    ".rad": Format("mala"),
    ".dt1": Format("sensors_software"),
    ".hd": Format("sensors_software"),
    ".iprb": Format("impulseradar"),
    ".iprh": Format("impulseradar"),
    ".dt": Format("ids"),
    ".npy": Format("infineon"),
    ".exp": Format("fresnel"),
}


def read(path: FilePath, format: str | None = None) -> xr.Dataset:
    """The signals in a file or folder, in memory and in SI units. A `format` overrides the suffix."""
    path, known = Path(path), sorted({entry.module for entry in FORMATS.values()})
    if format and format.lower() not in known:
        raise EcholithError(f"no format is named {format!r}. Choose from {', '.join(known)}.")
    try:
        module = format.lower() if format else _reader(path)
        with np.errstate(all="ignore"):  # What a damaged header makes of the axes is refused below.
            dataset: xr.Dataset = _load(module).read(path)
    except OSError as error:
        raise EcholithError(
            f"{error.filename or path} could not be read: {error.strerror or error}. Check the path."
        ) from None
    if module != "archive":
        _check_axes(dataset, path)
    return dataset


def _check_axes(dataset: xr.Dataset, path: Path) -> None:
    for name, axis in dataset.coords.items():
        values = axis.values
        if values.dtype.kind == "f" and not (
            np.isfinite(values).all() and (name != "time" or (np.diff(values) > 0).all())
        ):
            raise EcholithError(f"{path}: its header is damaged, and gives no usable {name}. Copy it again.")


def write(dataset: xr.Dataset, path: FilePath, overwrite: bool = False) -> None:
    """Store signals. Nothing appears at `path` until it is whole."""
    check_output(path, overwrite)
    module = _load(_writer(Path(path)))
    with writing(path, overwrite) as draft:
        module.write(dataset, draft)


def write_recording(recording: Recording, path: FilePath, overwrite: bool = False) -> None:
    """As `write`. gprMax's layout is written straight from the arrays, which saves importing xarray."""
    if not is_gprmax_output(path):
        write(recording.dataset(), path, overwrite)
        return
    with writing(path, overwrite) as draft:
        _load("gprmax").write_recording(recording, draft)


def is_gprmax_output(path: FilePath) -> bool:
    return _writer(Path(path)) == "gprmax"


def check_output(path: FilePath, overwrite: bool = False) -> None:
    """Refuse, before the work starts, a path that `write` would refuse."""
    _writer(Path(path))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on an overlong name)
        from ..corpus.folder import is_corpus

        if is_corpus(path):
            raise EcholithError(f"{path} is a corpus, which only `generate` replaces. Choose another name.")
    check_writable(path, overwrite)


def _reader(path: Path) -> str:
    path.stat()  # A missing path is named as such, whatever its suffix.
    suffix = path.suffix.lower()
    if path.is_dir():
        return "archive" if suffix == ".zarr" or (path / "zarr.json").exists() else "infineon"
    if suffix not in FORMATS:
        raise EcholithError(
            f"{path}: not a known kind of signal file. Give one ending in {', '.join(FORMATS)}, "
            "or the folder of an Infineon recording."
        )
    return FORMATS[suffix].module


def _writer(path: Path) -> str:
    modules = {suffix: entry.module for suffix, entry in FORMATS.items() if entry.writable}
    if path.suffix.lower() not in modules:
        raise EcholithError(
            f"{path}: signals cannot be written so. End the name in one of {', '.join(modules)}."
        )
    return modules[path.suffix.lower()]


def _load(module: str) -> ModuleType:
    return import_module(f".{module}", __package__)
