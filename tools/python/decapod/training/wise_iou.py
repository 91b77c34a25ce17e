"""Wise-IoU v2, the crayfish paper's box loss."""

from typing import Any

import torch
from torch import Tensor, nn
from ultralytics.utils.loss import DFLoss
from ultralytics.utils.tal import bbox2dist

EPSILON = 1e-7


class WiseIou(nn.Module):
    """(L / mean L)^gamma * exp(centre distance^2 / enclosing diagonal^2) * L, for L = 1 - IoU."""

    mean_loss: Tensor

    def __init__(self, gamma: float = 0.5, half_life_steps: int = 7000) -> None:
        super().__init__()
        self.gamma = gamma
        self.rate = 1 - 0.5 ** (1 / half_life_steps)
        self.register_buffer("mean_loss", torch.tensor(1.0))

    def forward(self, found: Tensor, true: Tensor) -> Tensor:
        """Return the loss of each pair of (x1, y1, x2, y2) boxes."""
        (low, high), (true_low, true_high) = found.chunk(2, -1), true.chunk(2, -1)
        shared = (high.minimum(true_high) - low.maximum(true_low)).clamp(min=0).prod(-1)
        union = (high - low).prod(-1) + (true_high - true_low).prod(-1) - shared
        loss = 1 - shared / (union + EPSILON)

        distance = ((low + high - true_low - true_high) / 2).square().sum(-1)
        diagonal = (high.maximum(true_high) - low.minimum(true_low)).square().sum(-1)
        if torch.is_grad_enabled() and loss.numel():  # validation leaves the mean alone
            self.mean_loss += self.rate * (loss.detach().mean() - self.mean_loss)
        focus = (loss.detach().clamp(min=0) / self.mean_loss) ** self.gamma
        return focus * torch.exp(distance / (diagonal.detach() + EPSILON)) * loss


class WiseBoxLoss(nn.Module):
    """Takes the place of Ultralytics' BboxLoss, with Wise-IoU for CIoU."""

    def __init__(self, bins: int) -> None:
        super().__init__()
        self.bins = bins
        self.overlap_loss = WiseIou()
        self.distribution_loss = DFLoss(bins)

    def forward(
        self,
        distributions: Tensor,
        boxes: Tensor,
        anchors: Tensor,
        true_boxes: Tensor,
        true_scores: Tensor,
        score_sum: Tensor,
        assigned: Tensor,
        *_: Any,
    ) -> tuple[Tensor, Tensor]:
        weight = true_scores[assigned].sum(-1) / score_sum
        sides = bbox2dist(anchors, true_boxes, self.bins - 1)[assigned]
        overlap = self.overlap_loss(boxes[assigned].float(), true_boxes[assigned].float())
        spread = self.distribution_loss(distributions[assigned].view(-1, self.bins), sides)
        return (overlap * weight).sum(), (spread.squeeze(-1) * weight).sum()
