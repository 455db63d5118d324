"""Time and memory of every command and public function, small and large. A full run writes README.md."""

import argparse
import ast
import inspect
import os
import platform
import re
import shutil
import sys
import traceback
import warnings
from importlib import import_module
from pathlib import Path

from rows import commands, functions
from rows.inputs import SIZES, Inputs
from rows.row import Call, Row, settle
from timing import RESULTS, Cost

from echolith.cli.main import main as echolith

README = Path(__file__).with_name("README.md")
MARK = "<!-- commands.py writes all that follows. -->\n"
PACKAGES = ("scenes", "scenes.gprmax", "sim", "datasets", "datasets.recipes", "guidance", "inversion")
HEADER = "| Row | Input | Small | Large | Peer, on the large input |\n|---|---|---|---|---|"


def without_rows() -> list[str]:
    packages = {name: import_module(f"echolith.{name}") for name in PACKAGES}
    exported = {
        f"{name}.{each}": inspect.unwrap(value)
        for name, package in packages.items()
        for each in package.__all__
        if inspect.isfunction(value := getattr(package, each))
    }
    timed = {exported.get(name) for row in commands.ROWS + functions.ROWS for name in row.covers}
    words = {row.name.split()[0] for row in commands.ROWS}
    return [
        *(name for name in echolith.list_commands(None) if name not in words),
        *(name for name, function in exported.items() if function not in timed),
    ]


def shown(cost: Cost) -> str:
    seconds = float(f"{cost.seconds:.2g}")
    time = f"{seconds:g} s" if seconds >= 0.1 else f"{seconds * 1e3:g} ms"
    return f"{time}, {cost.megabytes:.0f} MB" if cost.megabytes >= 1 else time


def cells(row: Row, sizes: list[Inputs], cpu: bool) -> list[str]:
    """Small, large and peers. A row without a size is timed once."""
    sizes = sizes[:1] if row.kind == "none" else sizes
    for work in (row.work, *row.peers.values()):
        if isinstance(work, Call) and row.warm:
            work.warm(sizes[0])
    costs = [row.work.cost(inputs, cpu) for inputs in sizes]
    peers = [f"{name}: {shown(peer.cost(sizes[-1], cpu))}" for name, peer in row.peers.items()]
    return [*map(shown, costs), *[""] * (2 - len(costs)), "; ".join(peers)]


def line(row: Row, cells: list[str]) -> str:
    word, _, rest = row.name.partition(" ")
    also = "".join(f" (`{name}`)" for name in row.covers if name != word)
    return "| " + " | ".join([f"`{word}` {rest}".strip() + also, row.kind.replace("none", ""), *cells]) + " |"


def processor() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {names[0] if names else platform.machine()}"


def write_readme(lines: dict[str, str], missing: list[str]) -> None:
    scripts = [
        f"| `{path.name}` | {ast.get_docstring(ast.parse(path.read_bytes())).splitlines()[0]} |"
        for path in sorted(README.parent.glob("*.py"))
    ]
    sizes = [
        f"| {kind} | {what} | {small:,} | {large:,} |" for kind, (what, small, large) in SIZES.items() if what
    ]
    parts = [
        README.read_text().split(MARK)[0] + MARK,
        "| Input | Counts | Small | Large |\n|---|---|---|---|",
        *sizes,
        f"\nMeasured on {processor()}, with Python {platform.python_version()}.",
        f"Commands and exported functions without a row: {', '.join(missing) or 'none'}.",
    ]
    for title, rows in (("Commands", commands.ROWS), ("Functions", functions.ROWS)):
        parts += [
            f"\n### {title}\n",
            HEADER,
            *(lines.get(row.name) or line(row, ["TBD"] * 3) for row in rows),
        ]
    README.write_text("\n".join([*parts, "\n## Scripts\n", "| Script | Measures |\n|---|---|", *scripts, ""]))


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="only rows whose names match this regular expression")
    parser.add_argument("--quick", action="store_true", help="only the small inputs")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    options = parser.parse_args()
    whole, folder = not (options.pattern or options.quick or options.cpu), RESULTS / "commands"
    if whole:
        shutil.rmtree(folder, ignore_errors=True)
    sizes = [Inputs(folder, size) for size in ("small", "large")[: 1 if options.quick else 2]]
    missing, lines, failed = without_rows(), {}, False
    print(f"Without a row: {', '.join(missing) or 'none'}\n\n{HEADER}")
    warnings.simplefilter("ignore")
    for row in commands.ROWS + functions.ROWS:
        if not re.search(options.pattern or "", row.name):
            continue
        settle()
        try:
            lines[row.name] = line(row, cells(row, sizes, options.cpu))
        except Exception as error:  # The other rows are still worth having.
            print(traceback.format_exc(), getattr(error, "stderr", ""), file=sys.stderr)
            lines[row.name], failed = line(row, ["failed", "", ""]), True
        print(lines[row.name], flush=True)
        for inputs in sizes:
            inputs.clear()
        if whole:
            write_readme(lines, missing)
    return failed


if __name__ == "__main__":
    sys.exit(main())
