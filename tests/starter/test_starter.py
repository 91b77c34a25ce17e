"""`decapod measure shrimp` with no options, and the model behind it."""

import csv
import io
import json
import os
import shutil
import subprocess
from pathlib import Path

import cv2
import numpy as np
import pytest

import decapod
from decapod.evaluation.command import evaluate
from decapod.int8.agreement import counterparts
from decapod.labels.photos import read_photo
from decapod.labels.read import read_labels

MODELS = Path(__file__).resolve().parents[2] / "weights" / "starter"
STARTER = MODELS / "shrimp.safetensors"
# What in_pytorch.scores gives for the checkpoint, which is not committed.
PYTORCHS = {"box_ap50": 0.9756, "box_ap": 0.6169, "mask_ap50": 0.9756, "mask_ap": 0.6700}


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def tray(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tray")
    subprocess.run([build / "render", "shrimp", folder, "1", "3"], check=True)
    return folder / "images" / "rendered-3-000.jpg"


def test_shrimp_need_no_options(cli, tray, tmp_path):
    table = cli("measure", "shrimp", tray, cwd=tmp_path).stdout
    assert table == cli("measure", "shrimp", tray, "--model", STARTER).stdout
    truth = rows_of((tray.parents[1] / "truth.csv").read_text())
    found, true = (sorted(float(row["length_px"]) for row in x) for x in (rows_of(table), truth))
    assert found == pytest.approx(true, rel=0.15)


def test_an_installed_program_finds_the_model_wherever_it_is_moved(build, tray, tmp_path):
    home = tmp_path / "opt" / "moved"
    (home / "bin").mkdir(parents=True)
    (tmp_path / "link").symlink_to(shutil.copy(build / "decapod", home / "bin"))
    command = [tmp_path / "link", "measure", "shrimp", tray]
    lost = subprocess.run(command, capture_output=True, text=True, cwd=MODELS.parents[1])
    assert (lost.returncode, lost.stdout) == (2, "")
    assert "share/decapod/shrimp.safetensors" in lost.stderr
    (home / "share" / "decapod").mkdir(parents=True)
    shutil.copy(STARTER, home / "share" / "decapod")
    assert float(rows_of(subprocess.check_output(command, text=True))[0]["length_px"]) > 100


def test_the_model_is_never_written_over(build, tray, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "share" / "decapod").mkdir(parents=True)
    model = Path(shutil.copy(STARTER, tmp_path / "share" / "decapod"))
    command = [shutil.copy(build / "decapod", tmp_path / "bin"), "measure", "shrimp", tray]
    assert subprocess.run([*command, "-o", model], capture_output=True).returncode == 2
    assert model.read_bytes() == STARTER.read_bytes()


@pytest.mark.parametrize(
    ("species", "network"), [("crayfish", "crayfish"), ("crab", "swin-pose"), ("morph", "vitpose")]
)
def test_other_species_have_no_default(cli, tray, species, network):
    done = cli("measure", species, tray, status=2)
    assert not done.stdout
    assert f"python -m decapod train {network} DATA" in done.stderr
    assert ("--threshold" in done.stderr) == (species == "crayfish")


def test_bare_grounds_are_empty(cli, tmp_path):
    grain = np.random.default_rng(0).normal(0, 5, (600, 800, 1))
    for index, colour in enumerate(
        [(20, 20, 20), (128, 128, 128), (240, 240, 240), (200, 120, 30)]
    ):
        cv2.imwrite(str(tmp_path / f"{index}.jpg"), (grain + colour).clip(0, 255).astype(np.uint8))
    rows = rows_of(cli("measure", "shrimp", tmp_path).stdout)
    assert [row["status"] for row in rows] == ["empty"] * 4


def test_the_models_are_small_and_the_starter_states_its_licence(cli):
    assert sum(path.stat().st_size for path in MODELS.rglob("*.safetensors")) < 25e6
    assert "CC BY 4.0" in json.loads(cli("info", STARTER, "--check", "--json").stdout)["note"]


@pytest.fixture(scope="module")
def real(shared):
    return read_labels(shared("shrimp-polygons"))


def test_real_shrimp_are_counted_and_sized_in_large_oblong_photos(cli, real, tmp_path):
    examples = [x for x in real.split("val") if len(x.animals) <= 6][::8]
    for example in examples:
        large = cv2.resize(cv2.imread(str(example.path)), (1600, 1200))
        cv2.imwrite(str(tmp_path / example.path.name), large)
    rows, errors = rows_of(cli("measure", "shrimp", tmp_path).stdout), []
    for example in examples:
        found = [x["area_px"] for x in rows if Path(x["image"]).name == example.path.name]
        if len(found) == len(example.animals) and all(found):
            outlines = (x.polygons[0] * (1600, 1200) / example.size for x in example.animals)
            true = sum(cv2.contourArea(x.astype(np.float32)) for x in outlines)
            errors.append(abs(sum(map(float, found)) / true - 1))
    assert len(errors) >= 0.7 * len(examples) > 8
    assert np.median(errors) < 0.12


@pytest.mark.parametrize("ground", [25, 235])
def test_one_shrimp_that_spans_the_photo_is_found_once(real, ground):
    model, right = decapod.load(STARTER), []
    for example in [x for x in real.split("val") if len(x.animals) == 1][::4]:
        outline = example.animals[0].polygons[0]
        low, high = outline.min(0), outline.max(0)
        zoom = 0.85 * min((800, 600) / (high - low))
        shift = (400, 300) - zoom * (low + high) / 2
        photo = cv2.warpAffine(read_photo(example), np.c_[zoom * np.eye(2), shift], (800, 600))
        corners = np.round(zoom * outline + shift).astype(np.int32)
        true = cv2.fillPoly(np.zeros((600, 800), np.uint8), [corners], 1) > 0
        photo[~true] = ground
        found = [x.mask for x in model.detect(photo)]
        right.append(len(found) == 1 and (found[0] & true).sum() > 0.85 * (found[0] | true).sum())
    assert len(right) > 10 and np.mean(right) > 0.8


@pytest.fixture(scope="module")
def engines(real):
    return evaluate(STARTER, real).scores


@pytest.mark.slow
def test_the_engines_ap_is_pytorchs(real, engines):
    """With DECAPOD_STARTER_CHECKPOINT, PyTorch's is worked out anew."""
    from . import in_pytorch

    checkpoint = os.environ.get("DECAPOD_STARTER_CHECKPOINT")
    pytorchs = in_pytorch.scores(checkpoint, real, 448) if checkpoint else PYTORCHS
    print("PyTorch", pytorchs, "\nengine", engines)
    assert {name: engines[name] for name in pytorchs} == pytest.approx(pytorchs, abs=0.002)
    assert engines["mask_ap50"] > 0.96


@pytest.mark.slow
@pytest.mark.parametrize("cpu", ["any", "dot"])
def test_int8_costs_little(real, engines, tmp_path, cpu):
    small = tmp_path / "int8.safetensors"
    decapod.quantise(STARTER, real.split("train")[0].path.parent, small, cpu=cpu)
    models, areas = [decapod.load(path) for path in (small, STARTER)], []
    for example in real.split("val"):
        photo = read_photo(example)
        for pair in counterparts(*(model.detect(photo) for model in models)):
            areas.append([np.count_nonzero(x.mask) if x else np.nan for x in pair])
    paired = [pair for pair in areas if np.isfinite(pair).all()]
    changes = [np.divide(*np.nanmean(each, 0)) - 1 for each in (areas, paired)]
    scores = evaluate(small, real).scores
    print(models[0].int8_report, scores, sep="\n")
    print("mean area of all found {:+.2%}, of those that both find {:+.2%}".format(*changes))
    assert small.stat().st_size < STARTER.stat().st_size
    assert all(scores[name] >= engines[name] - 0.01 for name in ("mask_ap50", "mask_ap"))
    assert changes == pytest.approx([0, 0], abs=0.01)
    assert len(paired) >= len(areas) / 1.02
