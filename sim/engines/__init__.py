"""Run a scene in gprMax or Meep. Both are GPL, so each runs as a separate program."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Protocol

from ...scenes.errors import EcholithError

if TYPE_CHECKING:
    from pathlib import Path

    from ...scenes.scene import Scene
    from ..recording import Recording
    from .layout import Layout, Outcome

ENGINES = ("native", "gprmax", "meep")


class Program(Protocol):
    """What the module of each engine offers."""

    def require(self) -> None: ...

    def refuse(self, layout: Layout) -> None: ...

    def run(self, layout: Layout, folder: Path, threads: int) -> Outcome: ...


def program(engine: str) -> Program:
    if engine not in ENGINES[1:]:
        from ...scenes.model import suggest  # Late, as `--help` reads ENGINES.

        raise EcholithError(f"There is no engine named {engine!r}. {suggest(engine, ENGINES)}")
    return import_module(f".{engine}", __package__)


def require(engine: str) -> None:
    """Refuse an engine that is not installed, saying how to install it."""
    if engine != "native":
        program(engine).require()


def record(scene: Scene, engine: str, threads: int) -> Recording:
    """The fields that another program computes, in the native engine's units and at its sample times."""
    from .running import run_scene

    return run_scene(scene, engine, threads)[0]
