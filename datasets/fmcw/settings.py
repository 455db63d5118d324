"""From a recording to a YAML scene or recipe that has its radar."""

import json
from pathlib import Path
from typing import Any

import xarray as xr

from ...scenes.disk import FilePath
from ...scenes.documents import Document, write_yaml
from ...scenes.errors import EcholithError
from ...scenes.files import FORMAT_VERSION, from_dict, load, locate
from ...scenes.fmcw import Radar, Reverberation
from ...scenes.plots import save_figure
from ...sim.running import simulate
from ..recipes.loading import load_recipe
from ..recipes.recipe import Recipe
from .calibration import calibrate_radar
from .examples import check_recipe
from .likeness import compare_frames, plot_likeness
from .reverberation import fit_reverberation

MOUNTING = ("position", "heading", "tilt")
TRIAL_SCENE = "office"
TRIAL_FRAMES = 240
LEVEL_SPREAD, TIME_SPREAD = 4.0, 1.25  # in dB, and as a factor


def calibrate_recording(
    frames: xr.Dataset,
    output: FilePath,
    scene: FilePath | None = None,
    recipe: FilePath | None = None,
    picture: FilePath | None = None,
    overwrite: bool = False,
    reverberation: bool = False,
) -> str:
    """Write `scene` or `recipe`, or else an empty scene, with the calibrated radar, and return a summary.

    The radar is then tried in an office, which `picture` shows beside the recording. With `reverberation`
    the recording is of one person, and the rooms of `scene` or `recipe` get the tail that follows them.
    """
    template, radar = _template(scene, recipe), calibrate_radar(frames)
    data = _fitted(template, radar)
    if reverberation and not isinstance(data.get("room"), dict):
        raise EcholithError("reverberation is a room's. Give one, with --scene office or --recipe people.")
    tail = fit_reverberation(frames, radar) if reverberation else None
    if tail:
        data["room"] = data["room"] | {"reverberation": _about(tail) if recipe else tail.model_dump()}
    if recipe is None:
        from_dict(data)
    else:
        check_recipe(Recipe(data))

    measured = frames.isel(frame=slice(TRIAL_FRAMES))
    simulated = try_radar(radar, measured.sizes["frame"])
    likeness, hardware = compare_frames(measured, simulated), radar.hardware
    assert hardware.low_pass is not None
    lines = [
        f"Noise:   {hardware.noise_counts:.3g} counts through a {hardware.low_pass.cutoff / 1e3:.0f} kHz "
        f"filter of order {hardware.low_pass.order}, and {hardware.converter_noise:.2g} at the converter",
        f"Leakage: {len(hardware.leakage) // radar.channels} paths in each channel",
        f"Match:   a simulated room is within {likeness.noise_floor:.1f} dB in noise floor, "
        f"and {likeness.leakage:.1f} dB in leakage",
    ]
    if tail:
        lines.append(
            f"Room:    reverberation of {tail.level:.1f} dB, which fades in {tail.time * 1e9:.1f} ns"
        )
    if picture is not None:
        save_figure(plot_likeness(measured, simulated), picture, overwrite)
    source = json.dumps(frames.attrs.get("source_file", "simulated frames"))
    write_yaml(data, output, overwrite, [f"Calibrated on {source}.", *lines])
    return "\n".join(lines)


def try_radar(radar: Radar, frames: int) -> xr.Dataset:
    """The office, less its fan, which would pass for noise, and its clutter, which may pass for leakage."""
    trial = _fitted(_template(TRIAL_SCENE), radar) | {"record": {"frames": frames}}
    trial["room"] |= {"fans": [], "clutter": 0}
    return simulate(from_dict(trial))


def _about(tail: Reverberation) -> dict[str, Any]:
    """A recipe's rooms differ, by about as much as fits to one room do."""
    return {
        "level": {"uniform": [tail.level - LEVEL_SPREAD, tail.level + LEVEL_SPREAD]},
        "time": {"log_uniform": [tail.time / TIME_SPREAD, tail.time * TIME_SPREAD]},
    }


def _template(scene: FilePath | None, recipe: FilePath | None = None) -> dict[str, Any]:
    if scene is not None and recipe is not None:
        raise EcholithError("give a scene or a recipe to calibrate, not both.")
    if recipe is not None:
        data = load_recipe(recipe).data
    elif scene is not None:
        data = Document(locate(scene)).data if load(scene).kind == "fmcw" else {}
    else:
        return {"version": FORMAT_VERSION, "kind": "fmcw"}
    if data.get("kind") != "fmcw" or data.get("fdtd"):
        raise EcholithError(
            f"{Path(recipe or scene or '')}: an FMCW recording calibrates a room's radar. "
            "Give one such as --scene office or --recipe people."
        )
    return data


def _fitted(template: dict[str, Any], radar: Radar) -> dict[str, Any]:
    """The radar goes where the template's own was mounted."""
    before = template.get("radar")
    mounting = {key: before[key] for key in MOUNTING if isinstance(before, dict) and key in before}
    return template | {"radar": radar.model_dump(mode="json", exclude=set(MOUNTING)) | mounting}
