"""Planted faults: the audit must point at the right step or stage each time."""

import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def nodes(demo_model, tensor_file):
    return json.loads(tensor_file(demo_model).metadata["decapod_model"])["nodes"]


@pytest.fixture(scope="module")
def record(cli, demo_model, photo, tmp_path_factory):
    path = tmp_path_factory.mktemp("audit") / "sound.record"
    cli("audit", demo_model, photo, "--record", path, "--tensors")
    return path


def with_a_bit_flipped(model, tensor, bit, path):
    model.data[model.header[tensor]["data_offsets"][0] + bit // 8] ^= 1 << bit % 8
    return model.save(path)


@pytest.mark.parametrize("name", ["model.7.m.0.cv1.conv", "model.17.cv2.0.1.conv"])
def test_a_flipped_weight_bit(cli, demo_model, nodes, photo, record, tensor_file, tmp_path, name):
    step = max(i for i, node in enumerate(nodes) if node["name"] == name)
    model = with_a_bit_flipped(tensor_file(demo_model), nodes[step]["weight"], 3, tmp_path / "m")
    report = cli("audit", model, photo, "--against", record, status=1).stdout
    assert re.search(
        rf"first difference: step {step} \({name}.*\n  its weights.*\n  element", report
    )


def test_a_flipped_weight_bit_that_changes_nothing(
    cli, demo_model, nodes, photo, record, tensor_file, tmp_path
):
    """The first convolution has 8 outputs, so the last lane of its panel is padding."""
    assert nodes[1]["channels"] < 16
    model = with_a_bit_flipped(tensor_file(demo_model), nodes[1]["bias"], 15 * 32, tmp_path / "m")
    report = cli("audit", model, photo, "--against", record, status=1).stdout
    assert "first difference: step 1 " in report and " 1 different" in report


# Each patch pads with the nearest pixels, not with zeros.
PATCHES = {
    "direct": (
        "dp_conv_source(node, DP_ROWS, y, ky);",
        "dp_clamp(dp_conv_source(node, DP_ROWS, y, ky), 0, in.h - 1);",
    ),
    "winograd": (
        "dp_within(i, in.h) && dp_within(j, in.w) ? dp_pixel(&in, i, j) : zeros",
        "dp_within(i, in.h) ? dp_pixel(&in, i, dp_clamp(j, 0, in.w - 1)) : zeros",
    ),
}


@pytest.mark.parametrize("kernel", PATCHES)
def test_wrong_padding_in_a_kernel(cli, build, demo_model, tmp_path, kernel):
    source, (sound, faulty) = (ROOT / f"engine/kernels/{kernel}.c").read_text(), PATCHES[kernel]
    assert source.count(sound) == 1
    program = build / "faulty" / kernel
    program.parent.mkdir(exist_ok=True)
    program.with_suffix(".c").write_text(source.replace(sound, faulty))
    folder = build.relative_to(ROOT) if build.is_relative_to(ROOT) else build
    subprocess.run(["make", "-sC", ROOT, f"BUILD={folder}", folder / "faulty" / kernel], check=True)

    np.save(tmp_path / "x.npy", np.random.default_rng(1).random((1, 3, 64, 64), np.float32))
    arguments = ["audit", demo_model, tmp_path / "x.npy"]
    table = cli(*arguments, "--record", tmp_path / "r", "--check").stdout
    step = re.search(rf"^ *(\d+) conv +{kernel} ", table, re.MULTILINE)[1]
    for options, verdict in ([], "out of bound"), (["--against", tmp_path / "r"], "difference"):
        done = subprocess.run(
            [program, *arguments, "--isa", "portable", *options], capture_output=True, text=True
        )
        assert done.returncode == 1 and f"first {verdict}: step {step} " in done.stdout
    assert re.search(rf"^ *{step} .*\[DIFFERS\]", done.stdout, re.MULTILINE)

    faulty_run = [program, *arguments, "--isa", "portable"]
    report = subprocess.run(faulty_run, capture_output=True, text=True).stdout
    element = re.search(r"element (\d+) ", report)[1]
    done = subprocess.run([*faulty_run, "--explain", f"{step}:{element}"], capture_output=True)
    assert done.returncode == 1 and done.stdout.endswith(b"NOT THE SAME BITS\n")


def test_a_changed_pixel(cli, demo_model, photo, tmp_path):
    pixels = np.array(Image.open(photo).resize((256, 256)))
    Image.fromarray(pixels).save(tmp_path / "a.png")
    pixels[40, 70, 1] ^= 1
    Image.fromarray(pixels).save(tmp_path / "b.png")
    cli("audit", demo_model, tmp_path / "a.png", "--record", tmp_path / "r", "--tensors")
    report = cli("audit", demo_model, tmp_path / "b.png", "--against", tmp_path / "r", status=1)
    assert "first difference: stage decode" in report.stdout
    values = re.search(
        r"step 0 .*\n  element \d+ \[0, 1, 40, 70\] is (\S+) .* has (\S+)", report.stdout
    )
    assert [round(255 * float(x)) for x in values.groups()] == [
        pixels[40, 70, 1] ^ bit for bit in (0, 1)
    ]


def test_a_changed_regression_coefficient(cli, demo_model, photo, tmp_path):
    lengths = np.linspace(40, 130, 30)
    rows = [f"{length},{0.4 * length + np.sin(length)}" for length in lengths]
    (tmp_path / "t.csv").write_text("\n".join(["length_mm,weight_g", *rows]))
    fit = tmp_path / "fit.json"
    cli("fit", tmp_path / "t.csv", "--target", "weight_g", "--method", "linear", "-o", fit)
    arguments = [
        "audit",
        "measure",
        "crayfish",
        photo,
        "--model",
        demo_model,
        "--scale",
        0.25,
        "--fit",
        fit,
    ]
    cli(*arguments, "--record", tmp_path / "r")
    assert "no difference" in cli(*arguments, "--against", tmp_path / "r").stdout

    changed = json.loads(fit.read_text())
    changed["targets"][0]["models"][0]["weights"][0] *= 1 + 1e-9
    fit.write_text(json.dumps(changed))
    report = cli(*arguments, "--against", tmp_path / "r", status=1).stdout
    assert re.search(
        r"first difference: stage regression, animal 1\n  fit is .*\n  weight_g_fit is", report
    )
    assert " 1 different" in report

    report = cli(*arguments[:-2], "--against", tmp_path / "r", status=1).stdout
    assert "first difference: stage regression, animal 1\n  only the record has it" in report


def test_a_stage_that_only_the_record_has_comes_before_its_effects(cli, photo, tmp_path):
    measure = ["audit", "measure", "crayfish", photo, "--threshold"]
    said = cli(*measure, "--scale", 0.25, "--record", tmp_path / "r", "--check").stdout
    assert "no step was checked" in said and f"recorded in {tmp_path / 'r'}" in said
    report = cli(*measure, "--against", tmp_path / "r", status=1).stdout
    assert "first difference: stage scale\n  only the record has it" in report
    other = photo.with_name("rendered-3-002.jpg")
    report = cli(*measure, other, "--scale", 0.26, "--against", tmp_path / "r", status=1).stdout
    assert "mm_per_px is 0.26; the record has 0.25" in report
    assert re.search(r"without a counterpart: [1-9]\d* in this run, 0 in the record", report)
