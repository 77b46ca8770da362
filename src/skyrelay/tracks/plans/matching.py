"""Which plan a flight is flying.

Only the start of a flight is looked at, so a flight under way keeps its plan as it goes on.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import EARTH_KM, Floats, km_between, lengths, unit_vectors
from skyrelay.tracks.plans.ordering import DAY_S
from skyrelay.tracks.plans.waypoints import spelt_callsign
from skyrelay.tracks.table import with_blanks

OPENING_S = 1200  # long enough to leave the departure's turns behind
CRUISE_KM_S = 0.22  # 430 kt, to reckon when a flight that is first seen en route took off
EARLY_S, LATE_S, LATE_FOR_DATE_S = 2 * 3600, 6 * 3600, 2 * 3600
FARTHEST_KM = 300.0  # from its plan, that a flight may be and still be flying it
TERMINAL_KM = 50.0  # within this of an airport, a flight may head in any direction


@dataclass(frozen=True)
class _Fit:
    """How the opening of a flight lies along a plan."""

    off_km: float
    along_km: float  # of the first point, from the start of the plan
    left_km: float
    progress_km: float
    waypoint: int  # that the first point is at, or else has last passed

    @classmethod
    def of(cls, route: Floats, opening: Floats) -> _Fit:
        route = np.concatenate([route, route[-1:]])  # gives a lone waypoint a leg
        starts, legs = route[:-1], np.diff(route, axis=0)
        reach = np.einsum("pli,li->pl", opening[:, None] - starts, legs)
        share = (reach / np.maximum(lengths(legs) ** 2, 1e-18)).clip(0, 1)
        nearest = starts + share[..., None] * legs
        off_km = km_between(nearest / lengths(nearest)[..., None], opening[:, None])
        legs_km = EARTH_KM * lengths(legs)
        marks_km = np.cumsum(legs_km) - legs_km  # of each waypoint
        leg = off_km.round(3).argmin(axis=1)
        first_km, last_km = (marks_km + share * legs_km)[[0, 1], leg]
        beside = np.abs(marks_km - first_km).argmin()
        return cls(
            off_km=off_km[0, leg[0]],
            along_km=first_km,
            left_km=marks_km[-1] - first_km,
            progress_km=last_km - first_km,
            waypoint=beside if abs(marks_km[beside] - first_km) < TERMINAL_KM else leg[0],
        )

    @property
    def possible(self) -> bool:
        return self.off_km < FARTHEST_KM and self.progress_km > -TERMINAL_KM

    @property
    def onward(self) -> bool:
        return self.progress_km > 0 or self.along_km < min(TERMINAL_KM, self.left_km)


class Plans:
    """Flight plans, found by a flight's id or by its callsign and date; see `read_plans`."""

    def __init__(self, waypoints: pl.DataFrame) -> None:
        self._places = waypoints.select(
            "latitude", longitude=_within_180(pl.col("longitude"))
        ).rechunk()
        plans = (
            waypoints.with_row_index("start")
            .group_by("source", "plan", maintain_order=True)
            .agg(
                pl.col("start", "flight_id", "callsign", "earliest_s", "latest_s").first(),
                count=pl.len(),
                route=pl.struct("latitude", "longitude").hash().implode(),
            )
            .unique(["flight_id", "callsign", "earliest_s", "route"], maintain_order=True)
        )
        self._plans = plans.drop("route", "plan")
        named = plans.drop_nulls("flight_id").unique(["flight_id", "route"], maintain_order=True)
        if (twice := named.filter(pl.col("flight_id").is_duplicated())).height:
            twice = twice.filter(flight_id=twice["flight_id"][0])
            raise InputError(
                f"{' and '.join(twice['source'])}: they give different plans for flight "
                f"{twice['flight_id'][0]}. Keep one plan for each flight_id."
            )

    def __len__(self) -> int:
        return self._plans.height

    def of(self, points: pl.DataFrame) -> pl.DataFrame:
        """`flight_id`, `latitude` and `longitude` of the waypoints of each flight that has a plan.

        `points` are cleaned flights, whole or in part.
        """
        flights = _openings(points)
        by_id = self._plans_by("flight_id", pl.concat([flights["flight_id"], flights["track_id"]]))
        by_callsign = self._plans_by("callsign", flights["callsign"])
        ids: list[str] = []
        rows: list[int] = []
        for flight in flights.iter_rows(named=True):
            if flight["flight_id"] in by_id:
                found = _rows(by_id[flight["flight_id"]][0])
            elif flight["track_id"] in by_id:
                found = self._rest_of(by_id[flight["track_id"]][0], flight)
            else:
                found = self._likeliest(by_callsign.get(flight["callsign"], []), flight)
            ids += [flight["flight_id"]] * len(found)
            rows += found
        return self._places[rows].insert_column(0, pl.Series("flight_id", ids, pl.String))

    def _plans_by(self, key: str, wanted: pl.Series) -> dict[str, list[dict[str, Any]]]:
        plans = self._plans.filter(pl.col(key).is_in(wanted.drop_nulls().implode()))
        return plans.rows_by_key(key, named=True)

    def _rest_of(self, plan: dict[str, Any], flight: dict[str, Any]) -> range:
        """What is left of a track's plan for a leg after a stop; nothing if it ended there."""
        fit = self._fit(plan, flight)
        if fit is None or not fit.possible or fit.left_km < TERMINAL_KM:
            return range(0)
        return _rows(plan)[fit.waypoint :]

    def _likeliest(self, plans: list[dict[str, Any]], flight: dict[str, Any]) -> range:
        """The one plan of a callsign that suits the flight's time and place, if there is one."""
        suitable = []
        for plan in plans:
            # No flight lasts a day, so this spares the geometry for a callsign's other dates.
            if plan["earliest_s"] is None or abs(flight["time_s"] - plan["earliest_s"]) > 2 * DAY_S:
                continue
            fit = self._fit(plan, flight) or _Fit(0, 0, 0, 0, 0)
            left_s = flight["time_s"] - fit.along_km / CRUISE_KM_S
            early_s, late_s = plan["earliest_s"] - left_s, left_s - plan["latest_s"]
            allowed_s = LATE_S if plan["earliest_s"] == plan["latest_s"] else LATE_FOR_DATE_S
            if fit.possible and early_s < EARLY_S and late_s < allowed_s:
                suitable.append((plan, fit, max(early_s, late_s, 0)))
        if not suitable:
            return range(0)
        suitable = [option for option in suitable if option[1].onward] or suitable
        nearest_km = min(fit.off_km for _, fit, _ in suitable)
        suitable = [option for option in suitable if option[1].off_km < nearest_km + TERMINAL_KM]
        least_s = min(miss_s for _, _, miss_s in suitable)
        best, *ties = (_rows(plan) for plan, _, miss_s in suitable if miss_s == least_s)
        return best if all(self._places[best].equals(self._places[t]) for t in ties) else range(0)

    def _fit(self, plan: dict[str, Any], flight: dict[str, Any]) -> _Fit | None:
        if flight["latitude"][0] is None:
            return None
        route = unit_vectors(*self._places.slice(plan["start"], plan["count"]).to_numpy().T)
        return _Fit.of(route, unit_vectors(flight["latitude"], flight["longitude"]))


def _openings(points: pl.DataFrame) -> pl.DataFrame:
    """A row for each flight: its keys, its first time, and the two ends of its opening."""
    points = with_blanks(points, "track_id", "callsign", "latitude", "longitude")
    time_s = pl.col("timestamp").dt.epoch("s")
    opening = points.filter(time_s <= time_s.min().over("flight_id") + OPENING_S)
    return (
        opening.group_by("flight_id", maintain_order=True)
        .agg(
            pl.col("track_id", "callsign").drop_nulls().first(),
            pl.col("latitude", "longitude").sort_by("timestamp").gather([0, -1]),
            time_s=time_s.min(),
        )
        .with_columns(spelt_callsign())
    )


def _rows(plan: dict[str, Any]) -> range:
    return range(plan["start"], plan["start"] + plan["count"])


def _within_180(longitude: pl.Expr) -> pl.Expr:
    return pl.when(longitude.abs() > 180).then((longitude + 180) % 360 - 180).otherwise(longitude)
