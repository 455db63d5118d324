"""A MALA crosshole panel: an RD3 or RD7 profile, cut into gathers by the TLF table beside it."""

from pathlib import Path

import numpy as np
import xarray as xr

from ...scenes.disk import MAX_HEADER_BYTES, FilePath, read_text
from ...scenes.errors import EcholithError
from ...scenes.memory import check_fits
from ...scenes.spelling import plain, with_decimal_point
from ...scenes.units import Length, Size
from ...sim.signals import gpr_dataset
from ..processing.axes import sample_interval
from ..processing.record import checked
from .files import read
from .instrument import LARGEST, companion


def is_panel(path: FilePath) -> bool:
    path = Path(path)
    try:
        return path.suffix.lower() in (".rd3", ".rd7", ".rad") and companion(path, "", ".tlf").exists()
    except (EcholithError, OSError):
        return False


@checked
def read_panel(
    path: Path, separation: Size, fixed_depth: Length = 0.0, moving_depth: Length = 0.0
) -> xr.Dataset:
    """The fixed antenna is the source, at x = 0. The depths are those of each antenna's position zero.

    The files hold none of the three lengths. Gathers shorter than the longest are filled with NaN.
    """
    profile, table = read(path), companion(path, "gather table", ".tlf")
    traces, gathers = profile["signal"].values[:, 0], []
    for number, line in enumerate(plain(read_text(table, MAX_HEADER_BYTES)).split("\n"), 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            first, last, top, bottom, fixed = (float(with_decimal_point(word)) for word in line.split())
            placed = all(abs(position) < LARGEST for position in (top, bottom, fixed))
            if not (0 <= first <= last < len(traces) and first % 1 == last % 1 == 0 and placed):
                raise ValueError
        except ValueError:
            raise EcholithError(
                f"{table}, line {number}: give the first and last of the {len(traces)} traces, "
                "the first and last moving position, and the fixed one, parted by spaces."
            ) from None
        gathers.append((traces[int(first) : int(last) + 1], top, bottom, fixed))
    if not 0 < sum(len(gather[0]) for gather in gathers) <= len(traces):
        raise EcholithError(f"{table} lists no gathers, or lists traces twice. Copy it again.")

    width = max(len(gather[0]) for gather in gathers)
    check_fits(table, len(gathers) * width * (4 * traces.shape[1] + 48))
    signal = np.full((len(gathers), width, traces.shape[1]), np.nan, np.float32)
    sources, receivers = np.zeros((len(gathers), 3)), np.zeros((len(gathers), width, 3))
    for index, (rows, top, bottom, fixed) in enumerate(gathers):
        signal[index, : len(rows)] = rows if top <= bottom else rows[::-1]
        depths = moving_depth + np.linspace(min(top, bottom), max(top, bottom), len(rows))
        sources[index, 2] = fixed_depth + fixed
        receivers[index, :, 0], receivers[index, :, 2] = (
            separation,
            np.pad(depths, (0, width - len(rows)), "edge"),
        )
    attrs = {
        name: value
        for name, value in profile.attrs.items()
        if name not in ("trace_spacing", "antenna_offset")
    }
    return gpr_dataset(
        signal, sample_interval(profile), units="counts", sources=sources, receivers=receivers, attrs=attrs
    )
