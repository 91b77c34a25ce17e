"""Stands one coarse operator in for a library's block while a network is traced.

The check against PyTorch runs the untouched block.
"""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn

torch.library.define(
    "decapod::window_attention",
    "(Tensor qkv, Tensor position, Tensor padding, int[] window, int[] shift) -> Tensor",
)
torch.library.register_fake(
    "decapod::window_attention", lambda qkv, *_: qkv.new_empty(*qkv.shape[:-1], qkv.shape[-1] // 3)
)


def _window_attention(block: Any, x: Tensor) -> Tensor:
    """torchvision pads before the projection, so a token of padding holds just its bias."""
    qkv = block.qkv(x)
    padding = torch.zeros(qkv.shape[-1]) if block.qkv.bias is None else block.qkv.bias
    position = block.get_relative_position_bias()[0]
    window = (block.window_size, block.shift_size)
    return block.proj(torch.ops.decapod.window_attention(qkv, position, padding, *window))


SUBSTITUTES = {("torchvision.models.swin_transformer", "ShiftedWindowAttention"): _window_attention}


@contextlib.contextmanager
def substituted(module: nn.Module) -> Iterator[None]:
    changed = []
    for block in module.modules():
        forward = SUBSTITUTES.get((type(block).__module__, type(block).__name__))
        if forward and "forward" not in vars(block):
            block.forward = functools.partial(forward, block)
            changed.append(block)
    try:
        yield
    finally:
        for block in changed:
            del block.forward
