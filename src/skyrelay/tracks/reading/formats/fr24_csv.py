"""Flightradar24's CSV download: feet and knots, and one `lat,lon` field."""

import polars as pl

from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format


def recognises(document: Document) -> bool:
    return document.has_columns("UTC", "Position", "Altitude")


def read(document: Document) -> pl.DataFrame:
    return document.renamed({"Altitude": "altitude (ft)", "Speed": "groundspeed (kt)"})


FORMAT = Format("Flightradar24 CSV", recognises, read)
