"""Numbers, text and flags from cells, however a person or a spreadsheet wrote them."""

import math
import re

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.table import FORMULA_START, distinct

# How programs and people say that there is no value, in lower case.
BLANKS = ("", "-", "--", "?", "na", "n/a", "<na>", "nan", "nat", "null", "none", "\\n", "#n/a")
GROUND_WORDS = ("ground", "gnd", "grnd", "on ground")
TRUE_WORDS = ("true", "t", "1", "1.0", "-1", "yes", "y", "wahr", "vrai", "verdadero", "vero")
MOST_UNREADABLE = 0.05

_ESCAPED_FORMULA = re.compile(f"^'({FORMULA_START})")
_GROUPED = re.compile(r"\s*-?[1-9]\d{0,2}\.\d{3}\s*$")
_DEGREES_MINUTES = r"^(-?)(\d+)\s*°\s*([\d.]+)\s*['\x{2032}]\s*(?:([\d.]+)\s*[\"'\x{2032}]*)?$"


def tidy(cells: pl.Series) -> pl.Series:
    """Lower-case text in ordinary characters, null where it is blank."""
    text = cells.cast(pl.String).str.normalize("NFKC").str.strip_chars().str.to_lowercase()
    return text.set(text.is_in(BLANKS).fill_null(False), None)


def to_text(cells: pl.Series) -> pl.Series:
    """Ids and labels: never read as numbers, and null where blank."""
    if cells.dtype.is_float():
        cells = cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    cells = cells.cast(pl.String)
    changed = {old: new for old in distinct(cells) if (new := _label(old)) != old}
    return cells.replace(changed) if changed else cells


def _label(cell: str) -> str | None:
    text = _ESCAPED_FORMULA.sub(r"\1", cell.strip(" \t\r\n\0\xa0"))
    return None if text in ("", "NA", "N/A", "n/a", "nan", "NaN", "NULL", "null") else text


def to_flags(cells: pl.Series) -> pl.Series:
    """True where a cell says so."""
    if cells.dtype == pl.Boolean:
        return cells
    values = pl.Series(distinct(cells), dtype=cells.dtype)
    return cells.is_in(values.filter(tidy(values).is_in(TRUE_WORDS)).implode())


def decimal_mark(coordinates: pl.Series) -> str:
    """Coordinates have decimals and no thousands, so they show which mark a table uses."""
    if coordinates.dtype != pl.String:
        return "."
    return "," if re.search(r"\d,\d", " ".join(_first(coordinates))) else "."


def groups_with_points(cells: pl.Series) -> bool:
    """Whether a column is like 550, 1.100, 12.375: decimals would not always come in threes."""
    if cells.dtype != pl.String:
        return False
    pointed = cells.filter(cells.str.contains(".", literal=True))
    return 0 < len(pointed) < cells.count() and all(map(_GROUPED.match, _first(pointed)))


def _first(cells: pl.Series) -> list[str]:
    """For Python's `re`: polars compiles a pattern at each call, which a small file would feel."""
    return cells.drop_nulls().head(1000).to_list()


def to_numbers(cells: pl.Series, mark: str = ".") -> pl.Series:
    """Finite numbers, null where a cell holds none."""
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (mark == "," or numbers.count() < cells.count()):
        odd = cells.is_not_null() if mark == "," else cells.is_not_null() & numbers.is_null()
        if odd.any():
            numbers = numbers.scatter(odd.arg_true(), _spelt_numbers(cells.filter(odd), mark))
    if math.isfinite(numbers.sum()):
        return numbers
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def require_readable(cells: pl.Series, values: pl.Series, remedy: str) -> None:
    """A few bad cells only cost their rows; many mean that the column is misunderstood."""
    if values.null_count() == cells.null_count():
        return
    failed = cells.filter(values.is_null())
    failed = failed.filter(~tidy(failed).is_in(GROUND_WORDS))
    if len(failed) > max(MOST_UNREADABLE * len(cells), min(2, values.count())):
        raise InputError(
            f"cannot read {len(failed):,} values in column {cells.name!r}, "
            f"such as {str(failed[0])[:40]!r}. {remedy}"
        )


def _spelt_numbers(cells: pl.Series, mark: str) -> pl.Series:
    thousands = "," if mark == "." else "."
    text = tidy(cells).str.replace_all(r"[\x{2212}\x{2013}]", "-")
    text = text.str.replace(r"^\((.*)\)$|^(.*\d)-$", "-${1}${2}")
    text = text.str.replace(r"^[ne]\s*(\d.*)$|^(\d.*?)\s*[ne]$", "${1}${2}")
    text = text.str.replace(r"^[sw]\s*(\d.*)$|^(\d.*?)\s*[sw]$", "-${1}${2}")
    grouped = text.str.contains(rf"^[-+]?[1-9]\d{{0,2}}([{thousands} ']\d{{3}})+([{mark}]\d*)?$")
    text = text.str.replace_all(f"[{thousands} ']", "").zip_with(grouped.fill_null(False), text)
    text = text.str.replace(",", ".", literal=True).str.strip_suffix("°")
    numbers = text.cast(pl.Float64, strict=False)
    if not text.str.contains("°", literal=True).any():
        return numbers
    sign, *parts = text.str.extract_groups(_DEGREES_MINUTES).struct.unnest()
    degrees, minutes, seconds = (part.cast(pl.Float64, strict=False) for part in parts)
    size = degrees + minutes / 60 + seconds.fill_null(0) / 3600
    return numbers.fill_null(size * (1 - 2 * (sign == "-").cast(pl.Int8)))
