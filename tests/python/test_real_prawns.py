"""The pose path on real photos, against the same checkpoint in Ultralytics.

The photos are for non-commercial use, so nothing trained on them is kept. To score a longer run
than this test's, such as that of docs/accuracy.md, set DECAPOD_PRAWN_CHECKPOINT.
"""

import os
from pathlib import Path

import pytest
from ultralytics import YOLO

from decapod.convert.checkpoint import convert
from decapod.evaluation.command import evaluate
from decapod.evaluation.guesses import LEAST_SCORE, MOST_OBJECTS, Guess
from decapod.evaluation.precision import precisions
from decapod.labels.read import read_labels
from decapod.training.crab import CrabRecipe
from decapod.training.job import Job

SHORT = {"size": (576, 576), "epochs": 5, "batch": 18, "nbs": 18, "pack": 3, "pose": 45}
SHORT |= {"close_mosaic": 0, "val": False}


def guesses(upstream, example):
    (found,) = upstream.predict(
        example.path, conf=LEAST_SCORE, max_det=MOST_OBJECTS, rect=False, verbose=False
    )
    boxes, points = (x.data.double().numpy() for x in (found.boxes, found.keypoints))
    return [Guess(0, box[:4], (), x, score=box[4]) for box, x in zip(boxes, points, strict=True)]


@pytest.mark.slow
def test_the_engines_ap_is_pytorchs(shared, tmp_path):
    data = read_labels(shared("prawn-keypoints-NC"))
    job = Job("swin-pose", data, tmp_path / "run", "small", True, settings=SHORT)
    checkpoint = Path(os.environ.get("DECAPOD_PRAWN_CHECKPOINT") or CrabRecipe(job).train())
    convert(checkpoint, tmp_path / "m.safetensors")
    engines = evaluate(tmp_path / "m.safetensors", data).scores

    upstream, examples, pytorchs = YOLO(checkpoint), data.split("val"), {}
    found = [guesses(upstream, example) for example in examples]
    for kind in ("box", "oks"):
        table = precisions(examples, found, kind, 1, [1 / 4] * 4)
        pytorchs |= {f"{kind}_ap50": table[0].mean(), f"{kind}_ap": table.mean()}
    print("PyTorch", pytorchs, "\nengine", engines)
    assert {name: engines[name] for name in pytorchs} == pytest.approx(pytorchs, abs=0.002)
    assert engines["oks_ap50"] > 0.2
