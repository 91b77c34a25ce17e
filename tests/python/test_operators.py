"""Each lowering rule against PyTorch."""

import pytest
import torch
from torch import nn
from torch.nn import functional as F

import decapod
from decapod.convert import file
from decapod.convert.fuse import fuse
from decapod.convert.lower import lower

SHAPE = (1, 6, 7, 10)
INF = float("inf")


class Apply(nn.Module):
    def __init__(self, function, *parts):
        super().__init__()
        self.function, self.parts = function, nn.ModuleList(parts)

    def forward(self, x):
        return self.function(x, *self.parts)


def shaken(module):
    """No parameter or statistic is left at zero or one."""
    for values in (*module.parameters(), *module.buffers()):
        if values.is_floating_point():
            values.data += torch.rand_like(values) / 2
    return module.eval()


def steps(module, x):
    graph = lower(shaken(module), (x,))
    fuse(graph)
    return graph


def assert_matches(module, path, shape=SHAPE):
    """Skips export's search for other sizes, which would trace each case three more times."""
    x = torch.randn(shape) * 2
    graph = steps(module, x)
    file.write(path / "model.safetensors", graph, {"role": "tensors"}, fp16=False)
    found = decapod.load(path / "model.safetensors")(x.numpy())
    with torch.no_grad():
        expected = torch.utils._pytree.tree_leaves(module(x))
    for index, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        limit = 4e-6 * float(theirs.abs().max())
        torch.testing.assert_close(
            torch.from_numpy(ours), theirs, rtol=0, atol=limit, msg=f"output {index}: {{}}".format
        )
    return [node.op for node in graph.nodes if node.operands]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def pools(x):
    windows = [(2, 2, 0), (3, 2, 1), (2, 2, 1), ((3, 2), (1, 3), (1, 0)), (5, 1, 2), (1, 4, 0)]
    for window in windows:
        for ceil in (False, True):
            yield F.max_pool2d(x, *window, ceil_mode=ceil)
            yield F.avg_pool2d(x, *window, ceil, count_include_pad=True)
            yield F.avg_pool2d(x, *window, ceil, count_include_pad=False)
    yield F.max_pool2d(x, 3, 2, 1, dilation=2, ceil_mode=True)
    yield F.avg_pool2d(x, x.shape[2:])
    yield from (F.max_pool1d(x.flatten(2), 3, 2, 1), F.max_pool2d(x[0], 2))
    for size in (1, (3, 4), (1, 10), (9, 13)):
        yield F.adaptive_avg_pool2d(x, size)
        yield F.adaptive_max_pool2d(x, size)


def resizes(x):
    modes = [("nearest", None), ("nearest-exact", None)]
    modes += [(mode, corners) for mode in ("bilinear", "bicubic") for corners in (False, True)]
    for mode, corners in modes:
        for factor in (2, 1.5, (0.6, 3.3)):
            yield F.interpolate(x, scale_factor=factor, mode=mode, align_corners=corners)
        for size in ((10, 15), (3, 23), 1):
            yield F.interpolate(x, size, mode=mode, align_corners=corners)
    yield F.interpolate(x, (3, 4), mode="area")


def functions(x):
    plain = (F.gelu, F.mish, F.elu, F.softplus, F.leaky_relu, torch.tanh, torch.exp, torch.erf)
    for function in (*plain, torch.abs, torch.square):
        yield function(x)
        yield function(x / 1000)
    for exponent in (3, -2, 0.5, -0.5, 1.7, 0):
        yield (x.abs() + 0.1) ** exponent
    yield from (x.abs().sqrt(), x.abs().rsqrt(), x.abs().log(), 1 / x, x**3, 2**x)
    yield from (F.gelu(x, approximate="tanh"), F.elu(x, 0.3), F.softplus(x, 2))
    yield from (x.clamp(-1, 0.5), x.clamp(max=1), x.clamp(min=-1), x.clamp_max(2), F.hardtanh(x))
    yield from (torch.maximum(x, x[:, :1]), torch.min(x, x[..., :1]), torch.add(x, x * x, alpha=3))


def reductions(x):
    for axes in (1, -1, (2, 3), (1, 2), (1, 2, 3)):
        yield from (x.mean(axes), x.sum(axes, keepdim=True), x.amax(axes), x.amin(axes))
        yield from (x.var(axes), x.std(axes, unbiased=False), x.norm(dim=axes, p=2))
    yield from (x.max(1, keepdim=True)[0], x.min(2).values, x.max(), x.var(), x.norm(1, 1))
    yield from (x.logsumexp(1), F.logsigmoid(x))
    yield from (x.norm(INF, 1), F.normalize(x), *torch.var_mean(x, 1))
    for axis in (1, 2, -1):
        yield from (x.softmax(axis), (x * 50).log_softmax(axis))


def edges(x):
    for mode in ("constant", "reflect", "replicate", "circular"):
        yield F.pad(x, (1, 2, 3, 0), mode)
        yield F.pad(x.flatten(2), (4, 2), mode)
    yield from (F.pad(x, (-1, 2, 1, -3), value=1.5), F.pad(x, (0, 0, 1, 0, 2, 1)))
    yield F.pad(x.permute(0, 2, 3, 1), (0, 0, 0, 4, 0, 2))
    yield F.max_pool2d(F.pad(x, (0, 1, 0, 1), value=-INF), 3, 2)
    yield from (x.roll((-3, 12), (2, 3)), x.roll(2, 1), x.roll(300))


def rearrangements(x):
    yield from (x.flip(1), x.flip(2, 3), x.repeat(2, 1, 1, 3), x.repeat_interleave(2, 1))
    yield from (x[:, [2, 0, -1]], x[..., torch.tensor([[1, 2], [0, 9]])], x[:, [0, 1], :, [3, 4]])
    yield from (x[:, :, [0, 1], [3, 4]], x.index_select(2, torch.tensor([6, 6, 0])))
    yield from (F.unfold(x, (3, 2), (1, 2), (1, 0), 2), x.unfold(2, 3, 2), F.channel_shuffle(x, 3))
    yield F.pixel_unshuffle(x[:, :, :6], 2)


def assignments(x):
    y = torch.zeros_like(x)
    y[:, 1:3] = x[:, :2] * 2
    y[:, :, 4] += x[:, :, 0]
    yield y


def masks(x):
    yield from (torch.where(x > 0, x.log(), x * 0.1), x * (x <= x[:, :1]).float(), x.sign())
    yield from ((x.relu() >= 0) * x, (x.relu() < 0) + x, torch.where(x[..., :1] > 0, 2.0, x))
    yield x.masked_fill(torch.arange(10) % 3 == 0, -INF).softmax(-1)


def decomposed(x):
    yield from (F.glu(x, 1), F.selu(x), F.softmin(x, 1), x.movedim(1, 3), x.tile(2))
    yield from (F.hardshrink(x), F.celu(x, 2), F.threshold(x, 0.5, -1), F.lp_pool2d(x, 2, 2))
    yield from (torch.addcmul(x, x, x), F.avg_pool1d(x[0], 2), F.cosine_similarity(x, x + 1))


@pytest.mark.parametrize(
    "cases",
    [pools, resizes, functions, reductions, edges, rearrangements, assignments, masks, decomposed],
)
def test_functions_match(cases, tmp_path):
    assert_matches(Apply(lambda x: list(cases(x))), tmp_path)


def each(*layers):
    return Apply(lambda x, *parts: [part(x) for part in parts], *layers)


@pytest.mark.parametrize("batch", [1, 3])
def test_layers_match(batch, tmp_path):
    layers = each(
        nn.LayerNorm(10),
        nn.LayerNorm(SHAPE[1:], elementwise_affine=False),
        nn.RMSNorm(10),
        nn.GroupNorm(2, 6),
        nn.InstanceNorm2d(6),
        nn.InstanceNorm2d(6, affine=True, track_running_stats=True),
        nn.PReLU(6),
        nn.Sequential(nn.Conv2d(6, 5, 3, 2, 1), nn.BatchNorm2d(5), nn.MaxPool2d(2)),
        nn.Sequential(nn.ConvTranspose2d(6, 5, 2, 2), nn.Upsample(scale_factor=2)),
        nn.Conv2d(6, 4, 3, padding=1, padding_mode="reflect"),
        nn.Sequential(nn.Flatten(2), nn.Conv1d(6, 4, 3, 2, 2, 2), nn.GroupNorm(2, 4)),
        nn.Sequential(nn.Flatten(2), nn.ConvTranspose1d(6, 4, 3, 2, 1, 1, 2)),
    )
    assert_matches(layers, tmp_path, (batch, *SHAPE[1:]))


def channels_last(x, layer):
    return layer(x.permute(0, 2, 3, 1))


def shuffled(x):
    return x.view(1, 2, 3, 7, 10).transpose(1, 2).reshape(SHAPE)


FUSED = {
    "conv": lambda: nn.Sequential(nn.ZeroPad2d((0, 1, 2, 0)), nn.Conv2d(6, 4, 3, 2, 1), nn.GELU()),
    "affine": lambda: nn.Sequential(nn.BatchNorm2d(6), nn.ReLU()),
    "group_statistics gather gather affine": lambda: nn.Sequential(nn.GroupNorm(3, 6), nn.SiLU()),
    "layer_norm": lambda: Apply(channels_last, nn.Sequential(nn.LayerNorm(6), nn.GELU())),
    "take": lambda: Apply(shuffled),
}


@pytest.mark.parametrize("expected", FUSED)
def test_neighbours_fuse(expected, tmp_path):
    assert assert_matches(FUSED[expected](), tmp_path) == expected.split()


def test_pools_and_resizes_run_at_other_sizes(tmp_path):
    def network(x, norm):
        small = norm(F.max_pool2d(F.avg_pool2d(x, 2), 3, 2, ceil_mode=True))
        small = small + F.interpolate(F.adaptive_avg_pool2d(small, 3), small.shape[2:])
        large = F.interpolate(small, x.shape[2:], mode="bilinear")
        return F.interpolate(F.pad(large, (1, 1, 1, 1), "reflect"), scale_factor=2).softmax(1)

    module, x = Apply(network, nn.GroupNorm(1, 3)), torch.randn(1, 3, 44, 12)
    decapod.export(module, torch.randn(1, 3, 16, 24), tmp_path / "model.safetensors")
    (found,) = decapod.load(tmp_path / "model.safetensors")(x.numpy())
    torch.testing.assert_close(torch.from_numpy(found), module(x))


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (nn.LocalResponseNorm(3), r"aten.avg_pool3d.default at 0$"),
        (Apply(lambda x: x.sinc()), r"aten.sinc.default at 0$"),
        (Apply(lambda x: x > 0), r"aten.gt.Scalar at 0: a result of type torch.bool"),
        (Apply(lambda x: x.max(1)), r"aten.max.dim at 0: its indices"),
        (nn.AvgPool2d(2, divisor_override=3), r"avg_pool2d.default at 0: a divisor"),
    ],
)
def test_a_refusal_names_the_original_operator(layer, message):
    with pytest.raises(decapod.ConversionError, match=message):
        lower(nn.Sequential(layer), (torch.randn(SHAPE),))
