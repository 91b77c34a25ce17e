"""Batch, layer, group and instance norm, and softmax."""

import math
from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import Node, Value
from decapod.convert.rules.arithmetic import combine
from decapod.convert.rules.filters import fixed
from decapod.convert.rules.registry import Call, rule
from decapod.convert.rules.shapes import each_image
from decapod.convert.views import View


def _give_gain_and_bias(node: Node, gain: Value | None, bias: Value | None) -> None:
    node.weight = torch.ones(node.shape[2]) if gain is None else fixed(gain).flatten()
    node.bias = torch.zeros(node.shape[2]) if bias is None else fixed(bias).flatten()


@rule("batch_norm")
def batch_norm(
    call: Call,
    x: View,
    gain: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    training: bool,
    _momentum: float,
    epsilon: float,
    *_: Any,
) -> View:
    """A product and a sum, which fusion folds into the convolution before it, or into one step."""
    if training:
        raise UnsupportedError("it uses each batch's own statistics")
    scale = (variance.double() + epsilon).rsqrt() * (1 if gain is None else gain)
    shift = (0 if bias is None else bias) - mean * scale
    by_channel = (-1,) + (1,) * (x.rank - 2)
    scaled = combine(call.graph, "multiply", x, scale.reshape(by_channel))
    return combine(call.graph, "add", scaled, shift.reshape(by_channel))


@rule("layer_norm")
def layer_norm(
    call: Call,
    x: View,
    dims: list[int],
    gain: Value | None,
    bias: Value | None,
    epsilon: float,
    *_: Any,
) -> View:
    operand, order = call.graph.tokens(x, range(x.rank - len(dims), x.rank))
    node = call.graph.add("layer_norm", [operand], operand.shape, scalars=[epsilon, 0])
    _give_gain_and_bias(node, gain, bias)
    return View.of(node, x.dims, order)


@rule("rms_norm")
def rms_norm(call: Call, x: View, dims: list[int], gain: Value | None, epsilon: Any) -> View:
    epsilon = torch.finfo(torch.float32).eps if epsilon is None else epsilon
    result = layer_norm(call, x, dims, gain, None, epsilon)
    result.node.attributes["mode"] = "rms"
    return result


@rule("group_norm")
@each_image
def group_norm(
    call: Call,
    x: View,
    groups: int,
    gain: Value | None,
    bias: Value | None,
    epsilon: float,
    *_: Any,
) -> View:
    graph, channels, order = call.graph, x.dims[1], (0, *range(2, x.rank), 1)
    operand = graph.arrange(
        x, order, (math.prod(x.dims[2:-1]), math.prod(x.dims[2:][-1:]), channels)
    )
    statistics = graph.add(
        "group_statistics", [operand], (2, 1, channels), groups=groups, scalars=[epsilon, 0]
    )
    _give_gain_and_bias(statistics, gain, bias)
    rows = [graph.arrange(View(statistics, (channels,), (1,), at), [0]) for at in (0, channels)]
    return View.of(graph.add("affine", [operand, *rows], operand.shape), x.dims, order)


@rule("instance_norm")
def instance_norm(
    call: Call,
    x: View,
    gain: Tensor | None,
    bias: Tensor | None,
    mean: Tensor,
    variance: Tensor,
    own_statistics: bool,
    momentum: float,
    epsilon: float,
    *_: Any,
) -> View:
    if own_statistics:
        return group_norm(call, x, x.dims[1], gain, bias, epsilon)
    return batch_norm(call, x, gain, bias, mean, variance, False, momentum, epsilon)


@rule("softmax", "_softmax", "log_softmax", "_log_softmax")
def softmax(call: Call, x: View, axis: int, *_: Any) -> View:
    operand, order = call.graph.tokens(x, [axis % x.rank])
    mode = "log" if "log" in call.name else "plain"
    return View.of(call.graph.add("softmax", [operand], operand.shape, mode=mode), x.dims, order)
