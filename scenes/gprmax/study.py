"""#study: gpr, a table that places and switches the dipoles and receivers for each trace."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..antennas import Receiver, Source
from ..model import suggest
from ..surveys import MAX_RECORDS, Case
from ..tables import Row, read_table
from .frame import Frame
from .lines import USE_GPRMAX, Line
from .stations import Stations

REQUIRED = ("case_id", "object_id")
OPTIONAL = ("active", "x_m", "y_m", "z_m", "waveform_id", "start_s", "stop_s", "scale", "record")
_TRUTH = {
    "true": True,
    "yes": True,
    "y": True,
    "1": True,
    "false": False,
    "no": False,
    "n": False,
    "0": False,
}


def read_cases(line: Line, frame: Frame, stations: Stations) -> list[Case]:
    """A source that a case does not list is silent in it, and a receiver stays where the file put it."""
    if line.words[0].lower() != "gpr":
        raise line.fault(f"Echolith runs only gpr studies. {USE_GPRMAX}")
    named: dict[str, Source | Receiver] = {}
    placed: list[tuple[Line, Source | Receiver]] = [*stations.sources, *stations.receivers]
    counts: Counter[str] = Counter()
    for origin, station in placed:
        counts[kind := "rx" if isinstance(station, Receiver) else origin.name] += 1
        named[f"{kind}_{counts[kind]}"] = station
    aliases = {station.name: name for name, station in named.items() if isinstance(station, Receiver)}
    resting = {
        name: station.replace(amplitude=0) if isinstance(station, Source) else station
        for name, station in named.items()
    }
    cases: dict[str, dict[str, Source | Receiver]] = {}
    rows = list(_rows(line))
    if len({row["case_id"] for _, row in rows}) * len(named) > MAX_RECORDS:
        raise line.fault(
            f"its cases times its stations are over the limit of {MAX_RECORDS}. Split the table."
        )
    for place, row in rows:
        name, changed = aliases.get(row["object_id"], row["object_id"]), cases.setdefault(row["case_id"], {})
        if name not in named:
            raise place.fault(f"there is no object named {name!r}. {suggest(name, named)}")
        if name in changed:
            raise place.fault(f"this case lists {name} twice. Keep one of the two rows.")
        with place.blamed():
            changed[name] = _changed(named[name], place, row, frame, stations)
    if not cases:
        raise line.fault(f"{line.words[1]} has no rows. Add a case.")
    count = len(stations.sources)
    complete = [list((resting | changed).values()) for changed in cases.values()]
    return [Case(sources=case[:count], receivers=case[count:]) for case in complete]


def _rows(line: Line) -> Iterator[tuple[Line, Row]]:
    path = line.file(line.words[1])
    for number, row in read_table(path, REQUIRED, OPTIONAL, notes=False):
        if not row.keys() >= set(REQUIRED):
            raise Line(path, number).fault("give each row a case_id and an object_id.")
        yield Line(path, number), row


def _changed(station: Source | Receiver, place: Line, row: Row, frame: Frame, stations: Stations) -> Any:
    def cells(*names: str) -> Line:
        if spaced := [name for name in names if len(row[name].split()) > 1]:
            raise place.fault(f"{spaced[0]} is {row[spaced[0]]!r:.40}. Give one value, with no unit.")
        return place._replace(text=" ".join(row[name] for name in names))

    if axes := row.keys() & {"x_m", "y_m", "z_m"}:
        if len(axes) < 3:
            raise place.fault("a place needs x_m, y_m and z_m. Give all three.")
        station = station.replace(**stations.located(place, frame.point(cells("x_m", "y_m", "z_m"), 0)))
    if isinstance(station, Receiver):
        return station
    given = {
        ours: cells(name).number_at(0)
        for ours, name in (("delay", "start_s"), ("stop", "stop_s"))
        if name in row
    }
    times = {"delay": station.delay, "stop": station.stop} | given
    if "waveform_id" in row:
        station = stations.scaled(
            station.replace(**stations.pulse(place, row["waveform_id"]), name=row["waveform_id"])
        )
    active = "active" not in row or _TRUTH[cells("active").choice(0, _TRUTH)]
    scale = cells("scale").number_at(0) if "scale" in row else 1.0
    return station.replace(amplitude=station.amplitude * scale * active, **times)
