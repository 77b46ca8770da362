"""Pixels are 1 m. The 5 by 3 m ego drives 2 m between waypoints, so its box is 15 whole pixels."""

import equinox as eqx
import numpy as np
import pytest

from skyrelay.driving import View, read_scenes
from skyrelay.driving.losses import environment_losses, imitation_losses
from skyrelay.driving.moments import around
from skyrelay.driving.network import Plan, peak_of
from skyrelay.learn.episodes import at

VIEW = View(rows=24, columns=16, rows_behind=7, pixel_m=1.0, waypoints=2)
SURE = 30.0  # a logit


def boxes(*places_m):
    """Logits for the ego's box at some metres ahead and to the left."""
    logits = np.full((2, 24, 16), -SURE)
    for picture, (ahead_m, left_m) in zip(logits, places_m, strict=True):
        picture[14 - ahead_m : 19 - ahead_m, 7 - left_m : 10 - left_m] = SURE
    return logits


@eqx.filter_jit
def all_losses(plan, others, road_mask, road, scene):
    environment = environment_losses(plan, others, road_mask, road, scene, VIEW)
    return imitation_losses(plan, scene, VIEW) | environment


@pytest.fixture
def losses(document):
    """Of a perfect answer with some changes. A 3 by 1 m car stands 10 ahead, 4 right."""
    scene = at(around(read_scenes(document)[0], np.array([20]), VIEW), 0)
    road, others, log_chances = np.zeros((24, 16)), *np.full((2, 2, 24, 16), -SURE)
    road[:, 6:11], others[:, 5:8, 12], log_chances[[0, 1], [14, 12], 8] = 1, SURE, 0
    places_m = np.array([[2.0, 0], [4, 0]])
    plan = Plan(places_m, np.zeros(2), np.full(2, 5.0), log_chances, boxes((2, 0), (4, 0)))

    def changed(others=others, road_mask=SURE * (2 * road - 1), **changes):
        found = all_losses(plan._replace(**changes), others, road_mask, road, scene)
        return {name: float(x) for name, x in found.items() if abs(x) > 1e-4}

    return changed


def test_a_perfect_answer_costs_nothing(losses):
    assert losses() == {}


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"log_chances": np.full((2, 24, 16), -np.log(384))}, {"waypoint": np.log(384)}),
        ({"place_m": np.array([[2.25, -0.5], [4, 0.25]])}, {"sub_pixel": 0.5}),
        ({"heading_rad": np.array([0.1, 2 * np.pi - 0.3])}, {"heading": 0.2}),
        ({"speed_m_s": np.array([4.0, 7])}, {"speed": 1.5}),
        ({"others": np.zeros((2, 24, 16))}, {"objects": 384 * np.log(2) / 15}),
        ({"others": np.full((2, 24, 16), -SURE)}, {"objects": 3 * SURE / 15}),
        ({"road_mask": np.zeros((24, 16))}, {"road": np.log(2)}),
    ],
)
def test_one_wrong_output_shows_in_its_own_loss_alone(losses, change, expected):
    assert losses(**change) == pytest.approx(expected, rel=1e-4)


def test_a_box_on_the_parked_car_collides_and_leaves_the_road_and_the_path(losses):
    # The second box covers the car's 3 pixels, and all of its 15 are off the road and the path.
    found = losses(box_logits=boxes((2, 0), (10, -4)))
    expected = {"box": 30 * SURE / 30, "collision": 3 / 30, "on_road": 0.5, "geometry": 0.5}
    assert found == pytest.approx(expected, rel=1e-4)


def test_the_geometry_loss_minds_straying_and_not_lagging(losses):
    assert set(losses(box_logits=boxes((0, 0), (1, 0)))) == {"box"}
    # The corridor is 4 wide, so it half covers the outer column of each box.
    assert losses(box_logits=boxes((2, 1), (2, -1)))["geometry"] == pytest.approx(5 / 30, rel=1e-4)


def test_a_waypoint_stays_on_the_likelier_of_two_modes():
    chances = np.full((24, 16), 1e-12)
    chances[4, 3], chances[5, 3], chances[20, 12] = 0.45, 0.15, 0.4
    peak = np.asarray(eqx.filter_jit(peak_of)(np.log(chances), VIEW))
    assert peak[4:6, 3] == pytest.approx([0.75, 0.25], rel=1e-5)
