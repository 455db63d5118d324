"""Stop each writing command, or fill its disk, and print what went wrong as JSON.

    python tests/mishaps.py NEW_FOLDER [--moments N] [COMMAND...]

A moment is just before a file is opened for writing, renamed, made or removed. One undisturbed run looks at
the disk at every moment, as SIGKILL would leave it. Then the mishaps strike at N of them. With more than one,
they also strike where there is no earlier result, and each command is afterwards repeated to its end.
"""

import argparse
import errno
import hashlib
import json
import os
import resource
import shlex
import shutil
import signal
import sys
import threading
import traceback
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

from small_recipes import SCANS, TRACES, echolith
from toy_corpus import InlinePool

from echolith.cli.main import main
from echolith.datasets.corpus import build

MODEL = """#domain: 0.4 0.3 0.01
#dx_dy_dz: 0.01 0.01 0.01
#time_window: 3e-9
#waveform: ricker 1 1e9 pulse
#hertzian_dipole: z 0.15 0.15 0 pulse
#rx: 0.2 0.15 0
#src_steps: 0.01 0 0
"""
SCENE = {key: SCANS[key] for key in ("ground", "antenna", "survey", "record", "grid", "instrument")}
SCENE["targets"] = [{"kind": "rebar", "x": 0.4, "cover": 0.2, "diameter": 0.04}]
INPUTS = {
    "model.in": MODEL,
    "scene.yaml": json.dumps(SCENE),
    "traces.yaml": json.dumps(TRACES | {"count": 24}),
    "scans.yaml": json.dumps(SCANS | {"count": 3}),
}
# The command, and what makes its earlier result another one. The order lets each use those before it.
COMMANDS = {
    "simulate": ("simulate ../scene.yaml -o line.nc --threads 1", "-n 15"),
    "simulate gprMax": ("simulate ../model.in -o scan.h5 --threads 1 -n 2", "-n 3"),
    "convert": ("convert ../simulate/line.nc line.sgy", None),
    "process": ("process ../simulate/line.nc -o line.zarr --dewow", "--gain 1"),
    "plot": ("plot ../simulate/line.nc -o line.png", None),
    "calibrate": ("calibrate ../simulate/line.nc -o mine.yaml --plot fit.png", "--permittivity 9"),
    "generate": ("generate ../traces.yaml -o corpus.zarr -q", "--seed 1"),
    "export": ("export ../scans.zarr -o boxes", "--size 32 32"),
    "compare": ("compare ../model.in --engine native --engine gprmax --threads 1 -o both.png", None),
    "train": ("train ../generate/corpus.zarr -o run --epochs 2 -q", "--seed 1"),
    "finetune": (
        "finetune ../train/run ../generate/corpus.zarr -o run --method gap --steps 2 -q",
        "--seed 2",
    ),
    "explain": ("explain ../train/run ../generate/corpus.zarr -o why --subsets 1 --export -q", "--seed 1"),
    "predict": ("predict ../train/run ../generate/corpus.zarr -o found.csv", None),
    "invert": (
        "invert ../simulate/line.nc --start ../scene.yaml -o model --shots 2 --iterations 0 --threads 1",
        "--shots 3",
    ),
}
NEEDS = dict.fromkeys(("train", "finetune", "explain", "predict", "invert"), "torch") | {"compare": "gprMax"}
EVENTS = ("open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.link", "os.truncate")
STATUS = {"SIGINT": -signal.SIGINT, "SIGTERM": -signal.SIGTERM, "SIGKILL": -signal.SIGKILL, "full disk": 2}


def results():
    """A digest of each result in this folder. Drafts, and a corpus that no reader would open, are none."""
    found = {}
    for top in Path().glob("[!.]*"):
        unpublished = (top / "echolith-progress").exists() and not (top / "zarr.json").exists()
        if top.suffix == ".unfinished" or unpublished:
            continue
        if (top / "card").exists() or (top / "echolith-progress").exists():  # The card follows the data.
            files = [path for path in top.rglob("*") if not {"card", "echolith-progress"} & set(path.parts)]
        else:
            files = [path for path in (top, *top.rglob("*")) if "/." not in str(path)]
        for file in sorted(filter(Path.is_file, files)):
            # An explanation is several files in a folder that it does not own.
            digest = found.setdefault(str(file if top.name == "why" else top), hashlib.sha256())
            # A comparison's picture shows its times, so only its end is the same in each run.
            digest.update(str(file).encode() + file.read_bytes()[-8 * (file.name == "both.png") :])
    return {name: digest.hexdigest() for name, digest in found.items()}


def run(arguments, at_moment=lambda _: None):
    """In a child process, which already has every library. Returns its status and its standard error."""
    reader, writer = os.pipe()
    if child := os.fork():
        os.close(writer)
        with os.fdopen(reader) as errors:
            text = errors.read()
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), text
    os.dup2(writer, 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    lock, here = threading.RLock(), f"{Path.cwd()}/"

    def audit(event, details):
        if event in EVENTS and not isinstance(details[0], int):
            writes = event != "open" or details[2] & (os.O_WRONLY | os.O_RDWR)
            if writes and os.fsdecode(os.path.join(here, details[0])).startswith(here):  # noqa: PTH118
                with lock:
                    at_moment(event)

    sys.addaudithook(audit)
    try:
        main(arguments)
    except SystemExit as ending:
        os._exit(ending.code)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def striking(mishap, moment):
    moments = iter(range(1 << 30))

    def strike(event):
        late = next(moments) - moment
        if mishap != "full disk":
            if not late:
                os.kill(os.getpid(), getattr(signal, mishap))
        elif late >= 0:
            resource.setrlimit(resource.RLIMIT_FSIZE, (40, resource.RLIM_INFINITY))
            if event == "os.mkdir" and moment % 2:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    return strike


def faults(name, count, over_earlier):
    arguments = shlex.split(COMMANDS[name][0]) + ["--overwrite"] * over_earlier

    def afresh():
        shutil.rmtree("trial", ignore_errors=True)
        shutil.copytree(name, "trial") if over_earlier else Path("trial").mkdir()
        return chdir("trial")

    with afresh():
        old = results()
        status, errors = run(arguments, lambda _: print(f"\nSEEN {json.dumps(results())}", file=sys.stderr))
        seen = [json.loads(line[5:]) for line in errors.splitlines() if line.startswith("SEEN ")]
        new = results()
    if status or not seen or new == old:
        yield f"undisturbed, it gave status {status} and no new result: {errors[-500:]}"
        return

    def mixed(state):
        return [key for key in old | new | state if state.get(key) not in (old.get(key), new.get(key))]

    for moment, state in enumerate(seen):
        if wrong := mixed(state):
            yield f"at moment {moment}, {wrong} is neither the old result nor the new"
    for mishap in STATUS if count > 1 else ("SIGINT", "full disk"):
        for moment in sorted({len(seen) * (2 * turn + 1) // (2 * count) for turn in range(count)}):
            with afresh():
                status, errors = run(arguments, striking(mishap, moment))
                state, place = results(), f"{mishap} at moment {moment} of {len(seen)}"
                said = [line for line in errors.split("\n") if line.rpartition("\r")[2].strip()]
                said = [
                    line for line in said if "%|" not in line.rpartition("\r")[2] and "Warning:" not in line
                ]
                if status not in (STATUS[mishap], 0) or len(said) != (mishap != "SIGKILL" and status != 0):
                    yield f"{place}: status {status}, and it said {errors[-1500:]}"
                if ".writing-" in errors:
                    yield f"{place}: it names a scratch folder: {errors}"
                if (
                    mixed(state)
                    or (state not in (old, new) and mishap != "SIGKILL")
                    or (not status and state != new)
                ):
                    yield f"{place}: what is left is neither the old result nor the new"
                if mishap != "SIGTERM" and count > 1:
                    status, errors = run([*arguments, "--overwrite"] if state else arguments)
                    litter = [
                        str(path) for mask in (".writing-*", "*.unfinished") for path in Path().rglob(mask)
                    ]
                    if (
                        status or litter or (results() != new and name != "invert")
                    ):  # That notes a resumption.
                        yield f"{place}: repeated, it gave status {status} and left {litter}: {errors[-500:]}"


def prepare(name):
    """Make the earlier result, which also loads and compiles all that the command needs."""
    command, other = COMMANDS[name]
    Path(name).mkdir()
    with chdir(name):
        result = echolith(*shlex.split(f"{command} {other or ''}"))
        assert result.exit_code == 0, f"{name}: {result.output}"
        for file in () if other else Path().iterdir():
            file.write_text("earlier")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("commands", nargs="*")
    parser.add_argument("--moments", type=int, default=1)
    options = parser.parse_intermixed_args()
    build.choose_pool = lambda *_: InlinePool()
    options.folder.mkdir(exist_ok=True)
    os.chdir(options.folder)
    for file, text in INPUTS.items():
        Path(file).write_text(text)
    assert echolith("generate", "scans.yaml", "-q").exit_code == 0
    chosen = options.commands or COMMANDS
    for name in COMMANDS:
        if name in (*chosen, "simulate", "generate", "train") and find_spec(NEEDS.get(name, "echolith")):
            prepare(name)
            if name in chosen:
                cases = (True, False) if options.moments > 1 else (True,)
                found = [fault for earlier in cases for fault in faults(name, options.moments, earlier)]
                print(json.dumps([name, found]), flush=True)
