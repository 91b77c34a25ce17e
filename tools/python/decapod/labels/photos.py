"""Decodes photos and their depth maps."""

import re
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from decapod.labels.data import Example, LabelError
from decapod.labels.listing import DEPTH_FOLDER, DEPTH_SUFFIXES

SATURATED = 65535  # what a camera writes for a depth beyond its range
SIDEWAYS = (5, 6, 7, 8)  # EXIF orientations
Image.MAX_IMAGE_PIXELS = 250_000_000  # Pillow's own limit refuses a phone's 200 megapixels


def _depth_of(photo: Path) -> Path | None:
    stems = [photo.parent / (photo.stem + suffix) for suffix in DEPTH_SUFFIXES]
    twin = re.sub("(?i)colou?r|rgb", "depth", photo.stem)
    stems += [photo.parent / twin] if twin != photo.stem else []
    stems += [x / DEPTH_FOLDER / stem for x in photo.parents[:2] for stem in (photo.stem, twin)]
    places = [Path(f"{stem}{ending}") for stem in stems for ending in (".npy", ".png")]
    return next((path for path in (*places, photo.with_suffix(".npy")) if path.is_file()), None)


def example_of(photo: Path, source: Path, split: str = "") -> Example:
    """As yet without labels. Only the photo's header is read."""
    try:
        with Image.open(photo) as image:
            exif = image.getexif() if "exif" in image.info else {}
            sideways = exif.get(ExifTags.Base.Orientation) in SIDEWAYS
            size = image.size if sideways else image.size[::-1]
    except FileNotFoundError:
        raise LabelError(f"{source}: its photo {photo} is missing") from None
    # Ultralytics patches Pillow to import another decoder for whatever it cannot open.
    except (OSError, ImportError, Image.DecompressionBombError) as cause:
        raise LabelError(f"{photo}: it cannot be read as a photo ({cause})") from None
    return Example(photo, size, source, split, depth=_depth_of(photo))


def require_size(example: Example, height: int | None, width: int | None) -> None:
    if height and width and (height, width) != example.size:
        raise ValueError(
            f"it was drawn on {width}x{height} pixels, but {example.path.name} is "
            f"{example.size[1]}x{example.size[0]} when upright"
        )


def read_photo(example: Example) -> NDArray[np.uint8]:
    """Upright RGB."""
    pixels = cv2.imdecode(np.fromfile(example.path, np.uint8), cv2.IMREAD_COLOR_RGB)
    if pixels is None:
        raise LabelError(f"{example.path}: the photo is damaged")
    return np.asarray(pixels, np.uint8)


def read_depths(example: Example) -> NDArray[np.float32] | None:
    """In the file's own unit, with 0 where there is none."""
    if not (path := example.depth):
        return None
    try:
        stored = np.load(path) if path.suffix == ".npy" else np.asarray(Image.open(path))
    except (OSError, ValueError, EOFError) as cause:
        raise LabelError(f"{path}: it cannot be read as a depth map ({cause})") from None
    depths = stored.squeeze().astype(np.float32)
    if depths.shape != example.size:
        raise LabelError(f"{path}: its shape is {depths.shape}, but its photo's is {example.size}")
    return np.where((depths > 0) & (depths < np.inf) & (depths != SATURATED), depths, 0)
