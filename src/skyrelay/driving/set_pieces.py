"""The paper's three tests in closed loop, and ordinary driving. Each is a start and a judge."""

from collections.abc import Callable
from math import radians
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array

from skyrelay.driving.streets import (
    ABSENT_M,
    START_M,
    Start,
    Street,
    Traffic,
    Units,
    drawn,
    ordinary,
)
from skyrelay.driving.world import Drive
from skyrelay.worlds.cars import LENGTH_M

SETTLED_STEPS = 10  # a drive is judged on how it ends over this many
IN_LANE_M, STRAIGHT_RAD, MOVING_M_S = 0.5, 0.1, 0.5
FOLLOWING_M = 20.0  # a car that has dropped further behind a slow one has given up


class SetPiece(NamedTuple):
    title: str
    success: str
    start: Callable[[Units], Start]
    # For a stack of drives, which of them meet each outcome; the first that is met counts.
    judge: Callable[[Start, Drive], dict[str, np.ndarray]]

    def starts(self, count: int, seed: int) -> Start:
        return drawn(self.start, count, seed)

    def outcomes(self, starts: Start, drives: Drive) -> np.ndarray:
        """A word for each drive."""
        standing = drives.standing
        mishaps = {"collides": standing.collided, "leaves the road": standing.off_road}
        met = {word: x.any(axis=1) for word, x in mishaps.items()} | self.judge(starts, drives)
        return np.select(list(met.values()), list(met), "stuck")


def parked_car(units: Units) -> Start:
    """On a bend, further into the lane than in any log, and nearer than the expert leaves it."""
    bend, limit_m_s, pace, ahead_m, right_m = _within(
        units, (-1, 1), (6, 10), (0.4, 1), (14, 24), (0.6, 1.1)
    )
    traffic = Traffic.none().with_car(1, START_M + ahead_m, -right_m, 0)
    return Start(_empty(bend, limit_m_s), traffic, jnp.zeros(()), jnp.zeros(()), pace * limit_m_s)


def swerve(units: Units) -> Start:
    """On a bend, off the lane's centre and headed further off."""
    bend, limit_m_s, pace, side, off_m, angle_rad = _within(
        units, (-1, 1), (6, 10), (0.6, 1), (-1, 1), (0.5, 1.5), (radians(35), radians(50))
    )
    astray = jnp.sign(side) * off_m, jnp.sign(side) * angle_rad
    return Start(_empty(bend, limit_m_s), Traffic.none(), *astray, pace * limit_m_s)


def slow_car(units: Units) -> Start:
    """On a straight, at the speed limit, nearer to a slow car than the expert would come at it."""
    limit_m_s, pace, ahead_m = _within(units, (7, 10), (0.1, 0.3), (16, 26))
    none = jnp.zeros(())
    traffic = (
        Traffic.none()._replace(pace=pace).with_car(0, START_M + ahead_m, none, pace * limit_m_s)
    )
    return Start(_empty(none, limit_m_s), traffic, none, none, limit_m_s)


def passing(starts: Start, drives: Drive) -> dict[str, np.ndarray]:
    return {"passes": drives.standing.along_m[:, -1] > starts.traffic.along_m[:, 1] + 2 * LENGTH_M}


def recovering(starts: Start, drives: Drive) -> dict[str, np.ndarray]:
    standing = drives.standing
    in_lane = (abs(standing.left_m) < IN_LANE_M) & (abs(standing.angle_rad) < STRAIGHT_RAD)
    moving = drives.scene.speed_m_s > MOVING_M_S
    return {"recovers": (in_lane & moving)[:, -SETTLED_STEPS:].all(axis=1)}


def following(starts: Start, drives: Drive) -> dict[str, np.ndarray]:
    ego, cars = drives.scene.ego, drives.scene.cars
    gap_m = np.hypot(cars.x_m[:, -1, 0] - ego.x_m[:, -1], cars.y_m[:, -1, 0] - ego.y_m[:, -1])
    lead_m = np.asarray(cars.x_m[:, -1, 0])  # the street runs along x
    return {"overtakes": ego.x_m[:, -1] > lead_m, "slows down": gap_m < FOLLOWING_M}


def safe(starts: Start, drives: Drive) -> dict[str, np.ndarray]:
    """No street holds a driver to less than a car's length in five seconds, on the whole."""
    way_m = drives.standing.along_m[:, -1] - START_M
    return {
        "runs a red light": drives.standing.ran_red.any(axis=1),
        "is safe": way_m > LENGTH_M * drives.standing.along_m.shape[1] / 25,
    }


SET_PIECES = {
    "ordinary": SetPiece("Ordinary streets", "is safe", ordinary, safe),
    "parked": SetPiece("Nudging round a parked car", "passes", parked_car, passing),
    "swerve": SetPiece("Recovering from a swerve", "recovers", swerve, recovering),
    "slow": SetPiece("Slowing for a slow car", "slows down", slow_car, following),
}


def _within(units: Units, *ranges: tuple[float, float]) -> Array:
    low, high = np.transpose(ranges)
    return units[: len(ranges)] * (high - low) + low


def _empty(bend: Array, limit_m_s: Array) -> Street:
    """Without lights. At a `bend` of 1 its radius is 70 m."""
    return Street.bending(bend / 70, limit_m_s, jnp.full(2, ABSENT_M), jnp.zeros(2))
