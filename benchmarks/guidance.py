"""Wall time of `train`, `predict` and `finetune` with their defaults. Give it an idle machine."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import ECHOLITH, measure, print_table

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    quick, rows = parser.parse_args().quick, []
    with TemporaryDirectory() as scratch:
        for recipe, few in (("pavement", 24), ("bars", 4), ("people", 96)):
            name = Path(recipe).stem
            corpus, run = Path(scratch, f"{name}.zarr"), Path(scratch, name)
            measure(ECHOLITH, "generate", recipe, "-o", corpus, "-q", *["--count", few] * quick)
            jobs = {"train": [corpus, "-o", run, "-q", *["--epochs", 1] * quick]}
            if name == "pavement":
                jobs["predict"] = [run, corpus, "-o", f"{run}.csv"]
                jobs["finetune"] = [
                    run,
                    corpus,
                    "-o",
                    f"{run}-tuned",
                    "-q",
                    *["--twins", few, "--steps", 2] * quick,
                ]
            for command, arguments in jobs.items():
                cost = measure(ECHOLITH, command, *arguments)
                rows.append([f"`{command}`, `{name}`", f"{cost.seconds:.0f} s"])
    print_table(["Command and corpus", "Time"], rows)
