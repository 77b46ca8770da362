"""Turning sifted legs into flights: an id each, one value for each label, and their airports."""

import numpy as np
import polars as pl

from skyrelay.tracks.airports import airport_number, atlas
from skyrelay.tracks.cleaning.endpoints import UNKNOWN, arrivals, departures, settle
from skyrelay.tracks.cleaning.fixes import Fixes, Indices
from skyrelay.tracks.cleaning.sifting import Sifted, Verdict
from skyrelay.tracks.table import LABELS, run_starts

STAMP = "%Y%m%dT%H%M%S"


def as_flights(records: pl.DataFrame, sifted: Sifted) -> pl.DataFrame:
    """The airborne rows of sorted records, each under its leg's id and labels."""
    fixes = sifted.airborne
    if not len(fixes):
        return records.clear()
    first, last = (fixes.row[end] for end in fixes.bounds)
    labels = {name: commonest(records[name], fixes) for name in LABELS}
    tracks = sifted.track[first]
    shared = np.bincount(tracks)[tracks] > 1

    left = departures(fixes, sifted.ground, sifted.track)
    reached = arrivals(fixes, sifted.ground, sifted.track)
    labels["origin"] = _codes(settle(_numbers(labels["origin"]), left, reached, shared))
    labels["destination"] = _codes(settle(_numbers(labels["destination"]), reached, left, shared))

    labels["flight_id"] = given = records["flight_id"][first]
    if shared.any():
        # Later legs are named by their own start, so that the names do not depend on one another.
        dated = given + "_" + records["timestamp"][first].dt.strftime(STAMP)
        labels["flight_id"] = given.zip_with(pl.Series(np.diff(tracks, prepend=-1) != 0), dated)
    labels["track_id"] = records["track_id"][first].fill_null(given)
    landed = fixes.last.copy()
    landed[fixes.last] = (
        reached.grounded | records["landed"].gather(last).fill_null(False).to_numpy()
    )
    points = records[[name for name in records.columns if name not in (*labels, "landed")]]
    points = points.filter(pl.Series(sifted.verdict == Verdict.KEPT))
    return points.hstack([*pl.DataFrame(labels)[fixes.leg_number], pl.Series("landed", landed)])


def commonest(column: pl.Series, fixes: Fixes) -> pl.Series:
    """Each leg's most frequent value, which outvotes garbled ones; the earliest of equals."""
    first, last = (fixes.row[end] for end in fixes.bounds)
    usual, changes = column[first], run_starts(column)
    if (np.searchsorted(changes, first, "right") == np.searchsorted(changes, last, "right")).all():
        return usual
    votes = pl.DataFrame({"leg": fixes.leg_number, "value": column.gather(fixes.row)}).drop_nulls()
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
