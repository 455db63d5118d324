"""One leg of a survey, on the grid that was planned for it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

from numpy.typing import NDArray

from ...scenes.antennas import Place, Shot, Source
from ...scenes.bodies import Body
from ...scenes.pulses import Pulse
from ...scenes.scene import Scene
from ...scenes.shots import Shots
from ...scenes.surveys import Area, Line
from ..fdtd.problem import Circuit, Floats, Media, Tap, is_staggered
from ..instrument import shaken
from ..stage import Gain, Stage
from . import lines
from .assembly import assemble
from .bowties import bowtie
from .conductors import Conductor
from .extent import HOUSING, housing
from .forms import Ring, Wire
from .plan import Plan, plans
from .refusals import refuse_the_impossible
from .rings import highest_term, ring
from .rods import rod
from .strata import Strata
from .surface import across_kink
from .timing import sampled, stepped
from .wires import hoop, in_cells

KEPT_SHOTS = 4096


def planned_stages(scene: Scene) -> list["PlannedStage"]:
    faults = scene.active_instrument()
    if faults and faults.motion():
        shots = Shots(lru_cache(KEPT_SHOTS)(partial(shaken, scene)), range(scene.traces))
    else:
        shots = scene.shots()
    refuse_the_impossible(scene, shots)
    return [PlannedStage(scene, plan, shots[plan.traces.start : plan.traces.stop]) for plan in plans(scene)]


def _is_level(scene: Scene) -> bool:
    """Whether an antenna moves steadily over flat ground.

    Not so in a background: each of its traces must have the grid's error of the same trace with targets.
    """
    faults, ideal = scene.active_instrument(), "imperfections" in scene.without
    return (
        isinstance(scene.survey, Line | Area)
        and not scene.record.snapshots
        and not (faults and faults.motion())
        and all(ideal and target.role == "clutter" for target in scene.targets)
        and not any(layer.texture or layer.roughness or layer.interface for layer in scene.layers())
    )


class PlannedStage(Stage):
    tap_width = 6

    def __init__(self, scene: Scene, plan: Plan, shots: Sequence[Shot]) -> None:
        self.scene, self.plan, self.shots, self.mesh = scene, plan, shots, plan.mesh
        self.interval, self.samples = plan.clock.interval, plan.clock.samples
        self._excitations: dict[tuple[Pulse, float], Floats] = {}
        self.repeats, self.varied = _is_level(scene), any(layer.texture for layer in scene.layers())

    def media(self) -> Media:
        bodies, rings, rods = self._parts
        wires = [line.conductor for line in (*rods, *self._antennas)]
        return assemble(self.plan, Strata(self.scene), bodies, [*rings, *wires])

    def circuits(self, media: Media, gain: Gain) -> Sequence[Circuit]:
        def solved(line: lines.Line, voltage: Floats | None = None, scale: float = 0) -> Circuit:
            return line.circuit(self.mesh, gain, media.fillings["Ez"], self.plan.band.peak, voltage, scale)

        _, rings, rods = self._parts
        circuits = [*(each.circuit(self.mesh, gain) for each in rings), *map(solved, rods)]
        if design := self.scene.bowtie():
            source, (sender, *receivers) = self.shots[0].sources[0], self._antennas
            circuits.append(solved(sender, self.excitation(source, 1.0)))
            circuits += [solved(each, scale=source.resistance / design.gap) for each in receivers]
        return circuits

    @cached_property
    def _antennas(self) -> list[lines.Line]:
        design, (sources, receivers) = self.scene.bowtie(), self.shots[0]
        if design is None:
            return []
        return [
            bowtie(design, each.place, sources[0].resistance, self.mesh) for each in (*sources, *receivers)
        ]

    @cached_property
    def _parts(self) -> tuple[list[Body], list[Conductor], list[lines.Line]]:
        """The bodies that are drawn on the nodes, and the rings and rods that are currents between them."""
        plan, mesh, omitted = self.plan, self.mesh, self.scene.omitted_roles()
        bodies, rings = [], []
        rods: list[lines.Line | None] = []
        for (target, body, _), form in zip(plan.reach.bodies, plan.forms, strict=True):
            if body.role in omitted or target == HOUSING:
                continue
            match form:
                case Ring(x, depth, radius) if "Hy" in mesh.components:
                    centre, cells = in_cells((x, mesh.origin[1], depth), mesh), radius / mesh.cell[0]
                    rods.append(hoop(centre, cells, highest_term(cells), mesh))
                case Ring():
                    rings.append(ring(form, mesh))
                case Wire(thin):
                    rods.append(rod(thin, mesh, plan.stretch))
                case _:
                    bodies.append(body)
        return [*bodies, *housing(self.scene, self.shots[0])], rings, list(filter(None, rods))

    def index(self, component: str, place: Place) -> Sequence[float]:
        mesh, (x, y, depth) = self.mesh, place
        return [
            (at - mesh.origin[axis]) / mesh.cell[axis] - is_staggered(component, axis) / 2
            for axis, at in enumerate((x, y, -depth))
        ]

    def tap(self, component: str, place: Place) -> Tap:
        tap, top = super().tap(component, place), next(iter(self.scene.whole().ground), None)
        smooth = component[1] == "z" or (
            component[0] == "E" and sum(n[0] == "E" for n in self.mesh.components) == 1
        )
        if smooth or not top or top.material == self.scene.above or top.interface or top.roughness:
            return tap
        return across_kink(
            tap, self.index(component, place)[2], self.index(component, (0, 0, 0))[2], self.mesh.order
        )

    def excitation(self, source: Source, lead: float) -> Floats:
        if (key := (source.pulse(), lead)) not in self._excitations:
            self._excitations[key] = stepped(super().excitation(source, lead), self.plan.clock, lead)
        return self._excitations[key]

    def resample(self, series: NDArray[Any], component: str) -> NDArray[Any]:
        return sampled(series, self.plan.clock, 0.0 if component[0] == "E" else -0.5)
