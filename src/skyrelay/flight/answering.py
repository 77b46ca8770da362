"""From aims and their contexts to flown points: the best estimate, and any draws."""

import zlib

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array

from skyrelay.flight.aims import Aims
from skyrelay.flight.context import Context
from skyrelay.flight.demonstrations import tasks
from skyrelay.flight.draws import dice, draw, landing_s
from skyrelay.flight.flying import fly, in_batches
from skyrelay.flight.follower import FlightPolicy
from skyrelay.flight.levels import opinion_of
from skyrelay.flight.planner import Plan


def best_estimates(policy: FlightPolicy, aims: Aims, contexts: Context) -> pl.DataFrame:
    """Each aim's points. A touchdown also says how much sooner or later it may come (80%)."""
    plans, margins_s = plans_of(policy, contexts)
    points = fly(policy, tasks(aims), plans, aims.now)
    margins = pl.DataFrame(
        margins_s[points["task"].to_numpy()], ["sooner_s", "later_s"], orient="row"
    )
    return points.hstack(margins).with_columns(sample=pl.lit(0, pl.Int64))


def plans_of(policy: FlightPolicy, contexts: Context) -> tuple[Plan, np.ndarray]:
    """Each context's plan, and the margins of its landing in seconds."""
    return in_batches(lambda x: _plans(policy, x), contexts)


def draws(
    policy: FlightPolicy, aims: Aims, contexts: Context, names: pl.Series, count: int, seed: int
) -> pl.DataFrame:
    """Samples 1 to `count`. Each name has its own dice, whoever else is asked."""
    rolls = [
        dice(count, np.random.default_rng([seed, zlib.crc32(name.encode())])) for name in names
    ]
    drawn = in_batches(lambda x: _draws(policy, *x), (contexts, np.stack(rolls)))
    each = aims[np.repeat(np.arange(len(aims)), count)]
    points = fly(policy, tasks(each), Plan._make(map(np.concatenate, drawn)), each.now)
    return points.with_columns(task=pl.col("task") // count, sample=pl.col("task") % count + 1)


@eqx.filter_jit
def _plans(policy: FlightPolicy, contexts: Context) -> tuple[Plan, Array]:
    def one(context: Context) -> tuple[Plan, Array]:
        opinion = opinion_of(policy, context)
        return opinion.plan, landing_s(opinion, jnp.array([0.1, 0.9])) - opinion.plan.time_s[-1]

    return jax.vmap(one)(contexts)


@eqx.filter_jit
def _draws(policy: FlightPolicy, contexts: Context, rolls: Array) -> Plan:
    return jax.vmap(lambda context, roll: draw(opinion_of(policy, context), context, roll))(
        contexts, rolls
    )
