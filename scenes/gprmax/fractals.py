"""Fractal boxes, with the roughness, water and grass on their faces."""

import zlib
from functools import cached_property
from typing import Any

from ..disk import read_text
from ..model import suggest
from ..spelling import plain
from ..volumes import FractalBox, Grass, Relief
from .frame import Frame, Index
from .lines import Commands, Line
from .materials import Materials
from .shapes import label


class Fractals:
    def __init__(self, commands: Commands, frame: Frame, materials: Materials) -> None:
        self._frame, self._materials, self._path = frame, materials, commands.path
        self._covers: dict[str, list[Line]] = {}
        for line in commands.named("fractal_box"):
            if line.words[12] in self._covers:
                raise line.fault(f"there is already a box named {line.words[12]!r}. Choose another name.")
            self._covers[line.words[12]] = []
        for kind, word in (("add_surface_roughness", 11), ("add_surface_water", 7), ("add_grass", 10)):
            for line in commands.named(kind):
                if (name := line.words[word]) not in self._covers:
                    remedy = suggest(name, self._covers) if self._covers else "Add one."
                    raise line.fault(f"no #fractal_box is named {name!r}. {remedy}")
                self._covers[name].append(line)

    def box(self, line: Line) -> FractalBox:
        corners = self._frame.solid_corners(line)
        materials = self._materials.mix(line, line.words[11], line.whole(10, least=1))
        covers: dict[Any, Relief | Grass] = {}
        for cover in self._covers[line.words[12]]:
            with cover.blamed():
                self._add_cover(cover, corners, covers)
        return FractalBox(
            corners=tuple(map(self._frame.lattice.place, corners)),
            materials=materials,
            dimension=line.number_at(6),
            weights=line.numbers(7, 3),
            seed=self._seed(line, 13) if len(materials) > 1 else 0,
            covers=tuple(covers.values()),
            smoothing=len(line.words) > 14 and line.switch(14),
            name=line.words[15] if len(line.words) > 15 else label(line),
            role=self._frame.role(*corners),
        )

    @cached_property
    def _digest(self) -> int:
        return zlib.crc32(" ".join(plain(read_text(self._path)).split()).encode())

    def _seed(self, line: Line, word: int) -> int:
        if len(line.words) > word:
            return line.whole(word)
        # From the file's words: the same for every trace and every run, and different for another file.
        seed = zlib.crc32(f" {line.text}".encode(), self._digest)
        line.warn(f"it has no seed, so every trace uses the seed {seed}. Add a seed to choose another.")
        return seed

    def _add_cover(self, line: Line, box: tuple[Index, Index], covers: dict[Any, Relief | Grass]) -> None:
        frame = self._frame
        low, high = frame.corners(line)
        flat = [axis for axis in range(3) if low[axis] == high[axis]]
        within = all(box[0][axis] <= low[axis] and high[axis] <= box[1][axis] for axis in range(3))
        if len(flat) != 1 or not within or low[flat[0]] not in (box[0][flat[0]], box[1][flat[0]]):
            raise line.fault(
                "it is not on a face of its box. Give two corners of that face, or of a part of it."
            )
        axis, face = flat[0], (flat[0], low[flat[0]])
        if axis not in frame.lattice.varying:
            raise line.fault("it lies in the plane of a 2D model. Put it on one of the box's four sides.")

        def level(word: int) -> float:
            index = frame.inside(
                line, [frame.level(line, word, axis) * (other == axis) for other in range(3)]
            )
            return frame.lattice.place(index)[axis]

        if line.name == "add_surface_water":
            relief = covers.get(face)
            if relief is None or not min(relief.levels) <= level(6) <= max(relief.levels):
                raise line.fault(
                    "water needs an #add_surface_roughness on this face, with limits around its level."
                )
            covers[face] = relief.replace(water=level(6))
            return
        word = 7 if line.name == "add_grass" else 9
        if frame.level(line, word, axis) > frame.level(line, word + 1, axis):
            raise line.fault("the limits are out of order. Give the lower first.")
        shared = {
            "corners": tuple(map(frame.lattice.place, (low, high))),
            "dimension": line.number_at(6),
            "levels": (level(word), level(word + 1)),
        }
        if line.name == "add_grass":
            if face[1] != box[1][axis]:
                raise line.fault("grass grows only towards larger x, y or z. Move it to the opposite face.")
            covers[line] = Grass(blades=line.whole(9), seed=self._seed(line, 11), **shared)
        elif face in covers:
            raise line.fault("this face is rough already. Keep one of the two lines.")
        else:
            covers[face] = Relief(weights=line.numbers(7, 2), seed=self._seed(line, 12), **shared)
