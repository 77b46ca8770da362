import equinox as eqx
import jax
import numpy as np
import pytest

from skyrelay.driving import View, read_scenes
from skyrelay.driving.moments import around
from skyrelay.driving.rasters import box, dot, render
from skyrelay.driving.scenes import LIGHTS, Box
from skyrelay.learn.episodes import at

VIEW = View(rows=24, columns=16, rows_behind=7, pixel_m=1.0)  # the car is at row 16, column 8


@eqx.filter_jit
def drawn(moment):
    return render(moment.seen_from(moment.car(VIEW.now)), VIEW)


def picture(document):
    """After 4 s, at x = 20."""
    return np.asarray(drawn(at(around(read_scenes(document)[0], np.array([20]), VIEW), 0)))


def test_each_channel_shows_what_was_worked_out_by_hand(document):
    expected = dict(zip(VIEW.channels, np.zeros(VIEW.shape), strict=True))
    expected["road"][:, 6:11] = expected["route"][:, 7:10] = 1
    expected["route"][:, [6, 10]] = 0.3  # it is 3.6 wide
    expected["lane centres"][:, 7:10] = 1 / 3, 1, 1 / 3
    expected["speed limit"][:, 7:10] = 0.5
    expected["stop lines"][:3, 7:10] = [[0.5], [1], [0.5]]
    expected["own box"][14:19, 7:10] = expected["own past"][16:, 8] = 1
    for age, colour in ("0.8 s ago", "green"), ("0.4 s ago", "green"), ("now", "red"):
        expected[f"lights {age}"][1:14, 7:10] = LIGHTS[colour] * np.c_[[0.5, *[1] * 11, 0.5]]
        expected[f"cars {age}"][5:8, 12] = 1
    for name, channel in zip(VIEW.channels, picture(document), strict=True):
        assert channel == pytest.approx(expected[name], abs=1e-5), name


@pytest.mark.parametrize("seed", range(3))
def test_a_raster_is_the_same_wherever_the_scene_lies_and_however_it_is_turned(document, seed):
    before = picture(document)
    angle_rad, *shift_m = np.random.default_rng(seed).uniform(-1, 1, 3) * [7, 300, 300]

    def moved(x_m, y_m):
        points_m = (np.array(x_m) + 1j * np.array(y_m)) * np.exp(1j * angle_rad) + complex(*shift_m)
        return points_m.real, points_m.imag

    line_m = np.transpose(moved(*np.transpose(document["route"])))
    document["route"] = document["lanes"][0]["centre"] = line_m
    for each in document["ego"], *document["cars"], *document["stop_lines"]:
        each["x_m"], each["y_m"] = moved(each["x_m"], each["y_m"])
        each["heading_rad"] = np.add(each["heading_rad"], angle_rad)
    assert picture(document) == pytest.approx(before, abs=5e-3)


def test_a_raster_shows_nothing_of_the_future(document):
    before = picture(document)
    document["ego"]["y_m"][41:] = np.linspace(0.1, 2, 40)
    document["cars"][0]["x_m"][5:] = range(4)
    document["stop_lines"][0]["light"].append([4.1, "green"])
    assert picture(document) == pytest.approx(before)


def test_dots_and_boxes_keep_their_places_and_areas_between_pixels():
    x_m, y_m, heading_rad = np.random.default_rng(0).uniform(-3, 3, (3, 40))
    draw = jax.vmap(lambda *pose: (dot(pose[:2], VIEW), box(Box(*pose, 4.5, 1.8), VIEW)))
    drawings = map(np.asarray, jax.jit(draw)(x_m, y_m, heading_rad))
    for images, area, slack in zip(drawings, (1, 4.5 * 1.8), (1e-5, 0.08), strict=True):
        sums = images.sum(axis=(1, 2))
        assert sums == pytest.approx(area, rel=1.5 * slack)
        assert (images * VIEW.ahead_m).sum(axis=(1, 2)) / sums == pytest.approx(x_m, abs=2 * slack)
        assert (images * VIEW.left_m).sum(axis=(1, 2)) / sums == pytest.approx(y_m, abs=2 * slack)


def test_an_example_leaves_out_only_shapes_that_cannot_be_seen(document):
    points_m = [[x, 0] for x in range(-100, 200, 2)]
    before = picture(document)
    document["route"] = document["lanes"][0]["centre"] = points_m
    document["cars"].append(document["cars"][0] | {"x_m": [90] * 9})
    moment = around(read_scenes(document)[0], np.array([20]), VIEW)
    assert moment.lanes.x_m.size < 25
    assert moment.cars.x_m.shape[-1] == 1
    assert picture(document) == pytest.approx(before, abs=1e-5)
