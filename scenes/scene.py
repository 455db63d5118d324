"""A ground-penetrating radar scene."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from pydantic import Field

from .antennas import Antenna, Component, Shot
from .bodies import Body, Part
from .bowtie import Design
from .errors import FieldError
from .ground import Layer
from .instrument import Instrument
from .materials import AIR, Medium
from .model import Model
from .settings import Grid, Record
from .shots import Shots
from .surveys import Free, Rig, Single, Survey, check_size
from .targets import RebarRow, Target
from .units import Whole
from .volumes import CellBlock

Omission = Literal["imperfections", "targets"]
MAX_BARS, MAX_LAYERS = 100_000, 1000
OMITTED_ROLES: dict[Omission, str] = {"imperfections": "clutter", "targets": "target"}
# What is left of each field in an ideal scene. A new kind of imperfection is stripped here.
IDEALISED: dict[str, Callable[[Any], Any]] = {
    "ground": lambda layers: tuple(layer.ideal() for layer in layers),
    "targets": lambda targets: tuple(each for each in targets if each.role != OMITTED_ROLES["imperfections"]),
    "instrument": lambda _: None,
}


@lru_cache(maxsize=256)
def _bodies_of(target: Part) -> Sequence[Body]:
    return target.bodies()


class Scene(Model):
    """`x` runs along the survey line, `y` across it and `depth` down from the surface.

    `without` lists what is left out of the simulation but still shapes its grid, so that the
    difference between a scene and its `ideal()` or `background()` holds no grid error.
    """

    version: Literal[1] = 1
    kind: Literal["gpr"] = "gpr"
    title: str = ""
    dimensions: Literal[1, 2, 3] = 2
    above: Medium = AIR
    ground: Annotated[tuple[Layer, ...], Field(max_length=MAX_LAYERS)] = ()
    targets: tuple[Target, ...] = ()
    antenna: Antenna | None = None
    survey: Survey = Single()
    record: Record
    instrument: Instrument | None = None
    grid: Grid = Grid()
    seed: Whole = 0
    without: tuple[Omission, ...] = ()

    def model_post_init(self, _: Any) -> None:
        for index, layer in enumerate(self.ground):
            if (layer.thickness is None) != (index == len(self.ground) - 1):
                remedy = "Add it." if layer.thickness is None else "Remove it, or add a layer underneath."
                raise FieldError(
                    ("ground", index, "thickness"), f"every layer but the last has a thickness. {remedy}"
                )
        if (self.antenna is None) != isinstance(self.survey, Rig):
            raise FieldError(
                ("antenna",),
                "a rig has its own sources. Remove the antenna."
                if self.antenna
                else "missing. Add one, such as {waveform: ricker, frequency: 1 GHz}.",
            )
        if self.bowtie() and (self.dimensions != 3 or self.grid.lattice):
            raise FieldError(
                ("antenna", "bowtie"), "it needs a planned 3D grid. Set dimensions: 3, or remove it."
            )
        check_size(self.survey, self.antenna)
        bars = 0
        for index, target in enumerate(self.targets):
            if isinstance(target, RebarRow) and (bars := bars + target.count) > MAX_BARS:
                raise FieldError(
                    ("targets", index, "count"), f"the rows are over the limit of {MAX_BARS} bars. Use fewer."
                )
            if isinstance(target, CellBlock) and not self.grid.lattice:
                raise FieldError(
                    ("targets", index), "it is drawn cell by cell. Keep grid.lattice, or remove it."
                )

    @property
    def traces(self) -> int:
        return self.survey.traces

    def shot(self, index: int) -> Shot:
        if isinstance(self.survey, Rig):
            return self.survey.shot(index)
        assert self.antenna is not None
        return self.survey.shot(index, self.antenna)

    def shots(self) -> Shots:
        traces = range(self.traces)
        if len(traces) == 1 or isinstance(self.survey, Free) or getattr(self.survey, "cases", None):
            return Shots(self.shot, traces)
        # The other surveys are arithmetic on the index, which an array of all the indices does at once.
        sources, receivers = self.shot(cast(int, np.arange(len(traces))))
        places = np.empty((len(traces), len(sources) + len(receivers), 3))
        for index, station in enumerate((*sources, *receivers)):
            places[:, index] = np.transpose(np.broadcast_arrays(*station.place))
        return Shots(self.shot, traces, places)

    def components(self) -> tuple[Component, ...]:
        """The fields that are stepped. In 2D the first source decides between TM and TE."""
        driven = (self.antenna or self.shot(0).sources[0]).component
        if self.dimensions == 3:
            return ("Ex", "Ey", "Ez", "Hx", "Hy", "Hz")
        if self.dimensions == 2:
            return ("Ey", "Hx", "Hz") if driven in ("Ey", "Hx", "Hz") else ("Ex", "Ez", "Hy")
        return ("Ey", "Hx") if driven in ("Ey", "Hx") else ("Ex", "Hy")

    def bowtie(self) -> Design | None:
        antenna = self.antenna
        return (
            antenna.bowtie.sized(antenna.frequency)
            if antenna and antenna.bowtie and antenna.frequency
            else None
        )

    def ideal(self) -> Self:
        """The scene without texture, gradients, roughness, clutter and the instrument's faults."""
        return self.model_copy(update={"without": tuple(sorted({*self.without, "imperfections"}))})

    def is_ideal(self) -> bool:
        """Whether `ideal()` has nothing more to strip."""
        return all(self._simulated(name) == strip(getattr(self, name)) for name, strip in IDEALISED.items())

    def _simulated(self, name: str) -> Any:
        value = getattr(self, name)
        return IDEALISED[name](value) if "imperfections" in self.without else value

    def background(self) -> Self:
        """The scene without its targets."""
        return self.model_copy(update={"without": tuple(sorted({*self.without, "targets"}))})

    def whole(self) -> Self:
        """The scene that this one came from."""
        return self.model_copy(update={"without": ()})

    def layers(self) -> tuple[Layer, ...]:
        """The ground as it is simulated."""
        return cast(tuple[Layer, ...], self._simulated("ground"))

    def omitted_roles(self) -> set[str]:
        return {OMITTED_ROLES[what] for what in self.without}

    def bodies(self) -> Iterator[tuple[int, Body]]:
        """The solids that are simulated, in drawing order, each with the index of its target."""
        omitted = self.omitted_roles()
        for index, target in enumerate(self.targets):
            if target.role not in omitted:
                yield from ((index, body) for body in _bodies_of(target))

    def active_instrument(self) -> Instrument | None:
        return cast(Instrument | None, self._simulated("instrument"))
