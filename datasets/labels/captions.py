"""Say in a fixed order and wording what lies in a GPR scene."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...scenes.bodies import Floats, Part
from ...scenes.scene import Scene
from ...scenes.targets import Pipe
from ..fmcw.captions import NUMBERS

INTACT = "intact ground"
NOUNS = {"rebar_row": "rebar layer", "array": "body", "fractal": "body", "voxels": "body"}
MOST_KINDS = 4
ROUNDING = ((0.5, 0.05), (2.0, 0.25), (np.inf, 1.0))  # down to each depth, its step in metres


class _Thing(NamedTuple):
    low: Floats
    high: Floats

    def meets(self, other: "_Thing", axes: int = 3) -> bool:
        return bool(((self.low <= other.high) & (other.low <= self.high))[:axes].all())


def describe(scene: Scene) -> str:
    """Such as "a void under a rebar layer, about 15 cm down": the deepest first, then the least cover."""
    kinds: dict[str, list[_Thing]] = {}
    for target in scene.targets:
        if target.role == "target":
            lows, highs = zip(*(body.bounds() for body in target.bodies()), strict=True)
            thing, alike = _Thing(np.min(lows, 0), np.max(highs, 0)), kinds.setdefault(_noun(target), [])
            # Named parts that touch, such as the shells of a plume, are one thing.
            if not (target.name and any(map(thing.meets, alike))):
                alike.append(thing)
    if not kinds:
        return INTACT
    tops = {noun: min(thing.low[2] for thing in things) for noun, things in kinds.items()}
    nouns = sorted(tops, key=lambda noun: tops[noun])[:MOST_KINDS][::-1]
    sentence = _counted(nouns[0], len(kinds[nouns[0]]))
    for lower, upper in pairwise(nouns):
        under = all(any(a.meets(b, 2) and a.low[2] >= b.high[2] for b in kinds[upper]) for a in kinds[lower])
        sentence += f" {'under' if under else 'and'} {_counted(upper, len(kinds[upper]))}"
    return f"{sentence}, {_depth(tops[nouns[-1]])}"


def _noun(target: Part) -> str:
    if target.name.strip():
        return " ".join(target.name.replace("_", " ").split())
    if isinstance(target, Pipe) and target.material.metal:
        return "metal pipe"
    kind = str(dict(target)["kind"])
    return NOUNS.get(kind, kind)


def _counted(noun: str, count: int) -> str:
    if count == 1:
        return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"
    if noun.endswith("y") and noun[-2:-1] not in "aeiou":
        plural = f"{noun[:-1]}ies"
    else:
        plural = noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")
    return f"{NUMBERS[count - 1] if count <= len(NUMBERS) else 'many'} {plural}"


def _depth(depth: float) -> str:
    step = next(step for deepest, step in ROUNDING if depth < deepest)
    rounded = round(depth / step) * step
    if rounded <= 0:
        return "at the surface"
    return f"about {100 * rounded:.0f} cm down" if rounded < 1 else f"about {rounded:g} m down"
