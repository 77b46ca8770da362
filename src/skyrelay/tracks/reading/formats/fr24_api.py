"""Flightradar24's API tracks saved as a table: feet and knots, although no heading says so."""

import polars as pl

from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format

HEADINGS = {
    "alt": "altitude (ft)",
    "gspeed": "groundspeed (kt)",
    "vspeed": "vertical_rate (ft/min)",
}


def recognises(document: Document) -> bool:
    return document.has_columns("lat", "lon", "alt", "gspeed")


def read(document: Document) -> pl.DataFrame:
    return document.renamed(HEADINGS)


FORMAT = Format("Flightradar24 API track", recognises, read)
