"""Deconvolution: of random traces, of simulated thin layers, and of the FHWA slab."""

import argparse
import tempfile
from functools import partial
from itertools import product
from pathlib import Path
from time import process_time

import numpy as np
import xarray as xr
from fhwa_slab import FILE, find_bars
from matplotlib.figure import Figure
from scipy.signal import find_peaks, peak_widths
from timing import print_table

from echolith import datasets, scenes, sim
from echolith.datasets.deconvolution import plain, problem
from echolith.datasets.labels.envelopes import envelope
from echolith.datasets.processing.interpolation import advance
from echolith.scenes.constants import LIGHT_SPEED

NETWORKS = {"ista": datasets.UnrolledIsta, "hqs": datasets.UnrolledHalfQuadratic}
NAMES = {None: "Not sharpened", "plain": "Plain", "ista": "Unrolled ISTA", "hqs": "Unrolled half-quadratic"}
PLAIN = {
    "ISTA": [partial(plain.ista, step=step) for step in (1.0, 1.5, 1.95)],
    "FISTA": [partial(plain.ista, step=step, fast=True) for step in (1.0, 1.3)],
    "Half-quadratic": [
        partial(plain.half_quadratic, couplings=(first, first * growth))
        for first, growth in product((0.001, 0.003, 0.01, 0.03), (3, 10, 100))
    ],
}
VALIDATION, TEST = 99, 1000  # seeds
THICKNESSES = (0.15, 0.25, 0.35, 0.5, 0.7)  # edges of the bins, as times through a layer in periods
WITHIN = 0.2
FREQUENCY, COVER, HOST, HISS = 1e9, 0.3, 6.0, 0.005  # the last of the direct wave's peak


def compare(wavelet: datasets.Wavelet, folder: Path, quick: bool) -> dict[str, tuple[float, float, float]]:
    """Each method's test error, its seconds for the test, and those of its training. Saves the networks."""
    validation = problem.random_examples(wavelet, 8 if quick else 192, seed=VALIDATION)
    test = problem.random_examples(wavelet, 50 if quick else 1000, seed=TEST)
    spectrum = wavelet.spectrum(problem.LENGTH)

    def score(solver: problem.Solver, examples: problem.Examples) -> tuple[float, float]:
        began = process_time()
        found = problem.drawn(solver(examples.traces), wavelet)
        return examples.error(found), process_time() - began

    def solve(method: partial, iterations: int, penalty: float, traces: np.ndarray) -> np.ndarray:
        return method(traces, spectrum, penalty * problem.level(traces), iterations)

    results = {}
    for (name, methods), iterations in product(PLAIN.items(), (10, 100)):
        settings = product(methods, problem.PENALTIES[:: 4 if quick else 1].tolist())
        solvers = [partial(solve, method, iterations, penalty) for method, penalty in settings]
        best = min(solvers, key=lambda solver: score(solver, validation)[0])
        print(f"{name}, {iterations} iterations: chose {best.args[0].keywords}, penalty {best.args[2]:.3g}")
        results[f"{name}, {iterations} iterations"] = (*score(best, test), 0.0)
    for method, kind in NETWORKS.items():
        began = process_time()
        network = kind(wavelet).fit(steps=5 if quick else None)
        training = process_time() - began
        network.save(folder / method, overwrite=True)
        results[f"{NAMES[method]}, 10 layers"] = (*score(network.solve, test), training)
    return results


def sharpened(survey: xr.Dataset, wavelet: datasets.Wavelet, folder: Path) -> dict[str, xr.DataArray]:
    versions = {None: survey, "plain": datasets.sharpen(survey, pulse=wavelet)}
    versions |= {method: datasets.sharpen(survey, folder / method) for method in NETWORKS}
    return {NAMES[method]: version.signal.isel(receiver=0) for method, version in versions.items()}


def simulated_layers(count: int) -> tuple[xr.Dataset, np.ndarray, np.ndarray]:
    """1D FDTD traces of one buried layer each; the seconds through it and back; and its echoes' signs."""
    generator, traces, signs = np.random.default_rng(TEST), [], []
    delays = np.linspace(THICKNESSES[0], THICKNESSES[-1], count + 2)[1:-1] / FREQUENCY
    for delay in delays:
        steps = generator.choice([-1, 1], 2)
        inside, below = HOST * np.cumprod(generator.uniform(1.5, 2.2, 2) ** steps)
        thickness = delay * LIGHT_SPEED / (2 * np.sqrt(inside))
        layers = ((HOST, COVER), (inside, thickness), (below, None))
        scene = scenes.Scene(
            dimensions=1,
            ground=[{"material": {"permittivity": value}, "thickness": size} for value, size in layers],
            antenna={"frequency": FREQUENCY},
            record={"window": 10e-9, "samples": 512},
        )
        traces.append(sim.simulate(scene)[["signal"]])
        signs.append(-steps)
    survey = xr.concat(traces, "trace", coords="minimal", compat="override")
    direct = survey.signal.values.flat[np.abs(survey.signal.values).argmax()]
    survey["signal"] = survey.signal / direct + generator.normal(0, HISS, survey.signal.shape)
    return survey, delays, np.array(signs)


def doubled(bars: xr.Dataset, period: float, count: int) -> tuple[xr.Dataset, np.ndarray, np.ndarray]:
    """Measured traces over the bars, each with a weaker and later copy of itself. Returns as above."""
    generator = np.random.default_rng(TEST)
    survey = bars.isel(trace=np.arange(count) % bars.sizes["trace"])
    delays = period * np.linspace(THICKNESSES[0], THICKNESSES[-1], count + 2)[1:-1]
    sizes = generator.choice([-1, 1], count) * generator.uniform(0.6, 1, count)
    copies = advance(survey.signal.values, -delays[:, None] / float(survey.time[1] - survey.time[0]))
    survey["signal"] = survey.signal + sizes[:, None, None] * copies
    return survey, delays, np.stack([np.ones(count), np.sign(sizes)], 1)


def picked_delay(trace: np.ndarray, time: np.ndarray, signs: np.ndarray) -> float:
    """From the strongest peak of one sign to that of the other, or between the two strongest of one."""
    if signs[0] != signs[1]:
        return time[np.argmax(signs[1] * trace)] - time[np.argmax(signs[0] * trace)]
    peaks, _ = find_peaks(signs[0] * trace)
    return np.ptp(time[peaks[np.argsort(signs[0] * trace[peaks])[-2:]]])


def print_separation(
    versions: dict[str, xr.DataArray], delays: np.ndarray, signs: np.ndarray, period: float, window: slice
) -> None:
    bins, rows = np.digitize(delays / period, THICKNESSES[1:-1]), []
    for name, traces in versions.items():
        part = traces.sel(time=window)
        picks = [
            picked_delay(row, part.time.values, each) for row, each in zip(part.values, signs, strict=True)
        ]
        right = np.abs(picks / delays - 1) < WITHIN
        rows.append(
            (name, *(f"{right[bins == each].mean():.0%}" for each in np.unique(bins)), f"{right.mean():.0%}")
        )
    spans = (f"{THICKNESSES[each]} to {THICKNESSES[each + 1]}" for each in np.unique(bins))
    print_table((f"Thickness within {WITHIN:.0%}, of {len(delays)} layers", *spans, "All"), rows)


def draw_layers(
    versions: dict[str, xr.DataArray], delays: np.ndarray, signs: np.ndarray, top: float
) -> Figure:
    figure = Figure(figsize=(8.4, 2.5), layout="constrained")
    alike = signs[:, 0] == signs[:, 1]
    for axes, (name, traces) in zip(figure.subplots(1, 4, sharey=True), versions.items(), strict=True):
        image = (traces.values * signs[:, :1])[alike]
        axes.pcolormesh(
            1e9 * delays[alike], 1e9 * (traces.time - top), image.T, cmap="RdBu_r", clim=(-0.2, 0.2)
        )
        axes.plot(1e9 * delays, np.stack([0 * delays, 1e9 * delays], 1), "k:", linewidth=0.8)
        axes.set(xlim=1e9 * delays[[0, -1]], ylim=(1.3, -0.7), ylabel="Time after its top (ns)")
        axes.set_title(name, fontsize="medium")
        axes.label_outer()
    figure.supxlabel("Time through the layer and back (ns)", fontsize="medium")
    return figure


def draw_slab(versions: dict[str, xr.DataArray], trace: int) -> Figure:
    figure = Figure(figsize=(7.8, 4.6), layout="constrained")
    panels = figure.subplots(4, 2, sharex="col", sharey=True, width_ratios=(6, 1))
    limit = 0.8 * float(abs(versions[NAMES[None]]).max())
    for (wide, narrow), (name, scan) in zip(panels, versions.items(), strict=True):
        time = 1e9 * scan.time.values
        extent = (scan.x.values[0], scan.x.values[-1], time[-1], time[0])
        wide.imshow(scan.T, cmap="gray", extent=extent, aspect="auto", clim=(-limit, limit))
        wide.set(title=name, ylim=(3, 0.3), ylabel="Time (ns)")
        narrow.plot(scan[trace], time, color="black", linewidth=1)
    panels[0, 1].set_title(f"At {scan.x.values[trace]:.2f} m")
    wide.set_xlabel("x (m)")
    narrow.set_xlabel("Counts")
    return figure


def slab(file: Path, folder: Path, count: int, quick: bool) -> tuple[dict, Figure]:
    raw = datasets.read(file)
    survey = datasets.remove_background(datasets.dewow(datasets.time_zero(raw)))
    wavelet = datasets.find_wavelet(survey)
    results = compare(wavelet, folder, quick)
    over = np.abs(survey.x.values[:, None] - find_bars(raw)).argmin(0)
    versions, window, rows = sharpened(survey, wavelet, folder), slice(0.7e-9, 2.3e-9), []
    for name, scan in versions.items():
        echoes = scan.isel(trace=over).sel(time=window)
        lobes = [peak_widths(echo, [echo.argmax()], 0.5)[0][0] for echo in echoes.values.clip(0)]
        lengths = (envelope(echoes.values) > envelope(echoes.values).max(1, keepdims=True) / 2).sum(1)
        step, sides = 1e9 * float(scan.time[1]), -echoes.min("time") / echoes.max("time")
        moved = abs(echoes.idxmax("time") - versions[NAMES[None]][over].sel(time=window).idxmax("time"))
        cells = (np.median(lobes) * step, np.median(lengths) * step, sides.median(), 1e9 * moved.median())
        rows.append((name, *(f"{float(cell):.2f}" for cell in cells)))
    print(f"The FHWA slab, whose pulse has a period of {1e9 * wavelet.period:.2f} ns:")
    print_table(
        (f"Median of {len(over)} bars", "Lobe (ns)", "Envelope (ns)", "Side lobe", "Moved (ns)"), rows
    )
    pairs, delays, signs = doubled(survey.isel(trace=over), wavelet.period, count)
    print_separation(sharpened(pairs, wavelet, folder), delays, signs, wavelet.period, window)
    return results, draw_slab(versions, over[9])


def run(options: argparse.Namespace) -> dict[str, Figure]:
    count = 8 if options.quick else 220
    survey, delays, signs = simulated_layers(count)
    wavelet = datasets.find_wavelet(survey)
    top = float(survey.signal[0, 0].idxmax("time")) + 2 * COVER * np.sqrt(HOST) / LIGHT_SPEED
    with tempfile.TemporaryDirectory() as name:
        results = {"Ricker": compare(wavelet, Path(name), options.quick)}
        versions = sharpened(survey, wavelet, Path(name))
        print("Simulated layers:")
        print_separation(versions, delays, signs, 1 / FREQUENCY, slice(top - 0.6e-9, top + 1.3e-9))
        figures = {"thin_layers": draw_layers(versions, delays, signs, top)}
        if options.data:
            results["FHWA"], figures["sharpened_slab"] = slab(
                options.data / FILE, Path(name), count, options.quick
            )
        else:
            print("Give --data or set ECHOLITH_DATA for the FHWA slab.\n")
    print_table(
        ("Method", *(f"Error, {pulse} pulse" for pulse in results), "1000 traces (s)", "Training (s)"),
        [
            (name, *(f"{each[name][0]:.3f}" for each in results.values()), f"{took:.2f}", f"{training:.0f}")
            for name, (_, took, training) in results["Ricker"].items()
        ],
    )
    return figures
