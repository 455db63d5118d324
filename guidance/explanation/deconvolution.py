"""Deconvolutional maps (Zeiler and Fergus 2014): the pattern in a signal that a subset responds to."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from ..evidence.layers import Layer


def deconvolution(layer: Layer, elements: ArrayLike, signals: ArrayLike) -> NDArray[Any]:
    """The activations of these elements, projected back to the model's input.

    They descend by the transposed weights and the pooling switches, as a gradient does. But each ReLU
    rectifies the descending signal, instead of masking it, and a normalisation applies only its scale.
    Any other activation passes its gradient, and the map is zero if none reaches the input.
    """
    with torch.enable_grad():
        inputs = layer.inputs(signals).requires_grad_()
        with _Deconvolving():
            kept = layer(inputs)[0][:, torch.tensor(elements)]
        (maps,) = torch.autograd.grad(kept.requires_grad_(), inputs, kept.detach(), materialize_grads=True)
    return maps.detach().cpu().numpy()


class _Rectifier(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor) -> Tensor:
        return values.relu()

    @staticmethod
    def backward(ctx: Any, *descending: Tensor) -> Tensor:
        return descending[0].relu()


class _Deconvolving(TorchFunctionMode):
    """Changes how functions descend, and so reaches both modules and plain calls."""

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        rectify: Any = _Rectifier.apply
        if args and (func in (torch.relu_, Tensor.relu_) or (func is functional.relu and kwargs["inplace"])):
            return args[0].copy_(rectify(args[0].clone()))
        if args and func in (functional.relu, torch.relu, Tensor.relu):
            return rectify(args[0])
        result = func(*args, **kwargs)
        if (scale := _own_scale(func, args, kwargs)) is None:
            return result
        # The statistics would spread the map over the whole input.
        return result.detach() + (args[0] - args[0].detach()) * scale.detach()


def _own_scale(func: Callable[..., Any], args: Sequence[Any], kwargs: dict[str, Any]) -> Tensor | None:
    """The factor of a normalisation that takes its statistics from the example itself."""
    if func is functional.layer_norm:
        values, groups, trailing = args[0], args[0].shape[: -len(args[1])], 0
    elif func is functional.group_norm:
        values, groups, trailing = args[0], (len(args[0]), args[1]), args[0].ndim - 2
    elif func is functional.instance_norm and kwargs["use_input_stats"]:
        values, groups, trailing = args[0], args[0].shape[:2], args[0].ndim - 2
    else:
        return None
    grouped, weight = values.reshape(*groups, -1), kwargs["weight"]
    variance = grouped.var(-1, correction=0, keepdim=True).expand_as(grouped).reshape(values.shape)
    scale: Tensor = (variance + kwargs["eps"]).rsqrt()
    return scale if weight is None else scale * weight.reshape(*weight.shape, *[1] * trailing)
