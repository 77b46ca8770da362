from dataclasses import replace

import equinox as eqx
import jax
import numpy as np
import pytest

from skyrelay.driving import PAPER, ChauffeurNet, Perturbation, View, Weights, read_scenes
from skyrelay.driving.moments import around
from skyrelay.driving.network import Network
from skyrelay.driving.perturbation import bent, drivable
from skyrelay.learn.episodes import at
from skyrelay.problems import InputError

VIEW = View(poses=10)  # 2 s each way, and the present is step 10


@pytest.fixture
def moment(document):
    return at(around(read_scenes(document)[0], np.array([20]), VIEW), 0)


@jax.jit
def swerve(moment, turn_rad):
    scene = bent(moment, 10, np.array([0.2, -0.4]), turn_rad, 2.0)
    return scene, drivable(scene, 0.3)


def test_a_swerve_goes_through_the_displaced_pose_and_smoothly_back_to_the_log(moment):
    scene, _ = jax.device_get(swerve(moment, 0.5))
    assert scene.car(10) == pytest.approx((0.2, -0.4, 0.5, 5), abs=1e-5)
    for end in 0, 20:
        assert scene.car(end) == pytest.approx(moment.car(end), abs=1e-5)
    # Half way back, Hermite's bases are 1/2 and 1/8.
    assert scene.ego.y_m[15] == pytest.approx(-0.4 / 2 + 2 * 5 * np.sin(0.5) / 8, abs=1e-5)
    way_m = np.diff(scene.ego.x_m + 1j * scene.ego.y_m)
    velocity = scene.speed_m_s * np.exp(1j * scene.ego.heading_rad)
    assert way_m == pytest.approx(0.1 * (velocity[1:] + velocity[:-1]), abs=0.01)


def test_the_curvature_filter_refuses_sharp_swerves_and_cars_that_stand(moment):
    standing = moment._replace(speed_m_s=0 * moment.speed_m_s)
    standing = standing._replace(ego=moment.ego._replace(x_m=0 * moment.ego.x_m))
    # The curvature at the displaced pose is about 4 sin(turn) / (2 s * 5 m/s).
    trials = (moment, 0.5), (moment, 1.3), (standing, 0.0)
    assert [bool(swerve(*x)[1]) for x in trials] == [True, False, False]


def test_examples_are_perturbed_forgotten_ignored_and_rotated_as_often_as_set(moment):
    settings = ChauffeurNet(
        past_dropout=0.3,
        perturbed_share=0.6,
        imitation_dropout=0.2,
        imitation_weight=0.5,
        perturbation=Perturbation(turn_rad=0.1, span_s=3),
        view=VIEW,
    )
    lessons = jax.jit(jax.vmap(lambda units: settings.lesson(moment, units)))
    scenes, weights, imitation = jax.device_get(lessons(np.random.default_rng(0).random((2000, 8))))
    forgot = np.abs(scenes.ego.x_m[:, :11]).max(axis=1) < 1e-6
    swerved = np.ptp(scenes.ego.heading_rad[:, 10:], axis=1) > 1e-6
    assert forgot.mean() == pytest.approx(0.3, abs=0.03)
    assert swerved.mean() == pytest.approx(0.6, abs=0.03)
    assert weights == pytest.approx(np.where(swerved, 0.1, 1))
    assert set(imitation) == {0, 0.5}
    assert (imitation == 0).mean() == pytest.approx(0.2, abs=0.03)
    assert np.degrees(np.abs(scenes.ego.heading_rad[:, 10]).max()) == pytest.approx(25, abs=0.2)
    assert np.hypot(scenes.ego.x_m, scenes.ego.y_m)[~swerved, -1] == pytest.approx(10)


def test_the_ladder_is_five_values_of_the_same_settings():
    names = "perturbed_share", "environment_weight", "imitation_weight", "imitation_dropout"
    ladder = ChauffeurNet(width=8).ladder()
    assert [[getattr(rung, name) for name in names] for rung in ladder.values()] == [
        [0, 0, 1, 0],
        [0.5, 0, 1, 0],
        [0.5, 1, 1, 0],
        [0.5, 1, 0.5, 0],
        [0.5, 1, 1, 0.5],
    ]
    rest = {replace(rung, **dict.fromkeys(names, 0.0)) for rung in ladder.values()}
    assert [x.width for x in rest] == [8]


def test_the_network_can_be_built_at_the_papers_size():
    network = Network.untrained(PAPER, (4.5, 1.8), width=8, seed=0)
    assert eqx.filter_eval_shape(network, np.zeros(PAPER.shape, np.float32)).shape == (10, 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: ChauffeurNet(past_dropout=1.5), "`past_dropout` is a number from 0 to 1"),
        (lambda: ChauffeurNet(batch=0), "`batch` is a whole number from 1"),
        (lambda: ChauffeurNet(weights=Weights(collision=-1)), "`weights.collision`"),
        (lambda: ChauffeurNet(view=64), "`view` is a View"),
        (lambda: View(rows=50), "multiples of 8"),
        (lambda: View(waypoints=2.5), "`waypoints` is a whole number"),
    ],
)
def test_a_bad_setting_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
