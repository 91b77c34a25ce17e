"""Ultralytics models built in code, since its parser lacks the papers' blocks."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import nn
from ultralytics.nn.modules import SPPF, C2f, Concat, Conv
from ultralytics.nn.tasks import BaseModel
from ultralytics.utils.torch_utils import initialize_weights

# A layer, after the layers that it reads as Ultralytics numbers them: -1 is the one before.
Layer = tuple[int | list[int], Any]


def pyramid_pool(channels: int, out: int) -> nn.Module:
    """SPPF as YOLOv5 and YOLOv8 have it; Ultralytics' class now omits the first activation."""
    block = SPPF(channels, out)
    block.cv1.act = nn.SiLU()
    return block


def with_neck(
    backbone: list[Layer],
    taps: tuple[int, int],
    widths: tuple[int, int, int],
    neck: tuple[int, int, int],
    head: nn.Module,
    depth: int = 1,
    upsample: Callable[[int], nn.Module] = lambda _: nn.Upsample(scale_factor=2),
) -> list[Layer]:
    """Adds YOLOv8's neck and a head. `taps` are the layers that give P3 and P4; the last is P5."""
    (p3, p4, p5), (n3, n4, n5), first = widths, neck, len(backbone)
    return [
        *backbone,
        (-1, upsample(p5)),
        ([-1, taps[1]], Concat()),
        (-1, C2f(p5 + p4, n4, depth)),  # 2
        (-1, upsample(n4)),
        ([-1, taps[0]], Concat()),
        (-1, C2f(n4 + p3, n3, depth)),  # 5: stride 8
        (-1, Conv(n3, n3, 3, 2)),
        ([-1, first + 2], Concat()),
        (-1, C2f(n3 + n4, n4, depth)),  # 8: stride 16
        (-1, Conv(n4, n4, 3, 2)),
        ([-1, first - 1], Concat()),
        (-1, C2f(n4 + p5, n5, depth)),  # 11: stride 32
        ([first + 5, first + 8, first + 11], head),
    ]


def assemble(network: Any, layers: list[Layer], names: Sequence[str], **description: Any) -> None:
    """Stands in for the constructor of an Ultralytics model, which would parse a YAML file."""
    BaseModel.__init__(network)
    for index, (source, layer) in enumerate(layers):
        layer.i, layer.f, layer.type = index, source, type(layer).__name__
        layer.np = sum(parameter.numel() for parameter in layer.parameters())
    read = {i for source, _ in layers for i in (source if isinstance(source, list) else [source])}
    network.model = nn.Sequential(*(layer for _, layer in layers))
    network.save = sorted(read - {-1})
    network.names = dict(enumerate(names))
    network.yaml = {"nc": len(names), "channels": 3, **description}
    network.inplace = True
    head = layers[-1][1]
    network.stride = head.stride = torch.tensor([8.0, 16.0, 32.0], device="cpu")
    head.bias_init()
    initialize_weights(network)
