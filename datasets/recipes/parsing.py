"""From a recipe's plain data to its template."""

import math
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from graphlib import CycleError, TopologicalSorter
from itertools import accumulate
from typing import Any

from ...scenes.errors import FieldError
from ...scenes.model import suggest
from ...scenes.units import split_quantity, to_si
from . import formulas
from .distributions import LAWS
from .template import (
    MAX_DRAWN,
    Calculated,
    Choice,
    Distribution,
    Fields,
    Fixed,
    Items,
    Node,
    Objects,
    Path,
    Reference,
    number,
    size_of,
)

OBJECT_KEYS = ("repeat", "apart", "variables")
TEXT_KEYS = ("name", "title")
MAX_VARIABLES = 100


def parse(data: Any, path: Path) -> Node:
    if isinstance(data, str) and data.startswith("=") and path[-1] not in TEXT_KEYS:
        return _formula(data[1:].strip(), path)
    if isinstance(data, list):
        entries = [_entry(item, (*path, index)) for index, item in enumerate(data)]
        plain = all(isinstance(entry, Fixed) for entry in entries)
        return (
            Fixed(path, data)
            if plain and not any(isinstance(i, dict) for i in data)
            else Items(path, entries)
        )
    if isinstance(data, dict):
        if "choice" in data:
            return _choice(data, path)
        for name in data.keys() & LAWS.keys():
            return _distribution(name, data, path)
        for key in data if len(data) == 1 else ():
            refuse_near_miss(key, {"choice", *LAWS}, path)
        return Fields(path, {str(key): parse(value, (*path, key)) for key, value in data.items()})
    if isinstance(data, float) and not math.isfinite(data):
        number(data, path)
    if not isinstance(data, str | int | float | None):
        raise FieldError(path, f"{data} is neither text nor a number. Put it in quotes.")
    return Fixed(path, data)


def refuse_near_miss(key: object, known: set[str], path: Path) -> None:
    """The scene would refuse a misspelt word of the recipe too, but could not suggest it."""
    if key not in known and get_close_matches(str(key).lower(), known, cutoff=0.8):
        raise FieldError((*path, str(key)), f"unknown key. {suggest(str(key).lower(), known)}")


def parse_variables(data: Any, path: Path) -> dict[str, Node]:
    if not isinstance(data, dict) or len(data) > MAX_VARIABLES:
        raise FieldError(path, f"write up to {MAX_VARIABLES} variables, as 'name: value' lines.")
    for name in data:
        if not (isinstance(name, str) and name.isidentifier() and name.isascii()):
            raise FieldError((*path, name), "a name is made of letters, digits and underscores. Rename it.")
    return {name: parse(value, (*path, name)) for name, value in data.items()}


def _formula(text: str, path: Path) -> Node:
    if text.isidentifier():
        return Reference(path, text)
    try:
        return Calculated(path, *formulas.parse(text))
    except ValueError as error:
        raise FieldError(path, str(error)) from None


def _entry(data: Any, path: Path) -> Node:
    if not (isinstance(data, dict) and data.keys() & OBJECT_KEYS):
        return parse(data, path)
    return Objects(
        path,
        body=parse({key: value for key, value in data.items() if key not in OBJECT_KEYS}, path),
        repeat=parse(data.get("repeat", 1), (*path, "repeat")),
        apart=parse(data["apart"], (*path, "apart")) if "apart" in data else None,
        variables=parse_variables(data.get("variables", {}), (*path, "variables")),
    )


def _only(data: dict[str, Any], keys: tuple[str, ...], path: Path) -> None:
    for key in data:
        if key not in keys:
            raise FieldError((*path, key), f"it cannot stand beside {keys[0]}. Remove it.")


def _refuse_shared_unit(values: list[Any], path: Path) -> None:
    """In [1, 2 GHz] the 1 would be hertz. [0.05, 20 cm] stands, as 0.05 is nearer to 0.2 than to 20."""
    parts = split_quantity(values[-1])
    if not parts or not 0 < abs(parts[0]) < math.inf:
        return
    written, unit = parts
    factor = to_si(f"1 {unit}")
    for value in values[:-1]:
        if type(value) in (int, float) and value:
            decades = math.log10(abs(value)) - math.log10(abs(written))
            if abs(decades) < abs(decades - math.log10(factor)):
                raise FieldError(
                    path,
                    f"{value} has no unit, so it would be SI. Give each value its own, as in {value} {unit}.",
                )


def _distribution(name: str, data: dict[str, Any], path: Path) -> Node:
    _only(data, (name,), path)
    law, arguments = LAWS[name], data[name]
    if not isinstance(arguments, list) or len(arguments) not in law.forms:
        raise FieldError((*path, name), f"write it as {' or '.join(law.forms.values())}.")
    _refuse_shared_unit(arguments, (*path, name))
    return Distribution(path, law, [parse(value, (*path, name, i)) for i, value in enumerate(arguments)])


def _choice(data: dict[str, Any], path: Path) -> Node:
    _only(data, ("choice", "weights"), path)
    options = data["choice"]
    if not isinstance(options, list) or not options:
        raise FieldError((*path, "choice"), "give a list of one or more options.")
    weights = data.get("weights", [1] * len(options))
    if not isinstance(weights, list) or len(weights) != len(options):
        raise FieldError((*path, "weights"), f"give {len(options)} weights, one for each option.")
    shares = [number(weight, (*path, "weights")) for weight in weights]
    if min(shares) < 0 or not sum(shares):
        raise FieldError((*path, "weights"), "give weights of 0 or more, and not all 0.")
    _refuse_shared_unit(options, (*path, "choice"))
    parsed = [parse(option, (*path, "choice", index)) for index, option in enumerate(options)]
    return Choice(path, parsed, list(accumulate(shares)))


def merged(base: Node, changes: Node, depth: int = 0) -> Node:
    """A class over the shared scene: mappings merge, its lists of objects grow, the rest is replaced."""
    if isinstance(base, Fields) and isinstance(changes, Fields):
        fields = base.fields | {
            key: merged(base.fields[key], node, depth + 1) if key in base.fields else node
            for key, node in changes.fields.items()
        }
        return Fields(base.path, fields)
    if isinstance(base, Items) and isinstance(changes, Items) and depth == 1 and base.path != ("ground",):
        return Items(changes.path, base.entries + changes.entries)
    return base if depth == 1 and isinstance(changes, Fixed) and changes.constant == [] else changes


def check_names(node: Node, variables: Mapping[str, Node], outer: frozenset[str] = frozenset()) -> set[str]:
    """Refuse unknown names and circular variables. Returns the names that come from `outer`."""
    known = outer | variables.keys()
    needs = {name: _names(value, known) for name, value in variables.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = error.args[1]
        raise FieldError(
            variables[circle[0]].path, f"it depends on itself ({' -> '.join(circle)}). Break the circle."
        ) from None
    sizes: dict[str, int] = {}
    for name in filter(variables.__contains__, order):
        sizes[name] = _expanded_size(variables[name], sizes)
    _expanded_size(node, sizes)
    return _names(node, known).union(*needs.values()) - variables.keys()


def _expanded_size(node: Node, sizes: Mapping[str, int]) -> int:
    """`sizes` are those of the variables."""
    size = 0
    for part in node.walk():
        if isinstance(part, Reference):
            size += sizes.get(part.name, 1)
        else:
            size += size_of(part.constant) if isinstance(part, Fixed) else 1
        if size > MAX_DRAWN:
            raise FieldError(
                part.path,
                f"it expands past the limit of {MAX_DRAWN} values. Use fewer, or nest fewer variables.",
            )
    return size


def _names(node: Node, known: frozenset[str]) -> set[str]:
    if isinstance(node, Objects):
        inside = check_names(node.body, node.variables, known | {"index"}) - {"index"}
        return inside.union(*(_names(part, known) for part in (node.repeat, node.apart) if part))
    names = _own_names(node)
    for name in sorted(names - known):
        remedy = suggest(name, known) if known else "Add it under variables."
        raise FieldError(node.path, f"no variable is named {name!r}. {remedy}")
    return names.union(*(_names(child, known) for child in node.children()))


def _own_names(node: Node) -> set[str]:
    return (
        {node.name} if isinstance(node, Reference) else node.names if isinstance(node, Calculated) else set()
    )


def names_needed(nodes: Iterable[Node], variables: Mapping[str, Node]) -> set[str]:
    """The variables that the nodes use, directly or through others."""
    needed: set[str] = set()
    waiting = list(nodes)
    while waiting:
        for node in waiting.pop().walk():
            new = (_own_names(node) & variables.keys()) - needed
            needed |= new
            waiting += [variables[name] for name in new]
    return needed
