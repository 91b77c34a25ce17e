"""The whole detector, from pixels to masks, against the same checkpoint in Ultralytics.

The quick tests use random weights. For a trained checkpoint on the real validation photos, set
DECAPOD_CHECKPOINT and run the slow test; docs/crayfish.md has the training command.
"""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
import torch
from torch import nn

import decapod
from decapod.convert.checkpoint import convert

# Square, landscape, portrait, padding of half and a quarter of a mask cell, smaller than the input.
SIZES = [(640, 640), (1440, 1080), (600, 900), (640, 473), (501, 640), (700, 333), (100, 77)]
TWELVE_MEGAPIXELS = (4000, 3000)


def compare(upstream, model, bgr, side, rect=False):
    """Returns a (box error in input pixels, mask IoU) for each object."""
    theirs = upstream.predict(
        bgr, imgsz=side, retina_masks=True, agnostic_nms=True, rect=rect, verbose=False
    )[0]
    ours = model.detect(bgr[..., ::-1])
    assert len(ours) == len(theirs)
    measured, boxes = [], theirs.boxes.xyxy.numpy()
    for found in ours:
        errors = np.abs(boxes - found.box).max(1) * side / max(bgr.shape[:2])
        twin = errors.argmin()
        assert found.class_index == theirs.boxes.cls[twin]
        assert found.score == pytest.approx(theirs.boxes.conf[twin].item(), abs=1e-4)
        expected = theirs.masks.data[twin].numpy()
        shared = np.count_nonzero(found.mask & expected.astype(bool))
        union = np.count_nonzero(found.mask) + np.count_nonzero(expected) - shared
        measured.append((errors[twin], shared / union))
    assert all(error <= 0.1 and overlap >= 0.99 for error, overlap in measured), measured
    return measured


def scene(width, height):
    coarse = np.random.default_rng(width).integers(0, 256, (12, 12, 3), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    """Random weights, with statistics and scores set so that each scene has some objects."""
    torch.manual_seed(0)
    network = decapod.networks.build("crayfish", scale="small")
    photos = [
        cv2.copyMakeBorder(scene(160, 160 - 2 * i), i, i, 0, 0, 0, value=(114,) * 3)
        for i in range(0, 48, 6)
    ]
    batch = torch.from_numpy(np.stack(photos)).permute(0, 3, 1, 2) / 255
    for part in network.modules():
        if isinstance(part, nn.BatchNorm2d):
            part.momentum = 1.0
            nn.init.uniform_(part.weight, 0.3, 0.8)
            nn.init.uniform_(part.bias, 0, 0.5)
    head = network.model[-1]
    with torch.no_grad():
        for scores, boxes in zip(head.cv3, head.cv2, strict=True):
            scores[-1].bias.zero_()
            scores[-1].weight *= 4
            boxes[-1].bias.copy_(-0.4 * torch.arange(16.0).repeat(4))
        best = network.train()(batch)["scores"].amax(1)
        for scores in head.cv3:
            scores[-1].bias -= best.quantile(0.97) + 1.1
    path = tmp_path_factory.mktemp("random") / "random.pt"
    torch.save({"model": network.eval(), "train_args": {"imgsz": 160, "task": "segment"}}, path)
    return path


@pytest.mark.parametrize("pad_to", ["size", "step"])
def test_same_objects_at_every_size(checkpoint, pad_to, tmp_path):
    from ultralytics import YOLO

    convert(checkpoint, tmp_path / "m.safetensors", pad_to=pad_to)
    upstream, model = YOLO(checkpoint), decapod.load(tmp_path / "m.safetensors")
    sizes = [*SIZES, TWELVE_MEGAPIXELS] if pad_to == "size" else SIZES
    counts = [len(compare(upstream, model, scene(*size), 160, pad_to == "step")) for size in sizes]
    assert min(counts) >= 1
    assert sum(counts) >= 30


@pytest.mark.slow
def test_a_trained_checkpoint_on_real_photos(shared, tmp_path):
    from ultralytics import YOLO

    if not (checkpoint := os.environ.get("DECAPOD_CHECKPOINT")):
        pytest.skip("DECAPOD_CHECKPOINT does not name a trained Crayfish-YOLO")
    photos = sorted((shared("shrimp-polygons") / "valid" / "images").iterdir())
    upstream = YOLO(checkpoint)
    side = upstream.ckpt["train_args"]["imgsz"]
    convert(Path(checkpoint), tmp_path / "m.safetensors")
    model = decapod.load(tmp_path / "m.safetensors")
    for size, every in (
        ((640, 640), 1),
        ((1440, 1080), 4),
        ((750, 1001), 4),
        (TWELVE_MEGAPIXELS, 12),
    ):
        resized = (cv2.resize(cv2.imread(str(path)), size) for path in photos[::every])
        measured = np.array(
            [pair for bgr in resized for pair in compare(upstream, model, bgr, side)]
        )
        print(
            f"{size}: {len(photos[::every])} photos, {len(measured)} objects, boxes within "
            f"{measured[:, 0].max():.5f} px, least IoU {measured[:, 1].min():.5f}"
        )
        assert len(measured) >= len(photos[::every])
