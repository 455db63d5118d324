"""Media laid out for the vector update. Vectors with the same medium share one block of coefficients."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ...scenes.errors import EcholithError
from .coefficients import Update, profile_of, update_of
from .problem import Floats, Media, Mesh, axis_of, is_staggered
from .scheme import COEFFICIENT_SHIFT, MAX_OFFSET, MAX_POLES, POLE_SHIFT, STATE_SHIFT, Scheme, stencil

CACHE_LINE = 64


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    size = np.dtype(dtype).itemsize
    spare = np.zeros(count + CACHE_LINE // size, dtype)
    skip = -spare.ctypes.data % CACHE_LINE // size
    return spare[skip : skip + count]


class Packed:
    """All that is the same for every shot on a mesh. Rows are in the order (z, y)."""

    def __init__(self, mesh: Mesh, media: Media, dtype: DTypeLike, lanes: int, weighted: bool) -> None:
        self.mesh, self.media, self.dtype = mesh, media, np.dtype(dtype)
        self.updates = {
            name: update_of(media.fillings[name], name[0], mesh.time_step, media.convolved)
            for name in mesh.components
        }
        poles = [update.a for update in self.updates.values() if update.a.size]
        self.scheme = Scheme(
            mesh.components,
            mesh.axes,
            mesh.order,
            bits=8 * self.dtype.itemsize,
            lanes=lanes,
            sections=max(1, *map(len, media.absorbers)),
            pole_width=max((1 + bool(a.imag.any()) for a in poles), default=0),
            magnetic_loss=any(
                bool(media.fillings[name].loss.any()) for name in mesh.components if name[0] == "H"
            ),
            weighted=weighted,
        )
        nx, ny, nz = mesh.nodes
        self.vectors = -(-nx // lanes)
        # Rows are parted by one vector of zeros, and surrounded by as many empty rows as the stencil reaches.
        reach = mesh.order // 2
        y_halo = reach if ny > 1 else 0
        self.y_stride = (self.vectors + 1) * len(mesh.components)
        self.z_stride = self.y_stride * (ny + y_halo)
        self.origin = reach * self.z_stride + y_halo * self.y_stride + len(mesh.components)
        self.field_count = (self.origin + (nz + reach) * self.z_stride) * lanes

        absorbing = self._pack_absorbers()
        blocks, pole_counts = self._pack_coefficients()
        states = pole_counts * (len(self.scheme.of_kind("E")) * self.scheme.pole_width)
        flags = pole_counts << POLE_SHIFT
        for axis, inside in absorbing.items():
            states += inside * self.scheme.absorber_states(axis)
            flags |= inside.astype(np.int64) << axis
        ends = states.cumsum()
        if max(ends[-1], blocks.max()) > MAX_OFFSET or pole_counts.max() > MAX_POLES:
            raise EcholithError(
                f"the model is past the solver's limits of {MAX_OFFSET * lanes:.1e} states and "
                f"{MAX_POLES} poles in one place. Use a smaller model or fewer poles."
            )
        self.state_count = int(ends[-1]) * lanes
        self.descriptors = (flags | blocks << COEFFICIENT_SHIFT).ravel() | (
            ends - states.ravel()
        ) << STATE_SHIFT

    def offsets(self, component: str, nodes: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where the nodes (..., 3) of a component are in the fields."""
        names, lanes = self.mesh.components, self.scheme.lanes
        vector, lane = np.divmod(nodes[..., 0], lanes)
        row = (
            self.origin
            + names.index(component)
            + nodes[..., 1] * self.y_stride
            + nodes[..., 2] * self.z_stride
        )
        return np.asarray((row + vector * len(names)) * lanes + lane)

    def unpacked(self, fields: NDArray[Any], name: str) -> NDArray[Any]:
        """One component of a run's fields, as (x, y, z)."""
        corner, along_x, along_y, along_z = (
            self.offsets(name, np.arange(count)[:, None] * direction)
            for count, direction in zip(
                (1, *self.mesh.nodes), (np.zeros(3, int), *np.eye(3, dtype=int)), strict=True
            )
        )
        offsets = along_x[:, None, None] + (along_y[:, None] + along_z - 2 * corner)
        return np.asarray(fields[offsets] / self.length(name))

    def electric_vectors(self) -> NDArray[np.int64]:
        """(2, component, z, y, vector): where E is in a run's memory, and what the absorber's weight adds."""
        scheme, (_, ny, nz) = self.scheme, self.mesh.nodes
        names, descriptors = scheme.of_kind("E"), self.descriptors.reshape(nz, ny, -1)
        starts = np.moveaxis(np.indices(descriptors.shape)[::-1], 0, -1)
        starts[..., 0] *= scheme.lanes
        fields = np.array([self.offsets(name, starts) // scheme.lanes for name in names])
        # The first vector is always zero.
        added, cursor = (
            np.zeros_like(fields),
            self.field_count // scheme.lanes + (descriptors >> STATE_SHIFT & MAX_OFFSET),
        )
        for axis in scheme.axes:
            inside = descriptors >> axis & 1
            for index in range(len(names)):
                added[index] = np.where(inside, cursor + scheme.weight_slot(axis, index), added[index])
            cursor = cursor + inside * scheme.absorber_states(axis)
        return np.array([fields, added])

    def spread_out(self, size: int) -> NDArray[np.int64]:
        """Point each vector to its own block of `size` in a table kept elsewhere, and return its old one."""
        blocks = self.descriptors >> COEFFICIENT_SHIFT & MAX_OFFSET
        if len(blocks) * size > MAX_OFFSET:
            raise EcholithError(
                f"the model is past the solver's limit of {MAX_OFFSET * self.scheme.lanes:.1e} coefficients. "
                "Use a smaller model or fewer poles."
            )
        self.descriptors ^= (blocks ^ np.arange(len(blocks)) * size) << COEFFICIENT_SHIFT
        return np.asarray(blocks)

    @cached_property
    def magnetic_descriptors(self) -> NDArray[np.int64]:
        """For stepping H alone. Vectors that differ only in E share a block, which stays in the cache."""
        blocks = self.descriptors >> COEFFICIENT_SHIFT & MAX_OFFSET
        if blocks.max() < len(blocks) // 4:
            return np.asarray(self.descriptors)
        hashes = _hashes([self._entries(name) for name in self.scheme.of_kind("H")])
        _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
        return np.asarray(self.descriptors ^ (blocks ^ blocks[examples[kinds]]) << COEFFICIENT_SHIFT)

    def length(self, component: str) -> float:
        """What a component is multiplied by in storage."""
        return self.mesh.cell[axis_of(component)]

    def gain(self, component: str, nodes: NDArray[np.int64]) -> Floats:
        return self.updates[component].gain.take(self.media.fillings[component].entries_at(nodes))

    def decay(self, component: str, nodes: NDArray[np.int64]) -> Floats:
        return self.updates[component].decay.take(self.media.fillings[component].entries_at(nodes))

    def _pack_absorbers(self) -> dict[int, NDArray[np.bool_]]:
        """Set the profiles, and return for each axis which vectors absorb, shaped to (z, y, vector)."""
        scheme, profiles, absorbing = self.scheme, [], {}
        for axis, count in enumerate((self.vectors * scheme.lanes, *self.mesh.nodes[1:])):
            table = profile_of(self.media.absorbers[axis], scheme.sections, count, self.mesh.time_step)
            inside = (table[..., 0] != 1).any((1, 2))
            if axis == 0:
                table = table.reshape(self.vectors, scheme.lanes, -1).swapaxes(1, 2)
                inside = inside.reshape(self.vectors, -1).any(1)
            profiles.append(aligned_zeros(table.size, self.dtype))
            profiles[-1][:] = table.ravel()
            absorbing[axis] = inside.reshape(-1, *[1] * axis)
        self.profiles = tuple(profiles)
        return absorbing

    def _entries(self, name: str) -> NDArray[Any]:
        """(vector, lane) palette entries, with one past the last for nodes on or beyond the walls."""
        nx, ny, nz = self.mesh.nodes
        wall = len(self.updates[name].gain)
        padded = np.full((nz, ny, self.vectors * self.scheme.lanes), wall, np.min_scalar_type(wall))
        inner = tuple(
            slice(int(name[0] == "E" and not is_staggered(name, axis)), count - 1)
            if count > 1
            else slice(0, 1)
            for axis, count in enumerate((nx, ny, nz))
        )
        padded.T[inner] = np.broadcast_to(self.media.fillings[name].entries, self.mesh.nodes)[inner]
        return padded.reshape(-1, self.scheme.lanes)

    def _pack_coefficients(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Set the coefficients, and return each vector's block and number of poles, as (z, y, vector)."""
        scheme, electric = self.scheme, self.scheme.of_kind("E")
        entries = {name: self._entries(name) for name in scheme.components}
        _, examples, kinds = np.unique(
            _hashes(list(entries.values())), return_index=True, return_inverse=True
        )
        # Blocks in the order of first use are read in sequence.
        order = examples.argsort()
        examples, kinds = examples[order], order.argsort()[kinds]
        chosen = {name: entries[name][examples] for name in entries}

        def gathered(name: str, values: NDArray[Any]) -> NDArray[Any]:
            return np.append(values, 0).take(chosen[name])

        counts = np.zeros(len(examples), np.int64)
        for name in electric if scheme.pole_width else ():
            counts = np.maximum(counts, gathered(name, (self.updates[name].b != 0).sum(1)).max(1))
        fixed, per_pole = len(scheme.coefficients()), 2 * scheme.pole_width * len(electric)
        sizes = fixed + counts * per_pole
        starts = sizes.cumsum() - sizes
        self.coefficients = aligned_zeros(int(sizes.sum()) * scheme.lanes, self.dtype)
        table = self.coefficients.reshape(-1, scheme.lanes)
        for slot, (role, name) in enumerate(scheme.coefficients()):
            table[starts + slot] = gathered(name, self._scaled(name, role))
        for index, name in enumerate(electric):
            for pole in range(self.updates[name].a.shape[1]):
                holders = counts > pole
                first = starts[holders] + fixed + pole * per_pole + 2 * scheme.pole_width * index
                for slot, part in enumerate(_pole_parts(self.updates[name], pole, scheme.pole_width)):
                    table[first + slot] = gathered(name, part)[holders]
        shape = (self.mesh.nodes[2], self.mesh.nodes[1], self.vectors)
        return starts[kinds].reshape(shape), counts[kinds].reshape(shape)

    def _scaled(self, name: str, role: str) -> Floats:
        if role == "decay":
            return self.updates[name].decay
        metric = self.length(name) ** 2 / math.prod(self.mesh.cell)
        return self.updates[name].gain * (metric * stencil(self.mesh.order)[0])


def _pole_parts(update: Update, pole: int, width: int) -> list[Floats]:
    return [part for z in (update.a[:, pole], update.b[:, pole]) for part in (z.real, z.imag)[:width]]


def _hashes(tables: list[NDArray[Any]]) -> NDArray[np.uint64]:
    """64 bits for each row of the tables taken together, mixed as in SplitMix64."""
    mixed = np.zeros(len(tables[0]), np.uint64)
    for table in tables:
        for word in table.view(np.uint64).T:
            mixed ^= word
            for shift, odd in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
                mixed ^= mixed >> np.uint64(shift)
                mixed *= np.uint64(odd)
    return mixed
