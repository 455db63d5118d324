"""A trained decoder with its words, as a run stores it."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ...scenes.model import Model
from ..inputs import Array
from .decoder import Decoder
from .words import MAX_VOCABULARY, Vocabulary

BLOCK = 256  # of examples
HEAD_SHARE = 0.7  # of the say in how likely a class is
CLASS_GAIN = 4.0  # for telling of the right class, against 1 for the exact sentence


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

    def captions(self, representations: Tensor, probabilities: Array, classes: Sequence[str]) -> Array:
        """One for each example. `probabilities` are those that the class head gives to `classes`."""
        latents, padded = self.decoder.latents(representations), np.pad(probabilities, [(0, 0), (0, 1)])
        blocks = (slice(first, first + BLOCK) for first in range(0, len(latents), BLOCK))
        return np.concatenate([self._best(latents[block], padded[block], classes) for block in blocks])

    def _best(self, latents: Tensor, probabilities: Array, classes: Sequence[str]) -> Array:
        """Of the decoder's likeliest sentences, that with the greatest expected gain.

        The chance of a sentence's class is judged by head and decoder together, and the chance of the
        sentence within its class by the decoder. The last column of `probabilities` is for unknown classes.
        """
        rows, likelihoods = self.decoder.write(latents)
        distinct, places = torch.unique(rows.flatten(0, 1), dim=0, return_inverse=True)
        sentences = np.array(self.vocabulary.decode(distinct), object)
        chances, which = likelihoods.numpy(), places.view(likelihoods.shape).numpy()
        numbers = {name: number for number, name in enumerate(classes)}
        said = np.array([numbers.get(name, -1) for name in self.classes(sentences)])[which]
        by_decoder = ((said[:, :, None] == said[:, None]) * chances[:, None]).sum(2)
        by_both = HEAD_SHARE * np.take_along_axis(probabilities, said, 1) + (1 - HEAD_SHARE) * by_decoder
        gains = by_both * (chances / (by_decoder + 1e-12) + CLASS_GAIN) * (chances > 0)
        return np.asarray(sentences[which[np.arange(len(which)), gains.argmax(1)]])

    def classes(self, captions: Array) -> Array:
        """Empty for a sentence that no scene of the training had."""
        return np.array([self.wording.classes.get(caption, "") for caption in captions], object)
