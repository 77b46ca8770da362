"""Judging a model on flights that it has not seen, beside baselines."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from skyrelay import progress
from skyrelay.flight.archive import vectors_of
from skyrelay.flight.baselines import Baselines
from skyrelay.flight.forecast import Experience
from skyrelay.flight.queries import cut, list_queries, plans_for
from skyrelay.flight.trials import ToHorizon, ToLanding, Trial
from skyrelay.problems import InputError
from skyrelay.tracks.cleaning import clean
from skyrelay.tracks.errors import Comparison, compare
from skyrelay.tracks.geodesy import Floats
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.plans import read_plans
from skyrelay.tracks.reading import read_flights, read_records
from skyrelay.tracks.recognition import recorded_in
from skyrelay.tracks.routes import label_routes
from skyrelay.tracks.scorecard import MODEL, Evaluation, band_edges_min
from skyrelay.tracks.simplifying import simplify
from skyrelay.tracks.times import seconds, utc
from skyrelay.tracks.track import as_points, tracks_by
from skyrelay.tracks.weather import read_weather

if TYPE_CHECKING:
    from skyrelay.flight.predictor import Predictor

# Answers are scored and then reduced to outlines, this many at a time, to bound the memory.
QUERIES_AT_ONCE = 256
OUTLINE_POINTS, OUTLINED_DRAWS = 40, 16

LANDING, USUAL_HORIZON = "landing", "10min"
# Landings are the default given these shares of the flights. Around an airport about half of the
# tracks land, but the others have no destination: that tells a region from patchy coverage.
SEEN_TO_LAND, BOUND_SOMEWHERE = 1 / 4, 2 / 3

Answer = tuple[dict[str, str], Comparison]  # the query and the method, and how it did


def evaluate(
    predictor: Predictor,
    flights: Any,
    *,
    since: datetime | str | None = None,
    horizon: timedelta | str | None = None,
    traffic: Any = None,
    weather: Any = None,
    plans: Any = None,
    samples: int = 0,
    seed: int = 0,
) -> Evaluation:
    """Cut recorded flights short, predict what followed, and measure the errors.

    A `horizon` such as "10min" asks that far ahead with no destination. "landing" asks for the rest
    of each flight that lands, and is the default unless the flights look like a region's traffic.
    Flights that began before `since`, or that the model was trained on, are left out with a note.
    """
    points, history = label_routes(read_flights(flights)), predictor.history
    traffic = None if traffic is None else read_records(traffic)
    weather = None if weather is None else read_weather(weather)

    held_out, notes = _passing(one_row_each(points), _unseen(points, history, since), [])
    if horizon is None:
        horizon, why = _default_horizon(held_out, history)
        notes += why
    points = points.join(held_out, on="flight_id", how="semi")
    waypoints = None if plans is None else read_plans(plans).of(points)
    trial = _trial(horizon, history, traffic, waypoints)
    held_out, notes = _passing(held_out, trial.needs, notes)
    points = points.join(held_out, on="flight_id", how="semi")
    queries = list_queries(points, held_out, trial.cuts, seed)

    withheld = dict.fromkeys(trial.withheld, pl.lit(None, pl.String))
    told, filed = points.with_columns(**withheld), None
    if waypoints is not None:
        has_plan = pl.col("flight_id").is_in(waypoints["flight_id"].implode())
        queries, filed = queries.with_columns(has_plan=has_plan), len(held_out.filter(has_plan))
        plans = plans_for(queries, waypoints)
    if filed is not None:
        notes.append(f"Found a filed plan for {filed:,} of {held_out.height:,} flights.")
    notes += Experience.of(history).caveats(held_out.with_columns(**withheld, timestamp="start"))
    known = {"horizon": trial.horizon, "traffic": traffic, "weather": weather, "plans": plans}

    errors, errors_ahead, outlines = [], [], []
    refusals: list[str] = []
    for batch in progress.track(list(queries.iter_slices(QUERIES_AT_ONCE)), "Evaluating"):
        seen, truth = cut(told, batch, trial.horizon)
        forecast = predictor.forecast(seen, **known, samples=samples, seed=seed)
        asked = forecast.summary.join(seen, on="flight_id", how="semi")
        refused = asked.join(forecast.points, on="flight_id", how="anti")
        refusals.extend(refused["note"].fill_null(refused["status"]))
        if answers := list(_answers(trial, batch, seen, forecast.points, truth)):
            errors.append(pl.DataFrame([keys | pair.scores() for keys, pair in answers]))
            errors_ahead.append(_errors_ahead(answers, band_edges_min(trial.horizon)))
            outlines.append(_outlines(answers))

    reasons = "; ".join(sorted(set(refusals))) or "no point was recorded within the horizon"
    if not errors:
        raise InputError(f"No query could be scored ({reasons}): try other files or settings.")
    if refusals:
        notes.append(f"Left out {len(refusals):,} of the queries, which got no answer: {reasons}.")
    scored = pl.concat(errors)
    return Evaluation(
        queries=queries.join(scored, on="query_id", how="semi", maintain_order="left"),
        errors=scored.drop(trial.unscored, strict=False),
        errors_ahead=pl.concat(errors_ahead).drop(trial.unscored, strict=False),
        recorded=simplify(points, ["flight_id"], 2 * OUTLINE_POINTS * len(held_out)),
        predicted=pl.concat(outlines),
        samples=samples,
        notes=notes,
        horizon=trial.horizon,
    )


def _unseen(
    points: pl.DataFrame, history: pl.DataFrame, since: datetime | str | None
) -> dict[str, pl.Expr]:
    """The tests that a held-out flight passes."""
    tests = {}
    if since is not None:
        tests[f"began before {utc(since):%Y-%m-%d %H:%M} UTC"] = pl.col("start") >= utc(since)
    tests["the model was trained on"] = ~pl.col("flight_id").is_in(recorded_in(points, history))
    return tests


def _passing(
    flights: pl.DataFrame, tests: dict[str, pl.Expr], notes: list[str]
) -> tuple[pl.DataFrame, list[str]]:
    """The rows of a logbook that pass every test, and a further note on each kind that fails."""
    for reason, test in tests.items():
        passed = flights.filter(test)
        if failed := len(flights) - len(passed):
            notes = [*notes, f"Left out the flights that {reason}: {failed:,}."]
        flights = passed
    if flights.is_empty():
        remedy = "Give flights that the model has not seen; `train --until` keeps some."
        raise InputError(" ".join(["No flight is left to evaluate.", *notes, remedy]))
    return flights, notes


def _default_horizon(flights: pl.DataFrame, history: pl.DataFrame) -> tuple[str, list[str]]:
    """The horizon that suits a logbook and a model, with a note unless it is the landing."""
    landings, bound = len(flights.filter("arrives")), flights["destination"].count()
    instead = f"so the model is asked {USUAL_HORIZON} ahead, with no destination."
    if not one_row_each(history)["arrives"].any():
        return USUAL_HORIZON, [f"None of the model's own flights is seen to land, {instead}"]
    if landings < SEEN_TO_LAND * len(flights) or bound < BOUND_SOMEWHERE * len(flights):
        note = f"Of {len(flights):,} held-out flights {landings:,} are seen to land, {instead}"
        return USUAL_HORIZON, [note + " `--horizon landing` scores those." * bool(landings)]
    return LANDING, []


def _trial(
    horizon: timedelta | str,
    history: pl.DataFrame,
    traffic: pl.DataFrame | None,
    waypoints: pl.DataFrame | None,
) -> Trial:
    if horizon != LANDING:
        return ToHorizon(timedelta(seconds=seconds(horizon)))
    routes = {} if waypoints is None else waypoints.partition_by("flight_id", as_dict=True)
    return ToLanding(
        Baselines(history, None if traffic is None else clean(traffic).points),
        {name: vectors_of(route) for (name,), route in routes.items()},
    )


def _answers(
    trial: Trial,
    queries: pl.DataFrame,
    seen: pl.DataFrame,
    predicted: pl.DataFrame,
    truth: pl.DataFrame,
) -> Iterator[Answer]:
    """The model's answer to each query, and every baseline's."""
    past, asked = tracks_by(seen), queries.rows_by_key("query_id", named=True, unique=True)
    for name, pair in compare(seen, predicted, truth):
        yield {"query_id": name, "method": MODEL}, pair
        for method, answer in trial.rivals(past[name], asked[name]).items():
            rival = Comparison(pair.flown, pair.flown[:1].then(answer))
            yield {"query_id": name, "method": method}, rival


def _errors_ahead(answers: list[Answer], edges_min: Floats) -> pl.DataFrame:
    bands = [pair.errors_ahead(edges_min) for _, pair in answers]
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
