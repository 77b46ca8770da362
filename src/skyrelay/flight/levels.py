"""The two levels of the flight policy: a navigator that sets waypoints, and a pilot that flies."""

from typing import NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray, Scalar

from skyrelay.flight.context import Context
from skyrelay.flight.features import FRESHNESS, INVENTED, LIKENESS_FEATURES, OWN_FEATURES
from skyrelay.flight.networks import Scaler, perceptron
from skyrelay.flight.planner import Opinion, Plan, Planner
from skyrelay.flight.simulator import ACTION_UNITS, STEP_S, Aircraft, Waypoints
from skyrelay.learn.actors import Actor
from skyrelay.learn.compiling import AT_ONCE, compiled
from skyrelay.learn.distributions import Gaussian, positive
from skyrelay.learn.goals import Goal, Observation, Offset
from skyrelay.learn.hierarchy import HighLevel, LowLevel, RelayPolicy

PERIOD = 3  # steps under one waypoint
# East, north, altitude and time, as distances: used to find where on its plan an aircraft is.
AS_KM = (1.0, 1.0, 1 / 2000, 0.04)


PLANNERS = 4
# With no recent flight to go by, the landing interval is wider than training suggests, by up to
# this share with this long to go: a few weeks of flights show only a few kinds of wind.
STALE_WIDENING, WINDBLOWN_S = 0.45, 3 * 3600.0
# In training: noise on the scaled features, and the share of precedents that are hidden.
OWN_NOISE, LIKENESS_NOISE, HIDDEN_SHARE = 0.6, 0.3, 0.2


class Briefing(NamedTuple):
    """What the navigator makes of a context. Only the plan is needed in flight."""

    plan: Plan
    opinion: Opinion | None = None  # the planners' mean
    opinions: Opinion | None = None  # each planner's, stacked: they are trained apart


class Navigator(HighLevel):
    """Plans once from the precedents, then sets each waypoint from where the aircraft has got to.

    The waypoint lies one period further along the plan. The network decides how much of the
    aircraft's distance from the plan it keeps, and how much lost time it makes up.
    """

    own_scaler: Scaler
    likeness_scaler: Scaler
    planners: Planner  # an ensemble, stacked
    steering: eqx.nn.MLP
    widening: Scalar  # of the landing interval, as held-out flights asked for

    @classmethod
    def untrained(cls, own: ArrayLike, likeness: ArrayLike, key: PRNGKeyArray) -> Self:
        """Scaled to samples of the context's features."""
        return cls(Scaler.of(own), Scaler.of(likeness), *_high_networks(key), jnp.float32(1))

    def prepare(self, context: Context, key: PRNGKeyArray | None = None) -> Briefing:
        scaled = context._replace(
            own=self.own_scaler(context.own), likeness=self.likeness_scaler(context.likeness)
        )
        keys = None if key is None else jax.random.split(key, PLANNERS)

        def consult(planner: Planner, key: PRNGKeyArray | None) -> Opinion:
            return planner(scaled if key is None else _blurred(scaled, key))

        opinions = eqx.filter_vmap(consult)(self.planners, keys)
        opinion = jax.tree.map(lambda x: x.mean(axis=0), opinions)
        stale = 1 - context.likeness[:, FRESHNESS].max()
        windblown = jnp.minimum(opinion.plan.time_s[-1] / WINDBLOWN_S, 1)
        widening = self.widening * (1 + STALE_WIDENING * stale * windblown)
        return Briefing(opinion.plan, opinion._replace(spread=opinion.spread * widening), opinions)

    def __call__(self, observation: Observation, goal: Goal, briefing: Briefing) -> Gaussian:
        plan = jax.lax.stop_gradient(briefing.plan)
        knots = knots_of(plan)
        here = nearest(knots, observation[:4])
        off = observation[:4] - here
        left_s = plan.time_s[-1] - here[3]
        features = jnp.stack(
            [
                jnp.log(left_s + 60) - 7,
                jnp.log(observation[3] + 60) - 7,
                jnp.log(jnp.hypot(off[0], off[1]) + 1) - 1,
                jnp.log(jnp.abs(off[2]) + 100) - 6,
                jnp.arcsinh(off[3] / 60) / 2,
                (here[2] - goal[2]) / 15000 - 1,
            ]
        )
        said = self.steering(features)
        keep_km, keep_ft, catch_up = jax.nn.sigmoid(said[:3])

        ahead_s = jnp.clip(left_s, STEP_S, PERIOD * STEP_S)
        due_s = here[3] + ahead_s + catch_up * 15 * jnp.tanh(off[3] / 30)
        # Whatever the network says, nothing is left of the distance by the end of the plan.
        fade = jnp.clip(1 - ahead_s / (left_s + 1), 0, 1)
        kept = off[:3] * fade * jnp.stack([keep_km, keep_km, keep_ft])
        waypoint = point_at(knots, due_s)[:3] + kept
        spread = positive(said[3:], 0.1)[jnp.array([0, 0, 1, 2])] * jnp.array([1, 1, 300, 1])
        return Gaussian(jnp.append(waypoint, observation[3] + ahead_s), spread)


def _blurred(context: Context, key: PRNGKeyArray) -> Context:
    """With noise, a network cannot learn a few hundred flights by heart."""
    own_key, likeness_key, course_key = jax.random.split(key, 3)
    shown = (
        jax.random.uniform(course_key, (len(context.leg_s), 1)).at[:INVENTED].set(1) > HIDDEN_SHARE
    )
    return context._replace(
        own=context.own + OWN_NOISE * jax.random.normal(own_key, context.own.shape),
        likeness=context.likeness
        + LIKENESS_NOISE * jax.random.normal(likeness_key, context.likeness.shape[1:]),
        trust=context.trust * shown,
        route_trust=context.route_trust * shown,
    )


def knots_of(plan: Plan) -> Float[Array, "4 knot"]:
    return jnp.vstack([plan.place_km, plan.altitude_ft, plan.time_s])


def point_at(knots: Float[Array, "4 knot"], time_s: Scalar) -> Float[Array, "4"]:
    legs = jnp.diff(knots)
    return knots[:, 0] + legs @ jnp.clip((time_s - knots[3, :-1]) / (legs[3] + 1e-6), 0, 1)


def nearest(knots: Float[Array, "4 knot"], point: Float[Array, "4"]) -> Float[Array, "4"]:
    """The point of the plan nearest to the aircraft; time tells apart the laps of a hold."""
    scale = jnp.array(AS_KM)[:, None]
    legs, away = jnp.diff(knots) * scale, (point[:, None] - knots[:, :-1]) * scale
    share = jnp.clip(jnp.sum(away * legs, axis=0) / (jnp.sum(legs**2, axis=0) + 1e-9), 0, 1)
    leg = jnp.argmin(jnp.sum((away - share * legs) ** 2, axis=0))
    return knots[:, leg] + share[leg] * (knots[:, leg + 1] - knots[:, leg])


@compiled(AT_ONCE)
def _high_networks(key: PRNGKeyArray) -> tuple[Planner, eqx.nn.MLP]:
    keys = jax.random.split(key, PLANNERS + 1)
    return eqx.filter_vmap(Planner)(keys[1:]), perceptron(6, 6, 32, 1, keys[0])


class Pilot(LowLevel):
    """Turn, speed and climb for the next step. The linear part carries on beyond what was seen."""

    linear: eqx.nn.Linear
    network: eqx.nn.MLP

    def __init__(self, key: PRNGKeyArray) -> None:
        linear_key, network_key = jax.random.split(key)
        self.linear = eqx.nn.Linear(3, 3, key=linear_key)
        self.network = perceptron(7, 6, 32, 2, network_key)

    def __call__(self, observation: Observation, offset: Offset) -> Gaussian:
        now, (ahead_km, left_km, up, steps) = Aircraft(*observation), offset
        seconds = jnp.maximum(steps, 1) * STEP_S
        direct = jnp.stack(
            [
                jnp.arctan2(left_km, ahead_km),
                jnp.hypot(ahead_km, left_km) / seconds,
                up * 300 / seconds,
            ]
        ) / jnp.array(ACTION_UNITS)
        change = direct[1:] - jnp.stack([now.speed_km_s, now.climb_ft_s]) / jnp.array(
            ACTION_UNITS[1:]
        )
        features = jnp.concatenate(
            [direct, 3 * change, jnp.stack([seconds / STEP_S - 2, abs(direct[0])])]
        )
        correction, spread = self.network(jnp.arcsinh(features)).reshape(2, 3)
        return Gaussian(self.linear(direct) + correction, positive(spread - 1, 0.02))


def opinion_of(policy: Actor, context: Context) -> Opinion:
    return policy.prepare(context).opinion


def blank_policy() -> RelayPolicy:
    """The policy's structure, with the shapes of its arrays but no numbers."""

    def build() -> RelayPolicy:
        key = jax.random.key(0)
        own, likeness = np.zeros((1, OWN_FEATURES)), np.zeros((1, LIKENESS_FEATURES))
        return RelayPolicy(Navigator.untrained(own, likeness, key), Pilot(key), Waypoints(), PERIOD)

    return eqx.filter_eval_shape(build)
