"""The Institut Fresnel's multistatic scattering files, of 2001 and 2005, with or without their header.

See Belkebir and Saillard 2001, Inverse Problems 17, 1565, and Geffrin et al. 2005, Inverse Problems 21, S117.
"""

import math
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError
from ...scenes.spelling import likely_slip, with_decimal_point
from ...scenes.tables import read_rows
from ...sim.fdtd.problem import Floats
from ...sim.moments import line_source_field
from ...sim.signals import stamp
from .instrument import LARGEST

COLUMNS = 7
MOST_HEADER_LINES, MOST_FREQUENCIES = 20, 64
DIMENSIONS = ("trace", "receiver", "frequency", "part")


class Rig(NamedTuple):
    source_radius: float
    receiver_radius: float
    receivers: int


RIG_2001, RIG_2005 = Rig(0.72, 0.76, 72), Rig(1.67, 1.67, 360)


def read(path: Path) -> xr.Dataset:
    """`signal` is the scattered field of a line current of 1 A, and NaN where no receiver stood.

    Each source and frequency is calibrated by the incident field at the receiver opposite.
    """
    rows, header = _rows(path)
    rig = RIG_2005 if rows[:, 1].max() > RIG_2001.receivers else RIG_2001
    source, receiver = rows[:, :2].T.astype(int) - 1
    frequencies, frequency = np.unique(rows[:, 2] * 1e9, return_inverse=True)
    if len(frequencies) > MOST_FREQUENCIES:
        raise EcholithError(f"{path}: the third column holds over {MOST_FREQUENCIES} frequencies. Check it.")
    arc = rig.receivers * 2 // 3 + 1
    if (short := np.bincount(source) != arc * len(frequencies)).any():
        raise _incomplete(path, short, arc)
    total, incident = np.full((2, source.max() + 1, rig.receivers, len(frequencies)), np.nan + 1j * np.nan)
    total[source, receiver, frequency] = rows[:, 3] + 1j * rows[:, 4]
    incident[source, receiver, frequency] = rows[:, 5] + 1j * rows[:, 6]

    # A source's receivers span 60 to 300 degrees from it, which tells where it stood.
    around = 2 * np.pi * np.arange(rig.receivers) / rig.receivers
    if (short := (np.isfinite(total).sum(1) != arc).any(1)).any():
        raise _incomplete(path, short, arc)
    middles = np.angle(np.isfinite(total[..., 0]) @ np.exp(1j * around))
    opposite = np.rint(middles / around[1]).astype(int) % rig.receivers
    measured = incident[np.arange(len(total)), opposite]
    if not (np.abs(measured) > 1 / LARGEST).all():
        raise EcholithError(
            f"{path}: a source's incident field is zero or missing opposite it. Copy it again."
        )
    modelled = [line_source_field(each, rig.source_radius + rig.receiver_radius) for each in frequencies]
    factors = (np.array(modelled) / measured)[:, None]

    sources = -rig.source_radius * np.exp(1j * around[opposite])
    receivers = rig.receiver_radius * np.exp(1j * around)
    metres, named = {"units": "m"}, re.search(r"T[EM](?![A-Z]{2})", f"{path.stem} {header}")
    return xr.Dataset(
        {
            name: (DIMENSIONS, np.stack([values.real, values.imag], -1), {"units": "V/m"})
            for name, values in (("signal", (total - incident) * factors), ("incident", incident * factors))
        },
        {
            "frequency": ("frequency", frequencies, {"units": "Hz"}),
            "part": ["real", "imaginary"],
            "source_x": ("trace", sources.real, metres),
            "source_y": ("trace", sources.imag, metres),
            "receiver_x": ("receiver", receivers.real, metres),
            "receiver_y": ("receiver", receivers.imag, metres),
        },
        stamp("scattering") | {"source_file": path.name, "polarisation": named[0] if named else "TM"},
    )


def _incomplete(path: Path, short: NDArray[np.bool_], arc: int) -> EcholithError:
    return EcholithError(
        f"{path}: source {short.argmax() + 1} lacks some of its {arc} receivers, or a row is repeated. "
        "Copy it again."
    )


def _rows(path: Path) -> tuple[Floats, str]:
    rows: list[list[float]] = []
    header = []
    for number, line in enumerate(read_rows(path), 1):
        try:
            row = [float(with_decimal_point(word)) for word in line.split(maxsplit=COLUMNS)]
        except ValueError:
            row = [math.nan]
        if len(row) == COLUMNS and sum(map(abs, row)) < LARGEST and _is_indexed(*row[:3]):
            rows.append(row)
        elif not rows and number <= MOST_HEADER_LINES:
            header.append(line)
        elif row:
            raise EcholithError(
                f"{path}, line {number}: not a source, a receiver, a frequency and four field values. "
                + (likely_slip(line) or "Give an Institut Fresnel file.")
            )
    if not rows:
        raise EcholithError(f"{path} has no rows of {COLUMNS} numbers. Give an Institut Fresnel file.")
    return np.array(rows), " ".join(header)


def _is_indexed(source: float, receiver: float, gigahertz: float) -> bool:
    return gigahertz > 1 / LARGEST and all(
        n.is_integer() and 1 <= n <= RIG_2005.receivers for n in (source, receiver)
    )
