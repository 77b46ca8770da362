"""A point aircraft on its destination's chart, kept inside a flight envelope."""

from typing import Any, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Scalar

from skyrelay.learn.episodes import Task
from skyrelay.learn.goals import Goal, GoalSpace, Observation, Offset
from skyrelay.tracks.geodesy import EARTH_KM, KM_S_PER_KT

STEP_S = 20.0

# The envelope. Speeds are over the ground.
SLOWEST_KM_S, FASTEST_KM_S = 60 * KM_S_PER_KT, 750 * KM_S_PER_KT
SPEED_CHANGE_KM_S = 100 * KM_S_PER_KT  # in one step
TURN_RAD = 3 * STEP_S * jnp.pi / 180  # in one step: a rate-one turn
CLIMB_FT_S = 6000 / 60
LOWEST_FT, CEILING_FT = -2000.0, 60000.0
# An aircraft that descends to this height, this near the airport's reference point, touches down.
FIELD_KM, FLARE_FT = 8.0, 100.0

# An action is a turn to the left, a speed and a climb, in these units.
ACTION_UNITS = (0.5, 0.1, 30.0)


class Aircraft(NamedTuple):
    """An observation, by name. The first four numbers are also a goal."""

    east_km: Any
    north_km: Any
    altitude_ft: Any
    clock_s: Any
    heading_rad: Any  # anticlockwise from the chart's east
    speed_km_s: Any
    climb_ft_s: Any

    @classmethod
    def moving(
        cls, place: Any, altitude_ft: Any, clock_s: Any, velocity: Any, climb_ft_s: Any
    ) -> Self:
        """From a place and a velocity on the chart, as NumPy arrays."""
        xp, true = place.__array_namespace__(), over_ground(velocity, place)
        speed_km_s = xp.clip(abs(true), SLOWEST_KM_S, FASTEST_KM_S)
        climb_ft_s = xp.clip(climb_ft_s, -CLIMB_FT_S, CLIMB_FT_S)
        return cls(
            place.real, place.imag, altitude_ft, clock_s, xp.angle(true), speed_km_s, climb_ft_s
        )

    @property
    def place(self) -> Any:
        return self.east_km + 1j * self.north_km

    def is_down(self, runway_ft: Any) -> Any:
        return (abs(self.place) < FIELD_KM) & (self.altitude_ft <= runway_ft) & (self.clock_s > 0)


def over_ground(move: Any, place: Any) -> Any:
    """A small move on the chart as a true one."""
    return _scaled_across(move, place, _true_scale(place))


def _true_scale(place: Any) -> Any:
    """Far from its centre the chart overstates distances across the radius, though not along it."""
    xp = place.__array_namespace__()
    return xp.maximum(xp.sinc(abs(place) / (EARTH_KM * xp.pi)), 0.02)


def _scaled_across(move: Any, place: Any, factor: Any) -> Any:
    outward = place / (abs(place) + 1e-6)
    return move + (factor - 1) * 1j * outward * (move * outward.conj()).imag


class Waypoints(GoalSpace):
    """A goal is a place, an altitude and a time."""

    def achieved(self, observation: Observation) -> Goal:
        return observation[:4]

    def offset(self, observation: Observation, goal: Goal) -> Offset:
        """Ahead and to the left in km, up in units of 300 ft, and later in steps."""
        now = Aircraft(*observation)
        way = over_ground(goal[0] + 1j * goal[1] - now.place, now.place) * jnp.exp(
            -1j * now.heading_rad
        )
        up, later = (goal[2] - now.altitude_ft) / 300, (goal[3] - now.clock_s) / STEP_S
        return jnp.stack([way.real, way.imag, up, later])


class FlightSimulator(eqx.Module):
    """An episode lasts until the goal's time. A goal with an infinite time is a runway."""

    max_steps: int = 3000

    def step(self, observation: Observation, action: Float[Array, "3"], task: Task) -> Observation:
        now = Aircraft(*observation)
        turn_rad, speed_km_s, climb_ft_s = action * jnp.array(ACTION_UNITS)
        heading = jnp.exp(1j * (now.heading_rad + jnp.clip(turn_rad, -TURN_RAD, TURN_RAD)))
        faster = jnp.clip(speed_km_s - now.speed_km_s, -SPEED_CHANGE_KM_S, SPEED_CHANGE_KM_S)
        speed_km_s = jnp.clip(now.speed_km_s + faster, SLOWEST_KM_S, FASTEST_KM_S)
        move = heading * speed_km_s * STEP_S
        place = now.place + _scaled_across(move, now.place, 1 / _true_scale(now.place))

        climb_ft = jnp.clip(climb_ft_s, -CLIMB_FT_S, CLIMB_FT_S) * STEP_S
        altitude_ft = jnp.clip(now.altitude_ft + climb_ft, LOWEST_FT, CEILING_FT)
        runway_ft = runway_of(task)
        lands = (
            (abs(place) < FIELD_KM) & (altitude_ft < runway_ft + FLARE_FT) & (climb_ft < FLARE_FT)
        )
        altitude_ft = jnp.where(
            lands, jnp.minimum(runway_ft, now.altitude_ft + FLARE_FT), altitude_ft
        )
        climb_ft_s = (altitude_ft - now.altitude_ft) / STEP_S
        clock_s, heading_rad = now.clock_s + STEP_S, jnp.angle(heading)
        return jnp.stack(
            [place.real, place.imag, altitude_ft, clock_s, heading_rad, speed_km_s, climb_ft_s]
        )

    def finished(self, observation: Observation, task: Task) -> Bool[Array, ""]:
        now = Aircraft(*observation)
        return now.is_down(runway_of(task)) | (now.clock_s >= task.goal[3])

    def reward(self, before: Observation, after: Observation, task: Task) -> Scalar:
        """Minus the error against the recorded flight, as far as this step settles it.

        The step answers for the recorded points within it. The last step also answers for all
        later ones, and for the landing time, so that no policy gains by ending early or late.
        """
        was, now, outcome = Aircraft(*before), Aircraft(*after), task.outcome
        over = self.finished(after, task) | (now.clock_s >= self.max_steps * STEP_S)
        due = (outcome.time_s > was.clock_s) & ((outcome.time_s <= now.clock_s) | over)
        share = jnp.clip((outcome.time_s - was.clock_s) / STEP_S, 0, 1)
        flown: Float[Array, "3 point"] = before[:3, None] + (after - before)[:3, None] * share
        off_km = jnp.linalg.norm(flown[:2] - outcome.place_km, axis=0)
        off_ft = jnp.abs(flown[2] - outcome.altitude_ft)
        late_s = jnp.abs(now.clock_s - outcome.touchdown_s) * outcome.finished * over
        usual_km = 10 + 0.006 * outcome.time_s[-1]
        return -jnp.mean(due * (off_km / usual_km + off_ft / 2000)) - late_s / (10 * usual_km)


def runway_of(task: Task) -> Scalar:
    """The altitude at which the aircraft may land; far below the ground if it is not to."""
    return jnp.where(jnp.isinf(task.goal[3]), task.goal[2], -1e6)
