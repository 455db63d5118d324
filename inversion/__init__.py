"""Signals in, permittivity out."""

from typing import TYPE_CHECKING

from ..scenes.lazy import export_lazily

if TYPE_CHECKING:
    from .inverting import invert, read_data
    from .learned_cg import LearnedCG, random_contrasts
    from .plots import plot_fit, plot_model
    from .prior import Prior, fit_prior, load_prior
    from .propagation import WaveRNN, propagate
    from .results import Estimate, Inversion, is_model, open_model
    from .settings import Settings
else:
    __getattr__, __all__ = export_lazily(__name__, __file__)
