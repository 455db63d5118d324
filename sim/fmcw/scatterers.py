"""Everything in a scene that echoes, as groups of points that know where they are at any time."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...scenes.fmcw import Curtain, Fan, FmcwScene, Reflector, Room
from ...scenes.fmcw.chance import log_uniform, stream
from ...scenes.fmcw.placement import RADAR_CLEARANCE, Floats
from ...scenes.fmcw.tracks import Tracks
from ...scenes.model import Model
from .body import Body

NOBODY = -1
GROUP_SIZE = 16  # of reflectors, whose paths then fit in the cache
CLUTTER_RCS = (0.01, 1.0)
CURTAIN_POINTS = 6


class Group(NamedTuple):
    """`points(times)` is (point, x | y | z, time). A `person` does not shadow their own points."""

    points: Callable[[Floats], Floats]
    rcs: Floats
    phases: Floats
    person: int = NOBODY


class Scatterers:
    """A scene's `moving` and `still` groups, as far as it simulates them."""

    def __init__(self, scene: FmcwScene) -> None:
        self.moving: list[Group] = []
        self.still: list[Group] = []
        self._tracks: Tracks | None = None
        self._tops: list[float] = []
        if "targets" not in scene.without:
            self._add_people(scene)
            self._add_reflectors(scene)
        if room := scene.active_room():
            self.moving += [*map(_fan, room.fans), *map(_curtain, room.curtains)]
            self.still.append(_furnishings(room, scene.mount))
        self._shadows = "imperfections" not in scene.without

    def blockers(self, times: Floats) -> Floats:
        """(time, person, x | y | top) of those who cast shadows."""
        if not (self._tracks and self._shadows):
            return np.zeros((len(times), 0, 3))
        tops = np.broadcast_to(self._tops, (len(times), len(self._tops)))
        return np.ascontiguousarray(np.dstack([self._tracks.places(times), tops]))

    def _add_people(self, scene: FmcwScene) -> None:
        if not scene.people:
            return
        tracks = self._tracks = Tracks(scene)

        def group(index: int, body: Body) -> Group:
            return Group(lambda t: body.points(tracks.pose(index, t), t), body.rcs, body.phases, index)

        for index, person in enumerate(scene.people):
            body = Body(person, scene.duration, stream(scene.seed, "body", index))
            self.moving.append(group(index, body))
            self._tops.append(body.top)

    def _add_reflectors(self, scene: FmcwScene) -> None:
        for groups, moves in ((self.moving, True), (self.still, False)):
            chosen = [each for each in scene.reflectors if bool(each.speed or each.vibration) == moves]
            for first in range(0, len(chosen), GROUP_SIZE):
                groups.append(_reflectors(scene, chosen[first : first + GROUP_SIZE]))


def _reflectors(scene: FmcwScene, reflectors: list[Reflector]) -> Group:
    mount, bearings = scene.mount[:, None], np.array([scene.bearing(each) for each in reflectors])[..., None]
    shakes = [(r.vibration.amplitude, r.vibration.frequency) if r.vibration else (0, 0) for r in reflectors]
    amplitude, frequency = np.array(shakes).T[..., None]
    start, speed, rcs, phases = np.array([(r.range, r.speed, r.rcs, r.phase) for r in reflectors]).T.copy()

    def points(times: Floats) -> Floats:
        ranges = start[:, None] + speed[:, None] * (times - scene.radar.burst / 2)
        return np.asarray(
            mount + bearings * (ranges + amplitude * np.sin(2 * np.pi * frequency * times))[:, None]
        )

    return Group(points, rcs, phases)


def own_chance(thing: Model, use: str = "room") -> np.random.Generator:
    """Seeded by the thing itself, so that a room is the same room in every recording."""
    return stream(zlib.crc32(thing.model_dump_json().encode()), use)


def _furnishings(room: Room, mount: Floats) -> Group:
    random = own_chance(room)
    clutter = random.random((room.clutter, 3)) * room.size
    clutter = clutter[np.linalg.norm(clutter - mount, axis=1) > RADAR_CLEARANCE]
    places, rcs = [clutter], [log_uniform(random, CLUTTER_RCS, len(clutter))]
    for item in room.furniture:
        inside = (random.random((item.points, 3)) - (0.5, 0.5, 0)) * item.size + (*item.position, 0)
        places.append(np.clip(inside, 0, room.size))
        rcs.append(np.full(item.points, item.rcs / item.points))
    points = np.concatenate(places)[..., None]
    phases = random.uniform(0, 2 * np.pi, len(points))
    return Group(lambda times: np.repeat(points, len(times), axis=2), np.concatenate(rcs), phases)


def _fan(fan: Fan) -> Group:
    """Two points on each blade."""
    across = np.array([np.cos(fan.facing), -np.sin(fan.facing), 0])[:, None]
    other = np.array([np.sin(fan.facing), np.cos(fan.facing), 0] if fan.ceiling else [0, 0, 1])[:, None]
    blades = np.exp(2j * np.pi * np.arange(fan.blades) / fan.blades)
    spokes = (fan.radius * np.outer(blades, [0.55, 1])).reshape(-1, 1, 1)

    def points(times: Floats) -> Floats:
        turned = spokes * np.exp(2j * np.pi * fan.frequency * times)
        return np.asarray(np.array(fan.position)[:, None] + across * turned.real + other * turned.imag)

    count = len(spokes)
    return Group(points, np.full(count, fan.rcs / count), own_chance(fan).uniform(0, 2 * np.pi, count))


def _curtain(curtain: Curtain) -> Group:
    """Two waves, whose rates have no common period, run along the cloth."""
    random = own_chance(curtain)
    along, drop = random.random((2, CURTAIN_POINTS, 1))
    span = np.subtract(curtain.end, curtain.start)
    rest = np.hstack([curtain.start + along * span, curtain.height * (1 - drop)])[..., None]
    normal = np.array([span[1], -span[0], 0])[:, None] / np.linalg.norm(span)

    def points(times: Floats) -> Floats:
        angle = 2 * np.pi * (curtain.billow.frequency * times - along)
        billow = curtain.billow.amplitude * drop * (0.7 * np.sin(angle) + 0.3 * np.sin(angle * 5**0.5))
        return np.asarray(rest + normal * billow[:, None])

    rcs = np.full(CURTAIN_POINTS, curtain.rcs / CURTAIN_POINTS)
    return Group(points, rcs, random.uniform(0, 2 * np.pi, CURTAIN_POINTS))
