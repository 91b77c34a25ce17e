"""Photos as people have them: in any format, turned any way, in any folder, and on a pipe."""

import csv
import io
import resource
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from ..geometry.files import chunk, jpeg_claiming, oriented, png_claiming

# What a camera stores, for each orientation to stand it upright again.
STORED = {
    1: lambda pixels: pixels,
    2: lambda pixels: pixels[:, ::-1],
    3: lambda pixels: pixels[::-1, ::-1],
    4: lambda pixels: pixels[::-1],
    5: lambda pixels: pixels.swapaxes(0, 1),
    6: lambda pixels: np.rot90(pixels),
    7: lambda pixels: pixels[::-1, ::-1].swapaxes(0, 1),
    8: lambda pixels: np.rot90(pixels, -1),
}
ADAM7 = ((0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2))
ADAM7 += ((0, 1, 1, 2),)


def rows(done):
    return list(csv.DictReader(io.StringIO(done.stdout)))


def interlaced(pixels):
    lines = (b"\0" + line.tobytes() for x, y, dx, dy in ADAM7 for line in pixels[y::dy, x::dx])
    header = struct.pack(">II5B", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 1)
    chunks = (b"IHDR", header), (b"IDAT", zlib.compress(b"".join(lines), 1)), (b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + b"".join(chunk(*each) for each in chunks)


@pytest.fixture(scope="module")
def photo(rendered):
    return rendered / "images" / "rendered-3-000.jpg"


@pytest.fixture(scope="module")
def one_scene(photo, tmp_path_factory):
    """Its colours fit a palette, so every PNG but the grey ones holds the same pixels."""
    folder = tmp_path_factory.mktemp("scene")
    palette = Image.open(photo).quantize(method=Image.Quantize.FASTOCTREE)
    scene, grey = palette.convert("RGB"), palette.convert("L")
    pixels, fast = np.asarray(scene), {"compress_level": 0}
    for orientation, store in STORED.items():
        turned, exif = Image.fromarray(store(pixels)), oriented(orientation)
        turned.save(folder / f"{orientation}.png", exif=exif, **fast)
        turned.save(folder / f"{orientation}.jpg", exif=exif, quality=95)
    palette.save(folder / "palette.png", **fast)
    Image.merge("RGBA", (*scene.split(), grey)).save(folder / "alpha.png", **fast)
    cv2.imwrite(folder / "deep.png", pixels[..., ::-1] * np.uint16(257))
    (folder / "interlaced.png").write_bytes(interlaced(pixels))
    scene.save(folder / "progressive.jpg", progressive=True, quality=95)
    scene.convert("CMYK").save(folder / "cmyk.jpg", quality=95)
    for mode in ("L", "LA", "RGB"):
        grey.convert(mode).save(folder / f"grey-{mode}.png", **fast)
    grey.save(folder / "grey.jpg", quality=95)
    return folder


@pytest.mark.parametrize("network", [False, True])
def test_one_scene_measures_the_same_in_every_format(cli, demo_model, one_scene, network):
    route = ["--model", demo_model, "--threads", 1] if network else ["--threshold"]
    table = rows(cli("measure", "crayfish", ".", *route, cwd=one_scene))
    found = {row.pop("image").removeprefix("./"): row for row in table}
    assert len(found) == len(table) == 26
    assert found["progressive.jpg"] == found["1.jpg"]
    for name, row in found.items():
        if network and "grey" in name:  # this small network knows its crayfish by their colour
            continue
        plain = found["grey-RGB.png" if "grey" in name else "1.png"]
        if name.endswith(".png"):
            assert row == plain, name
        for column in ("area_px", "length_px", "width_px"):  # JPEG loses a little
            assert float(row[column]) == pytest.approx(float(plain[column]), rel=0.02), name


def test_a_folder_of_all_sorts(cli, tmp_path):
    photos = [
        "10.jpg",
        "2.JPG",
        "Tank 2/a, b.Jpeg",
        "Tank 2/день 1/虾.PNG",
        "png.jpg",
        "ก้าม 🦐.png",
    ]
    others = ["notes.txt", "Thumbs.db", "._10.jpg", ".trash/old.jpg", "Tank 2/clip.mov", "jpg"]
    for name in reversed(photos + others):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (64, 48)).save(tmp_path / name, "PNG" if "png" in name else "JPEG")
    (tmp_path / "empty.jpg").mkdir()
    (tmp_path / "Tank 2/back").symlink_to(tmp_path)
    found = rows(cli("measure", "crayfish", tmp_path, "--threshold"))
    assert [row["image"] for row in found] == [f"{tmp_path}/{name}" for name in photos]
    assert {row["status"] for row in found} == {"empty"}


def test_where_one_photo_is_wanted_standard_input_gives_its_first_frame(
    cli, demo_model, photo, tmp_path
):
    def run(data, status=0):
        (tmp_path / "piped").write_bytes(data)
        with (tmp_path / "piped").open("rb") as pipe:
            return cli("run", demo_model, "-", *raw, stdin=pipe, status=status)

    data, raw = photo.read_bytes(), ["--threads", 1, "--tensors", out := tmp_path / "out"]
    cli("run", demo_model, photo, *raw)
    expected = out.read_bytes()
    run(b"YUV4MPEG2 W64 H48 Cmono\nFRAME\n" + bytes(3072))
    assert out.read_bytes() != expected
    run(data + data[:999])
    assert out.read_bytes() == expected
    assert "standard input: the frame is damaged or cut short" in run(data[:-9], 2).stderr
    assert "standard input: HEIC is not supported" in run(b"\0\0\0\x18ftypheic", 2).stderr
    assert "standard input: it ended before the first frame" in run(b"", 2).stderr


def test_a_photo_past_the_limit_is_refused_within_100_mb(cli, tmp_path):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (100_000_000,) * 2)

    for name, claiming in (("a.jpg", jpeg_claiming), ("b.png", png_claiming)):
        with (tmp_path / name).open("wb") as file:
            file.write(claiming(20000, 15000))
            file.truncate(900 << 20)
    options = ["--threshold", "--threads", 1]
    done = cli("measure", "crayfish", tmp_path, *options, status=1, preexec_fn=cap)
    assert ["limit of 250 megapixels" in row["reason"] for row in rows(done)] == [True, True]


@pytest.mark.slow
def test_a_phones_200_megapixels(cli, tmp_path):
    photo = Image.new("RGB", (16320, 12240), (220, 220, 215))
    ImageDraw.Draw(photo).ellipse((4000, 5000, 12000, 7400), (90, 50, 40))
    photo.save(tmp_path / "a.jpg", exif=oriented(6))
    (row,) = rows(cli("measure", "crayfish", tmp_path, "--threshold"))
    assert (row["status"], row["image_width"], row["image_height"]) == ("ok", "12240", "16320")
    assert float(row["area_px"]) == pytest.approx(np.pi * 4000 * 1200, rel=0.01)
