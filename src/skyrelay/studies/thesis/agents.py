"""Training the thesis's agents (section 4.1) with its settings."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from skyrelay.learn.actors import Actor
from skyrelay.learn.descent import Adam
from skyrelay.learn.distributions import likeliest
from skyrelay.learn.episodes import Episodes
from skyrelay.learn.goals import Observation
from skyrelay.learn.hierarchy import HighLevel
from skyrelay.learn.natural import NaturalGradient
from skyrelay.learn.on_policy import TrustRegion
from skyrelay.learn.simulated import Simulated
from skyrelay.methods import BC, TRPO, Relay
from skyrelay.studies.thesis.airspace import Airspace

# Sections 2.4 and 3.2.
HIDDEN, LOW_WINDOW, HIGH_WINDOW = (256, 256), 30, 260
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
    tuning_steps: int = 1_000_000
    tuning_tasks: int = 20  # five attempts at each make the paper's 100 episodes an iteration
    tuning_batch: int = 4096


class Trained(NamedTuple):
    path: Callable[[Observation], Path]  # the states that its likeliest actions lead through
    steps_apart: int = 1


def train_agents(
    demos: Episodes, airspace: Airspace, schedule: Schedule, seed: int
) -> dict[Agent, Trained]:
    """Every agent that lives in the thesis's simulator."""
    relay = Relay(
        airspace.goals,
        hidden=HIDDEN,
        modes=1,
        period=LOW_WINDOW,
        window=HIGH_WINDOW,
        cloning=Adam(schedule.cloning_updates, LEARNING_RATE),
        batch_episodes=BATCH,
        tuning=NaturalGradient(),
        tasks=schedule.tuning_tasks,
        tuning_batch=schedule.tuning_batch,
        discount=DISCOUNT,
        demonstration_weight=1e-4,
    )
    trpo = TRPO(HIDDEN, TrustRegion(discount=DISCOUNT))
    short, long = (trpo.fit(None, airspace, steps=x, seed=seed) for x in schedule.trpo_steps)
    # The destination never changes, so this network's only inputs are the state's three numbers.
    alone = BC(HIDDEN, schedule.cloning_updates, BATCH, LEARNING_RATE, weight_decay=0)
    imitation, wide = (
        each.fit(demos, airspace, steps=0, seed=seed)
        for each in (relay, replace(relay, window=None))
    )
    tuned = relay.fit(demos, airspace, steps=schedule.tuning_steps, seed=seed, start=imitation)
    policies = {
        Agent.TRPO_SHORT: short,
        Agent.TRPO_LONG: long,
        Agent.LOW_LEVEL: alone.fit(demos, airspace, seed=seed),
        Agent.IMITATION: imitation,
        Agent.RELAY: tuned,
        Agent.WIDE_WINDOW: wide,
    }
    leaps = Trained(eqx.Partial(_subgoals, imitation.actor.high, airspace), LOW_WINDOW)
    return {Agent.HIGH_LEVEL: leaps} | {
        agent: Trained(eqx.Partial(_path, policy.actor, Simulated(airspace, policy.spaces.actions)))
        for agent, policy in policies.items()
    }


def _path(actor: Actor, collector: Simulated, start: Observation) -> Path:
    return collector.roll_out(actor, start, None, likeliest, jax.random.key(0)).after["observation"]


def _subgoals(high: HighLevel, airspace: Airspace, start: Observation) -> Path:
    """A high level alone: its subgoal is the next state."""

    def leap(state: Observation, _: None) -> tuple[Observation, Observation]:
        subgoal = high(state, airspace.destination, None).mode()
        subgoal = jnp.clip(subgoal, airspace.lowest, airspace.highest)
        return subgoal, subgoal

    return jax.lax.scan(leap, start, length=airspace.max_steps // LOW_WINDOW)[1]
