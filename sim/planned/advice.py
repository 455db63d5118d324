"""What runs on a planned grid, but may not be what its author meant."""

import warnings

from ...scenes.errors import EcholithWarning
from ...scenes.scene import Scene
from ..estimate import refuse_by_first_trace
from .plan import plans

MAX_NAMED = 3


def warn_of_unheard_targets(scene: Scene) -> None:
    """Name the targets from which no echo can arrive in time, as after `depth: 15` for 15 cm.

    A lattice has checks of its own.
    """
    if scene.grid.lattice:
        return
    refuse_by_first_trace(scene)
    heard = {index for plan in plans(scene) for index, _, _ in plan.reach.bodies}
    unheard = [
        f"targets[{index}]"
        for index, target in enumerate(scene.targets)
        if target.role == "target" and index not in heard
    ]
    if unheard:
        more = f" and {len(unheard) - MAX_NAMED} more" if len(unheard) > MAX_NAMED else ""
        warnings.warn(
            f"{', '.join(unheard[:MAX_NAMED])}{more}: no echo can reach any trace within the window. "
            "Check the place, where a bare number is in metres, or lengthen record.window.",
            EcholithWarning,
            stacklevel=2,
        )
