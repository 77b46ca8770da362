"""Attention over precedents: from a flight's context to a plan for the rest of it."""

from typing import NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PRNGKeyArray

from skyrelay.flight.context import Context, PerKnot
from skyrelay.flight.courses import KNOTS, SHARES
from skyrelay.flight.features import DOUBT_FEATURES, LIKENESS_FEATURES, OWN_FEATURES
from skyrelay.flight.networks import perceptron

WIDTH = 48
# For each course the network gives three weights (route, altitude, timing) and six corrections,
# each at a few stages of the flight, between which they are blended.
VERDICTS, STAGES = 9, 6
_BLEND = np.maximum(1 - np.abs(np.linspace(0, STAGES - 1, KNOTS) - np.arange(STAGES)[:, None]), 0)
MEDIAN_STEPS = 2
CONVERGENCE = 0.6  # km sideways for each km ahead, at most, in joining a course

Knots = Float[Array, " knot"]


class Plan(NamedTuple):
    """Where the aircraft will be and when, from now (knot 0, at time 0) to the goal."""

    time_s: Knots
    place_km: Float[Array, "2 knot"]
    altitude_ft: Knots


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


class _Middle(NamedTuple):
    """The weighted medians of the courses, and how widely these lie around them."""

    place_km: Float[Array, "2 knot"]
    altitude_ft: Knots
    leg_s: Knots
    scatter_km: Knots
    scatter_ft: Knots
    scatter_s: Knots


class Planner(eqx.Module):
    """Weighs each precedent, corrects it for how it differs, and takes the weighted median."""

    read_own: eqx.nn.Linear
    read_likeness: eqx.nn.Linear
    compare: eqx.nn.Linear
    judge: eqx.nn.MLP
    shortcut: eqx.nn.Linear
    polish: eqx.nn.MLP
    doubt: eqx.nn.MLP

    def __init__(self, key: PRNGKeyArray) -> None:
        keys = jax.random.split(key, 7)
        self.read_own = eqx.nn.Linear(OWN_FEATURES, WIDTH, key=keys[0])
        self.read_likeness = eqx.nn.Linear(LIKENESS_FEATURES, WIDTH, key=keys[1])
        self.compare = eqx.nn.Linear(WIDTH, WIDTH, key=keys[2])
        self.judge = perceptron(WIDTH, VERDICTS * STAGES, WIDTH, 1, keys[3])
        shortcut = eqx.nn.Linear(LIKENESS_FEATURES, VERDICTS, key=keys[4])
        self.shortcut = jax.tree.map(jnp.zeros_like, shortcut)
        self.polish = perceptron(OWN_FEATURES + 9, 3, 32, 2, keys[5])
        self.doubt = perceptron(4 + DOUBT_FEATURES, 2, 16, 1, keys[6])

    def __call__(self, context: Context) -> Opinion:
        """The context's features must be scaled."""
        verdicts = self._verdicts(context)
        route, height, timing = (jnp.exp(8 * jnp.tanh(x / 2) @ _BLEND) for x in verdicts[:3])
        route, height, timing = (
            route * context.route_trust,
            height * context.trust,
            timing * context.trust,
        )
        courses = _adapted(context, verdicts[3:])
        middle = _middle(context, courses, route, height, timing)
        plan = self._polished(context, middle)

        attention, timing = (jnp.mean(x / x.sum(axis=0), axis=1) for x in (route, timing))
        signs = jax.lax.stop_gradient(
            jnp.stack(
                [
                    jnp.log(plan.time_s[-1] / 3000),
                    jnp.log(middle.scatter_km.mean() / (_way_km(context) + 50)) + 4,
                    jnp.log(middle.scatter_s.sum() / plan.time_s[-1]) + 1,
                    timing[0],
                    *(timing @ context.likeness[:, :DOUBT_FEATURES]),
                ]
            )
        )
        return Opinion(plan, jnp.exp(self.doubt(signs) - 2.5 - signs[0] / 3), courses, attention)

    def _verdicts(self, context: Context) -> Float[Array, "verdict course stage"]:
        present = context.trust.max(axis=1)
        hidden = jax.nn.silu(
            jax.vmap(self.read_likeness)(context.likeness) + self.read_own(context.own)
        )
        others = self.compare(present @ hidden / present.sum())
        verdicts = jax.vmap(self.judge)(hidden + others).reshape(-1, VERDICTS, STAGES)
        return (verdicts + jax.vmap(self.shortcut)(context.likeness)[..., None]).swapaxes(0, 1)

    def _polished(self, context: Context, middle: _Middle) -> Plan:
        """Add what no precedent shows, such as the usual descent or wind, learned across routes."""
        direct_km, direct_ft = (
            jnp.stack([context.east_km[0], context.north_km[0]]),
            context.altitude_ft[0],
        )
        way_km, height_ft = _way_km(context), middle.altitude_ft - context.ground_ft
        knots = jnp.stack(
            [
                2 * SHARES - 1,
                jnp.log(jnp.hypot(*(middle.place_km - direct_km[:, -1:])) + 10) - 5,
                jnp.log(way_km * SHARES + 10) - 5,
                height_ft / 10000 - 2,
                (middle.altitude_ft - direct_ft[0]) / 10000,
                jnp.arcsinh((middle.altitude_ft - direct_ft) / 3000),
                2 * jnp.log((middle.leg_s + 1) / (context.leg_s[0] + 1)),
                jnp.log(middle.scatter_km / (way_km + 50)) / 2 + 2,
                jnp.log(middle.scatter_ft / 1000),
            ],
            axis=1,
        )
        inputs = jnp.hstack([jax.lax.stop_gradient(knots), jnp.tile(context.own, (KNOTS, 1))])
        higher, slower, aside = jnp.tanh(jax.vmap(self.polish)(inputs)).T

        free, (east, north) = SHARES * _slack(context), direct_km[:, -1] - direct_km[:, 0]
        place_km = middle.place_km + 0.1 * aside * free * jnp.stack([north, -east])[:, None]
        altitude_ft = middle.altitude_ft + 0.2 * higher * height_ft * jnp.minimum(50 * free, 1)
        time_s = jnp.cumsum((middle.leg_s * (1 + 0.3 * slower)).at[0].set(0))
        return Plan(
            time_s * jnp.where(context.fixed_time, context.leg_s[0].sum() / time_s[-1], 1),
            place_km.at[:, 0].set(direct_km[:, 0]),
            jnp.where(free > 0, altitude_ft, direct_ft),
        )


def _way_km(context: Context) -> Float[Array, ""]:
    return jnp.hypot(*(axis[0, -1] - axis[0, 0] for axis in (context.east_km, context.north_km)))


def _slack(context: Context) -> Knots:
    """Falls from 1 to 0 toward an end that is fixed."""
    return 1 - context.fixed_end * SHARES


def _adapted(context: Context, verdicts: Float[Array, "6 course stage"]) -> Alternatives:
    """Move each course to where the aircraft is, and change its level and pace as judged."""
    swung, kept = jax.nn.sigmoid(2 * verdicts[:2] + 1)
    slower, higher, drifts, climbs = jnp.tanh(verdicts[2:])
    height_ft, slack = context.altitude_ft - context.ground_ft, _slack(context)
    # Being higher than a precedent lasts until that one descends.
    aloft = jnp.clip(height_ft / (jnp.maximum(height_ft[:, :1], 0) + 100), 0, 1)
    above_ft = (
        (height_ft[0, 0] - height_ft[:, :1]) * aloft * jnp.where(context.fixed_time, slack, 1)
    )
    # A difference in motion carries on for some minutes at most.
    time_s = jnp.cumsum(context.leg_s[0])
    drift_s, climb_s = (lasts_s * jnp.tanh(time_s / lasts_s) * slack for lasts_s in (600, 150))
    east, north = _swung(context, swung @ _BLEND)
    drifted_s = drifts @ (_BLEND * drift_s)
    return Alternatives(
        east + context.drift[:, :1] * drifted_s,
        north + context.drift[:, 1:2] * drifted_s,
        context.altitude_ft
        + height_ft * (0.15 * higher @ _BLEND)
        + above_ft * jnp.maximum(kept @ _BLEND, 1 - time_s / 300)
        + context.drift[:, 2:] * (climbs @ (_BLEND * climb_s)),
        context.leg_s * (1 + 0.3 * slower @ _BLEND),
    )


def _swung(context: Context, share: PerKnot) -> tuple[PerKnot, PerKnot]:
    """Swing each course about the chart's centre so that it starts where course 0 does.

    Each knot takes its `share` of that swing; 0 leaves it where it was flown. It takes more where
    the aircraft could not get there without a sharp turn.
    """
    east, north = context.east_km, context.north_km
    here, there = east[0, 0] + 1j * north[0, 0], east[:, :1] + 1j * north[:, :1]
    # The constant stills the swing over the airport itself, where a bearing means little.
    swing = here * there.conj() + 15.0**2
    swing = swing / (jnp.abs(swing) + 1e-6) - 1
    slide, fade = here - there * (1 + swing), (1 - SHARES) ** 2
    eastward = east * swing.real - north * swing.imag + slide.real * fade
    northward = east * swing.imag + north * swing.real + slide.imag * fade

    joins_at = jnp.min(jnp.where(context.trust > 0, SHARES, 1), axis=1, keepdims=True)
    room_km = CONVERGENCE * (_way_km(context) + 30) * jnp.maximum(SHARES - joins_at, 0)
    share = jnp.maximum(share, 1 - room_km * jax.lax.rsqrt(eastward**2 + northward**2 + 1e-3))
    return east + share * eastward, north + share * northward


def _middle(
    context: Context, courses: Alternatives, route: PerKnot, height: PerKnot, timing: PerKnot
) -> _Middle:
    places = [courses.east_km, courses.north_km]
    place_km, scatter_km = weighted_median(places, route, 1 + 0.004 * _way_km(context))
    (altitude_ft,), scatter_ft = weighted_median([courses.altitude_ft], height, 300.0)
    (leg_s,), scatter_s = weighted_median([courses.leg_s], timing, 0.1 + 0.2 * context.leg_s[0])

    # A filed route may be longer than those of the precedents that gave the timing.
    en_route = jnp.minimum(jnp.hypot(context.east_km[0, 1:], context.north_km[0, 1:]) / 100, 1)
    theirs_km = jnp.hypot(jnp.diff(context.east_km), jnp.diff(context.north_km))
    theirs_km = jnp.sum(theirs_km * timing[:, 1:], axis=0) / timing[:, 1:].sum(axis=0)
    ours_km = jnp.hypot(*jnp.diff(jnp.stack(place_km)))
    stretch = jax.lax.stop_gradient((ours_km @ en_route + 10) / (theirs_km @ en_route + 10))
    leg_s *= 1 + (stretch - 1) * jnp.append(0, en_route) * context.filed
    return _Middle(jnp.stack(place_km), altitude_ft, leg_s, scatter_km, scatter_ft, scatter_s)


def weighted_median(
    axes: list[PerKnot], weights: PerKnot, softness: Array | float
) -> tuple[list[Knots], Knots]:
    """The geometric median over courses at each knot, and their typical distance from it.

    A few steps of Weiszfeld's iteration: it has gradients, and within `softness` acts as a mean.
    """
    weights = pull = weights / weights.sum(axis=0)
    for _ in range(MEDIAN_STEPS):
        centre = [(pull * axis).sum(axis=0) / pull.sum(axis=0) for axis in axes]
        squared = sum((axis - mid) ** 2 for axis, mid in zip(axes, centre, strict=True))
        pull = weights * jax.lax.rsqrt(squared + softness**2)
    total = pull.sum(axis=0)
    return [(pull * axis).sum(axis=0) / total for axis in axes], 1 / total
