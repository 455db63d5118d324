"""The `echolith` command. Each subcommand is the `command` of the module that has its name."""

import atexit
import errno
import gc
import os
import sys
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

import click

from ..scenes.errors import EcholithError, EcholithWarning
from ..scenes.lazy import missing_extra
from ._stopping import stoppable

DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
        return sorted(name for name in names if name != "main")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f".{cmd_name}", __package__).command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`echolith model.in` stands for `python -m gprMax model.in`."""
        return super().parse_args(ctx, ["simulate"] * "".join(args[:1]).lower().endswith(".in") + args)

    def invoke(self, ctx: click.Context) -> object:
        with warnings.catch_warnings(), stoppable():
            warnings.simplefilter("default", EcholithWarning)
            warnings.showwarning = lambda message, *_, **__: click.echo(f"Warning: {message}", err=True)
            try:
                return super().invoke(ctx)
            except ModuleNotFoundError as error:
                if not (remedy := missing_extra(error)):
                    raise
                _fail(remedy)
            except EcholithError as error:
                _fail(str(error))
            except OSError as error:  # Also from caches and temporary files, which libraries write.
                if error.errno not in DISK_FULL:
                    raise
                _fail(f"{error.filename or 'a file'} could not be written: {error.strerror}. Free space.")


def _fail(message: str) -> NoReturn:
    with suppress(OSError):
        click.echo(f"Error: {message}", err=True)
    sys.exit(2)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="echolith")
def main() -> None:
    """Fast radar simulation, from scene descriptions to training corpora."""
    # The solver has its own threads, and idle BLAS threads spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Collecting while libraries load, and again on the way out, is a fifth of a small job's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
