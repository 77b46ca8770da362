"""Flying many plans in the simulator, in batches of fixed shape so that little is compiled."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, PyTree

from skyrelay.flight.chart import from_chart
from skyrelay.flight.follower import FlightPolicy
from skyrelay.flight.levels import Briefing
from skyrelay.flight.moments import Moments
from skyrelay.flight.planner import Plan
from skyrelay.flight.simulator import STEP_S, Aircraft, FlightSimulator
from skyrelay.flight.sorties import Sorties
from skyrelay.learn.episodes import Task, at
from skyrelay.tracks.geodesy import KM_S_PER_KT, degrees
from skyrelay.tracks.table import TIME

FEW, MANY = 4, 128  # the two batch sizes
LEGS = 16  # flown by one compiled call
# An aircraft that has not landed by this much after its plan ends never will.
PATIENCE_S = 3600.0


def in_batches(function: Callable[[PyTree], PyTree], inputs: PyTree) -> PyTree:
    """Apply a function of stacked inputs to any number of them, a full batch at a time."""
    count = len(jax.tree.leaves(inputs)[0])
    parts = [function(at(inputs, batch)) for batch in _batches(np.arange(count))]
    return jax.tree.map(lambda *x: np.concatenate(x)[:count], *parts)


def fly(policy: FlightPolicy, tasks: Task, plans: Plan, now: Moments) -> pl.DataFrame:
    """Every step to touchdown of each task, under its number in the column `task`."""
    durations_s, parts = np.minimum(plans.time_s[:, -1], tasks.goal[:, 3]), []
    for batch in _batches(np.argsort(durations_s)):
        task, plan = at((tasks, plans), batch)
        wanted = np.diff(batch, prepend=-1) != 0
        states, flown, landed = [], [], ~wanted
        while not np.all(
            landed | (Aircraft(*task.start.T).clock_s > durations_s[batch] + PATIENCE_S)
        ):
            after, running, landed = map(np.asarray, _fly_on(policy, task, plan))
            in_time = durations_s[batch, None] + PATIENCE_S >= Aircraft(*after.T).clock_s.T
            states.append(after)
            flown.append(running & in_time & wanted[:, None])
            task = task._replace(start=after[:, -1])
        lane, step = np.nonzero(np.hstack(flown))
        path = np.hstack([tasks.start[batch, None], *states])
        parts.append(
            _points(batch[lane], path[lane, step], path[lane, step + 1], task.goal[lane], now)
        )
    return pl.concat(parts).sort("task", maintain_order=True)


def _batches(numbers: np.ndarray) -> np.ndarray:
    """Rows of equal length; the last is filled up with repeats of its last number."""
    size = FEW if len(numbers) <= 4 * FEW else MANY
    return np.pad(numbers, (0, -len(numbers) % size), "edge").reshape(-1, size)


@eqx.filter_jit
def _fly_on(policy: FlightPolicy, tasks: Task, plans: Plan) -> tuple[Array, Array, Array]:
    def one(number: Array, plan: Plan) -> tuple[Array, Array, Array]:
        task, simulator = at(tasks, number), FlightSimulator()
        steps = Sorties(tasks=tasks, max_steps=LEGS * policy.period).flown(
            policy, number, Briefing(plan)
        )
        going = ~simulator.finished(task.start, task)
        after = jnp.where(going, steps.after["observation"], task.start)
        return after, steps.running & going, simulator.finished(after[-1], task)

    return jax.vmap(one)(jnp.arange(len(tasks.start)), plans)


def _points(
    task: np.ndarray, before: np.ndarray, after: np.ndarray, goal: Any, now: Moments
) -> pl.DataFrame:
    """Steps of the simulator as rows of the flight table."""
    was, aircraft = Aircraft(*before.T.astype(float)), Aircraft(*after.T.astype(float))
    centre = now.centre[task]
    here, behind = from_chart(aircraft.place, centre), from_chart(was.place, centre)
    latitude, longitude = degrees(here)
    x, y, z = (here - behind).T
    # The step's eastward and northward parts, each times the cosine of the latitude.
    track = np.degrees(np.arctan2(here[:, 0] * y - here[:, 1] * x, z)) % 360
    microseconds = np.round((now.time_s[task] + aircraft.clock_s) * 1e6).astype(np.int64)
    return pl.DataFrame(
        {
            "task": task,
            "clock_s": aircraft.clock_s,
            "timestamp": pl.Series(microseconds).cast(TIME),
            "latitude": latitude,
            "longitude": longitude,
            "altitude": aircraft.altitude_ft,
            "groundspeed": aircraft.speed_km_s / KM_S_PER_KT,
            "track": track,
            "vertical_rate": (aircraft.altitude_ft - was.altitude_ft) * 60 / STEP_S,
            "landed": aircraft.is_down(goal[:, 2]) & np.isinf(goal[:, 3]),
        }
    )
