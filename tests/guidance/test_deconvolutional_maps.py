"""Deconvolutional maps, against the same steps taken one by one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn import functional  # noqa: E402

from echolith import guidance  # noqa: E402
from echolith.guidance.explanation.deconvolution import deconvolution  # noqa: E402

SIGNALS = np.random.default_rng(0).normal(size=(9, 1, 40)).astype(np.float32)
KEPT = 7


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, values):
        return self.function(values)


def mapped(*middle):
    """The model, the kept activations, and their map."""
    torch.manual_seed(0)
    model = nn.Sequential(nn.Conv1d(1, 4, 5), *middle, nn.Conv1d(4, 1, 3), nn.Flatten(), nn.LazyLinear(2))
    model(torch.tensor(SIGNALS))
    layer = guidance.Layer(model.eval(), str(len(model) - 2))
    return model, torch.tensor(layer.read(SIGNALS)[0]), deconvolution(layer, [KEPT], SIGNALS)


@pytest.mark.parametrize(
    "relu",
    [
        nn.ReLU(),
        nn.ReLU(inplace=True),
        Call(functional.relu),
        Call(torch.relu),
        Call(lambda values: (values.relu_(), values)[1]),
    ],
)
def test_a_map_unpools_rectifies_and_transposes_however_the_relu_is_written(relu):
    model, elements, found = mapped(relu, nn.MaxPool1d(2))
    first, last, signals = model[0], model[3], torch.tensor(SIGNALS)
    with torch.no_grad():
        _, switches = functional.max_pool1d(first(signals).relu(), 2, return_indices=True)
        kept = (elements * (torch.arange(elements.shape[1]) == KEPT))[:, None]
        unpooled = functional.max_unpool1d(functional.conv_transpose1d(kept, last.weight), switches, 2)
        wanted = functional.conv_transpose1d(unpooled.relu(), first.weight)
        product = (functional.conv1d(signals, first.weight) * unpooled.relu()).sum()
    assert wanted.any()
    assert_allclose(found, wanted, atol=1e-6)
    assert_allclose((SIGNALS * found).sum(), product, rtol=1e-4)  # <conv x, y> = <x, conv^T y>


@pytest.mark.parametrize(
    "norm", [nn.BatchNorm1d(4), nn.GroupNorm(2, 4), nn.InstanceNorm1d(4, affine=True), nn.LayerNorm((4, 36))]
)
def test_normalisation_keeps_the_map_inside_the_receptive_field(norm):
    _, _, found = mapped(norm, nn.ReLU())
    assert np.flatnonzero(found.any((0, 1))).tolist() == list(range(KEPT, KEPT + 7))


def test_normalisation_applies_its_scale():
    norm = nn.GroupNorm(1, 4, eps=0.0)
    nn.init.constant_(norm.weight, -3.0)
    (model, elements, found), (_, plain_elements, plain) = mapped(norm), mapped()
    deviation = model[0](torch.tensor(SIGNALS)).detach().std((1, 2), correction=0)
    ratio = -3 / deviation * elements[:, KEPT] / plain_elements[:, KEPT]
    assert_allclose(found, plain * ratio[:, None, None].numpy(), rtol=1e-3, atol=1e-5)
