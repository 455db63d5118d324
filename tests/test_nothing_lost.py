"""Each writing command, killed, interrupted and on a full disk, over an earlier result. See mishaps.py."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks, and needs folders swapped at once")
WRITERS = ("simulate", "simulate gprMax", "convert", "process", "plot", "calibrate", "generate", "export")
WITH_TORCH = ("train", "finetune", "explain", "predict", "invert")  # `compare` writes as `plot` does.


@pytest.fixture(scope="module")
def faults(tmp_path_factory):
    script = Path(__file__).with_name("mishaps.py")
    settings = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, script, tmp_path_factory.mktemp("mishaps"), *WRITERS, *WITH_TORCH]
    ended = subprocess.run(command, capture_output=True, text=True, env=settings)
    assert ended.returncode == 0, ended.stderr
    return dict(map(json.loads, ended.stdout.splitlines()))


def test_no_command_loses_a_result_or_leaves_half_of_one(faults):
    assert set(WRITERS) <= set(faults)
    assert {name: found for name, found in faults.items() if found} == {}


STOPPED_IN = """
import ctypes, os, signal, time
from echolith.cli._stopping import stoppable

def stop():
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(0.01)

def a_callback():
    ctypes.CFUNCTYPE(None)(stop)()
    time.sleep(30)

def an_import():
    try:
        stop()
    except KeyboardInterrupt:
        raise ImportError("a library's own account of it") from None

signal.signal(signal.SIGINT, signal.default_int_handler)
with stoppable():
    {}()
"""


@pytest.mark.parametrize("place", ["a_callback", "an_import"])
def test_an_interruption_that_a_library_swallows_still_ends_the_command(place):
    ended = subprocess.run([sys.executable, "-c", STOPPED_IN.format(place)], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (-2, "Interrupted. Finished results are untouched.\n")
