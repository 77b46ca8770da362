"""`skyrelay clean`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import results
from skyrelay.problems import InputError


@inputs.reads_files
def clean(
    files: inputs.Files,
    out: Annotated[
        Path, typer.Option(metavar="TABLE", help="A .parquet, .csv, .geojson or .kml file.")
    ],
    reader: inputs.Reader,
    report: options.Report = None,
) -> None:
    """Write the recorded airborne points that can be trusted, unmoved, as one flight table."""
    from skyrelay.report.overview import write_overview
    from skyrelay.tracks import cleaning
    from skyrelay.tracks.export import write_table
    from skyrelay.tracks.routes import label_routes

    inputs.check_table_output(out, files)
    if report:
        inputs.check_page_output(report, files)
    reading = reader.read(files)
    cleaned = cleaning.clean(reading.records)
    results.print(inputs.describe_reading(reading))
    results.print(inputs.describe_cleaning(cleaned))
    if cleaned.points.is_empty():
        raise InputError(
            f"{', '.join(files)}: no flight is left to write, since most rows were dropped as "
            f"{next(iter(cleaned.dropped))!r}. Give tracks of aircraft in the air."
        )
    cleaned = replace(cleaned, points=label_routes(cleaned.points))
    write_table(cleaned.points, out)
    results.print(f"Wrote {out}")
    if report:
        write_overview(report, cleaned)
        results.print(f"Wrote {report}")
