"""Run an FMCW scene."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...scenes.errors import EcholithWarning
from ...scenes.fmcw import FmcwScene
from ...scenes.fmcw.tracks import Tracks
from ...scenes.progress import progress_bar
from ..devices import Device
from ..fdtd.team import Team, available_cores
from .estimate import check_memory
from .signals import fmcw_dataset
from .synthesis import Scattering, Synthesiser

if TYPE_CHECKING:
    import xarray as xr

NOTICEABLE_CLIPPING = 1e-3


def simulate(
    scene: FmcwScene, threads: int | None = None, progress: bool = False, gpu: Device | None = None
) -> xr.Dataset:
    """`signal(frame, receiver, chirp, sample)` in counts, and each person's `track`."""
    check_memory(scene)
    threads = threads or available_cores()
    extras: dict[str, Any] = {}
    if scene.fdtd:
        from .ground import Ground

        ground = Ground(scene, threads, progress, gpu)
        synthesiser = Synthesiser(scene, ground)
        places = np.resize(ground.places, (scene.frames, 3))
        extras = {name: ("frame", places[:, axis], {"units": "m"}) for axis, name in enumerate("xy")}
    else:
        synthesiser = Synthesiser(scene, Scattering(scene, gpu))
    signal = np.empty((scene.frames, *synthesiser.receiver.shape), synthesiser.receiver.dtype)
    clipped, blocks = np.zeros(scene.frames), synthesiser.blocks(range(scene.frames))

    def fill(index: int) -> None:
        for frame, made in zip(blocks[index], synthesiser.frames(blocks[index]), strict=True):
            signal[frame], clipped[frame] = made
        bar.update(len(blocks[index]))

    with progress_bar(progress, total=scene.frames, unit="frame") as bar:
        Team().share(fill, len(blocks), threads)
    share = float(clipped.sum()) / signal.view(np.float32).size
    if share > NOTICEABLE_CLIPPING:
        warnings.warn(
            f"{share:.1%} of the samples are clipped. If that is not meant, lower radar.power or "
            "radar.hardware.noise_counts, or raise radar.hardware.bits.",
            EcholithWarning,
            stacklevel=2,
        )
    attrs = {"scene": scene.model_dump_json(), "seed": scene.seed, "clipped_share": share}
    dataset = fmcw_dataset(signal, scene.radar, attrs).assign_coords(extras)
    if scene.people and "targets" not in scene.without:
        dataset["track"] = (("frame", "person", "axis"), places_by_frame(scene), {"units": "m"})
        activities = np.array([person.activity for person in scene.people], object)
        dataset = dataset.assign_coords(activity=("person", activities), axis=np.array(["x", "y"], object))
    return dataset


def places_by_frame(scene: FmcwScene) -> NDArray[np.float64]:
    """(frame, person, x | y), at the middle of each frame."""
    return Tracks(scene).places(np.arange(scene.frames) * scene.radar.frame_interval + scene.radar.burst / 2)
