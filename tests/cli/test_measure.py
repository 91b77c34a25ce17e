"""`decapod measure`, as a technician uses it. The photos are rendered, so the truth is known."""

import csv
import io
import json
import os
import pty
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw

HEADER = (
    "image,id,status,reason,pose,score,area_px,perimeter_px,length_px,width_px,aspect,compactness,"
    "diameter_px,image_width,image_height,mm_per_px,method"
)


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def measure(cli, demo_model):
    def run(*arguments, **options):
        route = [] if "--threshold" in arguments else ["--model", demo_model]
        return cli("measure", "crayfish", *route, *arguments, **options)

    return run


@pytest.fixture(scope="module")
def photo(rendered):
    return rendered / "images" / "rendered-3-000.jpg"


@pytest.fixture(scope="module")
def fit(build, cli, measure, tmp_path_factory):
    folder = tmp_path_factory.mktemp("weighed")
    subprocess.run([build / "render", "crayfish", folder, "120", "4"], check=True)
    measure(folder / "images", "-o", folder / "sizes.csv")
    truth = ["--truth", folder / "truth.csv", "--target", "weight_g"]
    cli("fit", folder / "sizes.csv", *truth, "-o", folder / "weight.json")
    return folder / "weight.json"


def test_from_photos_to_grams(measure, rendered, fit):
    found = rows(measure(rendered / "images", "--fit", fit).stdout)
    truth = rows((rendered / "truth.csv").read_text())
    assert [row["pose"] for row in found] == [row["pose"] for row in truth]
    for ours, true, limit in (("area_px", "true_area_px", 0.2), ("weight_g_fit", "weight_g", 0.08)):
        ratios = [float(a[ours]) / float(b[true]) for a, b in zip(found, truth, strict=True)]
        assert np.abs(np.subtract(ratios, 1)).mean() < limit


def test_predict_gives_the_same_table(cli, measure, rendered, fit, tmp_path):
    measure(rendered / "images", "-o", tmp_path / "sizes.csv")
    later = cli("predict", fit, tmp_path / "sizes.csv")
    assert rows(later.stdout) == rows(measure(rendered / "images", "--fit", fit).stdout)


def test_a_fit_knows_what_it_was_made_for(measure, photo, fit, tmp_path):
    Image.open(photo).resize((480, 360)).save(small := tmp_path / "small.png")
    (row,) = rows(measure(small, "--fit", fit, status=1).stdout)
    assert (row["status"], row["weight_g_fit"]) == ("error", "")
    (row,) = rows(measure(photo, "--threshold", "--fit", fit).stdout)
    assert (row["status"], row["pose"], row["method"]) == ("check", "", "threshold")
    assert float(row["weight_g_fit"]) > 0


def test_a_shrunken_copy_does_not_pass_for_a_smaller_animal(cli, measure, photo, tmp_path):
    whole = Image.open(photo)
    half = whole.reduce(2)
    cropped = whole.crop((0, 0, whole.width - 20, whole.height))
    for name, image in enumerate([half, whole, whole.rotate(90, expand=True), cropped]):
        image.save(tmp_path / f"{name}.png", compress_level=1)
    found = rows(measure(tmp_path, "--threshold", "--scale", 0.25).stdout)
    usual = f"resized? most photos with this scale are {whole.width}x{whole.height}"
    assert [row["reason"] for row in found] == [usual, "", "", ""]
    assert "resized" not in measure(tmp_path, "--threshold").stdout  # pixels are still right
    parts = (measure(tmp_path, "--threshold", "--scale", 0.25, "--shard", f"{i}/4") for i in "1234")
    assert sorted((row for part in parts for row in rows(part.stdout)), key=str) == found


def test_columns_and_scale(measure, photo):
    assert measure(photo).stdout.splitlines()[0] == HEADER
    (row,) = rows(measure(photo, "--scale", "0.25").stdout)
    assert float(row["length_mm"]) == pytest.approx(float(row["length_px"]) / 4)
    assert float(row["area_mm2"]) == pytest.approx(float(row["area_px"]) / 16)


@pytest.mark.parametrize(("ground", "animal"), [(235, 60), (30, 200)])
def test_threshold_measures_an_ellipse(ground, animal, measure, tmp_path):
    y, x = np.mgrid[-300:300, -400:400]
    inside = ((0.8 * x + 0.6 * y) / 200) ** 2 + ((0.8 * y - 0.6 * x) / 60) ** 2 <= 1
    Image.fromarray(np.where(inside, animal, ground).astype(np.uint8)).save(tmp_path / "a.png")
    Image.new("L", (800, 600), ground).save(tmp_path / "bare.png")
    row, bare = rows(measure(tmp_path, "--threshold").stdout)
    assert (row["status"], row["score"], bare["status"], bare["area_px"]) == ("ok", "", "empty", "")
    truth = {"area_px": np.pi * 200 * 60, "length_px": 400, "width_px": 120}
    assert {key: float(row[key]) for key in truth} == pytest.approx(truth, rel=0.01)


def test_a_ruler_is_never_the_animal(measure, tmp_path):
    photo = Image.new("L", (800, 600), 230)
    ImageDraw.Draw(photo).rectangle((50, 480, 750, 550), 60)
    ImageDraw.Draw(photo).ellipse((250, 150, 550, 250), 60)
    photo.save(tmp_path / "a.png")
    found = rows(measure(tmp_path, "--threshold").stdout)
    lengths = [(row["status"], round(float(row["length_px"]), -1)) for row in found]
    assert lengths == [("ok", 300), ("check", 700)]


def test_rows_are_the_same_however_they_are_computed(cli, measure, photo):
    expected = measure(photo).stdout
    for isa in json.loads(cli("info", "--json").stdout)["available_isas"]:
        assert measure(photo, "--isa", isa, "--threads", "3").stdout == expected


def test_exif_orientation_is_applied(measure, photo, tmp_path):
    upright, exif = Image.open(photo), Image.Exif()
    exif[0x0112] = 6
    upright.save(tmp_path / "a.png")
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "b.png", exif=exif)
    first, second = rows(measure(tmp_path).stdout)
    assert first | {"image": ""} == second | {"image": ""}


def test_an_animal_cut_by_the_frame_is_to_be_checked(measure, photo, tmp_path):
    moved = Image.open(photo).rotate(0, translate=(-90, 0), fillcolor=(212, 212, 210))
    moved.save(tmp_path / "cut.png")
    row = rows(measure(tmp_path).stdout)[0]
    assert row["status"] == "check"
    assert "cut by the frame" in row["reason"]


def test_a_broken_photo_costs_only_its_own_row(measure, photo, tmp_path):
    (tmp_path / "a.jpg").write_bytes(photo.read_bytes()[:5000])
    (tmp_path / "b.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(40))
    shutil.copy(photo, tmp_path / "c.JPG")
    (tmp_path / "notes.txt").write_text("not a photo")
    done = measure(tmp_path, tmp_path / "gone.jpg", status=1)
    assert [row["status"] for row in rows(done.stdout)] == ["error", "error", "ok", "error"]
    assert all(name in done.stderr for name in ("a.jpg", "b.heic", "gone.jpg"))


def test_awkward_names_stay_text(measure, photo, tmp_path):
    for name in ("=1+1.jpg", 'krebs, "groß".jpg', os.fsdecode(b"latin-\xe9.jpg")):
        shutil.copy(photo, tmp_path / name)
    table = measure("=1+1.jpg", 'krebs, "groß".jpg', cwd=tmp_path).stdout
    assert [row["image"] for row in rows(table)] == ["'=1+1.jpg", 'krebs, "groß".jpg']
    measure(".", "-o", "rows.jsonl", cwd=tmp_path)
    lines = [json.loads(line) for line in (tmp_path / "rows.jsonl").read_text().splitlines()]
    assert [line["image"] for line in lines] == [
        "./=1+1.jpg",
        './krebs, "groß".jpg',
        "./latin-?.jpg",
    ]
    assert (lines[0]["id"], lines[0]["mm_per_px"], list(lines[0])) == (1, None, HEADER.split(","))


def test_a_photo_on_standard_input(measure, photo):
    with photo.open("rb") as pipe:
        (piped,) = rows(measure("-", stdin=pipe).stdout)
    assert (piped.pop("frame"), piped.pop("time")[-1]) == ("1", "Z")
    assert piped == rows(measure(photo).stdout)[0] | {"image": "'-"}


def test_no_existing_file_is_harmed(measure, photo, fit, tmp_path):
    (earlier := tmp_path / "rows.csv").write_text("earlier")
    (junk := tmp_path / "junk").write_text("{")
    copy = shutil.copy(photo, tmp_path / "copy.jpg")
    assert "junk" in measure(photo, "--fit", junk, "-o", earlier, status=2).stderr
    measure(photo, "--fit", fit, "--fit", fit, "-o", earlier, status=2)
    measure(tmp_path / "mistyped", "-o", earlier, status=1)
    assert "would replace" in measure(tmp_path, "-o", copy, status=2).stderr
    assert "No space" in measure(photo, "-o", "/dev/full", status=2).stderr
    assert (earlier.read_text(), copy.read_bytes()) == ("earlier", photo.read_bytes())
    assert {path.name for path in tmp_path.iterdir()} == {"rows.csv", "junk", "copy.jpg"}


def test_overlays_keep_apart_and_are_not_measured_again(measure, photo, tmp_path):
    for tank in ("one", "two"):
        (tmp_path / tank).mkdir()
        shutil.copy(photo, tmp_path / tank / "a.jpg")
    for _ in range(2):
        assert len(rows(measure(tmp_path, "--overlay", tmp_path / "seen" / "today").stdout)) == 2
    overlays = sorted((tmp_path / "seen" / "today").iterdir())
    assert [path.name for path in overlays] == ["one-a.overlay.jpg", "two-a.overlay.jpg"]
    red, green, _ = np.moveaxis(np.asarray(Image.open(overlays[0]), int), 2, 0)
    assert np.count_nonzero(green > red + 80) > 1000


def test_the_progress_bar_shows_on_a_terminal_only(build, measure, rendered):
    assert "\r" not in measure(rendered / "images", "--threshold").stderr
    screen, terminal = pty.openpty()
    command = [build / "decapod", "measure", "crayfish", rendered / "images", "--threshold"]
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=terminal, env={}, check=True)
    assert b"] 0/12" in os.read(screen, 4096)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("crayfish a.jpg", "--threshold"),
        ("squid a.jpg --threshold", "squid"),
        ("crayfish a.jpg --threshold --scale 0,25", "0,25"),
        ("crayfish a.jpg --threshold --scale", "needs a value"),
        ("crayfish a.jpg --threshold --colour", "--colour"),
        ("crayfish a.jpg --model absent", "absent: No such file"),
        ("crayfish . --threshold", "no photos"),
    ],
)
def test_wrong_usage(arguments, cause, cli, tmp_path):
    assert cause in cli("measure", *arguments.split(), status=2, cwd=tmp_path).stderr


def test_grades(measure, rendered, fit):
    done = measure(rendered / "images", "--fit", fit, "--grades", "17.5,30")
    names = ["under 17.5", "17.5 to 30", "30 and over"]
    found = rows(done.stdout)
    expected = [names[np.digitize(float(row["weight_g_fit"]), [17.5, 30])] for row in found]
    assert [row["grade"] for row in found] == expected
    assert set(expected) == set(names)
    sure = [row["grade"] for row in found if row["status"] == "ok"]
    assert f"under 17.5: {sure.count(names[0])} ok" in done.stderr


def test_grades_by_a_column_with_a_value_on_the_limit(measure, photo):
    (row,) = rows(measure(photo).stdout)
    (graded,) = rows(measure(photo, "--grades", f"Length_px={row['length_px']}").stdout)
    assert graded["grade"] == f"{row['length_px']} and over"


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ("20,30", "need one fit"),
        ("area_px=3,2", "above the last"),
        ("a=1", "no column a"),
        ("1;2", "as in"),
    ],
)
def test_grades_that_cannot_be(measure, photo, limits, cause):
    assert cause in measure(photo, "--grades", limits, status=2).stderr
