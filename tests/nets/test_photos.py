"""Each way from a photo to an input, against the library that it comes from."""

import json

import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.numpy import load_file
from torch import nn
from torchvision import transforms

import decapod
from decapod import Photo

RAW = {"deviation": (1, 1, 1)}
FILTERS = {"pillow-bilinear": Image.BILINEAR, "pillow-bicubic": Image.BICUBIC}
ODD_SIZES = [(1, 1), (2, 900), (900, 2), (5, 2000), (3, 301), (48, 32), (48, 70), (1600, 1200)]


def photos(count=30):
    rng = np.random.default_rng(1)
    for width, height in (*ODD_SIZES, *rng.integers(1, 300, (count, 2))):
        yield rng.integers(0, 256, (height, width, 3), np.uint8)


@pytest.fixture
def prepared(tmp_path):
    """Makes a function from photos to the input, channels last, of a network of stride 8."""

    def make(rule, height=32, width=48):
        decapod.export(
            nn.Conv2d(3, 2, 8, 8), torch.rand(1, 3, height, width), tmp_path / "m", photo=rule
        )
        model = decapod.load(tmp_path / "m", threads=2)
        return lambda photo: model.prepare(photo)[0].transpose(1, 2, 0)

    return make


@pytest.mark.parametrize("name", FILTERS)
def test_stretch_equals_pillow(prepared, name):
    ours = prepared(Photo("stretch", name, **RAW))
    for photo in photos():
        theirs = Image.fromarray(photo).resize((48, 32), FILTERS[name])
        np.testing.assert_array_equal(ours(photo), theirs, str(photo.shape))


@pytest.mark.parametrize("name", FILTERS)
def test_centre_crop_equals_torchvision(prepared, name):
    ours = prepared(Photo("shorter-side", name, 37, **RAW), 32, 32)
    for photo in photos():
        resized = transforms.Resize(37, FILTERS[name])(Image.fromarray(photo))
        np.testing.assert_array_equal(
            ours(photo), transforms.CenterCrop(32)(resized), str(photo.shape)
        )


def test_opencv_crop_rounding_down(prepared):
    ours = prepared(Photo("stretch", "opencv-linear", (39, 51), crop_rounding="down", **RAW))
    for photo in photos():
        np.testing.assert_array_equal(ours(photo), cv2.resize(photo, (51, 39))[3:35, 1:49])


def test_top_left_in_bgr(prepared):
    mean, deviation = (103.53, 116.28, 123.675), (57.375, 57.12, 58.395)
    ours = prepared(Photo("top-left", "opencv-linear", None, mean, deviation, True, 114))
    for photo in (*photos(), np.full((5, 96, 3), 9, np.uint8)):  # 2.5 rows round up
        scale = min(32 / photo.shape[0], 48 / photo.shape[1])
        height, width = (max(int(side * scale + 0.5), 1) for side in photo.shape[:2])
        theirs = np.full((32, 48, 3), 114.0)
        theirs[:height, :width] = cv2.resize(photo, (width, height))[..., ::-1]
        np.testing.assert_allclose(ours(photo), (theirs - mean) / deviation, atol=1e-6)


def test_unscaled_pads_to_a_step_or_refuses_what_does_not_fit(prepared):
    ours = prepared(Photo("none", "opencv-linear", pad_to="step", **RAW))
    for photo in photos(5):
        padding = [(0, -side % 8) for side in photo.shape[:2]]
        np.testing.assert_array_equal(ours(photo), np.pad(photo, (*padding, (0, 0))))
    with pytest.raises(decapod.DecapodError, match="up to 48x32, not 49x32"):
        prepared(Photo("none"))(np.zeros((32, 49, 3), np.uint8))


@pytest.mark.parametrize("rule", [Photo("fold"), Photo(resize=0), Photo(deviation=(1, 0, 1))])
def test_bad_rules_are_refused(prepared, rule):
    with pytest.raises(decapod.ConversionError, match="photo: "):
        prepared(rule)


@pytest.mark.parametrize("classes", [["fresh"], list("abcdefg")])
@torch.no_grad()
def test_a_users_own_classifier(classes, cli, tmp_path):
    torch.manual_seed(0)
    network = nn.Sequential(nn.Conv2d(3, len(classes), 16), nn.Flatten())
    path, example = tmp_path / "m.safetensors", torch.rand(1, 3, 16, 16)
    decapod.export(network, example, path, role="classifier", classes=classes, photo=Photo())
    picture = Image.fromarray(list(photos(1))[-1])
    picture.save(tmp_path / "a.png")
    logits = network(transforms.ToTensor()(picture.resize((16, 16), Image.BILINEAR))[None])
    scores, order = (logits.softmax(1) if classes[1:] else logits.sigmoid())[0].sort(0, True)

    printed = json.loads(cli("run", path, tmp_path / "a.png").stdout)["classes"]
    assert [top["name"] for top in printed] == [classes[i] for i in order[:5]]
    assert [top["score"] for top in printed] == pytest.approx(scores[:5].tolist(), abs=1e-6)
    fewer = cli("run", path, tmp_path / "a.png", "--score", printed[-1]["score"] + 1e-6).stdout
    assert json.loads(fewer)["classes"] == printed[:-1]
    cli("run", path, tmp_path / "a.png", "--tensors", tmp_path / "out")
    np.testing.assert_allclose(load_file(tmp_path / "out")["output0"], logits, atol=1e-5)
    with pytest.raises(decapod.ConversionError, match="a classifier model for 2 classes"):
        decapod.export(network, example, path, role="classifier", classes="ab", photo=Photo())
