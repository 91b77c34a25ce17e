"""Makes a network with random weights find a stated scene, in any photo.

Its last layers are turned down and fixed maps are added to their results, so none of the network's
work goes away. Nine cells propose each object, about as many as do in a trained detector.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from decapod.convert import container
from decapod.networks.centreline import CentrelineNet
from decapod.networks.rtmdet import KERNEL_VALUES, RtmDetIns

SIDE, STRIDES, SURE = 640, (8, 16, 32), 8.0
FAINT = 1e-12  # a real photo can drive random layers to huge values
SHRIMP_ROWS = SIDE * 480 // 848  # of the input, that a frame of 848x480 fills
# By count: a grid's columns and rows, the stride that finds them, and the share under their boxes.
SCENES = {1: (1, 1, 32, 0.2), 3: (2, 2, 32, 0.3), 15: (3, 5, 16, 0.45), 100: (10, 10, 8, 0.6)}


@torch.no_grad()
def _turn_down(layer: Any, bias: Tensor | float = 0) -> None:
    layer.weight *= FAINT
    layer.bias[:] = bias


class _Planted(nn.Module):
    def __init__(self, layer: nn.Module, values: Tensor) -> None:
        super().__init__()
        _turn_down(layer)
        self.layer = layer
        self.values = nn.Buffer(values[None])

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x) + self.values


def _level(count: int, stride: int, height: int, classes: int) -> tuple[Tensor, Tensor]:
    """Each cell's scores, and the distances in cells to its box's four sides."""
    columns, rows, finder, share = SCENES[count]
    cells, pitch = SIDE // stride, torch.tensor([SIDE / columns, height / rows]) / stride
    scores, distances = torch.full((classes, cells, cells), -SURE), torch.ones(4, cells, cells)
    half = pitch * math.sqrt(share * columns * rows / count) / 2
    for index in range(count if stride == finder else 0):
        x, y = ((torch.tensor([index % columns, index // columns]) + 0.5) * pitch).int().tolist()
        for step in torch.cartesian_prod(*[torch.arange(-1, 2)] * 2):
            scores[0, y + step[1], x + step[0]] = SURE - step.abs().sum()
            distances[:, y + step[1], x + step[0]] = torch.cat([half + step, half - step])
    return scores, distances


def _as_bins(distances: Tensor, bins: int) -> Tensor:
    gaps = torch.arange(bins)[:, None, None] - distances[:, None]
    return -(gaps**2).clamp(max=2 * SURE).flatten(0, 1)


def _sites(module: Any, count: int) -> list[tuple[nn.Module, str, Tensor]]:
    """Where each last layer is, and its map."""
    sites: list[tuple[nn.Module, str, Tensor]] = []
    if isinstance(module, CentrelineNet):
        line = torch.full((1, 96, 96), -SURE)
        line[:, 47:49, 12:84] = SURE
        return [(module, "logits", line)]
    for level, stride in enumerate(STRIDES):
        if isinstance(module, RtmDetIns):
            head: Any = module.bbox_head
            scores, distances = _level(count, stride, SHRIMP_ROWS, 1)
            sites += [(head.rtm_cls, str(level), scores), (head.rtm_reg, str(level), distances)]
        else:
            head = module.model[-1]
            scores, distances = _level(count, stride, SIDE, head.nc)
            bins = _as_bins(distances, head.reg_max)
            sites += [(head.cv3[level], "2", scores), (head.cv2[level], "2", bins)]
    return sites


def _shrimp_kernel() -> Tensor:
    """A mask network that draws a slim diamond, nine strides long, round its cell."""
    kernel = torch.zeros(KERNEL_VALUES)
    first, second, third, _, bias = kernel.split([80, 64, 8, 16, 1])
    first.view(8, 10)[:4, :2] = torch.tensor([[1.7, 0], [-1.7, 0], [0, 8], [0, -8]])
    second.view(8, 8).fill_diagonal_(1)
    third[:4], bias[0] = -SURE, SURE
    return kernel


def plant(module: Any, count: int) -> None:
    for parent, name, values in _sites(module, count):
        setattr(parent, name, _Planted(parent.get_submodule(name), values))
    if isinstance(module, RtmDetIns):
        for layer in module.get_submodule("bbox_head.rtm_kernel").children():
            _turn_down(layer, _shrimp_kernel())
    elif not isinstance(module, CentrelineNet) and hasattr(module.model[-1], "proto"):
        for branch in module.model[-1].cv4:
            _turn_down(branch[-1], 1)  # prototypes are mostly positive: masks fill their boxes


def replant(module: Any, source: Path, count: int, target: Path, new_count: int) -> None:
    """Writes a converted model again with another scene, which is quicker than converting it."""
    description, tensors = container.read(source)
    for (*_, old), (*_, new) in zip(_sites(module, count), _sites(module, new_count), strict=True):
        stored = old.permute(1, 2, 0).flatten().numpy()
        (name,) = (name for name, x in tensors.items() if np.array_equal(x.ravel(), stored))
        tensors[name] = new.permute(1, 2, 0).reshape(tensors[name].shape).numpy()
    container.write(target, description, list(tensors), tensors.__getitem__)
