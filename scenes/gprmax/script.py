"""#python blocks, which are run only on request."""

import contextlib
import io
import os
import re
import traceback
from pathlib import Path
from typing import Any

from ..constants import EPSILON_0, IMPEDANCE_0, LIGHT_SPEED, MU_0
from ..disk import read_text
from .lines import MAX_INCLUDES, UNTRUSTED, Line, check_length

MAX_PATH_WORDS = 50
LINE_ENDS = "\n\r\v\f\x1c\x1d\x1e\x85\u2028\u2029"  # all at which str.splitlines parts a text


class Script:
    """Runs the blocks of one trace. They share their variables."""

    def __init__(self, path: Path, trace: int, traces: int) -> None:
        self._names: dict[str, Any] = {"c": LIGHT_SPEED, "e0": EPSILON_0, "m0": MU_0, "z0": IMPEDANCE_0}
        self._names |= {
            "current_model_run": trace,
            "number_model_runs": traces,
            "inputfile": str(path.resolve()),
        }

    def __call__(self, block: Line) -> str:
        name = str(block.path)
        try:
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile("\n" * block.number + block.text, name, "exec"), self._names)
        except (Exception, SystemExit) as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == name]
            number = frames[-1].lineno if frames else getattr(error, "lineno", None)
            raise block._replace(number=number or block.number).fault(_explained(error)) from None
        return printed.getvalue()


def _explained(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError) and re.match("gprMax|user_libs", error.name or ""):
        return (
            f"the block needs {error.name}, which is missing: gprMax 3's helpers are in neither Echolith nor "
            'gprMax 4. Print each command instead, as in print(f"#cylinder: {x} {y} ...").'
        )
    return f"the block stopped with {type(error).__name__}: {error}. Correct it."


def check_for_gprmax(path: Path, allow_python: bool) -> None:
    """Refuse what would let gprMax run code or write elsewhere, and leave all else for it to judge."""
    files, lines, characters, includes = [path.resolve()], 0, 0, 0
    for file in files:
        text = read_text(file)
        lines += sum(map(text.count, LINE_ENDS)) - text.count("\r\n") + 1
        characters += len(text)
        check_length(file, lines, characters)
        for number, row in enumerate(text.splitlines(), 1):
            command, _, rest = map(str.strip, row.partition(":"))
            if command == "#python" and not allow_python:
                raise Line(file, number).fault(UNTRUSTED)
            if row.startswith("#output_dir:"):
                raise Line(file, number, "output_dir").fault(
                    "gprMax would replace files there without asking. Remove the line, and use -o."
                )
            if command != "#include_file":
                continue
            names = {rest, *rest.split()}
            if (includes := includes + 1) > MAX_INCLUDES or len(names) > MAX_PATH_WORDS:
                raise Line(file, number).fault(
                    f"the model is over the limit of {MAX_INCLUDES} includes, each of one file. Join some."
                )
            places = {folder / name for name in names for folder in (file.parent, path.parent, Path())}
            files += {place.resolve() for place in filter(os.path.isfile, places)}.difference(files)
