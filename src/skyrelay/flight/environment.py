"""The flight simulator as the Gymnasium environment `skyrelay/Flight-v0`."""

from collections.abc import Callable
from typing import Any

import equinox as eqx
import gymnasium as gym
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from skyrelay.flight import simulator as limits
from skyrelay.flight.chart import to_chart
from skyrelay.flight.departures import LIFT_OFF_FT_S, LIFT_OFF_KM_S
from skyrelay.flight.simulator import Aircraft, FlightSimulator
from skyrelay.learn.episodes import Task
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import EARTH_KM, unit_vectors

Vector = NDArray[np.float32]
# A foot of height counts as the ground that a 3° descent covers in losing it.
KM_PER_FT = 1 / 172


class FlightEnvironment(gym.Env[Vector, Vector]):
    """Take off in a random direction and land at the destination.

    The observation is an `Aircraft`. The action is turn, speed and climb, with -1 and 1 at the
    edges of the envelope. A step earns the share of the way that it gains, and landing earns 1.
    """

    def __init__(self, origin: str = "LFPG", destination: str = "LTBA") -> None:
        self._origin, end = airport(origin), airport(destination)
        ends = (unit_vectors(port.latitude, port.longitude) for port in (self._origin, end))
        self._start = to_chart(*ends)
        self._goal = np.array([0, 0, end.elevation_ft, np.inf], np.float32)
        far_km = 2 * np.pi * EARTH_KM
        least = Aircraft(-far_km, -far_km, limits.LOWEST_FT, 0, -np.pi, 0, -2 * limits.CLIMB_FT_S)
        most = Aircraft(far_km, far_km, limits.CEILING_FT, 1e7, np.pi, 1, 2 * limits.CLIMB_FT_S)
        self.observation_space = gym.spaces.Box(
            np.array(least, np.float32), np.array(most, np.float32)
        )
        self.action_space = gym.spaces.Box(-1, 1, (3,), np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        velocity = LIFT_OFF_KM_S * np.exp(1j * self.np_random.uniform(-np.pi, np.pi))
        aircraft = Aircraft.moving(
            self._start, self._origin.elevation_ft, 0, velocity, LIFT_OFF_FT_S
        )
        self._state = np.array(aircraft, np.float32)
        self._task = Task(jnp.asarray(self._state), jnp.asarray(self._goal))
        self._whole_km = self._way_km(self._state)
        return self._state.copy(), {}

    def step(self, action: Vector) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        turn, speed, climb = np.clip(action, -1, 1)
        speed_km_s = np.interp(speed, [-1, 1], [limits.SLOWEST_KM_S, limits.FASTEST_KM_S])
        wanted = np.array([turn * limits.TURN_RAD, speed_km_s, climb * limits.CLIMB_FT_S])
        before = self._state
        self._state = np.array(_step(before, wanted / limits.ACTION_UNITS, self._task))
        landed = bool(Aircraft(*self._state).is_down(self._goal[2]))
        gained = (self._way_km(before) - self._way_km(self._state)) / self._whole_km
        return self._state.copy(), gained + landed, landed, False, {}

    def _way_km(self, state: Vector) -> float:
        aircraft = Aircraft(*state)
        return float(
            np.hypot(abs(aircraft.place), (aircraft.altitude_ft - self._goal[2]) * KM_PER_FT) + 1
        )


_step: Callable[..., Any] = eqx.filter_jit(FlightSimulator().step)
