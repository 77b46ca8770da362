"""Ids for flights whose files give none.

Rows are gathered by aircraft, across all files, and cut where cleaning finds that one flight
ends and the next begins. Each flight is named by its own callsign, aircraft and first time in
the air, so the name does not depend on what else is read.
"""

from collections.abc import Iterable
from pathlib import PurePath

import numpy as np
import polars as pl

from skyrelay.tracks.cleaning import in_batches
from skyrelay.tracks.cleaning.fixes import runs
from skyrelay.tracks.cleaning.flights import STAMP, commonest
from skyrelay.tracks.cleaning.reach import FASTEST_KM_S
from skyrelay.tracks.cleaning.sifting import sift
from skyrelay.tracks.geodesy import km_between, unit_vectors
from skyrelay.tracks.shelf import Shelf
from skyrelay.tracks.table import distinct, run_starts, with_blanks

NAMES = ("icao24", "registration", "callsign")  # the surest first
WHEN_AND_WHERE = ("timestamp", "latitude", "longitude")
# How long a name is taken to stay with one aircraft, and how far apart nameless rows may be.
NAMED_GAP_S, NAMELESS_GAP_S = 4 * 3600, 300
CLOCKS_DIFFER_S = 30


def with_ids(tables: Iterable[pl.DataFrame]) -> Shelf:
    """The records, with an id on every row."""
    named, nameless = Shelf("flight_id"), Shelf("icao24")
    columns: set[str] = set()
    for table in (with_blanks(table, "flight_id", "source") for table in tables):
        columns.update(table.columns)
        if table["flight_id"].has_nulls():
            nameless.add(with_blanks(table.filter(pl.col("flight_id").is_null()), "icao24"))
            table = table.drop_nulls("flight_id")
        named.add(table)
    for batch in nameless.batches() if len(nameless) else ():
        rows = with_blanks(batch, *NAMES)
        parts = in_batches(_named, rows.with_columns(flight_id=_aircraft(rows)))
        named.add(pl.concat(parts)[[name for name in batch.columns if name in columns]])
    return named


def without_clashes(records: pl.DataFrame) -> pl.DataFrame:
    """Where files use one id for aircraft that are far apart at the same time, number the later."""
    if len(distinct(records["source"])) < 2:
        return records
    keys = ["flight_id", "source"]
    starts = np.union1d(*(run_starts(records[key]) for key in keys))
    pieces = records.select(keys)[starts].unique().filter(pl.len().over("flight_id") > 1).sort(keys)
    if pieces.is_empty():
        return records
    pieces = pieces.with_row_index("piece")
    rows = records.select(*keys, *WHEN_AND_WHERE, icao24=None).join(pieces, on=keys)
    clashes = _encounters(rows, "flight_id").filter(~pl.col("meet"), pl.col("len") > 2)
    renamed = pieces.with_columns(
        new_id=pl.format("{}_{}", "flight_id", pl.col("piece").rank("ordinal").over("flight_id"))
    ).filter(pl.col("piece").is_in(clashes["other"].implode()))
    if renamed.is_empty():
        return records
    records = records.join(renamed.drop("piece"), on=keys, how="left", maintain_order="left")
    return records.with_columns(flight_id=pl.coalesce("new_id", "flight_id")).drop("new_id")


def _aircraft(rows: pl.DataFrame) -> pl.Series:
    """Text that is the same for rows of the same aircraft, in whichever file."""
    if not rows["icao24"].has_nulls():
        return rows["icao24"]
    # Where a file has a single address or callsign, rows that lack it are that aircraft too.
    rows = rows.select(*WHEN_AND_WHERE, "source", *NAMES).with_columns(
        pl.when(name.drop_nulls().n_unique() == 1).then(name.max()).otherwise(name).over("source")
        for name in map(pl.col, NAMES)
    )
    rows = rows.with_columns(key=pl.coalesce(*NAMES, pl.lit("")))
    return rows["key"] if rows["source"].n_unique() == 1 else _across_files(rows)


def _across_files(rows: pl.DataFrame) -> pl.Series:
    """Join what different files saw of one aircraft, and keep its namesakes apart.

    A piece is an unbroken stretch of one name in one file. Pieces with the same address are one
    aircraft; any others must share a name and also meet.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    begins = pl.struct("key", "source").is_first_distinct() | (_seconds() > NAMED_GAP_S)
    rows = (
        rows.with_row_index()
        .sort("key", "source", "timestamp")
        .with_columns(piece=begins.fill_null(False).cum_sum())
    )
    addressed = rows.drop_nulls("icao24").select("piece", "icao24").unique()
    links = [
        addressed.select("piece", other=pl.col("piece").min().over("icao24")),
        *(
            _encounters(rows, name).filter("meet").select("piece", "other")
            for name in ("key", "registration", "callsign")
        ),
    ]
    ends = pl.concat(links).to_numpy().T
    graph = coo_array((np.ones(ends.shape[1]), tuple(ends)), shape=(rows["piece"][-1] + 1,) * 2)
    aircraft = pl.Series(connected_components(graph, directed=False)[1]).cast(pl.String)
    return aircraft.gather(rows.sort("index")["piece"])


def _encounters(rows: pl.DataFrame, name: str) -> pl.DataFrame:
    """Pairs of pieces under one name whose rows alternate; they meet if those are within reach."""
    rows = rows.drop_nulls([name, *WHEN_AND_WHERE]).sort(name, "timestamp")
    place = unit_vectors(rows["latitude"].to_numpy(), rows["longitude"].to_numpy())
    km = pl.Series(km_between(place, np.roll(place, 1, axis=0)))
    piece, address = pl.col("piece"), pl.col("icao24")
    longest_s = pl.when(pl.col(name) == "").then(NAMELESS_GAP_S).otherwise(NAMED_GAP_S)
    return (
        rows.with_columns(
            piece=pl.min_horizontal(piece, piece.shift()),
            other=pl.max_horizontal(piece, piece.shift()),
            near=FASTEST_KM_S * (_seconds() + CLOCKS_DIFFER_S) > km,
        )
        .filter(
            pl.col(name) == pl.col(name).shift(),
            address.is_null() | address.shift().is_null(),
            _seconds() <= longest_s,
            piece != pl.col("other"),
        )
        .group_by("piece", "other")
        .agg(pl.len(), meet=pl.col("near").mean() > 0.5)
    )


def _seconds() -> pl.Expr:
    return pl.col("timestamp").diff().dt.total_seconds()


def _named(batch: pl.DataFrame) -> pl.DataFrame:
    """Rows sorted by aircraft and time, each under the name of the nearest flight."""
    sifted = sift(batch)
    fixes = sifted.airborne
    begins = np.diff(sifted.track, prepend=-1) != 0
    first, last = (fixes.row[end] for end in fixes.bounds)
    # Between two flights, the rows before the longest pause are the first one's taxiing.
    pause_s = batch.select(_seconds().fill_null(0)).to_series().to_numpy()
    for landing, take_off in zip(last[:-1], first[1:], strict=True):
        if sifted.track[landing] == sifted.track[take_off]:
            begins[landing + 1 + pause_s[landing + 1 : take_off + 1].argmax()] = True
    starts, sizes = runs(begins)
    flight = np.repeat(np.arange(len(starts)), sizes)
    starts[flight[first]] = first
    names = batch.select("timestamp", "source", *NAMES)[starts].with_columns(
        batch[name].gather(starts).scatter(flight[first], commonest(batch[name], fixes))
        for name in NAMES
    )
    stems = pl.Series(
        [PurePath(source or "flight").name.split(".")[0] for source in names["source"]]
    )
    aircraft = pl.coalesce(
        "icao24", "registration", pl.when(pl.col("callsign").is_null()).then(stems)
    )
    stamp = pl.col("timestamp").dt.strftime(STAMP)
    ids = names.select(pl.concat_str("callsign", aircraft, stamp, separator="_", ignore_nulls=True))
    return batch.with_columns(flight_id=ids.to_series().gather(flight))
