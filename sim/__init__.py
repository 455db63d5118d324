"""Scene in, signals out."""

from typing import TYPE_CHECKING

from ..scenes.lazy import export_lazily

if TYPE_CHECKING:
    from .animation import animate
    from .coded_array import CodedArray
    from .convergence import converge
    from .estimate import check
    from .instrument import apply_instrument
    from .krylov import conjugate_gradients
    from .maps import property_maps
    from .moments import Moments
    from .running import record, simulate
    from .signals import gpr_dataset
    from .snapshots import export_geometry, export_snapshots, filmed
else:
    __getattr__, __all__ = export_lazily(__name__, __file__)
