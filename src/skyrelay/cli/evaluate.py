"""`skyrelay evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli import inputs, options
from skyrelay.cli.console import notes, results
from skyrelay.problems import InputError


@inputs.reads_files
def evaluate(
    model: options.Model,
    files: inputs.Files,
    reader: inputs.Reader,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", description="Use only flights that began from then on."),
    ] = None,
    horizon: Annotated[
        str | None,
        typer.Option(
            metavar="10min|landing",
            description="Ask this far ahead with no destination, or to the landing. "
            "The default is 10min for a region's traffic, and else landing.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="TABLE", description="Write the errors of each query.")
    ] = None,
    report: options.Report = None,
    as_json: Annotated[
        bool, typer.Option("--json", description="Print every figure as JSON.")
    ] = False,
    traffic: options.Traffic = None,
    weather: options.Weather = None,
    plans: options.Plans = None,
    samples: options.Samples = 0,
    seed: options.Seed = 0,
) -> None:
    """Measure a model's errors on flights that it has not seen, beside baselines."""
    from skyrelay.cli.scores import print_breakdowns, print_headline
    from skyrelay.flight import evaluation
    from skyrelay.flight.predictor import Predictor
    from skyrelay.report.evaluation import write_evaluation
    from skyrelay.tracks.export import MAP_SUFFIXES, write_table
    from skyrelay.tracks.times import utc
    from skyrelay.tracks.weather import read_weather

    sources = [str(model), *files, *(traffic or ()), *(weather or ()), *(plans or ())]
    if out:
        inputs.check_table_output(out, sources)
        if out.suffix.lower() in MAP_SUFFIXES:
            raise InputError(f"{out}: errors have no positions to map. Use .csv or .parquet.")
    if report:
        inputs.check_page_output(report, sources)
    moment = utc(since) if since else None

    predictor, points = Predictor.load(model), reader.flights(files).whole()
    known = {
        "traffic": reader.records(traffic) if traffic else None,
        "weather": read_weather(weather) if weather else None,
        "plans": reader.plans(plans),
    }
    try:
        result = evaluation.evaluate(
            predictor, points, since=moment, horizon=horizon, **known, samples=samples, seed=seed
        )
    except InputError as problem:
        raise InputError(f"{', '.join(files)}: {problem}") from None

    for note in result.notes:
        notes.print(note)
    if as_json:
        results.out(json.dumps(result.figures, indent=1))
    else:
        print_breakdowns(result)
        print_headline(result)
    if out:
        write_table(result.per_query(), out)
        notes.print(f"Wrote {out}")
    if report:
        write_evaluation(report, result)
        notes.print(f"Wrote {report}")
