"""`echolith train`."""

from pathlib import Path
from typing import Any

import click


@click.command("train")
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), required=True, help="The run folder.")
@click.option(
    "--network",
    metavar="NAME",
    help="cnn, wide or vgg16 for traces, locator for B-scans, transformer for volumes, counter, "
    "counter-large or cross for FMCW images [default: the first that fits].",
)
@click.option("--labelled", type=int, metavar="N", help="Use only N training examples [default: all].")
@click.option("--epochs", type=int, metavar="N", help="Passes over them [default: by the network].")
@click.option("--seed", type=int, default=0, metavar="S", help="Of the examples, weights and batches.")
@click.option("--captions", is_flag=True, help="Also learn to describe each example in a sentence.")
@click.option(
    "--text",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Pretrain the captions on these sentences, one to a line [default: generated descriptions].",
)
@click.option(
    "--lambda",
    "prior_weight",
    type=click.FloatRange(0, 1000),
    metavar="W",
    help="With captions, how hard the latent space is pulled to a Gaussian [default: 1].",
)
@click.option(
    "--tree",
    "tree_strength",
    type=click.FloatRange(0, 1000),
    default=0.0,
    metavar="W",
    help="Tree regularisation: the loss for each step of a tree that imitates the network [default: 0].",
)
@click.option("--device", type=click.Choice(["cpu", "cuda"]), help="[default: a GPU if there is one]")
@click.option("--overwrite", is_flag=True, help="Replace the run that is there.")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
def command(corpus: Path, output: Path, quiet: bool, **options: Any) -> None:
    """Train a network on a corpus.

    The same command resumes an interrupted training.
    """
    from .. import guidance

    click.echo(guidance.summarise_run(guidance.train(corpus, output, progress=not quiet, **options)))
