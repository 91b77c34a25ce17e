"""The engine's graph, as the converter builds it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.views import Dims, View, coalesce, pick

MAX_RANK = 6
MAX_OPERANDS = 8
ROWS, COLUMNS, CHANNELS = range(3)
Value = View | Tensor  # computed by the network, or known beforehand


@dataclass(eq=False)
class Node:
    op: str
    name: str
    operands: list[Node]
    shape: Dims  # height, width, channels
    attributes: dict[str, Any] = field(default_factory=dict)
    layout: dict[str, Any] = field(default_factory=dict)  # what may depend on the input's size
    weight: Tensor | None = None  # a filter's is [out][in][y][x]
    scale: Tensor | None = None  # a filter's weights are multiplied by this when they are packed
    bias: Tensor | None = None


@dataclass
class Port:
    name: str
    node: Node
    layout: dict[str, Any]
    demand: str = "everywhere"

    @staticmethod
    def of(name: str, view: View) -> Port:
        if view.rank > MAX_RANK:
            raise UnsupportedError(f"more than {MAX_RANK} dimensions")
        return Port(name, view.node, {"dims": list(view.dims), "strides": list(view.strides)})


def engine_shape(dims: Sequence[int]) -> Dims:
    """Folds dims that are in memory order into height, width and channels."""
    padded = (1, 1, *dims)
    return (math.prod(padded[:-2]), *padded[-2:])


class Graph:
    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.inputs: list[Port] = []
        self.outputs: list[Port] = []
        self.scope = ""  # the module whose operator is being lowered
        self._arranged: dict[tuple[View, Dims], Node] = {}

    def add(self, op: str, operands: list[Node], shape: Sequence[int], **attributes: Any) -> Node:
        self.nodes.append(Node(op, self.scope, operands, tuple(shape), attributes))
        return self.nodes[-1]

    def source(self, op: str, shape: Sequence[int]) -> Node:
        node = self.add(op, [], shape)
        node.layout = {"shape": list(shape)}
        return node

    def arrange(self, value: Value, order: Sequence[int], shape: Dims | None = None) -> Node:
        """A node that holds just `value`, with its axes in `order`, as a tensor of `shape`."""
        shape = shape or engine_shape(pick(dims_of(value), order))
        if isinstance(value, Tensor):
            node = self.source("constant", shape)
            node.weight = value.permute(tuple(order)).reshape(shape)
            return node
        key = (value.permute(order), shape)
        if key not in self._arranged:
            self._arranged[key] = self._move(*key)
        return self._arranged[key]

    def _move(self, view: View, shape: Dims) -> Node:
        source, walk = view.node, coalesce(view.dims, view.strides)
        height, width, channels = source.shape
        if (
            shape[:2] == (height, width)
            and view.offset + shape[2] <= channels
            and walk == coalesce((height * width, shape[2]), (channels, 1))
        ):
            if shape == source.shape:
                return source
            node = self.add("slice", [source], shape, channels=shape[2])
            node.layout = {"offset": view.offset}
            return node
        if len(walk) > MAX_RANK:
            raise UnsupportedError(f"a permutation of more than {MAX_RANK} dimensions")
        node = self.add("gather", [source], shape)
        dims, strides = [size for size, _ in walk], [stride for _, stride in walk]
        node.layout = {"shape": list(shape), "dims": dims, "strides": strides}
        node.layout["offset"] = view.offset
        return node

    def whole(self, value: Value, order: Sequence[int] | None = None) -> View:
        """`value` as all of some node: in `order` if one is given, else in the order it is in."""
        if order is None:
            if isinstance(value, View) and value.is_whole():
                return value
            order = value.memory_order() if isinstance(value, View) else range(value.dim())
        return View.of(self.arrange(value, order), dims_of(value), order)

    def reshape(self, view: View, dims: Sequence[int]) -> View:
        reshaped = view.reshape(dims) or self.whole(view, range(view.rank)).reshape(dims)
        assert reshaped is not None  # a packed tensor takes any shape
        return reshaped


def dims_of(value: Value) -> Dims:
    return value.dims if isinstance(value, View) else tuple(value.shape)
