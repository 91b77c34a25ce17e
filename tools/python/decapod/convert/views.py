"""A PyTorch tensor as a strided view of an engine tensor.

Permuting, slicing and most reshaping only change the view. Values move when an operator needs
them in another order than they are in, and not before.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from decapod.convert.graph import Node

Dims = tuple[int, ...]
CHANNELS_LAST = (0, 2, 3, 1)


def packed_strides(dims: Sequence[int]) -> Dims:
    return tuple(math.prod(dims[axis + 1 :]) for axis in range(len(dims)))


def coalesce(dims: Iterable[int], strides: Iterable[int]) -> list[tuple[int, int]]:
    """The same walk in as few (size, stride) pairs as possible."""
    merged: list[tuple[int, int]] = []
    for size, stride in zip(dims, strides, strict=True):
        if size == 1:
            continue
        if merged and merged[-1][1] == size * stride:
            size *= merged.pop()[0]
        merged.append((size, stride))
    return merged


def pick(values: Sequence[int], axes: Iterable[int]) -> Dims:
    return tuple(values[axis] for axis in axes)


@dataclass(frozen=True)
class View:
    node: Node
    dims: Dims
    strides: Dims
    offset: int = 0

    @staticmethod
    def of(node: Node, dims: Sequence[int], order: Sequence[int]) -> View:
        """All of `node`, which holds a tensor of `dims` with its axes in `order`."""
        strides = packed_strides(pick(dims, order))
        return View(node, tuple(dims), pick(strides, map(order.index, range(len(dims)))))

    @property
    def rank(self) -> int:
        return len(self.dims)

    @property
    def count(self) -> int:
        return math.prod(self.dims)

    def memory_order(self) -> Dims:
        """The axes from outermost to innermost; channels last wherever sizes of 1 leave it open."""
        real = [axis for axis in range(self.rank) if self.dims[axis] > 1 and self.strides[axis]]
        real.sort(key=lambda axis: -self.strides[axis])
        for order in (CHANNELS_LAST, tuple(range(self.rank))):
            if len(order) == self.rank and [axis for axis in order if axis in real] == real:
                return order
        return (*(axis for axis in range(self.rank) if axis not in real), *real)

    def is_whole(self) -> bool:
        """Whether it shows each of its node's elements exactly once."""
        walk = coalesce(*(pick(part, self.memory_order()) for part in (self.dims, self.strides)))
        return self.count == math.prod(self.node.shape) and walk in ([], [(self.count, 1)])

    def permute(self, order: Sequence[int]) -> View:
        return replace(self, dims=pick(self.dims, order), strides=pick(self.strides, order))

    def narrow(self, axis: int, start: int, length: int, step: int = 1) -> View:
        dims, strides = list(self.dims), list(self.strides)
        dims[axis], strides[axis] = length, strides[axis] * step
        return View(
            self.node, tuple(dims), tuple(strides), self.offset + start * self.strides[axis]
        )

    def expand(self, dims: Sequence[int]) -> View:
        kept = (s if size > 1 else 0 for size, s in zip(self.dims, self.strides, strict=True))
        return replace(self, dims=tuple(dims), strides=(0,) * (len(dims) - self.rank) + tuple(kept))

    def reshape(self, dims: Sequence[int]) -> View | None:
        """None if no strides can express it."""
        runs = coalesce(self.dims, self.strides)
        strides: list[int] = []
        left = stride = 1
        for size in reversed(dims):
            if size > 1 and left == 1:
                left, stride = runs.pop()
            if left % size:
                return None
            strides.insert(0, stride)
            left, stride = left // size, stride * size
        return replace(self, dims=tuple(dims), strides=tuple(strides))

    def regrouping(self, dims: Sequence[int]) -> tuple[Dims, Dims]:
        """Orders of its own axes and of `dims` that visit the values alike, near memory order."""
        groups: dict[int, tuple[list[int], list[int]]] = {}
        ends = [[math.prod(d[: axis + 1]) for axis in range(len(d))] for d in (self.dims, dims)]
        shared = sorted({*ends[0]} & {*ends[1]})
        for side in (0, 1):
            for axis, end in enumerate(ends[side]):
                groups.setdefault(min(s for s in shared if s >= end), ([], []))[side].append(axis)

        def innermost_stride(group: tuple[list[int], list[int]]) -> float:
            strides = (self.strides[axis] for axis in group[0] if self.dims[axis] > 1)
            return min(filter(None, strides), default=math.inf)

        ordered = sorted((groups[end] for end in shared), key=innermost_stride, reverse=True)
        own, theirs = (tuple(a for group in ordered for a in group[side]) for side in (0, 1))
        return own, theirs
