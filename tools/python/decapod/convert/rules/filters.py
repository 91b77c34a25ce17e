"""Convolutions, linear layers and CARAFE."""

from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import Node, Value
from decapod.convert.rules.registry import Call, rule
from decapod.convert.rules.shapes import each_image, on_one_row
from decapod.convert.views import CHANNELS_LAST, View, pick


def pair(values: list[int]) -> list[int]:
    return list(values) * (2 // len(values))


def image(call: Call, x: View) -> Node:
    """The node that holds `x`, a batch of one image, channels last."""
    if x.rank != 4 or x.dims[0] != 1:
        raise UnsupportedError(f"its input has shape {list(x.dims)}, not that of one image")
    return call.graph.arrange(x, CHANNELS_LAST)


def image_step(call: Call, op: str, operands: list[View], **attributes: Any) -> View:
    nodes = [image(call, operand) for operand in operands]
    node = call.graph.add(op, nodes, pick(call.dims, (2, 3, 1)), **attributes)
    return View.of(node, call.dims, CHANNELS_LAST)


def fixed(weight: Value | None) -> Tensor:
    if not isinstance(weight, Tensor):
        raise UnsupportedError("its weights depend on the input")
    return weight


def _give_weights(node: Node, weight: Tensor, bias: Value | None, groups: int = 1) -> None:
    channels = weight.shape[0]
    node.weight = weight
    node.scale = torch.ones(channels, dtype=torch.float64)
    node.bias = torch.zeros_like(node.scale) if bias is None else fixed(bias).double()
    node.attributes |= {"kernel": list(weight.shape[2:]), "channels": channels, "groups": groups}


@rule("conv2d")
@each_image
def conv2d(
    call: Call,
    x: View,
    weight: Value,
    bias: Value | None,
    stride: list[int],
    padding: list[int] | str,
    dilation: list[int],
    groups: int,
) -> View:
    weight, dilation = fixed(weight), pair(dilation)
    if padding == "same":
        spare = [(k - 1) * gap for k, gap in zip(weight.shape[2:], dilation, strict=True)]
        pad = [side // 2 for side in spare] + [side - side // 2 for side in spare]
    else:
        pad = [0] * 4 if isinstance(padding, str) else pair(padding) * 2
    result = image_step(call, "conv", [x], stride=pair(stride), dilation=dilation, pad=pad)
    _give_weights(result.node, weight, bias, groups)
    return result


@rule("conv_transpose2d")
@each_image
def conv_transpose2d(
    call: Call,
    x: View,
    weight: Value,
    bias: Value | None,
    stride: list[int],
    padding: list[int],
    extra: list[int],
    groups: int,
    dilation: list[int],
) -> View:
    far = [side - more for side, more in zip(pair(padding), pair(extra), strict=True)]
    window = {"stride": pair(stride), "dilation": pair(dilation), "pad": pair(padding) + far}
    result = image_step(call, "conv_transpose", [x], **window)
    by_output = fixed(weight).unflatten(0, (groups, -1)).transpose(1, 2).flatten(0, 1)
    _give_weights(result.node, by_output, bias, groups)
    return result


@rule("conv1d", "conv_transpose1d")
def conv1d(call: Call, x: View, weight: Value, bias: Value | None, *window: Any) -> View:
    planar, fill = (
        (conv2d, (1, 0, 1, 1)) if call.name == "conv1d" else (conv_transpose2d, (1, 0, 0, 1, 1))
    )
    wider = [[y, *v] if isinstance(v, list) else v for y, v in zip(fill, window, strict=True)]
    return on_one_row(planar, call, x, fixed(weight)[:, :, None], bias, *wider)


@rule("linear")
def linear(call: Call, x: View, weight: Value, bias: Value | None) -> View:
    """A 1x1 convolution, with the tokens left in the order that they are in."""
    weight, (operand, order) = fixed(weight), call.graph.tokens(x, [x.rank - 1])
    node = call.graph.add("conv", [operand], (*operand.shape[:2], len(weight)))
    _give_weights(node, weight[:, :, None, None], bias)
    return View.of(node, call.dims, order)


@rule("carafe")
def carafe(call: Call, x: View, logits: View, size: int, scale: int) -> View:
    return image_step(call, "carafe", [x, logits], kernel=[size] * 2, stride=[scale] * 2)
