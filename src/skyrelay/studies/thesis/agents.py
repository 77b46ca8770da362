"""Training the thesis's agents (section 4.1) with its settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import Gaussian
from skyrelay.learn.episodes import Episodes, Task
from skyrelay.learn.flat import likeliest_path
from skyrelay.learn.goals import Goal, Observation, Offset
from skyrelay.learn.hierarchy import LowLevel, RelayPolicy
from skyrelay.learn.networks import GaussianNetwork
from skyrelay.learn.simulator import Action
from skyrelay.methods import TRPO, Relay
from skyrelay.studies.thesis.airspace import Airspace

# Sections 2.4 and 3.2.
WIDTH, LOW_WINDOW, HIGH_WINDOW = 256, 30, 260
BATCH, LEARNING_RATE, DISCOUNT = 128, 0.005, 0.995

Path = Float[Array, "step observation"]


class Agent(StrEnum):
    """The rows of the result."""

    TRPO_SHORT = "trpo_short"
    TRPO_LONG = "trpo_long"
    LOW_LEVEL = "low_level"
    HIGH_LEVEL = "high_level"
    IMITATION = "relay_imitation"
    RELAY = "relay"
    DEFAULT = "default"
    WIDE_WINDOW = "wide_window"  # a control: relay imitation with a window as long as any flight
    REPLAY = "replay"  # the yardstick: a training flight, flown again


@dataclass(frozen=True)
class Schedule:
    """How long the thesis's agents train."""

    trpo_steps: tuple[int, int] = (100_000, 1_000_000)
    cloning_updates: int = 12_000
    tuning_iterations: int = 10
    tuning_tasks: int = 20  # five attempts at each make the paper's 100 episodes an iteration
    tuning_batch: int = 4096


class Trained(NamedTuple):
    path: Callable[[Task], Path]  # the states that its likeliest actions lead through
    steps_apart: int = 1


def train_agents(
    demos: Episodes, airspace: Airspace, schedule: Schedule, seed: int
) -> dict[Agent, Trained]:
    """Every agent that lives in the thesis's simulator."""
    relay = Relay(
        airspace.goals,
        width=WIDTH,
        period=LOW_WINDOW,
        window=HIGH_WINDOW,
        cloning=Adam(schedule.cloning_updates, LEARNING_RATE),
        batch_episodes=BATCH,
        tasks=schedule.tuning_tasks,
        tuning_batch=schedule.tuning_batch,
        discount=DISCOUNT,
    )
    tasks = jax.vmap(lambda episode: relay.task(demos, episode))(jnp.arange(len(demos)))
    trpo = TRPO(width=WIDTH, discount=DISCOUNT)
    short, long = (
        trpo.fit(airspace, tasks, action_size=3, steps=steps, seed=seed)
        for steps in schedule.trpo_steps
    )
    # Levels share no weights, so cloning two together gives each as it would be if cloned alone.
    imitation = relay.imitate(demos, seed)
    network = GaussianNetwork(demos.observations, demos.actions, WIDTH, jax.random.key(seed))
    variants = replace(relay, low=_StateOnly(network), window=airspace.max_steps).imitate(
        demos, seed
    )
    tuned = relay.fine_tune(imitation, demos, airspace, schedule.tuning_iterations, seed)

    def flat(policy: Callable[[Observation, Goal], Gaussian]) -> Trained:
        return Trained(eqx.Partial(likeliest_path, policy, airspace))

    def in_relay(policy: RelayPolicy) -> Trained:
        return Trained(eqx.Partial(_relay_path, policy, airspace))

    return {
        Agent.TRPO_SHORT: flat(short),
        Agent.TRPO_LONG: flat(long),
        Agent.LOW_LEVEL: flat(variants.low),
        Agent.HIGH_LEVEL: Trained(eqx.Partial(_subgoals, imitation, airspace), LOW_WINDOW),
        Agent.IMITATION: in_relay(imitation),
        Agent.RELAY: in_relay(tuned),
        Agent.WIDE_WINDOW: in_relay(replace(imitation, high=variants.high)),
    }


class _StateOnly(LowLevel):
    """The network of the thesis's table 2, whose only inputs are the state's three numbers.

    Alone, a low level has no subgoal to read, and the destination lies far outside its window.
    """

    network: GaussianNetwork

    def __call__(self, observation: Observation, offset: Offset) -> Gaussian:
        return self.network(observation)


class _Leaps(Airspace):
    """For a high level alone: its subgoal is the next state."""

    def step(self, observation: Observation, action: Action, task: Task) -> Observation:
        return jnp.clip(action, self.lowest, self.highest)


def _subgoals(policy: RelayPolicy, airspace: Airspace, task: Task) -> Path:
    leaps = replace(_Leaps(**vars(airspace)), max_steps=airspace.max_steps // policy.period)
    return likeliest_path(lambda state, goal: policy.high(state, goal, None), leaps, task)


def _relay_path(policy: RelayPolicy, airspace: Airspace, task: Task) -> Path:
    count = airspace.max_steps // policy.period
    legs = policy.roll_out(airspace, task, None, count, Gaussian.mode, jax.random.key(0))
    return jax.lax.collapse(legs.after, 0, 2)
