"""What `fit` reports must hold for animals that it has never seen."""

import numpy as np
import pytest


def test_noise_has_no_skill(table, fit):
    """Choosing among so many features outside the folds would find a good fit."""
    scores = []
    for seed in range(5):
        random = np.random.default_rng(seed)
        columns = {f"x{i}": random.uniform(1, 2, 50) for i in range(40)}
        fitted = fit(table(columns | {"weight": random.normal(20, 3, 50)}))
        assert "hardly better than the mean" in fitted.notes
        scores.append(fitted.error()["r2"])
    assert np.mean(scores) < 0


def grown(count, seed, proportional):
    random = np.random.default_rng(seed)
    length = random.uniform(5, 15, count)
    noise = random.normal(0, 0.08, count)
    weight = 0.03 * length**3
    return {"length": length, "weight": weight * (1 + noise) if proportional else weight + noise}


@pytest.mark.parametrize("proportional", [False, True])
@pytest.mark.parametrize(("count", "fits", "most"), [(20, 30, 0.97), (150, 8, 0.93)])
def test_intervals_and_errors_hold_for_new_animals(
    proportional, count, fits, most, table, fit, predict
):
    new = grown(1000, 1000, proportional)
    new_table = table(new, "new.csv")
    covered, reported, found = [], [], []
    for seed in range(fits):
        fitted = fit(table(grown(count, seed, proportional)), "--threads", 1)
        rows = predict(fitted, new_table)
        value, low, high = (
            np.array([float(row[f"weight_{part}"] or "nan") for row in rows])
            for part in ("fit", "low", "high")
        )
        covered.append((low <= new["weight"]) & (new["weight"] <= high))
        reported.append(fitted.error()["mae"])
        found.append(np.nanmean(abs(value - new["weight"])))
    covered = np.mean(covered, axis=0)
    assert 0.87 < covered.mean() < most
    assert covered[new["length"] > 12].mean() > 0.82
    assert np.mean(reported) == pytest.approx(np.mean(found), rel=0.2)


def test_photos_of_one_animal_share_a_fold(table, fit):
    random = np.random.default_rng(0)
    animal = np.repeat(np.arange(40), 4)
    length = random.uniform(5, 15, 40)[animal] + random.normal(0, 1e-4, 160)
    columns = {"length": length, "weight": random.normal(20, 3, 40)[animal]}
    assert fit(table(columns)).error()["r2"] > 0.7  # the leak that groups are there to stop
    for name, options in [("animal", []), ("tag", ["--group", "tag"])]:
        fitted = fit(table(columns | {name: animal}), *options)
        assert len(set(zip(animal, fitted.column("fold"), strict=True))) == 40
        assert fitted.error()["r2"] < 0.1


def test_a_table_pasted_twice_gains_no_skill(table, fit):
    random = np.random.default_rng(0)
    once = table({"length": random.uniform(5, 15, 50), "weight": random.normal(20, 3, 50)})
    assert fit(table(once.read_text() * 2)).error()["r2"] < 0.1


def test_threads_and_row_order_change_nothing(table, fit, measured):
    columns, weights = measured(80, poses=("straight", "curled"))
    columns["weight"] = weights + np.sin(columns["length_px"] / 30) + 1
    alone = fit(table(columns), "--threads", 1)
    assert {model["method"] for model in alone.models.values()} & {"svr", "knn"}
    assert fit(table(columns), "--threads", 7).stored == alone.stored
    assert fit(table({name: cells[::-1] for name, cells in columns.items()})).stored == alone.stored


def test_a_large_table_is_scored_and_fitted_in_full(table, fit):
    columns = grown(5000, 0, proportional=True)
    fitted = fit(table(columns), "--method", "linear")
    assert fitted.error()["rows"] == 5000
    slope = np.polyfit(columns["length"], columns["weight"], 1)[0]
    assert fitted.models["pooled"]["weights"] == pytest.approx([slope])
    neighbours = fit(table(columns), "--method", "knn").models["pooled"]
    assert len(neighbours["weights"]) == 3000
    assert np.mean(neighbours["weights"]) == pytest.approx(columns["weight"].mean(), rel=0.03)


def test_a_row_far_from_the_fit_is_kept_and_named(table, fit):
    columns = grown(60, 0, proportional=True)
    assert "typing error" not in fit(table(columns)).notes
    columns["weight"][10] *= 2.5
    fitted = fit(table(columns))
    assert "kept but far from the fit; look for a typing error: line 12\n" in fitted.notes
    assert fitted.error()["rows"] == 60


@pytest.mark.parametrize("factor", [10, 0.1, 1000, 0])
def test_slips_are_named_and_count_as_empty_cells(factor, table, fit):
    columns = grown(40, 0, proportional=True)
    photos = {"image": [f"{i}.jpg" for i in range(40)]}
    sizes = table(photos | {"length": columns["length"]})

    def fitted_with(cells):
        weights = [cells.get(i, weight) for i, weight in enumerate(columns["weight"])]
        sheet = {"image": photos["image"][::-1], "weight": weights[::-1]}
        return fit(sizes, "--truth", table(sheet, "sheet.csv"))

    slips = {i: factor * columns["weight"][i] for i in (4, 10)}
    fitted = fitted_with(slips)
    assert fitted.stored == fitted_with(dict.fromkeys(slips, "")).stored
    (note,) = (line for line in fitted.notes.splitlines() if "sheet.csv: 2 rows left out" in line)
    assert "4.jpg (line 37)" in note and "10.jpg (line 31)" in note


SOUND = {
    "one juvenile": lambda x, noise: (x := np.r_[1, 9 + x[1:] / 10], x**3 * np.exp(0.1 * noise)),
    "wide scatter": lambda x, noise: (x, x**3 * np.exp(0.7 * noise)),
    "a line down to zero": lambda x, noise: (x, abs(x - 5 + 0.1 * noise)),
    "a line through zero": lambda x, noise: (x, x - 5.3 + 0.1 * noise),
    "a coarse balance": lambda x, noise: (x, np.round(0.004 * x**3 * np.exp(0.1 * noise))),
    "two species": lambda x, noise: (x, x**3 * np.where(np.arange(len(x)) % 3, 1, 8)),
    "exponential": lambda x, noise: (x, np.exp(x / 2 + 0.05 * noise)),
}


@pytest.mark.parametrize("kind", SOUND)
def test_sound_rows_are_never_taken_for_slips(kind, table, fit):
    for seed, count in enumerate([12, 30, 100, 600] * 3):
        random = np.random.default_rng(seed)
        length, weight = SOUND[kind](random.uniform(5, 15, count), random.normal(size=count))
        fitted = fit(table({"length": length, "weight": weight}), "--method", "linear")
        assert len(fitted.held_out) == count, fitted.notes


def test_a_copy_of_the_target_is_no_feature(table, fit):
    both = table({"image": [f"{i}.jpg" for i in range(30)]} | grown(30, 0, proportional=True))
    assert "1 feature to choose from: length\n" in fit(both, "--truth", both).notes
