"""Operators that pad, roll, repeat or pick values."""

import math
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from decapod.convert.errors import UnsupportedError
from decapod.convert.graph import CHANNELS, COLUMNS, LARGEST_FLOAT, ROWS, Graph
from decapod.convert.rules.filters import pair
from decapod.convert.rules.registry import Call, rule
from decapod.convert.rules.shapes import around
from decapod.convert.views import Dims, View, pick

LEAST_PAD, MOST_PAD = -256, 8192
Margins = dict[int, tuple[int, int]]  # before and after, by axis


def _with(dims: Dims, axis: int, size: int) -> Dims:
    return (*dims[:axis], size, *dims[axis + 1 :])


def _pad(graph: Graph, x: View, margins: Margins, mode: str, value: float = 0) -> View:
    """One step for an image's rows and columns; otherwise one for each axis."""
    margins = {axis: sides for axis, sides in margins.items() if any(sides)}
    if not margins:
        return x
    if not all(LEAST_PAD <= side <= MOST_PAD for sides in margins.values() for side in sides):
        raise UnsupportedError(f"a margin outside {LEAST_PAD} to {MOST_PAD}")
    order = x.memory_order()
    ordered = pick(x.dims, order)
    if x.rank >= 3 and math.prod(ordered[:-3]) == 1 and margins.keys() <= set(order[-3:-1]):
        shape, (rows, columns) = ordered[-3:], (margins.pop(a, (0, 0)) for a in order[-3:-1])
        dims = _with(x.dims, order[-3], shape[ROWS] + sum(rows))
        dims = _with(dims, order[-2], shape[COLUMNS] + sum(columns))
    else:
        rows, (axis, columns) = (0, 0), margins.popitem()
        place = order.index(axis)
        shape = (math.prod(ordered[:place]), ordered[place], math.prod(ordered[place + 1 :]))
        dims = _with(x.dims, axis, x.dims[axis] + sum(columns))
    node = graph.add(
        "pad",
        [graph.arrange(x, order, shape)],
        (shape[ROWS] + sum(rows), shape[COLUMNS] + sum(columns), shape[CHANNELS]),
        mode=mode,
        pad=[rows[0], columns[0], rows[1], columns[1]],
        scalars=[max(-LARGEST_FLOAT, min(value, LARGEST_FLOAT)), 0],
    )
    return _pad(graph, View.of(node, dims, order), margins, mode, value)


@rule("pad")
def pad(call: Call, x: View, sides: list[int], mode: str, value: float | None = None) -> View:
    margins = {x.rank - 1 - i // 2: (sides[i], sides[i + 1]) for i in range(0, len(sides), 2)}
    return _pad(call.graph, x, margins, mode, value or 0)


@rule("constant_pad_nd")
def constant_pad(call: Call, x: View, sides: list[int], value: float) -> View:
    return pad(call, x, sides, "constant", value)


@rule("reflection_pad1d", "reflection_pad2d", "replication_pad1d", "replication_pad2d")
def edge_pad(call: Call, x: View, sides: list[int]) -> View:
    return pad(call, x, sides, "reflect" if "reflection" in call.name else "replicate")


def take(graph: Graph, x: View, axis: int, indices: Tensor) -> View:
    axis, order = axis % x.rank, x.memory_order()
    shape, place = around(pick(x.dims, order), order.index(axis))
    node = graph.take(graph.arrange(x, order, shape), place, indices % x.dims[axis])
    return View.of(node, _with(x.dims, axis, indices.numel()), order)


@rule("roll")
def roll(call: Call, x: View, shifts: list[int], axes: list[int]) -> View:
    graph, margins = call.graph, Margins()
    if not axes:
        return graph.reshape(roll(call, graph.reshape(x, [x.count]), shifts, [0]), x.dims)
    for shift, axis in zip(shifts, (axis % x.rank for axis in axes), strict=True):
        if abs(shift) <= -LEAST_PAD and axis not in margins:
            margins[axis] = (shift, -shift)
        else:
            x = take(graph, x, axis, torch.arange(x.dims[axis]) - shift)
    return _pad(graph, x, margins, "circular")


@rule("flip")
def flip(call: Call, x: View, axes: list[int]) -> View:
    for axis in axes:
        x = take(call.graph, x, axis, torch.arange(x.dims[axis]).flip(0))
    return x


@rule("index_select")
def index_select(call: Call, x: View, axis: int, indices: Tensor) -> View:
    return call.graph.reshape(take(call.graph, x, axis, indices), call.dims)


@rule("index", "_unsafe_index")
def index(call: Call, x: View, indices: list[Tensor | None]) -> View:
    """The indexed axes become one, whose place is theirs if they are neighbours, else the first."""
    given = {axis: each for axis, each in enumerate(indices) if each is not None}
    if any(each.dtype == torch.bool for each in given.values()):
        raise UnsupportedError("a mask")
    flat = torch.tensor(0)
    for axis, each in given.items():
        flat = flat * x.dims[axis] + each % x.dims[axis]
    place = min(given) if max(given) - min(given) < len(given) else 0
    others = [axis for axis in range(x.rank) if axis not in given]
    dims = [x.dims[axis] for axis in others]
    dims.insert(place, x.count // math.prod(dims))
    joined = call.graph.reshape(x.permute([*others[:place], *given, *others[place:]]), dims)
    return index_select(call, joined, place, flat)


def _repeated(graph: Graph, x: View, axis: int, times: int, each_value: bool) -> View:
    at = axis + each_value
    dims, strides = (*x.dims[:at], times, *x.dims[at:]), (*x.strides[:at], 0, *x.strides[at:])
    spread = replace(x, dims=dims, strides=strides)
    return graph.reshape(spread, _with(x.dims, axis, x.dims[axis] * times))


@rule("repeat")
def repeat(call: Call, x: View, times: list[int]) -> View:
    x = x.expand((1,) * (len(times) - x.rank) + x.dims)
    for axis, count in enumerate(times):
        x = _repeated(call.graph, x, axis, count, each_value=False) if count > 1 else x
    return x


@rule("repeat_interleave")
def repeat_interleave(call: Call, x: View, times: Any, axis: int | None, *_: Any) -> View:
    if axis is None:
        x, axis = call.graph.reshape(x, [x.count]), 0
    if isinstance(times, Tensor):
        return take(call.graph, x, axis, torch.arange(x.dims[axis]).repeat_interleave(times))
    return _repeated(call.graph, x, axis % x.rank, times, each_value=True)


@rule("unfold")
def unfold(call: Call, x: View, axis: int, _size: int, step: int) -> View:
    axis %= x.rank
    strides = (*_with(x.strides, axis, x.strides[axis] * step), x.strides[axis])
    return replace(x, dims=call.dims, strides=strides)


@rule("im2col")
def im2col(call: Call, x: View, *window: list[int]) -> View:
    kernel, gaps, padding, steps = map(pair, window)
    x = pad(call, x, [padding[1]] * 2 + [padding[0]] * 2, "constant")
    places, taps, hops = [], [], []
    for axis in (-2, -1):
        places.append((x.dims[axis] - (kernel[axis] - 1) * gaps[axis] - 1) // steps[axis] + 1)
        taps.append(x.strides[axis] * gaps[axis])
        hops.append(x.strides[axis] * steps[axis])
    dims, strides = (*x.dims[:-2], *kernel, *places), (*x.strides[:-2], *taps, *hops)
    return call.graph.reshape(replace(x, dims=dims, strides=strides), call.dims)
