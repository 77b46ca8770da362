"""A flight that has not left yet, as a request with two points at lift-off."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from skyrelay.flight.archive import airports_of, vectors_of
from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.flight.requests import PREDICTED, Requests, summary_of
from skyrelay.problems import InputError
from skyrelay.tracks.airports import Airport
from skyrelay.tracks.geodesy import Floats, degrees
from skyrelay.tracks.table import LABELS, with_blanks

LIFT_OFF_KM_S, LIFT_OFF_FT_S, LIFT_OFF_S = 0.08, 35.0, 5.0


def departure(start: Airport, end: Airport, at: datetime, history: pl.DataFrame) -> Requests:
    """A flight that lifts off at this time, in the direction in which recorded ones mostly did."""
    if start == end:
        raise InputError(f"The flight begins and ends at {start.icao}: give two airports.")
    centre, target = airports_of([start.icao, end.icao])[0]
    heading = _usual_heading(history.filter(origin=start.icao), centre, target)
    latitude, longitude = degrees(
        from_chart(np.array([-LIFT_OFF_KM_S * LIFT_OFF_S * heading, 0]), centre)
    )
    seen = pl.DataFrame(
        {
            "flight_id": f"{start.icao}-{end.icao}",
            "timestamp": [at - timedelta(seconds=LIFT_OFF_S), at],
            "latitude": latitude,
            "longitude": longitude,
            "altitude": start.elevation_ft - np.array([LIFT_OFF_FT_S * LIFT_OFF_S, 0]),
            "origin": start.icao,
            "destination": end.icao,
        }
    )
    flight = seen.tail(1).with_columns(
        last_seen="timestamp", destination_source=pl.lit("given"), status=pl.lit(PREDICTED)
    )
    return Requests(summary_of(flight), with_blanks(seen, *LABELS), [])


def _usual_heading(departures: pl.DataFrame, centre: Floats, target: Floats) -> complex:
    pairs = departures.group_by("flight_id", maintain_order=True).head(2)
    first, second = to_chart(vectors_of(pairs), centre).reshape(-1, 2).T
    angles = np.angle(second - first)[abs(first) < 10][-500:]
    if not len(angles):
        return np.exp(1j * np.angle(to_chart(target, centre))).item()
    return np.exp(1j * angles[np.exp(5 * np.cos(angles - angles[:, None])).sum(axis=0).argmax()])
