"""Arithmetic between a recipe's variables. Formulas are parsed and walked, never executed."""

import ast
import math
import operator
import re
import warnings
from collections.abc import Callable
from typing import Any

from ...scenes.model import suggest
from ...scenes.spelling import ONE_OR_TWO, likely_slip
from ...scenes.units import to_si

MAX_LENGTH, MAX_DEPTH = 500, 100
OPERATORS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
FUNCTIONS: dict[str, Callable[..., float]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "round": round,
    **{name: getattr(math, name) for name in ("sqrt", "exp", "log", "sin", "cos", "tan", "floor", "ceil")},
}
# After a number, % is per cent unless a second operand follows.
_WITH_UNIT = re.compile(
    r"(?<![\w.])(?>\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?+\s*(?:m?S/m|c?m/s|km/h|[^\W\d_]+|°|%(?!\s*[\w.(]))"
)
_DECIMAL_COMMA = re.compile(r"(?<![\w.])(?<![eE][-+])\d+,\d++(?!\.)")

Lookup = Callable[[str], float]
Formula = Callable[[Lookup], float]


def parse(text: str) -> tuple[Formula, set[str]]:
    """The formula, and the names that it uses. A fault is a ValueError."""
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"the formula is over the limit of {MAX_LENGTH} characters. Split it into variables."
        )
    if pair := _DECIMAL_COMMA.search(text):
        raise ValueError(f"{pair[0]} {ONE_OR_TWO}")
    try:
        with warnings.catch_warnings(action="error"):  # Python only warns of 1if and its like.
            tree = ast.parse(_WITH_UNIT.sub(lambda match: repr(to_si(match[0])), text).strip(), mode="eval")
    except (SyntaxError, MemoryError):  # The second is the parser's own limit on nesting.
        remedy = likely_slip(text) or "Write one like = cover + 2 cm, in quotes if it has commas."
        raise ValueError(f"{text.strip()!r:.80} is not a formula. {remedy}") from None
    level: list[ast.AST] = [tree.body]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise ValueError(f"the formula is over the limit of {MAX_DEPTH} levels. Split it into variables.")
    names: set[str] = set()
    return _built(tree.body, names), names


def _built(node: ast.expr, names: set[str]) -> Formula:
    function: Callable[..., Any]
    match node:
        case ast.Constant(value=int() | float() as value):
            number = float(str(value))
            return lambda _: number
        case ast.Name(id=name):
            names.add(name)
            return lambda lookup: lookup(name)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            function, operands = OPERATORS[type(op)], [left, right]
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            function, operands = OPERATORS[type(op)], [operand]
        case ast.Call(ast.Name(id=name), operands, []):
            if name not in FUNCTIONS:
                raise ValueError(f"no function is named {name!r}. {suggest(name, FUNCTIONS)}")
            function = FUNCTIONS[name]
        case _:
            raise ValueError(
                f"{ast.unparse(node)!r} is not arithmetic. Use numbers, variables, + - * / // % ** "
                f"and {', '.join(FUNCTIONS)}."
            )
    parts = [_built(operand, names) for operand in operands]
    return lambda lookup: float(function(*(part(lookup) for part in parts)))
