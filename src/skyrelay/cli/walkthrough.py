"""The demo's steps: from recorded flights to a page of predictions, with nothing to download."""

from pathlib import Path

import polars as pl

from skyrelay.cli.console import notes, results
from skyrelay.cli.scores import print_headline
from skyrelay.flight.evaluation import evaluate
from skyrelay.flight.predictor import Predictor
from skyrelay.flight.training import Effort
from skyrelay.report.evaluation import write_evaluation
from skyrelay.report.predictions import write_predictions
from skyrelay.tracks.reading import read_flights
from skyrelay.tracks.times import utc

SAMPLE = Path(__file__).parents[1] / "samples" / "europe.parquet"
MODEL, EVALUATION, PREDICTIONS = "europe.skyrelay", "evaluation.html", "predictions.html"
# Flights that had ended by SPLIT teach, and those that began after it are held out.
SPLIT, NOW = utc("2018-01-01T17:00"), utc("2018-01-01T19:00")
# Atatürk was Istanbul's airport until 2019.
PARIS, ISTANBUL = "LFPG", "LTBA"
DRAWS = 32
# About half of what `train` spends.
EFFORT = Effort(questions=6000, updates=1000, iterations=5)

TIME = pl.col("timestamp")
START, END = TIME.min().over("flight_id"), TIME.max().over("flight_id")


def run(out: Path) -> None:
    flights = read_flights(SAMPLE)
    earlier = flights.filter(END < SPLIT)
    count = earlier["flight_id"].n_unique()
    notes.print(f"1/3 Training on {count:,} real flights over Europe (traffic, OpenSky Network)")
    predictor = Predictor.train(earlier, effort=EFFORT)
    predictor.save(out / MODEL)

    notes.print("2/3 Predicting that evening's flights, which the model has not seen")
    evaluation = evaluate(predictor, flights, since=SPLIT)
    print_headline(evaluation)
    write_evaluation(out / EVALUATION, evaluation)

    notes.print("3/3 Predicting a departure from Paris to Istanbul, and the flights in the air")
    departure = predictor.depart(PARIS, ISTANBUL, NOW, samples=DRAWS)
    in_the_air = flights.filter(START >= SPLIT, END > NOW, TIME <= NOW)
    others = predictor.forecast(in_the_air.filter(pl.len().over("flight_id") > 1), samples=DRAWS)
    write_predictions(
        out / PREDICTIONS,
        pl.concat([departure.seen, others.seen], how="diagonal_relaxed"),
        pl.concat([departure.points, others.points]),
        pl.concat([departure.summary, others.summary], how="diagonal_relaxed"),
    )
    flight = departure.summary.row(0, named=True)
    results.print(
        f"\nLeaving Paris at {NOW:%H:%M} UTC, a flight lands in Istanbul at "
        f"{flight['landing_time']:%H:%M} "
        f"(80%: {flight['landing_earliest']:%H:%M} to {flight['landing_latest']:%H:%M}).\n"
    )
    results.print(f"The model:               {out / MODEL}")
    results.print(f"Its errors in detail:    {out / EVALUATION}")
    results.print(f"Open this in a browser:  {out / PREDICTIONS}")
