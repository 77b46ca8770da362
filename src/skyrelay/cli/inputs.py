"""What every command does with its files: find them, read them, say so, and spare them."""

import inspect
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skyrelay.cli.console import notes
from skyrelay.problems import InputError

if TYPE_CHECKING:
    import polars as pl

    from skyrelay.tracks.cleaning import Cleaned
    from skyrelay.tracks.plans import Plans
    from skyrelay.tracks.reading import Reading
    from skyrelay.tracks.shelf import Shelf

Files = Annotated[
    list[str],
    typer.Argument(metavar="FILES...", description="Track files, folders or globs, as they are."),
]

MOST_NAMED = 10


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, description=text, rich_help_panel="Reading tables")


@dataclass(frozen=True)
class Reader:
    """Reads files with the options that the user gave, and reports on stderr."""

    altitude_unit: Annotated[
        str | None, _option("--altitude-unit", "ft|m|fl|km", "Where a table does not say.")
    ] = None
    date_order: Annotated[
        str | None, _option("--date-order", "day-first|month-first", "For dates like 01/02/2024.")
    ] = None
    timezone: Annotated[
        str | None, _option("--timezone", "ZONE", "Of times without one; UTC by default.")
    ] = None
    column: Annotated[
        list[str] | None, _option("--column", "OURS=YOURS", "Name a column, as in altitude=Hoehe.")
    ] = None

    def flights(self, files: Sequence[str | Path]) -> Shelf:
        """Read and clean the files, and say what was read and dropped."""
        reading = self.read(files)
        notes.print(describe_reading(reading))
        result = cleaned(reading)
        notes.print(describe_cleaning(result))
        if not len(result.points):
            names = ", ".join(map(str, files))
            raise InputError(f"{names}: no flight is left. Give tracks of aircraft in the air.")
        return result.points

    def records(self, files: Sequence[str | Path]) -> pl.DataFrame:
        """The rows as recorded; says what was read."""
        reading = self.read(files)
        notes.print(describe_reading(reading))
        return reading.whole()

    def plans(self, files: Sequence[str | Path] | None) -> Plans | None:
        """The filed plans in these files, if any are given."""
        if not files:
            return None
        from skyrelay.tracks.plans import read_plans

        return read_plans(list(files), date_order=self.date_order, timezone=self.timezone)

    def read(self, files: Sequence[str | Path]) -> Reading:
        """Read the files, naming any that is passed over."""
        from skyrelay.tracks.reading import read
        from skyrelay.tracks.reading.options import Options

        pairs = [pair.partition("=") for pair in self.column or ()]
        if not all(theirs for _, _, theirs in pairs):
            raise InputError("--column needs both names, as in --column altitude=Hoehe.")
        columns = {ours.strip(): theirs for ours, _, theirs in pairs}
        options = Options(self.altitude_unit, self.date_order, self.timezone, columns)
        with notes.status("Reading"):
            reading = read(list(files), options)
        for message in reading.skipped:
            notes.print(f"Skipped {message}")
        return reading


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reading options, which reach it as its parameter `reader: Reader`."""
    signature = inspect.signature(command)
    options = inspect.signature(Reader).parameters

    @wraps(command)
    def with_reader(**arguments: Any) -> None:
        reader = Reader(**{name: arguments.pop(name) for name in options})
        command(**arguments, reader=reader)

    own = [parameter for name, parameter in signature.parameters.items() if name != "reader"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *options.values())]
    with_reader.__signature__ = signature.replace(parameters=parameters)  # ty: ignore
    with_reader.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_reader


def cleaned(reading: Reading) -> Cleaned[Shelf]:
    from skyrelay.tracks.cleaning import clean_many

    with notes.status("Cleaning"):
        return clean_many(reading.batches())


def describe_reading(reading: Reading) -> str:
    """A line for each format: how many rows came from which files."""
    lines = []
    for form in Counter(part.format for part in reading.parts):
        parts = [part for part in reading.parts if part.format == form]
        files = parts[0].name if len(parts) == 1 else f"{len(parts):,} files"
        lines.append(
            f"Read {_count(sum(part.rows for part in parts), 'row')} from {files} ({form})"
        )
    return "\n".join(lines)


def describe_cleaning(result: Cleaned[Shelf]) -> str:
    """What was kept, and what was dropped by reason."""
    flights = result.points.count()
    lines = [f"Kept {_count(len(result.points), 'point')} of {_count(flights, 'flight')}"]
    lines += [f"  dropped {rows:>9,}  {reason}" for reason, rows in result.dropped.items()]
    if result.rejected:
        reasons = [f"{name} ({reason})" for name, reason in result.rejected.items()]
        lines.append(f"Nothing is left of {_count(len(reasons), 'track')}: {_some(reasons)}")
    if result.unknown_airports:
        codes = _some(result.unknown_airports)
        lines.append(f"Unknown airport codes were ignored: {codes}. Use ICAO or IATA codes.")
    return "\n".join(lines)


def check_table_output(out: Path, inputs: Iterable[str | Path]) -> None:
    """`check_output`, for a path that `write_table` will be given."""
    from skyrelay.tracks.export import check_suffix

    check_suffix(out)
    check_output(out, inputs)


def check_page_output(out: Path, inputs: Iterable[str | Path]) -> None:
    """`check_output`, for a report."""
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report is a web page. End its name in .html.")
    check_output(out, inputs)


def check_output(out: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work is done, an output that cannot be written or is also an input."""
    from skyrelay.tracks.reading.files import find_files

    if out.is_dir():
        raise InputError(f"{out}: this is a folder. Give the name of a file to write.")
    folder = next(parent for parent in out.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{out}: cannot write in {folder}. Choose another folder.")
    if out.exists() and any(map(out.samefile, find_files(inputs))):
        raise InputError(f"{out}: this is also an input, and would be lost. Choose another name.")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _some(names: list[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return ", ".join(names[:MOST_NAMED]) + more
