"""Photos, and random networks that find objects in them."""

import cv2
import numpy as np
import torch
from torch import nn
from ultralytics.data.augment import LetterBox

# Square, landscape, portrait, padding of part of a mask cell, smaller than the input.
SIZES = [(640, 640), (1440, 1080), (600, 900), (640, 473), (700, 333), (100, 77)]


def scene(width, height):
    coarse = np.random.default_rng(width + height).integers(0, 256, (12, 12, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def batch_of_scenes(side, sizes=SIZES):
    photos = [LetterBox((side, side))(image=scene(*size)) for size in sizes]
    return torch.from_numpy(np.stack(photos)).permute(0, 3, 1, 2).contiguous() / 255


@torch.no_grad()
def liven(network, *batch):
    """Randomises what starts at zero or one, and gives batch norms the statistics of `batch`."""
    for part in network.modules():
        if isinstance(part, nn.BatchNorm2d | nn.LayerNorm):
            part.momentum = 1.0
            part.weight.uniform_(0.3, 0.8)
            part.bias.uniform_(0, 0.5)
    for parameter in network.parameters():
        if not parameter.any():
            parameter.normal_(0, 0.1)
    network.train()(*batch)
    return network.eval()


@torch.no_grad()
def find_some_objects(network, batch):
    """Sets an Ultralytics head so that a few cells in a hundred pass, with boxes of a few cells."""
    head = network.model[-1]
    for scores, boxes in zip(head.cv3, head.cv2, strict=True):
        scores[-1].bias.zero_()
        scores[-1].weight *= 4
        boxes[-1].bias.copy_(-0.4 * torch.arange(16.0).repeat(4))
    best = network(batch)[1]["scores"].amax(1)
    levels = best.split([(batch.shape[2] // int(stride)) ** 2 for stride in head.stride], 1)
    for scores, level in zip(head.cv3, levels, strict=True):
        scores[-1].bias -= level.quantile(0.95) + 1.1
