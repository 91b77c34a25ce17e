"""Records: what they do not depend on, what reads them, and what becomes of damaged ones."""

import json
import random
import re

import numpy as np
import pytest
from safetensors.numpy import load_file

from decapod.binding import hash_of


@pytest.fixture(scope="module")
def small(cli, demo_model, tmp_path_factory):
    """An input and its record, with tensors."""
    folder = tmp_path_factory.mktemp("records")
    np.save(folder / "x.npy", np.random.default_rng(2).random((1, 3, 32, 64), np.float32))
    cli("audit", demo_model, folder / "x.npy", "--record", folder / "r", "--tensors")
    return folder / "x.npy", folder / "r"


def test_the_same_file_however_it_is_run(cli, demo_model, photo, tmp_path):
    for name, options in {
        "a": ["--threads", 1],
        "b": ["--threads", 3, "--isa", "portable"],
    }.items():
        cli("audit", demo_model, photo, "--record", tmp_path / name, "--tensors", *options)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_tensors_are_in_pytorch_order(cli, demo_model, small, tmp_path):
    given, record = small
    tensors = load_file(record)
    assert np.array_equal(tensors["run1.step0.photo"], np.load(given))
    cli("run", demo_model, given, "--tensors", tmp_path / "out")
    for output in load_file(tmp_path / "out").values():
        assert any(np.array_equal(output, tensor) for tensor in tensors.values())


@pytest.mark.parametrize(("recorded", "run"), [([], ["--dense"]), (["--dense"], [])])
def test_dense_against_regions(cli, demo_model, photo, tmp_path, recorded, run):
    for tensors in ([], ["--tensors"]):
        cli("audit", demo_model, photo, "--record", tmp_path / "r", *recorded, *tensors)
        report = cli("audit", demo_model, photo, "--against", tmp_path / "r", *run).stdout
        assert "no difference" in report and ("other regions" in report) == (not tensors)
        assert bool(load_file(tmp_path / "r")) == bool(tensors)
    assert any(np.isnan(x).any() for x in load_file(tmp_path / "r").values()) == (not recorded)


def resealed(record, change, path):
    """With a change to its list that the reader cannot put down to damage."""
    text = record.metadata["decapod_record"] = change(record.metadata["decapod_record"])
    record.metadata["decapod_record_hash"] = f"{hash_of(text.encode()):016x}"
    return record.save(path)


@pytest.mark.parametrize(("factor", "status"), [(1 + 1e-6, 0), (1.01, 1)])
def test_other_arithmetic_is_compared_within_bounds(
    cli, demo_model, small, tensor_file, tmp_path, factor, status
):
    given, record = small[0], tensor_file(small[1])
    record.metadata["decapod_arithmetic"] = "77"
    (name,) = (name for name in record.header if name.startswith("run1.step9."))
    np.frombuffer(record.data, np.uint8)[slice(*record.header[name]["data_offsets"])].view("f4")[
        :
    ] *= factor

    def other_hash(text):
        return text.replace(json.loads(text)["stages"][0]["steps"][9], "0" * 16)

    other = resealed(record, other_hash, tmp_path / "r")
    report = cli("audit", demo_model, given, "--against", other, status=status).stdout
    assert "version 77" in report and "compared within bounds" in report
    assert ("first difference: step 9 " if status else " 1 within bounds") in report


def test_another_size_is_compared_and_another_graph_refused(
    cli, demo_model, small, tensor_file, tmp_path
):
    given, record = small
    np.save(tmp_path / "x.npy", np.load(given)[..., :32])
    report = cli("audit", demo_model, tmp_path / "x.npy", "--against", record, status=1).stdout
    assert "first difference: step 0 " in report

    model = tensor_file(demo_model)
    graph = json.loads(model.metadata["decapod_model"])
    graph["nodes"][2]["activation"] = "relu6"
    model.metadata["decapod_model"] = json.dumps(graph)
    done = cli(
        "audit", model.save(tmp_path / "m"), tmp_path / "x.npy", "--against", record, status=2
    )
    assert "another graph, whose step 2 " in done.stderr


def test_what_is_no_record_is_refused(cli, demo_model, small, tensor_file, tmp_path):
    given, record = small
    newer = tensor_file(record)
    newer.metadata["decapod_record_format"] = "2"
    (tmp_path / "cut").write_bytes(record.read_bytes()[:-4])
    (tmp_path / "edited").write_bytes(record.read_bytes().replace(b"model.4", b"model.5", 1))
    causes = {
        demo_model: "not a record",
        given: "not a safetensors",
        tmp_path / "none": "No such file",
        newer.save(tmp_path / "newer"): "format version 2",
        tmp_path / "cut": "cut short",
        tmp_path / "edited": "damaged",
    }
    for path, cause in causes.items():
        message = cli("audit", demo_model, given, "--against", path, status=2).stderr
        assert str(path) in message and cause in message


def test_a_file_in_the_wrong_place_is_named_for_what_it_is(cli, demo_model, small, photo):
    assert "an audit's record, not a model" in cli("audit", small[1], photo, status=2).stderr
    for inputs in ([photo, photo], [photo.parent]):
        assert "takes one photo" in cli("audit", demo_model, *inputs, status=2).stderr


def test_no_damage_is_fatal(cli, demo_model, small, tensor_file, tmp_path):
    given, record = small
    rng, refused = random.Random(3), 0
    values = ["null", "-1", "1e99", '"x"', "[]", "{}", "[[1]]", "4294967296", '"ffffffffffffffff"']

    def mangled(text):
        start = rng.choice([0, text.rindex('"stages"'), len(text) - 300])
        found = list(re.finditer(r'(?<=[:\[,])("[^"]*"|[-\d.e]+|null)(?=[,\]}])', text[start:]))
        span = rng.choice(found[:12]).span()
        return text[: start + span[0]] + rng.choice(values) + text[start + span[1] :]

    for trial in range(60):
        damaged = tensor_file(record)
        if trial % 3:
            resealed(damaged, mangled, tmp_path / "r")
        else:
            entry = damaged.header[rng.choice(list(damaged.header)[1:])]
            entry[rng.choice(list(entry))] = json.loads(rng.choice([*values, "[0,4]", '"F16"']))
            damaged.save(tmp_path / "r")
        done = cli("audit", demo_model, given, "--against", tmp_path / "r", status=(0, 1, 2))
        refused += done.returncode == 2
    assert refused > 30


def test_a_record_never_replaces_an_input(cli, demo_model, small, photo, tmp_path):
    given, record = small
    for path in (given, record):
        cli("audit", demo_model, given, "--against", record, "--record", path, status=2)
    measure = ["audit", "measure", "crayfish", photo, "--threshold"]
    cli(*measure, "--record", photo, status=2)
    cli(*measure, "--against", record, "-o", record, status=2)
    cli(*measure, "--record", tmp_path / "both", "-o", tmp_path / "." / "both", status=2)
    assert not list(tmp_path.iterdir()) and not list(photo.parent.glob("*.partial"))
