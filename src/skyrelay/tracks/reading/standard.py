"""From any table with recognisable headings to the flight table's columns and units."""

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.reading import cells, clocks, physics
from skyrelay.tracks.reading.document import NotTracksError
from skyrelay.tracks.reading.headings import FACTORS, REQUIRED, Heading, recognise
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.table import COLUMNS, distinct, with_blanks


def standardise(
    table: pl.DataFrame, options: Options, sample: pl.DataFrame | None = None
) -> pl.DataFrame:
    """The table's rows in our columns and units; raises InputError rather than guess.

    If the table is a piece of a file, a `sample` of the whole file decides for every piece.
    """
    records, found = _converted(table, options)
    if sample is None:
        _check_filled(records, found)
    steps = physics.sample_steps(records if sample is None else _converted(sample, options)[0])
    # Some sources count longitude from 0 to 360.
    longitude = pl.col("longitude")
    wrapped = pl.when(longitude.is_between(180, 360, "right")).then(longitude - 360)
    if "latitude" not in options.columns:
        physics.check_axes(steps)
    physics.check_clock(steps)
    records = records.with_columns(wrapped.otherwise(longitude))
    return _in_our_units(records, steps, found, options)


def _converted(table: pl.DataFrame, options: Options) -> tuple[pl.DataFrame, dict[str, Heading]]:
    """Our columns in the file's units, and the headings that they came from."""
    table, found = _with_required_columns(table, options)
    table = table[list({heading.text for heading in found.values()})]
    if any(column.has_nulls() for column in table):
        table = table.filter(pl.any_horizontal(pl.all().is_not_null()))
    mark = cells.decimal_mark(table[found["latitude"].text])
    records = pl.DataFrame(
        _convert(table[heading.text], name, heading, mark, options).alias(name)
        for name, heading in found.items()
        if name in COLUMNS and not table[heading.text].dtype.is_nested()
    )
    return _with_identity(_with_ground_word(records, table[found["altitude"].text]), found), found


def _check_filled(records: pl.DataFrame, found: dict[str, Heading]) -> None:
    if records.is_empty():
        raise NotTracksError("it has a header but no rows. Export it again.")
    for name in REQUIRED:
        if not records[name].count() and not (name == "altitude" and "onground" in records):
            raise NotTracksError(
                f"column {found[name].text!r} is empty. Fill it, or name another with "
                f"--column {name}=NAME."
            )


def _with_required_columns(
    table: pl.DataFrame, options: Options
) -> tuple[pl.DataFrame, dict[str, Heading]]:
    """Part a `lat,lon` column, join a date to its time of day, and see that nothing is missing."""
    found = recognise(table.columns, options)
    if "position" in found and not {"latitude", "longitude"} & found.keys():
        pair = pl.col(found["position"].text).cast(pl.String).str.split_exact(",", 1)
        table = table.with_columns(latitude=pair.struct[0], longitude=pair.struct[1])
        found |= {name: Heading(name, None) for name in ("latitude", "longitude")}
    if "date" in found:
        time = found.setdefault("timestamp", found["date"])
        table = table.with_columns(clocks.dated(table[time.text], table[found["date"].text]))
    for name in REQUIRED:
        if name not in found or table[found[name].text].dtype.is_nested():
            raise InputError(
                f"no {name} column among {', '.join(table.columns[:30])}. "
                f"Add one, or name it with --column {name}=NAME."
            )
    return table, found


def _convert(
    column: pl.Series, name: str, heading: Heading, mark: str, options: Options
) -> pl.Series:
    if name == "timestamp":
        times = clocks.to_times(column, heading.unit, options)
        cells.require_readable(column, times, clocks.REMEDY)
        return times
    if COLUMNS[name] == pl.String:
        return cells.to_text(column)
    if COLUMNS[name] == pl.Boolean:
        return cells.to_flags(column)
    if name in FACTORS and cells.groups_with_points(column):
        mark = ","
    numbers = cells.to_numbers(column, mark)
    if name in REQUIRED:
        remedy = f"Write plain numbers, or name another column with --column {name}=NAME."
        cells.require_readable(column, numbers, remedy)
    return numbers


def _with_ground_word(records: pl.DataFrame, altitude: pl.Series) -> pl.DataFrame:
    if altitude.dtype != pl.String or not records["altitude"].has_nulls():
        return records
    words = altitude.filter(records["altitude"].is_null()).unique()
    said = altitude.is_in(words.filter(cells.tidy(words).is_in(cells.GROUND_WORDS)).implode())
    if not said.any():
        return records
    return with_blanks(records, "onground").with_columns(pl.col("onground") | said)


def _with_identity(records: pl.DataFrame, found: dict[str, Heading]) -> pl.DataFrame:
    if "flight_id" in records and found["flight_id"].text.strip().lower() == "id":
        ids = records["flight_id"]
        if ids.n_unique() == len(ids):  # it numbers the rows
            records = records.drop("flight_id")
    if "track_id" in records and found["track_id"] == found.get("flight_id"):
        records = records.drop("track_id")
    if "icao24" in records:
        # Spreadsheets drop the leading zeros of an address that happens to have no letters.
        given = distinct(records["icao24"])
        spelt = [address.lower().removeprefix("0x").zfill(6) for address in given]
        if spelt != given:
            records = records.with_columns(pl.col("icao24").replace(given, spelt))
    return records


def _in_our_units(
    records: pl.DataFrame, steps: pl.DataFrame, found: dict[str, Heading], options: Options
) -> pl.DataFrame:
    unit = found["altitude"].unit or options.altitude_unit or physics.altitude_unit(steps)
    ours = all(found[name].text.strip().lower() == name for name in REQUIRED)
    if unit is None and not ours and (records["altitude"] != 0).any():
        raise InputError(
            f"column {found['altitude'].text!r} is ambiguous: it could be in feet or in metres. "
            "Say which with --altitude-unit ft or --altitude-unit m."
        )
    factors = {"altitude": FACTORS["altitude"][unit or "ft"]}
    climb_ft_min = 60 * factors["altitude"] * pl.col("climb") / pl.col("seconds")
    for name, true_rate in ("groundspeed", pl.col("kt")), ("vertical_rate", climb_ft_min):
        if name in records:
            unit = found[name].unit or physics.rate_unit(steps, name, true_rate)
            if unit is None and found[name].text != name:
                records = records.drop(name)
            elif unit:
                factors[name] = FACTORS[name][unit]
    # Rounding takes off the noise of the conversion, so 10,363.2 m is 34,000 ft exactly.
    return records.with_columns((pl.col(n) * f).round(6) for n, f in factors.items() if f != 1)
