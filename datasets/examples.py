"""Simulate a range of a recipe's examples into one Dataset."""

from __future__ import annotations

from dataclasses import replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from .. import sim
from ..scenes.errors import EcholithError
from ..scenes.scene import Scene
from ..sim.devices import Device, open_device
from ..sim.recording import UNITS as FIELD_UNITS
from .labels.layout import Layout, layout_of
from .labels.variables import UNITS, Variables, label_coordinates, label_example
from .recipes.recipe import Draw, Recipe

if TYPE_CHECKING:
    import xarray as xr

CHECKED_DRAWS = 100
SIGNALS = ("field", "ideal", "clean")


def check_recipe(recipe: Recipe) -> None:
    """Refuse a faulty recipe before anything is simulated."""
    if recipe.kind == "fmcw":
        import_module(".fmcw.examples", __package__).check_recipe(recipe)
        return
    layout = layout_of(recipe)
    for probe in recipe.probes():
        with probe as scene:
            sim.check(layout.fitted(scene))
    for index in range(min(recipe.count, CHECKED_DRAWS)):
        with recipe.drawn(index) as draw:
            layout.fitted(draw.scene)


def make_examples(
    recipe: Recipe, start: int, stop: int, engine: str = "native", device: str = "cpu"
) -> xr.Dataset:
    """Examples `start` to `stop`, on one thread. Only the size of `example` depends on the range."""
    import xarray as xr

    if not 0 <= start < stop:
        raise EcholithError(f"there are no examples from {start} to {stop}. Give 0 <= start < stop.")
    gpu = open_device(device, engine)
    if recipe.kind == "fmcw":
        if engine != "native":
            raise EcholithError(f"{engine} simulates GPR only, and this recipe is FMCW. Leave --engine out.")
        fmcw = import_module(".fmcw.examples", __package__)
        examples: xr.Dataset = fmcw.make_examples(recipe, start, stop, gpu)
        return examples

    layout, indices = layout_of(recipe), range(start, stop)

    def make(index: int, device: str | Device) -> tuple[Draw, Variables]:
        with recipe.drawn(index) as draw:
            fitted = replace(draw, scene=layout.fitted(draw.scene))
            return fitted, _example(fitted.scene, layout, engine, device)

    if gpu:
        from ..sim.cuda.gathering import gathered

        made = gathered(gpu, make, indices)
    else:
        made = [make(index, device) for index in indices]
    draws, rows = [draw for draw, _ in made], [row for _, row in made]

    shot = draws[0].scene.shot(0)
    component = (*shot.receivers[0].components, shot.sources[0].component)[0]
    units = UNITS | dict.fromkeys(SIGNALS, FIELD_UNITS[component[0]]) | {"sample_interval": "s"}
    variables = {
        name: (
            ("example", *axes),
            np.stack([row[name][1] for row in rows]),
            {"units": units[name]} if name in units else {},
        )
        for name, (axes, _) in rows[0].items()
    }
    coordinates = label_coordinates(layout)
    if layout.window:
        coordinates["time"] = (
            "time",
            np.arange(layout.samples) * (layout.window / layout.samples),
            {"units": "s"},
        )
    return xr.Dataset(variables | describe_draws(recipe, draws), coordinates, {"kind": "gpr"})


def _example(scene: Scene, layout: Layout, engine: str, device: str | Device) -> Variables:
    interval, instrument = scene.record.window / layout.samples, scene.active_instrument()

    def without_electronics(variant: Scene) -> Scene:
        return variant.model_copy(update={"instrument": instrument and instrument.motion()})

    def simulate(variant: Scene) -> NDArray[np.float32]:
        """Its signal as the antenna delivers it, before the electronics."""
        signal = sim.record(without_electronics(variant), threads=1, engine=engine, device=device).signal
        return signal.astype(np.float32).reshape(*layout.survey.values(), -1)

    def stored(signal: NDArray[Any]) -> NDArray[Any]:
        return sim.apply_instrument(signal, interval, instrument, scene.seed) if instrument else signal

    def first_receiver(signal: NDArray[Any]) -> NDArray[Any]:
        return signal[..., 0, :] if "receiver" in layout.survey else signal

    clean = simulate(scene)
    if instrument and instrument.reference is None:  # Pinned, so that a difference of signals holds no noise.
        instrument = instrument.replace(reference=float(np.abs(clean).max()) or 1.0)
    ideal = clean if without_electronics(scene).is_ideal() else simulate(scene.ideal())
    signals = {"field": stored(clean), "ideal": ideal, "clean": clean}
    variables: Variables = {name: ((*layout.survey, "time"), signal) for name, signal in signals.items()}
    if not layout.window:
        variables["sample_interval"] = ((), np.array(interval))
    return variables | label_example(
        scene,
        layout,
        first_receiver(signals["field"]),
        lambda variant: first_receiver(stored(simulate(variant))),
    )


def describe_draws(recipe: Recipe, draws: list[Draw]) -> dict[str, Any]:
    """`label`, `split`, `scene` and the true parameters as variables along `example`, for any scene."""
    texts = {
        "label": [draw.label for draw in draws],
        "split": [draw.split for draw in draws],
        "scene": [draw.scene.model_dump_json() for draw in draws],
    }
    variables: dict[str, Any] = {name: ("example", np.array(text, object)) for name, text in texts.items()}
    for name, parameter in recipe.parameters.items():
        absent, dtype = (np.nan, float) if parameter.is_number else ("", object)
        values = np.array([draw.parameters.get(name, absent) for draw in draws], dtype)
        attrs = {"role": "parameter"} | ({"units": parameter.units} if parameter.units else {})
        variables[name] = ("example", values, attrs)
    return variables
