"""The groups and attributes of gprMax's HDF5 output, to and from plain arrays."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from ...scenes.antennas import Receiver, Source
from ...scenes.disk import HdfOutput
from ...scenes.errors import EcholithError
from ...scenes.gprmax.stations import CURRENTS, FIELDS
from ...scenes.lattice import Absorber, Lattice
from ...scenes.memory import open_hdf
from ...scenes.scene import Scene
from ...scenes.surveys import Rig
from ...sim.signals import FORMAT_VERSION, stamp

LINE_SIGNALS = ("Vinc", "Iinc", "Vtotal", "Itotal")
SOURCE_TYPES = {"dipole": "HertzianDipole", "magnetic_dipole": "MagneticDipole", "voltage": "VoltageSource"}
SOURCE_UNITS = {"dipole": "A", "magnetic_dipole": "", "voltage": "V"}


class Traces(NamedTuple):
    """Arrays as in a `Recording`, with `lines` as (trace, line, time). The first field is the signal."""

    interval: float
    fields: Mapping[str, NDArray[Any]]
    lines: Mapping[str, NDArray[Any]]
    sources: NDArray[np.float64] | None
    receivers: NDArray[np.float64] | None
    notes: Mapping[str, Any]


def write_file(traces: Traces, scene: Scene | None, path: Path) -> None:
    count, receivers, samples = next(iter(traces.fields.values())).shape
    lattice = scene.grid.lattice if scene else _lattice(traces.notes)
    with HdfOutput(path) as output, h5py.File(output, "w") as file:
        file.attrs.update(gprMax=f"Echolith {stamp('gpr')['echolith_version']}", dt=traces.interval)
        title = scene.title if scene else traces.notes.get("title", "")
        file.attrs.update(Title=_storable(title), Iterations=samples)
        file.attrs.update(
            nrx=receivers, nsrc=0, **({"ntraces": count, "MergedOutput": True} if count > 1 else {})
        )
        if lattice:
            file.attrs.update(
                nx_ny_nz=np.take(lattice.cells, lattice.order), dx_dy_dz=np.take(lattice.cell, lattice.order)
            )
        listeners = scene.survey.receivers if scene and isinstance(scene.survey, Rig) else ()
        for index in range(receivers):
            group = file.create_group(f"rxs/rx{index + 1}")
            listener = listeners[index] if len(listeners) == receivers else None
            if traces.receivers is not None:
                _write_places(group, traces.receivers[:, index], lattice)
            group.attrs["Name"] = _receiver_name(listener, index, lattice)
            wanted = (
                [lattice.component(name)[0] for name in listener.components] if lattice and listener else []
            )
            for name, values in traces.fields.items():
                if name in wanted or not wanted:
                    _write_series(group, name, values[:, index], traces)
        for name, values in traces.lines.items():
            for index in range(values.shape[1]):
                _write_series(file.require_group(f"tls/tl{index + 1}"), name, values[:, index], traces)
        if scene:
            _write_sources(file, scene, traces)
        elif traces.sources is not None:
            _write_places(file.create_group("srcs/src1"), traces.sources, lattice)
        notes = file.create_group("echolith")
        notes.attrs.update(
            {
                name: _storable(value)
                for name, value in (stamp("gpr") | dict(traces.notes)).items()
                if np.ndim(value) == 0
            }
        )
        for name, places in (("sources", traces.sources), ("x", traces.notes.get("x"))):
            if places is not None:
                notes[name] = places


def _storable(value: Any) -> Any:
    """HDF5's strings end at a NUL."""
    return value.replace("\0", " ") if isinstance(value, str) else value


def _receiver_name(listener: Receiver | None, index: int, lattice: Lattice | None) -> str:
    """From where it stands before any step, as gprMax's tools match the traces of a scan by name."""
    if listener and listener.name:
        return listener.name
    corner = np.take(lattice.index(listener.place), lattice.order) if listener and lattice else [index + 1]
    return f"Rx({','.join(str(round(cells)) for cells in corner)})"


def _write_series(group: h5py.Group, name: str, values: NDArray[Any], traces: Traces) -> None:
    values = values if values.dtype.kind == "f" else values.astype(float)
    stored = group.create_dataset(name, data=values.T if len(values) > 1 else values[0])
    # On a lattice H is half a step behind E, as in gprMax.
    lag = traces.interval / 2 if "nx_ny_nz" in group.file.attrs and name[0] in "HI" else 0.0
    stored.attrs.update(Quantity=name, SampleInterval=traces.interval)
    stored.attrs["TimeSampleOffset"] = traces.notes.get("start", 0.0) - lag


def _write_places(group: h5py.Group, places: NDArray[np.float64], lattice: Lattice | None) -> None:
    positions = (
        np.array([lattice.position(place) for place in places.tolist()]) if lattice else places * (1, 1, -1)
    )
    group.attrs["Position"] = positions[0]
    if lattice:
        group.attrs["GridPosition"] = np.rint(positions[0] / np.take(lattice.cell, lattice.order)).astype(
            np.int32
        )
    if len(places) > 1:
        group.file[f"trace_metadata{group.name}/Position"] = positions


def _write_sources(file: h5py.File, scene: Scene, traces: Traces) -> None:
    lattice, count = scene.grid.lattice, file.attrs.get("ntraces", 1)
    shots = [scene.shot(trace) for trace in range(count if count == scene.traces else 1)]
    numbers = {"srcs/src": 0, "tls/tl": 0}
    for index, source in enumerate(shots[0].sources):
        kind = "srcs/src" if source.feed in SOURCE_TYPES else "tls/tl"
        numbers[kind] += 1
        group = file.require_group(f"{kind}{numbers[kind]}")
        places = np.array([shot.sources[index].place for shot in shots])
        _write_places(group, places if index or traces.sources is None else traces.sources, lattice)
        group.attrs["Polarisation"] = (
            lattice.component(source.component)[0] if lattice else source.component
        )[1]
        if source.feed in SOURCE_TYPES:
            group.attrs["Type"] = SOURCE_TYPES[source.feed]
        else:
            group.attrs["Resistance"] = source.resistance
        if lattice and source.feed in SOURCE_TYPES:
            _write_excitation(group.create_group("excitation"), source, lattice)
    file.attrs["nsrc"] = len(shots[0].sources)
    if lattice is None:
        return
    for name, field in (("srcsteps", "source_step"), ("rxsteps", "receiver_step")):
        cells = np.subtract(lattice.index(getattr(scene.survey, field, (0, 0, 0))), lattice.index((0, 0, 0)))
        file.attrs[name] = np.rint(cells[lattice.order]).astype(np.int32)


def _write_excitation(group: h5py.Group, source: Source, lattice: Lattice) -> None:
    interval, dipole = group.file.attrs["dt"], source.feed == "dipole"
    offset = interval / 2 if dipole or (source.feed == "voltage" and source.resistance) else 0.0
    scale = 1.0 if source.feed == "voltage" else lattice.dipole_scale(source.component)
    samples = source(np.arange(group.file.attrs["Iterations"]) * interval + offset, interval) / scale
    group["samples"] = samples.astype(np.float32)
    group.attrs.update(SampleInterval=interval, TimeSampleOffset=offset, Units=SOURCE_UNITS[source.feed])
    group.attrs.update(SourceType=SOURCE_TYPES[source.feed], WaveformID=source.name)
    group.attrs["SpatialScale"] = lattice.cell["xyz".index(source.polarisation)] if dipole else 1.0


def _lattice(attrs: Mapping[str, Any]) -> Lattice | None:
    if "nx_ny_nz" not in attrs or "dx_dy_dz" not in attrs:
        return None
    bare = Absorber(low=(0, 0, 0), high=(0, 0, 0))
    return Lattice.of_domain(
        np.array(attrs["dx_dy_dz"]).tolist(), np.array(attrs["nx_ny_nz"]).tolist(), absorber=bare
    )


def read_file(path: Path) -> Traces:
    try:
        with open_hdf(path) as file:
            return _contents(file)
    except (OSError, LookupError, ValueError, TypeError, AttributeError, ArithmeticError) as error:
        raise EcholithError(
            f"{path}: truncated, damaged or not gprMax's output ({error}). "
            "Give a file of traces, or copy it again."
        ) from None


def _contents(file: h5py.File) -> Traces:
    samples, lattice = int(file.attrs["Iterations"]), _lattice(file.attrs)
    receivers, lines, sources = (
        [file[kind][name] for name in sorted(file.get(kind, ()), key=lambda name: (len(name), name))]
        for kind in ("rxs", "tls", "srcs")
    )
    fields, signals = _stacked(receivers, FIELDS + CURRENTS, samples), _stacked(lines, LINE_SIGNALS, samples)
    count = len(next(iter((fields or signals).values()), ()))
    if not count:
        raise ValueError("it has no receiver")
    if any(len(values) != count for values in (*fields.values(), *signals.values())):
        raise ValueError("its fields differ in their numbers of traces")
    fields = fields or {"Ez": np.zeros((count, 0, samples), np.float32)}
    listeners = if_all_known(partial(np.stack, axis=1), [_places(rx, count, lattice) for rx in receivers])
    origin = _places(
        (sources + lines)[0] if sources + lines else file.get("trace_metadata/srcs/src1"), count, lattice
    )
    notes = {name: file.attrs[name] for name in ("nx_ny_nz", "dx_dy_dz") if lattice}
    notes |= {"title": str(file.attrs.get("Title", ""))}
    if (
        sources
        and (driven := f"E{sources[0].attrs.get('Polarisation')}") in fields
        and sources[0].attrs.get("Type") != "MagneticDipole"
    ):
        notes["component"] = driven
    if own := file.get("echolith"):
        if own.attrs["format_version"] > FORMAT_VERSION:
            raise EcholithError(f"{file.filename} is from a newer Echolith. Upgrade this one.")
        notes |= dict(own.attrs) | ({"x": _real(own["x"]).reshape(count)} if "x" in own else {})
        notes["start"] = float(notes.get("start", 0))
        if str(notes.get("component", next(iter(fields)))) not in fields:
            raise ValueError(f"it lacks its signal, {notes['component']}")
        origin = _real(own["sources"]).reshape(count, 3) if "sources" in own else origin
    return Traces(float(file.attrs["dt"]), fields, signals, origin, listeners, notes)


def if_all_known(
    join: Callable[[list[NDArray[Any]]], NDArray[Any]], parts: Sequence[NDArray[Any] | None]
) -> NDArray[Any] | None:
    known = [part for part in parts if part is not None]
    return join(known) if 0 < len(known) == len(parts) else None


def _real(stored: Any) -> NDArray[Any]:
    values = np.asarray(stored)
    if values.dtype.kind not in "fiu":
        raise TypeError(f"{values.dtype} stands in place of real numbers")
    return values if values.dtype.kind == "f" else values.astype(float)


def _stacked(groups: list[h5py.Group], names: Sequence[str], samples: int) -> dict[str, NDArray[Any]]:
    """(trace, group, time) for each name, with NaN where a group did not record it."""
    stacks = {}
    for name in names:
        held = {
            index: _real(group[name][:samples]).reshape(samples, -1).T
            for index, group in enumerate(groups)
            if name in group
        }
        if held:
            missing = np.full_like(next(iter(held.values())), np.nan)
            stacks[name] = np.stack([held.get(index, missing) for index in range(len(groups))], 1)
    return stacks


def _places(group: h5py.Group | None, count: int, lattice: Lattice | None) -> NDArray[np.float64] | None:
    """(trace, 3) as x, y and depth, where the file says."""
    if group is None:
        return None
    listed = group.file.get(f"trace_metadata{group.name}/Position", group.get("Position"))
    if listed is None and (count > 1 or "Position" not in group.attrs):
        return None
    positions = _real(group.attrs["Position"] if listed is None else listed).astype(float).reshape(count, 3)
    if lattice is None:
        return np.asarray(positions * (1, 1, -1))
    return np.array([lattice.place(position[lattice.order] / lattice.cell) for position in positions])
