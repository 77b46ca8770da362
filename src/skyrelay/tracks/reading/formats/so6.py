"""EUROCONTROL's so6: a segment a line, in arc minutes and flight levels, without a header."""

import re

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format

FIELDS = (
    *("segment", "origin", "destination", "typecode", "time_0", "time_1", "level_0", "level_1"),
    *("status", "callsign", "date_0", "date_1", "lat_0", "lon_0", "lat_1", "lon_1", "flight_id"),
    *("sequence", "length", "parity"),
)
LINE = re.compile(r"(\S+ +){4}(\d{1,6} +){2}(\S+ +){4}(\d{5,6} +){2}(-?[\d.]+ +){4}\S")
LABELS = ("flight_id", "origin", "destination", "typecode", "callsign")


def recognises(document: Document) -> bool:
    return any(map(LINE.match, document.text[:2000].replace("\t", " ").splitlines()))


def read(document: Document) -> pl.DataFrame:
    lines = pl.Series(document.text.splitlines()).str.extract_all(r"\S+")
    broken = ~lines.list.len().is_in([0, len(FIELDS)])
    if broken.any():
        raise InputError(
            f"line {broken.arg_true()[0] + 1} does not have the {len(FIELDS)} fields of so6: the "
            "file is truncated or was edited. Fetch it again, or delete that line."
        )
    fields = lines.filter(lines.list.len() > 0).list.to_struct(fields=FIELDS).struct.unnest()
    start, end = _point(0), _point(1)
    # Some segments cross midnight without their end date advancing.
    overnight = end["timestamp"] < start["timestamp"] - pl.duration(hours=12)
    end["timestamp"] += pl.duration(days=overnight.cast(pl.Int8))
    starts, ends = fields.select(*LABELS, **start), fields.select(*LABELS, **end)
    # A segment's end is usually the next one's start.
    return pl.concat(
        [starts, ends.join(starts, on=starts.columns, how="anti", maintain_order="left")]
    )


def _point(end: int) -> dict[str, pl.Expr]:
    moment = pl.col(f"date_{end}").str.zfill(6) + pl.col(f"time_{end}").str.zfill(6)
    return {
        "timestamp": moment.str.to_datetime("%y%m%d%H%M%S", time_zone="UTC", strict=False),
        "latitude": pl.col(f"lat_{end}").cast(pl.Float64, strict=False) / 60,
        "longitude": pl.col(f"lon_{end}").cast(pl.Float64, strict=False) / 60,
        "flight_level": pl.col(f"level_{end}"),
    }


FORMAT = Format("EUROCONTROL so6", recognises, read)
