"""What the benchmarks share: timing a whole process, keeping the peers' results, and printing a table."""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

import psutil

ECHOLITH = Path(sys.executable).with_name("echolith")
WORKLOADS = Path(__file__).parent / "workloads"
RESULTS = Path(__file__).parents[1] / "build" / "benchmarks"
PICTURES = Path(__file__).parents[1] / "docs" / "images"
CORES = 2
POLL_SECONDS = 0.05
POLLS_PER_SEARCH = 10  # Looking for children takes time from what is being measured.
Row = tuple[str, ...]


class Cost(NamedTuple):
    """Megabytes are the peak of the summed resident memory of a process and its children."""

    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.megabytes:.0f} MB"


def measure(
    *command: object, settings: Mapping[str, object] = {}, repeats: int = 1, quiet: bool = False
) -> Cost:
    """The run with the median wall time. `settings` are added to the environment.

    If `quiet`, its messages are shown only with a failure.
    """
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    return sorted(_once(list(map(str, command)), environment, quiet) for _ in range(repeats))[repeats // 2]


def _once(command: list[str], environment: dict[str, str], quiet: bool) -> Cost:
    errors = subprocess.PIPE if quiet else None
    began, peak = time.perf_counter(), 0
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=errors, env=environment) as process,
        ThreadPoolExecutor(1) as pool,
    ):
        root = psutil.Process(process.pid)
        ended = pool.submit(lambda: (process.communicate()[1], time.perf_counter()))
        family, polls = [root], count()
        while not wait([ended], POLL_SECONDS).done:
            with suppress(psutil.NoSuchProcess):
                if next(polls) % POLLS_PER_SEARCH == 0:
                    family = [root, *root.children(True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
    messages, end = ended.result()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command, stderr=messages)
    return Cost(end - began, peak / 1e6)


class Ledger(dict[str, Any]):
    """Results in a JSON file, written as each arrives, so that the peers need not run with every change."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder = path, path.parent
        path.parent.mkdir(parents=True, exist_ok=True)
        super().__init__(json.loads(path.read_text()) if path.exists() else {})

    def __setitem__(self, name: str, value: Any) -> None:
        super().__setitem__(name, value)
        self.path.write_text(json.dumps(self, indent=1))
        print(f"{name}: {json.dumps(value)}", file=sys.stderr, flush=True)

    def kept(self, name: str, run: Callable[..., Any], *arguments: Any) -> Any:
        """The result under this name, which is run only if there is none."""
        if name not in self:
            self[name] = run(*arguments)
        return self[name]


def peer_options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    parser.add_argument(
        "--keep-peers", action="store_true", help="reuse the peers' results from the last run"
    )
    return parser.parse_args()


def open_ledger(name: str, description: str) -> tuple[Ledger, bool]:
    """The peers' results that the command line wants kept, and whether it asks for a quick run."""
    options = peer_options(description)
    ledger = Ledger(RESULTS / (f"{name}-quick" if options.quick else name) / "ledger.json")
    if not options.keep_peers:
        ledger.clear()
    return ledger, options.quick


def print_table(header: Row, rows: Iterable[Row]) -> None:
    for row in chain([header, ("---",) * len(header)], rows):
        print(f"| {' | '.join(row)} |", flush=True)
    print()
