"""`echolith finetune`."""

from pathlib import Path
from typing import Any

import click

from ..guidance.tuning.methods import METHODS

PATH = click.Path(path_type=Path)


@click.command("finetune")
@click.argument("run", type=PATH)
@click.argument("data", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="The new run folder.")
@click.option("--method", default="guided", metavar="NAME", help=f"{', '.join(METHODS)} [default: guided].")
@click.option(
    "--labels", type=PATH, metavar="CSV", help="For an instrument file: a corrected table from `predict`."
)
@click.option("--labelled", type=int, metavar="N", help="Use N examples of the corpus [default: as RUN had].")
@click.option("--recipe", metavar="RECIPE", help="Simulate twins from this [default: that of RUN's corpus].")
@click.option("--twins", type=int, metavar="N", help="How many to simulate [default: 6000 traces].")
@click.option(
    "--library", type=PATH, metavar="CORPUS", help="Take twins from this corpus, and simulate none."
)
@click.option("--steps", type=int, metavar="N", help="Of gradient descent [default: by the network].")
@click.option("--controls", is_flag=True, help="Also run the control arms, and report what each part earned.")
@click.option("--repeats", type=int, default=5, metavar="N", help="Seeds for --controls [default: 5].")
@click.option("--seed", type=int, metavar="S", help="[default: RUN's]")
@click.option(
    "--workers", type=int, metavar="W", help="Processes that simulate [default: one for each core]."
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: a GPU if there is one]")
@click.option("--overwrite", is_flag=True, help="Replace the run that is there.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
def command(run: Path, data: Path, output: Path, quiet: bool, **options: Any) -> None:
    """Improve a network on a site, with simulated twins.

    DATA is a corpus, or an instrument file with --labels. The table has the columns trace and label, or
    for a B-scan network object, distance_m and time_ns. The same command resumes an interrupted job.
    """
    from .. import guidance

    click.echo(guidance.summarise_run(guidance.finetune(run, data, output, progress=not quiet, **options)))
