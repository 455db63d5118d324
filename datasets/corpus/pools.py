"""Examples made in processes on this machine. Workers only compute; their parent does the writing."""

import os
import pickle
import queue
import subprocess
import sys
import warnings
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Protocol

import psutil

from ...scenes.errors import EcholithError
from ...sim.devices import RANK
from ...sim.fdtd.team import available_cores
from .batches import Batch, Make, compute

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
ATTEMPTS = 3
MAX_WARNINGS = 10
WORKER_BYTES = 400 << 20


class Pool(Protocol):
    def capacity(self) -> int:
        """How many tasks can run at once."""

    def submit(self, start: int, stop: int) -> Future[Batch]: ...

    def result(self, future: Future[Batch]) -> Batch: ...

    def close(self) -> None:
        """Stop at once, dropping unfinished tasks."""


class LocalPool:
    """Fresh interpreters on pipes.

    multiprocessing would run the user's script again in each worker, and its workers survive a
    killed parent.
    """

    def __init__(self, make: Make, workers: int) -> None:
        self._make = make
        self._workers = workers
        self._closed = False
        self._warnings: dict[tuple[str, type[Warning]], None] = {}
        self._shown = 0
        self._processes: dict[subprocess.Popen[bytes], int] = {}  # with their ranks
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        self._threads = ThreadPoolExecutor(workers)
        for rank in range(workers):
            self._idle.put(self._start(rank))

    def capacity(self) -> int:
        return self._workers

    def submit(self, start: int, stop: int) -> Future[Batch]:
        return self._threads.submit(self._run, start, stop)

    def result(self, future: Future[Batch]) -> Batch:
        batch = future.result()
        for message, category in list(self._warnings)[self._shown : MAX_WARNINGS]:
            self._shown += 1
            warnings.warn(message, category, stacklevel=2)
        return batch

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for process in list(self._processes):
            process.kill()
        self._threads.shutdown()
        for process in self._processes:
            with suppress(BrokenPipeError), process:
                pass  # Leaving the block closes its pipes and waits for it.

    def _start(self, rank: int) -> subprocess.Popen[bytes]:
        settings = {"PYTHONPATH": os.pathsep.join(sys.path), RANK: str(rank)}
        process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(THREAD_LIMITS, "1") | settings,
            process_group=0,  # Ctrl-C reaches the parent alone, which then ends the workers.
        )
        self._processes[process] = rank
        return process

    def _run(self, start: int, stop: int) -> Batch:
        # Pickled twice, so that the worker's listening thread imports nothing.
        request = pickle.dumps(partial(compute, self._make, start, stop))
        process = self._idle.get()
        try:
            for _ in range(ATTEMPTS):
                if process.poll() is not None:
                    process = self._start(self._processes[process])
                if self._closed:
                    raise CancelledError
                try:
                    return self._call(process, request)
                except (BrokenPipeError, EOFError, pickle.UnpicklingError):
                    process.kill()
                    process.wait()
        finally:
            self._idle.put(process)
        raise workers_died(start)

    def _call(self, process: subprocess.Popen[bytes], request: bytes) -> Batch:
        assert process.stdin and process.stdout
        pickle.dump(request, process.stdin)
        process.stdin.flush()
        reply: tuple[Batch | Exception, list[tuple[str, type[Warning]]]] = pickle.load(process.stdout)
        result, caught = reply
        if len(self._warnings) < MAX_WARNINGS:
            self._warnings.update(dict.fromkeys(caught))
        if isinstance(result, Exception):
            raise result
        return result


def default_workers() -> int:
    """One for each core that this process may use, as far as memory allows."""
    return max(1, min(available_cores(), psutil.virtual_memory().available // WORKER_BYTES))


def workers_died(start: int) -> EcholithError:
    return EcholithError(
        f"Workers keep dying at example {start}, most likely for lack of memory. "
        "Run the same command with fewer workers, or more memory for each, to resume."
    )
