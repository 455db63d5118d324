"""The shots of a survey, of which a million need only their places in memory."""

from collections.abc import Callable, Sequence
from typing import overload

import numpy as np
from numpy.typing import NDArray

from .antennas import Shot

Places = NDArray[np.float64]


def places_of(shot: Shot) -> Places:
    """(station, 3), as x, y and depth, with the sources first."""
    return np.array([station.place for station in (*shot.sources, *shot.receivers)], float)


class Shots(Sequence[Shot]):
    """Each is made when it is asked for. `places` is (trace, station, 3)."""

    def __init__(self, make: Callable[[int], Shot], traces: range, places: Places | None = None) -> None:
        self._make, self._traces = make, traces
        if places is None:
            places = np.empty((len(traces), *places_of(make(traces[0])).shape))
            for index, trace in enumerate(traces):
                places[index] = places_of(make(trace))
        self.places = places

    def __len__(self) -> int:
        return len(self._traces)

    @overload
    def __getitem__(self, index: int) -> Shot: ...
    @overload
    def __getitem__(self, index: slice) -> "Shots": ...
    def __getitem__(self, index: int | slice) -> "Shot | Shots":
        if isinstance(index, slice):
            return Shots(self._make, self._traces[index], self.places[index])
        return self._make(self._traces[index])
