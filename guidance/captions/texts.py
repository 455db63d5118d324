"""The sentences that the text model learns from."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from ... import scenes
from ...datasets.fmcw.captions import caption
from ...datasets.labels.captions import describe
from ...datasets.recipes import Recipe
from ...scenes.disk import FilePath
from ...scenes.errors import EcholithError
from ..inputs import Array
from ..truth import Indices
from .captioner import Wording
from .words import MAX_WORDS, Vocabulary, is_sentence, join, read_sentences, split

DRAWS = 600
DRAWN_SEED = 1 << 41  # far from the seeds that people give their corpora


class Texts(NamedTuple):
    """`captions` are those of the labelled examples."""

    pretraining: list[str]
    captions: Array
    wording: Wording

    def digest(self) -> str:
        return hashlib.sha256("\n".join([*self.pretraining, *self.captions]).encode()).hexdigest()


def true_captions(corpus: xr.Dataset, examples: Any = slice(None)) -> Array:
    """The corpus's variable `caption`, or else a description of each example's scene."""
    if "caption" in corpus:
        texts = corpus["caption"].values[examples]
    else:
        texts = [_sentence(scenes.from_json(scene)) for scene in corpus["scene"].values[examples]]
    for text in set(texts):
        if not (isinstance(text, str) and is_sentence(text)):
            raise EcholithError(f"the corpus has the caption {text!r:.80}. Give each 1 to {MAX_WORDS} words.")
    return np.array([join(split(text)) for text in texts], object)


def gather_texts(corpus: xr.Dataset, labelled: Indices, text: FilePath | None) -> Texts:
    """Pretraining is on the file `text`, or on descriptions of new scenes from the corpus's recipe."""
    captions, labels = true_captions(corpus, labelled), corpus["label"].values[labelled]
    given = read_sentences(text) if text is not None else []
    recipe = Recipe.from_json(corpus.attrs["recipe"])
    draws = map(recipe.replace(seed=recipe.seed ^ DRAWN_SEED).draw, range(DRAWS))
    drawn = [(join(split(_sentence(draw.scene))), draw.label) for draw in draws]
    drawn = [pair for pair in drawn if is_sentence(pair[0])]
    pretraining = given or [sentence for sentence, _ in drawn] or list(captions)
    wording = Wording(
        words=Vocabulary.of(captions, pretraining).words,
        classes=_commonest(drawn) | _commonest(zip(captions, labels, strict=True)),
        commonest=_commonest(zip(labels, captions, strict=True)),
    )
    return Texts(pretraining, captions, wording)


def _sentence(scene: Any) -> str:
    return caption(scene) if scene.kind == "fmcw" else describe(scene)


def _commonest(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    return dict(pair for pair, _ in reversed(Counter(pairs).most_common()))
