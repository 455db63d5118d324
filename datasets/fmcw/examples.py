"""The examples of an FMCW recipe. Each draw is a recording, and each example one of its frames."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from ...sim.devices import Device
from ..recipes.recipe import Recipe
from .layout import Layout

if TYPE_CHECKING:
    import xarray as xr

CHECKED_RECORDINGS = 50

_layout = lru_cache(maxsize=4)(Layout)


def examples_per_recording(recipe: Recipe) -> int:
    return len(_layout(recipe).frames)


def check_recipe(recipe: Recipe) -> None:
    """Refuse a faulty recipe before anything is simulated."""
    layout = _layout(recipe)
    for recording in range(min(-(-recipe.count // len(layout.frames)), CHECKED_RECORDINGS)):
        with layout.drawn(recording):
            pass


def make_examples(recipe: Recipe, start: int, stop: int, gpu: Device | None = None) -> xr.Dataset:
    """Examples `start` to `stop`, on one thread."""
    import xarray as xr

    from .recording import axes, record_examples

    layout, parts = _layout(recipe), []
    each = len(layout.frames)
    for recording in range(start // each, -(-stop // each)):
        frames = layout.frames[max(start - recording * each, 0) : stop - recording * each]
        parts.append(record_examples(recipe, layout, recording, frames, gpu))
    examples = parts[0] if len(parts) == 1 else xr.concat(parts, "example")
    return examples.assign_coords(axes(layout.radar, layout.labels)).assign_attrs(kind="fmcw")
