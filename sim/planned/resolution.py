"""Choose the stencil and the cell for a wanted error in the echoes.

Two errors set the cell. A wave's phase drifts as it travels, which follows from the stencil. And each
interface is slightly wrong, by the square of the cell times the wavenumbers on its two sides.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ...scenes.bodies import Body, Box, Cylinder, Ellipsoid
from ...scenes.errors import FieldError
from ...scenes.materials import Material
from ...scenes.scene import Scene
from ..fdtd.problem import Floats, axis_of
from ..fdtd.scheme import seen_turns
from .band import Band
from .conformal import THINNEST_METAL
from .extent import Reach, slowness
from .forms import forms_of
from .palette import Substance


class Demand(NamedTuple):
    """`drift` is the error allowed in phase, and `turn` the phase per cell, in radians, at interfaces."""

    drift: float
    turn: float
    absorber: int
    through_air: float


# Fitted on random scenes against exact solutions, for echo errors of 5%, 2% and 0.5%.
DEMANDS = {
    "draft": Demand(0.03, 0.75, 10, 0.0),
    "standard": Demand(0.011, 0.52, 14, 0.0),
    "fine": Demand(0.0025, 0.29, 16, 0.5),
}
BURIED_TURN = 1.2  # of the usual one, in layers away from the antenna and from curved dielectrics
SHEET_TURN = 0.25  # the same in 1D, where the receiver sits on the kink of the source's field
TE_TURN = 0.75  # the same in 2D TE, where every curved interface is crossed squarely
METAL_TURN = 0.67  # the same where metal is drawn on the nodes
# Where fields cross a round body: the cells across it times the turn, and a harmless ratio of wavenumbers.
TURNS_ACROSS, METAL_ACROSS, MILD_CONTRAST = 1.6, 2.4, 2.7
METAL_ALONG = 24
MOST_REFINEMENT = 2.4  # for small bodies and short offsets
LATER_REFINEMENT = 1.6  # a rod must stay thin enough for a wire if the cell shrinks by this much
SOFTENING = 0.38  # the weight of its host's wavenumber at the surface of a pocket
BOUNCES = 2.0  # round trips inside a body that still count
LADDER = 2 ** (1 / 16)  # cells are powers of this, so that a small change to a scene seldom moves its grid
TRIED_TURNS = np.geomspace(0.02, 2.5, 48)
STEP_COST = {4: 1.0, 6: 1.2, 8: 1.45}  # per cell and unit of time


class Passage(NamedTuple):
    """A medium's wavenumbers over the band, their typical size, and how far an echo can travel in it."""

    wavenumbers: Floats
    typical: float
    path: float
    shares: Floats
    enclosed: bool
    leeway: float


def resolve(scene: Scene, reach: Reach, band: Band) -> tuple[float, int]:
    """The cell and the order."""
    grid, demand = scene.grid, DEMANDS[scene.grid.accuracy]
    te = scene.components() == ("Ex", "Ez", "Hy")
    demand = demand._replace(
        turn=demand.turn * (SHEET_TURN if scene.dimensions == 1 else TE_TURN if te else 1)
    )
    passages = list(_passages(reach, band))
    host = max((p.typical for p in passages if not p.enclosed), default=passages[0].typical)
    # Outside a small pocket the field is as smooth as its host's, which softens the pocket's surface.
    densest = max(
        p.typical * (host / p.typical) ** (SOFTENING * p.enclosed) / p.leeway
        for p in passages
        if p is passages[0] or p.typical * p.path > 1
    )
    cell = demand.turn / densest
    drawn = _metal_on_nodes(scene, reach, cell)
    cell = max(min(cell, _detail(scene, reach, band, demand.turn, drawn)), cell / MOST_REFINEMENT)
    if design := scene.bowtie():
        cell = min(cell, design.wall / THINNEST_METAL * min(demand.turn / DEMANDS["standard"].turn, 1))
    orders = [grid.order] if grid.order else list(STEP_COST)
    if _metal_on_nodes(scene, reach, cell) or any(
        reach.strata.layers[i].material.metal for i in reach.layers
    ):
        cell = min(cell, METAL_TURN * demand.turn / host)
        orders = [4] if "Hy" in scene.components() and not grid.order else orders

    cells = {order: min(cell, *(_drift_limit(p, order, demand.drift) for p in passages)) for order in orders}
    if grid.cell:
        if grid.cell * host > 2:
            raise FieldError(
                ("grid", "cell"),
                f"it cannot resolve the pulse. Remove it, or make it under {cell * 1e3:.2g} mm.",
            )
        return grid.cell, next(
            (order for order in orders if cells[order] >= min(cell, grid.cell)), orders[-1]
        )
    order = min(orders, key=lambda order: STEP_COST.get(order, 1) / cells[order] ** (scene.dimensions + 1))
    return LADDER ** math.floor(math.log(cells[order], LADDER)), order


def _passages(reach: Reach, band: Band) -> Iterator[Passage]:
    def through(
        medium: Substance, left: float, longest: float, factor: float, enclosed: bool, leeway: float = 1
    ) -> Iterator[Passage]:
        for side in () if medium.metal else dict.fromkeys(map(medium.along, range(3))):
            k = side.wavenumber(band.frequencies) * math.sqrt(factor)
            typical = math.sqrt(band.shares @ np.abs(k) ** 2)
            speed = 2 * np.pi * float(band.shares @ (band.frequencies / np.abs(k)))
            # Past 60 dB of loss nothing comes back, and before that the high frequencies fade first.
            path = min(2 * left * speed, longest, 7 / max(float(np.min(-k.imag)), 1e-9))
            shares = band.shares * np.exp(k.imag * path)
            yield Passage(np.abs(k), typical, path, shares / shares.sum(), enclosed, leeway)

    curved = any(
        not isinstance(body, Box) and body.role != "clutter" and not body.shells()[0][1].metal
        for _, body, _ in reach.bodies
    )
    for index in reach.layers:
        layer = reach.strata.layers[index]
        left = reach.time - reach.arrival(reach.spans[index][0], reach.spans[index + 1][1])
        factor = max(1, 1 + layer.gradient)
        thin = layer.thickness is not None and layer.thickness * slowness(layer.material) * band.peak < 0.05
        longest = 2 * BOUNCES * (layer.thickness or 0) if thin else math.inf
        buried = not curved and reach.time - left > 0.5 / band.peak
        yield from through(layer.material, left, longest, factor, thin, BURIED_TURN if buried else 1)
    sizes: dict[Substance, tuple[float, float]] = {}
    for _, body, box in reach.bodies:
        shells, left = body.shells(), reach.time - reach.arrival(*box[:, 2])
        for (inset, medium), inner in zip(
            shells, [*(inset for inset, _ in shells[1:]), math.inf], strict=True
        ):
            if medium.metal:
                break
            known = sizes.get(medium, (0.0, 0.0))
            sizes[medium] = (
                max(known[0], left),
                max(known[1], min(body.thickness() - 2 * inset, 2 * (inner - inset))),
            )
    for medium, (left, size) in sizes.items():
        yield from through(medium, left, 2 * BOUNCES * size, 1, True)


def _drift_limit(passage: Passage, order: int, allowed: float) -> float:
    """The largest cell at which the root mean square error of phase is `allowed`."""
    cells = TRIED_TURNS / passage.typical
    turns = np.outer(cells, passage.wavenumbers)
    errors = np.minimum(np.interp(turns, *_slowing(order)) * passage.wavenumbers * passage.path, 2)
    drifts = np.sqrt(errors**2 @ passage.shares)
    limit = float(
        np.exp(np.interp(math.log(allowed), np.log(np.maximum.accumulate(drifts) + 1e-30), np.log(cells)))
    )
    return limit if passage.typical * passage.path > 1 or not passage.enclosed else math.inf


@cache
def _slowing(order: int) -> tuple[Floats, Floats]:
    """Phases per cell, and the relative error of the stencil's wavenumber at each."""
    turns = np.linspace(1e-3, np.pi, 1024)
    return turns, np.abs(1 - seen_turns(turns, order) / turns)


def _detail(scene: Scene, reach: Reach, band: Band, turn: float, drawn: Sequence[int]) -> float:
    """The cell that near fields ask for: those of the antenna, and of round bodies that a field crosses."""
    crossing, shot = len([name for name in scene.components() if name[0] == "E"]) > 1, scene.shot(0)
    gaps = [math.dist(shot.sources[0].place, receiver.place) for receiver in shot.receivers]
    sizes = [gap * turn / (4.0 if crossing else 1.5) for gap in gaps if gap and scene.dimensions > 1]
    for index in (index for index in drawn if reach.bodies[index][1].role == "target"):
        # A small piece of metal needs cells across it, or those along it to outweigh its thickening.
        body = reach.bodies[index][1]
        length = max(np.ptp(body.bounds(), axis=0)[[axis for axis in range(3) if axis not in reach.flat]])
        sizes.append(turn * max(body.thickness() / METAL_ACROSS, length / METAL_ALONG))
    for index, (_, body, box) in enumerate(reach.bodies if crossing else ()):
        if not isinstance(body, Cylinder | Ellipsoid) or body.role == "clutter":
            continue
        source = shot.sources[0].component
        if source[0] == "E" and scene.dimensions == 3 and _runs_along(body, axis_of(source)):
            continue
        around = [reach.strata.layers[layer].material for layer in reach.layers_at(box[0, 2], box[1, 2])]
        shells = [medium for _, medium in body.shells()]
        if any(medium.metal for medium in shells):
            sizes.append(body.thickness() * turn / METAL_ACROSS if index in drawn else math.inf)
            continue
        inside, outside = (
            [_typical(m.along(0), band) for m in media if not m.metal] for media in (shells, around)
        )
        # The field jumps by the ratio of the permittivities, which is this contrast squared.
        contrast = max(inside + outside) / min(inside + outside)
        sizes.append(body.thickness() * turn / (TURNS_ACROSS * math.sqrt(contrast)))
        sizes.append(turn / max(inside) * max(MILD_CONTRAST / contrast, 0.5))
    return min(sizes, default=math.inf)


def _runs_along(body: Cylinder | Ellipsoid, axis: int) -> bool:
    return abs(body.direction()[axis]) > 0.95 if isinstance(body, Cylinder) else body.is_uniform_along(axis)


def _typical(medium: Material, band: Band) -> float:
    return math.sqrt(band.shares @ np.abs(medium.wavenumber(band.frequencies)) ** 2)


def _metal_on_nodes(scene: Scene, reach: Reach, cell: float) -> list[int]:
    """The bodies in reach whose metal is not a ring or a wire."""
    return [
        index
        for index, form in enumerate(forms_of(reach, cell, scene.components(), LATER_REFINEMENT))
        if isinstance(form, Body) and any(medium.metal for _, medium in form.shells())
    ]
