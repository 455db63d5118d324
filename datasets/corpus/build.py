"""From a recipe to a finished corpus."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ...scenes.progress import progress_bar
from ...sim.devices import gpu_count, gpu_number, on_gpu
from .batches import Job, Make
from .cluster import DaskPool
from .plan import Part
from .pools import LocalPool, Pool, default_workers
from .store import Store
from .tasks import Tasks

if TYPE_CHECKING:
    import xarray as xr
    from distributed import Client

    from ..recipes import Recipe

GPU_TASK_SECONDS = 10  # The examples of a task share their launches.

OpenPool = Callable[[Make, int], Pool]
"""Starts workers, given what they run and how many tasks there can be."""


def generate(
    recipe: FilePath | Recipe = "pavement",
    out: FilePath | None = None,
    *,
    count: int | None = None,
    seed: int | None = None,
    workers: int | None = None,
    scheduler: str | Client | None = None,
    part: str | tuple[int, int] | None = None,
    engine: str = "native",
    device: str = "cpu",
    overwrite: bool = False,
    progress: bool = True,
) -> Path:
    """Write the corpus of a recipe, recipe file or built-in name to `out` (NAME.zarr), and return that path.

    The same call resumes an unfinished corpus, and a larger `count` extends a finished one.
    `workers` is a number of local processes, `scheduler` a dask address or Client to use instead.
    With `part="i/n"` this call makes one share, and the last share to end finishes the corpus.
    With `device="cuda"` the workers take their machine's GPUs in turn, by default one worker for each.
    With `overwrite`, a finished corpus is replaced once the new one is whole, and any other is discarded.
    """
    if on_gpu(device, engine) and scheduler is None:
        gpu_number(device)  # A missing GPU is named before any worker starts.
        if workers is None:
            workers = gpu_count() if device == "cuda" else 1
    open_pool, share = choose_pool(workers, scheduler), Part.parse(part)
    job = _job(recipe, count, seed, engine, device)
    path = Path(re.sub(r"[^\w-]+", "_", job.attrs["name"]) + ".zarr" if out is None else out)
    build(Store(path, job, share, overwrite), open_pool, progress)
    return path


def choose_pool(workers: int | None = None, scheduler: str | Client | None = None) -> OpenPool:
    if scheduler is not None:
        if workers is not None:
            raise EcholithError(
                "--workers and --scheduler exclude each other: a cluster has its own workers."
            )
        return lambda make, _: DaskPool(make, scheduler)
    if workers is not None and workers < 1:
        raise EcholithError(f"--workers is {workers}. Give 1 or more, or leave it out to use every core.")
    return lambda make, tasks: LocalPool(make, min(workers or default_workers(), tasks))


def build(store: Store, open_pool: OpenPool, progress: bool = False) -> None:
    """Make whatever the store lacks of its job."""
    try:
        with closing(store):
            if successor := store.successor():
                build(successor, open_pool, progress)
                store.give_way_to(successor)
            elif not store.finished():
                _fill(store, open_pool, progress)
                store.finish()
    except OSError as error:
        raise EcholithError(
            f"{store.path} could not be written: {error.strerror or error}. "
            "Free space or fix the path, then run the same command to resume."
        ) from None


def _fill(store: Store, open_pool: OpenPool, progress: bool) -> None:
    job = store.job
    with ExitStack() as running:

        def start(examples: int) -> Tasks:
            tasks = math.ceil(examples / job.together)
            pool = running.enter_context(closing(open_pool(job.make, tasks)))
            return Tasks(pool, job.together, job.task_seconds)

        tasks: Tasks | None = None
        if plan := store.inspect():
            store.claim(plan)
        else:  # Nothing is written or discarded until one example has succeeded.
            tasks = start(job.count)
            tasks.warm_up(job.count)
            import_module(".card", __package__)  # Slow to load, and for now there is nothing else to do.
            with progress_bar(progress, bar_format="Simulating the first example", delay=0):
                sample = tasks.first()
            store.claim(sample)
        blocks, done = store.share()
        if missing := sum(map(len, blocks)):
            tasks = tasks or start(missing)
            with progress_bar(progress, total=done + missing, initial=done, unit="example") as bar:
                for block, rows in tasks.run(blocks, store.plan, bar.update):
                    store.write(block, rows)


def _job(source: FilePath | Recipe, count: int | None, seed: int | None, engine: str, device: str) -> Job:
    from ...sim.engines import require
    from ..recipes import Recipe, load_recipe

    if isinstance(source, Recipe):
        recipe = source.replace(
            count=source.count if count is None else count, seed=source.seed if seed is None else seed
        )
    else:
        recipe = load_recipe(source, count=count, seed=seed)
    attrs = {
        "name": recipe.name,
        "description": recipe.description,
        "kind": recipe.kind,
        "seed": recipe.seed,
        "engine": engine,
        "classes": list(recipe.classes),
        "recipe": recipe.to_json(),
    }
    together = 1
    if recipe.kind == "fmcw":
        from ..fmcw.examples import examples_per_recording

        together = examples_per_recording(recipe)
    require(engine)
    make = partial(_make, recipe, engine, device)
    job = Job(make, recipe.count, f"{recipe.fingerprint()}-{engine}", attrs, together)
    return replace(job, task_seconds=GPU_TASK_SECONDS) if on_gpu(device) else job


def _make(recipe: Recipe, engine: str, device: str, start: int, stop: int) -> xr.Dataset:
    # Imported here, so that only the workers load the solver.
    from ..examples import make_examples

    return make_examples(recipe, start, stop, engine, device)
