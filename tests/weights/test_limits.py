"""Past each limit of docs/formats.md, the refusal names the limit and costs little."""

import json
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import pytest
from PIL import Image

# A child starts with its parent's peak memory, so a small parent stands between.
LAUNCHER = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(os.waitstatus_to_exitcode(status), used.ru_maxrss, used.ru_utime + used.ru_stime)
"""


@pytest.fixture
def refusal(build, tmp_path):
    def run(*arguments, **options):
        command = [sys.executable, "-Sc", LAUNCHER, build / "decapod", *arguments]
        done = subprocess.run(command, capture_output=True, cwd=tmp_path, **options)
        status, kilobytes, seconds = map(float, done.stdout.splitlines()[-1].split())
        assert status in (1, 2)
        assert kilobytes * 1024 < 100e6
        assert seconds < 1
        return (done.stdout + done.stderr).decode()

    return run


@pytest.fixture
def saved(tmp_path):
    def save(content, name="input"):
        (tmp_path / name).write_bytes(content)
        return name

    yield save
    (tmp_path / "input").unlink(missing_ok=True)  # some are large


def framed(header, data=b""):
    header += b" " * (-len(header) % 8)
    return struct.pack("<Q", len(header)) + header + data


def model_of_text(text, tensors=None, data=b""):
    metadata = {"decapod_format": "1", "decapod_model": text}
    return framed(json.dumps({"__metadata__": metadata} | (tensors or {})).encode(), data)


def node(op, *operands, **attributes):
    return {"op": op, "name": "n", "in": operands, **attributes}


def port(index, **fields):
    return {"name": "p", "node": index, "is_map": True} | fields


def model(shape, *nodes, tensors=None, data=b"", **fields):
    nodes = [node("input", shape=shape), *nodes]
    description = {"nodes": nodes, "inputs": [port(0)], "outputs": [port(len(nodes) - 1)]}
    return model_of_text(json.dumps(description | fields), tensors, data)


def tensor(kind, shape, begin, end):
    return {"dtype": kind, "shape": shape, "data_offsets": [begin, end]}


def finder(role, side, *nodes, outputs, **head):
    """Of a white photo, every value is 1, and so every score passes."""
    return model(
        [side, side, 3],
        node("slice", 0, channels=1),
        node("concat", 0, 1, axis=2),
        *nodes,
        outputs=[port(index) for index in outputs],
        role=role,
        classes=["a"],
        height=side,
        width=side,
        photo={"mean": [0] * 3, "deviation": [255] * 3, "bgr": False, "fit": "stretch"},
        head={"min_score": 0.1, "max_objects": 10000} | head,
    )


PIXEL, HUGE, TALL = [1, 1, 1], [16384, 16384, 1], [2**22, 1, 1]
MODELS = {
    "20001 nodes, not 1 to 20000": lambda: model(PIXEL, *[node("activate", 0)] * 20000),
    "65 outputs, not 1 to 64": lambda: model(PIXEL, outputs=[port(0)] * 65),
    "65 inputs, not 1 to 64": lambda: model(PIXEL, inputs=[port(0)] * 65),
    "from 0 to 16384": lambda: model(PIXEL, height=16385),
    "'kernel' must list 2 whole numbers from 1 to 64": lambda: model(
        PIXEL, node("pool", 0, kernel=[65, 1])
    ),
    "limit of 8 MiB": lambda: model(PIXEL, note=" " * 2**23),
    "limit of 400000 values": lambda: model(PIXEL, note=[{}] * 1_000_000),
    # The costliest JSON that is still within that limit.
    "unknown operator": lambda: model(PIXEL, node("warp"), spare=[{"a": {}}] * 57000),
    "16385x16384x1 is too large": lambda: model([16385, 16384, 1]),
    "over 10^13 operations": lambda: model(HUGE, *[node("pool", 0, kernel=[64, 64])] * 10),
    "outputs would need more than 4 GiB": lambda: model(HUGE, outputs=[port(0)] * 5),
    "tensors would need more than 4 GiB": lambda: model(
        HUGE, *[node("activate", 0)] * 4, outputs=[port(i) for i in range(1, 5)]
    ),
    "regions would need more than 1 GiB": lambda: model(
        TALL, *[node("slice", 0, channels=1)] * 20, outputs=[port(0)]
    ),
    "over 2^32 weights": lambda: model(
        PIXEL,
        *[node("constant", weight="w")] * 4097,
        tensors={"w": tensor("F32", [2**20], 0, 2**22)},
        data=bytes(2**22),
    ),
    "over 1000 keypoints": lambda: model(PIXEL, keypoints=[""] * 1001),
    "over 100000 classes": lambda: model(PIXEL, classes=[""] * 100001),
    "tensor 'w' is missing or damaged": lambda: model(
        PIXEL, tensors={"w": tensor("F32", [1] * 17, 0, 4)}, data=bytes(4)
    ),
    "input 0 does not fill its tensor": lambda: model(
        [2, 2, 1], inputs=[port(0, is_map=False, dims=[2, 2], strides=[1, 1])]
    ),
}


@pytest.mark.parametrize("cause", MODELS)
def test_a_model(cause, refusal, saved):
    assert cause in refusal("info", saved(MODELS[cause]()))


def test_halves_at_an_odd_offset(refusal, saved):
    tensors = {"a": tensor("I8", [1], 0, 1), "b": tensor("F16", [1], 1, 3)}
    header = model(PIXEL, tensors=tensors)[8:] + b" "
    content = struct.pack("<Q", len(header)) + header + bytes(3)
    assert "tensor 'b' does not match its place" in refusal("info", saved(content))


def test_a_detector_with_too_many_boxes(refusal, saved, tmp_path):
    Image.new("RGB", (8, 8), "white").save(tmp_path / "white.png")
    detector = saved(finder("detector", 520, outputs=[1, 2] * 32))
    assert "proposes over 8388608 boxes" in refusal("run", detector, "white.png", "--threads", "1")


@pytest.mark.slow
def test_a_segmenter_with_too_many_masks(cli, saved, tmp_path):
    """Each of its 1,024 cells keeps a box that fills the photo."""
    Image.new("RGB", (4000, 3000), "white").save(tmp_path / "white.jpg")
    wide = [node("concat", *[index] * 8, axis=2) for index in (2, 3)]
    segmenter = saved(finder("segmenter", 32, *wide, outputs=[1, 4, 1, 1]))
    done = cli("run", segmenter, "white.jpg", "--threads", 1, cwd=tmp_path, status=1)
    assert "1024 masks would need more than 4 GiB" in done.stdout + done.stderr


READERS = {
    "model header": (framed, ["info", "input"]),
    "model": (lambda text: model_of_text(text.decode()), ["info", "input"]),
    "fit": (bytes, ["predict", "input", "-"]),
    "calibration": (bytes, ["measure", "crayfish", "a.jpg", "--threshold", "--scale", "input"]),
    "record": (framed, ["audit", "small", "a.jpg", "--against", "input"]),
    "benchmark": (bytes, ["bench", "small", "--against", "input"]),
}


@pytest.mark.parametrize("reader", READERS)
def test_json_depth(reader, refusal, saved, tmp_path):
    saved(finder("tensors", 8, outputs=[1]), "small")
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg")
    wrap, command = READERS[reader]
    for depth in (64, 65):
        saved(wrap(b'{"\\"[":' * depth + b"1" + b"}" * depth))
        assert ("limit of 64 levels" in refusal(*command)) == (depth > 64)


def test_an_endless_calibration(refusal):
    command = ["measure", "crayfish", "a.jpg", "--threshold", "--scale", "/dev/stdin"]
    assert "limit of 1 MiB" in refusal(*command, input=b"[" + b"1," * 2**20)


def test_a_fit_of_too_many_values(refusal, saved):
    assert "limit of 6000000 values" in refusal("predict", saved(b"[" + b"{}," * 2**21), "-")


def test_an_earlier_benchmark(refusal, saved):
    command = ["bench", "--layer", "conv,8x8x8", "--against"]
    assert "limit of 600000 values" in refusal(*command, saved(b"[" + b"{}," * 2**18))
    assert "limit of 16 M" in refusal(*command, "/dev/zero")


def test_a_records_header(refusal, saved, tmp_path):
    saved(finder("tensors", 8, outputs=[1]), "small")
    with (tmp_path / saved(struct.pack("<Q", 96 * 2**20 + 1) + b"{")).open("ab") as file:
        file.truncate(97 * 2**20)
    assert "limit of 96 MiB" in refusal(*READERS["record"][1])


@pytest.mark.parametrize("shape", [(2**14, 2**14 + 1), (1,) * 7], ids=["values", "dimensions"])
def test_an_array(shape, refusal, saved):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": shape}).encode().ljust(118)
    array = saved(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header, "x.npy")
    message = refusal("audit", saved(model(PIXEL)), array)
    assert "limit of 2^28 values in 6 dimensions" in message


def test_a_table_of_tanks(refusal, saved, demo_model):
    tanks = saved(b"name,x,y,z\n" + b"".join(b"t%d,0,0,0\n" % i for i in range(10_001)))
    models = demo_model.with_name("rendered-lobster")
    watch = ["watch", "lobster", "--db", "room.db", "--model", models, "--capture", "false"]
    assert "1 to 10000 tanks" in refusal(*watch, "--tanks", tanks, "--rounds", "1")


FIT = ["--target", "weight", "-o", "fit.json"]


@pytest.mark.parametrize("row", [b"1,2\r", b"1," + b"2" * 52 + b"\n"], ids=["short", "110 MB"])
def test_table_rows(row, refusal, saved):
    assert "limit of 2000000 lines" in refusal("fit", saved(row * 2_000_001), *FIT)


def test_a_table_in_a_pipe(refusal):
    assert "limit of 2000000 lines" in refusal("fit", "-", *FIT, input=b"1,2\r\n" * 2_000_001)
    with Path("/dev/zero").open("rb") as endless:
        assert "limit of 64 MB for a pipe" in refusal("fit", "-", *FIT, stdin=endless)


def test_all_of_a_spreadsheets_empty_rows_pass(cli, saved, tmp_path):
    rows = b"".join(b"%d,%d\r\n" % (i, i * i) for i in range(1, 21))
    table = saved(b"length,weight\r\n" + rows + b",\r\n" * (2**20 - 21))
    cli("fit", table, *FIT, "--method", "linear", cwd=tmp_path)


def test_pixels(refusal, saved):
    chunks = [b"IHDR" + struct.pack(">II5B", 20000, 12501, 8, 2, 0, 0, 0), b"IDAT", b"IEND"]
    png = b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
    measure = ["measure", "crayfish", "--threshold"]
    assert "limit of 250 megapixels" in refusal(*measure, saved(png, "a.png"))
    assert "limit of 250 megapixels" in refusal(*measure, "-", input=b"YUV4MPEG2 W20000 H12501\n")
