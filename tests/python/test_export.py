"""decapod.export against PyTorch, and what it refuses."""

import json

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.numpy import load_file
from torch import nn
from torch.nn import functional
from torchvision.ops import SqueezeExcitation

import decapod
from decapod.convert import container, file
from decapod.networks.attention import CoordinateAttention
from decapod.networks.carafe import Carafe, reassemble


class Block(nn.Module):
    def __init__(self, forward, *parts):
        super().__init__()
        self.parts = nn.ModuleList(parts)
        self.body = forward

    def forward(self, *inputs):
        return self.body(*self.parts, *inputs)


def conv(inputs, outputs, kernel=3, **options):
    layer = nn.Conv2d(inputs, outputs, kernel, **({"padding": kernel // 2} | options))
    return nn.Sequential(layer, nn.BatchNorm2d(outputs))


def split_and_join(first, inner, last, x):
    parts = list(first(x).chunk(2, 1))
    return last(torch.cat([*parts, inner(parts[1])], 1))


def partly_frozen(layer, x):
    with torch.no_grad(), torch.autocast("cpu", enabled=False):
        y = layer(x)
    return y.relu()


# Each with the steps that should remain of it after fusion.
BLOCKS = {
    "odd window": (
        lambda: nn.Conv2d(12, 18, (2, 5), (2, 1), (1, 3), (1, 2), groups=3),
        ["conv"],
    ),
    "same padding": (lambda: nn.Conv2d(12, 5, 4, padding="same", dilation=(1, 2)), ["conv"]),
    "depthwise": (lambda: conv(12, 12, 5, groups=12).append(nn.Hardswish()), ["conv"]),
    "depth multiplier": (lambda: conv(12, 24, groups=12).append(nn.ReLU6(True)), ["conv"]),
    "transposed": (lambda: nn.ConvTranspose2d(12, 10, 3, 2, 1, 1, groups=2), ["conv_transpose"]),
    "add, then activate": (lambda: Block(lambda a, x: (a(x) + x).relu(), conv(12, 12)), ["conv"]),
    "activate, then add": (
        lambda: Block(lambda a, x: (x + functional.silu(a(x))).sigmoid(), conv(12, 12)),
        ["conv", "activate"],
    ),
    "squeeze and excite": (lambda: SqueezeExcitation(12, 3), ["reduce", "conv", "conv", "binary"]),
    "carafe": (lambda: Carafe(12, 20), ["conv", "conv", "carafe"]),
    "split and join": (
        lambda: Block(split_and_join, conv(12, 16, 1), conv(8, 8), conv(24, 7, 1)),
        ["conv", "slice", "conv", "concat", "conv"],
    ),
    "coordinate attention": (lambda: CoordinateAttention(12), None),
    "under no_grad": (lambda: Block(partly_frozen, conv(12, 8)), ["conv"]),
    "pixel shuffle": (lambda: nn.PixelShuffle(2), None),
    "broadcasts": (lambda: Block(lambda x: (2 - x) / (x.amax(1, True).sigmoid() + 1)), None),
    "linear": (lambda: Block(lambda a, x: a(x.mean((2, 3))), nn.Linear(12, 5)), None),
    "two outputs": (lambda: Block(lambda x: (x[:, 3:, 1::2].transpose(1, 3), x.sum(2))), None),
}


def made(name):
    torch.manual_seed(0)
    module = BLOCKS[name][0]().eval()
    for part in module.modules():
        if isinstance(part, nn.BatchNorm2d):
            for values in (part.weight, part.bias, part.running_mean, part.running_var):
                nn.init.uniform_(values, 0.5, 1.5)
    return module


def described(path):
    with safe_open(path, "np") as opened:
        return json.loads(opened.metadata()["decapod_model"])


def assert_agrees(path, module, *inputs):
    with torch.no_grad():
        expected = module(*inputs)
    expected = expected if isinstance(expected, tuple) else [expected]
    for ours, theirs in zip(decapod.load(path)(*inputs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5 * theirs.abs().max().item())


@pytest.mark.filterwarnings("ignore:Using padding='same'")
@pytest.mark.parametrize("name", BLOCKS)
def test_block_matches_pytorch(name, tmp_path):
    module, path = made(name), tmp_path / "m.safetensors"
    decapod.export(module, torch.randn(1, 12, 13, 9), path)
    assert_agrees(path, module, torch.randn(1, 12, 13, 9))
    if steps := BLOCKS[name][1]:
        assert [node["op"] for node in described(path)["nodes"]] == ["input", *steps]


def test_carafe_is_the_published_formula():
    x, logits = torch.randn(1, 3, 4, 5), torch.randn(1, 100, 4, 5)
    weights, padded = functional.pixel_shuffle(logits, 2).softmax(1), functional.pad(x, [2] * 4)
    expected = torch.zeros(1, 3, 8, 10)
    for i, j, u, v in np.ndindex(8, 10, 5, 5):
        expected[0, :, i, j] += weights[0, 5 * u + v, i, j] * padded[0, :, i // 2 + u, j // 2 + v]
    torch.testing.assert_close(reassemble(x, logits, 5, 2), expected)


def test_one_file_runs_at_any_multiple_of_its_stride(tmp_path):
    module = nn.Sequential(conv(3, 8, stride=2), conv(8, 12, stride=2), CoordinateAttention(12))
    decapod.export(module.eval(), torch.randn(1, 3, 16, 16), path := tmp_path / "m.safetensors")
    assert_agrees(path, module, torch.randn(1, 3, 44, 8))
    with pytest.raises(decapod.DecapodError, match="multiples of 4"):
        decapod.load(path)(np.zeros((1, 3, 18, 16)))


def test_a_fixed_size_is_the_only_one_allowed(tmp_path):
    module = nn.Sequential(nn.Flatten(), nn.Linear(48, 2))
    decapod.export(module, torch.randn(1, 3, 4, 4), path := tmp_path / "m.safetensors")
    with pytest.raises(decapod.DecapodError, match=r"the model's is \(1, 3, 4, 4\)"):
        decapod.load(path)(np.zeros((1, 3, 8, 8)))


def test_the_module_is_left_as_it_was(tmp_path):
    module = conv(3, 4).train()
    decapod.export(module, torch.randn(1, 3, 8, 8), tmp_path / "m.safetensors")
    assert module[1].training
    assert not module[1].running_mean.any()


def test_every_unsupported_operator_is_listed_with_its_module(tmp_path):
    odd = {"sorter": Block(lambda x: x.sort(1)[0]), "summer": Block(lambda x: x.logcumsumexp(2))}
    module = nn.Sequential(conv(3, 4), nn.Sequential())
    for name, part in odd.items():
        module[1].add_module(name, part)
    with pytest.raises(decapod.ConversionError) as refusal:
        decapod.export(module, torch.randn(1, 3, 8, 8), tmp_path / "m.safetensors")
    lines = str(refusal.value).splitlines()
    assert any("sort" in line and "at 1.sorter" in line for line in lines)
    assert any("logcumsumexp" in line and "at 1.summer" in line for line in lines)
    assert not list(tmp_path.iterdir())


def test_a_disagreement_writes_nothing(tmp_path, monkeypatch):
    packed = file._packed
    monkeypatch.setattr(file, "_packed", lambda *source: packed(*source) * 1.001)
    (path := tmp_path / "m.safetensors").write_text("an earlier model")
    with pytest.raises(decapod.ConversionError, match="disagree"):
        decapod.export(made("depthwise"), torch.zeros(1, 12, 8, 8), path)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["an earlier model"]


def test_each_tensor_is_made_once_and_whole_cache_lines_come_first(tmp_path):
    sizes, made, path = {"odd": 3, "a": 32, "b": 16}, [], tmp_path / "m"

    def make(name):
        made.append(name)
        return np.arange(sizes[name], dtype=np.float32)

    container.write(path, {}, list(sizes), make)
    assert made == list(sizes)
    assert {name: x.tolist() for name, x in load_file(path).items()} == {
        name: list(range(size)) for name, size in sizes.items()
    }
    assert all(x.ctypes.data % 64 == 0 for x in container.read(path)[1].values())


def test_fp16_weights_are_widened_exactly(tmp_path):
    module = nn.Conv2d(13, 20, 3)
    module.weight.data = (
        (module.weight * torch.logspace(-6, 0, 20).view(-1, 1, 1, 1)).half().float()
    )
    x = torch.randn(1, 13, 9, 9)
    paths = {fp16: tmp_path / f"{fp16}.safetensors" for fp16 in (False, True)}
    for fp16, path in paths.items():
        decapod.export(module, x, path, fp16=fp16, classes=["a", "ü"])
    assert np.float16 in [tensor.dtype for tensor in load_file(paths[True]).values()]
    assert decapod.load(paths[True]).classes == ["a", "ü"]
    np.testing.assert_array_equal(*(decapod.load(path)(x)[0] for path in paths.values()))


@pytest.mark.parametrize("form", [np.float32, np.float64, np.asfortranarray])
def test_run_takes_numpy_files(form, cli, tmp_path):
    module = Block(lambda a, x, y: (a(x) * y, y + 1), nn.Conv2d(3, 5, 1))
    inputs = (torch.randn(1, 3, 4, 6), torch.randn(1, 5, 1, 1))
    decapod.export(module, inputs, model := tmp_path / "m.safetensors")
    files = [tmp_path / f"{i}.npy" for i in range(2)]
    for path, x in zip(files, inputs, strict=True):
        np.save(path, form(x.numpy()))
    cli("run", model, *files, "--tensors", tmp_path / "out.safetensors")
    found = load_file(tmp_path / "out.safetensors")
    for index, expected in enumerate(module(*inputs)):
        np.testing.assert_allclose(found[f"output{index}"], expected.detach(), atol=1e-6)
    refusal = cli("run", model, *files[::-1], "--tensors", tmp_path / "no", status=2)
    assert "input 0 has shape (1, 5, 1, 1)" in refusal.stderr
