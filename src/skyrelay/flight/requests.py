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
from skyrelay.tracks.table import TIME, as_times, blank, run_ends, run_starts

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
UNWANTED = ("track_id", "source")  # every flight is answered under the id that it came with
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

    def in_batches(self, size: int, order: str) -> list[Requests]:
        """So many flights to be flown each, by a column of the summary. The first has the rest."""
        if self.summary.height <= size:
            return [self]
        flown, first = (
            self.summary.filter(status=PREDICTED).sort(order, "flight_id"),
            self.summary.remove(status=PREDICTED),
        )
        number = pl.col("flight_id").replace_strict(
            flown["flight_id"], np.arange(len(flown)) // size
        )
        batches = self.seen.with_columns(batch=number).partition_by(
            "batch", as_dict=True, include_key=False
        )
        return [
            Requests(first, self.seen.clear(), self.notes),
            *(
                Requests(summary, batches[(n,)], [])
                for n, summary in enumerate(flown.iter_slices(size))
            ),
        ]


def in_the_air(
    records: pl.DataFrame,
    infer: Callable[[pl.DataFrame], pl.DataFrame],
    destination: str | None,
    as_of: datetime | None,
    horizon_s: float,
) -> Requests:
    """Clean the records, and sort their flights into those to fly and those to explain."""
    notes = []
    if as_of:
        everyone = records["flight_id"].n_unique()
        records = records.filter(pl.col("timestamp") <= as_of)
        if later := everyone - records["flight_id"].n_unique():
            notes.append(
                f"Left out the flights that began after {as_of:%Y-%m-%d %H:%M} UTC: {later:,}."
            )
    cleaned = clean(records[[name for name in records.columns if name not in UNWANTED]])
    if cleaned.unknown_airports:
        notes.append(f"Unknown airport codes were ignored: {', '.join(cleaned.unknown_airports)}.")
    points, ends = cleaned.points, run_ends(cleaned.points["flight_id"])
    flight = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=-1))
    flights = _by_latest_leg(points[ends], points["timestamp"][run_starts(points["flight_id"])])
    points = points.with_columns(flights["flight_id"][flight])

    flying, stated = flights["flying"], flights["destination"]
    flights = flights.with_columns(
        destination_source=pl.when(stated.is_not_null()).then(pl.lit("file"))
    )
    if destination:
        code = airport(destination).icao
        if diverted := (flying & (stated != code)).sum():
            notes.append(
                f"The given destination replaces the file's in {diverted:,} of the flights."
            )
        given = {"destination": code, "destination_source": "given"}
        flights = flights.with_columns(
            pl.when(flying).then(pl.lit(value)).otherwise(name).alias(name)
            for name, value in given.items()
        )
    elif (unknown := flying & stated.is_null()).any():
        inferred = infer(points.filter(unknown[flight]))
        flights = flights.join(
            inferred, "flight_id", how="left", maintain_order="left"
        ).with_columns(
            destination=pl.coalesce("destination", "inferred"),
            destination_source=pl.coalesce("destination_source", "source"),
            destination_confidence="confidence",
        )
    flights = _with_status(flights, as_of, horizon_s)
    seen = points.with_columns(flights["destination"][flight])
    seen = seen.filter((flights["status"] == PREDICTED)[flight])
    summary = summary_of(flights)
    if cleaned.rejected:
        refusals = [(name, UNANSWERED, why) for name, why in cleaned.rejected.items()]
        rejected = pl.DataFrame(refusals, ["flight_id", "status", "note"], orient="row")
        summary = pl.concat([summary, summary_of(rejected)])
    return Requests(summary, seen, notes)


def summary_of(flights: pl.DataFrame) -> pl.DataFrame:
    """The summary's columns, empty where the table lacks them."""
    return pl.DataFrame(
        flights[name] if name in flights else blank(name, kind, len(flights))
        for name, kind in SUMMARY.items()
    )


def _by_latest_leg(legs: pl.DataFrame, starts: pl.Series) -> pl.DataFrame:
    """An id that covers several legs stands for the last; only that one can still be `flying`."""
    if legs["flight_id"].equals(legs["track_id"]):
        return legs.hstack([(~legs["landed"]).alias("flying")])
    latest = pl.col("timestamp") == pl.col("timestamp").max().over("track_id")
    earlier = pl.format("{}_{}", "track_id", pl.lit(starts.dt.to_string(STAMP)))
    return legs.with_columns(
        flight_id=pl.when(latest).then("track_id").otherwise(earlier),
        flying=latest & ~pl.col("landed"),
    )


def _with_status(flights: pl.DataFrame, as_of: datetime | None, horizon_s: float) -> pl.DataFrame:
    runway, elevation_ft = airports_of(flights["destination"].to_list())
    to_go_km, last_seen = km_between(vectors_of(flights), runway), flights["timestamp"]
    silent_s = (as_of - last_seen).dt.total_seconds().to_numpy() if as_of else 0
    overdue = silent_s > np.nan_to_num(to_go_km) / SLOW_KM_S + LANDING_S
    # In a replay, a flight last heard on its final approach is down once it has had the time.
    final_s = np.nan_to_num(to_go_km / APPROACH_KM_S)
    on_final = (to_go_km < FINAL_KM) & (flights["altitude"].to_numpy() - elevation_ft < FINAL_FT)
    landed, presumed = flights["landed"].to_numpy(), on_final & (silent_s > final_s)
    verdicts = {  # the first that holds
        (LANDED, None): landed,
        (LANDED, "estimated: last heard on its final approach"): presumed,
        (UNANSWERED, "a later leg follows under the same id"): ~flights["flying"].to_numpy(),
        (UNANSWERED, "silent for too long to be in the air"): overdue,
        (UNANSWERED, NO_DESTINATION): np.isnan(to_go_km) & (horizon_s > LONGEST_ONWARD_S),
        (PREDICTED, None): np.full(len(flights), True),
    }
    first = np.argmax([*verdicts.values()], axis=0)
    status, note = np.array([*verdicts], object)[first].T.tolist()
    later_s = np.select([landed, presumed], [0, np.floor(final_s)], np.nan)
    return flights.hstack(
        [
            last_seen.alias("last_seen"),
            as_times("landing_time", last_seen.to_physical().to_numpy() / 1e6 + later_s),
            pl.Series("status", status, pl.String),
            pl.Series("note", note, pl.String),
        ]
    )
