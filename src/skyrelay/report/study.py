"""What a `skyrelay reproduce` experiment found, and its page."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy.special import stdtrit

from skyrelay.report.findings import Figure
from skyrelay.report.page import write_page

Estimate = dict[str, Any]  # `mean`, and `low` and `high` of its interval or None


@dataclass(frozen=True)
class Claim:
    claim: str
    published: str
    measured: str
    holds: bool


@dataclass(frozen=True)
class Chart:
    title: str
    x_label: str
    y_label: str
    lines: dict[str, pl.DataFrame]  # by name: x and y, and for a band also low and high
    log_x: bool = False


@dataclass(frozen=True)
class Plate:
    title: str
    caption: str
    picture: str  # a data URL


@dataclass(frozen=True)
class Study:
    """`results` has a row for each key of `names`, and in it figures for some of `columns`."""

    title: str
    data: str  # what it ran on, and whether that is simulated
    claims: list[Claim]
    names: Mapping[str, str]
    columns: Mapping[str, Figure]
    results: Mapping[str, Mapping[str, Estimate]]
    method: str  # how the results were measured
    notes: list[str]
    charts: list[Chart]
    draw: Callable[[], Iterable[Plate]]  # slow, so left until a page is wanted

    @property
    def verdict(self) -> str:
        return f"{sum(claim.holds for claim in self.claims)} of {len(self.claims)} claims hold."

    def as_quick(self) -> Self:
        """The study, marked wherever it is shown as a run that is too short to judge by."""
        return replace(self, data=f"{self.data}. A quick run: its agents are barely trained")

    def as_json(self) -> dict[str, Any]:
        claims = [asdict(claim) for claim in self.claims]
        return {"claims": claims, "data": self.data, "results": self.results, "notes": self.notes}


def estimate(figures: pl.Series) -> Estimate:
    """The mean, with Student's 95% interval."""
    values = figures.to_numpy()
    mean = float(values.mean())
    if len(values) < 2 or figures.dtype == pl.Boolean:
        return {"mean": mean, "low": None, "high": None}
    margin = float(stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values)))
    return {"mean": mean, "low": mean - margin, "high": mean + margin}


def tabulate(trials: pl.DataFrame, row: str, column: str, value: str) -> dict[str, dict]:
    """A study's `results`, from a frame with a trial in each row."""
    results: dict[str, dict] = {}
    for (name, heading), cell in trials.group_by(row, column, maintain_order=True):
        results.setdefault(name, {})[heading] = estimate(cell[value])
    return results


def bands(trials: pl.DataFrame, line: str, x: str, y: str) -> dict[str, pl.DataFrame]:
    """A chart's `lines`: the mean of the trials at each x, with its interval."""
    return {
        name: pl.DataFrame([{"x": at} | each for at, each in sorted(points.items())])
        .rename({"mean": "y"})
        .with_columns(pl.col("low", "high").fill_null(pl.col("y")))
        for name, points in tabulate(trials, line, x, y).items()
    }


def write_study(path: Path | str, study: Study) -> None:
    """Write the claims, the results and the figures as one page."""
    charts = [vars(chart) for chart in study.charts]
    write_page(path, "study", {"charts": charts}, study=study, plates=list(study.draw()))
