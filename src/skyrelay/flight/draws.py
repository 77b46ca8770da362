"""Whole alternatives to a plan: each takes one precedent's route and levels, at its own pace."""

import zlib
from typing import Any

import numpy as np
from jaxtyping import Float

from skyrelay.flight.context import Context
from skyrelay.flight.courses import KNOTS, SHARES, legs
from skyrelay.flight.planner import Opinion, Plan

# Attention is trained to find the middle of what may happen; draws need it flatter than that.
FLATTENING = 0.7
_TAIL = np.log(0.9 / 0.1)

PerDraw = Float[np.ndarray, "flight draw"]


def dice(names: list[str], draws: int, seed: int) -> PerDraw:
    """Uniform numbers, one from each equal part of (0, 1), so that few draws cover it evenly.

    Each name has its own, whoever else is asked.
    """
    if not draws:
        return np.empty((len(names), 0))
    rngs = (np.random.default_rng([seed, zlib.crc32(name.encode())]) for name in names)
    return np.stack([(rng.permutation(draws) + rng.random(draws)) / draws for rng in rngs])


def landing_s(opinions: Opinion, quantile: PerDraw) -> PerDraw:
    """Quantiles of the time to touchdown: log-logistic, with a spread of its own on each side."""
    z = np.log(quantile / (1 - quantile)) / _TAIL
    spread = np.where(z < 0, opinions.spread[:, :1], opinions.spread[:, 1:])
    return np.asarray(opinions.plan.time_s[:, -1:]) * np.exp(z * spread)


def draw(opinions: Opinion, contexts: Context, rolls: PerDraw) -> Plan:
    """A plan for each roll, stacked. Precedents that took longer get the later landing times."""
    plan, courses = opinions.plan, opinions.courses
    chances = np.cumsum(opinions.attention**FLATTENING * (contexts.trust[..., 1] > 0), axis=1)
    course = np.sum(chances[:, None] < (rolls * chances[:, -1:])[..., None], axis=-1)
    chosen = np.arange(len(rolls))[:, None], course
    known = (contexts.trust[chosen] > 0) | (SHARES == 0)
    source = np.maximum.accumulate(np.arange(KNOTS) * known, axis=-1)
    # Beyond what is known of a precedent, its lead over the plan fades out.
    fading = np.divide(1 - SHARES, 1 - SHARES[source], out=np.ones(known.shape), where=~known)

    def varied(values: Any, middle: Any) -> np.ndarray:
        lead = np.take_along_axis(values[chosen] - middle[:, None], source, axis=-1)
        return middle[:, None] + lead * fading * (SHARES > 0)

    east_km, north_km = plan.place_km.swapaxes(0, 1)
    place_km = np.stack([varied(courses.east_km, east_km), varied(courses.north_km, north_km)], 2)
    fixed_end = contexts.fixed_end[:, None, None]
    altitude_ft = varied(courses.altitude_ft, plan.altitude_ft)
    altitude_ft = np.where((SHARES == 1) & fixed_end, plan.altitude_ft[:, None], altitude_ft)
    legs_s = np.where(known, courses.leg_s[chosen], legs(np.asarray(plan.time_s))[:, None])
    time_s = np.cumsum(legs_s * (SHARES > 0), axis=-1)
    rank = time_s[..., -1].argsort(kind="stable").argsort() + 1
    durations_s = landing_s(opinions, rank / (rolls.shape[1] + 1))
    time_s *= np.where(fixed_end, durations_s[..., None] / time_s[..., -1:], 1)
    return Plan._make(np.concatenate(x, dtype=np.float32) for x in (time_s, place_km, altitude_ft))
