"""`echolith invert`."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
COUNT = click.IntRange(1)


@click.command("invert")
@click.argument("source", metavar="DATA", type=PATH)
@click.option("-o", "--output", type=PATH, help="A folder. By default DATA's name with _model.")
@click.option(
    "--start", type=PATH, help="A scene to begin from. It also describes a measured survey's antenna."
)
@click.option("--prior", type=PATH, help="A trained run, or its exported subsets, for a start and a prior.")
@click.option("--format", "layout", metavar="NAME", help="Where the suffix does not tell, as for fresnel.")
@click.option(
    "--model", type=click.Choice(["grid", "scene"]), help="By default scene, if the start has parts."
)
@click.option("--free", metavar="NAME", multiple=True, help="A scene's parameter, such as 'targets.*.cover'.")
@click.option("--misfit", type=click.Choice(["normalised", "l2", "envelope"]), help="By default normalised.")
@click.option(
    "--wavelet", type=click.Choice(["known", "free"]), help="Fit only gain and delay, or its shape too."
)
@click.option("--bounds", nargs=2, type=float, metavar="LOW HIGH", help="Of the permittivity: 1 and 81.")
@click.option("--variation", type=float, help="The weight of total variation, where 1 is the default.")
@click.option("--iterations", type=click.IntRange(0), help="For each band of frequencies. 0 gives the start.")
@click.option("--shots", type=COUNT, help="The most that are fitted.")
@click.option("--hold-out", type=click.IntRange(2), metavar="N", help="Keep every N-th shot as a test.")
@click.option("--cell", metavar="LENGTH", help="By default from the wavelength.")
@click.option("--line", type=COUNT, help="Of an area survey, from 1. By default the middle one.")
@click.option("--region", metavar="LENGTH", help="The side of the square imaged in Fresnel data: 18 cm.")
@click.option("--separation", metavar="LENGTH", help="Of the boreholes of a MALA panel.")
@click.option("--depths", nargs=2, metavar="FIXED MOVING", default=("0", "0"), help="Of its positions zero.")
@click.option("--threads", type=COUNT, help="By default one per core.")
@click.option("--device", metavar="cpu|cuda[:N]", help="Where to simulate. By default cpu.")
@click.option("--overwrite", is_flag=True, help="Replace a finished inversion, or discard an unfinished one.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
def command(
    source: Path,
    output: Path | None,
    layout: str | None,
    separation: str | None,
    depths: tuple[str, str],
    quiet: bool,
    **options: Any,
) -> None:
    """Find the permittivity and conductivity that explain a survey's waveforms.

    The folder gets model.zarr, the fit and report.html; for a scene also scene.yaml, with error bars in
    metrics.json. Repeat an interrupted command to resume it.
    """
    from ..inversion.inverting import invert, read_data

    output = output or Path(f"{source.absolute().stem}_model")
    data = read_data(source, layout, (separation, *depths) if separation else ())
    given = {name: value for name, value in options.items() if value is not None}
    click.echo(f"{invert(data, output, progress=not quiet, **given).summary()}\nWrote {output}")
