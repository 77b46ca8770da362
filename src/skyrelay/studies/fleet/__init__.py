"""A simulated fleet from Paris to Istanbul, which stands in for the thesis's private data.

The counts of flights and routes and the columns are the thesis's (Lappa 2024, section 3.1).
Everything else is invented: no row describes a real flight.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from skyrelay.atomic import replacing
from skyrelay.studies.fleet.aircraft import TYPES, Handling, Weather, fly
from skyrelay.studies.fleet.airways import ISTANBUL, PARIS, ROUTES, path_flown
from skyrelay.studies.fleet.weather import DAY_S, JetStream
from skyrelay.tracks.geodesy import Floats

# Flights on routes 0 to 5. The thesis gives the totals, and route 5's 85 and 40.
TRAIN_FLIGHTS, TEST_FLIGHTS = (4, 9, 10, 5, 3, 85), (3, 7, 8, 4, 3, 40)
FIRST_DAY_S = datetime(2018, 3, 1, tzinfo=UTC).timestamp()
TIMETABLE_H = np.array([6.25, 10.0, 13.5, 17.75])  # each day's departures, UTC


@dataclass(frozen=True)
class Fleet:
    """`train` and `test` have the thesis's columns; every test flight is later than the others."""

    train: pl.DataFrame
    test: pl.DataFrame
    plans: pl.DataFrame  # flight_id, latitude, longitude: as filed, from airport to airport
    weather: Weather  # (Unix time, latitude, longitude, ft) -> u (m/s), v (m/s), temperature (K)

    def save(self, folder: Path) -> list[Path]:
        """Write the three tables as CSV files whose names say that they are simulated."""
        tables = {
            folder / f"simulated_{name}.csv": table
            for name, table in (("train", self.train), ("test", self.test), ("plans", self.plans))
        }
        for path, table in tables.items():
            with replacing(path) as draft:
                table.write_csv(draft)
        return list(tables)


def simulate_fleet(seed: int = 0) -> Fleet:
    """181 simulated flights, four a day, with their plans and the weather that they flew in."""
    rng = np.random.default_rng(seed)
    weather = JetStream.draw(rng)
    routes = np.concatenate(
        [rng.permutation(np.repeat(list(ROUTES), n)) for n in (TRAIN_FLIGHTS, TEST_FLIGHTS)]
    )
    count = len(routes)
    day, slot = np.divmod(np.arange(count), len(TIMETABLE_H))
    delay_min = np.round(rng.gamma(1.5, 10, count)).astype(int) - 5
    take_off_s = FIRST_DAY_S + DAY_S * day + 3600 * TIMETABLE_H[slot] + 60 * delay_min
    models = rng.choice(len(TYPES), count, p=[kind.share for kind in TYPES])

    runways = zip(routes, *map(np.ndarray.tolist, _runways_deg(weather, take_off_s)), strict=True)
    paths = np.stack([path_flown(ROUTES[route], out, in_, rng) for route, out, in_ in runways])
    tracks = fly(paths, [Handling.draw(TYPES[model], rng) for model in models], take_off_s, weather)

    names = [
        f"{datetime.fromtimestamp(time_s, UTC):%Y%m%d}_SIMULATED{number:03}"
        for number, time_s in enumerate(take_off_s, 1)
    ]
    tables = [
        _table(weather, *flight)
        for flight in zip(names, tracks, routes, models.tolist(), delay_min, strict=True)
    ]
    plans = [
        pl.DataFrame(ROUTES[route].filed(), ["latitude", "longitude"]).select(
            pl.lit(name).alias("flight_id"), pl.all()
        )
        for name, route in zip(names, routes, strict=True)
    ]
    split = sum(TRAIN_FLIGHTS)
    return Fleet(pl.concat(tables[:split]), pl.concat(tables[split:]), pl.concat(plans), weather)


def _runways_deg(weather: Weather, take_off_s: Floats) -> tuple[Floats, Floats]:
    """The directions of take-off and landing: the preferred ones, unless the tailwind is 5 kt."""
    directions = []
    for end, preferred_deg, after_s in ((PARIS, 265.0, 0), (ISTANBUL, 58.0, 3 * 3600)):
        u, v, _ = weather(take_off_s + after_s, end.latitude, end.longitude, end.elevation_ft)
        tailwind_m_s = u * np.sin(np.radians(preferred_deg)) + v * np.cos(np.radians(preferred_deg))
        directions.append(np.where(tailwind_m_s < 2.6, preferred_deg, (preferred_deg + 180) % 360))
    return directions[0], directions[1]


def _table(
    weather: Weather, name: str, track: Floats, route: int, model: int, delay_min: int
) -> pl.DataFrame:
    time_s, latitude, longitude, altitude_ft = track.T
    u, v, temperature_k = weather(*track.T)
    place = {
        "longitude": longitude.round(5),
        "latitude": latitude.round(5),
        "altitude": altitude_ft.round(),
    }
    moves = {
        f"d{axis[:3]}": np.diff(values, append=values[-1]).round(5)
        for axis, values in place.items()
    }
    return pl.DataFrame(
        {
            "trajectory_ID": name,
            **place,
            "timestamp": time_s.astype(int),
            "temp_iso": temperature_k.round(2),
            "v_wind_component": v.round(2),
            "u_wind_component": u.round(2),
            "Cluster": int(route),
            "model_id": int(model),
            **moves,
            "delay": int(delay_min),
        }
    )
