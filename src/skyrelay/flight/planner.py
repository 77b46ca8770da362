"""Attention over precedents: from a flight's context to a plan for the rest of it."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from skyrelay.flight.context import LIKENESS_FEATURES, OWN_FEATURES, Context
from skyrelay.flight.courses import KNOTS, SHARES
from skyrelay.learn.networks import perceptron

WIDTH = 48
# Each thing said of a course is said at this many stages of the flight, and blended between them.
STAGES = 6
_BLEND = np.maximum(1 - np.abs(np.linspace(0, STAGES - 1, KNOTS) - np.arange(STAGES)[:, None]), 0)
# Corrections fade to nothing at both ends, where the aircraft's place is known.
_INNER = np.minimum(np.minimum(SHARES, 1 - SHARES) * 50, 1)

PerKnot = Float[Array, "course knot"]


class Plan(NamedTuple):
    """Where the aircraft will be and when, from now (knot 0, at time 0) to touchdown."""

    time_s: Float[Array, " knot"]
    place_km: Float[Array, "2 knot"]
    altitude_ft: Float[Array, " knot"]


class Alternatives(NamedTuple):
    """The context's courses as the present flight would fly them."""

    east_km: PerKnot
    north_km: PerKnot
    altitude_ft: PerKnot
    leg_s: PerKnot


class Opinion(NamedTuple):
    plan: Plan
    spread: Float[Array, "2"]  # how much sooner and later one flight in ten lands, as log ratios
    courses: Alternatives
    attention: Float[Array, " course"]  # each course's share in the route


class Planner(eqx.Module):
    """Weighs each precedent, corrects it for how it differs, and takes the weighted median."""

    read_own: eqx.nn.Linear
    read_likeness: eqx.nn.Linear
    compare: eqx.nn.Linear
    judge: eqx.nn.MLP
    skip: eqx.nn.Linear
    polish: eqx.nn.MLP
    doubt: eqx.nn.MLP

    def __init__(self, key: PRNGKeyArray) -> None:
        keys = jax.random.split(key, 7)
        self.read_own = eqx.nn.Linear(OWN_FEATURES, WIDTH, key=keys[0])
        self.read_likeness = eqx.nn.Linear(LIKENESS_FEATURES, WIDTH, key=keys[1])
        self.compare = eqx.nn.Linear(WIDTH, WIDTH, key=keys[2])
        self.judge = perceptron(WIDTH, 7 * STAGES, WIDTH, 1, keys[3])
        self.polish = perceptron(OWN_FEATURES + 9, 3, 32, 2, keys[4])
        self.doubt = perceptron(7, 2, 16, 1, keys[5])
        self.skip = jax.tree.map(jnp.zeros_like, eqx.nn.Linear(LIKENESS_FEATURES, 7, key=keys[6]))

    def __call__(self, context: Context) -> Opinion:
        """The context's features must be scaled."""
        known = (context.leg_s > 0).at[:, 0].set(context.leg_s[:, 1] > 0)
        present = known.any(axis=1)
        hidden = jax.nn.silu(
            jax.vmap(self.read_likeness)(context.likeness) + self.read_own(context.own)
        )
        others = self.compare(present @ hidden / present.sum())
        said = jax.vmap(self.judge)(hidden + others).reshape(-1, 7, STAGES).swapaxes(0, 1)
        said += jax.vmap(self.skip)(context.likeness).T[..., None]
        route, height, timing = (jnp.exp(8 * jnp.tanh(x / 2) @ _BLEND) * known for x in said[:3])
        courses = _adapted(context, *said[3:])

        reach_km = jnp.hypot(context.east_km[0, 0], context.north_km[0, 0])
        softness_km, softness_s = 1 + 0.004 * reach_km, 0.1 + 0.2 * context.leg_s[0]
        place, scatter_km = weighted_median([courses.east_km, courses.north_km], route, softness_km)
        (altitude_ft,), scatter_ft = weighted_median([courses.altitude_ft], height, 300.0)
        (leg_s,), scatter_s = weighted_median([courses.leg_s], timing, softness_s)
        plan = self._polished(context, jnp.stack(place), altitude_ft, leg_s, scatter_km, scatter_ft)

        attention, timing = (jnp.mean(x / x.sum(axis=0), axis=1) for x in (route, timing))
        signs = jnp.stack(
            [
                jnp.log(plan.time_s[-1] / 3000),
                jnp.log(scatter_km.mean() / (reach_km + 50)) + 4,
                jnp.log(scatter_s.sum() / plan.time_s[-1]) + 1,
                timing[0],
                *(timing @ context.likeness[:, jnp.array(DOUBTS)]),
            ]
        )
        spread = jnp.exp(
            self.doubt(jax.lax.stop_gradient(signs)) - 2.5 - jax.lax.stop_gradient(signs[0]) / 3
        )
        return Opinion(plan, spread, courses, attention)

    def _polished(self, context, place_km, altitude_ft, leg_s, scatter_km, scatter_ft) -> Plan:
        """Add what no precedent shows, such as the usual descent or wind, learned across all routes."""
        here = jnp.stack([context.east_km[0, 0], context.north_km[0, 0]])
        reach_km, textbook_ft = jnp.linalg.norm(here), context.altitude_ft[0]
        height_ft = altitude_ft - textbook_ft[-1]
        knots = jnp.stack(
            [
                2 * SHARES - 1,
                jnp.log(jnp.hypot(place_km[0], place_km[1]) + 10) - 5,
                jnp.log(reach_km * SHARES + 10) - 5,
                height_ft / 10000 - 2,
                (altitude_ft - textbook_ft[0]) / 10000,
                jnp.arcsinh((altitude_ft - textbook_ft) / 3000),
                2 * jnp.log((leg_s + 1) / (context.leg_s[0] + 1)),
                jnp.log(scatter_km / (reach_km + 50)) / 2 + 2,
                jnp.log(scatter_ft / 1000),
            ],
            axis=1,
        )
        inputs = jnp.hstack([jax.lax.stop_gradient(knots), jnp.tile(context.own, (KNOTS, 1))])
        higher, slower, aside = jnp.tanh(jax.vmap(self.polish)(inputs)).T
        across = jnp.stack([-here[1], here[0]])[:, None] * SHARES * (1 - SHARES)
        altitude_ft += 0.2 * higher * height_ft * _INNER
        return Plan(
            jnp.cumsum((leg_s * (1 + 0.3 * slower)).at[0].set(0)),
            (place_km + 0.1 * aside * across).at[:, 0].set(here),
            altitude_ft.at[0].set(textbook_ft[0]).at[-1].set(textbook_ft[-1]),
        )


DOUBTS = (1, 29, 31)


def _adapted(
    context: Context, turned: Array, kept: Array, slower: Array, higher: Array
) -> Alternatives:
    """Move each course to where the aircraft is, and change its level and pace, as the network says."""
    turned, kept = (jax.nn.sigmoid(2 * x + 1) @ _BLEND for x in (turned, kept))
    slower, higher = (jnp.tanh(x) @ _BLEND for x in (slower, higher))
    height_ft = context.altitude_ft - context.altitude_ft[0, -1]
    above_ft = height_ft[0, 0] - height_ft[:, :1]
    # Being higher than a precedent lasts until that one descends.
    aloft = jnp.clip(height_ft / (jnp.maximum(height_ft[:, :1], 0) + 100), 0, 1)
    return Alternatives(
        *_swung(context.east_km, context.north_km, turned),
        context.altitude_ft + 0.15 * higher * height_ft + kept * aloft * above_ft,
        context.leg_s * (1 + 0.3 * slower),
    )


def _swung(east: PerKnot, north: PerKnot, turned: PerKnot) -> tuple[PerKnot, PerKnot]:
    """Swing each course about the airport so that it starts where course 0 does.

    `turned` is the share of that swing which each knot takes: 0 leaves it where it was flown.
    """
    here, there = east[0, 0] + 1j * north[0, 0], east[:, :1] + 1j * north[:, :1]
    # The constant stills the swing over the airport itself, where a bearing means little.
    swing = here * there.conj() + 15.0**2
    swing = swing / (jnp.abs(swing) + 1e-6) - 1
    slide = here - there * (1 + swing)
    fade = (1 - SHARES) ** 2
    return (
        east + turned * (east * swing.real - north * swing.imag + slide.real * fade),
        north + turned * (east * swing.imag + north * swing.real + slide.imag * fade),
    )


def weighted_median(
    axes: list[PerKnot], weights: PerKnot, softness: Array | float
) -> tuple[list[Array], Float[Array, " knot"]]:
    """The geometric median over courses at each knot, and their typical distance from it.

    A few steps of Weiszfeld's iteration: it has gradients, and within `softness` acts as a mean.
    """
    pull = weights
    for _ in range(2):
        centre = [(pull * axis).sum(axis=0) / pull.sum(axis=0) for axis in axes]
        squared = sum((axis - mid) ** 2 for axis, mid in zip(axes, centre, strict=True))
        pull = weights * jax.lax.rsqrt(squared + softness**2)
    total = pull.sum(axis=0)
    return [(pull * axis).sum(axis=0) / total for axis in axes], weights.sum(axis=0) / total
