"""The config.json in which Infineon's tools keep a BGT60TR13C's settings."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from ..disk import MAX_HEADER_BYTES, find_path, read_json
from ..errors import EcholithError, FieldError
from ..model import Model
from ..units import Count, Duration, Frequency, Number
from .presets import PRESETS
from .radar import Radar

CONFIG = "config.json"
OLDER_NAMES = {"lower_frequency_Hz": "start_frequency_Hz", "upper_frequency_Hz": "end_frequency_Hz"}
# As `calibrate` finds them in recordings of this chip. Thermal noise is at an IF gain of 0 dB.
NOISE_COUNTS, CONVERTER_NOISE, FLICKER_CORNER = 0.02, 0.85, 350e3


class _Shape(Model):
    rx_antennas: Annotated[tuple[Literal[1, 2, 3], ...], Field(min_length=1)]
    tx_antennas: tuple[Literal[1]] = (1,)
    start_frequency_Hz: Frequency
    end_frequency_Hz: Frequency
    num_samples_per_chirp: Count
    num_chirps_per_frame: Count
    sample_rate_Hz: Frequency
    chirp_repetition_time_s: Duration
    frame_repetition_time_s: Duration
    if_gain_dB: Annotated[Number, Field(ge=0, le=100)] = 33.0
    hp_cutoff_Hz: Frequency = 80e3
    aaf_cutoff_Hz: Frequency = 500e3


def recording_folder(path: Path) -> Path:
    """The folder of the radar's own files, which Infineon's recorders put one level down."""
    if find_path(path, CONFIG).exists():
        return path
    found = sorted(config.parent for config in path.glob("*/*") if config.name.lower() == CONFIG)
    if len(found) != 1:
        names = ", ".join(folder.name for folder in found[:5])
        remedy = f"Name one of its folders: {names}." if found else "Give the folder that has it."
        raise EcholithError(f"{path} has no {CONFIG}, so it is not an Infineon recording. {remedy}")
    return found[0]


def read_config(path: Path) -> dict[str, Any]:
    """The fields of a `Radar`, from a config.json or the recording that holds one."""
    path = find_path(recording_folder(path), CONFIG) if path.is_dir() else path
    try:
        return radar_fields(read_json(path, MAX_HEADER_BYTES))
    except FieldError as error:
        raise EcholithError(f"{path}: {error}") from None


def radar_fields(config: Any) -> dict[str, Any]:
    try:
        written = {OLDER_NAMES.get(k, k): v for k, v in config["device_config"]["fmcw_single_shape"].items()}
    except (KeyError, TypeError, AttributeError):
        raise FieldError(
            ("device_config", "fmcw_single_shape"), "missing. Export the settings as a single shape."
        ) from None
    shape = _Shape.model_validate({k: v for k, v in written.items() if k in _Shape.__pydantic_fields__})
    swept = shape.end_frequency_Hz - shape.start_frequency_Hz
    fields = {
        "sweep": "up" if swept > 0 else "down",
        "start_frequency": shape.start_frequency_Hz,
        "bandwidth": abs(swept),
        "samples": shape.num_samples_per_chirp,
        "sample_rate": shape.sample_rate_Hz,
        "chirps": shape.num_chirps_per_frame,
        "chirp_interval": shape.chirp_repetition_time_s,
        "frame_interval": shape.frame_repetition_time_s,
        # The chip sends its channels in rising order, however they are listed.
        "receivers": [PRESETS["bgt60tr13c"]["receivers"][rx - 1] for rx in sorted(set(shape.rx_antennas))],
        "hardware": {
            "high_pass": shape.hp_cutoff_Hz,
            "low_pass": {"cutoff": shape.aaf_cutoff_Hz},
            "noise_counts": NOISE_COUNTS * 10 ** (shape.if_gain_dB / 20),
            "converter_noise": CONVERTER_NOISE,
            "flicker_corner": FLICKER_CORNER,
        },
    }
    Radar.model_validate(fields)
    return fields
