"""Which of the flights asked about can be answered, and where each is bound."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from skyrelay.flight.archive import APPROACH_KM_S, FINAL_FT, FINAL_KM, airports_of, vectors_of
from skyrelay.flight.passages import LONGEST_ONWARD_S
from skyrelay.tracks.airports import airport
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.cleaning.flights import STAMP
from skyrelay.tracks.geodesy import km_between
from skyrelay.tracks.table import TIME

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
NO_DESTINATION = (
    "destination unknown: give it in a column or with --to, "
    f"or ask for a --horizon of up to {LONGEST_ONWARD_S / 60:.0f}min"
)
# In a replay, a flight silent for longer than it needs at this pace is no longer in the air.
SLOW_KM_S, LANDING_S = 0.12, 300.0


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
    """Clean the records, and sort their flights into those to fly and those to explain."""
    notes = []
    known = records.filter(pl.col("timestamp") <= as_of) if as_of else records
    if later := records["flight_id"].n_unique() - known["flight_id"].n_unique():
        notes.append(
            f"Left out the flights that began after {as_of:%Y-%m-%d %H:%M} UTC: {later:,}."
        )
    cleaned = clean(known.drop("track_id", "source", strict=False))
    if cleaned.unknown_airports:
        notes.append(f"Unknown airport codes were ignored: {', '.join(cleaned.unknown_airports)}.")
    points = _by_latest_leg(cleaned.points)
    flights = points.group_by("flight_id").last().rename({"timestamp": "last_seen"})

    given = pl.when("flying").then(pl.lit(destination and airport(destination).icao, pl.String))
    if diverted := flights.filter(given != pl.col("destination")).height:
        notes.append(f"The given destination replaces the file's in {diverted:,} of the flights.")
    inferred = infer(points.filter("flying", given.is_null(), pl.col("destination").is_null()))
    flights = flights.join(inferred, "flight_id", how="left").with_columns(
        destination=pl.coalesce(given, "destination", "inferred"),
        destination_source=pl.coalesce(
            pl.when(given.is_not_null()).then(pl.lit("given")),
            pl.when(pl.col("destination").is_not_null()).then(pl.lit("file")),
            "source",
        ),
        destination_confidence="confidence",
    )
    refusals = [(name, UNANSWERED, why) for name, why in cleaned.rejected.items()]
    rejected = pl.DataFrame(refusals, ["flight_id", "status", "note"], orient="row")
    summary = summary_of(_with_status(flights, as_of, horizon_s), rejected)
    bound = summary.filter(status=PREDICTED).select("flight_id", "destination")
    seen = points.drop("destination", "flying").join(bound, "flight_id", maintain_order="left")
    return Requests(summary, seen, notes)


def summary_of(*parts: pl.DataFrame) -> pl.DataFrame:
    """The rows of all parts in the summary's columns, which are empty where a part lacks them."""
    rows = pl.concat([pl.DataFrame(schema=SUMMARY), *parts], how="diagonal_relaxed")
    return rows.select(SUMMARY.keys())


def _by_latest_leg(points: pl.DataFrame) -> pl.DataFrame:
    """An id that covers several legs stands for the last; only that one can still be `flying`."""
    time = pl.col("timestamp")
    latest = time.max().over("flight_id") == time.max().over("track_id")
    earlier = pl.format("{}_{}", "track_id", time.min().over("flight_id").dt.to_string(STAMP))
    return points.with_columns(
        flight_id=pl.when(latest).then("track_id").otherwise(earlier),
        flying=latest & ~pl.col("landed").any().over("flight_id"),
    )


def _with_status(flights: pl.DataFrame, as_of: datetime | None, horizon_s: float) -> pl.DataFrame:
    runway, elevation_ft = airports_of(flights["destination"])
    to_go_km = km_between(vectors_of(flights), runway)
    silent_s = (as_of - flights["last_seen"]).dt.total_seconds().to_numpy() if as_of else 0
    overdue = silent_s > np.nan_to_num(to_go_km) / SLOW_KM_S + LANDING_S
    # In a replay, a flight last heard on its final approach is down once it has had the time.
    final_s = np.nan_to_num(to_go_km / APPROACH_KM_S)
    on_final = (to_go_km < FINAL_KM) & (flights["altitude"].to_numpy() - elevation_ft < FINAL_FT)
    presumed = pl.lit(pl.Series(on_final & (silent_s > final_s))) & ~pl.col("landed")
    reasons: dict[str, pl.Expr | pl.Series] = {
        "estimated: last heard on its final approach": presumed,
        "a later leg follows under the same id": ~pl.col("flying"),
        "silent for too long to be in the air": pl.Series(overdue),
        NO_DESTINATION: pl.col("destination").is_null() & (horizon_s > LONGEST_ONWARD_S),
    }
    landed = pl.col("landed")
    estimate = pl.col("last_seen") + pl.duration(seconds=pl.lit(pl.Series(final_s.astype(int))))
    reason = pl.coalesce(pl.when(holds).then(pl.lit(why)) for why, holds in reasons.items())
    answer = pl.when(reason.is_null()).then(pl.lit(PREDICTED)).otherwise(pl.lit(UNANSWERED))
    return flights.with_columns(
        landing_time=pl.when(landed).then("last_seen").when(presumed).then(estimate),
        status=pl.when(landed | presumed).then(pl.lit(LANDED)).otherwise(answer),
        note=pl.when(~landed).then(reason),
    )
