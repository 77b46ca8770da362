"""Made-up flights as a receiver records them, from gate to gate, for the tests of reading."""

from datetime import UTC, datetime

import numpy as np
import polars as pl

from skyrelay.tracks.airports import airport
from skyrelay.tracks.geodesy import EARTH_KM, degrees, km_between, unit_vectors

NOON = datetime(2024, 5, 17, 12, tzinfo=UTC)
TAXI_S = 300
POINT = ["timestamp", "latitude", "longitude", "altitude"]


def recording(
    origin="LFPG", destination="LEMD", *, start=NOON, step_s=20, pressure_ft=0, **labels
) -> pl.DataFrame:
    """Taxi, a great-circle flight with a 3-degree approach, and taxi; `airborne` is the truth."""
    ends = airport(origin), airport(destination)
    here, there = (unit_vectors(end.latitude, end.longitude) for end in ends)
    total_km = km_between(here, there)
    km = np.linspace(0, total_km, 20_000)
    speed_km_s = np.minimum(0.07 + np.minimum(km, total_km - km) / 700, 0.23)
    flight_s = np.cumsum((km[1] - km[0]) / speed_km_s)
    knots_s = [0, *(TAXI_S + flight_s), 2 * TAXI_S + flight_s[-1]]
    time_s = np.arange(0, knots_s[-1], step_s)
    km = np.interp(time_s, knots_s, [-1.5, *km, total_km + 1.5])
    climb_ft = ends[0].elevation_ft + np.maximum(km, 0) * 300
    descent_ft = ends[1].elevation_ft + np.maximum(total_km - km, 0) * 172
    altitude_ft = np.minimum(climb_ft, descent_ft)
    onward = there - here * (here @ there)
    angle = km[:, None] / EARTH_KM
    places = here * np.cos(angle) + onward / np.linalg.norm(onward) * np.sin(angle)
    latitude, longitude = degrees(places)
    return pl.DataFrame(
        {
            "timestamp": pl.Series((start.timestamp() + time_s) * 1e6).cast(pl.Int64),
            "latitude": latitude.round(5),
            "longitude": longitude.round(5),
            "altitude": np.minimum(((altitude_ft + pressure_ft) / 25).round() * 25, 36_000),
            "airborne": (km > 0.2) & (km < total_km - 0.3),
        }
    ).with_columns(
        pl.col("timestamp").cast(pl.Datetime("us", "UTC")),
        **{name: pl.lit(value) for name, value in labels.items()},
    )


def in_the_air(*route, **settings) -> pl.DataFrame:
    """Only the airborne part of a recording."""
    return recording(*route, **settings).filter("airborne").drop("airborne")


def assert_same_points(found, expected, tolerance=1e-5):
    assert found["timestamp"].to_list() == expected["timestamp"].to_list()
    for name in "latitude", "longitude":
        np.testing.assert_allclose(found[name], expected[name], atol=tolerance)
    np.testing.assert_allclose(found["altitude"], expected["altitude"], atol=2)
