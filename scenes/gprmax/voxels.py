"""gprMax's geometry files: voxels in HDF5, with materials in version 3's text or version 4's JSON."""

import math
import os
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..disk import find_path, read_json
from ..materials import Material
from ..memory import open_hdf
from ..volumes import Voxels
from .frame import Frame
from .lines import Commands, Line
from .materials import Materials, plain_material
from .shapes import label

BASE_KEYS = {
    "permittivity": "relative_permittivity",
    "conductivity": "electric_conductivity_s_per_m",
    "permeability": "relative_permeability",
    "magnetic_loss": "magnetic_conductivity_s_per_m",
}
_STRENGTH = {"strength": "relative_permittivity_difference"}
POLE_KEYS = {
    "debye": _STRENGTH | {"relaxation": "relaxation_time_s"},
    "lorentz": _STRENGTH | {"frequency": "resonance_frequency_hz", "damping": "damping_coefficient_per_s"},
    "drude": {"frequency": "plasma_frequency_hz", "collision": "collision_frequency_per_s"},
}
# What each of a cell's 18 flags in `rigidE` and `rigidH` stands for: a component, and its offset.
RIGID_NODES = [
    (component, tuple(map(int, offset)))
    for component, offsets in (
        ("Ex", "000 010 011 001"),
        ("Ey", "000 001 101 100"),
        ("Ez", "000 100 110 010"),
        ("Hx", "000 100"),
        ("Hy", "000 010"),
        ("Hz", "000 001"),
    )
    for offset in offsets.split()
]


def read_voxels(line: Line, frame: Frame) -> Voxels:
    path, lattice = line.file(line.words[3]), frame.lattice
    arrays, keys = _arrays(line, path, frame)
    cells = arrays["cells"]
    if frame.flat and cells.shape[frame.order[1]] != lattice.cells[1]:
        arrays = {"cells": cells.take([0] * lattice.cells[1], frame.order[1])}
    materials = _materials(line, path, keys)
    if cells.max() >= len(materials):
        raise line.fault(
            f"{path.name} uses material {cells.max()}, counted from 0, and {line.words[4]} lists "
            f"{len(materials)}. Give the list that was made with it."
        )
    low = frame.inside(line, frame.point(line, 0))
    high = frame.inside(line, np.add(low, frame.ours(arrays["cells"].shape)).tolist())
    voxels = Voxels(
        corners=(lattice.place(low), lattice.place(high)),
        materials=materials,
        smoothing=len(line.words) > 5 and line.switch(5),
        name=label(line),
        role=frame.role(low, high),
        **arrays,
    )
    stepped = [axis for axis in range(3) if lattice.cells[1] != 2 or axis != frame.order[1]]
    if voxels.nodes and (edited := _edited_cells(voxels, stepped)).any():
        raise line.fault(
            f"/data and /ID in {path.name} disagree at {edited.sum()} cells, first at "
            f"{tuple(np.argwhere(edited)[0].tolist())}, so gprMax would ignore an edit to /data. "
            "Delete /ID, /rigidE and /rigidH to use /data alone, or export the model again."
        )
    return voxels


def _arrays(line: Line, path: Path, frame: Frame) -> tuple[dict[str, NDArray[Any]], list[str]]:
    cell, cells = frame.ours(frame.lattice.cell), frame.ours(frame.lattice.cells)
    try:
        with open_hdf(path) as file:
            spacing, shape = np.array(file.attrs["dx_dy_dz"], float), file["data"].shape
            if not np.allclose(spacing, cell, rtol=1e-5, atol=0):
                raise line.fault(
                    f"{path.name} has cells of {' x '.join(f'{size:g}' for size in spacing)} m. "
                    "Give #dx_dy_dz those sizes, or export it again."
                )
            if len(shape) != 3 or not 0 < math.prod(shape) <= 2 * math.prod(cells):
                raise line.fault(f"/data in {path.name} is {shape}. Give 3D voxels that fit in the domain.")
            if file["data"].dtype.kind not in "iu":
                raise line.fault(f"/data in {path.name} is not whole numbers. Store it as int16.")
            arrays = {"cells": file["data"][()]}
            if {"ID", "rigidE", "rigidH"} <= file.keys():
                arrays["nodes"] = file["ID"].astype(np.int32)[()]
                arrays["rigid"] = np.concatenate([file["rigidE"], file["rigidH"]])
            return arrays, list(file["material_keys"].asstr()) if "material_keys" in file else []
    except (OSError, KeyError, TypeError, ValueError, AttributeError):
        raise line.fault(
            f"{path.name} is not a geometry file. Give an HDF5 file with /data and the attribute dx_dy_dz."
        ) from None


def _materials(line: Line, geometry: Path, keys: list[str]) -> list[Material]:
    name = line.words[4]
    beside = find_path(geometry.parent, f"{PureWindowsPath(name).name.removesuffix('.json')}.json")
    path = beside if os.path.isfile(beside) else line.file(name)  # noqa: PTH113 (as in Line.file)
    if path.suffix.lower() != ".json":
        return Materials(Commands(path), reserved={}).listed()
    try:
        entries = read_json(path)["materials"]
        return [_from_json(key, entries[key]) for key in keys or entries]
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise line.fault(
            f"{path.name} is not the material database of {geometry.name} ({error}). Export both again."
        ) from None


def _from_json(key: str, entry: dict[str, Any]) -> Material:
    name, model = entry.get("name", key), entry["model"]
    material = plain_material(name, *(float(entry["base"][field]) for field in BASE_KEYS.values()))
    # The poles of a smoothed edge come from its cells, so those that gprMax derived are not needed.
    if model == "constant" or (model == "general" and "+" in name):
        return material
    poles = [{ours: pole[theirs] for ours, theirs in POLE_KEYS[model].items()} for pole in entry["poles"]]
    return material.replace(**{model: poles})


def _edited_cells(voxels: Voxels, axes: list[int]) -> NDArray[np.bool_]:
    """Cells whose inner edges along these axes hold what the cells around them cannot have given them."""
    assert voxels.nodes is not None and voxels.rigid is not None
    cells, nodes, rigid = voxels.cells.values, voxels.nodes.values, voxels.rigid.values != 0
    values = np.array([complex(1e6 if m.metal else m.permittivity, m.conductivity) for m in voxels.materials])
    # gprMax marks what it derives: an anisotropic cell as a+b+c, a loaded edge as a+VoltageSource.
    derived, loaded = (np.array([mark in m.name for m in voxels.materials]) for mark in ("+", "Source"))
    edited, foreign, familiar = np.zeros((3, *cells.shape), bool)
    for axis in axes:
        across = (np.arange(3) != axis).astype(int)
        around = {
            flag: tuple(map(slice, across - offset, np.subtract(cells.shape, offset)))
            for flag, (component, offset) in enumerate(RIGID_NODES)
            if component == "E" + "xyz"[axis]
        }
        edges, given = nodes[axis][around[4 * axis]], [values[cells[part]] for part in around.values()]
        excused = loaded[edges] | np.any([cells[part] < 0 for part in around.values()], 0)
        pinned = np.any([rigid[flag][part] for flag, part in around.items()], 0)
        copied = np.any([value == values[edges] for value in given], 0)
        edited[around[4 * axis]] |= ~(excused | pinned | np.isclose(sum(given) / 4, values[edges], rtol=1e-4))
        for part in around.values():
            foreign[part] |= ~copied
            familiar[part] |= copied | excused
    return np.asarray(edited | (rigid[:12].all(0) & foreign & ~familiar & ~derived[cells]))
