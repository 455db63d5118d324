"""A room and what stands in it. x and y run from one corner, and z up from the floor."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from ..errors import FieldError
from ..materials import Isotropic, Material, material
from ..model import Key, Model
from ..units import Angle, Count, Duration, Frequency, Point, Size, Whole
from .people import Oscillation
from .quantities import CrossSection, Decibels, Spot

MAX_ITEMS = 200
CONCRETE: Material = material({"permittivity": 5.3, "name": "concrete"})
PLASTERBOARD: Material = material({"permittivity": 2.9, "name": "plasterboard"})


class Furniture(Model):
    """A box on the floor, centred on `position`, with `rcs` shared among `points` inside it."""

    position: Spot
    size: tuple[Size, Size, Size] = (0.8, 0.8, 0.75)
    rcs: CrossSection = 0.5
    points: Annotated[Count, Field(le=50)] = 4
    name: str = ""


class Fan(Model):
    """Blades that make `frequency` turns a second. Their axis is level, or on a `ceiling` fan upright."""

    position: Point
    facing: Angle = 0.0
    ceiling: bool = False
    radius: Annotated[Size, Field(le=2)] = 0.15
    blades: Annotated[Count, Field(le=12)] = 3
    frequency: Frequency = 12.0
    rcs: CrossSection = 0.01


class Curtain(Model):
    """Hangs between two places from `height`, and billows most at its hem."""

    start: Spot
    end: Spot
    height: Size = 2.2
    billow: Oscillation = Oscillation(amplitude=0.01, frequency=0.3)
    rcs: CrossSection = 0.03

    def model_post_init(self, _: Any) -> None:
        if self.start == self.end:
            raise FieldError(("end",), "it is the same as the start. Give the curtain a width.")


class Reverberation(Model):
    """The diffuse tail behind whatever moves, of rays that bounce many times on one of their legs.

    Where a direct leg of r metres passes 1 / r^2 of the power, diffuse legs pass `level` for each metre
    of their spread in length, less a factor of e for each `time` that they are under way.
    """

    level: Annotated[Decibels, Field(le=30)] = -12.0
    time: Annotated[Duration, Field(ge=1e-10, le=1e-6)] = 10e-9


class Room(Model):
    """`clutter` is a number of fixed points of 0.01 to 1 m^2, which the room's own settings scatter about.

    Without `multipath` the walls, floor and ceiling still echo, but mirror nothing else.
    """

    size: tuple[Size, Size, Size]
    walls: Isotropic = PLASTERBOARD
    floor: Isotropic = CONCRETE
    ceiling: Isotropic = CONCRETE
    multipath: bool = True
    reverberation: Reverberation | None = None
    clutter: Annotated[Whole, Field(le=1000)] = 0
    furniture: Annotated[tuple[Furniture, ...], Field(max_length=MAX_ITEMS)] = ()
    fans: Annotated[tuple[Fan, ...], Field(max_length=MAX_ITEMS)] = ()
    curtains: Annotated[tuple[Curtain, ...], Field(max_length=MAX_ITEMS)] = ()

    def model_post_init(self, _: Any) -> None:
        for field, point in self._points():
            self.check_inside(point, field)

    @model_serializer(mode="wrap")
    def _written(self, write: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """A room's text seeds its clutter, so it names no reverberation that the room lacks."""
        return {key: value for key, value in write(self).items() if key != "reverberation" or value}

    def _points(self) -> Iterator[tuple[tuple[Key, ...], Sequence[float]]]:
        for index, item in enumerate(self.furniture):
            yield ("furniture", index, "position"), (*item.position, item.size[2])
        for index, fan in enumerate(self.fans):
            yield ("fans", index, "position"), fan.position
        for index, curtain in enumerate(self.curtains):
            yield ("curtains", index, "start"), (*curtain.start, curtain.height)
            yield ("curtains", index, "end"), curtain.end

    def check_inside(self, point: Sequence[float], field: tuple[Key, ...]) -> None:
        """Refuse an (x, y) or (x, y, z) beyond the walls."""
        for axis, value, size in zip("xyz", point, self.size, strict=False):
            if not 0 <= value <= size:
                raise FieldError(
                    field,
                    f"it reaches {axis} = {value:.4g} m, outside the room, whose {axis} runs from 0 to "
                    f"{size:.4g} m. Move it inside, or enlarge the room.",
                )
