"""Times from cells: epoch numbers, spreadsheet days, and dates in their many spellings."""

import re
from dataclasses import replace
from zoneinfo import available_timezones

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading.cells import tidy, to_numbers
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.table import TIME

REMEDY = (
    "Write times like 2024-05-07T10:03:30Z or in epoch seconds, or use --column timestamp=NAME."
)

EPOCH_S = (3e8, 4.2e9)  # 1979 to 2103
SPREADSHEET_DAYS, DAYS_TO_1970 = (29_000, 60_000), 25_569
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
# Hours east of UTC. CST, IST, BST and the like name several zones, so they need --timezone.
ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3}
ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "jst": 9}

_ZONE = r"(?<zone>[a-z]{1,5})?\s*(?:(?<sign>[-+])(?<zone_h>\d\d?):?(?<zone_min>\d\d)?)?"
_SPELT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+)?"
    r"(?<a>\d{1,4}|[a-z]{3,9})(?<mark>[-/. ])\s*(?<b>\d{1,2}|[a-z]{3,9})[-/., ]+(?<c>\d{1,4})"
    r"(?:t|_|,?\s+)(?<hour>\d\d?)[:.](?<minute>\d\d)(?:[:.](?<second>\d\d(?:[.,]\d+)?))?"
    rf"\s*(?<half>[ap]m)?\s*{_ZONE}$"
)
_ISO = re.compile(r"\d{4}-[-\d]+(?P<mark>[T ])[\d:.]+(?P<zone>Z|[-+][\d:]+)?$")
_COMPACT = r"^(\d{4})(\d\d)(\d\d)[t _]?(\d\d):?(\d\d):?(\d\d)"


def to_times(cells: pl.Series, stated_zone: str | None, options: Options) -> pl.Series:
    """UTC times, null where a cell holds none. `stated_zone` is what the heading says, if any."""
    if cells.dtype == TIME:
        return cells
    if stated_zone == "utc":
        options = replace(options, timezone="UTC")
    elif stated_zone and stated_zone in available_timezones():
        options = replace(options, timezone=stated_zone)
    if isinstance(cells.dtype, pl.Datetime):
        times = cells.dt.cast_time_unit("us")
        if cells.dtype.time_zone:
            return times.dt.convert_time_zone("UTC")
        return _from_wall_clock(times, stated_zone, options)
    if cells.dtype.is_numeric() or _mostly_numbers(cells.drop_nulls().head(200)):
        return _from_numbers(to_numbers(cells), stated_zone, options)
    return _from_text(cells.cast(pl.String), stated_zone, options)


def dated(times: pl.Series, dates: pl.Series) -> pl.Series:
    """The times with their dates put before them, if they are only times of day."""
    # A workbook's time of day comes with the first day of its calendar.
    clock = times.cast(pl.String).str.replace(r"^(1899-12-3[01]|1904-01-01) ", "")
    if not clock.head(100).str.contains(r"^\s*\d\d?:\d\d").any():
        return times
    day = dates.cast(pl.String).str.replace(r" 00:00:00.*", "")
    if day.head(100).str.contains(r"^\d{5}$").all():
        day = (day.cast(pl.Int32, strict=False) - DAYS_TO_1970).cast(pl.Date).cast(pl.String)
    return (day + " " + clock).alias(times.name)


def _mostly_numbers(cells: pl.Series) -> bool:
    # No number has a colon, and trying every spelling of one is slow.
    unclocked = cells.filter(~cells.cast(pl.String).str.contains(":", literal=True))
    return not unclocked.is_empty() and to_numbers(unclocked).count() > len(cells) / 2


def _from_numbers(numbers: pl.Series, stated_zone: str | None, options: Options) -> pl.Series:
    typical = numbers.head(1000).drop_nulls().to_frame().select(pl.first().median()).item() or 0
    for per_second in 1, 1e3, 1e6, 1e9:
        if EPOCH_S[0] < typical / per_second < EPOCH_S[1]:
            plausible = (numbers / per_second).is_between(*EPOCH_S).fill_null(False)
            microseconds = (numbers * (1e6 / per_second)).set(~plausible, None)
            return microseconds.round().cast(pl.Int64).cast(TIME)
    if SPREADSHEET_DAYS[0] < typical < SPREADSHEET_DAYS[1] and (numbers % 1 != 0).any():
        days = numbers.set(~numbers.is_between(*SPREADSHEET_DAYS).fill_null(False), None)
        if days.sort().diff().replace(0, None).median() < 0.04:  # ty: ignore
            milliseconds = ((days - DAYS_TO_1970) * 86_400_000).round().cast(pl.Int64)
            return _from_wall_clock((milliseconds * 1000).cast(pl.Datetime), stated_zone, options)
    return _from_text(numbers.cast(pl.Int64, strict=False).cast(pl.String), stated_zone, options)


def _from_text(cells: pl.Series, stated_zone: str | None, options: Options) -> pl.Series:
    """ISO 8601 goes straight through polars, which is many times quicker than the general way."""
    if iso := _ISO.match(str(cells.drop_nulls().first())):
        zone = {None: "", "Z": "Z"}.get(iso["zone"], "%#z")
        layout = f"%Y-%m-%d{iso['mark']}%H:%M:%S%.f{zone}"
        times = cells.str.to_datetime(layout, time_unit="us", strict=False, cache=False)
        if times.null_count() == cells.null_count():
            if zone:
                return times.dt.replace_time_zone("UTC")
            return _from_wall_clock(times, stated_zone, options)
    return _from_spelling(cells, stated_zone, options)


def _from_spelling(cells: pl.Series, stated_zone: str | None, options: Options) -> pl.Series:
    text = tidy(cells).str.replace(_COMPACT, "${1}-${2}-${3} ${4}:${5}:${6}")
    parts = text.str.extract_groups(_SPELT).struct.unnest()
    a, b, c = (_date_part(name) for name in "abc")
    year_first = pl.col("a").str.contains(r"^\d{4}$")
    year = pl.when(year_first).then(a).when(c < 70).then(c + 2000).when(c < 100).then(c + 1900)
    hour = pl.col("hour").cast(pl.Int64)
    hour = (hour % 12 + 12 * (pl.col("half") == "pm")).fill_null(hour)
    seconds = pl.col("second").str.replace(",", ".").cast(pl.Float64).fill_null(0)
    seconds += 3600 * hour + 60 * pl.col("minute").cast(pl.Int64)

    def reading(day_first: pl.Expr) -> pl.Series:
        # A month's name settles the order, and nobody writes the month first between full stops.
        day_first = (day_first | _is_name("b") | (pl.col("mark") == ".")) & ~_is_name("a")
        month = pl.when(year_first | day_first).then(b).otherwise(a)
        day = pl.when(year_first).then(c).when(day_first).then(a).otherwise(b)
        date = pl.format("{}-{}-{}", year.otherwise(c), month, day)
        midnight = date.str.to_datetime("%Y-%m-%d", time_unit="us", strict=False)
        clock = pl.duration(microseconds=(seconds * 1e6).round().cast(pl.Int64))
        return parts.select(midnight + clock).to_series()

    times = _choose(reading(pl.lit(True)), reading(pl.lit(False)), cells, options)
    offset = _offsets(parts, options)
    naive = _from_wall_clock(times.set(offset.is_not_null(), None), stated_zone, options)
    return (times - offset).dt.replace_time_zone("UTC").fill_null(naive)


def _is_name(part: str) -> pl.Expr:
    return pl.col(part).str.contains("^[a-z]")


def _date_part(name: str) -> pl.Expr:
    month = pl.col(name).str.head(3).replace_strict(MONTHS, range(1, 13), default=None)
    return pl.col(name).cast(pl.Int64, strict=False).fill_null(month)


def _choose(
    day_first: pl.Series, month_first: pl.Series, cells: pl.Series, options: Options
) -> pl.Series:
    """The reading that the dates themselves allow, or that the user chose."""
    if day_first.equals(month_first):
        return day_first
    if day_first.count() != month_first.count():
        return max(day_first, month_first, key=pl.Series.count)
    if options.date_order:
        return day_first if options.date_order == "day-first" else month_first
    # A flight across midnight goes on the next day, not the next month.
    longest_s = [t.sort().diff().dt.total_seconds().drop_nulls() for t in (day_first, month_first)]
    unbroken = [(steps < 6 * 3600).all() for steps in longest_s]
    if unbroken[0] != unbroken[1]:
        return day_first if unbroken[0] else month_first
    example = cells.filter(day_first != month_first)[0]
    raise InputError(
        f"the date in {example!r} is ambiguous: day and month could be either way round. "
        "Say which with --date-order day-first or --date-order month-first."
    )


def _offsets(parts: pl.DataFrame, options: Options) -> pl.Series:
    """How far ahead of UTC each time says that it is; null where it does not say."""
    unknown = parts["zone"].drop_nulls().filter(~parts["zone"].drop_nulls().is_in(list(ZONES)))
    if len(unknown) and not options.timezone:
        raise _which_zone(unknown[0].upper())
    minutes = 60 * pl.col("zone_h").cast(pl.Int64) + pl.col("zone_min").cast(pl.Int64).fill_null(0)
    minutes = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes)
    named = 60 * pl.col("zone").replace_strict(ZONES, default=None)
    return parts.select(pl.duration(minutes=minutes.fill_null(named), time_unit="us")).to_series()


def _from_wall_clock(times: pl.Series, stated_zone: str | None, options: Options) -> pl.Series:
    if stated_zone and not options.timezone and times.count():
        raise _which_zone(stated_zone)
    zone = options.timezone or "UTC"
    placed = times.dt.replace_time_zone(zone, ambiguous="null", non_existent="null")
    if placed.count() < times.count():
        raise InputError(
            f"{times.filter(placed.is_null()).drop_nulls()[0]} is ambiguous in {zone}, where the "
            "clocks changed then. Write the times in UTC, or with their offsets."
        )
    return placed.dt.convert_time_zone("UTC")


def _which_zone(name: str) -> InputError:
    return InputError(
        f"its times are in {name!r}, which could be one of several time zones. "
        "Name it with --timezone, as in --timezone Europe/Paris."
    )
