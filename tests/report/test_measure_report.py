"""`measure --report`: its figures against NumPy's, from the table of the same run."""

import csv
import io
import subprocess

import numpy as np
import pytest


def shows(text, value):
    """Whether a figure is the value, rounded, and has three digits or three decimals."""
    decimals = len(text.partition(".")[2])
    precise = decimals >= 3 or len(text.lstrip("-0.").replace(".", "")) >= 3
    return precise and abs(float(text) - value) <= 0.5001 * 10**-decimals


def sound(batch, column):
    return np.array([float(row[column]) for row in batch.rows if row["status"] == "ok"])


@pytest.fixture(scope="module")
def report(batch, page):
    return page(batch.folder / "batch.html")


def test_the_figures_are_numpys(batch, report):
    weights = sound(batch, "weight_g_fit")
    assert int(report.tiles["Animals"]) == len(weights) > 30
    assert shows(report.tiles["Mean weight"], weights.mean())
    assert shows(report.tiles["Spread"], weights.std(ddof=1))
    assert shows(report.tiles["Median"], np.median(weights))
    assert shows(report.tiles["Total"], weights.sum() / 1000)  # in kg
    summary = {row["Measure"]: row for row in report.rows("Summary")}
    columns = {
        "Weight (g), estimated": "weight_g_fit",
        "Area (mm²)": "area_mm2",
        "Aspect": "aspect",
    }
    for name, column in columns.items():
        values, row = sound(batch, column), summary[name]
        expected = values.mean(), values.std(ddof=1), values.min(), np.median(values), values.max()
        assert all(map(shows, list(row.values())[2:], expected)), row


def test_the_grades_and_the_histogram_are_numpys(batch, report):
    weights = sound(batch, "weight_g_fit")
    grades = np.digitize(weights, [34, 36])
    assert [row["Weight (g)"] for row in report.rows("Grades")][1] == "34 to 36"
    for grade, row in enumerate(report.rows("Grades")):
        assert int(row["Animals"]) == np.sum(grades == grade) > 0
        assert float(row["Share %"]) == pytest.approx(100 * np.mean(grades == grade), abs=0.051)
        assert shows(row["Mean g"], weights[grades == grade].mean())
    starts = report.read_off("Histogram", "rect", "x")
    edges = np.round([*starts, report.read_off("Histogram", "rect", "x", "width")[-1]], 1)
    heights = report.read_off("Histogram", "rect", "y")
    assert heights == pytest.approx(np.histogram(weights, edges)[0], abs=0.01)
    assert round(heights.sum()) == len(weights) and len(heights) >= 5


def test_each_folder_has_its_own_figures(batch, report):
    shown = {row["Folder"]: row for row in report.rows("Each folder")}
    assert set(shown) == {"<", "(no subfolder)"}
    for name, row in shown.items():
        inside = [r for r in batch.rows if r["image"].startswith("photos/</") == (name == "<")]
        weights = np.array([float(r["weight_g_fit"]) for r in inside if r["status"] == "ok"])
        counts = [len(weights), len(inside) - len(weights)]
        figures = weights.mean(), weights.std(ddof=1), np.median(weights), weights.sum()
        cells = list(row.values())[1:]
        assert [int(cell) for cell in cells[:2]] == counts
        assert all(map(shows, cells[2:6], figures)), row
        grades = np.bincount(np.digitize(weights, [34, 36]), minlength=3)
        assert [int(cell) for cell in cells[6:]] == list(grades)


def test_every_row_is_there_and_the_doubtful_come_first(batch, report):
    order = ["check", "error", "empty", "ok"]
    assert {row["status"] for row in batch.rows} == set(order)
    expected = sorted(batch.rows, key=lambda row: order.index(row["status"]))
    for shown, row in zip(report.rows("Each animal"), expected, strict=True):
        assert shown["Photo"] == row["image"].replace("\ufffd", "?")
        assert shown["Status"] == f"{row['status']} {row['reason']}".strip()
        assert (shown["No."], shown["Grade"]) == (row["id"], row["grade"])
        assert bool(shown["Overlay"]) == (row["status"] != "error")
        length = shown["Length mm"]
        assert shows(length, float(row["length_mm"])) if row["id"] else length == ""
    assert "1 photo with an error, 1 photo with no animal" in report.notices[0]


def test_a_picture_shows_its_own_animal_outlined(report):
    for row in report.rows("Each animal")[-20:]:
        red, green, _ = np.moveaxis(np.asarray(row["Overlay"], int), 2, 0)
        middle = red.shape[0] // 2
        greenness = (green - red)[middle - 1 : middle + 1].sum(axis=0)
        ends = greenness[:20].argmax(), len(greenness) - 20 + greenness[-20:].argmax()
        length = float(row["Length mm"])  # at 1 mm a pixel
        assert red.shape[1] == pytest.approx(1.2 * length, abs=2)
        assert ends[1] - ends[0] == pytest.approx(length, abs=4)  # JPEG's colours come in pairs
        assert min(greenness[list(ends)]) > 40  # the bare tray has 6


def test_names_stay_text(report):
    assert "5 photos in photos/, measured by threshold" in report.texts
    assert report.holds_only_our_markup()
    names = {row["Photo"] for row in report.rows("Each animal")}
    assert {"photos/<b>.jpg", "photos/caf?.jpg", "photos/小龙虾 &amp;.jpg"} < names
    assert "photos/</script><img src=x onerror='alert(1)'>.jpg" in names


def test_shards_say_so_and_add_up(batch, cli, page, report, tmp_path):
    shown = []
    for shard in (1, 2):
        outputs = ["-o", tmp_path / "rows.csv", "--report", tmp_path / "part.html"]
        cli(*batch.command, "--shard", f"{shard}/2", *outputs, cwd=batch.folder, status=(0, 1))
        part = page(tmp_path / "part.html")
        assert f"shard {shard} of 2" in part.notices[0]
        shown += [(row["Photo"], row["No."]) for row in part.rows("Each animal")]
    assert sorted(shown) == sorted((r["Photo"], r["No."]) for r in report.rows("Each animal"))


def test_a_shrimp_in_two_photos_counts_once(build, cli, demo_model, page, tmp_path):
    subprocess.run([build / "render", "morph", tmp_path, "4", "3"], check=True)
    options = ["--model", demo_model.parent / "rendered-morph", "--entries", "truth.csv"]
    options += ["--depth", "depth", "--depth-unit", 0.1, "--intrinsics", "camera.json"]
    options += ["--threads", 1, "--report", "r.html"]
    table = cli("measure", "morph", "images", *options, cwd=tmp_path).stdout
    combined = [row for row in csv.DictReader(io.StringIO(table)) if row["view"] == "combined"]
    sizes = [float(row["abdomen_3d_mm"]) for row in combined if row["status"] == "ok"]
    report = page(tmp_path / "r.html")
    assert int(report.tiles["Animals"]) == len(sizes) > 0
    assert shows(report.tiles["Mean abdomen 3d"], np.mean(sizes))
    assert len(report.rows("Each animal")) == 6


def test_a_batch_without_a_sound_animal(cli, page, tray, tmp_path):
    tray(tmp_path / "bare.jpg", 0, 0, 1)
    cli("measure", "crayfish", "bare.jpg", "--threshold", "--report", "r.html", cwd=tmp_path)
    report = page(tmp_path / "r.html")
    assert report.tiles == {"Animals": "0"} and list(report.tables) == ["Each animal"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["a.jpg", "--report", "b.jpg"], "takes a FILE.html"),
        (["a.jpg", "--report", "link.html"], "would replace the input"),
        (["a.jpg", "--report", "r.html", "-o", "r.html"], "r.html"),
        (["a.jpg", "--report", "nowhere/r.html"], "nowhere/r.html: cannot write"),
        (["-", "--report", "r.html"], "camera"),
    ],
)
def test_what_is_refused_leaves_nothing_behind(cli, tray, tmp_path, words, cause):
    tray(tmp_path / "a.jpg", 1, 1, 1)
    (tmp_path / "link.html").symlink_to("a.jpg")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli("measure", "crayfish", "--threshold", *words, cwd=tmp_path, status=2, input="")
    assert cause in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
