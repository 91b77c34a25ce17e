import cv2
import numpy as np
import pytest

from .scenes import Scene
from .shapes import arc, capsule, crayfish, ellipse, mask_of, placed, rectangle, true_features

MIDDLE = (480, 360)


def rounded(length, width, radius):
    corners = rectangle(length - 2 * radius, width - 2 * radius)
    return np.vstack([arc(c, radius, 180 + 90 * i, 270 + 90 * i) for i, c in enumerate(corners)])


def sound(blobs):
    return [blob for blob in blobs if not blob.doubt]


def assert_finds(geometry, scene, *bodies, **lighting):
    blobs = geometry.find(scene.photo(**lighting))
    assert len(sound(blobs)) == len(bodies), [blob.doubt for blob in blobs]
    for blob, body in zip(sound(blobs), bodies, strict=True):
        assert scene.overlap(blob, body) > 0.97
    return blobs


def assert_never_wrong(geometry, scene, *bodies):
    blobs = geometry.find(scene.photo())
    assert blobs
    for blob in sound(blobs):
        assert max(scene.overlap(blob, body) for body in bodies) > 0.95


@pytest.mark.parametrize(
    ("ground", "colour"),
    [(230, 50), (25, 200), (128, 95), ((40, 130, 160), (190, 70, 50))],
    ids=["dark", "light", "dim", "same-grey"],
)
@pytest.mark.parametrize(
    "shape",
    [ellipse(560, 380), ellipse(300, 100), ellipse(400, 40), capsule(300, 60), crayfish(300, 75)],
    ids=["stout", "ellipse", "slim", "capsule", "crayfish"],
)
def test_plain_shapes_measure_within_one_percent(geometry, shape, ground, colour):
    for degrees in (7, 58, 110):
        photo = Scene(ground).paint(placed(shape, degrees, MIDDLE), colour).photo(noise=1)
        (blob,) = geometry.find(photo)
        assert blob.doubt is None
        assert geometry.measure(blob.mask) == pytest.approx(true_features(shape), rel=0.01)


@pytest.mark.parametrize("scale", [0.4, 1, 1.5, 4])
def test_limbs_go_at_any_resolution(geometry, scale):
    scene = Scene(scale=scale)
    body = scene.animal(MIDDLE, 25)
    (blob,) = assert_finds(geometry, scene, body)
    expected = true_features(body * scale)[:3]
    assert geometry.measure(blob.mask)[:3] == pytest.approx(expected, rel=0.02)


def test_antennae_may_leave_the_frame_but_not_the_body(geometry):
    for centre, degrees in [((200, 360), 0), (MIDDLE, 90), ((250, 250), 45)]:
        scene = Scene()
        assert_finds(geometry, scene, scene.animal(centre, degrees, antenna=700))
    for centre, degrees in [((120, 360), 0), ((835, 360), 0), ((480, 20), 0), ((60, 60), 45)]:
        scene = Scene()
        scene.animal(centre, degrees)
        assert "cut" in geometry.find(scene.photo())[0].doubt


def speckled(scene):
    rng = np.random.default_rng(4)
    for _ in range(40):
        speck = ellipse(*rng.uniform(2, 12, 2))
        scene.paint(placed(speck, rng.uniform(0, 180), rng.uniform(0, (960, 720))), 50)
    return scene


def tray_on(table, outline, degrees=0, centre=MIDDLE):
    return Scene(table).paint(placed(outline, degrees, centre), 220)


TRAYS = {
    "clean": (Scene, {"noise": 0}),
    "noisy": (Scene, {"noise": 15}),
    "vignetted": (Scene, {"vignette": 0.6}),
    "side-lit": (Scene, {"gradient": 0.6, "vignette": 0.2}),
    "speckled": (lambda: speckled(Scene()), {}),
    "rim": (lambda: tray_on(40, rectangle(920, 680)), {}),
    "table": (lambda: tray_on(60, rounded(640, 480, 40), 8), {"gradient": 0.3}),
    "table on one side": (lambda: tray_on(60, rectangle(960, 1500), 5, (650, 360)), {}),
    "table on two sides": (lambda: tray_on(60, rectangle(960, 720), 0, (640, 500)), {}),
    "dish": (lambda: tray_on(30, ellipse(660, 660)), {}),
    "rim alone": (
        lambda: (
            Scene()
            .paint(placed(rounded(820, 620, 50), 3, MIDDLE), 70)
            .paint(placed(rounded(800, 600, 40), 3, MIDDLE), 220)
        ),
        {},
    ),
}


@pytest.mark.parametrize("tray", TRAYS)
def test_a_tray_is_empty_until_an_animal_lies_on_it(geometry, tray):
    make, lighting = TRAYS[tray]
    scene = make()
    assert [blob.doubt for blob in geometry.find(scene.photo(**lighting))] == []
    assert_finds(geometry, scene, scene.animal(MIDDLE, 200, antenna=400), **lighting)


def test_an_animal_against_the_rim_is_doubted(geometry):
    scene = tray_on(60, rectangle(800, 600))
    scene.animal((200, 360), 180)
    assert "edge" in geometry.find(scene.photo())[0].doubt


CARDS = {
    "ruler": rectangle(420, 50),
    "worn ruler": rounded(420, 50, 8),
    "label": rounded(130, 70, 6),
    "plate": rectangle(270, 270),
    "tilted plate": np.array([(-90, -80), (90, -80), (105, 80), (-105, 80)], float),
    "coin": ellipse(90, 86),
}


@pytest.mark.parametrize(("colour", "ink"), [(20, None), (20, 150), (250, 20), (150, 20), (110, 0)])
@pytest.mark.parametrize("card", CARDS)
def test_what_is_man_made_is_never_an_animal(geometry, card, colour, ink):
    for degrees in (0, 37):
        scene = Scene(150).card(CARDS[card], (700, 360), degrees, colour, ink)
        assert_finds(geometry, scene)
        assert_finds(geometry, scene, scene.animal((230, 400), 80, colour=90))


def test_a_printed_ruler_with_round_ends(geometry):
    assert_finds(geometry, Scene().card(capsule(420, 50), MIDDLE, 20, 70, 230))


def test_writing_on_a_label_that_does_not_show(geometry):
    photo = Scene().photo()
    cv2.putText(photo, "Tank 17 C", (200, 400), cv2.FONT_HERSHEY_SIMPLEX, 3, (20, 20, 20), 12)
    blobs = geometry.find(photo)
    assert blobs
    assert not sound(blobs)


def test_a_ruler_under_an_antenna_does_not_spoil_the_threshold(geometry):
    scene = Scene().card(rectangle(600, 90), (200, 360), 90, 10, None)
    assert_finds(geometry, scene, scene.animal((520, 360), 0, colour=150))


@pytest.mark.parametrize(("plate", "colour"), [(250, 40), (90, 20), (30, 230)])
@pytest.mark.parametrize("side", [200, 330, 520])
@pytest.mark.parametrize("offset", [0, 130])
def test_a_plate_never_stands_in_for_the_animal_on_it(geometry, plate, colour, side, offset):
    scene = Scene(150).paint(placed(rectangle(side, side), 12, MIDDLE), plate)
    assert_never_wrong(geometry, scene, scene.animal((480 + offset, 360), 30, colour))


@pytest.mark.parametrize("degrees", [0, 40, 90])
def test_an_animal_on_a_ruler_is_doubted(geometry, degrees):
    scene = Scene().card(rectangle(520, 44), (480, 390), 0, 70, 220)
    assert_never_wrong(geometry, scene, scene.animal(MIDDLE, degrees))


def test_several_animals_come_largest_first(geometry):
    scene = Scene(140)
    small = scene.animal((200, 150), 170, 230, size=0.5)
    large = scene.animal((620, 480), 10, 30)
    medium = scene.animal((330, 400), 100, 80, size=0.75)  # its legs cross the large one's antennae
    assert_finds(geometry, scene, large, medium, small)


@pytest.mark.parametrize(("centre", "degrees"), [((600, 370), 180), ((420, 470), 270)])
def test_animals_that_touch_are_doubted(geometry, centre, degrees):
    scene = Scene()
    bodies = scene.animal((340, 360), 0), scene.animal(centre, degrees)
    assert_never_wrong(geometry, scene, *bodies)


def test_a_highlight_and_a_soft_shadow_change_nothing(geometry):
    scene = Scene().paint(placed(ellipse(300, 90), 0, (490, 385)), 170)
    scene.pixels = cv2.GaussianBlur(scene.pixels, None, 10)
    body = scene.animal(MIDDLE, 0)
    scene.paint(placed(ellipse(70, 14), 0, (430, 360)), 240)
    assert_finds(geometry, scene, body)


def test_a_stain_beside_an_animal_is_doubted(geometry):
    scene = Scene().paint(placed(ellipse(200, 90), 30, (700, 580)), 185)
    assert len(assert_finds(geometry, scene, scene.animal((400, 250), 0))) == 2


def test_a_pale_part_is_kept_by_its_hue_and_else_doubted(geometry):
    body = placed(capsule(400, 90), 0, MIDDLE)
    head = placed(capsule(260, 90), 0, (410, 360))
    assert_finds(geometry, Scene().paint(body, (230, 170, 130)).paint(head, (70, 30, 20)), body)
    assert_never_wrong(geometry, Scene().paint(body, 150).paint(head, 30), body)


def test_real_shrimp_that_pass_are_mostly_right(geometry, shared):
    folder, overlaps = shared("shrimp-polygons") / "valid", []
    for path in sorted(folder.glob("images/*.jpg")):
        lines = (folder / "labels" / f"{path.stem}.txt").read_text().splitlines()
        polygons = [640 * np.array(line.split()[1:], float).reshape(-1, 2) for line in lines]
        blobs = sound(geometry.find(geometry.load(path)))
        truths = [mask_of(polygon, 640, 640) for polygon in polygons if blobs]
        overlaps += [max((b.mask & t).sum() / (b.mask | t).sum() for t in truths) for b in blobs]
    assert len(overlaps) > 40
    assert np.median(overlaps) > 0.75
    assert np.mean(np.array(overlaps) > 0.5) > 0.85


def test_crabs_held_over_clutter_never_pass(geometry, shared):
    for path in sorted(shared("green-crab-photos").glob("dorsal/*")):
        assert not sound(geometry.find(geometry.load(path))), path.name
