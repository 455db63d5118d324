"""The CUDA path without a GPU: what is missing is named, and the kernels compile and are simulated."""

import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest
from input_files import REFERENCE, echolith
from random_problems import ALL, TE, TM

from echolith.datasets.corpus.cluster import ranks_by_machine
from echolith.scenes.errors import EcholithError
from echolith.sim import devices
from echolith.sim.fdtd.scheme import Scheme


@pytest.fixture
def cuda():
    pytest.importorskip("numba_cuda", reason="needs the extra [cuda]")
    return pytest.importorskip("numba.cuda")


def pretend(monkeypatch, ready, fault, gpus):
    module = SimpleNamespace(is_available=lambda: ready, cuda_error=lambda: fault, gpus=range(gpus))
    monkeypatch.setattr(devices, "find_spec", lambda _: True)
    monkeypatch.setattr(devices, "import_module", lambda _: module)


def test_every_kernel_agrees_with_the_cpu_under_the_simulator(cuda):
    command = [sys.executable, "-P", "-m", "pytest", "-q", Path(__file__).with_name("cuda_agreement.py")]
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "1"}
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr


def test_every_kernel_compiles_for_sm_90(cuda, monkeypatch):
    from echolith.sim.cuda import card, spreading, stepping, tape

    # numba asks the current GPU what to compile device functions for.
    hopper = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr("numba.cuda.dispatcher.get_current_device", lambda: hopper)
    schemes = [
        Scheme(("Ey", "Hx"), (2,), 4, 32, 8, 1, 1, False, False),
        Scheme(TM, (0, 2), 6, 32, 32, 1, 0, False, True),
        Scheme(TE, (0, 2), 8, 64, 32, 2, 2, True, False),
        Scheme(ALL, (0, 1, 2), 2, 32, 32, 1, 1, False, True),
    ]
    kernels = [*map(stepping.stepping, schemes), spreading.SPREADING]
    for real in ("float32", "float64"):
        kernels += [card.clearing(real), *tape.taping(real, 32)]
    for kernel in kernels:
        ptx, _ = cuda.compile_ptx(
            kernel.function, kernel.signature, cc=(9, 0), launch_bounds=(card.BLOCK_THREADS, 1)
        )
        assert ".target sm_90" in ptx and ".entry" in ptx
        # A load through the read-only cache could miss what another block wrote before a meeting.
        assert "ld.global.nc" not in ptx


@pytest.mark.parametrize(
    ("ready", "fault", "message"),
    [
        (False, "\nCUDA driver library cannot be found.\nEnsure that", "No NVIDIA driver is installed"),
        (False, "Call to cuInit results in CUDA_ERROR_NO_DEVICE (100)", "driver finds no GPU"),
        (True, None, "driver finds no GPU"),
        (False, "Call to cuInit results in CUDA_ERROR_UNKNOWN (999)", "does not start: .*UNKNOWN"),
        (False, None, "NVVM, is missing"),
    ],
)
def test_what_is_missing_is_named(ready, fault, message, monkeypatch):
    pretend(monkeypatch, ready, fault, 0)
    with pytest.raises(EcholithError, match=message):
        devices.open_device("cuda")


def test_a_failed_allocation_is_named(cuda, monkeypatch):
    from cuda.bindings.driver import CUresult

    from echolith.sim.cuda.card import Card

    monkeypatch.setattr(cuda, "gpus", [MagicMock(**{"__exit__.return_value": False})])
    fault = cuda.cudadrv.driver.CudaAPIError(CUresult.CUDA_ERROR_OUT_OF_MEMORY, "cuMemAlloc")
    with pytest.raises(EcholithError, match=r"GPU 0 .* ran out of memory"), Card(0).current():
        raise fault


@pytest.mark.parametrize("command", [("simulate", REFERENCE), ("generate", "pavement")])
def test_nothing_falls_back_to_the_cpu(command, tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "find_spec", lambda _: None)
    for flags, message in (([], "echolith[cuda]"), (["--engine", "meep"], "Only the native engine")):
        result = echolith(*command, "-o", tmp_path / "out.zarr", "--device", "cuda", *flags)
        assert result.exit_code == 2 and message in result.stderr
    assert not list(tmp_path.iterdir())


def test_an_inversion_needs_a_torch_with_cuda(monkeypatch, tmp_path):
    monkeypatch.setattr(pytest.importorskip("torch").cuda, "is_available", lambda: False)
    from echolith.inversion import invert

    pretend(monkeypatch, True, None, 1)
    with pytest.raises(EcholithError, match="torch has no CUDA"):
        invert(tmp_path / "line.nc", tmp_path / "model", device="cuda")


def test_workers_take_their_machines_gpus_in_turn(monkeypatch):
    pretend(monkeypatch, True, None, 2)
    ranks = ranks_by_machine(["tcp://b:1", "tcp://a:7", "tcp://a:5", "tcp://a:6"])
    assert ranks == {"tcp://a:5": 0, "tcp://a:6": 1, "tcp://a:7": 2, "tcp://b:1": 0}
    for rank, number in enumerate((0, 1, 0)):
        monkeypatch.setenv(devices.RANK, str(rank))
        assert (devices.gpu_number("cuda"), devices.gpu_number("cuda:1")) == (number, 1)


def test_the_cpu_path_imports_no_cuda():
    program = (
        "import sys; from echolith import sim; from echolith.datasets import examples, runs; sim.simulate; "
        "assert not [name for name in sys.modules if name.startswith(('numba.cuda', 'echolith.sim.cuda'))]"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
