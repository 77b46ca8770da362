"""The errors of an evaluation, and their means with confidence intervals."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from math import ceil
from typing import Any

import numpy as np
import polars as pl
from scipy.special import stdtrit

METHODS = ("model", "nearest_flights", "great_circle", "filed_plan", "straight_line")
MODEL, NEAREST, GREAT_CIRCLE, FILED, STRAIGHT = METHODS
STARTS = ("take_off", "en_route")
PHASES = ("take_off", "climb", "cruise", "level", "descent")

ERRORS = ("position_km", "path_km", "along_km", "cross_km", "altitude_ft", "eta_min")
CHECKS = ("arrived", "flyable")
SHARES = (*CHECKS, "eta_inside_80", "draws_flyable")
FIGURES = (*ERRORS, *SHARES, "eta_crps_min", "energy_km")
LANDING_FIGURES = ("eta_min", "arrived", "eta_inside_80", "eta_quantile", "eta_crps_min")


def band_edges_min(horizon: timedelta | None) -> np.ndarray:
    """The bands of look-ahead: every minute to a horizon, or ever wider ones to a landing."""
    if horizon:
        return np.arange(ceil(horizon / timedelta(minutes=1)) + 1)
    return np.array([0, 2, 5, 10, 15, 20, 30, 45, *range(60, 180, 30), *range(180, 1441, 60)])


@dataclass(frozen=True)
class Evaluation:
    """A query is a flight cut short. Each was answered by the model and by every baseline."""

    queries: pl.DataFrame  # query_id, flight_id, its labels, start, phase, asked_at; has_plan
    errors: pl.DataFrame  # query_id, method and the figures
    errors_ahead: pl.DataFrame  # the same for each band of look-ahead, up to ahead_min
    recorded: pl.DataFrame  # outlines of the flights, for drawing
    predicted: pl.DataFrame  # outlines of the answers, by query_id, method and sample
    samples: int
    notes: list[str]
    horizon: timedelta | None = None  # None if the flights were predicted to their landings

    @property
    def methods(self) -> list[str]:
        """The model, then the baselines that it was compared with."""
        return [method for method in METHODS if method in self.errors["method"]]

    @property
    def has_calibration(self) -> bool:
        return "eta_quantile" in self.errors.columns

    def per_query(self) -> pl.DataFrame:
        """One row a query: the model's figures, then each baseline's with its name in front."""
        table = self.queries
        shared = [name for name in (*ERRORS, *CHECKS) if name in self.errors.columns]
        for method in self.methods:
            names = self.errors.columns[2:] if method == MODEL else shared
            prefix = "" if method == MODEL else f"{method}_"
            figures = self.errors.filter(method=method).select(
                "query_id", pl.col(names).name.prefix(prefix)
            )
            table = table.join(figures, on="query_id", maintain_order="left")
        return table

    def means(self, *by: str) -> pl.DataFrame:
        """Each method's figures, for every value of the columns `by` of `queries`."""
        return self._means(self.errors, [*by, "method"])

    def means_ahead(self) -> pl.DataFrame:
        """Each method's errors by look-ahead. Landing time counts in the band of the landing."""
        return self._means(self.errors_ahead, ["ahead_min", "method"])

    def gains(self, baseline: str) -> pl.DataFrame:
        """The share of a baseline's errors that the model avoids, paired query by query.

        The filed plan is judged only where there was one.
        """
        rows = self._long(self.errors, ERRORS)
        rows = rows.filter("has_plan") if baseline == FILED else rows
        pairs = rows.filter(method=MODEL).join(
            rows.filter(method=baseline), on=["query_id", "figure"], suffix="_rival"
        )
        saved = pl.col("value_rival") - pl.col("value")
        return _ratios(pairs.with_columns(value=saved, weight="value_rival"), ["figure"])

    def calibration(self) -> pl.DataFrame:
        """The share of landings inside the draws' central interval, for each nominal `level`."""
        levels = np.arange(1, 10) / 10
        # n draws span, on average, only (n - 1) / (n + 1) of their distribution.
        levels = levels[levels <= (self.samples - 1) / (self.samples + 1)]
        rows = self._long(self.errors, ("eta_quantile",))
        inside = (pl.col("value") - 0.5).abs() <= pl.col("level") / 2
        rows = rows.join(pl.DataFrame({"level": levels}), how="cross").with_columns(value=inside)
        shares = _ratios(rows, ["level"]).sort("level")
        return shares.with_columns(pl.col("low", "high").clip(0, 1))

    @cached_property
    def figures(self) -> dict[str, Any]:
        """Every mean, ready for JSON, as in `figures["by_phase"]["cruise"]["model"]["path_km"]`."""
        return {
            "flights": self.queries["flight_id"].n_unique(),
            "queries": len(self.queries),
            "samples": self.samples,
            "horizon_min": self.horizon and self.horizon / timedelta(minutes=1),
            "overall": _nested(self.means()),
            "by_start": _nested(self.means("start")),
            "by_phase": _nested(self.means("phase")),
            "by_route": _nested(
                self.means("route").sort("flights", descending=True, maintain_order=True)
            ),
            "by_plan": self._by_plan() if "has_plan" in self.queries.columns else {},
            "by_look_ahead_min": _nested(self.means_ahead()),
            "gain_over": {name: _nested(self.gains(name)) for name in self.methods[1:]},
            "calibration": _nested(self.calibration()) if self.has_calibration else {},
            "notes": self.notes,
        }

    def _by_plan(self) -> dict[str, Any]:
        groups = _nested(self.means("has_plan"))
        return {
            name: groups[has] for name, has in (("filed", True), ("none", False)) if has in groups
        }

    def _means(self, errors: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        means = _ratios(self._long(errors, FIGURES), [*keys, "figure"])
        ceiling = pl.when(pl.col("figure").is_in(SHARES)).then(1.0).otherwise(np.inf)
        means = means.with_columns(pl.col("low", "high").clip(0, ceiling))
        return means.sort(keys, maintain_order=True)

    def _long(self, errors: pl.DataFrame, figures: tuple[str, ...]) -> pl.DataFrame:
        """One row for each value of the figures, with its query's columns."""
        names = [name for name in errors.columns if name in figures]
        keys = [name for name in errors.columns if name in ("query_id", "method", "ahead_min")]
        values = errors.with_columns(pl.col(names).cast(pl.Float64), weight=1.0)
        values = values.unpivot(names, index=[*keys, "weight"], variable_name="figure")
        values = values.drop_nulls("value").cast({"method": pl.Enum(METHODS)})
        return values.join(self.queries, on="query_id", maintain_order="left")


def _nested(means: pl.DataFrame) -> dict[Any, Any]:
    """A table of means as dictionaries, with one level for each column before `mean`."""
    keys = means.columns[: means.columns.index("mean")]
    tree: dict[Any, Any] = {}
    for row in means.iter_rows(named=True):
        branch = tree
        for key in keys:
            branch = branch.setdefault(row.pop(key), {})
        branch.update(row)
    return tree


def _ratios(rows: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
    """sum(value) / sum(weight) in each group, with a 95% interval unless there is one flight.

    The queries of a flight err together, so flights are the independent units: this is the ratio
    estimator of cluster sampling, with Student's t.
    """
    value, weight, flights = pl.col("value"), pl.col("weight"), pl.len()
    ratio = value.sum() / weight.sum()
    variance = (value - ratio * weight).pow(2).sum() * flights / (flights - 1) / weight.sum() ** 2
    groups = (
        rows.group_by(*keys, "flight_id", maintain_order=True)
        .agg(value.sum().cast(pl.Float64), weight.sum(), queries=pl.len())
        .group_by(keys, maintain_order=True)
        .agg(pl.col("queries").sum(), mean=ratio, error=variance.sqrt(), flights=flights)
    )
    margin = pl.col("error") * pl.Series(stdtrit(groups["flights"].to_numpy() - 1.0, 0.975))
    mean = pl.col("mean").fill_nan(None)
    low, high = (bound.fill_nan(None) for bound in (mean - margin, mean + margin))
    return groups.select(*keys, mean, low.alias("low"), high.alias("high"), "flights", "queries")
