import gymnasium as gym
import jax
import numpy as np
import pytest
from diagnostics import balancer, mean_return

from skyrelay import Episodes, InputError
from skyrelay.methods import BC, TRPO

SMALL = BC(hidden=(32,), updates=600, batch=64, learning_rate=0.01)
RNG = np.random.default_rng(0)


def test_without_an_environment_it_reports_held_out_error_and_keeps_to_the_shown_range(capsys):
    seen = [RNG.uniform(0, 1000, (length, 2)) for length in range(20, 50)]
    demos = Episodes.from_arrays(seen, [5 + x[:, :1] / 1000 for x in seen])
    policy = SMALL.fit(demos)
    # Two independent uniform draws lie a third of their range apart.
    assert policy.held_out.repeating_last_action == pytest.approx(1 / 3, abs=0.06)
    assert policy.held_out.error < 0.02
    assert str(policy.held_out) in capsys.readouterr().err
    far = policy.predict(RNG.normal(0, 1e5, (200, 2)), deterministic=False)[0]
    assert demos.actions.min() <= far.min() < far.max() <= demos.actions.max()


def test_held_out_episodes_were_not_learned_from():
    # Each episode has its own place and a random action, so only learning by heart can succeed.
    seen = [np.tile(RNG.normal(size=8), (5, 1)) for _ in range(200)]
    demos = Episodes.from_arrays(seen, [np.full(5, RNG.integers(4)) for _ in seen])
    assert SMALL.fit(demos).held_out.error > 0.4


def test_a_clone_balances_a_pole():
    env = gym.make("CartPole-v1")
    assert mean_return(SMALL.fit(Episodes.record(env, balancer, 5), env), env, 2) == 500


@pytest.mark.parametrize("channels_first", [False, True])
def test_it_reads_images_beside_categories(channels_first):
    def scenes(count):
        places, flip = RNG.integers(0, 14, (count, 2)), RNG.integers(2, size=count)
        images = np.zeros((count, 16, 16, 3), np.uint8)
        for image, (row, column) in zip(images, places, strict=True):
            image[row : row + 3, column : column + 3, 1] = 255
        images = np.moveaxis(images, -1, 1) if channels_first else images
        return {"camera": images, "flip": flip}, (places[:, 1] > 6) ^ flip

    seen, right = scenes(1000)
    policy = SMALL.fit(Episodes.from_arrays([seen], [right]))
    seen, right = scenes(100)
    assert np.mean(policy.predict(seen)[0] == right) > 0.9


@pytest.mark.parametrize(
    ("observations", "actions", "name", "message"),
    [
        (np.zeros((3, 5)), [0, 1], "CartPole-v1", r"shape \(5,\).*shape \(4,\)"),
        (np.zeros((3, 4)), [0, 2], "CartPole-v1", "not choices from 0 to 1"),
        (np.zeros((3, 4)), [0.5, 1], "CartPole-v1", "not choices from 0 to 1"),
        ({"a": np.zeros((3, 4))}, [0, 1], "CartPole-v1", "observations have"),
        (np.zeros((3, 3)), [[0.0], [35]], "Pendulum-v1", "beyond the bounds"),
        (np.zeros((3, 3)), np.zeros((2, 2)), "Pendulum-v1", r"shape \(2,\), not \(1,\)"),
        ([0, 3, 16], [0, 1], "FrozenLake-v1", "observations"),
    ],
)
def test_demonstrations_that_do_not_fit_say_how(observations, actions, name, message):
    with pytest.raises(InputError, match=message):
        BC().fit(Episodes.from_arrays([observations], [actions]), gym.make(name))


@pytest.mark.parametrize(
    ("name", "space", "message"),
    [
        ("observation_space", gym.spaces.Text(5), "Observations of Text"),
        ("action_space", gym.spaces.MultiDiscrete([2, 2]), "Actions of MultiDiscrete"),
        ("action_space", gym.spaces.Box(-np.inf, np.inf), "no bounds"),
    ],
)
def test_an_unsupported_space_is_named(name, space, message):
    env = gym.make("CartPole-v1")
    setattr(env, name, space)
    with pytest.raises(InputError, match=message):
        TRPO().fit(None, env)


def test_a_clone_that_never_saw_some_choices_can_be_started_from():
    seen = RNG.normal(size=(100, 2))
    clone = SMALL.fit(Episodes.from_arrays([seen], [1 + (seen[:, 0] > 0)]))
    policy = TRPO().fit(None, gym.make("MountainCar-v0"), steps=0, start=clone)
    assert np.array_equal(policy.predict(seen)[0], clone.predict(seen)[0])
    assert 0 in policy.predict(np.zeros((3000, 2)), deterministic=False)[0]


def test_a_clone_of_other_observations_cannot():
    env = gym.make("MountainCar-v0")
    space = gym.spaces.Dict({"speed": env.observation_space})
    clone = BC((4,), 0).fit(Episodes.from_arrays([{"x": np.zeros((3, 2))}], [[0, 1, 2]]))
    with pytest.raises(InputError, match=r"takes \{x: .*gives \{speed: "):
        TRPO().fit(None, gym.wrappers.TransformObservation(env, dict, space), start=clone)


def test_demonstrations_of_a_new_length_compile_nothing(caplog):
    def fit(episodes, length):
        seen = [RNG.normal(size=(length, 3)) for _ in range(episodes)]
        BC((4,), updates=episodes).fit(Episodes.from_arrays(seen, seen))

    fit(30, 15)
    with jax.log_compiles():
        fit(37, 12)
    assert "Compiling" not in caplog.text
