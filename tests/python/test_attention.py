"""Attention in the forms that networks write it, and matrix products, against PyTorch."""

import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from torch import nn
from torch.nn import functional
from torchvision.models.swin_transformer import PatchMerging, SwinTransformerBlock

import decapod


class Spelled(nn.Module):
    """Three heads on 35 tokens, with `core` in the middle."""

    def __init__(self, core):
        super().__init__()
        self.qkv, self.core = nn.Linear(24, 72), core
        self.bias = nn.Parameter(torch.randn(3, 35, 35))

    def forward(self, x):
        q, k, v = self.qkv(x).reshape(len(x), 35, 3, 3, 8).permute(2, 0, 3, 1, 4)
        return self.core(q, k, v, self.bias).transpose(1, 2).flatten(2)


class Call(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function, self.matrix = function, nn.Parameter(torch.randn(24, 35))

    def forward(self, x):
        return self.function(x, self.matrix)


def ultralytics_attention():
    from ultralytics.nn.modules.block import Attention

    return Attention(32, 2)


sdpa = functional.scaled_dot_product_attention
TOKENS = (2, 35, 24)
# A module, its input's shape, and the operator that must carry it.
FORMS = {
    "fused": (lambda: Spelled(lambda q, k, v, _: sdpa(q, k, v)), TOKENS, "attention"),
    "biased": (lambda: Spelled(lambda q, k, v, b: sdpa(q, k, v, b, scale=1)), TOKENS, "attention"),
    "causal": (
        lambda: Spelled(lambda q, k, v, _: sdpa(q, k, v, is_causal=True)),
        TOKENS,
        "attention",
    ),
    "spelled out": (
        lambda: Spelled(lambda q, k, v, b: (q @ k.transpose(-2, -1) / 2 + b).softmax(-1) @ v),
        TOKENS,
        "attention",
    ),
    "softmax over queries": (
        lambda: Spelled(lambda q, k, v, _: (q @ k.transpose(-2, -1)).softmax(-2) @ v),
        TOKENS,
        "matmul",
    ),
    "torch's encoder": (
        lambda: nn.TransformerEncoderLayer(24, 3, 40, batch_first=True),
        TOKENS,
        "attention",
    ),
    "on a map": (ultralytics_attention, (1, 32, 5, 7), "attention"),
    "windows": (
        lambda: SwinTransformerBlock(24, 3, [7, 7], [0, 0]),
        (1, 9, 15, 24),
        "window_attention",
    ),
    "shifted windows": (
        lambda: nn.Sequential(PatchMerging(12), SwinTransformerBlock(24, 3, [7, 7], [3, 3])),
        (1, 19, 31, 12),
        "window_attention",
    ),
    "one row of shifted windows": (
        lambda: SwinTransformerBlock(24, 3, [7, 7], [3, 3]),
        (1, 5, 14, 24),
        "window_attention",
    ),
    "by a weight": (lambda: Call(lambda x, w: x @ w), TOKENS, "conv"),
    "a weight by it": (lambda: Call(lambda x, w: w @ x), TOKENS, "matmul"),
    "by a vector": (lambda: Call(lambda x, _: x @ x[0, 0]), TOKENS, "matmul"),
    "einsum": (lambda: Call(lambda x, _: torch.einsum("bic,bjc->bij", x, x)), TOKENS, "matmul"),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_matches_pytorch(form, tmp_path):
    torch.manual_seed(0)
    build, shape, operator = FORMS[form]
    module, x, path = build().eval(), torch.randn(shape), tmp_path / "m.safetensors"
    for parameter in module.parameters():
        nn.init.normal_(parameter, std=0.3)
    decapod.export(module, torch.randn(shape), path)
    expected = module(x).detach()
    np.testing.assert_allclose(
        decapod.load(path)(x)[0], expected, rtol=0, atol=1e-5 * expected.abs().max().item()
    )
    with safe_open(path, "np") as opened:
        used = {node["op"] for node in json.loads(opened.metadata()["decapod_model"])["nodes"]}
    assert operator in used
    assert "attention" not in operator or "softmax" not in used
