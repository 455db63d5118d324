"""`echolith plot`."""

from pathlib import Path

import click


@click.command("plot")
@click.argument("thing", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="By default THING's name with .png, in this folder.",
)
@click.option(
    "--trace", type=click.IntRange(1), help="Whose wave to show, from 1. By default the middle trace."
)
@click.option("--component", metavar="NAME", help="Of stored signals, such as Hx. By default the main one.")
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
def command(
    thing: Path, output: Path | None, trace: int | None, component: str | None, overwrite: bool
) -> None:
    """Draw a scene, a recipe, signals, a corpus or an inverted model.

    \b
    The output's suffix says what is written:
      .png .pdf .svg .jpg  a picture
      .gif                 the wave, from a scene or from stored snapshots
      .vtkhdf              for ParaView: a scene's geometry, or stored snapshots
    """
    from .. import inversion, scenes
    from ..datasets.pictures import plot

    output = output or Path(f"{thing.absolute().stem}.png")
    if thing.is_dir() and inversion.is_model(thing):
        scenes.save_figure(inversion.plot_model(thing), output, overwrite)
    else:
        plot(thing, output, None if trace is None else trace - 1, overwrite, component)
    click.echo(f"Wrote {output}")
