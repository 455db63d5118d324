"""Progress bars that suit both a terminal and a log."""

import sys
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm

TERMINAL_SECONDS, LOG_SECONDS = 0.2, 10


def progress_bar(shown: bool, *arguments: Any, **options: Any) -> "tqdm[Any]":
    """Takes tqdm's arguments. A short job shows none, and a log gets few lines."""
    from tqdm import tqdm

    pause = TERMINAL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    pace: dict[str, Any] = {
        "disable": not shown,
        "delay": max(pause, 1),
        "mininterval": pause,
        "leave": False,
    }
    return tqdm(*arguments, **pace | options)
