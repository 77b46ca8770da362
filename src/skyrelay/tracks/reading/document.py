"""One file's content, parsed on demand as whatever a format asks for."""

import json
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from pathlib import PurePath
from typing import Any, Self
from xml.etree.ElementTree import Element, ParseError

import polars as pl
from defusedxml import DefusedXmlException, ElementTree

from skyrelay.problems import InputError
from skyrelay.text import decoded
from skyrelay.tracks import shelf
from skyrelay.tracks.reading.delimited import read_delimited
from skyrelay.tracks.reading.headings import plain
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.reading.physics import sample_blocks

MOST_ROWS_PER_BYTE = 100  # Parquet packs a row of real tracks into 5 bytes or more


class NotTracksError(InputError):
    """A file that holds no flown tracks, as folders and archives often have beside them."""


@dataclass
class Document:
    name: str
    content: bytes | pl.DataFrame
    options: Options
    rows: Sequence[slice] = (slice(None),)  # of a Parquet file

    def pieces(self) -> Iterator[Self]:
        """A large Parquet file a batch of rows at a time; anything else whole."""
        count = self._row_count
        pieces = count // shelf.BATCH_ROWS + 1
        if pieces == 1:
            yield self
            return
        for start, stop in pairwise(count * number // pieces for number in range(pieces + 1)):
            yield replace(self, rows=[slice(start, stop)])

    def sample(self) -> Self | None:
        """Of a file that is read in pieces, rows from all over it."""
        large = self._row_count >= shelf.BATCH_ROWS
        return replace(self, rows=sample_blocks(self._row_count)) if large else None

    @cached_property
    def _row_count(self) -> int:
        return 0 if self._parquet is None else _parquet_rows(self._parquet)

    @property
    def _parquet(self) -> bytes | None:
        content = self.content
        return content if isinstance(content, bytes) and content.startswith(b"PAR1") else None

    @property
    def file_name(self) -> str:
        return PurePath(self.name).name

    @cached_property
    def text(self) -> str:
        """The content as text; empty if it is a frame, Parquet or other binary data."""
        if not isinstance(self.content, bytes) or self._parquet:
            return ""
        return decoded(self.content).lstrip()

    @cached_property
    def json(self) -> Any:
        """The JSON value, or a list of them for JSON lines; None for anything else."""
        if not self.text.startswith(("{", "[")):
            return None
        try:
            first, end = json.JSONDecoder().raw_decode(self.text)
            more = [json.loads(line) for line in self.text[end:].split("\n") if line.strip()]
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"the JSON is truncated or malformed ({error}). Correct it or fetch it again."
            ) from None
        return [first, *more] if more else first

    @cached_property
    def xml(self) -> Element | None:
        """The root element, with namespaces taken off the tags; None for anything but XML."""
        if not self.text.startswith("<"):
            return None
        try:
            root = ElementTree.fromstring(self.text)
        except DefusedXmlException:
            raise InputError(
                "the XML declares entities, which are unsafe to expand. Remove its DOCTYPE."
            ) from None
        except ParseError as error:
            raise InputError(
                f"the XML is truncated or malformed ({error}). Correct it or fetch it again."
            ) from None
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
        return root

    @cached_property
    def table(self) -> pl.DataFrame:
        """The content as a table under its own headings; without columns if it is not one."""
        if isinstance(self.content, pl.DataFrame):
            return self.content
        if self._parquet:
            _parquet_rows(self._parquet)
            with _undamaged():
                return pl.concat(pl.scan_parquet(self._parquet)[x].collect() for x in self.rows)
        if self.json is not None:
            return _json_table(self.json)
        return pl.DataFrame() if self.xml is not None else read_delimited(self.text, self.options)

    def has_columns(self, *names: str) -> bool:
        """Whether the table has all these headings, letter case and punctuation aside."""
        return {plain(name) for name in names} <= set(map(plain, self.table.columns))

    def renamed(self, names: dict[str, str]) -> pl.DataFrame:
        """The table with these headings, however they are spelt, replaced."""
        wanted = {plain(old): new for old, new in names.items()}
        found = {wanted[plain(old)]: old for old in self.table.columns if plain(old) in wanted}
        replaced = [new for new, old in found.items() if new not in found.values()]
        return self.table.drop(replaced, strict=False).rename({o: n for n, o in found.items()})


def dig(value: Any, *path: str | int) -> Any:
    """What lies at this path in parsed JSON; None where the path ends early."""
    for key in path:
        if value is None or isinstance(value, str):
            return None
        try:
            value = value[key]
        except LookupError, TypeError:
            return None
    return value


def tabulate(rows: list[Any], **paths: Iterable[str | int]) -> pl.DataFrame:
    """A column of text for each path into the rows of parsed JSON."""
    return pl.DataFrame(
        pl.Series(name, [dig(row, *path) for row in rows], pl.String, strict=False)
        for name, path in paths.items()
    )


def labelled(table: pl.DataFrame, **labels: Any) -> pl.DataFrame:
    """The table with a column of text for each value that holds for the whole file."""
    return table.with_columns(pl.lit(str(v)).alias(k) for k, v in labels.items() if v is not None)


def _json_table(value: Any) -> pl.DataFrame:
    """Records, or columns as pandas writes them by default."""
    if isinstance(value, dict) and all(isinstance(column, dict) for column in value.values()):
        index: dict[str, Any] = next(iter(value.values()), {})
        value = [{name: column.get(row) for name, column in value.items()} for row in index]
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        return pl.DataFrame()
    return pl.DataFrame(
        pl.Series(name, [row.get(name) for row in value], pl.String, strict=False)
        for name in dict.fromkeys(name for row in value for name in row)
    )


def _parquet_rows(content: bytes) -> int:
    """How many there are; refuses a file that would unpack out of all proportion."""
    with _undamaged():
        rows = pl.scan_parquet(content).select(pl.len()).collect().item()
    if rows > MOST_ROWS_PER_BYTE * len(content):
        raise InputError(
            f"its {len(content):,} bytes unpack to {rows:,} rows, which no recording does. "
            "If you trust it, save it as CSV."
        )
    return rows


@contextmanager
def _undamaged() -> Generator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"the Parquet file is truncated or damaged ({cause}). Fetch it again."
        ) from None
