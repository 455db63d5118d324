"""What cannot run on a planned grid, found before any of it is drawn."""

import numpy as np

from ...scenes.bowtie import Design
from ...scenes.errors import FieldError
from ...scenes.scene import Scene
from ...scenes.shots import Shots
from .strata import Strata

AS_METAL = 1e4  # S/m


def refuse_the_impossible(scene: Scene, shots: Shots) -> None:
    whole = scene.whole()
    media = [(("above",), scene.above)]
    media += [(("ground", index), layer.material) for index, layer in enumerate(scene.ground)]  # type: ignore[misc]
    media += [(("targets", index), m) for index, body in whole.bodies() for _, m in body.shells()]  # type: ignore[misc]
    for field, medium in media:
        sides = [medium.along(axis) for axis in range(3)]
        if any(side.magnetic_wall or side.metal != medium.metal for side in sides):
            raise FieldError(
                field, "magnetic walls and one-way metals exist on gprMax's lattice only. Remove it."
            )
        best = 0 if medium.metal else max(side.conductivity for side in sides)
        if best >= AS_METAL and scene.dimensions > 1 and not scene.grid.cell:
            raise FieldError(
                field,
                f"at {best:g} S/m the cells would have to resolve a tiny skin depth. Use the material metal.",
            )
    for source in shots[0].sources:
        if source.component not in scene.components() or (
            scene.dimensions == 1 and source.polarisation == "z"
        ):
            raise FieldError(
                ("antenna", "polarisation") if scene.antenna else ("survey", "sources"),
                f"{source.component} is not stepped in {scene.dimensions}D. Turn the source, or use 3D.",
            )
    for receiver in shots[0].receivers:
        if absent := [
            name for name in receiver.components if name[0] != "I" and name not in scene.components()
        ]:
            raise FieldError(
                ("antenna", "components") if scene.antenna else ("survey", "receivers"),
                f"{absent[0]} is zero in this scene. Choose from {', '.join(scene.components())}.",
            )
    if scene.dimensions == 2 and np.ptp(shots.places[..., 1], axis=1).max() > 1e-9:
        raise FieldError(
            ("dimensions",), "a shot's stations differ in y, which 2D cannot show. Use an area survey, or 3D."
        )
    for index, time in enumerate(scene.record.snapshots):
        if time > scene.record.window * (1 + 1e-9):
            raise FieldError(
                ("record", "snapshots", index),
                f"{time:g} s is after the record's end. Give a time within the window, such as 2 ns.",
            )
    if design := scene.bowtie():
        _refuse_touching_bowties(design, shots)
    _refuse_buried_stations(whole, shots)


def _refuse_touching_bowties(design: Design, shots: Shots) -> None:
    least = np.add(design.cavity(), design.wall)
    for trace, feeds in enumerate(shots.places[..., :2], 1):
        if (np.abs(feeds[:, None] - feeds) < least).all(2).sum() > len(feeds):
            raise FieldError(
                ("antenna", "offset"),
                f"the bow-ties of trace {trace} overlap. Set them over {least[0]:.3g} m apart along x, "
                f"or {least[1]:.3g} m along y.",
            )


def _refuse_buried_stations(scene: Scene, shots: Shots) -> None:
    stations = shots.places.reshape(-1, 3)
    x, y, depth = stations.T
    fields: list[tuple[str | int, ...]] = [()]
    blamed, strata = np.zeros(len(x), int), Strata(scene)
    if any(layer.material.metal for layer in strata.layers):
        for index, (layer, top) in enumerate(zip(strata.layers, strata.tops_at(x, y), strict=False)):
            fields.append(("ground", index - 1) if index else ("above",))
            blamed[depth >= top] = (len(fields) - 1) * layer.material.metal
    lowest, highest, buried = stations.min(0), stations.max(0), bool(blamed.any())
    for index, body in scene.bodies():
        # Until there is metal, no other body can free a station from it.
        if not (buried := buried or any(medium.metal for _, medium in body.shells())):
            continue
        low, high = body.bounds()
        if (low <= highest).all() and (high >= lowest).all():
            fields.append(("targets", index))
            near = np.flatnonzero((low[0] <= x) & (x <= high[0]))
            distance = body.distance(*stations[near].T)
            for inset, medium in body.shells():
                blamed[near[distance < -inset]] = (len(fields) - 1) * medium.metal
    if blamed.any():
        first = int(np.flatnonzero(blamed)[0])
        raise FieldError(
            fields[blamed[first]],
            f"the antenna of trace {first * len(shots) // len(x) + 1} is inside this metal, "
            f"at x = {x[first]:.4g} m and depth {depth[first] + 0:.4g} m. Move the antenna or the metal.",
        )
