"""Apply a recorded chain of steps to other data."""

from collections.abc import Callable

import xarray as xr

from ...scenes.errors import EcholithError
from .filters import automatic_gain, band_pass, dewow, gain, remove_background
from .migration import migrate
from .record import Record, processing_steps
from .sampling import resample, time_zero
from .sharpening import sharpen

STEPS: dict[str, Callable[..., xr.Dataset]] = {
    "time_zero": time_zero,
    "dewow": dewow,
    "band_pass": band_pass,
    "resample": resample,
    "remove_background": remove_background,
    "migrate": migrate,
    "sharpen": sharpen,
    "gain": gain,
    "automatic_gain": automatic_gain,
}


def replay(record: Record, dataset: xr.Dataset) -> xr.Dataset:
    """Process `dataset` as `record` says: a processed Dataset, its JSON record, or a list of steps."""
    steps = processing_steps(record)
    if not steps and isinstance(record, xr.Dataset):
        raise EcholithError(
            "The data to imitate record no processing. Give processed data, stored as .zarr or .nc."
        )
    for settings in steps:
        if settings["step"] not in STEPS:
            raise EcholithError(
                f"{settings['step']!r} is not a processing step. Use one of {', '.join(STEPS)}."
            )
    for settings in steps:
        dataset = STEPS[settings.pop("step")](dataset, **settings)
    return dataset
