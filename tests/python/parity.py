"""Compares a converted network with PyTorch, on a photo and with weights that all count."""

import cv2
import torch
from torch.utils import _pytree as pytree

import decapod

from ..nets import scenes

LIMIT = 1e-4


def as_input(photo, height, width):
    pixels = cv2.resize(photo, (width, height), interpolation=cv2.INTER_AREA)
    return (torch.from_numpy(pixels).permute(2, 0, 1)[None].contiguous() - 114.0) / 58


@torch.no_grad()
def liven(network, *inputs):
    """Randomises every parameter that starts as one value, and sets statistics from `inputs`."""
    for parameter in network.parameters():
        if parameter.min() == parameter.max() and parameter.any():
            parameter.uniform_(0.3, 0.8)
    variants = [
        [x, x.flip(1, 2) * 1.3, x.flip(3) * 0.7 + 0.3, x.roll(1, 1).flip(2, 3) - 0.3]
        for x in inputs
    ]
    return scenes.liven(network, *map(torch.cat, variants))


@torch.no_grad()
def error(path, network, *inputs):
    """The largest gap between file and network, as a share of its output's largest value."""
    found = decapod.load(path)(*(x.numpy() for x in inputs))
    pairs = zip(found, pytree.tree_leaves(network(*inputs)), strict=True)
    gaps = [(torch.from_numpy(a) - b).abs().max() / b.abs().max() for a, b in pairs]
    return float(torch.stack(gaps).max())


@torch.no_grad()
def error_with_a_weight_disturbed(path, network, layer, *inputs):
    """Moves the layer's first weight by its largest, in PyTorch alone."""
    kept = layer.weight.clone()
    layer.weight[(0,) * kept.dim()] += kept.abs().max()
    try:
        return error(path, network, *inputs)
    finally:
        layer.weight.copy_(kept)
