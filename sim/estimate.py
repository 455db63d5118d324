"""What a scene will cost, found without stepping it."""

import math
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple, overload

import numpy as np
import psutil

from ..scenes.errors import FieldError
from ..scenes.memory import readable_size
from ..scenes.scene import Scene
from .fdtd.problem import Mesh
from .feeds import recorded_components
from .stage import Stage

if TYPE_CHECKING:
    from ..scenes.fmcw import FmcwScene

MAX_STEPS = 10_000_000
LONG_SURVEY, COUNTS = 200, {"traces", "points", "lines"}
# Field values that one core updates in a second with the shortest stencil, as a rough guide.
UPDATE_RATE = 12e9


class Estimate(NamedTuple):
    """`mesh` is the largest of those that the survey is split over. `memory` is in bytes."""

    mesh: Mesh
    traces: int
    samples: int
    memory: int
    seconds: float

    def __str__(self) -> str:
        mesh = self.mesh
        nodes = " x ".join(str(mesh.nodes[axis]) for axis in mesh.axes)
        cell = " x ".join(dict.fromkeys(f"{mesh.cell[axis] * 1e3:.3g}" for axis in mesh.axes))
        return (
            f"Grid:    {nodes} nodes, {cell} mm apart, order {mesh.order} ({', '.join(mesh.components)})\n"
            f"Steps:   {mesh.steps} of {mesh.time_step * 1e12:.3g} ps, for each of {self.traces} traces\n"
            f"Memory:  about {readable_size(self.memory)}\n"
            f"Time:    about {self.seconds:.2g} s on one core"
        )


@overload
def check(scene: Scene) -> Estimate: ...
@overload
def check(scene: "FmcwScene") -> str: ...
def check(scene: "Scene | FmcwScene") -> "Estimate | str":
    """Refuse a scene that cannot be simulated here, or say what it needs."""
    if not isinstance(scene, Scene):
        return str(import_module(".fmcw.estimate", __package__).describe(scene))
    parts = stages(scene)
    affordable_shots(parts)
    largest = max(parts, key=lambda stage: stage.mesh.size)
    updates = sum(
        stage.mesh.size * stage.mesh.steps * (1 if stage.repeats else len(stage.shots)) for stage in parts
    )
    effort = len(largest.mesh.components) * math.sqrt(largest.mesh.order / 2) * len(largest.mesh.axes) / 2
    effort *= len(largest.mesh.axes) if largest.varied else 1
    return Estimate(
        largest.mesh,
        scene.traces,
        largest.samples,
        sum(_memory(largest, scene.traces)),
        updates * effort / UPDATE_RATE,
    )


def stages(scene: Scene) -> Sequence[Stage]:
    """The meshes that a survey runs on, each with the next few of its shots."""
    if scene.grid.lattice:
        return [import_module(".lattice.stage", __package__).LatticeStage(scene)]
    from .planned.stage import planned_stages

    refuse_by_first_trace(scene)
    return planned_stages(scene)


def refuse_by_first_trace(scene: Scene) -> None:
    """A long survey takes a while to plan, and its first trace already shows most that cannot run."""
    counts = COUNTS & type(scene.survey).model_fields.keys()
    if counts and scene.traces > LONG_SURVEY:
        survey = scene.survey.model_copy(update=dict.fromkeys(counts, 1))
        affordable_shots(stages(scene.model_copy(update={"survey": survey})), scene.traces)


def affordable_shots(parts: Sequence[Stage], traces: int | None = None) -> int:
    """How many shots fit in memory at once. Refuses a job in which not even one does."""
    stage = max(parts, key=lambda stage: stage.mesh.size)
    traces = traces or stage.scene.traces
    mesh, (shared, each), free = stage.mesh, _memory(stage, traces), psutil.virtual_memory().available
    remedy = "Check the units of the frequency, window and sizes, or use a smaller model or coarser cells."
    if shared + each > free:
        raise FieldError(
            ("record", "window"),
            f"the job needs {readable_size(shared + each)} of memory for "
            f"{' x '.join(map(str, mesh.nodes))} nodes and {traces} traces of {stage.samples} "
            f"samples, and {readable_size(free)} is free. {remedy}",
        )
    if mesh.steps > MAX_STEPS:
        raise FieldError(
            ("record", "window"),
            f"the job needs {mesh.steps:.3g} time steps, over the limit of {MAX_STEPS}. {remedy}",
        )
    return int((free - shared) // each)


def _memory(stage: Stage, traces: int) -> tuple[int, int]:
    """Bytes for the media and the results, and bytes for each shot that is running."""
    mesh, scene, shot = stage.mesh, stage.scene, stage.shots[0]
    width = np.dtype(scene.grid.precision).itemsize
    fields = mesh.size * len(mesh.components) * width
    probes = len(shot.receivers) * len(recorded_components(shot))
    results = 2 * traces * (probes * stage.samples * width + len(scene.record.snapshots) * fields)
    drawing = 8 if stage.varied else 3 if scene.grid.lattice else 5
    return drawing * fields + results, 3 * fields // 2 + 16 * probes * mesh.steps
