"""Flightradar24's granular CSV: every message from every receiver, in feet and knots."""

import polars as pl

from skyrelay.tracks.reading.cells import tidy
from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format

HEADINGS = {
    "network_time": "timestamp",
    "latitude": "latitude",
    "no_position": "no_position",
    "altitude": "altitude (ft)",
    "speed": "groundspeed (kt)",
    "vspeed": "vertical_rate (ft/min)",
    "on_ground": "onground",
}


def recognises(document: Document) -> bool:
    return document.has_columns("network_time", "no_position", "latitude")


def read(document: Document) -> pl.DataFrame:
    table = document.renamed(HEADINGS)
    if "onground" in table:
        table = table.with_columns(tidy(table["onground"]) == "g")  # A in the air
    return table.with_columns(
        # The fraction of a second follows the zone: 07:41:03Z.515.
        pl.col("timestamp").cast(pl.String).str.replace(r"Z([.,]\d+)", "${1}Z"),
        pl.when(tidy(table["no_position"]).ne_missing("n")).then("latitude"),
    )


FORMAT = Format("Flightradar24 granular CSV", recognises, read)
