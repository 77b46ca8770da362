"""Whole alternatives to a plan: each takes one precedent's route and levels, at its own pace."""

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from skyrelay.flight.context import Context
from skyrelay.flight.courses import KNOTS, SHARES
from skyrelay.flight.planner import Opinion, Plan

# Attention is trained to find the middle of what may happen; draws need it flatter than that.
FLATTENING = 0.7
_TAIL = np.log(0.9 / 0.1)


def dice(draws: int, rng: np.random.Generator) -> Float[np.ndarray, " draw"]:
    """Uniform numbers, one from each equal part of (0, 1), so that few draws cover it evenly."""
    return ((rng.permutation(draws) + rng.random(draws)) / draws).astype(np.float32)


def landing_s(opinion: Opinion, quantile: Float[Array, " draw"]) -> Float[Array, " draw"]:
    """Quantiles of the time to touchdown: log-logistic, with a spread of its own on each side."""
    z = jax.scipy.special.logit(quantile) / _TAIL
    return opinion.plan.time_s[-1] * jnp.exp(z * jnp.where(z < 0, *opinion.spread))


def draw(opinion: Opinion, context: Context, roll: Float[Array, " draw"]) -> Plan:
    """One plan a draw, stacked. Precedents that took longer get the later landing times."""
    plan, courses = opinion.plan, opinion.courses
    chances = jnp.cumsum(opinion.attention**FLATTENING * (context.trust[:, 1] > 0))
    chosen = jnp.searchsorted(chances, roll * chances[-1])
    known = (context.trust[chosen] > 0).at[:, 0].set(True)

    def varied(values: Array, middle: Array) -> Array:
        """Beyond what is known of a precedent, its lead over the plan fades out."""
        source = jax.lax.cummax(jnp.arange(KNOTS) * known, axis=1)
        left = jnp.asarray(1 - SHARES)
        lead = jnp.take_along_axis(values[chosen] - middle, source, axis=1)
        lead *= jnp.where(known, 1, left / left[source]) * (SHARES > 0)
        return middle + lead

    place_km = [
        varied(*pair)
        for pair in zip((courses.east_km, courses.north_km), plan.place_km, strict=True)
    ]
    altitude_ft = varied(courses.altitude_ft, plan.altitude_ft)
    altitude_ft = jnp.where((SHARES == 1) & context.fixed_end, plan.altitude_ft, altitude_ft)
    legs_s = jnp.where(known, courses.leg_s[chosen], jnp.diff(plan.time_s, prepend=0))
    time_s = jnp.cumsum(legs_s.at[:, 0].set(0), axis=1)
    rank = jnp.argsort(jnp.argsort(time_s[:, -1])) + 1
    durations_s = landing_s(opinion, rank / (len(roll) + 1))
    time_s *= jnp.where(context.fixed_end, durations_s / time_s[:, -1], 1)[:, None]
    return Plan(time_s, jnp.stack(place_km, axis=1), altitude_ft)
