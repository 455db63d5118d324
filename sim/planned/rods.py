"""Thin metal cylinders in 3D, as wires."""

import math
from collections.abc import Callable

import numpy as np

from ...scenes.bodies import Cylinder
from ...scenes.constants import EPSILON_0, MU_0
from ..fdtd.coefficients import profile_of
from ..fdtd.problem import Floats, Mesh, Stretch
from .forms import clipped
from .lines import Line
from .wires import Network, in_cells, segment_count, wire

THIN_RADIUS = 0.7  # cells, up to which the first term in the angle is the last that counts
DAMPING = 1.5  # of a slanting wire, as a share of the absorber's own rate


def rod(body: Cylinder, mesh: Mesh, stretch: Callable[[int, Floats], Stretch]) -> Line | None:
    """The absorber stretches a wire that runs squarely into it. One that enters at a slant is damped too."""
    radius, last = body.radius / mesh.cell[2], np.array(mesh.nodes) - 1
    ends = clipped(in_cells([body.start, body.end], mesh), np.outer([0, 1], last))
    if ends is None:
        return None
    count = segment_count(math.dist(*ends))
    points, highest = np.linspace(ends[0], ends[1], count + 1), 1 if radius < THIN_RADIUS else 2
    line = wire(Network(points, np.add.outer(np.arange(count), np.arange(2)), radius, highest), mesh)

    places = np.repeat(np.vstack([(points[1:] + points[:-1]) / 2, points]), 2 * highest + 1, 0)
    # The layers are alike, so only the distance to the nearest wall counts.
    inside = np.minimum(places, last - places).min(1)
    layer = stretch(int(last.argmax()), np.array([inside, inside]))
    filters = profile_of([layer], 1, len(places), mesh.time_step)[:, 0, 0]
    slant = 0 if any(map(body.is_uniform_along, range(3))) else DAMPING
    resistances = slant * layer.sigma[0] / EPSILON_0 * MU_0 * mesh.cell[2] * line.conductor.inductances
    # An end on the wall is joined to it.
    free = inside[-len(line.nodes) :] > 1e-6
    return line._replace(
        elastance=line.elastance.multiply(free),
        resistances=resistances,
        stretches=(filters, filters[-len(free) :]),
    )
