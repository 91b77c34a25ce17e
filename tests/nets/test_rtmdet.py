import json
import sys
from types import ModuleType

import cv2
import numpy as np
import pytest
import torch

import decapod
from decapod.convert import mmdetection
from decapod.convert.checkpoint import convert

from . import references
from .models import assert_nan_is_refused, assert_parity, livened, scene

SIDE, PER_LEVEL = 128, 40
NAMES = ("shrimp", "feed")
CONFIG = f"""
model = dict(test_cfg=dict(nms_pre={PER_LEVEL}, nms=dict(type='nms', iou_threshold=0.6)))
test_dataloader = dict(dataset=dict(pipeline=[
    dict(type='Resize', keep_ratio=True, scale=({SIDE}, {SIDE}))]))
"""


def checkpoint_of(network, config=CONFIG, names=NAMES):
    meta = {"cfg": config, "dataset_meta": {"classes": names}}
    return {"state_dict": network.state_dict(), "meta": meta}


class HistoryBuffer:
    """Saved as mmengine's is, with its own methods among its state."""

    def __init__(self):
        self.statistics = {"mean": HistoryBuffer.mean}

    def mean(self):
        return 0

    __module__ = mean.__module__ = "mmengine"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("rtmdet") / "epoch_1.pth"
    network, inputs = livened("rtmdet-ins", scene(SIDE, 96), names=NAMES, scale="small")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "mmengine", ModuleType("mmengine"))
        sys.modules["mmengine"].HistoryBuffer = HistoryBuffer
        torch.save(checkpoint_of(network) | {"message_hub": HistoryBuffer()}, path)
    convert(path, path.with_suffix(".safetensors"))
    assert_parity(path.with_suffix(".safetensors"), network, inputs)
    return path.with_suffix(".safetensors")


@pytest.mark.parametrize("size", [(128, 128), (848, 480), (301, 533), (75, 51)])
def test_instances(model, size):
    photo = scene(*size)
    expected = references.rtmdet(decapod.load(model), photo, SIDE, PER_LEVEL)
    references.assert_same_instances(decapod.load(model).detect(photo), expected, photo)


def test_a_long_photo_keeps_its_own_scale_across(model):
    photo = scene(1500, 240)  # 128x20: the two scales differ by 2%
    expected = references.rtmdet(decapod.load(model), photo, SIDE, PER_LEVEL, swapped=False)
    references.assert_same_instances(decapod.load(model).detect(photo), expected, photo)


def test_the_same_bits_however_it_runs(model, cli, tmp_path):
    cv2.imwrite(tmp_path / "a.png", scene(300, 200))
    ways = (["--threads", 1], ["--threads", 3], ["--dense"], ["--isa", "portable"])
    (line,) = {cli("run", model, tmp_path / "a.png", *way).stdout for way in ways}
    assert {found["name"] for found in json.loads(line)["objects"]} == set(NAMES)


@pytest.mark.parametrize("layer", ["rtm_cls", "rtm_reg", "rtm_kernel", "projection"])
def test_nan_is_an_error(model, layer):
    assert_nan_is_refused(model, layer, scene(SIDE, SIDE))


def test_bench_counts_objects(model, cli):
    assert json.loads(cli("bench", model, "--json", "--runs", 1).stdout)["objects"] > 0


def test_a_checkpoint_gives_its_shape_and_settings():
    network = decapod.networks.build(
        "rtmdet-ins", names="abc", scale=(0.25, 0.33), share_conv=False
    )
    config = """model = dict(
        backbone=dict(norm_cfg=dict(type='BN', eps=0.002)),
        data_preprocessor=dict(mean=[1, 2, 3], std=[4, 5, 6], bgr_to_rgb=True),
        test_cfg=dict(score_thr=0.3, mask_thr_binary=0.7))"""
    read = mmdetection.rtmdet_from(checkpoint_of(network, config, names="shrimp"))
    assert read.classes == ["shrimp", "1", "2"]
    assert (read.photo.mean, read.photo.deviation, read.photo.bgr) == ([1, 2, 3], [4, 5, 6], False)
    assert (read.decoding["min_score"], read.backbone.stem[0].bn.eps) == (0.3, 0.002)
    ours, theirs = read.state_dict(), network.state_dict()
    changed = [key for key in theirs if not torch.equal(ours[key], theirs[key])]
    assert changed == [f"bbox_head.rtm_kernel.{level}.bias" for level in range(3)]
    np.testing.assert_allclose((theirs[changed[0]] - ours[changed[0]])[-1].sigmoid(), 0.7, 1e-6)


@pytest.mark.parametrize(
    ("missing", "config", "message"),
    [
        ("bbox_head.rtm_kernel.0.weight", "", "without masks"),
        ("neck.out_convs.0.bn.bias", "", "neck.out_convs.0.bn.bias"),
        ("", "model = dict(neck=dict(act_cfg=dict(type='ReLU')))", "neck uses ReLU"),
        ("", "model = dict(test_cfg=dict(nms=dict(type='soft_nms')))", "soft NMS"),
        ("", CONFIG.replace("True", "False"), "stretches"),
    ],
)
def test_other_checkpoints_are_refused(missing, config, message):
    saved = checkpoint_of(decapod.networks.build("rtmdet-ins", names=NAMES, scale="small"), config)
    saved["state_dict"].pop(missing, None)
    with pytest.raises(decapod.ConversionError, match=message):
        mmdetection.rtmdet_from(saved)
