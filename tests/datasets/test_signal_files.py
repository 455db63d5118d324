"""The formats that Echolith writes: Zarr, netCDF and SEG-Y."""

import os
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
import segyio
import xarray as xr

from echolith import datasets
from echolith.datasets.formats.files import check_output
from echolith.scenes.errors import EcholithError
from echolith.sim.signals import gpr_dataset, stamp

SAMPLES = Path(__file__).parents[1] / "samples"
pytestmark = pytest.mark.filterwarnings("error")


def survey():
    sources = np.array([[0.25 + 0.025 * trace, 0.1, -0.01] for trace in range(3)])
    receivers = sources[:, None] + np.array([[0.1, 0, 0], [0.2, 0, 0.5]])
    signal = np.sin(np.arange(48, dtype=np.float32)).reshape(3, 2, 8)
    attrs = {"scene": '{"title": "Béton $x$"}'}
    return gpr_dataset(signal, 12e-9 / 477, units="V/m", sources=sources, receivers=receivers, attrs=attrs)


def frames():
    signal = np.exp(1j * np.arange(48)).astype(np.complex64).reshape(2, 3, 2, 4)
    variables = {
        "signal": (("frame", "receiver", "chirp", "sample"), signal),
        "label": ("frame", ["a", "bé"]),
    }
    return xr.Dataset(variables, {"receiver": ["left", "right", "top"]}, stamp("fmcw"))


@pytest.mark.parametrize("suffix", [".zarr", ".nc", ".NC"])
@pytest.mark.parametrize("make", [survey, frames])
def test_archives_keep_everything(make, suffix, tmp_path):
    original = make()
    datasets.write(original, tmp_path / f"a{suffix}")
    restored = datasets.read(tmp_path / f"a{suffix}")
    xr.testing.assert_identical(restored, original)
    assert restored.signal.dtype == original.signal.dtype


@pytest.mark.parametrize("name", ["signals_v1.nc", "signals_v1.zarr", "signals_v1.sgy"])
def test_version_1_still_opens(name):
    xr.testing.assert_allclose(datasets.read(SAMPLES / name).signal, survey().signal)


@pytest.mark.parametrize("suffix", [".zarr", ".nc"])
@pytest.mark.parametrize(
    ("attrs", "message"), [({"format_version": 99}, "version 99"), ({"format": "a-corpus"}, "a-corpus")]
)
def test_other_versions_and_formats_are_refused(suffix, attrs, message, tmp_path):
    datasets.write(survey().assign_attrs(attrs), tmp_path / f"a{suffix}")
    with pytest.raises(EcholithError, match=message):
        datasets.read(tmp_path / f"a{suffix}")


def test_segy_keeps_the_exact_interval_receivers_and_positions(tmp_path):
    original = survey()
    datasets.write(original, tmp_path / "a.segy")
    restored = datasets.read(tmp_path / "a.segy")
    xr.testing.assert_allclose(restored, original)
    np.testing.assert_allclose(restored.time, original.time, rtol=1e-14)
    with segyio.open(tmp_path / "a.segy", ignore_geometry=True) as file:
        assert (file.tracecount, file.bin[segyio.BinField.Interval]) == (6, 25)
        assert file.header[3][segyio.TraceField.GroupX] == 4750


def foreign_segy(path, order, code=5, x=(100, 103, 106), y=(0, 0, 0), scalar=-100, exact=0.0):
    header = bytearray(3600)
    struct.pack_into(f"{order}h2xh2xh", header, 3216, 400, 4, code)
    struct.pack_into(f"{order}d", header, 3272, exact)
    header[3500] = 2 if exact else 1
    for trace in range(3):
        trace_header = bytearray(240)
        struct.pack_into(f"{order}h2i", trace_header, 70, scalar, x[trace], y[trace])
        header += (
            trace_header + (np.arange(4) - trace).astype(order + {2: "i4", 3: "i2", 5: "f4"}[code]).tobytes()
        )
    path.write_bytes(header)
    return datasets.read(path)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("code", [2, 3, 5])
def test_segy_from_other_programs(order, code, tmp_path):
    profile = foreign_segy(tmp_path / "a.SGY", order, code)
    np.testing.assert_array_equal(profile.signal[:, 0], np.arange(4) - np.arange(3)[:, None])
    np.testing.assert_allclose(profile.time, np.arange(4) * 0.4e-9)
    np.testing.assert_allclose(profile.x, [1, 1.03, 1.06])


def test_segy_map_coordinates_and_revision_2_interval(tmp_path):
    profile = foreign_segy(tmp_path / "a.sgy", ">", y=(500, 504, 508), exact=3.995e-4)
    np.testing.assert_allclose(profile.x, [0, 0.05, 0.1])
    np.testing.assert_allclose(profile.time[1], 0.3995e-9)


@pytest.mark.parametrize(("name", "lost"), [("a.sgy", 5), ("a.sgy", 272), ("a.nc", 500)])
def test_truncation_is_named(name, lost, tmp_path):
    datasets.write(survey(), tmp_path / name)
    os.truncate(tmp_path / name, (tmp_path / name).stat().st_size - lost)
    with pytest.raises(EcholithError, match=f"{name}.* truncated"):
        datasets.read(tmp_path / name)


def test_a_zarr_folder_that_lost_its_samples_is_named(tmp_path):
    datasets.write(survey() * 0, tmp_path / "a.zarr")
    assert not datasets.read(tmp_path / "a.zarr").signal.any()
    (tmp_path / "a.zarr/signal/c/0/0/0").unlink()
    with pytest.raises(EcholithError, match="truncated"):
        datasets.read(tmp_path / "a.zarr")


def test_nothing_is_overwritten_or_half_written(tmp_path):
    path = tmp_path / "a.zarr"
    datasets.write(survey(), path)
    with pytest.raises(EcholithError, match="already exists"):
        datasets.write(frames(), path)
    with pytest.raises(EcholithError, match="SEG-Y holds only"):
        datasets.write(frames(), tmp_path / "b.sgy")
    datasets.write(frames(), path, overwrite=True)
    assert datasets.read(path).kind == "fmcw"
    assert list(tmp_path.iterdir()) == [path]


def test_unknown_paths_are_named(tmp_path):
    with pytest.raises(EcholithError, match=r"one of \.zarr"):
        check_output(tmp_path / "a.dzt")
    with pytest.raises(EcholithError, match="No such file"):
        datasets.read(tmp_path / "a.dzt")
    with pytest.raises(EcholithError, match="not a known kind"):
        datasets.read(__file__)


def test_gprmax_layout_takes_any_title_and_names_an_impossible_size(tmp_path):
    signals = gpr_dataset(np.ones((1, 1, 4)), 1e-11, units="V", attrs={"title": "a\0b"})
    datasets.write(signals, tmp_path / "a.h5")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.attrs.update(dt=1e-12, nrx=1, Iterations=10**17)
        file.create_dataset("rxs/rx1/Ez", (10**17,), "f4", chunks=(1000,))
    with pytest.raises(EcholithError, match="never written"):
        datasets.read(tmp_path / "a.h5")
