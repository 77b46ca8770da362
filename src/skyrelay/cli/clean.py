"""`skyrelay clean`."""

from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import notes, results
from skyrelay.problems import InputError


@inputs.reads_files
def clean(
    files: inputs.Files,
    out: Annotated[
        Path, typer.Option(metavar="TABLE", description="A .parquet, .csv, .geojson or .kml file.")
    ],
    reader: inputs.Reader,
    report: options.Report = None,
) -> None:
    """Write the recorded airborne points that can be trusted, unmoved, as one flight table."""
    from skyrelay.tracks.export import write_tables
    from skyrelay.tracks.routes import find_routes, with_routes

    inputs.check_table_output(out, files)
    if report:
        inputs.check_page_output(report, files)
    reading = reader.read(files)
    results.print(inputs.describe_reading(reading))
    cleaned = inputs.cleaned(reading)
    del reading  # the records take as much memory as the result
    results.print(inputs.describe_cleaning(cleaned))
    if not len(cleaned.points):
        raise InputError(
            f"{', '.join(files)}: no flight is left to write, since most rows were dropped as "
            f"{next(iter(cleaned.dropped))!r}. Give tracks of aircraft in the air."
        )
    with notes.status("Finding routes"):
        routes = find_routes(cleaned.points.batches())
    with notes.status("Writing"):
        write_tables((with_routes(batch, routes) for batch in cleaned.points.batches()), out)
    results.print(f"Wrote {out}")
    if report:
        from skyrelay.report.overview import write_overview

        points = with_routes(cleaned.points.whole(), routes)
        write_overview(report, cleaned.with_points(points))
        results.print(f"Wrote {report}")
