"""From a survey to a model: the choice of method, and the folder that keeps the result."""

import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
import xarray as xr

from .. import datasets, guidance, scenes
from ..datasets.formats.boreholes import is_panel
from ..datasets.threads import one_thread
from ..scenes.disk import FilePath
from ..scenes.errors import EcholithError
from ..scenes.progress import progress_bar
from ..scenes.scene import Scene
from ..sim.devices import OR_CPU, gpu_number
from .folder import check_folder, unfinished, write_result
from .gathers import Gathers, gather
from .grid_fit import fit_grid
from .journal import Journal
from .parameters import free_parameters
from .results import Inversion
from .scattering import fit_scattering
from .scene_fit import fit_scene, wavelength_in
from .settings import Hardware, Settings
from .starts import grid_start

if TYPE_CHECKING:
    from .prior import Prior

GRID_SHOTS, SCENE_SHOTS, SPARE_SHOTS = 48, 24, 12
OVERFITTED, GOOD_FIT = 3, 0.05  # held-out over fitted misfit, and one that is small whatever that ratio


def invert(
    data: xr.Dataset | FilePath,
    out: FilePath | None = None,
    *,
    start: Scene | FilePath | None = None,
    prior: "Prior | FilePath | None" = None,
    overwrite: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    progress: bool = False,
    **options: Any,
) -> Inversion:
    """Find the permittivity that explains `data`. `options` are the fields of `Settings`.

    With `out`, the result and its report are written to that folder, and the same call resumes if it
    is interrupted. `prior` is a trained run, or the subsets that `explain` exported from it.
    `device` is `cpu`, `cuda` or `cuda:N`.
    """
    settings, hardware = Settings(**options), Hardware(threads, device)
    if gpu_number(device) is not None and not torch.cuda.is_available():
        raise EcholithError(f"This build of torch has no CUDA. Install one that has, {OR_CPU}")
    if out is not None:
        check_folder(Path(out), overwrite)
    if not isinstance(data, xr.Dataset):
        data = read_data(data)
    scene = start if start is None or isinstance(start, Scene) else scenes.load(start)
    if not (scene is None or isinstance(scene, Scene)):
        raise EcholithError(f"{start} is an FMCW scene. Start from a GPR scene.")
    name = str(data.attrs.get("source_file", "the data"))

    # The solver has its own threads, and those of torch and BLAS would spin against them.
    with one_thread(), torch.enable_grad():
        learned = None
        if prior is not None:
            from .prior import load_prior

            learned = load_prior(prior, progress)
        identity, home = _identity(data, settings, scene, learned), None if out is None else Path(out)
        with unfinished(home, identity, overwrite) as folder, _progress(progress) as tick:
            journal = Journal(folder, tick)
            try:
                result = _solve(data, scene, learned, settings, journal, hardware)
            except EcholithError as error:
                raise EcholithError(f"{name}: {error}") from None
            notes = (*result.notes, *_warnings(result))
            if journal.resumed:
                notes = (*notes, "It was resumed after an interruption.")
            result = replace(result, notes=notes, solver_calls=journal.calls)
            result.model.attrs |= {"source_file": name, "settings": settings.model_dump_json()}
            if result.scene:
                result.model.attrs["scene"] = result.scene.model_dump_json()
            if out is not None:
                write_result(result, Path(out), overwrite)
    return result


def read_data(path: FilePath, format: str | None = None, boreholes: tuple[Any, ...] = ()) -> xr.Dataset:
    """As `datasets.read`, but also a crosshole panel, given its `boreholes`, and exported subsets."""
    path = Path(path)
    if boreholes:
        data = datasets.read_panel(path, *boreholes)
    elif is_panel(path):
        raise EcholithError(
            f"{path} is a crosshole panel, and its files do not say how far apart the holes are. "
            "Give --separation."
        )
    elif path.suffix.lower() == ".txt" and not format and path.exists():
        raise EcholithError(f"{path}: name its format. For an Institut Fresnel file, give --format fresnel.")
    elif datasets.is_corpus(path):
        raise EcholithError(f"{path} is a corpus. Give one survey, or the subsets that `explain` exports.")
    elif path.suffix.lower() == ".nc" and _holds_subsets(path):
        data = guidance.open_subsets(path)
    else:
        data = datasets.read(path, format)
    return data.assign_attrs({"source_file": path.name} | data.attrs)


def _holds_subsets(path: Path) -> bool:
    try:
        with xr.open_dataset(path.absolute(), engine="h5netcdf", decode_times=False) as stored:
            return "subset" in stored.variables
    except (OSError, ValueError):
        return False


def _solve(
    data: xr.Dataset,
    start: Scene | None,
    prior: "Prior | None",
    settings: Settings,
    journal: Journal,
    hardware: Hardware,
) -> Inversion:
    if "element" in data.dims:
        if prior is None:
            raise EcholithError("subsets need the run that they came from. Give it with --prior.")
        note = "Subsets hold no waveforms, so these are the profiles that they give, with no fit."
        return Inversion(prior.of_exported(data), xr.Dataset(), {"result": {}}, (note,))
    if "frequency" in data.dims:
        if start or prior or settings.free or settings.model == "scene":
            raise EcholithError(
                "frequency-domain data are inverted on a grid, from empty space. Give no start."
            )
        if hardware.device != "cpu":
            raise EcholithError("frequency-domain data are inverted on the CPU only. Leave out --device.")
        return fit_scattering(data, settings, journal)

    gathers = gather(data, start, settings)
    if prior and gathers.crosshole:
        raise EcholithError("a network's subsets describe surface traces. Leave out --prior for boreholes.")
    section, beliefs = prior.of_survey(data) if prior else (None, None)
    if _fits_scene(gathers, start, prior, settings):
        scene = start or (prior.likely_scene(data) if prior else None)
        if scene is None:
            raise EcholithError(
                "fitting a scene needs a start. Give it with --start; `calibrate --bars` writes one."
            )
        wavelength = wavelength_in(scene, gathers.frequency)
        parameters = free_parameters(scene, settings.free, settings.bounds, wavelength)
        if not start and not settings.free:
            parameters = [each for each in parameters if each.name.startswith("ground")]
        if prior and beliefs:
            parameters = prior.informed(scene, parameters, beliefs[gathers.numbers])
        chosen = gathers.chosen(settings.shots or SCENE_SHOTS, settings.hold_out, SPARE_SHOTS)
        result, notes = fit_scene(chosen, scene, parameters, settings, journal, hardware), []
    else:
        line = section
        if section is not None and "y" in section.dims:
            line = section.sel(y=gathers.sources[0, 1], method="nearest", drop=True)
        chosen = gathers.chosen(settings.shots or GRID_SHOTS, settings.hold_out, SPARE_SHOTS)
        waves, media, origin = grid_start(
            chosen, start, line, data.attrs.get("permittivity"), settings, hardware
        )
        result, notes = fit_grid(waves, media, settings, journal, line), [f"The start is {origin}."]
    if chosen.fitted < len(gathers.signal) and (
        len(chosen.signal) < len(gathers.signal) or not settings.hold_out
    ):
        notes.append(f"{chosen.fitted} of the {len(gathers.signal)} shots are fitted. --shots asks for more.")
    return replace(result, notes=(*gathers.notes, *notes), prior=section)


def _fits_scene(gathers: Gathers, start: Scene | None, prior: "Prior | None", settings: Settings) -> bool:
    if settings.model or settings.free:
        return settings.model != "grid"
    if start:
        return not gathers.crosshole and bool(start.targets or len(start.ground) > 1)
    return bool(prior and prior.named and len(gathers.signal) == 1)


def _warnings(result: Inversion) -> Iterator[str]:
    after = result.misfits["result"]
    if after.get("fitted", 0) > 0.5:
        yield "Over half of the signal is unexplained. Do not trust this model; check the start and geometry."
    if "held_out" in after and after["held_out"] > result.misfits["start"]["held_out"]:
        yield "The held-out shots fit worse than at the start, so the model is overfitted."
    elif after.get("held_out", 0) > max(OVERFITTED * after.get("fitted", 0), GOOD_FIT):
        yield (
            "The held-out shots fit far worse than the others, so much of this model's detail is false. Fit "
            "more with --shots, or fit a scene: for bars, `echolith calibrate --bars` writes a start."
        )


def _identity(data: xr.Dataset, settings: Settings, scene: Scene | None, prior: "Prior | None") -> str:
    digest = hashlib.sha256(
        f"{settings!r} {scene and scene.model_dump_json()} {prior and prior.digest}".encode()
    )
    digest.update(
        repr([data.attrs.get(name) for name in ("scene", "permittivity", "antenna_offset")]).encode()
    )
    for name in sorted(data.variables, key=str):
        if data[name].dtype.kind in "iuf":
            digest.update(np.ascontiguousarray(data[name].values).data)
    return digest.hexdigest()


@contextmanager
def _progress(shown: bool) -> Iterator[Callable[[str], None]]:
    layout = "{n} simulations in {elapsed}, now: {desc}"
    with progress_bar(shown, bar_format=layout) as bar:

        def tick(stage: str) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update()

        yield tick
