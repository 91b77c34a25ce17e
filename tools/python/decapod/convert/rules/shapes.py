"""Operators that only rearrange values."""

import functools
import math
from dataclasses import replace
from typing import Any

import torch

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import (
    CHANNELS,
    COLUMNS,
    MAX_OPERANDS,
    ROWS,
    Graph,
    Node,
    Value,
    dims_of,
    engine_shape,
)
from decapod.convert.rules.registry import Call, Rule, rule
from decapod.convert.views import CHANNELS_LAST, Dims, View, pick


@rule("alias", "clone", "contiguous", "detach", "to", "_to_copy", "type_as")
def identity(_call: Call, x: View, *_: Any) -> View:
    return x


@rule("dropout", "feature_dropout", "alpha_dropout")
def dropout(_call: Call, x: View, chance: float, training: bool) -> View:
    if training and chance:
        raise UnsupportedError("it stays random at inference")
    return x


@rule("view", "_unsafe_view", "reshape", "flatten", "unflatten", "squeeze", "unsqueeze", "view_as")
def reshape(call: Call, x: View, *_: Any) -> View:
    return call.graph.reshape(x, call.dims)


@rule("expand", "expand_as", "broadcast_to")
def expand(call: Call, x: Value, *_: Any) -> Value:
    return x.expand(call.dims)


@rule("permute")
def permute(_call: Call, x: View, order: list[int]) -> View:
    return x.permute(order)


@rule("transpose", "swapaxes", "t")
def transpose(_call: Call, x: View, first: int = 0, second: int = -1) -> View:
    order = list(range(x.rank))
    order[first], order[second] = order[second], order[first]
    return x.permute(order)


@rule("slice")
def slice_(call: Call, x: View, axis: int, start: int | None, end: int | None, step: int) -> View:
    return x.narrow(axis, slice(start, end).indices(x.dims[axis])[0], call.dims[axis], step)


@rule("narrow")
def narrow(_call: Call, x: View, axis: int, start: int, length: int) -> View:
    return x.narrow(axis, start % x.dims[axis], length)


@rule("select")
def select(call: Call, x: View, axis: int, index: int) -> View:
    return call.graph.reshape(x.narrow(axis, index % x.dims[axis], 1), call.dims)


@rule("unbind")
def unbind(call: Call, x: View, axis: int) -> list[View]:
    return [select(call, x, axis, index) for index in range(x.dims[axis])]


@rule("split", "split_with_sizes", "chunk")
def split(call: Call, x: View, sizes: int | list[int], axis: int) -> list[View]:
    if isinstance(sizes, int):  # a size or a count; either way all but the last are like the first
        total, each = x.dims[axis], call.dims[axis]
        sizes = [min(each, total - start) for start in range(0, total, each)]
    return [x.narrow(axis, sum(sizes[:i]), size) for i, size in enumerate(sizes)]


@rule("pixel_shuffle")
def pixel_shuffle(call: Call, x: View, scale: int) -> View:
    batch, (channels, height, width) = math.prod(x.dims[:-3]), call.dims[-3:]
    phases = call.graph.reshape(x, (batch, channels, scale, scale, *x.dims[-2:]))
    node = call.graph.arrange(phases, (0, 4, 2, 5, 3, 1), (batch * height, width, channels))
    pixels = View.of(node, (batch, channels, height, width), CHANNELS_LAST)
    return call.graph.reshape(pixels, call.dims)


@rule("pixel_unshuffle")
def pixel_unshuffle(call: Call, x: View, scale: int) -> View:
    batch, (channels, height, width) = math.prod(x.dims[:-3]), call.dims[-3:]
    phases = call.graph.reshape(x, (batch, x.dims[-3], height, scale, width, scale))
    node = call.graph.arrange(phases, (0, 2, 4, 1, 3, 5), (batch * height, width, channels))
    pixels = View.of(node, (batch, channels, height, width), CHANNELS_LAST)
    return call.graph.reshape(pixels, call.dims)


@rule("channel_shuffle")
def channel_shuffle(call: Call, x: View, groups: int) -> View:
    grouped = call.graph.reshape(x, (x.dims[0], groups, x.dims[1] // groups, *x.dims[2:]))
    return call.graph.reshape(transpose(call, grouped, 1, 2), x.dims)


@rule("zeros_like", "new_zeros", "ones_like", "new_ones", "full_like", "new_full")
def filled(call: Call, _x: View, *rest: Any) -> torch.Tensor:
    value = rest[call.name == "new_full"] if "full" in call.name else "ones" in call.name
    return torch.full(call.dims, float(value))


@rule("copy")
def copy(call: Call, _target: Value, source: Value, *_: Any) -> Value:
    return source.expand(call.dims)


def _rejoin(values: list[Value], axis: int) -> list[Value]:
    """Makes one view of neighbours that were split from one tensor, so that neither is copied."""
    joined: list[Value] = []
    for value in values:
        last = joined[-1] if joined else None
        if (
            isinstance(last, View)
            and isinstance(value, View)
            and last.narrow(axis, last.dims[axis], value.dims[axis]) == value
        ):
            joined[-1] = last.narrow(axis, 0, last.dims[axis] + value.dims[axis])
        else:
            joined.append(value)
    return joined


def around(dims: Dims, place: int) -> tuple[Dims, int]:
    """An engine shape for `dims` in which the axis at `place` stands alone, and where it is."""
    before, after = math.prod(dims[:place]), dims[place + 1 :]
    if len(after) < 2:
        return engine_shape(dims), COLUMNS if after else CHANNELS
    if before == 1:
        return (dims[place], math.prod(after[:-1]), after[-1]), ROWS
    return (before, dims[place], math.prod(after)), COLUMNS


def _join(graph: Graph, parts: list[Node], axis: int) -> Node:
    """Builds on an earlier join of all but the last part, so that no part needs two homes."""
    key = (tuple(parts), axis)
    if earlier := graph.joined.get((key[0][:-1], axis)):
        parts = [earlier, parts[-1]]
    while len(parts) > MAX_OPERANDS:
        parts = [_join(graph, parts[:MAX_OPERANDS], axis), *parts[MAX_OPERANDS:]]
    shape = list(parts[0].shape)
    shape[axis] = sum(part.shape[axis] for part in parts)
    graph.joined[key] = graph.add("concat", parts, shape, axis=axis)
    return graph.joined[key]


@rule("cat", "concat", "concatenate")
def cat(call: Call, values: list[Value], axis: int) -> Value:
    values = _rejoin([value for value in values if math.prod(dims_of(value))], axis)
    if len(values) == 1:
        return values[0]
    order = max((v for v in values if isinstance(v, View)), key=lambda v: v.count).memory_order()
    place = order.index(axis % len(order))
    parts = [
        call.graph.arrange(value, order, around(pick(dims_of(value), order), place)[0])
        for value in values
    ]
    node = _join(call.graph, parts, around(pick(call.dims, order), place)[1])
    return View.of(node, call.dims, order)


@rule("stack")
def stack(call: Call, values: list[Value], axis: int) -> Any:
    dims = list(call.dims)
    dims[axis] = 1
    raised = [
        v.reshape(dims) if isinstance(v, torch.Tensor) else call.graph.reshape(v, dims)
        for v in values
    ]
    return cat(call, raised, axis)


@rule("slice_scatter")
def slice_scatter(
    call: Call, x: Value, part: Value, axis: int, start: int | None, end: int | None, step: int
) -> Value:
    if step != 1:
        raise UnsupportedError(f"a step of {step}")
    size = call.dims[axis]
    first, last, _ = slice(start, end).indices(size)
    return cat(call, [x.narrow(axis, 0, first), part, x.narrow(axis, last, size - last)], axis)


@rule("select_scatter")
def select_scatter(call: Call, x: Value, part: Value, axis: int, index: int) -> Value:
    index %= call.dims[axis]
    slab = replace(call, dims=dims_of(x.narrow(axis, index, 1)))
    return slice_scatter(call, x, stack(slab, [part], axis), axis, index, index + 1, 1)


def each_image(lower_one: Rule) -> Rule:
    """Makes a rule for a batch of one serve for any batch, or for an image by itself."""

    @functools.wraps(lower_one)
    def lower_all(call: Call, x: View, *rest: Any) -> Any:
        if x.rank == 3 and "2d" in call.name:
            batch = replace(call, dims=(1, *call.dims))
            return call.graph.reshape(lower_one(batch, x.expand((1, *x.dims)), *rest), call.dims)
        if x.dims[0] == 1:
            return lower_one(call, x, *rest)
        one = replace(call, dims=(1, *call.dims[1:]))
        images = [lower_one(one, x.narrow(0, i, 1), *rest) for i in range(x.dims[0])]
        return cat(call, images, 0)

    return lower_all


def on_one_row(lower_image: Rule, call: Call, x: View, *rest: Any) -> View:
    """Applies a rule for images to a sequence."""
    batch = math.prod(x.dims[:-2])
    row = call.graph.reshape(x, (batch, x.dims[-2], 1, x.dims[-1]))
    as_row = replace(call, dims=(batch, call.dims[-2], 1, call.dims[-1]))
    return call.graph.reshape(lower_image(as_row, row, *rest), call.dims)
