"""The panels that FMCW pictures are made of."""

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.lines import Line2D

from ...scenes.files import from_json
from ...scenes.fmcw import FmcwScene
from ...scenes.fmcw.plan import draw_targets
from ...scenes.plots import span_of
from .spectra import Array

DYNAMIC_RANGE = 70.0  # dB
TRAIL_FRAMES = 20
Limits = tuple[float, float]


def scene_of(data: xr.Dataset) -> FmcwScene | None:
    """The scene of simulated frames, if it has a plan."""
    scene = from_json(data.attrs["scene"]) if "scene" in data.attrs else None
    return scene if isinstance(scene, FmcwScene) and not scene.fdtd else None


def colour_limits(levels: Array) -> Limits:
    """From the noise, or failing that a fixed depth, up to the peak."""
    levels = levels[np.isfinite(levels)]
    peak = float(levels.max())
    return min(max(float(np.percentile(levels, 20)), peak - DYNAMIC_RANGE), peak - 10), peak


def draw_levels(axes: Axes, x: Array, y: Array, levels: Array, limits: Limits | None = None) -> QuadMesh:
    """`levels` is (y, x), in dB."""
    low, high = limits or colour_limits(levels)
    x, y = (np.linspace(*span_of(centres), len(centres) + 1) for centres in (x, y))
    return axes.pcolormesh(x, y, levels, vmin=low, vmax=high, cmap="magma", rasterized=True)


def draw_image(axes: Axes, image: xr.DataArray, micro: bool, limits: Limits | None = None) -> QuadMesh:
    speeds = 1e3 * image["micro_speed"].values if micro else image["doppler"].values
    axes.set(xlabel="Range (m)", ylabel=f"Speed ({'mm/s' if micro else 'm/s'})")
    return draw_levels(axes, image["range"].values, speeds, image.values, limits)


def draw_spectrogram(axes: Axes, speeds: xr.DataArray, limits: Limits | None = None) -> QuadMesh:
    axes.set(xlabel="Time (s)", ylabel="Speed (m/s)")
    return draw_levels(axes, speeds["time"].values, speeds["doppler"].values, speeds.values.T, limits)


def finish(mesh: QuadMesh, title: str) -> None:
    """Give a panel its title and its scale."""
    axes = mesh.axes
    assert isinstance(axes, Axes)
    axes.set_title(title, fontsize="medium")
    axes.figure.colorbar(mesh, ax=axes, pad=0.02).ax.set_title("dB", fontsize="small")


def tracks_of(frames: xr.Dataset) -> Array:
    """(frame, person, x | y)."""
    count = frames["time"].size
    return frames["track"].values.reshape(count, -1, 2) if "track" in frames else np.empty((count, 0, 2))


def draw_frame(axes: Axes, scene: FmcwScene, frames: xr.Dataset, frame: int) -> list[Line2D]:
    """On a plan, show the people and reflectors as they are in one frame."""
    trails = tracks_of(frames)[max(frame - TRAIL_FRAMES, 0) : frame + 1]
    return draw_targets(axes, scene, trails, float(np.atleast_1d(frames["time"])[frame]))
