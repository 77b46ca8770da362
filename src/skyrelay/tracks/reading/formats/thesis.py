"""Lappa (2024)'s CSV, in feet. Its `dlon`, `dlat` and `dalt` look ahead and are not read."""

import polars as pl

from skyrelay.tracks.reading.document import Document
from skyrelay.tracks.reading.formats import Format


def recognises(document: Document) -> bool:
    return document.has_columns("trajectory_ID", "temp_iso")


def read(document: Document) -> pl.DataFrame:
    names = {"altitude": "altitude (ft)", "temp_iso": "temperature", "model_id": "typecode"}
    return document.renamed(names)


FORMAT = Format("Lappa's CSV", recognises, read)
