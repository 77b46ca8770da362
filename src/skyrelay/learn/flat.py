"""A policy of one level, and running it in a simulator."""

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from skyrelay.learn.distributions import Gaussian, positive
from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Goal, Observation
from skyrelay.learn.networks import perceptron
from skyrelay.learn.simulator import Simulator


class FlatPolicy(eqx.Module):
    """Two hidden layers from a state and a goal to an action. All should be of about unit size."""

    network: eqx.nn.MLP
    log_spread: Float[Array, " action"]

    def __init__(self, inputs: int, action_size: int, width: int, key: PRNGKeyArray) -> None:
        self.network = perceptron(inputs, action_size, width, 2, key)
        self.log_spread = jnp.zeros(action_size)

    def __call__(self, observation: Observation, goal: Goal) -> Gaussian:
        mean = self.network(jnp.concatenate([observation, goal]))
        return Gaussian(mean, positive(self.log_spread, 0.01))


def likeliest_path(
    decide: Callable[[Observation, Goal], Gaussian], simulator: Simulator, task: Task
) -> Float[Array, "step observation"]:
    """The state after each of the likeliest actions. Steps after the end repeat the last state."""

    def step(before: Observation, _: None) -> tuple[Observation, Observation]:
        moved = simulator.step(before, decide(before, task.goal).mode(), task)
        return (jnp.where(simulator.finished(before, task), before, moved),) * 2

    return jax.lax.scan(step, task.start, length=simulator.max_steps)[1]
