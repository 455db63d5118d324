"""The networks, by name. The first of each kind is its default."""

from collections.abc import Callable

from ...scenes.errors import EcholithError
from ...scenes.model import suggest
from .base import Batch, Kind, Network, Outputs, Shape
from .counters import Counter, CrossCounter, LargeCounter
from .scans import ScanNetwork
from .traces import TraceNetwork, Vgg16, WideNetwork, ciou
from .volumes import VolumeNetwork

__all__ = ["NETWORKS", "Batch", "Kind", "Network", "Outputs", "ScanNetwork", "choose_network", "ciou"]

NETWORKS: dict[Kind, dict[str, Callable[[Shape, int, int], Network]]] = {
    "trace": {"cnn": TraceNetwork, "wide": WideNetwork, "vgg16": Vgg16},
    "scan": {"locator": ScanNetwork},
    "volume": {"transformer": VolumeNetwork},
    "frames": {"counter": Counter, "counter-large": LargeCounter, "cross": CrossCounter},
}


def choose_network(kind: Kind, name: str | None) -> str:
    if name is not None and name not in NETWORKS[kind]:
        raise EcholithError(f"network: {name!r} does not take these signals. {suggest(name, NETWORKS[kind])}")
    return name or next(iter(NETWORKS[kind]))
