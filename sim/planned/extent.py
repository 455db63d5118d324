"""How much of a scene can be heard within the window, and so has to be on the grid."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ...scenes.antennas import Shot
from ...scenes.bodies import Body, PermittivityMap
from ...scenes.constants import LIGHT_SPEED
from ...scenes.ground import Layer
from ...scenes.materials import AIR
from ...scenes.scene import Scene
from ...scenes.shots import Shots
from ..fdtd.problem import Floats
from .palette import Substance
from .strata import Strata

HOUSING = -1  # in place of a target's index


class Contents:
    """A scene's layers and bodies, measured once for all the legs of its survey."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.strata = scene, Strata(scene)
        self._bodies = list(scene.bodies())
        self._boxes = np.array([body.bounds() for _, body in self._bodies]).reshape(-1, 2, 3)

    def within(self, box: Floats, shot: Shot) -> list[tuple[int, Body, Floats]]:
        """The bodies that may touch a box, each with its target's index and its bounds."""
        found = np.flatnonzero(((self._boxes[:, 0] <= box[1]) & (self._boxes[:, 1] >= box[0])).all(1))
        parts = [(HOUSING, body, np.array(body.bounds())) for body in housing(self.scene, shot)]
        return [(*self._bodies[at], self._boxes[at]) for at in found] + [
            part for part in parts if (part[2][0] <= box[1]).all() and (part[2][1] >= box[0]).all()
        ]


def housing(scene: Scene, shot: Shot) -> Sequence[Body]:
    """The parts of the antenna that are drawn on the nodes."""
    design = scene.bowtie()
    return design.housing([station.place for station in (*shot.sources, *shot.receivers)]) if design else ()


def slowness(medium: Substance) -> float:
    """Of the front of a wave, in s/m. Metal counts as empty space, since waves run along it."""
    if medium.metal:
        return 1 / LIGHT_SPEED
    sides = [medium.along(axis) for axis in range(3)]
    return math.sqrt(min(s.permittivity for s in sides) * min(s.permeability for s in sides)) / LIGHT_SPEED


def lowest_factor(layer: Layer) -> float:
    """How far texture and gradient lower a layer's permittivity, in all but a few grains."""
    return min(1, 1 + layer.gradient) * math.exp(-2 * (layer.texture.strength if layer.texture else 0))


class Reach:
    """Bounds on travel times from a group of stations, through the fastest medium at each depth."""

    def __init__(self, contents: Contents, shots: Shots, onset: float) -> None:
        scene, shot, stations = contents.scene, shots[0], shots.places.reshape(-1, 3)
        self.strata = strata = contents.strata
        self.stations = np.array([stations.min(0), stations.max(0)])
        if design := scene.bowtie():
            self.stations += np.outer([-0.5, 0.5], [design.width, design.length, 0])
        self.flat = {1: (0, 1), 2: (1,), 3: ()}[scene.dimensions]
        self.stations[:, self.flat] = slices_of(shots.places[0], shot)[list(self.flat)]
        self.time = max(scene.record.window - onset, scene.record.window / 100) / 2
        reach = LIGHT_SPEED * self.time
        widest = self.stations + np.outer([-reach, reach], [axis not in self.flat for axis in range(3)])
        near = contents.within(widest, shot)

        self.spans = [strata.span(index, *widest[:, 0]) for index in range(len(strata.layers) + 1)]
        bands = [
            (
                self.spans[index][0],
                self.spans[index + 1][1],
                slowness(layer.material) * lowest_factor(layer) ** 0.5,
            )
            for index, layer in enumerate(strata.layers)
            if not layer.material.metal
        ]
        bands += [
            (box[0, 2], box[1, 2], slowness(m))
            for _, body, box in near
            for _, m in body.shells()
            if not m.metal
        ]
        tops, bottoms, slownesses = np.array(bands).reshape(-1, 3).T
        self._depths = np.unique(
            np.concatenate([tops, bottoms, *self.stations[:, 2:], *widest[:, 2:]]).clip(*widest[:, 2])
        )
        middles = (self._depths[1:] + self._depths[:-1]) / 2
        self._slowness = np.full(len(middles), 1e-3)  # A metal layer stops the wave within a hair.
        rows = zip(
            middles.searchsorted(tops), middles.searchsorted(bottoms, "right"), slownesses, strict=True
        )
        for first, last, value in rows:
            np.minimum(self._slowness[first:last], value, out=self._slowness[first:last])
        self._slowness = np.maximum(self._slowness, 1 / LIGHT_SPEED)
        self._least = float(self._slowness.min())
        self._delays = [self._delay(ray) for ray in (0, self._least)]

        self.bodies = [
            (index, body, clipped) for index, body, box in near if (clipped := self._heard(box)) is not None
        ]
        self.layers = [
            index
            for index in range(len(strata.layers))
            if self.arrival(self.spans[index][0], self.spans[index + 1][1]) < self.time
        ]

    def _delay(self, ray: float) -> Floats:
        """tau(p) from the nearest station to each depth: a lower bound on the time is p X + tau."""
        total = np.append(0, (np.sqrt(self._slowness**2 - ray**2) * np.diff(self._depths)).cumsum())
        first, last = np.interp(self.stations[:, 2], self._depths, total)
        return np.asarray(total - total.clip(first, last))

    def arrival(self, top: float, bottom: float, ray: int = 0) -> float:
        nearest = min(max(self.stations[0, 2], top), bottom)
        return abs(float(np.interp(nearest, self._depths, self._delays[ray], -math.inf, math.inf)))

    def _heard(self, box: Floats, sideways: float | None = None) -> Floats | None:
        """The part of a box from which an echo can arrive in time."""
        if sideways is None:
            sideways = (self.time - self.arrival(box[0, 2], box[1, 2], ray=1)) / self._least
        limits = self.stations + np.outer(
            [-1, 1], [0 if axis in self.flat else sideways for axis in range(3)]
        )
        limits[:, 2] = np.interp([-self.time, self.time], self._delays[0], self._depths)
        clipped = np.array([np.maximum(box[0], limits[0]), np.minimum(box[1], limits[1])])
        return clipped if (clipped[0] <= clipped[1]).all() else None

    def layers_at(self, top: float, bottom: float) -> list[int]:
        return [i for i in self.layers if self.spans[i][0] <= bottom and self.spans[i + 1][1] >= top]

    def media(self) -> list[tuple[Substance, float]]:
        """All that can be heard, each with the least factor on its permittivity."""
        layers = [self.strata.layers[index] for index in self.layers]
        media = [(layer.material, lowest_factor(layer)) for layer in layers]
        media += [(medium, 1.0) for _, body, _ in self.bodies for _, medium in body.shells()]
        return media + [(AIR, 1.0) for _, body, _ in self.bodies if isinstance(body, PermittivityMap)]

    def ground_range(self) -> float:
        """How far an echo can come from through the ground alone."""
        layers = [self.strata.layers[index] for index in self.layers]
        buried = [slowness(layer.material) for layer in layers if not layer.material.metal]
        return self.time / min((s for s in buried if s > 1.1 / LIGHT_SPEED), default=1 / LIGHT_SPEED)

    def box(self, through_air: float, ideal: bool, spare: float) -> Floats:
        """The lowest and highest x, y and depth of all that varies and can be heard.

        What is endless and uniform needs no room, as it runs on through the absorber. Grains, relief and
        long slanting bodies are kept as far as the ground carries their echoes, and for the share
        `through_air` of the way to where the far weaker path through the air ends.
        The last `spare` metres of that are left to the margin.
        An `ideal` scene needs no room for its imperfections.
        """
        ground = self.ground_range()
        diffuse = ground + through_air * max(self.time / self._least - ground, 0)
        diffuse = max(diffuse - spare, diffuse / 2)
        boxes: list[Floats | None] = [self.stations]
        for _, body, clipped in self.bodies:
            if ideal and body.role == "clutter":
                continue
            low, high = body.bounds()
            cut = (low < clipped[0]) & (high > clipped[1])
            uniform = cut & [axis < 2 and body.is_uniform_along(axis) for axis in range(3)]
            kept = np.where(uniform, self.stations, clipped)
            boxes.append(
                self._heard(kept, diffuse) if len(self.flat) == 0 and (cut & ~uniform).any() else kept
            )
        strata = self.strata.ideal() if ideal else self.strata
        for index in self.layers:
            layer, whole = strata.layers[index], (self.spans[index][0], self.spans[index + 1][1])
            if layer.texture or layer.gradient:
                boxes.append(self._band(*whole, diffuse if layer.texture else 0))
            if index:
                top, bottom = strata.span(index, self.stations[0, 0] - diffuse, self.stations[1, 0] + diffuse)
                boxes.append(self._band(top, bottom, diffuse if bottom > top else 0))
        heard = np.array([box for box in boxes if box is not None])
        return np.array([heard[:, 0].min(0), heard[:, 1].max(0)])

    def _band(self, top: float, bottom: float, sideways: float) -> Floats | None:
        return self._heard(np.array([[-math.inf, -math.inf, top], [math.inf, math.inf, bottom]]), sideways)


def slices_of(places: Floats, shot: Shot) -> Floats:
    """Where a scene is cut in one or two dimensions: between the first source and the first receiver.

    `places` is (..., station, 3), for shots with as many stations as this one.
    """
    return (places[..., 0, :] + places[..., len(shot.sources) if shot.receivers else 0, :]) / 2


def legs(scene: Scene, shots: Shots) -> Iterator[range]:
    """Runs of shots that share a grid, so that the cost of a trace does not grow with the survey's length."""
    if scene.bowtie():  # It moves through the grid.
        yield from (range(index, index + 1) for index in range(len(shots)))
        return
    if len(shots) == 1 or scene.record.snapshots:
        yield range(len(shots))
        return
    longest = LIGHT_SPEED * scene.record.window / (scene.dimensions**2 / 4)
    along, across = longest if scene.dimensions > 1 else 0, longest if scene.dimensions > 2 else 0
    (xs, ys), first = slices_of(shots.places, shots[0]).T[:2].tolist(), 0
    for index in range(1, len(shots)):
        if abs(xs[index] - xs[first]) > along or abs(ys[index] - ys[first]) > across:
            yield range(first, index)
            first = index
    yield range(first, len(shots))
