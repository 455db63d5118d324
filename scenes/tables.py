"""Tables as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from difflib import get_close_matches
from itertools import islice

from .disk import FilePath, read_text
from .errors import EcholithError
from .model import suggest
from .spelling import plain, with_decimal_point

MAX_ROWS = 1_000_000
MAX_TITLE_ROWS, LONGEST_HEADER = 20, 50_000
Row = dict[str, str]
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,\d+(?:[eE][-+]?\d+)?")


def read_rows(path: FilePath) -> io.StringIO:
    """The lines of a table of any kind."""
    text = plain(read_text(path))
    if text.count("\n") > MAX_ROWS:
        raise EcholithError(f"{path}: over the limit of {MAX_ROWS} rows for a table. Split it.")
    return io.StringIO(text)


def read_table(
    path: FilePath, required: Collection[str], optional: Collection[str] = (), notes: bool = True
) -> list[tuple[int, Row]]:
    """The rows that hold anything, each with its line and the cells that do.

    Commas, semicolons or tabs part the cells, a title may stand above the header, and `Start (ns)` is the
    column start_ns. Decimal commas come back as points. With `notes`, other columns are passed over.
    """
    lines, known = read_rows(path), [*required, *optional]
    top, delimiter, header = _header(path, lines, required)
    _check_header(f"{path}, line {top}", header, known, notes)
    rows = []
    for line, cells in _cells(path, lines, delimiter, top):
        if delimiter == "," and any(cells[len(header) :]):
            raise EcholithError(
                f"{path}, line {line}: there are more cells than columns. "
                "Write decimal points, put text with commas in quotes, and name every column."
            )
        if cells and not any(cells[1:]) and re.search(r"\w[,;\t] ?[^\W\d]|[,;\t].*[,;\t]", cells[0]):
            raise EcholithError(
                f"{path}, line {line}: the whole row is in one cell. Part it as the header is, or remove it."
            )
        if any(cells):
            rows.append(
                (line, {n: cell for n, cell in zip(header, cells, strict=False) if cell and n in known})
            )
    _mend_decimals([row for _, row in rows], delimiter)
    return rows


def _cells(path: FilePath, lines: io.StringIO, delimiter: str, above: int) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a quote that is never closed would swallow the rows after it.
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), above + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = above + reader.line_num + 1
    except csv.Error as error:
        raise EcholithError(
            f"{path}, line {line}: {error}. Check its quotes, or save the table as CSV again."
        ) from None


def _header(path: FilePath, lines: io.StringIO, required: Collection[str]) -> tuple[int, str, list[str]]:
    """Its line, its delimiter, and its names up to the last."""
    filled = ((line, text) for line, text in enumerate(lines, 1) if text.strip(",;\t \n"))
    first = 0
    for line, text in islice(filled, MAX_TITLE_ROWS):
        first = first or line
        for delimiter in ",;\t":
            with suppress(csv.Error):
                cells = next(csv.reader([text[:LONGEST_HEADER].rstrip(",;\t \n")], delimiter=delimiter))
                names = ["_".join(re.findall(r"[^\W_]+", cell.lower())) for cell in cells]
                if set(required) <= set(names):
                    return line, delimiter, names
    raise EcholithError(
        f"{path}, line {first or 1}: it must name the columns, parted by commas, semicolons or tabs, "
        f"as in: {','.join(required)}"
    )


def _check_header(place: str, header: list[str], known: list[str], notes: bool) -> None:
    """A column of notes is welcome, and a misspelt one would be lost."""
    absent = [name for name in known if name not in header]
    for name in filter(None, dict.fromkeys(header)):
        if name in known:
            if header.count(name) > 1:
                raise EcholithError(f"{place}: there are two columns named {name}. Keep one.")
            continue
        if not notes:
            raise EcholithError(f"{place}: {name!r:.40} is not a column. {suggest(name, known)}")
        stems = [other for other in absent if other.partition("_")[0] == name.partition("_")[0]]
        if near := stems or get_close_matches(name, absent, 1, 0.7):
            raise EcholithError(
                f"{place}: the column {name!r:.40} is not read. Name it {near[0]} if that is what it holds, "
                "and otherwise something less like it."
            )


def _mend_decimals(rows: list[Row], delimiter: str) -> None:
    """1,250 is left as it is, unless semicolons or another number show that commas are decimal here."""
    found = [(row, name) for row in rows for name, cell in row.items() if _DECIMAL_COMMA.fullmatch(cell)]
    if delimiter == ";" or any(with_decimal_point(row[name]) != row[name] for row, name in found):
        for row, name in found:
            row[name] = row[name].replace(",", ".")
