"""PyTorch's own account of an operator in simpler ones, for those that have no rule."""

from typing import Any

import torch
from torch import fx
from torch._decomp import decomposition_table
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree

from decapod.convert.errors import UnsupportedError
from decapod.convert.views import View


def decompose(target: Any, args: Any, kwargs: Any) -> tuple[fx.GraphModule, list[Any]]:
    """A graph that does what `target` does, and the values for its placeholders."""
    composite = torch._C.DispatchKey.CompositeImplicitAutograd
    if not isinstance(target, torch._ops.OpOverload):
        raise UnsupportedError
    is_composite = target.has_kernel_for_dispatch_key(composite)
    simpler = target.decompose if is_composite else decomposition_table.get(target)
    if simpler is None:
        raise UnsupportedError
    leaves, structure = pytree.tree_flatten((args, kwargs))
    places = [i for i, leaf in enumerate(leaves) if isinstance(leaf, View | torch.Tensor)]
    values = [leaves[i] for i in places]

    def call(*tensors: torch.Tensor) -> Any:
        given = dict(zip(places, tensors, strict=True))
        filled = [given.get(i, leaf) for i, leaf in enumerate(leaves)]
        positional, named = pytree.tree_unflatten(filled, structure)
        return simpler(*positional, **named)

    with FakeTensorMode():
        examples = [
            torch.empty(v.dims) if isinstance(v, View) else torch.empty(v.shape, dtype=v.dtype)
            for v in values
        ]
    try:
        traced = make_fx(call, tracing_mode="fake")(*examples)
    except Exception as cause:
        raise UnsupportedError from cause
    if any(node.target == target for node in traced.graph.nodes):
        raise UnsupportedError
    return traced, values
