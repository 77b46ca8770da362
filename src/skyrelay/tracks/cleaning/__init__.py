"""From rows as recorded to the airborne points that can be trusted; none is moved or made up."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from skyrelay.tracks.airports import airport_number
from skyrelay.tracks.cleaning.flights import as_flights
from skyrelay.tracks.cleaning.sifting import Sifted, Verdict, sift
from skyrelay.tracks.table import (
    COLUMNS,
    EVIDENCE,
    LABELS,
    POSITION,
    distinct,
    in_order,
    with_blanks,
)

BATCH_ROWS = 250_000  # keeps the working arrays small, however large the table


@dataclass(frozen=True)
class Cleaned:
    points: pl.DataFrame  # sorted by flight_id and timestamp
    dropped: dict[str, int]  # rows, by reason
    rejected: dict[str, str]  # why nothing is left of an id
    unknown_airports: list[str]  # codes in the records that were ignored


def clean(records: pl.DataFrame) -> Cleaned:
    """Clean each id on its own rows alone. Cleaning the result again changes nothing."""
    parts, dropped, rejected = [], Counter[str](), dict[str, str]()
    for batch in batches(records):
        sifted = sift(batch)
        parts.append(as_flights(batch.drop(EVIDENCE), sifted))
        counts = np.bincount(sifted.verdict, minlength=len(Verdict))
        dropped.update({v.reason: int(counts[v]) for v in Verdict if v != Verdict.KEPT})
        rejected |= _rejections(batch, sifted)
    points = in_order(_sorted(pl.concat(parts)))
    return Cleaned(points, dict((+dropped).most_common()), rejected, _unknown_airports(records))


def batches(records: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Whole tracks at a time, in order of id and time, with every column that cleaning uses."""
    core = {name: COLUMNS[name] for name in ("flight_id", "timestamp", *POSITION)}
    records = _sorted(records.cast(pl.Schema(core)))
    track_ends = records["flight_id"].rle().struct.field("len").cum_sum().to_numpy()
    start = 0
    for end in (*track_ends[:-1][np.diff(track_ends // BATCH_ROWS) > 0], records.height):
        yield with_blanks(records[start:end], *LABELS, *EVIDENCE, "track_id", "landed")
        start = end


def _sorted(table: pl.DataFrame) -> pl.DataFrame:
    flight, time = pl.col("flight_id"), pl.col("timestamp")
    follows = (flight > flight.shift()) | ((flight == flight.shift()) & (time >= time.shift()))
    if table.select(follows.slice(1).fill_null(False).all()).item():
        return table
    return table.sort("flight_id", "timestamp", maintain_order=True)


def _unknown_airports(records: pl.DataFrame) -> list[str]:
    columns = (records[name] for name in ("origin", "destination") if name in records)
    codes = {code for column in columns for code in distinct(column)}
    return sorted(code for code in codes if airport_number(code) is None)


def _rejections(batch: pl.DataFrame, sifted: Sifted) -> dict[str, str]:
    """For each track that lost every row, the reason that took most."""
    starts = np.flatnonzero(np.diff(sifted.track, prepend=-1))
    reasons = {}
    for start, verdicts in zip(starts, np.split(sifted.verdict, starts[1:]), strict=False):
        if verdicts.all():
            reason = Verdict(int(np.bincount(verdicts).argmax())).reason
            reasons[batch["flight_id"][int(start)]] = f"no two points in the air: {reason}"
    return reasons
