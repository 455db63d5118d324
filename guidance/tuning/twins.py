"""Field-like twins of a library's examples, calibrated to a site's labelled signals alone."""

import math

import numpy as np
import torch
from torch import Tensor

from ...datasets.processing.picking import dominant_frequency
from ..networks import Batch
from .library import Library, best_matches

WATER_LEVEL = 1e-2  # of the pulse's spectral peak; weaker frequencies are not restored
MUTED_PERIODS, PULSE_PERIODS = 1.0, 3.5  # after the direct wave's peak
FINE_LAGS = 8  # in a sample
MIXED = 2  # residuals in a disturbance
# The greatest share of them. A residual also holds its match's error, so all of it would be too much.
NOISE = 0.5
QUANTILES = 257


class Twins:
    """The library as it is. `ideal` holds each example's ideal twin, with the site's pulse if possible."""

    def __init__(self, library: Library, site: Batch) -> None:
        self.site, self.field = site, library.field
        self.ideal = library.field._replace(signals=library.ideal)

    def draw(self, index: Tensor) -> Batch:
        return self.field.take(index)

    def partners(self) -> tuple[Tensor, Tensor]:
        """The entry of `ideal` that is most like each of the site's signals, and their correlation."""
        site, ideal = (b._replace(signals=b.signals - b.signals.mean(0)) for b in (self.site, self.ideal))
        return best_matches(site, ideal)


class ImageTwins(Twins):
    """Each FMCW image gets the site's distribution of levels, and then its mean level at each range."""

    def __init__(self, library: Library, site: Batch) -> None:
        super().__init__(library, site)
        signals, shares = library.field.signals.clone(), np.linspace(0, 1, QUANTILES)
        for image in range(2):
            ours, theirs = (s[:: len(s) // 400 + 1, image].numpy() for s in (signals, site.signals))
            levels = np.quantile(ours, shares), np.quantile(theirs, shares)
            # A table on an even grid is many times faster than interpolating every pixel.
            grid = np.linspace(levels[0][0], levels[0][-1] + 1e-3, 4096)
            table = torch.tensor(np.interp(grid, *levels), dtype=torch.float32)
            for part in torch.split(signals[:, image], 256):
                part.copy_(table[((part - grid[0]) / (grid[1] - grid[0])).round().clamp(0, 4095).int()])
        signals[:, :2] += (site.signals.mean((0, 2), keepdim=True) - signals.mean((0, 2), keepdim=True))[
            :, :2
        ]
        self.field = library.field._replace(signals=signals)


class TraceTwins(Twins):
    """A twin is a clean trace with the site's pulse, a site trace's gain and delay, and fresh disturbance.

    The pulse is changed by the filter that turns the library's mean trace into the site's. A disturbance is a
    random mixture of what the best matches in the library leave unexplained in the site's traces.
    """

    def __init__(self, library: Library, site: Batch) -> None:
        super().__init__(library, site)
        self._samples = samples = site.signals.shape[1]
        typical = site.signals.mean(0)
        self._period = 1 / dominant_frequency(typical.numpy(), 1.0)
        for _ in range(2):
            self._gains, self._delays = self._gains_and_delays(site.signals, typical)
            aligned = self._moved(self._spectra(site.signals), 1 / self._gains, -self._delays)
            typical = aligned.mean(0)
        self._aligned = Batch(aligned, site.labels, site.places - self._delays / samples)
        self._live = torch.arange(samples) > typical.abs().argmax() + MUTED_PERIODS * self._period

        # The mean's later part is the chance sum of few echoes, and says nothing of the pulse.
        early = ((typical.abs().argmax() - torch.arange(samples)) / self._period + PULSE_PERIODS).clamp(0, 1)
        ours = self._spectra(early * library.clean.mean(0))
        power = ours.abs() ** 2
        response = self._spectra(early * typical) * ours.conj() / (power + WATER_LEVEL**2 * power.max())
        self._clean = self._spectra(library.clean) * response
        clean = library.field._replace(signals=self._traces(self._clean))
        # A label of the library includes its own instrument's delay, which `clean` lacks.
        own = self._gains_and_delays(library.field.signals, library.clean.mean(0))[1]
        places = library.field.places - own / samples

        match = self._matches(clean._replace(places=torch.full_like(places, torch.nan)))[0]
        theirs, echoes = aligned - typical, clean.signals[match] - clean.signals.mean(0)
        fitted = (theirs * echoes)[:, self._live].sum(1) / echoes[:, self._live].square().sum(1).clamp(
            min=1e-30
        )
        self._residuals = theirs - fitted[:, None] * echoes
        self._residuals -= self._residuals.mean(0)
        places = places + (self._aligned.places - places[match]).nanmedian(0).values.nan_to_num(0)
        self.ideal = Batch(self._traces(self._spectra(library.ideal) * response), clean.labels, places)

    def draw(self, index: Tensor) -> Batch:
        count, sites = len(index), len(self._gains)
        like = torch.randint(sites, (count,))
        gains, delays = self._gains[like], self._delays[like]
        mixed = self._residuals[torch.randint(sites, (count, MIXED))] * torch.randn(count, MIXED, 1).sign()
        disturbance = NOISE * torch.rand(count, 1) * gains * mixed.sum(1) / math.sqrt(MIXED)
        signals = self._moved(self._clean[index], gains, delays) + disturbance
        return Batch(signals, self.ideal.labels[index], self.ideal.places[index] + delays / self._samples)

    def partners(self) -> tuple[Tensor, Tensor]:
        reach = round(self._period / 4)
        return self._matches(self.ideal, range(-reach, reach + 1, max(1, reach // 4)))

    def _matches(self, library: Batch, shifts: range = range(1)) -> tuple[Tensor, Tensor]:
        """With the direct wave muted."""
        site, entries = (
            b._replace(signals=(b.signals - b.signals.mean(0)) * self._live) for b in (self._aligned, library)
        )
        return best_matches(site, entries, shifts)

    def _gains_and_delays(self, traces: Tensor, typical: Tensor) -> tuple[Tensor, Tensor]:
        """Of each trace against the typical one, as columns. A delay is in samples, within half a period."""
        lags = torch.arange(-self._period / 2, self._period / 2, 1 / FINE_LAGS)[:, None]
        best = (traces @ self._moved(self._spectra(typical), torch.ones(()), lags).T).max(1, keepdim=True)
        gains = best.values / typical.square().sum().clamp(min=1e-30)
        return gains.clamp(min=0.1), lags[best.indices[:, 0]]

    def _spectra(self, traces: Tensor) -> Tensor:
        spectra: Tensor = torch.fft.rfft(traces, 1 << (3 * self._samples // 2).bit_length())
        return spectra

    def _traces(self, spectra: Tensor) -> Tensor:
        traces: Tensor = torch.fft.irfft(spectra)[..., : self._samples].contiguous()
        return traces

    def _moved(self, spectra: Tensor, gains: Tensor, delays: Tensor) -> Tensor:
        phases = -torch.linspace(0, math.pi, spectra.shape[-1]) * delays
        return self._traces(spectra * torch.polar(gains.expand_as(phases), phases))


def calibrated_twins(kind: str, library: Library, site: Batch) -> Twins:
    """B-scans and volumes are left as they are: `echolith calibrate` fits their recipe to a site."""
    return {"trace": TraceTwins, "frames": ImageTwins}.get(kind, Twins)(library, site)
