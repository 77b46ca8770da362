"""From one table, however it was saved, to waypoints with the keys of their flights."""

import polars as pl

from skyrelay.problems import InputError
from skyrelay.tracks.plans.ordering import in_plans
from skyrelay.tracks.reading import cells, clocks, physics
from skyrelay.tracks.reading.document import Document, NotTracksError
from skyrelay.tracks.reading.formats import eurocontrol
from skyrelay.tracks.reading.headings import Heading, plain, recognise
from skyrelay.tracks.reading.options import Options
from skyrelay.tracks.table import TIME

# Headings that plans have and tracks do not, in order of preference, as `plain` leaves them.
NAMES = {
    "flight_id": "ectrlid",
    "sequence": "sequencenumber sequence sequenceno seq seqno seqnum seqnr order waypointnumber "
    "waypointno waypointindex waypointorder pointnumber",
    "date": "dateofflight dof flightdate departuredate eobd",
    "timestamp": "eobt offblocktime filedoffblocktime departuretime etd std eto",
}
SCHEMA = pl.Schema(
    {
        **dict.fromkeys(("flight_id", "callsign", "origin", "destination"), pl.String()),
        **dict.fromkeys(("sequence", "latitude", "longitude"), pl.Float64()),
        "timestamp": TIME,
    }
)
AXES_SAMPLE_ROWS = 10_000
LAYOUT = "Plans need latitude and longitude, with flight_id or with callsign and date."


def waypoints_in(document: Document) -> pl.DataFrame:
    """The document's waypoints, as `in_plans` lays them out."""
    table, options = document.table, document.options
    if eurocontrol.recognises(document):
        _check_filed(document)
    found = _headings(table, options)
    table = table[list({heading.text for heading in found.values()})]
    # Notes and totals under a table have no place, and nor do a few of EUROCONTROL's points.
    north, east = (_blank(table[found[name].text]) for name in ("latitude", "longitude"))
    table = table.filter(~(north & east))
    if table.is_empty():
        raise NotTracksError("it has a header but no waypoints. Export it again.")

    columns = {name: table[heading.text] for name, heading in found.items()}
    mark = cells.decimal_mark(columns["latitude"])
    rows = pl.DataFrame(
        {
            name: _complete(columns[name], cells.to_numbers(columns[name], mark), "a number")
            if kind == pl.Float64
            else cells.to_text(columns[name])
            for name, kind in SCHEMA.items()
            if name in columns and name != "timestamp"
        }
    )
    # Where ids and sequence numbers say everything, no ambiguous date need stop the reading.
    if "callsign" in found or ("timestamp" in found and "sequence" not in found):
        rows = rows.with_columns(timestamp=_times(table, found, options))
    rows = pl.concat([SCHEMA.to_frame(), rows], how="diagonal")
    _check_keys(rows)
    plans = in_plans(rows.with_columns(callsign=spelt_callsign()), options.timezone)
    _check_places(plans)
    return plans


def spelt_callsign() -> pl.Expr:
    """Callsigns as transponders send them: in capitals, without spaces or hyphens."""
    return pl.col("callsign").str.to_uppercase().str.replace_all(r"[\s-]", "")


def _check_filed(document: Document) -> None:
    remedy = "Give the Flight_Points_Filed file instead."
    if not document.has_columns("Latitude"):
        raise NotTracksError(f"it lists flights but has no points. {remedy}")
    if "actual" in document.file_name.lower():
        raise NotTracksError(f"these are flown points, not filed ones. {remedy}")


def _headings(table: pl.DataFrame, options: Options) -> dict[str, Heading]:
    """The columns that a plan needs, of those that the table has."""
    found = recognise(table.columns, options)
    spelt = {plain(text): text for text in table.columns}
    for column, names in NAMES.items():
        if name := next((name for name in names.split() if name in spelt), None):
            found.setdefault(column, Heading(spelt[name], None))
    found = {name: found[name] for name in (*SCHEMA, "date") if name in found}
    if not found.keys() & {"latitude", "longitude"}:
        raise NotTracksError(f"no waypoints were found in it. {LAYOUT}")
    # Beside a callsign, a bare `id` as often numbers the rows or names the waypoints.
    if "callsign" in found and "flight_id" in found and plain(found["flight_id"].text) == "id":
        ids = table[found["flight_id"].text]
        if ids.rle().len() > len(ids) / 2:
            del found["flight_id"]
    dated = "callsign" in found and found.keys() & {"date", "timestamp"}
    for name in "latitude", "longitude", "callsign" if dated else "flight_id":
        if name not in found:
            lacking = "date" if name == "flight_id" and "callsign" in found else name
            raise InputError(f"no {lacking} column among {', '.join(table.columns[:30])}. {LAYOUT}")
    for heading in found.values():
        if table[heading.text].dtype.is_nested():
            raise InputError(f"column {heading.text!r} holds lists. Give each waypoint a row.")
    return found


def _blank(column: pl.Series) -> pl.Series:
    """Which cells say that there is no value. Plain numbers, nearly all of them, are not tidied."""
    odd = column.cast(pl.Float64, strict=False).is_nan().fill_null(True)
    return odd.scatter(odd.arg_true(), cells.tidy(column.filter(odd)).is_null())


def _times(table: pl.DataFrame, found: dict[str, Heading], options: Options) -> pl.Series:
    """Each row's time; a date alone gives the start of its day."""
    heading = found.get("timestamp") or found.get("date")
    if heading is None:
        return pl.repeat(None, table.height, dtype=TIME, eager=True)
    given = times = table[heading.text]
    if "date" in found and "timestamp" in found:
        # Flight plans write 08:15 as 0815.
        clock = cells.to_text(given).str.replace(r"^(\d?\d)(\d\d)$", "${1}:${2}")
        times = clocks.dated(clock, _dates(table[found["date"].text]))
    elif given.dtype == pl.Date or _are_dates(cells.to_text(given)):
        times = clocks.dated(pl.Series(["00:00:00"]), _dates(given))
    times = clocks.to_times(times, heading.unit, options)
    # A plan with an id can do without its times.
    return times if "flight_id" in found else _complete(given, times, "a date or a dated time")


def _are_dates(text: pl.Series) -> bool:
    """Whether cells hold neither a time of day nor an epoch time."""
    return not text.str.contains(r":|^\d{9}|\d[Tt]\d").any()


def _dates(given: pl.Series) -> pl.Series:
    text = cells.to_text(given)
    # ICAO's date of flight is YYMMDD.
    if plain(given.name) == "dof":
        text = text.str.replace(r"^(\d{6})$", "20${1}")
    return text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "${1}-${2}-${3}")


def _complete(given: pl.Series, values: pl.Series, expected: str) -> pl.Series:
    """Unlike a track, a plan is a different one without any of its rows, so none may be lost."""
    lost = values.is_null()
    if lost.any():
        cell = given.filter(lost)[0]
        content = "an empty cell" if cell is None else repr(str(cell)[:40])
        raise InputError(
            f"column {given.name!r} has {content} where it needs {expected}. "
            "Correct it, or delete that row."
        )
    return values


def _check_keys(rows: pl.DataFrame) -> None:
    undated = pl.col("callsign").is_null() | pl.col("timestamp").is_null()
    nameless = rows.filter(pl.col("flight_id").is_null(), undated)
    if nameless.height:
        north, east = nameless.select("latitude", "longitude").row(0)
        raise InputError(
            f"the waypoint at {north:g}, {east:g} belongs to no flight. "
            "Give every row its flight_id, or its callsign and date."
        )


def _check_places(plans: pl.DataFrame) -> None:
    # To the check, a plan is a track that begins and ends on the ground.
    begins = pl.col("plan").is_first_distinct()
    sample = plans.head(AXES_SAMPLE_ROWS)
    physics.check_axes(sample.with_columns(seconds=pl.when(~begins).then(1), altitude=0))
    stray = plans.filter((pl.col("latitude").abs() > 90) | (pl.col("longitude").abs() > 360))
    if stray.height:
        north, east = stray.select("latitude", "longitude").row(0)
        raise InputError(
            f"the waypoint at {north:g}, {east:g} is out of range. "
            "Give latitude and longitude in decimal degrees."
        )
