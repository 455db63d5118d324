"""A gprMax input file, run by gprMax itself."""

import shutil
import tempfile
from pathlib import Path

from ..scenes.disk import writing
from ..scenes.gprmax import check_for_gprmax
from ..sim.engines.gprmax import run_input
from .formats import files
from .formats.gprmax import read_traces
from .runs import RunOptions


def run_in_gprmax(path: Path, output: Path, options: RunOptions) -> list[Path]:
    """gprMax gets the file as it is. Its traces are merged, and its other files go beside them."""
    check_for_gprmax(path, options.allow_python)
    if not options.geometry_only:
        files.check_output(output, options.overwrite)
    switches = ("geometry_only", "geometry_fixed", "allow_underresolved")
    flags = [f"--{name.replace('_', '-')}" for name in switches if getattr(options, name)]
    flags += ["-i", str(options.first)] if options.first > 1 else []
    flags += ["-cpu_precision", options.precision] if options.precision else []
    with tempfile.TemporaryDirectory(prefix="echolith-") as folder:
        traces = run_input(path, folder, options.traces or 1, options.threads, flags)
        others = [
            file for file in sorted(Path(folder).rglob("*.*")) if file not in traces and file.suffix != ".log"
        ]
        copies = {output.parent / file.relative_to(folder): file for file in others}
        if whole := len(traces) == 1 and files.is_gprmax_output(output):
            copies = {output: traces[0]} | copies  # It may hold far fields and ports, which we do not read.
        elif traces:
            files.write(read_traces(traces).assign_attrs(engine="gprmax"), output, options.overwrite)
        for target, file in copies.items():
            with writing(target, options.overwrite) as draft:
                shutil.copyfile(file, draft)
    return [output] * (bool(traces) and not whole) + list(copies)
