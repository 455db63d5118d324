"""The text model's two stages: on text alone, and then on the latents of a finished classifier."""

from collections.abc import Iterator
from pathlib import Path

import torch
from torch import Tensor, nn

from ...datasets.threads import one_thread
from ..fitting import Schedule, fit, seeded, shuffled
from ..networks import Batch, Network
from .captioner import Captioner
from .decoder import LATENT, Decoder, Reader, drop_words
from .prior import Prior
from .texts import Texts

BATCH, RATE, EPOCH_STEPS = 64, 5e-3, 50
PRETRAINING_EPOCHS, EPOCHS = 6, 12
DROPPED = 0.3  # the share of words that pretraining takes away
TEXT_WEIGHT = 1.0  # of its L_gen. At the paper's 10, so short a pretraining loses most of a sentence.
NOISE = 0.2  # on the latents, so that the decoder cannot know the training examples by heart
VIEWS = 8  # of each example, augmented
MOST_VIEWED = 1 << 27  # values of signals


def teach(
    network: Network, training: Batch, texts: Texts, seed: int, scratch: Path | None, progress: bool = False
) -> Captioner:
    """The network is only read. Without a text for pretraining, that stage is left out."""
    with seeded(seed, 1 << 32):
        captioner = Captioner(texts.wording, network.head.in_features)
        representations, examples = _views(network, training)
    decoder, sentences = captioner.decoder, captioner.vocabulary.encode(list(texts.captions))[examples]
    decoder.adapt(representations)

    def losses(steps: int) -> Iterator[Tensor]:
        for index in shuffled(len(sentences), steps, BATCH):
            latents = decoder.latents(representations[index])
            yield decoder.reconstruction(latents + NOISE * torch.randn_like(latents), sentences[index])

    with one_thread():
        if texts.pretraining:
            pretrain(decoder, captioner.vocabulary.encode(texts.pretraining), seed, progress)
        fit(
            decoder,
            losses,
            Schedule(EPOCHS, EPOCH_STEPS, RATE, seed),
            checkpoint=scratch and scratch / "captions",
            progress="Captions" if progress else None,
        )
    return captioner


def pretrain(decoder: Decoder, sentences: Tensor, seed: int, progress: bool = False) -> Reader:
    """Learn to restore sentences that have lost words (Shen et al. 2020)."""
    with seeded(seed, 1 << 33):
        reader, prior = Reader(decoder.next_word.out_features), Prior(LATENT, TEXT_WEIGHT)

    def losses(steps: int) -> Iterator[Tensor]:
        for index in torch.randint(len(sentences), (steps, BATCH)):
            latents = prior.sample(reader(drop_words(sentences[index], DROPPED)))
            yield decoder.reconstruction(latents, sentences[index]) + prior.loss(latents)

    schedule = Schedule(PRETRAINING_EPOCHS, EPOCH_STEPS, RATE, seed)
    fit(
        nn.ModuleList([reader, decoder]), losses, schedule, progress="Text" if progress else None, rival=prior
    )
    return reader


def _views(network: Network, training: Batch) -> tuple[Tensor, Tensor]:
    """Representations of augmented examples, and which example each is of."""
    count, size = len(training.labels), 4 * network.batch
    total = max(count, min(VIEWS * count, MOST_VIEWED // training.signals[0].numel()))
    examples = shuffled(count, 1, total)[0]
    batches = (network.augment(training.take(index)) for index in torch.split(examples, size))
    return torch.cat([network.infer(batch.signals).representation for batch in batches]), examples
