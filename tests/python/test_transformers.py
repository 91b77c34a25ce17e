"""Transformers at full size."""

import json

import cv2
import pytest
import timm
import torch
import torchvision
from torch import nn

import decapod

from . import parity

pytestmark = pytest.mark.slow

MODELS = {
    "swin_t": (torchvision.models.swin_t, (224, 224)),
    "swin_t_padded": (torchvision.models.swin_t, (200, 300)),
    "swin_v2_t": (torchvision.models.swin_v2_t, (256, 256)),
    "vit_b_16": (torchvision.models.vit_b_16, (224, 224)),
    "timm_swin": (lambda: timm.create_model("swin_tiny_patch4_window7_224"), (224, 224)),
    "timm_mobilevit": (lambda: timm.create_model("mobilevit_xxs"), (256, 256)),
}


def photo_input(shared, size):
    return parity.as_input(cv2.imread(str(shared("crayfish-photos") / "trap_test_4_10.jpg")), *size)


def assert_matches(network, x, path):
    error = parity.error(path, network, x)
    assert error <= parity.LIMIT
    first = next(part for part in network.modules() if isinstance(part, nn.Conv2d))
    disturbed = parity.error_with_a_weight_disturbed(path, network, first, x)
    assert disturbed > parity.LIMIT
    print(f"\n{path.stem}: {error:.1e}; with one weight disturbed, {disturbed:.1e}")


@pytest.mark.parametrize("name", MODELS)
def test_matches_pytorch(name, shared, tmp_path):
    torch.manual_seed(0)
    build, size = MODELS[name]
    x, path = photo_input(shared, size), tmp_path / f"{name}.safetensors"
    network = parity.liven(build(), x)
    decapod.export(network, x, path, role="tensors")
    assert_matches(network, x, path)


def test_vitpose_h_runs_in_little_more_than_its_weights(cli, shared, tmp_path):
    torch.manual_seed(0)
    network = decapod.networks.build("vitpose", mirrored=False).eval()
    for parameter in network.parameters():
        if parameter.min() == parameter.max():
            parameter.data += 0.1 * torch.randn_like(parameter)
    colour, path = photo_input(shared, (256, 192)), tmp_path / "vitpose-h.safetensors"
    x = torch.cat([colour, colour.mean(1, keepdim=True)], 1)
    try:
        decapod.export(network, x, path)
        assert_matches(network, x, path)
        peak = json.loads(cli("bench", path, "--json", "--runs", 1).stdout)["peak_rss_mb"]
    finally:
        path.unlink(missing_ok=True)
    weights = 4 * sum(parameter.numel() for parameter in network.parameters()) / 1e6
    print(f"{peak:.0f} MB resident for {weights:.0f} MB of weights")
    assert weights < peak <= 1.15 * weights
