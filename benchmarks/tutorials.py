"""Run the tutorials as they are written, on the FHWA slab, and make their pictures."""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
from PIL import Image
from timing import ECHOLITH, PICTURES, RESULTS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from tutorial_pages import TUTORIALS, follow

DRAWN = ("pulse", "mine", "found", "before", "after", "slab", "model", "model_merged")
# Model-labelled: the bars of the IDS wall's first profile, in metres and nanoseconds, read off its picture.
WALL = {0.05: 1.1, 0.25: 1.2, 0.43: 1.1, 0.6: 1.2, 0.78: 1.2, 1.07: 1.2, 1.27: 1.3, 1.44: 1.2, 1.65: 1.1}
NEAR_M, LATEST_NS = 0.05, 2.5


def echolith(*arguments: object) -> None:
    print("$ echolith", *arguments, flush=True)
    subprocess.run([ECHOLITH, *map(str, arguments)], check=True)


def keep_picture(name: str) -> None:
    picture = Image.open(f"{name}.png").convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    picture.save(PICTURES / f"tutorial_{name}.png", optimize=True)


def measured_wall(folder: Path) -> None:
    """Fine-tune on the first profile, and count what is found in the other nine."""
    from echolith import guidance

    first, *others = sorted(folder.glob("*.dt"))
    rows = [f"rebar,{place},{time}" for place, time in WALL.items()]
    Path("ids.csv").write_text("\n".join(["object,distance_m,time_ns", *rows]))
    echolith("finetune", "run", first, "--labels", "ids.csv", "--library", "mine.zarr", "-o", "ids", "-q")
    for run in ("run", "ids"):
        found = [guidance.predict(run, profile).objects for profile in others]
        near = [
            (abs(each["distance_m"][:, None] - list(WALL)) < NEAR_M) & (each["time_ns"][:, None] < LATEST_NS)
            for each in found
        ]
        hits = np.sum([pairs.any(0) for pairs in near])
        print(f"{run}: {hits} of {len(WALL) * len(others)} bars, {sum(map(len, near)) - hits} false alarms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=os.environ.get("ECHOLITH_DATA"), help="or ECHOLITH_DATA")
    parser.add_argument("--folder", type=Path, default=RESULTS / "tutorials", help="a new one to work in")
    options = parser.parse_args()
    if options.data is None or options.folder.exists():
        parser.error(f"give --data, and remove {options.folder} if it is there")
    data = options.data.absolute() / "concrete_rebar"
    options.folder.mkdir(parents=True)
    with chdir(options.folder):
        shutil.copyfile(data / "fhwa_slab" / "Lab_specimen_data.DZT", "line.DZT")
        for page in TUTORIALS:
            for arguments in follow(page):
                echolith(*arguments)
        measured_wall(data / "ids_wall")
        for name in DRAWN:
            keep_picture(name)
