"""One scene in several engines: their signals, differences and times."""

import tempfile
import time
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..scenes.disk import FilePath
from ..scenes.errors import EcholithError, EcholithWarning
from ..scenes.files import is_gprmax_input
from ..scenes.scene import Scene
from ..sim.engines import ENGINES, require
from ..sim.running import simulate
from .formats.files import read
from .runs import RunOptions, simulate_file
from .signal_plots import CLIP_PERCENTILE, MAX_LINES


def compare(
    scene: Scene | FilePath, engines: Sequence[str] = (), options: RunOptions | None = None
) -> xr.Dataset:
    """`signal(engine, trace, receiver, time)`, with each engine's `seconds` and `difference` from the first.

    Without `engines`, all are tried, and one that is missing or refuses is left out with a warning.
    The difference is a relative L2 norm, and the seconds include each program's start-up.
    """
    names = list(dict.fromkeys(engines or ENGINES))
    if len(names) == 1:
        names = list(dict.fromkeys(["native", *names]))
    if len(names) == 1:
        raise EcholithError("There is nothing to compare the native engine with. Name gprmax or meep too.")
    for name in engines:
        require(name)
    results, seconds = {}, []
    for name in names:
        began = time.perf_counter()
        try:
            results[name] = _run(scene, replace(options or RunOptions(), engine=name))
            seconds.append(time.perf_counter() - began)
        except EcholithError as error:
            if engines or name == "native":
                raise
            warnings.warn(f"{name} is left out. {error}", EcholithWarning, stacklevel=2)
    if len(results) == 1:
        raise EcholithError("No other engine could run this scene. The warnings say what each needs.")
    first = results[names[0]]
    values = np.array([result.get(first.attrs["component"], result["signal"]) for result in results.values()])
    differences = [np.linalg.norm(signal - values[0]) / (np.linalg.norm(values[0]) or 1) for signal in values]
    variables = {
        "signal": (("engine", *first["signal"].dims), values, first["signal"].attrs),
        "difference": ("engine", differences),
        "seconds": ("engine", seconds, {"units": "s"}),
    }
    return xr.Dataset(variables, first["signal"].coords).assign_coords(engine=list(results))


def _run(scene: Scene | FilePath, options: RunOptions) -> xr.Dataset:
    """A file takes the path of `echolith simulate`, so that gprMax gets its own kind of input unchanged."""
    if isinstance(scene, Scene):
        return simulate(scene, options.threads, options.engine, options.progress)
    with tempfile.TemporaryDirectory(prefix="echolith-") as folder:
        output = Path(folder) / ("signals.h5" if is_gprmax_input(scene) else "signals.nc")
        simulate_file(scene, output, options)
        signals = read(output)
    if signals.attrs["kind"] != "gpr":
        raise EcholithError(f"{scene}: the other engines simulate GPR only. Give a GPR scene.")
    return signals


def comparison_table(comparison: xr.Dataset) -> str:
    rows = zip(*(comparison[name].values for name in ("engine", "seconds", "difference")), strict=True)
    lines = [f"{name:8}{seconds:9.2f} s{difference:14.3%}" for name, seconds, difference in rows]
    return "\n".join([f"{'Engine':8}{'Time':>11}{'Difference':>14}", *lines])


def plot_comparison(comparison: xr.Dataset) -> Figure:
    """The middle trace from each engine, with its difference. A survey also gets radargrams."""
    signal = comparison["signal"]
    many = "trace" if signal.sizes["trace"] > 1 else "receiver"
    signal = signal.isel({"receiver" if many == "trace" else "trace": 0})
    figure = Figure(figsize=(9, 8 if signal.sizes[many] > MAX_LINES else 5), layout="constrained")
    lines, *images = figure.subfigures(1 + (signal.sizes[many] > MAX_LINES), squeeze=False)[:, 0]
    both, apart = lines.subplots(2, sharex=True)
    middle, nanoseconds = signal.isel({many: signal.sizes[many] // 2}).values, signal["time"].values * 1e9
    engines, units = comparison["engine"].values, signal.attrs["units"]
    for index, name in enumerate(engines):
        style = {"color": f"C{index}", "linestyle": ("-", "--", ":")[index]}
        both.plot(
            nanoseconds, middle[index], label=f"{name}, {comparison['seconds'].values[index]:.3g} s", **style
        )
        if index:
            label = f"{name}, {comparison['difference'].values[index]:.2%} over all traces"
            apart.plot(nanoseconds, middle[index] - middle[0], label=label, **style)
    both.set(ylabel=f"Signal ({units})", title=f"{many.capitalize()} {signal.sizes[many] // 2 + 1}")
    apart.set(xlabel="Time (ns)", ylabel=f"Minus {engines[0]} ({units})")
    for axes in (both, apart):
        axes.legend(fontsize="small", loc="upper right")
        axes.margins(x=0)
        axes.grid(alpha=0.3)
    for part in images:
        _draw_radargrams(part.subplots(1, len(engines), sharey=True), signal, many)
    return figure


def _draw_radargrams(panels: Sequence[Axes], signal: xr.DataArray, many: str) -> None:
    """The first engine's, and each difference from it on a scale ten times finer."""
    values, engines = signal.values, signal["engine"].values
    limit = float(np.percentile(np.abs(values[0]), CLIP_PERCENTILE)) / 3 or 1.0
    extent = (0.5, signal.sizes[many] + 0.5, float(signal["time"][-1]) * 1e9, 0.0)
    for index, axes in enumerate(panels):
        image = 10 * (values[index] - values[0]) if index else values[0]
        axes.imshow(image.T, extent=extent, aspect="auto", cmap="gray", vmin=-limit, vmax=limit)
        title = f"10 \N{MULTIPLICATION SIGN} ({engines[index]} - {engines[0]})" if index else engines[0]
        axes.set(xlabel=many.capitalize(), title=title)
    panels[0].set_ylabel("Time (ns)")
