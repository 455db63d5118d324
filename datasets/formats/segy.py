"""SEG-Y through segyio. As in GPR software at large, the sample interval is stored in picoseconds."""

import re
import struct
from pathlib import Path
from typing import Any

import numpy as np
import segyio
import xarray as xr
from numpy.typing import NDArray

from ...scenes.errors import EcholithError
from ...scenes.memory import check_fits
from ...sim.signals import GPR_DIMENSIONS, gpr_dataset
from ..processing.axes import amplitudes, sample_interval
from .instrument import FOOT, read_start

Field = segyio.TraceField

LAYOUT_VERSION = 1
FILE_HEADER_BYTES = 3600
SAMPLE_FORMATS = (1, 2, 3, 5, 6, 8, 9, 10, 11, 12, 16)
MAX_SHORT = 32767
MAX_TRACE_STEP = 100.0
METRES_PER_DEGREE = 111_195.0
DEGREES_PER_UNIT = {2: 1 / 3600, 3: 1.0}
# Coordinate, its field, and the sign that turns a depth into an elevation.
POSITION_FIELDS = {
    "x": (Field.CDP_X, 1),
    "y": (Field.CDP_Y, 1),
    "source_x": (Field.SourceX, 1),
    "source_y": (Field.SourceY, 1),
    "source_depth": (Field.SourceDepth, 1),
    "receiver_x": (Field.GroupX, 1),
    "receiver_y": (Field.GroupY, 1),
    "receiver_depth": (Field.ReceiverGroupElevation, -1),
}


def read(path: Path) -> xr.Dataset:
    """Read either byte order. Other programs' files have one receiver."""
    start = read_start(path, FILE_HEADER_BYTES)
    endian = _byte_order(start, path)
    check_fits(path, path.stat().st_size)
    try:
        with segyio.open(path, ignore_geometry=True, endian=endian) as file:
            values = file.trace.raw[:]
            text = bytes(file.text[0]).decode("latin-1")
            notes = dict(re.findall(r"ECHOLITH (\w+) = ([^\s]+)", text))
            if notes:
                return _read_own(file, values, notes, path)
            attrs = {"source_file": path.name}
            interval = _interval(file, start, endian, path)
            return gpr_dataset(values[:, None], interval, units="counts", x=_distance(file), attrs=attrs)
    except (RuntimeError, IndexError, ValueError, KeyError, OSError, ArithmeticError) as error:
        raise EcholithError(
            f"{path} is truncated or damaged: its traces do not match its header ({error}). "
            "Copy or export it again, with traces of one length."
        ) from None


def write(dataset: xr.Dataset, path: Path) -> None:
    """Write `signal` as big-endian revision 1 in 32-bit floats, with a field record per trace."""
    signal = dataset.get("signal")
    if signal is None or set(signal.dims) != set(GPR_DIMENSIONS) or signal.dtype.kind == "c":
        raise EcholithError(
            f"{path.name}: SEG-Y holds only a real signal(trace, receiver, time). Write .zarr or .nc instead."
        )
    # SEG-Y has no way to state a zero level.
    signal = amplitudes(dataset[["signal"]])["signal"].transpose(*GPR_DIMENSIONS)
    traces, receivers, samples = signal.shape
    if samples > MAX_SHORT:
        raise EcholithError(
            f"{path.name}: SEG-Y holds {MAX_SHORT} samples a trace, not {samples}. Resample, or write .nc."
        )
    interval = sample_interval(dataset)
    picoseconds = int(np.clip(round(interval * 1e12), 1, MAX_SHORT))
    scale, positions = _whole_positions(signal)
    notes = {
        "LAYOUT": LAYOUT_VERSION,
        "INTERVAL_S": interval,
        "START_S": float(dataset["time"][0]),
        "TRACES": traces,
        "RECEIVERS": receivers,
        "UNITS": re.sub(r"[^!-~]", "_", str(signal.attrs.get("units", "counts")))[:40],
        "POSITIONS": "".join("01"[name in signal.coords] for name in POSITION_FIELDS),
    }
    lines = ["GROUND-PENETRATING RADAR. SAMPLE INTERVAL FIELDS ARE IN PICOSECONDS."]
    lines += [f"ECHOLITH {name} = {value}" for name, value in notes.items()]

    spec = segyio.spec()
    spec.format, spec.samples, spec.tracecount = 5, range(samples), traces * receivers
    with segyio.create(path, spec) as file:
        file.text[0] = segyio.tools.create_text_header(dict(enumerate(lines, start=1)))
        file.bin.update(hdt=picoseconds, dto=picoseconds, ntrpr=receivers, nart=0, mfeet=1, rev=1, trflag=1)
        file.trace = np.ascontiguousarray(signal.values, np.float32).reshape(-1, samples)
        for index in range(traces * receivers):
            file.header[index] = {
                Field.TRACE_SEQUENCE_LINE: index + 1,
                Field.TRACE_SEQUENCE_FILE: index + 1,
                Field.FieldRecord: index // receivers + 1,
                Field.TraceNumber: index % receivers + 1,
                Field.TraceIdentificationCode: 1,
                Field.ElevationScalar: -scale,
                Field.SourceGroupScalar: -scale,
                Field.CoordinateUnits: 1,
                Field.TRACE_SAMPLE_COUNT: samples,
                Field.TRACE_SAMPLE_INTERVAL: picoseconds,
            } | {field: column[index] for field, column in positions.items()}


def _byte_order(start: bytes, path: Path) -> str:
    """The order in which the sample format code makes sense."""
    for endian in ("big", "little"):
        if int.from_bytes(start[3224:3226], endian) in SAMPLE_FORMATS:
            return endian
    raise EcholithError(
        f"{path}: its SEG-Y header is missing or gives no known sample format. Export it as 32-bit floats."
    )


def _interval(file: Any, start: bytes, endian: str, path: Path) -> float:
    """Seconds, from revision 2's exact field or else the whole picoseconds."""
    stated = (file.bin[segyio.BinField.Interval] or file.header[0][Field.TRACE_SAMPLE_INTERVAL]) & 0xFFFF
    exact: float = struct.unpack_from(">d" if endian == "big" else "<d", start, 3272)[0]
    if 2 in start[3500:3502] and 0 < exact < 2 * MAX_SHORT:
        # Below one it is in microseconds, as the standard asks; above, it refines the picoseconds.
        return exact * (1e-6 if exact < 1 else 1e-12)
    if not stated:
        raise EcholithError(
            f"{path}: its sample interval is zero. Export it with the interval in picoseconds."
        )
    return float(stated * 1e-12)


def _distance(file: Any) -> NDArray[np.float64] | None:
    """Each trace's place along the line in metres, if the headers give one."""

    def points(*fields: int) -> NDArray[np.float64]:
        return np.array([file.attributes(field)[:] for field in fields], float)

    source, group = points(Field.SourceX, Field.SourceY), points(Field.GroupX, Field.GroupY)
    midpoint = (source + group) / 2 if source.any() and group.any() else source + group
    stored = midpoint if np.ptp(midpoint, axis=1).any() else points(Field.CDP_X, Field.CDP_Y)
    if not np.ptp(stored, axis=1).any():
        return None
    scalar = points(Field.SourceGroupScalar)[0]
    size = np.maximum(np.abs(scalar), 1)
    place = np.where(scalar < 0, stored / size, stored * size)
    if np.median(np.hypot(*np.diff(place))) > MAX_TRACE_STEP:
        # No radar line steps so far: some exporters leave the minus sign off a divisor.
        place = stored / size

    degrees = DEGREES_PER_UNIT.get(file.header[0][Field.CoordinateUnits])
    if degrees:
        place = place * degrees
        place = (place - place[:, :1]) * [[np.cos(np.radians(place[1, 0]))], [1]] * METRES_PER_DEGREE
    elif file.bin[segyio.BinField.MeasurementSystem] == 2:
        place = place * FOOT
    if not np.ptp(place[1]):
        return np.asarray(place[0])
    return np.concatenate([[0], np.cumsum(np.hypot(*np.diff(place)))])


def _whole_positions(signal: xr.DataArray) -> tuple[int, dict[int, list[int]]]:
    """The finest divisor that keeps positions within 32 bits, and each field's value per stored trace."""
    metres = {
        field: sign
        * signal[name].broadcast_like(signal[..., 0]).transpose("trace", "receiver").values.ravel()
        for name, (field, sign) in POSITION_FIELDS.items()
        if name in signal.coords
    }
    reach = max((np.abs(column).max() for column in metres.values()), default=0)
    scale = next((scale for scale in (10_000, 1000, 100, 10) if reach * scale < 2**31 - 1), 1)
    if Field.CDP_X in metres and Field.SourceX not in metres:
        metres[Field.SourceX] = metres[Field.GroupX] = metres[Field.CDP_X]  # Where most programs look.
    return scale, {field: np.rint(column * scale).astype(int).tolist() for field, column in metres.items()}


def _read_own(file: Any, values: NDArray[Any], notes: dict[str, str], path: Path) -> xr.Dataset:
    """Restore what `write` noted in the text header."""
    if int(notes["LAYOUT"]) > LAYOUT_VERSION:
        raise EcholithError(
            f"{path} has layout version {notes['LAYOUT']}, and this Echolith reads up to {LAYOUT_VERSION}. "
            "Upgrade Echolith."
        )
    shape = int(notes["TRACES"]), int(notes["RECEIVERS"])
    if len(values) != shape[0] * shape[1]:
        raise ValueError(f"{len(values)} found, {shape[0] * shape[1]} listed")
    dataset = gpr_dataset(values.reshape(*shape, -1), float(notes["INTERVAL_S"]), units=notes["UNITS"])
    dataset.coords["time"] = ("time", dataset["time"].values + float(notes["START_S"]), {"units": "s"})
    scale = abs(file.header[0][Field.SourceGroupScalar])
    for (name, (field, sign)), present in zip(POSITION_FIELDS.items(), notes["POSITIONS"], strict=True):
        if present == "1":
            column = sign * file.attributes(field)[:].reshape(shape) / scale
            placed = (
                (("trace", "receiver"), column) if name.startswith("receiver") else ("trace", column[:, 0])
            )
            dataset.coords[name] = (*placed, {"units": "m"})
    return dataset
