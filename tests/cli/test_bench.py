"""What `decapod bench` reports. No test here depends on how long anything takes."""

import csv
import io
import json
import shutil
from xml.etree import ElementTree

import pytest
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode
from torchvision.models.segmentation.deeplabv3 import ASPP
from torchvision.models.swin_transformer import ShiftedWindowAttention

from decapod.networks.attention import Cbam, CoordinateAttention
from decapod.networks.carafe import Carafe


def test_bench_shows_that_only_what_is_needed_is_computed(cli, demo_model, rendered, tmp_path):
    def last_layer(*options):
        photo = rendered / "images" / "rendered-3-000.jpg"
        result = json.loads(cli("bench", demo_model, photo, "--json", "--runs", 2, *options).stdout)
        assert {"median_ms", "min_ms", "load_ms", "peak_rss_mb"} <= result.keys()
        assert result["objects"] == 1
        return next(layer for layer in result["layers"] if "proto.cv3" in layer["name"])

    assert 0.05 < last_layer("--trace", tmp_path / "trace.json")["computed"] < 0.3
    assert last_layer("--dense")["computed"] == pytest.approx(1)
    names = {event["name"] for event in json.loads((tmp_path / "trace.json").read_text())}
    assert {"network", "suppression", "masks", "model.17.proto.upsample"} <= names


def test_totals_and_limits(cli, demo_model, rendered):
    photo = rendered / "images" / "rendered-3-000.jpg"
    result = json.loads(cli("bench", demo_model, photo, "--json", "--runs", 1).stdout)
    layers, limits = result["layers"], result["limits"]
    assert [layer["name"] for layer in layers if layer["op"] == "photo"] == ["decode", "letterbox"]
    assert result["layers_ms"] == pytest.approx(sum(layer["ms"] for layer in layers[2:]), rel=1e-4)

    for totals, name, belongs in (
        ("by_block", "model.2", lambda layer: layer["name"].split(".")[:2] == ["model", "2"]),
        ("by_operator", "conv winograd", lambda layer: layer["kernel"] == "winograd"),
    ):
        (total,) = (total for total in result[totals] if total["name"] == name)
        members = [layer for layer in layers if belongs(layer) and layer["bytes"]]
        assert total["layers"] == len(members) > 5
        assert total["ms"] == pytest.approx(sum(layer["ms"] for layer in members), rel=1e-4)

    for layer in filter(lambda layer: layer["bytes"], layers):
        sizes = [size for size in limits["reading"] if size["bytes"] <= layer["bytes"]]
        moving = layer["bytes"] / (sizes or limits["reading"][:1])[-1]["gb_per_s"]
        computing = (
            layer["flops"] / limits["gflop_per_s"] / (4 if layer["kernel"] == "winograd" else 1)
        )
        assert layer["floor_ms"] == pytest.approx(max(moving, computing) / 1e6, rel=1e-4)


def test_against_marks_only_what_is_beyond_the_noise(cli, tmp_path):
    layer = ["bench", "--layer", "window-attention,14x14x64", "--runs", 1]
    earlier = json.loads(cli(*layer, "--json").stdout)
    old = {layer["name"]: layer for layer in earlier["layers"]}
    old["qkv"].update(ms=1e9, spread_ms=0)
    old["attention"].update(ms=1e-9, spread_ms=0)
    old["project"].update(ms=1e9, spread_ms=2e9)
    old["output"]["name"] = "gone"
    (tmp_path / "old.json").write_text(json.dumps(earlier | {"median_ms": 1e9}))

    table = cli(*layer, "--csv", "--against", tmp_path / "old.json").stdout
    changes = {row["layer"]: row["change"] for row in csv.DictReader(io.StringIO(table))}
    expected = {"qkv": "faster", "attention": "slower", "project": "", "output": "new"}
    assert expected.items() <= changes.items()
    assert "now -100.0%, faster" in cli(*layer, "--against", tmp_path / "old.json").stdout
    for other, cause in (([], "not from"), (earlier | {"version": 2}, "it has version 2")):
        (tmp_path / "old.json").write_text(json.dumps(other))
        refused = cli(*layer, "--against", tmp_path / "old.json", status=2)
        assert f"old.json: {cause}" in refused.stderr


def test_a_result_says_what_was_timed_and_what_an_earlier_one_did_otherwise(
    cli, demo_model, rendered, tmp_path
):
    first, second = sorted((rendered / "images").iterdir())[:2]
    earlier = cli("bench", demo_model, first, "--json", "--runs", 21, "--threads", 1).stdout
    found, facts = json.loads(earlier), json.loads(cli("info", demo_model, "--json").stdout)
    assert (found["model"], found["decapod"]) == (facts["hash"], facts["version"])
    assert found["cpu"] and found["compiler"]
    assert found["min_ms"] < found["median_ms"] < found["p95_ms"] < found["max_ms"]

    (tmp_path / "old.json").write_text(earlier)
    again = ["--against", tmp_path / "old.json", "--runs", 1, "--threads", 1]
    assert "not the same" not in cli("bench", demo_model, first, *again).stdout
    report = cli("bench", demo_model, second, "--dense", *again).stdout
    assert "not the same as in the earlier run: input, dense\n" in report


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--json", "--csv"], "either --json or --csv"),
        (["--trace", "-"], "take a file"),
        (["--against", "absent.json"], "absent.json: cannot read: No such file"),
    ],
)
def test_options_that_cannot_be_met(cli, options, cause):
    assert cause in cli("bench", "--layer", "conv,8x8x8", *options, status=2).stderr


def test_the_roofline_has_a_disc_for_each_step(cli, demo_model, tmp_path):
    model, picture = shutil.copy(demo_model, tmp_path / "<b>&.safetensors"), tmp_path / "roof.svg"
    result = json.loads(cli("bench", model, "--json", "--runs", 1, "--roofline", picture).stdout)
    tree = ElementTree.parse(picture)
    assert tree.find("{*}text").text.startswith("<b>&.safetensors: ")
    drawn = [title.text.rsplit(": ", 1)[0] for title in tree.findall("{*}circle/{*}title")]
    assert drawn == [layer["name"] for layer in result["layers"] if layer["flops"]]


class Attention(nn.TransformerEncoderLayer):
    def forward(self, x):
        tokens = x.flatten(2).permute(2, 0, 1)
        return self.self_attn(tokens, tokens, tokens)[0].permute(1, 2, 0)[:, :, None]


class Windows(ShiftedWindowAttention):
    def forward(self, x):
        return super().forward(x.movedim(1, -1)).movedim(-1, 1)


@pytest.mark.parametrize(
    ("text", "module"),
    [
        ("conv,out=40,kernel=5,stride=2,groups=2", nn.Conv2d(64, 40, 5, 2, 2, groups=2)),
        ("depthwise,dilation=2", nn.Conv2d(64, 64, 3, 1, 2, 2, 64)),
        ("attention,heads=4", Attention(64, 4)),
        ("window-attention,shift=3", Windows(64, [7, 7], [3, 3], 2)),
        ("ca", CoordinateAttention(64)),
        ("cbam", Cbam(64)),
        ("carafe", Carafe(64)),
        ("aspp,out=24", ASPP(64, [6, 12, 18], 24)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_single_layer_does_the_work_of_pytorchs(cli, text, module):
    kind, *settings = text.split(",")
    done = cli("bench", "--layer", ",".join([kind, "14x21x64", *settings]), "--json", "--runs", 1)
    steps = [layer for layer in json.loads(done.stdout)["layers"] if layer["bytes"]]
    with FlopCounterMode(display=False) as counter:
        _, channels, height, width = module.eval()(torch.rand(1, 64, 14, 21)).shape
    assert steps[-1]["shape"] == [height, width, channels]
    products = sum(
        step["flops"] for step in steps if step["op"] not in ("reduce", "binary", "resize")
    )
    assert products == pytest.approx(counter.get_total_flops(), rel=0.02)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dense,8x8x8", "a layer is conv"),
        ("conv", "as in conv,80x80x64"),
        ("conv,8x8", "as in conv,80x80x64"),
        ("conv,8x8x8,", "the settings of conv are: out"),
        ("conv,8x8x8,kernel=0", "from 1 to 64"),
        ("conv,8x8x8,groups=3", "groups"),
        ("ca,8x8x8,out=4", "are: none"),
        ("attention,8x8x10,heads=3", "3 heads"),
        ("conv,8x8x16000,kernel=9", "limit"),
    ],
)
def test_a_layer_that_cannot_be(cli, text, cause):
    assert cause in cli("bench", "--layer", text, status=2).stderr.split(text, 1)[1]
