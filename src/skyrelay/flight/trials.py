"""The two ways to try a model: told the destination to the landing, or told none to a horizon."""

from dataclasses import dataclass
from datetime import timedelta
from typing import ClassVar

import numpy as np
import polars as pl

from skyrelay.flight.baselines import Baselines, straight_line
from skyrelay.flight.inbound import Inbound
from skyrelay.flight.passages import LONGEST_ONWARD_S
from skyrelay.flight.queries import FEWEST_POINTS, Cut, rows_between
from skyrelay.problems import InputError
from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.scorecard import FILED, GREAT_CIRCLE, LANDING_FIGURES, NEAREST, STRAIGHT
from skyrelay.tracks.track import Track, cruise_rows

# On the way to a landing, cuts fall between these shares of a flight's duration.
EN_ROUTE = np.array([0.1, 0.92])
# On the way to a horizon, a query shows this much at least, and has this much left to predict.
SEEN_S, LEFT_S = 120.0, 60.0
LEVEL_FT_MIN = 300.0

ENOUGH_POINTS = {f"have fewer than {FEWEST_POINTS} points": pl.col("points") >= FEWEST_POINTS}


@dataclass(frozen=True)
class ToLanding:
    """Whole flights, beside the nearest flights, a great circle and any filed plans."""

    baselines: Baselines
    routes: dict[str, Floats]  # the filed waypoints, by flight

    horizon: ClassVar[None] = None
    withheld: ClassVar[tuple[str, ...]] = ()
    unscored: ClassVar[tuple[str, ...]] = ()
    # Tests of a logbook's rows, each under what is said of the flights that fail it.
    needs: ClassVar[dict[str, pl.Expr]] = {
        "were not recorded down to their final approach": pl.col("arrives"),
        **ENOUGH_POINTS,
    }

    def cuts(self, track: Track, departs: bool, rng: np.random.Generator) -> list[Cut]:
        """At take-off, if that was recorded, and en route."""
        top, bottom = cruise_rows(track.altitude_ft)
        first_s, last_s = track.time_s[0] + np.ptp(track.time_s) * EN_ROUTE
        rows = rows_between(track, first_s, last_s, rng)
        en_route = [
            Cut(row, "climb" if row < top else "cruise" if row <= bottom else "descent")
            for row in rows
        ]
        return [Cut(1, "take_off")] * departs + en_route

    def rivals(self, seen: Track, query: dict[str, str]) -> dict[str, Track]:
        """Each baseline's answer. Among flights with plans, one without is taken to file direct."""
        flight = Inbound.of(seen, airport(query["destination"]))
        direct = self.baselines.great_circle(flight)
        answers = {NEAREST: self.baselines.nearest_flights(flight), GREAT_CIRCLE: direct}
        if self.routes:
            route = self.routes.get(query["flight_id"])
            answers[FILED] = direct if route is None else self.baselines.as_filed(flight, route)
        return answers


@dataclass(frozen=True)
class ToHorizon:
    """Any stretch of track, such as a pass over a region, beside a straight line."""

    horizon: timedelta

    withheld: ClassVar[tuple[str, ...]] = ("destination",)
    unscored: ClassVar[tuple[str, ...]] = LANDING_FIGURES
    needs: ClassVar[dict[str, pl.Expr]] = {
        f"were seen for less than {(SEEN_S + LEFT_S) / 60:.0f} minutes": (
            pl.col("end") - pl.col("start") >= timedelta(seconds=SEEN_S + LEFT_S)
        ),
        **ENOUGH_POINTS,
    }

    def __post_init__(self) -> None:
        if self.horizon.total_seconds() > LONGEST_ONWARD_S:
            raise InputError(
                f"Without a destination the model looks {LONGEST_ONWARD_S / 60:.0f} minutes ahead "
                "at most: give a shorter --horizon, or `--horizon landing`."
            )

    def cuts(self, track: Track, departs: bool, rng: np.random.Generator) -> list[Cut]:
        """Where the whole horizon was recorded; in a track too short for that, at the earliest."""
        horizon_s, first_s = self.horizon.total_seconds(), track.time_s[0] + SEEN_S
        rows = rows_between(track, first_s, max(first_s, track.time_s[-1] - horizon_s), rng)
        gaps_s = np.diff(track.time_s)
        return [Cut(row, _trend(track[: row + 1])) for row in rows if gaps_s[row] <= horizon_s]

    def rivals(self, seen: Track, query: dict[str, str]) -> dict[str, Track]:
        """The one baseline that needs no destination."""
        return {STRAIGHT: straight_line(seen, self.horizon.total_seconds())}


Trial = ToLanding | ToHorizon


def _trend(seen: Track) -> str:
    """The phase by the last minute's climb, since part of a flight need not hold its cruise."""
    before_ft = np.interp(seen.time_s[-1] - 60, seen.time_s, seen.altitude_ft)
    climb_ft_min = seen.altitude_ft[-1] - before_ft
    if abs(climb_ft_min) < LEVEL_FT_MIN:
        return "level"
    return "climb" if climb_ft_min > 0 else "descent"
