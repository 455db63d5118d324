"""Run a scene."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from itertools import cycle, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from ..scenes.antennas import Shot, Station
from ..scenes.errors import EcholithError
from ..scenes.progress import progress_bar
from ..scenes.scene import Scene
from .devices import Device, Request, open_device, warp_lanes
from .estimate import affordable_shots, stages
from .fdtd.engine import Engine, Result
from .fdtd.problem import Wiring
from .fdtd.team import Team, available_cores
from .feeds import line_signals, recorded_components, wire
from .instrument import apply_instrument
from .recording import Recording
from .stage import Stage

if TYPE_CHECKING:
    import xarray as xr

    from ..scenes.fmcw import FmcwScene

Extras = dict[str, tuple[tuple[str, ...], NDArray[Any]]]
Outcome = tuple[NDArray[Any], Extras]
_libraries = cache(ThreadpoolController)


def simulate(
    scene: Scene | FmcwScene,
    threads: int | None = None,
    engine: str = "native",
    progress: bool = False,
    device: str | Device = "cpu",
) -> xr.Dataset:
    """The signals of a scene. The result is the same for any number of threads, by default one per core.

    `device` is `cpu`, `cuda`, or `cuda:N` for GPU N.
    """
    if isinstance(scene, Scene):
        return record(scene, threads, engine, progress, device).dataset()
    if engine != "native":
        raise EcholithError(f"the {engine} engine runs GPR scenes only. Use the native one.")
    fmcw = import_module(".fmcw.simulate", __package__)
    frames: xr.Dataset = fmcw.simulate(scene, threads, progress, open_device(device))
    return frames


def record(
    scene: Scene,
    threads: int | None = None,
    engine: str = "native",
    progress: bool = False,
    device: str | Device = "cpu",
) -> Recording:
    """As `simulate`, for a GPR scene, but in plain arrays."""
    threads, gpu = threads or available_cores(), open_device(device, engine)
    if engine == "native":
        # Idle BLAS threads spin against the solver's own.
        with _libraries().limit(limits=1, user_api="blas"), _progress(scene.traces, progress) as advance:
            recording = _record(scene, threads, gpu, advance)
    else:
        recording = import_module(".engines", __package__).record(scene, engine, threads)
    if scene.record.point_source and scene.dimensions == 2:
        from .point_source import to_point_source

        recording = to_point_source(recording)
    if scene.grid.lattice:
        from .lattice.naming import along_named_axes

        recording = along_named_axes(recording, scene.grid.lattice)
    if instrument := scene.active_instrument():
        recording.signal[:] = apply_instrument(recording.signal, recording.interval, instrument, scene.seed)
    if not np.isfinite(recording.signal).all():
        raise EcholithError(
            "the signals overflowed. Lower the amplitude or gain, or set grid.precision: float64."
        )
    return recording


def _record(scene: Scene, threads: int, gpu: Device | None, advance: Callable[[float], object]) -> Recording:
    parts = stages(scene)
    at_once = min(affordable_shots(parts), threads)
    first, shots = parts[0], [shot for stage in parts for shot in stage.shots]
    components = recorded_components(shots[0])
    shape = (len(components), len(shots), len(shots[0].receivers), first.samples)
    fields = np.zeros(shape, scene.grid.precision)
    extras: Extras = {}
    done = 0
    advance(len(shots) - sum(map(_distinct_shots, parts)))
    stepped = (
        _run_on(gpu, parts, components, advance)
        if gpu
        else (_run(stage, components, threads, at_once, advance) for stage in parts)
    )
    for stage, outcomes in zip(parts, stepped, strict=True):
        for trace, (signals, more) in enumerate(islice(cycle(outcomes), len(stage.shots)), done):
            fields[:, trace] = signals
            for name, (dimensions, values) in more.items():
                if name not in extras:
                    extras[name] = ("trace", *dimensions), np.zeros((len(shots), *values.shape), fields.dtype)
                extras[name][1][trace] = values
        done += len(stage.shots)
    if scene.record.snapshots:
        extras |= first.snapshot_coordinates()
    return Recording(
        scene,
        first.interval,
        dict(zip(components, fields, strict=True)),
        _places([shot.sources[0] for shot in shots]),
        np.array([_places(shot.receivers) for shot in shots]),
        extras=extras,
    )


def _distinct_shots(stage: Stage) -> int:
    return 1 if stage.repeats else len(stage.shots)


def prepare(stage: Stage, lanes: int | None = None) -> tuple[Engine, Callable[[int], Wiring]]:
    """A stage's engine, and the wiring of each of its shots."""
    grid = stage.scene.grid
    engine = Engine(stage.mesh, stage.media(), grid.precision, grid.trim, lanes)
    fixed = stage.circuits(engine.packed.media, engine.gain)
    return engine, lambda index: wire(stage, stage.shots[index], engine.gain, fixed)


def _run(
    stage: Stage, components: list[str], threads: int, at_once: int, advance: Callable[[float], object]
) -> list[Outcome]:
    (engine, wiring), team, count = prepare(stage), Team(), _distinct_shots(stage)
    outcomes: dict[int, Outcome] = {}

    def fire(index: int, threads: int) -> None:
        result = engine.run(wiring(index), threads, stage.snapshot_steps(), team, advance)
        outcomes[index] = _outcome(stage, stage.shots[index], components, result)

    team.spread(fire, count, threads, at_once)
    return [outcomes[index] for index in range(count)]


def _run_on(
    gpu: Device, parts: Sequence[Stage], components: list[str], advance: Callable[[float], object]
) -> Iterator[list[Outcome]]:
    """The shots of all the stages share launches."""
    value_bytes = np.dtype(parts[0].scene.grid.precision).itemsize
    gpu.require(max(stage.mesh.size * len(stage.mesh.components) for stage in parts) * value_bytes)

    def requests() -> Iterator[Request]:
        for stage in parts:
            engine, wiring = prepare(stage, warp_lanes(stage.mesh))
            for index in range(_distinct_shots(stage)):
                yield Request(engine, wiring(index), stage.snapshot_steps())

    results = deque(gpu.solve(requests(), advance))
    for stage in parts:
        shots = stage.shots[: _distinct_shots(stage)]
        yield [_outcome(stage, shot, components, results.popleft()) for shot in shots]


def _outcome(stage: Stage, shot: Shot, components: list[str], result: Result) -> Outcome:
    """A shot's signals as (component, receiver, sample), and its further variables."""
    count = len(shot.receivers)
    signals = [
        stage.resample(result.series[slot * count : (slot + 1) * count], name)
        for slot, name in enumerate(components)
    ]
    more: Extras = {
        f"snapshot_{name}": (("snapshot", "grid_x", "grid_y", "grid_depth"), stage.snapshot(frames, name))
        for name, frames in result.snapshots.items()
    }
    lines = line_signals(stage, shot, result.series)
    more |= {name: (("line", "time"), values) for name, values in lines.items()}
    return np.array(signals, stage.scene.grid.precision), more


def _places(stations: Sequence[Station]) -> NDArray[np.float64]:
    return np.array([station.place for station in stations], float).reshape(-1, 3)


@contextmanager
def _progress(traces: int, shown: bool) -> Iterator[Callable[[float], object]]:
    if not shown:
        yield lambda _: None
        return

    layout = "{percentage:3.0f}%|{bar}| {n:.0f}/{total} traces, {remaining} left"
    with progress_bar(shown, total=traces, bar_format=layout) as bar:
        yield lambda share: bar.update(min(share, traces - bar.n))
