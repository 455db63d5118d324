"""An FMCW or stepped-frequency radar."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, ValidationInfo

from ..constants import LIGHT_SPEED
from ..disk import FilePath, find_path
from ..errors import EcholithError, FieldError
from ..model import Model, suggest
from ..units import Angle, Count, Duration, Frequency, Point, Whole
from .hardware import Hardware
from .presets import PRESETS
from .quantities import AntennaGain, Power

MAX_ROWS = 1 << 16
MAX_FRAME_SAMPLES = 1 << 24
ROUNDING = 1 + 1e-9

Antennas = Annotated[tuple[Point, ...], Field(min_length=1, max_length=256)]


class Radar(Model):
    """`bandwidth` is what is swept while the `samples` are taken, up or down from `start_frequency`.

    Transmitters take turns, one every `chirp_interval`, until each has sent `chirps`. Antennas are
    placed in the radar's own axes: x right, y boresight, z up. Their power gain falls as the
    cosine of the angle off boresight to the power 2 `beam_order`, and is zero behind them.
    At a `heading` of zero the radar looks along the room's y, at 90 deg along its x; `tilt` is upwards.
    """

    sweep: Literal["up", "down", "stepped"] = "up"
    start_frequency: Annotated[Frequency, Field(le=1e13)]
    bandwidth: Annotated[Frequency, Field(le=1e13)]
    samples: Annotated[Count, Field(ge=4)]
    sample_rate: Frequency
    chirps: Count
    chirp_interval: Duration
    frame_interval: Duration
    iq: bool = False
    transmitters: Antennas = ((0.0, 0.0, 0.0),)
    receivers: Antennas = ((0.0, 0.0, 0.0),)
    power: Power = 5.0
    antenna_gain: AntennaGain = 3.5
    beam_order: Annotated[Whole, Field(le=100)] = 1
    position: Point | None = None
    heading: Angle = 0.0
    tilt: Angle = 0.0
    hardware: Hardware = Hardware()

    def model_post_init(self, _: Any) -> None:
        if self.window > self.chirp_interval * ROUNDING:
            raise FieldError(
                ("chirp_interval",),
                f"taking {self.samples} samples lasts {self.window * 1e6:.4g} us, longer than the "
                f"{self.chirp_interval * 1e6:.4g} us between chirps. "
                "Lengthen chirp_interval, raise sample_rate or take fewer samples.",
            )
        if self.burst > self.frame_interval * ROUNDING:
            raise FieldError(
                ("frame_interval",),
                f"the chirps of a frame last {self.burst * 1e3:.4g} ms, longer than the "
                f"{self.frame_interval * 1e3:.4g} ms between frames. "
                "Lengthen frame_interval, shorten chirp_interval or send fewer chirps.",
            )
        if self.bandwidth >= self.start_frequency * (1 if self.sweep == "down" else 1000):
            raise FieldError(
                ("bandwidth",),
                f"a sweep of {self.bandwidth:g} Hz cannot start at {self.start_frequency:g} Hz. "
                "Check both units, such as 60.5 GHz.",
            )
        rows = self.channels * self.chirps
        if rows > MAX_ROWS or rows * self.samples > MAX_FRAME_SAMPLES:
            raise FieldError(
                ("samples",),
                f"a frame of {rows} chirps over all channels, with {self.samples} samples each, is over the "
                f"limit of {MAX_ROWS} chirps or {MAX_FRAME_SAMPLES} samples. Use fewer of either.",
            )
        for index, leak in enumerate(self.hardware.leakage):
            if leak.channel is not None and leak.channel >= self.channels:
                raise FieldError(
                    ("hardware", "leakage", index, "channel"),
                    f"the radar has {self.channels} channels. Count them from 0.",
                )

    @property
    def channels(self) -> int:
        """Pairs of antennas: every receiver with the first transmitter, then with the second, and so on."""
        return len(self.transmitters) * len(self.receivers)

    @property
    def window(self) -> float:
        return self.samples / self.sample_rate

    @property
    def repetition(self) -> float:
        """The time between two chirps of one transmitter."""
        return self.chirp_interval * len(self.transmitters)

    @property
    def burst(self) -> float:
        return self.chirps * self.repetition

    @property
    def frequency_step(self) -> float:
        """From one sample to the next; negative in a downward sweep."""
        return (-1 if self.sweep == "down" else 1) * self.bandwidth / self.samples

    @property
    def wavelength(self) -> float:
        """At the middle of the sweep."""
        return LIGHT_SPEED / (self.start_frequency + self.frequency_step * self.samples / 2)

    @property
    def range_resolution(self) -> float:
        return LIGHT_SPEED / (2 * self.bandwidth)

    @property
    def max_range(self) -> float:
        return self.range_resolution * self.samples / (1 if self.iq else 2)

    @property
    def max_speed(self) -> float:
        return self.wavelength / (4 * self.repetition)

    @property
    def speed_resolution(self) -> float:
        return 2 * self.max_speed / self.chirps


def load_radar(source: FilePath, **changes: Any) -> Radar:
    """A preset, or the radar of an Infineon config.json or recording folder, with any field changed."""
    return Radar.model_validate(_settings(_named(str(source)) | changes, Path()))


def _named(source: str) -> dict[str, Any]:
    is_path = source not in PRESETS and (Path(source).suffix or Path(source).is_dir() or "/" in source)
    return {"config" if is_path else "preset": source}


def _settings(source: dict[str, Any], folder: Path) -> dict[str, Any]:
    """A preset or a config.json, under the other fields. `hardware` is changed field by field."""
    changes = dict(source)
    if "preset" in changes and "config" in changes:
        raise FieldError(("config",), "it replaces the preset. Remove one of the two.")
    if "preset" in changes:
        name = str(changes.pop("preset"))
        if name not in PRESETS:
            raise FieldError(("preset",), f"no radar is named {name!r}. {suggest(name, PRESETS)}")
        base = PRESETS[name]
    elif "config" in changes:
        from .infineon import read_config

        try:
            base = read_config(find_path(folder, str(changes.pop("config"))))
        except EcholithError as error:
            raise FieldError(("config",), str(error)) from None
    else:
        return changes
    if isinstance(changes.get("hardware"), dict):
        changes["hardware"] = base.get("hardware", {}) | changes["hardware"]
    return base | changes


def scene_folder(info: ValidationInfo) -> Path:
    """Where the files that a scene names are looked for."""
    return Path((info.context or {}).get("folder", ""))


def _radar(source: Any, info: ValidationInfo) -> Any:
    source = _named(source) if isinstance(source, str) else source
    return _settings(source, scene_folder(info)) if isinstance(source, dict) else source


AnyRadar = Annotated[Radar, BeforeValidator(_radar)]
