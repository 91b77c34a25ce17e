"""The starter model's network, its loss and its collages."""

import json
import math
import subprocess

import numpy as np
import pytest
import torch

from decapod.labels.data import Animal, bounds
from decapod.labels.read import read_labels
from decapod.networks.mobile_ins import GAIN, SLACK, SUREST, UNIT, MobileIns, rule
from decapod.networks.rtmdet import mask_logits
from decapod.training.augment import Scene
from decapod.training.collage import Collage, collage
from decapod.training.command import train
from decapod.training.job import Job
from decapod.training.mobile_ins import folded, segmenter_loss, truth_of

from ..geometry.shapes import capsule
from . import in_pytorch


def animal_of(outline):
    return Animal(0, bounds(outline), [outline])


def test_the_rule_keeps_the_foreground_that_points_where_the_cell_does():
    # Four pixels in a row, 4 apart. The cell lies at the third, and points 6 to the right.
    centres, foreground = torch.tensor([14.0, 14, 14, 14 + 32]), torch.tensor([9.0, 1, -3, 9])
    features = torch.zeros(8, 1, 4)
    features[0, 0], features[2, 0] = (centres - 4 * torch.arange(4)) / UNIT, foreground
    kernel = rule(torch.tensor([6 / UNIT, 0]), torch.ones(6))
    logits = mask_logits(features, kernel[None], torch.tensor([[8.0, 0, 8]]), stride=4)
    distance = GAIN * 32 / UNIT * (1 + 2 * math.cos(math.pi / 3))
    assert logits.flatten().tolist() == pytest.approx([SUREST, 1, -3, SUREST - distance + SLACK])


class Fixed:
    """A network whose every cell gives the same."""

    def __init__(self, **values):
        for name, row in values.items():
            row = torch.as_tensor(row).float()[:, None, None]
            setattr(self, name, lambda x, row=row: row.expand(len(x), -1, *x.shape[2:]))


def test_the_loss_of_an_animal_that_fills_one_cell():
    square = np.array([(0.0, 0), (8, 0), (8, 8), (0, 8)])
    scene = Scene(np.zeros((8, 8, 3), np.uint8), [animal_of(square)])
    kernel = torch.zeros(169)
    kernel[-1] = math.log(0.75 / 0.25)
    network = Fixed(scores=[0], distances=[0, 0, 1, 0.5], offsets=[0, 0], kernels=kernel)
    maps = torch.zeros(1, 1, 1, 1), torch.zeros(1, 8, 2, 2)

    foreground = math.log(2)
    pixels_offsets = (math.hypot(4, 4) + 4 + 4 + 0) / 4 / math.hypot(8, 8)
    box, cells_offset = 1 - 0.5, 0.5
    judged = 480
    dice = 1 - (2 * 0.75 * judged + 1) / ((0.75**2 + 1) * judged + 1)
    score = 1.5 * math.log(2) * (math.sqrt(0.5) - 0.5) ** 2 / 16
    expected = 4 * foreground + 6 * pixels_offsets + 2 * box + 3 * cells_offset
    expected += 2 * (dice - math.log(0.75)) + score
    found = segmenter_loss(network, *maps, [truth_of(Collage(scene))])
    assert found.item() == pytest.approx(expected, 1e-5)
    bare = segmenter_loss(network, *maps, [truth_of(Collage(Scene(scene.pixels)))])
    assert bare.item() == pytest.approx(4 * foreground + math.log(2) * 0.5**2 / 16, 1e-5)


def test_a_collage_keeps_labels_on_their_pixels():
    outline = capsule(90, 20) + np.array((80, 60))
    scene = Scene(np.full((120, 160, 3), (0, 0, 200), np.uint8), [animal_of(outline)])
    scene.pixels[Collage(scene).owners > 0] = (200, 0, 0)
    before, counts, red_shares = scene.pixels.copy(), [], []
    for seed in range(12):
        made = collage(scene, [scene] * 4, (160, 192), 1, 0.3, np.random.default_rng(seed))
        red, _, blue = made.pixels[made.owners > 0].T
        red_shares.append((red > blue).mean())
        counts.append(len(truth_of(made).boxes))
    assert min(red_shares) > 0.9
    assert max(counts) >= 4
    assert (scene.pixels == before).all()


def test_folded_stages_give_the_same_features():
    torch.manual_seed(0)
    stages, photo = MobileIns().stages[:3], torch.randn(2, 3, 32, 32)
    stages(photo)  # moves the norms' statistics
    torch.testing.assert_close(folded(stages)(photo), stages.eval()(photo))


@pytest.mark.slow
def test_it_learns_rendered_shrimp_and_the_engine_scores_as_pytorch_does(build, tmp_path):
    render = [build / "render", "shrimp", tmp_path / "data", "40", "1", "320", "256"]
    subprocess.run(render, check=True)
    data, run = read_labels(tmp_path / "data"), tmp_path / "run"
    settings = {"size": (128, 128), "model_side": 160, "late": 0, "epochs": 80, "pasted": 0}
    train(Job("mobile-ins", data, run, settings=settings | {"validate_every": 80}))
    engines = json.loads((run / "eval" / "scores.json").read_text())
    assert engines["mask_ap50"] > 0.85
    for name, score in in_pytorch.scores(run / "best.pt", data, 160).items():
        assert engines[name] == pytest.approx(score, abs=0.002), name
