"""Recordings of Infineon's BGT60TR13C: a folder with radar.npy and config.json."""

from pathlib import Path
from tokenize import TokenError

import numpy as np
import xarray as xr

from ...scenes.disk import find_path
from ...scenes.errors import EcholithError
from ...scenes.fmcw import Radar
from ...scenes.fmcw.infineon import CONFIG, read_config, recording_folder
from ...scenes.memory import check_fits
from ...sim.fmcw.signals import FMCW_DIMENSIONS, fmcw_dataset
from .instrument import COPY_AGAIN

SAMPLES = "radar.npy"


def read(path: Path) -> xr.Dataset:
    """The stored counts. `path` is the folder, the one around it, or the array itself."""
    array = find_path(recording_folder(path), SAMPLES) if path.is_dir() else path
    radar = Radar.model_validate(read_config(find_path(array.parent, CONFIG)))
    try:
        # Mapping it checks its length against its header before anything is allocated.
        stored = np.lib.format.open_memmap(array, mode="r")
    except (ValueError, EOFError, SyntaxError, TypeError, OverflowError, RecursionError, TokenError) as error:
        raise EcholithError(
            f"{array} is truncated, or not an array of samples ({error!s:.100}). {COPY_AGAIN}"
        ) from None
    expected = (radar.channels, radar.chirps, radar.samples)
    if stored.shape[1:] != expected or stored.dtype.kind not in "uif":
        raise EcholithError(
            f"{array} holds {stored.dtype} of shape {stored.shape}, and {CONFIG} implies real samples "
            f"of shape ({', '.join(FMCW_DIMENSIONS)}) = (any, {', '.join(map(str, expected))}). "
            f"Use the {CONFIG} that was recorded with it."
        )
    if not len(stored):
        raise EcholithError(f"{array} holds no frames. {COPY_AGAIN}")
    check_fits(array, stored.nbytes)
    return fmcw_dataset(np.array(stored), radar, {"source_file": path.absolute().name})
