"""A scene on the lattice that it names, discretised as gprMax would."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...scenes.antennas import Place, Source
from ...scenes.errors import FieldError
from ...scenes.scene import Scene
from ..estimate import affordable_shots
from ..fdtd.problem import Floats, Media, Mesh, is_staggered, lagrange
from ..stage import Stage
from . import checks
from .absorber import stretches
from .painting import paint
from .smoothing import Smoother


class LatticeStage(Stage):
    """Its checks need the drawing, which is cheap on a lattice and so is done at once."""

    def __init__(self, scene: Scene) -> None:
        assert scene.grid.lattice is not None
        self.scene, self.lattice = scene, scene.grid.lattice
        lattice, record, time_step = self.lattice, scene.record, self.lattice.time_step
        if scene.dimensions != len(lattice.varying):
            raise FieldError(
                ("dimensions",), f"the lattice has {len(lattice.varying)}. Change one of the two."
            )
        self.interval = record.window / record.samples if record.samples else time_step
        self.samples = record.samples or math.ceil(record.window / time_step) + 1
        self._every_step = math.isclose(self.interval, time_step)
        steps = self.samples if self._every_step else math.ceil(record.window / time_step) + 4
        nx, ny, nz = (count + 1 if axis in lattice.varying else 1 for axis, count in enumerate(lattice.cells))
        origin = (0.0, 0.0, -lattice.cells[2] * lattice.cell[2])
        self.mesh = Mesh(origin, lattice.cell, (nx, ny, nz), scene.components(), time_step, steps)
        self.shots = [scene.shot(0)]  # It is enough to size the job by, before all are made.
        affordable_shots([self])
        self.shots = checks.checked_shots(scene, lattice)
        for index, view in enumerate(lattice.views):
            if view.time > steps * time_step:
                raise FieldError(
                    ("grid", "lattice", "views", index), "it is after the end of the record. Take it earlier."
                )

        canvas = paint(scene, lattice, self.mesh.components)
        plane = lattice.cells[1] - 1 if ny == 1 else 0
        region, smoother = (slice(0, nx), slice(plane, plane + ny), slice(0, nz)), Smoother(canvas)
        x, y, z = (stretches(canvas, axis) if axis in self.mesh.axes else () for axis in range(3))
        fillings = {name: smoother.filling(name, region) for name in self.mesh.components}
        self._media = Media(fillings, (x, y, z), convolved=True)

        sources = {
            source.pulse(): source for shot in self.shots for source in shot.sources if source.amplitude
        }
        checks.check_resolution(scene, list(sources.values()), canvas)
        checks.check_conductors(scene, self.shots, canvas, self.mesh, self._media)
        checks.check_window(scene, self.shots[0], canvas, record.window)
        checks.check_bodies(scene, canvas)

    def media(self) -> Media:
        return self._media

    def index(self, component: str, place: Place) -> Sequence[float]:
        """A place names a cell's corner, and each component is that cell's own."""
        return self.lattice.index(place)

    def excitation(self, source: Source, lead: float) -> Floats:
        return switched(source, self.mesh.time_step, self.mesh.steps, lead)

    def resample(self, series: NDArray[Any], component: str) -> NDArray[Any]:
        if self._every_step:
            return series
        positions = np.arange(self.samples) * self.interval / self.mesh.time_step
        first = np.maximum(positions.astype(int) - 1, 0)
        return np.asarray(
            (series[..., first[:, None] + np.arange(4)] * lagrange(positions - first, 4)).sum(-1)
        )

    def snapshot(self, frames: NDArray[Any], component: str) -> NDArray[Any]:
        """At the centres of the cells."""
        for axis in self.mesh.axes:
            near, far = np.delete(frames, -1, axis + 1), np.delete(frames, 0, axis + 1)
            frames = near if is_staggered(component, axis) else (near + far) / 2
        return frames[..., ::-1]

    def snapshot_coordinates(self) -> dict[str, tuple[tuple[str, ...], NDArray[Any]]]:
        coordinates = super().snapshot_coordinates()
        for axis in self.mesh.axes:
            name = ("grid_x", "grid_y", "grid_depth")[axis]
            coordinates[name] = (name,), coordinates[name][1][:-1] + self.mesh.cell[axis] / 2
        return coordinates


def switched(source: Source, time_step: float, steps: int, lead: float) -> Floats:
    """The waveform at the times (n + lead) dt, switched on and off at whole steps."""
    whole = (np.arange(steps) + math.floor(lead)) * time_step
    values = source.model_copy(update={"stop": None})(whole + lead % 1 * time_step, time_step)
    return np.where((whole >= source.delay) & (whole <= (source.stop or np.inf)), values, 0.0)
