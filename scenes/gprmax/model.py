"""An input file as a scene."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import Any

from ..bodies import Body
from ..disk import FilePath
from ..errors import EcholithError, FieldError
from ..model import Key
from ..scene import Scene
from ..settings import Grid
from ..surveys import Rig, check_size
from .fractals import Fractals
from .frame import Frame
from .lines import QUOTES, Commands, Line
from .materials import BUILT_IN, Materials
from .script import Script
from .shapes import Shapes
from .stations import Stations
from .study import read_cases
from .views import VIEWS, read_view
from .voxels import read_voxels


class InputModel:
    """The `scene` of an input file for some traces, and the `folder` in which the file wants its results."""

    def __init__(self, commands: Commands, traces: int | None = None, first: int = 1) -> None:
        self.path = commands.path
        output, title = commands.single("output_dir"), commands.single("title")
        self.folder = self.path.parent / (_folder(output) if output else "")
        frame, window = Frame(commands), commands.required("time_window")
        self._lines: dict[tuple[Key, ...], Line] = {
            ("record",): window,
            ("grid",): commands.required("dx_dy_dz"),
        }
        if terms := commands.named("pml_cfs"):
            self._lines["grid", "lattice", "absorber"] = terms[0]
        with self.blamed():
            survey = self._survey(commands, frame, traces, first)
            check_size(survey, None)
        targets = self._targets(commands, frame)
        views = self._each(
            ("grid", "lattice", "views"), commands.named(*VIEWS), partial(read_view, frame=frame)
        )
        with self.blamed():
            self.scene = Scene(
                title=title.text if title else "",
                dimensions=len(frame.lattice.varying),
                above=BUILT_IN["free_space"],
                targets=targets,
                survey=survey,
                record=frame.record(window),
                grid=Grid(lattice=frame.lattice.replace(views=views)),
            )

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name the file and the line in a fault of the scene that is raised inside."""
        try:
            yield
        except FieldError as error:
            for length in range(len(error.field), 0, -1):
                if line := self._lines.get(error.field[:length]):
                    raise line.fault(error.problem) from None
            raise EcholithError(f"{self.path}: {error}") from None

    def _each(self, field: tuple[Key, ...], lines: Sequence[Line], build: Callable[[Line], Any]) -> list[Any]:
        parts = []
        for index, line in enumerate(lines):
            self._lines[*field, index] = line
            with line.blamed():
                parts.append(build(line))
        return parts

    def _targets(self, commands: Commands, frame: Frame) -> list[Body]:
        materials = Materials(commands)
        builders: dict[str, Callable[[Line], Body]] = {
            **Shapes(frame, materials).builders,
            "fractal_box": Fractals(commands, frame, materials).box,
            "geometry_objects_read": partial(read_voxels, frame=frame),
        }
        return self._each(("targets",), commands.named(*builders), lambda line: builders[line.name](line))

    def _survey(self, commands: Commands, frame: Frame, traces: int | None, first: int) -> Rig:
        stations = Stations(commands, frame)
        settings: dict[str, Any] = {"traces": traces or 1, "skip": first - 1}
        for kind, placed, steps in (
            ("source", stations.sources, commands.single("src_steps")),
            ("receiver", stations.receivers, commands.single("rx_steps")),
        ):
            settings |= {f"{kind}s": [station for _, station in placed], f"{kind}_step": stations.step(steps)}
            self._lines |= {("survey", f"{kind}s", index): line for index, (line, _) in enumerate(placed)}
            self._lines |= {(f"{kind}_step",): steps} if steps else {}
        if study := commands.single("study"):
            if any(settings["source_step"] + settings["receiver_step"]):
                raise study.fault("its table places the antennas. Remove #src_steps and #rx_steps.")
            self._lines[("traces",)] = study
            settings["cases"] = read_cases(study, frame, stations)
            settings["traces"] = traces or max(len(settings["cases"]) - first + 1, 1)
        return Rig(**settings)


def _folder(line: Line) -> str:
    written = PureWindowsPath(line.text.strip(QUOTES))
    if written.drive and not Path(line.text).is_absolute():
        line.warn("that drive is not on this machine, so results go beside the model. Change it, or use -o.")
        return ""
    return written.as_posix()


def read_model(path: FilePath, traces: int | None = None, first: int = 1) -> InputModel:
    """Read a file that has no #python block, for `traces` traces from number `first`."""
    return InputModel(Commands(Path(path)), traces, first)


def read_models(
    path: FilePath, traces: int | None = None, first: int = 1, allow_python: bool = False, fixed: bool = False
) -> list[InputModel]:
    """One model for the whole scan, or one for each trace if #python blocks make them differ.

    With `fixed`, the blocks are run only for the first trace.
    """
    path, numbers = Path(path), range(first, first + (traces or 1))

    def expanded(trace: int) -> Commands:
        return Commands(path, Script(path, trace, len(numbers)) if allow_python else None)

    start = expanded(first)
    others = [expanded(trace) for trace in numbers[1:]] if start.script and not fixed else []
    if all(commands.lines == start.lines for commands in others):
        return [InputModel(start, traces, first)]
    models = [
        InputModel(commands, 1, trace) for trace, commands in zip(numbers, [start, *others], strict=True)
    ]
    if start.script and any(model.scene.targets != models[0].scene.targets for model in models):
        start.script.warn(
            "the geometry varies from trace to trace, so the result is not a scan of one scene. "
            "Add --geometry-fixed to keep the first."
        )
    return models
