"""An animated picture of the wave."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.colors import AsinhNorm
from matplotlib.figure import Figure

from ..scenes.disk import FilePath
from ..scenes.errors import EcholithError
from ..scenes.files import from_json
from ..scenes.films import save_film
from ..scenes.plots import draw_stations, label_view
from ..scenes.scene import Scene
from ..scenes.views import View, outlines, paint
from .recording import UNITS
from .snapshots import one_shot, snapshots

FRAMES_PER_SECOND = 10
LINEAR_SHARE = 0.03  # of the peak. Above it the colours go by decibels, so that echoes show.


def animate(signals: xr.Dataset, path: FilePath, trace: int | None = None, overwrite: bool = False) -> None:
    """Write a GIF of the recorded component over the scene's outlines, in the plane of the first source."""
    fields = snapshots(signals, trace)
    whole = from_json(signals.attrs["scene"]) if "scene" in signals.attrs else None
    if not isinstance(whole, Scene):
        raise EcholithError("These snapshots have lost their scene. Simulate it again.")
    scene = one_shot(whole, trace)
    component = signals.attrs["component"] if signals.attrs["component"] in fields else next(iter(fields))
    y = scene.shot(0).sources[0].y
    field = fields[component].sel(grid_y=y, method="nearest")
    x, depth = field["grid_x"].values, field["grid_depth"].values
    half_width = np.ptp(depth) / 6 if len(x) == 1 else 0.0
    view = View(np.array([x[0] - half_width, y, depth[0]]), np.array([x[-1] + half_width, y, depth[-1]]))
    width, _, height = view.high - view.low

    figure = Figure(figsize=(7, np.clip(5.3 * height / width, 1.5, 6) + 0.9), dpi=80, layout="constrained")
    axes = figure.add_subplot()
    peak = float(np.percentile(np.abs(field.values).max(axis=(1, 2)), 80)) or 1.0
    norm = AsinhNorm(LINEAR_SHARE * peak, -peak, peak)
    image = axes.imshow(
        field.values[0].T, cmap="RdBu_r", norm=norm, extent=view.extent, interpolation="bicubic"
    )
    edges = outlines(paint(scene, view, 500).entries)
    axes.imshow(edges[..., None] * np.array([0, 0, 0, 0.8]), extent=view.extent)
    draw_stations(axes, scene, view)
    label_view(axes, view)
    ticks = 10 ** np.floor(np.log10(peak)) * np.array([-1, -0.1, 0, 0.1, 1])
    ticks = ticks[(ticks == 0) | (np.abs(ticks) > LINEAR_SHARE * peak)]
    figure.colorbar(image, label=f"{component} ({UNITS[component[0]]})", shrink=0.8, ticks=ticks, format="%g")
    title = axes.set_title(" ", y=1)
    times, values = field["snapshot"].values, field.values

    def show(index: int) -> list[Artist]:
        image.set_data(values[index].T)
        title.set_text(f"{times[index] * 1e9:.2f} ns")
        return [image, title]

    save_film(figure, show, range(len(times)), FRAMES_PER_SECOND, path, overwrite)
