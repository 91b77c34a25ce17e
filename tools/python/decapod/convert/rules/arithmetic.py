"""Activations, arithmetic with broadcasting, batch norm and reductions."""

import itertools
import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import COLUMNS, ROWS, Graph, Value, dims_of, engine_shape
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import CHANNELS_LAST, Dims, View, pick


def activate(graph: Graph, x: View, activation: str) -> View:
    x = graph.whole(x)
    return replace(x, node=graph.add("activate", [x.node], x.node.shape, activation=activation))


@rule("relu", "relu6", "sigmoid", "silu", "hardsigmoid", "hardswish")
def activation(call: Call, x: View) -> View:
    return activate(call.graph, x, call.name)


@rule("hardtanh", "clamp", "clip", "clamp_min")
def clamp(call: Call, x: View, low: Any, high: Any = None) -> View:
    name = {(0, None): "relu", (0, 6): "relu6"}.get((low, high))
    if name is None:
        raise UnsupportedError(f"limits of {low} and {high}")
    return activate(call.graph, x, name)


def _three_groups(dims: Dims, operands: list[Dims], liked: Dims) -> list[slice] | None:
    """Cuts `dims` into height, width and channels so that each operand has all or none of each.

    Of the cuts that work it takes one that gives the shape `liked`, or else the latest.
    """
    found = []
    for first, second in itertools.combinations_with_replacement(range(len(dims) + 1), 2):
        groups = [slice(0, first), slice(first, second), slice(second, None)]
        shape = tuple(math.prod(dims[group]) for group in groups)
        if all(math.prod(o[g]) in (1, math.prod(dims[g])) for o in operands for g in groups):
            found.append(
                ((shape == liked, second < len(dims), first < second, second, first), groups)
            )
    return max(found, key=lambda option: option[0])[1] if found else None


def combine(graph: Graph, mode: str, left: Value | float, right: Value | float) -> View:
    a, b = (v if isinstance(v, View | Tensor) else torch.tensor(float(v)) for v in (left, right))
    dims = tuple(torch.broadcast_shapes(dims_of(a), dims_of(b)))
    a, b = (v.expand((1,) * (len(dims) - len(dims_of(v))) + dims_of(v)) for v in (a, b))
    a = _without_repeats(a, dims_of(b))
    values = [a, _without_repeats(b, dims_of(a))]
    leader = max((v for v in values if isinstance(v, View)), key=lambda v: v.count)
    order = leader.memory_order()
    ordered = pick(dims, order)
    liked = leader.node.shape if leader.is_whole() else engine_shape(ordered)
    groups = _three_groups(ordered, [pick(dims_of(v), order) for v in values], liked)
    if groups is None:
        values = [value.expand(dims) for value in values]
        groups = _three_groups(ordered, [], liked) or []
    operands = [
        graph.arrange(v, order, tuple(math.prod(pick(dims_of(v), order)[g]) for g in groups))
        for v in values
    ]
    shape = [math.prod(ordered[group]) for group in groups]
    return View.of(graph.add("binary", operands, shape, mode=mode), dims, order)


def _without_repeats(value: Value, others: Dims) -> Value:
    """Undoes an `expand` along the axes where broadcasting does the same for nothing."""
    if isinstance(value, View):
        for axis, size in enumerate(others):
            if value.strides[axis] == 0 and size > 1:
                value = value.narrow(axis, 0, 1)
    return value


@rule("add", "sub", "rsub")
def add(call: Call, left: Value, right: Value | float, alpha: float = 1) -> View:
    if alpha != 1:
        raise UnsupportedError("a factor `alpha`")
    if call.name == "rsub":
        return combine(call.graph, "subtract", right, left)
    return combine(call.graph, "add" if call.name == "add" else "subtract", left, right)


@rule("mul")
def multiply(call: Call, left: Value, right: Value | float) -> View:
    return combine(call.graph, "multiply", left, right)


@rule("neg")
def negate(call: Call, x: View) -> View:
    return combine(call.graph, "multiply", x, -1)


@rule("div", "true_divide")
def divide(call: Call, left: Value, right: Value | float, rounding: str | None = None) -> View:
    if rounding:
        raise UnsupportedError("rounding")
    return combine(call.graph, "divide", left, right)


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
    """A product and a sum, which fusion then folds into the convolution before it."""
    if training:
        raise UnsupportedError("it uses each batch's own statistics")
    scale = (variance.double() + epsilon).rsqrt() * (1 if gain is None else gain)
    shift = (0 if bias is None else bias) - mean * scale
    by_channel = (-1,) + (1,) * (x.rank - 2)
    scaled = combine(call.graph, "multiply", x, scale.reshape(by_channel))
    return combine(call.graph, "add", scaled, shift.reshape(by_channel))


def reduce(graph: Graph, x: View, axes: list[int] | None, mode: str) -> View:
    """The result keeps the reduced axes, with size 1."""
    reduced = {axis % x.rank for axis in axes or range(x.rank)}
    dims = [1 if axis in reduced else size for axis, size in enumerate(x.dims)]
    if x.rank == 4 and x.dims[0] == 1 and reduced <= {2, 3}:
        order: Dims = CHANNELS_LAST
        operand = graph.arrange(x, order)
        shape, bits = pick(dims, (2, 3, 1)), (2 in reduced) << ROWS | (3 in reduced) << COLUMNS
    else:
        kept = [axis for axis in x.memory_order() if axis not in reduced]
        parts = (kept[:-1], [axis for axis in x.memory_order() if axis in reduced], kept[-1:])
        order = tuple(itertools.chain(*parts))
        operand = graph.arrange(x, order, tuple(math.prod(pick(x.dims, part)) for part in parts))
        shape, bits = (operand.shape[0], 1, operand.shape[2]), 1 << COLUMNS
    return View.of(graph.add("reduce", [operand], shape, mode=mode, axis=bits), dims, order)


@rule("mean", "sum", "amax")
def reduction(call: Call, x: View, axes: Any = None, *_: Any) -> View:
    mode = "max" if call.name == "amax" else call.name
    reduced = reduce(call.graph, x, axes if isinstance(axes, list) else None, mode)
    return call.graph.reshape(reduced, call.dims)


@rule("adaptive_avg_pool2d")
def adaptive_average(call: Call, x: View, _size: list[int]) -> View:
    axes = [axis for axis in (-2, -1) if call.dims[axis] != x.dims[axis]]
    if any(call.dims[axis] != 1 for axis in axes):
        raise UnsupportedError(f"an output of {call.dims[-2]}x{call.dims[-1]}")
    return reduce(call.graph, x, axes, "mean") if axes else x
