"""A readsb or tar1090 trace: one airframe's day, in feet and knots (readsb's README-json.md).

Its new-leg flag is not used: it is readsb's guess from the same stops and silences that cleaning
looks at, and those also work across files.
"""

import polars as pl

from skyrelay.tracks.reading.cells import to_numbers
from skyrelay.tracks.reading.clocks import to_times
from skyrelay.tracks.reading.document import Document, dig, labelled, tabulate
from skyrelay.tracks.reading.formats import Format

GEOMETRIC_ALTITUDE = 8


def recognises(document: Document) -> bool:
    return isinstance(dig(document.json, "trace"), list) and "timestamp" in document.json


def read(document: Document) -> pl.DataFrame:
    trace = document.json
    points = tabulate(
        trace["trace"],
        after_s=[0],
        latitude=[1],
        longitude=[2],
        altitude_ft=[3],
        groundspeed_kt=[4],
        track=[5],
        flags=[6],
        vertical_rate_fpm=[7],
        callsign=[8, "flight"],
    )
    start_s = (
        to_times(pl.Series([str(trace["timestamp"])]), "utc", document.options).dt.epoch() / 1e6
    )
    # Among pressure altitudes, a geometric one is off by up to 2,000 ft.
    geometric = to_numbers(points["flags"]).cast(pl.Int64, strict=False) & GEOMETRIC_ALTITUDE > 0
    if 2 * geometric.sum() < len(geometric):
        odd = geometric.fill_null(False) & (points["altitude_ft"] != "ground")
        points = points.with_columns(pl.when(~odd).then("altitude_ft"))
    points = points.with_columns(timestamp=start_s + to_numbers(points["after_s"]))
    return labelled(
        points, icao24=trace.get("icao"), registration=trace.get("r"), typecode=trace.get("t")
    )


FORMAT = Format("readsb trace", recognises, read)
