"""The commands of gprMax's input files: those that are read, with their arguments, and those that are not."""

from functools import cache

_CORNERS = "x1 y1 z1 x2 y2 z2"
_FILL = "material [material_y material_z] [y|n] [tag]"
_SWITCHED = "waveform [start stop]"

SINGLE = {
    "title": "...",
    "domain": "x y z",
    "domain_mode": "TM|TE|3D",
    "dx_dy_dz": "dx dy dz",
    "time_window": "seconds|iterations",
    "time_step_stability_factor": "factor",
    "num_threads": "count",
    "omp_threads": "count",
    "messages": "y|n",
    "output_dir": "path ...",
    "pml_cells": "cells [y0 z0 xmax ymax zmax]",
    "pml_formulation": "HORIPML|MRIPML",
    "magnetic_averaging": "harmonic|arithmetic",
    "dispersive_averaging": "y|n",
    "src_steps": "dx dy dz",
    "rx_steps": "dx dy dz",
    "study": "gpr file.csv",
}
REPEATABLE = {
    "include_file": "path ...",
    "pml_cfs": " ".join(
        f"{name}_scaling direction {name}_min {name}_max" for name in ("alpha", "kappa", "sigma")
    ),
    "material": "permittivity conductivity permeability magnetic_loss name",
    "add_dispersion_debye": "poles strength relaxation material ...",
    "add_dispersion_lorentz": "poles strength frequency damping material ...",
    "add_dispersion_drude": "poles frequency collision_rate material ...",
    "soil_peplinski": "sand clay bulk_density grain_density water_min water_max name",
    "box": f"{_CORNERS} {_FILL}",
    "sphere": f"x y z radius {_FILL}",
    "ellipsoid": f"x y z radius_x radius_y radius_z {_FILL}",
    "cylinder": f"{_CORNERS} radius {_FILL}",
    "cone": f"{_CORNERS} radius1 radius2 {_FILL}",
    "cylindrical_sector": f"axis centre1 centre2 low high radius start_deg sweep_deg {_FILL}",
    "triangle": f"{_CORNERS} x3 y3 z3 thickness {_FILL}",
    "plate": f"{_CORNERS} material [material2]",
    "edge": f"{_CORNERS} material",
    "fractal_box": f"{_CORNERS} dimension weight_x weight_y weight_z materials mix name [seed] [y|n] [tag]",
    "add_surface_roughness": f"{_CORNERS} dimension weight1 weight2 low high box [seed]",
    "add_surface_water": f"{_CORNERS} level box",
    "add_grass": f"{_CORNERS} dimension low high blades box [seed]",
    "geometry_objects_read": "x y z file.h5 materials [y|n]",
    "geometry_objects_write": f"{_CORNERS} name",
    "geometry_view": f"{_CORNERS} dx dy dz name n|f",
    "snapshot": f"{_CORNERS} dx dy dz time name",
    "waveform": "type amplitude frequency name",
    "excitation_file": "path [kind fill]",
    "hertzian_dipole": f"polarisation x y z {_SWITCHED}",
    "magnetic_dipole": f"polarisation x y z {_SWITCHED}",
    "voltage_source": f"polarisation x y z resistance {_SWITCHED} [port] [limit] [impedance]",
    "transmission_line": f"polarisation x y z resistance {_SWITCHED}",
    "rx": "x y z ...",
    "rx_array": f"{_CORNERS} dx dy dz",
}
USAGE = SINGLE | REPEATABLE

# The first word of every other command of gprMax 3 and 4, or as many words as set it apart.
ONLY_IN_GPRMAX = (
    "array_codebook",
    "eigenmode_",
    "end_taguchi",
    "helix",
    "ksir_",
    "magnetic_edge",
    "magnetic_frill_source",
    "material_crim",
    "material_density",
    "material_from_database",
    "material_list",
    "material_range",
    "network_",
    "ntff_",
    "plane_wave_",
    "pml_slab",
    "radiometry",
    "rational_network",
    "sar",
    "surface_impedance",
    "symmetry_boundary",
    "taguchi",
    "thin_wire",
    "virtual_waveguide",
)

VERSION_2 = {
    "medium": f"#material: {USAGE['material']}, and #add_dispersion_debye",
    "media_file": "#include_file, with #material lines",
    "dx_dy": "#dx_dy_dz",
    "analysis": "#src_steps and #rx_steps, with -n",
    "end_analysis": "#src_steps and #rx_steps, with -n",
    "scan": "#src_steps and #rx_steps, with -n",
    "tx": "#waveform and #hertzian_dipole",
    "tx_steps": "#src_steps",
    "line_source": "#waveform and #hertzian_dipole",
    "rx_box": "#rx_array",
    "geometry_file": "#geometry_view",
    "geometry_vtk": "#geometry_view",
    "abc_type": "#pml_cells",
    "abc_order": "#pml_cells",
    "pml_layers": "#pml_cells",
    "num_of_procs": "#omp_threads",
    "number_of_media": "#material, which needs no count",
    "nips_number": "nothing: remove the line",
    "x_segment": "#cylindrical_sector",
    "y_segment": "#cylindrical_sector",
    "wedge": "#triangle",
    "bowtie": "#triangle",
    "cylinder_new": "#cylinder",
}


@cache
def argument_counts(usage: str) -> set[int]:
    """Each [group] may be left out, and ... stands for any number more."""
    required, *groups = usage.removesuffix("...").split("[")
    counts = {len(required.split())}
    for group in groups:
        counts |= {count + len(group.split()) for count in counts}
    return counts
