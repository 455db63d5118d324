"""The Gaussian latent space, and the discriminator that holds it to a standard normal distribution."""

import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

HIDDEN = 512
GAIN_PACE = 20.0  # times the rate at which the other weights learn
LOG_VARIANCE = (-10.0, 4.0)


class Prior(nn.Module):
    """Its draws have a stream of their own, so that the encoder gets the batches it would get without it."""

    def __init__(self, elements: int, weight: float) -> None:
        super().__init__()
        self.weight = weight
        self.log_variance, self.log_gain = nn.Linear(elements, elements), nn.Parameter(torch.zeros(()))
        self.discriminator = nn.Sequential(nn.Linear(elements, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))
        self._stream, self._epoch_seed = torch.Generator(), -1

    def sample(self, means: Tensor) -> Tensor:
        """z = mu + exp(lv / 2) n."""
        deviations: Tensor = (self.log_variance(means).clamp(*LOG_VARIANCE) / 2).exp()
        return means + deviations * self._normal(means)

    def penalty(self, representations: Tensor) -> Tensor:
        """mu is the representation with an offset and a learnt gain, which a linear head cannot notice.

        Without them the encoder meets the prior by silencing its units, and loses accuracy.
        """
        centred = representations - representations.mean(0)
        size = (centred.square().sum(1).mean() + 1e-12).sqrt()
        return self.loss(self.sample(centred * ((GAIN_PACE * self.log_gain).exp() / size)))

    def loss(self, latents: Tensor) -> Tensor:
        """The value is lambda L_gen, which trains the encoder. L_D adds a gradient for the discriminator."""
        frozen = {name: value.detach() for name, value in self.discriminator.named_parameters()}
        fooling = softplus(-torch.func.functional_call(self.discriminator, frozen, (latents,))).mean()
        true, false = self.discriminator(torch.stack([self._normal(latents), latents.detach()]))
        telling = (softplus(-true) + softplus(false)).mean()
        return self.weight * fooling + (telling - telling.detach())

    def _normal(self, like: Tensor) -> Tensor:
        if self._epoch_seed != torch.initial_seed():  # `fit` seeds each epoch, which lets it resume.
            self._epoch_seed = torch.initial_seed()
            self._stream.manual_seed(self._epoch_seed + 1)
        return torch.randn(like.shape, generator=self._stream).to(like.device, non_blocking=True)
