"""The range-Doppler images as a film, beside the room's plan."""

import numpy as np
import xarray as xr
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from ...scenes.disk import FilePath
from ...scenes.films import save_film
from ...scenes.fmcw.plan import draw_plan
from .panels import colour_limits, draw_frame, draw_image, finish, scene_of, tracks_of
from .processing import range_doppler

MAX_PICTURES = 150
FASTEST = 25  # pictures a second


def animate_frames(frames: xr.Dataset, path: FilePath, overwrite: bool = False) -> None:
    """Write a GIF. A long recording is thinned to 150 pictures, and plays faster than it happened."""
    images, scene = range_doppler(frames), scene_of(frames)
    count = len(images) + bool(scene)
    figure = Figure(figsize=(3.8 * count, 3.4), dpi=70, layout="constrained")
    panels = iter(figure.subplots(1, count, squeeze=False)[0])
    if scene:
        plan = next(panels)
        draw_plan(plan, scene, tracks_of(frames))
    meshes = {}
    for (name, levels), axes in zip(images.items(), panels, strict=True):
        meshes[name] = draw_image(axes, levels[0], name == "micro", colour_limits(levels.values))
        finish(meshes[name], f"{str(name).capitalize()} image")
    clock = figure.suptitle("0 s")
    times = images["time"].values

    def show(frame: int) -> list[Artist]:
        for name, mesh in meshes.items():
            mesh.set_array(images[name].values[frame])
        clock.set_text(f"{times[frame]:.1f} s")
        return [*meshes.values(), clock, *(draw_frame(plan, scene, frames, frame) if scene else ())]

    interval = abs(times[1] - times[0]) if len(times) > 1 else 1
    pictures = range(0, len(times), -(-len(times) // MAX_PICTURES))
    save_film(figure, show, pictures, round(1 / np.clip(interval, 1 / FASTEST, 1)), path, overwrite)
