"""Fuzz the readers: a damaged input must be read or refused, with no traceback, hang or large allocation.

The first input of each kind of failure is kept in build/fuzz, where `echolith check` or `convert` repeats it.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from fuzzing.targets import TARGETS
from fuzzing.trials import trial

FINDINGS = Path(__file__).parents[1] / "build" / "fuzz"
WARM_UP = 50  # inputs, during which the alarm allows for imports


def fuzz(target: str, seed: int, seconds: float) -> int:
    """The number of failures."""
    outcomes: Counter[str] = Counter()
    began = time.process_time()
    while time.process_time() - began < seconds:
        number = outcomes.total()
        with tempfile.TemporaryDirectory() as folder:
            outcome = trial(target, seed, number, Path(folder), 2 if number > WARM_UP else 10)
            if outcome not in ("read", "refused", *outcomes):
                kept = shutil.copytree(folder, FINDINGS / f"{target}-{seed}-{number}", dirs_exist_ok=True)
                print(f"{kept.name}: {outcome}", flush=True)
        outcomes[outcome] += 1
    read, refused = outcomes.pop("read", 0), outcomes.pop("refused", 0)
    print(f"{target}, seed {seed}, {seconds:g} s: {read} read, {refused} refused, {outcomes.total()} failed")
    return outcomes.total()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=f"{', '.join(TARGETS)} [default: all]")
    parser.add_argument("--seconds", type=float, default=600, help="of CPU time for each [default: 600]")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if unknown := set(options.targets) - TARGETS.keys():
        parser.error(f"no target is named {unknown.pop()}")
    sys.exit(any([fuzz(target, options.seed, options.seconds) for target in options.targets or TARGETS]))  # noqa: C419
