from pathlib import Path
from typing import Any

import click

from ..sim.engines import ENGINES
from ._gprmax_flags import Simulate

COUNT = click.IntRange(min=1)


@click.command("simulate", cls=Simulate)
@click.argument("scene_file", metavar="SCENE", type=click.Path(path_type=Path))
@click.option("-n", "traces", type=COUNT, help="The number of traces along the survey.")
@click.option(
    "-o",
    "--output",
    "-outputfile",
    "output",
    type=click.Path(path_type=Path),
    help="A .zarr, .nc, .sgy, .h5 or .out.",
)
@click.option("--engine", type=click.Choice(ENGINES), default="native")
@click.option("--device", default="cpu", metavar="cpu|cuda[:N]", help="Where to run [default: cpu].")
@click.option("-gpu", is_flag=False, flag_value="0", metavar="[ID]", help="gprMax's name for --device cuda.")
@click.option(
    "--precision", "-cpu_precision", "-gpu_precision", "precision", type=click.Choice(["single", "double"])
)
@click.option("--threads", type=COUNT, help="By default, one per core.")
@click.option("--overwrite", is_flag=True, help="Replace outputs that exist.")
@click.option(
    "-i", "-restart", "first", type=COUNT, default=1, help="The number of a gprMax scan's first trace."
)
@click.option("--geometry-only", is_flag=True, help="Write a gprMax model's geometry views, and stop.")
@click.option("--geometry-fixed", is_flag=True, help="Run #python blocks for the first trace only.")
@click.option(
    "--allow-python", is_flag=True, help="Run a gprMax file's #python blocks, which can do anything."
)
@click.option("--allow-underresolved", is_flag=True, help="Run a gprMax model whose cells are too coarse.")
@click.option("-q", "--quiet", "--hide-progress-bars", "quiet", is_flag=True, help="Show no progress bar.")
def command(
    scene_file: Path, output: Path | None, device: str, gpu: str | None, quiet: bool, **options: Any
) -> None:
    """Turn a YAML scene or a gprMax input file into signals."""
    from ..datasets.runs import RunOptions, simulate_file

    device = device if gpu is None else f"cuda:{gpu}"
    for path in simulate_file(scene_file, output, RunOptions(device=device, progress=not quiet, **options)):
        click.echo(path)
