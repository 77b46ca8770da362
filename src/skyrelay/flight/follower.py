"""A flat policy: one network that looks along the plan and flies, with no waypoints between."""

from typing import Self

import equinox as eqx
import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from skyrelay.flight import simulator as limits
from skyrelay.flight.context import Context
from skyrelay.flight.levels import PERIOD, Briefing, knots_of, nearest, point_at
from skyrelay.flight.planner import Plan
from skyrelay.flight.simulator import ACTION_UNITS, STEP_S, Waypoints
from skyrelay.learn.actors import Actor, Reflex
from skyrelay.learn.distributions import Choice
from skyrelay.learn.hierarchy import HighLevel, RelayPolicy
from skyrelay.learn.spaces import Actions, Spaces, actions_of, layout_of

HIDDEN = (64, 64)
AHEAD_S = (40.0, 180.0, 720.0)
VIEWS = gym.spaces.Box(-np.inf, np.inf, (3 * len(AHEAD_S) + 4,))
_LEAST = -limits.TURN_RAD, limits.SLOWEST_KM_S, -limits.CLIMB_FT_S
_MOST = limits.TURN_RAD, limits.FASTEST_KM_S, limits.CLIMB_FT_S
ENVELOPE = gym.spaces.Box(*np.divide([_LEAST, _MOST], ACTION_UNITS, dtype=np.float32))


def view(aircraft: Float[Array, "7"], plan: Plan) -> Float[Array, " feature"]:
    """The turn, speed and climb that lead to some points of the plan, and how far off it is.

    The aircraft's own speed and climb are left out: a clone would only copy them.
    """
    knots = knots_of(plan)
    here = nearest(knots, aircraft[:4])
    off, left_s = aircraft[:4] - here, plan.time_s[-1] - here[3]

    def towards(ahead_s: Array) -> Array:
        ahead_km, left_km, up, _ = Waypoints().offset(aircraft, point_at(knots, here[3] + ahead_s))
        seconds = jnp.clip(left_s, STEP_S, ahead_s)
        speed_km_s, climb = jnp.hypot(ahead_km, left_km) / seconds, 10 * up / seconds
        return jnp.stack([jnp.arctan2(left_km, ahead_km), speed_km_s, climb])

    ways = jax.vmap(towards)(jnp.array(AHEAD_S)).ravel()
    apart = jnp.stack([jnp.hypot(off[0], off[1]), off[2] / 1000, off[3] / 60, left_s / 60])
    return jnp.arcsinh(jnp.append(4 * ways, apart))


class Follower(Actor):
    high: HighLevel  # for its plans alone
    reflex: Reflex
    actions: Actions
    period: int = PERIOD  # flights are flown in multiples of this many steps

    @classmethod
    def blank(cls, relay: RelayPolicy) -> Self:
        """The structure, with the shapes of its arrays but no numbers."""
        spaces = Spaces(layout_of(VIEWS), actions_of(ENVELOPE))
        reflex = eqx.filter_eval_shape(
            Reflex.untrained, spaces.layout, spaces.actions, HIDDEN, jax.random.key(0)
        )
        return cls(relay.high, reflex, spaces.actions)

    def prepare(self, context: Context) -> Briefing:
        return self.high.prepare(context)

    def act(
        self, observation: dict, carry: None, briefing: Briefing, choose: Choice, key: PRNGKeyArray
    ) -> tuple[Array, None]:
        said = self.reflex(view(observation["observation"], briefing.plan))
        return self.actions.decode(choose(said, key)), None


FlightPolicy = RelayPolicy | Follower
