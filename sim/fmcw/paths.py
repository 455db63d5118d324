"""From a scene to the delays and amplitudes of all its echoes."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...scenes.constants import LIGHT_SPEED
from ...scenes.fmcw import FmcwScene, Radar, Room
from .diffuse import Diffuse
from .rays import NEAREST, Floats, Images, Singles, reflection, trace
from .scatterers import Group, Scatterers, own_chance

METAL = -1e12j  # a permittivity


class Paths(NamedTuple):
    """`delays` in seconds and peak `amplitudes` in square roots of watts are (path, channel x chirp).

    Paths that hold still through a frame have one chirp.
    """

    delays: Floats
    amplitudes: Singles
    phases: Floats


def sent_amplitude(radar: Radar) -> float:
    return math.sqrt(2e-3 * 10 ** (radar.power / 10))


def chirp_times(radar: Radar) -> Floats:
    """(transmitter, chirp), from the start of a frame."""
    slots = np.arange(len(radar.transmitters))[:, None] * radar.chirp_interval
    return np.asarray(slots + np.arange(radar.chirps) * radar.repetition)


def leakage(scene: FmcwScene, channels: int) -> Paths:
    leaks = scene.active_hardware().leakage
    delays, amplitudes = np.zeros((len(leaks), channels)), np.zeros((len(leaks), channels), np.float32)
    for index, leak in enumerate(leaks):
        delays[index] = leak.delay
        reached = slice(None) if leak.channel is None else leak.channel
        amplitudes[index, reached] = sent_amplitude(scene.radar) * 10 ** (leak.level / 20)
    return Paths(delays, amplitudes, np.array([leak.phase for leak in leaks], float))


class Tracer:
    def __init__(self, scene: FmcwScene) -> None:
        radar, room = scene.radar, scene.active_room()
        self._radar = radar
        self._scatterers = Scatterers(scene)
        self.moves = bool(self._scatterers.moving)
        images = _images(scene, room)
        self._images = images if room and room.multipath else _images(scene, None)
        self._diffuse = None
        if room and room.reverberation:
            self._diffuse = Diffuse(room.reverberation, radar, images, own_chance(room, "reverberation"))
        # Of Friis's law and the radar equation, all that does not depend on the path.
        self._link = sent_amplitude(radar) * 10 ** (radar.antenna_gain / 10) * radar.wavelength / (4 * np.pi)
        self._fixed = [leakage(scene, radar.channels), self._surface_echoes(images)]
        filtered = radar.hardware.anti_alias and radar.sweep != "stepped"
        self._longest = 2 * radar.max_range / LIGHT_SPEED if filtered else math.inf

    def frames(self, frames: range) -> Iterator[tuple[Iterator[Paths], Iterator[Paths]]]:
        """Each frame's moving paths and still paths, a group at a time."""
        starts, within = np.array(frames) * self._radar.frame_interval, chirp_times(self._radar).ravel()
        middles = starts + self._radar.burst / 2
        times = (starts[:, None] + within).ravel()
        moving = [(group, group.points(times)) for group in self._scatterers.moving]
        transmitters = len(self._radar.transmitters)
        still = [(group, group.points(middles.repeat(transmitters))) for group in self._scatterers.still]
        for index, blockers in enumerate(self._scatterers.blockers(middles)):
            yield (
                self._traced(moving, index, self._radar.chirps, blockers, self._diffuse),
                iter([*self._fixed, *self._traced(still, index, 1, blockers)]),
            )

    def _traced(
        self,
        groups: list[tuple[Group, Floats]],
        frame: int,
        chirps: int,
        blockers: Floats,
        diffuse: Diffuse | None = None,
    ) -> Iterator[Paths]:
        shape = (len(self._radar.transmitters), len(self._radar.receivers), chirps)
        for group, points in groups:
            strengths = self._link * np.sqrt(group.rcs / (4 * np.pi))
            first = frame * shape[0] * chirps
            arrays = trace(
                points,
                first,
                shape,
                strengths,
                group.phases,
                self._images,
                blockers,
                group.person,
                self._longest,
            )
            yield Paths(*arrays)
            if diffuse:
                yield Paths(*diffuse.paths(points[..., first : first + shape[0] * chirps], strengths))

    def _surface_echoes(self, images: Images) -> Paths:
        """Each surface returns the transmitter's own image."""
        transmitters = len(self._radar.transmitters)
        sight = images.antennas[1:, :transmitters, None] - images.antennas[0, transmitters:]
        sight = sight.reshape(len(sight), self._radar.channels, 3)
        distances = np.maximum(np.linalg.norm(sight, axis=-1), NEAREST)
        facing = np.maximum(sight @ images.boresights[0], 0) / distances
        # A surface that carries the radar sends nothing back.
        apart = distances.min(axis=1, keepdims=True) > 5 * NEAREST
        pattern = apart * (facing > 0) * facing ** (2 * images.beam_order)
        bounces = np.array([reflection(each, 1.0, False) for each in images.permittivities[1:]], complex)
        amplitudes = self._link * np.abs(bounces)[:, None] * pattern / distances
        return Paths(distances / LIGHT_SPEED, amplitudes.astype(np.float32), -np.angle(bounces))


def _images(scene: FmcwScene, room: Room | None) -> Images:
    radar = scene.radar
    surfaces = [(0, 0.0, 1 + 0j)]
    if room:
        sides = [room.walls] * 4 + [room.floor, room.ceiling]
        for index, side in enumerate(sides):
            axis, far = divmod(index, 2)
            permittivity = side.complex_permittivity(LIGHT_SPEED / radar.wavelength)
            surfaces.append((axis, far * room.size[axis], METAL if side.metal else complex(permittivity)))
    real = scene.mount + np.array([*radar.transmitters, *radar.receivers]) @ scene.axes
    antennas, boresights = np.array([real] * len(surfaces)), np.array([scene.axes[1]] * len(surfaces))
    for image, (axis, plane, _) in enumerate(surfaces[1:], 1):
        antennas[image, :, axis] = 2 * plane - real[:, axis]
        boresights[image, axis] *= -1
    normals, planes, permittivities = map(np.array, zip(*surfaces, strict=True))
    shadow = 10 ** (-scene.shadow_loss / 20)
    return Images(antennas, boresights, normals, planes, permittivities, radar.beam_order, shadow)
