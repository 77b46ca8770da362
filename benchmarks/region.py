"""Simulated traffic between Europe's large airports, in any amount. No row is of a real flight."""

from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import polars as pl

from skyrelay.flight.archive import airports_of
from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.tracks.geodesy import KM_S_PER_KT, degrees
from skyrelay.tracks.table import TIME

AIRPORTS = np.array(
    "LFPG LTBA EGLL EDDF EHAM LEMD LEBL LIRF EDDM LSZH LOWW EKCH ESSA ENGM EIDW LPPT EPWA "  # noqa: SIM905
    "LGAV EBBR LFMN".split()
)
TYPES = np.array(["A320", "B738", "A321", "E190"])
ROWS = 500  # of each flight
AT_ONCE = 2000
FIRST_S = datetime(2024, 1, 1, tzinfo=UTC).timestamp()


def traffic(
    flights: int, days: range, seed: int, route: tuple[str, str] | None = None
) -> Iterator[pl.DataFrame]:
    """Tables of whole flights, in order of take-off, on all routes or on one."""
    rng = np.random.default_rng(seed)
    take_off_s = FIRST_S + 86400 * np.sort(rng.uniform(days.start, days.stop, flights))
    for first in range(0, flights, AT_ONCE):
        some_s = take_off_s[first : first + AT_ONCE]
        ends = rng.random((len(some_s), len(AIRPORTS))).argsort()[:, :2]
        if route:
            ends[:] = [list(AIRPORTS).index(code) for code in route]
        labels = _labels(first + np.arange(len(some_s)), ends, seed, rng)
        yield labels[np.repeat(np.arange(len(some_s)), ROWS)].hstack(_tracks(ends, some_s, rng))


def _labels(
    number: np.ndarray, ends: np.ndarray, seed: int, rng: np.random.Generator
) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "flight_id": [f"SIMULATED-{seed}-{n}" for n in number],
            "origin": AIRPORTS[ends[:, 0]],
            "destination": AIRPORTS[ends[:, 1]],
            "callsign": [f"SIM{a:02}{b:02}" for a, b in ends],
            "typecode": rng.choice(TYPES, len(ends)),
            "icao24": [f"f{n % 5000:05x}" for n in number],
        }
    )


def _tracks(ends: np.ndarray, take_off_s: np.ndarray, rng: np.random.Generator) -> pl.DataFrame:
    """Each route bows to one side, each day has its wind, and one altitude in 2,000 is a spike."""
    count, (places, elevation_ft) = len(ends), airports_of(AIRPORTS.tolist())
    centre = places[ends[:, 1]]
    start = to_chart(places[ends[:, 0]], centre)[:, None]
    bow = 0.05 * np.sin(ends @ [7, 3])[:, None] + rng.normal(0, 0.008, (count, 1))
    share = np.linspace(0, 1, ROWS)
    place = start * (1 - share + 1j * bow * np.sin(np.pi * share))
    move = np.gradient(place, axis=1)
    way_km, (from_ft, to_ft) = abs(start), elevation_ft[ends].T[..., None]
    cruise_ft = 1000 * rng.integers(33, 39, (count, 1))
    slopes = from_ft + 200 * way_km * share, to_ft + 170 * way_km * (1 - share)
    altitude_ft = np.minimum(np.minimum(*slopes), cruise_ft)
    wind_km_s = 0.02 * np.sin(take_off_s[:, None] / 2e5) * np.cos(np.angle(move))
    speed_km_s = 0.075 + (0.15 + wind_km_s) * np.clip(altitude_ft / 30000, 0, 1) ** 0.6
    step_s = abs(move) / speed_km_s
    latitude, longitude = degrees(from_chart(place, centre[:, None]))
    spikes_ft = 9000 * (rng.random(place.shape) < 1 / 2000)
    columns = {
        "timestamp": 1e6 * np.round(take_off_s[:, None] + np.cumsum(step_s, axis=1)),
        "latitude": latitude + rng.normal(0, 1e-4, place.shape),
        "longitude": longitude + rng.normal(0, 1e-4, place.shape),
        "altitude": 25 * np.round(altitude_ft / 25) + spikes_ft,
        "groundspeed": np.round(speed_km_s / KM_S_PER_KT),
        "track": np.round(90 - np.degrees(np.angle(move)), 1) % 360,
        "vertical_rate": 64 * np.round(np.gradient(altitude_ft, axis=1) / step_s * 60 / 64),
    }
    table = pl.DataFrame({name: values.ravel() for name, values in columns.items()})
    return table.with_columns(pl.col("timestamp").cast(pl.Int64).cast(TIME))
