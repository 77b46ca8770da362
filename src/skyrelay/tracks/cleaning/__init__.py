"""From rows as recorded to the airborne points that can be trusted; none is moved or made up."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from skyrelay.threads import in_turn
from skyrelay.tracks.airports import airport_number
from skyrelay.tracks.cleaning.fixes import Indices
from skyrelay.tracks.cleaning.flights import as_flights
from skyrelay.tracks.cleaning.sifting import Sifted, Verdict, sift
from skyrelay.tracks.shelf import Shelf
from skyrelay.tracks.table import (
    COLUMNS,
    EVIDENCE,
    LABELS,
    POSITION,
    distinct,
    in_order,
    run_starts,
    with_blanks,
)

BATCH_ROWS = 100_000  # keeps the working arrays small, however large the table


@dataclass(frozen=True)
class Cleaned[Points: (pl.DataFrame, Shelf)]:
    points: Points  # sorted by flight_id and timestamp
    dropped: dict[str, int]  # rows, by reason
    rejected: dict[str, str]  # why nothing is left of an id
    unknown_airports: list[str]  # codes in the records that were ignored

    def with_points(self, points: pl.DataFrame) -> Cleaned[pl.DataFrame]:
        return Cleaned(points, self.dropped, self.rejected, self.unknown_airports)


def clean(records: pl.DataFrame) -> Cleaned[pl.DataFrame]:
    """Clean each id on its own rows alone. Cleaning the result again changes nothing."""
    parts = in_batches(_clean_batch, records)
    return _joined(_sorted(pl.concat(part.points for part in parts))[0], parts)


def clean_many(batches: Iterable[pl.DataFrame]) -> Cleaned[Shelf]:
    """The same for any amount of records, which come some whole tracks at a time."""
    shelf, accounts = Shelf(), []
    for part in map(clean, batches):
        shelf.add(part.points)
        accounts.append(part.with_points(pl.DataFrame()))
    return _joined(shelf, accounts)


def in_batches[Result](
    work: Callable[[pl.DataFrame], Result], records: pl.DataFrame
) -> list[Result]:
    """Apply `work` to whole tracks at a time, in order of id and time, on several threads."""
    core = {name: COLUMNS[name] for name in ("flight_id", "timestamp", *POSITION)}
    records, starts = _sorted(records.cast(pl.Schema(core)))
    cuts = [0, *starts[1:][np.diff(starts // BATCH_ROWS) > 0], records.height]
    needed = (*LABELS, *EVIDENCE, "track_id", "landed")
    batches = [records[start:stop] for start, stop in pairwise(cuts)]
    return list(in_turn(lambda batch: work(with_blanks(batch, *needed)), batches))


def _joined[Points: (pl.DataFrame, Shelf)](
    points: Points, parts: list[Cleaned[pl.DataFrame]]
) -> Cleaned[Points]:
    dropped = sum((Counter(part.dropped) for part in parts), Counter())
    return Cleaned(
        points,
        dict(dropped.most_common()),
        {name: reason for part in parts for name, reason in part.rejected.items()},
        sorted({code for part in parts for code in part.unknown_airports}),
    )


def _clean_batch(batch: pl.DataFrame) -> Cleaned[pl.DataFrame]:
    sifted = sift(batch)
    counts = np.bincount(sifted.verdict, minlength=len(Verdict))
    return Cleaned(
        in_order(as_flights(batch.drop(EVIDENCE), sifted)),
        {verdict.reason: int(counts[verdict]) for verdict in Verdict if verdict != Verdict.KEPT},
        _rejections(batch, sifted),
        _unknown_airports(batch),
    )


def _sorted(table: pl.DataFrame) -> tuple[pl.DataFrame, Indices]:
    """The table in order of id and time, which it usually has already, and where each id starts."""
    starts = run_starts(table["flight_id"])
    onward = np.diff(table["timestamp"].to_physical().to_numpy(), prepend=0) >= 0
    onward[starts] = True
    if onward.all() and table["flight_id"][starts].is_sorted():
        return table, starts
    table = table.sort("flight_id", "timestamp", maintain_order=True)
    return table, run_starts(table["flight_id"])


def _unknown_airports(records: pl.DataFrame) -> list[str]:
    codes = {*distinct(records["origin"]), *distinct(records["destination"])}
    return sorted(code for code in codes if airport_number(code) is None)


def _rejections(batch: pl.DataFrame, sifted: Sifted) -> dict[str, str]:
    """For each track that lost every row, the reason that took most."""
    starts = np.flatnonzero(np.diff(sifted.track, prepend=-1))
    stops = np.r_[starts[1:], batch.height]
    lost = ~np.isin(starts, sifted.track[sifted.airborne.row[sifted.airborne.first]])
    reasons = {}
    for start, stop in zip(starts[lost], stops[: len(starts)][lost], strict=True):
        reason = Verdict(int(np.bincount(sifted.verdict[start:stop]).argmax())).reason
        reasons[batch["flight_id"][int(start)]] = f"no two points in the air: {reason}"
    return reasons
