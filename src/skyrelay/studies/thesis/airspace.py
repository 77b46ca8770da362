"""The thesis's environment (section 3.2.2): three numbers, changed at will, paid on arrival."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, PRNGKeyArray, PyTree, Scalar

from skyrelay.learn.episodes import Episodes
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset
from skyrelay.learn.simulator import Simulator
from skyrelay.tracks.errors import ARRIVED_FT, ARRIVED_KM
from skyrelay.tracks.geodesy import EARTH_KM, Floats, degrees, unit_vectors
from skyrelay.tracks.track import Track

STEP_S, MAX_STEPS = 20, 3000
# The thesis gives neither the bounds of its spaces nor a radius of arrival, which is skyrelay's.
USUAL_MOVES = 0.999  # an action of 1 is this quantile of the recorded changes
ROOM = np.array([1.0, 1.0, 0.0])  # beyond the recorded states, in standard deviations
GAP_S = 60  # a state further than this from any recorded point does not teach


@dataclass(frozen=True)
class ZScores:
    """Tracks as the thesis's states: longitude, latitude and altitude, standardised (table 3)."""

    meridian: float  # longitudes count from the origin's, so that no route meets their seam
    mean: Floats
    spread: Floats

    @classmethod
    def of(cls, tracks: Sequence[Track]) -> Self:
        meridian = float(degrees(tracks[0].places[0])[1])
        plain = cls(meridian, np.zeros(3), np.ones(3))
        values = np.concatenate([plain.states(track) for track in tracks])
        return cls(meridian, values.mean(axis=0), values.std(axis=0))

    def states(self, track: Track) -> Floats:
        latitude, longitude = degrees(track.places)
        east = (longitude - self.meridian + 180) % 360 - 180
        return (np.column_stack([east, latitude, track.altitude_ft]) - self.mean) / self.spread

    def track(self, states: ArrayLike, time_s: Floats) -> Track:
        east, latitude, altitude_ft = (np.asarray(states) * self.spread + self.mean).T
        return Track(time_s, unit_vectors(latitude, east + self.meridian), altitude_ft)

    def arrival(self) -> Floats:
        """The radius of arrival along each axis, at the mean latitude."""
        north = np.degrees(ARRIVED_KM / EARTH_KM)
        return np.array([north / np.cos(np.radians(self.mean[1])), north, ARRIVED_FT]) / self.spread


class Nearness(GoalSpace):
    """Every state is a goal, met within an ellipsoid."""

    radii: tuple[float, ...]  # not an array, which cloning would take for weights

    def achieved(self, observation: Observation) -> Goal:
        return observation

    def offset(self, observation: Observation, goal: Goal) -> Offset:
        return (goal - observation) / jnp.array(self.radii)


class Airspace(Simulator):
    """An action, from -1 to 1 along each axis, is added to the state. Arriving earns 1."""

    max_steps: int
    goals: Nearness
    stride: Float[Array, " axis"]
    lowest: Float[Array, " axis"]
    highest: Float[Array, " axis"]
    starts: Float[Array, "flight axis"]
    destination: Goal

    @classmethod
    def around(cls, tracks: Sequence[Track], scores: ZScores) -> Self:
        flights = [scores.states(every_step(track)) for track in tracks]
        moves = np.concatenate([np.diff(flight, axis=0) for flight in flights])
        states = np.concatenate(flights)
        return cls(
            max_steps=MAX_STEPS,
            goals=Nearness(tuple(scores.arrival().tolist())),
            stride=jnp.asarray(np.quantile(np.abs(moves), USUAL_MOVES, axis=0)),
            lowest=jnp.asarray(states.min(axis=0) - ROOM),
            highest=jnp.asarray(states.max(axis=0) + ROOM),
            starts=jnp.array([flight[0] for flight in flights]),
            destination=jnp.asarray(np.median([flight[-1] for flight in flights], axis=0)),
        )

    @property
    def observation_space(self) -> gym.Space:
        state = gym.spaces.Box(-np.inf, np.inf, (3,))
        return gym.spaces.Dict({"observation": state, "desired_goal": state})

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Box(-1, 1, (3,))

    def reset(self, key: PRNGKeyArray) -> Observation:
        return jax.random.choice(key, self.starts)

    def observe(self, state: Observation) -> PyTree:
        return {"observation": state, "desired_goal": self.destination}

    def step(
        self, state: Observation, action: Array, key: PRNGKeyArray
    ) -> tuple[Observation, Scalar, Bool[Array, ""]]:
        state = jnp.clip(state + self.stride * action, self.lowest, self.highest)
        arrived = self.goals.reached(state, self.destination)
        return state, arrived.astype(float), arrived

    def demonstrations(self, tracks: Sequence[Track], scores: ZScores) -> Episodes:
        """Recorded flights as this simulator's states and actions."""
        even = [every_step(track) for track in tracks]
        states = [scores.states(track) for track in even]
        actions = [np.clip(np.diff(x, axis=0) / np.asarray(self.stride), -1, 1) for x in states]
        seen = [
            {"observation": x, "desired_goal": np.resize(self.destination, x.shape)} for x in states
        ]
        recorded = [
            np.searchsorted(track.time_s, steps.time_s - GAP_S)
            < np.searchsorted(track.time_s, steps.time_s + GAP_S)
            for track, steps in zip(tracks, even, strict=True)
        ]
        demos = Episodes.from_arrays(seen, actions)
        return replace(demos, recorded=jnp.asarray(np.concatenate(recorded)))


def every_step(track: Track) -> Track:
    """The track at intervals of one step, up to its end."""
    return track.at(np.arange(track.time_s[0], track.time_s[-1] + STEP_S, STEP_S))
