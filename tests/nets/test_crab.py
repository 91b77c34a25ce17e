"""`measure crab` from photos to millimetres. The crabs are rendered, raised and seen at a tilt."""

import csv
import io
import json
import subprocess

import numpy as np
import pytest
import torch
from PIL import Image

import decapod

from .scenes import batch_of_scenes, find_some_objects, liven

SIZES = ("carapace_width", "carapace_length", "eye_span")
PLATE = ("--plate", 250, "--distance", 300, "--height", 20)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def errors(found, folder, size, ending="_mm"):
    """Each row's, as a share of the truth."""
    truths = rows((folder / "truth.csv").read_text())
    pairs = zip(found, truths, strict=True)
    return np.array(
        [float(ours[size + ending]) / float(true[size + "_mm"]) - 1 for ours, true in pairs]
    )


@pytest.fixture(scope="module")
def render(build, tmp_path_factory):
    def crabs(count, seed):
        folder = tmp_path_factory.mktemp("crabs")
        subprocess.run([build / "render", "crab", folder, str(count), str(seed)], check=True)
        return folder

    return crabs


@pytest.fixture(scope="module")
def measure(cli, demo_model):
    model = demo_model.with_name("rendered-crab.safetensors")
    return lambda *more, **options: cli("measure", "crab", "--model", model, *more, **options)


def test_with_the_camera_in_the_hand(measure, render):
    folder = render(24, 101)
    found = rows(measure(folder / "images", *PLATE).stdout)
    assert list(found[0])[4:8] == ["score", *(f"{size}_px" for size in SIZES)]
    assert {row["status"] for row in found} == {"ok"}
    for size, mean, worst in zip(SIZES, (0.025, 0.025, 0.05), (0.07, 0.07, 0.15), strict=True):
        assert np.abs(errors(found, folder, size)).mean() < mean
        assert np.abs(errors(found, folder, size)).max() < worst

    flat = rows(measure(folder / "images", "--plate", 250).stdout)
    assert errors(flat, folder, SIZES[0]).mean() == pytest.approx(0.07, abs=0.02)


def test_a_line_through_calipers_corrects_for_the_height(cli, measure, render, tmp_path):
    known, new = render(40, 102), render(12, 104)
    measure(known / "images", "-o", tmp_path / "sizes.csv")
    options = ["--truth", known / "truth.csv", "--target", "carapace_width_mm,carapace_length_mm"]
    cli("fit", tmp_path / "sizes.csv", *options, "--method", "linear", "-o", tmp_path / "fit.json")

    found = rows(measure(new / "images", "--fit", tmp_path / "fit.json").stdout)
    sizes, truths = (
        rows(path.read_text()) for path in (tmp_path / "sizes.csv", known / "truth.csv")
    )
    for size in SIZES[:2]:
        pixels = [float(row[size + "_px"]) for row in sizes]
        line = np.polyfit(pixels, [float(row[size + "_mm"]) for row in truths], 1)
        expected = np.polyval(line, [float(row[size + "_px"]) for row in found])
        assert [float(row[size + "_mm_fit"]) for row in found] == pytest.approx(expected, rel=1e-5)
        assert np.abs(errors(found, new, size, "_mm_fit")).mean() < 0.035

    Image.open(next((new / "images").iterdir())).resize((600, 600)).save(tmp_path / "small.jpg")
    refused = measure(tmp_path / "small.jpg", "--fit", tmp_path / "fit.json", status=1)
    assert "pixels of 800x800 photos, not of 600x600" in refused.stderr


def test_the_wrong_kind_of_model(cli, demo_model, rendered):
    done = cli("measure", "crab", rendered / "images", "--model", demo_model, status=2)
    assert "rendered-crayfish.safetensors: this model's role is segmenter" in done.stderr
    assert "six keypoints" in cli("measure", "crab", rendered, "--threshold", status=2).stderr


@pytest.mark.slow
def test_the_papers_network(cli, render, tmp_path):
    """Random weights: the rows must be the distances between the points that `run` gives."""
    torch.manual_seed(0)
    batch = batch_of_scenes(320, [(640, 640), (600, 900)])
    network = liven(decapod.networks.build("swin-pose"), batch)
    find_some_objects(network, batch)
    decapod.export(network, batch_of_scenes(640)[:1], tmp_path / "m.safetensors")
    photo = next((render(1, 1) / "images").iterdir())

    found = rows(
        cli("measure", "crab", photo, "--model", tmp_path / "m.safetensors", *PLATE).stdout
    )
    objects = json.loads(cli("run", tmp_path / "m.safetensors", photo).stdout)["objects"]
    points = np.array([seen["keypoints"] for seen in objects])[..., :2]
    for size, (a, b) in zip(SIZES, ((2, 3), (4, 5), (0, 1)), strict=True):
        expected = np.linalg.norm(points[:, a] - points[:, b], axis=1)
        assert [float(row[size + "_px"]) for row in found] == pytest.approx(expected, abs=0.02)
