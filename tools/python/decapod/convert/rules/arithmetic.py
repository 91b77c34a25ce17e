"""Arithmetic with broadcasting."""

import itertools
import math
from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import Graph, Value, dims_of, engine_shape
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import Dims, View, pick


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


def times(graph: Graph, x: Any, factor: float) -> Any:
    if factor == 1:
        return x
    return combine(graph, "multiply", x, factor) if isinstance(x, View) else x * factor


@rule("add", "sub", "rsub")
def add(call: Call, left: Value, right: Value | float, alpha: float = 1) -> View:
    graph = call.graph
    if call.name == "rsub":
        return combine(graph, "subtract", right, times(graph, left, alpha))
    mode = "add" if call.name == "add" else "subtract"
    return combine(graph, mode, left, times(graph, right, alpha))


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
