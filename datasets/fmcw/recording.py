"""One recording's images and labels."""

from typing import Any

import numpy as np
import xarray as xr

from ...scenes.fmcw import FmcwScene, Radar
from ...scenes.fmcw.people import ACTIVITIES
from ...scenes.fmcw.tracks import Tracks
from ...sim.devices import Device
from ...sim.fmcw.body import CHEST, UP, rest_points
from ...sim.fmcw.signals import fmcw_dataset
from ...sim.fmcw.synthesis import Scattering, Synthesiser
from ..examples import describe_draws
from ..recipes.recipe import Recipe
from .captions import caption
from .layout import Labels, Layout
from .processing import antenna_rows
from .spectra import Array, chirp_means, decibels, doppler_spectra, phase_steps, power, range_spectra

IMAGES = ("example", "image", "doppler", "range")
PER_PERSON = ("example", "person")


def axes(radar: Radar, labels: Labels) -> dict[str, Any]:
    bins = np.arange(radar.samples if radar.iq else radar.samples // 2)
    speeds = (np.arange(radar.chirps) - radar.chirps // 2) * radar.speed_resolution
    planes = ["", *(f"_{plane}" for plane in _rows(radar, labels))]
    return {
        "image": np.array([name + plane for plane in planes for name in ("macro", "micro")], object),
        "doppler": ("doppler", speeds, {"units": "m/s"}),
        "micro_speed": ("doppler", speeds * radar.repetition / radar.frame_interval, {"units": "m/s"}),
        "range": ("range", bins * radar.range_resolution, {"units": "m"}),
        "axis": np.array(["x", "y"], object),
    }


def record_examples(
    recipe: Recipe, layout: Layout, recording: int, frames: range, gpu: Device | None
) -> xr.Dataset:
    with layout.drawn(recording) as draw:
        scene: FmcwScene = draw.scene
    field, clipped, raw = _images(scene, frames, layout.labels, gpu)
    ideal = _images(scene.ideal(), frames, layout.labels.replace(raw=False), gpu)[0]
    activities = [person.activity for person in scene.people]
    counts = {"recording": recording, "room": layout.room(recording), "people_count": len(activities)}
    counts |= {name: activities.count(name) for name in ACTIVITIES}
    shared = describe_draws(recipe, [draw]) | {name: ("example", [count]) for name, count in counts.items()}
    shared["caption"] = ("example", np.array([caption(scene)], object))
    variables = {
        name: (dimension, np.repeat(value, len(frames)), *attrs)
        for name, (dimension, value, *attrs) in shared.items()
    }
    times = np.array(frames) * scene.radar.frame_interval
    units = {"units": "dB, and rad for the phases" if layout.labels.phases else "dB"}
    variables |= {
        "field": (IMAGES, field, units),
        "ideal": (IMAGES, ideal, units),
        "frame": ("example", np.array(frames)),
        "time": ("example", times, {"units": "s"}),
        "clipped_share": ("example", clipped),
    }
    if layout.labels.raw:
        variables["raw"] = (("example", "receiver", "chirp", "sample"), np.array(raw), {"units": "counts"})
    return xr.Dataset(variables | _people(scene, times + scene.radar.burst / 2, layout.people))


def _images(
    scene: FmcwScene, frames: range, labels: Labels, gpu: Device | None
) -> tuple[Array, Array, list[Array]]:
    """The images of these frames, their clipped shares, and if asked their samples."""
    synthesiser, chirps = Synthesiser(scene, Scattering(scene, gpu)), scene.radar.chirps
    downward, needed = scene.radar.sweep == "down", range(frames[0] + 1 - chirps, frames[-1] + 1)
    means, macro, clipped, raw = [], [], [], []
    antennas = _rows(scene.radar, labels).values()

    def views(rows: Array) -> list[Array]:
        spectra = doppler_spectra(rows)
        levels = decibels(power(spectra).mean(axis=0), labels.floor)
        return [levels, *(phase_steps(spectra, row) for row in antennas)]

    for frame, (samples, count) in zip(needed, synthesiser.frames(needed), strict=True):
        means.append(chirp_means(samples))
        if frame in frames:
            macro.append(views(range_spectra(samples, downward)))
            clipped.append(count / samples.view(np.float32).size)
            raw += [samples] * labels.raw
    rows = range_spectra(np.stack(means, axis=1), downward)
    micro = [views(rows[:, frame - frames[0] :][:, :chirps]) for frame in frames]
    images: Array = np.stack([macro, micro], axis=2)
    return images.reshape(len(frames), -1, *images.shape[-2:]), np.array(clipped), raw


def _rows(radar: Radar, labels: Labels) -> dict[str, Array]:
    if not labels.phases:
        return {}
    return antenna_rows(fmcw_dataset(np.zeros((1, radar.channels, radar.chirps, radar.samples)), radar))


def _people(scene: FmcwScene, times: Array, slots: int) -> dict[str, Any]:
    """Where each chest is, and how fast it recedes. Slots beyond the last person are NaN, or empty text."""
    people, tracks, instant = scene.people, Tracks(scene), 1e-3
    rise = np.array([rest_points(person)[CHEST, UP] for person in people]) - scene.mount[2]

    def ranges(at: Array) -> Array:
        return np.asarray(np.hypot(np.linalg.norm(tracks.places(at) - scene.mount[:2], axis=-1), rise))

    def padded(values: Any, absent: Any = np.nan, *more: int) -> Array:
        table = np.full((len(times), slots, *more), absent, object if absent == "" else float)
        table[:, : len(people)] = values
        return table

    return {
        "track": ((*PER_PERSON, "axis"), padded(tracks.places(times), np.nan, 2), {"units": "m"}),
        "activity": (PER_PERSON, padded([person.activity for person in people], "")),
        "person_range": (PER_PERSON, padded(ranges(times)), {"units": "m"}),
        "person_speed": (
            PER_PERSON,
            padded((ranges(times + instant) - ranges(times)) / instant),
            {"units": "m/s"},
        ),
        "breathing_rate": (
            PER_PERSON,
            padded([person.breathing.frequency for person in people]),
            {"units": "Hz"},
        ),
    }
