"""What is fuzzed. Each target writes a damaged input into a folder, and returns the call that reads it."""

import contextlib
import json
import math
import struct
import tempfile
import warnings
from functools import cache, partial
from pathlib import Path

import instrument_files
import numpy as np
from input_files import EVERY_BODY, REFERENCE, SAMPLES, SLOWER, varied
from pydantic import TypeAdapter

from echolith import datasets, scenes, sim
from echolith.datasets.formats import boreholes
from echolith.datasets.recipes import formulas
from echolith.datasets.recipes.loading import builtin_recipes, load_recipe
from echolith.datasets.recipes.recipe import Recipe
from echolith.scenes import units
from echolith.scenes.documents import Document
from echolith.scenes.gprmax import check_for_gprmax

from .mutations import damage_data, damage_hdf5, damaged_bytes, damaged_line, damaged_text, encoded

SOLID = """#domain: 0.06 0.06 0.06
#dx_dy_dz: 0.004 0.004 0.004
#time_window: 300
#pml_cells: 3
#pml_formulation: MRIPML
#magnetic_averaging: arithmetic
#dispersive_averaging: y
#output_dir: out
#material: 3 0.01 2 1 clay
#add_dispersion_drude: 1 1e9 1e9 clay
#waveform: gaussiandot 1 2e9 pulse
#excitation_file: 03_wave.txt cubic 0
#transmission_line: x 0.02 0.02 0.04 50 pulse
#magnetic_dipole: y 0.04 0.04 0.04 pulse 0 1e-9
#rx: 0.03 0.04 0.04 near Ex Iz
#rx_steps: 0 0.004 0
#plate: 0.02 0.02 0.02 0.04 0.04 0.02 pec
#ellipsoid: 0.03 0.03 0.028 0.01 0.008 0.006 clay pec clay
#geometry_objects_write: 0 0 0 0.06 0.06 0.06 voxels"""
CASES = """case_id,object_id,active,x_m,y_m,z_m,waveform_id,start_s,stop_s,scale,record
1,hertzian_dipole_1,true,0.1,0.22,0,pulse,0,3e-9,2,
1,rx_1,,0.2,0.22,0,,,,,true
2,hertzian_dipole_1,y,,,,,,,0.5,"""
QUANTITIES = [
    f"{number} {unit}" for table in units.UNITS.values() for unit in table for number in (16, -1.5e-3)
]
FORMULAS = ["cover + 2 cm", "max(3 mm, bore / 20) ** 2", "-round(1 GHz // 7e7) % 3", "log(sqrt(x), 10 %)"]
DERIVED = {"base": "utilities", "variables": {"pipes": 1}, "classes": {"cavity": None}, "split": {"train": 1}}
FIELD_TYPES = (
    "Number Fraction Length Size Time Duration Frequency Angle Conductivity Speed Resistance Whole Count"
)
# Where each binary header keeps its numbers.
FIELDS = {
    ".dzt": [start + at for start in (0, 0, 1024) for at in (2, 4, 6, 10, 14, 22, 26, 52, 54, 98)],
    ".dt1": [start + at for start in (0, 160) for at in (4, 8, 20)],
    ".dt": [0, 4, 260, 268, 520, *range(308, 420)],
    ".sgy": [3216, 3220, 3224, 3254, 3268, 3272, 3500, 3504, 3670, 3672, 3676, 3680, 3688, 3714, 3716, 3780],
}


def _damage(random, path, donors=()):
    """Damage a file one to four times, as suits its kind."""
    for _ in range(random.choice([1, 1, 1, 2, 2, 4])):
        data, suffix = path.read_bytes(), path.suffix.lower()
        if suffix in (".h5", ".nc"):
            damage_hdf5(random, path)
        elif suffix == ".npy" and b"\n" in data[10:]:
            header, samples = data[10:].split(b"\n", 1)
            header = damaged_line(random, header.decode("latin-1").strip(), "True O V U").encode()[:60_000]
            path.write_bytes(data[:8] + struct.pack("<H", len(header) + 1) + header + b"\n" + samples)
        elif suffix == ".sgy" and "ECHOLITH" in data[:3200].decode("cp037") and random.random() < 0.4:
            at = 80 * random.randrange(1, 8)
            card = damaged_line(random, data[at : at + 80].decode("cp037").strip(), "LAYOUT TRACES")
            path.write_bytes(data[:at] + f"{card:80.80}".encode("cp037", "replace") + data[at + 80 :])
        elif suffix in (*FIELDS, ".rd3", ".rd7", ".iprb"):
            path.write_bytes(damaged_bytes(random, data, FIELDS.get(suffix, [0])))
        else:
            path.write_bytes(encoded(random, damaged_text(random, data.decode(errors="replace"), donors)))


def _written(files, folder):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def _made_by(build, name):
    """The files that `build` writes, the one to open first."""
    with tempfile.TemporaryDirectory() as folder:
        build(Path(folder, name))
        return {name: b""} | {path.name: path.read_bytes() for path in sorted(Path(folder).iterdir())}


@cache
def _models():
    def model(added, changes=(), **files):
        text = _made_by(lambda path: varied(path.parent, added, changes), "model.in")
        return text | {f"{name}.txt": table.encode() for name, table in files.items()}

    def sample(*names):
        return {name: (SAMPLES / name).read_bytes() for name in names}

    flat = {"#domain: 0.40 0.30 0.005": "#domain_mode: TE\n#domain: 0.4 0.3 inf", "dipole: z": "dipole: x"}
    return [
        *[model(EVERY_BODY, SLOWER)] * 5,
        *[{"model.in": SOLID.encode()} | sample("03_wave.txt")] * 2,
        model("", flat),
        model("#study: gpr cases.txt", cases=CASES),
        model("#include_file: parts.txt", SLOWER, parts=EVERY_BODY),
        sample("03_user_wave_underresolved.in", "03_wave.txt"),
        sample("28_geometry_txt_materials.in", "28_voxels.h5", "28_materials.txt"),
        sample("34_edited_voxels.in", "34_voxels.h5", "export34_materials.json"),
    ]


def gprmax(random, folder):
    """Nothing here allows Python, so a #python block is only ever refused."""
    paths = _written(random.choice(_models()), folder)
    donors = f"{EVERY_BODY}\n{SOLID}\n{REFERENCE.read_text()}#python:\n#end_python:".splitlines()
    path = random.choice(paths)
    _damage(random, path, donors if path.suffix == ".in" else ())

    def read():
        with contextlib.suppress(scenes.EcholithError):
            check_for_gprmax(paths[0], allow_python=False)
        _check(paths[0])

    return read


def _check(path):
    with scenes.opened(path) as scene:
        sim.check(scene)


@cache
def _adapter(name):
    return TypeAdapter(getattr(units, name))


def quantities(random, folder):
    is_formula = random.random() < 0.4
    text = random.choice(FORMULAS if is_formula else QUANTITIES)
    for _ in range(random.choice([1, 1, 2, 4])):
        text = damaged_line(random, text, random.choice(QUANTITIES + FORMULAS))
    (folder / "quantity.txt").write_text(text, "utf-8")
    adapter = _adapter(random.choice(FIELD_TYPES.split()))

    def read():
        with contextlib.suppress(ValueError):
            if parts := units.split_quantity(text):
                whole, scaled = units.to_si(text), parts[0] * units.to_si(f"1 {parts[1]}")
                assert math.isclose(whole, scaled, rel_tol=1e-12, abs_tol=1e-290), "a unit did not only scale"
        try:
            if is_formula:
                formula, _ = formulas.parse(text)
                with contextlib.suppress(ArithmeticError, TypeError):
                    assert isinstance(formula(lambda _: 2.0), float), "a formula gave no number"
            else:
                assert abs(adapter.validate_python(text)) <= units.LARGEST, "a value out of range"
        except ValueError as error:  # A scene or a recipe would add the line.
            raise scenes.EcholithError(str(error)) from None

    return read


@cache
def _recordings():
    builders = instrument_files.BUILDERS | {
        "b.dzt": partial(
            instrument_files.dzt, counts=np.stack([instrument_files.COUNTS] * 2, 1), ranges=(8, 16)
        ),
        "a.sgy": instrument_files.segy,
        "b.rd3": instrument_files.panel,
        "a.exp": instrument_files.fresnel,
        "radar.npy": instrument_files.infineon,
    }
    signals = datasets.read(SAMPLES.parent / "signals_v1.nc").drop_attrs(deep=False)
    builders |= {name: partial(datasets.write, signals) for name in ("b.sgy", "a.h5", "a.nc")}
    return [_made_by(build, name) for name, build in builders.items()]


def instruments(random, folder):
    paths = _written(random.choice(_recordings()), folder)
    _damage(random, random.choice([*paths, paths[-1]]))

    def read():
        if paths[0].suffix == ".nc":
            warnings.simplefilter("ignore")  # xarray has its own words for odd files.
        signals = (
            boreholes.read_panel(paths[0], 3) if boreholes.is_panel(paths[0]) else datasets.read(paths[0])
        )
        # A netCDF file is kept as it was written, whatever it holds.
        assert paths[0].suffix == ".nc" or signals["signal"].dtype.kind in "fiu", (
            "the samples are not numbers"
        )

    return read


@cache
def _documents(kind):
    """Each as it was written and as JSON, and scenes also with all their defaults."""
    paths = [*(builtin_recipes() if kind == "recipe" else scenes.examples()).values()]
    paths.append(SAMPLES.parent / f"{kind}_v1.yaml")
    data = [json.dumps(Document(path).data) for path in paths]
    data += [scenes.load(path).model_dump_json() for path in paths if kind == "scene"]
    data += [json.dumps(DERIVED)] * (kind == "recipe")
    return [path.read_text("utf-8") for path in paths], data


def _document(random, path):
    texts, documents = _documents(path.stem)
    if random.random() < 0.4:
        path.write_text(random.choice(texts), "utf-8")
        _damage(random, path, random.choice(texts).splitlines())
        return path
    data = json.loads(random.choice(documents))
    for _ in range(random.choice([1, 1, 2, 3])):
        damage_data(random, data, json.loads(random.choice(documents)))
    path.write_text(json.dumps(data).replace("Infinity", ".inf").replace("NaN", ".nan"))
    return path


def scene(random, folder):
    return partial(_check, _document(random, folder / "scene.yaml"))


def recipe(random, folder):
    path, index = _document(random, folder / "recipe.yaml"), random.randrange(100)

    def read():
        # Loading also probes the ends of every range, which is too slow to do each time.
        parsed = load_recipe(path, count=1) if index % 4 == 0 else Recipe(Document(path).data, str(path))
        parsed.fingerprint()
        with parsed.drawn(index) as draw:
            sim.check(draw.scene)

    return read


TARGETS = {
    "gprmax": gprmax,
    "units": quantities,
    "instruments": instruments,
    "scenes": scene,
    "recipes": recipe,
}
