import csv
import io
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest


def read_rows(text):
    return list(csv.DictReader(io.StringIO(text)))


@dataclass
class Fitted:
    path: Path
    summary: str
    notes: str
    held_out: list

    @property
    def stored(self):
        return json.loads(self.path.read_text())

    @property
    def models(self):
        """The first target's, by kind."""
        models = self.stored["targets"][0]["models"]
        return {model.get("kind", "pooled"): model for model in models}

    def column(self, name, model="pooled"):
        """Of the held-out table, in the order of the input's rows."""
        rows = [row for row in self.held_out if row["model"] == model]
        rows.sort(key=lambda row: int(row["line"]))
        return np.array([float(row[name]) for row in rows])

    def error(self, model="pooled"):
        lines = self.summary.split("error on held-out animals")[1].splitlines()
        cells = next(line for line in lines if line.startswith(f"  {model} ")).split()
        cells.remove("to")
        names = ["rows", "mae", "rmse", "r2", "mape", "bias", "low", "high"]
        return dict(zip(names, map(float, cells[1:]), strict=True))


@pytest.fixture
def table(tmp_path):
    """Writes a table from its text, or from a dictionary of columns."""

    def write(content, name="table.csv"):
        if isinstance(content, dict):
            text = io.StringIO()
            writer = csv.writer(text, lineterminator="\n")
            writer.writerows([content, *zip(*content.values(), strict=True)])
            content = text.getvalue()
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def fit(cli, tmp_path):
    def run(table, *options, target="weight"):
        path = tmp_path / f"fit{len(list(tmp_path.glob('fit*.json')))}.json"
        held_out = tmp_path / "held-out.csv"
        done = cli("fit", table, "--target", target, "-o", path, "--held-out", held_out, *options)
        return Fitted(path, done.stdout, done.stderr, read_rows(held_out.read_text()))

    return run


@pytest.fixture
def refusal(cli, tmp_path):
    """The message of a fit that must fail and spare an earlier result."""

    def run(table, *options, target="weight"):
        earlier = tmp_path / "earlier.json"
        earlier.write_text("earlier")
        arguments = [table, "--target", target, "-o", earlier, *options]
        done = cli("fit", *arguments, status=2, errors="replace")
        assert earlier.read_text() == "earlier"
        assert not list(tmp_path.glob("*.partial"))
        return done.stderr.splitlines()[-1]

    return run


@pytest.fixture
def predict(cli):
    return lambda fitted, *arguments: read_rows(cli("predict", fitted.path, *arguments).stdout)


@pytest.fixture
def measured():
    """The columns of a `measure crayfish` table, and the animals' true weights."""

    def make(count, seed=0, poses=("straight",), scale=None):
        random = np.random.default_rng(seed)
        length = random.uniform(200, 500, count)
        width = length * random.uniform(0.25, 0.5, count)
        area = length * width * random.uniform(0.5, 0.7, count)
        pose = np.arange(count) % len(poses)
        weights = 2e-6 * area**1.5 * (1 + 0.4 * pose) * random.normal(1, 0.03, count)
        columns = {
            "image": [f"photos/week 1/IMG_{i}.jpg" for i in range(count)],
            "id": [1] * count,
            "status": ["ok"] * count,
            "reason": [""] * count,
            "pose": [poses[i] for i in pose],
            "score": weights / weights.max(),  # a leak, were it taken for a feature
            "area_px": area,
            "length_px": length,
            "aspect": length / width,
        }
        if scale:
            columns |= {"area_mm2": area * scale**2, "length_mm": length * scale}
        return columns | {
            "image_width": [800] * count,
            "image_height": [600] * count,
            "mm_per_px": [scale or ""] * count,
            "method": ["threshold"] * count,
        }, weights

    return make
