"""Run as a module, with the library's path, this prints the table of errors in docs/geometry.md."""

import sys

import numpy as np
import pytest

from .library import Geometry
from .shapes import capsule, crayfish, ellipse, letter_c, masks_at, rectangle, true_features

# Angles at which the pixel grid says least about a straight side, and their neighbours.
AWKWARD = [base + offset for base in (0, 18.435, 26.565, 45, 90) for offset in (0, 0.1, 0.3, 1)]

ALWAYS = [
    (ellipse, 100, 100),
    (ellipse, 100, 90),
    (ellipse, 100, 40),
    (ellipse, 200, 50),
    (letter_c, 100, 20),
    (crayfish, 200, 50),
    (crayfish, 1200, 300),
    (rectangle, 400, 200),
    (capsule, 400, 140),
]
MOSTLY = [
    (ellipse, 100, 20),
    (crayfish, 100, 25),
    (rectangle, 100, 20),
    (rectangle, 200, 40),
    (capsule, 100, 20),
    (capsule, 200, 40),
]


def errors(geometry, case, angles):
    """The worst of the seven features' errors at each angle, in percent."""
    polygon = case[0](*case[1:])
    found = [geometry.measure(mask) for mask in masks_at(polygon, angles, np.random.default_rng(1))]
    return 100 * abs(np.array(found) / true_features(polygon) - 1).max(axis=1)


def any_angles(count):
    return np.random.default_rng(2).uniform(0, 360, count)


def name(case):
    return f"{case[0].__name__} {case[1]} x {case[2]}"


@pytest.mark.parametrize("case", ALWAYS, ids=name)
def test_within_one_percent_at_every_angle(geometry, case):
    assert errors(geometry, case, [*AWKWARD, *any_angles(30)]).max() < 1


@pytest.mark.parametrize("case", MOSTLY, ids=name)
def test_slim_shapes_are_within_one_percent_where_the_grid_allows(geometry, case):
    found = errors(geometry, case, any_angles(150))
    assert np.mean(found < 1) > 0.9
    assert found.max() < 100 / case[2]  # one pixel of the width


def test_tied_rectangles_do_not_take_turns(geometry):
    """A right triangle's rectangles along its legs and along its hypotenuse have the same area."""
    triangle = np.array([(0, 0), (400, 0), (0, 300)], float)
    for mask in masks_at(triangle, any_angles(40), np.random.default_rng(3)):
        assert geometry.measure(mask)[2:4] == pytest.approx([500, 240], rel=0.01)


if __name__ == "__main__":
    for case in ALWAYS + MOSTLY:
        found = errors(Geometry(sys.argv[1]), case, [*AWKWARD, *any_angles(980)])
        share = 100 * np.mean(found < 1)
        print(f"| {name(case)} | {np.median(found):.2f} | {found.max():.2f} | {share:.1f} |")
