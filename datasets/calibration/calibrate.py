"""From a measured profile to the scene that would record its like."""

import math
import warnings
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from ...scenes.antennas import Antenna
from ...scenes.constants import EPSILON_0, LIGHT_SPEED
from ...scenes.errors import EcholithError, EcholithWarning
from ...scenes.instrument import Instrument
from ...scenes.scene import Scene
from ...scenes.units import Count, Distance, Duration, Number, Size
from ...sim.signals import GPR_DIMENSIONS
from ..processing.axes import amplitudes, sample_interval, trace_spacing
from ..processing.record import checked, processing_steps
from .bar_fit import Match, fit_bars
from .direct_wave import NO_DIRECT_WAVE, DirectWave, find_direct_wave
from .hyperbolas import Bars, Profile, as_targets, find_bars
from .noise import MIN_TRACES, estimate_faults
from .source import fit_source

Floats = NDArray[np.float64]

MAX_TRACES = 1000
MIN_SAMPLES = 32
# A trace is dead below this share of a strong one. In a gather, which fades with offset, most are.
DEAD_SHARE, MIN_LIVE_SHARE = 0.25, 0.4
CLIPPING_STEP = 0.03
MAX_WAVELENGTHS = 10
DISTORTING_STEPS = ("remove_background", "migrate", "gain", "automatic_gain")
POOR_MATCH, UNLIKE_A_BAR, FAINT_BAR = 0.95, 0.7, 0.15
TYPICAL_PERMITTIVITY, TYPICAL_LOSS_TANGENT = 6.0, 0.02
# In wavelengths in air, as in most ground-coupled antennas.
TYPICAL_OFFSET, TYPICAL_HEIGHT = 0.3, 0.02


@dataclass(frozen=True)
class Calibration:
    """`scene` is the survey, and `simulated` its trace over bare ground without noise, in the survey's units.

    `match` is that trace's correlation with the measured direct `wave`. `assumed` holds the inputs
    that neither the caller nor the file gave.
    """

    source: str
    scene: Scene
    wave: DirectWave
    simulated: Floats
    match: float
    assumed: dict[str, float]

    def summary(self) -> str:
        record, faults = self.scene.record, self.scene.instrument
        assert faults is not None
        lines = [
            f"Pulse:    {self.wave.frequency / 1e6:.0f} MHz; its direct wave correlates {self.match:.3f}",
            f"Sampling: {record.samples} samples in {record.window * 1e9:.6g} ns",
            f"Noise:    {faults.noise * 100:.2g}% and drift {faults.drift * 100:.2g}% of the direct wave",
            f"Jitter:   {faults.time_jitter * 1e12:.3g} ps in time, {faults.gain_jitter * 100:.2g}% in gain",
        ]
        if faults.time_zero:
            lines.append(f"Zero:     the pulse starts {-faults.time_zero * 1e9:.3g} ns before the record")
        if bars := [body for target in self.scene.targets for body in target.bodies()]:
            covers = sorted({f"{1e3 * getattr(bar, 'cover', 0):.0f}" for bar in self.scene.targets}, key=int)
            lines.append(
                f"Bars:     {len(bars)}, under {' to '.join(dict.fromkeys([covers[0], covers[-1]]))} mm of "
                f"permittivity {self.scene.ground[0].material.along(1).permittivity:.3g}"
            )
        if self.assumed:
            guesses = ", ".join(
                f"--{name} {value:.3g}"
                if name == "permittivity"
                else f"--{name} {float(f'{1e3 * value:.3g}'):g}mm"
                for name, value in self.assumed.items()
            )
            lines.append(f"Assumed:  {guesses}. Give your own if you know them.")
        return "\n".join(lines)


@checked
def calibrate(
    survey: xr.Dataset,
    permittivity: Annotated[Number, Field(ge=1, le=100)] | None = None,
    offset: Size | None = None,
    height: Distance | None = None,
    tail: Duration | None = None,
    receiver: Count = 1,
    dimensions: Literal[2, 3] = 2,
    bars: Size | None = None,
) -> Calibration:
    """Estimate the pulse, noise and sampling of a raw common-offset profile.

    `permittivity` is that of the surveyed ground; `offset` and `height` are the antenna's. Each is by
    default the file's, or else a typical one. `tail` is how long the direct wave lasts after its first
    strong peak. Receivers count from 1. The pulse serves only scenes of these `dimensions`.

    `bars` is the diameter of bars or metal pipes that cross the line. They are then found by their
    hyperbolas, which also give the permittivity, and become the scene's targets.
    """
    source = str(survey.attrs.get("source_file", "the survey"))
    try:
        channel = _channel(survey, receiver)
        stored = _live_traces(channel)
        level = float(np.median(stored))
        wave = find_direct_wave(stored - level, sample_interval(channel), tail)
    except EcholithError as error:
        raise EcholithError(f"{source}: {error}") from None

    instrument = Instrument(reference=wave.peak)
    if len(stored) >= MIN_TRACES:
        instrument = estimate_faults(stored - level, wave)
    else:
        _warn(f"noise and jitter need {MIN_TRACES} live traces, not {len(stored)}. Add them by hand.")
    limit = _saturation(stored)
    trusted = np.abs(wave.stack + level) < 0.99 * (limit or np.inf)
    if not trusted[wave.gate > 0].all():
        _warn(
            "the direct wave is clipped, so the pulse's peaks are inferred. Prefer a record with less gain."
        )
    instrument = instrument.replace(**_converter(channel["signal"].dtype, limit, wave.peak))

    wavelength = LIGHT_SPEED / float(survey.attrs.get("antenna_frequency", wave.frequency))
    given = {"permittivity": permittivity, "offset": offset, "height": height}
    known = _stated(channel) | {name: value for name, value in given.items() if value is not None}
    setting = {
        "permittivity": TYPICAL_PERMITTIVITY,
        "offset": TYPICAL_OFFSET * wavelength,
        "height": TYPICAL_HEIGHT * wavelength,
    } | known
    for name in ("offset", "height"):
        if setting[name] > MAX_WAVELENGTHS * wavelength:
            raise EcholithError(
                f"{source}: the {name}, {setting[name]:g} m, is over {MAX_WAVELENGTHS} wavelengths. "
                "Give it in metres, or as '6 cm'."
            )
    spacing, samples = trace_spacing(channel), channel.sizes["time"]
    line = {"kind": "line", "step": spacing, "traces": channel.sizes["trace"]}
    if spacing and "x" in channel.coords:
        line["start"] = float(channel["x"].min())
    scene = Scene.model_validate(
        {
            "dimensions": dimensions,
            "ground": [{"material": {"permittivity": setting["permittivity"]}}],
            "antenna": Antenna(frequency=wave.frequency, offset=setting["offset"], height=setting["height"]),
            "survey": line if spacing else {"kind": "single"},
            "record": {
                "window": samples * wave.interval,
                "samples": samples,
                "point_source": dimensions == 2,
            },
            "instrument": instrument,
        }
    )
    bare = scene
    if bars:
        found = _bars(channel, bare, wave, trusted, bars, permittivity, source)
        known["permittivity"] = round(found.permittivity, 2)
        bare = _over(known["permittivity"], bare, wave).replace(
            targets=as_targets(found, bars, wave.frequency)
        )
    scene, simulated = fit_source(bare.replace(targets=[]), wave, trusted)
    scene = scene.replace(targets=bare.targets)
    match = correlation(simulated[trusted], wave.values[trusted])
    if match < POOR_MATCH:
        _warn(f"the direct wave correlates only {match:.2f}. Check the offset, height and permittivity.")
    assumed = {name: value for name, value in setting.items() if name not in known}
    return Calibration(source, scene, wave, simulated, match, assumed)


def _over(permittivity: float, scene: Scene, wave: DirectWave) -> Scene:
    loss = TYPICAL_LOSS_TANGENT * math.tau * wave.frequency * EPSILON_0 * permittivity
    medium = {"permittivity": permittivity, "conductivity": float(f"{loss:.2g}")}
    return scene.replace(ground=[{"material": medium}])


def _bars(
    channel: xr.Dataset,
    bare: Scene,
    wave: DirectWave,
    trusted: NDArray[np.bool_],
    diameter: float,
    known: float | None,
    source: str,
) -> Bars:
    """Their places count as the survey's own `x` does."""
    flat = bare.replace(
        dimensions=2, record=bare.record.replace(point_source=True), grid={"accuracy": "draft"}
    )

    def surveying(permittivity: float) -> Scene:
        return fit_source(_over(permittivity, flat, wave), wave, trusted)[0]

    spacing = trace_spacing(channel)
    try:
        if not spacing or "x" not in channel.coords or not np.ptp(channel["x"].values):
            raise EcholithError("finding bars needs evenly spaced traces. Resample them with `process`.")
        if diameter > LIGHT_SPEED / wave.frequency:
            raise EcholithError(f"bars of {diameter:g} m are over a wavelength thick. Give it as '16 mm'.")
        line = channel.sortby("x")
        traces = np.nan_to_num(amplitudes(line)["signal"].values.astype(float))
        profile = Profile(
            traces - np.median(traces), spacing, fit_source(flat, wave, trusted)[0], wave, diameter
        )
        match = fit_bars(profile, find_bars(profile, known), surveying, bool(known))
        _doubt_bars(match, bool(known))
    except EcholithError as error:
        raise EcholithError(f"{source}: {error}") from None
    return match.bars._replace(x=match.bars.x + float(line["x"][0]))


def _doubt_bars(match: Match, known: bool) -> None:
    """Aggregate makes hyperbolas too, but faint and ragged ones."""
    share, likeness = np.median(match.share), np.median(match.correlation)
    if share < FAINT_BAR:
        faint = f"the hyperbolas have {share:.0%} of a bar's strength. The ground is lossy, or has no bars."
        if not known:
            raise EcholithError(f"{faint} Leave out --bars, or give --permittivity to keep them.")
        _warn(faint)
    elif likeness < UNLIKE_A_BAR:
        _warn(f"the hyperbolas correlate only {likeness:.2f} with a bar's. Check them against the radargram.")


def correlation(first: NDArray[Any], second: NDArray[Any]) -> float:
    """The normalised inner product of two signals of one shape: 1 if they differ only by a gain."""
    return float(np.sum(first * second) / (np.linalg.norm(first) * np.linalg.norm(second)))


def _channel(survey: xr.Dataset, receiver: int) -> xr.Dataset:
    signal = survey.get("signal")
    if signal is None or set(signal.dims) != set(GPR_DIMENSIONS) or signal.dtype.kind not in "iuf":
        raise EcholithError("there is no real signal(trace, receiver, time). Give a GPR profile.")
    for step in processing_steps(survey):
        if step["step"] in DISTORTING_STEPS:
            raise EcholithError(f"the step {step['step']} has changed the direct wave. Give the raw file.")
    if receiver > survey.sizes["receiver"]:
        raise EcholithError(f"there is no receiver {receiver}. Choose from 1 to {survey.sizes['receiver']}.")
    if survey.sizes["time"] < MIN_SAMPLES:
        raise EcholithError(f"a trace has only {survey.sizes['time']} samples. Give {MIN_SAMPLES} or more.")
    return survey[["signal"]].isel(receiver=receiver - 1).transpose("trace", "time")


def _live_traces(channel: xr.Dataset) -> Floats:
    """The middle of a long line, without the traces that are blank or hold gaps."""
    first = max(0, (channel.sizes["trace"] - MAX_TRACES) // 2)
    traces = amplitudes(channel.isel(trace=slice(first, first + MAX_TRACES)))["signal"].values.astype(float)
    swing = np.ptp(np.where(np.isfinite(traces).all(axis=1, keepdims=True), traces, 0), axis=1)
    if not swing.any():
        raise EcholithError("every trace is blank. Check that the antenna was connected.")
    live = swing >= DEAD_SHARE * np.percentile(swing[swing > 0], 90)
    if live.sum() < MIN_LIVE_SHARE * np.count_nonzero(swing):
        raise EcholithError(NO_DIRECT_WAVE)
    return np.asarray(traces[live])


def _stated(channel: xr.Dataset) -> dict[str, float]:
    """What the file says of the ground and the antenna."""
    stated = {
        "permittivity": channel.attrs.get("permittivity"),
        "offset": channel.attrs.get("antenna_offset"),
    }
    if {"source_x", "receiver_x"} <= set(channel.coords):
        stated["offset"] = abs(channel["receiver_x"] - channel["source_x"]).values[0] or None
    if "scene" in channel.attrs and "source_depth" in channel.coords:
        stated["height"] = max(0, -channel["source_depth"].values[0])
    return {name: float(value) for name, value in stated.items() if value is not None}


def _saturation(traces: Floats) -> float | None:
    """The level at which samples are cut off: an extreme that they jump to, and hold for three in a row."""
    levels = []
    for extreme in (traces.max(), traces.min()):
        flat = traces == extreme
        abrupt = np.abs(traces[:, :-3] - extreme) > CLIPPING_STEP * abs(extreme)
        if abs(extreme) > np.ptp(traces) / 3 and (abrupt & flat[:, 1:-2] & flat[:, 2:-1] & flat[:, 3:]).any():
            levels.append(float(abs(extreme)))
    return min(levels, default=None)


def _converter(storage: np.dtype[Any], limit: float | None, peak: float) -> dict[str, float | None]:
    """`clip` and `bits` that put one step at one stored count."""
    if storage.kind == "f":
        return {"clip": limit and limit / peak}
    limit = limit or 2.0 ** (8 * min(storage.itemsize, 4) - 1) - 1
    return {"clip": limit / peak, "bits": min(32, max(2, round(np.log2(limit + 1)) + 1))}


def _warn(message: str) -> None:
    warnings.warn(message, EcholithWarning, stacklevel=2)
