"""Animated pictures, in which only what changes is drawn again."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import get_registered_canvas_class
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import NDArray
from PIL import Image

from .disk import FilePath, writing

PALETTE_PICTURES, EXACT_COLOURS = 4, 32


def save_film(
    figure: Figure,
    show: Callable[[int], Sequence[Artist]],
    pictures: Sequence[int],
    rate: float,
    path: FilePath,
    overwrite: bool,
) -> None:
    """Write a GIF of `rate` pictures a second. `show` sets up one of them, and returns what it changed.

    Images and meshes go under the rest of the figure, and lines and text over it.
    """
    changing = show(pictures[0])
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    canvas: Any = get_registered_canvas_class("png")(figure)
    renderer, size = canvas.get_renderer(), canvas.get_width_height()

    def layer(artists: Sequence[Artist]) -> Image.Image:
        renderer.clear()
        for artist in artists:
            artist.draw(renderer)
        return Image.frombytes("RGBA", size, renderer.buffer_rgba())

    hidden = [figure.patch, *(axes.patch for axes in figure.axes), *changing]
    for artist in hidden:
        artist.set_visible(False)
    still = layer([figure])
    for artist in hidden:
        artist.set_visible(True)

    def picture(index: int) -> Image.Image:
        artists, whole = show(index), Image.new("RGBA", size, "white")
        under = [artist for artist in artists if isinstance(artist, AxesImage | QuadMesh)]
        for part in (layer(under), still, layer([artist for artist in artists if artist not in under])):
            whole.paste(part, mask=part)
        return whole

    palette = _Palette([picture(index) for index in pictures[:: -max(len(pictures) // PALETTE_PICTURES, 1)]])
    reduced = (palette.reduced(picture(index)) for index in pictures)
    with writing(path, overwrite) as draft:
        next(reduced).save(
            draft,
            "GIF",
            save_all=True,
            append_images=reduced,
            duration=int(1000 / rate),
            loop=0,
            optimize=False,
        )


class _Palette:
    """One for the whole film is quicker than one for each picture, and keeps still parts from flickering."""

    def __init__(self, samples: Sequence[Image.Image]) -> None:
        codes = np.concatenate([_codes(sample).ravel() for sample in samples])
        distinct, counts = np.unique(codes, return_counts=True)
        commonest = distinct[np.argsort(-counts)[:EXACT_COLOURS]]
        rest = _channels(np.append(codes[~np.isin(codes, commonest)], commonest))
        blended = Image.fromarray(rest[None]).quantize(256 - EXACT_COLOURS).getpalette()
        self._colours = np.vstack([_channels(commonest), np.array(blended, np.uint8).reshape(-1, 3)])
        # Pillow's own look-up drops two bits of each channel, which tints the pale parts.
        self._nearest = np.zeros(1 << 24, np.uint16)  # counted from 1, with 0 for colours not yet met

    def reduced(self, picture: Image.Image) -> Image.Image:
        codes = _codes(picture)
        new = np.unique(codes[self._nearest[codes] == 0])
        colours = self._colours.astype(np.float32)
        self._nearest[new] = 1 + (np.square(colours).sum(1) - _channels(new) @ (2 * colours.T)).argmin(1)
        result = Image.fromarray((self._nearest[codes] - 1).astype(np.uint8))
        result.putpalette(self._colours.tobytes())
        return result


def _codes(picture: Image.Image) -> NDArray[np.intp]:
    """A number for each pixel's colour."""
    return np.asarray(np.asarray(picture).view("<u4")[..., 0] & 0xFFFFFF, np.intp)


def _channels(codes: NDArray[np.intp]) -> NDArray[np.uint8]:
    return (codes[:, None] >> [0, 8, 16]).astype(np.uint8)
