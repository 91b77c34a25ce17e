"""Attention, window attention and matrix products."""

import math
from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import Graph, Node, Value, dims_of
from decapod.convert.rules.filters import linear
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import Dims, View

TOKENS_FIRST = (0, 2, 1, 3)
FORBIDDEN = -1e30  # stands for minus infinity, which a model file cannot hold


def reshaped(graph: Graph, value: Value, dims: Dims) -> Value:
    return value.reshape(dims) if isinstance(value, Tensor) else graph.reshape(value, dims)


def transposed(value: Value) -> Value:
    rank = len(dims_of(value))
    return value.permute((*range(rank - 2), rank - 1, rank - 2))


def _stacked(graph: Graph, value: Value, lead: Dims, dims: Dims) -> Value:
    """A stack of matrices, repeated to the leading dims `lead`, which are then folded to `dims`."""
    matrix = dims_of(value)[-2:]
    return reshaped(graph, value.expand((*lead, *matrix)), (*dims, *matrix))


def _bias(graph: Graph, bias: Value, lead: Dims, queries: int, keys: int) -> Node:
    """The engine repeats it over the leading dims in front of the first that it has."""
    if isinstance(bias, Tensor):
        allowed = bias.dtype == torch.bool
        bias = torch.where(bias, 0.0, FORBIDDEN) if allowed else bias.clamp(min=FORBIDDEN)
    own = (1,) * len(lead) + dims_of(bias)[:-2]
    own = own[len(own) - len(lead) :]
    first = next((axis for axis, size in enumerate(own) if size > 1), len(lead))
    full = bias.expand((*own[:first], *lead[first:], queries, keys))
    return graph.arrange(
        transposed(full), range(len(lead) + 2), (math.prod(lead[first:]), keys, queries)
    )


def attend(graph: Graph, q: Value, k: Value, v: Value, bias: Value | None, scale: float) -> View:
    """softmax(q k' * scale + bias) v, for stacks of [tokens][depth] matrices."""
    lead = tuple(torch.broadcast_shapes(*(dims_of(x)[:-2] for x in (q, k, v))))
    side_by_side = isinstance(q, View) and q.rank > 2 and q.strides[-3] < q.strides[-2]
    heads = lead[-1] if len(lead) > 1 or side_by_side else 1
    rows = math.prod(lead) // heads
    operands = []
    for value in (q, k, v):
        tokens, depth = dims_of(value)[-2:]
        by_head = _stacked(graph, value, lead, (rows, heads))
        operands.append(graph.arrange(by_head, TOKENS_FIRST, (rows, tokens, heads * depth)))
    queries, (keys, depth) = dims_of(q)[-2], dims_of(v)[-2:]
    if bias is not None and (isinstance(bias, View) or not _changes_nothing(bias)):
        operands.append(_bias(graph, bias, lead, queries, keys))
    node = graph.add(
        "attention", operands, (rows, queries, heads * depth), groups=heads, scalars=[scale, 0]
    )
    result = View.of(node, (rows, heads, queries, depth), TOKENS_FIRST)
    return graph.reshape(result, (*lead, queries, depth))


def _changes_nothing(bias: Tensor) -> bool:
    return bool(bias.all() if bias.dtype == torch.bool else not bias.any())


@rule("scaled_dot_product_attention")
def scaled_dot_product(
    call: Call,
    q: Value,
    k: Value,
    v: Value,
    mask: Value | None,
    dropout: float,
    causal: bool,
    scale: float | None,
    *_: Any,
) -> View:
    if dropout:
        raise UnsupportedError("it stays random at inference")
    if len(dims_of(k)) > 2 and dims_of(k)[-3] not in (1, call.dims[-3]):
        raise UnsupportedError("heads that share their keys")
    if causal:
        mask = torch.ones(dims_of(q)[-2], dims_of(k)[-2], dtype=torch.bool).tril()
    return attend(call.graph, q, k, v, mask, dims_of(q)[-1] ** -0.5 if scale is None else scale)


@rule("window_attention")
def window_attention(
    call: Call, qkv: View, position: Tensor, padding: Tensor, window: list[int], shift: list[int]
) -> View:
    if qkv.dims[0] != 1:
        raise UnsupportedError("a batch of several images")
    operand = call.graph.arrange(qkv, range(4))
    attributes = {"kernel": list(window), "pad": [*shift, 0, 0], "groups": len(position)}
    node = call.graph.add("window_attention", [operand], call.dims[1:], **attributes)
    node.weight, node.bias = position.transpose(1, 2), padding
    return View.of(node, call.dims, range(4))


@rule("matmul", "mm", "bmm")
def matmul(call: Call, left: Value, right: Value) -> Value:
    graph = call.graph
    if len(dims_of(left)) == 1:
        left = reshaped(graph, left, (1, *dims_of(left)))
    if len(dims_of(right)) == 1:
        right = reshaped(graph, right, (*dims_of(right), 1))
    lead = tuple(torch.broadcast_shapes(dims_of(left)[:-2], dims_of(right)[:-2]))
    (tokens, _), (depth, channels) = dims_of(left)[-2:], dims_of(right)[-2:]
    shared = math.prod(dims_of(right)[:-2]) == 1
    if shared and isinstance(left, View) and isinstance(right, Tensor):
        dense = Call(graph, call.name, (*left.dims[:-1], channels))
        return graph.reshape(linear(dense, left, right.reshape(depth, channels).T, None), call.dims)

    rows = (math.prod(lead),)
    right = (
        reshaped(graph, right, (1, depth, channels))
        if shared
        else _stacked(graph, right, lead, rows)
    )
    operands = [graph.arrange(x, range(3)) for x in (_stacked(graph, left, lead, rows), right)]
    node = graph.add("matmul", operands, (*rows, tokens, channels))
    return View.of(node, call.dims, range(len(call.dims)))
