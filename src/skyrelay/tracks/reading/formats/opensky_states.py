"""OpenSky state vectors, from its data sets or Trino: metres, and the last known position."""

import polars as pl

from skyrelay.tracks.reading.cells import to_numbers
from skyrelay.tracks.reading.clocks import to_times
from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format

HEADINGS = {
    "time": "timestamp",
    "baroaltitude": "altitude (m)",
    "velocity": "groundspeed (m/s)",
    "vertrate": "vertical_rate (m/s)",
    "lastposupdate": "lastposupdate",
}


def recognises(document: Document) -> bool:
    return document.has_columns("time", "icao24", "lat", "lon", "baroaltitude")


def read(document: Document) -> pl.DataFrame:
    table = document.renamed(HEADINGS)
    if "lastposupdate" not in table:
        return table
    # Rows go on for five minutes after the last contact.
    now_s = to_times(table["timestamp"], None, document.options).dt.epoch("ms") / 1000
    return table.with_columns(position_age_s=now_s - to_numbers(table["lastposupdate"]))


FORMAT = Format("OpenSky state vectors", recognises, read)
