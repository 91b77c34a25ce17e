"""A damaged int8 node gets exit 2, with the file's name and the cause."""

import random

import numpy as np
import pytest

from decapod.convert import container


@pytest.fixture
def edited(int8_model, tmp_path):
    """Writes the model again after `edit(node, tensors)`, for its first int8 node."""

    def write(edit):
        description, tensors = container.read(int8_model)
        node = next(node for node in description["nodes"] if "int8" in node)
        names = node["int8"] | {"bias": node["bias"]}
        own = {part: tensors[name].copy() for part, name in names.items()}
        edit(node, own)
        tensors |= {names[part]: values for part, values in own.items()}
        path = tmp_path / "broken.safetensors"
        container.write(path, description, list(tensors), tensors.__getitem__)
        return path

    return write


def start_with(part, *values):
    return lambda _, tensors: np.put(tensors[part], range(len(values)), values)


def remade(part, change):
    return lambda _, tensors: tensors.update({part: change(tensors[part])})


EDITS = [
    ("a weight is -128", start_with("weight", -128, 0)),
    ("a weight is -128", start_with("weight", 0, 0, 1, -128)),
    ("sums past 128", start_with("weight", 127, 2)),
    ("sums past 128", start_with("weight", 0, 0, -65, -64)),
    ("not a whole number", start_with("zero", 0.5)),
    ("not a whole number", start_with("zero", 2**21)),
    *(
        (f"its {part} has", remade(part, lambda values: values.ravel()[:-16]))
        for part in ("weight", "gain", "zero", "scale", "bias")
    ),
    ("must hold I8", remade("weight", np.float32)),
    ("must hold floats", remade("bias", lambda values: np.zeros(64, np.int8))),
    ("'absent' is missing", lambda node, _: node["int8"].update(gain="absent")),
    ("scale", lambda node, _: node["int8"].pop("scale")),
    ("object", lambda node, _: node.update(int8=7)),
    ("its gain has 0 values", lambda node, _: node.pop("int8")),
    ("its float weight has", lambda node, _: node.update(weight=node["bias"])),
    ("conv takes no int8 weights", lambda node, _: node.update(op="conv")),
    ("over 65536 products", lambda node, _: node.update(kernel=[64, 64])),
    ("cannot have groups", lambda node, _: node.update(groups=2)),
    ("its weight has", lambda node, _: node.update(kernel=[3, 2])),
    ("padding is negative", lambda node, _: node.update(pad=[-1, 0, 0, 0])),
]


@pytest.mark.parametrize(("cause", "edit"), EDITS)
def test_the_cause_is_named(cause, edit, edited, cli):
    message = cli("info", edited(edit), status=2).stderr
    assert "broken.safetensors" in message
    assert cause in message


def test_the_heaviest_pairs_are_allowed(edited, cli):
    cli("info", edited(start_with("weight", 127, 1, -64, -64)))


def test_any_scale_or_gain_gives_the_same_bits_everywhere(edited, cli):
    seeded = random.Random(1)

    def change(_, tensors):
        for part in ("gain", "scale"):
            tensors[part][:8] = seeded.choices([0, -1, 1e-45, 3e38, -3e38], k=8)

    assert "no self-check" in cli("info", edited(change), "--check", status=(0, 1)).stdout
