"""What numba's CUDA simulator lacks: blocks that run at once, each with its shared memory, and shuffles."""

import threading
from types import SimpleNamespace

import numpy as np
from numba.cuda.simulator import kernel, kernelapi

from echolith.sim.cuda import card

RESIDENT_BLOCKS = 4


def extend(monkeypatch):
    launch = SimpleNamespace()

    def run(manager, place, *arguments):
        """Start a block, and after the last one wait for them all."""
        blocks, size, warp = manager._grid_dim[0], manager._block_dim[0], 1 << card.WARP_SHIFT
        if not place[0]:
            launch.threads, launch.faults, launch.barriers = [], [], [threading.Barrier(blocks * size)]
        block, warps = threading.Barrier(size), [threading.Barrier(warp) for _ in range(size // warp)]
        launch.barriers += [block, *warps]
        shared, offered = {}, [0] * size

        def work():
            try:
                manager._f(*arguments)
            except Exception as fault:
                launch.faults.append(fault)
                for barrier in launch.barriers:
                    barrier.abort()

        for index in range(size):
            thread = kernel.BlockThread(work, manager, place, (index, 0, 0), False)
            vars(thread).update(
                syncthreads=block.wait, warp=warps[index // warp], shared=shared, offered=offered
            )
            launch.threads.append(thread)
        if place[0] == blocks - 1:
            for thread in launch.threads:
                thread.start()
            for thread in launch.threads:
                thread.join()
            if launch.faults:
                raise launch.faults[0]

    def shuffle(_, mask, value, distance):
        thread = threading.current_thread()
        assert mask == (1 << thread.warp.parties) - 1
        thread.offered[thread.thread_id] = value
        thread.warp.wait()
        other = thread.offered[thread.thread_id ^ distance]
        thread.warp.wait()
        return other

    def add(_, array, index, value, plain=kernelapi.FakeCUDAAtomic.add):
        """A thread that spins lets the others run."""
        assert not launch.faults
        threading.Event().wait(0 if value else 1e-3)
        return plain(_, array, index, value)

    def shared_array(_, count, dtype):
        return threading.current_thread().shared.setdefault(count, np.empty(count, dtype))

    monkeypatch.setattr(kernel.BlockManager, "run", run)
    monkeypatch.setattr(kernel.FakeOverload, "max_cooperative_grid_blocks", lambda *_: RESIDENT_BLOCKS)
    monkeypatch.setattr(kernelapi.GridGroup, "sync", lambda _: launch.barriers[0].wait())
    monkeypatch.setattr(kernelapi.FakeCUDAModule, "shfl_xor_sync", shuffle, raising=False)
    monkeypatch.setattr(kernelapi.FakeCUDAAtomic, "add", add)
    monkeypatch.setattr(kernelapi.FakeCUDAShared, "array", shared_array)
    # Only arrays of records need this wrapper, and it is slow.
    monkeypatch.setattr(kernel, "FakeWithinKernelCUDAArray", lambda array: array._ary)
