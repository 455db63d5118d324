"""The form that each body takes on a grid: a ring of current, a wire, or drawn on the nodes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...scenes.bodies import Body, Cylinder, Ellipsoid
from ..fdtd.problem import Floats
from .extent import Reach

# In cells: a ring in TM, a ring in TE, and a wire. A larger bar is drawn like any other metal.
MAX_RING_RADIUS, MAX_HOOP_RADIUS, MAX_WIRE_RADIUS = 48, 6, 1.6


class Ring(NamedTuple):
    x: float
    depth: float
    radius: float


class Wire(NamedTuple):
    rod: Cylinder


Form = Ring | Wire | Body


def forms_of(reach: Reach, cell: float, components: Sequence[str], shrinking: float = 1) -> list[Form]:
    """One for each body in reach. A body that is drawn stands for itself.

    A wire must still be thin enough once the cell is `shrinking` times smaller.
    """
    boxes = np.array([box for _, _, box in reach.bodies])
    return [
        _as_ring(reach, boxes, index, cell, components) or _as_wire(reach, index, cell / shrinking) or body
        for index, (_, body, _) in enumerate(reach.bodies)
    ]


def _as_ring(reach: Reach, boxes: Floats, index: int, cell: float, components: Sequence[str]) -> Ring | None:
    """A metal bar in 2D that nothing later cuts into."""
    _, body, box = reach.bodies[index]
    if len(components) != 3 or not body.shells()[0][1].metal:
        return None
    circle = _circle_of(body, box[0, 1], cell)
    if circle is None or ("Hy" in components and circle.radius > MAX_HOOP_RADIUS * cell):
        return None
    centre = np.array([circle.x, box[0, 1], circle.depth])
    if math.dist(centre, centre.clip(*reach.stations)) < circle.radius:
        return None
    gaps = np.linalg.norm(centre - centre.clip(boxes[:, 0], boxes[:, 1]), axis=1)
    for place in np.flatnonzero(gaps < circle.radius + cell):
        if place == index:
            continue
        other = reach.bodies[place][1]
        # In TE charge gathers where metals nearly touch, which only the nodes can show.
        if (
            "Hy" in components
            and other.shells()[0][1].metal
            and other.distance(*centre) < circle.radius + cell
        ):
            return None
        over = place > index and gaps[place] < circle.radius and not other.shells()[-1][1].metal
        if over and other.distance(*centre) < 0.99 * circle.radius:
            return None
    return circle


def _circle_of(body: Body, y: float, cell: float) -> Ring | None:
    """The cut through a metal body at `y`, if that is a circle, or so small that its shape does not count."""
    low, high = body.bounds()
    centre, (width, _, height) = (low + high) / 2, high - low
    if isinstance(body, Cylinder) and body.end_radius is None and (along := abs(body.direction()[1])) > 0.01:
        centre = centre + body.direction() * (y - centre[1]) / body.direction()[1]
        width, height = 2 * body.radius / along, 2 * body.radius
    elif isinstance(body, Ellipsoid):
        shrunk = math.sqrt(max(1 - ((y - centre[1]) / body.radii()[1]) ** 2, 1e-6))
        width, height = width * shrunk, height * shrunk
    elif max(width, height) > cell:
        return None
    else:  # The equivalent radius of a rectangle runs from a quarter of a strip to 0.59 of a square's side.
        width = height = (
            (width + height) / 2 * (1 + 0.18 * (min(width, height) / (max(width, height) or 1)) ** 0.4)
        )
    radius = (width + height) / 4
    fits = abs(width - height) < 0.005 * radius or max(width, height) < cell
    return Ring(centre[0], centre[2], radius) if fits and 0 < radius < MAX_RING_RADIUS * cell else None


def _as_wire(reach: Reach, index: int, cell: float) -> Wire | None:
    """A thin metal rod in 3D that joins no other metal, and that nothing cuts."""
    _, body, box = reach.bodies[index]
    if reach.flat or not isinstance(body, Cylinder) or not body.material.metal or body.end_radius is not None:
        return None
    if not 0 < body.radius < min(MAX_WIRE_RADIUS * cell, math.dist(body.start, body.end) / 8):
        return None
    ends = np.array([body.start, body.end])
    heard = clipped(ends, box)
    axis = np.linspace(heard[0], heard[1], 256) if heard is not None else ends
    for place, (_, other, _) in enumerate(reach.bodies):
        metal = any(medium.metal for _, medium in other.shells())
        if place != index and metal and (other.distance(*ends.T) < body.radius).any():
            return None
        if place > index and not metal and (other.distance(*axis.T) < 0).any():
            return None
    return Wire(body)


def clipped(ends: Floats, box: Floats) -> Floats | None:
    """The part of a straight line that is in a box."""
    span = ends[1] - ends[0]
    crossings = np.sort((box - ends[0]) / np.where(span == 0, 1e-30, span), 0)
    first, last = max(crossings[0].max(), 0), min(crossings[1].min(), 1)
    return ends[0] + np.outer([first, last], span) if first < last else None
