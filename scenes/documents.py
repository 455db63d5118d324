"""YAML documents that remember their lines, so that every fault names one."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import yaml
from pydantic import ValidationError

from .disk import MAX_TEXT_BYTES, FilePath, read_text, writing
from .errors import EcholithError, FieldError, abridged
from .model import Key, first_fault
from .spelling import STAND_INS, likely_slip, plain
from .yaml_values import CURLY, NUMBER, TOO_DEEP, Values, YamlError, check_size

# What a line that cannot be parsed may look like, and the remedy for each.
REMEDIES = {
    r"^ *\t": "Indent with spaces, not tabs.",
    r"^\s*```": "Remove the Markdown fence.",
    f"[{CURLY}]": "Use straight quotes, not curly ones.",
    r'"[^"]*\\': "Put text with backslashes in single quotes.",
    r"^\s*[\w.]+\s*=": "Write key: value.",
    r"^\s*-?\s*\w+:\S": "Put a space after the colon.",
}
USUAL_REMEDY = "Check the indentation and the brackets, and quote text that holds a colon."
_SURROGATES = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_ESCAPES = {ord(odd): f"\\u{ord(odd):04x}" for odd in STAND_INS}


class _Dumper(yaml.CSafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        """In quotes where it would be read back as something else."""
        quoted = NUMBER.match(text) or text.startswith(tuple(CURLY)) or plain(text) != text
        return self.represent_scalar("tag:yaml.org,2002:str", text, '"' if quoted else None)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)


def yaml_text(data: Any, width: int | None = None) -> str:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "default_flow_style": None}
    return str(yaml.dump(data, Dumper=_Dumper, width=width, **options)).translate(_ESCAPES)


def write_yaml(data: Any, path: FilePath, overwrite: bool = False, comments: Sequence[str] = ()) -> None:
    """Plain data in its own order, under lines of comment. What could not be loaded again is refused."""
    text = "".join(f"# {line}\n" for comment in comments for line in comment.splitlines())
    text += yaml_text(data)
    try:
        check_size(text)
    except YamlError as error:
        raise EcholithError(f"{path}: {error}") from None
    if len(text.encode()) > MAX_TEXT_BYTES:
        raise EcholithError(
            f"{path}: over the limit of {MAX_TEXT_BYTES >> 20} MB for a YAML file. Use fewer objects."
        )
    with writing(path, overwrite) as draft:
        draft.write_text(text, "utf-8")


class Document:
    """The plain `data` of a YAML file."""

    def __init__(self, path: FilePath) -> None:
        self.path = path
        text = _SURROGATES.sub(_joined, plain(read_text(path)))
        try:
            self._values = Values(text)
        except YamlError as error:
            raise self._fault(error.line, str(error)) from None
        except yaml.MarkedYAMLError as error:
            raise self._unparsed(error, text) from None
        except yaml.reader.ReaderError as error:
            line = text.encode()[: error.position].count(b"\n") + 1
            raise self._fault(line, "it holds a control character. Retype the line.") from None
        if not isinstance(self._values.data, dict):
            is_gprmax = "#dx_dy_dz:" in text
            remedy = "End a gprMax file's name in .in." if is_gprmax else "Write them as 'key: value' lines."
            raise EcholithError(f"{path}: holds no settings. {remedy}")
        self.data: dict[str, Any] = self._values.data

    def _fault(self, line: int, problem: str) -> EcholithError:
        return EcholithError(f"{self.path}, line {line}: {abridged(problem)}")

    def _unparsed(self, error: yaml.MarkedYAMLError, text: str) -> EcholithError:
        """The cause is on the line where the parser stopped, or else where what it was reading began."""
        if (
            "nesting" in str(error.problem) and error.problem_mark
        ):  # libyaml looks ahead, and has its own limit.
            return self._fault(error.problem_mark.line + 1, TOO_DEEP)
        numbers = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
        for number in numbers:
            found = re.match(f"(?:.*+\n){{{number}}}+(.{{0,500}})", text)
            row = found[1] if found else ""
            signs = (remedy for sign, remedy in REMEDIES.items() if re.search(sign, row))
            if remedy := next(signs, likely_slip(re.sub(r"\d,\d", "", row))):
                return self._fault(number + 1, f"{error.problem}. {remedy}")
        begun = f" in what begins on line {numbers[-1] + 1}" if numbers[-1] != numbers[0] else ""
        return self._fault(numbers[0] + 1, f"{error.problem}{begun}. {USUAL_REMEDY}")

    def line(self, field: Sequence[Key]) -> int:
        """The line of a field, or of the nearest thing around it that is written."""
        data: Any = self.data
        line = self._values.first_line
        for part in field:
            if part in (
                data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ()
            ):
                data, line = data[part], self._values.lines[id(data)][part]
        return line

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this file and the line in a fault that is raised inside."""
        try:
            yield
        except (ValidationError, FieldError) as error:
            fault = first_fault(error, self.data) if isinstance(error, ValidationError) else error
            raise self._fault(self.line(fault.field), str(fault)) from None


def _joined(escapes: re.Match[str]) -> str:
    """JSON writes an emoji as two escapes, and YAML as one."""
    character = bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be")
    return f"\\U{ord(character):08x}"
