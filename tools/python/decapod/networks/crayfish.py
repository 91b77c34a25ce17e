"""Crayfish-YOLO: YOLOv8s-seg on MobileNetV3-Small, with Coordinate Attention and CARAFE."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import nn
from torchvision.models.mobilenetv3 import InvertedResidual, InvertedResidualConfig
from torchvision.ops import Conv2dNormActivation, SqueezeExcitation
from ultralytics.nn.modules import C2f, Concat, Conv, Segment
from ultralytics.nn.tasks import BaseModel, SegmentationModel
from ultralytics.utils.loss import v8SegmentationLoss
from ultralytics.utils.torch_utils import initialize_weights

from decapod.networks.attention import CoordinateAttention
from decapod.networks.carafe import Carafe
from decapod.training.wise_iou import WiseBoxLoss

POSES = (
    "upright-straight",
    "upright-curled",
    "upside-down-straight",
    "upside-down-curled",
    "side-straight",
    "side-curled",
)
NECK_WIDTHS = {"paper": 64, "small": 32}
STEM_WIDTH = 8
# Backbone stages ending at strides 8, 16 and 32. A block is (kernel, expanded, out, stride, SE).
STAGES = (
    ("RE", ((3, 16, 8, 2, True), (3, 72, 16, 2, False), (3, 88, 16, 1, False))),
    ("HS", ((5, 96, 24, 2, True), *((5, wide, 24, 1, True) for wide in (240, 240, 120, 144)))),
    ("HS", ((5, 288, 48, 2, True), (5, 576, 48, 1, True), (5, 576, 48, 1, True))),
)


def _excitation(channels: int, _rounded_hidden: int) -> nn.Module:
    """A quarter of the channels exactly; torchvision would round that up to a multiple of 8."""
    return SqueezeExcitation(channels, channels // 4, scale_activation=nn.Hardsigmoid)


def _backbone() -> list[nn.Module]:
    stages: list[nn.Module] = []
    width = STEM_WIDTH
    for activation, blocks in STAGES:
        stage = nn.Sequential()
        for kernel, expanded, out, stride, excite in blocks:
            config = InvertedResidualConfig(
                width, kernel, expanded, out, excite, activation, stride, 1, 1.0
            )
            stage.append(InvertedResidual(config, nn.BatchNorm2d, _excitation))
            width = out
        stages.append(stage)
    return [Conv2dNormActivation(3, STEM_WIDTH, stride=2, activation_layer=nn.Hardswish), *stages]


class _PlainSegment(Segment):
    legacy = True  # YOLOv8's class branch: full convolutions, not depthwise ones


def _layers(classes: int, neck: int) -> list[tuple[int | list[int], Any]]:
    """Each layer with the layers that it reads, as Ultralytics numbers them: -1 is the last."""
    p3, p4, p5 = (blocks[-1][2] for _, blocks in STAGES)
    n3, n4, n5 = neck, 2 * neck, 4 * neck
    return [
        *((-1, part) for part in _backbone()),  # 1: P3, 2: P4
        (-1, CoordinateAttention(p5)),  # 4: P5
        (-1, Carafe(p5, neck)),
        ([-1, 2], Concat()),
        (-1, C2f(p5 + p4, n4)),  # 7
        (-1, Carafe(n4, neck)),
        ([-1, 1], Concat()),
        (-1, C2f(n4 + p3, n3)),  # 10: stride 8
        (-1, Conv(n3, n3, 3, 2)),
        ([-1, 7], Concat()),
        (-1, C2f(n3 + n4, n4)),  # 13: stride 16
        (-1, Conv(n4, n4, 3, 2)),
        ([-1, 4], Concat()),
        (-1, C2f(n4 + p5, n5)),  # 16: stride 32
        ([10, 13, 16], _PlainSegment(classes, nm=32, npr=n4, ch=(n3, n4, n5))),
    ]


class CrayfishYolo(SegmentationModel):
    """An Ultralytics model like any other, built in code since its parser lacks these blocks."""

    class_agnostic = True  # one animal has one pose, so poses suppress each other

    def __init__(self, names: Sequence[str] = POSES, scale: str = "paper") -> None:
        BaseModel.__init__(self)
        layers = _layers(len(names), NECK_WIDTHS[scale])
        for index, (source, layer) in enumerate(layers):
            layer.i, layer.f, layer.type = index, source, type(layer).__name__
            layer.np = sum(parameter.numel() for parameter in layer.parameters())
        self.model = nn.Sequential(*(layer for _, layer in layers))
        self.save = sorted({i for f, _ in layers if isinstance(f, list) for i in f if i >= 0})
        self.names = dict(enumerate(names))
        self.yaml = {"nc": len(names), "channels": 3, "scale": scale, "yaml_file": "Crayfish-YOLO"}
        self.inplace = True
        self.task = "segment"
        head = layers[-1][1]
        self.stride = head.stride = torch.tensor([8.0, 16.0, 32.0])
        head.bias_init()
        initialize_weights(self)

    def init_criterion(self) -> v8SegmentationLoss:
        criterion = v8SegmentationLoss(self)
        criterion.bbox_loss = WiseBoxLoss(criterion.reg_max).to(criterion.device)
        return criterion
