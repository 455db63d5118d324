"""`echolith export`."""

from pathlib import Path
from typing import Any

import click


@click.command("export")
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="The folder.")
@click.option("--size", type=(int, int), default=(256, 256), show_default=True, metavar="WIDTH HEIGHT")
@click.option(
    "--min-visibility",
    type=float,
    default=0.0,
    show_default=True,
    metavar="DB",
    help="Give no box to an echo that stands less far above the clutter.",
)
@click.option("--raw", is_flag=True, help="Keep the mean trace, and apply no gain.")
@click.option("--overwrite", is_flag=True, help="Replace an earlier export.")
def command(corpus: Path, output: Path, **options: Any) -> None:
    """Write B-scans as images with COCO and YOLO boxes."""
    from ..datasets.export import export_boxes

    done = export_boxes(corpus, output, progress=True, **options)
    click.echo(f"Wrote {output}: {done.images} images and {done.boxes} boxes.")
    if done.hidden:
        click.echo(f"{done.hidden} objects have no box, being too faint or beyond the line.")
