"""Reading flights from the files and frames that people have."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.reading.document import Document, NotTracksError
from skyrelay.tracks.reading.files import find_files, unpack
from skyrelay.tracks.reading.formats import Format, recognise
from skyrelay.tracks.reading.identity import with_ids
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.reading.standard import standardise
from skyrelay.tracks.table import in_order


@dataclass(frozen=True)
class Part:
    """What one file gave."""

    name: str
    format: str
    rows: int


@dataclass(frozen=True)
class Reading:
    records: pl.DataFrame
    parts: list[Part]
    skipped: list[str]  # a message for each file, in a folder or archive, that holds no tracks


def read_flights(sources: Any, **options: Any) -> pl.DataFrame:
    """The cleaned flights in files, folders, globs or frames, as one flight table.

    `sources` is a path, a polars, pandas or traffic object, or a list of these. The options are
    `altitude_unit`, `date_order`, `timezone` and `columns`, for tables that leave them open.
    """
    return clean(read_records(sources, **options)).points


def read_records(sources: Any, **options: Any) -> pl.DataFrame:
    """Rows as recorded, uncleaned, in the flight table's columns and units and with ids."""
    reading = read(sources, Options(**options))
    for message in reading.skipped:
        warnings.warn(f"Skipped {message}", stacklevel=2)
    return reading.records


def read(sources: Any, options: Options) -> Reading:
    """The records, with an account of where they came from."""
    tables: dict[Format, dict[str, pl.DataFrame]] = defaultdict(dict)
    skipped = []
    for document, named in documents(sources, options):
        try:
            with blaming(document.name):
                form = recognise(document)
                table = form.read(document)
                # What needs no other file is standardised at once, so that its text can be freed.
                tables[form][document.name] = table if form.join else _records(table, document)
        except NotTracksError as problem:
            if named:
                raise
            skipped.append(str(problem))

    parts, records = [], []
    for form, by_name in tables.items():
        joined, left_out = form.join(by_name) if form.join else (by_name, [])
        skipped += left_out
        for name, table in joined.items():
            with blaming(name):
                rows = _records(table, Document(name, table, options)) if form.join else table
            records.append(rows)
            parts.append(Part(name, form.name, rows.height))
    if not records:
        raise InputError(skipped[0] if skipped else f"{sources}: no files to read. Check the path.")
    return Reading(in_order(with_ids(pl.concat(records, how="diagonal"))), parts, skipped)


def documents(sources: Any, options: Options) -> Iterator[tuple[Document, bool]]:
    """Each file or frame, and whether it was asked for by name."""
    sources = sources if isinstance(sources, list | tuple | set | Iterator) else [sources]
    paths = []
    for number, source in enumerate(sources, 1):
        if isinstance(source, str | PathLike):
            paths.append(source)
        else:
            yield Document(f"table {number}", _frame(source), options), True
    for path, named in find_files(paths).items():
        for name, content in unpack(path):
            yield Document(name, content, options), named and name == str(path)


def _frame(source: Any) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source.lazy().collect()
    # traffic's Flight and Traffic keep a pandas frame in `data`.
    frame = source if hasattr(source, "iloc") else getattr(source, "data", source)
    if not hasattr(frame, "iloc"):
        raise InputError(
            f"Cannot read flights from a {type(source).__name__}: give paths, or a polars, "
            "pandas or traffic object."
        )
    frame = frame.reset_index(drop=set(frame.index.names) <= {None, *frame.columns})
    mixed = dict.fromkeys(frame.select_dtypes(["object", "category"]).columns, "string")
    return pl.from_pandas(frame.astype(mixed))


def _records(table: pl.DataFrame, document: Document) -> pl.DataFrame:
    records = standardise(table, document.options)
    # Other programs' `source` columns name receivers; only our own tables already name the file.
    if "source" in records and ("track_id" in records or not isinstance(document.content, bytes)):
        return records
    return records.with_columns(source=pl.lit(document.name))


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except InputError as problem:
        raise type(problem)(f"{name}: {problem}") from None
