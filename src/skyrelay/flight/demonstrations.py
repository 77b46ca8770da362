"""Recorded flights as episodes of the simulator."""

import jax
import numpy as np

from skyrelay.flight.archive import at
from skyrelay.flight.context import Library
from skyrelay.flight.moments import Moments
from skyrelay.flight.outcome import Outcome
from skyrelay.flight.questions import Questions
from skyrelay.flight.simulator import ACTION_UNITS, STEP_S, TURN_RAD, Aircraft
from skyrelay.learn.episodes import Episodes, Task

# A silence longer than both this and a few of the flight's usual intervals is a gap in coverage.
GAP_S, GAP_INTERVALS = 90.0, 2.0


def tasks(now: Moments) -> Task:
    """The flights to fly from these moments, stacked: a start and the runway."""
    zero = np.zeros(len(now))
    start = Aircraft.moving(
        now.place, now.altitude_ft, zero, now.velocity_km_s[:, 0], now.climb_ft_s[:, 0]
    )
    goal = zero, zero, now.elevation_ft, zero
    return Task(np.stack(start, axis=1, dtype=np.float32), np.stack(goal, axis=1, dtype=np.float32))


def demonstrations(library: Library, asked: Questions) -> Episodes:
    """One episode a question: the rest of its flight, in the simulator's steps."""
    archive, task = library.archive, tasks(asked.now)
    end_s = archive.time_s[archive.last + archive.finished][asked.flight]
    lengths = np.maximum((end_s - asked.now.time_s) // STEP_S, 1).astype(int) + 1
    first = np.cumsum(lengths) - lengths
    episode = np.repeat(np.arange(len(lengths)), lengths)
    clock_s = (np.arange(len(episode)) - first[episode]) * STEP_S
    flight = asked.flight[episode]
    row = archive.by_time(flight, asked.now.time_s[episode] + clock_s)

    place, altitude_ft = at(row, archive.place, archive.altitude_ft)
    velocity, climb_ft_s = (np.diff(x, prepend=0) / STEP_S for x in (place, altitude_ft))
    aircraft = Aircraft.moving(place, altitude_ft, clock_s, velocity, climb_ft_s)
    observations = np.stack(aircraft, axis=1, dtype=np.float32)
    observations[first] = task.start

    now, then = Aircraft(*observations.T), Aircraft(*np.roll(observations, -1, axis=0).T)
    turn_rad = (then.heading_rad - now.heading_rad + np.pi) % (2 * np.pi) - np.pi
    actions = np.stack([turn_rad, then.speed_km_s, then.climb_ft_s], axis=1) / np.float32(
        ACTION_UNITS
    )

    usual_s = (archive.time_s[archive.last] - archive.time_s[archive.first]) / (
        archive.last - archive.first
    )
    silence_s = np.diff(archive.time_s, append=0)[row.astype(int)]
    recorded = silence_s <= np.maximum(GAP_S, GAP_INTERVALS * usual_s[flight])
    # What no aircraft can fly is a fault of the recording.
    recorded &= (abs(turn_rad) < 1.5 * TURN_RAD) & (row <= archive.last[flight])
    known = asked.contexts(library), Outcome.of(archive, asked.flight, asked.row)
    columns = observations, actions, first, first + lengths - 1, recorded, task.goal, *known
    return Episodes(*jax.device_put(columns))
