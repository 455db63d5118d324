"""`echolith compare`."""

from pathlib import Path
from typing import Any

import click

from ..sim.engines import ENGINES

PATH = click.Path(path_type=Path)


@click.command("compare")
@click.argument("scene_file", metavar="SCENE", type=PATH)
@click.option(
    "--engine",
    "engines",
    multiple=True,
    type=click.Choice(ENGINES),
    help="Repeat it; the first is the reference. By default, all that are installed.",
)
@click.option("-n", "traces", type=click.IntRange(min=1), help="The number of traces along the survey.")
@click.option("-o", "--output", type=PATH, help="The picture. By default NAME_engines.png, in this folder.")
@click.option("--threads", type=click.IntRange(min=1), help="By default, one per core.")
@click.option("--allow-python", is_flag=True, help="Run a gprMax file's #python blocks.")
@click.option("--overwrite", is_flag=True, help="Replace the picture if it exists.")
def command(
    scene_file: Path, engines: tuple[str, ...], output: Path | None, overwrite: bool, **options: Any
) -> None:
    """Run a scene in Echolith, gprMax and Meep, and plot the differences."""
    from ..datasets.comparison import compare, comparison_table, plot_comparison
    from ..datasets.runs import RunOptions
    from ..scenes.disk import check_writable
    from ..scenes.plots import check_picture, save_figure

    output = output or Path(f"{scene_file.stem}_engines.png")
    check_picture(output)
    check_writable(output, overwrite)
    comparison = compare(scene_file, engines, RunOptions(progress=True, **options))
    click.echo(comparison_table(comparison))
    save_figure(plot_comparison(comparison), output, overwrite)
    click.echo(f"Wrote {output}")
