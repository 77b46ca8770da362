"""The page of `skyrelay clean`: what a set of flights holds (Lappa 2024, section 3.1)."""

from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from skyrelay.report.drawing import explorer_data, layer
from skyrelay.report.page import write_page
from skyrelay.tracks.cleaning import Cleaned
from skyrelay.tracks.logbook import one_row_each
from skyrelay.tracks.routes import label_routes

COLOURED_ROUTES = 8
BINS = 36
SCATTER_POINTS = 2000
# The thesis's actions are what changes in one step of this length.
STEP_S = 20
GAP_EDGES_S = {0: "0", 2: "2 s", 10: "10 s", 30: "30 s", 60: "1 min", 300: "5 min", 1800: "30 min"}

LABELS = {
    "longitude": "Longitude, °",
    "latitude": "Latitude, °",
    "altitude": "Altitude, ft",
    "dlon": f"Δ longitude, ° in {STEP_S} s",
    "dlat": f"Δ latitude, ° in {STEP_S} s",
    "dalt": f"Δ altitude, ft in {STEP_S} s",
    "groundspeed": "Ground speed, kt",
    "temperature": "Temperature",
    "u_wind": "Eastward wind",
    "v_wind": "Northward wind",
}


def write_overview(path: Path | str, cleaned: Cleaned[pl.DataFrame]) -> None:
    """Draw cleaned flights, with their routes and what cleaning dropped."""
    points = label_routes(cleaned.points)
    flights = one_row_each(points).with_columns(
        duration_s=(pl.col("end") - pl.col("start")).dt.total_seconds()
    )
    routes = (
        flights.group_by("route")
        .agg(flights=pl.len(), minutes=pl.median("duration_s") / 60)
        .sort("flights", "route", descending=[True, False])
    )
    gap_s = pl.col("timestamp").diff().shift(-1).dt.total_microseconds().over("flight_id") / 1e6
    points = points.with_columns(gap_s=gap_s)
    variables = _variables(points)
    listed = flights.drop("end", "icao24", "departs")
    data = explorer_data(listed, layer(points, pl.lit("recorded"))) | {
        "colouredRoutes": routes["route"].head(COLOURED_ROUTES).to_list(),
        "histograms": {
            "durations": _histogram((flights["duration_s"] / 60).alias("Duration, min"), "Flights"),
            "gaps": _gap_histogram(points["gap_s"].drop_nulls()),
            **{column.name: _histogram(column, "Points") for column in variables},
        },
        "sample": variables.sample(min(SCATTER_POINTS, len(variables)), seed=0).select(
            pl.all().round_sig_figs(5)
        ),
    }
    write_page(
        path,
        "overview",
        data,
        flights=flights,
        points=len(points),
        routes=routes.to_dicts(),
        coloured=COLOURED_ROUTES,
        variables=variables.columns,
        correlations=_correlations(variables),
        dropped=cleaned.dropped,
        rejected=cleaned.rejected,
    )


def _variables(points: pl.DataFrame) -> pl.DataFrame:
    """The columns that the flights have and that vary, under their labels."""
    dlon, dlat, dalt = (
        pl.col(name).diff().shift(-1) for name in ("longitude", "latitude", "altitude")
    )
    steps = pl.col("gap_s") / STEP_S
    points = points.with_columns(
        dlon=((dlon + 180) % 360 - 180) / steps, dlat=dlat / steps, dalt=dalt / steps
    )
    columns = (points[name].fill_nan(None).alias(LABELS[name]) for name in LABELS if name in points)
    return pl.DataFrame([column for column in columns if column.min() != column.max()])


def _histogram(values: pl.Series, counted: str) -> dict[str, Any]:
    """The rarest values at each end count in the end bins, so that they do not squash the rest."""
    known = values.drop_nulls().to_numpy()
    counts, edges = np.histogram(np.clip(known, *np.quantile(known, [0.001, 0.999])), BINS)
    return {
        "edges": edges.tolist(),
        "counts": counts.tolist(),
        "label": values.name,
        "counted": counted,
    }


def _gap_histogram(gaps_s: pl.Series) -> dict[str, Any]:
    """Weighted by time: gaps are few among the points, but much of a flight can pass in them."""
    spent_s, _ = np.histogram(gaps_s, [*GAP_EDGES_S, np.inf], weights=gaps_s)
    return {
        "edges": list(range(len(GAP_EDGES_S) + 1)),
        "names": [*GAP_EDGES_S.values(), ""],
        "counts": (100 * spent_s / spent_s.sum()).tolist(),
        "label": "Time to the next point",
        "counted": "Share of flying time, %",
    }


def _correlations(variables: pl.DataFrame) -> dict[tuple[str, str], float]:
    """Pearson's r for each pair, over the points that have both; 0 if there are none."""
    return {
        (x, y): variables.select(pl.corr(x, y).fill_nan(0).fill_null(0)).item()
        for x, y in combinations(variables.columns, 2)
    }
