"""`decapod run` and `info`."""

import json

import cv2
import numpy as np
import pytest
import xxhash


def test_run_describes_the_objects(cli, demo_model, rendered):
    photos = sorted((rendered / "images").iterdir())
    printed = cli("run", demo_model, *photos).stdout
    assert printed == cli("run", demo_model, *photos, "--dense").stdout
    for photo, line in zip(photos, map(json.loads, printed.splitlines()), strict=True):
        label = (rendered / "labels" / f"{photo.stem}.txt").read_text().split()
        truth = np.array(label[1:], float).reshape(-1, 2) * (line["width"], line["height"])
        (found,) = line["objects"]
        assert found["class"] == int(label[0])
        assert found["box"] == pytest.approx([*truth.min(0), *truth.max(0)], abs=30)
        area = cv2.contourArea(np.array(found["polygon"], np.float32))
        assert area == pytest.approx(found["area_px"], rel=0.01)
    assert json.loads(cli("run", demo_model, photos[0], "--score", "1").stdout)["objects"] == []


def test_a_run_that_reads_no_photo_spares_the_earlier_result(cli, demo_model, tmp_path):
    (earlier := tmp_path / "found.jsonl").write_text("{}\n")
    done = cli("run", demo_model, tmp_path / "mistyped", "-o", earlier, status=1)
    assert done.stderr.count("mistyped") == 1
    assert "found.jsonl is left as it was" in done.stderr
    assert earlier.read_text() == "{}\n"


def test_raw_inputs_that_do_not_suit_are_explained(cli, demo_model, tmp_path):
    def refusal(*inputs):
        return cli("run", demo_model, *inputs, "--tensors", "out", status=2, cwd=tmp_path).stderr

    np.save(tmp_path / "last.npy", np.zeros((1, 256, 256, 3), np.float32))
    assert "shape (1, 256, 256, 3), but the model's is (1, 3, 256, 256)" in refusal("last.npy")
    np.save(tmp_path / "odd.npy", np.zeros((1, 3, 250, 256), np.float32))
    assert "multiples of 32" in refusal("odd.npy")
    assert "takes one photo, not 2" in refusal("a.jpg", "b.jpg")


def test_info_checks_a_model(cli, demo_model):
    facts = json.loads(cli("info", demo_model, "--json", "--check").stdout)
    assert (facts["role"], len(facts["classes"]), facts["same_bits"]) == ("segmenter", 6, True)
    assert facts["hash"] == xxhash.xxh64_hexdigest(demo_model.read_bytes())
