"""Which of the flights asked about can be answered, and where each is bound."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from skyrelay.flight.archive import airports_of, vectors_of
from skyrelay.flight.chart import from_chart, to_chart
from skyrelay.flight.passages import LONGEST_ONWARD_S
from skyrelay.problems import InputError
from skyrelay.tracks.airports import Airport, airport
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.geodesy import Floats, degrees, km_between
from skyrelay.tracks.table import LABELS, TIME, with_blanks

PREDICTED, LANDED, UNANSWERED = "predicted", "landed", "no answer"
SUMMARY = {
    **dict.fromkeys(
        ("flight_id", "callsign", "origin", "destination", "destination_source"), pl.String()
    ),
    "destination_confidence": pl.Float64(),
    "last_seen": TIME,
    "landing_time": TIME,
    "status": pl.String(),
    "note": pl.String(),
}
# In a replay, a flight silent for longer than it needs at this pace is no longer in the air.
SLOW_KM_S, LANDING_S = 0.12, 300.0
LIFT_OFF_KM_S, LIFT_OFF_FT_S, LIFT_OFF_S = 0.08, 35.0, 5.0


@dataclass(frozen=True)
class Requests:
    summary: pl.DataFrame  # one row a flight; `status` is PREDICTED for those to be flown
    seen: pl.DataFrame  # the cleaned points of those, with their destinations
    notes: list[str]


def in_the_air(
    records: pl.DataFrame,
    infer: Callable[[pl.DataFrame], pl.DataFrame],
    destination: str | None,
    as_of: datetime | None,
    horizon_s: float,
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
    if cleaned.unknown_airports:
        notes.append(f"Unknown airport codes were ignored: {', '.join(cleaned.unknown_airports)}.")
    ends = pl.col("timestamp").max()
    latest = ends.over("flight_id") == ends.over("track_id")
    points = cleaned.points.with_columns(
        flight_id=pl.when(latest).then("track_id").otherwise("flight_id"),
        flying=latest & ~pl.col("landed").any().over("flight_id"),
    )
    flights = (
        points.group_by("flight_id", maintain_order=True).last().rename({"timestamp": "last_seen"})
    )

    given = pl.when("flying").then(pl.lit(destination and airport(destination).icao, pl.String))
    if diverted := flights.filter(given != pl.col("destination")).height:
        notes.append(f"The given destination replaces the file's in {diverted:,} of the flights.")
    inferred = infer(points.filter("flying", given.is_null(), pl.col("destination").is_null()))
    flights = (
        flights.drop("source", strict=False)
        .join(inferred, "flight_id", how="left")
        .with_columns(
            destination=pl.coalesce(given, "destination", "inferred"),
            destination_source=pl.when(given.is_not_null())
            .then(pl.lit("given"))
            .when(pl.col("destination").is_not_null())
            .then(pl.lit("file"))
            .otherwise("source"),
            destination_confidence="confidence",
        )
    )
    rejected = pl.DataFrame(
        {"flight_id": list(cleaned.rejected), "note": list(cleaned.rejected.values())}
    )
    summary = _summary(
        _with_status(flights, as_of, horizon_s),
        rejected.with_columns(status=pl.lit(UNANSWERED))[: rejected.height],
    )
    bound = summary.filter(status=PREDICTED).select("flight_id", "destination")
    seen = points.drop("destination", "flying").join(bound, "flight_id", maintain_order="left")
    return Requests(summary, seen, notes)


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
    return Requests(_summary(flight), with_blanks(seen, *LABELS), [])


def _summary(*parts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=SUMMARY), *parts], how="diagonal_relaxed").select(
        SUMMARY.keys()
    )


def _with_status(flights: pl.DataFrame, as_of: datetime | None, horizon_s: float) -> pl.DataFrame:
    needed_s = km_between(vectors_of(flights), airports_of(flights["destination"])[0]) / SLOW_KM_S
    silent_s = (as_of - flights["last_seen"]).dt.total_seconds().to_numpy() if as_of else 0
    reasons: dict[str, pl.Expr | pl.Series] = {
        "a later leg follows under the same id": ~pl.col("flying"),
        "out of coverage for too long to be in the air still": pl.Series(
            silent_s > np.nan_to_num(needed_s) + LANDING_S
        ),
        "destination unknown: give it in a column or with --to, or ask for a --horizon of up to "
        f"{LONGEST_ONWARD_S / 60:.0f}min": pl.col("destination").is_null()
        & (horizon_s > LONGEST_ONWARD_S),
    }
    landed = pl.col("landed")
    reason = pl.coalesce(pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items())
    return flights.with_columns(
        landing_time=pl.when(landed).then("last_seen"),
        note=pl.when(~landed).then(reason),
        status=pl.when(landed)
        .then(pl.lit(LANDED))
        .when(reason.is_null())
        .then(pl.lit(PREDICTED))
        .otherwise(pl.lit(UNANSWERED)),
    )


def _usual_heading(departures: pl.DataFrame, centre: Floats, target: Floats) -> complex:
    pairs = departures.group_by("flight_id", maintain_order=True).head(2)
    first, second = to_chart(vectors_of(pairs), centre).reshape(-1, 2).T
    angles = np.angle(second - first)[abs(first) < 10][-500:]
    if not len(angles):
        return np.exp(1j * np.angle(to_chart(target, centre)))
    return np.exp(1j * angles[np.exp(5 * np.cos(angles - angles[:, None])).sum(axis=0).argmax()])
