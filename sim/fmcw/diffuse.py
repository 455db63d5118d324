"""A room's reverberation, as paths that return from far mirror images of the radar in random directions.

Images grow in number as the square of their distance, which cancels their spreading. What is left is the
loss at the walls: power falls exponentially with the length of the leg, as sound does in Sabine's theory.
"""

import numpy as np

from ...scenes.constants import LIGHT_SPEED
from ...scenes.fmcw import Radar, Reverberation
from .rays import NEAREST, Floats, Images, Singles

IMAGES = 64
DECAYS = 10  # after which nothing is heard
ONSET = 0.5  # m of detour over which a path fades in, since none is shorter than the direct one


class Diffuse:
    def __init__(
        self, setting: Reverberation, radar: Radar, images: Images, random: np.random.Generator
    ) -> None:
        self._decay, self._order = LIGHT_SPEED * setting.time, radar.beam_order
        spacing = min(2 * radar.max_range, DECAYS * self._decay) / IMAGES
        directions = random.standard_normal((IMAGES, 3))
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        shifts = directions * spacing * (np.arange(IMAGES) + random.random(IMAGES))[:, None]
        senders, hearers = np.split(images.antennas[0], [len(radar.transmitters)])
        self._senders, self._hearers, self._boresight = (
            senders,
            hearers + shifts[:, None],
            images.boresights[0],
        )
        self._weight = np.sqrt(10 ** (setting.level / 10) * spacing)
        self._picks, self._phases = random.random(IMAGES), random.uniform(0, 2 * np.pi, IMAGES)

    def paths(self, points: Floats, strengths: Floats) -> tuple[Floats, Singles, Floats]:
        """As `trace` gives them, for one frame's `points` (point, x | y | z, transmitter x chirp).

        Each image hears one point, picked by its cross-section, which stands for the whole group.
        """
        powers = np.cumsum(strengths**2)
        chosen = points[np.searchsorted(powers, self._picks * powers[-1])]
        # (image, x | y | z, transmitter, receiver, chirp)
        places = chosen.reshape(IMAGES, 3, len(self._senders), 1, -1)
        sight = places - self._senders.T[:, :, None, None]
        out = np.maximum(_lengths(sight), NEAREST)
        back = _lengths(places - self._hearers.swapaxes(1, 2)[:, :, None, :, None])
        facing = np.einsum("pa...,a->p...", sight, self._boresight) / out
        gains = np.sqrt(powers[-1]) * self._weight * (facing > 0) * facing**self._order / out
        amplitudes = gains * np.exp(-back / (2 * self._decay)) * np.clip((back - out) / ONSET, 0, 1)
        delays = (out + back) / LIGHT_SPEED
        return (
            np.ascontiguousarray(delays.reshape(IMAGES, -1)),
            np.ascontiguousarray(amplitudes.reshape(IMAGES, -1), np.float32),
            self._phases,
        )


def _lengths(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(np.einsum("pa...,pa...->p...", vectors, vectors)))
