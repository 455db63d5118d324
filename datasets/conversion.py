"""From one kind of file to another."""

from collections.abc import Sequence
from pathlib import Path

from ..scenes.disk import FilePath, check_apart
from ..scenes.errors import EcholithError
from ..scenes.files import is_gprmax_input, load, save
from ..scenes.gprmax import read_models
from .formats import files


def convert(
    sources: Sequence[FilePath], output: FilePath, overwrite: bool = False, allow_python: bool = False
) -> None:
    """Write signals in another format, or a model as a YAML scene. Several gprMax outputs are merged."""
    (first, *others), output = map(Path, sources), Path(output)
    check_apart(output, first, *others)
    if is_gprmax_input(first) or {first.suffix.lower(), output.suffix.lower()} & {".yaml", ".yml"}:
        if others or output.suffix.lower() not in (".yaml", ".yml"):
            raise EcholithError(
                f"one model converts to one .yaml scene. For its signals, use echolith simulate {first}."
            )
        scene = (
            read_models(first, allow_python=allow_python)[0].scene if is_gprmax_input(first) else load(first)
        )
        save(scene, output, overwrite)
        return
    files.check_output(output, overwrite)
    if not others:
        files.write(files.read(first), output, overwrite)
        return
    from .formats.gprmax import read_traces

    # A shell lists model10 before model2.
    paths = sorted([first, *others], key=lambda path: (len(path.name), path.name))
    files.write(read_traces(paths), output, overwrite)
