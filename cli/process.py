"""`echolith process`."""

from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)


@click.command("process")
@click.argument("source", metavar="IN", type=PATH)
@click.option(
    "-o", "--output", required=True, type=PATH, help="A .zarr or .nc also keeps the record of steps."
)
@click.option("--like", type=PATH, help="First repeat the steps recorded in this processed file.")
@click.option(
    "--time-zero",
    is_flag=False,
    flag_value="auto",
    metavar="[auto|each|TIME]",
    help="Start at the direct wave's peak, at each trace's own, or at a time such as 1.2ns.",
)
@click.option(
    "--dewow",
    is_flag=False,
    flag_value="auto",
    metavar="[auto|TIME]",
    help="Subtract a running mean this long.",
)
@click.option("--band-pass", nargs=2, metavar="LOW HIGH", help="Keep a band, such as 200MHz 800MHz.")
@click.option("--interval", metavar="TIME", help="Resample to this sample interval.")
@click.option("--samples", type=int, help="Resample to this many samples.")
@click.option("--window", metavar="TIME", help="Crop or extend the record to this length.")
@click.option("--spacing", metavar="LENGTH", help="Resample to traces this far apart.")
@click.option(
    "--remove-background",
    is_flag=False,
    flag_value="mean",
    type=click.Choice(["mean", "median"]),
    help="Subtract the line's mean (default) or median trace.",
)
@click.option(
    "--background-traces", type=int, metavar="N", help="Take the background from the N nearest traces."
)
@click.option(
    "--migrate", type=float, metavar="PERMITTIVITY", help="f-k migration in ground of this permittivity."
)
@click.option(
    "--sharpen",
    is_flag=False,
    flag_value="plain",
    metavar="[plain|ista|hqs|FILE]",
    help="Turn each echo into a spike: by plain iterations (default), a network trained now, or a saved one.",
)
@click.option("--pulse", metavar="FILE", help="Take the pulse to sharpen from these traces, not from IN.")
@click.option("--pulse-at", metavar="TIME", help="Take it from the arrival at this time, not the strongest.")
@click.option("--noise", metavar="SHARE", help="Noise to allow for in sharpening. By default 3%.")
@click.option(
    "--gain", is_flag=False, flag_value="1", metavar="[POWER]", help="Multiply by this power of time."
)
@click.option("--gain-db", type=float, metavar="DB_PER_NS", help="Exponential gain.")
@click.option("--agc", metavar="TIME", help="Automatic gain over a window this long.")
@click.option("--overwrite", is_flag=True, help="Replace the output if it exists.")
def command(source: Path, output: Path, like: Path | None, overwrite: bool, **options: Any) -> None:
    """Process measured or simulated signals.

    GPR steps run in the order listed below. A bare number is in seconds, hertz or metres.
    FMCW frames take no steps: their range-Doppler images, angle maps and spectrogram are added.
    """
    from ..datasets.formats.files import check_output, read, write
    from ..scenes.disk import check_apart

    steps = _steps(options)
    check_apart(output, source)
    check_output(output, overwrite)
    signals = read(source)
    if "chirp" in signals.dims:
        if steps or like:
            raise click.UsageError("These are FMCW frames, and the steps are for GPR. Give only -o.")
        from ..datasets.fmcw.processing import process_frames

        signals = process_frames(signals)
        write(signals, output, overwrite)
        click.echo(f"Wrote {output}: {', '.join(map(str, signals))}")
        return
    if not steps and like is None:
        raise click.UsageError("Give at least one step, such as --dewow, or --like.")

    from ..datasets.processing.chain import replay
    from ..datasets.processing.record import processing_steps

    if like is not None:
        signals = replay(read(like), signals)
    signals = replay(steps, signals)
    write(signals, output, overwrite)
    click.echo(f"Wrote {output}: {', '.join(step['step'] for step in processing_steps(signals))}")


def _steps(options: dict[str, Any]) -> list[dict[str, Any]]:
    """Each step for which an option was given. A setting of `auto` is left to the step."""
    low, high = options["band_pass"] or (None, None)
    requests = {
        "time_zero": {"each": True} if options["time_zero"] == "each" else {"at": options["time_zero"]},
        "dewow": {"window": options["dewow"]},
        "band_pass": {"low": low, "high": high},
        "resample": {name: options[name] for name in ("interval", "samples", "window", "spacing")},
        "remove_background": {"method": options["remove_background"], "traces": options["background_traces"]},
        "migrate": {"permittivity": options["migrate"]},
        "sharpen": {
            "method": options["sharpen"],
            "pulse": options["pulse"],
            "at": options["pulse_at"],
            "noise": options["noise"],
        },
        "gain": {"power": options["gain"], "db_per_ns": options["gain_db"]},
        "automatic_gain": {"window": options["agc"]},
    }
    return [
        {"step": step} | {name: value for name, value in settings.items() if value not in (None, "auto")}
        for step, settings in requests.items()
        if any(value is not None for value in settings.values())
    ]
