"""Draw whatever a path holds, in the form that the output's suffix names."""

from pathlib import Path
from typing import TYPE_CHECKING

from .. import datasets, scenes, sim
from ..scenes.disk import FilePath, check_writable
from ..scenes.errors import EcholithError
from ..scenes.model import suggest
from ..scenes.plots import PICTURE_SUFFIXES, save_figure
from .previews import is_recipe, plot_recipe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SCENE_SUFFIXES = ("", ".yaml", ".yml", ".json", ".in")
SUFFIXES = (*PICTURE_SUFFIXES, ".gif", ".vtkhdf")


def plot(
    source: FilePath,
    output: FilePath,
    trace: int | None = None,
    overwrite: bool = False,
    component: str | None = None,
) -> None:
    """Write a picture of a scene, recipe, signals or corpus; a .gif of the wave; or a .vtkhdf for ParaView.

    A scene's wave is simulated first. `trace`, counted from 0, picks the shot whose wave is shown.
    `component` picks one of stored signals, such as Hx.
    """
    source, suffix = Path(source), Path(output).suffix.lower()
    if suffix not in SUFFIXES:
        raise EcholithError(f"{output}: unknown suffix. End the name in one of {', '.join(SUFFIXES)}.")
    check_writable(output, overwrite)
    if (source / "report.html").is_file():
        raise EcholithError(f"{source} has its pictures in {source / 'report.html'}. Open that in a browser.")
    if component:
        save_figure(_plot_component(source, component), output, overwrite)
    elif is_recipe(source):
        save_figure(plot_recipe(source), output, overwrite)
    elif source.suffix.lower() in SCENE_SUFFIXES and not source.is_dir():
        with scenes.opened(source) as scene:
            _plot_scene(scene, Path(output), trace, overwrite)
    elif suffix == ".gif":
        signals = datasets.read(source)
        if "chirp" in signals.dims:
            datasets.animate_frames(signals, output, overwrite)
        else:
            sim.animate(signals, output, trace, overwrite)
    elif suffix == ".vtkhdf":
        sim.export_snapshots(datasets.read(source), output, trace, overwrite)
    elif datasets.is_corpus(source):
        save_figure(datasets.plot_corpus(source), output, overwrite)
    else:
        save_figure(datasets.plot_signals(datasets.read(source)), output, overwrite)


def _plot_component(source: Path, component: str) -> "Figure":
    signals = datasets.read(source)
    main = str(signals.attrs.get("component", "signal"))
    names = {main: "signal"} | {str(name): str(name) for name in signals if "time" in signals[name].dims}
    for name, variable in names.items():
        if name.casefold() == component.casefold():
            return datasets.plot_signals(signals, variable)
    raise EcholithError(f"{source} has no component {component!r}. {suggest(component, names)}")


def _plot_scene(
    scene: "scenes.Scene | scenes.FmcwScene", output: Path, trace: int | None, overwrite: bool
) -> None:
    suffix = output.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        save_figure(scenes.plot_scene(scene), output, overwrite)
    elif not isinstance(scene, scenes.Scene):
        if suffix != ".gif":
            raise EcholithError(
                f"{output}: only GPR scenes have a grid to show. End the name in .png or .gif."
            )
        datasets.animate_frames(sim.simulate(scene), output, overwrite)
    elif suffix == ".gif":
        sim.animate(sim.simulate(sim.filmed(scene, trace)), output, overwrite=overwrite)
    else:
        sim.export_geometry(scene, output, overwrite=overwrite)
