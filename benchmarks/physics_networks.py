"""The networks built from physics, beside the plain methods. Makes every figure in docs/physics-networks.md.

Settings are chosen on validation inputs, and scored on others. Times are of the CPU, on one thread.
"""

import argparse
import os
from pathlib import Path

from physics import patterns, sharpening, solvers
from timing import PICTURES

from echolith.datasets.threads import one_thread
from echolith.scenes.plots import save_figure

PARTS = {"sharpening": sharpening, "solvers": solvers, "patterns": patterns}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=PARTS)
    parser.add_argument("--data", type=Path, default=os.environ.get("ECHOLITH_DATA"), help="measured data")
    parser.add_argument("--pictures", action="store_true", help="also redraw the page's pictures")
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    options = parser.parse_args()
    for part in [PARTS[options.only]] if options.only else PARTS.values():
        with one_thread():
            figures = part.run(options)
        for name, figure in figures.items() if options.pictures else ():
            save_figure(figure, PICTURES / f"{name}.png", overwrite=True)


if __name__ == "__main__":
    main()
