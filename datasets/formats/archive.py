"""Zarr and netCDF: the formats that keep every variable, coordinate and attribute."""

from pathlib import Path
from typing import Any

import xarray as xr

from ...scenes.disk import HdfOutput
from ...scenes.errors import EcholithError
from ...scenes.memory import check_fits, open_hdf
from ...sim.signals import FORMAT, FORMAT_VERSION, stamp


def read(path: Path) -> xr.Dataset:
    """Load a Zarr folder or a netCDF-4 file."""
    options: dict[str, Any] = (
        {"engine": "zarr", "consolidated": False} if path.is_dir() else {"engine": "h5netcdf"}
    )
    try:
        _check_size(path)
        # Absolute, so that no name is taken for a URL. Times stay plain seconds.
        with xr.open_dataset(
            path.absolute(), decode_times=False, decode_timedelta=False, **options
        ) as stored:
            _check_format(stored, path)
            if path.is_dir() and "format" in stored.attrs:
                _check_chunks(path)
            return stored.load().drop_encoding()
    except (OSError, ValueError, LookupError, RuntimeError, TypeError, AttributeError) as error:
        kind = "Zarr folder" if path.is_dir() or path.suffix.lower() == ".zarr" else "netCDF-4 file"
        raise EcholithError(
            f"{path}: truncated, damaged or not a {kind} ({error!s:.200}). Copy or write it again."
        ) from None


def write(dataset: xr.Dataset, path: Path) -> None:
    """Write netCDF-4 if the name ends in .nc, and Zarr otherwise."""
    kind = dataset.attrs.get("kind", "fmcw" if "chirp" in dataset.dims else "gpr")
    dataset = dataset.drop_encoding().assign_attrs(stamp(kind) | dataset.attrs)
    # Zarr has no stable layout for fixed-width strings.
    for name, variable in list(dataset.variables.items()):
        if variable.dtype.kind == "U":
            dataset[name] = variable.astype(object)
    try:
        if path.suffix.lower() == ".nc":
            write_netcdf(dataset, path)
        else:
            dataset.to_zarr(path, consolidated=False, zarr_format=3, write_empty_chunks=True)
    except TypeError as error:
        raise EcholithError(
            f"{path.name} could not be written: {error}. Keep attributes as text, numbers or lists of them."
        ) from None


def _check_format(dataset: xr.Dataset, path: Path) -> None:
    found = dataset.attrs.get("format", FORMAT if "signal" in dataset else "no variable named signal")
    if found != FORMAT:
        raise EcholithError(
            f"{path} holds {found}, not a set of signals. Open it with xarray.open_dataset instead."
        )
    version = dataset.attrs.get("format_version", FORMAT_VERSION)
    if version not in range(1, FORMAT_VERSION + 1):
        raise EcholithError(
            f"{path} has format version {version}, and this Echolith reads up to {FORMAT_VERSION}. "
            "Upgrade Echolith."
        )


def _check_size(path: Path) -> None:
    """Before xarray, which reads the coordinates as it opens a file."""
    if path.is_dir():
        import zarr

        group = zarr.open_group(path.absolute(), mode="r", use_consolidated=False)
        check_fits(path, sum(array.size * array.dtype.itemsize for _, array in group.arrays()))
    else:
        with open_hdf(path):
            pass


def _check_chunks(path: Path) -> None:
    """Zarr reads a lost chunk as its fill value. `write` stores every chunk, so none may be absent."""
    import zarr

    for name, array in zarr.open_group(path.absolute(), mode="r", use_consolidated=False).arrays():
        if array.nchunks_initialized < array.nchunks:
            raise ValueError(f"{name} has {array.nchunks_initialized} of its {array.nchunks} chunks")


def write_netcdf(dataset: xr.Dataset, path: Path) -> None:
    with HdfOutput(path) as output:
        dataset.to_netcdf(output, engine="h5netcdf")
