"""What a scene is made of, at points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..scenes.constants import EPSILON_0
from ..scenes.scene import Scene
from .fdtd.problem import Floats, axis_of
from .planned.band import band_of
from .planned.painting import Painter
from .planned.palette import Palette
from .planned.strata import Axes, Strata

EDGE = 1e-9  # metres outside its box at which rounding may still put a point on a body


class Properties(NamedTuple):
    """Each is (depth, x). `target` is an index into the scene's targets, or -1.

    Permittivity and conductivity are those at the pulse's centre frequency, along the antenna's
    polarisation. Inside metal they are those of what surrounds it.
    """

    permittivity: Floats
    conductivity: Floats
    metal: NDArray[np.bool_]
    target: NDArray[np.int64]


def property_maps(scene: Scene, x: ArrayLike, depth: ArrayLike, y: float = 0.0) -> Properties:
    """The scene as it is simulated, with its texture and relief, in a vertical cut."""
    axes = Axes(*(np.atleast_1d(np.asarray(along, float)) for along in (depth, y, x)))
    strata, bodies, source = Strata(scene), list(scene.bodies()), scene.shot(0).sources[0]
    frequency = source.frequency or band_of((source.pulse(),), scene.dimensions).peak
    media = [layer.material for layer in strata.layers] + [m for _, body in bodies for _, m in body.shells()]
    palette = Palette(media, "E", axis_of(source.component), frequency)
    numbers = Painter(strata, [body for _, body in bodies], palette).sampled(axes)
    shape = tuple(map(len, axes))
    permittivity = np.broadcast_to(np.tensordot(palette.response, numbers, 1), shape)[:, 0]

    metal, target = np.zeros(shape, bool), np.full(shape, -1)
    if any(layer.material.metal for layer in strata.layers):
        for layer, top in zip(strata.layers, strata.tops(axes.x, axes.y), strict=False):
            metal = np.where(axes.spread()[2] >= top, layer.material.metal, metal)
    for index, body in bodies:
        near = [
            np.flatnonzero((along >= low - EDGE) & (along <= high + EDGE))
            for along, low, high in zip(axes, *(corner[::-1] for corner in body.bounds()), strict=True)
        ]
        box, places = np.ix_(*near), Axes(*(along[kept] for along, kept in zip(axes, near, strict=True)))
        distance = body.distance(*places.spread())
        target[box] = np.where(distance <= 0, index, target[box])
        for inset, medium in body.shells():
            metal[box] = np.where(distance <= -inset, medium.metal, metal[box])
    conductivity = -permittivity.imag * (2 * np.pi * frequency * EPSILON_0)
    return Properties(permittivity.real.copy(), conductivity, metal[:, 0], target[:, 0])
