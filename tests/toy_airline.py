"""A made-up airline whose habits can be learned: routes go by callsign, and pace by the day."""

import numpy as np
import polars as pl
from airways import flight
from polars.testing import assert_frame_equal

from skyrelay.tracks.errors import compare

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
        pace_km_s = rng.uniform(0.15, 0.2)
        for hour, (callsign, (origin, destination, bend_km)) in enumerate(TIMETABLE.items()):
            shape = {
                "bend_km": bend_km + rng.normal(0, 4),
                "speed_km_s": pace_km_s + rng.normal(0, 0.002),
            }
            points = flight(f"{callsign}-{day}", origin, destination, day=day + hour / 24, **shape)
            # The first step is the same on all days, so take-off hides the wind.
            usual = flight(
                f"{callsign}-{day}", origin, destination, day=day + hour / 24, speed_km_s=0.175
            )
            points = pl.concat([usual[:2], points[3:]])
            tables.append(points.with_columns(callsign=pl.lit(callsign)).drop("icao24"))
    return pl.concat(tables)


def cut(points, seen):
    """The first `seen` points of each flight, and the rest."""
    early = pl.int_range(pl.len()).over("flight_id") < seen
    return points.filter(early), points.filter(~early)


def errors(seen, predicted, truth):
    """The mean of each score, over the flights."""
    return (
        pl.DataFrame([pair.scores() for _, pair in compare(seen, predicted, truth)])
        .mean()
        .row(0, named=True)
    )


def assert_same_answer(a, b):
    """To within the rounding that another batch size causes: 10 m, and a foot or two."""
    place = ["flight_id", "sample", "timestamp", "latitude", "longitude"]
    assert_frame_equal(a[place], b[place], abs_tol=1e-4, rel_tol=0)
    assert_frame_equal(a[["altitude"]], b[["altitude"]], abs_tol=2)
