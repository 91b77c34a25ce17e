"""The convolutional models that users bring, unmodified."""

import json

import cv2
import pytest
import torch
import torchvision
from torch import nn

import decapod

from ..nets.scenes import scene
from . import parity

TORCHVISION = (
    "resnet50",
    "resnext50_32x4d",
    "mobilenet_v2",
    "mobilenet_v3_large",
    "efficientnet_b0",
    "shufflenet_v2_x1_0",
    "densenet121",
    "regnet_y_400mf",
    "convnext_tiny",
    "deeplabv3_resnet50",
    "lraspp_mobilenet_v3_large",
)
SMP = ("Unet", "DeepLabV3Plus")


def build(name):
    torch.manual_seed(0)
    if name in SMP:
        return getattr(pytest.importorskip("segmentation_models_pytorch"), name)(
            encoder_weights=None, classes=3
        )
    options = {"weights_backbone": None} if name.startswith(("deeplab", "lraspp")) else {}
    return torchvision.models.get_model(name, **options)


def check(network, photo, path, size, other_size=None):
    x = parity.as_input(photo, *size)
    decapod.export(parity.liven(network, x), x, path)
    inputs = [parity.as_input(photo, *each) for each in (size, other_size) if each]
    errors = [parity.error(path, network, each) for each in inputs]
    assert all(error <= parity.LIMIT for error in errors)
    first = next(part for part in network.modules() if isinstance(part, nn.Conv2d))
    disturbed = parity.error_with_a_weight_disturbed(path, network, first, x)
    assert disturbed > parity.LIMIT
    print(f"\n{path.stem}: {max(errors):.1e}; with one weight disturbed, {disturbed:.1e}")


@pytest.fixture(scope="module")
def photo(shared):
    return cv2.imread(str(shared("crayfish-photos") / "trap_test_4_10.jpg"))


@pytest.mark.slow
@pytest.mark.parametrize("name", TORCHVISION + SMP)
def test_one_file_matches_at_two_sizes(name, photo, tmp_path):
    check(build(name), photo, tmp_path / f"{name}.safetensors", (224, 224), (192, 288))


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", ["resnet18", "shufflenet_v2_x0_5", "squeezenet1_1", "lraspp_mobilenet_v3_large"]
)
def test_odd_sizes_match(name, photo, tmp_path):
    check(build(name), photo, tmp_path / f"{name}.safetensors", (131, 173))


def test_a_small_densenet_matches_and_joins_without_copies(cli, tmp_path):
    torch.manual_seed(0)
    network = torchvision.models.DenseNet(4, (3, 2), 8, num_classes=5)
    check(network, scene(90, 70), tmp_path / "densenet.safetensors", (45, 59))
    layers = cli("bench", tmp_path / "densenet.safetensors", "--json", "--runs", 1).stdout
    joins = [layer for layer in json.loads(layers)["layers"] if layer["op"] == "concat"]
    assert all(layer["kernel"] == "none" for layer in joins)


class TwoViews(nn.Module):
    def __init__(self):
        super().__init__()
        self.colour = nn.Sequential(nn.Conv2d(3, 12, 3), nn.Conv2d(12, 24, 3, 2, groups=6))
        self.depth = nn.Conv2d(1, 24, 2)

    def forward(self, colour, depth):
        maps = self.colour(colour)
        maps = maps * nn.functional.interpolate(self.depth(depth), maps.shape[2:], mode="bicubic")
        return {"maps": maps, "scores": maps.mean((2, 3)).softmax(1)}


def test_several_inputs_and_outputs_match(tmp_path):
    torch.manual_seed(0)
    network, path = TwoViews(), tmp_path / "two.safetensors"
    inputs = (parity.as_input(scene(90, 70), 23, 31), torch.rand(1, 1, 9, 14))
    decapod.export(network, inputs, path)
    assert parity.error(path, network, *inputs) <= parity.LIMIT
    assert (
        parity.error_with_a_weight_disturbed(path, network, network.depth, *inputs) > parity.LIMIT
    )
