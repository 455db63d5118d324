"""Radar traces with what an inversion must know about them: places, pulse and noise."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.signal import hilbert

from ..datasets.calibration.calibrate import DISTORTING_STEPS, TYPICAL_HEIGHT, TYPICAL_OFFSET
from ..datasets.processing.axes import amplitudes, sample_interval
from ..datasets.processing.picking import dominant_frequency
from ..datasets.processing.record import processing_steps
from ..scenes.antennas import Antenna, Emitter
from ..scenes.constants import LIGHT_SPEED
from ..scenes.errors import EcholithError
from ..scenes.files import from_json
from ..scenes.materials import AIR
from ..scenes.scene import Scene
from ..sim.fdtd.problem import Floats
from ..sim.planned.band import band_of
from ..sim.signals import GPR_DIMENSIONS
from .settings import Settings

AXES = ("x", "y", "depth")
LOWEST, HIGHEST = 0.25, 2.2  # the band that is fitted, in dominant frequencies
SAMPLES_PER_PERIOD = 8
MIN_SAMPLES = 16
AUDIBLE = 10.0  # the peak of a borehole trace that is used, over its noise
RAYLEIGH_FIFTH = 0.668  # the envelope of unit noise is below this for a fifth of the time
GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True)
class Gathers:
    """`signal` is (shot, receiver, time), and zero where a trace is not `live`. Places are x, y and depth.

    The first `fitted` shots are fitted, and the others held out. `numbers` count them as the data did.
    `antenna` sends the true pulse if that is `known`, and otherwise a probe. `dimensions` are those in
    which the waves spread. `above` is the permittivity over the ground, or None if there is no surface.
    """

    signal: Floats
    interval: float
    sources: Floats
    receivers: Floats
    live: NDArray[np.bool_]
    numbers: NDArray[np.int64]
    fitted: int
    frequency: float
    antenna: Antenna
    known: bool
    dimensions: int
    above: float | None
    crosshole: bool
    notes: tuple[str, ...]

    @property
    def distances(self) -> Floats:
        return np.asarray(np.linalg.norm(self.receivers - self.sources[:, None], axis=-1))

    @property
    def stations(self) -> Floats:
        return np.concatenate([self.sources, self.receivers.reshape(-1, 3)])

    def samples(self, interval: float) -> int:
        """How many to simulate: the record, and room for a time zero before it."""
        return int((self.signal.shape[-1] * self.interval + 1.5 / self.frequency) / interval)

    def chosen(self, most: int, hold_out: int | None = None, spare: int = 0) -> "Gathers":
        """At most `most` shots to fit, followed by as many of the held-out ones.

        If none is to be held out, up to `spare` of those that are not fitted serve as the test.
        """
        order, fitted = shots_in_order(len(self.signal), most, hold_out)
        if spare and not hold_out:
            order = np.append(order, _spread(np.setdiff1d(np.arange(len(self.signal)), order), spare))
        names = ("signal", "sources", "receivers", "live", "numbers")
        return replace(self, fitted=fitted, **{name: getattr(self, name)[order] for name in names})


def shots_in_order(count: int, most: int, hold_out: int | None) -> tuple[NDArray[np.int64], int]:
    """Those to fit and then those to hold out, and the number of the first."""
    index = np.arange(count)
    held = index % hold_out == hold_out // 2 if hold_out else index < 0
    if hold_out and not held.any():
        raise EcholithError(f"one shot in {hold_out} cannot be held out of {count}. Hold out none.")
    fitted = _spread(index[~held], most)
    return np.concatenate([fitted, _spread(index[held], most)]), len(fitted)


def _spread(index: NDArray[np.int64], most: int) -> NDArray[np.int64]:
    """One from each of `most` equal stretches, unevenly so as not to fall in step with a row of bars."""
    if len(index) <= most:
        return index
    stretches = np.array_split(index, most)
    return np.array([part[int((0.5 + GOLDEN * k) % 1 * len(part))] for k, part in enumerate(stretches)])


def pass_band(frequencies: NDArray[Any], low: float, high: float) -> Floats:
    return np.asarray((1 - 1 / (1 + (frequencies / low) ** 4)) / (1 + (frequencies / high) ** 12))


def envelopes(signal: Floats, interval: float, frequency: float) -> Floats:
    """Within the band that is fitted."""
    count = signal.shape[-1]
    band = pass_band(np.fft.rfftfreq(2 * count, interval), LOWEST * frequency, HIGHEST * frequency)
    # Mirrored, so that a drifting level makes no step at either end.
    spectrum = np.fft.rfft(np.concatenate([signal, signal[..., ::-1]], -1))
    return np.asarray(np.abs(hilbert(np.fft.irfft(spectrum * band)))[..., :count])


def noise_levels(envelope: Floats) -> Floats:
    return np.asarray(np.quantile(envelope, 0.2, axis=-1) / RAYLEIGH_FIFTH)


def gather(data: xr.Dataset, start: Scene | None, settings: Settings) -> Gathers:
    """Of the scene that simulated data carry, only the antenna and the medium overhead are looked at."""
    signal, interval = _traces(data), sample_interval(data)
    made = from_json(data.attrs["scene"]) if "scene" in data.attrs else None
    made = made if isinstance(made, Scene) else None
    live = np.isfinite(signal).all(-1) & (np.ptp(np.nan_to_num(signal), axis=-1) > 0)
    if not live.any():
        raise EcholithError("every trace is blank or has gaps. Check that the antenna was connected.")
    signal = np.where(live[..., None], signal, 0)
    signal -= np.median(signal, axis=-1, keepdims=True)
    frequency, notes = dominant_frequency(signal[live], interval), list[str]()
    if frequency * interval > 1 / 3:
        raise EcholithError("the traces have under three samples a period, or hold only noise. Check them.")

    sources, receivers = _places(data, start, frequency, notes)
    crosshole = bool(np.median(np.abs(receivers[..., 2] - sources[:, None, 2])) > 0)
    if crosshole:
        sources, receivers = _in_plane(sources, receivers)
        envelope = envelopes(signal, interval, frequency)
        audible = envelope.max(-1) > AUDIBLE * noise_levels(envelope)
        # A loud trace among silent neighbours is a burst of interference.
        live &= median_filter(audible, (1, 5), mode="mirror") & audible
    else:
        live &= _on_line(sources, receivers, settings.line, notes)
    if not live.any():
        raise EcholithError("no trace on the line stands out from its noise. Check the data.")
    signal = signal * live[..., None]
    if crosshole:
        energy = np.cumsum(np.maximum(envelope[live] - 3 * noise_levels(envelope[live])[:, None], 0) ** 2, -1)
        ends = (energy < 0.99 * energy[:, -1:]).sum(-1)
        signal = signal[..., : int(np.quantile(ends, 0.95) + 1.5 / (frequency * interval))]

    shots = np.flatnonzero(live.any(1))
    antenna, known = _antenna(made, start, settings, frequency, crosshole)
    if known:
        frequency = band_of((antenna.pulse(),), 2).peak  # One noisy trace is a poor guide to it.
    world = start or made
    above = (world.above if world else AIR).along(1).permittivity
    return Gathers(
        signal[shots],
        interval,
        sources[shots],
        receivers[shots],
        live[shots],
        shots,
        len(shots),
        frequency,
        antenna,
        known,
        made.dimensions if made and not made.record.point_source else 3,
        above if not world or world.ground else None,
        crosshole,
        tuple(notes),
    )


def _traces(data: xr.Dataset) -> Floats:
    signal = data.get("signal")
    if signal is None or set(signal.dims) != set(GPR_DIMENSIONS) or signal.dtype.kind not in "iuf":
        raise EcholithError("there is no real signal(trace, receiver, time). Give a GPR survey.")
    if data.sizes["time"] < MIN_SAMPLES:
        raise EcholithError(f"a trace has only {data.sizes['time']} samples. Give {MIN_SAMPLES} or more.")
    for step in processing_steps(data):
        if step["step"] in DISTORTING_STEPS:
            raise EcholithError(f"the step {step['step']} has changed the waveforms. Give the raw file.")
    return np.asarray(amplitudes(data[["signal"]])["signal"].transpose(*GPR_DIMENSIONS).values, float)


def _places(
    data: xr.Dataset, start: Scene | None, frequency: float, notes: list[str]
) -> tuple[Floats, Floats]:
    """From the data, or else from the start's antenna and survey, or else those of a typical antenna."""
    shape = data.sizes["trace"], data.sizes["receiver"]
    if all(f"{end}_{axis}" in data.coords for end in ("source", "receiver") for axis in AXES):
        sources, receivers = (
            np.stack([data[f"{end}_{axis}"].transpose("trace", ...).values for axis in AXES], -1)
            for end in ("source", "receiver")
        )
        if not (np.isfinite(sources).all() and np.isfinite(receivers).all()):
            raise EcholithError("a source or receiver has no place. Remove its trace.")
        return sources, receivers
    if start and (start.traces, len(start.shot(0).receivers)) == shape and start.survey.kind != "line":
        shots = [start.shot(index) for index in range(start.traces)]
    elif "x" not in data.coords and shape[0] > 1 and not (start and start.traces == shape[0]):
        raise EcholithError(
            f"the traces have no places. Give a starting scene whose survey has {shape[0]} traces."
        )
    else:
        antenna = start.antenna if start else None
        if antenna is None:
            wavelength = LIGHT_SPEED / float(data.attrs.get("antenna_frequency", frequency))
            offset = float(data.attrs.get("antenna_offset", TYPICAL_OFFSET * wavelength))
            antenna = Antenna(frequency=frequency, offset=offset, height=TYPICAL_HEIGHT * wavelength)
            notes.append(
                f"The antenna is taken to have an offset of {offset:.3g} m and a height of "
                f"{antenna.height:.2g} m. A starting scene can give others."
            )
        if "x" in data.coords or not start:
            shots = [antenna.shot_at(x, 0.0) for x in (data["x"].values if "x" in data.coords else [0.0])]
        else:
            shots = [start.shot(index) for index in range(start.traces)]
    if len(shots[0].receivers) != shape[1]:
        raise EcholithError(
            f"there are {shape[1]} receivers. Give a starting scene whose antenna has as many channels."
        )
    return (
        np.array([shot.sources[0].place for shot in shots]),
        np.array([[receiver.place for receiver in shot.receivers] for shot in shots]),
    )


def _in_plane(sources: Floats, receivers: Floats) -> tuple[Floats, Floats]:
    """With x along the line that joins the boreholes, where they differ in y."""
    dx, dy, _ = receivers.mean((0, 1)) - sources.mean(0)
    if abs(dy) < 1e-9:
        return sources, receivers
    turn = np.array([[dx / np.hypot(dx, dy), 0, 0], [dy / np.hypot(dx, dy), 0, 0], [0, 0, 1]])
    return sources @ turn, receivers @ turn


def _on_line(sources: Floats, receivers: Floats, line: int | None, notes: list[str]) -> NDArray[np.bool_]:
    lines = np.unique(sources[:, 1].round(6))
    if line and line > len(lines):
        raise EcholithError(f"there is no line {line}. Choose from 1 to {len(lines)}.")
    index = line - 1 if line else len(lines) // 2
    if len(lines) > 1:
        notes.append(
            f"The waveforms of line {index + 1} of {len(lines)}, at y = {lines[index]:g} m, are fitted."
        )
    return np.asarray(
        (sources[:, None, 1].round(6) == lines[index]) & (receivers[..., 1].round(6) == lines[index])
    )


def _antenna(
    made: Scene | None, start: Scene | None, settings: Settings, frequency: float, crosshole: bool
) -> tuple[Antenna, bool]:
    """A pulse is known if it was simulated. Between boreholes the data can always tell it.

    A calibrated one gives the direct wave, which for a real antenna is not what it sends into the ground.
    """
    setup = made or start
    fields: dict[str, Any] = {"frequency": frequency, "polarisation": "z" if crosshole else "y"}
    if setup is None:
        if settings.wavelet == "known":
            raise EcholithError("these data do not say what the pulse is. Give a starting scene with it.")
        return Antenna(**fields), False
    source = setup.shot(0).sources[0]
    if len(setup.shot(0).sources) > 1 or source.feed == "magnetic_dipole":
        raise EcholithError("only surveys with one electric source at a time can be inverted.")
    trusted = not crosshole and made is not None
    known = settings.wavelet == "known" or (settings.wavelet is None and trusted)
    if known:
        fields = {name: getattr(source, name) for name in Emitter.__pydantic_fields__}
    return Antenna(**fields | {"polarisation": source.polarisation}), known
