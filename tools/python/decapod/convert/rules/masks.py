"""Comparisons, whose truths are ones and zeros in the engine, and choices by them."""

from typing import Any

import torch
from torch import Tensor

from decapod.convert.graph import LARGEST_FLOAT, Graph
from decapod.convert.rules.arithmetic import combine
from decapod.convert.rules.registry import Call, rule
from decapod.convert.views import View

COMPARISONS = ("lt", "gt", "le", "ge")


@rule(*COMPARISONS)
def compare(call: Call, left: Any, right: Any) -> View:
    if call.name in ("gt", "le"):
        left, right = right, left
    less = combine(call.graph, "less", left, right)
    return less if call.name in ("lt", "gt") else combine(call.graph, "subtract", 1, less)


@rule("sign")
def sign(call: Call, x: View) -> View:
    graph = call.graph
    return combine(graph, "subtract", combine(graph, "less", 0, x), combine(graph, "less", x, 0))


def _kept(graph: Graph, values: Any, mask: Any) -> Any:
    if not isinstance(values, View):
        values = torch.as_tensor(values).float().clamp(-LARGEST_FLOAT, LARGEST_FLOAT)
    if isinstance(values, View) or isinstance(mask, View):
        return combine(graph, "keep", values, mask)
    return values * mask


@rule("where")
def where(call: Call, mask: Any, chosen: Any, otherwise: Any) -> View:
    graph, mask = call.graph, mask.float() if isinstance(mask, Tensor) else mask
    opposite = combine(graph, "subtract", 1, mask) if isinstance(mask, View) else 1 - mask
    return combine(graph, "add", _kept(graph, chosen, mask), _kept(graph, otherwise, opposite))


@rule("masked_fill")
def masked_fill(call: Call, x: Any, mask: Any, value: Any) -> View:
    return where(call, mask, value, x)
