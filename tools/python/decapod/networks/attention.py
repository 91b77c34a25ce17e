"""Attention blocks that the papers add to their backbones."""

import torch
from torch import Tensor, nn


class CoordinateAttention(nn.Module):
    """Weighs each channel by row and by column, so the weights still know where a feature is."""

    def __init__(self, channels: int, reduction: int = 32) -> None:
        super().__init__()
        hidden = max(8, channels // reduction)
        self.squeeze = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False), nn.BatchNorm2d(hidden), nn.Hardswish()
        )
        self.by_row = nn.Conv2d(hidden, channels, 1)
        self.by_column = nn.Conv2d(hidden, channels, 1)

    def forward(self, x: Tensor) -> Tensor:
        strips = torch.cat([x.mean(3, keepdim=True), x.mean(2, keepdim=True).transpose(2, 3)], 2)
        rows, columns = self.squeeze(strips).split(list(x.shape[2:]), 2)
        return x * self.by_row(rows).sigmoid() * self.by_column(columns.transpose(2, 3)).sigmoid()


class Cbam(nn.Module):
    """Weighs the channels by their means and peaks, and then the places by theirs."""

    def __init__(self, channels: int, reduction: int = 4) -> None:
        super().__init__()
        hidden = channels // reduction
        self.by_channel = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False),
            nn.ReLU(),
            nn.Conv2d(hidden, channels, 1, bias=False),
        )
        self.by_place = nn.Conv2d(2, 1, 7, padding=3, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        means, peaks = x.mean((2, 3), keepdim=True), x.amax((2, 3), keepdim=True)
        x = x * (self.by_channel(means) + self.by_channel(peaks)).sigmoid()
        places = torch.cat([x.mean(1, keepdim=True), x.amax(1, keepdim=True)], 1)
        return x * self.by_place(places).sigmoid()
