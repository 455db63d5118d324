"""The 30 waveform features of a time window (the paper's Table 1, corrected), and their names."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..datasets.processing.blocks import by_rows
from ..scenes.errors import EcholithError

MIN_SAMPLES = 8
NANOSECOND = 1e-9


class Feature(NamedTuple):
    """`idea` is what a radar engineer would call it. Features with one `twin` rise and fall together."""

    code: str
    name: str
    idea: str
    twin: str = ""


STRENGTH, POLARITY, SHARPNESS = "echo strength", "echo polarity", "echo sharpness"
FREQUENCY, BANDWIDTH, SPECTRUM = "frequency content", "bandwidth", "spectral shape"
FEATURES = (
    Feature("F1", "mean amplitude", POLARITY),
    Feature("F2", "mean rectified amplitude", STRENGTH),
    Feature("F3", "peak amplitude", STRENGTH),
    Feature("F4", "variance", STRENGTH, "F8"),
    Feature("F5", "third moment", POLARITY),
    Feature("F6", "fourth moment", STRENGTH),
    Feature("F7", "RMS amplitude", STRENGTH),
    Feature("F8", "standard deviation", STRENGTH),
    Feature("F9", "peak-to-peak amplitude", STRENGTH),
    Feature("F10", "square-root amplitude", STRENGTH),
    Feature("F11", "crest factor", SHARPNESS),
    Feature("F12", "skewness", POLARITY),
    Feature("F13", "kurtosis", SHARPNESS),
    Feature("F14", "clearance factor", SHARPNESS),
    Feature("F15", "form factor", SHARPNESS),
    Feature("F16", "impulse factor", SHARPNESS),
    Feature("F17", "mean power", STRENGTH, "F7"),
    Feature("F18", "skewness over n", POLARITY, "F12"),
    Feature("F19", "mean spectral amplitude", STRENGTH),
    Feature("F20", "deviation of the spectral amplitudes", STRENGTH),
    Feature("F21", "skewness of the spectral amplitudes", SPECTRUM),
    Feature("F22", "kurtosis of the spectral amplitudes", SPECTRUM),
    Feature("F23", "centroid frequency", FREQUENCY),
    Feature("F24", "amplitude-weighted bandwidth", BANDWIDTH),
    Feature("F25", "RMS frequency", FREQUENCY),
    Feature("F26", "frequency of peaks", FREQUENCY),
    Feature("F27", "regularity factor", SPECTRUM),
    Feature("F28", "relative bandwidth", BANDWIDTH),
    Feature("F29", "skewness in frequency", SPECTRUM),
    Feature("F30", "kurtosis in frequency", SPECTRUM),
)
ECHO_FEATURES = (
    Feature("delay", "time of the peak", "echo delay"),
    Feature("sign", "sign of the peak", POLARITY),
    Feature("integral", "amplitude integral", STRENGTH, "F2"),
)


def waveform_features(y: ArrayLike, dt: float) -> NDArray[np.float64]:
    """F1 to F30 of (..., time) samples `dt` seconds apart, as (..., 30).

    Frequencies are in GHz. A feature whose denominator is zero is NaN.
    """
    return by_rows(lambda rows: _features(rows.astype(np.float64), dt), _checked(y, dt))


def _features(y: NDArray[np.float64], dt: float) -> NDArray[np.float64]:
    n = y.shape[-1]
    f = np.fft.rfftfreq(n, dt / NANOSECOND)
    k = len(f)
    magnitude, s = np.abs(y), np.abs(np.fft.rfft(y)) / n
    # The mean of equal samples can round away from them, which would give a flat window a skewness.
    span = np.ptp(y, axis=-1)
    mean = np.where(span == 0, y[..., 0], y.mean(-1))
    s[..., 1:] *= (span != 0)[..., None]
    rectified, peak, power = magnitude.mean(-1), magnitude.max(-1), (y * y).mean(-1)
    rms, root, level = np.sqrt(power), np.sqrt(magnitude).mean(-1) ** 2, s.mean(-1)
    c2, c3, c4 = _moments(y - mean[..., None])
    s2, s3, s4 = _moments(s - level[..., None])
    m0, m1, m2, m4 = (s @ f**order for order in (0, 1, 2, 4))
    centroid = _ratio(m1, m0)
    r2, r3, r4 = _moments(f - centroid[..., None], s)
    deviation, scatter, width = np.sqrt(c2 / (n - 1)), np.sqrt(s2 / (k - 1)), np.sqrt(r2 / k)
    features = {
        1: mean,
        2: rectified,
        3: peak,
        4: c2 / n,
        5: c3 / n,
        6: c4 / n,
        7: rms,
        8: deviation,
        9: span,
        10: root,
        11: _ratio(peak, rms),
        12: _ratio(c3, (n - 1) * deviation**3),
        13: _ratio(c4, (n - 1) * deviation**4),
        14: _ratio(peak, root),
        15: _ratio(rms, rectified),
        16: _ratio(peak, rectified),
        17: power,
        18: _ratio(c3, n * deviation**3),
        19: level,
        20: scatter,
        21: _ratio(s3, (k - 1) * scatter**3),
        22: _ratio(s4, (k - 1) * scatter**4),
        23: centroid,
        24: width,
        25: np.sqrt(_ratio(m2, m0)),
        26: np.sqrt(_ratio(m4, m2)),
        27: _ratio(m2, np.sqrt(m0 * m4)),
        28: _ratio(width, centroid),
        29: _ratio(r3, k * width**3),
        30: _ratio(r4, k * width**4),
    }
    return np.stack(list(features.values()), -1)


def echo_features(y: ArrayLike, dt: float) -> NDArray[np.float64]:
    """The peak's delay from the first sample in ns, its sign, and the integral of |y| in ns, as (..., 3)."""
    y = _checked(y, dt).astype(np.float64)
    magnitude, step = np.abs(y), dt / NANOSECOND
    peak = magnitude.argmax(-1)
    sign = np.sign(np.take_along_axis(y, peak[..., None], -1))[..., 0]
    return np.stack([step * peak, sign, step * magnitude.sum(-1)], -1)


def window(start: float, stop: float, dt: float) -> slice:
    """The samples with start <= i dt < stop, allowing for rounding."""
    first, last = (max(int(np.ceil(time / dt - 1e-9)), 0) for time in (start, stop))
    return slice(first, last)


def _checked(y: ArrayLike, dt: float) -> NDArray[Any]:
    if np.iscomplexobj(y):
        raise EcholithError("Waveform features are of real samples. Give the real part or the magnitude.")
    samples = np.asarray(y)
    if not samples.ndim or samples.shape[-1] < MIN_SAMPLES:
        raise EcholithError(f"y is {samples.shape}. Give {MIN_SAMPLES} samples or more along its last axis.")
    if not 0 < dt < np.inf:
        raise EcholithError(f"dt is {dt}. Give the time between samples in seconds, above 0.")
    return samples


def _moments(
    offsets: NDArray[np.float64], weights: NDArray[np.float64] | float = 1.0
) -> list[NDArray[np.float64]]:
    """Weighted sums of the second, third and fourth powers."""
    second = weights * offsets * offsets
    third = second * offsets
    return [second.sum(-1), third.sum(-1), (third * offsets).sum(-1)]


def _ratio(top: NDArray[np.float64], bottom: NDArray[np.float64]) -> NDArray[np.float64]:
    ratio: NDArray[np.float64] = top / np.where(bottom == 0, np.nan, bottom)
    return ratio
