"""What a recipe will give and cost, before its corpus is made."""

from __future__ import annotations

import math
import re
import warnings
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from ..scenes.constants import LIGHT_SPEED
from ..scenes.disk import FilePath, read_text
from ..scenes.errors import EcholithWarning
from ..scenes.files import RECIPE_KEYS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..scenes.scene import Scene
    from .recipes import Recipe

SAMPLED, COUNTED, DRAWN = 24, 10_000, (4, 8)
UNHEARD_SHARE = 0.2


def is_recipe(name_or_path: FilePath) -> bool:
    """Whether it is a built-in recipe's name, or a YAML file with a key that only recipes have."""
    path = Path(name_or_path)
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        from ..scenes.documents import Document

        # The search spares most scenes a second parse.
        suspect = re.search(f"({'|'.join(RECIPE_KEYS)})[\"' ]*:", read_text(path))
        return bool(suspect and Document(path).data.keys() & set(RECIPE_KEYS))
    if path.suffix or path.exists():
        return False
    from .recipes.loading import builtin_recipes

    return str(name_or_path) in builtin_recipes()


def describe_recipe(name_or_path: FilePath) -> str:
    """Check a recipe, and say where its file is, what its corpus holds, and roughly what that costs."""
    from .. import sim
    from ..scenes.memory import readable_size
    from .labels.layout import layout_of
    from .recipes import load_recipe

    recipe = load_recipe(name_or_path)
    counted = min(recipe.count, COUNTED)
    classes, splits = (
        ", ".join(f"{name} {round(n * recipe.count / counted)}" for name, n in Counter(names).items())
        for names in zip(*map(recipe.assignment, range(counted)), strict=True)
    )
    lines = [f"File:    {recipe.source}", f"Classes: {classes}", f"Splits:  {splits}"]
    if recipe.kind == "fmcw":
        return "\n".join(lines)
    warn_of_unheard_classes(recipe)
    layout = layout_of(recipe)
    scenes = [layout.fitted(recipe.draw(index).scene) for index in range(min(recipe.count, SAMPLED))]
    echoes = recipe.labels.get("echoes", True)
    seconds = sum(
        sim.check(scene).seconds * (2 + echoes * sum(target.role == "target" for target in scene.targets))
        for scene in scenes
    )
    minutes, shape = seconds / len(scenes) * recipe.count / 60, (*layout.survey.values(), layout.samples)
    amount, unit = (minutes, "min") if minutes < 120 else (minutes / 60, "hours")
    return "\n".join(
        [
            *lines,
            f"Signals: {' x '.join(map(str, shape))} samples each, "
            f"{readable_size(12 * math.prod(shape) * recipe.count)} in all",
            f"Time:    roughly {float(f'{amount:.1g}'):g} {unit} on one core",
        ]
    )


def warn_of_unheard_classes(recipe: Recipe) -> None:
    """Name the classes whose own targets often lie too deep for the record, so that they cannot be learnt."""
    draws = [recipe.draw(index) for index in range(min(recipe.count, SAMPLED * min(len(recipe.classes), 8)))]
    drawn, unheard = Counter(d.label for d in draws), Counter(d.label for d in draws if _too_deep(d.scene))
    shares = [
        f"{name} ({n / drawn[name]:.0%})" for name, n in unheard.items() if n > UNHEARD_SHARE * drawn[name]
    ]
    if shares:
        warnings.warn(
            f"a target's echo comes after the record ends in examples of {', '.join(shares)}. "
            "Lengthen record.window, or draw shallower targets.",
            EcholithWarning,
            stacklevel=2,
        )


def _too_deep(scene: Scene) -> bool:
    """Whether the middle of a target's echo, straight down and up, is due after the record's end."""
    from .labels.envelopes import pulse_extent

    sent = sum(pulse_extent(scene.shot(0).sources[0].pulse())) / 2
    sent += scene.instrument.time_zero if scene.instrument else 0
    tops = [b.bounds()[0][2] for target in scene.targets if target.role == "target" for b in target.bodies()]
    left, way = max([0, *tops]), 0.0
    for layer in scene.ground:
        crossed = min(left, layer.thickness or left)
        left, way = left - crossed, way + crossed * math.sqrt(layer.material.along(1).permittivity)
    return bool(tops) and sent + 2 * way / LIGHT_SPEED > scene.record.window


def plot_recipe(name_or_path: FilePath) -> Figure:
    """Simulate the first few examples, and draw them as a corpus is drawn."""
    from .corpus.plots import plot_corpus
    from .examples import make_examples
    from .recipes import load_recipe

    recipe = load_recipe(name_or_path)
    count = min(recipe.count, max(DRAWN[0], min(len(recipe.classes), DRAWN[1])))
    examples = make_examples(recipe, 0, count)
    return plot_corpus(
        examples.assign_attrs(name=recipe.name, kind=recipe.kind, classes=list(recipe.classes))
    )
