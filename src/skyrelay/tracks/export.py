"""Writing tables for other tools; the suffix of the path picks the format."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree import ElementTree as Xml

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from skyrelay.atomic import replacing
from skyrelay.problems import InputError
from skyrelay.tracks.geodesy import M_PER_FT, Floats
from skyrelay.tracks.table import FORMULA_START, LABELS, POSITION

ISO_TIME = "%Y-%m-%dT%H:%M:%S%.fZ"
MAP_SUFFIXES = (".geojson", ".kml")


Tables = Iterable[pl.DataFrame]


def write_table(table: pl.DataFrame, path: str | Path) -> None:
    """Write the table, whole or not at all. Maps get a line for each flight and sample."""
    write_tables([table], path)


def write_tables(tables: Tables, path: str | Path) -> None:
    """The same for a table that comes in parts, of which only a few are in memory at a time.

    With no parts, nothing is written.
    """
    path = Path(path)
    check_suffix(path)
    rest = iter(tables)
    ahead = list(islice(rest, 2))
    if not ahead:
        return
    if path.suffix.lower() in MAP_SUFFIXES and not {"timestamp", *POSITION} <= set(
        ahead[0].columns
    ):
        raise InputError(f"{path}: this table has no positions to map. Use .csv or .parquet.")
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](ahead if len(ahead) == 1 else chain(ahead, rest), draft)


def check_suffix(path: Path) -> None:
    """Refuse a path that `write_table` could not write, before any work is done for it."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"{path}: unknown output format. End it in {', '.join(_WRITERS)}.")


def _write_parquet(tables: Tables, path: Path) -> None:
    rest = iter(tables)
    parts = chain([first := next(rest)], rest)
    register_io_source(lambda *_: parts, schema=first.schema).sink_parquet(path)


def _write_csv(tables: Tables, path: Path) -> None:
    """Times have one layout, since pandas takes it from the first row and holds the rest to it.

    Fractions of a second are left out only if the table is known to have none.
    """
    whole_seconds = isinstance(tables, list) and not any(map(_has_fractions, tables))
    layout = ISO_TIME if whole_seconds else ISO_TIME.replace("%.f", "%.6f")
    with path.open("wb") as file:
        for number, table in enumerate(tables):
            table.with_columns(
                pl.col(pl.String).str.replace(f"^({FORMULA_START})", "'${1}"),
                pl.selectors.datetime().dt.convert_time_zone("UTC"),
            ).write_csv(file, include_header=not number, datetime_format=layout)


def _has_fractions(table: pl.DataFrame) -> bool:
    times = table.select(pl.selectors.datetime())
    return any(column.dt.microsecond().cast(pl.Boolean).any() for column in times)


@dataclass(frozen=True)
class _Line:
    properties: dict[str, Any]
    # Parted at the antimeridian. Each row is longitude, latitude, metres and epoch seconds.
    parts: list[Floats]


def _lines(table: pl.DataFrame) -> Iterator[_Line]:
    keys = [name for name in ("flight_id", "sample") if name in table]
    labels = [name for name in LABELS if name in table]
    table = table.drop_nulls(["timestamp", *POSITION]).sort(*keys, "timestamp")
    seconds = pl.col("timestamp").dt.epoch("ms") / 1000
    metres = (pl.col("altitude") * M_PER_FT).round(2)
    for points in table.partition_by(keys) if keys else [table]:
        rows = points.select("longitude", "latitude", metres, seconds).to_numpy()
        yield _Line({name: points[name][0] for name in (*keys, *labels)}, _parted(rows))


def _parted(rows: Floats) -> list[Floats]:
    """Cut where the line crosses 180 degrees, which maps would otherwise draw round the world."""
    parts = np.split(rows, np.flatnonzero(np.abs(np.diff(rows[:, 0])) > 180) + 1)
    for number in range(1, len(parts)):
        before, after = parts[number - 1][-1], parts[number][0].copy()
        edge = np.copysign(180, before[0])
        after[0] += 2 * edge
        share = (edge - before[0]) / ((after[0] - before[0]) or 1)
        crossing = before[1:] + share * (after[1:] - before[1:])
        parts[number - 1] = np.vstack([parts[number - 1], [edge, *crossing]])
        parts[number] = np.vstack([[-edge, *crossing], parts[number]])
    # A line needs two positions.
    return [part.repeat(2, axis=0) if len(part) == 1 else part for part in parts]


def _iso(seconds: Floats) -> list[str]:
    times = pl.Series(np.round(seconds * 1000)).cast(pl.Int64).cast(pl.Datetime("ms"))
    return times.dt.strftime(ISO_TIME).to_list()


def _write_geojson(tables: Tables, path: Path) -> None:
    """RFC 7946, with the time of each position in the property `times`."""
    with path.open("w", encoding="utf-8") as file:
        file.write('{"type": "FeatureCollection", "features": [')
        for number, line in enumerate(chain.from_iterable(map(_lines, tables))):
            file.write(("," if number else "") + "\n" + json.dumps(_feature(line)))
        file.write("\n]}\n")


def _feature(line: _Line) -> dict[str, Any]:
    kind = "MultiLineString"
    coordinates = [part[:, :3].tolist() for part in line.parts]
    times: list[Any] = [_iso(part[:, 3]) for part in line.parts]
    if len(line.parts) == 1:
        kind, coordinates, times = "LineString", coordinates[0], times[0]
    return {
        "type": "Feature",
        "properties": line.properties | {"times": times},
        "geometry": {"type": kind, "coordinates": coordinates},
    }


def _write_kml(tables: Tables, path: Path) -> None:
    # XML has no way to write control characters.
    control = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]"
    printable = pl.col(pl.String).str.replace_all(control, "\ufffd")
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        file.write('<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n')
        for table in tables:
            for line in _lines(table.with_columns(printable)):
                file.write(Xml.tostring(_placemark(line), encoding="unicode") + "\n")
        file.write("</Document></kml>\n")


def _placemark(line: _Line) -> Xml.Element:
    placemark = Xml.Element("Placemark")
    name, sample = line.properties.get("flight_id", "flight"), line.properties.get("sample")
    Xml.SubElement(placemark, "name").text = f"{name} (sample {sample})" if sample else str(name)
    span = Xml.SubElement(placemark, "TimeSpan")
    times = _iso(np.array([line.parts[0][0, 3], line.parts[-1][-1, 3]]))
    Xml.SubElement(span, "begin").text, Xml.SubElement(span, "end").text = times
    data = Xml.SubElement(placemark, "ExtendedData")
    for key, value in line.properties.items():
        if value is not None:
            Xml.SubElement(Xml.SubElement(data, "Data", name=key), "value").text = str(value)
    geometry = Xml.SubElement(placemark, "MultiGeometry") if len(line.parts) > 1 else placemark
    for part in line.parts:
        string = Xml.SubElement(geometry, "LineString")
        Xml.SubElement(string, "altitudeMode").text = "absolute"
        places = (f"{lon:.6f},{lat:.6f},{metres:.2f}" for lon, lat, metres, _ in part.tolist())
        Xml.SubElement(string, "coordinates").text = " ".join(places)
    return placemark


_WRITERS: dict[str, Callable[[Tables, Path], None]] = {
    ".parquet": _write_parquet,
    ".csv": _write_csv,
    ".geojson": _write_geojson,
    ".kml": _write_kml,
}
