"""Shapes as fine polygons, with their true features and their masks."""

import cv2
import numpy as np


def arc(centre, radius, start, end, count=200):
    angles = np.radians(np.linspace(start, end, count))
    return np.asarray(centre) + radius * np.column_stack([np.cos(angles), np.sin(angles)])


def ellipse(length, width):
    return arc((0, 0), 1, 0, 360, 1001)[:-1] * (length / 2, width / 2)


def rectangle(length, width):
    return np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * (length / 2, width / 2)


def capsule(length, width):
    end = arc(((length - width) / 2, 0), width / 2, -90, 90)
    return np.vstack([end, -end])


def letter_c(length, width):
    """Two thirds of a ring, cut square."""
    return np.vstack([arc((0, 0), length / 2, 60, 300), arc((0, 0), length / 2 - width, 300, 60)])


def crayfish(length, width, curl=0.9):
    """A blunt head, a waist and a tail fan, along a bent spine."""
    t = (1 - np.cos(np.linspace(0, np.pi, 400))) / 2
    bulges = (
        0.45 + 0.6 * np.exp(-(((t - 0.3) / 0.22) ** 2)) + 0.5 * np.exp(-(((t - 0.93) / 0.1) ** 2))
    )
    half = width / 2 * bulges * np.sqrt(np.clip(1 - (2 * t - 1) ** 8, 0, 1))
    angles = (t - 0.5) * curl
    outward = np.column_stack([np.sin(angles), -np.cos(angles)])
    radius = length / curl
    sides = [outward * (radius + sign * half)[:, None] + (0, radius) for sign in (1, -1)]
    return np.vstack([sides[0], sides[1][-2:0:-1]])


def placed(polygon, degrees, centre):
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return polygon @ np.array([[cos, sin], [-sin, cos]]) + centre


def mask_of(polygon, width, height):
    """The pixels whose centres the polygon holds."""
    a, b = polygon, np.roll(polygon, -1, axis=0)
    first, last = (
        np.clip(np.ceil(f(a, b)[:, 1] - 0.5), 0, height) for f in (np.minimum, np.maximum)
    )
    counts = (last - first).astype(int)
    edges = np.repeat(np.arange(len(a)), counts)
    rows = (first - np.cumsum(counts) + counts).astype(int)[edges] + np.arange(len(edges))
    a, b = a[edges], b[edges]
    x = a[:, 0] + (b - a)[:, 0] * (rows + 0.5 - a[:, 1]) / (b - a)[:, 1]
    crossings = np.zeros((height, width + 1), np.uint8)
    np.add.at(crossings, (rows, np.clip(np.ceil(x - 0.5), 0, width).astype(int)), 1)
    return np.bitwise_xor.accumulate(crossings & 1, axis=1)[:, :width].astype(bool)


def masks_at(polygon, angles, rng):
    """The shape at each angle, anywhere on the pixel grid."""
    for degrees in angles:
        turned = placed(polygon, degrees, (0, 0))
        turned += 3 + rng.random(2) - turned.min(axis=0)
        yield mask_of(turned, *(turned.max(axis=0) + 3).astype(int))


def true_features(polygon):
    points = polygon.astype(np.float32)
    area, perimeter = cv2.contourArea(points), cv2.arcLength(points, True)
    width, length = sorted(cv2.minAreaRect(points)[1])
    compactness, diameter = 4 * np.pi * area / perimeter**2, np.sqrt(4 * area / np.pi)
    return np.array([area, perimeter, length, width, length / width, compactness, diameter])
