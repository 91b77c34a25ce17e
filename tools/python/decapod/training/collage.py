"""Crowded training views for a segmenter: a part of a photo, or a made-up ground, with animals
from other photos pasted on it. Few pixels are then spent on bare table."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from decapod.labels.data import Animal, Points, fill
from decapod.training import augment
from decapod.training.augment import Matrix, Random, Scene

STRETCH = 1.35  # either way; the starter's photos were squeezed into squares
SHORTEST = 32.0  # pixels, of a pasted animal; the longest spans the view
MOST_ENLARGED = 2.5
CLOSE = math.inf  # the zoom at which one animal spans the view
FULL = 0.3  # the share of a view under animals from which none is added


def _log_uniform(rng: Random, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _linear(rng: Random, zoom: float, angle: float) -> Points:
    """Stretches, perhaps mirrors, and turns."""
    stretch = math.sqrt(_log_uniform(rng, 1 / STRETCH, STRETCH))
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    return zoom * turn * (stretch * rng.choice((-1, 1)), 1 / stretch)


def _carrying(linear: Points, source: Points, target: Points) -> Matrix:
    return augment.affine(linear, target - linear @ source)


def _any_animal(scene: Scene, rng: Random) -> Animal:
    return scene.animals[int(rng.integers(len(scene.animals)))]


def _middle(animal: Animal) -> Points:
    return (animal.box[:2] + animal.box[2:]) / 2


def _length(animal: Animal) -> float:
    return float(np.linalg.norm(animal.box[2:] - animal.box[:2]))


def _colour(rng: Random) -> Points:
    """From black to white, and more often dull than vivid."""
    return rng.uniform(-20, 275) + rng.normal(0, 70 * rng.random() ** 2, 3)


def _part(scene: Scene, size: Sequence[int], zoom: float, rng: Random) -> Scene:
    """Round one of its animals, which at most spans it, and not far over the photo's edge."""
    whole, sides = np.array(scene.pixels.shape[1::-1]), np.array(size[::-1])
    middle, zoom = whole / 2, min(zoom * _log_uniform(rng, 0.75, 1.45), MOST_ENLARGED)
    if scene.animals:
        animal = _any_animal(scene, rng)
        middle = _middle(animal)
        zoom = min(zoom, rng.uniform(0.7, 1.25) * min(size) / _length(animal))
    room = (whole - 0.9 * sides / zoom).clip(0) / 2
    middle = (middle + rng.normal(0, 0.07, 2) * sides / zoom).clip(
        whole / 2 - room, whole / 2 + room
    )
    angle = math.pi / 2 * (rng.integers(4) + rng.uniform(-0.5, 0.5) * (rng.random() < 0.6))
    matrix = _carrying(_linear(rng, zoom, angle), middle, sides / 2)
    return augment.warp(scene, matrix, size, int(rng.choice((114, int(rng.integers(256))))))


def _texture(size: Sequence[int], rng: Random) -> NDArray[np.uint8]:
    """A colour, under uneven light and with some grain."""
    pixels: Any = _colour(rng).astype(np.float32)
    for cells in (np.full(2, 3), rng.integers(4, 120, 2)):
        noise = rng.standard_normal(cells, np.float32) * 25 * rng.random() ** 2
        pixels = pixels + cv2.resize(noise, size[::-1], interpolation=cv2.INTER_CUBIC)[..., None]
    return pixels.clip(0, 255).astype(np.uint8)


def _lay(canvas: Any, pixels: Any, cover: Any, rng: Random) -> None:
    """With a soft edge and a shadow."""
    alpha = cv2.GaussianBlur(cover.astype(np.float32), (3, 3), rng.uniform(0.4, 1.0))
    shadow = np.roll(cv2.blur(alpha, (7, 7)), rng.integers(-3, 4, 2), (0, 1))
    ground = canvas * (1 - rng.uniform(0, 0.5) * shadow)[..., None]
    canvas[:] = cv2.blendLinear(pixels, ground.astype(np.uint8), alpha, 1 - alpha)


def _add_clutter(canvas: Any, rng: Random) -> None:
    """A coin, a pen or a ruler, laid as animals are, so that a pasted edge tells nothing."""
    side = int(_log_uniform(rng, 0.12, 0.7) * min(canvas.shape[:2]))
    top, left = (rng.integers(whole - side) for whole in canvas.shape[:2])
    cover, pixels = np.zeros((side, side), np.uint8), _texture((side, side), rng)
    shape = (
        (side / 2, side / 2),
        (0.7 * side, side * _log_uniform(rng, 0.05, 0.7)),
        rng.uniform(0, 180),
    )
    if rng.random() < 0.5:
        cv2.ellipse(cover, shape, (1,), -1)
    else:
        cv2.fillConvexPoly(cover, cv2.boxPoints(shape).astype(np.int32), (1,))
    if rng.random() < 0.4:
        pixels[:, :: rng.integers(3, 12)] = _colour(rng).clip(0, 255)
    _lay(canvas[top : top + side, left : left + side], pixels, cover, rng)


class Collage:
    """`owners` has, for each pixel, 0 or one more than the index of the animal that shows there."""

    def __init__(self, scene: Scene) -> None:
        self.pixels, self.classes = scene.pixels, [x.class_index for x in scene.animals]
        self.owners = np.zeros(self.pixels.shape[:2], np.int16)
        sides = self.owners.shape[::-1] * 2
        for number, animal in enumerate(scene.animals, 1):
            left, top, right, bottom = np.add(animal.box, (0, 0, 1, 1)).clip(0, sides).astype(int)
            if (window := self.owners[top:bottom, left:right]).size:
                window[fill([x - (left, top) for x in animal.polygons], window.shape)] = number

    def paste(self, donor: Scene, length: float, rng: Random) -> None:
        """One of its animals; or a row of copies that touch, as animals are often laid out."""
        animal = _any_animal(donor, rng)
        length = min(length, MOST_ENLARGED * _length(animal))
        linear = _linear(rng, length / _length(animal), rng.uniform(0, 2 * math.pi))
        outline = np.concatenate(animal.polygons) @ linear.T
        low, high = outline.min(0) - 6, outline.max(0) + 6
        width, height = sides = np.ceil(high - low).astype(int)
        alone = dataclasses.replace(donor, animals=[animal])
        patch = augment.warp(alone, augment.affine(linear, -low), (height, width), smooth=True)
        cover = fill(patch.animals[0].polygons, (height, width))
        if (room := self.owners.shape[::-1] - sides).min() <= 0 or not cover.any():
            return
        across = np.linalg.eigh(np.cov(outline.T))[1][:, 0]
        step, place = across * 1.5 * cover.sum() / length, rng.uniform(0, room)
        for _ in range(rng.choice((1, 1, 2, 3, 4))):
            left, top = place.astype(int)
            window = np.s_[top : top + height, left : left + width]
            if min(*place, *(room - place)) < 0 or self._would_hide(window, cover):
                break
            lit = cv2.convertScaleAbs(patch.pixels, alpha=rng.uniform(0.8, 1.2))
            _lay(self.pixels[window], lit, cover, rng)
            self.classes.append(animal.class_index)
            self.owners[window][cover] = len(self.classes)
            place += step * rng.uniform(0.85, 1.3) + rng.normal(0, 0.04 * length, 2)

    def _would_hide(self, window: Any, cover: NDArray[np.bool_]) -> bool:
        return bool((self.owners[window][cover] > 0).mean() > 0.25)


def collage(
    scene: Scene,
    donors: Sequence[Scene],
    size: Sequence[int],
    zoom: float,
    bare: float,
    rng: Random,
) -> Collage:
    """Each donor may give an animal. `bare` is the chance of a made-up ground."""
    is_bare = rng.random() < bare
    made = Collage(Scene(_texture(size, rng)) if is_bare else _part(scene, size, zoom, rng))
    if is_bare or rng.random() < 0.25:
        cluttered = made.pixels.copy()
        for _ in range(rng.integers(1, 5)):
            _add_clutter(cluttered, rng)
        np.copyto(made.pixels, cluttered, where=(made.owners == 0)[..., None])
    if is_bare and zoom == CLOSE and scene.animals:
        made.paste(scene, rng.uniform(0.7, 1.1) * min(size), rng)
    for donor in donors:
        if np.count_nonzero(made.owners) < FULL * made.owners.size:
            made.paste(donor, _log_uniform(rng, SHORTEST, 0.8 * min(size)), rng)
    return made
