"""What a row of the table is, and how one of its calls is timed."""

import gc
import re
import resource
import sys
import time
from collections.abc import Callable, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from timing import Cost, measure

from .inputs import Inputs

ENOUGH_SECONDS, MOST_REPEATS = 0.15, 5


class Given(NamedTuple):
    """An argument that depends on the size. It is made before the clock starts."""

    make: Callable[[Inputs], object]


def given(name: str) -> Given:
    return Given(attrgetter(name))


def number(kind: str) -> Given:
    return Given(lambda inputs: inputs.count[kind])


def fresh(suffix: str = "") -> Given:
    return Given(lambda inputs: inputs.fresh(suffix))


def remade(name: str) -> Given:
    return Given(lambda inputs: inputs.remade(name))


def _made(argument: object, inputs: Inputs) -> object:
    return argument.make(inputs) if isinstance(argument, Given) else argument


class Process:
    """A whole process. Its memory includes its children's."""

    def __init__(self, *arguments: object) -> None:
        self.arguments = arguments

    def cost(self, inputs: Inputs, cpu: bool) -> Cost:
        command = [_made(argument, inputs) for argument in self.arguments]
        before = _childrens_seconds()
        cost = measure(*command, quiet=True)
        return cost._replace(seconds=_childrens_seconds() - before) if cpu else cost


class Call:
    """A call in this process: its best time, and the most memory that it added."""

    def __init__(self, function: Callable[..., object], /, *arguments: object, **keywords: object) -> None:
        self.function, self.arguments, self.keywords = function, arguments, keywords

    def cost(self, inputs: Inputs, cpu: bool) -> Cost:
        costs: list[Cost] = []
        while len(costs) < MOST_REPEATS and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
            costs.append(self._once(inputs, time.process_time if cpu else time.perf_counter))
        return Cost(min(cost.seconds for cost in costs), max(cost.megabytes for cost in costs))

    def warm(self, inputs: Inputs) -> None:
        """Imports and compiled code load on the first call."""
        self._once(inputs, time.perf_counter)

    def _once(self, inputs: Inputs, clock: Callable[[], float]) -> Cost:
        arguments = [_made(argument, inputs) for argument in self.arguments]
        keywords = {name: _made(argument, inputs) for name, argument in self.keywords.items()}
        _forget_inputs()
        Path("/proc/self/clear_refs").write_text("5")  # Linux starts the peak again from here.
        before, began = _peak_megabytes(), clock()
        self.function(*arguments, **keywords)
        return Cost(clock() - began, _peak_megabytes() - before)


class Row(NamedTuple):
    """`kind` is a key of SIZES. `covers` names the public functions whose time this is.

    A call is first made once untimed, if `warm`.
    """

    name: str
    kind: str
    work: Process | Call
    covers: tuple[str, ...] = ()
    peers: Mapping[str, Process | Call] = {}
    warm: bool = True


def settle() -> None:
    """So that no row pays for collecting what earlier ones left, or for searching the inputs."""
    gc.collect()
    gc.freeze()


def _forget_inputs() -> None:
    """The bounded caches hold work on recent inputs, which a repeat must do again."""
    for name, module in list(sys.modules.items()):
        if name.startswith("echolith."):
            for value in list(vars(module).values()):
                if _is_bounded_cache(value):
                    value.cache_clear()


def _is_bounded_cache(value: Any) -> bool:
    return hasattr(type(value), "cache_info") and value.cache_info().maxsize is not None


def _peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024e-6


def _childrens_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
