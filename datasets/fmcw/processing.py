"""From FMCW frames to images of range, speed and angle. Levels are in dB above one count."""

from contextlib import suppress
from typing import Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError
from .spectra import Array, chirp_means, decibels, doppler_spectra, image, power
from .sweep import Sweep

FLOOR = -150.0
DECIBELS = {"units": "dB"}
SPEED = {"units": "m/s"}
SAME_PLACE = 1e-6  # m


def process_frames(frames: xr.Dataset) -> xr.Dataset:
    """The frames, with all that they allow of profile, macro, micro, spectrogram, azimuth and elevation."""
    signal = Sweep.of(frames).frames
    if signal.dims != frames["signal"].dims:
        raise EcholithError(f"The frames need the dimensions {', '.join(map(str, signal.dims))}. Keep all.")
    frames = frames.drop_dims(["range", "doppler", "angle"], errors="ignore")
    frames = frames.assign(profile=range_profile(frames))
    if signal.sizes["chirp"] > 1:
        frames = frames.assign(range_doppler(frames).data_vars)
        frames["spectrogram"] = (("frame", "doppler"), micro_doppler(frames).values, DECIBELS)
    for plane in ("azimuth", "elevation"):
        with suppress(EcholithError):  # It has no row of antennas in this plane.
            frames[plane] = range_angle(frames, plane, mti=signal.sizes["chirp"] > 1)
    return frames


def range_doppler(
    frames: xr.Dataset, floor: float = FLOOR, mti: bool = True, per_receiver: bool = False
) -> xr.Dataset:
    """`macro` and `micro` images, (frame, doppler, range).

    The macro image is one frame's. The micro image has a row for each of the latest frames, as many
    as a frame has chirps; it is NaN until there are that many, also after a break in `time`, and is
    left out of a shorter recording. `floor` is added as a power. `mti` removes static echoes.
    With `per_receiver` the images are complex amplitudes, (frame, receiver, doppler, range).
    """
    sweep = Sweep.of(frames)
    signal, chirps = sweep.frames.values, sweep.frames.sizes["chirp"]
    dimensions = ("frame", "receiver", "doppler", "range") if per_receiver else ("frame", "doppler", "range")
    units = {"units": "counts"} if per_receiver else DECIBELS
    coords = sweep.coordinates(*dimensions)
    coords["doppler"] = ("doppler", sweep.speeds(chirps, sweep.chirp_interval()), SPEED)

    def form(rows: Array) -> Array:
        return doppler_spectra(rows, mti) if per_receiver else image(rows, floor, mti)

    macro = np.stack([form(sweep.spectra(frame)) for frame in signal])
    images = {"macro": (dimensions, macro, units)}
    interval, ready = _history(sweep.frames["time"].values, chirps)
    if len(ready):
        rows, micro = sweep.spectra(chirp_means(signal)).swapaxes(0, 1), np.full_like(macro, np.nan)
        for frame in ready:
            micro[frame] = form(rows[:, frame + 1 - chirps : frame + 1])
        images["micro"] = (dimensions, micro, units)
        coords["micro_speed"] = ("doppler", sweep.speeds(chirps, interval), SPEED)
    return xr.Dataset(images, coords, sweep.attrs)


def _history(times: NDArray[np.float64], rows: int) -> tuple[float, NDArray[np.intp]]:
    """The usual time between frames, and the frames that end an unbroken run of `rows`."""
    steps = np.diff(times)
    interval = float(np.median(steps)) if len(steps) else 0.0
    if len(times) < rows or interval <= 0:
        return interval, np.zeros(0, int)
    breaks = np.concatenate([[0], np.cumsum(np.abs(steps - interval) > interval / 4)])
    return interval, rows - 1 + np.flatnonzero(breaks[rows - 1 :] == breaks[: len(times) - rows + 1])


def range_profile(frames: xr.Dataset, floor: float = FLOOR, per_receiver: bool = False) -> xr.DataArray:
    """What holds still through each frame, (frame, range): leakage, walls and reflectors.

    With `per_receiver` it is a complex amplitude, (frame, receiver, range).
    """
    sweep = Sweep.of(frames)
    spectra = sweep.spectra(chirp_means(sweep.frames.values))
    if per_receiver:
        dimensions = ("frame", "receiver", "range")
        return xr.DataArray(spectra, sweep.coordinates(*dimensions), dimensions, attrs={"units": "counts"})
    levels = decibels(power(spectra).mean(axis=1), floor)
    return xr.DataArray(levels, sweep.coordinates("frame"), ("frame", "range"), "profile", DECIBELS)


def noise_floor(frames: xr.Dataset) -> xr.DataArray:
    """The mean level of noise in a macro image, at each range.

    It is taken from the median of the faster half of the speeds, which passers-by hardly shift.
    """
    sweep = Sweep.of(frames)
    speeds = np.abs(sweep.speeds(sweep.frames.sizes["chirp"], sweep.chirp_interval()))
    fast = speeds >= speeds.max() / 2
    powers = np.stack(
        [power(doppler_spectra(sweep.spectra(frame))[:, fast]) for frame in sweep.frames.values]
    )
    # The median of an exponential distribution is ln 2 times its mean.
    levels = decibels(np.median(powers, axis=(0, 2)).mean(axis=0) / np.log(2), FLOOR)
    return xr.DataArray(levels, sweep.coordinates(), ("range",), "noise_floor", DECIBELS)


def range_angle(
    frames: xr.Dataset,
    plane: Literal["azimuth", "elevation"] = "azimuth",
    mti: bool = True,
    floor: float = FLOOR,
) -> xr.DataArray:
    """Delay-and-sum beams, (frame, angle, range), at every degree from -90 to 90, in radians.

    It uses the longest row of antennas in that plane, and allows for how far an echo's phase turns
    between one transmitter's chirp and the next. Without `mti` it shows static echoes too.
    """
    sweep = Sweep.of(frames)
    chosen, places = _antenna_row(sweep.frames, plane)
    angles, chirps = np.radians(np.arange(-90, 91)), sweep.frames.sizes["chirp"]
    beams = np.exp(2j * np.pi / sweep.wavelength * np.outer(np.sin(angles), places)) / len(places)
    pairs = (beams[:, :, None] * beams[:, None].conj()).reshape(len(angles), -1)
    speeds = sweep.speeds(chirps, sweep.chirp_interval()) if mti or chirps > 1 else np.zeros(1)
    waits = sweep.frames["slot_time"].values[chosen]
    turned_back = np.exp(-4j * np.pi / sweep.wavelength * np.outer(waits, speeds))[..., None]
    maps = []
    for frame in sweep.frames.values:
        cells = (doppler_spectra(sweep.spectra(frame[chosen]), mti) * turned_back).transpose(2, 0, 1)
        covariances = (cells @ cells.conj().swapaxes(1, 2)).reshape(len(cells), -1)
        maps.append(decibels(np.abs(pairs @ covariances.T), floor))
    coords = sweep.coordinates("frame") | {"angle": ("angle", angles, {"units": "rad"})}
    return xr.DataArray(np.array(maps), coords, ("frame", "angle", "range"), plane, DECIBELS)


def antenna_rows(frames: xr.Dataset) -> dict[str, NDArray[np.intp]]:
    """For azimuth and elevation, as far as they can be told, the receivers that stand in a row, in order."""
    rows = {}
    for plane in ("azimuth", "elevation"):
        with suppress(EcholithError):
            chosen, places = _antenna_row(Sweep.of(frames).frames, plane)
            rows[plane] = chosen[places.argsort(kind="stable")]
    return rows


def _antenna_row(frames: xr.DataArray, plane: str) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    if plane not in ("azimuth", "elevation"):
        raise EcholithError(f"{plane!r} is not a plane. Give azimuth or elevation.")
    x, y, z = (np.atleast_1d(frames[f"antenna_{axis}"]) for axis in "xyz")
    along, across = (x, z) if plane == "azimuth" else (z, x)
    in_line = np.hypot(across[:, None] - across, y[:, None] - y) < SAME_PLACE
    chosen = np.flatnonzero(max(in_line, key=lambda row: np.ptp(along[row])))
    if np.ptp(along[chosen]) < SAME_PLACE:
        raise EcholithError(
            f"No two channels are side by side in {plane}, so it cannot be told. Record more."
        )
    return chosen, along[chosen]


def micro_doppler(
    frames: xr.Dataset,
    ranges: tuple[float, float] = (0, np.inf),
    window: int | None = None,
    floor: float = FLOOR,
) -> xr.DataArray:
    """A spectrogram, (time, doppler), of all that moves between two `ranges` in metres.

    It has a column for each frame, or for each `window` of chirps, overlapping by half. No window
    spans the pause between two frames.
    """
    sweep = Sweep.of(frames)
    interval, chirps = sweep.chirp_interval(), sweep.frames.sizes["chirp"]
    window = chirps if window is None else window
    if not 2 <= window <= chirps:
        raise EcholithError(f"A window of {window} chirps does not fit a frame. Give 2 to {chirps}.")
    inside = (sweep.ranges() >= ranges[0]) & (sweep.ranges() <= ranges[1])
    if not inside.any():
        raise EcholithError(f"No bin lies in {ranges} m. Give a span within 0 to {sweep.ranges()[-1]:.3g} m.")
    firsts = np.arange(0, chirps - window + 1, window // 2)
    columns = []
    for frame in sweep.frames.values:
        rows = sweep.spectra(frame)[..., inside]
        moving = (rows - rows.mean(axis=1, keepdims=True))[:, firsts[:, None] + np.arange(window)]
        columns.append(power(doppler_spectra(moving, mti=False)).sum(axis=-1).mean(axis=0))
    times = sweep.frames["time"].values[:, None] + (firsts + window / 2) * interval
    coords = {
        "time": ("time", times.ravel(), {"units": "s"}),
        "doppler": ("doppler", sweep.speeds(window, interval), SPEED),
    }
    levels = decibels(np.concatenate(columns), floor)
    return xr.DataArray(levels, coords, ("time", "doppler"), "spectrogram", DECIBELS)
