"""The text model: an LSTM that writes a sentence from a latent vector, and one that reads it into one."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from ..principal import principal_axes
from .words import END, MAX_WORDS, PADDING, START, UNKNOWN

LATENT, EMBEDDING, HIDDEN = 32, 64, 128
BEAM = 8
UNFINISHED = -1e9  # the log probability of a sentence that was cut off
NEGLIGIBLE = 4.0  # in nats below the likeliest sentence

State = tuple[Tensor, Tensor]


class Decoder(nn.Module):
    """`latents` turns a classifier's representation into what the other methods take."""

    centre: Tensor
    axes: Tensor

    def __init__(self, words: int, elements: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(elements))
        self.register_buffer("axes", torch.zeros(elements, LATENT))
        self.embedding, self.meaning = nn.Embedding(words, EMBEDDING), nn.Linear(LATENT, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, HIDDEN, batch_first=True)
        self.next_word = nn.Linear(HIDDEN, words)

    def adapt(self, representations: Tensor) -> None:
        """Take their leading principal axes, scaled to the unit variance of pretraining's latents."""
        self.centre.copy_(representations.mean(0))
        self.axes.copy_(principal_axes(representations, LATENT))

    def latents(self, representations: Tensor) -> Tensor:
        """No gradient passes back from here: this is all that joins the text to the classifier."""
        return (representations.detach() - self.centre) @ self.axes

    def reconstruction(self, latents: Tensor, sentences: Tensor) -> Tensor:
        """L_rec: the sum over a sentence of -ln p(word | the true words before, z), as a batch's mean."""
        sentences = sentences[:, : int((sentences != PADDING).sum(1).max())]
        before = nn.functional.pad(sentences[:, :-1], (1, 0), value=START)
        written = sentences != PADDING
        logits = self.next_word(self._read(latents, before)[0][written])
        return cross_entropy(logits, sentences[written], reduction="sum") / len(sentences)

    @torch.no_grad()
    def write(self, latents: Tensor) -> tuple[Tensor, Tensor]:
        """The likeliest sentences by beam search, (latent, rank, place), and their shares of probability."""
        count, words = len(latents), self.next_word.out_features
        latents, state = latents.repeat_interleave(BEAM, 0), None
        sentences = torch.full((count * BEAM, 1), START)
        scores = torch.tensor([0.0] + [-torch.inf] * (BEAM - 1)).repeat(count, 1)
        for place in range(MAX_WORDS):
            outputs, state = self._read(latents, sentences[:, -1:], state)
            following = self.next_word(outputs[:, 0]).log_softmax(1)
            following[:, [PADDING, START, UNKNOWN] + [END] * (place == 0)] = -torch.inf
            ended = sentences[:, -1] == END
            following[ended], following[ended, END] = -torch.inf, 0
            scores, best = (scores.view(-1, 1) + following).view(count, -1).topk(BEAM)
            parents = (best // words + BEAM * torch.arange(count)[:, None]).flatten()
            sentences = torch.cat([sentences[parents], best.view(-1, 1) % words], 1)
            state = state[0][:, parents], state[1][:, parents]
            if ((sentences[:, -1] == END) | (scores < scores[:, :1] - NEGLIGIBLE).flatten()).all():
                break
        scores = scores.masked_fill(sentences[:, -1].view_as(scores) != END, UNFINISHED)
        return sentences.view(count, BEAM, -1), scores.softmax(1)

    def _read(self, latents: Tensor, words: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        outputs, after = self.lstm(self.embedding(words) + self.meaning(latents)[:, None], state)
        return outputs, after


class Reader(nn.Module):
    """The text encoder of pretraining, which the classifier then replaces."""

    def __init__(self, words: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(words, EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, HIDDEN // 2, batch_first=True, bidirectional=True)
        self.latent = nn.Linear(HIDDEN, LATENT)

    def forward(self, sentences: Tensor) -> Tensor:
        written = (sentences != PADDING)[..., None]
        outputs = self.lstm(self.embedding(sentences))[0]
        latents: Tensor = self.latent(outputs.masked_fill(~written, -1).amax(1))
        return latents


def drop_words(sentences: Tensor, share: float) -> Tensor:
    """Each word is lost with this probability, and the rest close up."""
    kept = sentences.masked_fill((torch.rand(sentences.shape) < share) & (sentences != END), PADDING)
    closed = kept.gather(1, (kept == PADDING).to(torch.uint8).argsort(dim=1, stable=True))
    return closed[:, : int((closed != PADDING).sum(1).max())]
