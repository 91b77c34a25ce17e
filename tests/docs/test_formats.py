"""docs/formats.md states the version that each stored file really has."""

import contextlib
import json
import re
import sqlite3

from bench.results import Results
from safetensors import safe_open
from tests.docs.desk import SAME_BITS, STARTER
from tests.docs.pages import ROOT

from decapod.evaluation import command
from decapod.training import job


def stated():
    page = (ROOT / "docs" / "formats.md").read_text()
    rows = re.findall(r"^\| \[(.*?)\]\(.* \| (\d+) \|$", page, re.MULTILINE)
    return {name: int(version) for name, version in rows}


def in_metadata(path, key):
    with safe_open(path, "np") as file:
        return int(file.metadata()[key])


def test_the_stated_versions_are_those_written(cli, demo_model, tmp_path):
    def written(*arguments):
        cli(*arguments, tmp_path / arguments[0])
        return tmp_path / arguments[0]

    def in_json(path):
        return json.loads(path.read_text())["version"]

    photo, table = SAME_BITS / "crayfish.jpg", tmp_path / "table.csv"
    table.write_text("length,weight\n" + "".join(f"{i},{i * i}\n" for i in range(1, 21)))
    fit = written("fit", table, "--target", "weight", "--method", "linear", "-o")
    calibration = written("calibrate", photo, "--points", "0,0,100,0", "--length", 50, "-o")
    record = written("audit", demo_model, photo, "--record")
    lobster = ["lobster", SAME_BITS / "tank", "--model", STARTER / "rendered-lobster"]
    with contextlib.closing(sqlite3.connect(written("watch", *lobster, "--db"))) as database:
        (logbook,) = database.execute("PRAGMA user_version").fetchone()
    timing = cli("bench", "--layer", "conv,1x1x1", "--runs", 1, "--json").stdout
    Results(results := tmp_path / "results.json").add("kind", "name", 1, {})

    found = {
        "Model": in_metadata(demo_model, "decapod_format"),
        "Fit": in_json(fit),
        "Calibration": in_json(calibration),
        "Audit record": in_metadata(record, "decapod_record_format"),
        "Lobster database": logbook,
        "`bench --json`": json.loads(timing)["version"],
        "`make bench`'s `results.json`": in_json(results),
        "A training run's `unfinished.json` and `finished.json`": job.VERSION,
        "`eval`'s `scores.json`": command.VERSION,
    }
    listed = stated()
    del listed["A batch's `FILE.resume`"]  # only a killed run leaves one: tests/cli/test_batches.py
    assert found == listed
