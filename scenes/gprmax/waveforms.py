"""The named pulses of an input file: formulas, and the columns of excitation files."""

from typing import get_args

import numpy as np

from ..pulses import Pulse, Table, WaveformName
from ..tables import read_rows
from .lines import USE_GPRMAX, Commands, Line

MAX_COLUMNS = 10_000


def read_waveforms(commands: Commands, time_step: float) -> dict[str, Pulse]:
    pulses: dict[str, Pulse] = {}
    for line in commands.named("waveform", "excitation_file"):
        with line.blamed():
            found = {line.words[3]: _formula(line)} if line.name == "waveform" else _columns(line, time_step)
        if twice := found.keys() & pulses.keys():
            raise line.fault(f"there is already a waveform named {twice.pop()!r}. Choose another name.")
        pulses |= found
    return pulses


def _formula(line: Line) -> Pulse:
    amplitude, frequency = line.numbers(1, 2)
    return Pulse(waveform=line.choice(0, get_args(WaveformName)), amplitude=amplitude, frequency=frequency)


def _columns(line: Line, time_step: float) -> dict[str, Pulse]:
    path = line.file(line.words[0])
    kind, fill = line.words[1:] or ("linear", "0")
    if kind not in ("linear", "slinear", "cubic") or (
        fill != "extrapolate" and line.numbers(2, len(line.words) // 3) not in ([], [0])
    ):
        raise line.fault(f"a table is interpolated as linear or cubic, and is 0 outside. {USE_GPRMAX}")
    rows = [row for row in read_rows(path) if row.partition("#")[0].strip()]
    names = rows[0].split(maxsplit=MAX_COLUMNS) if rows else []
    if len(names) > MAX_COLUMNS:
        raise line.fault(f"{path.name} is over the limit of {MAX_COLUMNS} columns. Check its line ends.")
    if len(rows) < 2 or len(set(names)) < len(names):
        raise line.fault(f"{path.name} is not a table. Give each column its own name, and rows under them.")
    try:
        columns = dict(zip(names, np.loadtxt(rows[1:], ndmin=2).T, strict=True))
    except ValueError:
        raise line.fault(
            f"{path.name} is not a table. "
            "Give a row of names, then rows of as many numbers, with decimal points, parted by spaces."
        ) from None
    timing = {"times": columns.pop(names[0])} if names[0].lower() == "time" else {"interval": time_step}
    interpolation = kind.removeprefix("s")
    return {
        name: Pulse(waveform=Table(values=values, interpolation=interpolation, **timing))
        for name, values in columns.items()
    }
