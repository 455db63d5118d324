"""A trained decoder with its words, as a run stores it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from torch import Tensor

from ...scenes.model import Model
from ..inputs import Array
from .decoder import Decoder
from .words import MAX_VOCABULARY, Vocabulary

BLOCK = 256  # of examples


class Wording(Model):
    """`classes` gives the class that each known sentence describes, and `commonest` each class's sentence."""

    format: Literal["echolith-captions"] = "echolith-captions"
    format_version: Literal[1] = 1
    words: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_VOCABULARY)]
    classes: dict[str, str]
    commonest: dict[str, str]


class Captioner:
    def __init__(self, wording: Wording, elements: int) -> None:
        self.wording, self.vocabulary = wording, Vocabulary(wording.words)
        self.decoder = Decoder(len(self.vocabulary), elements)

    def captions(self, representations: Tensor) -> Array:
        return np.concatenate(list(map(self._best, self.decoder.latents(representations).split(BLOCK))))

    def _best(self, latents: Tensor) -> Array:
        """Choose by the chance to be exact, plus the chance to tell of the right class."""
        rows, chances = self.decoder.write(latents)
        distinct, which = rows.flatten(0, 1).unique(dim=0, return_inverse=True)
        sentences, which = (
            np.array(self.vocabulary.decode(distinct), object),
            which.view(chances.shape).numpy(),
        )
        classes = np.unique(self.classes(sentences), return_inverse=True)[1][which]
        shared = ((classes[:, :, None] == classes[:, None]) * chances.numpy()[:, None]).sum(2)
        return np.asarray(sentences[which[np.arange(len(which)), (chances.numpy() + shared).argmax(1)]])

    def classes(self, captions: Array) -> Array:
        """Empty for a sentence that no scene of the training had."""
        return np.array([self.wording.classes.get(caption, "") for caption in captions], object)
