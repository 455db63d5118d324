"""What may be asked of an inversion. The defaults serve every kind of survey."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field

from ..scenes.errors import FieldError
from ..scenes.model import Model
from ..scenes.units import Count, NonNegative, Number, Size

Misfit = Literal["normalised", "l2", "envelope"]
Permittivity = Annotated[Number, Field(ge=1, le=1000)]


class Hardware(NamedTuple):
    """Where the simulations run. It is no setting, so an inversion may be resumed elsewhere."""

    threads: int | None = None
    device: str = "cpu"


class Settings(Model):
    """`iterations` are for each band of frequencies, and `shots` is the most that are simulated.

    `hold_out` keeps every n-th shot from the fit, to test it. `free` lists a scene's parameters, or
    patterns such as `targets.*.cover`. `variation` scales the weight of total variation. `region` is the
    side of the square that is imaged in frequency-domain data. `line` picks from an area, counting from 1.
    """

    model: Literal["grid", "scene"] | None = None
    misfit: Misfit = "normalised"
    wavelet: Literal["known", "free"] | None = None
    iterations: Annotated[int, Field(ge=0, le=10_000)] | None = None
    bounds: tuple[Permittivity, Permittivity] = (1.0, 81.0)
    variation: NonNegative = 1.0
    cell: Size | None = None
    shots: Count | None = None
    hold_out: Annotated[int, Field(ge=2)] | None = None
    free: tuple[str, ...] = ()
    region: Size = 0.18
    line: Count | None = None

    def model_post_init(self, _: Any) -> None:
        if self.bounds[0] >= self.bounds[1]:
            raise FieldError(("bounds",), "they run backwards. Give the lower permittivity first.")
        if self.free and self.model == "grid":
            raise FieldError(("free",), "a grid has no named parameters. Remove it, or fit a scene.")

    def iterations_or(self, usual: int) -> int:
        return usual if self.iterations is None else self.iterations
