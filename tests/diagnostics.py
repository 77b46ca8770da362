"""Tiny tasks, each of which pins down one thing that a learner can get wrong."""

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

from skyrelay import Episodes, Simulator


class Line(Simulator):
    """Observations and actions of one number."""

    @property
    def observation_space(self):
        return gym.spaces.Box(-np.inf, np.inf, (1,))

    @property
    def action_space(self):
        return gym.spaces.Box(-1, 1, (1,))


class Annuity(Line):
    """A positive action cashes in for `lump`, and ends it. Any other earns 1, and it goes on.

    Going on for ever is worth 1 / (1 - discount), although time runs out after two steps.
    """

    lump: jax.Array
    max_steps: int = 2

    def reset(self, key):
        return jnp.zeros(1)

    def step(self, state, action, key):
        cashed = action[0] > 0
        return state, jnp.where(cashed, self.lump, 1.0), cashed


class Patience(Line):
    """A positive first action earns 1 at once. Any other earns `prize`, four steps later."""

    prize: jax.Array
    max_steps: int = 5

    def reset(self, key):
        return jnp.zeros(1)

    def step(self, state, action, key):
        hasty, due = (state[0] == 0) & (action[0] > 0), state[0] == 4
        return state + 1, hasty + due * self.prize, hasty | due


class Thermostat(Line):
    """Hold 300,000 units, with actions of up to 0.002 and rewards in the ten-thousandths."""

    max_steps: int = 20

    @property
    def action_space(self):
        return gym.spaces.Box(0, 0.002, (1,))

    def reset(self, key):
        return 3e5 + jax.random.uniform(key, (1,), minval=-3000, maxval=3000)

    def step(self, state, action, key):
        state = state + 1e6 * (action - 0.001)
        return state, -1e-7 * jnp.abs(state[0] - 3e5), jnp.array(False)


class Chosen(Simulator):
    """One of those with two actions, which stand for -1 and 1."""

    line: Line

    @property
    def max_steps(self):
        return self.line.max_steps

    @property
    def observation_space(self):
        return self.line.observation_space

    @property
    def action_space(self):
        return gym.spaces.Discrete(2)

    def reset(self, key):
        return self.line.reset(key)

    def step(self, state, action, key):
        return self.line.step(state, jnp.full(1, 2.0 * action - 1), key)


def thermostat_expert(observation):
    return np.clip(0.001 + (3e5 - observation) / 1e6, 0, 0.002)


def balancer(observation):
    """Holds CartPole up for all its 500 steps."""
    return int(np.dot([0.02, 0.1, 1, 0.5], observation) > 0)


class Counter(gym.Env):
    """Counts from its start. Action 1 terminates; it earns the count that it reaches."""

    observation_space, action_space = gym.spaces.Box(0, 1e4, (1,)), gym.spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.count = 100 * self.np_random.integers(50)
        return np.float32([self.count]), {}

    def step(self, action):
        self.count += 1
        return np.float32([self.count]), self.count % 100, action == 1, False, {}


def mean_return(policy, env, episodes=10):
    return Episodes.record(env, policy, episodes, seed=99).returns.mean()
