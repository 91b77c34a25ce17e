import io
import os
import struct
import zlib

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from .library import RefusedError

ORIENTATION = 0x112
REFUSED_JPEGS = {
    "arithmetic": "arithmetic",
    "lossless": "lossless",
    "ls/": "JPEG-LS",
    "x12_": "12-bit",
    "dnl": "DNL",
}
ENCODINGS = {
    "png": {"format": "PNG"},
    "baseline": {"format": "JPEG"},
    "progressive": {"format": "JPEG", "progressive": True},
    "restarts": {"format": "JPEG", "restart_marker_rows": 1},
}


def encoded(**options):
    coarse = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)
    file = io.BytesIO()
    Image.fromarray(cv2.resize(coarse, (131, 70))).save(file, **options)
    return file.getvalue()


def by_pillow(source):
    with Image.open(source) as image:
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB")).astype(int)


def test_every_png_equals_opencv(geometry, shared):
    paths = sorted(shared("format-png").glob("*.png"))
    assert len(paths) > 150
    for path in paths:
        np.testing.assert_array_equal(geometry.load(path), cv2.imread(path)[..., ::-1], path.name)


def test_every_jpeg_matches_pillow_or_is_refused_by_name(geometry, shared):
    paths = sorted(shared("format-jpeg").glob("*/*.jpg"))
    assert len(paths) > 130
    for path in paths:
        name = f"{path.parent.name}/{path.name}"
        cause = next((cause for key, cause in REFUSED_JPEGS.items() if key in name), None)
        if cause:
            with pytest.raises(RefusedError, match=f"{path.name}: .*{cause}.*export it"):
                geometry.load(path)
        else:
            difference = abs(geometry.load(path) - by_pillow(path))
            if "2x2_2x1_1x2" in name:  # stb_image interpolates this column's colour differently
                difference[:, -2] //= 8
            assert difference.max() <= 3, name


@pytest.mark.parametrize("orientation", range(1, 9))
def test_real_photos_stand_upright(geometry, shared, orientation):
    path = shared("format-exif") / f"Landscape_{orientation}.jpg"
    assert abs(geometry.load(path) - by_pillow(path)).mean() < 0.2


@pytest.mark.parametrize("orientation", range(10))
@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize(("kind", "tolerance"), [("PNG", 0), ("JPEG", 3)])
def test_orientations(geometry, orientation, endian, kind, tolerance):
    exif = Image.Exif()
    exif.endian = endian
    exif[ORIENTATION] = orientation
    data = encoded(format=kind, exif=exif, subsampling=0)
    assert abs(geometry.decode(data) - by_pillow(io.BytesIO(data))).max() <= tolerance


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_truncation_is_an_error(geometry, encoding):
    data = encoded(**ENCODINGS[encoding])
    for size in range(8, len(data)):
        for padding in (b"", bytes(100)):
            with pytest.raises(RefusedError, match=r"cut short|damaged"):
                geometry.decode(data[:size] + padding)


@pytest.mark.parametrize("encoding", ["baseline", "restarts"])
def test_an_end_marker_does_not_hide_truncation(geometry, encoding):
    data = encoded(**ENCODINGS[encoding])
    for size in range(data.index(b"\xff\xda"), len(data) - 20):
        with pytest.raises(RefusedError, match=r"cut short|damaged"):
            geometry.decode(data[:size] + b"\xff\xd9")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_trailing_bytes_are_harmless(geometry, encoding):
    data = encoded(**ENCODINGS[encoding])
    for tail in (bytes(9), data[:500], np.random.default_rng(1).bytes(5000)):
        np.testing.assert_array_equal(geometry.decode(data + tail), geometry.decode(data))


def test_a_flipped_bit_in_a_png_is_an_error(geometry):
    data = bytearray(encoded(format="PNG", compress_level=0))
    data[5000] ^= 1
    with pytest.raises(RefusedError, match="checksum"):
        geometry.decode(data)


def png_claiming(width, height):
    data = bytearray(encoded(format="PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return data


def test_the_pixel_limit(geometry):
    jpeg = bytearray(encoded(format="JPEG"))
    struct.pack_into(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5, 16000, 16000)
    for data in (jpeg, png_claiming(16000, 16000), png_claiming(1 << 16, 1 << 16)):
        with pytest.raises(RefusedError, match="limit of 250 megapixels"):
            geometry.decode(data)
    with pytest.raises(RefusedError, match="cannot be decoded"):  # within it, but data is missing
        geometry.decode(png_claiming(16320, 12240))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC is not supported; export"),
        (b"II*\0\x10\0\0\0CR\2\0", "RAW is not supported; export"),
        (encoded(format="WEBP"), "WebP"),
        (encoded(format="GIF"), "GIF"),
        (b"image,weight\n", "not a PNG or JPEG"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_files_are_named(geometry, tmp_path, data, cause):
    (tmp_path / "photo.jpg").write_bytes(data)
    with pytest.raises(RefusedError, match=f"photo.jpg: .*{cause}"):
        geometry.load(tmp_path / "photo.jpg")


def test_large_files(geometry, tmp_path):
    path, data = tmp_path / "large.jpg", encoded(format="JPEG")
    comments = (b"\xff\xfe\xff\xff" + bytes(0xFFFD)) * 300
    path.write_bytes(data[:2] + comments + data[2:])
    np.testing.assert_array_equal(geometry.load(path), geometry.decode(data))
    os.truncate(path, 2 << 30)
    with pytest.raises(RefusedError, match="limit of 1024 MiB"):
        geometry.load(path)


def test_what_is_no_file(geometry, tmp_path):
    os.mkfifo(tmp_path / "pipe.png")
    for path in (tmp_path, tmp_path / "pipe.png", tmp_path / "absent.png"):
        with pytest.raises(RefusedError, match=f"{path.name}: (not an ordinary|No such) file"):
            geometry.load(path)
