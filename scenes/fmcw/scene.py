"""An FMCW scene."""

import math
from itertools import combinations
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, ValidationInfo

from ..disk import find_path
from ..errors import EcholithError, FieldError
from ..model import Model
from ..scene import Omission, Scene
from ..units import Count, Whole
from .hardware import Hardware
from .people import Person, Reflector
from .quantities import Loss
from .radar import AnyRadar, scene_folder
from .room import Room

MAX_PEOPLE = 100
MAX_REFLECTORS = 10_000
MAX_SECONDS = 86_400
MOUNT_HEIGHT = 1.5
BODY_WIDTH = 0.3


class Frames(Model):
    """By default one frame is recorded, or one for each trace of an `fdtd` scene."""

    frames: Annotated[Count, Field(le=10_000_000)] | None = None


def _fdtd(source: Any, info: ValidationInfo) -> Any:
    """A GPR scene is written in place, or named by its file or as a built-in one."""
    if not isinstance(source, str):
        return source
    from ..documents import Document
    from ..files import examples, load

    path = examples().get(source, find_path(scene_folder(info), source))
    try:
        if path.suffix.lower() != ".in" and Document(path).data.get("kind") == "fmcw":
            raise EcholithError(f"{source} is an FMCW scene. Name a GPR scene.")
        return load(path)
    except EcholithError as error:
        raise FieldError((), str(error)) from None


class FmcwScene(Model):
    """A radar that watches `people` and `reflectors`, in a `room` or in the open; or one that surveys `fdtd`.

    Someone who stands in the way of a ray weakens it by `shadow_loss`. `without` lists what is left
    out of the simulation, while everyone still moves as in the whole scene.
    """

    version: Literal[1] = 1
    kind: Literal["fmcw"] = "fmcw"
    title: str = ""
    radar: AnyRadar
    room: Room | None = None
    people: Annotated[tuple[Person, ...], Field(max_length=MAX_PEOPLE)] = ()
    reflectors: Annotated[tuple[Reflector, ...], Field(max_length=MAX_REFLECTORS)] = ()
    fdtd: Annotated[Scene | None, BeforeValidator(_fdtd, json_schema_input_type=str | Scene | None)] = None
    shadow_loss: Loss = 12.0
    record: Frames = Frames()
    seed: Whole = 0
    without: tuple[Omission, ...] = ()

    def model_post_init(self, _: Any) -> None:
        if self.fdtd:
            self._check_fdtd(self.fdtd)
        if self.room:
            self._check_room(self.room)
        if self.people and self.duration > MAX_SECONDS:
            raise FieldError(
                ("record", "frames"), "people are followed for a day at most. Record fewer frames."
            )
        starts = [(index, person.start) for index, person in enumerate(self.people) if person.start]
        for (first, here), (second, there) in combinations(starts, 2):
            if math.dist(here, there) < BODY_WIDTH:
                raise FieldError(
                    ("people", second, "position"),
                    f"people[{first}] is already there. Keep them {BODY_WIDTH} m apart or more.",
                )

    def _check_room(self, room: Room) -> None:
        room.check_inside(self.mount.tolist(), ("radar", "position"))
        for index, person in enumerate(self.people):
            room.check_inside((0, 0, person.height), ("people", index, "height"))
            if person.position:
                room.check_inside(person.position, ("people", index, "position"))
            for place, point in enumerate(person.path):
                room.check_inside(point, ("people", index, "path", place))
        for index, reflector in enumerate(self.reflectors):
            target = self.mount + reflector.range * self.bearing(reflector)
            room.check_inside(target.round(9).tolist(), ("reflectors", index, "range"))

    def _check_fdtd(self, ground: Scene) -> None:
        for name in ("room", "people", "reflectors"):
            if getattr(self, name):
                raise FieldError(
                    (name,), "the fdtd scene holds all that the radar sees. Remove one of the two."
                )
        if self.radar.channels > 1:
            raise FieldError(
                ("radar",),
                "the fdtd scene has its own antennas. Use one channel, as the preset ground_sweep has.",
            )
        if ground.traces > 1 and self.frames != ground.traces:
            raise FieldError(("record", "frames"), "each trace of the fdtd scene is one frame. Remove it.")
        if ground.antenna and ground.antenna.bowtie:
            raise FieldError(("fdtd",), "a sweep is sent by a point dipole. Remove antenna.bowtie.")
        sources = ground.shot(0).sources
        if len(sources) != 1 or sources[0].feed != "dipole":
            raise FieldError(
                ("fdtd",), "a sweep is sent by one electric dipole. Give one source, with feed: dipole."
            )

    @property
    def frames(self) -> int:
        return self.record.frames or (self.fdtd.traces if self.fdtd else 1)

    @property
    def duration(self) -> float:
        return self.frames * self.radar.frame_interval

    @property
    def mount(self) -> NDArray[np.float64]:
        """Where the radar is: by default in the middle of the wall y = 0, or over the origin."""
        if self.radar.position:
            return np.array(self.radar.position)
        width, _, height = self.room.size if self.room else (0, 0, math.inf)
        return np.array([width / 2, 0, min(MOUNT_HEIGHT, height / 2 + 0.5, height)])

    @property
    def axes(self) -> NDArray[np.float64]:
        """The radar's right, boresight and up, as rows."""
        heading, tilt = self.radar.heading, self.radar.tilt
        right = np.array([math.cos(heading), -math.sin(heading), 0])
        boresight = _direction(heading, tilt)
        return np.array([right, boresight, _direction(heading, tilt + math.pi / 2)])

    def bearing(self, reflector: Reflector) -> NDArray[np.float64]:
        """The unit vector from the radar to a reflector."""
        return _direction(reflector.azimuth, reflector.elevation) @ self.axes

    def ideal(self) -> Self:
        """Only the direct, unshadowed echoes of the people and reflectors, through faultless hardware."""
        return self.model_copy(update={"without": tuple(sorted({*self.without, "imperfections"}))})

    def background(self) -> Self:
        """The scene without its people and reflectors, or without the targets of its `fdtd` scene."""
        return self.model_copy(update={"without": tuple(sorted({*self.without, "targets"}))})

    def active_hardware(self) -> Hardware:
        return self.radar.hardware.ideal() if "imperfections" in self.without else self.radar.hardware

    def active_room(self) -> Room | None:
        return None if "imperfections" in self.without else self.room


def _direction(azimuth: float, elevation: float) -> NDArray[np.float64]:
    level = math.cos(elevation)
    return np.array([math.sin(azimuth) * level, math.cos(azimuth) * level, math.sin(elevation)])
