"""The page of `skyrelay evaluate`: whether to trust a model, and why."""

from dataclasses import asdict
from itertools import pairwise
from pathlib import Path

import polars as pl

from skyrelay.report import findings
from skyrelay.report.drawing import explorer_data, layer
from skyrelay.report.page import write_page
from skyrelay.tracks.scorecard import MODEL, Evaluation, band_edges_min

WORST_FLIGHTS = 10
# A band of look-ahead that few flights reach has an interval that would dwarf the chart.
FEWEST_IN_BAND = 5


def write_evaluation(path: Path | str, evaluation: Evaluation) -> None:
    """Draw an evaluation. Its flights are listed from the worst to the best."""
    figures = evaluation.figures
    queries = evaluation.per_query().with_columns(part=pl.int_range(pl.len()).over("flight_id"))
    flights = (
        queries.group_by("flight_id")
        .agg(pl.col("callsign", "origin", "destination", "route").first(), pl.mean("position_km"))
        .sort("position_km", "flight_id", descending=[True, False])
        .with_columns(pl.col("position_km").round(1))
    )
    rows = flights.select("flight_id", row=pl.int_range(pl.len()))
    queries = queries.join(rows, on="flight_id").sort("row", "part")
    predicted = evaluation.predicted.join(queries["query_id", "flight_id", "part"], on="query_id")
    kind = pl.when(pl.col("sample") > 0).then(pl.lit("draw")).otherwise("method")
    data = explorer_data(
        flights,
        layer(evaluation.recorded, pl.lit("recorded")),
        layer(predicted, kind, pl.col("part")),
    ) | {
        "queries": queries.select("row", "phase", "asked_at", *_headline_errors(evaluation)),
        "ahead": _errors_ahead(evaluation),
        "calibration": evaluation.calibration() if evaluation.has_calibration else None,
        "methods": findings.methods(figures),
        "phases": findings.PHASE_NAMES,
        "headline": {name: asdict(each) for name, each in findings.headline(figures).items()},
    }
    worst = queries.filter(pl.col("row") < WORST_FLIGHTS).sort("position_km", descending=True)
    write_page(
        path,
        "evaluation",
        data,
        evaluation=evaluation,
        findings=findings,
        figures=figures,
        worst=worst.unique("row", keep="first").sort("row").to_dicts(),
        detailed=data["detailed"],
    )


def _headline_errors(evaluation: Evaluation) -> list[pl.Expr]:
    """The columns of `per_query` that the explorer shows, named as `model.path_km`."""
    return [
        pl.col(name if method == MODEL else f"{method}_{name}")
        .round(figure.decimals)
        .alias(f"{method}.{name}")
        for method in evaluation.methods
        for name, figure in findings.headline(evaluation.figures).items()
    ]


def _errors_ahead(evaluation: Evaluation) -> pl.DataFrame:
    # The point that is scored for each minute lies at its end.
    bands = pairwise(band_edges_min(evaluation.horizon))
    middles_min = {end: (begin + 1 + end) / 2 for begin, end in bands}
    enough = pl.col("flights").max().over("figure").clip(upper_bound=FEWEST_IN_BAND)
    means = evaluation.means_ahead().filter(pl.col("flights") >= enough)
    return means.with_columns(middle_min=pl.col("ahead_min").replace_strict(middles_min))
