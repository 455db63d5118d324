"""Run one damaged input under an alarm and a limit on memory. The limit needs Linux."""

import random
import resource
import signal
import traceback
import warnings
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psutil

from echolith.scenes.errors import EcholithError, EcholithWarning

from .targets import TARGETS

MEGABYTES = 500
LONGEST_MESSAGE = 1000
# What the size checks are told is free, so that a sound job that is merely large is refused too.
SCARCE = SimpleNamespace(available=20_000_000)


class Hang(BaseException):
    """No reader can catch it by accident."""


def trial(target, seed, number, folder, seconds=2):
    """`read`, `refused`, or else the kind of failure and where it was raised. The input stays in `folder`."""
    read = TARGETS[target](random.Random(f"{target} {seed} {number}"), folder)
    try:
        with _confined(seconds):
            read()
    except EcholithError as error:
        return "refused" if len(str(error)) < LONGEST_MESSAGE else f"a long message: {str(error)[-30:]}"
    except (Exception, Hang) as error:
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if _is_ours(frame.filename)] or frames
        said = f" ({error})" if isinstance(error, AssertionError) else ""
        return f"{type(error).__name__} in {Path(ours[-1].filename).name}, {ours[-1].name}{said}"
    return "read"


def _is_ours(filename):
    repository = Path(__file__).parents[2]
    return any(Path(filename).is_relative_to(repository / part) for part in ("scenes", "sim", "datasets"))


def _ring(*_):
    raise Hang


@contextmanager
def _confined(seconds):
    """The alarm counts CPU time, so a busy machine does not set it off."""
    limits, handler = resource.getrlimit(resource.RLIMIT_AS), signal.signal(signal.SIGPROF, _ring)
    with warnings.catch_warnings(), mock.patch.object(psutil, "virtual_memory", lambda: SCARCE):
        warnings.simplefilter("error", RuntimeWarning)
        warnings.simplefilter("error", UserWarning)
        warnings.simplefilter("error", SyntaxWarning)
        warnings.simplefilter("ignore", EcholithWarning)
        resource.setrlimit(
            resource.RLIMIT_AS, (psutil.Process().memory_info().vms + (MEGABYTES << 20), limits[1])
        )
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            signal.signal(signal.SIGPROF, handler)
            resource.setrlimit(resource.RLIMIT_AS, limits)
