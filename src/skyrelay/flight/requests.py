"""Which of the flights asked about can be answered, and where each is bound."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.problems import InputError
from skyrelay.tracks.airports import Airport, airport
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.geodesy import Floats, degrees, km_between, unit_vectors

PREDICTED, LANDED, UNANSWERED = "predicted", "landed", "no answer"
# A callsign names a destination if at least this share of its recorded flights went there.
USUAL_SHARE = 0.7
# In a replay, a flight silent for longer than it needs at this pace is no longer in the air.
SLOW_KM_S, LANDING_S = 0.12, 300.0
LIFT_OFF_KM_S, LIFT_OFF_FT_S, LIFT_OFF_S = 0.08, 35.0, 5.0


@dataclass(frozen=True)
class Requests:
    summary: pl.DataFrame  # one row a flight; `status` is PREDICTED for those to be flown
    seen: pl.DataFrame  # the cleaned points of those, with their destinations
    notes: list[str]


def in_the_air(
    records: pl.DataFrame, history: pl.DataFrame, destination: str | None, as_of: datetime | None
) -> Requests:
    """Clean the records and sort their flights. An id with several legs stands for its last."""
    notes = []
    if as_of:
        count, records = (
            records["flight_id"].n_unique(),
            records.filter(pl.col("timestamp") <= as_of),
        )
        if later := count - records["flight_id"].n_unique():
            notes.append(
                f"Left out the flights that began after {as_of:%Y-%m-%d %H:%M} UTC: {later:,}."
            )
    cleaned = clean(records.drop("track_id", strict=False))
    latest = pl.col("timestamp").max().over("flight_id") == pl.col("timestamp").max().over(
        "track_id"
    )
    points = cleaned.points.with_columns(
        latest=latest, flight_id=pl.when(latest).then("track_id").otherwise("flight_id")
    )
    flights = (
        points.group_by("flight_id", maintain_order=True).last().rename({"timestamp": "last_seen"})
    )
    filed, flights = flights["destination"], _with_destinations(flights, history, destination)
    if diverted := (filed != flights["destination"]).sum():
        notes.append(
            f"The given destination replaces that of the file in {diverted:,} of the flights."
        )

    reason = (
        pl.when(~pl.col("latest"))
        .then(pl.lit("a later leg follows under the same id"))
        .when(pl.col("destination").is_null())
        .then(pl.lit("destination unknown: add a destination column, or name it with --to"))
        .when(_overdue(flights, as_of) if as_of else False)
        .then(pl.lit("out of coverage for longer than the rest of the flight would take"))
    )
    landed = pl.col("landed")
    summary = flights.select(
        *("flight_id", "callsign", "origin", "destination", "destination_source", "last_seen"),
        landing_time=pl.when(landed).then("last_seen"),
        status=pl.when(landed)
        .then(pl.lit(LANDED))
        .when(reason.is_null())
        .then(pl.lit(PREDICTED))
        .otherwise(pl.lit(UNANSWERED)),
        note=pl.when(~landed).then(reason),
    )
    rejected = pl.DataFrame(
        [(name, UNANSWERED, why) for name, why in cleaned.rejected.items()],
        dict.fromkeys(("flight_id", "status", "note"), pl.String),
        orient="row",
    )
    bound = summary.filter(status=PREDICTED).select("flight_id", "destination")
    seen = points.drop("destination", "latest").join(bound, "flight_id", maintain_order="left")
    return Requests(pl.concat([summary, rejected], how="diagonal"), seen, notes)


def departure(start: Airport, end: Airport, at: datetime, history: pl.DataFrame) -> Requests:
    """A flight that lifts off at this time, in the direction in which recorded ones mostly did."""
    if start == end:
        raise InputError(
            f"The flight begins and ends at {start.icao}: give two different airports."
        )
    centre = _vector(start)
    heading = _usual_heading(history.filter(origin=start.icao), centre, _vector(end))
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
    ).with_columns(callsign=pl.lit(None, pl.String), typecode=pl.lit(None, pl.String))
    summary = seen.tail(1).select(
        *("flight_id", "callsign", "origin", "destination"),
        destination_source=pl.lit("given"),
        last_seen="timestamp",
        landing_time=pl.lit(None, seen["timestamp"].dtype),
        status=pl.lit(PREDICTED),
        note=pl.lit(None, pl.String),
    )
    return Requests(summary, seen, [])


def _usual_heading(departures: pl.DataFrame, centre: Floats, destination: Floats) -> complex:
    pairs = departures.group_by("flight_id", maintain_order=True).head(2)
    first, second = to_chart(_vectors(pairs), centre).reshape(-1, 2).T
    angles = np.angle(second - first)[abs(first) < 10][-500:]
    if not len(angles):
        return np.exp(1j * np.angle(to_chart(destination, centre)))
    return np.exp(1j * angles[np.exp(5 * np.cos(angles - angles[:, None])).sum(axis=0).argmax()])


def _with_destinations(
    flights: pl.DataFrame, history: pl.DataFrame, given: str | None
) -> pl.DataFrame:
    """A given destination holds for all in the air; else the file's; else the callsign's usual one."""
    sources = {
        "given": pl.when(~pl.col("landed")).then(pl.lit(given and airport(given).icao, pl.String)),
        "file": pl.col("destination"),
        "callsign": pl.col("usual"),
    }
    usual = _usual_destinations(flights.filter(pl.col("destination").is_null()), history)
    return flights.join(usual, "flight_id", how="left", maintain_order="left").with_columns(
        destination=pl.coalesce(sources.values()),
        destination_source=pl.coalesce(
            pl.when(code.is_not_null()).then(pl.lit(name)) for name, code in sources.items()
        ),
    )


def _usual_destinations(flights: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """Where earlier flights under each one's callsign went, from the same origin if both know it."""
    past = (
        history.group_by("flight_id")
        .last()
        .select("callsign", ended="timestamp", began_at="origin", usual="destination")
    )
    alike = (pl.col("origin") == pl.col("began_at")).fill_null(True)
    return (
        flights.join(past, "callsign")
        .filter(alike, pl.col("ended") < pl.col("last_seen"))
        .filter(pl.len().over("flight_id", "usual") >= USUAL_SHARE * pl.len().over("flight_id"))
        .select("flight_id", "usual")
        .unique()
    )


def _overdue(flights: pl.DataFrame, as_of: datetime) -> pl.Series:
    ends = np.array([_vector(airport(c)) if c else [np.nan] * 3 for c in flights["destination"]])
    needed_s = km_between(_vectors(flights), ends.reshape(-1, 3)) / SLOW_KM_S + LANDING_S
    return pl.Series((as_of - flights["last_seen"]).dt.total_seconds().to_numpy() > needed_s)


def _vector(port: Airport) -> Floats:
    return unit_vectors(port.latitude, port.longitude)


def _vectors(points: pl.DataFrame) -> Floats:
    return unit_vectors(points["latitude"].to_numpy(), points["longitude"].to_numpy())
