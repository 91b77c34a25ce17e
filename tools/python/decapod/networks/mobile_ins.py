"""Mobile-Ins, the starter model's network: a segmenter that a CPU can train.

It ends in RTMDet-Ins's outputs, at one level, so the engine needs no other head. Every pixel points
at its animal's centre, and an animal's mask network starts out as the rule "foreground that points
where I do". That needs far fewer steps than mask networks which start from noise.
"""

import math
from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from decapod.convert.cut import Cut, level_outputs
from decapod.convert.photo import Photo
from decapod.networks.rtmdet import KERNEL_PARTS, KERNEL_VALUES, MASK_FEATURES, REACH

BACKBONE = "mobilenetv3_large_100"
TAPS = {2: 24, 3: 40, 5: 112, 6: 160}  # the stages that end at strides 4 to 32, and their widths
WIDTH, FINE_WIDTH = 64, 24
STRIDE, MASK_STRIDE = 8, 4
UNIT = REACH * STRIDE  # the pixels in an offset of 1
FOREGROUND = 2  # the mask feature that is its logit; the offset's x and y come before it
DIRECTIONS = 6
GAIN, SLACK, SUREST = 12.0, 2.0, 5.0  # in logits: for an offset of 1, forgiven, and at most
FREEDOM = 0.25  # how fast the mask networks may learn to leave the rule
RARITY = -4.0


def _conv(source: int, out: int, kernel: int) -> nn.Sequential:
    conv = nn.Conv2d(source, out, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out), nn.ReLU(inplace=True))


def _output(source: int, out: int, bias: float = 0.0) -> nn.Conv2d:
    conv: Any = nn.Conv2d(source, out, 1)
    nn.init.normal_(conv.weight, std=0.01)
    nn.init.constant_(conv.bias, bias)
    return conv


def rule(offset: Tensor, slopes: Tensor) -> Tensor:
    """The kernel of min(foreground, SUREST) - max(distance - SLACK, 0), for one cell.

    The distance is between the centres that a pixel and the cell point at: the sum of its parts
    along six directions, each with its own slope, since neighbours lie beside an animal and
    errors along it.
    """
    kernel = torch.zeros(KERNEL_VALUES)
    first, second, last, first_biases, second_biases, last_bias = kernel.split(KERNEL_PARTS)
    first, second = first.view(len(last), -1), second.view(len(last), -1)
    angles = torch.arange(DIRECTIONS) * 2 * math.pi / DIRECTIONS
    ways = GAIN * torch.stack([angles.cos(), angles.sin()], 1)
    first[:DIRECTIONS, :4], first_biases[:DIRECTIONS] = torch.cat([-ways, ways], 1), -ways @ offset
    first[DIRECTIONS, 2 + FOREGROUND], first_biases[DIRECTIONS] = -1, SUREST
    second[0, :DIRECTIONS], second_biases[0], second[1, DIRECTIONS] = slopes, -SLACK, 1
    last[:2], last_bias[0] = -1, SUREST
    return kernel


class _Level(nn.Module):
    """Adds a stage's map to the coarser level's."""

    def __init__(self, source: int) -> None:
        super().__init__()
        self.lateral = _conv(source, WIDTH, 1)
        self.convs = nn.Sequential(_conv(WIDTH, WIDTH, 3), _conv(WIDTH, WIDTH, 3))

    def forward(self, tapped: Tensor, coarser: Tensor | None = None) -> Tensor:
        x = self.lateral(tapped)
        if coarser is not None:
            x = x + functional.interpolate(coarser, scale_factor=2, mode="bilinear")
        return x + self.convs(x)


class MobileIns(Cut):
    role = "segmenter"
    size: tuple[int, int] = (448, 448)
    stride = torch.tensor([32])
    photo: Photo = Photo("top-left", pad_value=114, pad_to="step").imagenet()

    def __init__(self, names: Sequence[str] = ("shrimp",)) -> None:
        super().__init__()
        self.classes = list(names)
        # Neighbours' boxes overlap but their masks do not, so the masks tell repeats best.
        self.decoding = {"kind": "rtmdet", "min_score": 0.45, "max_overlap": 0.7}
        self.decoding |= {"max_mask_overlap": 0.5, "max_per_level": 3000, "max_objects": 300}
        whole: Any = timm.create_model(BACKBONE)
        stem = nn.Sequential(whole.conv_stem, whole.bn1)
        self.stages = nn.Sequential(stem, *whole.blocks[:5], whole.blocks[5][:1])
        finest, *widths = TAPS.values()
        self.levels = nn.ModuleList(map(_Level, widths))
        self.tower = _conv(WIDTH, WIDTH, 1)
        self.scores = _output(WIDTH, len(names), RARITY)
        self.sides = _output(WIDTH, 4, 1.2)
        self.offsets = _output(WIDTH, 2)
        self.slopes = _output(WIDTH, DIRECTIONS, -0.5)
        self.departures = _output(WIDTH, KERNEL_VALUES)
        self.enlarge = nn.ConvTranspose2d(WIDTH, FINE_WIDTH, 2, 2)
        self.detail = _conv(finest, FINE_WIDTH, 1)
        self.features = nn.Sequential(
            nn.ReLU(inplace=True),
            _conv(FINE_WIDTH, FINE_WIDTH, 3),
            _output(FINE_WIDTH, MASK_FEATURES),
        )
        # The rule is affine in the offset and the slopes, so it is one fixed convolution.
        self.rule = nn.Conv2d(2 + DIRECTIONS, KERNEL_VALUES, 1).requires_grad_(False)
        constant = rule(torch.zeros(2), torch.zeros(DIRECTIONS))
        self.rule.bias = nn.Parameter(constant, requires_grad=False)
        for index, unit in enumerate(torch.eye(2 + DIRECTIONS)):
            self.rule.weight[:, index, 0, 0] = rule(unit[:2], unit[2:]) - constant

    def trunk(self, x: Tensor, stages: Sequence[nn.Module] = ()) -> tuple[Tensor, Tensor]:
        """The cells' features and the masks'. `stages` stand in for as many of the first."""
        maps = [x := stage(x) for stage in (*stages, *self.stages[len(stages) :])]
        finest, *tapped = (maps[index] for index in TAPS)
        merged = None
        for level in reversed(self.levels):
            merged = level(tapped.pop(), merged)
        return self.tower(merged), self.features(self.enlarge(merged) + self.detail(finest))

    def distances(self, cells: Tensor) -> Tensor:
        """To the box's sides, in cells, from the cell's corner."""
        return self.sides(cells).exp() - 1

    def kernels(self, cells: Tensor) -> Tensor:
        ruled = self.rule(torch.cat([self.offsets(cells), self.slopes(cells).exp()], 1))
        return ruled + FREEDOM * self.departures(cells)

    def forward(self, photo: Tensor) -> list[Tensor]:
        cells, features = self.trunk(photo)
        return [self.scores(cells), self.distances(cells), self.kernels(cells), features]

    def outputs(self) -> list[tuple[str, str]]:
        return [*level_outputs(1, ("scores", "boxes", "kernels")), ("mask_features", "areas")]
