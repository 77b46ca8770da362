"""A task that is known in full, as tables, and reading one from a Gymnasium environment."""

from typing import Any, Self

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray, Scalar

from skyrelay.learn.collector import Collector
from skyrelay.learn.simulated import Simulated
from skyrelay.learn.simulator import Simulator
from skyrelay.learn.stepped import Stepped
from skyrelay.problems import InputError

_ALTERING = gym.ObservationWrapper, gym.ActionWrapper, gym.RewardWrapper


class MDP(Simulator):
    """States and actions are numbered from 0. Each pair lists a few outcomes, so tables are small.

    A shorter list is padded with outcomes of chance 0. `ends` marks those that terminate.
    """

    chances: Float[np.ndarray, "state action outcome"] = eqx.field(converter=np.asarray)
    successors: Int[np.ndarray, "state action outcome"] = eqx.field(converter=np.asarray)
    rewards: Float[np.ndarray, "state action outcome"] = eqx.field(converter=np.asarray)
    ends: Bool[np.ndarray, "state action outcome"] = eqx.field(converter=np.asarray)
    starts: Float[np.ndarray, " state"] = eqx.field(converter=np.asarray)
    max_steps: int = eqx.field(kw_only=True)

    def __check_init__(self) -> None:
        shapes = [np.shape(x) for x in (self.chances, self.successors, self.rewards, self.ends)]
        if len(set(shapes)) > 1 or len(shapes[0]) != 3 or np.shape(self.starts) != shapes[0][:1]:
            raise InputError(
                "An MDP takes four arrays by state, action and outcome, and `starts` by state. "
                f"These have the shapes {shapes} and {np.shape(self.starts)}."
            )
        for name, chances in {
            "outcomes": self.chances,
            "starts": self.starts,
        }.items():
            if np.min(chances) < 0 or not np.allclose(np.sum(chances, axis=-1), 1):
                raise InputError(f"The chances of {name} must be 0 or more, and add up to 1.")
        if self.successors.dtype.kind != "i" or not np.isin(self.successors, self.states).all():
            raise InputError(f"Successors must be whole numbers from 0 to {self.states[-1]}.")
        if not np.isfinite(self.rewards).all() or self.max_steps < 1:
            raise InputError("An MDP needs finite rewards, and `max_steps` of 1 or more.")

    @classmethod
    def from_matrices(
        cls,
        transitions: Float[ArrayLike, "state action state"],
        rewards: Float[ArrayLike, "state action"],
        starts: Float[ArrayLike, " state"],
        max_steps: int,
        terminal: Int[ArrayLike, " some"] | tuple[int, ...] = (),
    ) -> Self:
        """From a chance for every next state. Reaching a `terminal` state ends the episode."""
        chances, paid = np.asarray(transitions, float), np.asarray(rewards, float)
        if paid.ndim != 2 or chances.shape != (*paid.shape, len(paid)):
            raise InputError(
                "`transitions` is by state, action and next state, and `rewards` by state and "
                f"action. These have the shapes {chances.shape} and {paid.shape}."
            )
        most = np.count_nonzero(chances, axis=-1).max()
        successors = np.argsort(chances == 0, axis=-1, kind="stable")[..., :most]
        return cls(
            np.take_along_axis(chances, successors, axis=-1),
            successors,
            np.repeat(paid[..., None], most, axis=-1),
            np.isin(successors, terminal),
            np.asarray(starts, float),
            max_steps=max_steps,
        )

    @classmethod
    def from_gymnasium(cls, env: gym.Env, max_steps: int) -> Self:
        """From `P` and `initial_state_distrib`, as the toy-text tasks have them."""
        task: Any = env.unwrapped
        while isinstance(env, gym.Wrapper) and not isinstance(env, _ALTERING):
            env = env.env
        if isinstance(env, _ALTERING):
            raise InputError(f"The table `P` knows nothing of {type(env).__name__}. Unwrap it.")
        if getattr(task, "fickle_passenger", False):
            raise InputError("The table `P` knows nothing of a fickle passenger. Do without one.")
        lists = [[task.P[s][a] for a in range(task.action_space.n)] for s in range(len(task.P))]
        most = max(len(outcomes) for row in lists for outcomes in row)
        padded = [[[*x, *[(0, 0, 0, False)] * (most - len(x))] for x in row] for row in lists]
        chances, successors, rewards, ends = np.moveaxis(np.array(padded, float), -1, 0)
        starts = np.asarray(task.initial_state_distrib, float)
        return cls(chances, successors.astype(int), rewards, ends > 0, starts, max_steps=max_steps)

    @property
    def states(self) -> range:
        return range(len(self.starts))

    @property
    def observation_space(self) -> gym.Space:
        return gym.spaces.Discrete(len(self.starts))

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Discrete(self.chances.shape[1])

    def reset(self, key: PRNGKeyArray) -> Int[Array, ""]:
        return jax.random.choice(key, len(self.starts), p=self.starts)

    def step(
        self, state: Array, action: Array, key: PRNGKeyArray
    ) -> tuple[Int[Array, ""], Scalar, Bool[Array, ""]]:
        chances, successors, rewards, ends = (
            jnp.asarray(table)[state, action]
            for table in (self.chances, self.successors, self.rewards, self.ends)
        )
        outcome = jax.random.choice(key, len(chances), p=chances)
        return successors[outcome], rewards[outcome], ends[outcome]


def mdp_behind(collector: Collector) -> MDP | None:
    """The tables of the environment that the collector steps, if it has any."""
    simulator = collector.simulator if isinstance(collector, Simulated) else None
    if isinstance(collector, Stepped):
        env = getattr(collector.env, "envs", [collector.env])[0]
        if all(hasattr(env.unwrapped, name) for name in ("P", "initial_state_distrib")):
            return MDP.from_gymnasium(env, collector.max_steps)
        simulator = getattr(env, "simulator", None)
    return simulator if isinstance(simulator, MDP) else None
