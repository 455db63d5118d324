"""Ctrl-C and SIGTERM end a command with one line, after it has tidied up."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from ..scenes.replacing import STOPS

RETRY_SECONDS = 0.05


@contextmanager
def stoppable() -> Iterator[None]:
    """Libraries turn an interruption into errors of their own, or lose it in a callback. Both are undone."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    report = sys.unraisablehook

    def stop(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def retry(lost: Any) -> None:
        if not received:
            report(lost)
        elif isinstance(lost.exc_value, KeyboardInterrupt):
            threading.Timer(RETRY_SECONDS, os.kill, (os.getpid(), received[0])).start()

    wanted = (each for each in STOPS if signal.getsignal(each) not in (signal.SIG_IGN, None))
    handlers, sys.unraisablehook = {each: signal.signal(each, stop) for each in wanted}, retry
    try:
        yield
    except BaseException:
        if not received:
            raise
        click.echo("\n" * sys.stderr.isatty() + "Interrupted. Finished results are untouched.", err=True)
        # Dying of the signal also stops a shell's loop, and waits for no library's threads.
        signal.signal(received[0], signal.SIG_DFL)
        signal.raise_signal(received[0])
    finally:
        sys.unraisablehook = report
        for each, handler in handlers.items():
            signal.signal(each, handler)
