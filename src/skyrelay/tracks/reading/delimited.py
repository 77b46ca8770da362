"""Delimited text as a table of text cells. The header is the line with most names that we know."""

import csv
from io import StringIO
from itertools import product

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading.headings import REQUIRED, UNITS, plain, recognise
from skyrelay.tracks.reading.options import Options

SEPARATORS = ",;\t| "
HEAD_LINES, HEAD_CHARACTERS = 60, 100_000
UNIT_WORDS = {word for spellings in UNITS.values() for word in spellings}


def read_delimited(text: str, options: Options) -> pl.DataFrame:
    """The rows under the header; a table without columns if no line looks like a header."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    head = text[:HEAD_CHARACTERS].split("\n")[:HEAD_LINES]
    header = _find_header(head, options)
    if header is None:
        return pl.DataFrame()
    number, separator = header
    names = _cells(head[number], separator)
    below = _cells(head[number + 1], separator) if number + 1 < len(head) else []
    if _are_units(below):
        number += 1
        units = (*below, *[""] * len(names))
        names = [_with_unit(name, unit) for name, unit in zip(names, units, strict=False)]
    _check_ending(text, separator, len(names))
    if separator == " " or f'{separator} "' in text[:HEAD_CHARACTERS]:
        text = _unpadded(text, separator)
    return _rows(text, number + 1, separator, names)


def _cells(line: str, separator: str) -> list[str]:
    cells = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _find_header(head: list[str], options: Options) -> tuple[int, str] | None:
    """The number of the header's line, and its separator."""
    best, most = None, 1
    for (number, line), separator in product(enumerate(head), SEPARATORS):
        known = recognise(_cells(line, separator), options) if separator in line else {}
        complete = known.keys() >= {*REQUIRED}
        # Prose uses our words too, with spaces between them, but has no rows of numbers under it.
        if len(known) > most and (complete or separator != " "):
            below = [row for row in head[number + 1 :] if row.strip()][:3]
            if not below or any(_has_numbers(_cells(row, separator)) for row in below):
                best, most = (number, separator), len(known)
                if complete:
                    break
    return best


def _has_numbers(cells: list[str]) -> bool:
    """Whether two cells are mostly digits, as times and coordinates are however they are spelt."""
    return sum(2 * sum(map(str.isdigit, cell)) > len(cell) for cell in cells) >= 2


def _are_units(cells: list[str]) -> bool:
    return not _has_numbers(cells) and any(plain(cell) in UNIT_WORDS for cell in cells)


def _with_unit(name: str, unit: str) -> str:
    """The heading with its unit from the row below, if that is one of the column's units."""
    joined = f"{name} ({unit})"
    return joined if plain(unit) and recognise([joined], Options()) else name


def _check_ending(text: str, separator: str, width: int) -> None:
    last = _cells(text[-HEAD_CHARACTERS:].rpartition("\n")[2], separator)
    if any(map(str.isdigit, "".join(last))) and len(last) < width:
        raise InputError(
            f"the file is truncated: its last line stops after {len(last)} of {width} fields. "
            "Fetch it again, or delete that line."
        )


def _unpadded(text: str, separator: str) -> str:
    """Without spaces after separators: polars would take them, and any quote, as content."""
    lines = (line.strip(" ") for line in text.split("\n"))
    tidy = StringIO()
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    csv.writer(tidy, delimiter=separator, lineterminator="\n").writerows(rows)
    return tidy.getvalue()


def _rows(text: str, skip_lines: int, separator: str, names: list[str]) -> pl.DataFrame:
    # One more column than the header has shows rows whose fields have slipped.
    numbered = [f"#{number}" for number in range(len(names) + 1)]
    try:
        cells = pl.read_csv(
            text.encode(),
            has_header=False,
            skip_lines=skip_lines,
            separator=separator,
            schema=dict.fromkeys(numbered, pl.String),
            missing_columns="insert",
            extra_columns="ignore",
            truncate_ragged_lines=True,
            raise_if_empty=False,
        )
    except pl.exceptions.ComputeError:
        raise InputError(
            "a quotation mark is not closed: the file is truncated or was edited. "
            "Fetch it again, or pair the marks."
        ) from None
    extra = cells[numbered[-1]]
    if names[-1] and extra.count() and (overflowing := extra.str.strip_chars() != "").any():
        raise InputError(
            f"line {skip_lines + overflowing.arg_true()[0] + 1} has more fields than the header. "
            f"Put quotes around values that contain {separator!r}."
        )
    named = {name: cells[numbered[names.index(name)]] for name in names if name}
    return pl.DataFrame(named)
