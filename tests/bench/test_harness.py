"""The logic of `make bench`. Nothing here depends on how long anything takes."""

import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from bench import cache, page
from bench.__main__ import PAGE, choose
from bench.results import Results
from bench.rows import GROUPS
from bench.tables import Score
from bench.turns import ANY_NUMBER, TOLERANCE, CannotRun, Command, Worker, check_agreement, race

import decapod

MACHINE = {"cpu": "a CPU", "isa": "avx2", "decapod": "0"}


@pytest.mark.parametrize(
    ("found", "tolerance", "cause"),
    [
        ([[1, -100.2]], TOLERANCE, "off by 0.002"),
        ([[1, -100.00001]], 0, "off by"),
        ([[1, np.nan]], ANY_NUMBER, "off by nan"),
        ([[np.inf, -100]], ANY_NUMBER, "off by inf"),
        ([[1]], ANY_NUMBER, "other shapes"),
        ([], ANY_NUMBER, "other shapes"),
    ],
)
def test_outputs_that_differ_are_refused(found, tolerance, cause):
    check_agreement([[1.05, -100]], [[1, -100]], TOLERANCE)
    with pytest.raises(CannotRun, match=cause):
        check_agreement(found, [[1, -100]], tolerance)


def test_only_entrants_that_run_and_agree_are_timed(demo_model, tmp_path, monkeypatch):
    monkeypatch.chdir(PAGE.parents[1])
    noise = np.random.default_rng(0).random((2, 1, 3, 64, 64), np.float32)
    np.save(tmp_path / "a.npy", noise[0])
    np.save(tmp_path / "b.npy", noise[1])
    np.savez(tmp_path / "a.npz", *decapod.load(demo_model, 1)(noise[0]))

    def worker(tensor, **options):
        inputs = [tmp_path / f"{tensor}.npy"]
        return Worker(engine="decapod", model=demo_model, threads=1, inputs=inputs, **options)

    entrants = {
        "right": worker("a", like=tmp_path / "a.npz"),
        "wrong": worker("b", like="right"),
        "blind": worker("a", objects=300),
        "program": Command(sys.executable, "-S", "-c", "print(2.5)", own_time=float),
        "broken": Command(sys.executable, "-S", "-c", "raise SystemExit('no model')"),
    }
    found = race(entrants, seconds=0, rounds=2)
    assert found["right"]["mb"] > found["right"]["python_mb"] > 0
    assert len(entrants["right"].times) == 2
    assert "outputs are off by" in found["wrong"]["failed"]
    assert not entrants["wrong"].times
    assert "of 300 objects" in found["blind"]["failed"]
    assert found["program"]["own_ms"] == 2.5
    assert found["broken"] == {"failed": "no model"}


def _timing(ms, mb=130):
    return {"ms": ms, "mb": mb, "python_mb": 30}


def test_results_become_tables_and_a_chart(tmp_path):
    results, manual = Results(tmp_path / "results.json"), tmp_path / "speed.md"
    results.claim(MACHINE)
    peers = {"onnxruntime": _timing(60), "openvino": _timing(50, 90), "ncnn": {"failed": "no op"}}
    results.add("networks", "resnet50", 2, {"decapod": _timing(999), **peers})
    results.add("networks", "resnet50", 1, {"decapod": _timing(76), **peers})
    results.add("networks", "resnet50", 2, {"decapod": _timing(40), "program_mb": 20, **peers})
    manual.write_text(PAGE.read_text())
    page.write(Results(results.path), manual)

    text = manual.read_text()
    assert "| `resnet50` | 2 | 40.0 | 60.0 | 50.0 | cannot run | **1.25** | 1.3 |" in text
    assert "- ncnn on `resnet50`: no op" in text
    assert "| `resnet50` | 20.0 | 100 | 60.0 | cannot run | 30.0 | 3.00 |  |" in text
    assert "| `resnet50` | 1.90 | 1.00 | 1.00 |  |" in text
    assert "<!-- bench: gemm -->\n\nNot measured." in text
    labels = [x.text for x in ElementTree.parse(tmp_path / "speed.svg").findall("{*}text")]
    assert labels[labels.index("resnet50") + 1] == "1.25"
    page.write(results, manual)
    assert manual.read_text() == text
    results.drop("networks", "resnet50", 2)
    assert [row[1] for row in Results(results.path).rows("networks", ["resnet50"])] == [1]
    with pytest.raises(SystemExit, match="another CPU"):
        results.claim(MACHINE | {"cpu": "another"})
    results.path.write_text('{"version": 2}')
    with pytest.raises(SystemExit, match="not a file of results of version 1"):
        Results(results.path)


def test_a_near_miss_is_not_rounded_up_to_its_target():
    assert [str(Score("", ratio, 1.3)) for ratio in (1.299, 1.3)] == ["**1.29**", "1.30"]


def test_any_subset_can_be_chosen():
    assert {kind for kind, _ in choose([])} == set(GROUPS["table"])
    assert choose(["int8", "wide", "resnet50"]) == [("int8", "resnet50"), ("sizes", "resnet50")]
    with pytest.raises(SystemExit, match="no row is called resnet5;"):
        choose(["resnet5"])


def test_a_new_converter_spares_the_peers_files(tmp_path, monkeypatch):
    products = ["model", "ncnn", "openvino"]
    for product in products[:2]:
        cache.note_made(tmp_path, product)
    assert cache.missing(tmp_path, products, reuse=False) == ["openvino"]
    monkeypatch.setattr(cache, "_converter", lambda: "newer")
    assert cache.missing(tmp_path, products, reuse=False) == ["model", "openvino"]
    assert cache.missing(tmp_path, products, reuse=True) == ["openvino"]
