"""`echolith predict`."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path)


@click.command("predict")
@click.argument("run", type=PATH)
@click.argument("data", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, metavar="CSV", help="The picture goes beside it.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: a GPU if there is one]")
@click.option("--overwrite", is_flag=True, help="Replace the files that are there.")
def command(run: Path, data: Path, output: Path, device: str | None, overwrite: bool) -> None:
    """Apply a network to a corpus or an instrument file.

    It writes one row for each example, trace or frame, and draws the findings in NAME.png. A B-scan network
    also lists the objects that it finds in NAME.objects.csv. A network that was trained with --captions adds
    a sentence to each row.
    """
    from .. import guidance

    click.echo(guidance.predict_file(run, data, output, device=device, overwrite=overwrite))
