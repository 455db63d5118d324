"""The materials and soils that an input file defines."""

import math
from typing import Any

from ..materials import Debye, Drude, Lorentz, Material
from ..model import suggest
from ..soils import peplinski
from .lines import Commands, Line

MAX_MATERIALS, MAX_BINS = 65_000, 1000
BUILT_IN = {
    "pec": Material(metal=True, name="pec"),
    "pmc": Material(magnetic_wall=True, name="pmc"),
    "free_space": Material(name="free_space"),
}
_POLES: dict[str, Any] = {"debye": Debye, "lorentz": Lorentz, "drude": Drude}


def plain_material(name: str, permittivity: float, loss: float, permeability: float, drag: float) -> Material:
    """gprMax's four numbers, in which an infinite conductivity makes a perfect conductor."""
    return Material(
        permittivity=permittivity,
        conductivity=0 if loss == math.inf else loss,
        permeability=permeability,
        magnetic_loss=0 if drag == math.inf else drag,
        metal=loss == math.inf,
        magnetic_wall=drag == math.inf,
        name=name,
    )


class Materials:
    """`lines` says where each material or soil was defined."""

    def __init__(self, commands: Commands, reserved: dict[str, Material] = BUILT_IN) -> None:
        self.known = dict(reserved)
        self.lines: dict[str, Line] = {}
        self._soils: dict[tuple[str, int], list[Material]] = {}
        if len(defined := commands.named("material", "soil_peplinski")) > MAX_MATERIALS:
            raise defined[MAX_MATERIALS].fault(
                f"it is over the limit of {MAX_MATERIALS} materials. Use fewer."
            )
        for line in defined:
            name = line.words[-1]
            if name in self.lines or name in reserved:
                raise line.fault(f"there is already a material named {name!r}. Choose another name.")
            self.lines[name] = line
            if line.name == "material":
                with line.blamed():
                    self.known[name] = plain_material(name, *line.numbers(0, 4, infinite=True))
        for line in commands.named(*(f"add_dispersion_{kind}" for kind in _POLES)):
            with line.blamed():
                self._add_poles(line)

    def listed(self) -> list[Material]:
        return [self.get(line, name) for name, line in self.lines.items()]

    def get(self, line: Line, name: str) -> Material:
        if name in self.lines and name not in self.known:
            raise line.fault(f"{name!r} is a range of soils. Use it in a #fractal_box.")
        if name not in self.known:
            raise line.fault(f"no #material is named {name!r}. {suggest(name, self.known)}")
        return self.known[name]

    def mix(self, line: Line, name: str, count: int) -> list[Material]:
        """A fractal box's materials. A soil gives one for the middle of each bin of water content."""
        if name in self.known or name not in self.lines:
            if count > 1:
                raise line.fault(
                    f"{count} materials need a #soil_peplinski, and {name!r} is not one. "
                    "Define it, or ask for 1."
                )
            return [self.get(line, name)]
        if count > MAX_BINS:
            raise line.fault(f"{count} materials are over the limit of {MAX_BINS}. Ask for fewer.")
        if (name, count) not in self._soils:
            self._soils[name, count] = self._bins(name, count)
        return self._soils[name, count]

    def _bins(self, name: str, count: int) -> list[Material]:
        soil = self.lines[name]
        sand, clay, bulk, grain, dry, wet = soil.numbers(0, 6)
        if not 0 <= dry <= wet <= 1:
            raise soil.fault("the water fractions are out of order. Give the lower first, both from 0 to 1.")
        with soil.blamed():
            return [
                peplinski(
                    water=dry + (wet - dry) * (index + 0.5) / count,
                    sand=sand,
                    clay=clay,
                    bulk_density=1000 * bulk,
                    grain_density=1000 * grain,
                    name=f"{name}_{index + 1}",
                )
                for index in range(count)
            ]

    def _add_poles(self, line: Line) -> None:
        kind = line.name.removeprefix("add_dispersion_")
        fields, count = list(_POLES[kind].model_fields), line.whole(0, least=1)
        names = line.words[1 + count * len(fields) :]
        if not names:
            raise line.fault(
                f"{count} poles need {count * len(fields)} numbers and then a material. Add them."
            )
        poles = [
            _POLES[kind](**dict(zip(fields, line.numbers(1 + pole * len(fields), len(fields)), strict=True)))
            for pole in range(count)
        ]
        for name in names:
            material = self.get(line, name)
            if name in BUILT_IN or material.poles():
                cause = "is built in" if name in BUILT_IN else "has poles already"
                raise line.fault(f"{name!r} {cause}. Give a #material of your own all its poles on one line.")
            self.known[name] = material.replace(**{kind: poles})
