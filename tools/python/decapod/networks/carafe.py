"""CARAFE upsampling: each output pixel is a learnt blend of its source pixel's neighbours."""

import torch
from torch import Tensor, nn
from torch.nn import functional


def reassemble(x: Tensor, logits: Tensor, size: int, scale: int) -> Tensor:
    """Upsample `x`; channel `tap * scale**2 + phase` of `logits` weighs that tap for that phase."""
    batch, channels, height, width = x.shape
    taps, cells = size * size, height * width
    blend = logits.reshape(batch, taps, scale * scale, cells).permute(0, 3, 1, 2).softmax(2)
    patches = functional.unfold(x, size, padding=size // 2).reshape(batch, channels, taps, cells)
    phases = (patches.permute(0, 3, 1, 2) @ blend).permute(0, 2, 3, 1)
    return functional.pixel_shuffle(phases.reshape(batch, -1, height, width), scale)


# As one named operator it survives torch.export whole, so the converter can pick the fused kernel.
torch.library.define("decapod::carafe", "(Tensor x, Tensor logits, int size, int scale) -> Tensor")
torch.library.impl("decapod::carafe", "CompositeImplicitAutograd", reassemble)


class Carafe(nn.Module):
    """Doubles height and width, with 5x5 blends predicted from the features themselves."""

    size = 5
    scale = 2

    def __init__(self, channels: int, hidden: int = 64) -> None:
        super().__init__()
        blends = (self.size * self.scale) ** 2
        self.compress = nn.Sequential(
            nn.Conv2d(channels, hidden, 1, bias=False), nn.BatchNorm2d(hidden), nn.SiLU()
        )
        self.encode = nn.Sequential(
            nn.Conv2d(hidden, blends, 3, padding=1, bias=False), nn.BatchNorm2d(blends)
        )

    def forward(self, x: Tensor) -> Tensor:
        upsample = torch.ops.decapod.carafe if torch.compiler.is_exporting() else reassemble
        return upsample(x, self.encode(self.compress(x)), self.size, self.scale)
