"""Checkpoints from pixels to results, against Ultralytics' own predict."""

import functools
import json

import numpy as np
import pytest
import torch
from PIL import Image
from ultralytics import YOLO
from ultralytics.data.augment import classify_transforms

import decapod
from decapod.convert.checkpoint import convert
from decapod.convert.yolo import cut_ultralytics

from ..python import parity
from .scenes import SIZES, batch_of_scenes, find_some_objects, liven, scene

slow = functools.partial(pytest.param, marks=pytest.mark.slow)


def network_of(name, **options):
    torch.manual_seed(0)
    if name in decapod.networks.NETWORKS:
        return decapod.networks.build(name, **options)
    # Few classes: Ultralytics moves each class's boxes 7680 pixels along before suppressing, which
    # for the later of 80 classes rounds them enough to tip an overlap that is near the limit.
    kind = YOLO(f"{name}.yaml")
    network = type(kind.model)(f"{name}.yaml", nc=7, verbose=False, **options)
    network.task = kind.task
    network.names = {index: f"kind {index}" for index in network.names}
    return network


def saved(network, side, folder):
    """The checkpoint, in half precision as the trainer leaves it."""
    task = getattr(network, "task", None)
    torch.save(
        {"model": network.half(), "train_args": {"imgsz": side, "task": task}}, folder / "m.pt"
    )
    return folder / "m.pt"


def compare(theirs, ours, names, to_input):
    """The worst error of a box or keypoint in the input's pixels, and the least IoU of a mask."""
    assert len(ours) == len(theirs)
    boxes, worst, least = theirs.boxes.xyxy.numpy(), 0, 1
    for found in ours:
        errors = np.abs(boxes - found.box).max(1)
        twin = (errors + np.abs(theirs.boxes.conf.numpy() - found.score)).argmin()
        assert names[found.class_index] == theirs.names[int(theirs.boxes.cls[twin])]
        assert found.score == pytest.approx(theirs.boxes.conf[twin].item(), abs=1e-4)
        worst = max(worst, errors[twin] * to_input)
        assert (found.mask is None) == (theirs.masks is None)
        assert (found.keypoints is None) == (theirs.keypoints is None)
        if theirs.masks:
            mask = theirs.masks.data[twin].numpy().astype(bool)
            if (mask ^ found.mask).sum() > 1:  # one pixel is over a hundredth of a tiny mask
                least = min(least, (mask & found.mask).sum() / (mask | found.mask).sum())
        if theirs.keypoints:
            points, scores = theirs.keypoints.xy[twin].numpy(), theirs.keypoints.conf
            worst = max(worst, np.abs(points - found.keypoints[:, :2]).max() * to_input)
            expected = 1 if scores is None else scores[twin]
            np.testing.assert_allclose(found.keypoints[:, 2], expected, atol=1e-4)
    return worst, least


def check_objects(network, side, pad_to, folder):
    sizes = SIZES if side < 640 else SIZES[3:5]
    batch = batch_of_scenes(side, sizes)
    find_some_objects(liven(network, batch), batch)
    checkpoint, path = saved(network, side, folder), folder / "m.safetensors"
    error = convert(checkpoint, path, pad_to=pad_to)
    cut = cut_ultralytics(network.float(), (side, side))
    stem = next(part for part in network.modules() if isinstance(part, torch.nn.Conv2d))
    assert parity.error(path, cut, batch[:1]) <= parity.LIMIT
    assert parity.error_with_a_weight_disturbed(path, cut, stem, batch[:1]) > parity.LIMIT
    upstream, model, count, measured = YOLO(checkpoint), decapod.load(path), 0, []
    for size in sizes:
        photo, options = scene(*size), {"retina_masks": True, "rect": pad_to == "step"}
        theirs = upstream.predict(photo[..., ::-1].copy(), verbose=False, **options)[0]
        measured.append(compare(theirs, model.detect(photo), model.classes, side / max(size)))
        count += len(theirs)
    worst, least = np.max(measured, 0)[0], np.min(measured, 0)[1]
    print(f"outputs within {error:.1e}; {count} objects within {worst:.4f} px, IoU {least:.4f}")
    assert count >= 20
    assert worst <= 0.1
    assert least >= 0.99
    return path, model


@pytest.mark.parametrize(
    ("name", "pad_to"),
    [
        ("yolov8n", "size"),
        slow("yolo11n-seg", "step"),
        slow("yolov8n-seg", "size"),
        slow("yolov8n-pose", "step"),
        slow("yolo11n", "step"),
        slow("yolo11n-pose", "size"),
    ],
)
def test_same_objects_and_run_prints_them(name, pad_to, cli, tmp_path):
    path, model = check_objects(network_of(name), 160, pad_to, tmp_path)
    check_program(cli, path, model, tmp_path)


def check_program(cli, path, model, folder):
    Image.fromarray(photo := scene(640, 473)).save(folder / "a.png")
    line = cli("run", path, folder / "a.png").stdout
    assert cli("run", path, folder / "a.png", "--dense", "--threads", 2).stdout == line
    found, printed = model.detect(photo), json.loads(line)["objects"]
    for ours, entry in zip(found, printed, strict=True):
        assert entry["name"] == model.classes[ours.class_index]
        assert entry["box"] == pytest.approx(ours.box, abs=1e-3)
        assert entry.get("area_px") == (None if ours.mask is None else ours.mask.sum())
        assert ("polygon" in entry) == (ours.mask is not None)
        if model.keypoints:
            np.testing.assert_allclose(entry["keypoints"], ours.keypoints, atol=1e-3)
    timing = json.loads(cli("bench", path, folder / "a.png", "--json", "--runs", 1).stdout)
    assert timing["objects"] == len(found) > 0
    boxes = [layer["computed"] for layer in timing["layers"] if layer["name"].endswith("cv2.0.2")]
    assert 0 < sum(boxes) < 1


@pytest.mark.parametrize(("scale", "side"), [("small", 160), slow("paper", 640)])
def test_swin_pose(scale, side, cli, tmp_path):
    path, model = check_objects(network_of("swin-pose", scale=scale), side, "size", tmp_path)
    assert model.keypoints[:2] == ["left-eye", "right-eye"]
    check_program(cli, path, model, tmp_path)


@pytest.mark.slow
def test_keypoints_without_visibility(tmp_path):
    check_objects(network_of("yolov8n-pose", data_kpt_shape=(4, 2)), 160, "size", tmp_path)


@pytest.mark.parametrize("name", ["yolov8n-cls", slow("yolo11n-cls")])
def test_same_classes(name, cli, tmp_path):
    network = liven(network_of(name), batch_of_scenes(96))
    network.model[-1].linear.weight.data *= 20
    if name == "yolov8n-cls":
        network.transforms = classify_transforms(96, (0.2, 0.1, 0), (0.9, 1, 1.1), "BICUBIC")
    checkpoint, path = saved(network, 96, tmp_path), tmp_path / "m.safetensors"
    print(f"outputs within {convert(checkpoint, path):.1e}")
    upstream = YOLO(checkpoint)
    for size in SIZES:
        Image.fromarray(scene(*size)).save(tmp_path / "a.png", compress_level=0)
        theirs = upstream.predict(tmp_path / "a.png", verbose=False)[0]
        ours = json.loads(cli("run", path, tmp_path / "a.png").stdout)["classes"]
        assert [top["name"] for top in ours] == [theirs.names[i] for i in theirs.probs.top5]
        assert [top["score"] for top in ours] == pytest.approx(theirs.probs.top5conf.tolist(), 1e-3)
    timing = json.loads(cli("bench", path, "--json", "--runs", 1).stdout)
    assert "classes" in [layer["name"] for layer in timing["layers"]]


def test_measuring_crayfish_suppresses_across_classes(demo_model, cli, tmp_path):
    """The demo's model, given a file that says otherwise and a floor that lets other poses in."""
    original = demo_model.read_bytes()
    edit = (rb"\"class_agnostic\":true", rb"\"class_agnostic\":false")
    floor = (rb"\"min_score\":0.25", rb"\"min_score\":0.0")
    assert edit[0] in original
    assert floor[0] in original
    same_length = original.replace(floor[0], floor[1] + b" ")
    (tmp_path / "agnostic").write_bytes(same_length)
    (tmp_path / "by-class").write_bytes(original.replace(*floor).replace(*edit))
    Image.fromarray(scene(96, 96)).save(photo := tmp_path / "a.png")
    ran, measured = [], []
    for model in (tmp_path / "agnostic", tmp_path / "by-class"):
        ran.append(cli("run", model, photo).stdout)
        rows = cli("measure", "crayfish", photo, "--model", model).stdout.splitlines()
        measured.append([row.rsplit(",", 1)[0] for row in rows])
    assert ran[0] != ran[1]
    assert measured[0] == measured[1]


@pytest.mark.parametrize("name", ["yolov8n-obb", "yolo26n"])
def test_heads_that_decode_otherwise_are_refused(name, tmp_path):
    with pytest.raises(decapod.ConversionError, match="is not one of YOLOv8's"):
        decapod.export(network_of(name), torch.rand(1, 3, 64, 64), tmp_path / "m.safetensors")
