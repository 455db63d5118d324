"""Changed settings in the layout of the file that they came from, so that people can go on editing it."""

import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import yaml

from ...scenes.documents import yaml_text
from ...scenes.yaml_values import Values, YamlError

WIDTH = 100


def laid_out(data: Mapping[str, Any], original: str = "") -> str:
    """`data` as YAML. What it shares with the `original` text keeps its lines and comments."""
    lines = [f"{line}\n" for line in original.split("\n")]
    with suppress(YamlError, yaml.YAMLError):
        parsed = Values(original)

        def entries(new: Mapping[str, Any], old: Mapping[str, Any], stop: int, indent: int) -> Iterator[str]:
            starts = {key: parsed.lines[id(old)][key] - 1 for key in old}
            for key, value in new.items():
                start = starts.get(key, stop)
                end = min((other for other in starts.values() if other > start), default=stop)
                block = key in old and lines[start].partition("#")[0].strip() == f"{key}:"
                if key in old and old[key] == value:
                    yield from lines[start:end]
                elif block and isinstance(value, dict) and isinstance(old[key], dict) and old[key]:
                    first = min(parsed.lines[id(old[key])].values()) - 1
                    yield from lines[start:first]
                    yield from entries(value, old[key], end, len(lines[first]) - len(lines[first].lstrip()))
                else:
                    yield _entry(key, value, indent)
                    yield "\n" * (not indent and key in old and not lines[end - 1].strip())

        if isinstance(parsed.data, dict):
            text = "".join(entries(data, parsed.data, len(lines), 0)).rstrip() + "\n"
            if Values(text).data == data:  # Not so if entries shared a line, or a changed one held an anchor.
                return text
    return "".join(_entry(key, value, 0) for key, value in data.items())


def _entry(key: str, value: Any, indent: int) -> str:
    # A last entry, which is cut off again, keeps a lone number out of braces.
    text = yaml_text({key: value, "_": []}, WIDTH).removesuffix("_: []\n")
    return textwrap.indent(text, " " * indent)
