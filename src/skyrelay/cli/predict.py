"""`skyrelay predict`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import notes, results
from skyrelay.problems import InputError

if TYPE_CHECKING:
    from skyrelay.flight.forecast import Forecast

# A longer list than this belongs in --summary.
MOST_LISTED = 40


@inputs.reads_files
def predict(
    model: options.Model,
    out: Annotated[
        Path,
        typer.Option(
            metavar="TABLE", description="A .parquet, .csv, .geojson, .kml or .html file."
        ),
    ],
    reader: inputs.Reader,
    files: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILES...]", description="Tracks of flights in the air."),
    ] = None,
    origin: Annotated[
        str | None,
        typer.Option("--from", metavar="AIRPORT", description="Predict a departure from here."),
    ] = None,
    destination: Annotated[
        str | None,
        typer.Option("--to", metavar="AIRPORT", description="ICAO or IATA; overrides the files."),
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", description="The departure's take-off.")
    ] = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="TIME", description="Replay this moment of the files.")
    ] = None,
    summary: Annotated[
        Path | None, typer.Option(metavar="TABLE", description="Also write one row a flight.")
    ] = None,
    horizon: options.Horizon = None,
    traffic: options.Traffic = None,
    weather: options.Weather = None,
    plans: options.Plans = None,
    samples: options.Samples = 0,
    seed: options.Seed = 0,
) -> None:
    """Predict the rest of each flight in FILES, or a whole one with --from, --to and --at."""
    if files and (origin or at):
        raise InputError("--from and --at describe a departure: give them, or FILES, but not both.")
    if not files and (as_of or not (origin and destination and at)):
        raise InputError("Give FILES with flights in the air, or else --from, --to and --at alone.")
    _check_outputs(
        out, summary, [model, *(files or ()), *(traffic or ()), *(weather or ()), *(plans or ())]
    )

    from skyrelay.flight.forecast import Forecast
    from skyrelay.flight.predictor import Predictor
    from skyrelay.flight.requests import PREDICTED
    from skyrelay.tracks.export import write_table

    predictor = Predictor.load(model)
    shared: dict[str, Any] = {
        "samples": samples,
        "seed": seed,
        "horizon": horizon,
        "weather": weather or None,
        "plans": reader.plans(plans),
        "traffic": reader.records(traffic) if traffic else None,
    }
    if origin and destination and at:
        forecasts = iter([predictor.depart(origin, destination, at, **shared)])
    else:
        forecasts = predictor.forecasts(
            reader.records(files or ()), destination=destination, as_of=as_of, **shared
        )
    forecast = _write_page(forecasts, out) if _is_page(out) else Forecast.written(forecasts, out)
    _print(forecast)
    if summary:
        write_table(forecast.summary, summary)
    if PREDICTED not in forecast.summary["status"]:
        raise InputError(
            f"No flight was answered, for the reasons above, so {out} was not written."
        )
    notes.print(f"Wrote {out}")


def _check_outputs(out: Path, summary: Path | None, sources: list[str | Path]) -> None:
    (inputs.check_output if _is_page(out) else inputs.check_table_output)(out, sources)
    if summary:
        if summary.suffix.lower() not in (".csv", ".parquet") or summary.resolve() == out.resolve():
            raise InputError(f"{summary}: give --summary a .csv or .parquet file of its own.")
        inputs.check_output(summary, sources)


def _is_page(out: Path) -> bool:
    return out.suffix.lower() == ".html"


def _print(forecast: Forecast) -> None:
    """Landing times on stdout; notes, and every flight without an answer, on stderr."""
    from skyrelay.flight.requests import LANDED, PREDICTED, UNANSWERED

    answered = forecast.summary.filter(status=PREDICTED)
    for flight in answered.head(MOST_LISTED).iter_rows(named=True):
        results.print(f"{flight['flight_id']}  {_landing(flight)}")
    if answered.height > MOST_LISTED:
        results.print(f"and {answered.height - MOST_LISTED:,} more, which --summary lists")
    landed = forecast.summary.filter(status=LANDED)
    for flight in landed.head(MOST_LISTED).iter_rows(named=True):
        where = f" at {flight['destination']}" if flight["destination"] else ""
        when = f"{flight['landing_time']:%Y-%m-%d %H:%M} UTC"
        remark = f" ({flight['note']})" if flight["note"] else ""
        notes.print(f"{flight['flight_id']}  has landed{where}, {when}{remark}")
    if landed.height > MOST_LISTED:
        notes.print(f"and {landed.height - MOST_LISTED:,} more have landed")
    for name, reason in forecast.summary.filter(status=UNANSWERED)["flight_id", "note"].rows():
        notes.print(f"{name}  no answer: {reason}")
    for note in forecast.notes:
        notes.print(note)


def _landing(flight: dict[str, Any]) -> str:
    if flight["landing_time"] is None:
        return flight["note"] or "flies on to the horizon; its destination is not known"
    where, sure = flight["destination"], flight["destination_confidence"]
    if sure:
        where += f" (inferred from the {flight['destination_source']}, {sure:.0%} sure)"
    interval = f"{flight['landing_earliest']:%H:%M} to {flight['landing_latest']:%H:%M}"
    return f"lands at {where}, {flight['landing_time']:%Y-%m-%d %H:%M} UTC (80%: {interval})"


def _write_page(forecasts: Iterator[Forecast], out: Path) -> Forecast:
    from skyrelay.flight.forecast import Forecast
    from skyrelay.report.predictions import write_predictions

    forecast = Forecast.joined(forecasts)
    if not forecast.points.is_empty():
        write_predictions(out, forecast.seen, forecast.points, forecast.summary)
    return forecast
