"""A scene from above."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle, Wedge

from ..plots import add_title
from .placement import FIELD_OF_VIEW, Floats
from .room import Room
from .scene import FmcwScene
from .tracks import Tracks

COLOURS = {"walking": "#0072b2", "sitting": "#009e73", "standing": "#e69f00"}
MARKERS = {"walking": "o", "sitting": "s", "standing": "D"}
RADAR = "#d55e00"
TARGET = "target"
TRAIL_SECONDS = 10.0
MARGIN = 0.3


def plot_plan(scene: FmcwScene) -> Figure:
    """The room, and where everyone starts and goes in the first ten seconds."""
    figure = Figure(figsize=(7, 6), layout="constrained")
    axes = figure.add_subplot()
    trails = Tracks(scene).places(np.linspace(0, min(scene.duration, TRAIL_SECONDS), 300))
    draw_plan(axes, scene, trails)
    draw_targets(axes, scene, trails[::-1], 0.0)
    labelled = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    figure.legend(labelled.values(), labelled, loc="outside lower center", ncols=4, frameon=False)
    add_title(figure, scene.title)
    return figure


def draw_plan(axes: Axes, scene: FmcwScene, places: Floats) -> None:
    """What does not move, framed to hold the reflectors and the people's `places`, (..., x | y)."""
    mount = scene.mount[:2]
    if scene.room:
        corners = np.array([(0, 0), scene.room.size[:2]])
        _draw_room(axes, scene.room)
    else:
        reflectors = (_reflectors(scene, time) for time in (0, scene.duration))
        corners = np.vstack([mount - 1, mount + 1, *reflectors, places.reshape(-1, 2)])
    low, high = corners.min(axis=0), corners.max(axis=0)
    ahead, half = 90 - np.degrees(scene.radar.heading), np.degrees(FIELD_OF_VIEW)
    reach = 0.15 * float((high - low).max())
    axes.add_patch(Wedge(tuple(mount), reach, ahead - half, ahead + half, color=RADAR, alpha=0.2, lw=0))
    axes.plot(*mount, "^", color=RADAR, label="radar")
    low, high = low - MARGIN - reach / 10, high + MARGIN + reach / 10
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect="equal", xlabel="x (m)", ylabel="y (m)")


def draw_targets(axes: Axes, scene: FmcwScene, trails: Floats, time: float) -> list[Line2D]:
    """Replace those drawn before. `trails` is (time, person, x | y), and each person is marked at its end."""
    for line in _targets_on(axes):
        line.remove()
    for trail, person in zip(trails.swapaxes(0, 1), scene.people, strict=False):
        activity, colour = person.activity, COLOURS[person.activity]
        axes.plot(*trail.T, color=colour, linewidth=1, alpha=0.5, gid=TARGET)
        axes.plot(*trail[-1], MARKERS[activity], color=colour, markersize=7, label=activity, gid=TARGET)
    if scene.reflectors:
        axes.plot(*_reflectors(scene, time).T, "*", color="0.15", markersize=9, label="reflector", gid=TARGET)
    return _targets_on(axes)


def _targets_on(axes: Axes) -> list[Line2D]:
    return [line for line in axes.lines if line.get_gid() == TARGET]


def _reflectors(scene: FmcwScene, time: float) -> Floats:
    places = [(each.range + each.speed * time) * scene.bearing(each)[:2] for each in scene.reflectors]
    return scene.mount[:2] + np.reshape(places, (-1, 2))


def _draw_room(axes: Axes, room: Room) -> None:
    axes.add_patch(Rectangle((0, 0), room.size[0], room.size[1], fill=False, color="0.2", linewidth=2))
    for item in room.furniture:
        (x, y), (width, length, _) = item.position, item.size
        corner = (x - width / 2, y - length / 2)
        axes.add_patch(Rectangle(corner, width, length, facecolor="0.85", edgecolor="0.6", label="furniture"))
        turn = 90 * (length > width)
        axes.text(x, y, item.name, ha="center", va="center", fontsize=8, rotation=turn, parse_math=False)
    for fan in room.fans:
        axes.plot(*fan.position[:2], "1", color="#7b3294", markersize=12, markeredgewidth=2, label="fan")
    for curtain in room.curtains:
        axes.plot(*np.transpose([curtain.start, curtain.end]), "--", color="#cc79a7", label="curtain")
