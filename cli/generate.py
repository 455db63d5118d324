"""`echolith generate`."""

from pathlib import Path
from typing import Any

import click

from ..sim.engines import ENGINES


@click.command("generate")
@click.argument("recipe", default="pavement")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="The corpus folder [default: NAME.zarr]."
)
@click.option("--count", type=int, metavar="N", help="How many examples [default: the recipe's].")
@click.option(
    "--seed", type=int, metavar="S", help="Another seed gives other examples [default: the recipe's]."
)
@click.option(
    "--workers", type=int, metavar="W", help="Local processes [default: one for each core, or GPU]."
)
@click.option("--scheduler", metavar="ADDRESS", help="Use a dask cluster, such as tcp://HOST:8786.")
@click.option("--part", metavar="I/N", help="Make one of N shares. The last to end finishes the corpus.")
@click.option(
    "--engine",
    type=click.Choice(ENGINES),
    default="native",
    help="The solver [default: native].",
)
@click.option("--device", default="cpu", metavar="cpu|cuda[:N]", help="Where to run [default: cpu].")
@click.option("--overwrite", is_flag=True, help="Replace the corpus that is there, once this one is whole.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
def command(recipe: str, output: Path | None, quiet: bool, **options: Any) -> None:
    """Simulate a labelled corpus from a recipe.

    RECIPE is a YAML file or a built-in name, such as pavement (the default), bars, concrete, utilities,
    leaks or people. `echolith check RECIPE` tells its size and time.

    The same command resumes an interrupted corpus, and a larger --count extends a finished one.
    """
    from ..datasets.corpus.build import generate
    from ..datasets.corpus.folder import describe

    click.echo(describe(generate(recipe, output, progress=not quiet, **options)))
