"""The methods of fine-tuning, each a choice of extra data and of what is pulled to the perfect subsets."""

from dataclasses import dataclass, replace
from typing import Literal

from ...scenes.errors import EcholithError


@dataclass(frozen=True)
class Method:
    """With a `pull`, the chosen `elements` are drawn towards a teacher's values for an ideal partner."""

    twins: Literal["calibrated", "uncalibrated"] | None = None
    ideal_data: bool = False
    pull: Literal["partner", "shuffled", "prototype"] | None = None
    elements: Literal["subsets", "random", "all"] = "subsets"

    @property
    def uses_partners(self) -> bool:
        return self.ideal_data or self.pull in ("partner", "shuffled")


GUIDED = Method(twins="calibrated", pull="partner")
METHODS = {
    "task-only": Method(),
    "ideal-data": Method(ideal_data=True),
    "gap": Method(pull="partner"),
    "prototype": Method(pull="prototype"),
    "uncalibrated": Method(twins="uncalibrated"),
    "twins": Method(twins="calibrated"),
    "guided": GUIDED,
    "guided-ideal-data": replace(GUIDED, ideal_data=True),
    "guided-random": replace(GUIDED, elements="random"),
    "guided-all": replace(GUIDED, elements="all"),
    "guided-shuffled": replace(GUIDED, pull="shuffled"),
}


def choose_method(name: str) -> Method:
    if name not in METHODS:
        from ...scenes.model import suggest  # Late, as `--help` reads METHODS.

        raise EcholithError(f"method: there is no {name!r}. {suggest(name, METHODS)}")
    return METHODS[name]
