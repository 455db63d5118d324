"""The fields of many shots of one scheme on a GPU, stepped in the same launches."""

import math
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..devices import Request
from ..fdtd.harness import Harness
from ..fdtd.packing import Packed
from ..fdtd.problem import Floats
from ..fdtd.reach import epoch_shift
from ..fdtd.scheme import Scheme
from .card import Card, DeviceArray
from .packs import PACK_BYTES, pack_size
from .program import Program, program_of
from .stepping import COUNTER_SPACING, Header, stepping

# A round is one pack for each thread of a team. These three have not been tuned on hardware.
LAUNCH_ROUNDS = 50_000  # a kernel cannot be interrupted, so the host waits for it this often
MEETING_ROUNDS = 2  # what a meeting of several blocks costs
SLABS_IN_CACHE = 6


class Job(NamedTuple):
    """One shot's tables, on the host."""

    packed: Packed
    program: Program
    spans: NDArray[np.int32]
    series: Floats
    recorded: list[int]

    @classmethod
    def of(cls, request: Request) -> "Job":
        engine, wiring, snapshots = request
        harness = Harness(engine.packed, wiring)
        spans = engine.spans(harness, bool(snapshots)).astype(np.int32)
        program = program_of(harness, engine.couplings)
        return cls(engine.packed, program, spans, harness.series, harness.recorded)

    @property
    def values(self) -> int:
        return self.packed.field_count + self.packed.state_count

    @property
    def table_bytes(self) -> int:
        program = self.program
        return self.spans.nbytes + program.sums.nbytes + 2 * program.sources.nbytes + 8 * program.number_count


class Batch:
    """Use it inside `card.current()`. Each job's fields and states follow the last one's in `memory`."""

    def __init__(
        self,
        card: Card,
        jobs: Sequence[Job],
        progress: Callable[[float], object] = lambda _: None,
        media: tuple[DeviceArray, Sequence[int]] | None = None,
    ) -> None:
        """`media` are coefficients that are on the card already, and where each job's start."""
        self._card, self._jobs, self._progress, self.step = card, jobs, progress, 0
        scheme, dtype = jobs[0].packed.scheme, jobs[0].packed.dtype
        self._kernel = stepping(scheme)
        self._fields = _starts([job.values for job in jobs])
        self._numbers = _starts([job.program.number_count for job in jobs])
        terms = _starts([len(job.program.sources) for job in jobs])
        programs = [
            job.program.moved(*starts)
            for job, *starts in zip(jobs, self._fields, self._numbers, terms, strict=False)
        ]
        sums = _starts([len(program.sums) for program in programs])
        stages, first_stages = self._upload(
            [np.add(p.stages, (at, 0)) for p, at in zip(programs, sums, strict=False)]
        )
        coefficients, tables = media or self._upload([job.packed.coefficients for job in jobs])
        descriptors, described = self._upload(
            [each for job in jobs for each in (job.packed.magnetic_descriptors, job.packed.descriptors)]
        )
        profiles, profiled = self._upload(
            [profile for job in jobs for profile in job.packed.profiles], PACK_BYTES
        )
        spans, spanned = self._upload([job.spans for job in jobs])

        def header(index: int, job: Job) -> Header:
            packed, mesh = job.packed, job.packed.mesh
            return Header(
                steps=mesh.steps,
                ny=mesh.nodes[1],
                row_vectors=packed.vectors,
                vectors=len(packed.descriptors),
                y_stride=packed.y_stride * scheme.lanes,
                z_stride=packed.z_stride * scheme.lanes,
                origin=self._fields[index] + packed.origin * scheme.lanes,
                states=self._fields[index] + packed.field_count,
                coefficients=tables[index],
                h_descriptors=described[2 * index],
                e_descriptors=described[2 * index + 1],
                along_x=profiled[3 * index],
                along_y=profiled[3 * index + 1],
                along_z=profiled[3 * index + 2],
                spans=spanned[index],
                epoch_shift=epoch_shift(mesh.steps),
                epoch_spans=job.spans[0].size,
                y_blocks=job.spans.shape[2],
                first_stage=first_stages[index] // 2,
                middle_stage=first_stages[index] // 2 + job.program.middle,
                last_stage=first_stages[index] // 2 + len(job.program.stages) - 1,
            )

        # Blocks take jobs in turn, so sorting them by size shares the work.
        headers = sorted((header(*each) for each in enumerate(jobs)), key=lambda h: -h.vectors * h.steps)
        numbers = np.zeros(self._numbers[-1])
        for job, start in zip(jobs, self._numbers, strict=False):
            numbers[start : start + job.series.size] = job.series.ravel()
        self.memory, self.numbers = card.zeros(self._fields[-1], dtype), card.upload(numbers)
        self._arguments = (
            card.upload(np.array(headers, np.int64)),
            self.memory,
            coefficients,
            profiles,
            descriptors,
            spans,
            stages,
            self._upload([program.sums for program in programs])[0],
            self._upload([program.sources for program in programs])[0],
            self._upload([program.weights for program in programs])[0],
            self.numbers,
            card.upload(np.zeros(card.resident_blocks(self._kernel) * COUNTER_SPACING, np.int64)),
        )
        self._steps, self._queued = np.array([each.steps for each in headers]), 0.0
        self._choose_teams(headers, scheme)

    def _upload(self, parts: Sequence[NDArray[Any]], multiple: int = 1) -> tuple[DeviceArray, list[int]]:
        """One array, and where each part starts in it, at a `multiple`. A repeated part is stored once."""
        distinct = {id(part): part.ravel() for part in parts}
        if multiple > 1:
            distinct = {
                key: np.resize(part, part.size + -part.size % multiple) for key, part in distinct.items()
            }
        starts = dict(zip(distinct, _starts([part.size for part in distinct.values()]), strict=False))
        return self._card.upload(np.concatenate([*distinct.values()])), [starts[id(part)] for part in parts]

    def _choose_teams(self, headers: Sequence[Header], scheme: Scheme) -> None:
        card, resident = self._card, self._card.resident_blocks(self._kernel)
        round_vectors = card.threads * pack_size(scheme.bits) / scheme.lanes
        rounds = np.array([header.vectors for header in headers]) / round_vectors
        meetings = np.array([header.last_stage - header.first_stage + 2 for header in headers])
        self.team_blocks = team_size(rounds, meetings, resident)
        self._rounds = _step_rounds(rounds, meetings, resident, self.team_blocks)
        self._blocks = min(resident // self.team_blocks, len(headers)) * self.team_blocks
        round_bytes = self._blocks * card.threads * PACK_BYTES * len(scheme.components)
        slab_rounds = max(card.cache_bytes // (SLABS_IN_CACHE * round_bytes), 1)
        self._slab = math.ceil(slab_rounds * self.team_blocks * round_vectors)

    def advance_to(self, last: int, threads: int = 1) -> None:
        """Queue the steps. A job stops at its own last one."""
        duration, last = max(int(LAUNCH_ROUNDS / self._rounds), 1), int(last)
        for first in range(self.step, last, duration):
            end = min(first + duration, last)
            pace = (first, end, self._slab, self.team_blocks)
            self._card.launch(self._kernel, self._blocks, *self._arguments, *pace)
            self._queued += (end - first) / duration
            if self._queued >= 1:
                self._card.wait()
                self._queued = 0
            self._progress(float(((self._steps.clip(first, end) - first) / self._steps).sum()))
        self.step = last

    def series(self) -> list[Floats]:
        """For each job, (probes, then circuit outputs; step)."""
        numbers = self.numbers.copy_to_host()
        return [
            numbers[start:][: job.series.size].reshape(job.series.shape)[job.recorded]
            for job, start in zip(self._jobs, self._numbers, strict=False)
        ]

    def fields(self, index: int) -> dict[str, NDArray[Any]]:
        packed, start = self._jobs[index].packed, self._fields[index]
        fields = self.memory[start : start + packed.field_count].copy_to_host()
        return {name: packed.unpacked(fields, name) for name in packed.mesh.components}

    def save(self) -> tuple[DeviceArray, int]:
        copy = self._card.empty(self.memory.size, self.memory.dtype)
        copy.copy_to_device(self.memory)
        return copy, self.step

    def restore(self, saved: tuple[DeviceArray, int]) -> None:
        self.memory.copy_to_device(saved[0])
        self.step = saved[1]


def team_size(rounds: Floats, meetings: Floats, resident: int) -> int:
    """The blocks in a team that get through the jobs, largest first, in the fewest rounds."""
    sizes = sorted({resident // teams for teams in range(1, resident + 1)})
    return min(sizes, key=lambda blocks: _step_rounds(rounds, meetings, resident, blocks))


def _step_rounds(rounds: Floats, meetings: Floats, resident: int, blocks: int) -> float:
    each = np.ceil(rounds / blocks) + meetings * (MEETING_ROUNDS if blocks > 1 else 1)
    return float(each[:: resident // blocks].sum())


def _starts(sizes: Sequence[int]) -> list[int]:
    """With the end of the last."""
    return list(accumulate(map(int, sizes), initial=0))
