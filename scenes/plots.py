"""Pictures of scenes."""

import io
import textwrap
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from .bodies import Floats, PermittivityMap
from .disk import FilePath, writing
from .errors import EcholithError
from .materials import Anisotropic, Material
from .scene import Scene
from .views import View, frame, outlines, paint, stations

if TYPE_CHECKING:
    from .fmcw import FmcwScene

Colour = tuple[float, float, float]
PICTURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
AXIS_LABELS = ("x (m)", "y (m)", "Depth (m)")
EARTHS = ("#d9d2c3", "#c9a66b", "#9db17c", "#c98268", "#a79ac0", "#e6cf7a", "#7fb3aa", "#d9a5b8", "#8a6f4d")
MAX_LEGEND_MATERIALS = 12
NAME_SIZE = (0.1, 0.025)  # the width and height that a name takes, as shares of the view's width
MAX_NAMES = 12
LETTERS_PER_INCH = 10


def plot_scene(scene: "Scene | FmcwScene") -> Figure:
    """A section of a 1D or 2D scene, three views of a 3D one, or the plan of an FMCW scene."""
    if not isinstance(scene, Scene):
        from .fmcw.plan import plot_plan

        return plot_scene(scene.fdtd) if scene.fdtd else plot_plan(scene)
    low, high = frame(scene)
    x, y, depth = high - low
    if scene.dimensions == 3:
        height = np.clip(8 * (depth + y) / (x + y), 3, 9) + 1.2
        figure = Figure(figsize=(9, height), layout="constrained")
        panels = figure.subplot_mosaic("10\n2.", width_ratios=[x, y], height_ratios=[depth, y])
    else:
        figure = Figure(figsize=(9, np.clip(8 * depth / x, 2, 7) + 1.8), layout="constrained")
        panels = figure.subplot_mosaic("1")
    colours: dict[Material | Anisotropic, Colour] = {}
    for along, axes in panels.items():
        view = View(low, high, int(along))
        _draw_materials(axes, scene, view, colours)
        markers = draw_stations(axes, scene, view)
        label_view(axes, view)
    _name_targets(panels["1"], scene)
    swatches = [
        Patch(facecolor=colour, edgecolor="0.3", label=_describe(medium))
        for medium, colour in colours.items()
    ]
    handles = [*swatches[:MAX_LEGEND_MATERIALS], *markers]
    legend = figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    add_title(figure, scene.title)
    return figure


def add_title(figure: Figure, title: str) -> None:
    """A user's text. Matplotlib's own wrapping would read what lies between two $ as a formula."""
    letters = round(LETTERS_PER_INCH * figure.get_figwidth())
    figure.suptitle(textwrap.fill(title, letters, max_lines=3), parse_math=False)


def check_picture(path: FilePath) -> None:
    if not str(path).lower().endswith(PICTURE_SUFFIXES):
        raise EcholithError(
            f"{path}: not a picture's suffix. End the name in one of {', '.join(PICTURE_SUFFIXES)}."
        )


def save_figure(figure: Figure, path: FilePath, overwrite: bool = False) -> None:
    """Write a picture in the format that the suffix names."""
    check_picture(path)
    with writing(path, overwrite) as draft:
        picture = io.BytesIO()  # The PDF writer does not pass a full disk on.
        figure.savefig(picture, format=draft.name.rpartition(".")[2].lower(), dpi=110)
        draft.write_bytes(picture.getbuffer())


def draw_stations(axes: Axes, scene: Scene, view: View) -> list[Artist]:
    """Mark the sources and receivers, and return the two marks for a legend."""
    sources, receivers = (places[:, view.axes].T for places in stations(scene))
    return [
        *axes.plot(*sources, "v", color="#d62728", markersize=6, label="transmitter"),
        *axes.plot(*receivers, "o", color="#1f4fb4", markersize=2.5, label="receiver"),
    ]


def span_of(centres: NDArray[Any]) -> tuple[float, float]:
    """The outer edges of evenly spaced pixels."""
    half = (centres[-1] - centres[0]) / (2 * max(len(centres) - 1, 1)) or 0.5
    return centres[0] - half, centres[-1] + half


def label_view(axes: Axes, view: View) -> None:
    left, right, bottom, top = view.extent
    axes.set(xlabel=AXIS_LABELS[view.axes[0]], ylabel=AXIS_LABELS[view.axes[1]], xlim=(left, right))
    axes.set_ylim((top, bottom) if view.along == 2 else (bottom, top))


def _draw_materials(
    axes: Axes, scene: Scene, view: View, colours: dict[Material | Anisotropic, Colour]
) -> None:
    """`colours` gains the materials that are seen here for the first time."""
    entries, media = paint(scene, view, 500 if scene.dimensions == 3 else 1000)
    unused = cycle(
        [to_rgb(name) for name in EARTHS if to_rgb(name) not in colours.values()] or [(0.7, 0.7, 0.7)]
    )
    shades = np.ones((len(media), 3))
    for entry in np.unique(entries):
        if media[entry] not in colours:
            colours[media[entry]] = _fixed_colour(media[entry]) or next(unused)
        shades[entry] = colours[media[entry]]
    image = shades[entries]
    for _, body in scene.bodies():
        if isinstance(body, PermittivityMap) and (medium := body.shells()[0][1]) in media:
            inside = entries == media.index(medium)
            permittivity, _ = body.at(*_places(view, entries.shape)[:, inside])
            share = (permittivity - 1) / (float(body.permittivity.values.max()) - 1 or 1)
            image[inside] = 1 - share[:, None] * (1 - image[inside])
    image[outlines(entries)] = 0.25
    axes.imshow(image, extent=view.extent)


def _places(view: View, shape: tuple[int, ...]) -> Floats:
    """(3, down, across): where the pixels are, on the middle plane of the view."""
    left, right, bottom, top = view.extent
    places = np.full((3, *shape), (view.low + view.high)[view.along] / 2)
    places[view.axes] = np.meshgrid(np.linspace(left, right, shape[1]), np.linspace(top, bottom, shape[0]))
    return places


def _fixed_colour(medium: Material | Anisotropic) -> Colour | None:
    if medium.metal:
        return to_rgb("#30343b")
    if medium.along(0).replace(name="") == Material():
        return to_rgb("white")
    return to_rgb("#5b9bd5") if medium.name.endswith("water") else None


def _describe(medium: Material | Anisotropic) -> str:
    if medium.metal or isinstance(medium, Anisotropic):
        return medium.name or ("metal" if medium.metal else "anisotropic")
    strengths = [pole.strength for pole in medium.debye] + [pole.strength for pole in medium.lorentz]
    static = medium.permittivity + sum(strengths)
    values = f"ε {static:.3g}" + (f", {medium.conductivity * 1e3:.3g} mS/m" if medium.conductivity else "")
    return f"{medium.name:.30} ({values})" if medium.name else values


def _name_targets(axes: Axes, scene: Scene) -> None:
    named = {body.name: body for _, body in scene.bodies() if body.name and body.role != "ground"}
    room = np.ptp(axes.get_xlim()) * np.array(NAME_SIZE)
    taken: list[tuple[float, float]] = []
    for name, body in list(named.items())[:MAX_NAMES]:
        low, high = body.bounds()
        spot = (low[0] + high[0]) / 2, high[2]
        if any((np.abs(np.subtract(spot, other)) < room).all() for other in taken):
            continue
        taken.append(spot)
        axes.annotate(
            name,
            spot,
            xytext=(0, -3),
            textcoords="offset points",
            ha="center",
            va="top",
            fontsize="small",
            parse_math=False,
        )
