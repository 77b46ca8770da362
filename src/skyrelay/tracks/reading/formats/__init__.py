"""File formats. Each module here defines a `FORMAT`, and is found by itself.

A format only has to lay a file out as a table whose headings say what the columns are and which
units they have, such as `altitude (m)`. Reading the cells and checking them is done for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

import polars as pl

from skyrelay.tracks.reading.document import Document, NotTracksError
from skyrelay.tracks.reading.headings import recognise as recognise_headings

Tables = dict[str, pl.DataFrame]  # by file name


@dataclass(frozen=True)
class Format:
    name: str
    recognises: Callable[[Document], bool]
    read: Callable[[Document], pl.DataFrame]
    # For flights that are spread over several files: takes what `read` gave for each, and returns
    # the tables of points, and a message for each file that it leaves out.
    join: Callable[[Tables], tuple[Tables, list[str]]] | None = None


def _has_track_headings(document: Document) -> bool:
    found = recognise_headings(document.table.columns, document.options)
    return bool(found.keys() & {"latitude", "longitude", "position", "altitude"})


ANY_TABLE = Format("table", _has_track_headings, lambda document: document.table)


@cache
def formats() -> tuple[Format, ...]:
    """Every format, with the catch-all last."""
    modules = (import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__))
    return (*(module.FORMAT for module in modules), ANY_TABLE)


def recognise(document: Document) -> Format:
    """The format of a document, by its content."""
    for form in formats():
        if form.recognises(document):
            return form
    if isinstance(document.content, bytes) and not document.content.strip():
        raise NotTracksError("the file is empty. Export or fetch it again.")
    if (
        isinstance(document.content, bytes)
        and b"\0\0" in document.content[:1000]
        and not document.table.width
    ):
        raise NotTracksError(
            "it is binary data of a kind that cannot be read. Save it as CSV, xlsx or Parquet."
        )
    raise NotTracksError(
        "no track was found in it. A table needs columns for timestamp, latitude, longitude and "
        "altitude; name others with --column, as in --column latitude=NAME."
    )
