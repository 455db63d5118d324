"""`echolith calibrate`."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


@click.command("calibrate")
@click.argument("source", metavar="FILE", type=PATH)
@click.option("-o", "--output", type=PATH, help="By default FILE's name with .yaml, in this folder.")
@click.option(
    "--scene", type=PATH, help="Write this scene, with the measured antenna, record and instrument."
)
@click.option("--recipe", type=PATH, help="The same for a recipe: a file or a built-in name.")
@click.option("--permittivity", metavar="NUMBER", help="Of the surveyed ground. By default the file's, or 6.")
@click.option("--offset", metavar="LENGTH", help="From transmitter to receiver, such as 6cm.")
@click.option("--height", metavar="LENGTH", help="Of the antenna above the ground.")
@click.option("--tail", metavar="TIME", help="How long the direct wave lasts after its first strong peak.")
@click.option(
    "--bars", metavar="DIAMETER", help="Find bars this thick, and the permittivity, from their hyperbolas."
)
@click.option("--receiver", type=click.IntRange(1), default=1, help="The channel to use, from 1.")
@click.option("--dimensions", type=click.IntRange(2, 3), help="Of the scenes that will use the pulse.")
@click.option(
    "--reverberation", is_flag=True, help="Fit the room's too, from an FMCW recording of one moving person."
)
@click.option("--plot", "picture", type=PATH, help="Also draw the measurement beside its simulation.")
@click.option("--overwrite", is_flag=True, help="Replace the outputs if they exist.")
def command(
    source: Path,
    output: Path | None,
    scene: Path | None,
    recipe: Path | None,
    dimensions: int | None,
    picture: Path | None,
    overwrite: bool,
    reverberation: bool,
    **options: Any,
) -> None:
    """Estimate pulse, noise and sampling from a survey, and write them as scene settings.

    FILE is a raw common-offset profile. Without --scene or --recipe, the output is a scene of the
    same survey over bare ground, to which you add targets. With --bars it is a start for `invert`.

    From an FMCW recording, the radar's noise floor and leakage are estimated instead.
    """
    from .. import datasets
    from ..scenes.disk import check_writable, writing_together
    from ..scenes.plots import check_picture, save_figure

    output = output or Path(f"{source.absolute().stem}.yaml")
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise click.UsageError(f"{output}: the settings are YAML. End the name in .yaml.")
    if picture:
        check_picture(picture)
    if options["bars"] and (scene or recipe):
        raise click.UsageError("--bars writes a scene of its own. Leave out --scene and --recipe.")
    outputs = [output, picture] if picture else [output]
    for path in outputs:
        check_writable(path, overwrite)
    signals = datasets.read(source)
    if "chirp" in signals.dims:
        if options.pop("receiver") > 1 or dimensions or any(options.values()):
            raise click.UsageError(
                "An FMCW recording takes only -o, --scene, --recipe, --reverberation and --plot."
            )
        with writing_together(outputs, overwrite) as drafts:
            summary = datasets.calibrate_recording(
                signals, drafts[0], scene, recipe, picture and drafts[1], reverberation=reverberation
            )
    elif reverberation:
        raise click.UsageError("--reverberation is for an FMCW recording. Leave it out.")
    else:
        template = datasets.load_template(scene, recipe)
        options["dimensions"] = dimensions or (template.data if template else {}).get("dimensions", 2)
        calibration = datasets.calibrate(signals, **options)
        with writing_together(outputs, overwrite) as drafts:
            datasets.save_calibration(calibration, drafts[0], template)
            if picture:
                save_figure(datasets.plot_calibration(calibration), drafts[1])
        summary = calibration.summary()
    click.echo(f"{summary}\nWrote {', '.join(map(str, outputs))}")
