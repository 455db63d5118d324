"""A calibration as a YAML scene or recipe."""

import json
import math
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from ...scenes.disk import FilePath, read_text, writing
from ...scenes.documents import Document
from ...scenes.errors import EcholithError
from ...scenes.files import FORMAT_VERSION, is_gprmax_input, locate, opened
from ...scenes.scene import Scene
from ...scenes.spelling import plain
from ...sim.instrument import noise_shape
from ..previews import warn_of_unheard_classes
from ..recipes import Recipe, load_recipe
from .calibrate import Calibration
from .layout import laid_out

# What a survey says nothing about, so that a template's own values stay.
UNMEASURED = {
    "antenna": ("channels",),
    "record": ("snapshots",),
    "instrument": ("bounce", "bounce_length", "position_jitter"),
}
DIGITS = {"antenna": 6, "instrument": 3}
FULL_DIGITS = 9
# A network gains nothing from more, and its time grows with them.
SAMPLES_PER_PERIOD = 16
UNITS = {
    (1e6, " MHz"): ("frequency", "noise_band"),
    (1e-9, " ns"): ("window", "delay", "time_zero"),
    (1e-12, " ps"): ("interval", "time_jitter"),
    (1e-3, " mm"): ("offset", "height", "step", "cover", "diameter", "spacing"),
    (1e-2, "%"): ("noise", "drift", "gain_jitter"),
}


class Template(NamedTuple):
    """A scene or a recipe that is to be calibrated. Its `text` lends the result its layout and comments."""

    data: Mapping[str, Any]
    text: str = ""
    is_recipe: bool = False


def load_template(scene: FilePath | None = None, recipe: FilePath | None = None) -> Template | None:
    """From a file, or a built-in one by name."""
    if scene is not None and recipe is not None:
        raise EcholithError("give a scene or a recipe to calibrate, not both.")
    if recipe is not None:
        loaded = load_recipe(recipe)
        _check_antenna(loaded.draw(0).scene, recipe)
        # Without its name, so that the new recipe's corpus is not taken for the old one's.
        data = {key: value for key, value in loaded.data.items() if key != "name"}
        return Template(data, read_text(loaded.source or recipe), is_recipe=True)
    if scene is None:
        return None
    if is_gprmax_input(scene):
        raise EcholithError(f"{scene}: a gprMax model keeps its own source and grid. Give a YAML scene.")
    with opened(scene) as example:
        _check_antenna(example, scene)
    return Template(Document(locate(scene)).data, read_text(locate(scene)))


def _check_antenna(scene: object, path: FilePath) -> None:
    if not isinstance(scene, Scene) or scene.antenna is None or scene.dimensions == 1:
        raise EcholithError(f"{path}: calibration needs a 2D or 3D GPR scene with an antenna. Give another.")


def calibrated_settings(calibration: Calibration, template: Template | None = None) -> dict[str, Any]:
    """The calibrated scene as plain data, or else `template` with its antenna, record and instrument."""
    scene = _thinned(calibration) if template and template.is_recipe else calibration.scene
    dump = scene.model_dump(mode="json", exclude_defaults=True)
    dump["survey"] = {"kind": scene.survey.kind} | dump.get("survey", {})
    for target, written in zip(scene.targets, dump.get("targets", ()), strict=True):
        written["kind"] = target.kind
    own = {key: _readable(value, DIGITS.get(key, FULL_DIGITS)) for key, value in dump.items()}
    head: dict[str, Any] = {"version": FORMAT_VERSION}
    if template is None:
        return head | {"dimensions": scene.dimensions} | own
    data = head | dict(template.data)
    if data.get("dimensions", 2) != scene.dimensions:
        raise EcholithError(
            f"the pulse was fitted in {scene.dimensions}D, and the template has dimensions: "
            f"{data.get('dimensions', 2)}. Make the two agree."
        )
    for section, keys in UNMEASURED.items():
        before = data.get(section) or {}
        data[section] = own[section] | {key: before[key] for key in keys if key in before}
    # A recipe may size other things by its frequency, and lists it among each example's parameters.
    if "frequency" in data.get("variables", {}):
        data["variables"] = data["variables"] | {"frequency": data["antenna"]["frequency"]}
        data["antenna"]["frequency"] = "= frequency"
    if "description" in data:
        data["description"] = f"For the antenna of {calibration.source}. Adapted from: {data['description']}"
    return data


def save_calibration(
    calibration: Calibration, path: FilePath, template: Template | None = None, overwrite: bool = False
) -> None:
    """Write `calibrated_settings` as YAML, under a comment on where they came from."""
    origin = f"Calibrated on {json.dumps(calibration.source)} by Echolith {version('echolith')}."
    comments = "".join(f"# {line}\n" for line in [origin, *calibration.summary().splitlines()])
    data = calibrated_settings(calibration, template)
    if template and template.is_recipe:
        warn_of_unheard_classes(Recipe(data))
    with writing(path, overwrite) as draft:
        draft.write_text(comments + laid_out(data, plain(template.text) if template else ""), "utf-8")


def _thinned(calibration: Calibration) -> Scene:
    """With fewer samples if there are far more than the pulse needs, and the noise that those keep."""
    scene, wave = calibration.scene, calibration.wave
    instrument, samples = scene.instrument, len(wave.stack)
    assert instrument is not None
    kept = math.ceil(samples / max(1, int(1 / (wave.frequency * wave.interval * SAMPLES_PER_PERIOD))))
    power = noise_shape(samples, wave.interval, instrument) ** 2
    noise = instrument.noise * np.sqrt(power[: kept // 2 + 1].sum() / power.sum())
    return scene.replace(
        record=scene.record.replace(samples=kept), instrument=instrument.replace(noise=noise)
    )


def _readable(value: Any, digits: int, key: str = "") -> Any:
    """Rounded, and in the units that people write."""
    if isinstance(value, dict):
        first = sorted(value, key=lambda name: name != "kind")
        return {name: _readable(value[name], digits, name) for name in first}
    if isinstance(value, list):
        return [_readable(item, digits, key) for item in value]
    if not isinstance(value, float):
        return value
    for (scale, unit), keys in UNITS.items():
        if key in keys:
            return f"{value / scale:.{digits}g}{unit}"
    return float(f"{value:.{digits}g}")
