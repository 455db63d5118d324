"""Files as Windows, spreadsheets and people save them read like clean ones, or the cause is named."""

import json
import unicodedata
from pathlib import Path

import instrument_files
import pytest
import xarray as xr
from hypothesis import given, settings
from hypothesis import strategies as st
from input_files import BAR, REFERENCE, varied

from echolith import datasets, scenes
from echolith.datasets.formats.boreholes import read_panel
from echolith.datasets.recipes.recipe import Recipe
from echolith.scenes import EcholithError
from echolith.scenes.disk import read_text
from echolith.scenes.documents import Document, write_yaml
from echolith.scenes.tables import read_table

SAMPLES = Path(__file__).parent / "samples"
SAVED = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "old Windows": lambda text: f"{text}\x1a".replace("\n", "\r\n").encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r").encode(),
    "web page": lambda text: text.replace(" ", "\xa0").replace("e-", "e\u2212").encode(),
    "joined files": lambda text: text.replace("\n", "\n\ufeff").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "  \n\n")).encode(),
}
LABELS = "trace,label,start_ns,stop_ns\n0,béton,1.250,2.5\n7,void,,\n"
ROWS = [
    {"trace": "0", "label": "béton", "start_ns": "1.250", "stop_ns": "2.5"},
    {"trace": "7", "label": "void"},
]


def written(path, text):
    path.write_bytes(text.encode())
    return path


def document(folder, text):
    return Document(written(folder / "a.yaml", text)).data


def rows_of(path):
    return [row for _, row in read_table(path, ("trace", "label"), ("start_ns", "stop_ns", "split"))]


def model_of(path):
    """Bodies are named after their lines."""
    scene = scenes.load(path)
    return scene.replace(targets=[body.replace(name="") for body in scene.targets])


def copied(name):
    return lambda path: written(path, (SAMPLES / name).read_text("utf-8"))


def signals(path):
    return datasets.read(path).drop_attrs().to_dict("list")


def included(path):
    return varied(path.parent, f"#include_file: {written(path.with_name('b.txt'), BAR).name}", name=path.name)


# The file to open, the text among those that are built, the builder and the reader.
KINDS = {
    "scene": ("a.YML", "a.YML", copied("scene_v1.yaml"), scenes.load),
    "recipe": ("a.yaml", "a.yaml", copied("recipe_v1.yaml"), lambda path: Recipe(Document(path).data)),
    "gprMax": ("a.IN", "a.IN", copied("gprmax/00_reference.in"), model_of),
    "include": ("a.in", "b.txt", included, model_of),
    "labels": ("a.csv", "a.csv", lambda path: written(path, LABELS), rows_of),
    "MALA": ("a.rd3", "a.rad", instrument_files.mala, signals),
    "ImpulseRadar": ("a.iprb", "a.iprh", instrument_files.iprb, signals),
    "pulseEKKO": ("a.DT1", "a.HD", instrument_files.dt1, signals),
    "panel": (
        "a.rd3",
        "a.tlf",
        instrument_files.panel,
        lambda path: read_panel(path, 3).to_dict("list")["coords"],
    ),
    "Infineon": ("radar.npy", "config.json", instrument_files.infineon, signals),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_of_saving_reads_like_the_clean_file(tmp_path, kind):
    name, text_name, build, read = KINDS[kind]
    (folder := tmp_path / "Relevé d'été 2").mkdir()
    clean = read(build(folder / name))
    text = "".join(f"{line}\n" for line in read_text(folder / text_name).splitlines() if line)
    for way, save in SAVED.items():
        (folder / text_name).write_bytes(save(text))
        assert read(folder / name) == clean, way


@pytest.mark.parametrize("text", ["\xd7", "SAMPLES:16\nµm naïve €5", "µm ½"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_encoding_is_never_guessed_wrong(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize("start", [b"PK\3\4", b"\xd0\xcf\x11\xe0", b"{\\rtf1"])
def test_a_workbook_or_rich_text_is_named(tmp_path, start):
    (tmp_path / "labels.csv").write_bytes(start)
    with pytest.raises(EcholithError, match="Save it as CSV or as plain text"):
        rows_of(tmp_path / "labels.csv")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("“Slab 3”", "Slab 3"),
        ("„12“", "12"),
        ("“Big” slab", "“Big” slab"),
        ("\t1e9", 1e9),
        ("\u22120.5", -0.5),
        ("no", "no"),
        ("010", 10),
        ("10_000", 10_000),
        ("2024-05-01", "2024-05-01"),
        ("!!str 1", "1"),
        ("{uniform: [0,5]}", {"uniform": [0, 5]}),
        ("{normal: [7,1]}", {"normal": [7, 1]}),
        ("{choice: [1,2,3]}", {"choice": [1, 2, 3]}),
        ("{choice: [0.5,1]}", {"choice": [0.5, 1]}),
        ('{"choice":[7,5]}', {"choice": [7, 5]}),
        ("[&b {x: 1, y: 2}, {y: 3, <<: *b}]", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
    ],
)
def test_yaml_values_are_what_their_author_meant(tmp_path, text, value):
    assert document(tmp_path, f"a: {text}\n") == {"a": value}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("{choice: [7,5]}", "7,5 could be one number or two"),
        ("{choice: [7,5,6,5]}", "7,5 could be"),
        ("{snapshots: [0,5 ns]}", "0,5 ns could be"),
        ("{permittivity: [[7,5], [6,5]]}", "7,5 could be"),
        ("{normal: [7,5,0,9]}", "7,5 could be"),
        ("{uniform: [0,05]}", "0,05 could be"),
        ("[7,5; 6,5]", "not semicolons"),
        ("{train: 0,6, test: 1}", "0,6 is read as two entries. Write a decimal point"),
        ("“Pipe #3”", "curly quote"),
        ("“Site: 3”", "straight quotes"),
        (r'"C:\Users\a.json"', "single quotes"),
        ("b\x07", "control character"),
        ("&b [*b]", "no finished value is named &b"),
        ("{[1]: 2}", "in place of a key"),
        ("{<<: 1}", "merges mappings only"),
    ],
)
def test_yaml_that_could_be_misread_is_refused_with_its_line(tmp_path, text, words):
    with pytest.raises(EcholithError, match=f"a.yaml, line 2: .*{words}"):
        document(tmp_path, f"é: 1\na: {text}\n")


def test_what_is_not_one_yaml_document_is_named(tmp_path):
    with pytest.raises(EcholithError, match=r"line 2: a second document"):
        document(tmp_path, "a: 1\n---\na: 2")
    with pytest.raises(EcholithError, match=r"gprMax file's name in \.in"):
        scenes.load(written(tmp_path / "model.in.txt", REFERENCE.read_text()))


AWKWARD = [
    "1e9",
    "no",
    "null",
    "010",
    "“a”",
    "“",
    "a\xa0b",
    "\u2212",
    "<<",
    "1,5",
    "\ufeff",
    "a\r\nb",
    "\x85",
    "",
]
LEAVES = (
    st.sampled_from(AWKWARD) | st.text(max_size=6) | st.floats(allow_nan=False) | st.integers() | st.none()
)
KEYS = st.sampled_from([*AWKWARD, "choice"])


@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(
    st.recursive(
        LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner), max_leaves=8
    )
)
def test_written_yaml_reads_back_the_same(tmp_path_factory, data):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    write_yaml({"a": data}, path, overwrite=True)
    assert json.dumps(Document(path).data) == json.dumps({"a": data})


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"Record": {}}, "Did you mean 'record'"),
        ({"above": "PVC"}, "Did you mean 'pvc'"),
        ({"record": {"window": "12 NS"}}, "Letter case"),
        ({"record": {"window": "1,2 ns"}}, "decimal point"),
        ({"record": {"window": "1e\u20139"}}, "en dash"),
        ({"record": {"window": "= max(0,5, 1) * 1 ns"}}, "0,5 could be one number or two"),
        ({"record": {"window": "= 2 \xd7 6 ns"}}, "multiplication sign"),
    ],
)
def test_a_slip_in_a_scene_or_recipe_is_named(change, words):
    with pytest.raises(EcholithError, match=words):
        Recipe({"antenna": {"frequency": 1e9}, "record": {"window": 1e-8}} | change).draw(0)


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nTrace;Label;Start (ns);Stop [ns]\n0;béton;1,250;2,5\n;;;\n7;void;;\n",
        "Site 3, line 2\n\ntrace\tlabel\tstart ns\tstop ns\tnotes\n0\tbéton\t1,250\t2,5\twet, soft\n7\tvoid",
        '"trace","label","start_ns","stop_ns",,\n0, "béton","1,250","2,5",,\n7 ,void\n',
        ",label,stop_ns,start_ns,trace\n0,béton,2.5,1.250,0\n1,void,,,7\n",
    ],
    ids=["semicolons", "title and tabs", "quotes", "pandas"],
)
def test_a_table_from_any_spreadsheet_reads_like_a_clean_one(tmp_path, text):
    assert rows_of(written(tmp_path / "a.csv", text)) == ROWS


def test_a_comma_that_may_mark_thousands_is_not_taken_as_a_point(tmp_path):
    assert rows_of(written(tmp_path / "a.csv", 'trace,label\n"1,000",void'))[0]["trace"] == "1,000"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("\n\ntrace,label,start_ns,stop_ns\n0,void,1,5,2,5", "line 4: there are more cells than columns"),
        ("trace,label,start,stop", "line 1: the column 'start' is not read. Name it start_ns"),
        ("trace,label,Splits", "Name it split"),
        ("trace,label,Label", "two columns named label"),
        ('trace,label\n0,"void\n1,void', "line 2: .* Check its quotes"),
        ("trace;label\n0;void\n1,void", "line 3: the whole row is in one cell"),
        ("trace|label", "parted by commas, semicolons or tabs"),
    ],
)
def test_a_table_that_would_lose_something_is_refused(tmp_path, text, words):
    with pytest.raises(EcholithError, match=words):
        rows_of(written(tmp_path / "a.csv", text))


def test_an_include_is_found_as_windows_or_a_mac_wrote_its_path(tmp_path):
    (tmp_path / "pièces").mkdir()
    written(tmp_path / "pièces" / "a bar.txt", BAR)
    path = unicodedata.normalize("NFD", r'"Pièces\A Bar.TXT"')
    assert len(scenes.load(varied(tmp_path, f"#include_file: {path}")).targets) == 3


@pytest.mark.parametrize(
    ("added", "words"),
    [
        ("#rx:0,2 0,2 0", r"Write #rx: 0\.2 0\.2 0"),
        ("#rx: 0.2,0.2,0", r"Write #rx: 0\.2 0\.2 0"),
        ("#rx\uff1a 0.2 0.2 0", r"Write #rx: 0\.2 0\.2 0"),
        ("#rx: 0.2;0.2;0", "semicolon"),
        ("#rx_steps: \u20130.01 0 0", "en dash"),
    ],
)
def test_a_slip_in_a_command_is_named(tmp_path, added, words):
    with pytest.raises(EcholithError, match=f"line 11: .*{words}"):
        scenes.load(varied(tmp_path, added))


def test_skipped_commands_do_not_flood_the_screen(tmp_path):
    with pytest.warns(scenes.EcholithWarning) as caught:
        scenes.load(varied(tmp_path, f" {BAR}\n" * 1000))
    assert len(caught) == 21
    assert "980 more" in str(caught[-1].message)


def test_a_study_may_have_semicolons_and_decimal_commas(tmp_path):
    written(tmp_path / "a.csv", "case_id;object_id;x_m;y_m;z_m\n1;rx_1;0,25;0,22;0")
    assert scenes.load(varied(tmp_path, "#study: gpr a.csv")).shot(0).receivers[0].x == 0.25


def test_a_header_may_have_decimal_commas_and_small_letters(tmp_path):
    header = instrument_files.iprb(tmp_path / "a.iprb").with_suffix(".iprh")
    clean = signals(header)
    written(header, header.read_text().lower().replace("0.02", "0,020").replace("2000", "2000,000"))
    assert signals(header) == clean


def test_an_infineon_recording_is_found_in_any_letter_case(tmp_path):
    (folder := tmp_path / "take").mkdir()
    clean = datasets.read(instrument_files.infineon(folder / "radar.npy"))
    for path in list(folder.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    xr.testing.assert_equal(datasets.read(tmp_path), clean)
