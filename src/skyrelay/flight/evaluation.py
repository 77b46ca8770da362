"""Judging a model on flights that it has not seen, beside two baselines."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from skyrelay import progress
from skyrelay.flight.baselines import Baselines, Inbound
from skyrelay.flight.forecast import caveats
from skyrelay.flight.queries import FEWEST_POINTS, choose_cuts, cut
from skyrelay.problems import InputError
from skyrelay.tracks.airports import airport
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.errors import Comparison, compare
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.reading import read_flights, read_records
from skyrelay.tracks.recognition import recorded_in
from skyrelay.tracks.routes import label_routes
from skyrelay.tracks.scorecard import AHEAD_MIN, GREAT_CIRCLE, MODEL, NEAREST, Evaluation
from skyrelay.tracks.simplifying import simplify
from skyrelay.tracks.times import utc
from skyrelay.tracks.track import as_points, tracks_by

if TYPE_CHECKING:
    from skyrelay.flight.predictor import Predictor

# Answers are scored and then reduced to outlines, this many at a time, to bound the memory.
QUERIES_AT_ONCE = 256
OUTLINE_POINTS, OUTLINED_DRAWS = 40, 16

Answer = tuple[dict[str, str], Comparison]  # the query and the method, and how it did


def evaluate(
    predictor: "Predictor",
    flights: Any,
    *,
    since: datetime | str | None = None,
    traffic: Any = None,
    samples: int = 0,
    seed: int = 0,
) -> Evaluation:
    """Cut finished flights at take-off and en route, predict the rest, and measure the errors.

    `flights` and `traffic` are whatever `read_flights` takes. Flights that began before `since`,
    and flights that the model was trained on, are left out with a note.
    """
    points = label_routes(read_flights(flights))
    held_out, notes = _held_out(points, predictor.history, since)
    notes += caveats(held_out.rename({"start": "timestamp"}), predictor.history, None)
    points = points.join(held_out, on="flight_id", how="semi")
    queries = choose_cuts(points, held_out, seed)
    traffic = None if traffic is None else read_records(traffic)
    baselines = Baselines(predictor.history, None if traffic is None else clean(traffic).points)

    errors, errors_ahead, outlines = [], [], []
    refusals: list[str] = []
    for batch in progress.track(list(queries.iter_slices(QUERIES_AT_ONCE)), "Evaluating"):
        seen, truth = cut(points, batch)
        forecast = predictor.forecast(seen, samples=samples, traffic=traffic, seed=seed)
        asked = forecast.summary.join(seen, on="flight_id", how="semi")
        refused = asked.join(forecast.points, on="flight_id", how="anti")
        refusals.extend(refused["note"].fill_null(refused["status"]))
        answers = list(_answers(seen, forecast.points, truth, baselines))
        if answers:
            errors.append(pl.DataFrame([keys | pair.scores() for keys, pair in answers]))
            errors_ahead.append(_errors_ahead(answers))
            outlines.append(_outlines(answers))

    reasons = "; ".join(sorted(set(refusals)))
    if not errors:
        raise InputError(f"The model answered none of the flights ({reasons}): try other files.")
    if refusals:
        notes.append(f"Left out {len(refusals):,} of the queries, which got no answer: {reasons}.")
    scored = pl.concat(errors)
    return Evaluation(
        queries=queries.join(scored, on="query_id", how="semi", maintain_order="left"),
        errors=scored,
        errors_ahead=pl.concat(errors_ahead),
        recorded=simplify(points, ["flight_id"], 2 * OUTLINE_POINTS * len(held_out)),
        predicted=pl.concat(outlines),
        samples=samples,
        notes=notes,
    )


def _held_out(
    points: pl.DataFrame, history: pl.DataFrame, since: datetime | str | None
) -> tuple[pl.DataFrame, list[str]]:
    """The logbook of the flights that can be scored, and a note on each kind that cannot."""
    flights, notes = one_row_each(points), []
    tests = {
        "the model was trained on": ~pl.col("flight_id").is_in(recorded_in(points, history)),
        "were not recorded down to their final approach": pl.col("arrives"),
        f"have fewer than {FEWEST_POINTS} points": pl.col("points") >= FEWEST_POINTS,
    }
    if since is not None:
        moment = utc(since)
        tests = {f"began before {moment:%Y-%m-%d %H:%M} UTC": pl.col("start") >= moment, **tests}
    for reason, test in tests.items():
        passed = flights.filter(test)
        if len(passed) < len(flights):
            notes.append(f"Left out the flights that {reason}: {len(flights) - len(passed):,}.")
        flights = passed
    if flights.is_empty():
        remedy = "Give finished flights that the model has not seen; `train --until` keeps some."
        raise InputError(" ".join(["No flight is left to evaluate.", *notes, remedy]))
    return flights, notes


def _answers(
    seen: pl.DataFrame, predicted: pl.DataFrame, truth: pl.DataFrame, baselines: Baselines
) -> Iterator[Answer]:
    """The model's answer to each query, and both baselines'."""
    past, codes = tracks_by(seen), dict(seen.select("flight_id", "destination").unique().rows())
    for name, pair in compare(seen, predicted, truth):
        yield {"query_id": name, "method": MODEL}, pair
        flight, now = Inbound.of(past[name], airport(codes[name])), pair.flown[:1]
        rivals = {NEAREST: baselines.nearest_flights, GREAT_CIRCLE: baselines.great_circle}
        for method, fly in rivals.items():
            yield (
                {"query_id": name, "method": method},
                Comparison(pair.flown, now.then(fly(flight))),
            )


def _errors_ahead(answers: list[Answer]) -> pl.DataFrame:
    bands = [pair.errors_ahead(AHEAD_MIN) for _, pair in answers]
    owner = np.repeat(np.arange(len(bands)), [len(each["ahead_min"]) for each in bands])
    columns = {name: np.concatenate([each[name] for each in bands]) for name in bands[0]}
    return pl.DataFrame([keys for keys, _ in answers])[owner].with_columns(**columns).fill_nan(None)


def _outlines(answers: list[Answer]) -> pl.DataFrame:
    labels, tracks = [], []
    for keys, pair in answers:
        for sample, track in enumerate([pair.best, *pair.draws[:OUTLINED_DRAWS]]):
            labels.append(keys | {"sample": sample})
            tracks.append(track)
    points = as_points(tracks, pl.DataFrame(labels))
    return simplify(points, ["query_id", "method", "sample"], OUTLINE_POINTS * len(tracks))
