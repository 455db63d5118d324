"""The GPU beside the host's cores on the same work: agreement, and throughput. Fails if they disagree."""

import argparse
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from timing import print_table

from echolith import scenes
from echolith.datasets.examples import make_examples
from echolith.datasets.recipes import load_recipe
from echolith.scenes.errors import EcholithError
from echolith.sim.devices import Request, open_device, warp_lanes
from echolith.sim.estimate import stages
from echolith.sim.fdtd.engine import Engine
from echolith.sim.fdtd.problem import Drive, Wiring
from echolith.sim.fdtd.team import Team, available_cores
from echolith.sim.fmcw.synthesis import Scattering, Synthesiser
from echolith.sim.gridded import Grid, longest_time_step
from echolith.sim.running import prepare

TOLERANCE = 1e-5
CELL = 0.01
WORKLOADS = Path(__file__).with_name("workloads")
CORES = available_cores()
Outcome = tuple[float, Any]  # seconds, and what was computed
Case = tuple[str, float, str, Outcome, Outcome]  # name, amount, its unit, on the GPU, on the host


def timed(work: Callable[[], Any]) -> Outcome:
    """The second call, so that nothing is compiled."""
    work()
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def copy_bandwidth(gpu: Any, count: int) -> float:
    """Bytes read and written in a second."""
    with gpu.current():
        source, target = gpu.empty(count, np.float32), gpu.empty(count, np.float32)
        seconds, _ = timed(lambda: ([target.copy_to_device(source) for _ in range(20)], gpu.wait()))
    return 20 * 2 * 4 * count / seconds


def pulse(steps: int) -> Any:
    phase = np.square((np.arange(steps) - 45) / 12)
    return (1 - 2 * phase) * np.exp(-phase)


def stepping(gpu: Any, name: str, on_gpu: list[Request], on_cpu: list[Request]) -> Case:
    """Only the steps are timed, after one that compiles them, and no cell is skipped."""
    from echolith.sim.cuda.batch import Batch, Job

    by_scheme, found, seconds = defaultdict(dict), {}, 0.0
    for index, request in enumerate(on_gpu):
        by_scheme[request.engine.packed.scheme][index] = Job.of(request)
    with gpu.current():
        for jobs in by_scheme.values():
            batch = Batch(gpu, list(jobs.values()))
            batch.advance_to(1)
            gpu.wait()
            seconds -= time.perf_counter()
            batch.advance_to(max(job.packed.mesh.steps for job in jobs.values()))
            gpu.wait()
            seconds += time.perf_counter()
            found.update(zip(jobs, batch.series(), strict=True))

    runs, steps = (
        [each.engine.start(each.wiring) for each in on_cpu],
        [each.engine.mesh.steps for each in on_cpu],
    )
    for run in runs:
        run.advance_to(1, 1)
    began = time.perf_counter()
    Team().spread(lambda i, threads: runs[i].advance_to(steps[i], threads), len(runs), CORES, CORES)
    host = time.perf_counter() - began, [run.series() for run in runs]
    updates = sum(each.engine.mesh.size * (each.engine.mesh.steps - 1) for each in on_cpu)
    return name, updates / 1e9, "G cell updates", (seconds, [found[i] for i in range(len(runs))]), host


def large_model(gpu: Any, side: int, steps: int) -> Case:
    grid = Grid((side - 20,) * 3, (CELL,) * 3, 2, 10, 1)
    mesh, middle = grid.mesh(0.99 * longest_time_step(grid.spacing), steps), CELL * (side - 20) / 2
    ground = np.broadcast_to((np.arange(side) < side // 2)[:, None, None], (3, side, 1, 1))
    media = grid.media(1 + 5.0 * ground, 0.005 * ground, [])
    wiring = Wiring(
        [Drive(grid.tap([middle] * 3), pulse(steps))], [[grid.tap([middle, middle, 0.8 * middle])]]
    )
    sides = ([Request(Engine(mesh, media, trim=False, lanes=n), wiring)] for n in (warp_lanes(mesh), None))
    return stepping(gpu, f"3D half-space, {side}³ nodes, order 2", *sides)


def small_scenes(gpu: Any, count: int) -> Case:
    recipe, on_gpu, on_cpu = load_recipe("pavement"), [], []
    for index in range(count):
        with recipe.drawn(index) as draw:
            (stage,) = stages(draw.scene.replace(grid=draw.scene.grid.replace(trim=False)))
        for requests, lanes in ((on_gpu, warp_lanes(stage.mesh)), (on_cpu, None)):
            engine, wiring = prepare(stage, lanes)
            requests.append(Request(engine, wiring(0)))
    return stepping(gpu, f"{count} 2D pavement scenes", on_gpu, on_cpu)


def scan(gpu: Any, shots: int) -> Case:
    scene = scenes.load(WORKLOADS / "slab.in")
    (stage,) = stages(scene.replace(grid=scene.grid.replace(trim=False)))
    sides = (prepare(stage, lanes) for lanes in (warp_lanes(stage.mesh), None))
    return stepping(
        gpu, f"{shots} shots of slab.in", *([Request(e, wiring(0))] * shots for e, wiring in sides)
    )


def corpus(device: str, count: int) -> Case:
    recipe = load_recipe("pavement")
    sides = (
        timed(lambda d=d: make_examples(recipe, 0, count, device=d).clean.values) for d in (device, "cpu")
    )
    return "Pavement examples, drawing included, one worker", count, "examples", *sides


def frames(gpu: Any, count: int) -> Case:
    scene = scenes.load(files("echolith.scenes") / "examples" / "office.yaml")

    def echoes(device: Any) -> list[Any]:
        source, made = Scattering(scene, device), {}
        blocks = Synthesiser(scene, source).blocks(range(count))
        Team().share(
            lambda i: made.update({i: [e.signal for e in source.echoes(blocks[i])]}), len(blocks), CORES
        )
        return [signal for index in sorted(made) for signal in made[index]]

    return (
        "FMCW echoes of the office",
        count,
        "frames",
        timed(lambda: echoes(gpu)),
        timed(lambda: echoes(None)),
    )


def gradient(device: str, side: int, shots: int, steps: int) -> Case:
    import torch

    from echolith.inversion import propagate

    model = np.random.default_rng(0).uniform(4, 5, (side, side)).astype(np.float32)
    sources = CELL * np.stack([np.full(shots, 2), np.linspace(2, side - 9, shots)], 1)
    receivers = sources[:, None] + np.array([0, 6 * CELL])
    settings = {"spacing": CELL, "dt": longest_time_step([CELL] * 2), "exact": True}

    def differentiate(where: str) -> list[Any]:
        permittivity = torch.tensor(model, device=where, requires_grad=True)
        records = propagate(
            permittivity, wavelet=pulse(steps), sources=sources, receivers=receivers, **settings
        )
        return [torch.autograd.grad(records.square().sum(), permittivity)[0].cpu().numpy()]

    sides = (timed(lambda where=where: differentiate(where)) for where in (device, "cpu"))
    return f"Exact gradient, {side}² nodes, {steps} steps", shots, "shots", *sides


def cases(gpu: Any, quick: bool) -> Iterator[Case]:
    device = f"cuda:{gpu.number}"
    yield large_model(gpu, *((32, 80) if quick else (448, 400)))
    yield small_scenes(gpu, 2 if quick else 1056)
    yield scan(gpu, 2 if quick else 60)
    yield corpus(device, 2 if quick else 64)
    yield frames(gpu, 2 if quick else 256)
    if find_spec("torch") and import_module("torch").cuda.is_available():
        yield gradient(device, *((20, 2, 100) if quick else (200, 128, 800)))
    else:
        print("The gradient is left out: it needs a build of torch for CUDA.", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="a smoke run, whose figures mean nothing")
    parser.add_argument("--gpu", type=int, default=0, help="which one")
    options = parser.parse_args()
    gpu: Any = open_device(f"cuda:{options.gpu}")
    bandwidth = copy_bandwidth(gpu, 1 << (16 if options.quick else 28))
    print(f"{gpu.name} copies {bandwidth / 1e9:.0f} GB/s, read and written. At that rate one pass over")
    print(f"six fields allows {bandwidth / 48e9:.1f} G cell updates a second. The host has {CORES} cores.\n")
    errors = []

    def rows() -> Iterator[tuple[str, ...]]:
        for name, amount, unit, (seconds, found), (host_seconds, expected) in cases(gpu, options.quick):
            pairs = zip(found, expected, strict=True)
            errors.append(np.max([np.abs(own - truth).max() / np.abs(truth).max() for own, truth in pairs]))
            yield name, unit, f"{amount / seconds:.3g}", f"{amount / host_seconds:.3g}", f"{errors[-1]:.1e}"

    print_table(("Work", "Per second", "GPU", "Host", "Largest difference"), rows())
    if not np.max(errors) < TOLERANCE:
        sys.exit(f"The GPU differs from the CPU by more than {TOLERANCE} of the peak.")


if __name__ == "__main__":
    try:
        main()
    except EcholithError as error:
        sys.exit(str(error))
