"""Mobile-Ins from photo to AP without the engine: Pillow, PyTorch and torchvision."""

import math

import numpy as np
import torch
from PIL import Image
from pycocotools import mask as coco_masks
from torch.nn import functional
from torchvision.ops import nms

from decapod.evaluation.guesses import LEAST_SCORE, MOST_OBJECTS, Guess, encode
from decapod.evaluation.precision import precisions
from decapod.labels.photos import read_photo

from ..nets import references


@torch.no_grad()
def guesses(network, photo, side):
    """The photo's sides must shrink to multiples of 32, so that nothing is padded."""
    whole = photo.shape[:2]
    ratio = side / max(whole)
    height, width = (round(length * ratio) for length in whole)
    assert math.gcd(height, width) % 32 == 0
    small = np.asarray(Image.fromarray(photo).resize((width, height), Image.Resampling.BILINEAR))
    logits, distances, kernels, features = (x[0] for x in network(references.normalised(small)))
    rows, columns = (logits[0].sigmoid() > LEAST_SCORE).nonzero(as_tuple=True)
    scores, corners = logits[0, rows, columns].sigmoid(), 8 * torch.stack([columns, rows], 1)
    reach = 8 * distances[:, rows, columns].T
    low = (corners - reach[:, :2]).clamp(min=0)
    high = (corners + reach[:, 2:]).minimum(torch.tensor([width, height]))
    boxes, (real,) = torch.cat([low, high], 1), (high > low).all(1).nonzero(as_tuple=True)
    found = []
    for i in real[nms(boxes[real], scores[real], network.decoding["max_overlap"])]:
        kernel = kernels[:, rows[i], columns[i]]
        drawn = references.mask_logits(features, kernel, corners[i], 8, spacing=4)[None, None]
        if drawn.max() > 0:
            for size in ((height, width), whole):
                drawn = functional.interpolate(drawn, size, mode="bilinear")
            mask = encode(drawn[0, 0].numpy() > 0)
            overlap = np.max(coco_masks.iou([x.mask for x in found], [mask], [0]), initial=0)
            if coco_masks.area(mask) and overlap <= network.decoding["max_mask_overlap"]:
                found.append(Guess(0, boxes[i].numpy() / ratio, score=float(scores[i]), mask=mask))
        if len(found) == MOST_OBJECTS:
            break
    return found


def scores(checkpoint, data, side):
    """On the validation split, under the names that `eval` gives them."""
    network, examples = torch.load(checkpoint, weights_only=False)["model"], data.split("val")
    found = [guesses(network.eval(), read_photo(example), side) for example in examples]
    named = {}
    for kind in ("box", "mask"):
        table = precisions(examples, found, kind, classes=1)
        named |= {f"{kind}_ap50": table[0].mean(), f"{kind}_ap": table.mean()}
    return named
