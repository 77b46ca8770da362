"""`skyrelay demo`: from recorded flights to a page of predictions, with nothing to download."""

from pathlib import Path
from typing import Annotated

import typer

from skyrelay.cli.console import notes, results

SAMPLE = Path(__file__).parents[1] / "samples" / "europe.parquet"
# Flights that landed before the first moment teach; those that left after it are held out.
SPLIT, REPLAY = "2018-01-01T17:00", "2018-01-01T19:00"
PARIS, ISTANBUL = "LFPG", "LTBA"
DRAWS = 32
EFFORT = {"questions": 6000, "updates": 1000, "iterations": 5}


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the model and the pages.")] = Path(
        "skyrelay-demo"
    ),
) -> None:
    """Train on real flights that come with skyrelay, judge the model, and draw its predictions."""
    import polars as pl

    from skyrelay.cli.scores import print_headline
    from skyrelay.flight.evaluation import evaluate
    from skyrelay.flight.predictor import Predictor
    from skyrelay.flight.training import Effort
    from skyrelay.report.evaluation import write_evaluation
    from skyrelay.report.predictions import write_predictions
    from skyrelay.tracks.reading import read_flights
    from skyrelay.tracks.times import utc

    out.mkdir(parents=True, exist_ok=True)
    flights = read_flights(SAMPLE)
    time = pl.col("timestamp")
    start, end = time.min().over("flight_id"), time.max().over("flight_id")

    earlier = flights.filter(end < utc(SPLIT))
    count = earlier["flight_id"].n_unique()
    notes.print(f"1/3 Training on {count:,} real flights over Europe (traffic, OpenSky Network).")
    predictor = Predictor.train(earlier, effort=Effort(**EFFORT))
    predictor.save(out / "europe.skyrelay")

    notes.print("2/3 Predicting the evening's flights, which the model has not seen.")
    evaluation = evaluate(predictor, flights, since=SPLIT)
    print_headline(evaluation)
    write_evaluation(out / "evaluation.html", evaluation)

    notes.print(
        "3/3 Predicting a departure from Paris to Istanbul, and the flights then in the air."
    )
    departure = predictor.depart(PARIS, ISTANBUL, REPLAY, samples=DRAWS)
    airborne = flights.filter(start >= utc(SPLIT), end > utc(REPLAY), time <= utc(REPLAY))
    others = predictor.forecast(airborne.filter(pl.len().over("flight_id") > 1), samples=DRAWS)
    seen, points, summary = (
        pl.concat([getattr(each, table) for each in (departure, others)], how="diagonal_relaxed")
        for table in ("seen", "points", "summary")
    )
    write_predictions(out / "predictions.html", seen, points, summary)

    results.print(
        "\nA flight that leaves Paris at {last_seen:%H:%M} UTC lands in Istanbul at "
        "{landing_time:%H:%M} (80% interval: {landing_earliest:%H:%M} to "
        "{landing_latest:%H:%M}).".format(**departure.summary.row(0, named=True))
    )
    results.print(f"\nThe model:                {out / 'europe.skyrelay'}")
    results.print(f"Its errors, in detail:    {out / 'evaluation.html'}")
    results.print(f"Open this in a browser:   {out / 'predictions.html'}")
