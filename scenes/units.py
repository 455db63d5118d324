"""Quantities: a bare number is SI, and text such as `16 mm` is converted."""

import math
import re
from decimal import Context, Decimal
from numbers import Integral, Real
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from .spelling import likely_slip, plain

_MICRO = ("u", "\N{MICRO SIGN}", "\N{GREEK SMALL LETTER MU}")
_OHM = ("ohm", "\N{OHM SIGN}", "\N{GREEK CAPITAL LETTER OMEGA}")
UNITS: dict[str, dict[str, float]] = {
    "number": {"%": 0.01},
    "length": {"m": 1, "cm": 1e-2, "mm": 1e-3, "km": 1e3, "in": 0.0254, "ft": 0.3048}
    | {f"{micro}m": 1e-6 for micro in _MICRO},
    "time": {"s": 1, "ms": 1e-3, "ns": 1e-9, "ps": 1e-12} | {f"{micro}s": 1e-6 for micro in _MICRO},
    "frequency": {"Hz": 1, "kHz": 1e3, "MHz": 1e6, "GHz": 1e9},
    "angle": {"rad": 1, "deg": math.pi / 180, "°": math.pi / 180, "º": math.pi / 180},
    "conductivity": {"S/m": 1, "mS/m": 1e-3},
    "speed": {"m/s": 1, "cm/s": 1e-2, "km/h": 1 / 3.6},
    "resistance": {f"{kilo}{ohm}": factor for ohm in _OHM for kilo, factor in (("", 1), ("k", 1e3))},
}
LARGEST = 1e100  # so that products of values do not overflow
MAX_WHOLE = 2**63 - 1  # what netCDF and HDF5 can store
TURN = 2 * math.pi
_EXACT = Context(traps=[])  # An overflow gives infinity.
_ANY_UNIT = {unit: factor for table in UNITS.values() for unit, factor in table.items()}
_DECIMAL = r"[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?"
_QUANTITY = re.compile(rf"\s*+((?>{_DECIMAL}))\s*+([^\s\d,.]*+)\s*")


def to_si(value: Any, quantity: str | None = None) -> float:
    """`value` in SI. With a `quantity`, a unit of any other kind is refused."""
    number = _converted(value, quantity)
    if abs(number) > LARGEST and (isinstance(value, str) or abs(number) < math.inf):
        raise ValueError(f"{value!s:.20} is too far from any physical value. Check its exponent.")
    if quantity == "angle" and abs(number) > (TURN if type(value) is int else 2 * TURN):
        raise ValueError(
            f"a bare angle is in radians, and at most two turns. Write {number:g} deg for degrees."
        )
    return float(number)


def _converted(value: Any, quantity: str | None) -> Any:
    if isinstance(value, Real) and not isinstance(value, bool):
        return value
    units, match = UNITS[quantity] if quantity else _ANY_UNIT, _match(value)
    if match and (not match[2] or match[2] in units):
        # Decimal, so that "38 cm" is the very float 0.38.
        return float(_EXACT.multiply(Decimal(match[1]), Decimal(repr(units.get(match[2], 1)))))
    names = ", ".join(name for name in units if name.isascii())
    slip = likely_slip(value) if isinstance(value, str) else ""
    if match and match[2].lower() in map(str.lower, units):
        slip = "Letter case matters in a unit."
    remedy = f"{slip} Write a number, bare or followed by one of: {names}."
    raise ValueError(f"{value!r:.40} is not a valid {quantity or 'quantity'}. {remedy.lstrip()}")


def _match(value: Any) -> re.Match[str] | None:
    return _QUANTITY.fullmatch(plain(value)) if isinstance(value, str) else None


def split_quantity(value: Any) -> tuple[float, str] | None:
    """The number and the unit of text such as `16 mm`, if it has a known one."""
    match = _match(value)
    return (float(match[1]), match[2]) if match and match[2] in _ANY_UNIT else None


def quantity_schema(quantity: str) -> dict[str, Any]:
    """How a quantity may be written, as JSON Schema."""
    return {"type": ["number", "string"], "pattern": f"^ *{_DECIMAL} *({'|'.join(UNITS[quantity])})? *$"}


def _in(quantity: str) -> BeforeValidator:
    written = Annotated[float, WithJsonSchema(quantity_schema(quantity))]
    return BeforeValidator(lambda value: to_si(value, quantity), json_schema_input_type=written)


def _whole(value: Any) -> int:
    if isinstance(value, bool) or not (isinstance(value, Integral) or to_si(value, "number").is_integer()):
        raise ValueError(f"{value!r:.40} is not a whole number. Write one such as 60.")
    number = int(value if isinstance(value, Integral) else to_si(value))
    if number > MAX_WHOLE:
        raise ValueError(f"it is over the limit of {MAX_WHOLE}. Give a smaller number.")
    return number


def _divisible(value: float) -> float:
    if value < 1 / LARGEST:
        raise ValueError(f"{value:g} is too far from any physical value. Check its exponent.")
    return value


Number = Annotated[float, _in("number")]
Positive = Annotated[float, Field(gt=0), _in("number")]
NonNegative = Annotated[float, Field(ge=0), _in("number")]
Fraction = Annotated[float, Field(ge=0, le=1), _in("number")]
Length = Annotated[float, Field(ge=-1e5, le=1e5), _in("length")]
Distance = Annotated[float, Field(ge=0, le=1e5), _in("length")]
Size = Annotated[float, Field(gt=0, le=1e5), _in("length")]
Time = Annotated[float, _in("time")]
Duration = Annotated[float, Field(gt=0), AfterValidator(_divisible), _in("time")]
Frequency = Annotated[float, Field(gt=0), AfterValidator(_divisible), _in("frequency")]
Angle = Annotated[float, _in("angle")]
Conductivity = Annotated[float, Field(ge=0), _in("conductivity")]
Speed = Annotated[float, _in("speed")]
Resistance = Annotated[float, Field(ge=0), _in("resistance")]
Whole = Annotated[int, Field(ge=0), BeforeValidator(_whole)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_whole)]
Point = tuple[Length, Length, Length]
