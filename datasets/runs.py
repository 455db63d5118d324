"""From a scene file or a gprMax input file to files of results, as `echolith simulate` does it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..scenes.disk import FilePath, check_writable
from ..scenes.errors import EcholithError
from ..scenes.files import is_gprmax_input, opened
from ..scenes.gprmax import read_models
from ..scenes.scene import Scene
from ..scenes.surveys import Rig
from ..sim.devices import gpu_number
from ..sim.recording import Recording
from .formats import files

if TYPE_CHECKING:
    from ..scenes.fmcw import FmcwScene


@dataclass(frozen=True)
class RunOptions:
    """`first` is the number of the first trace, from 1. `precision` is single or double."""

    traces: int | None = None
    first: int = 1
    engine: str = "native"
    device: str = "cpu"
    threads: int | None = None
    progress: bool = False
    overwrite: bool = False
    geometry_only: bool = False
    geometry_fixed: bool = False
    allow_python: bool = False
    allow_underresolved: bool = False
    precision: str | None = None


class _Part(NamedTuple):
    """Some of the traces, and what names the line in their faults."""

    scene: Scene
    blamed: Callable[[], AbstractContextManager[None]] = nullcontext


def simulate_file(
    path: FilePath, output: FilePath | None = None, options: RunOptions | None = None
) -> list[Path]:
    """Simulate a file, and return the files written: the signals first, then views beside them.

    By default a gprMax model's go where gprMax would put them, and a scene's to NAME.nc in this folder.
    """
    path, options = Path(path), options or RunOptions()
    gpu_number(options.device, options.engine)  # A missing GPU is named before a long read.
    if not is_gprmax_input(path):
        from ..sim.planned.advice import warn_of_unheard_targets

        with opened(path) as scene:
            output = Path(output or path.with_suffix(".nc").name)
            if isinstance(scene, Scene):
                warn_of_unheard_targets(scene)
                return _simulate([_Part(_shortened(scene, options))], path.stem, output, options)
            return _simulate_frames(scene, output, options)
    if options.engine == "gprmax":
        from .gprmax_runs import run_in_gprmax

        return run_in_gprmax(
            path,
            Path(output or path.with_name(_usual_name(path, options.traces or 1, options.first))),
            options,
        )
    models = read_models(path, options.traces, options.first, options.allow_python, options.geometry_fixed)
    traces = sum(model.scene.traces for model in models)
    output = Path(output or models[0].folder / _usual_name(path, traces, options.first))
    return _simulate([_Part(model.scene, model.blamed) for model in models], path.stem, output, options)


def _usual_name(path: Path, traces: int, first: int) -> str:
    numbers = "" if first == 1 else f"{first}" if traces == 1 else f"{first}-{first + traces - 1}"
    return f"{path.stem}{numbers}{'_merged' if traces > 1 else ''}.h5"


def _shortened(scene: Scene, options: RunOptions) -> Scene:
    survey = scene.survey
    if options.first > 1:
        if not isinstance(survey, Rig):
            raise EcholithError("-i is for gprMax's models and rigs. Change the survey's start instead.")
        survey = survey.replace(skip=options.first - 1, traces=options.traces or survey.traces)
    if options.traces and options.traces != survey.traces:
        if "traces" not in type(survey).model_fields:
            raise EcholithError(
                f"a {survey.kind} survey has {survey.traces} traces, which -n cannot change. Edit the survey."
            )
        survey = survey.replace(traces=options.traces)
    return scene.model_copy(update={"survey": survey})


def _simulate_frames(scene: FmcwScene, output: Path, options: RunOptions) -> list[Path]:
    from ..sim.running import simulate

    if options.traces or options.first > 1 or options.geometry_only:
        raise EcholithError(
            "-n, -i and --geometry-only are for GPR scenes. Set record.frames in an FMCW scene."
        )
    files.check_output(output, options.overwrite)
    frames = simulate(scene, options.threads, options.engine, options.progress, options.device)
    files.write(frames, output, options.overwrite)
    return [output]


def _simulate(parts: Sequence[_Part], name: str, output: Path, options: RunOptions) -> list[Path]:
    lattice = parts[0].scene.grid.lattice
    if not options.geometry_only:
        files.check_output(output, options.overwrite)
    elif lattice is None:
        raise EcholithError(
            "--geometry-only is for gprMax's models. Use echolith check or echolith plot on a scene."
        )
    parts = [part._replace(scene=_regridded(part.scene, options)) for part in parts]
    if options.geometry_only or len(parts) > 1 or (lattice and lattice.views):
        return _simulate_in_turn(parts, name, output, options)
    from ..sim.running import record

    with parts[0].blamed():
        recording = record(parts[0].scene, options.threads, options.engine, options.progress, options.device)
    files.write_recording(recording, output, options.overwrite)
    return [output]


def _regridded(scene: Scene, options: RunOptions) -> Scene:
    grid = scene.grid
    if options.allow_underresolved and grid.lattice:
        grid = grid.replace(lattice=grid.lattice.replace(allow_underresolved=True))
    if options.precision:
        grid = grid.replace(precision={"single": "float32", "double": "float64"}[options.precision])
    return scene.model_copy(update={"grid": grid})


def _simulate_in_turn(parts: Sequence[_Part], name: str, output: Path, options: RunOptions) -> list[Path]:
    """For models that ask for views, or that change from trace to trace. All is checked first."""
    from ..sim.estimate import check
    from ..sim.lattice import views
    from ..sim.running import record

    folder, numbered = output.parent, len(parts) > 1
    drawings = [
        (
            part,
            views.geometry_views(
                part.scene, name if options.geometry_only else "", f"{number}" if numbered else ""
            ),
        )
        for number, part in enumerate(parts, options.first)
    ]
    runs = (
        []
        if options.geometry_only
        else [part._replace(scene=scene) for part in parts for scene in views.runs_of(part.scene)]
    )
    frames = [
        (folder / f"{name}{number if len(runs) > 1 else ''}_snaps", views.field_views(run.scene))
        for number, run in enumerate(runs, options.first)
    ]
    places = [(folder, listed) for _, listed in drawings] + frames
    paths = [output] * bool(runs) + [
        path for place, listed in places for view in listed for path in views.view_paths(view, place)
    ]
    for path, count in Counter(paths).items():
        if count > 1:
            raise EcholithError(f"two results would both be written to {path}. Give one another name.")
        check_writable(path, options.overwrite)
    for part in parts if runs else ():
        with part.blamed():
            check(part.scene)

    for part, listed in drawings:
        with part.blamed():
            views.write_geometry(part.scene, listed, folder, options.overwrite)
    recordings = []
    for run, (place, listed) in zip(runs, frames, strict=True):
        with run.blamed():
            recording = record(run.scene, options.threads, options.engine, options.progress, options.device)
        recordings.append(views.write_snapshots(recording, listed, place, options.overwrite))
    if recordings:
        files.write_recording(_joined(recordings, parts[0].scene), output, options.overwrite)
    return paths


def _joined(recordings: Sequence[Recording], scene: Scene) -> Recording:
    first = recordings[0]
    if len({(part.interval, part.signal.shape[1:], *part.fields, *part.extras) for part in recordings}) > 1:
        raise EcholithError(
            "the traces differ in their times or receivers, so they cannot share a file. Run each with -i."
        )
    return replace(
        first,
        scene=scene,
        fields={name: np.concatenate([part.fields[name] for part in recordings]) for name in first.fields},
        sources=np.concatenate([part.sources for part in recordings]),
        receivers=np.concatenate([part.receivers for part in recordings]),
        extras={
            name: (
                dims,
                np.concatenate([part.extras[name][1] for part in recordings]) if "trace" in dims else values,
            )
            for name, (dims, values) in first.extras.items()
        },
    )
