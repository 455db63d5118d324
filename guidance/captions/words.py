"""Sentences as rows of word numbers, and back."""

from collections import Counter
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

from ...scenes.disk import FilePath, read_text
from ...scenes.errors import EcholithError

# Each holds a space, so that no word of a text can be taken for one.
SPECIAL = ("< padding>", "< start>", "< end>", "< unknown>")
PADDING, START, END, UNKNOWN = range(len(SPECIAL))
MARKS = ",.;:!?"
MAX_WORDS, MAX_LETTERS, MAX_VOCABULARY = 40, 100, 4000
MAX_TEXT_BYTES = 8 << 20


def split(sentence: str) -> list[str]:
    """Punctuation after a word is a word of its own."""
    words: list[str] = []
    for word in sentence.split():
        stem = word.rstrip(MARKS)
        words += filter(None, (stem, word[len(stem) :]))
    return words


def join(words: Iterable[str]) -> str:
    return "".join(f" {word}" if word.strip(MARKS) else word for word in words).lstrip()


def is_sentence(text: str) -> bool:
    words = split(text[: MAX_WORDS * (MAX_LETTERS + 2)])
    return 0 < len(words) <= MAX_WORDS and max(map(len, words)) <= MAX_LETTERS


def read_sentences(path: FilePath) -> list[str]:
    """A text file's lines in lower case, less the empty ones."""
    lines = read_text(path, MAX_TEXT_BYTES).lower().splitlines()
    for number, line in enumerate(lines, 1):
        if line.strip() and not is_sentence(line):
            raise EcholithError(
                f"{path}, line {number}: over the limit of {MAX_WORDS} words, or of {MAX_LETTERS} letters "
                "in a word. Put each sentence on a line of its own."
            )
    if not any(map(str.strip, lines)):
        raise EcholithError(f"{path} is empty. Write one sentence on each line.")
    return list(filter(str.strip, lines))


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        self._all = (*SPECIAL, *words)
        self._numbers = {word: number for number, word in enumerate(self._all)}

    def __len__(self) -> int:
        return len(self._all)

    @classmethod
    def of(cls, captions: Iterable[str], text: Iterable[str]) -> "Vocabulary":
        """All the captions' words, and as many of the text's commonest as there is room for."""
        needed = sorted({word for caption in set(captions) for word in split(caption)})
        if len(needed) > MAX_VOCABULARY:
            raise EcholithError(f"the captions use {len(needed)} words. Keep to {MAX_VOCABULARY}.")
        common = Counter(word for line in text for word in split(line)).most_common(MAX_VOCABULARY)
        return cls(list(dict.fromkeys([*needed, *(word for word, _ in common)]))[:MAX_VOCABULARY])

    def encode(self, sentences: Sequence[str]) -> Tensor:
        """(sentence, place), each closed by END and then padded."""
        rows = [[self._numbers.get(word, UNKNOWN) for word in split(each)] + [END] for each in sentences]
        width = max(map(len, rows))
        return torch.tensor([row + [PADDING] * (width - len(row)) for row in rows])

    def decode(self, rows: Tensor) -> list[str]:
        return [join(self._all[number] for number in row if number > UNKNOWN) for row in rows.tolist()]
