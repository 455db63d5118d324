"""From a scene to the meshes that it runs on."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...scenes.constants import LIGHT_SPEED
from ...scenes.errors import FieldError
from ...scenes.scene import Scene
from ...scenes.shots import places_of
from ..fdtd.problem import Floats, Mesh, Stretch
from ..fdtd.scheme import stencil
from .absorber import absorber
from .band import Band, band_of
from .extent import Contents, Reach, legs
from .forms import Form, Ring, Wire, forms_of
from .resolution import DEMANDS, resolve
from .timing import Clock

COURANT = 0.99
# The filtered permittivity may fall to this share of the least one, but not under the limit.
UNDERSHOOT, UNDERSHOOT_LIMIT = 0.6, 0.8
ANTENNA_FLOOR = 0.5  # Wires stiffen the nodes around them, so they need a shorter time step.
MARGIN_CELLS = 4
GLANCING = 0.16  # the room beside a ray, absorber included, as a share of its length
FAINT_TURN = 4.0  # radians of range from which only the foot of a pulse returns within the window
USUAL_OFFSET = 50  # cells
LANES = 16  # the widest vector, so that the mesh is the same on every machine
WORTH_COARSENING = 1.5  # legs share one cell, and so one grid error, unless theirs can be this much larger
SAMPLES_PER_PERIOD = 5  # at the top of the band


class Plan(NamedTuple):
    """One leg of a survey. `inner` is the box (x, y, depth) inside the absorber of `absorber` cells.

    `forms` are those of the bodies in reach. No relative permittivity (E) or permeability (H) on the mesh
    is under its floor.
    """

    traces: range
    reach: Reach
    forms: list[Form]
    band: Band
    mesh: Mesh
    clock: Clock
    floors: dict[str, float]
    least_index: float
    absorber: int
    inner: Floats

    def stretch(self, axis: int, positions: Floats) -> Stretch:
        """The absorber across an axis, at positions in cells."""
        mesh = self.mesh
        return absorber(
            positions, mesh.nodes[axis], self.absorber, mesh.cell[2], self.band.peak, self.least_index
        )


def plans(scene: Scene) -> list[Plan]:
    """A scene, its `ideal()` and its `background()` get the same nodes and time step.

    Only the ideal one may leave out nodes, where there was nothing but imperfections.
    """
    whole = scene.whole()
    band, resolved = _resolved(whole)
    return [_plan(whole, leg, band, "imperfections" in scene.without) for leg in resolved]


class _Leg(NamedTuple):
    traces: range
    reach: Reach
    forms: list[Form]
    cell: float
    order: int


@lru_cache(maxsize=2)
def _resolved(scene: Scene) -> tuple[Band, list[_Leg]]:
    shots = scene.shots()
    band = band_of(tuple(source.pulse() for source in shots[0].sources), scene.dimensions)
    if band.onset >= scene.record.window:
        raise FieldError(
            ("record", "window"),
            f"the record ends at {scene.record.window:.3g} s, and the pulse of {band.peak:.3g} Hz starts "
            f"only at {band.onset:.3g} s. Check the units of the window, frequency and delay: "
            "a bare number is SI.",
        )
    groups, contents = list(legs(scene, shots)), Contents(scene)
    reaches = [Reach(contents, shots[group.start : group.stop], band.onset) for group in groups]
    recorded = band.below(sample_count(scene, band) / (2 * scene.record.window))
    choices = [resolve(scene, reach, recorded) for reach in reaches]
    shared = min(choices)
    for choice in sorted(set(choices)):
        shared = choice if choice[0] > WORTH_COARSENING * shared[0] else shared
        choices = [shared if own == choice else own for own in choices]
    return band, [
        _Leg(group, reach, forms_of(reach, cell, scene.components()), cell, order)
        for group, reach, (cell, order) in zip(groups, reaches, choices, strict=True)
    ]


def sample_count(scene: Scene, band: Band) -> int:
    window, samples = scene.record.window, scene.record.samples
    if samples and samples < 2 * window * band.peak:
        raise FieldError(
            ("record", "samples"),
            f"{samples} cannot hold a pulse of {band.peak / 1e6:.4g} MHz for {window * 1e9:.4g} ns. "
            f"Give {math.ceil(2.5 * window * band.frequencies[-1])} or more, or check the window's unit.",
        )
    return samples or max(math.ceil(SAMPLES_PER_PERIOD * window * band.frequencies[-1]), 2)


def _plan(scene: Scene, leg: _Leg, band: Band, ideal: bool) -> Plan:
    (traces, reach, forms, cell, order), samples = leg, sample_count(scene, band)
    demand, (permittivity, permeability) = DEMANDS[scene.grid.accuracy], _least(reach)
    wired = "Hy" in scene.components() and any(isinstance(form, Ring | Wire) for form in forms)
    floor = max(UNDERSHOOT * permittivity / (1 + wired), UNDERSHOOT_LIMIT)
    floors = {"E": ANTENNA_FLOOR if scene.bowtie() else floor, "H": permeability}
    spread = sum(map(abs, stencil(order))) * math.sqrt(scene.dimensions)
    longest = cell * math.sqrt(floors["E"] * floors["H"]) / (LIGHT_SPEED * spread)
    clock = Clock((scene.grid.courant or COURANT) * longest, scene.record.window / samples, samples)

    box = reach.box(demand.through_air, ideal, FAINT_TURN * cell / demand.turn)
    for bar in forms:
        if isinstance(bar, Ring):
            around = np.array([bar.x, box[0, 1], bar.depth]) + np.outer([-1, 1], [bar.radius, 0, bar.radius])
            box = np.array([np.minimum(box[0], around[0]), np.maximum(box[1], around[1])])
    spans = np.maximum(
        *(np.ptp(places_of(each), axis=0) for each in map(scene.shot, (traces[0], traces[-1])))
    )
    # A wave that runs along the absorber barely enters it, so a long offset needs a thicker one.
    thickening = max(math.sqrt(spans.max() / cell / USUAL_OFFSET), 1)
    layer = scene.grid.absorber or round((demand.absorber - 4 * (scene.dimensions == 3)) * thickening)
    spans = np.maximum(spans, np.minimum(np.ptp(box, axis=0), reach.ground_range()) / 2)
    faults = scene.instrument
    shaking = 5 * np.array([faults.position_jitter, 0, faults.bounce] if faults else [0, 0, 0])
    origin, nodes = [], []
    for axis, (low, high) in enumerate([*box.T[:2], -box[::-1, 2]]):
        if axis in reach.flat:
            origin.append(float(low))
            nodes.append(1)
            continue
        room = GLANCING * max(np.delete(spans, axis)) / cell - layer
        margin = max(MARGIN_CELLS, room) + (shaking[axis] + (scene.grid.margin or 0)) / cell
        # With the surface midway between nodes, its filtered step has no undershoot to cut off.
        shift = 0.5 * (axis == 2)
        first = math.floor(low / cell - margin - shift) - layer
        count = math.ceil(high / cell + margin - shift) + layer - first + 1
        spare = -count % LANES if axis == 0 else 0
        origin.append((first - spare // 2 + shift) * cell)
        nodes.append(count + spare)
    (x, y, z), (nx, ny, nz) = origin, nodes
    mesh = Mesh(
        (x, y, z), (cell, cell, cell), (nx, ny, nz), scene.components(), clock.time_step, clock.steps, order
    )
    ends = np.array([[layer, count - 1 - layer] if count > 1 else [0, 0] for count in nodes], float).T
    inner = np.sort((origin + ends * cell) * [1, 1, -1], 0)
    return Plan(
        traces, reach, forms, band, mesh, clock, floors, math.sqrt(permittivity * permeability), layer, inner
    )


def _least(reach: Reach) -> tuple[float, float]:
    """The lowest relative permittivity and permeability."""
    sides = [
        (medium.along(axis), factor)
        for medium, factor in reach.media()
        if not medium.metal
        for axis in range(3)
    ]
    permittivity = min(max(side.permittivity * factor, 1) for side, factor in sides)
    return permittivity, min(side.permeability for side, _ in sides)
