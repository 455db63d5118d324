"""How the examples of an FMCW recipe are spread over recordings, and the recordings over rooms."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from pydantic import Field

from ...scenes.errors import FieldError
from ...scenes.fmcw import FmcwScene
from ...scenes.fmcw.chance import stream
from ...scenes.fmcw.people import ACTIVITIES
from ...scenes.fmcw.placement import starts
from ...scenes.fmcw.quantities import Decibels
from ...scenes.fmcw.scene import MAX_PEOPLE
from ...scenes.model import Model
from ...scenes.units import Count
from ..recipes.recipe import Draw, Recipe, validated

ROOM_KEYS = ("room", "radar")
MAX_RECORDING_BYTES = 256 << 20
TAKEN_NAMES = frozenset(
    {"caption", "recording", "room", "frame", "people_count", *ACTIVITIES, "clipped_share", "raw"}
    | {"track", "activity", "person_range", "person_speed", "breathing_rate"}
    | {"image", "doppler", "range", "micro_speed", "person", "axis", "chirp", "sample"}
)


class Labels(Model):
    """One frame in `every` is an example. With `raw` its samples are kept too. `floor` is that of the images.

    Recordings share a number of `rooms`, and those of the split `unseen` share `unseen_rooms` others;
    by default each has its own. `max_people` is the length of the per-person labels. With `phases` each image
    is joined by the turn of phase between neighbouring receivers, which tells an echo's direction.
    """

    every: Count = 1
    raw: bool = False
    phases: bool = False
    floor: Decibels = -60.0
    rooms: Count | None = None
    unseen_rooms: Count | None = None
    max_people: Annotated[Count, Field(le=MAX_PEOPLE)] | None = None


class Layout:
    """`frames` are those of each recording that become examples: the micro image needs the ones before."""

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        with recipe.blamed():
            self.labels = validated(Labels, recipe.labels, ("labels",))
            for name in sorted(TAKEN_NAMES & recipe.parameters.keys()):
                raise FieldError(
                    ("variables", name), f"a corpus uses this name itself. Rename it, as my_{name}."
                )
        probed: list[FmcwScene] = []
        for probe in recipe.probes():
            with probe as scene:
                probed.append(scene)
                self._check(scene, probed[0])
        self.model, self.radar = probed[0], probed[0].radar
        self.frames = range(self.radar.chirps - 1, self.model.frames, self.labels.every)
        self.people = self.labels.max_people or max(1, *(len(scene.people) for scene in probed))

    def room(self, recording: int) -> int:
        """A number for the room, which no unseen recording shares with any other split."""
        unseen = self._recipe.assignment(recording)[1] == "unseen"
        shared, others = self.labels.rooms or 0, self.labels.unseen_rooms or 0
        pool = others if unseen else shared
        if not pool:
            return shared + others + recording
        return unseen * shared + int(stream(self._recipe.seed, "room", recording).integers(pool))

    @contextmanager
    def drawn(self, recording: int) -> Iterator[Draw]:
        with self._recipe.drawn(recording, site=(str(self.room(recording)), ROOM_KEYS)) as draw:
            self._check(draw.scene, self.model)
            if len(draw.scene.people) > self.people:
                raise FieldError(
                    ("people",),
                    f"there are more than {self.people}. Give the most as labels: {{max_people: N}}.",
                )
            starts(draw.scene)
            yield draw

    def _check(self, scene: FmcwScene, model: FmcwScene) -> None:
        radar = scene.radar
        if scene.fdtd:
            raise FieldError(
                ("fdtd",), "a corpus of FMCW examples is of rooms. Use a GPR recipe for the ground."
            )
        if radar.chirps < 2:
            raise FieldError(("radar", "chirps"), "one chirp a frame shows no speed. Send more.")
        if self.labels.phases and radar.channels < 2:
            raise FieldError(
                ("labels", "phases"), "one receiver tells no direction. Remove it, or add receivers."
            )
        if scene.frames < radar.chirps:
            raise FieldError(
                ("record", "frames"), f"a micro image needs {radar.chirps} frames. Record that many or more."
            )
        for field, value in _shape(scene).items():
            if value != _shape(model)[field]:
                raise FieldError(field, "all examples share their axes, so it cannot vary. Give one value.")
        size = (
            radar.chirps
            * radar.samples
            * (16 + self.labels.phases * 32 + self.labels.raw * 8 * radar.channels)
        )
        if (scene.frames - radar.chirps) // self.labels.every * size > MAX_RECORDING_BYTES:
            raise FieldError(
                ("record", "frames"),
                f"one recording's examples are over the limit of {MAX_RECORDING_BYTES >> 20} MB. "
                "Record fewer frames, or raise labels.every.",
            )


def _shape(scene: FmcwScene) -> dict[tuple[str, str], Any]:
    names = (
        "sweep",
        "start_frequency",
        "bandwidth",
        "samples",
        "iq",
        "chirps",
        "chirp_interval",
        "frame_interval",
    )
    fixed = {("radar", name): getattr(scene.radar, name) for name in names}
    antennas = {("radar", name): len(getattr(scene.radar, name)) for name in ("transmitters", "receivers")}
    return fixed | antennas | {("record", "frames"): scene.frames}
