"""Reading gprMax's input files, without running them."""

import codecs
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from input_files import BAR, EVERY_BODY, REFERENCE, SAMPLES, SLOWER, varied

from echolith import scenes, sim
from echolith.scenes.gprmax import read_model
from echolith.scenes.gprmax.frame import snap

seeded = settings(
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.mark.parametrize(("value", "cells"), [(40.5, 40), (40.51, 41), (-40.5, -40), (0.49, 0)])
def test_coordinates_snap_with_ties_towards_zero(value, cells):
    assert snap(value / 4, 0.25) == cells


@pytest.mark.parametrize("name", ["11_utf16.in", "12_cp1252_comment.in", "29_messages_command.in"])
def test_other_spellings_of_the_reference_give_its_grid_and_bodies(name):
    scene, reference = scenes.load(SAMPLES / name), scenes.load(REFERENCE)
    assert (scene.grid, scene.survey) == (reference.grid, reference.survey)
    assert [body.replace(name="") for body in scene.targets] == [
        body.replace(name="") for body in reference.targets
    ]


@settings(seeded, max_examples=30)
@given(
    st.sampled_from([("utf-8", b""), ("utf-8", codecs.BOM_UTF8), ("utf-16", b""), ("cp1252", b"")]),
    st.sampled_from(["\n", "\r\n", "\r", " \t\n"]),
    st.sampled_from([" ", "  ", "\t"]),
    st.permutations(range(1, 8)),
)
def test_encoding_spacing_and_the_order_of_settings_do_not_matter(tmp_path, encoding, ending, gap, order):
    lines = REFERENCE.read_text().replace(" ", gap).splitlines()
    text = ending.join(["Béton armé, 5 µm", *(lines[index] for index in order), *lines[8:]])
    (tmp_path / "MODEL.IN").write_bytes(encoding[1] + text.encode(encoding[0]))
    assert scenes.load(tmp_path / "MODEL.IN") == scenes.load(REFERENCE)


def test_every_kind_of_body_is_read(tmp_path):
    scene = scenes.load(varied(tmp_path, EVERY_BODY, SLOWER))
    assert (len(scene.targets), sim.check(scene).mesh.nodes) == (8, (81, 1, 61))


@pytest.mark.parametrize(
    ("added", "fault"),
    [
        ("#plane_wave_axial: 0 0 0 1 1 1 0 x pulse", "plane_wave_axial: .* --engine gprmax"),
        ("#study: port cases.csv", "only gpr studies. .* --engine gprmax"),
        ("#Box: 0 0 0 0.1 0.1 0.005 pec", "Did you mean '#box'"),
        ("#tx: 0.1 0.1 pulse 0 1e-9", "version 2. .* #hertzian_dipole"),
        ("#rx 0.2 0.2 0", "Write #rx: 0.2 0.2 0"),
        ("#rx: 0,2 0.2 0", "decimal point"),
        ("#rx: nan 0.2 0", "not a finite number"),
        ("#material: 1e308 0 1 0 huge", "Check its exponent"),
        ("#src_steps: 1e30 0 0", "not allowed"),
        ("# a remark", "Start a comment with ##"),
        ("#domain: 1 1 0.005", "already given on line 2"),
        ("#box: 0 0 0 0.1 0.1 0.005 slap", "Did you mean 'slab'"),
        ("#box: 0 0 0 40 10 0.005 slab", "x = 40 is outside the domain"),
        ("#box: 0.1 0.1 0 0.2 0.101 0.005 pec", "under one cell"),
        ("#edge: 0.1 0.1 0 0.2 0.1 0 pec", "plane of a 2D model"),
        ("#magnetic_dipole: z 0.1 0.22 0 pulse", "polarisation x or y"),
        ("#material: 3 -0.1 1 0 gain", "conductivity"),
        ("#rx_steps: 0 0 0.005", "no room along z"),
        ("#include_file: model.in", "include itself"),
        ("#python:\nprint(1)", "never ends"),
    ],
)
def test_a_faulty_command_is_refused_with_its_line_and_remedy(tmp_path, added, fault):
    with pytest.raises(scenes.EcholithError, match=rf"model\.in, line 11: .*{fault}"):
        scenes.load(varied(tmp_path, added))


@pytest.mark.parametrize("lost", [f"\t{BAR}", BAR[1:]])
def test_a_command_that_gprmax_would_drop_is_named(tmp_path, lost):
    with pytest.warns(scenes.EcholithWarning, match="line 10: #cylinder .* skipped"):
        assert len(scenes.load(varied(tmp_path, changes={BAR: lost})).targets) == 1


def test_a_fault_in_an_included_file_names_that_file(tmp_path):
    (tmp_path / "parts.txt").write_text("\n#sphere: 0.1 0.1 0 -1 pec\n")
    with pytest.raises(scenes.EcholithError, match=r"parts\.txt, line 2: #sphere"):
        scenes.load(varied(tmp_path, r"#include_file: C:\models\parts.txt"))


@pytest.mark.parametrize(("files", "copies"), [(30, 2), (900, 1)], ids=["doubling", "deep"])
def test_includes_have_limits(tmp_path, files, copies):
    for number in range(files):
        (tmp_path / f"{number}.txt").write_text(f"#include_file: {number + 1}.txt\n" * copies)
    (tmp_path / f"{files}.txt").touch()
    with pytest.raises(scenes.EcholithError, match=r"line \d: .* limit of 1000 includes"):
        scenes.load(varied(tmp_path, "#include_file: 0.txt"))


def test_lines_are_counted_over_all_the_files(tmp_path):
    (tmp_path / "blank.txt").write_text("\n" * 499_995)
    with pytest.raises(scenes.EcholithError, match=r"blank\.txt: .* limit of 500000 lines"):
        scenes.load(varied(tmp_path, "#include_file: blank.txt"))


def test_a_named_file_is_found_as_on_windows(tmp_path):
    (tmp_path / "more bars.txt").write_text(BAR)
    assert len(scenes.load(varied(tmp_path, r"#include_file: C:\Models\More Bars.TXT")).targets) == 3
    with pytest.raises(scenes.EcholithError, match="there is no file"):
        scenes.load(varied(tmp_path, "#include_file: " + "a" * 5000))


def test_a_study_as_a_spreadsheet_saves_it_reads_like_a_clean_one(tmp_path):
    model, surveys = varied(tmp_path, "#study: gpr cases.csv"), []
    for table in (
        "case_id,object_id,scale\n1,hertzian_dipole_1,2\n",
        "\ufeff,,,\r\nCase_ID, Object_ID,Scale,\r\n\r\n1,hertzian_dipole_1,2,\r\n,,,\r\n",
    ):
        (tmp_path / "cases.csv").write_bytes(table.encode())
        surveys.append(scenes.load(model).survey)
    assert surveys[0] == surveys[1]


@pytest.mark.parametrize(
    ("added", "table", "words"),
    [
        ("#study: gpr table", "case_id,object_id,scale,scale", "two columns named scale"),
        ("#study: gpr table", "case_id,object_id,x_m\n1,rx_1,0.1", "line 2: .* all three"),
        ("#study: gpr table", "case_id,object_id\n" + "a" * 200_000, "line 2: .* as CSV again"),
        ("#excitation_file: table", "a a\n0 0\n1 2", "its own name"),
        ("#rx_array: 0 0 0 0.4 0.3 0 0.005 0.005 0\n" * 3000, "", "limit of 100000 receivers"),
        (f"#snapshot: 0 0 0 0.4 0.3 0.005 0.005 0.005 0.005 {'9' * 400} a", "", "not a finite number"),
    ],
    ids=["twin columns", "half a place", "long cell", "twin waveforms", "many arrays", "400 digits"],
)
def test_faults_in_tables_and_counts_are_named(tmp_path, added, table, words):
    (tmp_path / "table").write_text(table)
    with pytest.raises(scenes.EcholithError, match=words):
        scenes.load(varied(tmp_path, added))


@pytest.mark.skipif(sys.platform == "win32", reason="the drive may exist")
def test_an_output_folder_written_on_windows_is_understood(tmp_path):
    assert read_model(varied(tmp_path, r"#output_dir: out\day 1")).folder == tmp_path / "out" / "day 1"
    with pytest.warns(scenes.EcholithWarning, match="that drive"):
        assert read_model(varied(tmp_path, r"#output_dir: C:\out")).folder == tmp_path
