"""The cost of refusing an input past each limit, and of checking large ones within them."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from timing import ECHOLITH, Row, print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def large_inputs(size: int) -> dict[str, object]:
    from oversized import BOX, ROW, SCENE, model, scene

    def checked(write):
        return lambda folder: ["check", write(folder)[1]]

    line, side = SCENE["survey"], round(size**0.5)
    rows = [ROW | {"x": 100 * n, "count": 1000} for n in range(size // 10_000)]
    grid = {"kind": "array", "permittivity": [[4.5] * side] * side, "spacing": 0.001}
    return {
        f"{size} traces": scene(survey=line | {"traces": size}, record={"window": 6e-9, "samples": 64}),
        f"{size // 10} bars": scene(targets=rows, survey=line | {"step": 0.5, "traces": size // 50}),
        f"{side**2} YAML values": scene(targets=[grid]),
        f"{size // 10} gprMax boxes": checked(model(lambda: BOX * (size // 10))),
    }


def _write(name: str, size: int, folder: Path) -> list[str]:
    from oversized import CASES

    return list(map(str, (large_inputs(size)[name] if size else CASES[name].write)(folder)))


def _names(size: int) -> list[str]:
    from oversized import CASES

    return list(large_inputs(size) if size else CASES)


def cost(writer: ProcessPoolExecutor, name: str, size: int) -> Row:
    """A child's peak memory starts from its parent's, so another process writes the input."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = writer.submit(_write, name, size, Path(folder)).result()
        command = subprocess.Popen(
            [ECHOLITH, *arguments], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(command.pid, 0)
    outcome = {0: "accepted", 2: "refused"}.get(os.waitstatus_to_exitcode(status), "failed")
    return name, outcome, f"{usage.ru_utime + usage.ru_stime:.2f}", f"{usage.ru_maxrss / 1e3:.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="leave out the largest accepted inputs")
    sizes = [0, 10**4, 10**5] + [10**6 - 5000] * (not parser.parse_args().quick)
    with ProcessPoolExecutor(1) as writer:
        rows = (cost(writer, name, size) for size in sizes for name in writer.submit(_names, size).result())
        print_table(("Input", "Outcome", "CPU seconds", "MB"), rows)
