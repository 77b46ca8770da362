"""Drills for the pilot: manoeuvres from all over the envelope, which recordings seldom show.

An airliner is almost always on course, so cloning alone never teaches how to get back to one.
"""

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray, Scalar

from skyrelay.flight.simulator import (
    ACTION_UNITS,
    CLIMB_FT_S,
    SPEED_CHANGE_KM_S,
    TURN_RAD,
    Aircraft,
    FlightSimulator,
)
from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Observation
from skyrelay.learn.hierarchy import RelayPolicy

DRILLS = 8


def drill_loss(policy: RelayPolicy, key: PRNGKeyArray) -> Scalar:
    """Hold a random action for up to a period; it was the right one for wherever that ends."""

    def one(key: PRNGKeyArray) -> Scalar:
        speed, climb, violence, steps, *changes = jax.random.uniform(key, (7,), minval=-1)
        speed_km_s, climb_ft_s = 0.2 + 0.12 * speed, climb**3 * CLIMB_FT_S / 2
        start = jnp.stack(Aircraft(100.0, 0.0, 20_000.0, 0.0, 0.0, speed_km_s, climb_ft_s))
        most = jnp.array([TURN_RAD, SPEED_CHANGE_KM_S, CLIMB_FT_S / 2])
        wanted = jnp.stack([0, speed_km_s, climb_ft_s]) + abs(violence) * most * jnp.stack(changes)
        action, task = wanted / jnp.array(ACTION_UNITS), Task(start, jnp.zeros(4))

        def hold(state: Observation, _: None) -> tuple[Observation, Observation]:
            return (FlightSimulator().step(state, action, task),) * 2

        states = jax.lax.scan(hold, start, length=policy.period, unroll=True)[1]
        goal = policy.goals.achieved(states[(abs(steps) * policy.period).astype(int)])
        return -policy.action(start, goal).log_prob(action)

    return jax.vmap(one)(jax.random.split(key, DRILLS)).mean()
