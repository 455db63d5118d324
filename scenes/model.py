"""The base of every scene part: a frozen value that refuses what it does not know."""

from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from .errors import FieldError
from .spelling import folded

Key = str | int
MAX_LISTED = 60


def suggest(word: object, known: Any) -> str:
    """A remedy for a misspelt name."""
    spelled = {folded(name): name for name in sorted(known, reverse=True)}
    if close := get_close_matches(folded(str(word)[:100]), spelled, n=1):
        return f"Did you mean {spelled[close[0]]!r}?"
    names = sorted(known)
    return f"Choose from {', '.join(names[:MAX_LISTED])}{', ...' if len(names) > MAX_LISTED else '.'}"


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    if not TYPE_CHECKING:  # Type checkers keep the signature that they derive from the fields.

        def __init__(self, /, **fields):
            try:
                self.__pydantic_validator__.validate_python(fields, self_instance=self)
            except ValidationError as error:
                raise first_fault(error, fields) from None

        # Nested models need not pass through it.
        __init__.__pydantic_base_init__ = True

    @classmethod
    def model_validate(cls, obj: Any, **options: Any) -> Self:
        try:
            return super().model_validate(obj, **options)
        except ValidationError as error:
            raise first_fault(error, obj) from None

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict):
            fields = cls.__pydantic_fields__
            for key in data:
                if str(key)[:1].isdigit():  # What YAML makes of {x: 0,31}.
                    raise FieldError((), f"{key!r} stands alone. Write a decimal point, not a comma.")
                if ":" in str(key):
                    raise FieldError((), f"{key!r} has no value. Put a space after the colon.")
                if key not in fields:
                    raise FieldError((str(key),), f"unknown key. {suggest(key, fields)}")
        return data

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed, validated again."""
        return type(self)(**(dict(self) | changes))


def first_fault(error: ValidationError, data: Any) -> FieldError:
    """The first of pydantic's complaints about `data`, as a field and a remedy."""
    detail = error.errors()[0]
    context = detail.get("ctx", {})
    field: list[Key] = []
    for part in detail["loc"]:
        # Pydantic also lists the tags of unions, which are no part of the path.
        if part in (
            data if isinstance(data, dict) else range(len(data)) if isinstance(data, list | tuple) else ()
        ):
            data = data[part]
            field.append(part)
    cause = context.get("error")
    if isinstance(cause, FieldError):
        return FieldError((*field, *cause.field), cause.problem)
    if cause is not None:
        return FieldError(tuple(field), str(cause))
    if detail["type"] == "missing" and isinstance(data, list | tuple):
        return FieldError(tuple(field), "the list is too short. Add the missing values.")
    if detail["type"] in ("too_long", "too_short"):
        most, least = context.get("max_length"), context.get("min_length")
        wanted = f"{least} or more. Add some" if most is None else f"{most} at most. Remove the rest"
        return FieldError(
            tuple(field), f"the list has {context['actual_length']} entries, and takes {wanted}."
        )
    if detail["type"] == "missing":
        return FieldError((*field, detail["loc"][-1]), "missing. Add it.")
    if detail["type"] == "union_tag_not_found":
        return FieldError((*field, "kind"), "missing. Add it.")
    if detail["type"] == "union_tag_invalid":
        kinds = context["expected_tags"].replace("'", "").split(", ")
        return FieldError(
            (*field, "kind"), f"{context['tag']!r} is unknown. {suggest(context['tag'], kinds)}"
        )
    if detail["input"] is None:
        return FieldError(tuple(field), "it is empty. Give a value, or remove it.")
    wanted = detail["msg"].removeprefix("Input ").replace("tuple", "list").split(" or instance of")[0]
    remedy = "Put it in quotes." if detail["type"] == "string_type" else "Correct it."
    return FieldError(tuple(field), f"{detail['input']!r:.60} is not allowed: it {wanted}. {remedy}")
