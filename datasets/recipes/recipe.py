"""A recipe, and the scenes that are drawn from it."""

import hashlib
import json
import pathlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar, cast

from pydantic import Field, JsonValue

from ...scenes.documents import Document
from ...scenes.errors import FieldError
from ...scenes.files import from_dict
from ...scenes.instrument import Instrument
from ...scenes.model import Model
from ...scenes.units import Count, NonNegative, Whole
from .parameters import Parameter, gather, name_inline_values, values_of
from .parsing import check_names, merged, names_needed, parse, parse_variables, refuse_near_miss
from .schedule import Rota
from .template import Choice, Fields, Node, Path, Probe, Scope

FORMAT_VERSION = 1
MAX_CLASSES = 1000
SPLITS = ("train", "validation", "test", "unseen")
TOO_DEEP = "they are nested too deeply within one another. Shorten the chain."
Site = tuple[str, tuple[str, ...]]
M = TypeVar("M", bound=Model)
_DESCRIPTIVE = ("name", "description", "count")


class Settings(Model):
    """What a recipe holds besides its scene, `variables` and `classes`."""

    name: str = "recipe"
    description: str = ""
    count: Annotated[Count, Field(le=10**9)] = 1000
    seed: Whole = 0
    split: dict[Literal["train", "validation", "test", "unseen"], NonNegative] = Field(
        default={"train": 6, "validation": 2, "test": 2}
    )
    labels: dict[str, JsonValue] = Field(default={})


class Weight(Model):
    weight: NonNegative = 1.0


@dataclass(frozen=True)
class Draw:
    """One example before it is simulated. `parameters` holds the variables that its scene uses, in SI."""

    scene: Any
    label: str
    split: str
    parameters: dict[str, float | str]


@dataclass(frozen=True)
class _Class:
    weight: float
    scene: Fields
    variables: dict[str, Node]

    @cached_property
    def instrument_variables(self) -> dict[str, Node]:
        """Those that nothing but the instrument needs."""
        others = [node for key, node in self.scene.fields.items() if key != "instrument"]
        needed = names_needed(others, self.variables)
        return {name: node for name, node in self.variables.items() if name not in needed}


class Recipe:
    """Made from plain `data`. `source` is the file whose lines its faults name.

    `labels` holds the settings of the labels, which each kind of scene reads in its own way.
    """

    def __init__(self, data: Mapping[str, Any], source: str | None = None) -> None:
        self.data, self.source = dict(data), source
        with self.blamed():
            own = {key: value for key, value in data.items() if key in Settings.__pydantic_fields__}
            settings = validated(Settings, own, ())
            if not sum(settings.split.values()):
                raise FieldError(("split",), "give one part or more a weight above 0.")
            self._classes = self._parse_classes()
            self.parameters: dict[str, Parameter] = gather([c.variables for c in self._classes.values()])
        self.name, self.description = settings.name, settings.description
        self.labels: dict[str, Any] = settings.labels
        self.count, self.seed = settings.count, settings.seed
        self.kind: str = data.get("kind", "gpr")
        self.classes = tuple(self._classes)
        self.weights = {name: entry.weight for name, entry in self._classes.items()}
        self.split: dict[str, float] = dict(
            sorted(settings.split.items(), key=lambda item: SPLITS.index(item[0]))
        )

    def _parse_classes(self) -> dict[str, _Class]:
        recipe_keys = {*Settings.__pydantic_fields__, "variables", "classes"}
        for key in self.data:
            refuse_near_miss(key, recipe_keys, ())
        shared = _parse_scene({key: value for key, value in self.data.items() if key not in recipe_keys}, ())
        variables = parse_variables(self.data.get("variables", {}), ("variables",))
        entries = self.data.get("classes", {"all": None})
        if not isinstance(entries, dict) or not 0 < len(entries) <= MAX_CLASSES:
            raise FieldError(
                ("classes",), f"write 1 to {MAX_CLASSES} of them, as 'name: {{targets: [...]}}'."
            )
        classes = {}
        for name, entry in entries.items():
            path = ("classes", name)
            if not isinstance(name, str) or not name:
                raise FieldError(("classes",), f"the class name {name!r} is not text. Put it in quotes.")
            if not isinstance(entry, dict | None):
                raise FieldError(path, "write what it adds to the scene, such as {targets: [...]}.")
            changes = dict(entry or {})
            weight = validated(Weight, {"weight": changes.pop("weight", 1)}, path).weight
            own = variables | parse_variables(changes.pop("variables", {}), (*path, "variables"))
            for key in changes.keys() & {"kind", *recipe_keys}:
                raise FieldError((*path, key), "it is the same for all classes. Move it to the top level.")
            scene = merged(shared, _parse_scene(changes, path))
            check_names(scene, own)
            classes[name] = _Class(weight, cast(Fields, name_inline_values(scene, own)), own)
        if not any(entry.weight for entry in classes.values()):
            raise FieldError(("classes",), "give one class or more a weight above 0.")
        return classes

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self.data, self.source)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and self.to_json() == other.to_json()

    def __hash__(self) -> int:
        return hash(self.to_json())

    def __repr__(self) -> str:
        return f"Recipe({self.name!r}, count={self.count}, seed={self.seed}, classes={self.classes})"

    def replace(self, **changes: Any) -> Self:
        """A copy with some top-level keys changed, such as `count`, `seed` or `dimensions`."""
        return type(self)(self.data | changes, self.source)

    def to_json(self) -> str:
        return json.dumps({"version": FORMAT_VERSION} | self.data | {"count": self.count, "seed": self.seed})

    @classmethod
    def from_json(cls, text: str) -> Self:
        return cls(json.loads(text))

    def fingerprint(self) -> str:
        """A hash of all that decides the examples. The count, name and description do not."""
        deciding = {k: v for k, v in json.loads(self.to_json()).items() if k not in _DESCRIPTIVE}
        return hashlib.sha256(json.dumps([deciding, self.classes], sort_keys=True).encode()).hexdigest()

    @cached_property
    def _rotas(self) -> tuple[Rota, Rota]:
        return Rota(self.weights), Rota(self.split)

    def assignment(self, index: int) -> tuple[str, str]:
        """The class and split of an example, without drawing it."""
        label, turn = self._rotas[0][index]
        # Each class starts at its own place in the rota, so that a small corpus has every split.
        return label, self._rotas[1][turn + self.classes.index(label)][0]

    def draw(self, index: int, site: Site | None = None) -> Draw:
        with self.drawn(index, site) as draw:
            return draw

    @contextmanager
    def drawn(self, index: int, site: Site | None = None) -> Iterator[Draw]:
        """Draw an example. A fault found in its scene, inside the block, names the recipe's line.

        A `site` is a name and some of the scene's keys. Examples at one site share those parts.
        """
        label, split = self.assignment(index)
        scope = Scope(f"{self.seed}/{index}", self._classes[label].variables)
        with self._scene(label, scope, f"example {index}", site) as scene:
            yield Draw(scene, label, split, values_of(scope.values, self.parameters))

    def fresh_instrument(self, index: int, turn: int) -> Instrument | None:
        """An example's instrument, drawn again for each `turn`. Values that its scene also uses stay."""
        entry = self._classes[self.assignment(index)[0]]
        node = entry.scene.fields.get("instrument")
        example = Scope(f"{self.seed}/{index}", entry.variables)
        data = node and node.draw(Scope(f"{example.key}/{turn}", entry.instrument_variables, example), None)
        return None if data is None else Instrument.model_validate(data)

    def probes(self) -> Iterator[AbstractContextManager[Any]]:
        """Scenes of each class at the ends of its ranges, with every option of its choices."""
        for label, entry in self._classes.items():
            nodes = [node for root in (entry.scene, *entry.variables.values()) for node in root.walk()]
            options = max((len(node.options) for node in nodes if isinstance(node, Choice)), default=1)
            for option in range(options):
                for end, share in (("low", 1e-4), ("high", 1 - 1e-4)):
                    scope = Scope("", entry.variables, probe=Probe(share, option))
                    yield self._scene(label, scope, f"class {label}, at the {end} end of every range")

    @contextmanager
    def _scene(self, label: str, scope: Scope, occasion: str, site: Site | None = None) -> Iterator[Any]:
        with self.blamed(occasion):
            parts = self._classes[label].scene.fields
            name, shared = site or ("", ())
            # It shares the example's values, so the rest of the scene sees the site's.
            at_site = replace(scope, key=f"{self.seed}/site/{name}")
            scope.origins[()] = ()
            data = {key: parts[key].draw(at_site, (key,)) for key in shared if key in parts}
            data |= {key: node.draw(scope, (key,)) for key, node in parts.items() if key not in shared}
            data["seed"] = int(scope.chance(("seed",)) * 2**48)
            try:
                yield from_dict(data, pathlib.Path(self.source or "").parent)
            except FieldError as fault:
                known = max(n for n in range(len(fault.field) + 1) if fault.field[:n] in scope.origins)
                origin = scope.origins[fault.field[:known]]
                raise FieldError((*origin, *fault.field[known:]), fault.problem) from None

    @contextmanager
    def blamed(self, occasion: str = "") -> Iterator[None]:
        """Name the recipe's file and line in a fault that is raised inside."""
        try:
            yield
        except (FieldError, RecursionError) as raised:
            error = raised if isinstance(raised, FieldError) else FieldError(("variables",), TOO_DEEP)
            fault = FieldError(error.field, f"{error.problem} ({occasion})") if occasion else error
            if self.source is None or not pathlib.Path(self.source).is_file():
                raise fault from None
            with Document(self.source).blamed():
                raise fault from None


def _parse_scene(data: dict[str, Any], path: Path) -> Node:
    if not isinstance(node := parse(data, path), Fields):
        raise FieldError(path, "a whole scene cannot be drawn. Put the distribution under one of its keys.")
    return node


def validated(model: type[M], data: Any, path: Path) -> M:
    """Settings that stand at `path` in a recipe."""
    try:
        return model.model_validate(data)
    except FieldError as fault:
        raise FieldError((*path, *fault.field), fault.problem) from None
