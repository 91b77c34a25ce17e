"""Sums, means, extremes, variances and norms over any axes."""

import itertools
import math
from typing import Any

from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import CHANNELS, COLUMNS, ROWS, Graph
from decapod.convert.rules.arithmetic import combine
from decapod.convert.rules.functions import activate, power
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import CHANNELS_LAST, Dims, View, pick

Axes = list[int] | None


def reduce(graph: Graph, x: View, axes: Axes, mode: str) -> View:
    """The result keeps the reduced axes, with size 1."""
    if mode == "min":
        largest = reduce(graph, combine(graph, "multiply", x, -1), axes, "max")
        return combine(graph, "multiply", largest, -1)
    reduced = {axis % x.rank for axis in axes or range(x.rank)}
    dims = [1 if axis in reduced else size for axis, size in enumerate(x.dims)]
    kept = [axis for axis in x.memory_order() if axis not in reduced]
    gone = [axis for axis in x.memory_order() if axis in reduced]
    if kept and x.memory_order() == (*kept, *gone):
        operand, order = graph.tokens(x, gone)
        shape: Dims = (*operand.shape[:2], 1)
        bits = 1 << CHANNELS
    elif x.rank == 4 and x.dims[0] == 1 and reduced <= {2, 3}:
        order = CHANNELS_LAST
        operand = graph.arrange(x, order)
        shape, bits = pick(dims, (2, 3, 1)), (2 in reduced) << ROWS | (3 in reduced) << COLUMNS
    elif len(gone) > 1:  # an axis at a time, since short sums round less than one long one
        return reduce(graph, reduce(graph, x, gone[-1:], mode), gone[:-1], mode)
    else:
        parts = (kept[:-1], gone, kept[-1:])
        order = tuple(itertools.chain(*parts))
        operand = graph.arrange(x, order, tuple(math.prod(pick(x.dims, part)) for part in parts))
        shape, bits = (operand.shape[0], 1, operand.shape[2]), 1 << COLUMNS
    return View.of(graph.add("reduce", [operand], shape, mode=mode, axis=bits), dims, order)


@rule("mean", "sum", "amax", "amin")
def reduction(call: Call, x: View, axes: Any = None, *_: Any) -> View:
    mode = call.name.removeprefix("a")
    reduced = reduce(call.graph, x, axes if isinstance(axes, list) else None, mode)
    return call.graph.reshape(reduced, call.dims)


@rule("max", "min")
def extreme(call: Call, x: View, other: Any = None, *_: Any) -> Any:
    if isinstance(other, View | Tensor):
        return combine(call.graph, f"{call.name}imum", x, other)
    values = reduction(call, x, None if other is None else [other])
    return values if other is None else [values, UnsupportedError("its indices")]


@rule("var", "std", "var_mean", "std_mean")
def variance(call: Call, x: View, axes: Any = None, correction: Any = None, *_: Any) -> Any:
    graph = call.graph
    if isinstance(axes, bool):  # the overload that takes only `unbiased`
        axes, correction = None, axes
    mean = reduce(graph, x, axes, "mean")
    squares = power(graph, combine(graph, "subtract", x, mean), 2)
    if correction := 1 if correction is None else correction:
        freedom = x.count // mean.count - correction
        spread = combine(graph, "divide", reduce(graph, squares, axes, "sum"), freedom)
    else:
        spread = reduce(graph, squares, axes, "mean")
    spread = graph.reshape(power(graph, spread, 0.5 if "std" in call.name else 1), call.dims)
    return [spread, graph.reshape(mean, call.dims)] if "mean" in call.name else spread


@rule("linalg_vector_norm", "norm")
def norm(call: Call, x: View, degree: float | None, axes: Any = None, *_: Any) -> View:
    graph, degree = call.graph, 2 if degree is None else degree
    if degree == 0:
        raise UnsupportedError("a count of nonzero values")
    sizes = x if degree == 2 else activate(graph, x, "abs")
    if math.isinf(degree):
        result = reduce(graph, sizes, axes, "max" if degree > 0 else "min")
    else:
        result = power(graph, reduce(graph, power(graph, sizes, degree), axes, "sum"), 1 / degree)
    return graph.reshape(result, call.dims)


@rule("logsumexp")
def logsumexp(call: Call, x: View, axes: Axes, *_: Any) -> View:
    graph = call.graph
    largest = reduce(graph, x, axes, "max")
    shares = activate(graph, combine(graph, "subtract", x, largest), "exp")
    rest = activate(graph, reduce(graph, shares, axes, "sum"), "log")
    return graph.reshape(combine(graph, "add", largest, rest), call.dims)
