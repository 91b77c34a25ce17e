"""Every label format gives the same data set, and faults are put down to their files."""

import base64
import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as run_lengths

from decapod.labels import yolo
from decapod.labels.checks import check, require
from decapod.labels.data import LabelError, fill, outlines, stroke
from decapod.labels.mirror import mirror_by_names
from decapod.labels.read import read_labels

WIDTH, HEIGHT = 80, 40
NAMES = ["left-eye", "right-eye", "front", "behind"]
POINTS = [[30, 10, 2], [30, 30, 2], [40, 20, 2], [10, 20, 2]]
BOX = [8, 6, 44, 34]
POLYGON = [[8, 6], [44, 6], [44, 34], [8, 34]]
YAML = f"names: [crab]\nkpt_shape: [4, 3]\nkpt_names: {{0: {NAMES}}}\ntrain: images\n"


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text if isinstance(text, str) else json.dumps(text))


def photo(path, seed=0, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    pixels = np.random.default_rng(seed).integers(0, 256, (HEIGHT, WIDTH, 3), np.uint8)
    Image.fromarray(pixels).save(path, **options)


def yolo_line(points):
    scaled = np.divide(points, [WIDTH, HEIGHT, 1])
    return " ".join(map(str, [0, 26 / WIDTH, 0.5, 36 / WIDTH, 0.7, *scaled.flat]))


def as_yolo(root, count=5):
    write(root / "data.yaml", YAML)
    for i in range(count):
        photo(root / "images" / f"{i}.jpg", i)
        write(root / "labels" / f"{i}.txt", yolo_line(POINTS))


def coco_file(names, **note):
    note = {"category_id": 7, "bbox": [8, 6, 36, 28], "keypoints": np.ravel(POINTS).tolist()} | note
    return {
        "images": [
            {"id": i, "file_name": name, "width": WIDTH, "height": HEIGHT}
            for i, name in enumerate(names)
        ],
        "annotations": [note | {"image_id": i} for i in range(len(names))],
        "categories": [{"id": 0, "name": "unused"}, {"id": 7, "name": "crab", "keypoints": NAMES}],
    }


def as_coco(root):
    for i in range(5):
        photo(root / "images" / f"{i}.jpg", i)
    write(root / "annotations" / "all.json", coco_file([f"{i}.jpg" for i in range(5)]))


def shape(kind, label, points, group=None, **more):
    return {"shape_type": kind, "label": label, "points": points, "group_id": group} | more


def labelme_file(root, shapes, i=0):
    photo(root / f"{i}.jpg", i)
    write(root / f"{i}.json", {"imagePath": f"..\\old\\{i}.jpg", "shapes": shapes})


def as_labelme(root):
    points = [shape("point", name, [xy[:2]]) for name, xy in zip(NAMES, POINTS, strict=True)]
    for i in range(5):
        box = shape("rectangle", "Crab" if i else "crab", [BOX[2:], BOX[:2]])
        labelme_file(root, [*points[:: -1 if i else 1], box], i)


def as_deeplabcut(root, separator=","):
    rows = [["scorer", "", "", *["me"] * 8], ["bodyparts", "", "", *np.repeat(NAMES, 2)]]
    rows.append(["coords", "", "", *"xy" * 4])
    for i in range(5):
        photo(root / "labeled-data" / "tank" / f"{i}.jpg", i)
        cells = [str(x - 0.5) for point in POINTS for x in point[:2]]
        cells = [cell.replace(".", ",") for cell in cells] if separator == ";" else cells
        rows.append(["labeled-data", "tank", f"{i}.jpg", *cells])
    path = root / "labeled-data" / "tank" / "CollectedData_me.csv"
    write(path, "\n".join(map(separator.join, rows)))


@pytest.mark.parametrize(
    "make", [as_yolo, as_coco, as_labelme, as_deeplabcut, lambda root: as_deeplabcut(root, ";")]
)
def test_every_format_gives_the_same_labels_and_split(make, tmp_path):
    make(tmp_path / "set")
    as_yolo(tmp_path / "plain")
    data, plain = read_labels(tmp_path / "set"), read_labels(tmp_path / "plain")
    assert check(data) == []
    assert (data.keypoints, data.mirror, len(data.classes)) == (NAMES, [1, 0, 2, 3], 1)
    assert [x.split for x in data.examples] == [x.split for x in plain.examples]
    assert (len(data.split("train")), len(data.split("val"))) == (4, 1)
    for example in data.examples:
        (animal,) = example.animals
        np.testing.assert_allclose(animal.keypoints, POINTS)
        np.testing.assert_allclose(animal.box, BOX if data.classes == ["crab"] else [6, 6, 44, 34])


def test_several_animals_in_a_deeplabcut_table(tmp_path):
    photo(tmp_path / "a.png")
    rows = ["scorer,s,s,s,s,s,s,s,s", "individuals,a,a,b,b,c,c,single,single"]
    rows += ["bodyparts" + ",hip,hip" * 3 + ",corner,corner", "coords" + ",x,y" * 4]
    write(tmp_path / "t.csv", "\n".join([*rows, r"labeled-data\v\a.png,1,2,,,5,6,9,9"]))
    (example,) = read_labels(tmp_path / "t.csv").examples
    assert [x.keypoints.tolist() for x in example.animals] == [[[1.5, 2.5, 2]], [[5.5, 6.5, 2]]]
    write(tmp_path / "t.csv", "\n".join(rows).replace("hip", "hop", 1))
    with pytest.raises(LabelError, match=r"t\.csv: each body part needs"):
        read_labels(tmp_path / "t.csv")


def test_masks_become_the_outlines_that_fill_them(tmp_path):
    mask = np.zeros((HEIGHT, WIDTH), np.uint8, order="F")
    mask[6:34, 8:44] = mask[30:, 70:] = 1
    packed = run_lengths.encode(mask)
    photo(tmp_path / "coco" / "0.jpg")
    note = {"segmentation": packed | {"counts": packed["counts"].decode()}}
    write(tmp_path / "coco" / "a.json", coco_file(["0.jpg"], **note))
    picture = base64.b64encode(cv2.imencode(".png", mask[6:, 8:] * 255)[1]).decode()
    labelme_file(tmp_path / "me", [shape("mask", "crab", [[8, 6], [79, 39]], mask=picture)])
    for name in ("coco", "me"):
        data = read_labels(tmp_path / name)
        np.testing.assert_array_equal(fill(data.examples[0].animals[0].polygons, mask.shape), mask)
    joined = read_labels(_as_one_split(yolo.write(data, tmp_path / "copy", "polygons")))
    np.testing.assert_array_equal(fill(joined.examples[0].animals[0].polygons, mask.shape), mask)


def _as_one_split(path):
    path.write_text(path.read_text().replace("val: val/images", ""))
    return path


def test_fill_and_stroke_take_the_pixels_whose_middles_are_inside():
    turns = np.linspace(0, 2 * np.pi, 2000)
    circle = np.stack([np.cos(turns), np.sin(turns)], 1) * 15.2 + (70.3, 12.1)
    rows, columns = np.mgrid[:HEIGHT, :WIDTH] + 0.5
    radii = np.hypot(columns - 70.3, rows - 12.1)
    np.testing.assert_array_equal(fill([circle], radii.shape), radii < 15.2)
    np.testing.assert_array_equal(stroke(circle, radii.shape), abs(radii - 15.2) <= 1.5)
    assert outlines(np.zeros((3, 3))) == []


def test_labelme_shapes_find_their_animals(tmp_path):
    shapes = [shape("polygon", "a", POLYGON), shape("rectangle", "b", [[50, 5], [70, 30]], 1)]
    shapes += [shape("point", "eye", [[20, 20]]), shape("point", "eye", [[75, 9]], 1)]
    labelme_file(tmp_path, [*shapes, shape("linestrip", "line", [[9, 20], [43, 21]])])
    first, second = read_labels(tmp_path).examples[0].animals
    assert (first.keypoints.tolist(), second.keypoints.tolist()) == ([[20, 20, 2]], [[75, 9, 2]])
    assert (first.centreline.tolist(), second.centreline) == ([[9, 20], [43, 21]], None)
    labelme_file(tmp_path, [*shapes, shape("point", "tail", [[2, 2]])])
    with pytest.raises(LabelError, match=r"0\.json: whose is tail"):
        read_labels(tmp_path)


def test_class_folders_keep_their_splits_or_get_one_for_each_class(tmp_path):
    for i in range(10):
        photo(tmp_path / "Train" / ("dorsal" if i < 5 else "lateral") / f"{i}.JPG", i)
    write(tmp_path / "Train" / "dorsal" / "._0.JPG", "a file manager's")
    data = read_labels(tmp_path)
    assert data.classes == ["dorsal", "lateral"]
    assert [example.class_index for example in data.split("val")] == [0, 1]
    photo(tmp_path / "valid" / "lateral" / "a.png", 11)
    assert [x.path.name for x in read_labels(tmp_path).split("val")] == ["a.png"]
    with pytest.raises(LabelError, match="needs polygons"):
        require(data, "polygons")


def test_coco_files_name_their_splits_and_find_their_own_photos(tmp_path):
    for seed, split in enumerate(("train2017", "val2017")):
        photo(tmp_path / split / "0.jpg", seed)
        write(tmp_path / "annotations" / f"keypoints_{split}.json", coco_file(["0.jpg"]))
    found = [(x.split, x.path.parent.name) for x in read_labels(tmp_path).examples]
    assert found == [("train", "train2017"), ("val", "val2017")]


def test_a_photo_of_200_megapixels_passes(tmp_path):
    (tmp_path / "crab").mkdir()
    Image.new("1", (16320, 12240)).save(tmp_path / "crab" / "large.png")
    photo(tmp_path / "crab" / "small.jpg")
    assert read_labels(tmp_path).examples[0].size == (12240, 16320)


def test_labels_are_of_the_upright_photo(tmp_path):
    as_coco(tmp_path)
    (exif := Image.Exif())[0x112] = 6
    photo(tmp_path / "images" / "3.jpg", exif=exif)
    with pytest.raises(LabelError, match=r"all\.json: it was drawn on 80x40 .* 3\.jpg is 40x80"):
        read_labels(tmp_path)


@pytest.mark.parametrize(
    ("make", "source"),
    [(as_yolo, "3.txt"), (as_coco, "all.json"), (as_labelme, "3.json"), (as_deeplabcut, "me.csv")],
)
def test_a_missing_photo_is_named(make, source, tmp_path):
    make(tmp_path)
    next(tmp_path.rglob("3.jpg")).unlink()
    with pytest.raises(LabelError, match=f"{source}: its photo.* is missing"):
        read_labels(tmp_path)


def mirrored_without_swapping(root):
    write(root / "labels" / "3.txt", yolo_line([[50 - x, y, seen] for x, y, seen in POINTS]))


def out_of_frame(root):
    write(root / "labels" / "3.txt", yolo_line([*POINTS[:3], [-5, 20, 2]]))


def in_two_splits(root):
    write(root / "data.yaml", YAML + "val: more/images")
    (root / "more" / "images").mkdir(parents=True)
    shutil.copy(root / "images" / "3.jpg", root / "more" / "images" / "other.jpg")


def cut_short(root):
    path = root / "images" / "3.jpg"
    path.write_bytes(path.read_bytes()[:1500])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (mirrored_without_swapping, "left and right are the other way round than on 4 others"),
        (out_of_frame, "keypoint behind is outside the photo, at -5, 20"),
        (in_two_splits, r"is in train, and as .*other\.jpg in val"),
        (cut_short, "damaged"),
    ],
)
def test_a_fault_stops_training_unless_its_photo_is_left_out(spoil, cause, tmp_path):
    as_yolo(tmp_path)
    spoil(tmp_path)
    data = read_labels(tmp_path)
    with pytest.raises(LabelError, match=rf"3\.txt: 3\.jpg: .*{cause}.*\n  1 in all"):
        check(data)
    assert len(check(data, skip=True)) == 1
    assert "3.jpg" not in [example.path.name for example in data.examples]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("data.yaml", YAML + "flip_idx: [0, 1, 2, 3]", "does not swap left-eye with right-eye"),
        ("data.yaml", YAML + "flip_idx: [1, 2, 0, 3]", "must swap pairs"),
        ("data.yaml", "- a list", "not a YOLO data.yaml"),
        ("data.yaml", YAML + "val: gone", "there is no .*gone"),
        ("labels/2.txt", "0 0.5 0.5 0.1 0.1", "not a box and 4 keypoints"),
        ("labels/2.txt", "\n1" + yolo_line(POINTS)[1:], "2: class 1 is not from 0 to 0"),
        ("labels/2.txt", "0 nan 0,5", "other than numbers"),
        ("images/2.jpg", "text", "cannot be read as a photo"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(name, text, cause, tmp_path):
    as_yolo(tmp_path)
    write(tmp_path / name, text)
    with pytest.raises(LabelError, match=f"{name}:.*{cause}"):
        check(read_labels(tmp_path))


@pytest.mark.parametrize(
    ("names", "mirror"),
    [
        (["Eye_L", "tail", "Eye_R"], [2, 1, 0]),
        (["leftClaw1", "rightClaw1"], [1, 0]),
        (["x1", "x2"], None),
        (["left-eye", "tail"], None),
        ([], []),
    ],
)
def test_sides_are_read_from_names_only_where_they_are_plain(names, mirror):
    assert mirror_by_names(names) == mirror


@pytest.mark.parametrize(
    ("name", "counts"), [("shrimp-polygons", (820, 168)), ("prawn-keypoints-NC", (781, 130))]
)
@pytest.mark.slow
def test_real_data_sets_pass_the_checks(shared, name, counts):
    data = read_labels(shared(name))
    assert check(data) == []
    assert (len(data.split("train")), len(data.split("val"))) == counts
