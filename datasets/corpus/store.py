"""Writing a corpus so that any job can be killed, repeated or run beside its sibling parts.

A block counts as stored once its mark exists, and the mark is written after its chunks. The plan
and the root metadata change only under the gate lock. Locks die with the process that held them.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock, Timeout

from ...scenes.disk import check_swappable
from ...scenes.errors import EcholithError
from ...scenes.replacing import install, uninterrupted
from . import folder
from .batches import EXAMPLE, VERSION, Batch, Job, Rows
from .plan import FORMAT, FORMAT_VERSION, TABLE_CHUNK, TEXT, Part, Plan

if TYPE_CHECKING:
    from .arrays import Arrays

WHOLE = Part()
UNFINISHED = ".unfinished"
START_AGAIN = "Choose another name, or replace it with --overwrite."


class Store:
    """One job's hold on a corpus folder. Nothing is written before `claim`."""

    plan: Plan
    _arrays: "Arrays"

    def __init__(self, path: Path, job: Job, part: Part = WHOLE, overwrite: bool = False) -> None:
        if overwrite and part != WHOLE:
            raise EcholithError(
                "With --overwrite, each --part would discard the others. Delete the folder first."
            )
        self.path, self.job = path, job
        self._part = part
        self._discarding = overwrite
        self._first = 0
        self._gate = FileLock(path / folder.PROGRESS / "gate.lock")
        self._hold = FileLock(path / folder.PROGRESS / f"part-{part.number}-of-{part.total}.lock", timeout=0)

    def inspect(self) -> Plan | None:
        """The plan that this job would continue. Refuses a folder that it must not write to."""
        path, job = self.path, self.job
        occupied = path.exists() and (not path.is_dir() or any(path.iterdir()))
        if occupied and not (path / folder.PROGRESS).is_dir():
            raise EcholithError(
                f"{path} already exists, and is not a corpus that `generate` made. Choose another name."
            )
        if self._discarding:
            return None
        published, plan = folder.published_count(path), folder.read_plan(path)
        if plan is None:
            if published:
                raise EcholithError(f"{path} has lost {folder.PLAN}, so it cannot be extended. {START_AGAIN}")
            return None
        if plan.fingerprint != job.fingerprint:
            raise EcholithError(f"{path} holds a corpus of another recipe, seed or engine. {START_AGAIN}")
        if published > job.count:
            raise EcholithError(
                f"{path} already holds {published} examples, more than the {job.count} asked for. "
                + START_AGAIN
            )
        if plan.echolith_version != VERSION and published < job.count:
            raise EcholithError(
                f"{path} was begun with Echolith {plan.echolith_version}, whose examples may differ from "
                f"those of {VERSION}. Continue with that version, or choose another name."
            )
        return plan

    def successor(self) -> "Store | None":
        """Where to make the corpus that replaces a finished one, which stays until `give_way_to`."""
        path = self.path.resolve()
        movable = not path.is_mount() and os.access(path.parent, os.W_OK)
        if not (self._discarding and movable and (path / folder.METADATA).exists()):
            return None
        self.inspect()
        check_swappable(self.path)
        with self._gate:
            self._take_part(alone=True)
        beside = Store(path.with_name(path.name + UNFINISHED), self.job)
        try:
            beside.finished()
        except EcholithError:  # It is of another job.
            return Store(beside.path, self.job, overwrite=True)
        return beside

    def give_way_to(self, successor: "Store") -> None:
        with uninterrupted():
            self.close()
            install(successor.path, self.path.resolve(), folder.own_entries(self.path))

    def finished(self) -> bool:
        """Whether the corpus that this job asks for is there, card and all."""
        if self.inspect() is None:
            return False
        folder.check_chunks(self.path)
        published, _, planned = folder.status(self.path)
        # Marks outlive publication only until the card is written, or while an extension is under way.
        return published == self.job.count and (
            planned > published or not (self.path / folder.MARKS).exists()
        )

    def claim(self, source: Plan | Batch) -> None:
        """Take this job's part, and settle the plan: the stored one, or else one made from a sample."""
        from .arrays import Arrays

        proposed = source if isinstance(source, Plan) else Plan.of(self.job, source)
        self._check_space(proposed)
        (self.path / folder.PROGRESS).mkdir(parents=True, exist_ok=True)
        with self._gate:
            stored = self.inspect()
            self.plan = (stored or proposed).model_copy(update={"count": self.job.count})
            self._arrays = Arrays(self.path, self.plan)
            if self.finished():
                return
            replanned = stored is None or stored.count != self.plan.count
            self._take_part(alone=replanned)
            if stored is None:
                self._begin(source)
            self._first = folder.published_count(self.path)
            if replanned:
                for block in folder.marked_blocks(self.path).difference(self.plan.blocks(self._first)):
                    folder.mark_path(self.path, block).unlink()
            (self.path / folder.MARKS).mkdir(exist_ok=True)
            if replanned:
                folder.replace_file(self.path / folder.PLAN, self.plan.model_dump_json(indent=1).encode())

    def share(self) -> tuple[list[range], int]:
        """The blocks that this part has yet to make, and the examples that it has stored already."""
        marked = folder.marked_blocks(self.path)
        blocks = self.plan.blocks(folder.published_count(self.path))
        mine = [block for block in blocks if self._part.owns(block.start // self.plan.block)]
        return [block for block in mine if block not in marked], sum(len(b) for b in mine if b in marked)

    def write(self, block: range, rows: Rows) -> None:
        for name in self.plan.bulky:
            self._arrays.write(name, block.start, rows[name])
        table = {name: rows[name].tolist() for name in self.plan.table}
        folder.replace_file(folder.mark_path(self.path, block), json.dumps(table).encode())

    def finish(self) -> None:
        """Publish the corpus if no block is missing, whichever parts made them."""
        from .card import write_card

        with self._gate:
            self._hold.release()
            if self.finished() or folder.status(self.path).planned != self.plan.count:
                return
            if folder.published_count(self.path) < self.plan.count:
                if not folder.marked_blocks(self.path).issuperset(self.plan.blocks(self._first)):
                    return
                self._publish()
            write_card(self.path)
            for scratch in self.path.glob(f"*/*{folder.SCRATCH_SUFFIX}"):
                scratch.unlink()
            for lock in (self.path / folder.PROGRESS).glob("part-*.lock"):
                with suppress(OSError):  # Windows keeps a lock that a late part still holds.
                    lock.unlink()
            shutil.rmtree(self.path / folder.MARKS)

    def close(self) -> None:
        self._hold.release()

    def _take_part(self, alone: bool) -> None:
        """Only the other parts of the same split, with the same count, may be running."""
        for lock in (self.path / folder.PROGRESS).glob("part-*-of-*.lock"):
            _, number, _, total = lock.stem.split("-")
            if alone or int(total) != self._part.total or int(number) == self._part.number:
                try:
                    with FileLock(lock, timeout=0):
                        pass
                except Timeout:
                    raise EcholithError(
                        f"{self.path} is being written by another job (part {number}/{total}). Wait for it, "
                        "or give each job its own --part i/n with the same n and --count."
                    ) from None
        self._hold.acquire()

    def _begin(self, sample: Plan | Batch) -> None:
        """Discard the earlier corpus, and store what all examples share."""
        if isinstance(sample, Plan):
            raise EcholithError(f"{self.path} was emptied by another job just now. Run the command again.")
        folder.clear(self.path)
        self._discarding = False
        folder.make_annex(self.path / folder.PROGRESS)
        for name, variable in sample.variables.items():
            if EXAMPLE not in variable.dims:
                self._arrays.write(name, 0, variable.values)

    def _check_space(self, plan: Plan) -> None:
        missing = self.job.count - (0 if self._discarding else folder.status(self.path).stored)
        needed = missing * sum(plan.columns[name].bytes for name in plan.plain)
        free = shutil.disk_usage(next(filter(Path.exists, [self.path, *self.path.parents]))).free
        if needed > free:
            raise EcholithError(
                f"{self.path} needs at least {needed / 1e6:,.1f} MB more, and its disk has "
                f"{free / 1e6:,.1f} MB free. Free space, lower --count, or choose another place."
            )

    def _publish(self) -> None:
        for start, table in self._table_chunks():
            for name, values in table.items():
                dtype = self.plan.columns[name].dtype
                self._arrays.write(name, start, np.array(values, object if dtype == TEXT else dtype))
        stamp = {"format": FORMAT, "format_version": FORMAT_VERSION, "echolith_version": VERSION}
        identity = {"count": self.plan.count, "fingerprint": self.plan.fingerprint}
        self._arrays.publish(self.plan.attrs | self.job.attrs | stamp | identity)

    def _table_chunks(self) -> Iterator[tuple[int, dict[str, list[object]]]]:
        """The small variables, read from the marks and cut at the edges of their own chunks."""
        start = self._first
        waiting: dict[str, list[object]] = {name: [] for name in self.plan.table}
        for block in self.plan.blocks(self._first):
            for name, values in folder.read_mark(self.path, block).items():
                waiting[name] += values
            while start < (stop := self.plan.chunk_end(start, TABLE_CHUNK)) <= block.stop:
                yield start, {name: values[: stop - start] for name, values in waiting.items()}
                waiting = {name: values[stop - start :] for name, values in waiting.items()}
                start = stop
