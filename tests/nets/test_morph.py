"""`measure morph`, from rendered photos through the demo's networks to the renderer's truth."""

import json
import shutil

import cv2
import numpy as np
import pytest

from .models import middle_detector
from .morph_scenes import MODELS, VARIABLES, Scenes, errors, fitted_rows, number


@pytest.fixture(scope="module")
def scenes(build, tmp_path_factory):
    """Eighteen animals that no network has seen; photos 4 and 5 show a broken rostrum."""
    return Scenes(build, tmp_path_factory.mktemp("morph"), 36, seed=3)


@pytest.fixture
def few(build, tmp_path):
    """The first three of them, to change."""
    return Scenes(build, tmp_path, 6, seed=3)


def reasons(rows):
    return [row["reason"] for row in rows]


def test_from_photos_to_millimetres(build, scenes, tmp_path):
    fit = Scenes(build, tmp_path, 120, seed=4).fit()
    models = {x["name"]: x["models"][0] for x in json.loads(fit.read_text())["targets"]}
    assert [[x["name"] for x in model["features"]] for model in models.values()] == [
        [f"{name}_px"] for name in VARIABLES
    ]
    assert {model["method"] for model in models.values()} == {"linear-svr"}

    rows = fitted_rows(scenes, fit)
    photos, animals = rows[:36], rows[36:]
    for row, truth in zip(photos, scenes.truths, strict=True):
        assert all(row[x] == truth[x] for x in ("view", "rostrum", "animal"))
        hidden = {"lateral": "w_", "dorsal": "h_"}[row["view"]]
        shown = [x for x in VARIABLES if truth[f"{x}_mm"] and not x.startswith(hidden)]
        for ending in ("_px", "_mm", "_3d_mm", "_mm_fit"):
            assert [x for x in VARIABLES if row[x + ending]] == shown
    assert sum(row["status"] == "ok" for row in photos) >= 32
    assert all("fitted range" in reason for reason in reasons(photos) if reason)

    assert [(row["image"], row["view"]) for row in animals] == [("", "combined")] * 18
    for ending in ("_3d_mm", "_mm_fit"):
        missed, sizes = errors(animals, scenes.truths, ending)
        assert np.array_equal(np.isnan(missed), np.isnan(sizes))
        assert np.nanmean(np.abs(missed)) < 0.7  # the paper's figure
        guessed = np.nanmean(np.abs(sizes - np.nanmean(sizes, 0)), 0)
        assert (np.nanmean(np.abs(missed), 0) < 0.7 * guessed).all()
        assert np.nanmax(np.abs(missed / sizes)[:, :2]) < 0.04  # total and abdomen
    totals = {x: errors(photos, scenes.truths, x)[0][:, 0] for x in ("_mm", "_3d_mm", "_mm_fit")}
    assert np.nanmean(totals["_mm"]) > 2  # plain scale: the animal is nearer than the table
    assert abs(np.nanmean(totals["_3d_mm"])) < 1.2 and abs(np.nanmean(totals["_mm_fit"])) < 1.2


def test_entries_are_checked(few):
    names = [truth["image"][:-4].upper() for truth in few.truths]
    entries = few.folder / "entries.csv"
    entries.write_text(
        f"Shrimp, 3 May\n\nPhoto;Point of view;Rostrum;Animal\n{names[0]};Left;Good;=A\n"
        f"{names[1]};lateral;broken;=a\n{names[2]};belly;;B\n{names[3]};top;intact;B\n"
        f"{names[3]};top;intact;C\n{names[5]};;Break;\n"
    )
    rows = few.measure("--entries", entries)
    assert reasons(rows) == [
        "",
        "view: entered as lateral but looks dorsal; rostrum: entered as broken but looks intact",
        "the entry for view, 'belly', is neither lateral nor dorsal",
        "the entries have two rows for it, which differ",
        "it is not in the entries",
        "",
        "each dorsal photo is to be checked",
        "each lateral photo is to be checked; no dorsal photo was measured",
    ]
    assert [row["status"] for row in rows] == ["ok", *["check"] * 4, "ok", "check", "check"]
    assert rows[6]["animal"] == "'=A" and rows[6]["w_head_px"] == rows[1]["w_head_px"]
    assert [row["abdomen_px"] for row in few.measure()] == [x["abdomen_px"] for x in rows[:6]]


def test_pose_networks_are_loaded_when_needed_and_may_be_missing(few):
    expected, models = few.measure(), shutil.copytree(MODELS, few.folder / "models")
    (models / "dorsal-broken.safetensors").unlink()
    damaged = (models / "lateral-broken.safetensors").rename(models / "any name.safetensors")
    damaged.write_bytes(damaged.read_bytes()[:-64] + b"\xff" * 64)
    few.measure(photos=few.photos[:4], models=[models])
    rows = few.measure(models=[models], status=1)
    assert [row["total_px"] for row in rows[:4]] == [row["total_px"] for row in expected[:4]]
    assert "any name.safetensors" in rows[4]["reason"]
    assert rows[5]["reason"] == "no model is a pose network for dorsal-broken"

    poses = sorted(MODELS.glob("*-*.safetensors"))
    rows = few.measure("--entries", few.truth, models=poses)
    assert [row["abdomen_px"] for row in rows[:6]] == [row["abdomen_px"] for row in expected]
    assert "no entry tells its view" in few.measure(models=poses, status=1)[0]["reason"]


def test_the_same_scene_in_each_unit_and_format(few):
    def sizes(*options):
        rows = few.measure("--intrinsics", few.camera, "--depth-unit", *options)
        assert reasons(rows) == [""] * 6
        return [[number(row[f"{x}_3d_mm"]) for x in VARIABLES] for row in rows]

    expected = sizes(0.1)
    for name in ("metres", "millimetres"):
        (few.folder / name).mkdir()
    for path in few.depth.iterdir():
        tenths = np.load(path)
        np.save(few.folder / "metres" / path.name, np.where(tenths, tenths / 1e4, np.nan))
        millimetres = np.where(tenths, tenths / 10, np.inf).astype("f4")
        np.save(few.folder / "millimetres" / f"{path.stem.upper()}.depth.npy", millimetres)
        cv2.imwrite(few.images / f"{path.stem}_Depth.png", 2 * tenths)
    np.testing.assert_allclose(sizes(0.05, "--depth", few.images), expected, rtol=1e-4)
    for path in few.images.glob("*.png"):
        path.unlink()
    np.testing.assert_allclose(sizes(1000, "--depth", few.folder / "metres"), expected, rtol=1e-4)
    np.testing.assert_allclose(sizes(1, "--depth", few.folder / "millimetres"), expected, rtol=1e-4)
    wrong = few.measure("--intrinsics", few.camera, "--depth-unit", 1)
    assert all("depth unit" in row["reason"] and not row["abdomen_3d_mm"] for row in wrong)


def test_bad_depth_maps_get_a_row_and_the_rest_goes_on(few):
    maps = sorted(few.depth.iterdir())
    np.save(maps[0], np.roll(np.load(maps[0]), 70, (0, 1)))
    np.save(maps[1], np.load(maps[1])[::2, ::2])
    maps[2].unlink()
    np.save(maps[3], 0 * np.load(maps[3]))
    cv2.imwrite(maps[4].with_suffix(".png"), np.load(maps[4]))
    cv2.imwrite(few.images / "z.png", np.full((448, 512, 3), 30, np.uint8))
    shutil.copy(maps[5], few.depth / "z.npy")
    rows = few.measure(status=1)
    assert [row["status"] for row in rows] == ["check", *["error"] * 4, "ok", "empty"]
    causes = ["depth map", "001.npy: the depth map is 256x224", "no depth map"]
    for row, cause in zip(rows, [*causes, "all missing", "two depth maps"], strict=False):
        assert cause in row["reason"]


@pytest.mark.parametrize("shift", [2, 4])
def test_another_photos_depth_map_is_noticed(shift, scenes, tmp_path):
    maps = sorted(scenes.depth.iterdir())
    for path, other in zip(maps, maps[shift:] + maps[:shift], strict=True):
        shutil.copy(other, tmp_path / path.name)
    rows = scenes.measure("--depth", tmp_path)
    assert sum(row["status"] == "check" for row in rows) >= 30  # some animals lie alike
    assert sum("depth map" in reason for reason in reasons(rows)) >= 18
    for row, own in zip(rows, scenes.measure(), strict=True):
        same = number(row["abdomen_px"]) == pytest.approx(number(own["abdomen_px"]), rel=0.05)
        assert same or row["status"] == "check"


def test_maps_follow_their_photos_folders(few):
    for day, photo in zip(("monday", "tuesday"), few.photos, strict=False):
        for folder, source in (("photos", photo), ("maps", few.depth / f"{photo.stem}.npy")):
            (few.folder / folder / day).mkdir(parents=True)
            shutil.copy(source, few.folder / folder / day / f"a{source.suffix}")
    photos, maps = [few.folder / "photos"], few.folder / "maps"
    found = few.measure("--depth", maps, photos=photos)
    assert [x["total_px"] for x in found] == [x["total_px"] for x in few.measure()[:2]]
    rows = few.measure("--depth", maps / "monday", photos=photos, status=1)
    assert all("fits both" in reason for reason in reasons(rows))


def test_refusals(cli, few):
    def refusal(*options, species="morph", models=("--model", MODELS), status=2):
        return cli("measure", species, few.photos[0], *models, *options, status=status).stderr

    depth, camera = ("--depth", few.depth), ("--intrinsics", few.camera)
    assert "--depth-unit MM" in refusal(*depth, *camera)
    assert "not '0'" in refusal(*depth, *camera, "--depth-unit", 0)
    assert "needs a depth map" in refusal(status=1)
    assert "are for morph" in refusal(*depth, species="crayfish", models=["--threshold"])
    assert "at least one pose network" in refusal(models=["--threshold"])
    assert "give only one" in refusal("--model", MODELS / "view.safetensors")
    for option, path in (("--entries", few.truth), ("--depth", next(few.depth.iterdir()))):
        assert "would replace" in refusal(option, path, "-o", path)
    few.truth.write_text("image,weight\na,1\n")
    assert "view" in refusal(*depth, "--entries", few.truth)
    few.camera.write_text(few.camera.read_text().replace("512", "640"))
    assert "are for 640x448 photos" in refusal(*depth, *camera, "--depth-unit", 1, status=1)


def test_a_detector_gives_the_box(cli, few):
    detector, box = middle_detector(few.folder, 512, 448)
    row, box = few.measure(models=[MODELS, detector])[0], ",".join(map(str, box))
    network = MODELS / "lateral-intact.safetensors"
    line = cli("run", network, few.images, "--depth", few.depth, "--box", box).stdout.splitlines()[
        0
    ]
    points = np.array(json.loads(line)["objects"][0]["keypoints"])[:, :2]
    assert float(row["total_px"]) == pytest.approx(np.linalg.norm(points[0] - points[8]), abs=0.01)
    assert row["total_px"] != few.measure()[0]["total_px"]


def test_a_second_animal_or_the_frame_makes_a_check(few):
    first, second = (cv2.imread(few.photos[0]) for _ in range(2))
    cv2.imwrite(few.photos[0], np.maximum(first, np.roll(second, 150, 1)))
    photo, path = cv2.imread(few.photos[2]), few.depth / f"{few.photos[2].stem}.npy"
    cv2.imwrite(few.photos[2], photo[:, :400])
    np.save(path, np.load(path)[:, :400])
    rows = few.measure()
    assert "more than one animal" in rows[0]["reason"] and "frame" in rows[2]["reason"]
