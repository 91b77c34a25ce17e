"""Makes a detector with random weights find one animal of a stated size."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from decapod.convert.yolo import CutSegmenter


def _features(network: nn.Module, layer: nn.Module, photo: Tensor) -> Tensor:
    """What reaches a 1x1 layer, a row for each cell, with a last column of ones for its bias."""
    seen: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, args: seen.append(args[0])), torch.no_grad():
        network(photo)
    return functional.pad(seen[0][0].flatten(1).T.double(), (0, 1), value=1)


def _set(layer: Any, solution: Tensor) -> None:
    layer.weight.data[: solution.shape[1], :, 0, 0] = solution[:-1].T.float()
    layer.bias.data[: solution.shape[1]] = solution[-1].float()


def plant_one_animal(network: CutSegmenter, photo: Tensor, share: float) -> None:
    """Solves the last layers so that a few cells propose one central box, as trained ones would."""
    head, side = network.model[-1], photo.shape[-1] // 32
    for level in head.cv3:
        nn.init.zeros_(level[-1].weight)
        nn.init.constant_(level[-1].bias, -10)
    centres = torch.cartesian_prod(*[torch.arange(side) + 0.5] * 2).flip(1) - (side // 2 + 0.5)
    chosen = centres.abs().amax(1) <= 1

    features = _features(network, head.cv3[-1][-1], photo)
    basis, mixing = torch.linalg.qr(features)  # in which the fit is well conditioned
    fitted = torch.zeros(basis.shape[1], 1, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.Adam([fitted], lr=1)
    for _ in range(3000):
        optimiser.zero_grad()
        functional.relu(4 - (2 * chosen[:, None] - 1) * (basis @ fitted)).sum().backward()
        optimiser.step()
    solution = torch.linalg.solve(mixing, fitted.detach())
    _set(head.cv3[-1][-1], solution)

    sides = side * math.sqrt(share) / 2 + torch.cat([centres[chosen], -centres[chosen]], 1)
    logits = -((torch.arange(head.reg_max) - sides[..., None]) ** 2).flatten(1).double()
    features = _features(network, head.cv2[-1][-1], photo)[chosen]
    _set(head.cv2[-1][-1], features.pinverse() @ logits)
