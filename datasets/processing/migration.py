"""Stolt's f-k migration (Geophysics 43, 1978) of zero-offset profiles at one velocity."""

import math
from typing import Annotated, Any

import numpy as np
import xarray as xr
from numpy.typing import NDArray
from pydantic import Field

from ...scenes.constants import LIGHT_SPEED
from ...scenes.errors import EcholithError
from ...scenes.units import Size, Speed
from ...sim.fdtd.team import available_cores
from .axes import amplitudes, map_signals, require_traces, sample_interval, trace_spacing
from .blocks import by_rows
from .interpolation import windowed_sinc
from .record import checked, recorded

SLOWEST = LIGHT_SPEED / 30
# Eight taps are enough for a spectrum that padding has oversampled twice.
REACH, WINDOW_SHAPE = 4, 6.0
BLOCK_SAMPLES = 1 << 20


@checked
def migrate(
    dataset: xr.Dataset,
    velocity: Speed | None = None,
    permittivity: Annotated[float, Field(ge=1, le=900)] | None = None,
    spacing: Size | None = None,
) -> xr.Dataset:
    """Collapse hyperbolas to their apexes, given the ground's `velocity` (m/s) or relative `permittivity`.

    Correct time zero first. `spacing` is for traces that carry no positions. Adds `echo_depth(time)`.
    """
    if permittivity is not None and velocity is None:
        velocity = LIGHT_SPEED / math.sqrt(permittivity)
    elif velocity is None or permittivity is not None:
        raise EcholithError("migrate: give either the ground's velocity or its permittivity.")
    if not SLOWEST * 0.999 <= velocity <= LIGHT_SPEED * 1.001:
        raise EcholithError(
            f"migrate: a velocity of {velocity:g} m/s is outside {SLOWEST:.0e} to {LIGHT_SPEED:.0e}. "
            "Give metres per second: 0.1 m/ns is 1e8."
        )
    dataset = amplitudes(dataset)
    require_traces(dataset, "migrate")
    step_size = trace_spacing(dataset) or spacing
    if not step_size:
        raise EcholithError(
            "migrate needs evenly spaced traces along one line. Select one line, resample it to a spacing, "
            "or give spacing if the traces have no positions."
        )
    interval = sample_interval(dataset)
    # The exploding-reflector speed, in traces per sample.
    speed = velocity / 2 * interval / step_size
    start = float(dataset["time"][0]) / interval

    def migrate_profiles(values: NDArray[Any]) -> NDArray[Any]:
        profiles = values.reshape(-1, *values.shape[-2:])
        blocks = np.array_split(profiles, min(len(profiles), math.ceil(values.size / BLOCK_SAMPLES)))
        return np.concatenate([_stolt(block, speed, start) for block in blocks]).reshape(values.shape)

    result = map_signals(dataset, migrate_profiles, "trace", "time")
    result.coords["echo_depth"] = ("time", dataset["time"].values * velocity / 2, {"units": "m"})
    return recorded(result, "migrate", velocity=velocity, spacing=spacing)


def _stolt(profiles: NDArray[Any], speed: float, start: float) -> NDArray[Any]:
    """M(k, g) = P(k, f) g / f with f = sign(g) sqrt(g^2 + (speed k)^2), in cycles per trace and sample."""
    from scipy import fft

    _, traces, samples = profiles.shape
    aperture = min(math.ceil(speed * (samples + abs(start))), 2 * traces)
    width, length = fft.next_fast_len(traces + aperture, real=True), fft.next_fast_len(2 * samples)
    vertical = fft.fftfreq(length)
    # Centred on time zero, the record has the smoothest spectrum, and so interpolates best.
    centre = samples // 2
    centring = np.exp(2j * np.pi * vertical * centre)
    across = fft.rfft(profiles, width, axis=1, workers=available_cores())

    def mapped(rows: NDArray[Any], wavenumbers: NDArray[Any]) -> NDArray[Any]:
        spectrum, real = fft.fft(rows, length), rows.real.dtype
        spectrum *= centring
        frequency = np.copysign(np.sqrt(vertical**2 + (speed * wavenumbers) ** 2), vertical)
        below = np.floor(frequency * length)
        fraction = (frequency * length - below).astype(real)
        wrapped = spectrum.take(np.arange(1 - REACH, length + REACH), axis=1, mode="wrap")
        first = below.astype(int) % length + wrapped.shape[1] * np.arange(len(rows))[:, None]
        result = np.zeros_like(spectrum)
        for tap in range(2 * REACH):
            weights = windowed_sinc(tap + 1 - REACH - fraction, REACH, WINDOW_SHAPE)
            result += weights * wrapped.ravel()[tap:].take(first)
        obliquity = np.divide(vertical, frequency, out=np.ones_like(frequency), where=frequency != 0)
        # Less its whole turns, the phase fits the data's own precision.
        turns = vertical * start - frequency * (centre + start)
        phase = (2 * np.pi * (turns - np.rint(turns))).astype(real)
        result *= np.where(np.abs(frequency) <= 0.5, obliquity, 0).astype(real)
        result *= np.cos(phase) + 1j * np.sin(phase)
        return np.asarray(fft.ifft(result)[:, :samples])

    across = by_rows(mapped, across, np.broadcast_to(fft.rfftfreq(width)[:, None], (*across.shape[:2], 1)))
    return np.asarray(fft.irfft(across, width, axis=1, workers=available_cores())[:, :traces])
