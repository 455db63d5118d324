"""From the text of an input file to its commands, each of which remembers where it stood."""

import math
import os
import re
import warnings
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from ..disk import MAX_TEXT_BYTES, find_path, read_text
from ..errors import EcholithError, EcholithWarning, FieldError, abridged
from ..model import suggest
from ..spelling import likely_slip, plain
from ..units import LARGEST
from .vocabulary import ONLY_IN_GPRMAX, SINGLE, USAGE, VERSION_2, argument_counts

MAX_LINES, MAX_WORDS = 500_000, 10_000
MAX_WARNINGS = 20
MAX_INCLUDES, MAX_INCLUDE_DEPTH = 1000, 40
USE_GPRMAX = "Run the file in gprMax itself, with --engine gprmax."
UNTRUSTED = (
    "a #python block can run any code. If you trust this file, simulate or convert it with --allow-python."
)
QUOTES = '"\u201c\u201d'  # Windows puts them around a copied path.
_COMMAND = re.compile(r"#(\w++):(.*)")
_LOST = re.compile(r"(\s*+#?)(\w++):")


class Line(NamedTuple):
    path: Path
    number: int
    name: str = ""
    text: str = ""

    @property
    def words(self) -> list[str]:
        return self.text.split()

    def _located(self, problem: str) -> str:
        command = f"#{self.name:.40}: " if self.name else ""
        return f"{self.path}, line {self.number}: {command}{abridged(problem)}"

    def fault(self, problem: str) -> EcholithError:
        return EcholithError(self._located(problem))

    def warn(self, problem: str) -> None:
        warnings.warn(self._located(problem), EcholithWarning, stacklevel=2)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this line in the fault of a scene part that is made inside."""
        try:
            yield
        except FieldError as error:
            raise self.fault(str(error)) from None

    def numbers(self, start: int, count: int, infinite: bool = False) -> list[float]:
        values = []
        for word in self.words[start : start + count]:
            try:
                value = float(word)
            except ValueError:
                value = math.nan
            if not (math.isfinite(value) or (infinite and value == math.inf)):
                remedy = likely_slip(word) or self.usage()
                raise self.fault(f"{word!r:.40} is not a finite number in SI units. {remedy}")
            if 0 < abs(value) < 1 / LARGEST or LARGEST < abs(value) < math.inf:
                raise self.fault(f"{word:.40} is too far from any physical value. Check its exponent.")
            values.append(value)
        if len(values) < count:
            raise self.fault(f"values are missing. {self.usage()}")
        return values

    def number_at(self, index: int) -> float:
        return self.numbers(index, 1)[0]

    def whole(self, index: int, least: int = 0) -> int:
        value = self.number_at(index)
        if not value.is_integer() or value < least:
            raise self.fault(f"{self.words[index]} is not a whole number of {least} or more. {self.usage()}")
        return int(value)

    def choice(self, index: int, known: Collection[str]) -> str:
        """One of the `known` words, in any case."""
        spelled = {name.lower(): name for name in known}
        if (word := self.words[index]).lower() not in spelled:
            raise self.fault(f"{word!r:.40} is not allowed here. {suggest(word, known)}")
        return spelled[word.lower()]

    def switch(self, index: int) -> bool:
        return self.choice(index, "yn") == "y"

    def usage(self) -> str:
        return f"Write #{self.name}: {USAGE[self.name]}" if self.name else "Correct the row."

    def file(self, name: str) -> Path:
        """A file that the line names. One from another machine is also sought beside this, in any case."""
        name, folder = name.strip(QUOTES), self.path.parent
        for path in (find_path(folder, name), find_path(folder, PureWindowsPath(name).name), Path(name)):
            if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
                return path
        raise self.fault(
            f"there is no file {name:.200}. Put it beside {self.path.name}, or correct the path."
        )


RunScript = Callable[[Line], str]
"""Runs a #python block, whose code is the line's text, and returns what it printed."""


class Commands:
    """The commands of a file and of all that it includes, in order."""

    def __init__(self, path: Path, run_script: RunScript | None = None) -> None:
        self.path = path
        self.script: Line | None = None
        self.lines: list[Line] = []
        self._run_script = run_script
        self._single: dict[str, Line] = {}
        self._skipped: list[tuple[Path, int, re.Match[str]]] = []
        self._rows = self._characters = self._includes = 0
        # All the files are measured before any is parsed, so that too large a model is refused at once.
        for file, number, row in list(self._read(path, ())):
            if line := _parse(Line(file, number), row.rstrip()):
                self._add(line)
        self._warn_of_skipped()

    def single(self, name: str) -> Line | None:
        return self._single.get(name)

    def required(self, name: str) -> Line:
        if name not in self._single:
            raise EcholithError(f"{self.path}: there is no #{name} line. Add #{name}: {USAGE[name]}")
        return self._single[name]

    def named(self, *names: str) -> list[Line]:
        return [line for line in self.lines if line.name in names]

    def _read(self, path: Path, includers: tuple[Path, ...]) -> Iterator[tuple[Path, int, str]]:
        """Each row that may be a command, with its file and line."""
        rows = enumerate(self._split(read_text(path), path), 1)
        includers = (*includers, path.resolve())
        for number, written in rows:
            is_script = written.startswith("#python:")
            for row in self._split(self._script(Line(path, number), rows), path) if is_script else (written,):
                if row.startswith("#include_file:"):
                    yield from self._read(self._included(Line(path, number), row, includers), includers)
                elif row.startswith("#"):
                    yield path, number, row
                elif (lost := _LOST.match(row)) and _is_meant(lost):
                    self._skipped.append((path, number, lost))

    def _split(self, text: str, path: Path) -> list[str]:
        self._characters += len(text)
        text = plain(text)
        self._rows += text.count("\n") + 1
        check_length(path, self._rows, self._characters)
        return text.split("\n")

    def _script(self, start: Line, rows: Iterator[tuple[int, str]]) -> str:
        code: list[str] = []
        for _, row in rows:
            if row.startswith("#end_python:"):
                break
            code.append(row)
        else:
            raise start.fault("this #python block never ends. Close it with #end_python:")
        if self._run_script is None:
            raise start.fault(UNTRUSTED)
        self.script = self.script or start._replace(name="python")
        return self._run_script(start._replace(name="python", text="\n".join(code)))

    def _included(self, place: Line, row: str, includers: tuple[Path, ...]) -> Path:
        line = _parse(place, row.rstrip())
        assert line is not None
        included = line.file(line.text)
        if included.resolve() in includers:
            raise line.fault(f"{included.name} would include itself. Remove this line.")
        self._includes += 1
        if self._includes > MAX_INCLUDES or len(includers) > MAX_INCLUDE_DEPTH:
            raise line.fault(
                f"the model is over the limit of {MAX_INCLUDES} includes, or of {MAX_INCLUDE_DEPTH} "
                "within one another. Join some of the files."
            )
        return included

    def _add(self, line: Line) -> None:
        if line.name in SINGLE and (first := self._single.setdefault(line.name, line)) is not line:
            raise line.fault(f"it was already given on line {first.number}. Keep one of the two.")
        self.lines.append(line)

    def _warn_of_skipped(self) -> None:
        for path, number, lost in self._skipped[:MAX_WARNINGS]:
            Line(path, number).warn(
                f"#{lost[2]} {'is indented' if '#' in lost[1] else 'has no #'}, so it is skipped, as gprMax "
                "skips it. Start the line with # to use it, or with ## to keep it as a comment."
            )
        for path, number, _ in self._skipped[MAX_WARNINGS:][:1]:
            Line(path, number).warn(f"{len(self._skipped) - MAX_WARNINGS} more are skipped, from here on.")


def check_length(path: Path, lines: int, characters: int) -> None:
    if lines > MAX_LINES or characters > MAX_TEXT_BYTES:
        raise EcholithError(
            f"{path}: the model is over the limit of {MAX_LINES} lines or {MAX_TEXT_BYTES >> 20} MB, "
            "with all that it includes. Import voxels instead."
        )


def _is_meant(lost: re.Match[str]) -> bool:
    """Whether a row that gprMax skips looks like a command, and not like prose."""
    return (lost[2] in USAGE or lost[2] == "python") and (lost[2] != "title" or "#" in lost[1])


def _parse(place: Line, row: str) -> Line | None:
    if row.startswith("##"):
        return None
    match = _COMMAND.fullmatch(row)
    if match is None:
        near = re.fullmatch(r"#\s*+(\w++)\s*+[:;\uff1a]?(.*)", row)
        remedy = f"Write {_corrected(near[1], near[2])}" if near and near[1] in USAGE else ""
        raise place.fault(f"{row!r:.50} is not a command. {remedy or 'Start a comment with ##.'}")
    name, text = match.groups()
    line = place._replace(name=name, text=text.strip())
    if name not in USAGE:
        raise line.fault(_unknown(name))
    usage, count = USAGE[name], len(text.split(maxsplit=MAX_WORDS))
    if count > MAX_WORDS:
        raise line.fault(f"it is over the limit of {MAX_WORDS} values on a line. Check the file's line ends.")
    counts = argument_counts(usage)
    fits = count in counts or (usage.endswith("...") and count > min(counts))
    commas = name not in ("title", "include_file", "output_dir") and re.search(r",(\s|$)|,[^\s,]*+,", text)
    if commas or text[:1].strip():
        raise line.fault(
            f"put a space after the colon and between the values. Write {_corrected(name, text)}"
        )
    if not fits:
        comment = " A comment needs a line of its own." if "#" in text else ""
        raise line.fault(f"{count} values do not fit.{comment or _slip(text)} {line.usage()}")
    return line


def _slip(text: str) -> str:
    return f" {slip}" if (slip := likely_slip(text)) else ""


def _corrected(name: str, text: str) -> str:
    """Where spaces part the values, a comma between two digits is a decimal one."""
    text = text[:200].strip()
    if " " in text and not re.search(r",[^\s,]*,", text):
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return f"#{name}: {' '.join(text.replace(',', ' ').split())}"


def _unknown(name: str) -> str:
    if name in VERSION_2:
        return f"this is the syntax of GprMax version 2. Replace it with {VERSION_2[name]}."
    if name in ONLY_IN_GPRMAX or name.startswith(tuple(stem for stem in ONLY_IN_GPRMAX if stem[-1] == "_")):
        return f"Echolith does not have this command. {USE_GPRMAX}"
    if name == "end_python":
        return "no #python block is open. Remove the line."
    remedy = suggest(f"#{name.lower()}", [f"#{known}" for known in USAGE])
    return f"there is no such command. {remedy if remedy.endswith('?') else 'Start a comment with ##.'}"
