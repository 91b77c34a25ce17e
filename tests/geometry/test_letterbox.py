import numpy as np
import pytest
from ultralytics.data.augment import LetterBox

BYTES = np.tile(np.arange(256, dtype=np.float32), (3, 1))


def noise(width, height):
    return np.random.default_rng(width + height).integers(0, 256, (height, width, 3), np.uint8)


def expected(photo, canvas, stride):
    return LetterBox(canvas[::-1], auto=stride > 0, stride=stride)(image=photo)


@pytest.mark.parametrize("stride", [0, 32])
@pytest.mark.parametrize(
    "size",
    [
        (4000, 3000),
        (3024, 4032),
        (1440, 1080),
        (1280, 960),  # OpenCV halves by another route
        (1280, 5),  # a height of 2.5 rounds to even
        (640, 640),
        (641, 479),
        (1, 1),
        (1, 3000),
        (3000, 1),
    ],
)
def test_equals_ultralytics(geometry, size, stride):
    photo = noise(*size)
    found = geometry.letterbox(photo, (640, 640), stride, BYTES, threads=2)
    np.testing.assert_array_equal(found, expected(photo, (640, 640), stride))


def test_odd_sizes_up_and_down(geometry):
    rng = np.random.default_rng(1)
    for _ in range(400):
        photo, canvas = noise(*rng.integers(1, 400, 2)), rng.integers(1, 300, 2).tolist()
        stride = int(rng.choice([0, 8, 32]))
        found = geometry.letterbox(photo, canvas, stride, BYTES)
        np.testing.assert_array_equal(found, expected(photo, canvas, stride))


def test_levels_follow_the_output_channel_in_a_strided_photo(geometry):
    photo = noise(300, 100)[:, :211]
    levels = np.random.default_rng(2).random((3, 256), np.float32)
    found = geometry.letterbox(photo, (96, 96), 0, levels, bgr=True)
    swapped = expected(photo, (96, 96), 0)[..., ::-1]
    np.testing.assert_array_equal(found, levels[np.arange(3), swapped])
