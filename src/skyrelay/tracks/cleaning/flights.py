"""Turning sifted legs into flights: an id each, one value for each label, and their airports."""

import numpy as np
import polars as pl

from skyrelay.tracks.airports import airport_number, atlas
from skyrelay.tracks.cleaning.endpoints import UNKNOWN, arrivals, departures, settle
from skyrelay.tracks.cleaning.fixes import Fixes, Indices
from skyrelay.tracks.cleaning.sifting import Sifted
from skyrelay.tracks.table import LABELS

STAMP = "%Y%m%dT%H%M%S"


def as_flights(records: pl.DataFrame, sifted: Sifted) -> pl.DataFrame:
    """The airborne rows of sorted records, each under its leg's id and labels."""
    fixes = sifted.airborne
    points = records[fixes.row]
    if points.is_empty():
        return points
    first, last = fixes.bounds
    labels = {name: commonest(points[name], fixes) for name in LABELS}
    tracks = sifted.track[fixes.row[first]]
    shared = np.bincount(tracks)[tracks] > 1

    left = departures(fixes, sifted.ground, sifted.track)
    reached = arrivals(fixes, sifted.ground, sifted.track)
    labels["origin"] = _codes(settle(_numbers(labels["origin"]), left, reached, shared))
    labels["destination"] = _codes(settle(_numbers(labels["destination"]), reached, left, shared))

    given = points["flight_id"].gather(first)
    # Later legs are named by their own start, so that the names do not depend on one another.
    dated = given + "_" + points["timestamp"].gather(first).dt.strftime(STAMP)
    labels["flight_id"] = given.zip_with(pl.Series(np.diff(tracks, prepend=-1) != 0), dated)
    labels["track_id"] = points["track_id"].gather(first).fill_null(given)
    landed = np.zeros(len(fixes), bool)
    landed[last] = reached.grounded | points["landed"].gather(last).fill_null(False).to_numpy()
    return points.with_columns(*pl.DataFrame(labels)[fixes.leg_number], landed=landed)


def commonest(values: pl.Series, fixes: Fixes) -> pl.Series:
    """Each leg's most frequent value, which outvotes garbled ones; the earliest of equals."""
    usual, leg = values.gather(fixes.bounds[0]), fixes.leg_number
    if values.null_count() == len(values) or values.eq_missing(usual.gather(leg)).all():
        return usual
    votes = pl.DataFrame({"leg": leg, "value": values}).drop_nulls()
    winners = (
        votes.group_by("leg", "value", maintain_order=True)
        .len()
        .sort("len", descending=True, maintain_order=True)
        .unique("leg", keep="first")
        .sort("leg")
    )
    return usual.scatter(winners["leg"], winners["value"])


def _numbers(codes: pl.Series) -> Indices:
    found = (airport_number(code or "") for code in codes)
    return np.array([UNKNOWN if number is None else number for number in found])


def _codes(numbers: Indices) -> pl.Series:
    icao = atlas().icao
    return pl.Series([None if n == UNKNOWN else icao[n] for n in numbers], dtype=pl.String)
