"""The whole search, written plainly with scikit-learn, must give what `fit` gives."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.svm import SVR

GRIDS = {
    "linear": [{}],
    "power": [{}],
    "knn": [{"n_neighbors": k} for k in (15, 9, 5, 3)],
    "svr": [
        {"C": cost, "gamma": gamma}
        for cost in (1, 10, 100)
        for gamma in (0.02, 0.1, 0.5)
        if (cost, gamma) != (100, 0.5)
    ],
    "linear-svr": [{"C": cost, "kernel": "linear"} for cost in (0.1, 1, 10)],
}


def unexplained(x, y):
    x = np.column_stack([np.ones(len(y)), x])
    return np.var(y - x @ np.linalg.lstsq(x, y, rcond=None)[0]) / np.var(y)


def stepwise(x, y):
    chosen, best = [], -np.inf
    while True:
        trials = []
        for feature in set(range(x.shape[1])) - set(chosen):
            trial = x[:, [*chosen, feature]]
            rows, count = trial.shape
            left = [unexplained(np.delete(trial, i, 1), trial[:, i]) for i in range(count)]
            if min(left) > 1 / 5:
                trials.append(
                    (1 - unexplained(trial, y) * (rows - 1) / (rows - count - 1), feature)
                )
        if not trials or max(trials)[0] <= best:
            return chosen
        best, feature = max(trials)
        chosen.append(feature)


def train(x, y, chosen, method, setting):
    if method == "power":
        model = LinearRegression().fit(np.log(x[:, chosen]), np.log(y))
        return lambda new: np.exp(model.predict(np.log(new[:, chosen])))
    x = x[:, chosen]
    if method == "linear":
        model = LinearRegression()
    elif method == "knn":
        model = KNeighborsRegressor(weights="distance", **setting)
    else:
        tube = np.clip(np.sqrt(unexplained(x, y)) / 2, 0.01 if method == "svr" else 0, 0.1)
        model = SVR(epsilon=tube, **setting)
    model.fit((x - x.mean(0)) / x.std(0), (y - y.mean()) / y.std())
    return lambda new: model.predict((new[:, chosen] - x.mean(0)) / x.std(0)) * y.std() + y.mean()


def train_each(x, y, recipes):
    plain = stepwise(x, y)
    for method, setting in recipes:
        chosen = stepwise(np.log(x), np.log(y)) if method == "power" else plain
        yield train(x, y, chosen, method, setting)


def search(x, y, folds, recipes, handicap):
    errors = np.zeros(len(recipes))
    for fold in set(folds):
        out = folds == fold
        errors += [np.sum((m(x[out]) - y[out]) ** 2) for m in train_each(x[~out], y[~out], recipes)]
    errors *= [handicap if method in ("knn", "svr") else 1 for method, _ in recipes]
    return next(train_each(x, y, [recipes[errors.argmin()]]))


def nested_search(x, y, folds, method):
    """The final model, and each row's estimate from a search that never saw its fold."""
    methods = ["linear", "power", "knn", "svr"] if method == "auto" else [method]
    recipes = [(name, setting) for name in methods for setting in GRIDS[name]]
    held_out, handicap = np.zeros(len(y)), 1 + 2 / np.sqrt(len(y))
    for fold in set(folds):
        out = folds == fold
        held_out[out] = search(x[~out], y[~out], folds[~out], recipes, handicap)(x[out])
    return search(x, y, folds, recipes, handicap), held_out


def animals(count, seed):
    """Seven features, some nearly copies of others, and a weight that no method fits exactly."""
    random = np.random.default_rng(seed)
    length, aspect, fill = random.uniform([200, 2, 0.5], [500, 4, 0.7], (count, 3)).T
    area = length**2 / aspect * fill
    perimeter = length * random.uniform(3, 4, count)
    diameter = np.sqrt(area) * random.normal(1, 0.01, count)
    x = [area, perimeter, length, length / aspect, aspect, area / perimeter**2, diameter]
    weight = (2e-6 * area**1.5 + 2 + np.sin(length / 50)) * random.normal(1, 0.05, count)
    return np.column_stack(x), weight


def columns_of(x):
    return {f"x{i}": column for i, column in enumerate(x.T)}


@pytest.mark.parametrize("method", ["auto", *GRIDS])
def test_same_folds_give_same_estimates(method, table, fit, predict):
    x, y = animals(90, seed=1)
    fitted = fit(table(columns_of(x) | {"weight": y}), "--method", method)
    model, held_out = nested_search(x, y, fitted.column("fold"), method)

    # libsvm stops within 0.001 of the optimum, at a place that depends on the order of rows.
    slack = 0.01 * y.std() if method in ("auto", "svr", "linear-svr") else 1e-4
    assert fitted.column("estimate") == pytest.approx(held_out, abs=slack)
    new, _ = animals(40, seed=2)
    estimates = [float(row["weight_fit"]) for row in predict(fitted, table(columns_of(new)))]
    assert estimates == pytest.approx(model(new), abs=slack)


@pytest.mark.parametrize("seed", range(8))
def test_stepwise_choice(seed, table, fit):
    random = np.random.default_rng(seed)
    x = random.normal(size=(60, 4)) @ random.normal(size=(4, 9)) + random.normal(size=(60, 9))
    y = x @ random.normal(size=9) + random.normal(0, 3, 60)
    model = fit(table(columns_of(x) | {"weight": y}), "--method", "linear").models["pooled"]
    assert [feature["name"] for feature in model["features"]] == [f"x{i}" for i in stepwise(x, y)]


def test_reported_errors(table, fit):
    x, y = animals(80, seed=3)
    fitted = fit(table(columns_of(x) | {"weight": y}), "--method", "knn")
    estimates = fitted.column("estimate")
    bias, reach = np.mean(estimates - y), 1.96 * np.std(estimates - y, ddof=1)
    expected = {
        "rows": 80,
        "mae": metrics.mean_absolute_error(y, estimates),
        "rmse": np.sqrt(metrics.mean_squared_error(y, estimates)),
        "r2": metrics.r2_score(y, estimates),
        "mape": 100 * metrics.mean_absolute_percentage_error(y, estimates),
        "bias": bias,
        "low": bias - reach,
        "high": bias + reach,
    }
    assert fitted.error() == pytest.approx(expected, rel=5e-3)


def test_real_lengths_and_weights(shared, fit):
    path = shared("length-weight") / "isdals-crabs.csv"
    real = np.genfromtxt(path, delimiter=",", names=True)
    law = fit(path, "--features", "lgth", "--method", "power", target="wgt").models["pooled"]
    exponent, intercept = np.polyfit(np.log(real["lgth"]), np.log(real["wgt"]), 1)
    assert [*law["weights"], law["intercept"]] == pytest.approx([exponent, intercept], rel=1e-9)
    assert 0.84 < fit(path, target="wgt").error()["r2"] < 0.92


def test_real_crabs(shared, fit):
    path = shared("crab-morphometrics") / "crabs.csv"
    real = np.genfromtxt(path, delimiter=",", names=True)
    fitted = fit(path, "--method", "linear", target="CW")
    assert "4 features to choose from: BD, CL, FL, RW\n" in fitted.notes
    x = np.column_stack([real[name] for name in ("BD", "CL", "FL", "RW")])
    _, held_out = nested_search(x, real["CW"], fitted.column("fold"), "linear")
    assert fitted.column("estimate") == pytest.approx(held_out, rel=1e-6)
