"""The lobster's detector and the shrimp's classifiers."""

import importlib
import subprocess
import sys
from pathlib import Path
from types import ModuleType
from unittest.mock import MagicMock, patch

import numpy as np
import pytest
import torch
from PIL import Image
from torchvision import transforms
from torchvision.ops import batched_nms, box_convert
from ultralytics.utils.ops import scale_boxes

import decapod
from decapod.convert.yolo import head_inputs

from ..python import parity
from .scenes import SIZES, batch_of_scenes, liven, scene

STRIDES = torch.tensor([8.0, 16.0, 32.0])


def stated_decode(network, photo):
    """The formulas of YOLOv5's documentation."""
    rows = []
    for raw, anchors, stride in zip(
        network(photo), network.model[-1].anchors, STRIDES, strict=True
    ):
        p = raw[0].sigmoid().movedim(1, -1)
        cells = torch.meshgrid(torch.arange(p.shape[2]), torch.arange(p.shape[1]), indexing="xy")
        centres = (2 * p[..., :2] - 0.5 + torch.stack(cells, -1)) * stride
        sizes = (2 * p[..., 2:4]) ** 2 * anchors[:, None, None]
        rows.append(torch.cat([centres, sizes, p[..., 4:5] * p[..., 5:]], -1).flatten(0, 2))
    rows = torch.cat(rows)
    rows = rows[rows[:, 4:].amax(1) > 0.25]
    boxes, (scores, classes) = box_convert(rows[:, :4], "cxcywh", "xyxy"), rows[:, 4:].max(1)
    kept = batched_nms(boxes, scores, classes, 0.45)[:1000]
    return torch.column_stack([boxes, scores, classes])[kept]


@pytest.fixture
def upstream_decode(build):
    """YOLOv5's own Detect and suppression, without the packages that only its other parts need."""
    folder = build / "upstream-yolov5"
    if not (folder / "yolov5").exists():
        uv = [Path(sys.executable).with_name("uv"), "pip", "install", "--python", sys.executable]
        subprocess.run([*uv, "-q", "--no-deps", "--target", folder, "yolov5==7.0.14"], check=True)
    package = ModuleType("yolov5")
    package.__path__ = [str(folder / "yolov5")]
    unused = ["pandas", "pkg_resources", "IPython", "IPython.display"]
    unused += [f"yolov5.utils.{part}" for part in ("autoanchor", "dataloaders", "plots")]
    with patch.dict(sys.modules, {"yolov5": package} | {name: MagicMock() for name in unused}):
        general = importlib.import_module("yolov5.utils.general")
        general.check_version = lambda *_: True
        detect = importlib.import_module("yolov5.models.yolo").Detect

    def decode(network, photo):
        ours = network.model[-1]
        theirs = detect(ours.nc, (ours.anchors / STRIDES[:, None, None]).flatten(1).tolist())
        theirs.m, theirs.stride = ours.m, STRIDES
        raw = theirs.eval()(head_inputs(network.model, photo))
        return general.non_max_suppression(raw, max_det=1000)[0]

    return decode


@torch.no_grad()
def check_lobster(decode, scale, side, path):
    torch.manual_seed(0)
    batch, network = batch_of_scenes(side), decapod.networks.build("yolov5-cbam", scale=scale)
    head = liven(network, batch).model[-1]
    head.anchors *= torch.empty(3, 3, 2).uniform_(0.5, 1.1)
    for layer in head.m:
        layer.weight *= 4
    for layer, raw in zip(head.m, network(batch), strict=True):
        layer.bias.view(3, -1)[:, 4] -= raw[:, :, 4].movedim(1, 0).flatten(1).quantile(0.95, 1)
    error = decapod.export(network, batch[:1], path)
    cut, cbam = network.decapod_cut(), network.model[2][2].by_place
    assert parity.error_with_a_weight_disturbed(path, cut, cbam, batch[:1]) > parity.LIMIT
    model, count, worst = decapod.load(path), 0, 0
    assert model.classes == ["normal", "stress", "exoskeleton"]
    for size, pixels in zip(SIZES, batch, strict=True):
        photo = scene(*size)
        theirs = decode(network, pixels[None])
        scale_boxes((side, side), theirs[:, :4], photo.shape)
        ours = torch.tensor([[*x.box, x.score, x.class_index] for x in model.detect(photo)])
        assert len(ours) == len(theirs)
        gaps = (ours - theirs[torch.cdist(ours.double(), theirs.double()).argmin(1)]).abs()
        assert gaps[:, 4:].max() < 1e-4
        count, worst = count + len(ours), max(worst, gaps[:, :4].max() * side / max(size))
    print(f"outputs within {error:.1e}; {count} objects within {worst:.4f} px")
    assert count >= 50
    assert worst <= 0.1


def test_anchor_head_follows_the_formulas(tmp_path):
    check_lobster(stated_decode, "small", 128, tmp_path / "m.safetensors")


@pytest.mark.slow
def test_anchor_head_equals_yolov5s(upstream_decode, tmp_path):
    check_lobster(upstream_decode, "paper", 640, tmp_path / "m.safetensors")


@pytest.mark.parametrize(
    ("scale", "side"), [("small", 64), pytest.param("paper", 224, marks=pytest.mark.slow)]
)
@torch.no_grad()
def test_discriminator_sees_the_whole_photo(scale, side, tmp_path):
    torch.manual_seed(0)
    batch = batch_of_scenes(side) * 4 - 2
    network = liven(decapod.networks.build("view-classifier", scale=scale), batch)
    print(f"outputs within {decapod.export(network, batch[:1], tmp_path / 'm'):.1e}")
    model, photo = decapod.load(tmp_path / "m"), scene(848, 480)
    pixels = transforms.ToTensor()(transforms.Resize((side, side))(Image.fromarray(photo)))
    normalise = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
    expected = network(normalise(pixels)[None])[0].softmax(0)
    found = {model.classes[top.class_index]: top.score for top in model.detect(photo)}
    np.testing.assert_allclose([found["lateral"], found["dorsal"]], expected, atol=1e-5)
