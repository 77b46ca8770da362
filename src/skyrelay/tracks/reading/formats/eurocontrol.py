"""EUROCONTROL's R&D archive: files of points, and files of flights that label them.

Filed points have the same columns as flown ones. They are known by the archive's file names, or by
starting at the filed off-block time; points that could be either are refused.
"""

from dataclasses import replace
from pathlib import PurePath

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading.cells import require_readable, to_numbers, to_text
from skyrelay.tracks.reading.clocks import REMEDY, to_times
from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format, Tables

LABELS = {
    "ADEP": "origin",
    "ADES": "destination",
    "AC Type": "typecode",
    "AC Registration": "registration",
}
TIMES = {
    "Time Over": "timestamp",
    "FILED OFF BLOCK TIME": "filed_start",
    "ACTUAL OFF BLOCK TIME": "actual_start",
}
HEADINGS = {"ECTRL ID": "flight_id", "Sequence Number": "sequence", **LABELS, **TIMES}


def recognises(document: Document) -> bool:
    return any(document.has_columns("ECTRL ID", other) for other in ("Time Over", "ADEP"))


def read(document: Document) -> pl.DataFrame:
    table = document.renamed(HEADINGS)
    for name in set(TIMES.values()) & set(table.columns):
        # The archive writes 01-03-2015 for 1 March; any other spelling is a spreadsheet's.
        own = table[name].cast(pl.String).head(100).str.contains(r"^\s*\d\d-\d\d-\d{4}").any()
        options = replace(document.options, timezone=None)
        times = to_times(
            table[name], None, replace(options, date_order="day-first") if own else options
        )
        require_readable(table[name], times, REMEDY)
        table = table.with_columns(times.alias(name))
    return table.with_columns(to_text(table["flight_id"]))


def join(tables: Tables) -> tuple[Tables, list[str]]:
    points = {name: table for name, table in tables.items() if "timestamp" in table}
    lists = [table for name, table in tables.items() if name not in points]
    if not points:
        remedy = "Give its Flight_Points_Actual file too."
        return {}, [f"{name}: it lists flights but has no points. {remedy}" for name in tables]
    nothing = pl.DataFrame(schema={"flight_id": pl.String})
    flights = pl.concat([nothing, *lists], how="diagonal_relaxed").unique("flight_id", keep="first")
    flown = {name: table for name, table in points.items() if not _filed(name, table, flights)}
    _check_agreement(flown)
    labels = flights.select(name for name in ("flight_id", *LABELS.values()) if name in flights)
    joined = {
        name: table.join(labels, on="flight_id", how="left", maintain_order="left")
        for name, table in flown.items()
    }
    remedy = "Give the Flight_Points_Actual file instead."
    filed = (name for name in points if name not in flown)
    return joined, [f"{name}: these are filed points, not flown ones. {remedy}" for name in filed]


def _filed(name: str, points: pl.DataFrame, flights: pl.DataFrame) -> bool:
    if "filed" in PurePath(name).name.lower():
        return True
    if not {"filed_start", "actual_start"} <= set(flights.columns):
        return False
    starts = points.group_by("flight_id").agg(pl.col("timestamp").min()).join(flights, "flight_id")
    matches = [(starts["timestamp"] == starts[n]).sum() for n in ("filed_start", "actual_start")]
    return matches[0] > matches[1]


def _check_agreement(flown: Tables) -> None:
    """Two files that put the same point of a flight at different times are not both flown."""
    numbered = [
        table.select("flight_id", "timestamp", to_numbers(table["sequence"]), file=pl.lit(name))
        for name, table in flown.items()
        if "sequence" in table
    ]
    if len(numbered) < 2:
        return
    versions = pl.concat(numbered).drop_nulls().unique(["flight_id", "sequence", "timestamp"])
    clash = versions.filter(pl.col("file").n_unique().over("flight_id", "sequence") > 1)
    if clash.height:
        raise InputError(
            f"{' and '.join(clash['file'].unique().sort())}: they give different points for flight "
            f"{clash['flight_id'].min()!s}, so one holds filed points. Give only the actual ones."
        )


FORMAT = Format("EUROCONTROL R&D archive", recognises, read, join)
