"""Learn, explain, improve."""

from typing import TYPE_CHECKING

from ..scenes.lazy import export_lazily

if TYPE_CHECKING:
    from .evidence.bins import Subset, bins, importance
    from .evidence.layers import Layer
    from .evidence.mass import Masses, masses
    from .evidence.weights import Evidence
    from .explanation.explain import explain, explain_model, subset_dataset
    from .explanation.export import open_subsets
    from .features import waveform_features
    from .grfn import Grfn
    from .patterns import PatternNetwork
    from .prediction import Findings, predict, predict_file
    from .regression import GrfnRegression, fit_grfn
    from .report import Report
    from .run_report import summarise_run
    from .runs import Run, load_run
    from .training import train
    from .tuning.finetune import finetune
else:
    __getattr__, __all__ = export_lazily(__name__, __file__)
