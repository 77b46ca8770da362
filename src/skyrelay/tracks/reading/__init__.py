"""Reading flights from the files and frames that people have."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from typing import Any

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.cleaning import clean, clean_many
from skyrelay.tracks.reading.document import Document, NotTracksError
from skyrelay.tracks.reading.files import find_files, unpack
from skyrelay.tracks.reading.formats import Format, recognise
from skyrelay.tracks.reading.identity import with_ids, without_clashes
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.reading.standard import standardise
from skyrelay.tracks.shelf import Shelf
from skyrelay.tracks.table import in_order


@dataclass(frozen=True)
class Part:
    """What one file gave."""

    name: str
    format: str
    rows: int


@dataclass(frozen=True)
class Reading:
    shelf: Shelf
    parts: list[Part]
    skipped: list[str]  # a message for each file, in a folder or archive, that holds no tracks

    def whole(self) -> pl.DataFrame:
        return in_order(without_clashes(self.shelf.whole()))

    def batches(self) -> Iterator[pl.DataFrame]:
        """The same records, some whole tracks at a time."""
        return (in_order(without_clashes(batch)) for batch in self.shelf.batches())


def read_flights(sources: Any, **options: Any) -> pl.DataFrame:
    """The cleaned flights in files, folders, globs or frames, as one flight table.

    `sources` is a path, a polars, pandas or traffic object, or a list of these. The options are
    `altitude_unit`, `date_order`, `timezone` and `columns`, for tables that leave them open.
    """
    return clean(read_records(sources, **options)).points


def read_many(sources: Any) -> Shelf:
    """The same for any amount of flights. A shelf is taken to be clean already."""
    return sources if isinstance(sources, Shelf) else clean_many(_read(sources).batches()).points


def read_records(sources: Any, **options: Any) -> pl.DataFrame:
    """Rows as recorded, uncleaned, in the flight table's columns and units and with ids."""
    return _read(sources, **options).whole()


def _read(sources: Any, **options: Any) -> Reading:
    reading = read(sources, Options(**options))
    for message in reading.skipped:
        warnings.warn(f"Skipped {message}", stacklevel=3)
    return reading


def read(sources: Any, options: Options) -> Reading:
    """The records, with an account of where they came from."""
    skipped: list[str] = []
    rows: Counter[tuple[str, str]] = Counter()

    def tables() -> Iterator[pl.DataFrame]:
        for form, name, table in _tables(sources, options, skipped):
            rows[name, form.name] += table.height
            yield table

    shelf = with_ids(tables())
    if not rows:
        raise InputError(skipped[0] if skipped else f"{sources}: no files to read. Check the path.")
    return Reading(shelf, [Part(*source, count) for source, count in rows.items()], skipped)


def _tables(
    sources: Any, options: Options, skipped: list[str]
) -> Iterator[tuple[Format, str, pl.DataFrame]]:
    """Records with their format and file name. Files without tracks are noted in `skipped`."""
    waiting: dict[Format, dict[str, list[pl.DataFrame]]] = defaultdict(lambda: defaultdict(list))
    for file, named in documents(sources, options):
        try:
            with blaming(file.name):
                sample = file.sample()
                form = recognise(sample or file)
                evidence = form.read(sample) if sample else None
                for piece in file.pieces():
                    if form.join:
                        waiting[form][file.name].append(form.read(piece))
                    else:
                        yield form, file.name, _records(form.read(piece), piece, evidence)
        except NotTracksError as problem:
            if named:
                raise
            skipped.append(str(problem))

    for form, pieces in waiting.items():
        assert form.join
        joined, left_out = form.join({name: pl.concat(each) for name, each in pieces.items()})
        skipped += left_out
        for name, table in joined.items():
            with blaming(name):
                yield form, name, _records(table, Document(name, table, options))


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


def _records(
    table: pl.DataFrame, document: Document, sample: pl.DataFrame | None = None
) -> pl.DataFrame:
    records = standardise(table, document.options, sample)
    # Other programs' `source` columns name receivers; only our own tables already name the file.
    if "source" in records and ("track_id" in records or not isinstance(document.content, bytes)):
        return records
    return records.with_columns(source=pl.lit(document.name))


@contextmanager
def blaming(name: str) -> Generator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except InputError as problem:
        raise type(problem)(f"{name}: {problem}") from None
