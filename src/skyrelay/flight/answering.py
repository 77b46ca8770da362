"""From aims and their contexts to flown points: the best estimate, and any draws."""

from itertools import chain
from typing import NamedTuple

import jax
import numpy as np
import polars as pl
from jaxtyping import Array, Float

from skyrelay.flight.aims import Aims, Kind
from skyrelay.flight.compiled import Compiled
from skyrelay.flight.context import Context
from skyrelay.flight.draws import PerDraw, draw, landing_s
from skyrelay.flight.flying import as_points, fly, in_batches
from skyrelay.flight.follower import FlightPolicy
from skyrelay.flight.levels import opinion_of
from skyrelay.flight.planner import Alternatives, Opinion, Plan
from skyrelay.flight.simulator import STEP_S, Aircraft
from skyrelay.learn.episodes import at

INTERVAL = np.array([0.1, 0.9])


class Answers(NamedTuple):
    points: pl.DataFrame  # in order of `aim`, `sample` and time
    # Each best estimate's touchdown and the ends of its interval; NaN if it does not land.
    landing_s: Float[np.ndarray, "aim 3"]


def answer(
    policy: Compiled, aims: Aims, contexts: Context, rolls: PerDraw, horizon_s: float = np.inf
) -> Answers:
    """Sample 0, and a draw for each roll. Points stop with the step that reaches the horizon."""
    opinions, tasks, (count, draws) = opinions_of(policy, contexts), aims.tasks(), rolls.shape
    paths = fly(policy, tasks, opinions.plan, np.inf)
    end = Aircraft(*np.stack([path[-1] for path in paths], axis=1))
    landed = end.is_down(tasks.goal[:, 2]) & (aims.kind is Kind.LANDING)
    margins_s = landing_s(opinions, INTERVAL) - opinions.plan.time_s[:, -1:]
    margins_s = np.column_stack(
        [np.zeros(count), np.floor(margins_s[:, 0]), np.ceil(margins_s[:, 1])]
    )
    touchdown_s = np.where(landed, aims.now.time_s + end.clock_s, np.nan)
    if draws:
        each = at(tasks, np.repeat(np.arange(count), draws))
        drawn = fly(policy, each, draw(opinions, contexts, rolls), horizon_s)
        paths = [*chain(*zip(paths, *(drawn[n::draws] for n in range(draws)), strict=True))]
    if horizon_s < np.inf:
        paths = [path[: int(np.ceil(horizon_s / STEP_S)) + 1] for path in paths]
    now = (np.repeat(x, draws + 1, axis=0) for x in (aims.now.centre, aims.now.time_s))
    points = as_points(paths, *now)
    path = points.drop_in_place("path")
    numbers = (path // (draws + 1)).alias("aim"), (path % (draws + 1)).alias("sample")
    return Answers(points.hstack(list(numbers)), touchdown_s[:, None] + margins_s)


def opinions_of(policy: Compiled, contexts: Context) -> Opinion:
    """Stacked, as NumPy arrays."""
    *plan, spread, attention, east, north, altitude, leg = in_batches(
        lambda some: policy(_opinions, some), contexts
    )
    return Opinion(Plan(*plan), spread, Alternatives(east, north, altitude, leg), attention)


def _opinions(policy: FlightPolicy, contexts: Context) -> tuple[Array, ...]:
    opinions = jax.vmap(lambda context: opinion_of(policy, context))(contexts)
    return *opinions.plan, opinions.spread, opinions.attention, *opinions.courses
