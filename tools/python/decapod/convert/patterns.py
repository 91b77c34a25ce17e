"""Finds attention that a network spells out as product, softmax and product."""

from typing import Any

from torch import fx

from decapod.convert.graph import Graph, dims_of
from decapod.convert.rules.attention import attend, transposed
from decapod.convert.views import View

PRODUCTS = ("matmul", "bmm")
UNCHANGING = ("dropout", "to", "_to_copy", "type_as", "contiguous", "clone")


def operator_name(node: Any) -> str:
    """Without its overload, and the same for the in-place form."""
    if not isinstance(node, fx.Node) or node.op != "call_function":
        return ""
    name: str = getattr(node.target, "__name__", str(node.target)).split(".")[0]
    return name[:-1] if name.endswith("_") and not name.endswith("__") else name


def _source(node: Any) -> Any:
    while operator_name(node) in UNCHANGING:
        node = node.args[0]
    return node


def _are_last_axes(node: fx.Node, axes: Any) -> bool:
    rank = node.meta["val"].dim()
    return sorted(axis % rank for axis in axes) == list(range(rank - len(axes), rank))


def _scores(node: Any) -> tuple[Any, float, Any] | None:
    """The product, scale and bias of `product * scale + bias`."""
    scale, bias = 1.0, None
    if operator_name(node := _source(node)) == "add" and not node.kwargs:
        node, bias = _source(node.args[0]), node.args[1]
    while operator_name(node) in ("mul", "div") and isinstance(node.args[1], int | float):
        scale *= node.args[1] if operator_name(node) == "mul" else 1 / node.args[1]
        node = _source(node.args[0])
    return (node, scale, bias) if operator_name(node) in PRODUCTS else None


def fused_attention(graph: Graph, node: fx.Node, values: dict[fx.Node, Any]) -> View | None:
    """`node` as one attention step, if it ends one. What it replaces is later pruned."""
    if operator_name(node) not in PRODUCTS:
        return None
    left, right = map(_source, node.args)
    turned = operator_name(right) == "transpose" and _are_last_axes(right, right.args[1:])
    softmax, value = (_source(right.args[0]), left) if turned else (left, right)
    if operator_name(softmax) != "softmax" or not _are_last_axes(softmax, softmax.args[1:2]):
        return None
    if not (found := _scores(softmax.args[0])):
        return None
    product, scale, bias = found
    q, k, v = (values[x] for x in (*product.args, value))
    if min(len(dims_of(x)) for x in (q, k, v)) < 2 or not isinstance(values[product], View):
        return None
    if values[product].dims != values[softmax].dims:
        return None
    bias = values[bias] if isinstance(bias, fx.Node) else None  # a number shifts every logit alike
    result = attend(graph, q, transposed(k), transposed(v) if turned else v, bias, scale)
    return result.permute((*range(result.rank - 2), -1, -2)) if turned else result
