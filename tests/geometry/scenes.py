"""Photos of trays, painted from polygons so that the truth is known."""

import cv2
import numpy as np

from .shapes import arc, capsule, crayfish, mask_of, placed, rectangle

SAMPLES = 4  # a side, for each pixel


class Scene:
    """Positions are those of a photo 960 x 720, whatever the scale."""

    def __init__(self, ground=220, scale=1.0):
        self.scale = scale
        self.pixels = np.empty((round(720 * scale), round(960 * scale), 3), np.float32)
        self.pixels[:] = ground

    def paint(self, polygon, colour):
        polygon = polygon * self.scale
        limit = self.pixels.shape[1::-1]
        left, top = np.clip(polygon.min(axis=0).astype(int), 0, limit)
        right, bottom = np.clip(polygon.max(axis=0).astype(int) + 1, 0, limit)
        if right > left and bottom > top:
            size = np.array([right - left, bottom - top])
            fine = mask_of((polygon - (left, top)) * SAMPLES, *size * SAMPLES)
            cover = cv2.resize(fine.astype(np.float32), size, interpolation=cv2.INTER_AREA)
            window = self.pixels[top:bottom, left:right]
            window += cover[..., None] * (np.float32(colour) - window)
        return self

    def line(self, start, end, width, colour):
        (dx, dy), middle = np.subtract(end, start), np.add(start, end) / 2
        stroke = capsule(np.hypot(dx, dy) + width, width)
        return self.paint(placed(stroke, np.degrees(np.arctan2(dy, dx)), middle), colour)

    def animal(self, centre, degrees, colour=60, size=1.0, antenna=170):
        """Paints a body with legs and antennae, and returns the body's polygon."""
        limbs = [((-130, 13), (-130 - antenna, 13 + side * antenna / 3), 2.5) for side in (-1, 1)]
        for x in (-90, -60, -30):
            limbs += [((x, 3), (1.3 * x + 15, side * 95), 7) for side in (-1, 1)]
        for *ends, width in limbs:
            self.line(*placed(np.array(ends) * size, degrees, centre), width * size, colour)
        body = placed(crayfish(280, 76, curl=0.5) * size, degrees, centre)
        self.paint(body, colour)
        return body

    def card(self, outline, centre, degrees, colour, ink):
        """Something man-made, with ticks along one side and a row of marks if there is ink."""
        self.paint(placed(outline, degrees, centre), colour)
        right, bottom = outline.max(axis=0)
        for i, x in enumerate(np.arange(10 - right, right - 10, 8) if ink is not None else []):
            tick = rectangle(2, 10 if i % 5 else 18) + np.array((x, 5 - bottom))
            self.paint(placed(tick, degrees, centre), ink)
            if i % 5 == 2:
                figure = np.vstack([arc((x, 6), 8, 0, 270), arc((x, 6), 5, 270, 0)])
                self.paint(placed(figure, degrees, centre), ink)
        return self

    def photo(self, noise=3, gradient=0.0, vignette=0.0, seed=0):
        height, width = self.pixels.shape[:2]
        x, y = np.linspace(-1, 1, width)[None], np.linspace(-1, 1, height)[:, None]
        light = (1 - gradient * (x + 1) / 2) * (1 - vignette * (x * x + y * y) / 2)
        grain = np.random.default_rng(seed).standard_normal((height, width, 1), np.float32)
        lit = self.pixels * light[..., None].astype(np.float32) + noise * grain
        return np.clip(lit + 0.5, 0, 255).astype(np.uint8)

    def overlap(self, blob, polygon):
        truth = mask_of(polygon * self.scale, *self.pixels.shape[1::-1])
        return (blob.mask & truth).sum() / (blob.mask | truth).sum()
