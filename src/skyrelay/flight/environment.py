"""The flight simulator as the Gymnasium environment `skyrelay/Flight-v0`."""

from typing import Self

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PRNGKeyArray, Scalar

from skyrelay.flight import simulator as limits
from skyrelay.flight.chart import to_chart
from skyrelay.flight.departures import LIFT_OFF_FT_S, LIFT_OFF_KM_S
from skyrelay.flight.simulator import Aircraft, FlightSimulator
from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Observation
from skyrelay.learn.simulator import Simulator, SimulatorEnvironment
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import EARTH_KM, unit_vectors

# A foot of height counts as the ground that a 3° descent covers in losing it.
KM_PER_FT = 1 / 172
LONGEST_FLIGHT = 10_000  # steps; the registered environment's time limit comes first


class Flight(Simulator):
    """Take off in a random direction and land at the destination.

    The observation is an `Aircraft`. The action is turn, speed and climb, with -1 and 1 at the
    edges of the envelope. A step earns the share of the way that it gains, and landing earns 1.
    """

    max_steps: int
    origin: Float[Array, "3"]  # east and north of the destination in km, and elevation in ft
    runway: Float[Array, "4"]  # as a goal

    @classmethod
    def between(cls, origin: str, destination: str) -> Self:
        start, end = airport(origin), airport(destination)
        place = to_chart(*(unit_vectors(port.latitude, port.longitude) for port in (start, end)))
        ends = [place.real, place.imag, start.elevation_ft], [0, 0, end.elevation_ft, np.inf]
        return cls(LONGEST_FLIGHT, *(jax.device_put(np.array(x, np.float32)) for x in ends))

    @property
    def observation_space(self) -> gym.Space:
        far_km = 2 * np.pi * EARTH_KM
        least = Aircraft(-far_km, -far_km, limits.LOWEST_FT, 0, -np.pi, 0, -2 * limits.CLIMB_FT_S)
        most = Aircraft(far_km, far_km, limits.CEILING_FT, 1e7, np.pi, 1, 2 * limits.CLIMB_FT_S)
        return gym.spaces.Box(np.array(least, np.float32), np.array(most, np.float32))

    @property
    def action_space(self) -> gym.Space:
        return gym.spaces.Box(-1, 1, (3,), np.float32)

    def reset(self, key: PRNGKeyArray) -> Observation:
        east_km, north_km, elevation_ft = self.origin
        velocity = LIFT_OFF_KM_S * jnp.exp(1j * jax.random.uniform(key, (), float, -np.pi, np.pi))
        aircraft = Aircraft.moving(
            east_km + 1j * north_km, elevation_ft, 0, velocity, LIFT_OFF_FT_S
        )
        return jnp.stack(aircraft)

    def step(
        self, state: Observation, action: Array, key: PRNGKeyArray
    ) -> tuple[Observation, Scalar, Bool[Array, ""]]:
        turn, speed, climb = jnp.clip(action, -1, 1)
        range_km_s = limits.FASTEST_KM_S - limits.SLOWEST_KM_S
        speed_km_s = limits.SLOWEST_KM_S + (speed + 1) / 2 * range_km_s
        wanted = jnp.stack([turn * limits.TURN_RAD, speed_km_s, climb * limits.CLIMB_FT_S])
        task = Task(state, self.runway)
        after = FlightSimulator().step(state, wanted / jnp.array(limits.ACTION_UNITS), task)
        landed = FlightSimulator().finished(after, task)
        gained = (self._way_km(state) - self._way_km(after)) / self._way_km(self.origin)
        return after, gained + landed, landed

    def _way_km(self, state: Observation) -> Scalar:
        left = state[:3] - self.runway[:3]
        return jnp.linalg.norm(left * jnp.array([1, 1, KM_PER_FT])) + 1


class FlightEnvironment(SimulatorEnvironment):
    def __init__(self, origin: str = "LFPG", destination: str = "LTBA") -> None:
        super().__init__(Flight.between(origin, destination))
