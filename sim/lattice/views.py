"""The files that a lattice's views ask for, along gprMax's axes."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import psutil
from numpy.typing import NDArray

from ...scenes.disk import HdfOutput, writing, writing_together
from ...scenes.errors import FieldError
from ...scenes.lattice import Lattice, View
from ...scenes.scene import Scene
from ..paraview import write_image
from ..recording import Recording
from ..snapshots import one_shot
from .canvas import COMPONENTS, Canvas, Region
from .checks import check_bodies
from .export import write_voxels
from .painting import paint
from .smoothing import Smoother

BYTES_PER_CELL = 100  # while a whole domain is exported


def _lattice(scene: Scene) -> Lattice:
    assert scene.grid.lattice is not None
    return scene.grid.lattice


def geometry_views(scene: Scene, default: str, number: str) -> list[View]:
    """Those of the scene with `number` after their names, or else all of it if there is a `default` name."""
    lattice = _lattice(scene)
    views = [view for view in lattice.views if view.of != "fields"]
    if default and not views:
        views = [
            View(of="cells", name=default, corners=(lattice.place((0, 0, 0)), lattice.place(lattice.cells)))
        ]
    return [view.replace(name=view.name + number) for view in views]


def field_views(scene: Scene) -> list[View]:
    return [view for view in _lattice(scene).views if view.of == "fields"]


def runs_of(scene: Scene) -> list[Scene]:
    """Traces with snapshots run one at a time, so that only one trace's are ever in memory."""
    if not (times := sorted({view.time for view in field_views(scene)})):
        return [scene]
    filmed = scene.replace(record=scene.record.replace(snapshots=times))
    return [one_shot(filmed, trace) for trace in range(scene.traces)]


def write_snapshots(recording: Recording, views: Sequence[View], folder: Path, overwrite: bool) -> Recording:
    """Write them for a recording of one trace, and return it without them."""
    for view in views:
        _write_fields(recording, view, folder, overwrite)
    kept = {
        name: extra for name, extra in recording.extras.items() if not name.startswith(("snapshot", "grid_"))
    }
    return replace(recording, extras=kept) if views else recording


def view_paths(view: View, folder: Path) -> list[Path]:
    name = Path(view.name).name
    if view.of == "voxels":
        return [folder / f"{name}.h5", folder / f"{name}_materials.json"]
    kept = name.endswith((".vtkhdf", ".h5") if view.of == "fields" else ".vtkhdf")
    return [folder / (name if kept else f"{name}.vtkhdf")]


def _region(lattice: Lattice, view: View) -> Region:
    ends = np.clip(np.sort(np.rint([lattice.index(corner) for corner in view.corners]), 0), 0, lattice.cells)
    return tuple(slice(int(low), int(high)) for low, high in ends.T)


def _placement(lattice: Lattice, view: View) -> tuple[list[float], list[float]]:
    """The origin and the spacing of a view's image."""
    origin = lattice.position(lattice.place([part.start for part in _region(lattice, view)]))
    return origin, [view.every[axis] * lattice.cell[axis] for axis in lattice.order]


def write_geometry(scene: Scene, views: Sequence[View], folder: Path, overwrite: bool) -> None:
    if not views:
        return
    lattice = _lattice(scene)
    if math.prod(lattice.cells) * BYTES_PER_CELL > psutil.virtual_memory().available:
        raise FieldError(
            ("grid",), f"{math.prod(lattice.cells):.3g} cells do not fit in memory. Use larger ones."
        )
    canvas = paint(scene, lattice, COMPONENTS)
    check_bodies(scene, canvas)
    for view in views:
        _write_view(canvas, view, folder, overwrite)


def _write_view(canvas: Canvas, view: View, folder: Path, overwrite: bool) -> None:
    """Cells with their materials and targets, or each cell's three edges with their smoothed values."""
    lattice, region, paths = canvas.lattice, _region(canvas.lattice, view), view_paths(view, folder)
    if view.of == "voxels":
        with writing_together(paths, overwrite) as (voxels, database):
            write_voxels(canvas, region, voxels, database)
        return
    if view.of == "cells":
        cells, materials = canvas.cells[region], canvas.materials
        arrays = {"Material": cells, "Target": canvas.owners[region]}
        for name in ("permittivity", "conductivity", "metal"):
            arrays[name] = np.array([getattr(material, name) for material in materials], np.float32)[cells]
    else:
        arrays = dict(_edges(canvas, region))
    thinned = tuple(slice(None, None, step) for step in view.every)
    arrays = {name: values[thinned].transpose(lattice.order) for name, values in arrays.items()}
    write_image(paths[0], *_placement(lattice, view), arrays, overwrite)


def _edges(canvas: Canvas, region: Region) -> Iterator[tuple[str, NDArray[Any]]]:
    smoother = Smoother(canvas)
    for theirs, ours in zip(COMPONENTS[:3], canvas.exported, strict=False):
        filling = smoother.filling(ours, region)
        metal = np.isinf(filling.inertia)
        tables = {
            "permittivity": np.where(metal, 1, filling.inertia),
            "conductivity": filling.loss,
            "metal": metal,
        }
        for name, table in tables.items():
            yield f"{name}_{theirs}", table.astype(np.float32)[filling.entries]


def _write_fields(recording: Recording, view: View, folder: Path, overwrite: bool) -> None:
    lattice, times = _lattice(recording.scene), recording.extras["snapshot"][1]
    if 1 not in lattice.varying:  # One layer, though a TE lattice has two.
        view = view.replace(every=(view.every[0], lattice.cells[1], view.every[2]))
    frame, region = int(np.abs(times - view.time).argmin()), _region(lattice, view)
    fields = {}
    for name in recording.scene.components():
        theirs = lattice.component(name)[0]
        values = np.broadcast_to(
            recording.extras[f"snapshot_{theirs}"][1][0, frame, ..., ::-1], lattice.cells
        )
        for axis, (part, step) in enumerate(zip(region, view.every, strict=True)):
            middles = np.arange(part.start, part.stop, step) + (step - 1) / 2
            below, above = (
                values.take(side(middles).astype(int), axis, mode="clip") for side in (np.floor, np.ceil)
            )
            values = (below + above) / 2
        fields[theirs] = values.transpose(lattice.order)
    fields = {name: fields.get(name, np.zeros_like(fields[theirs])) for name in COMPONENTS}
    (path,), (origin, spacing) = view_paths(view, folder), _placement(lattice, view)
    if path.suffix != ".h5":
        write_image(path, origin, spacing, fields, overwrite)
        return
    with writing(path, overwrite) as draft, HdfOutput(draft) as output, h5py.File(output, "w") as file:
        file.attrs.update(origin=origin, dx_dy_dz=spacing, nx_ny_nz=fields["Ex"].shape, time=times[frame])
        file.attrs["iteration"] = round(times[frame] / lattice.time_step)
        file.update(fields)
