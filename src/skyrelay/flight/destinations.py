"""Inferring where a flight will land, from its callsign or else from its track so far."""

from datetime import timedelta

import numpy as np
import polars as pl

from skyrelay.flight.aims import Aims
from skyrelay.flight.archive import LABELS, Archive
from skyrelay.flight.history import flight_ids
from skyrelay.flight.knowledge import Knowledge

# A destination is named only with this much of the vote.
SURE = 0.8
# Each vote has one voice for "elsewhere". Against it, an earlier flight with the same callsign
# counts this much, and so does one that passed the very same way; less, the further off it was.
CALLSIGN_WEIGHT, TRACK_WEIGHT, OFF_KM = 4.0, 10.0, 30.0
# Flights of which this share go to one airport were picked for that, and cannot speak for others
# that pass by. Their vote then fades over this distance from the airport.
PICKED_SHARE, FADE_KM = 0.9, 1000.0
SAME_AIRLINE_WEIGHT = 2.0
# Timetables repeat by the day. A callsign that comes back sooner is flying another leg.
SAME_DAY = timedelta(hours=12)
AIRLINE = LABELS.index("airline")


def infer(points: pl.DataFrame, history: pl.DataFrame, knowledge: Knowledge) -> pl.DataFrame:
    """The airport `inferred` for each flight about which earlier flights agree well enough."""
    votes = pl.concat(
        [
            _by_callsign(points, history).with_columns(source=pl.lit("callsign")),
            _by_track(points, knowledge).with_columns(source=pl.lit("track")),
        ]
    )
    ballot = ("flight_id", "source")
    shares = (
        votes.with_columns(share=pl.col("weight") / (pl.col("weight").sum().over(ballot) + 1))
        .drop_nulls("inferred")
        .group_by(*ballot, "inferred")
        .agg(confidence=pl.col("share").dot("belief").round(3))
    )
    sure = shares.filter(pl.col("confidence") >= SURE).sort("source")
    return sure.unique("flight_id", keep="first").select(
        "flight_id", "inferred", "source", "confidence"
    )


def _by_callsign(points: pl.DataFrame, history: pl.DataFrame) -> pl.DataFrame:
    """Where earlier flights with the callsign went, from the same origin if both know it.

    One that came from no known origin to the airport that this one has left was the way there.
    """
    flights, past = (table.group_by("flight_id").last() for table in (points, history))
    return (
        flights.join(past.drop_nulls("destination"), "callsign", suffix="_then")
        .filter((pl.col("origin") == pl.col("origin_then")).fill_null(True))
        .filter(pl.col("timestamp_then") < pl.col("timestamp") - SAME_DAY)
        .filter(
            pl.col("origin_then").is_not_null()
            | pl.col("origin").ne_missing(pl.col("destination_then"))
        )
        .select("flight_id", inferred="destination_then", weight=CALLSIGN_WEIGHT, belief=1.0)
    )


def _by_track(points: pl.DataFrame, knowledge: Knowledge) -> pl.DataFrame:
    """Where the flights went that passed the same way. Overflights vote for no airport."""
    asked = Archive.of(points)
    flight = np.arange(len(asked))
    aims = Aims.onward(asked, flight, asked.last, np.zeros(len(asked)))
    visible = knowledge.before(aims, asked, flight)
    found, off_km = knowledge.library.neighbours.nearest(aims.now, flight, visible)
    airline, theirs = (
        aims.now.labels[:, None, AIRLINE],
        knowledge.library.archive.labels[found.flight, AIRLINE],
    )
    weight = TRACK_WEIGHT * np.exp(-((off_km / OFF_KM) ** 2))
    weight *= np.where((airline == theirs) & (airline > 0), SAME_AIRLINE_WEIGHT, 1)
    to_go_km = knowledge.library.archive.distance_km[found.row.astype(int)]
    counts = knowledge.destinations.drop_nulls().unique_counts().to_numpy()
    picked = counts.max(initial=0) >= PICKED_SHARE * len(knowledge.destinations)
    return pl.DataFrame(
        {
            "flight_id": flight_ids(points).gather(np.repeat(flight, weight.shape[1])),
            "inferred": knowledge.destinations.gather(found.flight.ravel()),
            "weight": weight.ravel(),
            "belief": np.exp(-to_go_km.ravel() / FADE_KM * picked),
        }
    )
