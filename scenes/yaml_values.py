"""Plain data from YAML text, by way of libyaml's events.

Bare words are read as in YAML 1.2, so `1e9` is a number, and `no` and `2024-05-01` are text.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

import yaml
from yaml.events import (
    AliasEvent,
    CollectionEndEvent,
    CollectionStartEvent,
    DocumentStartEvent,
    MappingEndEvent,
    MappingStartEvent,
    ScalarEvent,
    SequenceEndEvent,
)

from .disk import MAX_TEXT_BYTES
from .spelling import ONE_OR_TWO, likely_slip

MAX_VALUES, MAX_DEPTH = 1_000_000, 40
TOO_DEEP = f"nested past the limit of {MAX_DEPTH} levels. Check the brackets and the indentation."
WORDS: dict[str, Any] = {"": None, "~": None} | {
    spelled: value
    for word, value in (("null", None), ("true", True), ("false", False))
    for spelled in (word, word.title(), word.upper())
}
NUMBER = re.compile(
    r"[-+]?(?:(?P<whole>[0-9]{1,500}(?:_[0-9]{3})*+)"
    r"|(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?|\.(?P<word>inf|Inf|INF|nan|NaN|NAN))\Z"
)
CURLY = "\u2018\u2019\u201a\u201c\u201d\u201e"
# Lists of numbers that would still be valid at half their length, and the least length at which they would.
OPEN_LISTS = {"choice": 2, "snapshots": 2, "permittivity": 2, "conductivity": 2, "normal": 4}
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+([eE][-+]?\d+)?[^\d.]*")
_TAG = "tag:yaml.org,2002:"
_PLAIN_TAGS = {None, *(_TAG + name for name in ("map", "seq", "str", "int", "float", "bool", "null"))}


class YamlError(Exception):
    def __init__(self, event: Any, problem: str) -> None:
        super().__init__(problem)
        self.line: int = event.start_mark.line + 1


def _events(text: str) -> Callable[[], Any]:
    return yaml.CSafeLoader(text).get_event


class _Size(NamedTuple):
    values: int = 0
    characters: int = 0
    levels: int = 0


def check_size(text: str) -> None:
    """Refuse what is too large or too deep once its aliases are expanded, before any of it is made."""
    values = characters = deepest = 0
    named: dict[str | None, _Size] = {}
    around: list[tuple[str | None, int, int, int]] = []
    for event in iter(_events(text), None):
        if type(event) is ScalarEvent:
            values, characters = values + 1, characters + len(event.value)
            if event.anchor:
                named[event.anchor] = _Size(1, len(event.value))
        elif isinstance(event, CollectionStartEvent):
            around.append((event.anchor, values, characters, deepest))
            values, deepest = values + 1, len(around)
        elif isinstance(event, CollectionEndEvent):
            anchor, earlier_values, earlier_characters, earlier_deepest = around.pop()
            if anchor:
                named[anchor] = _Size(
                    values - earlier_values, characters - earlier_characters, deepest - len(around)
                )
            deepest = max(deepest, earlier_deepest)
        elif type(event) is AliasEvent:
            if (size := named.get(event.anchor)) is None:
                raise YamlError(event, f"no finished value is named &{event.anchor}. Name one above this.")
            values, characters = values + size.values, characters + size.characters
            deepest = max(deepest, len(around) + size.levels)
        elif type(event) is DocumentStartEvent and values:
            raise YamlError(event, "a second document starts here. Remove the ---, or split the file.")
        if deepest > MAX_DEPTH:
            raise YamlError(event, TOO_DEEP)
        if values > MAX_VALUES or characters > MAX_TEXT_BYTES:
            raise YamlError(
                event,
                f"over the limit of {MAX_VALUES} values or {MAX_TEXT_BYTES >> 20} MB, counting each use of "
                "an alias. Use fewer objects, or keep the scene in Python or as a gprMax file.",
            )


class Values:
    """The `data` of a text, and the `lines` of the entries of each list or mapping in it, by its id."""

    def __init__(self, text: str) -> None:
        check_size(text)
        self._next = _events(text)
        self._named: dict[str | None, Any] = {}
        self.lines: dict[int, Any] = {}
        self._next(), self._next()  # The starts of the stream and of the document.
        first = self._next()
        self.first_line: int = first.start_mark.line + 1 if first else 1
        self.data = self._value(first) if first else None

    def _value(self, event: Any, under: str = "") -> Any:
        if type(event) is AliasEvent:
            return self._named[event.anchor]
        if event.tag not in _PLAIN_TAGS:
            raise YamlError(event, f"the tag {event.tag.replace(_TAG, '!!')} is not read. Remove it.")
        if type(event) is ScalarEvent:
            value = _scalar(event)
        else:
            value = self._mapping() if type(event) is MappingStartEvent else self._list(under)
        if event.anchor:
            self._named[event.anchor] = value
        return value

    def _list(self, under: str) -> list[Any]:
        items: list[Any] = []
        lines = self.lines[id(items)] = []
        pairs, last = _Pairs(), None
        while type(event := self._next()) is not SequenceEndEvent:
            items.append(self._value(event, under))
            lines.append(event.start_mark.line + 1)
            if last:
                pairs.add(last, event)
            last = event
        pairs.refuse_decimal_commas(OPEN_LISTS.get(under))
        return items

    def _mapping(self) -> dict[Any, Any]:
        entries: dict[Any, Any] = {}
        lines = self.lines[id(entries)] = {}
        merged, last = [], None
        while type(event := self._next()) is not MappingEndEvent:
            key, content = self._value(event), self._next()
            if isinstance(key, list | dict):
                raise YamlError(event, "a list or mapping stands in place of a key. Check the brackets.")
            stranded = getattr(content, "value", None) == "" and _touch(last, event)
            if stranded and (written := _as_decimal(last, event)):
                raise YamlError(event, f"{written} is read as two entries. {likely_slip(written)}")
            if key in entries:
                raise YamlError(event, f"duplicate key {key!r}. Keep one of the two.")
            # JSON quotes its keys, and has no decimal commas.
            value, last = self._value(content, "" if getattr(event, "style", "") else str(key)), content
            if key == "<<" and not getattr(event, "style", ""):
                merged += value if isinstance(value, list) else [value]
                if not all(isinstance(each, dict) for each in merged):
                    raise YamlError(event, "<< merges mappings only. Give it an alias of one.")
            else:
                entries[key], lines[key] = value, event.start_mark.line + 1
        for other in merged:
            for key in [key for key in other if key not in entries]:
                entries[key], lines[key] = other[key], self.lines[id(other)][key]
        return entries


def _scalar(event: Any) -> Any:
    text = event.value
    if event.tag == f"{_TAG}str" or (event.style and not event.tag):
        return text
    if text in WORDS:
        return WORDS[text]
    if number := NUMBER.match(text):
        return int(text) if number["whole"] else float(text.replace(".", "") if number["word"] else text)
    if text[0] not in CURLY:
        return text
    quotes = sum(map(text.count, CURLY))
    if quotes == 1:
        raise YamlError(event, f"{text!r:.40} opens with a curly quote. Use straight quotes around text.")
    return text[1:-1] if quotes == 2 and text[-1] in CURLY else text


def _touch(left: Any, right: Any) -> bool:
    """Whether nothing but a comma parts two bare values."""
    bare = type(left) is type(right) is ScalarEvent and not (left.style or right.style)
    return bare and right.start_mark.index - left.end_mark.index == 1


def _as_decimal(left: Any, right: Any) -> str:
    written = f"{left.value},{right.value}"
    return written if _DECIMAL_COMMA.fullmatch(written) else ""


class _Pairs:
    """The neighbours in a list, for telling a decimal comma from one that parts two numbers."""

    def __init__(self) -> None:
        self._tight: list[bool] = []
        self._decimal: list[bool] = []
        self._first: YamlError | None = None

    def add(self, left: Any, right: Any) -> None:
        tight = _touch(left, right)
        written = _as_decimal(left, right) if tight else ""
        self._tight.append(tight)
        self._decimal.append(bool(written))
        if written:
            self._first = self._first or YamlError(left, f"{written} {ONE_OR_TWO}")
            if re.match(r"0\d", right.value):
                raise YamlError(left, f"{written} {ONE_OR_TWO}")
        if tight and ";" in right.value and right.value[0].isdigit():
            raise YamlError(right, "part a list with commas, not semicolons, and write decimal points.")

    def refuse_decimal_commas(self, open_from: int | None) -> None:
        """[7,5, 6,5] is two numbers to its author. So may [7,5] be one, where a list may have any length."""
        if self._first is None:
            return
        length = len(self._tight) + 1
        if all(self._tight):
            if open_from and length >= open_from and length % 2 == 0 and all(self._decimal[::2]):
                raise self._first
        elif not any(map(all, pairwise(self._tight))):
            raise self._first
