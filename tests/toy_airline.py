"""A made-up airline whose habits can be learned: routes go by callsign, and pace by the day."""

import numpy as np
import polars as pl
from airways import flight

# Callsign: origin, destination, and how far the route bows to the left.
TIMETABLE = {
    "SKY1": ("LFPG", "LIRF", 90),
    "SKY2": ("LFPG", "LIRF", -60),
    "SKY3": ("EDDM", "LIRF", 40),
    "SKY4": ("LIRF", "LFPG", 50),
}


def flights(days):
    """Each callsign flies once a day, an hour after the one before, in that day's wind."""
    tables = []
    for day in days:
        rng = np.random.default_rng(day)
        pace_km_s = rng.uniform(0.17, 0.23)
        for hour, (callsign, (origin, destination, bend_km)) in enumerate(TIMETABLE.items()):
            shape = {
                "bend_km": bend_km + rng.normal(0, 4),
                "speed_km_s": pace_km_s + rng.normal(0, 0.002),
            }
            points = flight(f"{callsign}-{day}", origin, destination, day=day + hour / 24, **shape)
            tables.append(points.with_columns(callsign=pl.lit(callsign)).drop("icao24"))
    return pl.concat(tables)


def cut(points, seen):
    """The first `seen` points of each flight, and the rest."""
    early = pl.int_range(pl.len()).over("flight_id") < seen
    return points.filter(early), points.filter(~early)
