"""The sources and receivers of an input file."""

import itertools
import math
from typing import Any

from ..antennas import Place, Receiver, Source
from ..model import suggest
from .frame import Frame, Index
from .lines import Commands, Line
from .waveforms import read_waveforms

MAX_RECEIVERS = 100_000
FEEDS = {
    "voltage_source": "voltage",
    "hertzian_dipole": "dipole",
    "magnetic_dipole": "magnetic_dipole",
    "transmission_line": "transmission_line",
}
FIELDS = ("Ex", "Ey", "Ez", "Hx", "Hy", "Hz")
CURRENTS = ("Ix", "Iy", "Iz")


class Stations:
    """Each source and receiver with its line, in the order in which gprMax numbers them."""

    def __init__(self, commands: Commands, frame: Frame) -> None:
        self._frame, self._lattice = frame, frame.lattice
        self.waveforms = read_waveforms(commands, frame.lattice.time_step)
        self.sources = [(line, self._source(line)) for name in FEEDS for line in commands.named(name)]
        self.receivers = self._receivers(commands.named("rx"), commands.named("rx_array"))
        if not self.sources:  # A file that only builds geometry gets a silent one.
            domain, middle = commands.required("domain"), [count // 2 for count in self._lattice.cells]
            silent = Source(
                waveform="impulse",
                amplitude=0,
                polarisation="x" if self._lattice.cells[1] == 2 else "y",
                **self.located(domain, middle),
            )
            self.sources = [(domain, silent)]

    def step(self, line: Line | None) -> Place:
        if line is None:
            return 0.0, 0.0, 0.0
        x, y, up = self._frame.ours(line.numbers(0, 3))
        if y and self._frame.flat:
            raise line.fault(f"a 2D model has no room along {self._lattice.axes[1]}. Make that step 0.")
        return x, y, 0.0 - up

    def pulse(self, line: Line, name: str) -> dict[str, Any]:
        if name not in self.waveforms:
            remedy = suggest(name, self.waveforms) if self.waveforms else "Add one."
            raise line.fault(f"no #waveform is named {name!r}. {remedy}")
        return dict(self.waveforms[name])

    def located(self, line: Line, index: Index) -> dict[str, float]:
        self._frame.inside(line, index)
        if self._frame.flat:
            index = [index[0], self._lattice.cells[1] - 1, index[2]]
        return dict(zip(("x", "y", "depth"), self._lattice.place(index), strict=True))

    def scaled(self, source: Source) -> Source:
        """The source, with an amplitude that was in gprMax's units."""
        if "dipole" not in source.feed:
            return source
        return source.replace(amplitude=source.amplitude * self._lattice.dipole_scale(source.component))

    def _source(self, line: Line) -> Source:
        feed, axis = FEEDS[line.name], self._frame.axis(line, 0)
        word = 4 if "dipole" in feed else 5
        settings = self.pulse(line, line.words[word]) | self.located(line, self._frame.point(line, 1))
        if word == 5:
            settings["resistance"] = line.number_at(4)
        if len(line.words) >= word + 3:
            settings["delay"], settings["stop"] = line.numbers(word + 1, 2)
            if settings["stop"] <= settings["delay"]:
                raise line.fault("it stops before it starts. Give the start time, then a later stop time.")
        along_thin_axis = (self._lattice.cells[1] == 1) != (feed == "magnetic_dipole")
        if self._frame.flat and (axis == 1) != along_thin_axis:
            names = self._lattice.axes
            allowed = names[1] if along_thin_axis else " or ".join(sorted(names[::2]))
            raise line.fault(
                f"this 2D {'TM' if self._lattice.cells[1] == 1 else 'TE'}{names[1]} model has no field for a "
                f"source along {names[axis]} to drive. Make the polarisation {allowed}."
            )
        with line.blamed():
            return self.scaled(Source(feed=feed, polarisation="xyz"[axis], name=line.words[word], **settings))

    def _receiver(self, line: Line) -> Receiver:
        name, *outputs = line.words[3:] or [""]
        wanted = [line.choice(word, FIELDS + CURRENTS) for word in range(4, 4 + len(outputs))]
        return self._listener(line, self._frame.point(line, 0), name, wanted)

    def _listener(self, line: Line, index: Index, name: str, outputs: list[str]) -> Receiver:
        components = [self._lattice.component(output)[0] for output in outputs or FIELDS]
        return Receiver(**self.located(line, index), name=name, components=components)

    def _receivers(self, singles: list[Line], arrays: list[Line]) -> list[tuple[Line, Receiver]]:
        too_many = f"it is over the limit of {MAX_RECEIVERS} receivers. Use fewer, or a #snapshot."
        if (count := len(singles)) > MAX_RECEIVERS:
            raise singles[MAX_RECEIVERS].fault(too_many)
        grids = []
        for line in arrays:
            grids.append((line, ranges := self._ranges(line)))
            if (count := count + math.prod(map(len, ranges))) > MAX_RECEIVERS:
                raise line.fault(too_many)
        return [(line, self._receiver(line)) for line in singles] + [
            (line, self._listener(line, self._frame.ours(index), "", []))
            for line, ranges in grids
            for index in itertools.product(*self._frame.ours(ranges))
        ]

    def _ranges(self, line: Line) -> list[range]:
        (low, high), steps = self._frame.corners(line), self._frame.steps(line, 6)
        if self._frame.flat:
            high[1] = low[1]
        return [range(a, b + 1, step) for a, b, step in zip(low, high, steps, strict=True)]
