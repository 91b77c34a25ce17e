"""Functions of each value: those that the engine has, and others made of them."""

import math
from dataclasses import replace
from typing import Any

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import Graph, Value
from decapod.convert.rules.arithmetic import combine, times
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import View


def activate(graph: Graph, x: View, activation: str) -> View:
    x = graph.whole(x)
    return replace(x, node=graph.add("activate", [x.node], x.node.shape, activation=activation))


@rule("relu", "relu6", "sigmoid", "silu", "hardsigmoid", "hardswish", "mish")
@rule("tanh", "abs", "erf", "exp", "log", "sqrt")
def activation(call: Call, x: View) -> View:
    return activate(call.graph, x, call.name)


@rule("gelu")
def gelu(call: Call, x: View, approximation: str) -> View:
    return activate(call.graph, x, "gelu_tanh" if approximation == "tanh" else "gelu")


@rule("leaky_relu")
def leaky_relu(call: Call, x: View, slope: float) -> View:
    return combine(call.graph, "leak", x, slope)


@rule("prelu")
def prelu(call: Call, x: View, slopes: Any) -> View:
    return combine(call.graph, "leak", x, slopes.reshape((-1,) + (1,) * (x.rank - 2)))


@rule("elu")
def elu(call: Call, x: View, alpha: float, scale: float, input_scale: float) -> View:
    if input_scale <= 0:
        raise UnsupportedError("a negative scale")
    graph = call.graph
    x = x if input_scale == 1 else combine(graph, "leak", x, input_scale)
    x = activate(graph, x, "elu")
    return times(graph, x if alpha == 1 else combine(graph, "leak", x, alpha), scale)


@rule("softplus")
def softplus(call: Call, x: View, beta: float, threshold: float) -> View:
    if threshold < 12:  # above this the jump to a straight line is lost in the rounding
        raise UnsupportedError(f"a threshold of {threshold}")
    graph = call.graph
    return times(graph, activate(graph, times(graph, x, beta), "softplus"), 1 / beta)


@rule("log_sigmoid")
def log_sigmoid(call: Call, x: View) -> View:
    return softplus(call, x, -1, math.inf)


@rule("celu")
def celu(call: Call, x: View, alpha: float) -> View:
    return elu(call, x, alpha, 1, 1 / alpha)


@rule("maximum", "minimum")
def extreme(call: Call, left: Value, right: Value) -> View:
    return combine(call.graph, call.name, left, right)


@rule("clamp_max")
def clamp_max(call: Call, x: View, high: Any) -> View:
    return clamp(call, x, None, high)


@rule("hardtanh", "clamp", "clip", "clamp_min")
def clamp(call: Call, x: View, low: Any, high: Any = None) -> View:
    if name := {(0, None): "relu", (0, 6): "relu6"}.get((low, high)):
        return activate(call.graph, x, name)
    for mode, limit in (("maximum", low), ("minimum", high)):
        if limit is not None and not (isinstance(limit, float) and math.isinf(limit)):
            x = combine(call.graph, mode, x, limit)
    return x


def power(graph: Graph, x: View, exponent: float) -> View:
    if exponent < 0:
        return combine(graph, "divide", 1, power(graph, x, -exponent))
    if exponent == 0:
        return combine(graph, "add", times(graph, x, 0), 1)
    if exponent in (0.5, 1):
        return x if exponent == 1 else activate(graph, x, "sqrt")
    if exponent % 1:
        return activate(graph, times(graph, activate(graph, x, "log"), exponent), "exp")
    root = power(graph, x, exponent // 2)
    square = combine(graph, "multiply", root, root)
    return combine(graph, "multiply", square, x) if exponent % 2 else square


@rule("square", "reciprocal", "rsqrt")
def named_power(call: Call, x: View) -> View:
    return power(call.graph, x, {"square": 2, "reciprocal": -1, "rsqrt": -0.5}[call.name])


@rule("pow")
def pow_(call: Call, base: Any, exponent: Any) -> View:
    if isinstance(exponent, View):
        if not isinstance(base, int | float) or base <= 0:
            raise UnsupportedError("a varying exponent, unless of a positive number")
        return activate(call.graph, times(call.graph, exponent, math.log(base)), "exp")
    if isinstance(exponent, int | float) or exponent.numel() == 1:
        return call.graph.reshape(power(call.graph, base, float(exponent)), call.dims)
    raise UnsupportedError("more than one exponent")
