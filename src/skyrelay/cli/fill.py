"""`skyrelay fill`."""

from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import results


@inputs.reads_files
def fill(
    model: options.Model,
    files: inputs.Files,
    out: Annotated[
        Path, typer.Option(metavar="TABLE", description="A .parquet, .csv, .geojson or .kml file.")
    ],
    reader: inputs.Reader,
    longer_than: Annotated[
        str, typer.Option(metavar="2min", description="Leave shorter silences as they are.")
    ] = "2min",
) -> None:
    """Fly across the gaps in coverage. The column `filled` marks the points that were added."""
    from skyrelay.flight.predictor import Predictor
    from skyrelay.tracks.export import write_table

    inputs.check_table_output(out, [model, *files])
    predictor = Predictor.load(model)
    table = predictor.fill(reader.flights(files).whole(), longer_than=longer_than)
    write_table(table, out)
    gaps = table.filter(table["filled"] & ~table["filled"].shift(fill_value=False)).height
    results.print(f"Filled {gaps:,} of the gaps with {table['filled'].sum():,} points. Wrote {out}")
