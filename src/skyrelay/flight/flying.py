"""Flying many plans in the simulator, in batches of fixed shape so that little is compiled."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
import polars as pl
from jaxtyping import Array, Float, PyTree

from skyrelay.flight.chart import from_chart
from skyrelay.flight.compiled import Compiled
from skyrelay.flight.follower import FlightPolicy
from skyrelay.flight.levels import Briefing
from skyrelay.flight.planner import Plan
from skyrelay.flight.simulator import STEP_S, Aircraft, FlightSimulator
from skyrelay.flight.sorties import Sorties
from skyrelay.learn.episodes import Task, at
from skyrelay.tracks.geodesy import KM_S_PER_KT, Floats, degrees
from skyrelay.tracks.table import as_times

FEW, MANY = 8, 64  # up to FEW go one by one, and more in batches of MANY
LEGS = {1: 64, MANY: 16}  # flown by one compiled call, by the size of the batch
# An aircraft that has not landed by this much after its plan ends never will.
PATIENCE_S = 3600.0

Path = Float[np.ndarray, "step 7"]  # an `Aircraft` at the start and after each step


def in_batches(function: Callable[[PyTree], PyTree], inputs: PyTree) -> PyTree:
    """Apply a function of stacked inputs to any number of them, a full batch at a time."""
    count = len(jax.tree.leaves(inputs)[0])
    parts = [function(at(inputs, batch)) for batch in _batches(np.arange(count))]
    return jax.tree.map(lambda *x: np.concatenate(x)[:count], *parts)


def fly(policy: Compiled, tasks: Task, plans: Plan, horizon_s: float) -> list[Path]:
    """Each task's path to its end, or at least to the horizon."""
    longest_s = np.minimum(plans.time_s[:, -1], tasks.goal[:, 3]) + PATIENCE_S
    longest_s, paths = np.minimum(longest_s, horizon_s + STEP_S), {}
    for batch in _batches(np.argsort(longest_s, kind="stable")):
        task, plan = at((tasks, plans), batch)
        states, steps, over = [task.start[:, None]], np.zeros(len(batch), int), np.array(False)
        while not over.all():
            after, flown, ended = policy(_fly_on, task, plan)
            states.append(after)
            steps += flown
            task = task._replace(start=after[:, -1])
            over = ended | (steps * STEP_S >= longest_s[batch])
        steps = np.minimum(steps, longest_s[batch] // STEP_S).astype(int)
        for number, path, count in zip(batch, np.hstack(states), steps, strict=True):
            paths[number] = path[: count + 1]
    return [paths[number] for number in range(len(paths))]


def as_points(paths: list[Path], centres: Floats, starts_s: Floats) -> pl.DataFrame:
    """The steps as rows of the flight table, each under the number of its `path`."""
    lengths = np.array([len(path) for path in paths])
    aircraft = Aircraft(*np.concatenate([path.T for path in paths], axis=1, dtype=float))
    here = from_chart(aircraft.place, np.repeat(centres, lengths, axis=0))
    latitude, longitude = degrees(here)
    x, y, z = np.diff(here.T, prepend=0)
    # The step's eastward and northward parts, each times the cosine of the latitude.
    track = np.degrees(np.arctan2(here[:, 0] * y - here[:, 1] * x, z))
    columns = {
        "path": np.repeat(np.arange(len(paths)), lengths),
        "timestamp": as_times("timestamp", np.repeat(starts_s, lengths) + aircraft.clock_s),
        "latitude": latitude,
        "longitude": longitude,
        "altitude": aircraft.altitude_ft,
        "groundspeed": aircraft.speed_km_s / KM_S_PER_KT,
        "track": track + 360 * (track < 0),
        "vertical_rate": np.diff(aircraft.altitude_ft, prepend=0) * (60 / STEP_S),
    }
    return pl.DataFrame(columns).filter(pl.Series(aircraft.clock_s > 0))


def _batches(numbers: np.ndarray) -> np.ndarray:
    """Rows of equal length; the last is filled up with repeats of its last number."""
    size = 1 if len(numbers) <= FEW else MANY
    return np.append(numbers, numbers[-1:].repeat(-len(numbers) % size)).reshape(-1, size)


def _fly_on(policy: FlightPolicy, tasks: Task, plans: Plan) -> tuple[Array, Array, Array]:
    """The next states, how many of them were flown before the end, and whether it has come."""

    def one(number: Array, plan: Plan) -> tuple[Array, Array, Array]:
        task, simulator = at(tasks, number), FlightSimulator()
        sorties = Sorties(tasks=tasks, max_steps=LEGS[len(tasks.start)] * policy.period)
        steps = sorties.flown(policy, number, Briefing(plan))
        going = ~simulator.finished(task.start, task)
        after = jnp.where(going, steps.after["observation"], task.start)
        return after, jnp.sum(steps.running & going), simulator.finished(after[-1], task)

    return jax.vmap(one)(jnp.arange(len(tasks.start)), plans)
