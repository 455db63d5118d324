import numpy as np
import pytest
from instrument_files import BUILDERS, COUNTS, HEADERS, dt1, dzt, iprb, mala

from echolith import datasets
from echolith.scenes.errors import EcholithError, EcholithWarning


def assert_is_the_profile(survey):
    np.testing.assert_array_equal(survey.signal[:, 0, :16], COUNTS)
    np.testing.assert_allclose(survey.time[:16], np.arange(16) * 0.5e-9)
    np.testing.assert_allclose(survey.x, np.arange(5) * 0.02)


@pytest.mark.parametrize("name", BUILDERS)
def test_each_format_gives_counts_in_si(name, tmp_path):
    assert_is_the_profile(datasets.read(BUILDERS[name](tmp_path / name)))


def test_other_sample_widths(tmp_path):
    assert_is_the_profile(datasets.read(iprb(tmp_path / "a.iprb", bits=16)))
    assert_is_the_profile(datasets.read(dt1(tmp_path / "a.dt1", dtype="<f4")))


@pytest.mark.parametrize("name", HEADERS)
def test_either_file_of_a_pair_in_any_letter_case(name, tmp_path):
    data = BUILDERS[name](tmp_path / name)
    header = (tmp_path / HEADERS[name]).rename(tmp_path / HEADERS[name].swapcase())
    assert_is_the_profile(datasets.read(data))
    assert_is_the_profile(datasets.read(header))


@pytest.mark.parametrize("name", HEADERS)
def test_a_missing_header_is_named(name, tmp_path):
    data = BUILDERS[name](tmp_path / name)
    (tmp_path / HEADERS[name]).unlink()
    with pytest.raises(EcholithError, match=f"header file {HEADERS[name]} is missing"):
        datasets.read(data)


@pytest.mark.parametrize("name", BUILDERS)
def test_a_cut_anywhere_is_named(name, tmp_path):
    path = BUILDERS[name](tmp_path / name)
    whole = path.read_bytes()
    for kept in range(0, len(whole), 4):
        if name == "a.DZT" and kept > 1024 and kept % 32 == 0:
            continue  # A DZT lists no trace count, so a cut between scans leaves a valid file.
        path.write_bytes(whole[:kept])
        with pytest.raises(EcholithError, match=f"{name} is truncated"):
            datasets.read(path)


@pytest.mark.parametrize(("bits", "zero"), [(8, 128), (16, 32768), (32, 0)])
@pytest.mark.parametrize("offset", [1024, 2048, 4])
def test_dzt_channels_become_receivers(bits, zero, offset, tmp_path):
    signed = np.stack([COUNTS, -COUNTS], axis=1)
    survey = datasets.read(dzt(tmp_path / "a.dzt", signed + zero, bits, (8, 8), offset))
    np.testing.assert_array_equal(survey.signal, signed + zero)
    np.testing.assert_array_equal(datasets.amplitudes(survey).signal, signed)
    assert (survey.antenna_frequency, survey.permittivity) == (400e6, 6)


def test_dzt_channels_of_different_ranges_share_one_time_axis(tmp_path):
    def echo(nanoseconds):
        return 1e6 * np.exp(-2 * (nanoseconds - 5) ** 2)

    counts = np.array([[echo(np.arange(128) * window / 128) for window in (10, 20)]])
    with pytest.warns(EcholithWarning, match="10, 20 ns"):
        survey = datasets.read(dzt(tmp_path / "a.dzt", counts, 32, (10, 20)))
    assert survey.sizes["time"] == 256
    np.testing.assert_allclose(survey.signal[0], [echo(survey.time.values * 1e9)] * 2, atol=100)


def test_dt1_keeps_uneven_positions_and_converts_feet(tmp_path):
    survey = datasets.read(dt1(tmp_path / "a.dt1", positions=(1, 2, 4, 5, 9), units="ft"))
    np.testing.assert_allclose(survey.x, 0.3048 * np.array([1, 2, 4, 5, 9]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("FREQUENCY:2000", "FREQUENCY:2,000", "line 2: FREQUENCY is '2,000'"),
        ("FREQUENCY:2000", "FREQUENCY:0", "above zero"),
        ("SAMPLES:16", "", "gives no SAMPLES"),
        ("SAMPLES:16", "SAMPLES:16\nSAMPLES:8", "line 2: SAMPLES differs from line 1"),
        ("SAMPLES:16", "SAMPLES:1e11", "truncated"),
    ],
)
def test_a_faulty_header_field_is_named(old, new, message, tmp_path):
    header = mala(tmp_path / "a.rd3").with_suffix(".rad")
    header.write_bytes(header.read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(EcholithError, match=message):
        datasets.read(header)


@pytest.mark.parametrize(
    ("name", "hertz"), [("1,6 GHz", 1.6e9), ("800MHz, 2.3 GHz", 8e8), ("1,600 MHz", None)]
)
def test_an_antennas_name_may_have_a_decimal_comma(tmp_path, name, hertz):
    header = mala(tmp_path / "a.rd3").with_suffix(".rad")
    header.write_bytes(header.read_bytes() + f"ANTENNAS:{name}".encode())
    assert datasets.read(header).attrs.get("antenna_frequency") == hertz


@pytest.mark.parametrize(("old", "new"), [(b"2000", b"1e-320"), (b"0.02", b"1e308"), (b":16", b":1e300")])
def test_a_header_number_that_would_overflow_is_named(tmp_path, old, new):
    header = mala(tmp_path / "a.rd3").with_suffix(".rad")
    header.write_bytes(header.read_bytes().replace(old, new))
    with pytest.raises(EcholithError, match=r"a\.rad, line \d"):
        datasets.read(header)


def test_two_instrument_files_are_not_called_damaged(tmp_path):
    with pytest.raises(EcholithError, match="one file at a time"):
        datasets.convert([mala(tmp_path / "a.rd3"), mala(tmp_path / "b.rd3")], tmp_path / "both.nc")
