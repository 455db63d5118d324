"""gprMax input files for tests: the awkward samples, and variations of the reference among them."""

from importlib.util import find_spec
from pathlib import Path

import pytest
from click.testing import CliRunner

from echolith.cli.main import main

SAMPLES = Path(__file__).parent / "samples" / "gprmax"
REFERENCE = SAMPLES / "00_reference.in"
BAR = "#cylinder: 0.20 0.12 0 0.20 0.12 0.005 0.015 pec"
STEPS = "#src_steps: 0.02 0 0\n#rx_steps: 0.02 0 0"
EVERY_BODY = """#material: 3 0.01 1 0 clay
#add_dispersion_debye: 1 2 1e-10 clay
#add_dispersion_lorentz: 1 1 2e9 1e9 slab
#soil_peplinski: 0.5 0.3 1.8 2.66 0.02 0.1 loam
#fractal_box: 0 0 0 0.4 0.08 0.005 1.5 1 1 1 4 loam soil 1
#add_surface_roughness: 0 0.08 0 0.4 0.08 0.005 1.5 1 1 0.07 0.09 soil 2
#add_surface_water: 0 0.08 0 0.4 0.08 0.005 0.08 soil
#add_grass: 0 0.08 0 0.4 0.08 0.005 1.5 0.09 0.1 5 soil 3
#sphere: 0.1 0.15 0 0.01 clay
#cone: 0.3 0.15 0 0.3 0.15 0.005 0.01 0.02 clay
#triangle: 0.1 0.1 0 0.14 0.1 0 0.12 0.13 0 0.005 clay n
#cylindrical_sector: z 0.26 0.12 0 0.005 0.02 10 90 clay
#edge: 0.3 0.1 0 0.3 0.1 0.005 pec
#pml_cells: 10 10 0 10 10 0
#pml_cfs: constant forward 0 0 constant forward 1 1 quartic forward 0 None
#time_step_stability_factor: 0.9
#voltage_source: z 0.1 0.22 0 50 pulse 0 3e-9
#rx_array: 0.22 0.22 0 0.26 0.22 0 0.01 0 0
#src_steps: 0.01 0 0
#geometry_view: 0 0 0 0.4 0.3 0.005 0.005 0.005 0.005 view n
#snapshot: 0 0 0 0.4 0.3 0.005 0.005 0.005 0.005 1e-9 wave"""
SLOWER = {"9e8": "4e8", "4e-9": "9e-9"}  # so that the water is resolved
needs_gprmax = pytest.mark.skipif(not find_spec("gprMax"), reason="gprMax is not installed")


def varied(folder, added="", changes=(), name="model.in"):
    """The reference with some text replaced, and lines added from line 11."""
    text = REFERENCE.read_text()
    for old, new in dict(changes).items():
        assert old in text
        text = text.replace(old, new)
    (folder / name).write_text(f"{text}{added}\n", encoding="utf-8")
    return folder / name


def echolith(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
