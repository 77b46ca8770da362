from dataclasses import replace

import equinox as eqx
import gymnasium as gym
import jax.numpy as jnp
import polars as pl
import pytest
from diagnostics import Thermostat, thermostat_expert
from tensorboardX.proto.event_pb2 import Event

from skyrelay import DivergenceError, Episodes, InputError
from skyrelay.learn.critic import Valuation
from skyrelay.learn.curves import Curve
from skyrelay.learn.descent import Adam
from skyrelay.learn.off_policy import Rounds
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.methods import BC, DAPG, SAC, TRPO, Relay

ENV = Thermostat()
SMALL_TRPO = TRPO((16,), TrustRegion(batch=512, discount=0.8, critic=Valuation(learning_rate=0.01)))
METHODS = [
    DAPG(cloning=BC((16,), updates=200), trpo=SMALL_TRPO),
    SAC((8,), batch=8, rounds=Rounds(steps=256, updates_per_step=0.02), critic_warm_up=10),
    Relay(hidden=(8,), cloning=Adam(200, 0.01), variant="iril", tuning_batch=64),
]


@pytest.fixture(scope="module")
def demos():
    return Episodes.record(ENV, thermostat_expert, 5)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: type(method).__name__)
def test_a_run_that_is_killed_twice_ends_as_an_unbroken_one(method, demos, tmp_path, monkeypatch):
    def fit(**options):
        return method.fit(demos, ENV, steps=5000, seed=3, checkpoint_s=0, **options)

    unbroken, add, rows = fit(), Curve.add, []

    def dying(curve, row, work):
        rows.append(row)
        add(curve, row, work)
        if len(rows) in (2, len(unbroken.log) - 2):
            raise KeyboardInterrupt

    monkeypatch.setattr(Curve, "add", dying)
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            fit(folder=tmp_path)
    resumed = fit(folder=tmp_path)
    assert eqx.tree_equal(resumed.actor, unbroken.actor)
    assert resumed.log == unbroken.log
    assert len(rows) == len(unbroken.log) + 2


def test_curves_are_written_for_spreadsheets_and_tensorboard(tmp_path):
    policy = SMALL_TRPO.fit(None, ENV, steps=2048, folder=tmp_path, evaluations=2)
    curve = pl.read_csv(tmp_path / "curve.csv")
    assert curve["steps"].to_list() == [512, 1024, 1536, 2048]
    assert curve["evaluation"].is_null().to_list() == [True, False, True, False]
    assert curve["return"].to_list() == policy.curve["return"].to_list()

    data, logged = next((tmp_path / "tensorboard" / "TRPO").iterdir()).read_bytes(), {}
    while data:  # a record is its length, a checksum, the event and a checksum
        end = 12 + int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12:end]), data[end + 4 :]
        logged.update(
            (event.step, x.simple_value) for x in event.summary.value if x.tag == "return"
        )
    assert logged == pytest.approx(dict(curve.select("steps", "return").rows()))


@pytest.mark.parametrize("change", [{"seed": 1}, {"steps": 600}, {"env": Thermostat(max_steps=9)}])
def test_a_folder_of_another_fit_is_neither_resumed_nor_overwritten(tmp_path, change):
    call = {"env": ENV, "steps": 1, "folder": tmp_path}
    SMALL_TRPO.fit(**call)
    before = (tmp_path / "trpo.checkpoint").read_bytes()
    with pytest.raises(InputError, match="belongs to a fit with other"):
        SMALL_TRPO.fit(**call | change)
    assert (tmp_path / "trpo.checkpoint").read_bytes() == before


def test_a_reward_that_turns_nan_is_named_and_the_last_good_checkpoint_goes_on(tmp_path):
    class Failing(gym.RewardWrapper):
        steps_left = 1200

        def reward(self, reward):
            self.steps_left -= 1
            return reward if self.steps_left > 0 else jnp.nan

    env, call = Failing(gym.make("Pendulum-v1")), {"folder": tmp_path, "checkpoint_s": 0}
    with pytest.raises(DivergenceError, match=r"1,536 steps: the environment's reward.*checkpoint"):
        SMALL_TRPO.fit(None, env, steps=2048, **call)
    env.steps_left = 1030
    assert SMALL_TRPO.fit(None, env, steps=2048, **call).curve.height == 4


def test_an_action_that_is_nan_never_reaches_the_environment():
    env = gym.make("Pendulum-v1")
    blind = gym.wrappers.TransformObservation(env, lambda x: x * jnp.nan, env.observation_space)
    with pytest.raises(DivergenceError, match=r"TRPO stopped.*the environment's observation"):
        SMALL_TRPO.fit(None, blind)
    assert env.unwrapped.last_u is None


def test_steps_that_are_too_large_are_named(demos):
    with pytest.raises(DivergenceError, match=r"loss is not finite\. Take smaller steps"):
        BC((16,), updates=200, learning_rate=1e30).fit(demos, ENV)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda demos: TRPO().fit(gym.make("CartPole-v1")), r"fit\(None, env\)"),
        (lambda demos: TRPO().fit(demos), "TRPO needs one environment"),
        (lambda demos: DAPG().fit(None, ENV), "DAPG needs demonstrations"),
        (lambda demos: BC().fit(demos, seed=-1), "seed is a whole number"),
        (lambda demos: replace(BC(), batch=-1), "`batch` cannot be -1"),
        (lambda demos: SAC(rounds=Rounds(steps=0)), "`steps` cannot be 0"),
        (lambda demos: BC(hidden=8), "`hidden` is a tuple"),
        (lambda demos: BC().fit(demos, start="a.policy"), "Policy.load"),
        (lambda demos: Relay(variant="ppo"), "`variant` is one of"),
    ],
)
def test_a_mistaken_call_says_what_is_wrong(demos, call, message):
    with pytest.raises(InputError, match=message):
        call(demos)
