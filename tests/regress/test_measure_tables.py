"""Tables from `measure`, the user's sheet beside them, and what `predict` adds."""

import numpy as np
import pytest


@pytest.fixture
def fit_sheet(table, fit):
    def run(columns, sheet, *options):
        truth = table(sheet, "sheet.csv")
        return fit(table(columns), "--truth", truth, "--method", "power", *options)

    return run


def names_of(model):
    return {feature["name"] for feature in model["features"]}


def test_each_pose_gets_its_model_and_a_rare_one_the_pooled(measured, table, fit, predict):
    columns, weights = measured(60, poses=("straight", "curled"))
    columns["pose"][:4] = ["side", "side", "", "STRAIGHT"]
    weights[:4] = 2e-6 * columns["area_px"][:4] ** 1.5
    fitted = fit(table(columns | {"weight": weights}))
    assert [kind.lower() for kind in fitted.models] == ["pooled", "curled", "straight"]
    assert "will use the pooled model: side (2)" in fitted.notes
    assert "3 features to choose from: area_px, aspect, length_px\n" in fitted.notes
    assert fitted.error("all")["mape"] < 5 < fitted.error("pooled")["mape"]

    rows = predict(fitted, table(columns))
    assert list(rows[0])[8:13] == [
        "aspect",
        "weight_fit",
        "weight_low",
        "weight_high",
        "image_width",
    ]
    assert [row["status"] for row in rows[:4]] == ["check", "check", "ok", "ok"]
    assert rows[0]["reason"] == "pooled model: too few side animals were fitted"
    assert [float(row["weight_fit"]) for row in rows[3:]] == pytest.approx(weights[3:], rel=0.15)
    pooled = predict(fit(table(columns | {"weight": weights}), "--by", "none"), table(columns))
    assert [row["weight_fit"] for row in rows[:3]] == [row["weight_fit"] for row in pooled[:3]]


def test_millimetres_are_preferred_and_travel_between_cameras(measured, table, fit, predict):
    columns, weights = measured(30, scale=0.2)
    fitted = fit(table(columns | {"weight": weights}))
    assert names_of(fitted.models["pooled"]) <= {"area_mm2", "length_mm", "aspect"}
    retyped = {name.replace("_", " ").title(): cells for name, cells in columns.items()}
    assert fit(table(retyped | {"weight": weights})).stored == fitted.stored
    other = columns | {"image_width": [4000] * 30, "mm_per_px": [0.05] * 30}
    assert {row["status"] for row in predict(fitted, table(other))} == {"ok"}
    shrunk = predict(
        fitted, table(columns | {"image_width": [400] * 30, "image_height": [300] * 30})
    )
    assert all(row["status"] == "check" and "resized?" in row["reason"] for row in shrunk)


@pytest.mark.parametrize("heading", ["Weight (g)", "weight(g)", "WEIGHT [G]", "weight  g"])
def test_a_unit_may_stand_in_brackets(heading, measured, table, fit):
    columns, weights = measured(20)
    both = {"image": columns["image"], "length": columns["length_px"], "weight_gain": range(20)}
    expected = fit(table(both | {"weight_g": weights}), target="weight_g").stored
    headed = table(both | {heading: weights})
    assert fit(headed, target="weight_g").stored == expected
    assert fit(headed, "--truth", headed, target="weight_g").stored == expected


def test_a_fit_on_pixels_refuses_other_photos(measured, table, fit, predict, cli, refusal):
    columns, weights = measured(30, scale=0.2)
    columns["weight"] = weights
    fitted = fit(table(columns), "--features", "area_px")
    turned = columns | {"image_width": [600] * 30, "image_height": [800] * 30}
    assert {row["status"] for row in predict(fitted, table(turned))} == {"ok"}
    for name, value, cause in [("image_width", 1600, "1600x600"), ("mm_per_px", 0.1, "0.1 mm")]:
        other = table(columns | {name: [*columns[name][:-1], value]})
        done = cli("predict", fitted.path, other, status=2)
        assert done.stdout == ""
        for message in (done.stderr, refusal(other, "--features", "area_px")):
            assert "table.csv: line 31" in message
            assert cause in message


def test_doubts_join_the_reason(measured, table, fit, predict, refusal):
    columns, weights = measured(30)
    columns |= {"weight": weights, "meat": weights / 5}
    fitted = fit(table(columns), "--features", "area_px", "--method", "power", target="weight,meat")
    columns["method"][0] = "3fa2"
    assert "use one method" in refusal(table(columns))
    columns["area_px"] = [4e4, 1e6, "", "", 4e4, *columns["area_px"][5:]]
    columns["status"][1:5] = ["check", "empty", "ok", "check"]
    columns["reason"][1:5] = ["cut by the frame", "", "", "in pieces"]
    rows = predict(fitted, table(columns))
    assert [row["status"] for row in rows[:6]] == [
        "check",
        "check",
        "empty",
        "check",
        "check",
        "ok",
    ]
    assert rows[0]["reason"] == "the fit was made with another method (threshold)"
    assert rows[1]["reason"].startswith("cut by the frame; area_px is outside the fitted range (")
    assert rows[1]["reason"].count("outside") == 1
    assert [row["reason"] for row in rows[2:5]] == ["", "the fit needs area_px", "in pieces"]
    assert rows[2]["weight_fit"] == rows[3]["meat_high"] == ""
    assert float(rows[0]["meat_fit"]) == pytest.approx(2e-6 * 4e4**1.5 / 5, rel=0.03)
    again = table({name: [row[name] for row in rows] for name in rows[0]})
    assert predict(fitted, again) == rows


def test_no_weight_is_negative(table, fit, predict):
    length = np.linspace(5, 15, 30)
    fitted = fit(table({"length": length, "weight": 0.03 * length**3}), "--method", "linear")
    tiny, small = predict(fitted, table("length\n5\n7\n"))
    assert (tiny["weight_fit"], tiny["status"]) == ("", "check")
    assert (small["weight_low"], small["status"]) == ("0", "ok")


@pytest.mark.parametrize(
    "spelling",
    ["IMG_{}.jpg", "IMG_{}", "img_{}.JPG", "./week 1/IMG_{}", r"C:\lab\photos\week 1\IMG_{}.jpg"],
)
def test_names_with_or_without_folder_and_extension(spelling, measured, table, fit, fit_sheet):
    columns, weights = measured(20)
    sheet = {"Weight": weights[::-1], "Image": [spelling.format(i) for i in range(20)][::-1]}
    expected = fit(table(columns | {"weight": weights}), "--method", "power").stored
    assert fit_sheet(columns, sheet).stored == expected


@pytest.mark.parametrize(
    ("on_disk", "typed"), [("E\u0301tang", "\xc9tang"), ("ПРУД", "пруд"), ("\u1109\u1162", "새")]
)
def test_names_match_in_any_script(on_disk, typed, measured, table, fit, fit_sheet):
    columns, weights = measured(20)
    columns["image"] = [f"{on_disk} {i}.jpg" for i in range(20)]
    sheet = {"image": [f"{typed} {i}" for i in range(20)], "weight": weights}
    expected = fit(table(columns | {"weight": weights}), "--method", "power").stored
    assert fit_sheet(columns, sheet).stored == expected


def test_rows_left_out_are_named(measured, fit_sheet):
    columns, weights = measured(20)
    columns["status"][:2] = ["check", "error"]
    sheet = {"image": [f"IMG_{i}" for i in range(20)], "weight": list(weights)}
    sheet["image"][2] = "week 2/IMG_2"
    sheet["weight"][3] = "n/a"
    fitted = fit_sheet(columns, sheet)
    assert fitted.error()["rows"] == 16
    for note in [
        "1 row left out, with status `check`: photos/week 1/IMG_0.jpg (line 2)",
        "`error`: photos/week 1/IMG_1.jpg (line 3)",
        "no row in the sheet: photos/week 1/IMG_2.jpg (line 4)",
        "no such animal in the table: week 2/IMG_2 (line 4)",
        "no weight: photos/week 1/IMG_3.jpg (line 5)",
    ]:
        assert note in fitted.notes


def test_the_sheet_supplies_ids_poses_and_animals(measured, fit_sheet):
    columns, weights = measured(60, poses=("straight", "curled"))
    sheet = {
        "image": [f"{i // 12}.png" for i in range(60)],
        "id": [i % 12 + 1 for i in range(60)],
        "pose": columns["pose"],
        "animal": [i // 2 for i in range(60)],
        "weight": weights,
    }
    columns |= {"image": sheet["image"], "id": sheet["id"], "pose": [""] * 60}
    fitted = fit_sheet(columns, {name: cells[::-1] for name, cells in sheet.items()})
    assert set(fitted.models) == {"pooled", "straight", "curled"}
    assert fitted.column("truth") == pytest.approx(weights, rel=1e-6)
    assert list(fitted.column("fold")[::2]) == list(fitted.column("fold")[1::2])


def test_a_tag_in_id_and_a_doubtful_label_do_not_hinder(measured, fit_sheet):
    columns, weights = measured(20)
    sheet = {"image": columns["image"][1:], "weight": weights[1:]}
    tagged = fit_sheet(columns, sheet | {"id": range(100, 119)})
    columns["image"][0], columns["id"][1], columns["status"][0] = columns["image"][1], 2, "check"
    assert tagged.error()["rows"] == 19
    assert fit_sheet(columns, sheet).stored == tagged.stored


@pytest.mark.parametrize(
    ("photos", "names", "cause"),
    [
        (["a/x.jpg", "b/x.jpg"], ["x", "y"], "sheet.csv: line 2: 'x' fits both"),
        (["x.jpg", "x.png"], ["x", "y"], "sheet.csv: line 2: 'x' fits both"),
        (["a/x.jpg", "y.jpg"], ["x", "x.jpg"], "table.csv: line 2: 'a/x.jpg' fits both"),
        (["x.jpg", "y.jpg"], ["x", "X"], "sheet.csv: lines 2 and 3 are both about 'x'"),
        (["x.jpg", "x.jpg"], ["x", "y"], "give the sheet a column `id`"),
    ],
)
def test_an_ambiguous_match_is_refused(photos, names, cause, table, refusal):
    sizes = table({"image": photos, "id": [1, 2], "length": [5, 6]})
    assert cause in refusal(
        sizes, "--truth", table({"image": names, "weight": [1, 2]}, "sheet.csv")
    )


def test_formulas_stay_text_and_still_match(measured, table, fit_sheet, predict):
    columns, weights = measured(20)
    names = ["=1+1.jpg", "-2.jpg", '@a,"b".jpg', "'=x.jpg"]
    guarded = [f"'{name}" for name in names]
    columns["image"][:4] = guarded
    columns["offset"] = [-1.5] * 20
    sheet = {"image": [*names[:3], *columns["image"][3:]], "weight": weights}
    fitted = fit_sheet(columns, sheet)
    assert fitted.error()["rows"] == 20
    rows = predict(fitted, table(columns | {"image": sheet["image"]}))
    assert [row["image"] for row in rows[:4]] == guarded
    assert rows[0]["offset"] == "-1.5"


def test_predict_reports_its_error(measured, table, fit, cli, predict):
    columns, weights = measured(30)
    fitted = fit(table(columns | {"weight": weights}))
    columns, weights = measured(25, seed=1)
    sheet = table({"image": columns["image"][:20], "weight": weights[:20]}, "sheet.csv")
    estimates = np.array([float(row["weight_fit"]) for row in predict(fitted, table(columns))])
    report = cli("predict", fitted.path, table(columns), "--truth", sheet).stderr
    count, mae = report.splitlines()[-1].split()[1:3]
    assert int(count) == 20
    assert float(mae) == pytest.approx(np.mean(abs(estimates - weights)[:20]), rel=1e-3)
