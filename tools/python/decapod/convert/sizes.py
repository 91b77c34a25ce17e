"""Finds out whether a network runs at other input sizes, and how its layouts grow with them."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import torch

from decapod.convert.graph import Graph, Node

TERMS = ("per_row", "per_column", "per_cell")
PROBES = ((1, 0), (0, 1), (1, 1))


def size_step(graph: Graph) -> int:
    """The most by which the network shrinks its input."""
    shrinkage: dict[Node, Fraction] = {}
    for node in graph.nodes:
        so_far = max((shrinkage[operand] for operand in node.operands), default=Fraction(1))
        stride = max(node.attributes.get("stride", [1]))
        grows = node.op in ("conv_transpose", "carafe")
        shrinkage[node] = so_far / stride if grows else so_far * stride
        if node.op == "resize" and (factors := node.attributes.get("scalars")):
            shrinkage[node] = so_far / Fraction(min(factors)).limit_denominator()
        elif node.op == "resize":
            sides = zip(graph.inputs[0].node.shape[:2], node.shape[:2], strict=True)
            shrinkage[node] = max(Fraction(*pair) for pair in sides)
    return int(np.lcm.reduce([value.numerator for value in shrinkage.values()]))


def _layouts(graph: Graph) -> list[dict[str, Any]]:
    ports = graph.inputs + graph.outputs
    return [node.layout for node in graph.nodes] + [port.layout for port in ports]


def _skeleton(graph: Graph) -> list[Any]:
    index = {node: i for i, node in enumerate(graph.nodes)}
    return [
        [(n.op, n.attributes, [index[operand] for operand in n.operands]) for n in graph.nodes],
        [index[port.node] for port in graph.outputs],
        [{key: np.shape(value) for key, value in layout.items()} for layout in _layouts(graph)],
    ]


def _alike(graph: Graph, other: Graph) -> bool:
    return _skeleton(graph) == _skeleton(other) and all(
        torch.equal(a.weight, b.weight)
        for a, b in zip(graph.nodes, other.nodes, strict=True)
        if a.op == "constant" and a.weight is not None and b.weight is not None
    )


def allow_any_size(graph: Graph) -> int:
    """For a network of maps alone, whose sides need not grow in step with the input's."""
    for port in graph.inputs:
        port.node.layout |= {"per_row": {"shape": [1, 0, 0]}, "per_column": {"shape": [0, 1, 0]}}
    for port in (*graph.inputs, *graph.outputs):
        port.layout["is_map"] = True
    return 1


def learn_growth(graph: Graph, lower_larger: Callable[[int, int], Graph]) -> bool:
    """Lowers the network one step taller, wider and both, and notes how each layout changed."""
    probes = []
    for rows, columns in PROBES:
        try:
            probes.append(lower_larger(rows, columns))
        except ValueError:
            return False
        if not _alike(graph, probes[-1]):
            return False
    for base, *larger in zip(*map(_layouts, (graph, *probes)), strict=True):
        for key in list(base):
            taller, wider, both = (np.subtract(layout[key], base[key]) for layout in larger)
            for term, change in zip(TERMS, (taller, wider, both - taller - wider), strict=True):
                base.setdefault(term, {})[key] = change.tolist()
        for term in TERMS:
            if not any(np.any(change) for change in base.get(term, {}).values()):
                base.pop(term, None)
    return True
