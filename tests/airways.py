"""Tidy made-up flights, and a stand-in for a model whose errors are known in advance."""

from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl

from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import EARTH_KM, km_between, unit_vectors
from skyrelay.tracks.track import Track, as_points

DAWN = datetime(2024, 3, 1, 6, tzinfo=UTC)
DEGREE_KM = np.pi * EARTH_KM / 180


def track(time_s, latitude, longitude, altitude_ft=30_000):
    time_s, latitude, longitude, altitude_ft = (
        np.array(column, float)
        for column in np.broadcast_arrays(time_s, latitude, longitude, altitude_ft)
    )
    return Track(time_s, unit_vectors(latitude, longitude), altitude_ft)


def flight(name, origin="LFPG", destination="LIRF", *, day=0, bend_km=0, speed_km_s=0.2, step_s=30):
    """An even flight between two airports, which bows `bend_km` to the left of the direct line."""
    start, end = airport(origin), airport(destination)
    here, there = (unit_vectors(each.latitude, each.longitude) for each in (start, end))
    duration_s = km_between(here, there) / speed_km_s
    time_s = np.linspace(0, duration_s, int(duration_s // step_s) + 1)
    share = (time_s / duration_s)[:, None]
    left = np.cross(here, there) / np.linalg.norm(np.cross(here, there))
    places = here * (1 - share) + there * share + left * bend_km / EARTH_KM * np.sin(np.pi * share)
    altitude_ft = np.minimum(
        np.minimum(start.elevation_ft + 500 + 30 * time_s, 35_000),
        end.elevation_ft + 500 + 25 * (duration_s - time_s),
    )
    flown = Track((DAWN + timedelta(days=day)).timestamp() + time_s, places, altitude_ft)
    labels = {"flight_id": name, "origin": origin, "destination": destination}
    labels |= {"callsign": "SKY1", "typecode": "A320", "icao24": "abc123"}
    return as_points([flown], pl.DataFrame([labels]))


def fleet(prefix, days, **shape):
    return pl.concat(flight(f"{prefix}{day}", day=day, **shape) for day in days)


def passes(flights, first=30, last=70):
    """What one region's receivers hear of these flights: a stretch of each, and no airports."""
    heard = flights.filter(pl.int_range(pl.len()).over("flight_id").is_between(first, last))
    return heard.with_columns(origin=pl.lit(None, pl.String), destination=pl.lit(None, pl.String))


def waypoints(flights):
    """Plans that these flights follow closely."""
    some = flights.filter(pl.int_range(pl.len()).over("flight_id") % 10 == 0)
    return some.select("flight_id", "latitude", "longitude")


class Seer:
    """Answers with what each flight really did, `high_ft` too high. Its draws run early or late."""

    def __init__(self, history, future, high_ft=0.0):
        self.history, self.future, self.high_ft = history, future, high_ft
        self.asked, self.told = [], []

    def forecast(self, flights, *, samples=0, **told):
        self.asked.append(flights)
        self.told.append(told)
        last = flights.group_by("flight_id").agg(now=pl.max("timestamp"))
        rest = (
            last.with_columns(whole=pl.col("flight_id").str.replace(r"@\d+$", ""))
            .join(self.future, left_on="whole", right_on="flight_id")
            .filter(pl.col("timestamp") > pl.col("now"))
            .with_columns(pl.col("altitude") + self.high_ft)
        )
        ahead = pl.col("timestamp") - pl.col("now")
        points = pl.concat(
            rest.with_columns(timestamp=pl.col("now") + ahead * pace, sample=sample)
            for sample, pace in enumerate([1.0, *np.linspace(0.9, 1.1, samples)])
        )
        summary = last.with_columns(status=pl.lit("predicted"), note=pl.lit(None, pl.String))
        return SimpleNamespace(points=points, summary=summary)
