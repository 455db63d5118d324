"""A trained decoder with its words, as a run stores it."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from torch import Tensor

from ...scenes.model import Model
from ..inputs import Array
from .decoder import Decoder
from .words import MAX_VOCABULARY, Vocabulary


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
        blocks = self.decoder.write(self.decoder.latents(representations))
        return np.array([caption for block in blocks for caption in self.vocabulary.decode(block)], object)

    def classes(self, captions: Array) -> Array:
        """Empty for a sentence that no scene of the training had."""
        return np.array([self.wording.classes.get(caption, "") for caption in captions], object)
