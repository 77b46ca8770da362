"""Recorded flights as episodes of the simulator."""

import jax
import jax.numpy as jnp
import numpy as np

from skyrelay.flight.aims import Kind
from skyrelay.flight.archive import Archive, at
from skyrelay.flight.context import Library
from skyrelay.flight.outcome import Outcome
from skyrelay.flight.questions import Questions
from skyrelay.flight.simulator import ACTION_UNITS, STEP_S, TURN_RAD, Aircraft
from skyrelay.learn.episodes import Episodes
from skyrelay.tracks.weather import Weather

# A silence longer than both this and a few of the flight's usual intervals is a gap in coverage.
GAP_S, GAP_INTERVALS = 90.0, 2.0


def demonstrations(archive: Archive, asked: list[Questions], weather: Weather | None) -> Episodes:
    """One episode a question: its answer as recorded, in the simulator's steps."""
    library = Library(archive, len(archive))
    parts = [
        (
            *_steps(archive, each),
            each.aims.tasks().goal,
            each.contexts(library, weather),
            Outcome.of(archive, each),
        )
        for each in asked
    ]
    joined = jax.tree.map(lambda *x: jax.device_put(np.concatenate(x)), *parts)
    observations, actions, recorded, lengths, goals, contexts, outcomes = joined
    ends = jnp.cumsum(lengths)
    return Episodes(
        observations, actions, ends - lengths, ends - 1, recorded, goals, contexts, outcomes
    )


def _steps(archive: Archive, asked: Questions) -> tuple[np.ndarray, ...]:
    """Observations, actions, which of them were recorded, and the episodes' lengths."""
    now, landing = asked.aims.now, asked.aims.kind is Kind.LANDING
    end_s = archive.time_s[asked.end + (archive.finished[asked.flight] & landing)]
    lengths = np.maximum((end_s - now.time_s) // STEP_S, 1).astype(int) + 1
    first = np.cumsum(lengths) - lengths
    episode = np.repeat(np.arange(len(lengths)), lengths)
    clock_s = (np.arange(len(episode)) - first[episode]) * STEP_S
    flight = asked.flight[episode]
    row = archive.by_time(flight, now.time_s[episode] + clock_s)

    place, altitude_ft = at(row, archive.place, archive.altitude_ft)
    place = place if landing else archive.locate(row, now.centre[episode])
    velocity, climb_ft_s = (np.diff(x, prepend=0) / STEP_S for x in (place, altitude_ft))
    aircraft = Aircraft.moving(place, altitude_ft, clock_s, velocity, climb_ft_s)
    observations = np.stack(aircraft, axis=1, dtype=np.float32)
    observations[first] = asked.aims.tasks().start

    before, after = Aircraft(*observations.T), Aircraft(*np.roll(observations, -1, axis=0).T)
    turn_rad = (after.heading_rad - before.heading_rad + np.pi) % (2 * np.pi) - np.pi
    actions = np.stack([turn_rad, after.speed_km_s, after.climb_ft_s], axis=1) / np.array(
        ACTION_UNITS, np.float32
    )

    usual_s = (archive.time_s[archive.last] - archive.time_s[archive.first]) / (
        archive.last - archive.first
    )
    silence_s = np.diff(archive.time_s, append=0)[row.astype(int)]
    recorded = (silence_s <= np.maximum(GAP_S, GAP_INTERVALS * usual_s[flight])) & (
        row <= archive.last[flight]
    )
    # What no aircraft can fly is a fault of the recording.
    recorded &= (abs(turn_rad) < 1.5 * TURN_RAD) | (clock_s == (lengths[episode] - 1) * STEP_S)
    return observations, actions, recorded, lengths
